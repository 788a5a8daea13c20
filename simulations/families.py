"""The scenarios of a study that differ in numbers alone, and so can share one power law."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from simulations.models.model import Scenario
from simulations.study import Study
from simulations.user.arithmetic import evaluate, is_number, names_in


@dataclass(frozen=True)
class Family:
    """`points` has a row for each scenario, and a column for N and for each factor that varies.

    The `abscissa` is a formula of the user's, which has a column too.
    """

    title: str
    models: Sequence[Scenario]
    points: pd.DataFrame
    abscissa: str = ""

    @property
    def factors(self) -> list[str]:
        """Those that vary, N among them if it does."""
        return [c for c in self.points if c != self.abscissa and self.points[c].nunique() > 1]

    @property
    def mentioned(self) -> list[str]:
        """The factors that the abscissa stands for."""
        return [name for name in self.factors if name in names_in(self.abscissa)]

    @property
    def fixed_along_a_curve(self) -> list[str]:
        """Against the abscissa only one factor moves, which is N if the abscissa has it."""
        return [name for name in self.factors if name not in self.mentioned[:1]]

    def against(self, formula: str) -> "Family":
        """The same with an abscissa."""
        parameters = {model.label: _parameters(model) for model in self.models}
        x = [evaluate(formula, parameters[label] | {"N": n}) for label, n in self.points.index]
        if min(x) <= 0:
            raise ValueError(f"{formula} must be positive, and is {min(x):g} on {self.title}.")
        name = f"({formula})" if formula in self.points else formula
        return replace(self, points=self.points.assign(**{name: x}), abscissa=name)


def families(study: Study) -> list[Family]:
    """In the order of the study."""
    kin: dict[Any, list[Scenario]] = {}
    for model in study.models:
        kin.setdefault((model.name, model.alias), []).append(model)
    return [family for models in kin.values() for family in _split(models, study)]


def _column_of(name: str) -> str:
    """A parameter called N gives way to the sample size, as in a study's frame."""
    return "factor_N" if name == "N" else name


def _parameters(model: Scenario) -> dict[str, Any]:
    return {_column_of(name): value for name, value in model.parameters.items()}


def _split(models: list[Scenario], study: Study) -> Iterator[Family]:
    """By the factors that have no logarithm, such as a design or a sigma of 0."""
    known = {model.label: model.parameters for model in models}
    named = dict.fromkeys(name for model in models for name in model.factors)
    scales = [
        name
        for name in named
        if all(is_number(one.get(name)) and one[name] > 0 for one in known.values())
    ]
    groups: dict[str, list[Scenario]] = {}
    for model in models:
        words = [known[model.label].get(name) for name in named if name not in scales]
        groups.setdefault(repr(words), []).append(model)
    for members in groups.values():
        varied = [name for name in scales if len({known[m.label][name] for m in members}) > 1]
        index = [(model.label, n) for model in members for n in study.sizes_of[model.label]]
        points = pd.DataFrame(
            [[n, *(known[label][name] for name in varied)] for label, n in index],
            pd.MultiIndex.from_tuples(index, names=["model", "size"]),
            ["N", *map(_column_of, varied)],
        )
        yield Family(members[0].title_without(*varied), members, points)
