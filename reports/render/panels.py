"""The marks inside one panel, for every role of a curve."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import cycle
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from reports.render.formatting import number
from theory.evidence import Curve, Plot

# No two of the first twenty series share their marker and its filling, so grey is enough.
MARKERS = [(shape, fill) for fill in ("full", "none") for shape in "osD^vP<X>*"]
GUIDES = ("theory", "bound")
GUIDE: Any = {"color": "0.15", "linewidth": 1, "marker": "", "zorder": 3}
MOST_MARKERS = 14  # on one line
MOST_NUMBERED = 8  # tiles in a row of a phase diagram
Handles = dict[str, Any]  # what a legend shows, by label


def _marks(plot: Plot) -> list[Curve]:
    """The curves that are no guides."""
    return [curve for curve in plot.curves if curve.role not in GUIDES]


def _role(plot: Plot) -> str:
    """The role that sets the kind of the panel."""
    return (_marks(plot) or plot.curves)[0].role


def row_names(plot: Plot) -> list[str]:
    """From the top down, if the panel has rows in place of a y axis."""
    if _role(plot) in ("quantiles", "chances"):
        return [curve.label for curve in _marks(plot)]
    return list(_marks(plot)[0].x) if _role(plot) in ("ratios", "heat") else []


def column_names(plot: Plot) -> list[str]:
    """Those of a heat map, which stands alone in its figure."""
    return [curve.label for curve in plot.curves if curve.role == "heat"]


def legend_entries(plot: Plot) -> list[tuple[str, str]]:
    """Labels and roles. Rows have their names beside them, so only their guides need a legend."""
    has_rows = bool(row_names(plot))
    return [(c.label, c.role) for c in plot.curves if c.role in GUIDES or not has_rows]


def draw(axes: Axes, plot: Plot, from_zero: bool) -> Handles:
    """Rows stand at y = 0, 1, … `from_zero` starts a linear y axis of positive values at 0."""
    # The default leaves three ems for a number, so that long ones run together.
    axes.locator_params("x", nbins=max(3 * axes.xaxis.get_tick_space() // 4, 2))
    if not (names := row_names(plot)):
        return _curves(axes, plot, from_zero)
    guides = [curve for curve in plot.curves if curve.role in GUIDES]
    handles = {
        guide.label: axes.axvline(guide.y[0], linestyle=dashes, **GUIDE)
        for guide, dashes in zip(guides, cycle([":", "--", "-."]))
    }
    kinds = {"quantiles": _boxes, "ratios": _forest, "heat": _heat_map, "chances": _phases}
    kinds[_role(plot)](axes, plot)
    axes.set_ylim(len(names) - 0.25, -0.75)
    return handles


def _colours(plot: Plot) -> Iterator[Any]:
    colours = mpl.rcParams["axes.prop_cycle"].by_key().get("color", ["k"])
    has_strokes = plot.curves[-1].role == "directions"  # which are black, as the seventh colour is
    return cycle(colours[:6] if has_strokes else colours)


def _curves(axes: Axes, plot: Plot, from_zero: bool) -> Handles:
    looks = zip(_colours(plot), cycle(MARKERS))
    dashes: dict[str, Any] = defaultdict(cycle(["--", "-.", (0, (8, 3))]).__next__)  # by label
    points = sum(len(curve.x) for curve in plot.curves)
    handles = {}
    for curve in plot.curves:
        look: dict[str, Any]
        if curve.role in GUIDES:
            look = {**GUIDE, "linestyle": ":" if curve.role == "bound" else dashes[curve.label]}
        elif curve.role == "directions":
            look = {"color": "k", "linewidth": 1.6}
            axes.set_aspect("equal")
        elif curve.role == "choices":
            look = {"color": "k", "ls": "", "marker": "o", "fillstyle": "none", "markersize": 9}
        else:
            colour, (marker, fill) = next(looks)
            look = {"color": colour, "marker": marker, "fillstyle": fill}
            if curve.role == "series":
                look["markevery"] = math.ceil(len(curve.x) / MOST_MARKERS) or 1
            else:
                size = 5 if points < 30 else 3 if points < 600 else 1.5
                look |= {"linestyle": "", "markersize": size, "alpha": 0.8}
        (handles[curve.label],) = axes.plot(curve.x, curve.y, **look)
        if curve.band:
            axes.fill_between(curve.x, *curve.band, color=look["color"], alpha=0.18, linewidth=0)
    if "x" in plot.log:
        _logarithmic(axes, "x")
    elif all(isinstance(x, int) for curve in plot.curves for x in curve.x):
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    if "y" in plot.log:
        _logarithmic(axes, "y")
    elif from_zero and axes.dataLim.ymin >= 0:
        axes.set_ylim(0, 1.05 * axes.get_ylim()[1])
    return handles


def _boxes(axes: Axes, plot: Plot) -> None:
    for row, (curve, colour) in enumerate(zip(_marks(plot), _colours(plot), strict=False)):
        low, first, median, third, high = curve.y
        if not np.isnan(median):
            axes.plot([low, high], [row, row], "k-", linewidth=0.7, marker="", zorder=1)
            outline = [first, third, third, first], row + np.array([-0.3, -0.3, 0.3, 0.3])
            axes.fill(*outline, facecolor=colour, edgecolor="k", linewidth=0.5, zorder=2)
            ink = "w" if colour == "#000000" else "k"
            axes.plot([median, median], [row - 0.28, row + 0.28], "-", color=ink, marker="")


def _forest(axes: Axes, plot: Plot) -> None:
    """A point and an interval in each row. An end that is not finite runs to the edge."""
    (curve,) = _marks(plot)
    rows, colour = np.arange(len(curve.x)), next(_colours(plot))
    ends = np.array(curve.band or (curve.y, curve.y), dtype=float)
    axes.plot(ends.ravel(), np.tile(rows, 2), "|", color=colour)
    axes.plot(curve.y, rows, "o", color=colour)
    if "x" in plot.log:
        _logarithmic(axes, "x")
    edges = np.array(axes.set_xlim(axes.get_xlim()))
    low, high = np.where(np.isfinite(ends), ends, edges[:, None]).clip(*edges)
    known = np.isfinite(curve.y)
    axes.hlines(rows[known], low[known], high[known], color=colour)
    axes.grid(axis="y", color="0.92", linewidth=0.5)
    axes.set_axisbelow(True)


def _heat_map(axes: Axes, plot: Plot) -> None:
    """A column for each curve, of values from 0 to 1. A line sets the first apart."""
    values = np.array([curve.y for curve in plot.curves]).T
    rows, columns = (np.arange(count + 1) - 0.5 for count in values.shape)
    axes.pcolormesh(columns, rows, values, cmap="Oranges", vmin=0, vmax=1, edgecolors="w", lw=1)
    for (row, column), value in np.ndenumerate(values):
        text = "none" if np.isnan(value) else f"{value:.2f}"
        ink = "w" if value > 0.6 else "k"
        axes.text(column, row, text, ha="center", va="center_baseline", color=ink, fontsize=9)
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.spines[:].set_visible(False)
    axes.axvline(0.5, color="k", linewidth=1.5)


def _phases(axes: Axes, plot: Plot) -> None:
    """A tile for each size of each row, which reaches half way to its neighbours."""
    for row, curve in enumerate(plot.curves):
        x = np.log(curve.x)
        half_steps = np.diff(x) / 2 if len(x) > 1 else np.array([0.2])
        edges = np.exp(np.r_[x[0] - half_steps[0], (x[1:] + x[:-1]) / 2, x[-1] + half_steps[-1]])
        tiles: Any = {"cmap": "Blues", "vmin": 0, "vmax": 1, "edgecolors": "0.7", "lw": 0.4}
        axes.pcolormesh(edges, [row - 0.5, row + 0.5], [curve.y], **tiles)
        for n, chance in zip(curve.x, curve.y, strict=True) if len(x) <= MOST_NUMBERED else ():
            place: Any = {"ha": "center", "va": "center_baseline", "fontsize": "x-small"}
            axes.text(n, row, f"{100 * chance:.0f}", color="w" if chance > 0.6 else "k", **place)
    _logarithmic(axes, "x")


def _logarithmic(axes: Any, name: str) -> None:
    """Enough labelled ticks to read a slope, however few decades there are."""
    axis = getattr(axes, f"{name}axis")
    if not axis.get_data_interval()[1] > 0:  # as when every fit has failed
        return
    axes.set(**{f"{name}scale": "log"})
    low, high = getattr(axes, f"get_{name}lim")()
    if name == "y" and high < 2 * low:  # a flat curve must look flat
        pad = math.sqrt(2 * low / high)
        low, high = axes.set_ylim(low / pad, high * pad)
    decades = math.log10(high / low)
    is_narrow = name == "x" and axis.get_tick_space() < 6
    crowding = 2 * decades if is_narrow else decades
    steps = (1,) if crowding > 2.6 and decades >= 2 else (1, 3) if crowding > 1.5 else (1, 2, 5)
    if decades > 0.8:
        axis.set_major_locator(LogLocator(subs=steps, numticks=7))
    else:
        axis.set_major_locator(MaxNLocator(4 - is_narrow, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda value, _: number(value)))
    axis.set_minor_locator(NullLocator())
