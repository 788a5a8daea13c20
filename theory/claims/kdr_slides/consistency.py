"""The consistency of KDR: Lemmas 9 and 10, Proposition 7 and Theorem 6."""

from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal, localcontext
from functools import cache, partial

import numpy as np
from numpy.linalg import norm

from rcls import KDR
from rcls.kdr.kernels import low_rank_objective, response_factor
from rcls.reference import kdr_objective
from rcls.subspace import Array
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
from simulations.models.designs import Design, Gaussian, correlation_root
from simulations.models.noise import no_mean
from simulations.summaries import mean
from theory.claim import Claim, Control
from theory.claims.tools.wording import COND, GAUSSIAN, LATTICE
from theory.evidence import Evidence, at_least, at_most
from theory.inequality import identity
from theory.kit import Part, Rate, Ratio, claim
from theory.verdicts import Look, Verdict

SIZES = (100, 400, 1600)
ANGLES = np.arange(8) * np.pi / 8
PLANE = Model("kdr-plane", Gaussian(2), 1, first_index, 0.5, formula="z₁ + σε")
SKEWED = replace(PLANE, name="kdr-correlated", design=Gaussian(4), mixing=correlation_root(4))
OPERATORS = ("Σ_XX", "Σ_XY", "Tr Σ_YY")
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


class Lattice(Design):
    """The X of the finite law."""

    wording = "uniform on the points with coordinates -1, 0 and 1"

    def draw(self, n: int, rng: np.random.Generator) -> Array:
        return rng.integers(-1, 2, (n, self.dimension)).astype(float)


def _three_values(z: Array, rng: np.random.Generator) -> Array:
    """Its Y, which is as often -1 as 1."""
    chance = 9 * JOINT[::3, 0][z[:, 0].astype(int) + 1]
    u = rng.random(len(z))
    return (u < chance) * 1.0 - (u > 1 - chance)


_three_values.wording = "0, or ±1 with probability 0.2, 0.8 or 0.4 as z₁ is -1, 0 or 1"  # type: ignore[attr-defined]
FINITE = Model("kdr-lattice", Lattice(2), 1, no_mean, 1.0, _three_values, formula="ε")


@cache
def _true_operators() -> list[tuple[Array, Operators]]:
    phis = (features(gaussian(projected(angle))) for angle in LATTICE_ANGLES)
    return [(phi, Operators.of(phi, PSI)) for phi in phis]


def _operator_gaps(power: float, sample: Sample) -> dict[str, float]:
    """On the first n^power rows, times a constant."""
    rows = sample.head(100 * (len(sample.y) / 100) ** power)
    cells = ((rows.X + 1) @ [9, 3] + rows.y + 1).astype(int)  # the places in JOINT
    shares = np.bincount(cells, minlength=JOINT.size).reshape(JOINT.shape) / len(cells)
    gaps = []
    for phi, S in _true_operators():
        T = Operators.of(phi, PSI, shares)
        gaps.append([norm(T.xx - S.xx), norm(T.xy - S.xy), abs(np.trace(T.yy - S.yy))])
    return dict(zip(OPERATORS, np.max(gaps, axis=0), strict=True))


def _lemma_9(power: float) -> list[Part]:
    gaps = partial(_operator_gaps, power)
    return [Part(gaps, name, f"largest error of {name}") for name in OPERATORS]


def _trace_gaps(schedule: Schedule, sample: Sample) -> dict[str, float]:
    epsilon = schedule(len(sample.y))
    F = response_factor(sample.y[:, None], False, WIDTH)
    Z = sample.X @ np.array([np.cos(ANGLES), np.sin(ANGLES)])
    traces = epsilon * np.array([low_rank_objective(z[:, None], F, WIDTH, epsilon) for z in Z.T])
    regularised = np.abs(traces - [regularised_trace(angle, epsilon) for angle in ANGLES])
    true = np.abs(traces - [gaussian_trace(angle) for angle in ANGLES])
    stale = np.abs(traces - [regularised_trace(angle, fixed(0)) for angle in ANGLES])
    gaps = {"regularised": regularised, "true": true, "stale": stale, "at e1": true[0]}
    return {name: gap.max() for name, gap in gaps.items()}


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


def _exact_trace(is_repaired: bool, sample: Sample) -> dict[str, float]:
    """ε Tr[K_Y (K_X + nεI)⁻¹] over the true trace, with enough digits for ε = exp(-n²)."""
    n = len(sample.y)
    epsilon = Decimal(shrinking(n)) if is_repaired else Decimal(-n * n).exp()
    with localcontext(prec=30 - epsilon.adjusted()):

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
        return {"share": float(epsilon * np.trace(system[:, n:])) / gaussian_trace(0)}


def _share(is_repaired: bool) -> Part:
    return Part(partial(_exact_trace, is_repaired), "share", "empirical trace ÷ the true one")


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
    claim(
        "kdr.lemma-9",
        "On a finite law, the empirical operators converge at least as n^(-1/2)",
        [
            r"\sup_B\|\hat\Sigma_{XX}^B-\Sigma_{XX}^B\|_{HS},\ \ \sup_B\|\hat\Sigma_{XY}^B-"
            r"\Sigma_{XY}^B\|_{HS},\ \ "
            r"|\mathrm{Tr}(\hat\Sigma_{YY}-\Sigma_{YY})|\ =\ O_p(n^{-1/2})"
        ],
        Rate(_lemma_9(1), FINITE, "N", (100, 25600), -0.5, replicates=300, explosion=1),
        control=("Only about n^0.4 rows are used.", {"statistic": _lemma_9(0.4), "replicates": 40}),
        description=f"{LATTICE} B runs over six lattice directions.",
        covers=["KDR Lemma 9"],
        assumptions="Independent rows, and (A-3).",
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
            "The regularised trace keeps ε = 0.1, while that of the empirical one shrinks.",
            {"statistic": _gap("stale", shrinking)},
        ),
        description=_TRACES,
        covers=["KDR Lemma 10"],
        assumptions=f"{_SCHEDULE} The lemma is true as printed too, with εₙ = O(1/√n), but its "
        "right side does not then tend to 0.",
        unchecked="The supremum over all B; that the rate is attained.",
    ),
    claim(
        "kdr.proposition-7",
        "On one law, the empirical trace converges at eight angles",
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
        Ratio(_share(False), None, PLANE, 16, at_least(0.5), theory=1, average=mean, replicates=12),
        control=("The same draws with εₙ = 0.1 n^(-1/4).", {"statistic": _share(True)}),
        description=f"A counterexample. {GAUSSIAN} εₙ = exp(-n²) meets the condition, and makes "
        "the fit interpolate, so the empirical trace is 0 against a true 0.18. "
        "It should be at least half of that.",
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
        "On one linear model, the error of KDR keeps falling",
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
