"""Methods built on the mean Hessian. Z is the whitened X."""

import numpy as np

from rcls._engine.whitening import whiten_rows
from rcls.base import Reducer
from rcls.subspace import Array


class PHD(Reducer):
    """Principal Hessian directions (Li, 1992): the eigenvectors of E[(Y - EY) ZZᵀ].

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
    directions_ : ndarray of shape (d, D)
        The same span, as rows that give uncorrelated variates of variance 1, strongest first.
    candidate_matrix_, eigenvalues_ : ndarray
        In the coordinates ``(X - mean_) @ whitening_``. The eigenvalues keep their signs, and
        are ordered by size.

    References
    ----------
    K.-C. Li (1992). On principal Hessian directions for data visualization and dimension reduction.
    *JASA* 87, 1025–1039.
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


class IHT(Reducer):
    """Iterative Hessian transformation (Cook and Li, 2002): the span of b, Hb, H²b, ...

    b = E[YZ] and H = E[YZZᵀ], for standardised Y. If ‖H‖ > 1, H is scaled to 1, or its powers
    would swamp b.

    Parameters
    ----------
    n_components : int or "auto", default=1
        The dimension d. "auto" takes it from `select_dimension`.

    Attributes
    ----------
    components_, directions_ : ndarray of shape (d, D)
        Orthonormal rows; and rows that give uncorrelated variates, the strongest first.
    candidate_matrix_, eigenvalues_ : ndarray
        In the coordinates ``(X - mean_) @ whitening_``, largest eigenvalue first.

    References
    ----------
    R. D. Cook and B. Li (2002). Dimension reduction for conditional mean in regression.
    *The Annals of Statistics* 30, 455–474.
    """

    def __init__(self, n_components: int | str = 1) -> None:
        self.n_components = n_components

    def _fit(self, X: Array, y: Array, is_labels: bool) -> None:
        Z, whitening = whiten_rows(X)
        y = (y - y.mean()) / y.std()
        H = (Z.T * y) @ Z / len(Z)
        H /= max(1, np.linalg.norm(H, 2))
        vectors = [Z.T @ y / len(Z)]
        while len(vectors) < len(H):
            vectors.append(H @ vectors[-1])
        self._decompose(np.transpose(vectors) @ vectors, whitening)
