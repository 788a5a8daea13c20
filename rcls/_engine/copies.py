"""Rows that are copies of one another, as in a bootstrap resample, and not equal by chance."""

from functools import reduce

import numpy as np

from rcls.subspace import Array

EXCESS = 4  # times the equal pairs that chance gives. It allows for columns that are dependent.


def copy_groups(X: Array, y: Array) -> Array:
    """A number for each row, counting from 0 in their order. Copies share theirs."""
    alone = np.arange(len(y))
    if len(np.unique(y)) == len(y):
        return alone
    columns = [y, *X.T]
    codes = reduce(np.add, map(_codes, columns, range(len(columns))))
    if not (equal := _equal_pairs(codes)):
        return alone
    if equal <= EXCESS * _by_chance(columns, codes, equal):
        return alone
    _, first, groups = np.unique(codes, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[groups]


def _by_chance(columns: list[Array], codes: Array, equal: float) -> float:
    """The equal pairs to expect, from those that differ in one column only.

    A column that the others determine has none, and may hide theirs, so it is left out. The first
    to be asked is y, and then the coarsest, whose few such pairs would give the wildest estimate.
    """
    unequal, expected = len(codes) * (len(codes) - 1) / 2 - equal, 0.0
    agreeing = np.array(list(map(_equal_pairs, columns))) - equal  # among the unequal pairs
    for j in [0, *1 + np.argsort(-agreeing[1:], kind="stable")]:
        others = codes - _codes(columns[j], j)
        if nearly_equal := _equal_pairs(others) - equal:
            expected = max(expected, nearly_equal * agreeing[j] / (unequal - agreeing[j]))
        else:
            codes = others
    return expected


def distinct_rows(X: Array, y: Array) -> tuple[Array | slice, Array]:
    """One row of each group, and the sizes of the groups."""
    groups = copy_groups(X, y)
    if groups[-1] == len(y) - 1:
        return slice(None), np.ones(len(y))
    _, first, counts = np.unique(groups, return_index=True, return_counts=True)
    return first, counts


def _codes(column: Array, seed: int) -> Array:
    """A random 64-bit number for each value, so that sums over the columns tell rows apart."""
    values, places = np.unique(column, return_inverse=True)
    return np.random.default_rng(seed).integers(2**64, size=len(values), dtype=np.uint64)[places]


def _equal_pairs(values: Array) -> float:
    counts = np.unique(values, return_counts=True)[1]
    return float(counts @ (counts - 1) / 2)
