"""The dense method of the KDR slides, with no code from the package."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.spatial.distance import cdist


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
