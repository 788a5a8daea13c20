"""An estimator that aims at the information bound. Ours; docs/refined-rcls.md derives it."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from rcls._engine.copies import distinct_rows
from rcls._engine.outliers import wild_rows, without
from rcls._engine.whitening import whiten_in_order
from rcls.base import Abilities, Reducer
from rcls.forward.predictor import IndexPredictor
from rcls.forward.search import by_importance, find_index
from rcls.inference.region import ConfidenceRegion, SamplingError
from rcls.inference.score import ScoreTest
from rcls.inference.summary import FitSummary
from rcls.plain import on_request
from rcls.subspace import Array
from rcls.validation import require_integer, require_positive, require_share

POORLY_DETERMINED = 0.5  # an estimated ‖P̂ - P‖_F, which is a typical angle of about 20°


class RefinedRCLS(Reducer, IndexPredictor):
    """Start from the cheap estimators, and move the index by the efficient score.

    It needs no tuning and no linearity condition, and finds directions that move the mean of y,
    its spread or its shape. Only simulation supports it. It takes at most 300 columns. A fit keeps
    its rows, from which it tests other spaces.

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
        Its own estimate of ‖P̂ - P‖_F, if d is right. Above about 0.5 it means only that some
        direction is poorly determined.
    standard_errors_ : ndarray of shape (d, D)
        Of `components_`, as estimates of their projections onto the true space. Where the units
        of X differ widely, one may be that at a fixed scale of its row, and so exceed 1.
    outliers_ : ndarray of shape (N,)
        A mask of the wild rows, which the fit left out.
    stop_reason_ : {"converged", "max_iter"}
        The second comes with a ConvergenceWarning.
    n_iter_ : int
    working_model_ : {"location-scale", "hurdle", "rank means"}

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

    abilities = Abilities(
        candidate=False, nested=False, largest_d=4, most_columns=300, tests="smooth fit"
    )

    def __init__(self, n_components: int | str = 1, max_iter: int = 100, tol: float = 0.15) -> None:
        self.n_components = n_components
        self.max_iter = max_iter
        self.tol = tol

    def _fit(self, X: Array, y: Array, is_labels: bool) -> None:
        require_integer("max_iter", self.max_iter, 1)
        require_positive("tol", self.tol)
        self.outliers_ = wild_rows(X, y)
        kept_X, kept_y = without(self.outliers_, X, y)
        distinct, counts = distinct_rows(kept_X, kept_y)
        Z, pairs, whitening = whiten_in_order(kept_X[distinct], np.c_[kept_y[distinct], counts])
        self._require_rank(whitening)
        response, counts = pairs.T
        fit, target = find_index(
            Z, response, whitening, self.n_components_, self.max_iter, self.tol, counts
        )
        self.n_iter_, self.stop_reason_ = fit.n_iter, "converged" if fit.converged else "max_iter"
        self.working_model_ = target.name
        if not fit.converged:
            message = "RefinedRCLS did not converge. Lower n_components, or raise max_iter or tol."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)

        self._store_directions(fit.B @ by_importance(fit), whitening)
        self._store_mean(X, y, self.n_components_, whitening.rank)
        if len(Z) < len(X):
            self._standardise(X)
        test = ScoreTest(
            Z, response, whitening, target, fit.B, fit.design.basis, self.max_iter, self.tol
        )
        self._error = SamplingError(test, fit.complement, fit.equations.covariance)

    @on_request
    def error_estimate_(self) -> float:
        """Its own estimate of ‖P̂ - P‖_F. The first reading probes the region with a few fits."""
        return self._error.expected_distance()

    @on_request
    def standard_errors_(self) -> Array:
        """Those of `components_`."""
        return self._error.standard_errors(self.components_)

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
        return ConfidenceRegion(level, self._error)

    def summary(self, alpha: float = 0.05) -> FitSummary:
        """The loadings by column name, with standard errors and intervals.

        A t of exactly ±3.5 is a bound: the column is significant, but noise in another
        blurs the size of its loading.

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
        rows, wild, used = len(self.outliers_), self.outliers_.sum(), len(self._error.test.Z)
        facts = {
            "RefinedRCLS": f"d = {self.n_components_}, {self.working_model_}, {self.stop_reason_}",
            "Rows used": f"{rows - wild:,} of {rows:,}, with {wild:,} left out as outliers",
            "Estimated distance from the true space": f"{self.error_estimate_:.3g}",
        }
        if copies := rows - wild - used:
            facts["Copies of other rows"] = f"{copies:,}, which count once in the tests"
        if not self._error.is_determined or self.error_estimate_ > POORLY_DETERMINED:
            facts["Warning"] = (
                "the data do not determine this space well. Its confidence region is wide, and "
                "the intervals below are rough."
            )
        names = getattr(self, "feature_names_in_", [f"x{j}" for j in range(self.n_features_in_)])
        if (is_constant := self._error.test.whitening.is_constant).any():
            facts["Constant in the rows used"] = ", ".join(np.compress(is_constant, names))
        return FitSummary.of(facts, names, self.components_, self.standard_errors_, alpha)
