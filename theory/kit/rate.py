"""The experiment on a rate: how a statistic scales with N, or with anything else."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np

from rcls.subspace import Array
from simulations.models.factors import vary
from simulations.models.model import Model, Scenario
from simulations.summaries import (
    EXPLOSION,
    Estimate,
    fit_rate,
    geometric_mean,
    jackknife,
    root_mean_square,
)
from theory.evidence import (
    EXPONENT_TOLERANCE,
    Evidence,
    Finding,
    Plot,
    Region,
    Series,
    Table,
    at_most,
    combine,
    error_curve,
    region_of,
    slope_guide,
)
from theory.kit.base import PILOT, logarithms, replicates_for
from theory.kit.draws import (
    At,
    Choice,
    Chosen,
    Statistic,
    across_sizes,
    as_list,
    by_place,
    chosen,
    draws,
    label_of,
    stated,
)
from theory.verdicts import Look, NotApplicableError, Replicates

ROUNDING = 1e-17  # where an exact 0 is drawn


@dataclass(frozen=True)
class Rate:
    """A positive statistic scales as a power of N, or of another factor.

    Parameters
    ----------
    statistic : callable, or a list of them
        Maps a `Sample` to a number.
    model : Model, str or a list of them
        A factor of the model takes a single one. For a factor that the catalogue lacks, give a
        function from its value to a `Model`.
    factor : str
        "N", or a factor of the model such as "D" or "sigma".
    values : sequence of float
    exponent : float
        The slope of the logarithms must be within a fifth of it.
    n : int, default=1000
        The sample size, unless that is the factor.
    side : {"at most", "at least", "both"}, default="at most"
        A bound with an unknown constant limits the slope on one side only.
    region : Region, optional
        For the slope, in place of that rule. The exponent may then be None or 0.
    replicates : int, optional
        Those of the first look. By default they follow from a pilot.
    swept : bool, default=False
        The statistic itself gives one number for each of the values, as a path over J does.
    pooled : bool, default=False
        Judge the models together, which says nothing of any single one.
    squares : bool, default=False
        Take the slope of the root mean square, which unlike logarithms shows rare failures.
    floor : float, default=0
        A statistic that ends below it is exact, and needs no slope.
    explosion : float, default=30
        As for `fit_rate`.
    beside : callable, optional
        A statistic to show on the same draws of a single model, with no verdict.
    """

    statistic: Statistic | Sequence[Statistic]
    model: Any
    factor: str
    values: Sequence[float]
    exponent: Any
    n: int = 1000
    side: str = "at most"
    _: KW_ONLY
    region: Region | None = None
    replicates: Replicates | None = None
    swept: bool = False
    pooled: bool = False
    squares: bool = False
    floor: float = 0.0
    explosion: float = EXPLOSION
    beside: Statistic | None = None

    def __post_init__(self) -> None:
        if len(set(self.values)) < 2 or min(self.values) <= 0 or not (self.exponent or self.region):
            raise ValueError(
                "A rate needs two positive values or more, and an exponent other than 0."
            )

    def __str__(self) -> str:
        names = " and ".join(f"log({label_of(one)})" for one in as_list(self.statistic))
        size = "" if self.factor == "N" else f", at N = {self.n:,}"
        model = self.model(self.values[0]) if self._varies and callable(self.model) else self.model
        return (
            f"The slope of {names} in log {self.factor}, over "
            f"{', '.join(f'{value:,g}' for value in self.values)}{size}.{stated(model)}"
        )

    def __call__(self, look: Look) -> Evidence:
        points, note = self._varied(look) if self._varies else chosen(look, self.model)
        points = [at.completed(self.n, self.replicates) for at in points]
        if not all(at.replicates for at in points):
            replicates = self._from_a_pilot(look, points)
            points = [at.completed(self.n, replicates) for at in points]
        parts = [self._judged(look, one, points) for one in as_list(self.statistic)]
        return combine(*parts, Evidence((), note=note))

    @property
    def _varies(self) -> bool:
        """Whether each value of the factor has a model of its own."""
        return self.factor != "N" and not self.swept

    def _varied(self, look: Look) -> Choice:
        if isinstance(self.model, Chosen):
            choice = chosen(look, self.model)
            if len(choice.points) < len(self.values):
                raise NotApplicableError(choice.note)
            return choice
        return Choice([At(self._model_at(look, value)) for value in self.values])

    def _model_at(self, look: Look, value: Any) -> Scenario:
        model = self.model(value) if callable(self.model) else chosen(look, self.model)[0][0].model
        if isinstance(model, Model) and not callable(self.model):
            return vary(model, {self.factor: value})
        return replace(model, factors={**model.factors, self.factor: value})

    def _from_a_pilot(self, look: Look, points: Sequence[At]) -> Replicates:
        few = [replace(at, replicates=(PILOT, PILOT)) for at in points]
        first = look.with_effort(1)
        series = [one for s in as_list(self.statistic) for one in self._series(first, s, few)]
        half_width = 0.8 * EXPONENT_TOLERANCE * abs(self.exponent or 0.5)
        slopes = (np.polyfit(np.log(self.values), logarithms(s.errors).T, 1)[0] for s in series)
        count = max(replicates_for(one, half_width, look.alpha / len(series)) for one in slopes)
        return count, count

    def _series(self, look: Look, statistic: Statistic, points: Sequence[At]) -> list[Series]:
        """Values of shape (replicates, values), for each model or for all together."""
        if self._varies:
            errors = np.column_stack(draws(look, statistic, points))
            return [Series(points[0].model.name, self.values, errors, self.exponent)]
        if self.swept:
            arrays = draws(look, statistic, points)
        else:
            arrays = across_sizes(look, statistic, points, list(map(int, self.values)))
            points = [replace(at, n=int(max(self.values))) for at in points]
        return [
            Series(place, self.values, errors, self.exponent, where)
            for place, (errors, where) in by_place(points, arrays, self.pooled).items()
        ]

    def _judged(self, look: Look, statistic: Statistic, points: Sequence[At]) -> Evidence:
        name = ("root mean square " if self.squares else "") + label_of(statistic)
        series = self._series(look, statistic, points)
        shown = {one.label: np.maximum(one.errors, ROUNDING) for one in series}
        curves = [error_curve(place, self.values, errors) for place, errors in shown.items()]
        guides = [slope_guide(curves[0], self.exponent)] if self.exponent else []
        note = ""
        if self.beside:  # the paired ratio tells whose fault a slow rate is
            other = self._series(look, self.beside, points)[0].errors
            label, ratios = label_of(self.beside), series[0].errors / other
            shown |= {label: other, "their ratio": ratios}
            curves.append(error_curve(label, self.values, other))
            note = (
                f"On {series[0].label}, the {label} has the slope "
                f"{fit_rate(self.values, other).value:.2f}, and the {name} ends at "
                f"{geometric_mean(ratios[:, -1]).value:.2f} times that."
            )
        header = ["", *(f"{self.factor} = {value:,g}" for value in self.values), "slope"]
        rows = [
            [place, *map(geometric_mean, errors.T), fit_rate(self.values, errors)]
            for place, errors in shown.items()
        ]
        return Evidence(
            [self._finding(name, one) for one in series],
            [Plot(self.factor, label_of(statistic), [*curves, *guides], math=False)],
            [Table(f"The {label_of(statistic)}, in geometric mean", header, rows)],
            note,
        )

    def _finding(self, name: str, series: Series) -> Finding:
        logarithms(series.errors)  # refuses a negative one
        last = root_mean_square(series.errors[:, np.argmax(self.values)])
        if last.value < self.floor:
            quantity = f"the {name} on {series.label}, at {self.factor} = {max(self.values):,g}"
            return Finding(quantity, last, at_most(self.floor), 0, series.where)
        quantity = f"the log-log slope in {self.factor} of the {name} on {series.label}"
        region = self.region or region_of(self.exponent, self.side)
        return Finding(quantity, self._slope(series.errors), region, self.exponent, series.where)

    def _slope(self, errors: Array) -> Estimate:
        # The logarithm of an exact draw would swamp the others. An error is O(xᵉ) just when the
        # larger of it and floor · xᵉ is, so that stands in for it.
        x = np.asarray(self.values, dtype=float)
        errors = np.maximum(errors, self.floor * (x / x.min()) ** (self.exponent or 0))
        if self.squares:
            return jackknife(lambda m: np.polyfit(np.log(x), np.log(m) / 2, 1)[0], errors**2)
        return fit_rate(x, errors, self.explosion)
