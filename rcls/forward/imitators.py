"""Other starts, for a fit that a column of X may have drawn to itself."""

from collections.abc import Iterator

import numpy as np
from scipy.fft import dct
from scipy.special import chdtri
from scipy.stats import normaltest

from rcls._engine.whitening import Whitening, unit_rows
from rcls.forward.landmarks import residuals_on
from rcls.forward.starts import GRADIENT_ROWS, TIE_BREAK, smooth_starts
from rcls.forward.targets import Target, rank_functions
from rcls.subspace import Array, other_columns, polar

COSINES = np.array([20, 40, 80])  # in the ranks of a direction. No link can follow more.
LEAST_SHARE = 2 / 3  # of what the fit explains. A rough guess at the true index explains more.
TURNS = np.radians(np.arange(20, 161, 7))  # outside the basin, and close enough for a few waves
NOT_NORMAL = 0.05  # a level at which a false alarm costs only time
BY_CHANCE = chdtri(COSINES, 1e-5)  # variances of noise, which so many cosines hardly ever explain


def too_good_to_be_wrong(
    means: Target, Z: Array, B: Array, whitening: Whitening
) -> Iterator[tuple[Array, int]]:
    """Were B right and X normal, a direction at a cosine c to it could explain only c² as much.

    Gives each space that explains clearly more, and nearly as much of y, and the number of cosines
    that it takes. The fitted values have less noise than y, and y has what the fit has missed.
    """
    if len(Z) < BY_CHANCE[0]:
        return
    left = residuals_on(Z @ B, means)
    for k in range(B.shape[1]):
        kept = np.delete(B, k, axis=1)
        residuals = residuals_on(Z @ kept, means)
        fitted = residuals - left
        candidates = np.vstack([by_columns(B[:, k], whitening), *by_turns(Z, B, k, fitted)])
        of_fitted, of_y = explained_by_waves(Z, np.array([fitted, residuals]), candidates)
        noise, by_the_fit = left.var(), residuals.var() - left.var()

        most = len(Z) * np.sum((candidates @ B) ** 2, axis=1, keepdims=True)
        is_too_good = of_fitted > (most + BY_CHANCE) * fitted.var()
        is_too_good |= of_y > most * by_the_fit + BY_CHANCE * residuals.var()

        gains = np.where(is_too_good.any(axis=1, keepdims=True), of_y - COSINES * noise, -np.inf)
        best, count = np.unravel_index(np.argmax(gains - COSINES * noise), gains.shape)  # Akaike's
        # Even a rough guess at the true index leaves less than twice the noise that the fit leaves.
        if gains[best, count] / len(Z) > max(LEAST_SHARE * by_the_fit, by_the_fit - noise):
            yield polar(np.c_[kept, candidates[best]]), COSINES[count]


def by_turns(Z: Array, B: Array, k: int, fitted: Array) -> Iterator[Array]:
    """As rows: direction k, turned toward those of which its fit may be a function.

    Its variate would then not be normal.
    """
    rest = other_columns(B)
    if rest.size and np.ptp(fitted) and normaltest(Z @ B[:, k]).pvalue < NOT_NORMAL:
        for start in smooth_starts(Z @ rest, rank_functions(fitted), 1, GRADIENT_ROWS[0]):
            yield np.outer(np.cos(TURNS), B[:, k]) + np.outer(np.sin(TURNS), rest @ start)


def by_columns(direction: Array, whitening: Whitening) -> Array:
    """As rows: each column of X alone, and a direction less each column."""
    without = direction - whitening.axes * (whitening.axes @ direction)[:, None]
    return unit_rows(np.vstack([whitening.inverse.T, without]))


def explained_by_waves(Z: Array, values: Array, directions: Array) -> Array:
    """The sums of squares explained, by row of `values`, row of `directions` and `COSINES`."""
    jitter = TIE_BREAK * np.random.default_rng(0).normal(size=len(Z))
    squares = dct(values[..., np.argsort(directions @ Z.T + jitter)], norm="ortho") ** 2
    return np.stack([squares[..., 1 : count + 1].sum(axis=-1) for count in COSINES], axis=-1)
