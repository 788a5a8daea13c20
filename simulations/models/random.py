"""Seeded models that meet (A1) to (A3), each with a partition. Nobody picks or tunes them."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr

from rcls.subspace import Array
from simulations.models.designs import Ball, Gaussian, random_rotation
from simulations.models.model import Model
from simulations.study import generator


@dataclass(frozen=True, eq=False)
class TanhLink:
    """g(z) = Σ aₖ tanh(wₖ·z + cₖ)."""

    a: Array
    w: Array
    c: Array

    def __call__(self, z: Array) -> Array:
        return self.a @ np.tanh(self.w.T @ z.T + self.c[:, None])  # long rows are faster


@dataclass(frozen=True, eq=False, repr=False)
class PartitionedModel(Model):
    """A model with the interior `edges` of a partition of its response."""

    edges: tuple[float, ...] = ()
    origin: str = ""  # the call that draws it again
    matrix: Array | None = None  # a method's candidate matrix in the population, where known

    @property
    def definition(self) -> str:
        """What it is, in one line."""
        design = f"{type(self.design).__name__} design, D = {self.dimension}"
        rest = f"d = {self.d}, noise {self.sigma:.2g}, J = {len(self.edges) + 1}"
        return f"{self.origin or self.name} ({design}, {rest})"


def partitioned(model: Model, edges: tuple[float, ...] | None = None) -> PartitionedModel:
    """A model with these edges, or else with ten slices of equal share."""
    edges = quantile_edges(model, np.arange(1, 10) / 10) if edges is None else edges
    return PartitionedModel(**{**vars(model), "edges": edges})


def random_model(number: int, seed: int = 0) -> PartitionedModel:
    """One of an endless sequence of models, whose d runs through 1, 2, 3.

    Each has a Gaussian or ball design in 5 to 16 dimensions, a random index space, a link of 2d
    tanh units, noise of 0.05 to 3 times the link's deviation, and up to 16 slices.

    Parameters
    ----------
    number : int
    seed : int, default=0
        The root seed of the run.

    Returns
    -------
    PartitionedModel
    """
    rng, d = generator(seed, "random model", number), number % 3 + 1
    D = int(rng.integers(5, 17))
    design, spread = (Gaussian(D), 1) if rng.integers(2) else (Ball(D), (D + 2) ** -0.5)
    directions = np.hstack([random_rotation(rng, d), random_rotation(rng, d)])
    steepness = rng.uniform(0.7, 2, 2 * d)
    w, c = directions * steepness / spread, steepness * rng.uniform(-2, 2, 2 * d)
    z, weights, _ = design.index_rule(d, 24 if d == 3 else 60)
    # Units of like variance, so that one which acts far out is large there, and RCLS can see it.
    units = np.tanh(z @ w + c)
    link = TanhLink(
        rng.normal(size=2 * d) / np.sqrt(weights @ (units - weights @ units) ** 2), w, c
    )
    link = replace(link, a=link.a / np.sqrt(np.cov(link(z), aweights=weights, ddof=0)))
    noise, turn = 0.05 * 60 ** rng.random(), random_rotation(rng, D)
    origin = f"simulations.models.random.random_model({number}, seed={seed})"
    model = PartitionedModel(f"random-{number}", design, d, link, noise, mixing=turn, origin=origin)
    J = int(rng.integers(d + 1, 17))
    kind = rng.choice(["equal shares", "random shares", "equal widths"])
    shares = rng.dirichlet(np.full(J, 5)) if kind == "random shares" else np.full(J, 1 / J)
    edges = quantile_edges(model, np.cumsum(shares)[:-1])
    if kind == "equal widths":
        low, high = quantile_edges(model, np.array([0.02, 0.98]))
        edges = tuple(np.linspace(low, high, J + 1)[1:-1])
    return replace(model, edges=tuple(map(float, edges)))


def response_mixture(model: Model) -> tuple[Array, Array]:
    """The values of the link, in narrow bins, and their probabilities. Y adds noise to them."""
    z, weights, _ = model.design.index_rule(model.d, (600, 90, 30)[model.d - 1])
    shares, bins = np.histogram(model.link(z), 200, weights=weights)
    return (bins[1:] + bins[:-1]) / 2, shares


def quantile_edges(model: Model, levels: Array) -> tuple[float, ...]:
    """The quantiles of Y, for a model with Gaussian noise."""
    means, shares = response_mixture(model)
    y = np.linspace(means[0] - 4 * model.sigma, means[-1] + 4 * model.sigma, 300)
    below = ndtr((y[:, None] - means) / model.sigma) @ shares
    return tuple(np.interp(levels, below, y).tolist())
