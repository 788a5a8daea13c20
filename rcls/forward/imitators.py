"""Other starts, for a fit that a column of X may have drawn to itself."""

from collections.abc import Iterator

import numpy as np
from scipy.fft import dct

from rcls._engine.whitening import Whitening, unit_rows
from rcls.forward.landmarks import residuals_on
from rcls.forward.starts import TIE_BREAK, with_a_new_direction
from rcls.forward.targets import Target
from rcls.subspace import Array, polar

WAVES = 20  # cosines in the ranks of a direction, which are about as many as a link can follow
BEYOND_CHANCE = 3  # times what the waves explain of noise, as one direction in 100,000 does


def too_good_to_be_wrong(
    means: Target, Z: Array, B: Array, whitening: Whitening
) -> Iterator[Array]:
    """Were B right and X normal, a direction at a cosine c to it could explain only c² as much."""
    left = residuals_on(Z @ B, means).var()
    for k in range(B.shape[1]):
        kept = np.delete(B, k, axis=1)
        residuals = residuals_on(Z @ kept, means)
        at_right_angles = [larger[:, -1] for larger in with_a_new_direction(Z, residuals, B)]
        candidates = np.vstack([by_columns(B[:, k], whitening), *at_right_angles])
        most = np.sum((candidates @ B) ** 2, axis=1) * len(Z) * (residuals.var() - left)
        excess = explained_by_waves(Z, residuals, candidates) - most
        if excess.max() > BEYOND_CHANCE * WAVES * residuals.var():
            yield polar(np.c_[kept, candidates[excess.argmax()]])


def by_columns(direction: Array, whitening: Whitening) -> Array:
    """As rows: each column of X alone, and a direction less each column."""
    without = direction - whitening.axes * (whitening.axes @ direction)[:, None]
    return unit_rows(np.vstack([whitening.inverse.T, without]))


def explained_by_waves(Z: Array, residuals: Array, directions: Array) -> Array:
    """For each row of `directions`, the sum of squares that cosines in its ranks explain."""
    jitter = TIE_BREAK * np.random.default_rng(0).normal(size=len(Z))
    in_order = residuals[np.argsort(directions @ Z.T + jitter)]
    return np.sum(dct(in_order, norm="ortho")[:, 1 : WAVES + 1] ** 2, axis=1)
