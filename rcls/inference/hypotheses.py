"""Tests of the dimension and of single predictors, each by the method that suits the estimator."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from rcls.forward.refined import RefinedRCLS
from rcls.inference import classical, resampling
from rcls.inference.data import WhiteData, column_axes
from rcls.inference.dimension import LARGEST_FITTED, select_dimension
from rcls.inference.residual import residual_dimension
from rcls.plain import abilities_of
from rcls.subspace import Array
from rcls.validation import require_integer


@dataclass(frozen=True, repr=False)
class Significance:
    """The outcome of several tests of one kind. It prints as a table.

    Attributes
    ----------
    method : str
    hypotheses : list of str
    statistics, pvalues : ndarray
        One entry for each hypothesis. The p-values are not adjusted for their number.
    draws : ndarray of shape (hypotheses, permutations), or None
        The statistics after shuffling, for a permutation test.
    """

    method: str
    hypotheses: list[str]
    statistics: Array
    pvalues: Array
    draws: Array | None = None

    def __repr__(self) -> str:
        width = max(map(len, self.hypotheses))
        rows = zip(self.hypotheses, self.statistics, self.pvalues, strict=True)
        lines = [f"{name:<{width}}  {value:>10.4g}  {p:>9.3g}" for name, value, p in rows]
        return "\n".join([self.method, f"{'':<{width}}  {'statistic':>10}  {'p':>9}", *lines])


def dimension_test(
    estimator: Any,
    X: ArrayLike,
    y: ArrayLike,
    *,
    max_dimension: int = 3,
    n_permutations: int = 199,
    random_state: Any = 0,
) -> Significance:
    """Test d = m against d > m, for m = 0, 1, and so on.

    Parameters
    ----------
    estimator : estimator
        `SIR` and `SAVE` get their classical tests, which need conditions on X, and `RefinedRCLS`
        one that needs none. Any other whose directions are eigenvectors gets a permutation test.
        That keeps its level for normal X only, so other X is refused beyond m = 0. A subclass
        gets its parent's test, unless it changes the matrix of `SIR` or `SAVE`.
    X : array-like of shape (N, D)
    y : array-like of shape (N,)
    max_dimension : int, default=3
        The largest m, if the data allow it. For `RefinedRCLS` it is at most 3.
    n_permutations : int, default=199
    random_state : int or numpy.random.Generator, default=0

    Returns
    -------
    Significance
        Entry m tests d = m.

    References
    ----------
    K.-C. Li (1991). Sliced inverse regression for dimension reduction. *JASA* 86, 316–327.

    Y. Shao, R. D. Cook and S. Weisberg (2007). Marginal tests with sliced average variance
    estimation. *Biometrika* 94, 285–296.

    Examples
    --------
    >>> from rcls import SIR
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(400, 4))
    >>> dimension_test(SIR(), X, X[:, 0] + rng.normal(size=400)).pvalues < 0.01
    array([ True, False, False, False])
    """
    require_integer("max_dimension", max_dimension, 0)
    rng = np.random.default_rng(random_state)
    is_refined = abilities_of(estimator).tests == "smooth fit"
    data = WhiteData.of(X, y, without_wild_rows=is_refined)
    count = min(max_dimension + 1, data.Z.shape[1])
    count = min(count, LARGEST_FITTED) if is_refined else count
    names = [f"d = {m}" for m in range(count)]
    if is_refined:
        _require_smoothable(data)
        return Significance(
            "Test of residuals", names, *residual_dimension(estimator, data, count, rng)
        )
    if fit := classical.fit_with_known_law(estimator, data):
        method, test = classical.OF_DIMENSION[fit.abilities.tests]
        statistics, pvalues = test(fit, data, count)
        return Significance(method, names[: len(pvalues)], statistics, pvalues)
    if not abilities_of(estimator).candidate:
        raise ValueError(
            f"{type(estimator).__name__} has no test of the dimension that keeps its level. "
            "Use RefinedRCLS."
        )
    if count > 1:
        _require_normal(estimator, data, " The test of d = 0 is exact: pass max_dimension=0.")
    tests = [
        resampling.dimension_draws(estimator, data, m, rng, best_directions(data, m))
        for m in range(count)
    ]
    return by_permutation(names, tests, n_permutations)


def predictor_test(
    estimator: Any, X: ArrayLike, y: ArrayLike, *, n_permutations: int = 199, random_state: Any = 0
) -> Significance:
    """Test, for each column, that y does not depend on it once the others are known.

    Parameters
    ----------
    estimator : estimator
        `SIR` and `SAVE` get their classical tests, which need conditions on X and no d.
        `RefinedRCLS` gets a Wald test, which needs none on X, but the right ``n_components``.
        Any other gets a permutation test, and is refused unless X looks normal. A subclass gets
        its parent's test, unless it changes the matrix of `SIR` or `SAVE`.
    X : array-like of shape (N, D)
    y : array-like of shape (N,)
    n_permutations : int, default=199
    random_state : int or numpy.random.Generator, default=0

    Returns
    -------
    Significance
        Entry j tests that column j is not needed.

    References
    ----------
    R. D. Cook (2004). Testing predictor contributions in sufficient dimension reduction.
    *The Annals of Statistics* 32, 1062–1092.
    """
    data, rng = WhiteData.of(X, y), np.random.default_rng(random_state)
    axes = column_axes(data.whitening)
    names = list(map(str, getattr(X, "columns", [f"x{j}" for j in range(len(axes))])))
    if abilities_of(estimator).tests == "smooth fit":
        _require_smoothable(data)
        return Significance("Wald test", names, *wald_tests(clone(estimator).fit(X, y)))
    if fit := classical.fit_with_known_law(estimator, data):
        method, test = classical.OF_PREDICTORS[fit.abilities.tests]
        return Significance(method, names, *test(fit, data))
    _require_normal(estimator, data)
    if estimator.n_components == "auto":
        d = max(select_dimension(estimator, X, y).dimension, 1)
        estimator = clone(estimator).set_params(n_components=d)
    tests = [resampling.predictor_draws(estimator, data, axis, rng) for axis in axes]
    return by_permutation(names, tests, n_permutations)


def best_directions(data: WhiteData, m: int) -> Array | None:
    """RefinedRCLS's, where y allows. A direction missed here would be shuffled, and cost level."""
    if m == 0 or data.has_many_classes:
        return None
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # if m > d
        return RefinedRCLS(m).fit(data.Z, data.y).components_


def wald_tests(fit: RefinedRCLS) -> tuple[Array, Array]:
    """The statistic and p-value of each column, from a fit that is already made."""
    error = fit._sampling_error
    return tuple(np.transpose(list(map(error.test_of_axis, column_axes(error.whitening)))))


def rows_needed(columns: int) -> int:
    """The fewest with which the tests of RefinedRCLS are offered."""
    return 10 * columns + 20


def _require_smoothable(data: WhiteData) -> None:
    if data.has_many_classes:
        raise ValueError("RefinedRCLS needs a numeric or binary y. SIR and SAVE take class labels.")
    if len(data.Z) < (needed := rows_needed(data.Z.shape[1])):
        raise ValueError(
            f"The tests of RefinedRCLS need {needed} rows for {data.Z.shape[1]} columns, and there "
            f"are {len(data.Z)}."
        )


def _require_normal(estimator: Any, data: WhiteData, advice: str = "") -> None:
    if resampling.is_visibly_not_normal(data.Z):
        raise ValueError(
            f"X is visibly not normal, and then a permutation test with {type(estimator).__name__} "
            f"does not keep its level. Use RefinedRCLS, whose tests assume nothing of X.{advice}"
        )


def by_permutation(
    names: list[str], tests: list[tuple[float, Iterator[float]]], count: int
) -> Significance:
    """From each test's statistic, and its stream of statistics after shuffles."""
    require_integer("n_permutations", count, 1)
    statistics = np.array([observed for observed, _ in tests])
    draws = np.array([list(islice(shuffled, count)) for _, shuffled in tests])
    pvalues = (1 + np.sum(draws >= statistics[:, None], axis=1)) / (1 + count)
    return Significance("Permutation test", names, statistics, pvalues, draws)
