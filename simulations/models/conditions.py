"""One easy link under harder conditions, to show what an estimator assumes."""

from dataclasses import dataclass, replace

import numpy as np

from simulations.models.designs import Design, Dummies, Exponential, Gaussian, StudentT
from simulations.models.families import FAMILIES, D
from simulations.models.model import Model, Sample, Scenario

WILD_SHARE = 0.01


@dataclass(frozen=True, eq=False, repr=False)
class Contaminated(Model):
    """After the draw, some rows of X or values of y are replaced by noise of deviation 20."""

    spoiled: str = "y"

    def draw(self, n: int, rng: np.random.Generator) -> Sample:
        sample = super().draw(n, rng)
        values, rows = getattr(sample, self.spoiled), rng.random(n) < WILD_SHARE
        values[rows] = 20 * rng.standard_normal(values[rows].shape)
        return sample


@dataclass(frozen=True)
class Condition:
    """A model, what sets it apart, and its N if it has one of its own."""

    model: Scenario
    wording: str
    n: int | None = None


# First and second moments both see this link. Its index mixes columns, or else independent
# columns of any law would meet the linearity condition.
_BASE = replace(FAMILIES["convex-1"], beta=np.array([0, 2, 0, -1, 2]) / 3)


def _with(name: str, design: Design, wording: str = "", n: int | None = None) -> Condition:
    return Condition(replace(_BASE, name=name, design=design), wording, n)


def _wild(part: str, wording: str) -> Condition:
    model = replace(Contaminated(**vars(_BASE), spoiled=part), name=f"outliers in {part}")
    return Condition(model, f"{WILD_SHARE:.0%} of the {wording} are replaced by N(0, 20²) noise.")


CONDITIONS = [
    _with("heavy-tailed X", StudentT(D, 3)),
    _with("skewed X", Exponential(D)),
    _with("discrete X", Dummies(D)),
    _wild("X", "rows of X"),
    _wild("y", "responses"),
    _with("D = 20", Gaussian(20)),
    _with("D = 50", Gaussian(50)),
    _with("D > N", Gaussian(200), "N = 100.", n=100),
]
