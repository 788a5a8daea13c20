"""How far one subspace, or a vector, is from another subspace."""

import math
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from rcls.subspace import Array, complement, orthonormal_rows


def sines_to_space(vectors: Array, basis: Array) -> Array:
    """‖Qb‖ / ‖b‖ for each row b of `vectors`."""
    return np.linalg.norm(vectors @ complement(basis), axis=1) / np.linalg.norm(vectors, axis=1)


def subspace_distance(
    A: ArrayLike, B: ArrayLike, norm: Literal["fro", "spectral"] = "fro"
) -> float:
    """Distance between the orthogonal projections onto two subspaces.

    The projections are subtracted through their residuals, never through a cosine, so angles
    far below 1e-8 keep their digits.

    Parameters
    ----------
    A, B : array-like of shape (d, D) or (D,)
        Linearly independent rows that span each space. They need not be orthonormal.
    norm : {"fro", "spectral"}, default="fro"
        The matrix norm of the difference of the projections.

    Returns
    -------
    float

    Examples
    --------
    >>> round(subspace_distance([1, 0], [1, 1], norm="spectral"), 4)
    0.7071
    """
    if norm not in ("fro", "spectral"):
        raise ValueError(f"norm must be 'fro' or 'spectral', not {norm!r}.")
    U, V = _basis(A, "A"), _basis(B, "B")
    if U.shape[1] != V.shape[1]:
        raise ValueError(
            f"The rows of A have {U.shape[1]} entries and those of B have {V.shape[1]}. "
            "Rows span the spaces: transpose a basis that is held in columns."
        )
    overlap = U.dot(V.T)
    residuals = U - overlap.dot(V), V - overlap.T.dot(U)
    if norm == "fro":
        return math.sqrt(sum(np.vdot(residual, residual) for residual in residuals))
    return float(max(np.linalg.norm(residual, 2) for residual in residuals))


def _is_orthonormal(rows: Array) -> bool:
    if not abs(np.vdot(rows, rows) - len(rows)) < 5e-16 * len(rows):  # also if there is a NaN
        return False
    return len(rows) == 1 or abs(rows @ rows.T - np.eye(len(rows))).max() < 5e-16


def _basis(rows: ArrayLike, name: str) -> Array:
    rows = np.array(rows, dtype=float, ndmin=2)
    if rows.ndim == 2 and rows.size and _is_orthonormal(rows):  # as most are, which saves time
        return rows
    if rows.ndim != 2 or rows.size == 0 or not np.isfinite(rows).all():
        raise ValueError(f"{name} must be a non-empty matrix without NaN or infinity.")
    largest = np.abs(rows).max(axis=1, keepdims=True)
    if not largest.all() or (len(rows) > 1 and np.linalg.matrix_rank(rows / largest) < len(rows)):
        raise ValueError(
            f"The rows of {name}, of shape {rows.shape}, are linearly dependent. "
            "Rows span the spaces: transpose a basis that is held in columns."
        )
    return orthonormal_rows(rows)
