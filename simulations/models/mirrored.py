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

    bend: float = 0.0  # adds a parabola in z₁ to the other coordinates, which breaks (A2)

    def draw(self, n: int, rng: np.random.Generator) -> Sample:
        U = self.design.draw(n // 2, rng)
        z, w = U[:, : self.d], U[:, self.d :]
        y = self.link(z) + self.sigma * self.noise(z, rng)
        parabola = self.bend * z[:, :1] ** 2 / z.std()
        U = np.block([[z, parabola + w], [z, parabola - w]])
        order = rng.permutation(len(U))
        return Sample(self.observe(U[order]), np.tile(y, 2)[order], self.basis, self)


def mirrored(model: PartitionedModel, bend: float = 0.0) -> Mirrored:
    """The mirrored samples of a model whose index is the first coordinates of its design."""
    name = f"{model.name}-mirrored" + ("-bent" if bend else "")
    return Mirrored(**{**vars(model), "name": name, "bend": bend})
