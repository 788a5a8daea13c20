"""Rows that are copies of one another, as in a bootstrap resample, and not equal by chance."""

from collections.abc import Iterable, Iterator
from functools import reduce

import numpy as np
from scipy import stats

from rcls.subspace import Array

LONE = 0.4  # a row for which chance predicts fewer equal rows
REPEATED_BY_CHANCE = LONE / 2  # of the lone rows, at most, by Poisson. A bootstrap repeats 0.42.
LEVEL = 0.001  # at which a larger share shows a resample
EXCESS = 4  # times the equal pairs that chance predicts, beyond which some are copies
OPEN_FACTORS = 30  # the latest, which a dummy may join. With all, time would be quadratic in D.


def copy_groups(X: Array, y: Array) -> Array:
    """A number for each row, counting from 0 in their order. Copies share theirs.

    Dependent columns heap rows on a few common values, so only the lone rows can show copying.
    """
    alone = np.arange(len(y))
    if len(np.unique(y)) == len(y):
        return alone
    codes = _row_codes([y, *X.T])
    _, first, kinds, counts = np.unique(
        codes, return_index=True, return_inverse=True, return_counts=True
    )
    if len(first) == len(y):
        return alone
    of_each, totals = np.zeros(len(y)), []
    for predicted in _equal_by_chance([y, *_with_dummies_joined(X.T)]):
        of_each += predicted
        totals.append(predicted.sum())
    of_each /= max(len(totals), 1)
    is_lone = of_each < LONE
    is_repeated = counts[is_lone[first]] > 1
    chance = stats.binom.sf(is_repeated.sum() - 1, len(is_repeated), REPEATED_BY_CHANCE)
    has_excess = counts @ (counts - 1) > EXCESS * max(totals, default=0)
    is_copy = (chance < LEVEL) | (has_excess & (EXCESS * of_each < LONE))
    return np.unique(np.where(is_copy, first[kinds], alone), return_inverse=True)[1]


def distinct_rows(X: Array, y: Array) -> tuple[Array | slice, Array]:
    """One row of each group, and the sizes of the groups."""
    groups = copy_groups(X, y)
    if groups[-1] == len(y) - 1:
        return slice(None), np.ones(len(y))
    _, first, counts = np.unique(groups, return_index=True, return_counts=True)
    return first, counts


def _equal_by_chance(columns: list[Array]) -> Iterator[Array]:
    """For each column, how many rows should equal each row, from those that differ there only.

    A column that the others determine has none, and may hide theirs, so it is left out. The first
    to be asked is y, and then the coarsest, whose few such rows would give the wildest estimate.
    """
    codes = _row_codes(columns)
    equal = _frequencies(codes)
    unequal_pairs = np.sum(len(codes) - equal)
    agreeing = np.array([np.sum(_frequencies(column) - equal) for column in columns])  # of those
    for j in [0, *1 + np.argsort(-agreeing[1:], kind="stable")]:
        others = codes - _codes(columns[j], j)
        if (nearly_equal := _frequencies(others) - equal).any():
            yield nearly_equal * (agreeing[j] / (unequal_pairs - agreeing[j]))
        else:
            codes = others


def _with_dummies_joined(columns: Iterable[Array]) -> list[Array]:
    """Columns that are never unusual in the same row become one, as a factor's dummies were."""
    factors: list[Array] = []
    for column in columns:
        _, kinds, counts = np.unique(column, return_inverse=True, return_counts=True)
        levels = np.where(kinds == counts.argmax(), 0, kinds + 1)
        for factor in reversed(factors[-OPEN_FACTORS:]):
            if not factor[levels > 0].any():
                factor[levels > 0] = factor.max() + levels[levels > 0]
                break
        else:
            factors.append(levels)
    return factors


def _row_codes(columns: list[Array]) -> Array:
    return reduce(np.add, map(_codes, columns, range(len(columns))))


def _codes(column: Array, seed: int) -> Array:
    """A random 64-bit number for each value, so that sums over the columns tell rows apart."""
    values, places = np.unique(column, return_inverse=True)
    return np.random.default_rng(seed).integers(2**64, size=len(values), dtype=np.uint64)[places]


def _frequencies(values: Array) -> Array:
    """How often each occurs."""
    _, kinds, counts = np.unique(values, return_inverse=True, return_counts=True)
    return counts[kinds]
