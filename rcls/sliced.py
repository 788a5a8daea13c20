"""Estimators that slice the response."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from rcls._engine.moments import Slices, SortedMoments
from rcls._engine.partitions import SortedRows, cut_responses, sort_rows
from rcls._engine.passes import Memo, consecutive, passes
from rcls._engine.whitening import Whitening
from rcls.base import Abilities, Reducer
from rcls.subspace import Array
from rcls.validation import TooManyComponentsError, require_integer

KEPT_BYTES = 2**28  # of slice covariances that the estimators of a path may hold on to


class SlicedReducer(Reducer):
    """An estimator whose candidate matrix is a function of the slices."""

    abilities = Abilities(sliced=True)

    def __init__(
        self,
        n_components: int | str = 1,
        n_slices: Any = 10,
        partition: str | ArrayLike = "quantile",
        min_slice_size: int | str = "auto",
    ) -> None:
        self.n_components = n_components
        self.n_slices = n_slices
        self.partition = partition
        self.min_slice_size: Any = min_slice_size

    def candidate(self, slices: Slices) -> Array:
        """The matrix whose leading eigenvectors estimate the index space."""
        raise NotImplementedError

    def fit_each(
        self,
        X: ArrayLike,
        y: ArrayLike,
        n_slices: Sequence[int],
        skip_infeasible: bool,
        memo: Memo,
    ) -> Iterator[Self | None]:
        """Fit a copy for each J in turn. This does the work of `fit_path`.

        Parameters
        ----------
        X, y, n_slices, skip_infeasible
            As for `fit_path`.
        memo : Memo
            Shared with other estimators on the same data, partition and values of J.

        Yields
        ------
        estimator, or None for a J that is skipped
        """
        if self._overrides(SlicedReducer, "fit"):  # which may do anything, so nothing is shared
            for J in n_slices:
                fit = clone(self)
                fit.n_slices = J
                yield fit if _succeeds(skip_infeasible, fit.fit, X, y) else None
            return
        template = clone(self)
        rows = memo.get("sort", None, sort_rows, *template._validate(X, y))
        partitions = memo.get("cut", None, template._partitions, rows, n_slices)
        kept_bytes = sum(map(len, partitions)) * 8 * rows.X.shape[1] ** 2
        for J, slices in zip(n_slices, template._slicings(rows, partitions, memo), strict=True):
            fit = copy(template)
            fit.n_slices = J
            is_feasible = _succeeds(skip_infeasible, fit._fit_slices, slices)
            if len(n_slices) > 1 and kept_bytes > KEPT_BYTES:
                fit._slices = None
            yield fit if is_feasible else None

    def _fit(self, X: Array, y: Array, is_labels: bool) -> None:
        self._fit_rows(sort_rows(X, y, is_labels), self.n_slices)

    def _fit_rows(self, rows: SortedRows, n_slices: int) -> None:
        (slices,) = self._slicings(rows, self._partitions(rows, [n_slices]), Memo())
        self._fit_slices(slices)

    def _partitions(self, rows: SortedRows, counts: Sequence[int]) -> list[Array]:
        for J in counts:
            require_integer("n_slices", J, 1)
        return [cut_responses(rows, J, self.partition) for J in counts]

    def _slicings(self, rows: SortedRows, partitions: list[Array], memo: Memo) -> Iterator[Slices]:
        """The slices of each partition, for a single fit, a path or the choice of J alike."""
        require_integer("min_slice_size", self.min_slice_size, 0, or_auto=True)
        for group, moments in passes(rows, partitions, memo):
            whitening = self._working_coordinates(moments)
            self._require_rank(whitening)
            guarded = [self._safeguard(one, rows, whitening.rank) for one in partitions[group]]
            key = group, whitening.maps is None, [ranges.tobytes() for ranges in guarded]
            yield from memo.get("slice", key, _batch, moments, guarded, whitening)

    def _working_coordinates(self, moments: SortedMoments) -> Whitening:
        return moments.whitening()

    def _safeguard(self, ranges: Array, rows: SortedRows, rank: int) -> Array:
        """Mend or leave out the slices of a partition that the method cannot use."""
        raise NotImplementedError

    def _fit_slices(self, slices: Slices) -> None:
        self._fit_candidate(slices)
        self.slice_sizes_, self.slice_weights_ = slices.count, slices.weight
        self.n_slices_ = len(slices.count)
        self._slices = slices.without_rows()

    def _fit_candidate(self, slices: Slices) -> None:
        """Store the directions, and the spectrum that they come from."""
        self._decompose(self.candidate(slices), slices.whitening, advice_on_rank(slices))

    def _overrides(self, base: type, *methods: str) -> bool:
        """Whether any of these steps differs from that of a base class."""
        return any(getattr(type(self), name) is not getattr(base, name) for name in methods)

    @property
    def slice_covariances_(self) -> Array:
        """Cov(X | slice), of shape (J, D, D), in the coordinates of X."""
        slices = self._kept_slices()
        return slices.whitening.inverse.T @ slices.covariance @ slices.whitening.inverse

    def _kept_slices(self) -> Slices:
        if self._slices is None:
            raise AttributeError(
                "This fit kept no moments of its slices, since its path was too long or X has "
                "more columns than rows. Call fit with this n_slices, or use a shorter path."
            )
        return self._slices


def advice_on_rank(slices: Slices) -> str:
    """What to do about a candidate matrix with too few directions."""
    return (
        f" It can use {len(slices.count)} of its slices; more distinct responses, more rows "
        "or more slices give more directions."
    )


def _batch(moments: SortedMoments, partitions: list[Array], whitening: Whitening) -> list[Slices]:
    """The slices of each partition as parts of one whole, so that all are solved at once."""
    whole = moments.slices(np.concatenate(partitions), whitening)
    return [whole[part] for part in consecutive(map(len, partitions))]


def _succeeds(skip_infeasible: bool, fit: Callable[..., Any], *arguments: Any) -> bool:
    try:
        fit(*arguments)
    except TooManyComponentsError:
        if not skip_infeasible:
            raise
        return False
    return True
