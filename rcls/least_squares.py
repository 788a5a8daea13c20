"""Response-conditional least squares (Klock, Lanteri and Vigogna, 2021)."""

import numpy as np
from numpy.typing import ArrayLike

from rcls._engine.moments import Slices, SortedMoments
from rcls._engine.partitions import as_ranges, merge_thin, widen_constant
from rcls._engine.whitening import Whitening
from rcls.proxy import ProxyTerms, proxy_terms
from rcls.sliced import SlicedReducer
from rcls.subspace import Array


class RCLS(SlicedReducer):
    """Estimate the index space from least-squares slopes on slices of the response.

    The directions are the leading eigenvectors of M = Σ ρ bbᵀ, where b is a slice's slope and ρ
    its share of the rows. ``RCLS(d, J, "uniform", min_slice_size=0, whiten=False)`` is
    Algorithm 1 of the paper, `rcls.reference.algorithm_1`. A variant overrides `slope`, `solve`
    or `candidate`, each of which calls the one before.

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

    def candidate(self, slices: Slices) -> Array:
        """M = Σ ρ bbᵀ."""
        b, rho = self.solve(slices), slices.weight
        self.slopes_ = b @ slices.whitening.matrix.T
        return (b.T * rho) @ b

    def solve(self, slices: Slices) -> Array:
        """The slopes of all the slices. Override this for a variant that needs only moments.

        Parameters
        ----------
        slices : Slices
            The slices of one partition, in the working coordinates.

        Returns
        -------
        ndarray of the shape of ``slices.cross``
        """
        if self._overrides("slope"):
            return np.array([np.ravel(self.slope(X, y)) for X, y in slices.rows()])
        return slices.least_squares.copy()  # the same numbers, from the moments

    def slope(self, X: Array, y: Array) -> Array:
        """The least-squares slope of one slice. Override this for a variant that needs rows.

        Parameters
        ----------
        X : ndarray of shape (n, r)
            The slice's rows in the working coordinates, centred, and in their original order.
        y : ndarray of shape (n,)
            Their responses, not centred.

        Returns
        -------
        ndarray of shape (r,)
        """
        return np.linalg.lstsq(X, y - y.mean(), rcond=1e-6)[0]

    def proxy_terms(self) -> ProxyTerms:
        """The factors of the proxy (19), on the slices of more than 5D rows."""
        slices = self._kept_slices()
        b = self.slopes_ @ slices.whitening.inverse.T
        used = (slices.count > 5 * slices.whitening.rank) & b.any(axis=1)
        return proxy_terms(slices[used], b[used], gap=self.eigenvalues_[self.n_components_ - 1])

    @property
    def proxy_(self) -> float:
        """The proxy (19); NaN if no slice has more than 5D rows."""
        return self.proxy_terms().total

    def _overrides(self, *methods: str) -> bool:
        return any(getattr(type(self), name) is not getattr(RCLS, name) for name in methods)

    @property
    def _takes_wide_data(self) -> bool:
        """A variant's own solver may do with fewer rows than columns, if nothing is whitened."""
        return not self.whiten and self._overrides("slope", "solve")

    def _working_coordinates(self, moments: SortedMoments) -> Whitening:
        return moments.whitening(self.whiten, few_rows_suffice=self._takes_wide_data)

    def _choose_slices(self, cuts: Array, y: Array, rank: int, is_labels: bool) -> Array:
        if self.min_slice_size == 0:
            return as_ranges(cuts)
        min_size, n, sizes = self.min_slice_size, len(y), cuts[1:] - cuts[:-1]
        if min_size == "auto":
            # 2D + 4 rows keep a slope's variance within twice its large-sample value.
            least = max(min(2 * rank + 4, n // (2 * self.n_components_)), rank + 2)
            min_size = max(least, min(5 * rank + 1, n // (2 * len(sizes))))
            if n < 2 * self.n_components_ * (rank + 2) and self._takes_wide_data:
                min_size = max(2, n // (2 * len(sizes)))
            thick = sizes[sizes >= min_size]
            if thick.sum() < 0.75 * n or len(thick) < self.n_components_:
                cuts = merge_thin(cuts, min_size)
        ranges = widen_constant(as_ranges(cuts), y)
        ranges = ranges[ranges[:, 1] - ranges[:, 0] >= min_size]
        if len(ranges) == 0:
            raise ValueError(f"Too few rows: no slice reaches min_slice_size={min_size}.")
        return ranges
