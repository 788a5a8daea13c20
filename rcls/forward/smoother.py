"""Smooth functions of the index: ridge regression on kernels at a few landmarks."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from rcls.subspace import Array

DECAY = np.sqrt(5) / 6  # a length scale of 6 deviations: long, so that the penalty sets the detail
WIDTH = 4.0  # of the Gaussian kernel
LINEAR = 10.0  # z itself is a feature too, and so large that a plane is hardly penalised
Kernel = Callable[[Array, Array], tuple[Array, Array]]
PENALTIES = np.geomspace(1e-12, 10, 27)  # relative to the sum of the weights


def farthest_points(z: Array, count: int) -> Array:
    """Rows of z that cover it evenly, also where it has long tails. Any first few do so too."""
    squashed = np.ascontiguousarray(np.arcsinh(z).T)
    chosen, distance = [int(np.sum(squashed**2, axis=0).argmin())], np.full(len(z), np.inf)
    while len(chosen) < count:
        gaps = squashed - squashed[:, chosen[-1], None]
        np.minimum(distance, np.einsum("ij,ij->j", gaps, gaps), out=distance)
        chosen.append(int(distance.argmax()))
        if distance[chosen[-1]] < 1e-12:
            return z[chosen[:-1]]
    return z[chosen]


def matern(z: Array, landmarks: Array) -> tuple[Array, Array]:
    """The Matérn-5/2 kernel, and the factor f of its gradient in z, which is f · (landmark - z)."""
    r = cdist(DECAY * z, DECAY * landmarks)
    decay = np.exp(-r)
    factor = (1 + r) * decay
    return factor + r * r * decay / 3, DECAY**2 / 3 * factor


def gaussian(z: Array, landmarks: Array) -> tuple[Array, Array]:
    """The same for a Gaussian kernel, which fits a very smooth link with fewer functions."""
    K = np.exp(cdist(z, landmarks, "sqeuclidean") / (-2 * WIDTH**2))
    return K, K / WIDTH**2


@dataclass(frozen=True)
class Basis:
    """Landmarks, and the inverse root of their kernel matrix, which makes the penalty a ridge."""

    kernel: Kernel
    landmarks: Array
    root: Array

    @classmethod
    def covering(cls, z: Array, size: int, kernel: Kernel = matern) -> "Basis":
        """The root is triangular, so that the first functions need only the first landmarks."""
        landmarks = farthest_points(z[:: 1 + len(z) // 4000], size)
        K = kernel(landmarks, landmarks)[0] + 1e-11 * np.eye(len(landmarks))
        return cls(kernel, landmarks, np.linalg.inv(np.linalg.cholesky(K)).T)

    def at(self, z: Array) -> "DesignMatrix":
        """Evaluate the functions."""
        K, factor = self.kernel(z, self.landmarks)
        return DesignMatrix(self, z, np.hstack([K @ self.root, LINEAR * z]), factor)


@dataclass(frozen=True)
class DesignMatrix:
    """A basis, evaluated at the rows of z."""

    basis: Basis
    z: Array
    features: Array
    gradient_factor: Array


@dataclass(frozen=True)
class Smooth:
    """Several functions of z, with a column of coefficients each on the first few features."""

    intercepts: Array
    coefficients: Array

    def values(self, design: DesignMatrix) -> Array:
        """Of shape (n, functions)."""
        return self.intercepts + design.features[:, : len(self.coefficients)] @ self.coefficients

    def gradients(self, design: DesignMatrix) -> Array:
        """Of shape (n, functions, d)."""
        (n, d), m = design.z.shape, min(len(self.coefficients), len(design.basis.landmarks))
        c = design.basis.root[:m, :m] @ self.coefficients[:m]
        factor, landmarks = design.gradient_factor[:, :m], design.basis.landmarks[:m]
        pulls = factor @ (c[:, :, None] * landmarks[:, None]).reshape(m, -1)
        curved = pulls.reshape(n, -1, d) - (factor @ c)[:, :, None] * design.z[:, None]
        return curved + LINEAR * self.coefficients[m:].T if len(self.coefficients) > m else curved


class Ridge:
    """Weighted ridge regression on some features. One decomposition serves every penalty."""

    def __init__(self, features: Array, weights: Array) -> None:
        self.weights = weights / weights.sum()
        self.centre = self.weights @ features
        centred = features - self.centre
        scaled = centred * np.sqrt(self.weights)[:, None]
        values, self.axes = np.linalg.eigh(scaled.T @ scaled)
        self.U = centred @ self.axes
        self.inverses = 1 / (values.clip(0)[:, None] + PENALTIES)
        self.freedom = 1 + values.clip(0) @ self.inverses

    def fit(self, Y: Array, cost: float = 1.2) -> tuple[Smooth, Array]:
        """Choose each column's penalty by generalised cross-validation. Also gives the choices.

        A degree of freedom counts as `cost`, since plain GCV now and then overfits badly.
        """
        means = self.weights @ Y
        weighted = (Y - means) * self.weights[:, None]
        cross = self.U.T @ weighted
        gains = (self.inverses * (1 + self.inverses * PENALTIES)).T @ cross**2
        total = np.sum(weighted * (Y - means), axis=0)
        room = (1 - cost * self.freedom / len(Y)).clip(0.05) ** 2
        risk = np.maximum(total - gains, 1e-12 * total) / room[:, None]
        risk[self.freedom > 0.6 * len(Y)] = np.inf
        best = risk.argmin(axis=0)
        coefficients = self.axes @ (cross * self.inverses[:, best])
        return Smooth(means - self.centre @ coefficients, coefficients), best

    def refit(self, Y: Array, choice: int) -> Smooth:
        """Smooth other columns with a penalty that `fit` chose."""
        coefficients = (
            self.axes * self.inverses[:, choice] @ (self.U.T @ (Y * self.weights[:, None]))
        )
        return Smooth(self.weights @ Y - self.centre @ coefficients, coefficients)

    def novelty(self, features: Array, choice: int) -> Array:
        """The variance of the fitted value at new rows, over that of a typical row's noise."""
        return ((features - self.centre) @ self.axes) ** 2 @ self.inverses[:, choice] / len(self.U)

    def leverages(self, choices: Array) -> Array:
        """The share of each row's own response in its fitted value."""
        shares = self.weights[:, None] * (1 + self.U**2 @ self.inverses[:, choices])
        return np.minimum(shares, 0.95)
