"""A regressor with the tuning of Theorems 11 and 14, on a tilted or an estimated index space."""

from collections.abc import Callable, Sequence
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

TEST_POINTS = {"knn": 500, "polynomial": 2000}  # a search for neighbours costs more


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
    design: Callable[[int], Design] = Cube
    deltas: Sequence[float] = (0.0,)
    options: dict[str, Any] = field(default_factory=dict)
    cubes_for: float | None = None  # another smoothness, whose level l it takes
    reduces: bool = True  # if not, the regressor gets all columns in place of the method's space

    @property
    def model(self) -> Model:
        """Its data."""
        design = self.design(self.D)
        return Model(self.name, design, self.d, self.link, self.sigma, formula=f"{self.g} + σε")

    @property
    def mse(self) -> Part:
        """On the tilted spaces: one number, or one for each δ."""
        return Part(self._on_tilted_spaces, "mse", "MSE")

    @property
    def rate(self) -> float:
        """The exponent of N in (22) and (23)."""
        return -2 * self.s / (2 * self.s + self.d)

    @property
    def power(self) -> float:
        """The exponent of δ in (22) and (23)."""
        return min(2 * self.s, 2)

    def in_n(self) -> Rate:
        """The term in N, at the one tilt that it has."""
        return Rate(self.mse, self.model, "N", self.sizes, self.rate, replicates=16, explosion=1)

    def in_delta(self) -> Rate:
        """The term in δ, at the one size that it has."""
        (n,) = self.sizes
        options: Any = {"swept": True, "replicates": 16, "explosion": 1}
        return Rate(self.mse, self.model, "δ", self.deltas, self.power, n, "at least", **options)

    def end_to_end(self) -> Rate:
        """The term in N on the method's own space, beside the same regressor on the true one."""
        return replace(
            self.in_n(),
            model=Chosen(partial(unaligned, [self.model])),
            statistic=Reading(self._after_the_method, "mse", "MSE"),
            beside=Reading(self._after_the_method, "true space", "MSE with the true space"),
        )

    def mse_at(self, delta: float, sample: Sample) -> float:
        """On the space that is tilted by δ."""
        return self._mse(sample, tilted(delta, self.d, self.D))

    def _on_tilted_spaces(self, sample: Sample) -> dict[str, Array]:
        return {"mse": np.squeeze([self.mse_at(delta, sample) for delta in self.deltas])}

    def _after_the_method(self, method: Fitter, sample: Sample) -> dict[str, float]:
        """The theorems take the space from one half of the rows, and the link from the other."""
        order = np.random.RandomState(0).permutation(len(sample.y))
        first, second = (
            replace(sample, X=sample.X[half], y=sample.y[half]) for half in np.array_split(order, 2)
        )
        rows = method.fit_on_fixed_slices(first).rows if self.reduces else np.eye(self.D)
        centre = first.X.mean(axis=0)
        true = self._mse(second, sample.basis, centre)
        return {"mse": self._mse(second, orthonormal_rows(rows), centre), "true space": true}

    def _mse(self, sample: Sample, A: Array, centre: Array | float = 0.0) -> float:
        """On fresh points, against the true link."""
        offset = np.sum(A * centre, axis=1)
        projection = FunctionTransformer(lambda X: X @ A.T - offset)
        regressor = MultiIndexRegressor(
            projection, self.method, self.s, clip=1.0, standardize=False
        )
        if self.cubes_for:
            regressor.set_params(level=dyadic_level(len(sample.y), self.cubes_for, self.d))
        regressor.set_params(**self.options).fit(sample.X, sample.y)
        test = self.design(self.D).draw(
            TEST_POINTS[self.method], np.random.default_rng(sample.seed)
        )
        return float(np.mean((regressor.predict(test) - self.link(test @ sample.basis.T)) ** 2))
