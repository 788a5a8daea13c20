"""Fitting a sliced estimator, for one number of slices or for many at once."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from rcls.base import Reducer
from rcls.moments import Slices, SortedMoments
from rcls.partition import as_ranges, cut_responses, merge_thin
from rcls.subspace import Array
from rcls.validation import TooManyComponentsError, require_integer

PASS_BYTES = 2**25  # of slice covariances in one pass; a longer path takes several passes
KEPT_BYTES = 2**28  # of slice covariances that the estimators of a path may hold on to


class SlicedReducer(Reducer):
    """An estimator whose candidate matrix is a function of the moments of slices."""

    def __init__(
        self,
        n_components: int | str = 1,
        n_slices: int = 10,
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

    @property
    def slice_covariances_(self) -> Array:
        """Cov(X | slice), of shape (J, D, D), in the coordinates of X."""
        slices = self._kept_slices()
        return slices.whitening.inverse.T @ slices.covariance @ slices.whitening.inverse

    def _kept_slices(self) -> Slices:
        if self._slices is None:
            raise AttributeError(
                f"fit_path keeps no slice covariances once they pass {KEPT_BYTES >> 20} MB. "
                "Call fit with this n_slices, or use a shorter path."
            )
        return self._slices

    def _fit(self, X: Array, y: Array, is_labels: bool) -> None:
        _fit_together([[self]], X, y, is_labels, skip_infeasible=False)

    def _whitens(self) -> bool:
        return True

    def _choose_slices(self, cuts: Array, y: Array, rank: int, is_labels: bool) -> Array:
        """Apply the safeguards to a partition. A slice needs two rows to have a spread."""
        automatic = 0 if is_labels else 2
        min_size = automatic if self.min_slice_size == "auto" else self.min_slice_size
        return as_ranges(merge_thin(cuts, min_size))

    def _candidates(self, fits: Sequence[Any], slices: Slices, views: list[Slices]) -> list[Array]:
        """The candidate matrix of each fit, from its view of all the `slices`."""
        return [self.candidate(view) for view in views]

    def _finish(self, candidate: Array, slices: Slices, keep: bool) -> None:
        self._slices = slices if keep else None
        self.slice_sizes_, self.slice_weights_ = slices.count, slices.weight
        advice = (
            f" It has {len(slices.count)} usable slice(s); more distinct responses, more rows "
            "or more slices give more directions."
        )
        self._decompose(candidate, slices.whitening, advice)


Sliced = TypeVar("Sliced", bound=SlicedReducer)


def fit_path(
    estimator: Sliced,
    X: ArrayLike,
    y: ArrayLike,
    n_slices: Iterable[int],
    *,
    skip_infeasible: bool = False,
) -> list[Sliced]:
    """Fit a sliced estimator for many numbers of slices, from one sort and one pass over X.

    Parameters
    ----------
    estimator : RCLS, SIR, SIRII, SAVE or DR
        Supplies every parameter but `n_slices`. It is left unfitted.
    X : array-like of shape (N, D)
    y : array-like of shape (N,)
    n_slices : iterable of int
        The values of J.
    skip_infeasible : bool, default=False
        Leave out a J whose slices give too few directions, in place of raising an error.

    Returns
    -------
    list of estimators
        One for each J, in order, equal to what `fit` gives.

    Examples
    --------
    >>> from rcls import RCLS
    >>> X = np.random.default_rng(0).normal(size=(500, 3))
    >>> [fit.n_slices for fit in fit_path(RCLS(), X, np.exp(X[:, 0]), n_slices=[2, 4])]
    [2, 4]
    """
    return fit_paths([estimator], X, y, n_slices, skip_infeasible=skip_infeasible)[0]


def fit_paths(
    estimators: Sequence[Sliced],
    X: ArrayLike,
    y: ArrayLike,
    n_slices: Iterable[int],
    *,
    skip_infeasible: bool = False,
) -> list[list[Sliced]]:
    """`fit_path` for several estimators with one kind of partition, which share the pass.

    Parameters
    ----------
    estimators : sequence of sliced estimators
    X, y, n_slices, skip_infeasible
        As for `fit_path`.

    Returns
    -------
    list of lists of estimators
    """
    counts, paths = list(n_slices), []
    if not counts:
        raise ValueError("n_slices is empty.")
    for estimator in estimators:
        if not isinstance(estimator, SlicedReducer):
            raise TypeError(f"fit_path needs a sliced estimator, not {estimator!r}.")
        if not isinstance(estimator.partition, str):
            raise ValueError("fit_path varies n_slices, which has no effect on explicit edges.")
        if estimator.partition != estimators[0].partition:
            raise ValueError("Estimators that share a pass need the same partition.")
        if estimator.n_components == "auto":
            raise ValueError("fit_path needs a number for n_components; see select_dimension.")
        template = clone(estimator)
        data = template._validate(X, y)
        paths.append([copy(template) for _ in counts])
        for fit, count in zip(paths[-1], counts, strict=True):
            fit.n_slices = count
    _fit_together(paths, *data, skip_infeasible=skip_infeasible)
    return [[fit for fit in path if fit.__sklearn_is_fitted__()] for path in paths]


def _fit_together(
    paths: list[list[Sliced]], X: Array, y: Array, is_labels: bool, *, skip_infeasible: bool
) -> None:
    """Fit each path, whose estimators differ in `n_slices` only."""
    for path in paths:
        require_integer("min_slice_size", path[0].min_slice_size, 0, or_auto=True)
    for fit in paths[0]:
        require_integer("n_slices", fit.n_slices, 1)
    order, y, steps = sort_responses(y)
    partitions = [
        np.concatenate([[0], steps, [len(y)]])
        if is_labels
        else cut_responses(y, steps, fit.n_slices, fit.partition)
        for fit in paths[0]
    ]
    keep = len(partitions) == 1 or sum(map(len, partitions)) * X.shape[1] ** 2 * 8 <= KEPT_BYTES
    for group, moments in passes(X, order, y, partitions):
        previous, views = None, []
        for fits in (path[group] for path in paths):
            first = fits[0]
            whitening = moments.whitening(first._whitens())
            first._require_rank(whitening)
            ranges = [
                first._choose_slices(c, y, whitening.rank, is_labels) for c in partitions[group]
            ]
            stacked, parts = np.vstack(ranges), consecutive(map(len, ranges))
            if (wanted := (first._whitens(), stacked.tobytes())) != previous:
                slices, previous = moments.slices(stacked, whitening), wanted
                views = [slices[part] for part in parts]  # shared, with all that they derive
            candidates = first._candidates(fits, slices, views)
            for fit, candidate, view in zip(fits, candidates, views, strict=True):
                with suppress(*[TooManyComponentsError] * skip_infeasible):
                    fit._finish(candidate, view, keep)


def sort_responses(y: Array) -> tuple[Array, Array, Array]:
    """The order of y, y in that order, and the positions at which its value changes."""
    order = np.argsort(y)
    y = y[order]
    steps = np.flatnonzero(y[1:] != y[:-1])
    steps += 1
    return order, y, steps


def passes(
    X: Array, order: Array, y: Array, partitions: list[Array]
) -> Iterator[tuple[slice, SortedMoments]]:
    """Take the partitions in as few passes over X as `PASS_BYTES` allows."""
    capacity = PASS_BYTES // (8 * (X.shape[1] + 2) ** 2)
    sizes, load = [0], 0
    for cuts in partitions:
        if load and load + len(cuts) > capacity:
            sizes.append(0)
            load = 0
        sizes[-1] += 1
        load += len(cuts)
    for group in consecutive(sizes):
        cuts = np.unique(np.concatenate(partitions[group]))
        yield group, SortedMoments(X, order, y, cuts)


def consecutive(lengths: Iterable[int]) -> list[slice]:
    """Adjacent index ranges of the given lengths."""
    parts, start = [], 0
    for length in lengths:
        parts.append(slice(start, start + length))
        start += length
    return parts
