"""Kernel dimension reduction (Fukumizu, Bach and Jordan, 2009)."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from rcls._engine.partitions import spread_evenly
from rcls._engine.whitening import whiten_in_order
from rcls.base import Abilities, Reducer
from rcls.forward.starts import smooth_starts
from rcls.kdr.kernels import response_factor
from rcls.kdr.stiefel import Problem
from rcls.subspace import Array, leading, polar
from rcls.validation import require_integer, require_positive

SCREENING_ROWS = 1000  # the starts compete on at least this many rows, and 50 for each column
START_ROWS = 200  # for the start from gradients, whose time is cubic in them
START_FUNCTIONS = 6  # of y, for the starts: the kernel's smoothest, since the rest are mostly noise


class KDR(Reducer):
    """Minimise Tr[K_Y (K_X^B + nεI)⁻¹] over matrices B with orthonormal columns.

    The kernel is exp(-‖·‖²/c). Both Gram matrices are low-rank factors, so time and memory are
    linear in n. The response may be a number, a vector or a class label.

    Parameters
    ----------
    n_components : int or "auto", default=1
        The dimension d. "auto" takes it from `select_dimension`.
    width_x : float or "auto", default="auto"
        c for the reduced predictors. "auto" is 4d times their mean variance.
    width_y : float or "auto", default="auto"
        c for the response, in its units. "auto" adds a wide kernel on y and a narrow one on its
        ranks. Class labels (strings, or a pandas categorical) always take the delta kernel.
    epsilon : float or "auto", default="auto"
        "auto" is 3e-4 (n/100)^(-1/4), which meets the conditions for consistency.
    whiten : bool, default=True
        Work in whitened coordinates, which makes the fit independent of units.
    max_iter : int, default=500
        L-BFGS steps for one start.
    tol : float, default=1e-5
        The largest entry allowed in the gradient of the objective's logarithm.

    Attributes
    ----------
    components_, directions_ : ndarray of shape (d, D)
        Orthonormal rows; and rows that give uncorrelated variates, the most predictive first.
    objective_ : float
    stop_reason_ : {"converged", "max_iter", "stalled"}
        Any but the first comes with a ConvergenceWarning.
    n_iter_, rank_ : int
        The steps of the last descent, and the rank of its Gram factor.
    width_x_, epsilon_ : float
        The values used.

    References
    ----------
    K. Fukumizu, F. R. Bach and M. I. Jordan (2009). Kernel dimension reduction in regression.
    *The Annals of Statistics* 37, 1871–1905.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(1000, 4))
    >>> int(KDR().fit(X, X[:, 2] ** 2 * rng.normal(size=1000)).components_.argmax())
    2
    """

    # The rank of the kernel's factor grows quickly with d.
    abilities = Abilities(labels=True, vectors=True, candidate=False, nested=False, largest_d=3)

    def __init__(
        self,
        n_components: int | str = 1,
        width_x: float | str = "auto",
        width_y: float | str = "auto",
        epsilon: float | str = "auto",
        whiten: bool = True,
        max_iter: int = 500,
        tol: float = 1e-5,
    ) -> None:
        self.n_components = n_components
        self.width_x: Any = width_x
        self.width_y: Any = width_y
        self.epsilon: Any = epsilon
        self.whiten = whiten
        self.max_iter = max_iter
        self.tol = tol

    def _fit(self, X: Array, y: Array, is_labels: bool) -> None:
        for name in ("width_x", "width_y", "epsilon"):
            require_positive(name, getattr(self, name), "auto")
        require_positive("tol", self.tol)
        require_integer("max_iter", self.max_iter, 1)
        Z, Y, whitening = whiten_in_order(X, y.reshape(len(y), -1))
        self._require_rank(whitening)
        n, d = len(Z), self.n_components_
        F = response_factor(Y, is_labels, None if self.width_y == "auto" else self.width_y)
        rows = spread_evenly(n, max(SCREENING_ROWS, 50 * Z.shape[1]))
        functions = F[:START_FUNCTIONS].T
        starts = smooth_starts(Z, functions / functions.std(axis=0), d, START_ROWS)
        if not self.whiten:
            Z, starts = Z @ whitening.inverse, [polar(whitening.matrix @ B) for B in starts]
            whitening = replace(whitening, maps=None, covariance=Z.T @ Z / n)
        self.width_x_ = 4 * d * float(np.mean(Z**2)) if self.width_x == "auto" else self.width_x
        self.epsilon_ = 3e-4 * (n / 100) ** -0.25 if self.epsilon == "auto" else self.epsilon
        problem = Problem(Z, F, self.width_x_, self.epsilon_)
        best = problem.descend(self._screen(problem, starts, rows), self.tol, self.max_iter, 1e-3)
        self.objective_, self.n_iter_, self.rank_ = best.objective, best.n_iter, best.rank
        self.stop_reason_ = best.reason
        if best.reason != "converged":
            message = f"KDR did not converge ({best.reason}). Raise max_iter or tol."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        self._store_directions(best.B @ _by_importance(problem, best.B), whitening)

    def _screen(self, problem: Problem, starts: list[Array], rows: Array) -> Array:
        """Descend roughly from every start on a subsample, and pick the best on all the rows."""
        F = problem.F[:, rows]
        small = replace(problem, X=problem.X[rows], F=F - F.mean(axis=1, keepdims=True))
        ends = [small.descend(B, max(self.tol, 1e-3), self.max_iter, 0.1) for B in starts]
        if len(rows) == len(problem.X):
            return min(ends, key=lambda end: end.objective).B
        candidates = [*starts, *(end.B for end in ends)]
        return min(candidates, key=lambda B: problem.log_objective(B, problem.landmarks(B, 1))[0])


def _by_importance(problem: Problem, B: Array) -> Array:
    """The rotation within the fitted space that orders it by mean squared gradient."""
    if B.shape[1] == 1:
        return np.ones((1, 1))
    landmarks = problem.landmarks(B, 1)
    Z = problem.X @ B
    K, coefficients, _ = landmarks.regress(Z, problem.F, problem.epsilon)
    # For each kernel ridge regression f of a row of F, a multiple of ∇f at every row.
    gradients = (
        K.T @ (c[:, None] * landmarks.points) - (c @ K)[:, None] * Z for c in coefficients.T
    )
    return leading(np.sum([G.T @ G for G in gradients], axis=0), B.shape[1])
