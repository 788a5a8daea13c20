"""Figures for a journal: of a given width, in the user's style, and with one legend."""

import math
import re
import textwrap
from collections.abc import Sequence
from itertools import cycle
from pathlib import Path
from typing import Any, cast

import matplotlib as mpl
import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from reports.render.figures import COLOURS, label_log_axis, saved
from theory.evidence import Plot

# No two of the first twenty methods share their marker and its filling, so grey is enough.
MARKERS = [(shape, fill) for fill in ("full", "none") for shape in "osD^vP<X>*"]
DASHES = ("-", "--", "-.", (0, (3, 1, 1, 1, 1, 1)))
REQUIRED = {"pdf.fonttype": 42, "svg.hashsalt": "rcls", "text.usetex": False, "savefig.bbox": None}
SMALL = {
    "font.size": 8,
    "axes.titlesize": "medium",
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def require_style(style: str | None) -> str | None:
    """A matplotlib style by its name, or by a path that works from any folder."""
    if style is None or style in mpl.style.available:
        return style
    if not Path(style).is_file():
        raise ValueError(
            f"{style} is neither a file nor one of matplotlib's styles: "
            f"{', '.join(mpl.style.available)}."
        )
    return str(Path(style).resolve())


def journal_files(panels: Sequence[Plot], width: float, style: str | None) -> dict[str, bytes]:
    """A figure as SVG and as PDF. Our settings give way to any that the user has changed."""
    defaults: Any = mpl.rcParamsDefault
    ours = {key: value for key, value in SMALL.items() if mpl.rcParams[key] == defaults[key]}  # type: ignore[index]
    with mpl.style.context([ours, require_style(style) or {}, REQUIRED]):
        return saved(journal_figure(panels, width))


def journal_figure(panels: Sequence[Plot], width: float) -> Figure:
    """Panels side by side, as many as the width allows."""
    has_boxes, em = panels[0].curves[0].role == "quantiles", mpl.rcParams["font.size"] / 72
    columns = min(
        len(panels), max(int(width / (17 * em)) - has_boxes, 1), 2 if len(panels) == 4 else 3
    )
    rows = math.ceil(len(panels) / columns)
    labels = (
        [] if has_boxes else list(dict.fromkeys(c.label for plot in panels for c in plot.curves))
    )
    across = max(int(width / (em * (4 + 0.5 * max(map(len, labels), default=0)))), 1)
    height = (
        em * (1.5 * len(panels[0].curves) + 6)
        if has_boxes
        else min(0.85 * width / columns, 3) + 2 * em
    )
    figure = Figure(
        (width, rows * height + 1.5 * em * math.ceil(len(labels) / across)), layout="constrained"
    )
    grid, below = (
        figure.subplots(rows, columns, squeeze=False).ravel(),
        cast(Any, "outside lower center"),
    )
    handles: dict[str, Any] = {}
    for position, (axes, plot) in enumerate(zip(grid, panels, strict=False)):
        if has_boxes:
            _draw_boxes(axes, plot, with_names=position % columns == 0)
        else:
            handles |= _draw_curves(axes, plot, with_label=position % columns == 0)
        room = max(int(width / columns / (0.62 * em)) - (18 // columns if has_boxes else 4), 12)
        axes.set_title(
            textwrap.fill(
                re.sub(r",(?=[A-Za-z])", ", ", plot.title).replace(" = ", "\xa0=\xa0"), room
            ),
            parse_math=False,
        )
        axes.set_xlabel(plot.x_label, parse_math=plot.math)
    for axes in grid[len(panels) :]:
        axes.remove()
    if handles:
        legend = figure.legend(
            list(handles.values()),
            ["."] * len(handles),
            loc=below,
            ncols=across,
            frameon=False,
        )
        for text, label in zip(legend.get_texts(), handles, strict=True):
            text.set(text=label, parse_math=False)
    return figure


def _colours() -> Any:
    own = mpl.rcParams["axes.prop_cycle"]
    return cycle(
        COLOURS
        if own == mpl.rcParamsDefault["axes.prop_cycle"]
        else own.by_key().get("color", ["k"])
    )


def _draw_curves(axes: Axes, plot: Plot, with_label: bool) -> dict[str, Any]:
    looks, handles = zip(_colours(), cycle(MARKERS), cycle(DASHES)), {}
    for curve in plot.curves:
        look: Any = {
            "color": "k",
            "linewidth": 0.9,
            "linestyle": ":" if "bound" in curve.label else (0, (6, 4)),
        }
        if curve.role != "theory":
            colour, (marker, fill), dashes = next(looks)
            look = {
                "color": colour,
                "marker": marker,
                "fillstyle": fill,
                "markersize": 4.5,
                "linewidth": 1,
            }
            look["linestyle"] = "none" if curve.role == "observations" else dashes
        (handles[curve.label],) = axes.plot(curve.x, curve.y, **look)
        if curve.band:
            axes.fill_between(curve.x, *curve.band, color=look["color"], alpha=0.15, linewidth=0)
    for name, axis, set_scale in [
        ("x", axes.xaxis, axes.set_xscale),
        ("y", axes.yaxis, axes.set_yscale),
    ]:
        if name in plot.log and any(
            np.any(np.asarray(getattr(curve, name)) > 0) for curve in plot.curves
        ):
            set_scale("log")
            label_log_axis(axis, is_narrow=name == "x")
    axes.set_ylabel(plot.y_label if with_label else "", parse_math=plot.math)
    return handles


def _draw_boxes(axes: Axes, plot: Plot, with_names: bool) -> None:
    """Methods are rows, so that their names are level and no legend is needed."""
    boxes = [curve for curve in plot.curves if curve.role == "quantiles"]
    for bound in plot.curves[len(boxes) :]:
        axes.axvline(bound.y[0], color="k", linewidth=0.9, linestyle=":")
    for row, (curve, colour) in enumerate(zip(boxes, _colours(), strict=False)):
        low, first, median, third, high = curve.y
        axes.plot(
            [low, high], [row, row], color="k", linewidth=0.7, marker="", linestyle="-", zorder=1
        )
        if not np.isnan(median):
            axes.barh(
                row, third - first, 0.6, first, color=colour, edgecolor="k", linewidth=0.5, zorder=2
            )
            axes.vlines(
                median,
                row - 0.3,
                row + 0.3,
                color="w" if colour == "#000000" else "k",
                linewidth=1.2,
                zorder=3,
            )
    names = [curve.label if with_names else "" for curve in boxes]
    axes.set_yticks(range(len(names)), names, parse_math=False)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.use_sticky_edges = False
