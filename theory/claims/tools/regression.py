"""A regressor with the tuning of Theorems 11 and 14, on a tilted index space."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.preprocessing import FunctionTransformer

from rcls import MultiIndexRegressor
from rcls.subspace import Array
from simulations import Cube
from simulations.models.designs import Design
from simulations.models.model import Link, Model, Sample
from theory.claims.tools.tilts import tilted
from theory.verdicts import Look

TEST_POINTS = 500


@dataclass(frozen=True, kw_only=True)
class Regression:
    """A regressor with the theorems' tuning, unless `options` replace it."""

    name: str
    s: float
    d: int
    D: int
    link: Link
    g: str  # the link as a formula
    method: str = "knn"
    sizes: Sequence[int]
    sigma: float = 0.0
    design: type[Design] = Cube
    deltas: Sequence[float] = (0.0,)
    options: dict[str, Any] = field(default_factory=dict)

    def squared_errors(self, sample: Sample) -> dict[str, list[float]]:
        """The MSE on fresh points for each tilt of the projection."""
        test = self.design(self.D).draw(TEST_POINTS, np.random.default_rng(sample.seed))
        errors = []
        for delta in self.deltas:
            A = tilted(delta, self.d, self.D)
            regressor = MultiIndexRegressor(
                _projection(A), self.method, self.s, clip=1.0, standardize=False
            )
            regressor.set_params(**self.options).fit(sample.X, sample.y)
            errors.append(np.mean((regressor.predict(test) - self.link(test[:, : self.d])) ** 2))
        return {"mse": errors}

    def run(self, look: Look, replicates: int) -> Array:
        """The MSE, of shape (replicates, sizes, tilts)."""
        model = Model(
            self.name, self.design(self.D), self.d, self.link, self.sigma, formula=f"{self.g} + σε"
        )
        methods = {self.method: self.squared_errors}
        return look.simulate("regression", [model], self.sizes, replicates, methods).values("mse")


def _projection(A: Array) -> FunctionTransformer:
    return FunctionTransformer(lambda X: X @ A.T)
