"""Experiments on how often something happens: a test's rejections, and an interval's hits."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from simulations.summaries import proportion
from theory.evidence import (
    Curve,
    Evidence,
    Finding,
    Plot,
    Region,
    Table,
    at_least,
    at_most,
    curve,
    level_guide,
)
from theory.kit.base import trials_for
from theory.kit.draws import Statistic, chosen, gathered, label_of, sized, stated
from theory.verdicts import Look

TABLE_LEVELS = (0.01, 0.05, 0.1)


@dataclass(frozen=True)
class LevelAndPower:
    """A test rejects a true hypothesis rarely, and a false one often.

    Parameters
    ----------
    pvalue : callable
        Maps a `Sample` to a p-value.
    nulls, alternatives : Model, str or a list of them
        On which the hypothesis is true, and false. Without the second, a test that never rejects
        would pass.
    n : int
    level : float, default=0.05
    most : float, default=0.1
        The share of false rejections allowed.
    power : float, default=0.5
        The share of right rejections required.
    pooled : bool, default=False
        Judge the models together, which is quicker, and says nothing of any single one.
    replicates : int, optional
        Those of the first look at the nulls. By default they follow from the region.
    false_pvalue : callable, optional
        The p-value to take on the alternatives, if it is that of another hypothesis.
    """

    pvalue: Statistic
    nulls: Any
    alternatives: Any
    n: int
    level: float = 0.05
    most: float = 0.1
    power: float = 0.5
    pooled: bool = False
    replicates: int | None = None
    false_pvalue: Statistic | None = None

    def __str__(self) -> str:
        return (
            f"The share of draws of N = {self.n:,} with {label_of(self.pvalue)} at most "
            f"{self.level:g}.\nThe hypothesis is true on these models.{stated(self.nulls)}\n"
            f"It is false on these.{stated(self.alternatives)}"
        )

    def __call__(self, look: Look) -> Evidence:
        nulls, alternatives = (chosen(look, one).points for one in (self.nulls, self.alternatives))
        alpha = look.alpha / (2 if self.pooled else len(nulls) + len(alternatives))
        rare, frequent = at_most(self.most), at_least(self.power)

        count = self.replicates or trials_for(self.level, rare, alpha)
        true = gathered(look, self.pvalue, sized(nulls, self.n, count, self.pooled), self.pooled)
        count = trials_for(0.9 + self.power / 10, frequent, alpha)
        points = sized(alternatives, self.n, count, self.pooled)
        false = gathered(look, self.false_pvalue or self.pvalue, points, self.pooled)

        findings, rows = [], []
        for hypothesis, found, region, theory in [
            ("true", true, rare, self.level),
            ("false", false, frequent, None),
        ]:
            for place, (pvalues, where) in found.items():
                label = f"the share of rejections of a {hypothesis} hypothesis on {place}"
                rejected = proportion(pvalues <= self.level)
                findings.append(Finding(label, rejected, region, theory, where))
                rows.append([place, hypothesis, *(proportion(pvalues <= x) for x in TABLE_LEVELS)])
        levels = np.linspace(0, 0.3, 16).tolist()
        curves = [
            curve(place, levels, (proportion(pvalues <= x) for x in levels))
            for place, (pvalues, _) in true.items()
        ]
        curves.append(Curve("nominal", [0, 0.3], [0, 0.3], role="theory"))
        plot = Plot("nominal level", "share of false rejections", curves, log="", math=False)
        header = ["model", "hypothesis", *(f"at {x:.0%}" for x in TABLE_LEVELS)]
        return Evidence(findings, [plot], [Table("The share of rejections", header, rows)])


@dataclass(frozen=True)
class Coverage:
    """An interval or region holds the truth about as often as it says.

    Parameters
    ----------
    covers : callable
        Maps a `Sample` to whether the truth is inside.
    models : Model, str or a list of them
    n : int
    level : float, default=0.95
    least, most : float, default=0.9 and 0.99
        The coverage must lie between them. With ``most=1`` an endless interval would pass.
    pooled : bool, default=False
        Judge the models together, which is quicker, and says nothing of any single one.
    replicates : int, optional
        Those of the first look. By default they follow from the region.
    """

    covers: Statistic
    models: Any
    n: int
    level: float = 0.95
    least: float = 0.9
    most: float = 0.99
    pooled: bool = False
    replicates: int | None = None

    def __str__(self) -> str:
        return (
            f"The share of draws of N = {self.n:,} with {label_of(self.covers)}, at the "
            f"nominal {self.level:g}.{stated(self.models)}"
        )

    def __call__(self, look: Look) -> Evidence:
        region = Region(self.least, self.most) if self.most < 1 else at_least(self.least)
        points = chosen(look, self.models).points
        alpha = look.alpha / (1 if self.pooled else len(points))
        count = self.replicates or trials_for(self.level, region, alpha)
        findings, curves = [], []
        found = gathered(look, self.covers, sized(points, self.n, count, self.pooled), self.pooled)
        for name, (hits, where) in found.items():
            label = f"the share of draws with {label_of(self.covers)}, on {name}"
            findings.append(Finding(label, proportion(hits), region, self.level, where))
            hits = look.rng("order").permutation(hits)
            ends = np.ceil(np.linspace(len(hits) / 10, len(hits), 10)).astype(int).tolist()
            curves.append(curve(name, ends, (proportion(hits[:end]) for end in ends)))
        curves.append(level_guide("nominal", curves[0].x, self.level))
        plot = Plot("replicates", "coverage so far", curves, "", label_of(self.covers), math=False)
        rows = [[name, self.n, proportion(hits)] for name, (hits, _) in found.items()]
        return Evidence(findings, [plot], [Table("Coverage", ["model", "N", "share"], rows)])
