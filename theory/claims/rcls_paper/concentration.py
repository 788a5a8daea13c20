"""Lemma 5 on the slope of one slice, Remark 9, and Lemmas 18 and 19 on sub-Gaussian norms."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.linalg import norm

from rcls import RCLS, fit_path
from rcls.subspace import Array
from simulations import Cube, Model, Sample
from simulations.exact.population import population
from simulations.exact.subgaussian import psi2
from simulations.models import LINEAR, LINEAR_EDGES
from simulations.summaries import fit_rate, mean
from theory.claim import Claim, Control
from theory.claims.tools.anisotropy import anisotropy
from theory.claims.tools.wording import SEARCH, SLOW
from theory.evidence import (
    ERROR,
    Curve,
    Evidence,
    Finding,
    Plot,
    Series,
    around,
    at_most,
    curve,
    error_curve,
    rates,
)
from theory.inequality import Inequality
from theory.verdicts import Look

SIZES = (1000, 4000, 16000)


def _slope_errors(power: float, sample: Sample) -> dict[str, Any]:
    """The parts of b̂ - b along and across b, using the first N^power rows (times a constant)."""
    sample = sample.head(SIZES[0] * (len(sample.y) / SIZES[0]) ** power)
    fit = RCLS(partition=LINEAR_EDGES).fit(sample.X, sample.y)
    errors = fit.slopes_ - population(LINEAR, LINEAR_EDGES).slopes
    across = fit.slice_sizes_ * np.mean(errors[:, 1:] ** 2, axis=1)
    return {"along": norm(errors[:, 0]), "across": norm(errors[:, 1:]), "scaled": across}


def _slope_study(look: Look, power: float = 1.0) -> Any:
    method = {f"first N^{power:g} rows": partial(_slope_errors, power)}
    return look.simulate("lemma-5", [LINEAR], SIZES, 120 if power == 1 else 80, method)


def _slope_rates(power: float, look: Look) -> Evidence:
    results = _slope_study(look, power)
    series = [
        Series(f"{part} b", SIZES, results.values(part), -0.5) for part in ("along", "across")
    ]
    return rates(series, y_label=r"part of $\hat b-b$")


def _slope_variance(residual: bool, look: Look) -> Evidence:
    values = population(LINEAR, LINEAR_EDGES)
    limit = values.residual_variance if residual else values.variance
    scaled = _slope_study(look).values("scaled")[:, 1:].mean(axis=1)
    findings = [
        Finding(
            f"the ratio of the slope's variance to its limit on the {name} slices",
            mean(np.mean((scaled / limit)[:, pair], axis=1)),
            around(1, 0.2),
            1,
        )
        for name, pair in [("outer", [0, 3]), ("inner", [1, 2])]
    ]
    slices = range(1, 5)
    curves = [
        curve("simulated", slices, map(mean, scaled.T)),
        Curve("limit", slices, limit.tolist(), role="theory"),
    ]
    return Evidence(findings, [Plot("slice", r"$n\,\|Q\hat b\|^2/(D-1)$", curves, log="")])


def _three_choices_of_j(sample: Sample) -> dict[str, float]:
    counts = {"J = N/200": len(sample.y) // 200, "J = 5": 5, "least squares": 1}
    fits = fit_path(RCLS(), sample.X, sample.y, counts.values())
    return {name: sample.error(fit.components_) for name, fit in zip(counts, fits, strict=True)}


def _remark_9(choice: str, look: Look) -> Evidence:
    model = Model("noiseless exp", Cube(5), 1, lambda z: np.exp(z[:, 0]), 0.0, formula="exp(z₁)")
    results = look.simulate("remark-9", [model], SIZES, 40, {"rcls": _three_choices_of_j})
    errors = results.values(choice)
    evidence = rates([Series(choice, SIZES, errors, -1)], y_label=ERROR)
    rivals = {name: results.values(name) for name in ("J = 5", "least squares") if name != choice}
    gains = [
        Finding(
            f"the log-log slope in N of its error relative to that of {name}",
            fit_rate(SIZES, errors / other),
            at_most(-0.3),
            -0.5,
        )
        for name, other in rivals.items()
    ]
    (plot,), lines = evidence.plots, [error_curve(name, SIZES, e) for name, e in rivals.items()]
    return Evidence([*evidence.findings, *gains], [replace(plot, curves=[*plot.curves, *lines])])


def _regression_law(rng: Any) -> tuple[Array, Array]:
    D = rng.integers(1, 4)
    X = rng.normal(size=(rng.integers(D + 2, 12), D))
    return X, X @ rng.normal(size=D) + rng.uniform(0, 1) * rng.normal(size=len(X))


def _equation_10(power: int, X: Array, y: Array) -> tuple[float, float]:
    fit = RCLS(n_slices=1, min_slice_size=0).fit(X, y)
    b, inverse = fit.slopes_[0], np.linalg.pinv(fit.slice_covariances_[0], 1e-10)
    along = (X - X.mean(axis=0)) @ np.linalg.matrix_power(inverse, power) @ b / norm(b)
    return float(norm(b)), np.log(2) * psi2(y - y.mean()) * psi2(along)


def _law_and_event(rng: Any) -> tuple[Array, Array, int]:
    """Atoms, weights, and how many of the first atoms make up the event."""
    n = rng.integers(2, 8)
    return rng.normal(size=n), 10 ** rng.uniform(-2, 0, n), rng.integers(1, n)


def _lemma_18(factor: Any, atoms: Array, weights: Array, k: int) -> tuple[float, float]:
    p = weights[:k].sum() / weights.sum()
    return psi2(atoms[:k], weights[:k]), factor(p) * psi2(atoms, weights)


def _vector_law(rng: Any) -> tuple[Array, Array]:
    n = rng.integers(2, 8)
    return rng.normal(size=(n, rng.integers(2, 5))), 10 ** rng.uniform(-2, 0, n)


def _lemma_19(power: float, atoms: Array, weights: Array) -> tuple[float, float]:
    return psi2(norm(atoms, axis=1), weights), atoms.shape[1] ** power * psi2(atoms, weights)


_SIGNS = np.array([-1.0, -1, 1, 1])
_INDICATOR = (np.array([1.0, 0]), np.array([0.1, 0.9]), 1)
_TEN = Inequality(
    partial(_equation_10, 1), _regression_law, [(_SIGNS[:, None], _SIGNS)], instances=100
)
_EIGHTEEN = Inequality(
    partial(_lemma_18, lambda p: np.sqrt(np.log2(1 + 1 / p))), _law_and_event, [_INDICATOR]
)
_NINETEEN = Inequality(
    partial(_lemma_19, 0.5), _vector_law, [(_SIGNS[:, None], np.ones(4))], instances=100
)

_NORMS = r"\|\tilde Y\|_{\psi_2}\,\|P\Sigma^\dagger\tilde X\|_{\psi_2}"
_FINITE = "Seeded finite distributions, on which the norms are computed without sampling."
_LINEAR = "Y = X₁ + ε/2 with Gaussian X, D = 5 and edges -1, 0, 1, with b and r by quadrature."

CLAIMS = [
    Claim(
        id="rcls.lemma-5.rate",
        title="Both parts of a slope's error fall as N^(-1/2)",
        covers=["Lemma 5", "(8)", "(9)"],
        statement=[
            r"\|P(\hat b-b)\|\leq\varepsilon\sqrt{\kappa}\,\eta^\parallel,\qquad"
            r"\|Q\hat b\|\leq\varepsilon\sqrt{\kappa}\,\eta^\perp,\qquad\varepsilon\asymp"
            r"\sqrt{(D+u)/n}"
        ],
        assumptions="(A3), and a slice with n rows, enough for its covariance to concentrate.",
        experiment=f"{_LINEAR} The errors are pooled over the four slices.",
        run=partial(_slope_rates, 1.0),
        control=Control(SLOW, partial(_slope_rates, 0.4)),
        unchecked="The factors κ and η, and the dependence on D and u, which rcls.constant meets "
        "only in sums.",
    ),
    Claim(
        id="rcls.lemma-5.level",
        title="The error across a slope is set by the residual variance",
        covers=["Lemma 5", "(9)"],
        statement=[
            r"n\,\mathbb{E}\|Q\hat b\|^2/(D-1)\ \rightarrow\ r=\mathrm{Var}(Y\,|\,\ell)-b^\top"
            r"\Sigma b"
        ],
        assumptions="Gaussian X and d = 1. This is the sharp constant behind (9).",
        experiment=f"{_LINEAR} N = 4,000 and 16,000 are averaged.",
        run=partial(_slope_variance, True),
        control=Control("Var(Y | slice) in place of r.", partial(_slope_variance, False)),
        unchecked="The part along b; other designs.",
    ),
    Claim(
        id="rcls.lemma-5.anisotropy",
        title="Finer slices shrink the variance along the index only",
        covers=["Figure 1", "(18)", "(27)"],
        statement=[
            r"\|P\Sigma_{J,\ell}^\dagger P\|\asymp J^2,\qquad\|Q\Sigma_{J,\ell}^\dagger Q\|\asymp 1"
        ],
        assumptions="A monotone link without noise.",
        experiment="A logistic link on the unit disc, with 5, 10 and 15 uniform slices.",
        run=partial(anisotropy, 0.0),
        control=Control("Noise of deviation 0.2, wider than any slice.", partial(anisotropy, 0.2)),
        unchecked="J above 15; other links.",
    ),
    Claim(
        id="rcls.lemma-5.equation-10",
        title="A slope is bounded by two sub-Gaussian norms, with ln 2 in place of 2",
        covers=["Lemma 5", "(10)"],
        statement=[rf"\|b\|\leq\ln 2\ {_NORMS}"],
        assumptions="(A3). By Jensen, EZ² ≤ ln 2 · ‖Z‖²; Cauchy-Schwarz does the rest.",
        experiment=f"{_FINITE} A random sign X = Y gives equality.",
        run=_TEN,
        control=Control("The bound without Σ†.", replace(_TEN, sides=partial(_equation_10, 0))),
        unchecked=SEARCH,
    ),
    Claim(
        id="rcls.remark-9",
        title="With J growing as N, the error can fall as 1/N",
        covers=["Remark 9", "(18)"],
        statement=[
            r"\Sigma_{J,\ell}=J^{-2}P_{J,\ell}+Q_{J,\ell},\ \ J\asymp N\quad\Rightarrow\quad\|"
            r"\hat P-P\|_F=O(N^{-1})"
        ],
        assumptions="Balanced slices that obey (18), which noise wider than a slice would break.",
        experiment="Y = exp(X₁) without noise, on a cube of dimension 5. J = N/200 must also gain "
        "on J = 5 and on plain least squares, on the same draws.",
        run=partial(_remark_9, "J = N/200"),
        control=Control("J stays at 5.", partial(_remark_9, "J = 5")),
        unchecked="The rates for a gap that shrinks with J. This link is smooth, so it beats 1/N.",
    ),
    Claim(
        id="rcls.lemma-18",
        title="Conditioning keeps a variable sub-Gaussian, with a logarithmic factor",
        covers=["Lemma 18"],
        statement=[
            r"\|Z\,|\,E\|_{\psi_2}\leq\|Z\|_{\psi_2}\sqrt{\log_2(1+1/\mathbb{P}(E))}\leq\|Z\|_{\psi_2}/\mathbb{P}(E)"
        ],
        assumptions="P(E) > 0. At t = ‖Z‖, E[exp(Z²/t²) | E] ≤ 1 + 1/P(E); then apply Jensen.",
        experiment=f"{_FINITE} The indicator of E gives equality.",
        run=_EIGHTEEN,
        control=Control(
            "No factor at all.", replace(_EIGHTEEN, sides=partial(_lemma_18, lambda p: 1))
        ),
        unchecked=SEARCH,
    ),
    Claim(
        id="rcls.lemma-19",
        title="The length of a sub-Gaussian vector is sub-Gaussian",
        covers=["Lemma 19"],
        statement=[r"\|\,\|X\|\,\|_{\psi_2}\leq\sqrt{D}\,\|X\|_{\psi_2}"],
        assumptions="X is sub-Gaussian.",
        experiment=f"{_FINITE} D = 1 gives equality. For Gaussian X the ratio is "
        "√(3/(4D(1 - 4^(-1/D)))), which is 0.866 for D = 2.",
        run=_NINETEEN,
        control=Control(
            "The factor √D left out.", Inequality(partial(_lemma_19, 0), _vector_law, instances=50)
        ),
        unchecked=SEARCH,
    ),
]
