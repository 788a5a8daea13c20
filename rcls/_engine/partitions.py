"""Slices of the sorted responses (Remark 1), and the safeguards on them.

A partition is an increasing array of *cuts*, from 0 to N: slice l holds the sorted rows from
``cuts[l]`` up to ``cuts[l + 1]``. No cut falls between equal responses.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rcls.subspace import Array


@dataclass(frozen=True)
class SortedRows:
    """X as it came, the order of y, y in that order, and the positions at which that changes."""

    X: Array
    order: Array
    y: Array
    steps: Array


def sort_rows(X: Array, y: Array) -> SortedRows:
    """Sort by the response, without copying X."""
    order = np.argsort(y)
    y = y[order]
    steps = np.flatnonzero(y[1:] != y[:-1])
    steps += 1
    return SortedRows(X, order, y, steps)


def cut_responses(rows: SortedRows, n_slices: int, partition: str | ArrayLike) -> Array:
    """The cuts of a partition, without empty slices."""
    y, steps, n = rows.y, rows.steps, len(rows.y)
    if not isinstance(partition, str):
        inner = np.searchsorted(y, _checked_edges(partition))
    elif partition == "uniform":
        inner = np.searchsorted(y, np.linspace(y[0], y[-1], n_slices + 1)[1:-1])
    elif partition != "quantile":
        raise ValueError(
            f"partition must be 'quantile', 'uniform' or an array of edges, not {partition!r}."
        )
    elif len(steps) < n_slices:
        inner = steps
    else:
        inner = -(-np.arange(1, n_slices) * (n - 1) // n_slices)
        if len(steps) < n - 1:  # move each cut to the nearer end of its run of ties
            after = np.minimum(np.searchsorted(steps, inner), len(steps) - 1)
            below, above = steps[np.maximum(after - 1, 0)], steps[after]
            inner = np.where(inner - below < above - inner, below, above)
    cuts = np.concatenate([[0], inner, [n]])
    return cuts[np.concatenate([[True], cuts[1:] > cuts[:-1]])]


def _checked_edges(partition: ArrayLike) -> Array:
    edges = np.asarray(partition, dtype=float)
    if edges.ndim != 1 or not np.isfinite(edges).all() or (np.diff(edges) <= 0).any():
        raise ValueError("partition edges must be a list of finite, strictly increasing numbers.")
    return edges


def merge_thin(cuts: Array, min_size: int) -> Array:
    """Drop cuts until every slice has `min_size` rows, or one slice is left."""
    if np.diff(cuts).min() >= min_size:
        return cuts
    kept = [0]
    for cut in cuts[1:-1]:
        if cut - kept[-1] >= min_size and cuts[-1] - cut >= min_size:
            kept.append(cut)
    return np.array([*kept, cuts[-1]])


def as_ranges(cuts: Array) -> Array:
    """The slices of a partition as rows (start, stop)."""
    return np.array([cuts[:-1], cuts[1:]]).T


def widen_constant(ranges: Array, y: Array) -> Array:
    """Join each slice on which y is constant to its neighbours, for it has no slope alone.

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
