"""Estimators as researchers write them: some right, and many wrong in one realistic way."""

import numpy as np
from sklearn.base import BaseEstimator

from rcls import RCLS


def whiten(X):
    X = np.asarray(X, dtype=float)
    Z = (X - X.mean(axis=0)) / X.std(axis=0)
    values, vectors = np.linalg.eigh(Z.T @ Z / len(Z))
    root = (vectors / np.sqrt(values)) @ vectors.T
    return Z @ root, root / X.std(axis=0)[:, None]


def slices(y, count=10):
    labels = np.searchsorted(np.quantile(y, np.linspace(0, 1, count + 1)[1:-1]), y)
    return [np.flatnonzero(labels == label) for label in np.unique(labels)]


def top(M, d):
    values, vectors = np.linalg.eigh(M)
    return vectors[:, np.argsort(-np.abs(values))[:d]]


def sir_matrix(Z, groups):
    return sum(len(g) / len(Z) * np.outer(Z[g].mean(axis=0), Z[g].mean(axis=0)) for g in groups)


def slope(Z, y):
    return np.linalg.lstsq(Z - Z.mean(axis=0), y - y.mean())[0]


# Right.


def sir(X, y, d):
    Z, W = whiten(X)
    return W @ top(sir_matrix(Z, slices(y)), d)


def phd(X, y, d):
    Z, W = whiten(X)
    return W @ top((Z.T * (y - y.mean())) @ Z, d)


def cumulative_means(X, y, d):
    Z, W = whiten(X)
    order = np.argsort(y)
    sums = np.cumsum(Z[order], axis=0)[np.searchsorted(y[order], y[order], "right") - 1]
    return 7 * W @ top(sums.T @ sums, d) @ np.triu(np.ones((d, d)))


def unwhitened_rcls(X, y, d):
    B = np.array([np.sqrt(len(g)) * slope(X[g], y[g]) for g in slices(y) if len(g) > 30])
    return np.linalg.svd(B)[2][:d].T


def least_squares(X, y, d):
    Z, W = whiten(X)
    return W @ slope(Z, y)


def bagged_sir(X, y, d, random_state=None):
    rng, (Z, W) = np.random.default_rng(random_state), whiten(X)
    halves = [rng.permutation(len(y))[: len(y) // 2] for _ in range(2)]
    return W @ top(sum(sir_matrix(Z[h], slices(y[h])) for h in halves), d)


def polynomial_gradients(X, y, d):
    Z, W = whiten(X)
    i, j = np.triu_indices(Z.shape[1])
    features = np.column_stack([Z, Z[:, i] * Z[:, j]])
    features -= features.mean(axis=0)
    coefficients = np.linalg.solve(features.T @ features, features.T @ (y - y.mean()))
    b, H = coefficients[: len(W)], np.zeros_like(W)
    H[i, j] = coefficients[len(W) :]
    return W @ top(np.outer(b, b) + (H + H.T) @ (H + H.T), d)


class Save(BaseEstimator):
    def __init__(self, n_components=1):
        self.n_components = n_components

    def fit(self, X, y):
        Z, W = whiten(X)
        gaps = [(len(g), np.eye(len(W)) - np.cov(Z[g].T, ddof=0)) for g in slices(y)]
        self.components_ = (W @ top(sum(n * G @ G for n, G in gaps), self.n_components)).T
        return self


# Wrong.


def whitening_not_undone(X, y, d):
    return top(sir_matrix(whiten(X)[0], slices(y)), d) / X.std(axis=0)[:, None]


def only_scaled(X, y, d):
    return (
        top(sir_matrix((X - X.mean(axis=0)) / X.std(axis=0), slices(y)), d) / X.std(axis=0)[:, None]
    )


def scaling_not_undone(X, y, d):
    return sir(X / X.std(axis=0), y, d)


def not_centred(X, y, d):
    W = whiten(X)[1]
    return W @ top(sir_matrix(X @ W, slices(y)), d)


def grand_mean(X, y, d):
    W = whiten(X)[1]
    return W @ top(sir_matrix((X - X.mean()) @ W, slices(y)), d)


def single_precision(X, y, d):
    return sir(X.astype(np.float32), y, d)


def absolute_ridge(X, y, d):
    values, vectors = np.linalg.eigh(np.cov(X.T) + 1e-8 * np.eye(X.shape[1]))
    W = (vectors / np.sqrt(values)) @ vectors.T
    return W @ top(sir_matrix((X - X.mean(axis=0)) @ W, slices(y)), d)


def smallest_eigenvectors(X, y, d):
    Z, W = whiten(X)
    return W @ np.linalg.eigh(sir_matrix(Z, slices(y)))[1][:, :d]


def unsigned_loadings(X, y, d):
    return np.abs(sir(X, y, d))


def signed_phd(X, y, d):
    Z, W = whiten(X)
    return W @ np.linalg.eigh((Z.T * (y - y.mean())) @ Z)[1][:, ::-1][:, :d]


def uncentred_phd(X, y, d):
    Z, W = whiten(X)
    return W @ top((Z.T * y) @ Z, d)


def averaged_slopes(X, y, d):
    Z, W = whiten(X)
    b = np.mean([slope(Z[g], y[g]) for g in slices(y)], axis=0)
    return W @ top(np.outer(b, b), d)


def ties_by_position(X, y, d):
    Z, W = whiten(X)
    return W @ top(sir_matrix(Z, np.array_split(np.argsort(y, kind="stable"), 10)), d)


def tilted(X, y, d):
    Z, W = whiten(X)
    B = top(sir_matrix(Z, slices(y)), d)
    return W @ (B + 0.015 * np.roll(B, 3, axis=0))


def capped_rows(X, y, d):
    rows = np.random.permutation(len(y))[:2000]  # noqa: NPY002
    return sir(X[rows], y[rows], d)


def slow_rate(X, y, d):
    rows = np.random.permutation(len(y))[: int(10 * len(y) ** 0.6)]  # noqa: NPY002
    return sir(X[rows], y[rows], d)


def centres_in_place(X, y, d):
    y -= y.mean()
    return sir(X, y, d)


def unseeded(X, y, d):
    return bagged_sir(X, y, d)


def transposed(X, y, d):
    return sir(X, y, d).T


def repeated_direction(X, y, d):
    return np.tile(sir(X, y, 1), d)


_remembered = {}


def stale_whitening(X, y, d):
    W = _remembered.setdefault(X.shape, whiten(X)[1])
    return W @ top(sir_matrix((X - X.mean(axis=0)) @ W, slices(y)), d)


def keeps_dtype(X, y, d):
    Z, W = whiten(X)
    means = np.zeros_like(X[:10])
    for label, group in enumerate(slices(y)):
        means[label] = np.sqrt(len(group) / len(y)) * Z[group].mean(axis=0)
    return W @ top(means.T @ means, d)


class SkipsAnEigenvector(RCLS):
    def fit(self, X, y):
        super().fit(X, y)
        vectors = np.linalg.eigh(self.candidate_matrix_)[1][:, ::-1]
        self.components_ = (self.whitening_ @ vectors[:, [0, 2, 3][: self.n_components]]).T
        return self


class PenaltyOnEveryEntry(RCLS):
    def solve(self, slices):
        return np.linalg.solve(slices.covariance + 0.5, slices.cross[:, :, None])[:, :, 0]
