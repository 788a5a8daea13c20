"""The one rule for wild values. docs/estimators.md states it."""

import numpy as np

from rcls._engine.whitening import is_wide, whiten_rows
from rcls.subspace import Array

ORDINARY = 0.975  # the share of a column whose distance from the median is its spread
REACH = 5  # spreads, beyond which a value is far: 11 deviations if Gaussian
SLACK = 1.5  # the factor within which a response agrees with its prediction
WITNESSES = 5  # the neighbours along the index whose median predicts a far row
REGIME = 3  # different responses, which are too many to be a coincidence or a code
MOST_WILD = 0.25  # of the rows. More are no accidents.
GLANCE_ROWS, GLANCE_REACH = 200, 4  # most columns stay within so many ranges of their quartiles


def fences(values: Array) -> tuple[float, float]:
    """The limits of what is not far."""
    centre = float(np.median(values))
    reach = REACH * _spread(values - centre)
    return centre - reach, centre + reach


def wild_rows(X: Array, y: Array) -> Array:
    """A mask of the rows that are far out in X, and whose response the others do not predict."""
    far_cells = _far_cells(X)
    is_wild = np.asarray(far_cells.any(axis=0))
    if is_wild.any() and not is_wide(X[~is_wild]):
        is_wild[is_wild] = ~_agrees(X, y, is_wild)
        is_wild &= ~_in_a_regime(far_cells, y, X.shape[1])
    if is_wild.mean() >= MOST_WILD or np.ptp(y[~is_wild]) == 0:
        is_wild[:] = False
    return is_wild


def without(is_wild: Array, *arrays: Array) -> list[Array]:
    """The other rows, which are copied only if some are wild."""
    return [array[~is_wild] if is_wild.any() else array for array in arrays]


def winsorised(X: Array, y: Array) -> Array:
    """y within its fences, unless a line explains what lies beyond, as a rare dummy may.

    A monotone change of y leaves the index space alone, so this serves only to find that space.
    """
    clipped = np.clip(y, *fences(y))
    if (is_far := clipped != y).any() and len(X) > 2 * X.shape[1] + 1:  # else any y is explained
        Z, centre = whiten_rows(X)[0], np.median(y)
        residuals = y - Z @ (y @ Z / len(y))
        if np.abs(residuals[is_far] - centre).max() < np.abs(clipped - centre).max():
            return y
    return clipped


def _spread(deviations: Array) -> float:
    """Zeros do not count, so that a rare dummy is not far. Nor do the repeats of a code."""
    if not len(sizes := np.abs(deviations[deviations != 0])):
        return 0.0
    of_values = np.quantile(np.unique(sizes), ORDINARY, method="higher")
    return float(min(np.quantile(sizes, ORDINARY, method="lower"), of_values))


def _far_cells(X: Array) -> Array:
    """A mask of the rows for each side of each column that has far values."""
    sample = np.sort(X[:: 1 + len(X) // GLANCE_ROWS].astype(float), axis=0)
    low, high = sample[len(sample) // 4], sample[3 * len(sample) // 4]
    overhang = np.maximum(X.max(axis=0) - high, low - X.min(axis=0))
    masks = []
    for j in np.flatnonzero(overhang > GLANCE_REACH * (high - low)):
        column = X[:, j].astype(float)
        bottom, top = fences(column)
        masks += [mask for mask in (column < bottom, column > top) if mask.any()]
    return np.reshape(masks, (len(masks), len(X))).astype(bool)


def _in_a_regime(far_cells: Array, y: Array, columns: int) -> Array:
    """Rows that are far in the same way, if most of their responses stand out on one side."""
    counts = far_cells.sum(axis=0)
    y = y - np.median(y[counts == 0])
    sides = np.sign(y) * (np.abs(y) > SLACK * _spread(y[counts == 0]))
    in_a_regime = np.zeros(len(y), dtype=bool)
    for group in far_cells & (counts <= max(columns // 2, 1)):  # a row of garbage is far in all
        for side in (-1, 1):
            striking = y[group & (sides == side)]
            if len(np.unique(striking)) >= REGIME and 2 * len(striking) > group.sum():
                in_a_regime |= group
    return in_a_regime


def _agrees(X: Array, y: Array, is_far: Array) -> Array:
    """For each far row, whether its neighbours along the least-squares index predict its y.

    A slip in a cell leaves y ordinary. So far rows vouch for others only if their y is not.
    """
    X, y = X - np.median(X[~is_far], axis=0), y - np.median(y[~is_far])
    is_striking = np.abs(y) > SLACK * _spread(y[~is_far])
    is_witness = ~is_far | is_striking

    # The line is fitted with every value held within its fences, so that no row can bend it much.
    held = np.column_stack([np.clip(c, *fences(c)) for c in X[is_witness].T])
    Z, whitening = whiten_rows(held)
    response = np.clip(y, *fences(y))[is_witness]
    slope = response @ Z / len(Z)
    index, noise = X @ whitening.matrix @ slope, _spread(response - response.mean() - Z @ slope)
    predicted = _by_neighbours(index[is_witness], y[is_witness], index[is_far])

    error = np.abs(y[is_far] - predicted)
    in_proportion = error <= (SLACK - 1) * np.minimum(np.abs(y[is_far]), np.abs(predicted))
    # An ordinary y confirms something only where the line predicts well, and can reach so far.
    leverage = np.sum((X[is_far] @ whitening.matrix) ** 2, axis=1) / len(Z)
    is_telling = (SLACK * noise < _spread(y[~is_far])) & (leverage <= 1)
    return np.where(is_striking[is_far], in_proportion, is_telling & (error <= SLACK * noise))


def _by_neighbours(index: Array, y: Array, at: Array) -> Array:
    """The median of the nearest others' y, each scaled by the ratio of the two indices."""
    index, first = np.unique(index, return_index=True)  # copies cannot vouch for each other
    count = min(WITNESSES + 1, len(index))
    start = np.clip(np.searchsorted(index, at) - count // 2, 0, len(index) - count)
    near = start[:, None] + np.arange(count)
    is_other = (index[near] != at[:, None]) & (index[near] != 0)
    scaled = np.ma.array(y[first][near] * at[:, None], mask=~is_other) / index[near]
    return np.ma.median(scaled, axis=1).filled(0)
