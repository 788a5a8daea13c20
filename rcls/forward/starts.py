"""Cheap estimates of the index, from which to descend. Z is whitened."""

from contextlib import suppress

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.spatial.distance import cdist
from scipy.stats import rankdata

from rcls._engine.fusion import fuse
from rcls._engine.outliers import winsorised
from rcls._engine.partitions import sort_rows, spread_evenly
from rcls.subspace import Array, leading, other_columns, polar

GRADIENT_ROWS = (250, 1000)  # the least and the most, since the time for gradients is cubic in it
GRADIENT_ROWS_PER_COLUMN = 15  # between those, since a gradient has an entry for each column
GRADIENT_ROUNDS = 4  # after which the metric hardly moves
GRADIENT_RIDGE = 0.1  # the share of noise that their kernel regression expects
TINY = 1e-100  # keeps a division by nothing finite
TIE_BREAK = 1e-6  # the weight of what only orders equals, such as directions that SIR cannot see


def moment_matrices(Z: Array, F: Array) -> tuple[Array, Array]:
    """Those of SIR and of pHd, summed over the standardised functions F of y."""
    means = F.T @ Z / len(Z)
    hessians = [(Z.T * f) @ Z / len(Z) for f in F.T]
    return means.T @ means, np.sum([H @ H for H in hessians], axis=0)


def gradient_matrix(Z: Array, F: Array) -> Array:
    """Σ ∇f ∇fᵀ for kernel regressions f of F, in a metric that follows it from round to round."""
    (n, D), metric = Z.shape, np.eye(Z.shape[1])
    for _ in range(GRADIENT_ROUNDS):
        values, axes = np.linalg.eigh(metric)
        root = axes * (values.clip(0) + TINY) ** (1 / 4)  # half way there, in case it is wrong
        root /= np.linalg.norm(root)
        U = Z @ root
        K = np.exp(-cdist(U, U, "sqeuclidean") / 2)
        weights = cho_solve(cho_factor(K + GRADIENT_RIDGE * np.eye(n), check_finite=False), F)
        weights /= np.linalg.norm(weights, axis=0) + TINY  # so that a well-fitted f counts more
        pulls = K @ (weights[:, :, None] * U[:, None]).reshape(n, -1)
        G = pulls.reshape(n, -1, D) - (K @ weights)[:, :, None] * U[:, None]
        G = G.reshape(-1, D) @ root.T
        metric = G.T @ G
    return metric


def smooth_starts(Z: Array, F: Array, d: int, gradient_rows: int) -> list[Array]:
    """Kernel gradients, and DR and SIR with the standardised functions F of y for slices."""
    first, second = moment_matrices(Z, F)
    few = spread_evenly(len(Z), gradient_rows)
    gradients = gradient_matrix(Z[few], F[few])
    return [
        leading(matrix, d) for matrix in (gradients, first + second / 2, first + TIE_BREAK * second)
    ]


def first_starts(Z: Array, y: Array, F: Array, d: int) -> list[Array]:
    """Those, and FusedRCLS, which needs a numeric y."""
    gradient_rows = np.clip(GRADIENT_ROWS_PER_COLUMN * Z.shape[1], *GRADIENT_ROWS)
    starts = smooth_starts(Z, F, d, gradient_rows)
    with suppress(ValueError):  # y has too few values, or X too few rows
        candidate, *_, whitening = fuse(sort_rows(Z, winsorised(Z, y)), d)
        if whitening.rank >= d:  # a column may be constant on these rows
            starts.append(polar(whitening.matrix @ leading(candidate, d)))
    return starts


def with_a_new_direction(Z: Array, residuals: Array, kept: Array) -> list[Array]:
    """Add to `kept` what most moves the mean or the size of the residuals of a fit on it."""
    rest = other_columns(kept)
    F = np.column_stack([rankdata(residuals), rankdata(np.abs(residuals))])
    first, second = moment_matrices(Z @ rest, (F - F.mean(axis=0)) / len(F))
    return [np.hstack([kept, rest @ leading(matrix, 1)]) for matrix in (first, second)]
