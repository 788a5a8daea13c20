"""RefinedRCLS on a few of many columns. Ours; docs/sparse.md states the method."""

import warnings
from typing import NoReturn

import numpy as np
from numpy.typing import ArrayLike

from rcls._engine.copies import distinct_rows
from rcls._engine.outliers import wild_rows
from rcls.forward.predictor import IndexPredictor
from rcls.forward.refined import RefinedRCLS
from rcls.inference.dimension import select_dimension
from rcls.plain import AFTER_SELECTION, Abilities
from rcls.sparse.base import SparseReducer
from rcls.sparse.search import choose_columns, most_columns
from rcls.subspace import Array
from rcls.validation import require_integer


class SparseRCLS(SparseReducer, IndexPredictor):
    """Select the few columns on which y depends, and fit the index on those.

    It needs no tuning, takes more columns than rows, and forms no D×D matrix. It selects at most
    150 columns, and one for every four rows. Only simulation supports it.

    Parameters
    ----------
    n_components : int or "auto", default=1
        The dimension d. "auto" takes it from `select_dimension` on the selected columns, which
        makes no allowance for their selection.

    Attributes
    ----------
    support_ : ndarray of shape (D,)
        A mask of the selected columns. If there is none, the fit warns, and predicts the mean.
    components_, directions_ : ndarray of shape (d, D)
        Orthonormal rows; and rows that give uncorrelated variates, the best determined first.
        With fewer than d columns selected, the last rows are 0.
    outliers_ : ndarray of shape (N,)
        A mask of the rows that are wild in the selected columns, which the fit left out.

    References
    ----------
    The method is this project's, and the manual states it.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(100, 1000))
    >>> y = np.exp(X[:, 3] - X[:, 7]) + rng.normal(size=100) / 4
    >>> np.flatnonzero(SparseRCLS().fit(X, y).support_)
    array([3, 7])
    """

    abilities = Abilities(candidate=False, nested=False, largest_d=2, sparse=True)

    def __init__(self, n_components: int | str = 1) -> None:
        self.n_components = n_components

    def _dimension(self, X: Array, y: ArrayLike) -> int:
        require_integer("n_components", self.n_components, 1, maximum=4, or_auto=True)
        return 1 if self.n_components == "auto" else self.n_components

    def _fit(self, X: Array, y: Array, is_labels: bool) -> None:
        self._require_columns(X)
        distinct = distinct_rows(X, y)[0]
        if self.n_components == "auto":
            self.n_components_ = _chosen_dimension(X[distinct], y[distinct])
        found = choose_columns(X[distinct], y[distinct], self.n_components_)
        loadings = np.zeros((found.fit.B.shape[1] if found else 0, X.shape[1]))
        if found:
            loadings[:, found.columns] = found.loadings()
            self.outliers_ = wild_rows(X[:, found.columns], y)
        if found and len(found.columns) >= most_columns(len(y[distinct])) < X.shape[1]:
            message = f"SparseRCLS selected its limit of {len(found.columns)} columns, so others"
            warnings.warn(f"{message} may matter too.", stacklevel=3)
        self._store_loadings(loadings, X)
        self._store_mean(X, y, len(loadings), int(self.support_.sum()))

    @property
    def confidence_region(self) -> NoReturn:
        """There is none, since it would ignore the selection."""
        raise AttributeError(f"SparseRCLS has no confidence region. {AFTER_SELECTION}")


def _chosen_dimension(X: Array, y: Array) -> int:
    """A search for two directions also finds the columns of any others."""
    found = choose_columns(X, y, 2)
    return max(select_dimension(RefinedRCLS(), X[:, found.columns], y).dimension, 1) if found else 1
