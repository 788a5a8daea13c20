"""Sparse sliced inverse regression by the lasso."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import lasso_path

from rcls._engine.partitions import cut_responses, sort_rows
from rcls.plain import Abilities
from rcls.sparse.base import SparseReducer
from rcls.sparse.columns import standardised
from rcls.subspace import ZERO_EIGENVALUE, Array
from rcls.validation import TooManyComponentsError, require_integer

STEP, STEPS = 0.85, 5  # of the penalty, and of a stretch of the path, which ends once it rises
LEAST_PENALTY = 1e-4  # of the largest
TOL = 1e-4  # of the duality gap, as a share of the response's sum of squares


class LassoSIR(SparseReducer):
    """Lasso-SIR: a lasso of the slice means of each leading variate of Cov(E[X | Y]).

    Unlike the authors' package, it standardises the columns first, screens none out, and chooses
    the penalty by generalised cross-validation, which needs one path and no random folds.

    Parameters
    ----------
    n_components : int, default=1
    n_slices : int, default=10
        Of equal count. Class labels are their own slices, and so are the values of a y with few.

    Attributes
    ----------
    support_ : ndarray of shape (D,)
        A mask of the columns with a loading. Like any lasso tuned to predict, it holds idle ones.
    components_, directions_ : ndarray of shape (d, D)
        Orthonormal rows; and rows that give uncorrelated variates. An empty lasso gives 0.
    eigenvalues_ : ndarray
        Of Cov(E[X | Y]) for the standardised columns, one for each slice.
    n_slices_ : int

    References
    ----------
    Q. Lin, Z. Zhao and J. S. Liu (2019). Sparse sliced inverse regression via lasso. *JASA* 114,
    1726–1739.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(200, 300))
    >>> fit = LassoSIR().fit(X, np.exp(X[:, 3] + rng.normal(size=200) / 4))
    >>> int(fit.components_.argmax())
    3
    """

    abilities = Abilities(labels=True, candidate=False, nested=False, largest_d=2, sparse=True)

    def __init__(self, n_components: int = 1, n_slices: int = 10) -> None:
        self.n_components = n_components
        self.n_slices = n_slices

    def _fit(self, X: Array, y: Array, is_labels: bool) -> None:
        require_integer("n_slices", self.n_slices, 2)
        self._require_columns(X)
        Z, scales = standardised(np.array(X, dtype=float, order="F"))
        rows = sort_rows(Z, y, is_labels)
        ranges = cut_responses(rows, self.n_slices, "quantile")
        self.n_slices_ = len(ranges)
        if self.n_components_ >= len(ranges):
            raise TooManyComponentsError(
                f"n_components={self.n_components_}, but {len(ranges)} slices give only "
                f"{len(ranges) - 1} directions."
            )
        # With the slices' unit indicators H, Cov(E[Z | Y]) is ZᵀHHᵀZ / N.
        H = np.zeros((len(Z), len(ranges)))
        for h, (start, stop) in enumerate(ranges):
            H[rows.order[start:stop], h] = 1 / np.sqrt(stop - start)
        sums = H.T @ Z
        values, vectors = np.linalg.eigh(sums @ sums.T / len(Z))
        self.eigenvalues_, vectors = values[::-1], vectors[:, ::-1]
        count = min(self.n_components_, np.sum(values > ZERO_EIGENVALUE * values[-1]))
        # The slice means of a leading variate, up to a factor that no direction feels.
        responses = H @ vectors[:, :count]
        slopes = [_cross_validated_lasso(Z, response) for response in responses.T]
        self._store_loadings(np.reshape(slopes, (count, len(scales))) * scales, X)


def _cross_validated_lasso(Z: Array, response: Array) -> Array:
    """The slopes with the least RSS / (N - 1 - their number)², along a path of penalties."""
    n, response = len(Z), np.ascontiguousarray(response)
    best = last = np.zeros(Z.shape[1])
    least, penalty = response @ response / (n - 1) ** 2, np.abs(response @ Z).max() / n
    end = LEAST_PENALTY * penalty
    while penalty > end:
        penalties = penalty * STEP ** np.arange(1, STEPS + 1)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            options = {"coef_init": last.copy(), "tol": TOL, "precompute": False}
            path = lasso_path(Z, response, alphas=penalties, check_input=False, **options)[1]
        left = (n - 1 - np.count_nonzero(path, axis=0)).clip(1e-9)
        scores = np.sum((response[:, None] - Z @ path) ** 2, axis=0) / left**2
        if scores.min() < least:
            best, least = path[:, scores.argmin()], scores.min()
        if scores[-2:].min() > least:
            break
        last, penalty = path[:, -1], penalties[-1]
    return best
