"""Experiments on how often something happens: a test's rejections, and an interval's hits."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rcls.subspace import Array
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
from theory.kit.base import Part, Statistic, draws_of, label_of, models_of, stated, trials_for
from theory.verdicts import Look

TABLE_LEVELS = (0.01, 0.05, 0.1)
POOLED = "all the models together"


def _by_model(
    look: Look, statistic: Any, models: Any, n: int, count: int, pooled: bool
) -> dict[str, tuple[Array, dict[str, str]]]:
    """The values on each model, or on all in equal parts, with where they were measured."""
    models = models_of(models)
    if pooled and len(models) > 1:
        parts = [draws_of(look, statistic, model, n, -(-count // len(models))) for model in models]
        return {POOLED: (np.hstack(parts), {})}
    return {m.title: (draws_of(look, statistic, m, n, count), {"model": m.label}) for m in models}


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
    """

    pvalue: Statistic | Part
    nulls: Any
    alternatives: Any
    n: int
    level: float = 0.05
    most: float = 0.1
    power: float = 0.5
    pooled: bool = False
    replicates: int | None = None

    def __str__(self) -> str:
        return (
            f"The share of draws of N = {self.n:,} with {label_of(self.pvalue)} at most "
            f"{self.level:g}.\nThe hypothesis is true on these models.{stated(self.nulls)}\n"
            f"It is false on these.{stated(self.alternatives)}"
        )

    def __call__(self, look: Look) -> Evidence:
        models = models_of(self.nulls) + models_of(self.alternatives)
        alpha = look.alpha / (2 if self.pooled else len(models))
        findings, curves, rows, levels = [], [], [], np.linspace(0, 0.3, 16).tolist()
        for hypothesis, word, models, share, region in [
            ("true", "false", self.nulls, self.level, at_most(self.most)),
            ("false", "right", self.alternatives, 0.9 + self.power / 10, at_least(self.power)),
        ]:
            count = trials_for(share, region, alpha)
            count = (self.replicates or count) if hypothesis == "true" else count
            found = _by_model(look, self.pvalue, models, self.n, count, self.pooled)
            for name, (pvalues, where) in found.items():
                label, rejected = f"the share of {word} rejections on {name}", pvalues <= self.level
                theory = self.level if hypothesis == "true" else None
                findings.append(Finding(label, proportion(rejected), region, theory, where))
                rows.append([name, hypothesis, *(proportion(pvalues <= x) for x in TABLE_LEVELS)])
                if hypothesis == "true":
                    curves.append(curve(name, levels, (proportion(pvalues <= x) for x in levels)))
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

    covers: Statistic | Part
    models: Any
    n: int
    level: float = 0.95
    least: float = 0.9
    most: float = 0.99
    pooled: bool = False
    replicates: int | None = None

    def __str__(self) -> str:
        return (
            f"The share of draws of N = {self.n:,} on which {label_of(self.covers)} is true, at "
            f"the nominal {self.level:g}.{stated(self.models)}"
        )

    def __call__(self, look: Look) -> Evidence:
        region = Region(self.least, self.most) if self.most < 1 else at_least(self.least)
        alpha = look.alpha / (1 if self.pooled else len(models_of(self.models)))
        count = self.replicates or trials_for(self.level, region, alpha)
        findings, curves = [], []
        found = _by_model(look, self.covers, self.models, self.n, count, self.pooled)
        for name, (hits, where) in found.items():
            findings.append(
                Finding(f"the coverage on {name}", proportion(hits), region, self.level, where)
            )
            hits = look.rng("order").permutation(hits)
            ends = np.linspace(len(hits) / 10, len(hits), 10).astype(int).tolist()
            curves.append(curve(name, ends, (proportion(hits[:end]) for end in ends)))
        curves.append(level_guide("nominal", curves[0].x, self.level))
        plot = Plot("replicates", "coverage so far", curves, log="", math=False)
        rows = [[name, self.n, proportion(hits)] for name, (hits, _) in found.items()]
        return Evidence(findings, [plot], [Table("Coverage", ["model", "N", "share"], rows)])
