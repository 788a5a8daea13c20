"""Values so far from all the rest of their column that they would rule any least-squares fit."""

import numpy as np

from rcls._engine.whitening import whiten_rows
from rcls.subspace import Array

REACH = 5  # times the distance from the median that 97.5% stay within: 11 deviations if Gaussian


def fences(values: Array) -> tuple[float, float]:
    """The limits of what is tame. Ties with the median do not count, so a rare dummy is tame."""
    centre = float(np.median(values))
    distances = np.abs(values[values != centre] - centre)
    reach = REACH * float(np.quantile(distances, 0.975, method="lower")) if len(distances) else 0.0
    return centre - reach, centre + reach


def pulled_in(values: Array) -> Array:
    """The values, with the wild ones at the fences."""
    return np.clip(values, *fences(values))


def tame_response(X: Array, y: Array) -> Array:
    """Pull in wild responses, unless X explains them linearly, as a rare dummy may."""
    tame = pulled_in(y)
    if (tame != y).any():
        if len(X) < 2 * X.shape[1] + 2:  # any y could be explained
            return tame
        Z = whiten_rows(X)[0]
        residuals = (y - Z @ (y @ Z / len(y)))[tame != y]
        if np.abs(residuals - np.median(y)).max() < np.abs(tame - np.median(y)).max():
            return y
    return tame


def tame_rows(X: Array, y: Array) -> Array | slice:
    """An index of the rows without a wild cell. Choosing rows by X biases no regression on X."""
    sample = np.sort(X[:: 1 + len(X) // 200].astype(float), axis=0)
    low, high = sample[len(sample) // 4], sample[3 * len(sample) // 4]
    # A quick look first, since most columns stay within four times their quartiles' range.
    suspects = np.flatnonzero(
        np.maximum(X.max(axis=0) - high, low - X.min(axis=0)) > 4 * (high - low)
    )
    is_tame = np.ones(len(X), dtype=bool)
    for column in (X[:, j].astype(float) for j in suspects):
        bottom, top = fences(column)
        is_tame &= (bottom <= column) & (column <= top)
    return is_tame if 0.75 < is_tame.mean() < 1 and np.ptp(y[is_tame]) > 0 else slice(None)
