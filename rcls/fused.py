"""RCLS with no J to choose. This project's own method; docs/fused-rcls.md derives it."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from scipy.stats import rankdata

from rcls._engine.fusion import MAX_SLICES, Partition, fuse
from rcls._engine.moments import Slices
from rcls._engine.outliers import wild_rows, winsorised, without
from rcls._engine.partitions import SortedRows, sort_rows, spread_evenly
from rcls._engine.passes import passes
from rcls._engine.sampling_error import expected_error, root_rows
from rcls._engine.trend import misses_the_trend
from rcls._engine.whitening import Whitening
from rcls.base import Abilities, Reducer
from rcls.forward.descent import descend
from rcls.forward.links import Means
from rcls.forward.smoother import Basis, gaussian
from rcls.forward.targets import Target
from rcls.metrics import subspace_distance
from rcls.subspace import Array, leading

ERROR_ROWS = 20_000  # enough to estimate the variance of the fit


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
    directions_ : ndarray of shape (d, D)
        The same span, as rows that give uncorrelated variates of variance 1, strongest first.
    error_estimate_ : float
        Its own estimate of ‖P̂ - P‖_F, if d is right and (A2) holds. Above about 0.3 it means
        only that some direction is poorly determined.
    candidate_matrix_, eigenvalues_ : ndarray
        In the coordinates ``(X - mean_) @ whitening_``, largest eigenvalue first.
    outliers_ : ndarray of shape (N,)
        A mask of the wild rows, which the fit left out.
    partition_sizes_, partition_weights_ : ndarray
        The number of usable slices in each partition, and its weight, at most 1.

    References
    ----------
    The method is this project's, and the manual derives it. It builds on:

    T. Klock, A. Lanteri and S. Vigogna (2021). Estimating multi-index models with
    response-conditional least squares. *Electronic Journal of Statistics* 15, 589–629.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(4000, 5))
    >>> FusedRCLS(2).fit(X, X[:, 0] + np.exp(X[:, 1])).error_estimate_ < 0.05
    True
    """

    abilities = Abilities(nested=False)
    error_estimate_: float

    def __init__(self, n_components: int | str = 1) -> None:
        self.n_components = n_components

    def _fit(self, X: Array, y: Array, is_labels: bool) -> None:
        self.outliers_ = wild_rows(X, y)
        kept_X, kept_y = without(self.outliers_, X, y)
        rows = sort_rows(kept_X, winsorised(kept_X, kept_y))
        self._fit_rows(rows, MAX_SLICES)
        if self.n_components_ == 1 and misses_the_trend(rows, *self.components_):
            disputed = self.components_
            self._fit_rows(rows, 1)
            doubt = subspace_distance(disputed, self.components_) / 2
            self.error_estimate_ = max(self.error_estimate_, doubt)
        if self.outliers_.any():
            self._standardise(X)

    def _fit_rows(self, rows: SortedRows, max_slices: int) -> None:
        candidate, self.partition_weights_, partitions, whitening = fuse(
            rows, self.n_components_, max_slices
        )
        self.partition_sizes_ = np.array([len(partition.ranges) for partition in partitions])
        self._least_predicted_error = min(partition.error for partition in partitions)
        self._decompose(candidate, whitening)
        self.error_estimate_ = self._estimate_error(rows, partitions, whitening)

    def _strength(self) -> float:
        return 1 / self._least_predicted_error

    def _estimate_error(
        self, rows: SortedRows, partitions: list[Partition], whitening: Whitening
    ) -> float:
        """Propagate each row's residuals, in all partitions at once, to the eigenvectors."""
        d, W = self.n_components_, whitening.matrix
        if d == whitening.rank:
            return 0.0
        values, vectors = np.linalg.eigh(self.candidate_matrix_)
        V, rest, gaps = vectors[:, -d:], vectors[:, :-d], values[-d:] - values[:-d].mean()
        chosen = spread_evenly(len(rows.y), ERROR_ROWS)
        Z, y = (rows.X[rows.order[chosen]] - whitening.mean) @ W, rows.y[chosen]
        influence = np.zeros((len(Z), rest.shape[1], d))
        used = [
            (w, p) for w, p in zip(self.partition_weights_, partitions, strict=True) if w > 0.02
        ]
        for group, moments in passes(rows, [p.ranges for _, p in used]):
            for weight, p in used[group]:
                pulls = weight * (p.slopes / p.variances[:, None]) @ V / gaps
                moves = _moves_of_slopes(
                    moments.slices(p.ranges, whitening), p.slopes, Z, y, chosen
                )
                for (part, move), pull in zip(moves, pulls, strict=True):
                    influence[part] += (move @ rest)[:, :, None] * pull
        flat = influence.reshape(len(Z), -1)
        factor = root_rows(flat.T @ flat * len(rows.y) / len(Z)).reshape(-1, *influence.shape[1:])
        return max(expected_error(W @ V, W @ rest @ factor), _possible_bias(Z, y, V, rest, W))


def _possible_bias(Z: Array, y: Array, V: Array, rest: Array, W: Array) -> float:
    """If X visibly breaks (A2), go by a fit of the link, which does not need it."""
    few, size = Z[spread_evenly(len(Z), 2000)], min(15 * V.shape[1], len(Z) // 3)
    basis = Basis.covering(few @ V, size, gaussian)
    # Bounded values, so that heavy tails alone do not pass for a bend.
    bounded = np.tanh(few @ rest / 2)
    bounded = (bounded - bounded.mean(axis=0)) / (bounded.std(axis=0) + 1e-12)
    curves = np.linalg.qr(basis.at(few @ V).features)[0]
    by_chance = np.sqrt(curves.shape[1]) + np.sqrt(rest.shape[1]) + 3  # for a Gaussian matrix
    if np.linalg.norm(curves.T @ bounded, 2) < by_chance or np.ptp(y) == 0:
        return 0.0
    starts = [V]
    with suppress(ValueError):  # on the ranks of y the bias is another, which makes a second start
        starts.append(leading(fuse(sort_rows(Z, rankdata(y)), V.shape[1])[0], V.shape[1]))
    mean = Target("mean", Means.fit, (y[:, None] - y.mean()) / y.std())
    fits = (descend(mean, Z, B, Basis.covering(Z @ B, size, gaussian), 10, tol=0.2) for B in starts)
    better = min(fits, key=lambda fit: fit.link.loss)
    distance = subspace_distance((W @ better.B).T, (W @ V).T)
    return float(np.hypot(distance / 2, expected_error(W @ better.B, W @ better.error_factor)))


def _moves_of_slopes(
    slices: Slices, b: Array, Z: Array, y: Array, positions: Array
) -> Iterator[tuple[slice, Array]]:
    """For each slice, its rows among Z, and how each moves its slope: by Σ⁻¹z · residual / n."""
    divisors = np.sqrt(slices.count * np.maximum(slices.count - Z.shape[1] - 1, 0.5))
    for j, (start, stop) in enumerate(np.searchsorted(positions, slices.ranges)):
        z = Z[start:stop] - slices.mean[j]
        residuals = y[start:stop] - z @ b[j]
        residuals -= residuals.sum() / max(len(z), 1)
        yield (
            slice(start, stop),
            z @ slices.inverse_covariance[j] * (residuals / divisors[j])[:, None],
        )
