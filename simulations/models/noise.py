"""Laws of the noise. Each maps the index z and a generator to one value a row."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rcls.subspace import Array

Noise = Callable[[Array, np.random.Generator], Array]


def gaussian_noise(z: Array, rng: np.random.Generator) -> Array:
    """Standard normal, whatever the index."""
    return rng.standard_normal(len(z))


@dataclass(frozen=True)
class StudentNoise:
    """Student's t."""

    df: float

    def __call__(self, z: Array, rng: np.random.Generator) -> Array:
        return rng.standard_t(self.df, len(z))


@dataclass(frozen=True)
class Spread:
    """Noise times a function of the index."""

    scale: Callable[[Array], Array]
    law: Noise = gaussian_noise

    def __call__(self, z: Array, rng: np.random.Generator) -> Array:
        return self.scale(z) * self.law(z, rng)


def no_mean(z: Array) -> Array:
    """The link of a model whose index acts through the noise alone."""
    return np.zeros(len(z))
