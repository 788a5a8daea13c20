"""Covariance operators of kernels, on laws where they can be computed without sampling."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.spatial.distance import cdist

from rcls.subspace import Array

Kernel = Callable[[Array], Array]  # from points, as rows, to their Gram matrix

# X is uniform on {-1, 0, 1}², and X₁ moves the variance of Y ∈ {-1, 0, 1} but not its mean.
X_POINTS = np.array(list(product([-1.0, 0, 1], repeat=2)))
LATTICE_ANGLES = np.array([0, np.arctan(0.5), np.pi / 4, np.arctan(2), np.pi / 2, 3 * np.pi / 4])
Y_POINTS = np.array([[-1.0], [0], [1]])
JOINT = np.repeat([[0.1, 0.8, 0.1], [0.4, 0.2, 0.4], [0.2, 0.6, 0.2]], 3, axis=0) / 9


def gaussian(points: Array) -> Array:
    """exp(-‖x - x'‖²)."""
    return np.exp(-cdist(points, points, "sqeuclidean"))


def linear(points: Array) -> Array:
    """x·x'. It is not characteristic."""
    return points @ points.T


def delta(points: Array) -> Array:
    """1 where the points coincide. It is characteristic, but not continuous."""
    return (cdist(points, points) < 1e-12).astype(float)


def projected(angle: float) -> Array:
    """BᵀX for the direction B at an angle, in radians, from e₁."""
    return X_POINTS @ np.array([[np.cos(angle)], [np.sin(angle)]])


def features(gram: Array) -> Array:
    """Each point's coordinates in an orthonormal basis of the kernel's Hilbert space."""
    values, vectors = np.linalg.eigh(gram)
    kept = values > 1e-11 * values[-1]
    return vectors[:, kept] * np.sqrt(values[kept])


PSI = features(gaussian(Y_POINTS))


@dataclass(frozen=True)
class Operators:
    """Σ_XX, Σ_XY and Σ_YY as matrices."""

    xx: Array
    xy: Array
    yy: Array

    @classmethod
    def of(cls, phi: Array, psi: Array, joint: Array = JOINT) -> "Operators":
        """For the features of X and Y, and the table of their joint probabilities."""
        p, q = joint.sum(axis=1), joint.sum(axis=0)
        phi, psi = phi - p @ phi, psi - q @ psi
        return cls((phi.T * p) @ phi, phi.T @ joint @ psi, (psi.T * q) @ psi)

    def conditional(self, epsilon: float = 0.0) -> Array:
        """Σ_YY - Σ_YX (Σ_XX + εI)⁻¹ Σ_XY, with the pseudo-inverse at ε = 0."""
        inverse = np.linalg.pinv(self.xx + epsilon * np.eye(len(self.xx)), 1e-12, hermitian=True)
        return self.yy - self.xy.T @ inverse @ self.xy


def lattice_operators(points: Array, k_x: Kernel = gaussian, k_y: Kernel = gaussian) -> Operators:
    """The operators of the finite law, when the kernel on X sees `points` in place of X."""
    return Operators.of(features(k_x(points)), features(k_y(Y_POINTS)))


WIDTH = 2.0  # c of both kernels in the Gaussian model Y = X₁ + ε/2, X ~ N(0, I₂)


def gaussian_trace(angle: float) -> float:
    """Tr Σ_YY|X^B in that model, in closed form."""
    return 1 - (1 + 4 * (0.25 + np.sin(angle) ** 2) / WIDTH) ** -0.5


@cache
def regularised_trace(angle: float, epsilon: float) -> float:
    """Tr[Σ_YY - Σ_YX (Σ_XX + εI)⁻¹ Σ_XY] in that model, by Gauss-Hermite quadrature."""
    z, w = hermegauss(60)
    w, spread = w / w.sum(), WIDTH + 4 * (0.25 + np.sin(angle) ** 2)
    squares, centre = np.subtract.outer(z, z) ** 2, np.sqrt(w)[:, None] * (np.eye(len(z)) - w)
    K = centre @ np.exp(-squares / WIDTH) @ centre.T
    # The inner products of the mean embeddings of Y given z.
    H = (
        centre
        @ (np.sqrt(WIDTH / spread) * np.exp(-(np.cos(angle) ** 2) * squares / spread))
        @ centre.T
    )
    explained = np.linalg.solve(K + epsilon * np.eye(len(z)), K @ H) if epsilon else H
    return float(1 - (1 + 4 * 1.25 / WIDTH) ** -0.5 - np.trace(explained))
