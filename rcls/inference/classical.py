"""The large-sample tests of SIR and SAVE. Each gives statistics and p-values."""

from typing import Any

import numpy as np
from scipy import stats
from sklearn.base import clone

from rcls.inference.data import WhiteData, column_axes
from rcls.subspace import Array


def _fitted(estimator: Any, data: WhiteData) -> tuple[Any, list[Array]]:
    """The fit, and the rows of each slice."""
    fit = clone(estimator).set_params(n_components=1).fit(data.Z, data.response)
    if data.is_labels:
        return fit, np.split(data.Z, np.flatnonzero(np.diff(data.y)) + 1)
    return fit, np.split(data.Z, np.cumsum(fit.slice_sizes_)[:-1])


def sir_dimension(estimator: Any, data: WhiteData, count: int) -> tuple[Array, Array]:
    """Li (1991): N times the sum of the remaining eigenvalues is χ² on (D - m)(J - m - 1)."""
    fit, (n, D) = _fitted(estimator, data)[0], data.Z.shape
    m = np.arange(min(count, fit.n_slices_ - 1))
    statistics = n * np.cumsum(fit.eigenvalues_[::-1])[::-1][m]
    return statistics, stats.chi2.sf(statistics, (D - m) * (fit.n_slices_ - m - 1))


def sir_predictors(estimator: Any, data: WhiteData) -> tuple[Array, Array]:
    """Cook's (2004) marginal coordinate test, whose limit is Σ (1 - λₖ) χ²₁ over J - 1 terms."""
    fit, axes = _fitted(estimator, data)[0], column_axes(data.whitening)
    statistics = len(data.Z) * np.einsum("ja,ab,jb->j", axes, fit.candidate_matrix_, axes)
    weights = 1 - np.pad(fit.eigenvalues_, (0, fit.n_slices_))[: fit.n_slices_ - 1]
    return statistics, np.array([_tail_by_wood(statistic, weights) for statistic in statistics])


def save_dimension(estimator: Any, data: WhiteData, count: int) -> tuple[Array, Array]:
    """Shao, Cook and Weisberg (2007), with the p-value that needs no normal X."""
    fit, slices = _fitted(estimator, data)
    vectors = np.linalg.eigh(fit.candidate_matrix_)[1][:, ::-1]
    return tuple(np.transpose([_save_test(slices, vectors[:, m:], ddof=1) for m in range(count)]))


def save_predictors(estimator: Any, data: WhiteData) -> tuple[Array, Array]:
    """The same test, along the axis of one column."""
    slices, axes = _fitted(estimator, data)[1], column_axes(data.whitening)
    return tuple(np.transpose([_save_test(slices, axis[:, None], ddof=0) for axis in axes]))


def _save_test(slices: list[Array], idle: Array, ddof: int) -> tuple[float, float]:
    """That the covariance along the columns of `idle` is the same in every slice.

    `ddof` is for the weights of its limit. With it, each p-value equals that of R's dr.
    """
    identity, U = np.eye(idle.shape[1]), np.vstack(slices) @ idle
    gaps = [
        len(rows) * np.sum((np.cov((rows @ idle).T, ddof=0) - identity) ** 2) for rows in slices
    ]
    statistic = sum(gaps) / 2
    # The limit is a sum of χ² terms, weighted by the eigenvalues of Cov(u ⊗ u) / 2.
    first, second = np.triu_indices(U.shape[1])
    products = U[:, first] * U[:, second] * np.where(first == second, 1, np.sqrt(2))
    covariance = np.atleast_2d(np.cov(products.T, ddof=ddof)) / 2
    mean, square = (len(slices) - 1) * np.array([np.trace(covariance), np.sum(covariance**2)])
    return statistic, float(stats.chi2.sf(statistic * mean / square, mean**2 / square))


def _tail_by_wood(statistic: float, weights: Array) -> float:
    """P(Σ wᵢχ²₁ > statistic), from the F law with the same three moments (Wood, 1989)."""
    k1, k2, k3 = weights.sum(), 2 * np.sum(weights**2), 8 * np.sum(weights**3)
    t1, t2 = 4 * k1 * k2**2 + k3 * (k2 - k1**2), k1 * k3 - 2 * k2**2
    if t1 <= 0 or t2 <= 1e-9 * k2**2:  # there is no such F law, so match two moments
        return float(stats.gamma.sf(statistic, k1**2 / k2, scale=k2 / k1))
    a, b = 2 * k1 * (k1 * k3 + k1**2 * k2 - k2**2) / t1, 3 + 2 * k2 * (k2 + k1**2) / t2
    return float(stats.betaprime.sf(statistic, a, b, scale=t1 / t2))
