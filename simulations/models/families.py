"""Families of links on isotropic Gaussian X, and twins of their data that keep the truth."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from rcls.subspace import Array, orthonormal_rows
from simulations.models.designs import Gaussian, correlation_root, rotation
from simulations.models.model import Link, Model, Sample

D = 6
# The indices lie along columns 3, 1 and 4. A zero matrix has the first or last axes for its
# leading eigenvectors, so a broken fit could otherwise be right by luck.
COLUMNS = [3, 1, 4, 0, 2, 5]
TURN = rotation(D) * [1, -1, -1, 1, -1, 1]  # every loading is large, and their signs are mixed


def _softplus(t: Array) -> Array:
    return np.logaddexp(0, 3 * t) / 3


def _mean_family(name: str, d: int, link: Link) -> Model:
    return Model(name, Gaussian(D), d, link, 0.2)


def _variance_family(name: str, d: int, spread: Link) -> Model:
    def noise(z: Array, rng: np.random.Generator) -> Array:
        return spread(z) * rng.standard_normal(len(z))

    return Model(name, Gaussian(D), d, lambda z: np.zeros(len(z)), 1.0, noise)


def _three_regimes(z: Array) -> Array:
    """Each index rules one part of the range of Y, so first moments reveal all three."""
    return 4 * _softplus(z[:, 0] - 1) - 4 * _softplus(-z[:, 1] - 1) + np.tanh(2 * z[:, 2]) / 2


FAMILIES = {
    model.name: model
    for model in [
        _mean_family("monotone-1", 1, lambda z: z[:, 0] + np.sin(z[:, 0]) / 4),
        _mean_family("convex-1", 1, lambda z: 2 * _softplus(z[:, 0])),
        _mean_family("symmetric-1", 1, lambda z: z[:, 0] ** 2),
        _variance_family("variance-1", 1, lambda z: np.exp(z[:, 0] / 2)),
        _mean_family("monotone-2", 2, lambda z: 2 * (_softplus(z[:, 0]) - _softplus(-z[:, 1]))),
        _mean_family("mixed-2", 2, lambda z: z[:, 0] + z[:, 1] ** 2 / 2),
        _mean_family("symmetric-2", 2, lambda z: np.sum(z**2, axis=1)),
        _mean_family("saddle-2", 2, lambda z: z[:, 0] * z[:, 1]),
        _variance_family("variance-2", 2, lambda z: np.sum(z**2, axis=1) / 2),
        _mean_family("monotone-3", 3, _three_regimes),
        _mean_family("symmetric-3", 3, lambda z: np.sum(z**2, axis=1)),
        _mean_family("saddle-3", 3, lambda z: z[:, 0] * z[:, 1] + z[:, 2] ** 2 / 2),
    ]
}


@dataclass(frozen=True)
class Case:
    """Data for an estimator, with X = U @ mixing + shift and the truth on U's first d axes.

    Errors are measured in the coordinates of U, so that all twins share one scale.
    """

    X: Array
    y: Array
    d: int
    mixing: Array
    seed: int

    def sines(self, rows: Array) -> Array:
        """The sines of the principal angles from the span of `rows` to the truth, rising."""
        latent = rows @ self.mixing.T
        if (
            np.linalg.matrix_rank(latent / np.abs(latent).max(axis=1, keepdims=True).clip(1e-300))
            < self.d
        ):
            raise ValueError("The columns of the basis are linearly dependent.")
        return np.linalg.svd(orthonormal_rows(latent)[:, self.d :], compute_uv=False)[::-1]

    def error(self, rows: Array) -> float:
        """The sine of the largest angle to the truth: 0 is exact, and 1 misses a direction."""
        return float(self.sines(rows)[-1])


def _mixed(case: Case, mixing: Array) -> Case:
    return replace(case, X=case.X @ mixing, mixing=case.mixing @ mixing)


def _tied(case: Case) -> Case:
    """A detection limit that hides more than half of the responses, and rounding of the rest."""
    step = case.y.std() / 20
    return replace(case, y=step * np.round(np.maximum(case.y, np.quantile(case.y, 0.55)) / step))


def _tied_and_sorted(case: Case) -> Case:
    """Among ties, the order of the rows follows a direction outside the index space."""
    case = _tied(case)
    order = np.lexsort([case.X[:, 3] + case.X[:, 5], case.y])
    return replace(case, X=case.X[order], y=case.y[order])


def _counts(case: Case) -> Case:
    return replace(case, X=np.round(4 * case.X + 20))


MEANS = np.array([2.0, -1.0, 0.5, 4.0, -3.0, 1.5])
TWINS: dict[str, Callable[[Case], Case]] = {
    "plain": lambda c: c,
    "rotated": lambda c: _mixed(c, TURN),
    "correlated": lambda c: _mixed(c, correlation_root(D)),
    "means": lambda c: replace(c, X=c.X + MEANS),
    "offsets": lambda c: replace(c, X=c.X + np.array([0, -1e6, 0, 1e8, 0, 1e8])),
    "small-units": lambda c: _mixed(c, 1e-6 * np.eye(D)),
    "large-units": lambda c: _mixed(c, 1e6 * np.eye(D)),
    "small-correlated": lambda c: _mixed(c, 1e-6 * correlation_root(D)),
    "large-correlated": lambda c: _mixed(c, 1e6 * correlation_root(D)),
    "mixed-units": lambda c: _mixed(c, TURN * 10 ** np.array([2, -3, 1, 3, -1, -2.0])),
    "negated-y": lambda c: replace(c, y=-c.y),
    "offset-y": lambda c: replace(c, y=c.y + 1e4),
    "small-y": lambda c: replace(c, y=1e-6 * c.y),
    "large-y": lambda c: replace(c, y=1e6 * c.y),
    "tied": _tied,
    "sorted-ties": _tied_and_sorted,
    "counts": _counts,
    "integers": lambda c: replace(c, X=_counts(c).X.astype(np.int64)),
    "general": lambda c: TWINS["means"](_mixed(c, TURN @ correlation_root(D))),
}


def twin(sample: Sample, name: str) -> Case:
    """A twin of a family's sample."""
    X, mixing = np.ascontiguousarray(sample.X[:, COLUMNS]), np.eye(D)[:, COLUMNS]
    return TWINS[name](Case(X, sample.y, len(sample.basis), mixing, sample.seed))
