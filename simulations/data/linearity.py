"""Looking for visible breaks of the linearity condition (A2) among the predictors."""

import numpy as np
from scipy.special import fdtrc

from rcls.subspace import Array

VISIBLE = 0.1  # the share of a column's remaining variance that a curve must explain


def curvature(X: Array, index: Array, tests: int = 1) -> Array:
    """For each column, the share of its residual variance given `index` that is not linear.

    The curve is a step function on up to eight quantile bins, added to the line. The share is
    adjusted for their number, and is 0 unless its F test passes at 0.001 over `tests` calls.
    """
    n, bins = len(X), int(np.clip(len(X) // 15, 2, 8))
    labels = np.searchsorted(np.quantile(index, np.arange(1, bins) / bins), index)
    line = np.column_stack([np.ones(n), (index - index.mean()) / index.std()])
    steps = np.column_stack([line, labels[:, None] == np.arange(bins)])
    X = (X - X.mean(axis=0)) / X.std(axis=0).clip(1e-300)
    (before, rank_0), (after, rank_1) = (_residual_squares(design, X) for design in (line, steps))
    if rank_1 == rank_0:
        return np.zeros(X.shape[1])
    unexplained = (after / (n - rank_1) + 1e-9) / (before / (n - rank_0) + 1e-9)
    statistic = (before - after) / (rank_1 - rank_0) / (after / (n - rank_1) + 1e-9)
    is_real = fdtrc(rank_1 - rank_0, n - rank_1, statistic.clip(0)) < 0.001 / (tests * X.shape[1])
    return np.where(is_real, 1 - unexplained, 0)


def _residual_squares(design: Array, X: Array) -> tuple[Array, int]:
    coefficients, _, rank, _ = np.linalg.lstsq(design, X, 1e-9)
    return np.sum((X - design @ coefficients) ** 2, axis=0), int(rank)


def bent_pairs(
    X: Array, names: list[str], indices: dict[str, Array]
) -> list[tuple[float, str, str]]:
    """(share, column, index) for each visible break, worst first. Each column is an index too."""
    everything = [
        *indices.items(),
        *((repr(n), x) for n, x in zip(names, X.T, strict=True) if np.ptp(x)),
    ]
    found = [
        (float(share), repr(name), label)
        for label, index in everything
        for name, share in zip(names, curvature(X, index, len(everything)), strict=True)
        if share > VISIBLE
    ]
    return sorted(found, reverse=True)
