"""Laws of the predictors: how to draw from them, and how to integrate over them."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from numpy.polynomial.legendre import leggauss

from rcls.subspace import Array


@dataclass(frozen=True)
class Design:
    """A law on R^D. Subclasses draw from it, and may give rules of quadrature."""

    dimension: int
    wording: ClassVar[str] = "drawn by the user's own design"  # what X is, with places for fields

    def draw(self, n: int, rng: np.random.Generator) -> Array:
        """An (n, D) sample."""
        raise NotImplementedError

    def index_rule(self, d: int, nodes: int) -> tuple[Array, Array, Array]:
        """Points z and weights for the first d coordinates, and E[x_D² | z] at each."""
        raise NotImplementedError(f"{type(self).__name__} has no rule for its first coordinates.")

    def tail_rule(self) -> tuple[Array, Array]:
        """Points and log weights for one coordinate, beyond the reach of `index_rule`."""
        raise NotImplementedError(f"{type(self).__name__} has no rule for its tails.")

    def full_rule(self, nodes: int) -> tuple[Array, Array]:
        """Points and weights for all the coordinates, of which there must be three."""
        raise NotImplementedError(f"{type(self).__name__} has no rule for all its coordinates.")


def _product(*axes: Array) -> Array:
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(axes))


@dataclass(frozen=True)
class Spherical(Design):
    """A law whose density depends on the radius alone, so that it meets (A2)."""

    def _reach(self) -> float:
        raise NotImplementedError

    def _marginal(self, squared_radius: Array, d: int) -> tuple[Array, Array]:
        """The density of d coordinates, up to a factor, and the variance of another given them."""
        raise NotImplementedError

    def index_rule(self, d: int, nodes: int) -> tuple[Array, Array, Array]:
        # The midpoint rule converges geometrically on smooth integrands that vanish at the ends.
        z = _product(*[self._reach() * (2 * np.arange(nodes) + 1 - nodes) / nodes] * d)
        z = z[np.sum(z**2, axis=1) < self._reach() ** 2]
        density, variance = self._marginal(np.sum(z**2, axis=1), d)
        return z, density / density.sum(), variance

    def full_rule(self, nodes: int) -> tuple[Array, Array]:
        if self.dimension != 3:
            raise ValueError("Integrating over all coordinates needs D = 3.")
        t, w = leggauss(nodes)
        radii = self._reach() * (t + 1) / 2
        r, height, angle = _product(radii, t, 2 * np.pi * np.arange(nodes) / nodes).T
        weights = _product(w, w, np.ones(nodes)).prod(axis=1) * r**2 * self._marginal(r**2, 3)[0]
        ring = np.sqrt(1 - height**2)
        points = r[:, None] * np.column_stack([ring * np.cos(angle), ring * np.sin(angle), height])
        # Turn the grid off the axes, so that its own symmetry proves nothing about the law's.
        return points @ rotation(3), weights / weights.sum()


class Gaussian(Spherical):
    """N(0, I)."""

    wording = "standard normal"

    def draw(self, n: int, rng: np.random.Generator) -> Array:
        return rng.standard_normal((n, self.dimension))

    def tail_rule(self) -> tuple[Array, Array]:
        ends = np.geomspace(self._reach(), 1e4, 200)
        t = (ends[1:] + ends[:-1]) / 2
        log_weights = np.log(np.diff(ends) / np.sqrt(2 * np.pi)) - t**2 / 2
        return np.r_[-t, t], np.r_[log_weights, log_weights]

    def _reach(self) -> float:
        return 8.5

    def _marginal(self, squared_radius: Array, d: int) -> tuple[Array, Array]:
        return np.exp(-squared_radius / 2), np.ones_like(squared_radius)


class Ball(Spherical):
    """Uniform on the unit ball."""

    wording = "uniform on the unit ball"

    def draw(self, n: int, rng: np.random.Generator) -> Array:
        U = rng.standard_normal((n, self.dimension))
        radius = rng.random(n) ** (1 / self.dimension)
        U *= (radius / np.sqrt(np.einsum("ij,ij->i", U, U)))[:, None]
        return U

    def tail_rule(self) -> tuple[Array, Array]:
        return np.empty(0), np.empty(0)

    def _reach(self) -> float:
        return 1.0

    def _marginal(self, squared_radius: Array, d: int) -> tuple[Array, Array]:
        room, rest = 1 - squared_radius, self.dimension - d
        return room ** (rest / 2), room / (rest + 2)


@dataclass(frozen=True)
class StudentT(Spherical):
    """The multivariate t: it meets (A2), but is not sub-Gaussian."""

    wording = "multivariate t with {df:g} degrees of freedom"

    df: float = 8.0

    def draw(self, n: int, rng: np.random.Generator) -> Array:
        U = rng.standard_normal((n, self.dimension))
        return U / np.sqrt(rng.chisquare(self.df, (n, 1)) / self.df)

    def _reach(self) -> float:
        return 30.0

    def _marginal(self, squared_radius: Array, d: int) -> tuple[Array, Array]:
        spread = self.df + squared_radius
        return (spread / self.df) ** (-(self.df + d) / 2), spread / (self.df + d - 2)


class Cube(Design):
    """Uniform on [-1, 1]^D."""

    wording = "uniform on the cube with corners ±1"

    def draw(self, n: int, rng: np.random.Generator) -> Array:
        return rng.uniform(-1, 1, (n, self.dimension))


class Uniform(Design):
    """Independent uniform columns of variance 1."""

    wording = "independent and uniform with variance 1"

    def draw(self, n: int, rng: np.random.Generator) -> Array:
        return rng.uniform(-np.sqrt(3), np.sqrt(3), (n, self.dimension))


class Exponential(Design):
    """Independent skewed columns of mean 0 and variance 1."""

    wording = "independent and exponential, less its mean"

    def draw(self, n: int, rng: np.random.Generator) -> Array:
        return rng.exponential(size=(n, self.dimension)) - 1


class Mixture(Design):
    """Two Gaussian clusters."""

    wording = "an equal mixture of two unit normal laws, with means ±(1, ..., 1)"

    def draw(self, n: int, rng: np.random.Generator) -> Array:
        return rng.standard_normal((n, self.dimension)) + rng.choice([-1, 1], (n, 1))


class Dummies(Design):
    """Normal columns and dummies in turn."""

    wording = "independent, with standard normal and fair 0/1 columns in turn"

    def draw(self, n: int, rng: np.random.Generator) -> Array:
        U = rng.standard_normal((n, self.dimension))
        U[:, 1::2] = U[:, 1::2] > 0
        return U


class Parabola(Design):
    """(U₁, U₁² - 1 + U₂/2, normals), with U uniform of unit variance. It breaks (A2)."""

    wording = "such that its second column is a noisy parabola in its first"

    def draw(self, n: int, rng: np.random.Generator) -> Array:
        U = rng.uniform(-np.sqrt(3), np.sqrt(3), (n, 2))
        return self._bend(np.hstack([U, rng.standard_normal((n, self.dimension - 2))]))

    def full_rule(self, nodes: int) -> tuple[Array, Array]:
        (t, w), (x, v) = leggauss(nodes), hermegauss(2)
        weights = _product(w, w, *[v] * (self.dimension - 2)).prod(axis=1)
        points = _product(np.sqrt(3) * t, np.sqrt(3) * t, *[x] * (self.dimension - 2))
        return self._bend(points), weights / weights.sum()

    @staticmethod
    def _bend(U: Array) -> Array:
        U[:, 1] = U[:, 0] ** 2 - 1 + U[:, 1] / 2
        return U


def rotation(dimension: int) -> Array:
    """A fixed orthogonal matrix, none of whose entries is near 0 or 1 (the DCT-IV)."""
    half = np.arange(dimension) + 0.5
    return np.sqrt(2 / dimension) * np.cos(np.pi * np.outer(half, half) / dimension)


def random_rotation(rng: Any, size: int) -> Array:
    """An orthogonal matrix."""
    return np.linalg.qr(rng.normal(size=(size, size)))[0]


def autoregressive(dimension: int, correlation: float) -> Array:
    """The matrix with entries correlation^|i - j|."""
    return correlation ** np.abs(np.subtract.outer(np.arange(dimension), np.arange(dimension)))


def symmetric_root(covariance: Array) -> Array:
    """Of a positive definite matrix."""
    values, vectors = np.linalg.eigh(covariance)
    return (vectors * np.sqrt(values)) @ vectors.T


def correlation_root(dimension: int) -> Array:
    """That for a correlation of 0.7 between neighbours."""
    return symmetric_root(autoregressive(dimension, 0.7))
