"""Estimators that slice the response."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rcls._engine.moments import Slices, SortedMoments
from rcls._engine.partitions import SortedRows, as_ranges, cut_responses, merge_thin, sort_rows
from rcls._engine.whitening import Whitening
from rcls.base import Abilities, Reducer
from rcls.subspace import Array
from rcls.validation import require_integer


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

    def _fit(self, X: Array, y: Array, is_labels: bool) -> None:
        self._fit_rows(sort_rows(X, y), self.n_slices, is_labels)

    def _fit_rows(self, rows: SortedRows, n_slices: int, is_labels: bool) -> None:
        cuts = self._cut(rows, n_slices, is_labels)
        moments = SortedMoments(rows, cuts)
        whitening = self._working_coordinates(moments)
        self._require_rank(whitening)
        ranges = self._choose_slices(cuts, rows.y, whitening.rank, is_labels)
        self._fit_slices(moments.slices(ranges, whitening))

    def _cut(self, rows: SortedRows, n_slices: int, is_labels: bool) -> Array:
        require_integer("n_slices", n_slices, 1)
        require_integer("min_slice_size", self.min_slice_size, 0, or_auto=True)
        if is_labels:
            return np.concatenate([[0], rows.steps, [len(rows.y)]])
        return cut_responses(rows, n_slices, self.partition)

    def _working_coordinates(self, moments: SortedMoments) -> Whitening:
        return moments.whitening()

    def _choose_slices(self, cuts: Array, y: Array, rank: int, is_labels: bool) -> Array:
        """Apply the safeguards to a partition. A slice needs two rows to have a spread."""
        automatic = 0 if is_labels else 2
        min_size = automatic if self.min_slice_size == "auto" else self.min_slice_size
        return as_ranges(merge_thin(cuts, min_size))

    def _fit_slices(self, slices: Slices) -> None:
        advice = (
            f" It can use {len(slices.count)} of its slices; more distinct responses, more rows "
            "or more slices give more directions."
        )
        self._decompose(self.candidate(slices), slices.whitening, advice)
        self.slice_sizes_, self.slice_weights_ = slices.count, slices.weight
        self.n_slices_ = len(slices.count)
        self._slices: Slices | None = replace(slices, data=None, part_of=None)  # lets go of X

    @property
    def slice_covariances_(self) -> Array:
        """Cov(X | slice), of shape (J, D, D), in the coordinates of X."""
        slices = self._kept_slices()
        return slices.whitening.inverse.T @ slices.covariance @ slices.whitening.inverse

    def _kept_slices(self) -> Slices:
        if self._slices is None:
            raise AttributeError(
                "This path was too large to keep its slices' covariances. "
                "Call fit with this n_slices, or use a shorter path."
            )
        return self._slices
