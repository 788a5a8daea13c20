"""The consistency of KDR: Lemmas 9 and 10, Proposition 7 and Theorem 6."""

from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal, localcontext
from functools import partial

import numpy as np
from numpy.linalg import norm

from rcls import KDR
from rcls.kdr.kernels import low_rank_objective, response_factor
from rcls.reference import kdr_objective
from simulations import Model, Sample
from simulations.exact.operators import (
    JOINT,
    LATTICE_ANGLES,
    PSI,
    WIDTH,
    X_POINTS,
    Y_POINTS,
    Operators,
    features,
    gaussian,
    gaussian_trace,
    projected,
    regularised_trace,
)
from simulations.models import first_index
from simulations.models.designs import Gaussian, correlation_root
from simulations.summaries import mean
from theory.claim import Claim, Control
from theory.claims.tools.wording import COND, GAUSSIAN, LATTICE
from theory.evidence import Evidence, Series, at_most, rates
from theory.inequality import identity
from theory.kit import Part, Rate, Ratio, claim
from theory.verdicts import Look, Verdict

SIZES = (100, 400, 1600)
ANGLES = np.arange(8) * np.pi / 8
PLANE = Model("kdr-plane", Gaussian(2), 1, first_index, 0.5, formula="z₁ + σε")
SKEWED = replace(PLANE, name="kdr-correlated", design=Gaussian(4), mixing=correlation_root(4))
Schedule = Callable[[int], float]


def shrinking(n: int) -> float:
    """ε → 0 with √n ε → ∞."""
    return 0.1 * n**-0.25


def fixed(n: int) -> float:
    """An ε that does not shrink."""
    return 0.1


def _objective(ridge_factor: float, look: Look) -> Evidence:
    """The estimator's objective, against the dense formula and the operators of the same law."""
    rng, gaps, dense_gaps = look.rng("lattice data"), [], []
    for epsilon in (0.1, 0.01, 0.001):
        counts = rng.multinomial(200, JOINT.ravel())
        x, y = np.repeat(np.indices(JOINT.shape).reshape(2, -1), counts, axis=1)
        fit = KDR(1, 1.0, 1.0, epsilon, whiten=False).fit(X_POINTS[x], Y_POINTS[y])
        phi = features(gaussian(X_POINTS @ fit.components_.T))
        operators = Operators.of(phi, PSI, counts.reshape(JOINT.shape) / 200)
        trace = np.trace(operators.conditional(ridge_factor * epsilon))
        gaps.append(abs(epsilon * fit.objective_ / trace - 1))
        dense = kdr_objective(X_POINTS[x], Y_POINTS[y], fit.components_.T, 1, 1, epsilon)
        dense_gaps.append(abs(fit.objective_ / dense - 1))
    findings = {
        "the largest relative gap between the objective and the operator's trace": gaps,
        "the largest relative gap between the objective and its dense formula": dense_gaps,
    }
    return Evidence([identity(name, max(values), 1e-3) for name, values in findings.items()])


def _lemma_9(power: float, look: Look) -> Evidence:
    rng, sizes = look.rng("lattice samples"), (100, 1600, 25600)
    phis = [features(gaussian(projected(angle))) for angle in LATTICE_ANGLES]
    truths = [Operators.of(phi, PSI) for phi in phis]

    def gaps(n: int) -> np.ndarray:
        counts = rng.multinomial(round(100 * (n / 100) ** power), JOINT.ravel()).reshape(
            JOINT.shape
        )
        fits = [Operators.of(phi, PSI, counts / counts.sum()) for phi in phis]
        terms = [
            (norm(T.xx - S.xx), norm(T.xy - S.xy), abs(np.trace(T.yy - S.yy)))
            for S, T in zip(truths, fits, strict=True)
        ]
        return np.max(terms, axis=0)

    replicates = (300 if power == 1 else 40) * look.effort
    errors = np.array([[gaps(n) for n in sizes] for _ in range(replicates)])
    labels = ("Σ_XX", "Σ_XY", "Tr Σ_YY")
    series = [Series(label, sizes, errors[:, :, i], -0.5) for i, label in enumerate(labels)]
    return rates(series, "$n$", "largest error over $B$", explosion=1)


def _trace_gaps(schedule: Schedule, sample: Sample) -> dict[str, float]:
    epsilon = schedule(len(sample.y))
    F = response_factor(sample.y[:, None], False, WIDTH)
    Z = sample.X @ np.array([np.cos(ANGLES), np.sin(ANGLES)])
    traces = epsilon * np.array([low_rank_objective(z[:, None], F, WIDTH, epsilon) for z in Z.T])
    regularised = np.abs(traces - [regularised_trace(angle, epsilon) for angle in ANGLES])
    true = np.abs(traces - [gaussian_trace(angle) for angle in ANGLES])
    return {"regularised": regularised.max(), "true": true.max(), "at e1": true[0]}


def _kdr_error(epsilon: float | str, sample: Sample) -> dict[str, float]:
    fit = KDR(epsilon=epsilon, whiten=False).fit(sample.X, sample.y)
    return {"error": sample.error(fit.components_)}


def _gap(name: str, schedule: Schedule) -> Part:
    return Part(partial(_trace_gaps, schedule), name, "largest gap over B")


def _falls(statistic: Part, model: Model, replicates: int) -> Rate:
    """A limit of 0 comes with no rate, so ask for any clear decay."""
    return Rate(
        statistic, model, "N", SIZES, None, region=at_most(-0.1), replicates=replicates, explosion=1
    )


def _interpolating_gap(sample: Sample) -> dict[str, float]:
    """ε Tr[K_Y (K_X + nεI)⁻¹] for ε = exp(-n²), in arithmetic with enough digits for that."""
    n = len(sample.y)
    with localcontext(prec=n * n // 2 + 60):
        epsilon = Decimal(-n * n).exp()

        def centred_gram(values: np.ndarray) -> np.ndarray:
            K = np.array(
                [
                    [(-((Decimal(a) - Decimal(b)) ** 2) / Decimal(WIDTH)).exp() for a in values]
                    for b in values
                ]
            )
            K = K - K.sum(axis=0) / n
            return K - K.sum(axis=1, keepdims=True) / n

        system = np.hstack(
            [
                centred_gram(sample.X[:, 0]) + n * epsilon * np.eye(n, dtype=int).astype(object),
                centred_gram(sample.y),
            ]
        )
        for i in range(n):  # Gauss-Jordan; the matrix is positive definite, so no pivoting
            row = system[i] / system[i, i]
            system = system - np.outer(system[:, i], row)
            system[i] = row
        return {"at e1": abs(float(epsilon * np.trace(system[:, n:])) - gaussian_trace(0))}


def _near_the_truth(gaps: Callable[[Sample], dict[str, float]], n: int, replicates: int) -> Ratio:
    error = Part(
        gaps, "at e1", "relative error of the trace", lambda gap, at: gap / gaussian_trace(0)
    )
    return Ratio(error, None, PLANE, n, at_most(0.5), theory=0, average=mean, replicates=replicates)


_SCHEDULE = "(A-1) to (A-3), and εₙ → 0 with √n εₙ → ∞."
_TRACES = f"{GAUSSIAN} The estimator's own objective at eight angles, with εₙ = 0.1 n^(-1/4)."
_UNIFORM = rf"\sup_B\,|\mathrm{{Tr}}\,\hat{COND}^B-\mathrm{{Tr}}\,{COND}^B|\ \rightarrow\ 0"

CLAIMS = [
    Claim(
        id="kdr.objective",
        title="The objective of KDR is the trace of the empirical operator",
        covers=["KDR contrast function"],
        statement=[
            rf"\mathrm{{Tr}}\,\hat{COND}^B=\varepsilon\,"
            r"\mathrm{Tr}\,[K_Y(K_X^B+n\varepsilon I)^{-1}]"
        ],
        assumptions="Centred Gram matrices. The low-rank factors may move the right side by 0.1%.",
        experiment=f"{LATTICE} KDR is fitted to 200 rows, for three values of ε.",
        run=partial(_objective, 1.0),
        control=Control("The operator with ε/n for ε.", partial(_objective, 1 / 200)),
        unchecked="Other kernels.",
    ),
    Claim(
        id="kdr.lemma-9",
        title="The empirical operators converge as n^(-1/2), uniformly in B",
        covers=["KDR Lemma 9"],
        statement=[
            r"\sup_B\|\hat\Sigma_{XX}^B-\Sigma_{XX}^B\|_{HS},\ \ \sup_B\|\hat\Sigma_{XY}^B-"
            r"\Sigma_{XY}^B\|_{HS},\ \ "
            r"|\mathrm{Tr}(\hat\Sigma_{YY}-\Sigma_{YY})|\ =\ O_p(n^{-1/2})"
        ],
        assumptions="Independent rows, and (A-3).",
        experiment=f"{LATTICE} B runs over six lattice directions.",
        run=partial(_lemma_9, 1.0),
        control=Control(
            "Rows repeat, so that only about n^0.4 are independent.", partial(_lemma_9, 0.4)
        ),
        unchecked="The supremum over all B.",
    ),
    claim(
        "kdr.lemma-10",
        "The empirical trace follows the regularised one",
        [
            rf"\sup_B\,|\mathrm{{Tr}}\,\hat{COND}^B-\mathrm{{Tr}}\,{COND}^{{B,\varepsilon_n}}|=O_p(\varepsilon_n^{{-1}}n^{{-1/2}})"
        ],
        Rate(_gap("regularised", shrinking), PLANE, "N", SIZES, -0.25, replicates=60, explosion=1),
        control=(
            "ε = 0.1, compared with the unregularised trace.",
            {"statistic": _gap("true", fixed), "replicates": 30},
        ),
        description=_TRACES,
        covers=["KDR Lemma 10"],
        assumptions=f"{_SCHEDULE} The lemma is true as printed too, with εₙ = O(1/√n), but its "
        "right side does not then tend to 0.",
        unchecked="The supremum over all B; that the rate is attained.",
    ),
    claim(
        "kdr.proposition-7",
        "The empirical trace converges uniformly in B",
        [_UNIFORM],
        _falls(_gap("true", shrinking), PLANE, 60),
        control=("ε stays at 0.1.", {"statistic": _gap("true", fixed), "replicates": 30}),
        description=_TRACES,
        covers=["KDR Proposition 7"],
        assumptions=_SCHEDULE,
        unchecked="The supremum over all B. Any clear decay counts as convergence.",
    ),
    claim(
        "kdr.proposition-7.printed",
        "Proposition 7 under the slides' condition on εₙ",
        [rf"\varepsilon_n=O(n^{{-1/2}})\quad\Rightarrow\quad{_UNIFORM}"],
        _near_the_truth(_interpolating_gap, 16, 8),
        control=Control(
            "The repaired condition, with εₙ = 0.1 n^(-1/4).",
            _near_the_truth(partial(_trace_gaps, shrinking), SIZES[-1], 60),
        ),
        description=f"A counterexample. {GAUSSIAN} εₙ = exp(-n²) meets the condition, and makes "
        "the fit interpolate, so the empirical trace is 0 against a true 0.18.",
        covers=["KDR Proposition 7"],
        assumptions="(A-1) to (A-3). The slides state the condition with Lemma 10 and Theorem 6.",
        expected=Verdict.VIOLATED,
        remark="The condition points the wrong way: it bars the √n εₙ → ∞ that the proof needs. "
        "That, with εₙ → 0, is sufficient, and is not shown to be necessary. This refutes neither "
        "Lemma 10 nor Theorem 6, and concerns the slides only. We have not read the paper.",
        unchecked="The limit itself: n is at most 16.",
    ),
    claim(
        "kdr.theorem-6",
        "KDR is consistent",
        [
            r"\varepsilon_n\rightarrow0,\ \ \sqrt{n}\,\varepsilon_n\rightarrow\infty\quad"
            r"\Rightarrow\quad\|\hat B\hat B^\top-B_0B_0^\top\|_F\rightarrow0"
        ],
        _falls(Part(partial(_kdr_error, "auto"), "error"), SKEWED, 24),
        control=(
            "ε stays at 10, which favours directions of large variance.",
            {"statistic": Part(partial(_kdr_error, 10.0), "error")},
        ),
        description="KDR with its default εₙ and without whitening, for a linear link on four "
        "correlated columns.",
        covers=["KDR Theorem 6"],
        assumptions=_SCHEDULE,
        unchecked="Schedules other than the default; other links. Any clear decay counts as "
        "convergence.",
    ),
]
