"""Smooth functions of the index: ridge regression on kernels at a few landmarks."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import cdist

from rcls.subspace import Array

# The index z has variance 1, so lengths are in its standard deviations.
MATERN_LENGTH = 6.0  # long, so that the penalty sets the detail
GAUSSIAN_WIDTH = 4.0  # the same for the kernel that suits very smooth links
LINEAR = 10.0  # z itself is a feature too, and so large that a plane is hardly penalised
PENALTIES = np.geomspace(1e-12, 10, 27)  # from interpolation to a plane, in steps of about 3
JITTER = 1e-11  # keeps the kernel matrix of close landmarks positive definite
COVERED_ROWS = 4000  # among which the landmarks are chosen
FREEDOM_COST = 1.2  # of a degree of freedom, since plain GCV now and then overfits badly
MOST_FREEDOM = 0.6  # of the rows. Beyond it GCV divides noise by noise.
MOST_LEVERAGE = 0.95  # so that an isolated row has a finite left-out residual
FULL_LEVERAGE = 1 - 1e-6  # as near to 1 as rounding allows, where a cap would flatter that row
ROUNDING = 1e-12  # a squared distance or a share of variance that counts as none

Kernel = Callable[[Array, Array], tuple[Array, Array]]


def farthest_rows(z: Array, count: int) -> Array:
    """The rows that cover z evenly, also where it has long tails. Any first few do so too."""
    stride = 1 + len(z) // COVERED_ROWS
    squashed = np.ascontiguousarray(np.arcsinh(z[::stride]).T)
    chosen = [int(np.sum(squashed**2, axis=0).argmin())]
    distance = np.full_like(squashed[0], np.inf)
    while len(chosen) < count:
        gaps = squashed - squashed[:, chosen[-1], None]
        np.minimum(distance, np.einsum("ij,ij->j", gaps, gaps), out=distance)
        chosen.append(int(distance.argmax()))
        if distance[chosen[-1]] < ROUNDING:
            chosen.pop()
            break
    return stride * np.array(chosen)


def matern(z: Array, landmarks: Array) -> tuple[Array, Array]:
    """The Matérn-5/2 kernel, and the factor f of its gradient in z, which is f · (landmark - z)."""
    rate = np.sqrt(5) / MATERN_LENGTH
    r = cdist(rate * z, rate * landmarks)
    decay = np.exp(-r)
    factor = (1 + r) * decay
    return factor + r * r * decay / 3, rate**2 / 3 * factor


def gaussian(z: Array, landmarks: Array) -> tuple[Array, Array]:
    """The same for a Gaussian kernel, which fits a very smooth link with fewer functions."""
    K = np.exp(cdist(z, landmarks, "sqeuclidean") / (-2 * GAUSSIAN_WIDTH**2))
    return K, K / GAUSSIAN_WIDTH**2


@dataclass(frozen=True)
class Basis:
    """Landmarks, and the inverse root of their kernel matrix, which makes the penalty a ridge."""

    kernel: Kernel
    landmarks: Array
    root: Array

    @classmethod
    def covering(cls, z: Array, size: int, kernel: Kernel = matern) -> "Basis":
        """With so many landmarks among the rows of z."""
        return cls.of(z[farthest_rows(z, size)], kernel)

    @classmethod
    def of(cls, landmarks: Array, kernel: Kernel) -> "Basis":
        """The root is triangular, so that the first functions need only the first landmarks."""
        K = kernel(landmarks, landmarks)[0] + JITTER * np.eye(len(landmarks))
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

    def coarsened(self, count: int) -> "DesignMatrix":
        """With z and the first few functions only, for fits whose gradients nobody takes."""
        finer = np.arange(count, len(self.basis.landmarks))
        return replace(self, features=np.delete(self.features, finer, axis=1))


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

    def __init__(self, features: Array, weights: Array | None = None) -> None:
        weights = np.ones(len(features)) if weights is None else weights
        self.n, self.total_weight = np.count_nonzero(weights), weights.sum()
        self.weights = weights / self.total_weight
        self.centre = self.weights @ features
        centred = features - self.centre
        scaled = centred * np.sqrt(self.weights)[:, None]
        values, self.axes = np.linalg.eigh(scaled.T @ scaled)
        self.U = centred @ self.axes
        self.inverses = 1 / (values.clip(0)[:, None] + PENALTIES)
        self.freedom = 1 + values.clip(0) @ self.inverses

    def fit(
        self, Y: Array, cost: float = FREEDOM_COST, is_noise_known: bool = False
    ) -> tuple[Smooth, Array]:
        """Choose each column's penalty by generalised cross-validation. Also gives the choices.

        A degree of freedom counts as `cost`. If the weights are the inverse variances of the
        noise, that is known, and Mallows' criterion chooses.
        """
        means = self.weights @ Y
        weighted = (Y - means) * self.weights[:, None]
        cross = self.U.T @ weighted
        gains = (self.inverses * (1 + self.inverses * PENALTIES)).T @ cross**2
        total = np.sum(weighted * (Y - means), axis=0)
        left, spent = np.maximum(total - gains, ROUNDING * total), cost * self.freedom[:, None]
        if is_noise_known:
            risk = left + 2 * spent / self.total_weight
        else:
            risk = left / (1 - spent / self.n).clip(ROUNDING) ** 2
        risk[self.freedom > MOST_FREEDOM * self.n] = np.inf
        best = len(PENALTIES) - 1 - risk[::-1].argmin(axis=0)  # a tie goes to the smoothest
        coefficients = self.axes @ (cross * self.inverses[:, best])
        return Smooth(means - self.centre @ coefficients, coefficients), best

    @property
    def strict_cost(self) -> float:
        """Schwarz's cost of a degree of freedom, for data that tell little and invite overfits."""
        return float(np.log(self.n) / 2)

    def refit(self, Y: Array, choices: int | Array) -> Smooth:
        """Smooth columns with given penalties: one for all, or one for each."""
        cross = (self.U.T * self.weights) @ Y
        coefficients = self.axes @ (self.inverses[:, np.atleast_1d(choices)] * cross)
        return Smooth(self.weights @ Y - self.centre @ coefficients, coefficients)

    def sandwich(self, residuals: Array, choice: int) -> Smooth:
        """Functions whose squares sum to the variance of a fit less its mean, by its residuals."""
        influences = (self.weights * residuals)[:, None] * self.U * self.inverses[:, choice]
        return self._centred(self.axes @ np.transpose(np.linalg.qr(influences, mode="r")))

    def novelty(self, choice: int) -> Smooth:
        """The same by the design alone, in variances of a row's noise. At a row, its leverage."""
        return self._centred(self.axes * np.sqrt(self.inverses[:, choice] / self.n))

    def _centred(self, coefficients: Array) -> Smooth:
        return Smooth(-self.centre @ coefficients, coefficients)

    def root_of_hat(self, choice: int) -> Array:
        """The Q for which the fitted values are QQᵀy, if the weights are equal."""
        shrunk = self.U * np.sqrt(self.inverses[:, choice])
        return np.c_[np.ones(self.n), shrunk] / np.sqrt(self.n)

    def leverages(self, choices: Array, most: float = MOST_LEVERAGE) -> Array:
        """The share of each row's own response in its fitted value."""
        shares = self.weights[:, None] * (1 + self.U**2 @ self.inverses[:, choices])
        return np.minimum(shares, most)
