"""Families of links on isotropic Gaussian X."""

from dataclasses import replace

import numpy as np

from rcls.subspace import Array
from simulations.models.designs import Gaussian, autoregressive
from simulations.models.model import Link, Model
from simulations.models.noise import Spread, no_mean

D = 6


def _softplus(t: Array) -> Array:
    return np.logaddexp(0, 3 * t) / 3


def _mean_family(name: str, d: int, link: Link, formula: str) -> Model:
    return Model(name, Gaussian(D), d, link, 0.2, formula=f"{formula} + σε")


def _variance_family(name: str, d: int, spread: Link, formula: str) -> Model:
    return Model(name, Gaussian(D), d, no_mean, 1.0, Spread(spread), formula=f"{formula} · ε")


def _three_regimes(z: Array) -> Array:
    """Each index rules one part of the range of Y, so first moments reveal all three."""
    return 4 * _softplus(z[:, 0] - 1) - 4 * _softplus(-z[:, 1] - 1) + np.tanh(2 * z[:, 2]) / 2


FAMILIES = {
    model.name: model
    for model in [
        _mean_family("monotone-1", 1, lambda z: z[:, 0] + np.sin(z[:, 0]) / 4, "z₁ + sin(z₁)/4"),
        _mean_family("convex-1", 1, lambda z: 2 * _softplus(z[:, 0]), "2 log(1 + exp(3z₁))/3"),
        _mean_family("symmetric-1", 1, lambda z: z[:, 0] ** 2, "z₁²"),
        _variance_family("variance-1", 1, lambda z: np.exp(z[:, 0] / 2), "exp(z₁/2)"),
        _mean_family(
            "monotone-2",
            2,
            lambda z: 2 * (_softplus(z[:, 0]) - _softplus(-z[:, 1])),
            "2 log((1 + exp(3z₁))/(1 + exp(−3z₂)))/3",
        ),
        _mean_family("mixed-2", 2, lambda z: z[:, 0] + z[:, 1] ** 2 / 2, "z₁ + z₂²/2"),
        _mean_family("symmetric-2", 2, lambda z: np.sum(z**2, axis=1), "z₁² + z₂²"),
        _mean_family("saddle-2", 2, lambda z: z[:, 0] * z[:, 1], "z₁z₂"),
        _variance_family("variance-2", 2, lambda z: np.sum(z**2, axis=1) / 2, "(z₁² + z₂²)/2"),
        _mean_family(
            "monotone-3",
            3,
            _three_regimes,
            "4 log((1 + exp(3z₁ − 3))/(1 + exp(−3z₂ − 3)))/3 + tanh(2z₃)/2",
        ),
        _mean_family("symmetric-3", 3, lambda z: np.sum(z**2, axis=1), "z₁² + z₂² + z₃²"),
        _mean_family("saddle-3", 3, lambda z: z[:, 0] * z[:, 1] + z[:, 2] ** 2 / 2, "z₁z₂ + z₃²/2"),
    ]
}


def _sparse_family(name: str, dense: str) -> Model:
    """Four columns for each direction, which come first and have equal loadings."""
    model = FAMILIES[dense]
    beta = np.kron(np.eye(model.d), np.ones(4) / 2)
    return replace(model, name=name, design=Gaussian(500), beta=beta, is_sparse=True)


SPARSE_N = 400
SPARSE_FAMILIES = {
    f"sparse-{name}": _sparse_family(f"sparse-{name}", name)
    for name in ("monotone-1", "monotone-2", "symmetric-1")
}
MONOTONE = [FAMILIES[f"monotone-{d}"] for d in (1, 2, 3)]
SPARSE_MONOTONE = [SPARSE_FAMILIES[f"sparse-monotone-{d}"] for d in (1, 2)]
UNEVEN = replace(
    SPARSE_FAMILIES["sparse-monotone-1"],
    name="sparse-uneven-1",
    beta=[[1, -0.6, 0.4, 0.25]],
    covariance=autoregressive(500, 0.5),
)
ALL_FAMILIES = FAMILIES | SPARSE_FAMILIES | {UNEVEN.name: UNEVEN}
