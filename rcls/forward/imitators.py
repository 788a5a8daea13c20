"""Other starts, for a fit that a column of X may have drawn to itself."""

from collections.abc import Iterator

import numpy as np
from scipy.fft import dct
from scipy.special import chdtri

from rcls._engine.whitening import Whitening, unit_rows
from rcls.forward.landmarks import residuals_on
from rcls.forward.starts import TIE_BREAK, with_a_new_direction
from rcls.forward.targets import Target
from rcls.subspace import Array, polar

COSINES = np.array([20, 40, 80])  # in the ranks of a direction. No link can follow more.
LEAST_SHARE = 2 / 3  # of what a fit explains. Even a rough guess at the true index explains more.
CHANCE = 1e-5  # that the cosines explain so much of noise


def too_good_to_be_wrong(
    means: Target, Z: Array, B: Array, whitening: Whitening
) -> Iterator[tuple[Array, int]]:
    """Were B right and X normal, a direction at a cosine c to it could explain only c² as much.

    Gives each space that explains clearly more, and the number of cosines that it takes.
    """
    left = residuals_on(Z @ B, means).var()
    for k in range(B.shape[1]):
        kept = np.delete(B, k, axis=1)
        residuals = residuals_on(Z @ kept, means)
        at_right_angles = [larger[:, -1] for larger in with_a_new_direction(Z, residuals, B)]
        candidates = np.vstack([by_columns(B[:, k], whitening), *at_right_angles])
        shares = np.sum((candidates @ B) ** 2, axis=1).clip(LEAST_SHARE)
        most = shares * len(Z) * (residuals.var() - left)
        by_chance = chdtri(COSINES, CHANCE) * residuals.var()
        excess = explained_by_waves(Z, residuals, candidates) - most[:, None] - by_chance
        if excess.max() > 0:
            best, count = np.unravel_index(excess.argmax(), excess.shape)
            yield polar(np.c_[kept, candidates[best]]), COSINES[count]


def by_columns(direction: Array, whitening: Whitening) -> Array:
    """As rows: each column of X alone, and a direction less each column."""
    without = direction - whitening.axes * (whitening.axes @ direction)[:, None]
    return unit_rows(np.vstack([whitening.inverse.T, without]))


def explained_by_waves(Z: Array, residuals: Array, directions: Array) -> Array:
    """For each row of `directions`, the sum of squares that each number of `COSINES` explains."""
    jitter = TIE_BREAK * np.random.default_rng(0).normal(size=len(Z))
    squares = dct(residuals[np.argsort(directions @ Z.T + jitter)], norm="ortho") ** 2
    return np.column_stack([squares[:, 1 : count + 1].sum(axis=1) for count in COSINES])
