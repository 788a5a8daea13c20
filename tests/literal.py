"""The papers' definitions, written out with no thought for speed and no code from the package."""

import numpy as np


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
