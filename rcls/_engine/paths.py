"""Fitting sliced estimators for many numbers of slices at once, from shared passes over X."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from numpy.typing import ArrayLike

from rcls._engine.passes import Memo
from rcls.plain import abilities_of
from rcls.sliced import SlicedReducer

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
    >>> import numpy as np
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
        if not abilities_of(estimator).sliced:
            raise TypeError(f"fit_path needs a sliced estimator, not {estimator!r}.")
        if not isinstance(estimator.partition, str):
            raise ValueError("fit_path varies n_slices, which has no effect on edges or pairs.")
        if estimator.partition != estimators[0].partition:
            raise ValueError("Estimators that share a pass need the same partition.")
        if estimator.n_components == "auto":
            raise ValueError("fit_path needs a number for n_components; see select_dimension.")
    memo = Memo()
    paths = [one.fit_each(X, y, counts, skip_infeasible, memo) for one in estimators]
    # All advance one J at a time, so that each finds the pass of the one before in the memo.
    fits_by_count = list(zip(*paths, strict=True))
    return [[fit for fit in path if fit is not None] for path in zip(*fits_by_count, strict=True)]
