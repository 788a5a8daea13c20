"""Low-rank factors of Gram matrices for the kernel exp(-‖·‖²/c), and the objective of KDR."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular
from scipy.spatial.distance import cdist, pdist
from scipy.stats import rankdata

from rcls.subspace import Array

MAX_RANK = 400  # of any factor, which keeps memory linear in n
MAX_RESPONSE_RANK = 100


def incomplete_cholesky(
    Z: Array, width: float, tolerance: float, max_rank: int = MAX_RANK
) -> tuple[Array, list[int]]:
    """G with GᵀG ≈ K, and its pivots. It stops once diag(K - GᵀG) averages below `tolerance`."""
    n, columns = len(Z), np.ascontiguousarray(Z.T)
    G, residual = np.empty((min(n, max_rank), n)), np.ones(n)
    pivots: list[int] = []
    for k in range(len(G)):
        pivot = int(residual.argmax())
        if k and residual.sum() <= n * max(tolerance, 1e-12):
            break
        gaps = columns - columns[:, pivot, None]
        row = np.exp(np.einsum("ij,ij->j", gaps, gaps) / -width) - G[:k, pivot] @ G[:k]
        G[k] = row / np.sqrt(residual[pivot])
        residual -= G[k] ** 2
        pivots.append(pivot)
    return G[: len(pivots)], pivots


def _centred_factor(Y: Array, width: float) -> Array:
    G = incomplete_cholesky(Y, width, 1e-7, MAX_RESPONSE_RANK)[0]
    return G - G.mean(axis=1, keepdims=True)


def _median_square_distance(Y: Array) -> float:
    """Among distinct pairs of at most 100 rows, spread evenly over the sorted responses."""
    distances = pdist(
        Y[np.linspace(0, len(Y) - 1, min(len(Y), 100)).round().astype(int)], "sqeuclidean"
    )
    return float(np.median(distances[distances > 0]))


def response_factor(Y: Array, is_labels: bool, width: float | None = None) -> Array:
    """F with FᵀF ≈ the centred K_Y. Its rows are orthogonal, the longest first.

    By default K_Y is a wide Gaussian on y, which sees the mean, plus half a narrow one on the
    ranks of y, which sees the rest of the law whatever its tails. For that, sort the rows of Y.
    """
    if is_labels:
        if Y.max() >= MAX_RANK:
            raise ValueError(f"y has {int(Y.max()) + 1} classes, and KDR takes at most {MAX_RANK}.")
        F = (np.arange(Y.max() + 1)[:, None] == Y.T).astype(float)
        F -= F.mean(axis=1, keepdims=True)
    elif width is not None:
        F = _centred_factor(Y, width)
    else:
        Y = Y[:, np.ptp(Y, axis=0) > 0]
        parts = []
        for values, factor, share in [
            ((Y - Y[0]) / Y.std(axis=0), 16, 1),
            (rankdata(Y, axis=0), 0.5, 0.5),
        ]:
            part = _centred_factor(values, factor * _median_square_distance(values))
            parts.append(part * np.sqrt(share) / np.linalg.norm(part))
        F = np.vstack(parts)
    strengths, axes = np.linalg.eigh(F @ F.T)
    if strengths[-1] <= 0:
        raise ValueError("width_y is so wide that the kernel on y is constant.")
    return axes[:, strengths > 1e-7 * strengths[-1]][:, ::-1].T @ F


@dataclass(frozen=True)
class Landmarks:
    """A Nyström approximation of the Gram matrix, exact enough near the points it was made for.

    It never exceeds the Gram matrix, so its objective is a smooth upper bound on the true one.
    """

    points: Array
    inverse_root: Array
    width: float

    @classmethod
    def choose(
        cls, Z: Array, width: float, tolerance: float, max_rank: int = MAX_RANK
    ) -> "Landmarks":
        """Take the pivots of the incomplete Cholesky factor."""
        G, pivots = incomplete_cholesky(Z, width, tolerance, max_rank)
        inverse = solve_triangular(G[:, pivots].T, np.eye(len(G)), lower=True, check_finite=False)
        return cls(Z[pivots], inverse, width)

    def regress(self, Z: Array, F: Array, epsilon: float) -> tuple[Array, Array, Array]:
        """Kernel ridge regression of each row of F on Z: kernel values, coefficients, residuals."""
        K = cdist(self.points, Z, "sqeuclidean")
        np.exp(np.multiply(K, -1 / self.width, out=K), out=K)
        G = self.inverse_root @ K
        G -= G.mean(axis=1, keepdims=True)
        weights = np.linalg.solve(G @ G.T + len(Z) * epsilon * np.eye(len(G)), G @ F.T)
        return K, self.inverse_root.T @ weights, F - weights.T @ G

    def objective(self, Z: Array, F: Array, epsilon: float) -> tuple[float, Array]:
        """Tr[K_Y (K_Z + nεI)⁻¹] and its gradient in Z.

        nε times the trace is the least penalised loss of that regression, so the gradient
        may hold the coefficients fixed.
        """
        K, coefficients, residuals = self.regress(Z, F, epsilon)
        K *= coefficients @ residuals
        gradient = 4 / self.width * (K.sum(axis=0)[:, None] * Z - K.T @ self.points)
        return float(np.vdot(F, residuals)) / (len(Z) * epsilon), gradient / (len(Z) * epsilon)


def tolerance_for(epsilon: float, accuracy: float = 1e-3) -> float:
    """What a factor may miss of each diagonal entry: little beside the ridge, and beside 1."""
    return accuracy * min(epsilon, 3e-4)


def low_rank_objective(Z: Array, F: Array, width: float, epsilon: float) -> float:
    """Tr[K_Y (K_Z + nεI)⁻¹] for reduced predictors Z and a `response_factor` F."""
    return Landmarks.choose(Z, width, tolerance_for(epsilon)).objective(Z, F, epsilon)[0]
