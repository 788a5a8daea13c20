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
from rcls.inference import resampling
from rcls.inference.classical import (
    OF_DIMENSION,
    OF_PREDICTORS,
    SAVE_COLUMNS,
    SUGGESTIVE,
    fit_with_known_law,
    share_of_shuffles,
)
from rcls.inference.data import WhiteData
from rcls.inference.dimension import LARGEST_FITTED, select_dimension
from rcls.inference.residual import residual_dimension
from rcls.plain import abilities_of, require_no_selection
from rcls.subspace import Array
from rcls.validation import require_integer

ROWS_PER_COLUMN, ROWS_FOR_A_LINK = 10, 20  # with fewer, half of the rows give no stable fit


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
    classical: bool = False,
    n_permutations: int = 199,
    random_state: Any = 0,
) -> Significance:
    """Test d = m against d > m, for m = 0, 1, and so on.

    Parameters
    ----------
    estimator : estimator
        `SIR` and `SAVE` get their large-sample tests, which need conditions on X, and `RefinedRCLS`
        one that needs none. Any other whose directions are eigenvectors gets a permutation test.
        Unless X looks normal, that and SAVE's are refused, and a rejection by SIR's must be
        confirmed by RefinedRCLS's, or for d = 0 by shuffles. A subclass gets its parent's test,
        unless it changes the matrix of `SIR` or `SAVE`.
    X : array-like of shape (N, D)
    y : array-like of shape (N,)
    max_dimension : int, default=3
        The largest m, if the data allow it. For `RefinedRCLS` it is at most 3.
    classical : bool, default=False
        Give the test of `SIR` or `SAVE` as published, whatever X is. It may then reject too often.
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
    require_no_selection(estimator)
    require_integer("max_dimension", max_dimension, 0)
    require_integer("n_permutations", n_permutations, 1)
    rng = np.random.default_rng(random_state)
    is_refined = abilities_of(estimator).tests == "smooth fit"
    data = WhiteData.of(X, y, without_wild_rows=is_refined)
    count = min(max_dimension + 1, data.Z.shape[1])
    count = min(count, LARGEST_FITTED) if is_refined else count
    names = [f"d = {m}" for m in range(count)]
    if is_refined:
        _require_smoothable(data)
        return Significance(
            "Test of residuals", names, *residual_dimension(estimator, data, range(count), rng)
        )
    if fit := _with_known_law(estimator, data, classical):
        method, test = OF_DIMENSION[fit.abilities.tests]
        statistics, pvalues = test(fit, data, count)
        if not classical and pvalues[0] < SUGGESTIVE:
            # The χ² law fails where a rare value meets a rare slice, but shuffles are exact.
            share = share_of_shuffles(fit, data, n_permutations, rng)
            if share > pvalues[0] and resampling.is_visibly_not_normal(data.Z):
                pvalues[0], method = share, f"{method}, with shuffles for d = 0"
        if not classical and (doubted := _doubted(data, pvalues)).size:
            data = WhiteData.of(X, y, without_wild_rows=True)
            _require_smoothable(data, " For SIR's test alone, pass classical=True.")
            second = residual_dimension(RefinedRCLS(), data, doubted, rng)[1]
            if (second > pvalues[doubted]).any():
                method += ", with larger p-values from the test of residuals, as X is not normal"
            pvalues[doubted] = np.maximum(pvalues[doubted], second)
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
    estimator: Any,
    X: ArrayLike,
    y: ArrayLike,
    *,
    classical: bool = False,
    n_permutations: int = 199,
    random_state: Any = 0,
) -> Significance:
    """Test, for each column, that y does not depend on it once the others are known.

    Parameters
    ----------
    estimator : estimator
        `SIR` and `SAVE` get their large-sample tests, which need conditions on X and no d.
        `RefinedRCLS` gets a score test, which needs no linearity, and refits for each column.
        Any other gets a permutation test. That and SAVE's are refused unless X looks normal. A
        subclass gets its parent's test, unless it changes the matrix of `SIR` or `SAVE`.
    X : array-like of shape (N, D)
    y : array-like of shape (N,)
    classical : bool, default=False
        As for `dimension_test`.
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
    require_no_selection(estimator)
    data, rng = WhiteData.of(X, y), np.random.default_rng(random_state)
    axes = data.whitening.axes
    names = list(map(str, getattr(X, "columns", [f"x{j}" for j in range(len(axes))])))
    if redundant := ", ".join(np.compress(data.whitening.is_redundant, names)):
        raise ValueError(
            "Some columns of X are constant or collinear, so no test can tell which of them "
            f"matter: {redundant}. Leave out those that the others determine."
        )
    if abilities_of(estimator).tests == "smooth fit":
        _require_smoothable(data)
        return Significance("Score test", names, *column_tests(clone(estimator).fit(X, y)))
    if fit := _with_known_law(estimator, data, classical):
        method, test = OF_PREDICTORS[fit.abilities.tests]
        return Significance(method, names, *test(fit, data, classical))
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


def column_tests(fit: RefinedRCLS, columns: slice = slice(None)) -> tuple[Array, Array]:
    """The statistics and p-values of some columns, for a fit that is already made."""
    error, whitening = fit._error, fit._error.test.whitening

    def test(j: int) -> tuple[float, float]:
        if whitening.is_redundant[j]:  # without the wild rows, as a flag of those is
            return 0.0, 1.0
        outcome = error.test.of_axis(whitening.axes[j], error.is_determined)
        return outcome.statistic, outcome.pvalue

    return tuple(np.transpose([test(j) for j in range(fit.n_features_in_)[columns]]))


def rows_needed(columns: int) -> int:
    """The fewest with which the tests of RefinedRCLS are offered."""
    return ROWS_PER_COLUMN * columns + ROWS_FOR_A_LINK


def _with_known_law(estimator: Any, data: WhiteData, classical: bool) -> Any:
    """SAVE's matrix has full rank unless Cov(X | PX) is constant, which no weights can mend."""
    is_save = abilities_of(estimator).tests == "save"
    if is_save and (D := data.Z.shape[1]) > SAVE_COLUMNS:
        raise ValueError(
            f"The tests of SAVE take at most {SAVE_COLUMNS} columns, since their cost grows as D⁴, "
            f"and X has {D:,}. Use those of SIR or RefinedRCLS."
        )
    fit = fit_with_known_law(estimator, data)
    if fit and is_save and not classical:
        _require_normal(estimator, data, " For SAVE's test all the same, pass classical=True.")
    return fit


def _doubted(data: WhiteData, pvalues: Array) -> Array:
    """The m whose rejection may come from a bend in E[X | PX], which adds rank to SIR's matrix."""
    m = np.flatnonzero(pvalues[1:] < SUGGESTIVE) + 1
    is_safe = not m.size or data.has_many_classes or not resampling.is_visibly_not_normal(data.Z)
    return m[:0] if is_safe else m


def _require_smoothable(data: WhiteData, advice: str = "") -> None:
    if data.has_many_classes:
        raise ValueError("RefinedRCLS needs a numeric or binary y. SIR and SAVE take class labels.")
    if (D := data.Z.shape[1]) > (most := RefinedRCLS.abilities.most_columns):
        raise ValueError(
            f"The tests of RefinedRCLS take at most {most} columns, and X has {D:,}."
            f"{advice or ' Use those of SIR.'}"
        )
    if len(data.Z) < (needed := rows_needed(data.Z.shape[1])):
        raise ValueError(
            f"The tests of RefinedRCLS need {needed} rows for {data.Z.shape[1]} columns, and there "
            f"are {len(data.Z)}.{advice}"
        )


def _require_normal(estimator: Any, data: WhiteData, advice: str = "") -> None:
    if resampling.is_visibly_not_normal(data.Z):
        raise ValueError(
            f"X is visibly not normal, and then the test of {type(estimator).__name__} "
            f"does not keep its level. Use RefinedRCLS, whose tests need no normality.{advice}"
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
