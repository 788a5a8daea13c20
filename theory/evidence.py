"""What an experiment hands in: quantities with their regions, curves and tables. No verdicts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import inf
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from rcls.subspace import Array
from simulations.exact.information import information_bound
from simulations.summaries import EXPLOSION, Estimate, fit_rate, geometric_mean

# An exponent is met within a fifth of itself. For N^(-1/2) the edge is then -0.4, half way to
# the N^(-0.3) that the checks must tell from it.
EXPONENT_TOLERANCE = 0.2
Role = Literal[
    "series",
    "observations",
    "theory",
    "bound",  # the information bound
    "choices",
    "directions",
    "quantiles",
    "ratios",  # x holds the names of rows, and band the ends of their intervals
    "heat",
    "chances",  # a row of a phase diagram
]
ERROR = r"$\|\hat P-P\|_F$"


@dataclass(frozen=True)
class Region:
    """The closed interval in which the theory puts a quantity."""

    low: float = -inf
    high: float = inf


def at_most(bound: float) -> Region:
    """The values up to `bound`."""
    return Region(high=bound)


def at_least(bound: float) -> Region:
    """The values from `bound` on."""
    return Region(low=bound)


def around(value: float, tolerance: float) -> Region:
    """The values within the relative `tolerance` of `value`."""
    return Region(value - tolerance * abs(value), value + tolerance * abs(value))


@dataclass(frozen=True)
class Finding:
    """A measured quantity, the region stated for it beforehand, and its theoretical value.

    `where` holds the model, N and other factors at which it was measured.
    """

    quantity: str
    estimate: Estimate
    region: Region
    theory: float | None = None
    where: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Curve:
    """Points with the role that they play. `band` has two rows, and NaN separates directions."""

    label: str
    x: Sequence[Any]
    y: Sequence[float]
    band: tuple[Sequence[float], Sequence[float]] | None = None
    role: Role = "series"


@dataclass(frozen=True)
class Plot:
    """The data of one panel. `log` names the logarithmic axes."""

    x_label: str
    y_label: str
    curves: Sequence[Curve]
    log: str = "xy"
    title: str = ""
    math: bool = True  # whether the axis labels are ours, with TeX between dollar signs


@dataclass(frozen=True)
class Table:
    """Rows of text, numbers and estimates. One with a `name` is also saved as CSV and LaTeX.

    `tidy` holds the header and rows for the CSV file, if those differ from what is shown.
    """

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]
    note: str = ""
    name: str = ""
    tidy: Sequence[Sequence[Any]] = ()


@dataclass(frozen=True)
class Evidence:
    """All that one look at an experiment gives."""

    findings: Sequence[Finding]
    plots: Sequence[Plot] = ()
    tables: Sequence[Table] = ()
    note: str = ""


@dataclass(frozen=True)
class Summary:
    """Numbers that inform without a verdict. `facts` are those that a caption would quote."""

    id: str
    tables: Sequence[Table] = ()
    plots: Sequence[Plot] = ()
    facts: Mapping[str, Any] = field(default_factory=dict)


def combine(*parts: Evidence) -> Evidence:
    """The evidence of several experiments as one."""
    findings = [finding for part in parts for finding in part.findings]
    plots = [plot for part in parts for plot in part.plots]
    tables = [table for part in parts for table in part.tables]
    notes = dict.fromkeys(part.note for part in parts if part.note)
    return Evidence(findings, _overlaid(plots), tables, " ".join(notes))


def _overlaid(plots: Sequence[Plot]) -> list[Plot]:
    """Lines on the same axes go into one panel, where they can be compared."""
    panels: list[Plot] = []
    for plot in plots:
        if panels and _can_share(panels[-1], plot):
            new = [curve for curve in plot.curves if curve not in panels[-1].curves]
            panels[-1] = replace(plot, curves=[*panels[-1].curves, *new])
        else:
            panels.append(plot)
    return panels


def _can_share(first: Plot, second: Plot) -> bool:
    are_lines = all(one.role in ("series", "theory") for one in [*first.curves, *second.curves])
    names = [{one.label for one in plot.curves if one.role == "series"} for plot in (first, second)]
    is_clear = first == second or names[0].isdisjoint(names[1])
    return are_lines and is_clear and replace(first, curves=()) == replace(second, curves=())


def scatter(label: str, x: ArrayLike, y: ArrayLike) -> Curve:
    """Observations in no order."""
    return Curve(label, np.asarray(x).tolist(), np.asarray(y).tolist(), role="observations")


def curve(label: str, x: Iterable[Any], estimates: Iterable[Estimate]) -> Curve:
    """A curve through estimates, with their pointwise 95% intervals as its band."""
    points = list(estimates)
    low, high = zip(*(point.interval(0.05) for point in points), strict=True)
    return Curve(label, list(x), [point.value for point in points], (low, high))


def error_curve(label: str, grid: Iterable[Any], errors: Array) -> Curve:
    """The geometric mean of each column of `errors`."""
    return curve(label, grid, map(geometric_mean, errors.T))


def slope_guide(through: Curve, slope: float) -> Curve:
    """A line of the theoretical slope from the first point of a curve."""
    x = [through.x[0], through.x[-1]]
    y = [through.y[0] * (point / x[0]) ** slope for point in x]
    return Curve(f"slope {slope:.3g}", x, y, role="theory")


def level_guide(label: str, x: Sequence[Any], level: float) -> Curve:
    """A horizontal line across `x`."""
    return Curve(label, [x[0], x[-1]], [level, level], role="theory")


def bound_guide(model: Any, sizes: Sequence[float]) -> list[Curve]:
    """The information bound as a line, if the model has one."""
    bounds = [bound for n in sizes if (bound := information_bound(model, n))]
    return [Curve("information bound", list(sizes), bounds, role="bound")] if bounds else []


@dataclass(frozen=True)
class Series:
    """Errors of shape (replicates, grid) that should scale as grid ** exponent."""

    label: str
    grid: Sequence[float]
    errors: Array
    exponent: float
    where: Mapping[str, Any] = field(default_factory=dict)


def region_of(exponent: float, side: str) -> Region:
    """Where a slope must lie. A bound with an unknown constant limits it on one side only."""
    band = around(exponent, EXPONENT_TOLERANCE)
    return {"at most": at_most(band.high), "at least": at_least(band.low), "both": band}[side]


def rates(
    series: Iterable[Series],
    x_label: str = "$N$",
    y_label: str = "error",
    side: str = "at most",
    explosion: float = EXPLOSION,
) -> Evidence:
    """Compare fitted log-log slopes with their exponents.

    Parameters
    ----------
    series : iterable of Series
    x_label, y_label : str
    side : {"at most", "at least", "both"}
        A bound with an unknown constant limits the slope on one side only.
    explosion : float, default=30
        As for `fit_rate`.

    Returns
    -------
    Evidence
    """
    findings, curves = [], []
    guides: dict[float, Curve] = {}
    for one in series:
        slope, region = fit_rate(one.grid, one.errors, explosion), region_of(one.exponent, side)
        findings.append(
            Finding(f"the log-log slope for {one.label}", slope, region, one.exponent, one.where)
        )
        curves.append(error_curve(one.label, one.grid, one.errors))
        guides.setdefault(one.exponent, slope_guide(curves[-1], one.exponent))
    return Evidence(findings, [Plot(x_label, y_label, [*curves, *guides.values()])])
