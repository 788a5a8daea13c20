"""The experiment on a typical value: of a statistic, or of its ratio to a rival's."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np

from rcls.subspace import Array
from simulations.summaries import (
    Estimate,
    geometric_mean,
    least,
    mean,
    pooled_geometric_mean,
    ratio_of_means,
)
from theory.evidence import (
    Curve,
    Evidence,
    Finding,
    Plot,
    Region,
    Table,
    at_most,
    curve,
    level_guide,
)
from theory.kit.base import PILOT, logarithms, replicates_for
from theory.kit.draws import At, Statistic, as_list, chosen, draws, label_of, stated, together
from theory.verdicts import Look, Replicates


@dataclass(frozen=True)
class Ratio:
    """The average of a positive statistic, or of its ratio to a rival's, lies in a region.

    Parameters
    ----------
    statistic : callable
        Maps a `Sample` to a number.
    rival : callable or None
        Another, on the same draws. If it gives several numbers, the one of least average counts.
    models : Model, str or a list of them
    n : int or list of int
    region : Region
    theory : float, optional
        The value that is expected, for the report.
    average : callable, default: `geometric_mean`
        Or `mean` or `root_mean_square`, from `simulations.summaries`.
    replicates : int, optional
        Those of the first look. By default they follow from a pilot.
    pooled : bool, default=False
        Judge the geometric mean over all models and sizes, which says nothing of any single one.
    swept : (str, sequence), optional
        A factor and its values, if the statistic gives one number for each. Each is judged.
    largest : bool, default=False
        Report only the largest over those values.
    explosion : float, default=1
        The interval allows for rare draws that are this many times too large.
    """

    statistic: Statistic
    rival: Statistic | None
    models: Any
    n: Any
    region: Region
    _: KW_ONLY
    theory: float | None = None
    average: Callable[[Array], Estimate] = geometric_mean
    replicates: Replicates | None = None
    pooled: bool = False
    swept: tuple[str, Sequence[float]] | None = None
    largest: bool = False
    explosion: float = 1.0

    def __str__(self) -> str:
        sizes = " and ".join(f"{n:,}" for n in as_list(self.n))
        return f"The average of the {self._name}, on draws of N = {sizes}.{stated(self.models)}"

    @property
    def _name(self) -> str:
        ours = label_of(self.statistic)
        return f"ratio of the {ours} to the {label_of(self.rival)}" if self.rival else ours

    def __call__(self, look: Look) -> Evidence:
        models, note = chosen(look, self.models)
        points = [at.completed(n, self.replicates) for at in models for n in as_list(self.n)]
        points = [at if at.replicates else self._piloted(look, at, len(points)) for at in points]
        estimates = [self._averages(*pair) for pair in self._pairs(look, points)]
        has_sizes = len({at.model.label for at in points}) < len(points)
        places = [at.model.title + (f", N = {at.n:,}" if has_sizes else "") for at in points]
        cells = dict(zip(places, estimates, strict=True))
        if self.pooled and len(points) > 1:
            overall = list(map(pooled_geometric_mean, zip(*estimates, strict=True)))
            findings = self._findings(together(points), overall, {})
        else:
            findings = [
                finding
                for at, (place, row) in zip(points, cells.items(), strict=True)
                for finding in self._findings(place, row, at.where)
            ]
        columns = [f"{self.swept[0]} = {x:g}" for x in self.swept[1]] if self.swept else ["average"]
        rows = [[place, *row] for place, row in cells.items()]
        table = Table(f"The {self._name}", ["model", *columns], rows)
        return Evidence(findings, [self._plot(cells)], [table], note)

    def _pairs(self, look: Look, points: Sequence[At]) -> list[tuple[Array, Array | None]]:
        tops = draws(look, self.statistic, points)
        if not self.rival:
            return [(top, None) for top in tops]
        rivals = (one.reshape(len(one), -1) for one in draws(look, self.rival, points))
        best = [one[:, logarithms(one).mean(axis=0).argmin()] for one in rivals]
        return list(zip(tops, best, strict=True))

    def _piloted(self, look: Look, at: At, among: int) -> At:
        ((top, bottom),) = self._pairs(look.with_effort(1), [replace(at, replicates=(PILOT,) * 2)])
        pilot = logarithms(top) - (0 if bottom is None else logarithms(bottom))
        edges = [np.log(edge) for edge in (self.region.low, self.region.high) if 0 < edge < np.inf]
        half_width = max(min((abs(pilot.mean() - edge) for edge in edges), default=0), 0.05)
        return replace(at, replicates=(replicates_for(pilot, half_width, look.alpha / among),) * 2)

    def _averages(self, top: Array, bottom: Array | None) -> list[Estimate]:
        """One for each swept value."""
        found = []
        for column in top.reshape(len(top), -1).T:
            if bottom is None:
                found.append(self.average(column))
            elif self.average is mean:  # a mean of ratios would be ruled by the least divisors
                found.append(ratio_of_means(column, bottom))
            else:
                found.append(self.average(np.exp(logarithms(column) - logarithms(bottom))))
        return [replace(one, unseen=np.log(self.explosion) / len(top)) for one in found]

    def _findings(self, place: str, row: list[Estimate], where: dict[str, Any]) -> list[Finding]:
        named = {f"the {self._name} on {place}": row[0]}
        if self.swept and self.largest:
            named = {f"the largest {self._name} on {place}": least(row, len(row))}
        elif self.swept:
            factor, values = self.swept
            names = (f"the {self._name} on {place}, at {factor} = {x:g}" for x in values)
            named = dict(zip(names, row, strict=True))
        return [Finding(name, one, self.region, self.theory, where) for name, one in named.items()]

    def _plot(self, cells: dict[str, list[Estimate]]) -> Plot:
        edges = [edge for edge in (self.region.low, self.region.high) if np.isfinite(edge)]
        label = "ratio" if self.rival else self._name
        if self.swept:
            factor, x = self.swept
            curves = [curve(place, x, row) for place, row in cells.items()]
            guides = [level_guide(f"edge at {edge:.3g}", x, edge) for edge in edges]
            return Plot(factor, label, [*curves, *guides], math=False)
        points = replace(curve("", cells, (row[0] for row in cells.values())), role="ratios")
        guides = [Curve(f"edge at {edge:.3g}", [0], [edge], role="theory") for edge in edges]
        scale = "x" if self.average is geometric_mean else ""
        return Plot(label, "", [points, *guides], scale, math=False)


@dataclass(frozen=True)
class Beats:
    """One statistic is typically smaller than another, on the same draws of every model.

    Parameters
    ----------
    statistic, rival : callable
        Each maps a `Sample` to a positive number, as ``error_of("sir")`` does.
    models : Model, str or a list of them
    n : int
    ratio : float, default=1
        The geometric mean of statistic ÷ rival must be at most this.
    """

    statistic: Statistic
    rival: Statistic
    models: Any
    n: int
    ratio: float = 1.0

    @property
    def _as_ratio(self) -> Ratio:
        return Ratio(self.statistic, self.rival, self.models, self.n, at_most(self.ratio))

    def __str__(self) -> str:
        return str(self._as_ratio)

    def __call__(self, look: Look) -> Evidence:
        return self._as_ratio(look)
