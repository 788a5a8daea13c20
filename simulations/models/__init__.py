"""The catalogue of models with a known index space."""

from dataclasses import replace
from functools import cache

import numpy as np

from rcls.subspace import Array
from simulations.models.benchmarks import BENCHMARKS
from simulations.models.designs import Ball, Cube, Gaussian, Parabola, StudentT, Uniform, rotation
from simulations.models.kdr_slides import model_a, model_b, model_c
from simulations.models.model import Link, Model
from simulations.models.noise import Spread, StudentNoise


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
FORMULAS = {
    "ratio": "z₂/(1 + (z₁ - 1)²)",
    "sincos": "sin(z₁) + cos(z₂ - 1/4)",
    "sincos-ratio": "(sin(z₁) + cos(z₂ - 1/4))/(1 + z₁²)",
    "exp2": "z₂ exp(z₂ sin(z₁) + z₂)",
    "exp3": "z₂ exp(z₂ sin(z₁) + z₃)",
    "hinge": "max(0.2z₁, z₁) + max(0.25z₂, 1.25z₂) + max(0.2z₃, 1.5z₃)",
}
SMOOTH_LINKS = tuple(name for name in LINKS if name != "hinge")


@cache
def ball_model(link: str, dimension: int = 20, noise: float = 0.01) -> Model:
    """One of the paper's links on the unit ball, with `noise` times the link's deviation."""
    d, g = LINKS[link]
    z, weights, _ = Ball(dimension).index_rule(d, 60)
    deviation = float(np.sqrt(np.cov(g(z), aweights=weights, ddof=0)))
    factors = {} if (dimension, noise) == (20, 0.01) else {"D": dimension, "noise": noise}
    return Model(
        link,
        Ball(dimension),
        d,
        g,
        noise * deviation,
        factors=factors,
        formula=f"{FORMULAS[link]} + σε",
    )


def first_index(z: Array) -> Array:
    """The link g(z) = z₁."""
    return z[:, 0]


def linear_model(dimension: int = 5) -> Model:
    """Y = X₁ + ε/2 with Gaussian X."""
    factors = {} if dimension == 5 else {"D": dimension}
    return Model(
        "linear", Gaussian(dimension), 1, first_index, 0.5, factors=factors, formula="z₁ + σε"
    )


LINEAR, LINEAR_EDGES = linear_model(), (-1.0, 0.0, 1.0)
HEAVY_NOISE = replace(LINEAR, name="heavy-noise", noise=StudentNoise(1.5))
HEAVY_DESIGN = replace(LINEAR, name="heavy-design", design=StudentT(5))
BENT, BENT_EDGES = (
    Model("bent", Parabola(5), 1, lambda z: np.exp(z[:, 0]), 0.5, formula="exp(z₁) + σε"),
    (0.0, 1.0),
)
STRAIGHT = replace(BENT, name="straight", design=Uniform(5))  # its twin that meets (A2)
EVEN = Model(
    "even", Gaussian(4), 2, lambda z: z[:, 0] + z[:, 1] ** 2 / 2, 0.25, formula="z₁ + z₂²/2 + σε"
)
UNEVEN = Model(
    "uneven",
    Gaussian(4),
    2,
    lambda z: z[:, 0] + (z[:, 1] + 1) ** 2 / 2,
    0.25,
    formula="z₁ + (z₂ + 1)²/2 + σε",
)
QUADRATIC_EDGES = (-0.5, 0.5, 1.5)


# Models for judging defaults: no constant of KDR or FusedRCLS was tuned on them.
UNTUNED = [
    Model("cubic", Gaussian(10), 1, lambda z: z[:, 0] ** 3, 1.0, formula="z₁³ + σε"),
    Model("wave", Gaussian(8), 1, lambda z: np.sin(2 * z[:, 0]), 0.2, formula="sin(2z₁) + σε"),
    Model(
        "heavy-logistic",
        StudentT(10, 5),
        1,
        lambda z: np.tanh(z[:, 0]),
        0.3,
        formula="tanh(z₁) + σε",
    ),
    Model(
        "product",
        Gaussian(10),
        2,
        lambda z: z[:, 0] * (z[:, 0] + z[:, 1] + 1),
        0.5,
        formula="z₁(z₁ + z₂ + 1) + σε",
    ),
    Model(
        "larger-of-two",
        Cube(8),
        2,
        lambda z: np.maximum(z[:, 0], 2 * z[:, 1]),
        0.1,
        formula="max(z₁, 2z₂) + σε",
    ),
    Model(
        "mean-and-spread",
        Gaussian(6),
        2,
        lambda z: z[:, 0],
        0.3,
        Spread(lambda z: np.exp(z[:, 1])),
        formula="z₁ + σ exp(z₂)ε",
    ),
    Model(
        "exponential-sum",
        Gaussian(12),
        2,
        lambda z: z[:, 0] + np.exp(z[:, 1]),
        0.3,
        mixing=rotation(12),
        formula="z₁ + exp(z₂) + σε",
    ),
]


_FIVE = np.array([[1, -1, 1, -1, 1]]) / np.sqrt(5)
SPARSE = [
    Model("sparse-linear", Gaussian(1000), 1, first_index, 0.5, beta=_FIVE, formula="z₁ + σε"),
    Model(
        "sparse-sine",
        Gaussian(500),
        1,
        lambda z: z[:, 0] + np.sin(z[:, 0]),
        0.5,
        beta=_FIVE,
        formula="z₁ + sin(z₁) + σε",
    ),
    Model(
        "sparse-exp",
        Gaussian(200),
        2,
        lambda z: z[:, 0] * np.exp(z[:, 1] / 2),
        0.2,
        beta=np.kron(np.eye(2), np.ones(4) / 2),
        formula="z₁ exp(z₂/2) + σε",
    ),
]
_KDR = {"kdr-a": model_a(0.1), "kdr-b": model_b(0.1), "kdr-c": model_c(0)}
CATALOGUE = {
    model.name: model
    for model in [
        *map(ball_model, LINKS),
        *[LINEAR, EVEN, UNEVEN, HEAVY_NOISE, HEAVY_DESIGN, BENT],
        *UNTUNED,
        *(replace(model, name=name) for name, model in _KDR.items()),
        *BENCHMARKS,
        *(replace(model, is_sparse=True) for model in SPARSE),
    ]
}
