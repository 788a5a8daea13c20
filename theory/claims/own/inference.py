"""The level of each test that the library offers, and the coverage of its intervals."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from rcls import PHD, SAVE, SIR, RefinedRCLS, dimension_test, predictor_test
from rcls.inference.data import WhiteData, column_axes
from rcls.inference.hypotheses import best_directions, by_permutation, wald_tests
from rcls.inference.resampling import dimension_draws, predictor_draws
from simulations import Gaussian, Model, Sample, StudentT
from simulations.models.designs import Design, Exponential, Parabola
from simulations.models.families import FAMILIES
from theory.claim import Claim
from theory.kit import Coverage, LevelAndPower, Part, Profiles, claim

IDLE = 3  # the last column matters only under the alternatives
DIMENSION, COLUMN = "the p-value of d = 1", "the p-value of column 4"
REGION, LOADING = "the index space in the region", "a random loading in its interval"


@dataclass(frozen=True, eq=False, repr=False)
class _Repeated(Model):
    def draw(self, n: int, rng: np.random.Generator) -> Sample:
        sample = super().draw(n // 5, rng)
        return replace(sample, X=sample.X.repeat(5, axis=0), y=sample.y.repeat(5))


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
REPEATED = replace(_Repeated(**vars(NORMAL)), name="repeated rows")


def classical(estimator: Any, sample: Sample) -> dict[str, float]:
    """The p-values of two hypotheses that are true with one index."""
    X, y = sample.X, sample.y
    return {
        DIMENSION: dimension_test(estimator, X, y, max_dimension=1).pvalues[1],
        COLUMN: predictor_test(estimator, X, y).pvalues[IDLE],
    }


def permuted_dimension(sample: Sample) -> dict[str, float]:
    """By 19 permutations, past the refusal of X that is not normal."""
    data, rng = WhiteData.of(sample.X, sample.y), np.random.default_rng(sample.seed)
    draws = dimension_draws(PHD(), data, 1, rng, best_directions(data, 1))
    return {DIMENSION: by_permutation([DIMENSION], [draws], 19).pvalues[0]}


def permuted_column(sample: Sample) -> dict[str, float]:
    """The same for the idle column."""
    data, rng = WhiteData.of(sample.X, sample.y), np.random.default_rng(sample.seed)
    draws = predictor_draws(PHD(len(sample.basis)), data, column_axes(data.whitening)[IDLE], rng)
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
        COLUMN: wald_tests(fit)[1][IDLE],
        REGION: fit.confidence_region().contains(sample.basis),
        LOADING: low <= truth.flat[entry] <= high,
    }


def _keeps_level(
    id: str,
    test: str,
    pvalue: Part,
    nulls: list[Model],
    breaks: tuple[str, Model],
    assumptions: str,
    n: int = 400,
    is_symmetric: bool = False,
) -> Claim:
    level = LevelAndPower(pvalue, nulls, [_two_indices(one, is_symmetric) for one in nulls], n)
    return claim(
        f"inference.{id}",
        f"{test} stays within twice its level of 5%, and has power",
        r"P(p\leq0.05\,|\,H_0)\leq0.1,\quad P(p\leq0.05\,|\,H_1)\geq0.5",
        Profiles(None, level),
        control=(breaks[0], {"nulls": [breaks[1]]}),
        assumptions=assumptions,
        unchecked=_UNCHECKED,
    )


def _covers(id: str, title: str, name: str) -> Claim:
    return claim(
        f"inference.{id}",
        title,
        r"0.9\leq\mathrm{coverage}\leq0.99",
        Profiles(None, Coverage(Part(refined, name), DESIGNS, 200)),
        control=(_REPEATS[0], {"models": [REPEATED]}),
        assumptions=f"The right d. {_OURS}",
        unchecked=_UNCHECKED,
    )


_UNCHECKED = "Other links and sizes."
_SIR, _SAVE = partial(classical, SIR()), partial(classical, SAVE())
_BENDS = "The last column is a noisy parabola in the first, which breaks (A2).", BENT
_TAILS = "X is multivariate t with 3 degrees of freedom.", HEAVY
_SKEW = "The columns of X are exponential.", SKEWED
_REPEATS = "Each row appears five times, so the rows are not independent.", REPEATED
_OURS = "Independent rows. The method is this project's, and simulation is its only support."
_CONSTANT = "(A2), and a constant Cov(X | PX)."
_NORMAL = "Normal X; the library refuses any that visibly is not. The estimator here is pHd."

CLAIMS = [
    _keeps_level(
        "sir.dimension", "Li's test of d", Part(_SIR, DIMENSION), DESIGNS, _BENDS, _CONSTANT
    ),
    _keeps_level(
        "sir.predictor",
        "SIR's test of a predictor",
        Part(_SIR, COLUMN),
        [NORMAL, SKEWED],
        _BENDS,
        f"{_CONSTANT} Heavy tails break the second, and the test with it, so they are left out.",
    ),
    _keeps_level(
        "save.dimension",
        "SAVE's test of d",
        Part(_SAVE, DIMENSION),
        [NORMAL],
        _SKEW,
        f"{_CONSTANT} Skewed and heavy-tailed X break that, and the test with it.",
        is_symmetric=True,
    ),
    _keeps_level(
        "save.predictor",
        "SAVE's test of a predictor",
        Part(_SAVE, COLUMN),
        [NORMAL, SKEWED],
        _TAILS,
        f"{_CONSTANT} Heavy tails break the second, and the test with it.",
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
    _covers("refined.region", "RefinedRCLS's 95% region mostly holds the index space", REGION),
    _covers("refined.loadings", "RefinedRCLS's 95% intervals mostly hold the loadings", LOADING),
]
