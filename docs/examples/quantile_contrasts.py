import numpy as np


def contrasts(X, y, d, groups=4):
    """The leading differences between the means of X in neighbouring groups of y."""
    root = np.linalg.cholesky(np.cov(X.T))
    Z = np.linalg.solve(root, (X - X.mean(axis=0)).T).T
    means = [Z[rows].mean(axis=0) for rows in np.array_split(np.argsort(y), groups)]
    directions = np.linalg.svd(np.diff(means, axis=0))[2][:d]
    return np.linalg.solve(root.T, directions.T)  # a D×d basis
