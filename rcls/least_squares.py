"""Response-conditional least squares (Klock, Lanteri and Vigogna, 2021)."""

import numpy as np
from numpy.typing import ArrayLike

from rcls._engine.moments import Slices, SortedMoments
from rcls._engine.outliers import tame_response, tame_rows
from rcls._engine.partitions import SortedRows, as_ranges, merge_thin, sort_rows, widen_constant
from rcls._engine.passes import consecutive, passes
from rcls._engine.predicted_error import predicted_error, slope_variances
from rcls._engine.trend import misses_the_trend
from rcls._engine.whitening import Whitening
from rcls.proxy import ProxyTerms, proxy_terms
from rcls.sliced import SlicedReducer
from rcls.subspace import Array
from rcls.validation import require_integer

AUTO_SLICES = (2, 3, 4, 6, 8, 11, 16, 23, 32, 45, 64)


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
    n_slices : int or "auto", default="auto"
        The number of slices J. Equal responses always share a slice. "auto" takes the J from 1 to
        64 with the least predicted error, leaves out rows with a wild cell, and pulls in wild
        responses. A number, or explicit edges, give the paper's estimator on all rows.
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
    directions_ : ndarray of shape (d, D)
        The same span, as rows that give uncorrelated variates of variance 1, strongest first.
    candidate_matrix_, eigenvalues_ : ndarray
        M and its eigenvalues, largest first, in the coordinates ``(X - mean_) @ whitening_``.
    n_slices_ : int
        The number of slices really used.
    slopes_ : ndarray of shape (J, D)
        The slope of each slice that was used, in the coordinates of X.
    slice_weights_, slice_sizes_, slice_covariances_ : ndarray
        Their shares ρ, row counts and covariances.
    proxy_ : float
        The proxy (19) for the error.

    References
    ----------
    T. Klock, A. Lanteri and S. Vigogna (2021). Estimating multi-index models with
    response-conditional least squares. *Electronic Journal of Statistics* 15, 589–629.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(2000, 3))
    >>> RCLS().fit(X, np.tanh(3 * X[:, 0] + 4 * X[:, 1])).components_.round(1) + 0
    array([[0.6, 0.8, 0. ]])
    """

    def __init__(
        self,
        n_components: int | str = 1,
        n_slices: int | str = "auto",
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

    def _fit(self, X: Array, y: Array, is_labels: bool) -> None:
        require_integer("n_slices", self.n_slices, 1, or_auto=True)
        if self.n_slices != "auto" or not isinstance(self.partition, str):
            self._fit_rows(
                sort_rows(X, y), 1 if self.n_slices == "auto" else self.n_slices, is_labels
            )
            return
        tame = tame_rows(X, y)
        rows = sort_rows(X[tame], tame_response(X[tame], y[tame]))
        self._fit_rows(rows, self._best_n_slices(rows, is_labels), is_labels)
        if self.n_components_ == 1 and not is_labels and misses_the_trend(rows, *self.components_):
            self._fit_rows(rows, 1, is_labels)
        self._restandardise(X, tame)

    def _best_n_slices(self, rows: SortedRows, is_labels: bool) -> int:
        """The J at which least-squares slopes predict the least error."""
        (n, D), d = rows.X.shape, self.n_components_
        if self._takes_wide_data and n < 2 * d * (D + 2):
            return 2 * d  # least squares cannot judge, and a variant's solver needs the rows
        if n < 5 * D * AUTO_SLICES[-1]:  # then it matters how many columns are independent
            D = SortedMoments(rows, np.array([0, n])).whitening().rank
        counts = sorted({d, *(J for J in AUTO_SLICES if d < J <= max(n / (5 * D), 2 * d))})
        partitions, errors = [self._cut(rows, J, is_labels) for J in counts], []
        for group, moments in passes(rows, partitions):
            whitening = moments.whitening()
            self._require_rank(whitening)
            ranges = [self._ranges(cuts, rows.y, whitening.rank) for cuts in partitions[group]]
            slices = moments.slices(np.vstack(ranges), whitening)
            b, variances = slices.least_squares, slope_variances(slices)
            for part in consecutive(map(len, ranges)):
                errors.append(
                    predicted_error(b[part], variances[part], slices.weight[part], d)
                    if len(b[part])
                    else np.inf
                )
        return counts[int(np.argmin(errors))]

    def _overrides(self, *methods: str) -> bool:
        return any(getattr(type(self), name) is not getattr(RCLS, name) for name in methods)

    @property
    def _takes_wide_data(self) -> bool:
        """A variant's own solver may do with fewer rows than columns, if nothing is whitened."""
        return not self.whiten and self._overrides("slope", "solve")

    def _working_coordinates(self, moments: SortedMoments) -> Whitening:
        return moments.whitening(self.whiten, few_rows_suffice=self._takes_wide_data)

    def _choose_slices(self, cuts: Array, y: Array, rank: int, is_labels: bool) -> Array:
        ranges = self._ranges(cuts, y, rank)
        if len(ranges) == 0:
            raise ValueError(
                f"Too few rows: no slice reaches min_slice_size={self.min_slice_size}."
            )
        return ranges

    def _ranges(self, cuts: Array, y: Array, rank: int) -> Array:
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
        return ranges[ranges[:, 1] - ranges[:, 0] >= min_size]
