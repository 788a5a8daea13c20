"""Slices of the sorted responses (Remark 1), and the safeguards on them.

A partition is an array of *ranges*: each of its rows (start, stop) is a slice, which holds the
sorted rows from start up to stop. No range ends between equal responses.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rcls.subspace import Array

_PARTITIONS = "partition must be 'quantile', 'uniform', a list of edges or one of (low, high) pairs"


@dataclass(frozen=True)
class SortedRows:
    """X as it came, the order of y, y in that order, and the positions at which that changes."""

    X: Array
    order: Array
    y: Array
    steps: Array
    is_labels: bool


def sort_rows(X: Array, y: Array, is_labels: bool = False) -> SortedRows:
    """Sort by the response, without copying X."""
    order = np.argsort(y)
    y = y[order]
    steps = np.flatnonzero(y[1:] != y[:-1])
    steps += 1
    return SortedRows(X, order, y, steps, is_labels)


def cut_responses(rows: SortedRows, n_slices: int, partition: str | ArrayLike) -> Array:
    """The ranges of a partition, without empty slices. Class labels are their own slices."""
    y, steps = rows.y, rows.steps
    n = len(y)
    if rows.is_labels:
        inner = steps
    elif not isinstance(partition, str):
        ranges = np.searchsorted(y, _as_intervals(partition))
        return ranges[sizes_of(ranges) > 0]
    elif partition == "uniform":
        inner = np.searchsorted(y, np.linspace(y[0], y[-1], n_slices + 1)[1:-1])
    elif partition != "quantile":
        raise ValueError(f"{_PARTITIONS}, not {partition!r}.")
    elif len(steps) < n_slices:
        inner = steps
    else:
        inner = -(-np.arange(1, n_slices) * (n - 1) // n_slices)
        if len(steps) < n - 1:  # move each cut to the nearer end of its run of ties
            after = np.minimum(np.searchsorted(steps, inner), len(steps) - 1)
            below, above = steps[np.maximum(after - 1, 0)], steps[after]
            inner = np.where(inner - below < above - inner, below, above)
    return _between(sorted({0, *inner.tolist(), n}))


def _as_intervals(partition: ArrayLike) -> Array:
    """Interior edges, or pairs, as checked rows (low, high)."""
    try:
        ends = np.asarray(partition, dtype=float)
    except (TypeError, ValueError):
        raise ValueError(f"{_PARTITIONS}, not {partition!r}.") from None
    if ends.ndim == 1:
        if not np.isfinite(ends).all() or (np.diff(ends) <= 0).any():
            raise ValueError(
                "partition edges must be a list of finite, strictly increasing numbers."
            )
        return _between([-np.inf, *ends, np.inf])
    if ends.shape[1:] != (2,) or len(ends) == 0:
        raise ValueError(f"{_PARTITIONS}, not {partition!r}.")
    for low, high in ends:
        if not low < high:
            raise ValueError(f"Each pair of partition needs low < high, unlike ({low}, {high}).")
    return ends


def _between(cuts: list) -> Array:
    return np.array([cuts[:-1], cuts[1:]]).T


def sizes_of(ranges: Array) -> Array:
    """The number of rows in each slice."""
    return ranges[:, 1] - ranges[:, 0]


def is_tiling(ranges: Array, n: int) -> bool:
    """Whether the slices follow one another, and hold each of the n rows once."""
    starts, stops = ranges.T.tolist()
    return [*starts, n] == [0, *stops]


def merge_thin(ranges: Array, min_size: int) -> Array:
    """Merge the slices of a tiling until each has `min_size` rows, or one is left."""
    *inner, n = ranges[:, 1].tolist()
    cuts = [0]
    for cut in inner:
        if cut - cuts[-1] >= min_size and n - cut >= min_size:
            cuts.append(cut)
    return _between([*cuts, n])


def widen_constant(ranges: Array, y: Array) -> Array:
    """Join each slice of a tiling on which y is constant to its neighbours: it has no slope.

    The results may overlap, which Remark 1 allows. So k ordered classes give k - 1 slopes, and
    a binary response gives the least-squares slope.
    """
    constant = y[ranges[:, 0]] == y[ranges[:, 1] - 1]
    if not constant.any():
        return ranges
    pairs = np.column_stack([ranges[:-1, 0], ranges[1:, 1]])
    return np.unique(np.vstack([ranges[~constant], pairs[constant[:-1] | constant[1:]]]), axis=0)


def spread_evenly(n: int, count: int) -> Array:
    """At most `count` of n positions."""
    return np.linspace(0, n - 1, min(n, count)).round().astype(int)
