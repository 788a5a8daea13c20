"""Response-conditional least squares (Klock, Lanteri and Vigogna, 2021)."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rcls.moments import Slices
from rcls.partition import as_ranges, merge_thin, widen_constant
from rcls.proxy import ProxyTerms, proxy_terms
from rcls.sliced import SlicedReducer, consecutive
from rcls.subspace import Array

BATCH = 256  # slices solved together, few enough to stay in the cache


class RCLS(SlicedReducer):
    """Estimate the index space from least-squares slopes on slices of the response.

    The directions are the leading eigenvectors of M = Σ ρ bbᵀ, where b is a slice's slope and ρ
    its share of the rows. ``RCLS(d, J, "uniform", min_slice_size=0, whiten=False)`` is
    Algorithm 1 of the paper to the letter.

    Parameters
    ----------
    n_components : int or "auto", default=1
        The dimension d. "auto" takes it from `select_dimension`.
    n_slices : int, default=10
        The number of slices J. Equal responses always share a slice.
    partition : {"quantile", "uniform"} or array of interior edges, default="quantile"
        Slices of equal count, of equal width, or between the edges. Each is [low, high).
    min_slice_size : int or "auto", default="auto"
        Thinner slices are left out, since a slope from about D rows explodes. "auto" asks for
        more than 5D rows where the sample allows, and merges slices where it is small.
        0 turns off every safeguard on slices.
    whiten : bool, default=True
        Form M in whitened coordinates, which makes the fit independent of units.

    Attributes
    ----------
    components_ : ndarray of shape (d, D)
        Orthonormal rows in the coordinates of X, each with its largest entry positive.
    candidate_matrix_, eigenvalues_ : ndarray
        M and its eigenvalues, largest first, in the coordinates ``(X - mean_) @ whitening_``.
    slopes_ : ndarray of shape (J, D)
        The slope of each slice that was used, in the coordinates of X.
    slice_weights_, slice_sizes_, slice_covariances_ : ndarray
        Their shares ρ, row counts and covariances.
    proxy_ : float
        The proxy (19) for the error.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(2000, 3))
    >>> RCLS().fit(X, np.tanh(3 * X[:, 0] + 4 * X[:, 1])).components_.round(1) + 0
    array([[0.6, 0.8, 0. ]])
    """

    _slopes: Array  # in the working coordinates

    def __init__(
        self,
        n_components: int | str = 1,
        n_slices: int = 10,
        partition: str | ArrayLike = "quantile",
        min_slice_size: int | str = "auto",
        whiten: bool = True,
    ) -> None:
        super().__init__(n_components, n_slices, partition, min_slice_size)
        self.whiten = whiten

    def solve(self, slices: Slices) -> Array:
        """The slope b = Σ⁺K of each slice. Override this to make a variant of RCLS.

        Parameters
        ----------
        slices : Slices
            The moments of any number of slices, in the working coordinates.

        Returns
        -------
        ndarray of the shape of ``slices.cross``
        """
        return least_squares_slopes(slices)

    def proxy_terms(self) -> ProxyTerms:
        """The factors of the proxy (19), on the slices of more than 5D rows."""
        slices = self._kept_slices()
        used = (slices.count > 5 * slices.whitening.rank) & self._slopes.any(axis=1)
        gap = self.eigenvalues_[self.n_components_ - 1]
        return proxy_terms(slices[used], self._slopes[used], gap)

    @property
    def proxy_(self) -> float:
        """The proxy (19); NaN if no slice has more than 5D rows."""
        return self.proxy_terms().total

    def _whitens(self) -> bool:
        return self.whiten

    def _choose_slices(self, cuts: Array, y: Array, rank: int, is_labels: bool) -> Array:
        if self.min_slice_size == 0:
            return as_ranges(cuts)
        min_size, n, sizes = self.min_slice_size, len(y), cuts[1:] - cuts[:-1]
        if min_size == "auto":
            # 2D + 4 rows keep a slope's variance within twice its large-sample value.
            least = max(min(2 * rank + 4, n // (2 * self.n_components_)), rank + 2)
            min_size = max(least, min(5 * rank + 1, n // (2 * len(sizes))))
            thick = sizes[sizes >= min_size]
            if thick.sum() < 0.75 * n or len(thick) < self.n_components_:
                cuts = merge_thin(cuts, min_size)
        ranges = widen_constant(as_ranges(cuts), y)
        ranges = ranges[ranges[:, 1] - ranges[:, 0] >= min_size]
        if len(ranges) == 0:
            raise ValueError(f"Too few rows: no slice reaches min_slice_size={min_size}.")
        return ranges

    def _candidates(self, fits: Sequence[Any], slices: Slices, views: list[Slices]) -> list[Array]:
        slopes, candidates = self.solve(slices), []
        for fit, part in zip(fits, consecutive(len(view.count) for view in views), strict=True):
            b = fit._slopes = slopes[part]
            fit.slopes_ = b @ slices.whitening.matrix.T
            candidates.append((b.T * slices.weight[part]) @ b)
        return candidates


def least_squares_slopes(slices: Slices) -> Array:
    """b = Σ⁺K: by a Cholesky factor where Σ is clearly regular, else by the pseudo-inverse."""
    whitening, D = slices.whitening, len(slices.shift)
    slopes = np.full((len(slices.count), D), np.nan)
    regular = np.flatnonzero((slices.count > D) & (whitening.rank == D))
    for start in range(0, len(regular), BATCH):
        batch = regular[start : start + BATCH]
        with suppress(np.linalg.LinAlgError):
            slopes[batch] = _by_cholesky(slices[batch].gram())
    singular = np.isnan(slopes[:, 0])
    slopes = slopes @ whitening.inverse.T
    if singular.any():
        slopes[singular] = _by_pseudo_inverse(slices[singular])
    return slopes


def _by_cholesky(gram: Array) -> Array:
    """Least squares with an intercept from the Gram matrix of (1, x, y); NaN if it is doubtful."""
    gram[:, -1, -1] += gram[:, -1, -1] + 1e-300  # no slope depends on it, and an exact fit passes
    L = np.linalg.cholesky(gram)
    pivots, b = L.diagonal(axis1=1, axis2=2)[:, 1:-1], L[:, -1, 1:-1].T.copy()
    for i in reversed(range(len(b))):  # back substitution, for all slices at once
        b[i] /= pivots[:, i]
        b[:i] -= L[:, i + 1, 1 : i + 1].T * b[i]
    b[:, (pivots**2 <= 1e-10 * gram.diagonal(axis1=1, axis2=2)[:, 1:-1]).any(axis=1)] = np.nan
    return b.T


def _by_pseudo_inverse(slices: Slices) -> Array:
    values, axes = np.linalg.eigh(slices.covariance)
    scale = values[:, -1:] + np.sum(slices.mean**2, axis=1, keepdims=True)  # sets the rounding
    inverse = np.divide(1, values, out=np.zeros_like(values), where=values > 1e-12 * scale)
    return np.einsum("jik,jk->ji", axes, inverse * np.einsum("jik,ji->jk", axes, slices.cross))
