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
from simulations.fitter import Fitter
from simulations.models import LINEAR, LINEAR_EDGES
from simulations.summaries import mean
from theory.claim import Claim, Control
from theory.claims.tools.anisotropy import ANISOTROPY, logistic_disc
from theory.claims.tools.readings import slowly_growing
from theory.claims.tools.wording import SEARCH, SLOW
from theory.evidence import around, at_most
from theory.inequality import Inequality
from theory.kit import All, Part, Rate, Ratio, Reading, claim

SIZES = (1000, 4000, 16000)
NOISELESS = Model("noiseless exp", Cube(5), 1, lambda z: np.exp(z[:, 0]), 0.0, formula="exp(z₁)")


def _slope_errors(method: Fitter, sample: Sample) -> dict[str, Any]:
    """The parts of b̂ - b along and across b."""
    fit = method.fit(sample, partition=LINEAR_EDGES).fitted
    errors = fit.slopes_ - population(LINEAR, LINEAR_EDGES).slopes
    across = fit.slice_sizes_ * np.mean(errors[:, 1:] ** 2, axis=1)
    return {"along": norm(errors[:, 0]), "across": norm(errors[:, 1:]), "scaled": across}


def _slope_variance(limit: str, name: str, slices: list[int]) -> Ratio:
    def over_the_limit(scaled: Array, at: Any) -> Array:
        return (scaled / getattr(population(LINEAR, LINEAR_EDGES), limit))[:, slices].mean(axis=1)

    ratio = Reading(
        _slope_errors, "scaled", f"variance of the {name} slopes ÷ its limit", over_the_limit
    )
    options: Any = {"theory": 1, "average": mean, "replicates": 120, "pooled": True}
    return Ratio(ratio, None, LINEAR, SIZES[1:], around(1, 0.2), **options)


def _slope_variances(limit: str) -> All:
    return All([_slope_variance(limit, "outer", [0, 3]), _slope_variance(limit, "inner", [1, 2])])


def _against_fixed_j(grows: bool, sample: Sample) -> dict[str, float]:
    fits = fit_path(RCLS(), sample.X, sample.y, [len(sample.y) // 200 if grows else 5, 5, 1])
    error, of_five, of_one = (sample.error(fit.components_) for fit in fits)
    return {
        "error": error,
        "error ÷ that of J = 5": error / of_five,
        "error ÷ that of J = 1": error / of_one,
    }


def _remark_9(grows: bool) -> All:
    part = partial(Part, partial(_against_fixed_j, grows))
    rate = Rate(part("error"), NOISELESS, "N", SIZES, -1, replicates=40)
    gains = [part("error ÷ that of J = 5"), part("error ÷ that of J = 1")]
    return All([rate, replace(rate, statistic=gains, exponent=-0.5, region=at_most(-0.3))])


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

_PARTS = [Reading(_slope_errors, part, f"error {part} b") for part in ("along", "across")]

CLAIMS = [
    claim(
        "rcls.lemma-5.rate",
        "On a line, both parts of a slope's error fall at least as N^(-1/2)",
        [
            r"\|P(\hat b-b)\|\leq\varepsilon\sqrt{\kappa}\,\eta^\parallel,\qquad"
            r"\|Q\hat b\|\leq\varepsilon\sqrt{\kappa}\,\eta^\perp,\qquad\varepsilon\asymp"
            r"\sqrt{(D+u)/n}"
        ],
        Rate(_PARTS, LINEAR, "N", SIZES, -0.5, replicates=120, explosion=1),  # thick slices
        control=(SLOW, {"spoil": partial(slowly_growing, SIZES[0]), "replicates": 40}),
        description=f"{_LINEAR} The errors are pooled over the four slices.",
        method="rcls",
        covers=["Lemma 5", "(8)", "(9)"],
        assumptions="(A3), and a slice with n rows, enough for its covariance to concentrate.",
        unchecked="The factors κ and η, and the dependence on D and u, which rcls.constant meets "
        "only in sums.",
    ),
    claim(
        "rcls.lemma-5.level",
        "The error across a slope is set by the residual variance",
        [
            r"n\,\mathbb{E}\|Q\hat b\|^2/(D-1)\ \rightarrow\ r=\mathrm{Var}(Y\,|\,\ell)-b^\top"
            r"\Sigma b"
        ],
        _slope_variances("residual_variance"),
        control=Control("Var(Y | slice) in place of r.", _slope_variances("variance")),
        description=f"{_LINEAR} N = 4,000 and 16,000 are averaged.",
        method="rcls",
        covers=["Lemma 5", "(9)"],
        assumptions="Gaussian X and d = 1. This is the sharp constant behind (9).",
        unchecked="The part along b; other designs.",
    ),
    claim(
        "rcls.lemma-5.anisotropy",
        "Finer slices shrink the variance along the index only",
        [r"\|P\Sigma_{J,\ell}^\dagger P\|\gtrsim J^2,\qquad\|Q\Sigma_{J,\ell}^\dagger Q\|\asymp 1"],
        ANISOTROPY,
        control=("Noise of deviation 0.2, wider than any slice.", {"model": logistic_disc(0.2)}),
        description="A logistic link on the unit disc, with 5, 10 and 15 uniform slices.",
        covers=["Figure 1", "(18)", "(27)"],
        assumptions="A monotone link without noise.",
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
    claim(
        "rcls.remark-9",
        "With J growing as N, the error can fall as 1/N",
        [
            r"\Sigma_{J,\ell}=J^{-2}P_{J,\ell}+Q_{J,\ell},\ \ J\asymp N\quad\Rightarrow\quad\|"
            r"\hat P-P\|_F=O(N^{-1})"
        ],
        _remark_9(grows=True),
        control=Control("J stays at 5.", _remark_9(grows=False)),
        description="Y = exp(X₁) without noise, on a cube of dimension 5. J = N/200 must also gain "
        "on J = 5 and on plain least squares, on the same draws.",
        covers=["Remark 9", "(18)"],
        assumptions="Balanced slices that obey (18), which noise wider than a slice would break.",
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
