"""A regressor with the tuning of Theorems 11 and 14, on a tilted or an estimated index space."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.preprocessing import FunctionTransformer

from rcls import MultiIndexRegressor
from rcls.polynomial import dyadic_level
from rcls.subspace import Array, orthonormal_rows
from simulations import Cube
from simulations.fitter import Fitter
from simulations.models.designs import Design
from simulations.models.model import Link, Model, Sample
from theory.claims.tools.eligible import unaligned
from theory.claims.tools.tilts import tilted
from theory.kit import Part, Rate, Reading
from theory.kit.draws import Chosen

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
    cubes_for: float | None = None  # another smoothness, whose level l it takes

    @property
    def model(self) -> Model:
        """Its data."""
        design = self.design(self.D)
        return Model(self.name, design, self.d, self.link, self.sigma, formula=f"{self.g} + σε")

    @property
    def mse(self) -> Part:
        """On the tilted spaces: one number, or one for each δ."""
        return Part(self._on_tilted_spaces, "mse", "MSE")

    def in_n(self) -> Rate:
        """The term in N, at the one tilt that it has."""
        exponent = -2 * self.s / (2 * self.s + self.d)
        return Rate(self.mse, self.model, "N", self.sizes, exponent, replicates=16, explosion=1)

    def in_delta(self) -> Rate:
        """The term in δ, at the one size that it has."""
        exponent, (n,) = min(2 * self.s, 2), self.sizes
        options: Any = {"swept": True, "replicates": 10, "explosion": 1}
        return Rate(self.mse, self.model, "δ", self.deltas, exponent, n, "at least", **options)

    def end_to_end(self) -> Rate:
        """The term in N on the method's own space, beside the same regressor on the true one."""
        return replace(
            self.in_n(),
            model=Chosen(partial(unaligned, [self.model])),
            statistic=Reading(self._after_the_method, "mse", "MSE"),
            beside=Reading(self._after_the_method, "true space", "MSE with the true space"),
        )

    def _on_tilted_spaces(self, sample: Sample) -> dict[str, Array]:
        errors = [self._mse(sample, tilted(delta, self.d, self.D)) for delta in self.deltas]
        return {"mse": np.squeeze(errors)}

    def _after_the_method(self, method: Fitter, sample: Sample) -> dict[str, float]:
        """The theorems take the space from one half of the rows, and the link from the other."""
        order = np.random.RandomState(0).permutation(len(sample.y))
        first, second = (
            replace(sample, X=sample.X[half], y=sample.y[half]) for half in np.array_split(order, 2)
        )
        A, centre = orthonormal_rows(method.fit_on_fixed_slices(first).rows), first.X.mean(axis=0)
        true = self._mse(second, sample.basis, centre)
        return {"mse": self._mse(second, A, centre), "true space": true}

    def _mse(self, sample: Sample, A: Array, centre: Array | float = 0.0) -> float:
        """On fresh points, against the true link."""
        projection = FunctionTransformer(lambda X: (X - centre) @ A.T)
        regressor = MultiIndexRegressor(
            projection, self.method, self.s, clip=1.0, standardize=False
        )
        if self.cubes_for:
            regressor.set_params(level=dyadic_level(len(sample.y), self.cubes_for, self.d))
        regressor.set_params(**self.options).fit(sample.X, sample.y)
        test = self.design(self.D).draw(TEST_POINTS, np.random.default_rng(sample.seed))
        return float(np.mean((regressor.predict(test) - self.link(test @ sample.basis.T)) ** 2))
