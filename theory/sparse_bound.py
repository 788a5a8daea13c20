"""The experiment on the bound √(s log D / N), which a claim and `verify --sparse` share."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from simulations.models.factors import vary
from simulations.models.model import Model
from simulations.summaries import Estimate, geometric_mean
from theory.evidence import Evidence, Finding, Plot, Table, at_most, curve, level_guide
from theory.kit.draws import ERROR_OF_THE_METHOD, At, Statistic, draws, stated
from theory.verdicts import Look, Replicates

Point = tuple[int, int, int]  # s, D and N
# The ends of three paths, all with D > N. Along the last, s/N stays as it is. Along the second,
# √D/N does, since the slice means of idle columns drown Lasso-SIR's eigenvector unless it is small.
PATHS: dict[str, tuple[Point, Point]] = {
    "N": ((6, 1200, 125), (6, 1200, 1000)),
    "D": ((6, 300, 250), (6, 2400, 700)),
    "s": ((6, 1200, 250), (24, 1200, 1000)),
}
# Half way, on a log scale, from the 1.3 of a plain lasso to the 2 of a factor √s too many.
GROWTH = 1.6
FINEST = 0.005  # of the bound. Less counts as this, so that one exact draw cannot rule a mean.


def bound(s: int, D: int, n: int) -> float:
    """Without its constant."""
    return math.sqrt(s * math.log(D) / n)


@dataclass(frozen=True)
class SparseBound:
    """The error over its bound grows by at most `GROWTH` along each path. It may fall."""

    model: Model
    statistic: Statistic = ERROR_OF_THE_METHOD
    replicates: Replicates = 12, 24

    def __str__(self) -> str:
        paths = "; ".join(f"from {start} to {end}" for start, end in PATHS.values())
        return (
            "The growth of the error ÷ √(s log D / N), in geometric mean, as (s, D, N) goes "
            f"{paths}.{stated(self._points[PATHS['N'][0]].model)}"
        )

    @cached_property
    def _points(self) -> dict[Point, At]:
        ends = [end for path in PATHS.values() for end in path]
        models = {(s, D): vary(self.model, {"D": D, "s": s}) for s, D, _ in ends}
        return {(s, D, n): At(models[s, D], n, self.replicates) for s, D, n in ends}

    def __call__(self, look: Look) -> Evidence:
        errors = draws(look, self.statistic, list(self._points.values()))
        typical = {
            point: geometric_mean(np.maximum(own, FINEST * bound(*point)))
            for point, own in zip(self._points, errors, strict=True)
        }
        findings = [self._growth(name, typical) for name in PATHS]
        rows = [[*point, error, error.value / bound(*point)] for point, error in typical.items()]
        table = Table("The errors", ["s", "D", "N", "error", "÷ √(s log D / N)"], rows)
        ratios = [finding.estimate for finding in findings]
        growths = replace(curve("", [f"as {name} grows" for name in PATHS], ratios), role="ratios")
        curves = [growths, level_guide("limit", [0, 1], GROWTH)]
        plot = Plot("growth of error ÷ bound", "", curves, "x", math=False)
        (_, least, _), (_, most, _) = PATHS["D"]
        seen = math.sqrt(math.log(most) / math.log(least)) - 1
        note = (
            f"This grid cannot see log D, whose root grows by only {seen:.0%}. "
            "An estimator that finds the columns and refits has none, and that is no violation."
        )
        return Evidence(findings, [plot], [table], note)

    def _growth(self, name: str, typical: dict[Point, Estimate]) -> Finding:
        """The two ends have draws of their own."""
        start, end = PATHS[name]
        first, last = typical[start], typical[end]
        growth = last.value / bound(*end) / (first.value / bound(*start))
        error = math.hypot(first.standard_error, last.standard_error)
        estimate = Estimate(growth, error, min(first.df, last.df), log=True)
        quantity = f"the growth of error ÷ √(s log D / N) as {name} grows, on {self.model.name}"
        return Finding(quantity, estimate, at_most(GROWTH), 1, {"family": self.model.name})
