"""Response-conditional least squares (Klock, Lanteri and Vigogna, 2021)."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rcls.moments import Slices
from rcls.partition import as_ranges, merge_thin, widen_constant
from rcls.proxy import ProxyTerms, proxy_terms
from rcls.sliced import SlicedReducer
from rcls.subspace import Array
from rcls.whitening import Whitening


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
        used = (slices.count > 5 * self._whitening.rank) & self._slopes.any(axis=1)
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
        min_size, n = self.min_slice_size, len(y)
        if min_size == "auto":
            sizes = np.diff(cuts)
            # 2D + 4 rows keep a slope's variance within twice its large-sample value.
            least = max(min(2 * rank + 4, n // (2 * max(self.n_components_, 1))), rank + 2)
            min_size = max(least, min(5 * rank + 1, n // (2 * len(sizes))))
            thick = sizes[sizes >= min_size]
            if thick.sum() < 0.75 * n or len(thick) < self.n_components_:
                cuts, min_size = merge_thin(cuts, min_size), min(min_size, n)
        ranges = widen_constant(as_ranges(cuts), y)
        ranges = ranges[ranges[:, 1] - ranges[:, 0] >= min_size]
        if len(ranges) == 0:
            raise ValueError(f"Too few rows: no slice reaches min_slice_size={min_size}.")
        return ranges

    def _candidates(self, fits: Sequence[Any], slices: Slices, parts: list[slice]) -> list[Array]:
        slopes = self.solve(slices)
        for fit, part in zip(fits, parts, strict=True):
            fit._slopes = slopes[part]
        weighted = slopes * slices.weight[:, None]
        return [weighted[part].T @ slopes[part] for part in parts]

    def _finish(self, candidate: Array, slices: Slices, whitening: Whitening, keep: bool) -> None:
        self._slopes: Array
        self.slopes_ = self._slopes @ whitening.matrix.T
        super()._finish(candidate, slices, whitening, keep)


def least_squares_slopes(slices: Slices) -> Array:
    """b = Σ⁺K: a plain solve where Σ is clearly regular, the pseudo-inverse elsewhere."""
    S, K = slices.covariance, slices.cross[:, :, None]
    scale = S.diagonal(axis1=1, axis2=2) + slices.mean**2  # what rounding errors are relative to
    regular = slices.count > S.shape[1]
    pivots = np.zeros_like(scale)
    with suppress(np.linalg.LinAlgError):
        pivots[regular] = np.linalg.cholesky(S[regular]).diagonal(axis1=1, axis2=2)
    regular = (pivots**2 > 1e-10 * scale).all(axis=1)
    slopes = np.empty_like(K)
    slopes[regular] = np.linalg.solve(S[regular], K[regular])
    if not regular.all():
        values, axes = np.linalg.eigh(S[~regular])
        nonzero = values > 1e-12 * scale[~regular].max(axis=1, keepdims=True)
        inverse = np.divide(1, values, out=np.zeros_like(values), where=nonzero)
        slopes[~regular] = axes @ (inverse[:, :, None] * (axes.mT @ K[~regular]))
    return slopes[:, :, 0]
