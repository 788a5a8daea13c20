"""Fitting sliced estimators for many numbers of slices at once, from shared passes over X."""

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from rcls._engine.partitions import sort_rows
from rcls._engine.passes import consecutive, passes
from rcls.sliced import SlicedReducer
from rcls.subspace import Array
from rcls.validation import TooManyComponentsError

KEPT_BYTES = 2**28  # of slice covariances that the estimators of a path may hold on to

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
        Supplies every parameter but `n_slices`. It is left unfitted. A subclass with a `fit` of
        its own is fitted by that, once for each J.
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
    counts = list(n_slices)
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

    def attempt(fit: Callable[..., Any], *arguments: Any) -> None:
        try:
            fit(*arguments)
        except TooManyComponentsError:
            if not skip_infeasible:
                raise

    paths, sharing = [], []
    for estimator in estimators:
        if type(estimator).fit is SlicedReducer.fit:
            template = clone(estimator)
            rows, response, is_labels = template._validate(X, y)
            paths.append([_with_slices(copy(template), J) for J in counts])
            sharing.append(paths[-1])
        else:
            paths.append([_with_slices(clone(estimator), J) for J in counts])
            for fit in paths[-1]:
                attempt(fit.fit, X, y)
    if sharing:
        _fit_from_shared_passes(sharing, rows, response, is_labels, attempt)
    return [[fit for fit in path if fit.__sklearn_is_fitted__()] for path in paths]


def _with_slices(estimator: Sliced, n_slices: int) -> Sliced:
    estimator.n_slices = n_slices
    return estimator


def _fit_from_shared_passes(
    paths: list[list[Sliced]], X: Array, y: Array, is_labels: bool, attempt: Callable[..., None]
) -> None:
    """The steps of `SlicedReducer._fit_rows`, each taken once for all fits that can share it."""
    rows = sort_rows(X, y)
    for path in paths[1:]:
        path[0]._cut(rows, path[0].n_slices, is_labels)  # checks its parameters
    partitions = [fit._cut(rows, fit.n_slices, is_labels) for fit in paths[0]]
    keep = len(partitions) == 1 or sum(map(len, partitions)) * X.shape[1] ** 2 * 8 <= KEPT_BYTES
    for group, moments in passes(rows, partitions):
        previous = None
        for fits in (path[group] for path in paths):
            whitening = fits[0]._working_coordinates(moments)
            fits[0]._require_rank(whitening)
            ranges = [
                fits[0]._choose_slices(cuts, rows.y, whitening.rank, is_labels)
                for cuts in partitions[group]
            ]
            stacked = np.vstack(ranges)
            if (wanted := (whitening.matrix.tobytes(), stacked.tobytes())) != previous:
                slices, previous = moments.slices(stacked, whitening), wanted
                parts = [slices[part] for part in consecutive(map(len, ranges))]
            for fit, part in zip(fits, parts, strict=True):
                attempt(fit._fit_slices, part)
                if not keep:
                    fit._slices = None
