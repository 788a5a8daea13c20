"""Models A, B and C of the KDR slides."""

import numpy as np

from rcls.subspace import Array
from simulations.models.designs import Design, Gaussian
from simulations.models.model import Model
from simulations.models.noise import Spread, no_mean


class NotchedCube(Design):
    """Uniform on [0, 1]^D without the corner in which every coordinate is at most 0.7."""

    wording = "uniform on the unit cube without the corner where all coordinates are at most 0.7"

    def draw(self, n: int, rng: np.random.Generator) -> Array:
        U = rng.random((n, self.dimension))
        while (inside := (U <= 0.7).all(axis=1)).any():
            U[inside] = rng.random((inside.sum(), self.dimension))
        return U


def model_a(sigma: float) -> Model:
    """Y = X₁ / (0.5 + (X₂ + 1.5)²) + (1 + X₂)² + σε."""

    def link(z: Array) -> Array:
        return z[:, 0] / (0.5 + (z[:, 1] + 1.5) ** 2) + (1 + z[:, 1]) ** 2

    return Model(
        f"kdr-a-{sigma:g}",
        Gaussian(4),
        2,
        link,
        sigma,
        formula="z₁/(0.5 + (z₂ + 1.5)²) + (1 + z₂)² + σε",
    )


def model_b(sigma: float) -> Model:
    """Y = sin²(πX₂ + 1) + σε. The first two columns are swapped to put the index second."""
    return Model(
        f"kdr-b-{sigma:g}",
        NotchedCube(4),
        1,
        lambda z: np.sin(np.pi * z[:, 0] + 1) ** 2,
        sigma,
        mixing=np.eye(4)[[1, 0, 2, 3]],
        formula="sin²(πz₁ + 1) + σε",
    )


def model_c(a: float) -> Model:
    """Y = (X₁ - a)² ε / 2: the index moves the variance only."""
    noise, formula = Spread(lambda z: (z[:, 0] - a) ** 2 / 2), f"σ(z₁ - {a:g})²ε/2"
    return Model(f"kdr-c-{a:g}", Gaussian(10), 1, no_mean, 1.0, noise, formula=formula)
