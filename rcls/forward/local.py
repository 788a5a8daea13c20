"""OPG and MAVE, which fit a plane around every row (Xia, Tong, Li and Zhu, 2002)."""

from collections.abc import Iterator

import numpy as np

from rcls._engine.partitions import cut_responses, sort_rows, spread_evenly
from rcls._engine.whitening import whiten_in_order
from rcls.base import Abilities, Reducer
from rcls.metrics import subspace_distance
from rcls.subspace import Array, leading, polar
from rcls.validation import require_integer, require_positive

RIDGE = 0.01  # per effective neighbour
HALF_WEIGHT = 50  # effective neighbours, with which a plane counts half in MAVE
WIDE = 0.7  # the first bandwidth, for distances whose mean square is 2
BLOCK = 200  # points whose weights are held at once
WIDER = 1.15  # than the normal reference bandwidth, since slopes need more rows than means
ROUNDS = 8  # of OPG, over which its kernel narrows
START_ROWS, START_ROWS_PER_COLUMN = 1000, 50  # on which OPG finds the start of MAVE
DAMPING = 1e-9  # relative, of MAVE's move, which leaves B alone where the planes are flat
TINY = np.finfo(float).tiny


def kernel_weights(U: Array) -> Iterator[tuple[slice, Array]]:
    """For blocks of points j: exp(-‖uᵢ - uⱼ‖²/2) over all rows i, scaled to a sum of 1."""
    half = np.sum(U**2, axis=1) / 2
    left, right = np.c_[U, -half, np.ones(len(U))], np.c_[U, np.ones(len(U)), -half].T
    for start in range(0, len(U), BLOCK):
        block = slice(start, start + BLOCK)
        W = left[block] @ right
        np.exp(W, out=W)  # in place, since new arrays of this size cost more than the arithmetic
        W /= W.sum(axis=1, keepdims=True)
        yield block, W


def neighbours(W: Array) -> Array:
    """The effective number of rows behind each row of weights."""
    return 1 / np.einsum("ij,ij->i", W, W)


def local_slopes(X: Array, Y: Array, U: Array) -> Array:
    """The slope of Y on X around each row, weighted by the kernel in U: (n, D, responses)."""
    (n, D), slopes = X.shape, []
    upper = np.triu_indices(D)
    ends = np.cumsum([len(upper[0]), D, Y.shape[1]])
    terms = np.empty((ends[-1] + D * Y.shape[1], n))  # filled in place, as the largest array by far
    for a, column in enumerate(X.T):
        terms[np.flatnonzero(upper[0] == a)] = column * X.T[a:]
    terms[ends[0] :] = np.hstack([X, Y, _outer(X, Y).reshape(n, -1)]).T
    for _, W in kernel_weights(U):
        products, x, y, xy = np.split(W @ terms.T, ends, axis=1)
        xx, xy = np.empty((len(W), D, D)), xy.reshape(len(W), D, -1)
        xx[:, *upper] = xx[:, *upper[::-1]] = products
        # The ridge flattens the plane of a point that has hardly any neighbours.
        ridge = np.eye(D) * (RIDGE / neighbours(W))[:, None, None]
        slopes.append(np.linalg.solve(xx - _outer(x, x) + ridge, xy - _outer(x, y)))
    return np.concatenate(slopes)


def _outer(a: Array, b: Array) -> Array:
    return a[:, :, None] * b[:, None]


def bandwidth(n: int, d: int) -> float:
    """The normal reference rule, widened."""
    return WIDER * (4 / (d + 2) / n) ** (1 / (d + 4))


def outer_product_of_gradients(Z: Array, Y: Array, d: int, rounds: int) -> Array:
    """The mean of ∇g ∇gᵀ. Round by round, the kernel narrows and turns towards its eigenvectors.

    No neighbourhood spans the jump of a strong dummy, so there a slope is that of the linear trend.
    """
    trend = np.linalg.lstsq(Z, Y, rcond=None)[0]
    (n, D), metric = Z.shape, np.eye(Z.shape[1]) / np.sqrt(Z.shape[1])
    for h in np.geomspace(max(WIDE, bandwidth(n, d)), bandwidth(n, d), rounds):
        slopes = trend + local_slopes(Z, Y - Z @ trend, Z @ metric / h)
        G = slopes.transpose(0, 2, 1).reshape(-1, D)
        M = G.T @ G / n
        values, axes = np.linalg.eigh(M)
        metric = axes * np.sqrt(np.minimum(values.clip(0) / max(values[-d], TINY), 1))
        metric *= np.sqrt(d) / np.linalg.norm(metric)
    return M


def mave_step(Z: Array, Y: Array, B: Array, h: float) -> Array:
    """Fit the planes given B, then the B that minimises Σ ρⱼ wᵢⱼ (yᵢ - aⱼ - bⱼᵀBᵀ(xᵢ - xⱼ))².

    ρⱼ trims the planes that have few neighbours, whose slopes are mostly noise.
    """
    (n, D), d, U = Z.shape, B.shape[1], Z @ B / h
    b = local_slopes(Z @ B, Y, U)
    bb = (b @ b.transpose(0, 2, 1)).reshape(n, -1)
    # Σⱼ Covⱼ(x, x) ⊗ bⱼbⱼᵀ and Σⱼ Covⱼ(x, y) bⱼᵀ, with each sum over j taken first.
    x, y, pooled = np.empty_like(Z), np.empty_like(Y), np.zeros((n, d * d + b[0].size))
    for block, W in kernel_weights(U):
        x[block], y[block] = W @ Z, W @ Y
        rho = 1 / (1 + HALF_WEIGHT / neighbours(W))
        b[block] *= rho[:, None, None]
        bb[block] *= rho[:, None]
        pooled += W.T @ np.hstack([bb[block], b[block].reshape(len(W), -1)])
    left = Z.T @ _outer(Z, pooled[:, : d * d]).reshape(n, -1) - x.T @ _outer(x, bb).reshape(n, -1)
    left = left.reshape(D, D, d, d).transpose(0, 2, 1, 3).reshape(D * d, D * d)
    right = Z.T @ np.einsum("iak,ik->ia", pooled[:, d * d :].reshape(b.shape), Y)
    right -= x.T @ np.einsum("jak,jk->ja", b, y)
    damping = DAMPING * np.trace(left) * np.eye(D * d) + TINY
    return polar(
        B + np.linalg.solve(left + damping, right.ravel() - left @ B.ravel()).reshape(D, d)
    )


class OPG(Reducer):
    """The outer product of gradients, refined (Xia, Tong, Li and Zhu, 2002).

    It estimates the directions of the mean of y. Its time is quadratic, so it takes at most
    10,000 rows and 100 columns.

    Parameters
    ----------
    n_components : int or "auto", default=1
        The dimension d. "auto" takes it from `select_dimension`.
    n_rounds : int, default=8
        Rounds of local linear fits, each with a narrower kernel.

    Attributes
    ----------
    components_, directions_ : ndarray of shape (d, D)
        Orthonormal rows; and rows that give uncorrelated variates, the strongest first.
    candidate_matrix_, eigenvalues_ : ndarray
        In the coordinates ``(X - mean_) @ whitening_``.

    References
    ----------
    Y. Xia, H. Tong, W. K. Li and L.-X. Zhu (2002). An adaptive estimation of dimension reduction
    space. *Journal of the Royal Statistical Society B* 64, 363–410.
    """

    abilities = Abilities(
        candidate=False, nested=False, largest_d=4, largest_n=10_000, most_columns=100
    )

    def __init__(self, n_components: int | str = 1, n_rounds: int = ROUNDS) -> None:
        self.n_components = n_components
        self.n_rounds = n_rounds

    def _fit(self, X: Array, y: Array, is_labels: bool) -> None:
        require_integer("n_rounds", self.n_rounds, 1)
        Z, y, whitening = whiten_in_order(X, y)
        self._require_rank(whitening)
        Y = (y[:, None] - y.mean()) / y.std()
        M = outer_product_of_gradients(Z, Y, self.n_components_, self.n_rounds)
        self._decompose(M, whitening)


class MAVE(Reducer):
    """Minimum average variance estimation (Xia, Tong, Li and Zhu, 2002), started from OPG.

    Rows with few neighbours are trimmed smoothly. Its time is quadratic, so it takes at most
    10,000 rows and 100 columns.

    Parameters
    ----------
    n_components : int or "auto", default=1
        The dimension d. "auto" takes it from `select_dimension`.
    n_slices : int, optional
        By default it finds the directions of the mean of y. With slices it regresses the
        standardised indicators of y below each edge, and finds the central space (after Wang and
        Xia, 2008). Twenty slices serve well.
    max_iter : int, default=30
    tol : float, default=2e-3
        It stops once a step moves the projection by less.

    Attributes
    ----------
    components_, directions_ : ndarray of shape (d, D)
        Orthonormal rows; and rows that give uncorrelated variates, the strongest first.
    n_iter_ : int

    References
    ----------
    Y. Xia, H. Tong, W. K. Li and L.-X. Zhu (2002). An adaptive estimation of dimension reduction
    space. *Journal of the Royal Statistical Society B* 64, 363–410.

    H. Wang and Y. Xia (2008). Sliced regression for dimension reduction. *JASA* 103, 811–821.
    """

    abilities = OPG.abilities

    def __init__(
        self,
        n_components: int | str = 1,
        n_slices: int | None = None,
        max_iter: int = 30,
        tol: float = 2e-3,
    ) -> None:
        self.n_components = n_components
        self.n_slices = n_slices
        self.max_iter = max_iter
        self.tol = tol

    def _fit(self, X: Array, y: Array, is_labels: bool) -> None:
        require_integer("max_iter", self.max_iter, 1)
        require_positive("tol", self.tol)
        Z, y, whitening = whiten_in_order(X, y)
        self._require_rank(whitening)
        Y, d, h = self._responses(y), self.n_components_, bandwidth(len(y), self.n_components_)
        few = spread_evenly(len(y), max(START_ROWS, START_ROWS_PER_COLUMN * Z.shape[1]))
        B = leading(outer_product_of_gradients(Z[few], Y[few], d, ROUNDS), d)
        for self.n_iter_ in range(1, self.max_iter + 1):  # noqa: B020
            B, previous = mave_step(Z, Y, B, h), B
            if subspace_distance(B.T, previous.T) < self.tol:
                break
        G = local_slopes(Z @ B, Y, Z @ B / h).transpose(0, 2, 1).reshape(-1, d)
        self._store_directions(B @ leading(G.T @ G, d), whitening)

    def _responses(self, y: Array) -> Array:
        """y, or its indicators. Equal variances let the tails, where the spread shows, count."""
        Y = y[:, None]
        if self.n_slices is not None:
            require_integer("n_slices", self.n_slices, 2)
            ranges = cut_responses(sort_rows(y, y), self.n_slices, "quantile")
            Y = np.arange(len(y))[:, None] < ranges[1:, 0]
        return (Y - Y.mean(axis=0)) / Y.std(axis=0)
