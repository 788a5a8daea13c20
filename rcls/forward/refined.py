"""An estimator that aims at the information bound. Ours; docs/refined-rcls.md derives it."""

import warnings

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_is_fitted, validate_data

from rcls._engine.outliers import pulled_in, tame_rows
from rcls._engine.sampling_error import expected_error
from rcls._engine.whitening import whiten_in_order
from rcls.base import Abilities, Reducer
from rcls.forward.descent import Fit
from rcls.forward.links import LocationScale, robust_units
from rcls.forward.search import by_importance, find_index
from rcls.forward.smoother import Ridge
from rcls.inference.region import ConfidenceRegion, SamplingError
from rcls.inference.summary import FitSummary
from rcls.subspace import Array
from rcls.validation import encode_response, require_integer, require_positive, require_share


class RefinedRCLS(Reducer):
    """Start from the cheap estimators, and move the index by the efficient score.

    It needs no tuning and no linearity condition, and finds directions that move the mean of y,
    its spread or its shape. Only simulation supports it.

    Parameters
    ----------
    n_components : int or "auto", default=1
        The dimension d. "auto" takes it from `select_dimension`.
    max_iter : int, default=100
        Steps of the last descent.
    tol : float, default=0.15
        It stops at a step that is this share of the sampling error.

    Attributes
    ----------
    components_, directions_ : ndarray of shape (d, D)
        Orthonormal rows; and rows that give uncorrelated variates, the best determined first.
    error_estimate_ : float
        Its own estimate of ‖P̂ - P‖_F, if d is right. Above about 0.3 it means only that some
        direction is poorly determined.
    standard_errors_ : ndarray of shape (d, D)
        Of `components_`, as estimates of their projections onto the true space.
    stop_reason_ : {"converged", "max_iter"}
        The second comes with a ConvergenceWarning.
    n_iter_ : int
    working_model_ : {"location-scale", "rank means"}

    References
    ----------
    The method is this project's, and the manual derives it. It builds on:

    T. Klock, A. Lanteri and S. Vigogna (2021). Estimating multi-index models with
    response-conditional least squares. *Electronic Journal of Statistics* 15, 589–629.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(500, 4))
    >>> y = X[:, 0] ** 2 + np.exp(X[:, 1]) * rng.normal(size=500) / 4
    >>> bool(abs(RefinedRCLS(2).fit(X, y).components_[:, 2:]).max() < 0.1)
    True
    """

    abilities = Abilities(candidate=False, nested=False, largest_d=4, tests="smooth fit")

    def __init__(self, n_components: int | str = 1, max_iter: int = 100, tol: float = 0.15) -> None:
        self.n_components = n_components
        self.max_iter = max_iter
        self.tol = tol

    def _fit(self, X: Array, y: Array, is_labels: bool) -> None:
        require_integer("max_iter", self.max_iter, 1)
        require_positive("tol", self.tol)
        tame = tame_rows(X, y)
        Z, y, whitening = whiten_in_order(X[tame], y[tame])
        self._require_rank(whitening)
        fit, rows = find_index(Z, y, self.n_components_, self.max_iter, self.tol)
        self.n_iter_, self.stop_reason_ = fit.n_iter, "converged" if fit.converged else "max_iter"
        self.working_model_ = (
            "location-scale" if isinstance(fit.link, LocationScale) else "rank means"
        )
        if not fit.converged:
            message = "RefinedRCLS did not converge. Lower n_components, or raise max_iter or tol."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        A, turn = whitening.matrix @ fit.B, by_importance(fit)
        self._store_directions(fit.B @ turn, whitening)
        self._restandardise(X, tame)
        self.error_estimate_ = expected_error(A @ turn, whitening.matrix @ fit.error_factor @ turn)
        self._sampling_error, self._n_rows = SamplingError.of(fit, whitening), (len(Z), len(X))
        self.standard_errors_ = self._sampling_error.standard_errors(self.components_)
        self._origin, self._to_index = whitening.mean, A
        self._fit_mean(fit, y, rows)

    def _fit_mean(self, fit: Fit, y: Array, rows: Array) -> None:
        """E[y | z], with only wild residuals pulled in, so that skewed noise leaves no bias."""
        design, (self._centre, self._unit) = fit.design, robust_units(y)
        target, weights = (y[rows, None] - self._centre) / self._unit, np.ones(len(rows))
        if isinstance(fit.link, LocationScale):
            centre, scale = fit.link.mean.values(design), fit.link.scale(design)
            target, weights = (
                centre + scale * pulled_in((target - centre) / scale),
                scale[:, 0] ** -2,
            )
        else:
            pilot = Ridge(design.features, weights).fit(pulled_in(target))[0].values(design)
            target = pilot + pulled_in(target - pilot)
        self._basis, self._mean = design.basis, Ridge(design.features, weights).fit(target)[0]
        self._index_range = design.z.min(axis=0), design.z.max(axis=0)
        self._response_range = y.min(), y.max()

    def confidence_region(self, level: float = 0.95) -> ConfidenceRegion:
        """A region that holds the true index space with this probability, if d is right.

        Parameters
        ----------
        level : float, default=0.95

        Returns
        -------
        ConfidenceRegion
            With ``contains(rows)`` and ``pvalue(rows)``.
        """
        check_is_fitted(self, "components_")
        require_share("level", level)
        return ConfidenceRegion(level, self._sampling_error)

    def summary(self, alpha: float = 0.05) -> FitSummary:
        """The loadings by column name, with standard errors and intervals.

        Parameters
        ----------
        alpha : float, default=0.05
            Each interval misses with this probability.

        Returns
        -------
        FitSummary
        """
        check_is_fitted(self, "components_")
        require_share("alpha", alpha)
        names = getattr(self, "feature_names_in_", [f"x{j}" for j in range(self.n_features_in_)])
        facts = {
            "RefinedRCLS": f"d = {self.n_components_}, {self.working_model_}, {self.stop_reason_}",
            "Rows used": "{:,} of {:,}".format(*self._n_rows),
            "Estimated distance from the true space": f"{self.error_estimate_:.3g}",
        }
        errors, df = self.standard_errors_, self._sampling_error.df
        return FitSummary.of(facts, names, self.components_, errors, df, alpha)

    def predict(self, X: ArrayLike) -> Array:
        """Predict the mean of y. Beyond the range of the training rows it stays level.

        Parameters
        ----------
        X : array-like of shape (N, D)

        Returns
        -------
        ndarray of shape (N,)
            For two classes, the probability of the later one.
        """
        check_is_fitted(self, "components_")
        rows = validate_data(self, X, reset=False)
        z = np.clip((rows - self._origin) @ self._to_index, *self._index_range)
        blocks = np.array_split(z, 1 + len(z) // 2000)
        values = np.vstack([self._mean.values(self._basis.at(block)) for block in blocks])[:, 0]
        return np.clip(self._centre + self._unit * values, *self._response_range)

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """The R² of `predict`.

        Parameters
        ----------
        X : array-like of shape (N, D)
        y : array-like of shape (N,)

        Returns
        -------
        float
        """
        predictions = self.predict(X)
        return float(r2_score(encode_response(y, len(predictions), vector=False)[0], predictions))
