"""Mirrored samples, which show an estimator's bias with no noise over it."""

from dataclasses import dataclass

import numpy as np

from rcls.subspace import Array
from simulations.models.model import Sample
from simulations.models.random import PartitionedModel


def with_mirror_images(
    U: Array, y: Array, is_index: Array, rng: np.random.Generator
) -> tuple[Array, Array, Array]:
    """Each row, and the same with its part off the index negated, shuffled. Also their places.

    No sample moment then ties that part to the index or to y, so what is right in the population
    is exact here.
    """
    order = rng.permutation(2 * len(y))
    pairs = np.empty_like(order)
    pairs[order] = np.arange(len(order))
    rows = np.stack([U, U * np.where(is_index, 1, -1)], axis=1).reshape(len(order), -1)
    return rows.take(order, axis=0), y[order // 2], pairs.reshape(-1, 2)


@dataclass(frozen=True, eq=False, repr=False)
class Mirrored(PartitionedModel):
    """Half of the rows mirror the others. Each has the model's law, if its design is spherical."""

    def draw(self, n: int, rng: np.random.Generator) -> Sample:
        U = self.design.draw(n // 2, rng)
        z = U[:, : self.d]
        y = self.link(z) + self.sigma * self.noise(z, rng)
        U, y, _ = with_mirror_images(U, y, np.arange(self.dimension) < self.d, rng)
        return Sample(self.observe(U), y, self.basis, self)


def mirrored(model: PartitionedModel) -> Mirrored:
    """The mirrored samples of a model with a spherical design."""
    return Mirrored(**{**vars(model.in_latent_form()), "name": f"{model.name}-mirrored"})
