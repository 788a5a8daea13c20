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


def laplace_noise(z: Array, rng: np.random.Generator) -> Array:
    """Of variance 1."""
    return rng.laplace(scale=np.sqrt(0.5), size=len(z))


def skewed_noise(z: Array, rng: np.random.Generator) -> Array:
    """Of mean 0 and variance 1."""
    return rng.exponential(size=len(z)) - 1


def contaminated_noise(z: Array, rng: np.random.Generator) -> Array:
    """Normal, but ten times as wide on one row in twenty."""
    return rng.standard_normal(len(z)) * np.where(rng.random(len(z)) < 0.05, 10, 1)


def noise_wording(noise: Noise) -> str:
    """The law of ε, or nothing if it is a function of the user's."""
    if isinstance(noise, Spread):
        return noise_wording(noise.law)
    if isinstance(noise, StudentNoise):
        return f"t with {noise.df:g} degrees of freedom"
    known = {
        gaussian_noise: "standard normal",
        laplace_noise: "Laplace with variance 1",
        skewed_noise: "exponential, less its mean",
        contaminated_noise: "standard normal, times 10 with probability 0.05",
    }
    return next(
        (wording for law, wording in known.items() if law is noise), getattr(noise, "wording", "")
    )
