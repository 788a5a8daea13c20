"""Choosing the dimension d."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from rcls.inference.data import WhiteData
from rcls.inference.penalised import PenalisedFits
from rcls.inference.resampling import dimension_draws, trend_draws
from rcls.plain import abilities_of, require_no_selection
from rcls.subspace import Array
from rcls.validation import TooManyComponentsError, require_integer

LARGEST_FITTED = 4  # no smooth fit can judge more directions, so there the permutations decide
ROUNDING = 1e-9  # a strength that is this share of a shuffle's stands for 0


@dataclass(frozen=True)
class DimensionSelection:
    """The chosen dimension, and the evidence on each direction. ``int(selection)`` is d.

    Entry m of each array is about direction m + 1. It is NaN where it does not apply.

    Attributes
    ----------
    dimension : int
    statistics : ndarray
        The strength of the direction: for most estimators, its eigenvalue's size. For a first
        direction of the forward methods, that of a linear trend.
    thresholds : ndarray
        The largest strength among the permutations tried.
    pvalues : ndarray
        Of the permutation test, which stops at the first shuffle that is as strong as the data.
    gains : ndarray
        The log likelihood that the direction adds to a smooth fit of y, less its penalty. Within
        about 5 of 0, the decision is close.
    """

    dimension: int
    statistics: Array
    thresholds: Array
    pvalues: Array
    gains: Array

    def __index__(self) -> int:
        return self.dimension


def select_dimension(
    estimator: Any,
    X: ArrayLike,
    y: ArrayLike,
    *,
    max_dimension: int | None = None,
    n_permutations: int = 49,
    random_state: Any = 0,
) -> DimensionSelection:
    """Count the directions that an estimator sees, and that y needs.

    It *sees* a direction that is stronger than in every shuffle of the rows, which is a variant
    of Cook and Yin's test, or that lies near the best penalised fit of y. Heavy tails in X
    make such directions out of nothing. So each after the first must also be *needed*: the best
    penalised fit with it must beat the best without.

    Parameters
    ----------
    estimator : estimator
        With a parameter ``n_components`` and, once fitted, ``components_``. One of your own also
        needs ``eigenvalues_`` or ``candidate_matrix_``. It is left unfitted.
    X : array-like of shape (N, D)
    y : array-like of shape (N,)
    max_dimension : int, optional
    n_permutations : int, default=49
        If y is independent of X, d > 0 has a probability of about 1 / (n_permutations + 1).
    random_state : int or numpy.random.Generator, default=0

    Returns
    -------
    DimensionSelection

    References
    ----------
    R. D. Cook and X. Yin (2001). Dimension reduction and visualization in discriminant analysis.
    *Australian & New Zealand Journal of Statistics* 43, 147–199.

    Examples
    --------
    >>> from rcls import RCLS
    >>> X = np.random.default_rng(0).normal(size=(600, 5))
    >>> y = X[:, 0] + np.exp(X[:, 1]) + np.random.default_rng(1).normal(size=600) / 10
    >>> select_dimension(RCLS(), X, y).dimension
    2
    """
    require_no_selection(estimator)
    require_integer("n_permutations", n_permutations, 1)
    if max_dimension is not None:
        require_integer("max_dimension", max_dimension, 1)
    data, rng = WhiteData.of(X, y, without_wild_rows=True), np.random.default_rng(random_state)
    fits, D = PenalisedFits(data), data.Z.shape[1]
    limit = min(max_dimension or D, D, D if abilities_of(estimator).candidate else LARGEST_FITTED)
    evidence, dimension = [], 0
    for m in range(limit):
        statistic = threshold = pvalue = np.nan
        if abilities_of(estimator).candidate:
            draws = dimension_draws(estimator, data, m, rng)
            statistic, threshold, pvalue = _sequential_test(*draws, n_permutations)
        elif m == 0:  # the penalty alone would miss a faint trend that every other method finds
            draws = trend_draws(fits.Z, fits.means.values, rng)
            statistic, threshold, pvalue = _sequential_test(*draws, n_permutations)
        try:  # on X, since whitening would make the rows of a rare column look wild
            fit = clone(estimator).set_params(n_components=m + 1).fit(data.X, data.response)
        except TooManyComponentsError:
            evidence.append([statistic, threshold, pvalue, np.nan])
            break
        B = data.whitening.inverse @ fit.components_.T
        gain = fits.gain(B) if m < LARGEST_FITTED else np.nan
        evidence.append([statistic, threshold, pvalue, gain])
        is_rounding = statistic < ROUNDING * threshold
        is_near = gain > 0 and fits.is_near(B) and not is_rounding
        is_stronger = statistic > threshold and dimension == m
        is_needed = gain > 0 or m == 0 or m >= LARGEST_FITTED
        if is_needed and (is_stronger or is_near):
            dimension = m + 1
        elif not gain > 0:  # if y needs it, go on: two directions may be clear where one is not
            break
    return DimensionSelection(dimension, *np.transpose(evidence))


def _sequential_test(observed: float, draws: Iterator[float], count: int) -> tuple[float, ...]:
    """The statistic, the strongest shuffle, and Besag and Clifford's sequential p-value."""
    strongest = 0.0
    for tried, draw in enumerate(islice(draws, count), start=1):
        strongest = max(strongest, draw)
        if strongest >= observed:
            return observed, strongest, 1 / tried
    return observed, strongest, 1 / (count + 1)
