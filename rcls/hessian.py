"""Principal Hessian directions (Li, 1992)."""

from rcls._engine.whitening import whiten_rows
from rcls.base import Reducer
from rcls.subspace import Array


class PHD(Reducer):
    """Principal Hessian directions: the eigenvectors of E[(Y - EY) ZZᵀ], for whitened X.

    Parameters
    ----------
    n_components : int or "auto", default=1
        The dimension d. "auto" takes it from `select_dimension`.
    residuals : bool, default=False
        Use the residuals of the linear regression on X in place of Y - EY.

    Attributes
    ----------
    components_ : ndarray of shape (d, D)
        Orthonormal rows in the coordinates of X, each with its largest entry positive.
    candidate_matrix_, eigenvalues_ : ndarray
        In the coordinates ``(X - mean_) @ whitening_``. The eigenvalues keep their signs, and
        are ordered by size.
    """

    def __init__(self, n_components: int | str = 1, residuals: bool = False) -> None:
        self.n_components = n_components
        self.residuals = residuals

    def _fit(self, X: Array, y: Array, is_labels: bool) -> None:
        Z, whitening = whiten_rows(X)
        weight = centred = y - y.mean()
        if self.residuals:
            weight = centred - Z @ (Z.T @ centred / len(Z))
            if weight @ weight < 1e-24 * (centred @ centred):
                raise ValueError("y is exactly linear in X, so its residuals have no direction.")
        self._decompose((Z.T * weight) @ Z / len(Z), whitening)
