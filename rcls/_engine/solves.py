"""Least-squares slopes of many slices at once."""

from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from rcls.subspace import Array

if TYPE_CHECKING:
    from rcls._engine.moments import Slices

BATCH = 256  # slices solved together, few enough to stay in the cache


def least_squares_slopes(slices: "Slices") -> Array:
    """b = Σ⁺K: by a Cholesky factor where Σ is clearly regular, else by the pseudo-inverse."""
    whitening, D = slices.whitening, len(slices.shift)
    slopes = np.full((len(slices.count), D), np.nan)
    regular = np.flatnonzero((slices.count > D) & (whitening.rank == D))
    for start in range(0, len(regular), BATCH):
        batch = regular[start : start + BATCH]
        with suppress(np.linalg.LinAlgError):
            slopes[batch] = _by_cholesky(slices[batch].gram())
    singular = np.isnan(slopes[:, 0])
    slopes = slopes @ whitening.inverse.T
    if singular.any():
        slopes[singular] = _by_pseudo_inverse(slices[singular])
    return slopes


def _by_cholesky(gram: Array) -> Array:
    """Least squares with an intercept from the Gram matrix of (1, x, y); NaN if it is doubtful."""
    gram[:, -1, -1] += gram[:, -1, -1] + 1e-300  # no slope depends on it, and an exact fit passes
    L = np.linalg.cholesky(gram)
    pivots, b = L.diagonal(axis1=1, axis2=2)[:, 1:-1], L[:, -1, 1:-1].T.copy()
    for i in reversed(range(len(b))):  # back substitution, for all slices at once
        b[i] /= pivots[:, i]
        b[:i] -= L[:, i + 1, 1 : i + 1].T * b[i]
    b[:, (pivots**2 <= 1e-10 * gram.diagonal(axis1=1, axis2=2)[:, 1:-1]).any(axis=1)] = np.nan
    return b.T


def _by_pseudo_inverse(slices: "Slices") -> Array:
    values, axes = np.linalg.eigh(slices.covariance)
    scale = values[:, -1:] + np.sum(slices.mean**2, axis=1, keepdims=True)  # sets the rounding
    inverse = np.divide(1, values, out=np.zeros_like(values), where=values > 1e-12 * scale)
    return np.einsum("jik,jk->ji", axes, inverse * np.einsum("jik,ji->jk", axes, slices.cross))
