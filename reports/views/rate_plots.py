"""The log-log figures of a rate report: the error along each factor, and against an abscissa."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.stats import gmean

from reports.render.formatting import number
from reports.views.design import listed
from reports.views.exponents import Row, by_family
from reports.views.study_plots import figures
from simulations.power_law import held_fixed
from simulations.summaries import geometric_mean
from simulations.user.models import known_model
from theory.evidence import Curve, Plot, Summary, bound_guide, curve, slope_guide
from theory.kit.rate import ROUNDING

TEXT = "The Frobenius distance between projections: geometric means, with pointwise 95% intervals."
ERROR = "error"
MOST_NAMED = 8  # curves of one method that get colours of their own


def summaries(rows: Sequence[Row], claimed: Mapping[str, float]) -> Iterator[Summary]:
    """A panel for each family and factor, and then one for each family against the abscissa."""
    kin = by_family(rows)
    panels = [
        partial(_along, own, factor, claimed)
        for own in kin
        for factor in own[0].family.factors or ["N"]
    ]
    text = TEXT
    if any(len(own[0].family.factors) > 1 for own in kin):
        text += " A panel shows one factor, with the fitted powers of the others divided out."
    yield from figures("rates", "The errors", text, panels)
    if abscissa := rows[0].family.abscissa:
        panels = [partial(_against, own, claimed) for own in kin]
        text = f"The same errors against {abscissa}, as measured, with a line for each curve."
        yield from figures("against", f"Against {abscissa}", text, panels)


def _along(rows: Sequence[Row], factor: str, claimed: Mapping[str, float]) -> Plot:
    family, curves = rows[0].family, []
    for row in rows:
        # A method without data has an empty curve, so that the others keep their looks.
        curves.append(joined(row.label, _adjusted(row, factor) if row.law.has_data else []))
    curves += _guide(curves, factor, claimed)
    if len(family.models) == 1:
        curves += bound_guide(known_model(family.models[0]), family.points.N.tolist())
    centres = [
        f"{name} = {number(gmean(family.points[name].astype(float)))}"
        for name in held_fixed(family, factor)
        if rows[0].judgements[name].estimate
    ]
    title = f"{family.title}, at {listed(centres)}" if centres else family.title
    return Plot(factor, ERROR, curves, title=title, math=False)


def _adjusted(row: Row, factor: str) -> list[Curve]:
    """In N, a line for each model. In another factor, the mean over all else."""
    points, logs = row.law.points, np.log(row.law.along(factor) + ROUNDING)
    x, models = points[factor].to_numpy(), points.index.get_level_values("model")
    is_apart = factor == "N" and len(points) > len(models.unique())
    lines = []
    for is_own in (
        [models == one for one in models.unique()] if is_apart else [np.full(len(x), True)]
    ):
        values = np.unique(x[is_own])
        means = (np.exp(logs[:, is_own & (x == value)].mean(axis=1)) for value in values)
        lines.append(curve("", values.tolist(), map(geometric_mean, means)))
    return lines


def _against(rows: Sequence[Row], claimed: Mapping[str, float]) -> Plot:
    family = rows[0].family
    lines = [_lines(row) for row in rows]
    curves = lines[0]
    if len(rows) > 1 or not 0 < len(curves) <= MOST_NAMED:
        curves = [joined(row.label, own) for row, own in zip(rows, lines, strict=True)]
    guide = _guide([one for own in lines for one in own], family.abscissa, claimed)
    return Plot(family.abscissa, ERROR, [*curves, *guide], title=family.title, math=False)


def _lines(row: Row) -> list[Curve]:
    law, family, lines = row.law, row.family, []
    for columns in law.curves() if law.has_data else ():
        points = law.points.iloc[columns]
        fixed = [f"{name} = {points[name].iloc[0]:g}" for name in family.fixed_along_a_curve]
        means = map(geometric_mean, law.errors[:, columns].T + ROUNDING)
        lines.append(curve(", ".join(fixed) or row.label, points[family.abscissa], means))
    return lines


def joined(label: str, lines: Sequence[Curve]) -> Curve:
    """As one curve, in which NaN lifts the pen."""
    x = [value for line in lines for value in (*line.x, line.x[-1])]
    parts = [[line.y, *(line.band or ())] for line in lines]
    y, low, high = ([value for one in parts for value in (*one[k], np.nan)] for k in range(3))
    return Curve(label, x, y, (low, high) if x else None)


def _guide(curves: Sequence[Curve], factor: str, claimed: Mapping[str, float]) -> list[Curve]:
    """The claimed slope, through the first curve that has points."""
    drawn = [one for one in curves if one.x]
    if factor not in claimed or not drawn:
        return []
    first = drawn[0]
    guide = slope_guide(replace(first, x=[first.x[0], max(first.x)]), claimed[factor])
    return [guide if len(claimed) == 1 else replace(guide, label="claimed slope")]
