"""The papers' formulas to the letter, in their notation, with no thought for speed or safety.

`RCLS` and `KDR` compute the same things faster. The claims `rcls.algorithm-1` and `kdr.objective`
hold them to this file.
"""

import numpy as np
from numpy.linalg import eigh, eigvalsh, norm, pinv, solve
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.utils.validation import check_X_y

from rcls.subspace import Array
from rcls.validation import require_integer


def algorithm_1(X: Array, y: Array, d: int, J: int | ArrayLike) -> Array:
    """Algorithm 1 of Klock, Lanteri and Vigogna (2021).

    Parameters
    ----------
    X, y : array-like of shapes (N, D) and (N,)
    d : int
        The number of directions. Those beyond the rank of M are arbitrary.
    J : int or array-like
        The number of equally wide level sets, or the edges between them.

    Returns
    -------
    ndarray of shape (D, d)
        The leading eigenvectors of M = Σ ρ bbᵀ.
    """
    X, y = check_X_y(X, y, dtype=float, y_numeric=True)
    require_integer("d", d, 1, maximum=X.shape[1])
    eigenvectors = eigh(candidate_matrix(X, y, J)).eigenvectors[:, ::-1]
    return eigenvectors[:, :d]


def candidate_matrix(X: Array, y: Array, J: int | ArrayLike) -> Array:
    """M = Σ ρ bbᵀ over the level sets, for the arguments of `algorithm_1`."""
    N, D = X.shape
    M = np.zeros((D, D))
    for level in _level_sets(y, J):
        rho = level.sum() / N
        b, _ = _least_squares(X[level], y[level])
        M += rho * np.outer(b, b)
    return M


def _level_sets(y: Array, J: int | ArrayLike) -> list[Array]:
    """(6): the rows of each interval [low, high) that holds any."""
    if np.ndim(J) == 0:
        require_integer("J", J, 1)
        J = np.linspace(y.min(), y.max(), np.asarray(J) + 1)[1:-1]
    interval = np.digitize(y, np.sort(J))
    return [interval == ell for ell in np.unique(interval)]


def _least_squares(X: Array, y: Array) -> tuple[Array, Array]:
    """b = Σ†K, and Σ."""
    X, y = X - X.mean(axis=0), y - y.mean()
    Sigma = X.T @ X / len(X)
    K = X.T @ y / len(X)
    return pinv(Sigma, 1e-12) @ K, Sigma


def proxy(X: Array, y: Array, d: int, J: int | ArrayLike) -> float:
    """The proxy (19) for the error of `algorithm_1`, with the same arguments."""
    N, D = X.shape
    total = 0.0
    for level in _level_sets(y, J):
        if level.sum() > 5 * D and np.ptp(y[level]) > 0:  # a constant y has no slope
            rho = level.sum() / N
            b, Sigma = _least_squares(X[level], y[level])
            P = np.outer(b, b) / (b @ b)
            Q = np.eye(D) - P
            inverse = pinv(Sigma, 1e-12)
            kappa = max(norm(L @ Sigma @ L, 2) * norm(L @ inverse @ L, 2) for L in (P, Q))
            eta_perp = np.sqrt(y[level].var() * norm(Q @ inverse @ Q, 2))
            total += np.sqrt(rho * kappa) * norm(b) * eta_perp
    gamma = eigvalsh(candidate_matrix(X, y, J))[-d]
    return float(total / gamma) if total else np.nan


def kdr_objective(X: Array, y: Array, B: Array, c_x: float, c_y: float, epsilon: float) -> float:
    """Tr[K_Y (K_X^B + nεI)⁻¹] of Fukumizu, Bach and Jordan (2009), from dense n×n matrices.

    Parameters
    ----------
    X, y, B : ndarray of shapes (n, D), (n,) or (n, q), and (D, d)
        The columns of B are orthonormal.
    c_x, c_y, epsilon : float
        The widths of the kernels exp(-‖·‖²/c), and the regularisation.

    Returns
    -------
    float
    """
    n = len(X)
    Z, Y = X @ B, y.reshape(n, -1)
    H = np.eye(n) - 1 / n
    K_X = H @ np.exp(-cdist(Z, Z, "sqeuclidean") / c_x) @ H
    K_Y = H @ np.exp(-cdist(Y, Y, "sqeuclidean") / c_y) @ H
    return float(np.trace(solve(K_X + n * epsilon * np.eye(n), K_Y)))
