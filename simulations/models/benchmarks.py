"""Ten benchmark models with d = 2, after Li (1991), Li and Wang (2007) and Xia (2007).

The first eight are as the literature usually quotes them; we have not compared the papers.
"""

from typing import Any

import numpy as np

from rcls.subspace import Array
from simulations.models.designs import Design, Gaussian, Uniform
from simulations.models.model import Link, Model
from simulations.models.noise import Spread, StudentNoise, no_mean


class Skewed(Design):
    """Exponential columns, of which the third is bent by the first, and the eighth is a dummy."""

    wording = (
        "independent and exponential, but that half the square of its first column is added to "
        "its third, and that its eighth is 1 where it exceeds 1 and else 0"
    )

    def draw(self, n: int, rng: np.random.Generator) -> Array:
        X = rng.exponential(size=(n, self.dimension))
        X[:, 2] += X[:, 0] ** 2 / 2
        X[:, 7:8] = X[:, 7:8] > 1
        return X


def _rows(*rows: list[float]) -> Array:
    return np.array([np.pad(row, (0, max(map(len, rows)) - len(row))) for row in rows])


def _sign_log(z: Array, rng: np.random.Generator) -> Array:
    first, second = rng.standard_normal((2, len(z)))
    return np.sign(2 * z[:, 0] + first) * np.log(np.abs(2 * z[:, 1] + 4 + second))


_sign_log.wording = "a pair of independent standard normals"  # type: ignore[attr-defined]


def _li_wang(number: int, link: Link, formula: str, **noise: Any) -> Model:
    beta = _rows([1, 1, 1], [1, 0, 0, 0, 1, 3])
    return Model(
        f"li-wang-{number}", Gaussian(6), 2, link, 0.2, beta=beta, formula=formula, **noise
    )


BENCHMARKS = [
    Model(
        "li-quadratic",
        Gaussian(10),
        2,
        lambda z: z[:, 0] * (z[:, 0] + z[:, 1] + 1),
        0.5,
        formula="z₁(z₁ + z₂ + 1) + σε",
    ),
    Model(
        "li-rational",
        Gaussian(10),
        2,
        lambda z: z[:, 0] / (0.5 + (z[:, 1] + 1.5) ** 2),
        0.5,
        formula="z₁/(0.5 + (z₂ + 1.5)²) + σε",
    ),
    _li_wang(
        1, lambda z: 0.4 * z[:, 0] ** 2 + 3 * np.sin(z[:, 1] / 4), "0.4z₁² + 3 sin(z₂/4) + σε"
    ),
    _li_wang(2, lambda z: 3 * np.sin(z / 4).sum(axis=1), "3 sin(z₁/4) + 3 sin(z₂/4) + σε"),
    _li_wang(3, lambda z: 0.4 * z[:, 0] ** 2 + np.abs(z[:, 1]) ** 0.5, "0.4z₁² + √|z₂| + σε"),
    _li_wang(
        4,
        lambda z: 3 * np.sin(z[:, 1] / 4),
        "3 sin(z₂/4) + σ(1 + z₁²)ε",
        noise=Spread(lambda z: 1 + z[:, 0] ** 2),
    ),
    Model(
        "xia-sign-log",
        Gaussian(10),
        2,
        no_mean,
        1.0,
        _sign_log,
        beta=_rows([0.5] * 4, [0.5, -0.5, 0.5, -0.5]),
        formula="σ sign(2z₁ + ε₁) log|2z₂ + 4 + ε₂|",
    ),
    Model(
        "xia-mean-variance",
        Uniform(10),
        2,
        lambda z: 2 * z[:, 0] ** 2,
        2.0,
        Spread(lambda z: np.exp(z[:, 1])),
        beta=_rows([1 / 3, 2 / 3, *[0] * 7, 2 / 3], [0, 0, 0.6, 0.8]),
        formula="2z₁² + σ exp(z₂)ε",
    ),
    Model(
        "skewed",
        Skewed(8),
        2,
        lambda z: np.tanh(z[:, 0]) + np.log1p(z[:, 1] ** 2),
        0.2,
        beta=_rows([1, -1, 0, 0, 0, 0, 0, 1], [0, 0, 0.3, 1]),
        formula="tanh(z₁) + log(1 + z₂²) + σε",
    ),
    Model(
        "t2-noise",
        Gaussian(10),
        2,
        lambda z: np.sin(z[:, 0]) + z[:, 1] ** 2 / 2,
        0.2,
        StudentNoise(2),
        formula="sin(z₁) + z₂²/2 + σε",
    ),
]
