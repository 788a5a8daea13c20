"""Least-squares slopes of many slices at once."""

import numpy as np

from rcls.subspace import Array


def by_cholesky(gram: Array) -> Array:
    """Least squares with an intercept from the Gram matrix of (1, x, y); NaN if it is doubtful."""
    gram[:, -1, -1] += gram[:, -1, -1] + 1e-300  # no slope depends on it, and an exact fit passes
    L = np.linalg.cholesky(gram)
    pivots, b = L.diagonal(axis1=1, axis2=2)[:, 1:-1], L[:, -1, 1:-1].T.copy()
    for i in reversed(range(len(b))):  # back substitution, for all slices at once
        b[i] /= pivots[:, i]
        b[:i] -= L[:, i + 1, 1 : i + 1].T * b[i]
    b[:, (pivots**2 <= 1e-10 * gram.diagonal(axis1=1, axis2=2)[:, 1:-1]).any(axis=1)] = np.nan
    return b.T


def by_pseudo_inverse(mean: Array, covariance: Array, cross: Array) -> Array:
    """b = Σ⁺K, from each slice's mean of X, its covariance Σ, and its covariance K with y."""
    values, axes = np.linalg.eigh(covariance)
    scale = values[:, -1:] + np.sum(mean**2, axis=1, keepdims=True)  # sets the rounding
    inverse = np.divide(1, values, out=np.zeros_like(values), where=values > 1e-12 * scale)
    return np.einsum("jik,jk->ji", axes, inverse * np.einsum("jik,ji->jk", axes, cross))
