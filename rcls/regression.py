"""Regression in the reduced space (section 4)."""

from math import ceil, log, sqrt
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.metrics import r2_score
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from rcls._engine.copies import copy_groups
from rcls._engine.outliers import wild_rows, without
from rcls.forward.mean import SmoothMean
from rcls.forward.refined import RefinedRCLS
from rcls.polynomial import PiecewisePolynomial, dyadic_level
from rcls.subspace import Array
from rcls.validation import numeric_response, require_integer, require_positive

LEAF = 32  # rows, among which the tree searches by brute force
NEIGHBOURS_AT_ONCE = 2**19  # of all the rows that are predicted together, to bound the memory


class NearestMean(RegressorMixin, BaseEstimator):
    """The mean y of the nearest rows. On few columns, scipy's tree is the faster to build."""

    def __init__(self, n_neighbors: int) -> None:
        self.n_neighbors = n_neighbors

    def fit(self, z: Array, y: Array) -> Self:
        """Keep the rows."""
        require_integer("n_neighbors", self.n_neighbors, 1, maximum=len(z))
        self.tree_, self.y_ = KDTree(z, LEAF, compact_nodes=False, balanced_tree=False), y.copy()
        return self

    def predict(self, z: Array) -> Array:
        """At each row."""
        near = self.tree_.query(z, self.n_neighbors)[1]
        return self.y_[near].reshape(len(z), -1).mean(axis=1)


class MultiIndexRegressor(RegressorMixin, BaseEstimator):
    """Reduce the dimension, then estimate the mean of y on the reduced coordinates.

    Parameters
    ----------
    reducer : transformer, default=None
        Estimates the index space. None means ``RefinedRCLS()``, with one direction.
    method : {"auto", "smooth", "knn", "polynomial"}, default="auto"
        "smooth" is a plane plus a cross-validated curve, in the directions that y needs. The next
        two are those of Theorems 11 and 14. "auto" is "smooth", unless `n_neighbors` is a number
        or `standardize` is False: then it is "knn".
    smoothness : float, default=1.0
        The Hölder exponent s of the link, for the last two. It sets k, l and the degree ⌈s⌉ - 1.
    n_neighbors : int or "auto", default="auto"
        "auto" is the k = N^(2s / (2s + d)) of Theorem 11, with s at most 1.
    level : int or "auto", default="auto"
        "auto" is the l of Theorem 14; see `PiecewisePolynomial`.
    subgaussian_norm : float, default=None
        ‖X‖_ψ₂. If given, polynomials vanish outside the radius R² = D ‖X‖²_ψ₂ log N of
        Theorem 14. None cuts nothing off, as Remark 15 allows for bounded X.
    clip : float, "auto" or None, default="auto"
        See `PiecewisePolynomial`.
    split : bool, default=False
        Fit the reducer on a random half of the rows and the link on the other half, as the
        theorems assume. Copies of a row stay together.
    standardize : bool, default=True
        Whiten the reduced coordinates, so that predictions do not depend on the units of X,
        and leave wild rows out of the link. False is the paper's estimator.
    random_state : int, RandomState or None, default=0
        Seeds the split.

    Attributes
    ----------
    reducer_, link_ : estimators
        The two fitted steps.
    outliers_ : ndarray of shape (N,)
        A mask of the wild rows, which the link left out.
    radius_ : float
        R, or infinity.

    References
    ----------
    T. Klock, A. Lanteri and S. Vigogna (2021). Estimating multi-index models with
    response-conditional least squares. *Electronic Journal of Statistics* 15, 589–629.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(2000, 5))
    >>> y = np.tanh(X[:, 0] - X[:, 1])
    >>> MultiIndexRegressor().fit(X[:1000], y[:1000]).score(X[1000:], y[1000:]) > 0.99
    True
    """

    def __init__(
        self,
        reducer: Any = None,
        method: str = "auto",
        smoothness: float = 1.0,
        n_neighbors: int | str = "auto",
        level: int | str = "auto",
        subgaussian_norm: float | None = None,
        clip: float | str | None = "auto",
        split: bool = False,
        standardize: bool = True,
        random_state: Any = 0,
    ) -> None:
        self.reducer = reducer
        self.method = method
        self.smoothness = smoothness
        self.n_neighbors = n_neighbors
        self.level = level
        self.subgaussian_norm = subgaussian_norm
        self.clip = clip
        self.split = split
        self.standardize = standardize
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit the reducer and then the link.

        Parameters
        ----------
        X : array-like of shape (N, D)
        y : array-like of shape (N,)

        Returns
        -------
        self
        """
        if self.method not in ("auto", "smooth", "knn", "polynomial"):
            raise ValueError(
                f"method must be 'auto', 'smooth', 'knn' or 'polynomial', not {self.method!r}."
            )
        require_positive("smoothness", self.smoothness)
        require_positive("subgaussian_norm", self.subgaussian_norm, None)
        require_integer("n_neighbors", self.n_neighbors, 1, or_auto=True)
        rows = validate_data(self, X, dtype=np.float64)
        response = numeric_response(y, len(rows))
        column_or_1d(np.asarray(y), warn=True)  # as scikit-learn's regressors do
        self.outliers_ = np.zeros(len(rows), dtype=bool)
        if self.standardize:
            self.outliers_ = wild_rows(rows, response)

        first, second = self._halves(rows, response)
        reducer = RefinedRCLS() if self.reducer is None else clone(self.reducer)
        self.reducer_ = reducer.fit(rows.take(first, axis=0), response[first])
        wild, wild_y = rows[self.outliers_], response[self.outliers_]
        second = second[~self.outliers_[second]]
        rows, response = rows.take(second, axis=0), response[second]

        self.radius_ = np.inf
        if self.method == "polynomial" and self.subgaussian_norm is not None:
            self.radius_ = self.subgaussian_norm * sqrt(rows.shape[1] * log(len(rows)))
        if (is_outside := self._is_outside(rows)).all():
            raise ValueError(f"No row lies within R = {self.radius_:.3g}: raise subgaussian_norm.")
        Z = self._reduce(rows)
        varies = [np.ptp(z) > 0 for z in Z.T]  # a sparse fit may lack some directions
        self._scaling = np.eye(Z.shape[1])[:, varies]
        if self.standardize:
            # Triangular, so that the first coordinate stays the leading direction.
            inverse = np.linalg.inv(np.linalg.qr((Z - Z.mean(axis=0)) @ self._scaling, mode="r"))
            self._scaling = self._scaling @ inverse * np.sign(inverse.diagonal()) * sqrt(len(Z))
        self.link_ = self._make_link(len(Z), self._scaling.shape[1])
        is_told = len(wild) and self._is_smooth
        others = [(self._reduce(wild) @ self._scaling, wild_y)] if is_told else []
        self.link_.fit(*without(is_outside, Z @ self._scaling, response), *others)
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Predict the response.

        Parameters
        ----------
        X : array-like of shape (N, D)

        Returns
        -------
        ndarray of shape (N,)
        """
        check_is_fitted(self, "link_")
        rows = validate_data(self, X, dtype=np.float64, reset=False)
        Z = self._reduce(rows) @ self._scaling
        step = 1 + NEIGHBOURS_AT_ONCE // getattr(self.link_, "n_neighbors", 1)
        values = np.hstack([self.link_.predict(Z[i : i + step]) for i in range(0, len(Z), step)])
        if self.method == "polynomial" and Z.size:
            values[self._is_outside(rows)] = self.link_.fill_
        return values

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The R² of `predict`.

        Parameters
        ----------
        X : array-like of shape (N, D)
        y : array-like of shape (N,)
        sample_weight : array-like of shape (N,), optional

        Returns
        -------
        float
        """
        predictions = self.predict(X)
        response = numeric_response(y, len(predictions))
        return float(r2_score(response, predictions, sample_weight=sample_weight))

    def _halves(self, rows: Array, response: Array) -> list[Array]:
        """The rows for the reducer, and those for the link."""
        if not self.split:
            return [np.arange(len(rows))] * 2
        groups = copy_groups(rows, response)
        order = check_random_state(self.random_state).permutation(groups.max() + 1)
        places = np.argsort(order)[groups]
        in_first = np.count_nonzero(places < len(order) / 2)
        return np.split(np.argsort(places, kind="stable"), [in_first])

    def _reduce(self, rows: Array) -> Array:
        if hasattr(self.reducer_, "abilities") and not self.standardize:
            return (rows - self.reducer_.mean_) @ self.reducer_.components_.T  # the paper's Â
        return np.asarray(self.reducer_.transform(rows))

    def _is_outside(self, rows: Array) -> Array:
        return np.einsum("ij,ij->i", rows, rows) > self.radius_**2

    @property
    def _is_smooth(self) -> bool:
        is_tuned = self.standardize and self.n_neighbors == "auto"
        return self.method == "smooth" or (self.method == "auto" and is_tuned)

    def _make_link(self, n: int, d: int) -> Any:
        if self._is_smooth or not d:
            return SmoothMean(self.n_features_in_)
        if self.method != "polynomial":
            s = min(self.smoothness, 1)
            k = (
                round(n ** (2 * s / (2 * s + d)))
                if self.n_neighbors == "auto"
                else self.n_neighbors
            )
            return NearestMean(int(k))
        level = self.level
        if level == "auto" and not self.standardize:
            level = dyadic_level(n, self.smoothness, d)
        return PiecewisePolynomial(ceil(self.smoothness) - 1, level, self.clip)
