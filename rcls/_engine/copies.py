"""Rows that are copies of one another, as in a bootstrap resample, and not equal by chance."""

from functools import reduce

import numpy as np

from rcls.subspace import Array

EXCESS = 4  # times the equal pairs that chance gives. It allows for columns that are dependent.
IDENTIFYING = 0.9  # of the groups: a column with so many values is a measurement
MOST_COPIES = 4  # of an average row of discrete data. A bootstrap gives it one.


def copy_groups(X: Array, y: Array) -> Array:
    """A number for each row, counting from 0 in their order. Copies share theirs.

    Where chance makes rows equal, it makes many more that differ in one column only. Those tell
    how many equal pairs to expect.
    """
    alone = np.arange(len(y))
    if len(np.unique(y)) == len(y):
        return alone
    columns = [*X.T, y]
    codes = reduce(np.add, map(_codes, columns, range(len(columns))))
    if not (equal := _equal_pairs(codes)):
        return alone
    unequal = len(y) * (len(y) - 1) / 2 - equal
    by_chance = 0.0
    for j, column in enumerate(columns):
        nearly_equal = _equal_pairs(codes - _codes(column, j)) - equal
        agreeing = _equal_pairs(column) - equal  # in this column, among the unequal pairs
        if agreeing < unequal:
            by_chance = max(by_chance, nearly_equal * agreeing / (unequal - agreeing))
    if equal <= EXCESS * by_chance:
        return alone
    _, first, groups = np.unique(codes, return_index=True, return_inverse=True)
    # Columns that determine each other have no such pairs either, but they make large groups.
    is_discrete = max(len(np.unique(column)) for column in columns) < IDENTIFYING * len(first)
    if is_discrete and 2 * equal > MOST_COPIES * len(y):
        return alone
    return np.argsort(np.argsort(first))[groups]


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
