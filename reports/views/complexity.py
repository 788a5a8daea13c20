"""The part of a rate report on the N that a stated error needs, and the chance of reaching it."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from typing import Any

from rcls._engine.partitions import spread_evenly
from reports.render.formatting import number, signed
from reports.views.design import listed
from reports.views.exponents import Row, by_family
from reports.views.plan import captioned
from reports.views.rate_plots import joined
from reports.views.study_plots import figures
from simulations.complexity import FOUND, Complexity, Interval, finds_or_misses
from theory.evidence import Curve, Plot, Summary, Table

COLUMNS = ["model", "estimator", "target", "N", "low", "high"]
MOST_ROWS = 12  # of a phase diagram


def summaries(rows: Sequence[Row], target: float | None) -> Iterator[Summary]:
    """With no target, only a method that finds the space or does not has its phase diagram."""
    if target is None:
        rows = [row for row in rows if finds_or_misses(row.law)]
    found = {row: Complexity(row.law, target or FOUND) for row in rows}
    if target is not None:
        yield from _sizes(rows, found, target)
    text = (
        f"The percentage of the draws with an error of at most {target or FOUND:g}. A failed fit "
        "is no success."
    )
    panels = [partial(_phases, row, found[row]) for row in rows]
    yield from figures("phases", "The chance of success", text, panels)


def _sizes(rows: Sequence[Row], found: dict[Row, Complexity], target: float) -> Iterator[Summary]:
    meaning = f"The N from which half of the draws have an error of at most {target:g}"
    panels = [
        partial(_against_factor, own, found, factor)
        for own in by_family(rows)
        for factor in own[0].family.factors
        if factor != "N"
    ]
    text = f"{meaning}, for the models whose sizes bracket it."
    yield from figures("complexity", "Sample complexity", text, panels)
    body, tidy = [], [COLUMNS]
    for kin in by_family(rows):
        for model, row in product(kin[0].family.models, kin):
            interval = found[row].sizes[model.label]
            sizes = row.family.points.N[model.label]
            body.append([model.title, row.label, _cell(interval, sizes)])
            value, low, high = interval
            bounds = value, min(low, sizes.max()), max(high, sizes.min())
            known = [n if 0 < n < math.inf else None for n in bounds]
            tidy.append([model.title, row.name, target, *known])  # type: ignore[list-item]
    note = f"{meaning}, with a 95% interval. It is interpolated, and never extrapolated."
    if growths := "".join(_growth(row, found[row]) for row in rows):
        note += f" Its exponents leave out any model whose interval passes its sizes.{growths}"
    table = Table("Sample complexity", ["model", "method", "N"], body, note, "complexity", tidy)
    yield captioned("sizes-needed", "The N that is needed", tables=[table])


def _cell(interval: Interval, sizes: Any) -> str:
    beyond = {0: f"≤ {sizes.min():,}", math.inf: f"> {sizes.max():,}"}
    value, low, high = (beyond.get(n) or number(n) for n in interval)
    return value if low == high else f"{value} [{low}, {high}]"


def _growth(row: Row, found: Complexity) -> str:
    exponents = {name: found.exponent(name) for name in row.family.factors if name != "N"}
    parts = [
        "{} [{}, {}] in {}".format(*map(signed, one), name)
        for name, one in exponents.items()
        if one
    ]
    place = f"For {row.label} on {row.family.title}"
    return f" {place}: {listed(parts)}." if parts else ""


def _against_factor(rows: Sequence[Row], found: dict[Row, Complexity], factor: str) -> Plot:
    """A method has a line for each value of the other factors."""
    family, curves = rows[0].family, []
    models = family.points.groupby(level="model", sort=False).first().sort_values(factor)
    others = [name for name in family.factors if name not in ("N", factor)]
    lines: Any = [line for _, line in models.groupby(others)] if others else [models]
    for row in rows:
        own = []
        for line in lines:
            sizes = [[n or math.nan for n in found[row].sizes[label]] for label in line.index]
            y, low, high = zip(*sizes, strict=True)
            own.append(Curve("", line[factor].tolist(), y, (low, high)))
        curves.append(joined(row.label, own))
    return Plot(factor, "N", curves, title=family.title, math=False)


def _phases(row: Row, found: Complexity) -> Plot:
    family, chances, curves = row.family, found.chances(), []
    for i in spread_evenly(len(family.models), MOST_ROWS):
        model = family.models[i]
        point, own = family.points.loc[model.label], chances[model.label]
        name = ", ".join(f"{k} = {point[k].iloc[0]:g}" for k in family.factors if k != "N")
        curves.append(Curve(name or model.title, own.index.tolist(), own.tolist(), role="chances"))
    return Plot("N", "", curves[::-1], "x", f"{row.label} on {family.title}", math=False)
