"""Coordinates in which X has mean zero and identity covariance."""

from dataclasses import dataclass

import numpy as np

from rcls.subspace import Array

# A combination of standardised columns with less variance than this counts as a duplicate.
# It lies above the rounding of float32 data and of sums of squares in float64.
COLLINEAR = 1e-11


@dataclass(frozen=True)
class Whitening:
    """The map z = (x - mean) @ matrix, undone on the data by x = mean + z @ inverse."""

    mean: Array
    matrix: Array
    inverse: Array
    rank: int
    covariance: Array | None = None  # of z, unless that is the identity


def find_whitening(mean: Array, covariance: Array, whiten: bool = True) -> Whitening:
    """Standardise the columns, then take the inverse root of their correlation matrix.

    Standardising first makes the result independent of units. Constant and collinear columns
    lower the number of whitened coordinates, so they cannot turn up as directions.
    """
    if not np.isfinite(covariance).all():
        raise ValueError("X has values too large to square in float64. Rescale it.")
    deviation = np.sqrt(np.maximum(covariance.diagonal(), 0))
    varies = deviation > 4 * np.finfo(float).eps * np.abs(mean)
    if not varies.any():
        raise ValueError("Every column of X is constant.")
    scale = np.divide(1, deviation, out=np.zeros_like(deviation), where=varies)
    variances, axes = np.linalg.eigh(covariance * np.outer(scale, scale))
    kept = variances > COLLINEAR
    roots, axes, rank = np.sqrt(variances[kept]), axes[:, kept], int(kept.sum())
    if not whiten:
        return Whitening(mean, np.eye(len(mean)), np.eye(len(mean)), rank, covariance)
    # With full rank, rotate back, so that whitened coordinate i stays close to column i.
    back = axes.T if kept.all() else np.eye(rank)
    matrix = scale[:, None] * (axes / roots) @ back
    return Whitening(mean, matrix, back.T @ (axes * roots).T * deviation, rank)


def require_rows(n_rows: int, whitening: Whitening) -> None:
    """Refuse a sample too small for whitening, or for least squares."""
    if n_rows < whitening.rank + 2:
        raise ValueError(
            f"Too few rows: n_samples={n_rows} for {len(whitening.mean)} columns. Whitening and "
            "least squares need at least two more rows than independent columns."
        )


def whiten_rows(X: Array) -> tuple[Array, Whitening]:
    """Return a whitened copy of X, and the map that made it."""
    origin = X[0].astype(float)  # an actual row, so that constant columns become exactly zero
    centred = X - origin
    shift = centred.mean(axis=0)
    centred -= shift
    whitening = find_whitening(origin + shift, centred.T @ centred / len(X))
    require_rows(len(X), whitening)
    return centred @ whitening.matrix, whitening


def whiten_in_order(X: Array, y: Array) -> tuple[Array, Array, Whitening]:
    """Whiten, and sort by y. Ties go by length, so that no subsample depends on the rows' order."""
    Z, whitening = whiten_rows(X)
    order = np.lexsort([np.einsum("ij,ij->i", Z, Z), *y.reshape(len(y), -1).T[::-1]])
    return Z[order], y[order], whitening
