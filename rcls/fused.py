"""RCLS with no J to choose. This project's own method; docs/fused-rcls.md derives it."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from rcls._engine.moments import Slices
from rcls._engine.partitions import as_ranges, cut_responses, merge_thin, sort_rows, widen_constant
from rcls._engine.paths import consecutive, passes
from rcls.base import Abilities, Reducer
from rcls.subspace import Array
from rcls.validation import TooManyComponentsError

MAX_SLICES = 256  # finer partitions would cost more than a path over 100 values of J
RESIDUAL_FLOOR = 1e-8  # of a slice's variance, so that an exact fit has a finite weight


@dataclass(frozen=True)
class Partition:
    """The ranges of sorted rows of its slices, and their slopes in units of their own noise."""

    ranges: Array
    slopes: Array
    scores: Array

    def predicted_error(self, d: int) -> float:
        """e² = 2 (D - d) Σ λ / (λ - ν)², over the first d eigenvalues of Σ scores scoresᵀ."""
        values = np.linalg.eigvalsh(self.scores.T @ self.scores)[::-1]
        noise = values[d:].mean() if d < len(values) else 0.0
        if values[d - 1] - noise <= 1e-14 * values[0]:
            return np.inf
        return float(
            np.sqrt(2 * max(len(values) - d, 1) * np.sum(values[:d] / (values[:d] - noise) ** 2))
        )


class FusedRCLS(Reducer):
    """RCLS over many partitions at once, each weighted by the error that it predicts for itself.

    Parameters
    ----------
    n_components : int or "auto", default=1
        The dimension d. "auto" takes it from `select_dimension`.

    Attributes
    ----------
    components_ : ndarray of shape (d, D)
        Orthonormal rows in the coordinates of X, each with its largest entry positive.
    error_estimate_ : float
        Its own estimate of ‖P̂ - P‖_F, if d is right and (A2) holds. Above about 0.3 it means
        only that some direction is poorly determined.
    candidate_matrix_, eigenvalues_ : ndarray
        In the coordinates ``(X - mean_) @ whitening_``, largest eigenvalue first.
    partition_sizes_, partition_weights_ : ndarray
        The number of usable slices in each partition, and its weight, at most 1.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(4000, 5))
    >>> FusedRCLS(2).fit(X, X[:, 0] + np.exp(X[:, 1])).error_estimate_ < 0.05
    True
    """

    abilities = Abilities(nested=False)

    def __init__(self, n_components: int | str = 1) -> None:
        self.n_components = n_components

    def _fit(self, X: Array, y: Array, is_labels: bool) -> None:
        rows = sort_rows(X, y)
        y, n, d = rows.y, len(y), self.n_components_
        finest = min(max(n // (2 * X.shape[1] + 4), 2 * d), MAX_SLICES)
        counts = sorted({round(2 ** (k / 2)) for k in range(int(2 * np.log2(finest)) + 1)} | {d})
        cuts = [cut_responses(rows, J, kind) for J in counts for kind in ("quantile", "uniform")]
        partitions = []
        for group, moments in passes(rows, cuts):
            whitening = moments.whitening()
            self._require_rank(whitening)
            least = min(max(min(2 * whitening.rank + 4, n // (2 * d)), whitening.rank + 3), n)
            ranges = [widen_constant(as_ranges(merge_thin(one, least)), y) for one in cuts[group]]
            slices = moments.slices(np.vstack(ranges), whitening)
            slopes = slices.least_squares
            scores = slopes * np.sqrt(_precision(slices, slopes))[:, None]
            for one, part in zip(ranges, consecutive(map(len, ranges)), strict=True):
                partitions.append(Partition(one, slopes[part], scores[part]))
        errors = np.array([partition.predicted_error(d) for partition in partitions])
        if np.isinf(errors).all():
            raise TooManyComponentsError(
                f"n_components={d}, but the slopes span fewer directions on every partition. "
                "More distinct responses or more rows give more."
            )
        self.partition_weights_ = weights = (errors.min() / errors) ** 4
        self.partition_sizes_ = np.array([len(partition.ranges) for partition in partitions])
        self._least_predicted_error = errors.min()
        fused = sum(w * p.scores.T @ p.scores for w, p in zip(weights, partitions, strict=True))
        self._decompose(np.asarray(fused), whitening)
        self.error_estimate_ = self._estimate_error(X, rows.order, y, partitions)

    def _strength(self) -> float:
        return 1 / self._least_predicted_error

    def _estimate_error(
        self, X: Array, order: Array, y: Array, partitions: list[Partition]
    ) -> float:
        """Propagate each row's residuals, in all partitions at once, to the eigenvectors."""
        d, W = self.n_components_, self.whitening_
        if d == W.shape[1]:
            return 0.0
        values, vectors = np.linalg.eigh(self.candidate_matrix_)
        V, axes = vectors[:, -d:], W @ vectors
        columns = []
        for block in np.array_split(X, 1 + len(X) // 2048):
            Z = (block - self.mean_) @ axes
            spread = np.einsum("ij,ij->i", Z[:, :-d], Z[:, :-d]) / (len(values) - d)
            columns.append(np.vstack([spread, Z[:, -d:].T]))
        rows = np.hstack(columns).take(order, axis=1)
        influence = np.zeros((d, len(y)))
        for weight, partition in zip(self.partition_weights_, partitions, strict=True):
            if weight > 0.01:
                influence += weight * _influence(partition, V, rows[1:], rows[0], y)
        gaps = values[-d:] - values[:-d].mean()
        # In the coordinates of X, the error is a Gaussian matrix with covariance across ⊗ along.
        tilt = np.linalg.pinv(axes[:, -d:]).T / gaps
        along = tilt @ ((influence * rows[0]) @ influence.T) @ tilt.T
        rest = axes[:, :-d] - self.components_.T @ (self.components_ @ axes[:, :-d])
        across = rest.T @ rest
        square = 2 * np.trace(across) * np.trace(along)
        degrees = (square / 2) ** 2 / max(np.sum(across**2) * np.sum(along**2), 1e-300)
        mean_over_rms = 1 - 1 / (4 * max(degrees, 1) + 1)  # of a χ variable, to within 1%
        return float(min(mean_over_rms * np.sqrt(max(square, 0)), np.sqrt(2 * d)))


def _precision(slices: Slices, slopes: Array) -> Array:
    """(n - D - 2) / s²: the inverse variance of each entry of a slope outside the index space."""
    n, D = slices.count, slopes.shape[1]
    residual = slices.variance - np.sum(slopes * slices.cross, axis=1)
    unbiased = np.maximum(residual, RESIDUAL_FLOOR * slices.variance) * n / (n - D - 1)
    return np.maximum(n - D - 2, 0.5) / unbiased


def _influence(partition: Partition, V: Array, z: Array, spread: Array, y: Array) -> Array:
    """For each row: its normalised residual, times its slice's score in V, over its mean spread.

    `z` holds the coordinates along V, and `spread` the mean square of the others.
    """
    influence = np.zeros_like(z)
    starts, stops = partition.ranges.T
    # Slices of tied responses overlap their neighbours, but not the slices after those.
    layers = 1 if (starts[1:] >= stops[:-1]).all() else min(3, len(starts))
    for layer in (slice(i, None, layers) for i in range(layers)):
        sizes = stops[layer] - starts[layer]
        offsets, each = np.cumsum(sizes) - sizes, partial(np.repeat, repeats=sizes, axis=-1)
        rows = np.arange(sizes.sum()) + each(starts[layer] - offsets) if layers > 1 else slice(None)
        residual = y[rows] - each(y[starts[layer]])
        residual -= np.einsum("ij,ij->j", each((partition.slopes[layer] @ V).T), z[:, rows])
        residual -= each(np.add.reduceat(residual, offsets) / sizes)
        scale = np.sqrt(np.add.reduceat(residual**2, offsets))
        scale *= np.add.reduceat(spread[rows], offsets) / sizes
        influence[:, rows] += each((partition.scores[layer] @ V).T / (scale + 1e-100)) * residual
    return influence
