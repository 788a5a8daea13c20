"""Estimators as researchers write them: some right, and many wrong in one realistic way."""

import zlib
from types import SimpleNamespace

import numpy as np
from scipy import stats
from sklearn.base import BaseEstimator
from sklearn.neighbors import KNeighborsRegressor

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
    if len(np.unique(y)) < 10:
        raise ValueError("y must have at least ten values.")
    return literal_rcls(X / X.std(axis=0, dtype=float), y, d) / X.std(axis=0, dtype=float)[:, None]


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


def ridge_sir(X, y, d, ridge):
    Z, W = whiten(X)
    R = np.corrcoef(X.T)
    shrink = np.linalg.solve(R + ridge * np.eye(len(R)), R)
    scale = np.asarray(X, dtype=float).std(axis=0)[:, None]
    return shrink @ (scale * W @ top(sir_matrix(Z, slices(y)), d)) / scale


def fading_ridge(X, y, d):
    return ridge_sir(X, y, d, len(y) ** -0.5)


def thresholded(X, y, d):
    B, scale = sir(X, y, d), np.asarray(X, dtype=float).std(axis=0)[:, None]
    return B * (np.linalg.norm(B * scale, axis=1, keepdims=True) > len(y) ** -0.5)


def power_sir(X, y, d, steps=500, tol=1e-9):
    Z, W = whiten(X)
    M, B = sir_matrix(Z, slices(y)), np.random.default_rng(0).normal(size=(len(W), d))
    for _ in range(steps):
        B, last = np.linalg.qr(M @ B)[0], B
        if np.linalg.norm(B @ B.T - last @ last.T) < tol:
            break
    return W @ B


class Save(BaseEstimator):
    def __init__(self, n_components=1):
        self.n_components = n_components

    def fit(self, X, y):
        Z, W = whiten(X)
        gaps = [(len(g), np.eye(len(W)) - np.cov(Z[g].T, ddof=0)) for g in slices(y)]
        self.components_ = (W @ top(sum(n * G @ G for n, G in gaps), self.n_components)).T
        return self


class SirWithInference(BaseEstimator):
    """SIR with Li's test, the d that it gives, and nearest neighbours on its variates."""

    def __init__(self, n_components=1):
        self.n_components = n_components

    def fit(self, X, y):
        (Z, W), groups = whiten(X), slices(y)
        M, m = sir_matrix(Z, groups), np.arange(len(W))
        statistics = len(y) * np.cumsum(np.linalg.eigvalsh(M))[::-1]
        self.dimension_pvalues_ = stats.chi2.sf(statistics, self.freedom(len(W), len(groups), m))
        chosen = np.argmax(self.dimension_pvalues_ > 0.01)
        d = max(chosen, 1) if self.n_components == "auto" else self.n_components
        self.components_, self.X_, self.y_ = (W @ top(M, d)).T, X, y
        return self

    def freedom(self, D, J, m):
        return (D - m) * (J - m - 1)

    def neighbours(self, n, d):
        return round(n ** (2 / (2 + d)) / 3)

    def predict(self, X):
        A, k = self.components_.T, self.neighbours(len(self.y_), len(self.components_))
        return KNeighborsRegressor(k).fit(self.X_ @ A, self.y_).predict(X @ A)


class Wald:
    """Least squares with t tests, and Wald's region for a direction."""

    variance_factor = 1

    def fit(self, X, y):
        Z, W = whiten(X)
        b = slope(Z, y)
        variance = self.variance_factor * np.var(y - Z @ b) / len(y)
        self.components_, self.V = (W @ b)[None], variance * W @ W.T
        t = self.components_[0] / np.sqrt(self.V.diagonal())
        self.predictor_pvalues_ = 2 * stats.norm.sf(abs(t))

    def confidence_region(self, level):
        def contains(rows):
            Q = np.linalg.svd(rows)[2][1:]
            gap = Q @ self.components_[0]
            return gap @ np.linalg.solve(Q @ self.V @ Q.T, gap) <= stats.chi2.ppf(level, len(Q))

        return SimpleNamespace(contains=contains)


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


def fixed_ridge(X, y, d):
    return ridge_sir(X, y, d, 3e-4)


def slow_ridge(X, y, d):
    return ridge_sir(X, y, d, len(y) ** (-1 / 3) / 50)


def eight_power_steps(X, y, d):
    return power_sir(X, y, d, steps=8, tol=0)


def forty_components(X, y, d):
    scale = np.asarray(X, dtype=float).std(axis=0)[:, None]
    V = np.linalg.eigh(np.corrcoef(X.T))[1][:, -40:] / scale
    return V @ sir((X - X.mean(axis=0)) @ V, y, d)


def capped_rows(X, y, d):
    rows = np.random.permutation(len(y))[:2000]  # noqa: NPY002
    return sir(X[rows], y[rows], d)


def first_rows(X, y, d):
    return sir(X[:2000], y[:2000], d)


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


def literal_rcls(X, y, d):
    """The first axis for a binary y, and a cut-off relative to the widest column."""
    groups = [g for g in slices(y) if len(g) > 2 * X.shape[1]]
    slopes = [np.linalg.pinv(np.cov(X[g].T)) @ np.cov(X[g].T, y[g])[-1, :-1] for g in groups]
    return np.linalg.svd([np.sqrt(len(g)) * b for g, b in zip(groups, slopes, strict=True)])[2][
        :d
    ].T


def fails_once_in_fifty(X, y, d):
    is_unlucky = zlib.crc32(y.tobytes()) % 50 == 0
    return smallest_eigenvectors(X, y, d) if is_unlucky else sir(X, y, d)


def leftover_slice(X, y, d):
    Z, W = whiten(X)
    order, size = np.argsort(y), len(y) // 10
    means = np.array([Z[order[i : i + size]].mean(axis=0) for i in range(0, len(y), size)])
    return W @ top(means.T @ means, d)


def six_columns(X, y, d):
    return np.pad(sir(X[:, :6], y, d), [(0, max(X.shape[1] - 6, 0)), (0, 0)])


def diagonal_when_wide(X, y, d):
    return only_scaled(X, y, d) if X.shape[1] > 20 else sir(X, y, d)


def first_half(X, y, d):
    half = len(y) // 2
    mean = X[:half].mean(axis=0)
    W = whiten(X)[1]
    return W @ top(sir_matrix((X - mean) @ W, slices(y)), d)


def reads_memory_as_rows(X, y, d):
    return sir(X.ravel("K").reshape(X.shape), y, d)


def centres_y_in_its_dtype(X, y, d):
    scaled = np.empty_like(y)
    scaled[:] = (y - y.min()) / np.ptp(y)
    return sir(X, scaled, d)


def negative_root(X, y, d):
    with np.errstate(invalid="ignore"):
        return sir(X, y, d) * np.sqrt(-X.var())


def needs_a_trend(X, y, d):
    has_trend = np.linalg.norm(slope(whiten(X)[0], y)) > 0.2 * y.std()
    return sir(X, y, d) * (1 if has_trend else np.nan)


def uncentred_moments(X, y, d):
    """The covariance as E[xxᵀ] - μμᵀ, which large offsets cancel."""
    mean = X.mean(axis=0)
    values, vectors = np.linalg.eigh(X.T @ X / len(X) - np.outer(mean, mean))
    W = vectors / np.sqrt(np.abs(values) + 1e-300)
    return W @ top(sir_matrix((X - mean) @ W, slices(y)), d)


def small_loadings_dropped(X, y, d):
    B = sir(X, y, d)
    return np.where(np.abs(B) > 1e-4, B, np.eye(*B.shape) * 1e-4)


class TooFewDegrees(SirWithInference):
    def freedom(self, D, J, m):
        return J - m - 1


class FiveNeighbours(SirWithInference):
    def neighbours(self, n, d):
        return 5


class Overconfident(Wald):
    variance_factor = 0.5


class NeverSure(Wald):
    variance_factor = 1e6


class SkipsAnEigenvector(RCLS):
    def fit(self, X, y):
        super().fit(X, y)
        vectors = np.linalg.eigh(self.candidate_matrix_)[1][:, ::-1]
        self.components_ = (self.whitening_ @ vectors[:, [0, 2, 3][: self.n_components]]).T
        return self


class PenaltyOnEveryEntry(RCLS):
    def solve(self, slices):
        return np.linalg.solve(slices.covariance + 0.5, slices.cross[:, :, None])[:, :, 0]
