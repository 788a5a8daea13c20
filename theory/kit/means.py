"""Experiments on typical values: a rate, and one method beating another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from simulations.models.factors import vary
from simulations.models.model import Model, Scenario
from simulations.summaries import FLOOR, geometric_mean
from theory.evidence import (
    EXPONENT_TOLERANCE,
    Curve,
    Evidence,
    Finding,
    Plot,
    Series,
    Table,
    at_most,
    rates,
    scatter,
)
from theory.kit.base import PILOT, Statistic, draws_of, label_of, models_of, replicates_for, stated
from theory.verdicts import Look


def _logs(values: Any) -> Any:
    if np.min(values) < 0:
        raise ValueError("The statistic is negative on some draw. Take its absolute value.")
    return np.log(np.maximum(values, FLOOR))


@dataclass(frozen=True)
class Rate:
    """A positive statistic scales as a power of N, or of another factor.

    Parameters
    ----------
    statistic : callable
        Maps a `Sample` to a number.
    model : Model or str
        For a factor that the catalogue lacks, a function from its value to a `Model`.
    factor : str
        "N", or a factor of the model such as "D" or "sigma".
    values : sequence of float
    exponent : float
        The slope of the logarithms must be within a fifth of it.
    n : int, default=1000
        The sample size, unless that is the factor.
    side : {"at most", "at least", "both"}, default="at most"
        A bound with an unknown constant limits the slope on one side only.
    """

    statistic: Statistic
    model: Any
    factor: str
    values: Sequence[float]
    exponent: float
    n: int = 1000
    side: str = "at most"

    def __post_init__(self) -> None:
        if len(set(self.values)) < 2 or min(self.values) <= 0 or self.exponent == 0:
            raise ValueError(
                "A rate needs two positive values or more, and an exponent other than 0."
            )

    def __str__(self) -> str:
        size = "" if self.factor == "N" else f", at N = {self.n:,}"
        return (
            f"The slope of log({label_of(self.statistic)}) in log {self.factor}, over "
            f"{', '.join(f'{value:,g}' for value in self.values)}{size}."
            f"{stated(self._scenario(self.values[0])[0])}"
        )

    def _scenario(self, value: Any) -> tuple[Scenario, int]:
        if self.factor == "N":
            return models_of(self.model)[0], int(value)
        if callable(self.model):
            model = self.model(value)
            return replace(model, factors={**model.factors, self.factor: value}), self.n
        if not isinstance(model := models_of(self.model)[0], Model):
            return replace(model, factors={**model.factors, self.factor: value}), self.n  # type: ignore[type-var]
        return vary(model, {self.factor: value}), self.n

    def __call__(self, look: Look) -> Evidence:
        def draws(look: Look, count: int) -> Any:
            scenarios = map(self._scenario, self.values)
            return np.column_stack([draws_of(look, self.statistic, *s, count) for s in scenarios])

        slopes = np.polyfit(np.log(self.values), _logs(draws(look.with_effort(1), PILOT)).T, 1)[0]
        room = 0.8 * EXPONENT_TOLERANCE * abs(self.exponent)
        values, name = (
            draws(look, replicates_for(slopes, room, look.alpha)),
            label_of(self.statistic),
        )
        evidence = rates(
            [Series(name, self.values, values, self.exponent)], self.factor, name, self.side
        )
        rows = list(zip(self.values, map(geometric_mean, values.T), strict=True))
        return Evidence(
            [
                replace(
                    evidence.findings[0], quantity=f"the slope of log({name}) in log {self.factor}"
                )
            ],
            [replace(evidence.plots[0], math=False)],
            [Table("Geometric means", [self.factor, name], rows)],
        )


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

    def __str__(self) -> str:
        names = f"{label_of(self.statistic)} ÷ {label_of(self.rival)}"
        draws = f"paired draws of N = {self.n:,}"
        return f"The geometric mean of {names}, on {draws}.{stated(self.models)}"

    def __call__(self, look: Look) -> Evidence:
        models, findings, curves, rows = models_of(self.models), [], [], []
        ours, theirs = label_of(self.statistic), label_of(self.rival)
        for model in models:
            pilot = _logs(self._pairs(look.with_effort(1), model, PILOT)) @ [1, -1]
            room = max(abs(pilot.mean() - np.log(self.ratio)), 0.05)
            pairs = self._pairs(look, model, replicates_for(pilot, room, look.alpha / len(models)))
            ratio = geometric_mean(np.exp(_logs(pairs) @ [1, -1]))
            label = f"the ratio of {ours} to {theirs} on {model.title}"
            where = {"model": model.label}
            findings.append(Finding(label, ratio, at_most(self.ratio), where=where))
            curves.append(scatter(model.title, pairs[:200, 1], pairs[:200, 0]))
            rows.append([model.title, *map(geometric_mean, pairs.T), ratio])
        ends = [pick(x for one in curves for x in one.x) for pick in (min, max)]
        edge = Curve(f"ratio {self.ratio:g}", ends, [self.ratio * x for x in ends], role="theory")
        table = Table("Geometric means", ["model", ours, theirs, "ratio"], rows)
        return Evidence(findings, [Plot(theirs, ours, [*curves, edge], math=False)], [table])

    def _pairs(self, look: Look, model: Scenario, count: int) -> Any:
        both = self.statistic, self.rival
        return np.column_stack([draws_of(look, one, model, self.n, count) for one in both])
