"""Response-conditional least squares (Klock, Lanteri and Vigogna, 2021)."""

from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from itertools import repeat

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from rcls._engine import tuning
from rcls._engine.moments import Slices, SortedMoments
from rcls._engine.outliers import wild_rows, winsorised, without
from rcls._engine.partitions import (
    SortedRows,
    is_tiling,
    merge_thin,
    sizes_of,
    sort_rows,
    widen_constant,
)
from rcls._engine.passes import Memo
from rcls._engine.trend import misses_the_trend
from rcls._engine.whitening import Whitening
from rcls.plain import on_request
from rcls.proxy import ROWS_PER_COLUMN, ProxyTerms, proxy_terms, refusal, require_least_squares
from rcls.sliced import SlicedReducer, advice_on_rank
from rcls.subspace import ZERO_EIGENVALUE, Array
from rcls.validation import OverrideError, require_integer

LEAST_SHARE = 0.75  # of the rows: where the thick slices hold less, thin ones are merged instead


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
        The number of slices J. Equal responses always share a slice. "auto" leaves out wild rows,
        winsorises far responses, and takes the J from 1 to 64 with the least predicted
        error. For a variant, that is the J at which its own fits to disjoint subsamples agree best.
        A number, edges or pairs give the paper's estimator on all rows.
    partition : {"quantile", "uniform"}, interior edges or (low, high) pairs, default="quantile"
        Slices of equal count, of equal width, between the edges, or one for each pair. Each is
        [low, high). Pairs may overlap, leave gaps and have infinite ends (Remark 1).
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
    outliers_ : ndarray of shape (N,)
        A mask of the wild rows that the fit left out. There are none unless it chooses J.
    slopes_ : ndarray of shape (J, D)
        The slope of each slice that was used, in the coordinates of X.
    slice_weights_, slice_sizes_, slice_covariances_ : ndarray
        Their shares ρ, row counts and covariances.
    proxy_ : float
        The proxy (19) for the error. A variant with other slopes, another matrix or other
        directions has none, unless it defines its own.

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
        if self._overrides(RCLS, "slope"):
            slopes = ((self.slope(X, y), X.shape[1:]) for X, y in slices.rows())
            return np.array([self._checked("slope", np.ravel(b), shape) for b, shape in slopes])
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
        """The factors of the proxy (19), on the slices of more than 5D rows.

        Raises
        ------
        AttributeError
            If the slopes, the matrix or the directions are not those that (19) is about.
        """
        if not hasattr(self, "_eigenbasis"):
            check_is_fitted(self)
            raise refusal(self, "made no slices")
        if "candidate_matrix_" not in vars(self) and self._slices is None:
            raise refusal(self, "has too few rows for least squares")
        slices = self._kept_slices()
        require_least_squares(self, slices, self._eigenbasis)
        b = slices.least_squares
        used = (slices.count > ROWS_PER_COLUMN * slices.whitening.rank) & b.any(axis=1)
        return proxy_terms(slices[used], b[used], gap=self.eigenvalues_[self.n_components_ - 1])

    @on_request
    def proxy_(self) -> float:
        """The proxy (19); NaN if no slice has more than 5D rows."""
        return self.proxy_terms().total

    @on_request
    def candidate_matrix_(self) -> Array:
        """M. A fit to wide data keeps only the slopes, from which this forms it."""
        return (self.slopes_.T * self.slice_weights_) @ self.slopes_

    @on_request
    def whitening_(self) -> Array:
        """The map to the working coordinates. For wide data it is the identity."""
        return np.eye(len(self.mean_))

    def __dir__(self) -> list[str]:
        # scikit-learn reads each attribute to list or display it, which would form these matrices.
        unformed = {"candidate_matrix_", "whitening_"} - set(vars(self))
        return [name for name in set(object.__dir__(self)) - unformed if hasattr(self, name)]

    def _fit(self, X: Array, y: Array, is_labels: bool) -> None:
        require_integer("n_slices", self.n_slices, 1, or_auto=True)
        if self.n_slices == "auto" and isinstance(self.partition, str):
            self._fit_tuned(X, y, is_labels)
        else:
            n_slices = 1 if self.n_slices == "auto" else self.n_slices  # edges and pairs ignore it
            self._fit_rows(sort_rows(X, y, is_labels), n_slices)

    def _fit_tuned(self, X: Array, y: Array, is_labels: bool) -> None:
        """Clean, choose J, and make the plain fit."""
        self.outliers_ = wild_rows(X, y)
        kept_X, kept_y = without(self.outliers_, X, y)
        rows = sort_rows(kept_X, winsorised(kept_X, kept_y), is_labels)
        n_slices = self._choose_n_slices(rows)
        self._fit_rows(rows, n_slices)
        if self.n_components_ == 1 and not is_labels and misses_the_trend(rows, *self.components_):
            self._fit_rows(rows, 1)  # a bias, which no estimate of the variance can see
        if self.outliers_.any():
            self._standardise(X)

    def _choose_n_slices(self, rows: SortedRows) -> int:
        """A formula gives the variance of least squares. That of a variant has to be measured."""
        d = self.n_components_
        if self._overrides(RCLS, "slope", "solve", "candidate"):
            return tuning.least_variable(self._trial_fits, rows, d)
        counts = tuning.slice_counts(tuning.FINE_COUNTS, rows, d)
        whitened = copy(self)  # the formula is for whitened X
        whitened.whiten = True
        slicings = whitened._slicings(rows, self._partitions(rows, counts), Memo())
        return counts[int(np.argmin(tuning.predicted_errors(slicings, d)))]

    def _trial_fits(self, subsample: SortedRows, counts: list[int]) -> Iterator[Array | None]:
        """The directions on a subsample for each J in turn, and None where there are none."""
        trial = copy(self)
        if self.min_slice_size != "auto":
            require_integer("min_slice_size", self.min_slice_size, 0, or_auto=True)
            trial.min_slice_size = -(-self.min_slice_size // tuning.SUBSAMPLES)
        partitions = self._partitions(subsample, counts)
        # An error that is not due to the few rows comes up again in the fit to all of them.
        with suppress(ValueError):
            for slices in trial._slicings(subsample, partitions, Memo()):
                try:
                    trial._fit_slices(slices)
                except ValueError:
                    yield None
                else:
                    yield trial.components_
        yield from repeat(None)

    @property
    def _takes_wide_data(self) -> bool:
        """A variant's own solver may do with fewer rows than columns, if nothing is whitened."""
        return not self.whiten and self._overrides(RCLS, "slope", "solve")

    def _working_coordinates(self, moments: SortedMoments) -> Whitening:
        return moments.whitening(self.whiten, few_rows_suffice=self._takes_wide_data)

    def _safeguard(self, ranges: Array, rows: SortedRows, rank: int) -> Array:
        if self.min_slice_size == 0 or len(ranges) == 0:
            return ranges
        n = len(rows.y)
        is_automatic = self.min_slice_size == "auto"
        min_size = self._least_size(n, len(ranges), rank) if is_automatic else self.min_slice_size
        if is_tiling(ranges, n):  # other slices have no neighbours to join
            sizes = sizes_of(ranges)
            thick = sizes[sizes >= min_size]
            if is_automatic and (thick.sum() < LEAST_SHARE * n or len(thick) < self.n_components_):
                ranges = merge_thin(ranges, min_size)
            ranges = widen_constant(ranges, rows.y)
        return ranges[sizes_of(ranges) >= min_size]

    def _least_size(self, n: int, n_slices: int, rank: int) -> int:
        """More than 5D rows, or fewer where the n rows do not allow that."""
        d = self.n_components_
        half_a_slice = n // (2 * n_slices)
        if n < 2 * d * (rank + 2) and self._takes_wide_data:
            return max(2, half_a_slice)
        # 2D + 4 rows keep a slope's variance within twice its large-sample value.
        least = max(min(2 * rank + 4, n // (2 * d)), rank + 2)
        return max(least, min(ROWS_PER_COLUMN * rank + 1, half_a_slice))

    def _fit_candidate(self, slices: Slices) -> None:
        if len(slices.count) == 0:
            raise ValueError(
                "Too few rows: no slice of the partition holds any, or reaches "
                f"min_slice_size={self.min_slice_size}."
            )
        for name in ("slopes_", "candidate_matrix_", "whitening_"):  # those of an earlier fit
            self.__dict__.pop(name, None)
        if slices.whitening.is_wide and not self._overrides(RCLS, "candidate"):
            self.slopes_ = np.asarray(self.solve(slices))
            spectrum = _spectrum_of_slopes(self.slopes_, slices.weight)
            self._store_spectrum(*spectrum, slices.whitening, advice_on_rank(slices))
        else:
            M = self._candidate_with_slopes(slices)
            self._decompose(M, slices.whitening, advice_on_rank(slices))
        if slices.whitening.is_wide:
            self._standardise(slices.X)
        self._eigenbasis = self.components_.copy()  # a variant's own fit may go on to change those

    def _candidate_with_slopes(self, slices: Slices) -> Array:
        """Call `candidate`, and take `slopes_` from the call of `solve` that it makes, if any."""
        solve = self.solve

        def solve_and_record(asked: Slices) -> Array:
            b = self._checked("solve", solve(asked), asked.cross.shape)
            if asked is slices:
                self.slopes_ = slices.whitening.to_loadings(np.transpose(b)).T
            return b

        self.__dict__["solve"] = solve_and_record
        try:
            M = self._checked("candidate", self.candidate(slices), 2 * slices.cross.shape[1:])
        finally:
            del self.__dict__["solve"]
        if "slopes_" not in vars(self):
            solve_and_record(slices)
        if np.abs(M - M.T).max() > 1e-5 * np.abs(M).max():
            raise OverrideError(f"{type(self).__name__}.candidate must return a symmetric matrix.")
        return M

    def _checked(self, step: str, answer: ArrayLike, shape: tuple[int, ...]) -> Array:
        """What a step returned, which a variant may have overridden."""
        values, name = np.asarray(answer, dtype=float), f"{type(self).__name__}.{step}"
        if not np.isfinite(values).all():
            raise OverrideError(f"{name} returned None, NaN or infinity.")
        if values.shape != shape:
            raise OverrideError(
                f"{name} must return an array of shape {shape}, not {values.shape}."
            )
        return values

    def _eigenvectors(self, count: int) -> Array:
        if "candidate_matrix_" in vars(self):
            return super()._eigenvectors(count)
        return _spectrum_of_slopes(self.slopes_, self.slice_weights_)[1][:, :count]


def _spectrum_of_slopes(b: Array, rho: Array) -> tuple[Array, Array]:
    """The `spectrum` of M = Σ ρ bbᵀ without M, from the SVD of the J×D matrix of the √ρ b."""
    _, singular_values, axes = np.linalg.svd(np.sqrt(rho)[:, None] * b, full_matrices=False)
    values = singular_values**2
    vectors = axes[values > ZERO_EIGENVALUE * values[0]].T
    return np.pad(values, (0, b.shape[1] - len(values))), vectors
