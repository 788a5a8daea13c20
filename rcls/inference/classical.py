"""The large-sample tests of SIR and SAVE. Each gives statistics and p-values."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import stats
from sklearn.base import clone

from rcls._engine.partitions import spread_evenly
from rcls.forward.imitators import explained_by_waves
from rcls.forward.landmarks import design_on
from rcls.inference.data import WhiteData
from rcls.inference.resampling import trend_draws
from rcls.inverse import SAVE, SIR
from rcls.plain import abilities_of
from rcls.subspace import Array, leading, other_columns

ROUNDING = 1e-9  # between two ways to compute one matrix of whitened data
BLOCK_ROWS = 2000  # whose products are held at once
SUGGESTIVE = 0.1  # a larger p-value claims nothing, and so needs no second test
BENT = 0.05  # the level at which a column counts as a curve in the index
CURVED_DIRECTIONS = 1, 2  # a bent column adds one to those of SIR, but in one the curves are finer
CURVES, ROWS_PER_CURVE = 20, 15  # unpenalised, so they must be few
RANKED_ROWS = 2000  # enough to tell which column another one bends with
SAVE_COLUMNS = 60  # its test of d needs a matrix of D⁴/4 numbers


def fit_with_known_law(estimator: Any, data: WhiteData) -> SIR | SAVE | None:
    """The fit of SIR or SAVE whose matrix the estimator gives on these data, if there is one.

    A subclass inherits the claim to these tests, but may change the matrix whose law they know.
    """
    method = {"sir": SIR, "save": SAVE}.get(abilities_of(estimator).tests)
    if method is None:
        return None
    own = clone(estimator).set_params(n_components=1).fit(data.Z, data.response)
    try:
        known = method(1, own.n_slices, own.partition, own.min_slice_size)
        known.fit(data.Z, data.response)
    except ValueError:  # it slices in a way of its own
        return None
    matrix = getattr(own, "candidate_matrix_", np.nan)
    is_same = np.shape(matrix) == known.candidate_matrix_.shape and np.allclose(
        matrix, known.candidate_matrix_, rtol=0, atol=ROUNDING
    )
    return known if is_same else None


def _rows_by_slice(fit: Any, data: WhiteData) -> list[Array]:
    if data.is_labels:
        return np.split(data.Z, np.flatnonzero(np.diff(data.y)) + 1)
    return np.split(data.Z, np.cumsum(fit.slice_sizes_)[:-1])


def sir_dimension(fit: Any, data: WhiteData, count: int) -> tuple[Array, Array]:
    """Li (1991): N times the sum of the remaining eigenvalues is χ² on (D - m)(J - m - 1)."""
    n, D = data.Z.shape
    m = np.arange(min(count, fit.n_slices_ - 1))
    statistics = n * np.cumsum(fit.eigenvalues_[::-1])[::-1][m]
    return statistics, stats.chi2.sf(statistics, (D - m) * (fit.n_slices_ - m - 1))


def share_of_shuffles(fit: Any, data: WhiteData, count: int, rng: np.random.Generator) -> float:
    """Of so many shuffles of the slices, those that reach Li's statistic for d = 0.

    Unlike a permutation p-value it can be 0, which leaves a very small χ² p-value as it is.
    """
    observed, shuffled = trend_draws(data.Z, _indicators(fit, data), rng)
    return float(np.mean(np.fromiter(shuffled, float, count) >= observed - ROUNDING))


def sir_predictors(fit: Any, data: WhiteData, classical: bool) -> tuple[Array, Array]:
    """Cook's (2004) marginal coordinate test, whose limit is a weighted sum of χ²₁ terms.

    In general the weights are the eigenvalues of Cov(x e), for a column's coordinate x and the
    residuals e of the slices' indicators on the other columns. If Cov(X | PX) is constant, they are
    the 1 - λₖ. The first collapse where a rare dummy never meets a rare slice, so a rejection must
    stand under both, and `_given_curves`.
    """
    axes, n = data.whitening.axes, len(data.Z)
    statistics = n * np.einsum("ja,ab,jb->j", axes, fit.candidate_matrix_, axes)
    constant = 1 - np.pad(fit.eigenvalues_, (0, fit.n_slices_))[: fit.n_slices_ - 1]
    pvalues = np.array([_tail_by_wood(statistic, constant) for statistic in statistics])
    if classical:
        return statistics, pvalues
    indicators = _indicators(fit, data)
    for j, x in enumerate(axes @ data.Z.T):
        terms = x[:, None] * _given_the_others(indicators, data.Z, x)
        general = np.linalg.eigvalsh(terms.T @ terms / n)
        pvalues[j] = max(pvalues[j], _tail_by_wood(statistics[j], general))
        if pvalues[j] < SUGGESTIVE:
            for z in _sources_of_a_bend(indicators, data, j):
                pvalues[j] = max(pvalues[j], _given_curves(indicators, data.Z, x, z))
    return statistics, pvalues


def _given_the_others(values: Array, Z: Array, x: Array) -> Array:
    """The residuals of centred values on all of the whitened Z but its coordinate x."""
    return values - Z @ (Z.T @ values / len(Z)) + np.outer(x, x @ values / len(Z))


def _sources_of_a_bend(indicators: Array, data: WhiteData, j: int) -> Iterator[Array]:
    """Variates without column j, in which it may be a curve.

    They are SIR's, its own principal Hessian direction, and the ranks of the column that best
    explains it. Those even out a bend as sharp as a logarithm's.
    """
    Z, axis, others = data.Z, data.whitening.axes[j], np.delete(data.X, j, axis=1)
    if not others.size:
        return
    x, rest = Z @ axis, Z @ other_columns(axis[:, None])
    means, hessian = indicators.T @ rest, (rest.T * x) @ rest
    for d in CURVED_DIRECTIONS:
        yield rest @ leading(means.T @ means, min(d, len(hessian)))
    yield rest @ leading(hessian @ hessian, 1)
    few = spread_evenly(len(Z), RANKED_ROWS)
    ranks = stats.rankdata(others[few], axis=0)  # which no units can change
    explained = explained_by_waves(ranks, x[few], np.eye(len(hessian)))[:, 0]
    yield stats.zscore(stats.rankdata(others[:, explained.argmax()]))[:, None]


def _given_curves(indicators: Array, Z: Array, x: Array, z: Array) -> float:
    """The p-value once x and the indicators have also lost all curves in z.

    Where (A2) fails, an idle x may be such a curve, and then follows y. If it shows no sign
    of that, the result is 0, so that the first test decides.
    """
    n, D = Z.shape
    curves = design_on(z).coarsened(min(CURVES, n // ROWS_PER_CURVE)).features
    curves = _given_the_others(curves - curves.mean(axis=0), Z, x)
    both = np.c_[x, _given_the_others(indicators, Z, x)]
    coefficients, _, rank, _ = np.linalg.lstsq(curves, both, rcond=ROUNDING)
    r, e = np.split(both - curves @ coefficients, [1], axis=1)
    left, explained = max(n - D - rank, 1), 1 - np.sum(r**2) / n
    if not rank or stats.beta.sf(explained, rank / 2, left / 2) > BENT:  # the F test
        return 0.0
    weights = np.linalg.eigvalsh((r * e).T @ (r * e) / left)
    return _tail_by_wood(np.sum((r.T @ e) ** 2) / n, weights)


def _indicators(fit: Any, data: WhiteData) -> Array:
    sizes = list(map(len, _rows_by_slice(fit, data)))
    n = len(data.Z)
    indicators = np.repeat(np.eye(len(sizes)), sizes, axis=0) / np.sqrt(np.divide(sizes, n))
    return indicators - indicators.mean(axis=0)


def save_dimension(fit: Any, data: WhiteData, count: int) -> tuple[Array, Array]:
    """Shao, Cook and Weisberg (2007), with the p-value that needs no normal X."""
    slices = _rows_by_slice(fit, data)
    vectors = np.linalg.eigh(fit.candidate_matrix_)[1][:, ::-1]
    return tuple(np.transpose([_save_test(slices, vectors[:, m:], ddof=1) for m in range(count)]))


def save_predictors(fit: Any, data: WhiteData, classical: bool) -> tuple[Array, Array]:
    """The same test, along the axis of one column."""
    slices = _rows_by_slice(fit, data)
    axes = data.whitening.axes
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
    multiples = np.where(first == second, 1, np.sqrt(2))
    centre, covariance = (U.T @ U)[first, second] / len(U), np.zeros((len(first), len(first)))
    for block in np.array_split(U, 1 + len(U) // BLOCK_ROWS):
        products = (block[:, first] * block[:, second] - centre) * multiples
        covariance += products.T @ products / (len(U) - ddof) / 2
    mean, square = (len(slices) - 1) * np.array([np.trace(covariance), np.sum(covariance**2)])
    return statistic, float(stats.chi2.sf(statistic * mean / square, mean**2 / square))


def _tail_by_wood(statistic: float, weights: Array) -> float:
    """P(Σ wᵢχ²₁ > statistic), from the F law with the same three moments (Wood, 1989)."""
    weights = weights.clip(ROUNDING)  # all are 0 if the other columns determine the slices
    k1, k2, k3 = weights.sum(), 2 * np.sum(weights**2), 8 * np.sum(weights**3)
    t1, t2 = 4 * k1 * k2**2 + k3 * (k2 - k1**2), k1 * k3 - 2 * k2**2
    if t1 <= 0 or t2 <= ROUNDING * k2**2:  # there is no such F law, so match two moments
        return float(stats.gamma.sf(statistic, k1**2 / k2, scale=k2 / k1))
    a, b = 2 * k1 * (k1 * k3 + k1**2 * k2 - k2**2) / t1, 3 + 2 * k2 * (k2 + k1**2) / t2
    return float(stats.betaprime.sf(statistic, a, b, scale=t1 / t2))


# By `Abilities.tests`: the name of each test, and its function.
OF_DIMENSION = {
    "sir": ("Li's χ² test", sir_dimension),
    "save": ("Shao, Cook and Weisberg's general test", save_dimension),
}
OF_PREDICTORS = {
    "sir": ("Cook's marginal coordinate test", sir_predictors),
    "save": ("Shao, Cook and Weisberg's general test", save_predictors),
}
