"""Bases of subspaces."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

ZERO_EIGENVALUE = 1e-14  # as a share of the largest: a few dozen rounding errors


def orthonormal_rows(rows: Array) -> Array:
    """Orthonormalise independent rows in order, making the largest entry of each positive.

    Gram-Schmidt keeps the relative accuracy of every coordinate. Householder QR does not, and
    would blur the loadings of columns whose units are 1e12 apart.
    """
    basis = np.array(rows, dtype=float, order="C")
    for i, row in enumerate(basis):
        earlier = basis[:i]
        for _ in range(3 if i else 0):
            row -= earlier.dot(row).dot(earlier)
        row /= row[abs(row).argmax()]
        row /= row.dot(row) ** 0.5
    return basis


def complement(basis: Array) -> Array:
    """Q = I - P, for the space that the rows of `basis` span."""
    A = orthonormal_rows(basis)
    return np.eye(A.shape[1]) - A.T @ A


def leading(matrix: Array, d: int) -> Array:
    """The eigenvectors of the d largest eigenvalues."""
    return np.linalg.eigh(matrix)[1][:, : -d - 1 : -1]


def by_size(matrix: Array) -> tuple[Array, Array]:
    """The eigenvalues of a symmetric matrix by falling size, and its eigenvectors as rows."""
    values, vectors = np.linalg.eigh(matrix)
    order = np.argsort(-np.abs(values), kind="stable")
    return values[order], vectors.T[order]


def spectrum(matrix: Array) -> tuple[Array, Array]:
    """The same, but only the eigenvectors whose eigenvalues are not zero, and as columns."""
    values, vectors = by_size(matrix)
    return values, vectors[np.abs(values) > ZERO_EIGENVALUE * abs(values[0])].T


def polar(C: Array) -> Array:
    """The matrix with orthonormal columns nearest to C."""
    U, _, Vt = np.linalg.svd(C, full_matrices=False)
    return U @ Vt


def other_columns(B: Array) -> Array:
    """Orthonormal columns for the rest of the space."""
    return np.linalg.qr(B, mode="complete")[0][:, B.shape[1] :]
