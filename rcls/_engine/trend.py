"""A check on a single index that needs no truth: it must predict as well as a straight line."""

import numpy as np

from rcls._engine.partitions import SortedRows, spread_evenly
from rcls.subspace import Array

ROWS = 2000
STEPS = 20  # of the staircase that stands for any link
TOLERATED_LOSS = 0.05  # of the variance of y


def misses_the_trend(rows: SortedRows, direction: Array) -> bool:
    """Whether a line in all of X explains clearly more of y than a curve along `direction`.

    The mean of y is a function of the true index, so that never does. Slopes can: if y follows the
    logarithm of a skewed column, they are steepest where that column hardly varies.
    """
    chosen = spread_evenly(len(rows.y), ROWS)
    X, y = rows.X[rows.order[chosen]], rows.y[chosen]
    if len(y) < 2 * X.shape[1] + STEPS:
        return False
    z = X @ direction
    allowed = _unexplained(X, y) + TOLERATED_LOSS
    if _unexplained(z[:, None], y) <= allowed:
        return False
    staircase = z[:, None] > np.quantile(z, np.arange(1, STEPS) / STEPS)
    return _unexplained(np.column_stack([z, staircase]), y) > allowed


def _unexplained(X: Array, y: Array) -> float:
    """One minus the adjusted R² of least squares."""
    X, y = _standardised(X), _standardised(y)
    slope, _, rank, _ = np.linalg.lstsq(X.T @ X, X.T @ y, rcond=1e-12)
    return float(np.sum((y - X @ slope) ** 2) / (len(y) - rank - 1))


def _standardised(values: Array) -> Array:
    centred = values - values.mean(axis=0)
    scaled = centred / np.maximum(np.abs(centred).max(axis=0), 1e-300)  # so that squares are finite
    return scaled / np.maximum(scaled.std(axis=0), 1e-300)
