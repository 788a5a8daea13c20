"""Inverse methods that need no slices. Z is the whitened X, with its rows sorted by y."""

import numpy as np

from rcls._engine.whitening import whiten_in_order
from rcls.base import Reducer
from rcls.subspace import Array
from rcls.validation import require_positive


class CUME(Reducer):
    """Cumulative mean estimation (Zhu, Zhu and Feng, 2010): E m(Y)m(Y)ᵀ, m(t) = E[Z; Y ≤ t].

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
    L.-P. Zhu, L.-X. Zhu and Z.-H. Feng (2010). Dimension reduction in regressions through
    cumulative slicing estimation. *JASA* 105, 1455–1466.
    """

    def __init__(self, n_components: int | str = 1) -> None:
        self.n_components = n_components

    def _fit(self, X: Array, y: Array, is_labels: bool) -> None:
        Z, y, whitening = whiten_in_order(X, y)
        m = np.cumsum(Z, axis=0)[np.searchsorted(y, y, "right") - 1] / len(y)
        self._decompose(m.T @ m / len(y), whitening)


class SCR(Reducer):
    """Simple contour regression (Li, Zha and Chiaromonte, 2005).

    The directions are those in which pairs of rows with close responses differ least: the last
    eigenvectors of K = E[(Z - Z')(Z - Z')ᵀ | ``|Y - Y'|`` ≤ c]. The candidate matrix is 2I - K,
    shifted to be positive. Sums over the sorted rows stand in for the pairs, so time is N log N.

    Parameters
    ----------
    n_components : int or "auto", default=1
        The dimension d. "auto" takes it from `select_dimension`.
    share : float, default=0.05
        c is the least distance that admits this share of all pairs.

    Attributes
    ----------
    components_, directions_ : ndarray of shape (d, D)
        Orthonormal rows; and rows that give uncorrelated variates, the strongest first.
    candidate_matrix_, eigenvalues_ : ndarray
        In the coordinates ``(X - mean_) @ whitening_``, largest eigenvalue first.

    References
    ----------
    B. Li, H. Zha and F. Chiaromonte (2005). Contour regression: a general approach to dimension
    reduction. *The Annals of Statistics* 33, 1580–1616.
    """

    def __init__(self, n_components: int | str = 1, share: float = 0.05) -> None:
        self.n_components = n_components
        self.share = share

    def _fit(self, X: Array, y: Array, is_labels: bool) -> None:
        require_positive("share", self.share)
        if self.share >= 1:
            raise ValueError(f"share must be below 1, not {self.share}.")
        Z, y, whitening = whiten_in_order(X, y)
        first, last = np.arange(len(y)), _last_partners(y, self.share)
        later = last - first
        earlier = first - np.searchsorted(last, first)
        sums = np.cumsum(Z, axis=0)
        cross = Z.T @ (sums[last] - sums)
        K = ((Z.T * (earlier + later)) @ Z - cross - cross.T) / later.sum()
        top = max(2, np.linalg.eigvalsh(K)[-1] + 1e-6)
        self._decompose(top * np.eye(len(K)) - K, whitening)


def _last_partners(y: Array, share: float) -> Array:
    """For each row, the last one within c of it. c is found by bisection."""
    y, n = y - y[len(y) // 2], len(y)
    low, high = 0.0, y[-1] - y[0]
    for _ in range(50):
        c = (low + high) / 2
        pairs = np.sum(np.searchsorted(y, y + c, "right") - 1 - np.arange(n))
        low, high = (low, c) if pairs >= share * n * (n - 1) / 2 else (c, high)
    return np.searchsorted(y, y + high * (1 + 1e-9), "right") - 1  # rounding splits no equal gaps
