"""Mirrored samples, which show an estimator's bias with no noise over it."""

from dataclasses import dataclass

import numpy as np

from simulations.models.model import Sample
from simulations.models.random import PartitionedModel


@dataclass(frozen=True, eq=False, repr=False)
class Mirrored(PartitionedModel):
    """Half of the rows are the others with their part off the index negated, and the same y.

    Each row has the model's law, if its design is spherical. But no sample moment ties the part
    off the index to the index or to y, so what is right in the population is exact here.
    """

    def draw(self, n: int, rng: np.random.Generator) -> Sample:
        U = self.design.draw(n // 2, rng)
        z, w = U[:, : self.d], U[:, self.d :]
        y = self.link(z) + self.sigma * self.noise(z, rng)
        first, second = rng.permutation(2 * len(U)).reshape(2, -1)
        rows, responses = np.empty((2 * len(U), self.dimension)), np.empty(2 * len(U))
        for half, sign in (first, 1), (second, -1):
            rows[half], responses[half] = np.hstack([z, sign * w]), y
        return Sample(self.observe(rows), responses, self.basis, self)


def mirrored(model: PartitionedModel) -> Mirrored:
    """The mirrored samples of a model with a spherical design."""
    return Mirrored(**{**vars(model.in_latent_form()), "name": f"{model.name}-mirrored"})
