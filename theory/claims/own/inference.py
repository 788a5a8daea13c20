"""The level of each test that the library offers, and the coverage of its intervals."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from rcls import PHD, SAVE, SIR, RefinedRCLS, dimension_test, predictor_test
from rcls.inference.data import WhiteData
from rcls.inference.hypotheses import best_directions, by_permutation, column_tests
from rcls.inference.resampling import dimension_draws, predictor_draws
from rcls.subspace import Array
from simulations import Gaussian, Model, Sample, StudentT
from simulations.models.designs import Design, Exponential, Parabola
from simulations.models.families import FAMILIES
from theory.claim import Claim
from theory.kit import Coverage, LevelAndPower, Part, Profiles, claim

Change = tuple[str, dict[str, Any]]  # a control: in words, and in the fields of the experiment

FEW = 80  # replicates at the first look of a slow control. More follow while it is undecided.
IDLE = 3  # the last column matters only under the alternatives
DIMENSION, COLUMN = "the p-value of d = 1", "the p-value of column 4"
SPACE, ACTIVE = "the p-value of the index space", "the p-value of column 1"
TURNED = "the p-value of a space that is 60° from it"
REGION, LOADING = "the index space in the region", "a random loading in its interval"


@dataclass(frozen=True, eq=False, repr=False)
class _Repeated(Model):
    def draw(self, n: int, rng: np.random.Generator) -> Sample:
        sample = super().draw(n // 5, rng)
        X = sample.X.repeat(5, axis=0)
        return replace(sample, X=X + rng.normal(size=X.shape) / 100, y=sample.y.repeat(5))


def _repeated(model: Model) -> Model:
    return replace(_Repeated(**vars(model)), name=f"{model.name}, repeated")


def _awkward(name: str, formula: str, response: Callable[[Array, Array], Array]) -> Model:
    """A response that is a function of z and a normal ε, but not their sum."""

    def noise(z: Array, rng: np.random.Generator) -> Array:
        return response(z[:, 0], rng.normal(size=len(z))) * 1.0

    return replace(
        NORMAL, name=name, link=lambda z: 0 * z[:, 0], sigma=1, noise=noise, formula=formula
    )


def _one_index(name: str, design: Design) -> Model:
    beta, formula = [[0.8, 0.6]], "z₁ + z₁²/4 + σε"
    return Model(
        name, design, 1, lambda z: z[:, 0] + z[:, 0] ** 2 / 4, 0.5, beta=beta, formula=formula
    )


def _two_indices(model: Model, is_symmetric: bool) -> Model:
    """Methods of second moments hardly see a monotone link, and SIR no symmetric one."""
    family = FAMILIES["symmetric-2" if is_symmetric else "monotone-2"]
    name, beta = f"{family.name}, {model.name}", [[0.8, 0.6, 0, 0], [0, 0, 0, 1]]
    return replace(family, name=name, design=model.design, beta=beta)


NORMAL = _one_index("normal X", Gaussian(4))
HEAVY = _one_index("heavy-tailed X", StudentT(4, 3))
SKEWED = _one_index("skewed X", Exponential(4))
DESIGNS = [NORMAL, HEAVY, SKEWED]
BENT = replace(NORMAL, name="bent X", design=Parabola(4), mixing=np.eye(4)[[0, 3, 2, 1]])
AWKWARD = [
    _awkward("rare events", "[z₁ + ε > 2.6]", lambda z, e: z + e > 2.6),
    _awkward(
        "counts with many zeros",
        "[ε > 0.5] · floor(exp(z₁ + ε))",
        lambda z, e: (e > 0.5) * np.floor(np.exp(z + e)),
    ),
    _awkward("a jump", "[z₁ > 0] + ε/10", lambda z, e: (z > 0) + e / 10),
    _awkward("a lognormal response", "exp(2z₁ + ε)", lambda z, e: np.exp(2 * z + e)),
]
UNCLEAR = [
    _awkward("a faint line", "z₁/5 + ε", lambda z, e: z / 5 + e),
    _awkward("pure noise", "ε", lambda z, e: e),
]


def large_sample(estimator: Any, sample: Sample, classical: bool = False) -> dict[str, float]:
    """The p-values of two hypotheses that are true with one index."""
    X, y = sample.X, sample.y
    return {
        DIMENSION: dimension_test(estimator, X, y, max_dimension=1, classical=classical).pvalues[1],
        COLUMN: predictor_test(estimator, X, y, classical=classical).pvalues[IDLE],
    }


def permuted_dimension(sample: Sample) -> dict[str, float]:
    """By 19 permutations, past the refusal of X that is not normal."""
    data, rng = WhiteData.of(sample.X, sample.y), np.random.default_rng(sample.seed)
    draws = dimension_draws(PHD(), data, 1, rng, best_directions(data, 1))
    return {DIMENSION: by_permutation([DIMENSION], [draws], 19).pvalues[0]}


def permuted_column(sample: Sample) -> dict[str, float]:
    """The same for the idle column."""
    data, rng = WhiteData.of(sample.X, sample.y), np.random.default_rng(sample.seed)
    draws = predictor_draws(PHD(len(sample.basis)), data, data.whitening.axes[IDLE], rng)
    return {COLUMN: by_permutation([COLUMN], [draws], 19).pvalues[0]}


def residuals(sample: Sample) -> dict[str, float]:
    """The test of the dimension that RefinedRCLS has."""
    test = dimension_test(
        RefinedRCLS(), sample.X, sample.y, max_dimension=1, random_state=sample.seed
    )
    return {DIMENSION: test.pvalues[1]}


def refined(sample: Sample) -> dict[str, float]:
    """All that one fit of RefinedRCLS says."""
    fit = RefinedRCLS(len(sample.basis)).fit(sample.X, sample.y)
    truth = fit.components_ @ np.linalg.pinv(sample.basis) @ sample.basis
    entry = sample.seed % truth.size
    low, high = fit.summary().loadings.iloc[entry, -2:]
    return {
        COLUMN: column_tests(fit, slice(IDLE, None))[1][0],
        REGION: fit.confidence_region().contains(sample.basis),
        LOADING: low <= truth.flat[entry] <= high,
    }


def true_and_false(sample: Sample) -> dict[str, float]:
    """The p-values of a true and of a false hypothesis of each kind, from one fit."""
    fit = RefinedRCLS().fit(sample.X, sample.y)
    active, idle = column_tests(fit, slice(None, None, IDLE))[1]
    region, turned = fit.confidence_region(), sample.basis + np.sqrt(3) * np.eye(4)[IDLE]
    return {
        COLUMN: idle,
        ACTIVE: active,
        SPACE: region.pvalue(sample.basis),
        TURNED: region.pvalue(turned),
    }


def _keeps_level(
    id: str,
    test: str,
    pvalue: Part,
    nulls: list[Model],
    breaks: Change,
    assumptions: str,
    n: int = 400,
    is_symmetric: bool = False,
) -> Claim:
    level = LevelAndPower(pvalue, nulls, [_two_indices(one, is_symmetric) for one in nulls], n)
    return _level_claim(id, test, level, breaks, assumptions)


def _on_awkward_responses(id: str, test: str, true: str, false: str) -> Claim:
    pvalue, false_pvalue = Part(true_and_false, true), Part(true_and_false, false)
    level = LevelAndPower(pvalue, AWKWARD + UNCLEAR, AWKWARD, 500, false_pvalue=false_pvalue)
    breaks = _REPEATS[0], {"nulls": [_repeated(AWKWARD[-1])], "replicates": FEW}
    return _level_claim(id, f"On awkward responses, {test}", level, breaks, f"d = 1. {_OURS}")


def _level_claim(
    id: str, test: str, level: LevelAndPower, breaks: Change, assumptions: str
) -> Claim:
    return claim(
        f"inference.{id}",
        f"{test} stays within twice its level of 5%, and has power",
        r"P(p\leq0.05\,|\,H_0)\leq0.1,\quad P(p\leq0.05\,|\,H_1)\geq0.5",
        Profiles(None, level),
        control=breaks,
        assumptions=assumptions,
        unchecked=_UNCHECKED,
    )


def _covers(id: str, title: str, name: str, n: int = 200) -> Claim:
    return claim(
        f"inference.{id}",
        title,
        r"0.9\leq\mathrm{coverage}\leq0.99",
        Profiles(None, Coverage(Part(refined, name), DESIGNS, n)),
        # With as many distinct rows. From fewer, the intervals would be wide for lack of them.
        control=(_REPEATS[0], {"models": [_repeated(NORMAL)], "n": 5 * n, "replicates": FEW}),
        assumptions=f"The right d. {_OURS}",
        unchecked=_UNCHECKED,
    )


_UNCHECKED = "Other links and sizes."
_SIR, _SAVE = partial(large_sample, SIR()), partial(large_sample, SAVE(), classical=True)
_PRINTED_SIR = partial(large_sample, SIR(), classical=True)
_TAILS = "X is multivariate t with 3 degrees of freedom.", {"nulls": [HEAVY]}
_SKEW = "The columns of X are exponential.", {"nulls": [SKEWED]}
_REPEATS = (
    "Each row appears five times, a little perturbed, so the rows are not independent.",
    {"nulls": [_repeated(NORMAL)]},
)
_OURS = "Independent rows. The method is this project's, and simulation is its only support."
_CONSTANT = "(A2), and a constant Cov(X | PX)."
_NORMAL = "Normal X; the library refuses any that visibly is not. The estimator here is pHd."

CLAIMS = [
    _keeps_level(
        "sir.dimension",
        "SIR's test of d",
        Part(_SIR, DIMENSION),
        [*DESIGNS, BENT],
        ("Li's test alone, as published.", {"pvalue": Part(_PRINTED_SIR, DIMENSION)}),
        "Where X is visibly not normal, a rejection by Li's test must be confirmed: by shuffles "
        "for d = 0, and else by the test of residuals.",
    ),
    _keeps_level(
        "sir.predictor",
        "SIR's test of a predictor",
        Part(_SIR, COLUMN),
        [*DESIGNS, BENT],
        ("Cook's test alone, as published.", {"pvalue": Part(_PRINTED_SIR, COLUMN)}),
        "(A2), or else an idle column with a curve that the test looks for: in another column, in "
        "its own principal Hessian direction, or in SIR's directions.",
    ),
    _keeps_level(
        "save.dimension",
        "SAVE's test of d",
        Part(_SAVE, DIMENSION),
        [NORMAL],
        _SKEW,
        f"{_CONSTANT} The library refuses any X that is visibly not normal.",
        is_symmetric=True,
    ),
    _keeps_level(
        "save.predictor",
        "SAVE's test of a predictor",
        Part(_SAVE, COLUMN),
        [NORMAL, SKEWED],
        _TAILS,
        f"{_CONSTANT} The library refuses any X that is visibly not normal.",
        is_symmetric=True,
    ),
    _keeps_level(
        "permutation.dimension",
        "The permutation test of d",
        Part(permuted_dimension, DIMENSION),
        [NORMAL],
        _TAILS,
        _NORMAL,
        is_symmetric=True,
    ),
    _keeps_level(
        "permutation.predictor",
        "The permutation test of a predictor",
        Part(permuted_column, COLUMN),
        [NORMAL],
        _TAILS,
        _NORMAL,
        is_symmetric=True,
    ),
    _keeps_level(
        "refined.dimension",
        "RefinedRCLS's test of d",
        Part(residuals, DIMENSION),
        DESIGNS,
        _REPEATS,
        _OURS,
        n=200,
    ),
    _keeps_level(
        "refined.predictor",
        "RefinedRCLS's test of a predictor",
        Part(refined, COLUMN),
        DESIGNS,
        _REPEATS,
        f"The right d. {_OURS}",
        n=200,
    ),
    _on_awkward_responses("refined.awkward.predictor", "the test of a predictor", COLUMN, ACTIVE),
    _on_awkward_responses("refined.awkward.region", "the test behind the region", SPACE, TURNED),
    _covers("refined.region", "RefinedRCLS's 95% region mostly holds the index space", REGION),
    _covers("refined.loadings", "RefinedRCLS's 95% intervals mostly hold the loadings", LOADING),
]
