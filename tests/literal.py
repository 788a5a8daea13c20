"""The papers' definitions, written out with no thought for speed and no code from the package."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.spatial.distance import cdist


def algorithm_1(X, y, n_slices, d):
    """Return the projection P and the matrix M of Algorithm 1, on equally wide slices."""
    edges = np.linspace(y.min(), y.max(), n_slices + 1)
    edges[-1] = np.inf
    M = np.zeros((X.shape[1], X.shape[1]))
    for level in range(n_slices):
        members = (edges[level] <= y) & (y < edges[level + 1])
        if not members.any():
            continue
        X_level, y_level = X[members], y[members]
        X_level, y_level = X_level - X_level.mean(axis=0), y_level - y_level.mean()
        covariance = X_level.T @ X_level / len(X_level)
        cross = X_level.T @ y_level / len(X_level)
        slope = np.linalg.pinv(covariance, 1e-12) @ cross
        M += len(X_level) / len(X) * np.outer(slope, slope)
    U = np.linalg.eigh(M)[1][:, -d:]
    return U @ U.T, M


def gram(Z, width):
    return np.exp(-cdist(Z, Z, "sqeuclidean") / width)


def centred(K):
    return K - K.mean(axis=0) - K.mean(axis=1, keepdims=True) + K.mean()


def dense_kdr(X, K_y, width, epsilon, B):
    """Tr[K_Y (K_X + nεI)⁻¹] on the span of B, and a function that gives its gradient."""
    U, _, Vt = np.linalg.svd(B, full_matrices=False)
    Z = X @ U @ Vt
    K = gram(Z, width)
    inverse = np.linalg.inv(centred(K) + len(X) * epsilon * np.eye(len(X)))

    def gradient():
        M = (inverse @ K_y @ inverse) * K
        return 4 / width * X.T @ (M.sum(axis=1)[:, None] * Z - M @ Z)

    return np.sum(inverse * K_y), gradient


def steepest_descent(X, K_y, width, epsilon, d, steps=100):
    """The method of the slides, from the first d axes. Returns the objective that it reaches."""
    B = np.eye(X.shape[1], d)
    for _ in range(steps):
        slope = dense_kdr(X, K_y, width, epsilon, B)[1]()
        slope /= np.linalg.norm(slope)
        line = minimize_scalar(
            lambda t, B=B, slope=slope: dense_kdr(X, K_y, width, epsilon, B - t * slope)[0],
            bounds=(0, 1),
            options={"xatol": 1e-3},
        )
        B = np.linalg.qr(B - line.x * slope)[0]
    return dense_kdr(X, K_y, width, epsilon, B)[0]
