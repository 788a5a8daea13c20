"""Models with a known index space."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Protocol

import numpy as np

from rcls import subspace_distance
from rcls.subspace import Array
from simulations.designs import (
    Ball,
    Cube,
    Design,
    Gaussian,
    Parabola,
    StudentT,
    correlation_root,
    rotation,
)

Link = Callable[[Array], Array]


@dataclass(frozen=True)
class Sample:
    """One draw, with rows `basis` that span the truth and a `seed` for any further randomness."""

    X: Array
    y: Array
    basis: Array
    model: Any
    seed: int = 0

    def error(self, rows: Array) -> float:
        """The Frobenius distance between the true projection and the one onto `rows`."""
        return subspace_distance(rows, self.basis)


class Source(Protocol):
    """Whatever the runner can draw from. The name keys the seeds."""

    @property
    def name(self) -> str: ...

    @property
    def dimension(self) -> int: ...

    def draw(self, n: int, rng: np.random.Generator) -> Sample: ...


def gaussian_noise(z: Array, rng: np.random.Generator) -> Array:
    """Standard normal noise, whatever the index."""
    return rng.standard_normal(len(z))


@dataclass(frozen=True, eq=False)
class Model:
    """Y = link(z) + sigma · noise(z), where z holds the first d coordinates of U ~ design.

    Parameters
    ----------
    name : str
        Keys the seeds, so different models need different names.
    design : Design
    d : int
    link : callable
        Maps an (n, d) array to n values.
    sigma : float
    noise : callable, default: standard normal
        Maps z and a generator to n values.
    mixing, shift : ndarray, optional
        The estimator sees X = U @ mixing + shift.

    Examples
    --------
    >>> model = Model("cubic", Gaussian(4), 1, lambda z: z[:, 0] ** 3, sigma=0.1)
    >>> model.draw(100, np.random.default_rng(0)).X.shape
    (100, 4)
    """

    name: str
    design: Design
    d: int
    link: Link
    sigma: float
    noise: Callable[[Array, np.random.Generator], Array] = gaussian_noise
    mixing: Array | None = None
    shift: Array | float = 0.0

    @property
    def dimension(self) -> int:
        """The number D of predictors."""
        return self.design.dimension

    @property
    def basis(self) -> Array:
        """Rows that span the index space in the coordinates of X."""
        if self.mixing is None:
            return np.eye(self.d, self.dimension)
        return np.linalg.inv(self.mixing)[:, : self.d].T

    def observe(self, U: Array) -> Array:
        """The predictors X that belong to the latent U."""
        X = U if self.mixing is None else U @ self.mixing
        return X + self.shift if np.any(self.shift) else X

    def draw(self, n: int, rng: np.random.Generator) -> Sample:
        """Draw n rows."""
        U = self.design.draw(n, rng)
        z = U[:, : self.d]
        y = self.link(z) + self.sigma * self.noise(z, rng)
        return Sample(self.observe(U), y, self.basis, self)

    def correlated(self) -> "Model":
        """The same model with a rotated index space, and correlated, shifted predictors."""
        D = self.dimension
        mixing, shift = rotation(D) @ correlation_root(D), np.linspace(1, -2, D)
        return replace(self, name=f"{self.name}-correlated", mixing=mixing, shift=shift)


def _sincos(z: Array) -> Array:
    return np.sin(z[:, 0]) + np.cos(z[:, 1] - 0.25)


# The index dimension and link of the experiments in sections 3.2.3 and 5.1; `hinge` is (20).
LINKS: dict[str, tuple[int, Link]] = {
    "ratio": (2, lambda z: z[:, 1] / (1 + (z[:, 0] - 1) ** 2)),
    "sincos": (2, _sincos),
    "sincos-ratio": (2, lambda z: _sincos(z) / (1 + z[:, 0] ** 2)),
    "exp2": (2, lambda z: z[:, 1] * np.exp(z[:, 1] * np.sin(z[:, 0]) + z[:, 1])),
    "exp3": (3, lambda z: z[:, 1] * np.exp(z[:, 1] * np.sin(z[:, 0]) + z[:, 2])),
    "hinge": (3, lambda z: np.sum(np.where(z < 0, [0.2, 0.25, 0.2], [1, 1.25, 1.5]) * z, axis=1)),
}
SMOOTH_LINKS = tuple(name for name in LINKS if name != "hinge")


@cache
def ball_model(link: str, dimension: int = 20, noise: float = 0.01) -> Model:
    """One of the paper's links on the unit ball, with `noise` times the link's deviation."""
    d, g = LINKS[link]
    z, weights, _ = Ball(dimension).index_rule(d, 60)
    deviation = float(np.sqrt(np.cov(g(z), aweights=weights, ddof=0)))
    name = link if (dimension, noise) == (20, 0.01) else f"{link}-D{dimension}-noise{noise:g}"
    return Model(name, Ball(dimension), d, g, noise * deviation)


def first_index(z: Array) -> Array:
    """The link g(z) = z₁."""
    return z[:, 0]


def linear_model(dimension: int = 5) -> Model:
    """Y = X₁ + ε/2 with Gaussian X."""
    name = "linear" if dimension == 5 else f"linear-D{dimension}"
    return Model(name, Gaussian(dimension), 1, first_index, 0.5)


LINEAR, LINEAR_EDGES = linear_model(), (-1.0, 0.0, 1.0)
HEAVY_NOISE = replace(LINEAR, name="heavy-noise", noise=lambda z, rng: rng.standard_t(1.5, len(z)))
HEAVY_DESIGN = replace(LINEAR, name="heavy-design", design=StudentT(5))
BENT, BENT_EDGES = Model("bent", Parabola(5), 1, lambda z: np.exp(z[:, 0]), 0.5), (0.0, 1.0)
EVEN = Model("even", Gaussian(4), 2, lambda z: z[:, 0] + z[:, 1] ** 2 / 2, 0.25)
UNEVEN = Model("uneven", Gaussian(4), 2, lambda z: z[:, 0] + (z[:, 1] + 1) ** 2 / 2, 0.25)
QUADRATIC_EDGES = (-0.5, 0.5, 1.5)


def _spread_by_second(z: Array, rng: np.random.Generator) -> Array:
    return np.exp(z[:, 1]) * rng.standard_normal(len(z))


# Models for judging defaults: no constant of KDR or FusedRCLS was tuned on them.
UNTUNED = [
    Model("cubic", Gaussian(10), 1, lambda z: z[:, 0] ** 3, 1.0),
    Model("wave", Gaussian(8), 1, lambda z: np.sin(2 * z[:, 0]), 0.2),
    Model("heavy-logistic", StudentT(10, 5), 1, lambda z: np.tanh(z[:, 0]), 0.3),
    Model("product", Gaussian(10), 2, lambda z: z[:, 0] * (z[:, 0] + z[:, 1] + 1), 0.5),
    Model("larger-of-two", Cube(8), 2, lambda z: np.maximum(z[:, 0], 2 * z[:, 1]), 0.1),
    Model("mean-and-spread", Gaussian(6), 2, lambda z: z[:, 0], 0.3, _spread_by_second),
    Model(
        "exponential-sum",
        Gaussian(12),
        2,
        lambda z: z[:, 0] + np.exp(z[:, 1]),
        0.3,
        mixing=rotation(12),
    ),
]


def named_models() -> dict[str, Model]:
    """The models that `rcls rates --model` knows by name."""
    models = [*map(ball_model, LINKS), LINEAR, EVEN, UNEVEN, HEAVY_NOISE, HEAVY_DESIGN, BENT]
    models += UNTUNED
    return {m.name: m for m in [*models, *(model.correlated() for model in models)]}
