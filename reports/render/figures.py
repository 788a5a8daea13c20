"""Figures and typeset formulas."""

import io
import math
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import cycle
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.mathtext import math_to_image
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from reports.document import Document
from reports.render.formatting import number
from theory.evidence import Curve, Plot

# The palette of Okabe and Ito, and three more. Markers repeat the distinction, for print in grey.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
COLOURS += ["#882255", "#999933", "#8C8C8C"]
MARKERS = "os^DvPX<>"
STYLE: Any = {
    "font.size": 10,
    "font.family": ["STIXGeneral", "DejaVu Sans"],  # the first is far quicker to embed in a PDF
    "mathtext.fontset": "stix",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10.5,
    "pdf.fonttype": 42,
    "svg.hashsalt": "rcls",
    "text.usetex": False,
}
SMALL = "summary-"  # begins the id of a figure that has only the first panel of a claim
PANEL_WIDTH, PANEL_HEIGHT, LEGEND_LINE = 3.7, 2.9, 0.165  # inches


def panels_of(document: Document) -> dict[str, list[Plot]]:
    """The panels of each figure, by id. A control's stand beside those of its claim."""
    figures = {exhibit["id"]: exhibit["plots"] for exhibit in document["exhibits"]}
    for result in document["results"]:
        controls = result["control"]["plots"] if result["control"] else ()
        titled = [{**plot, "title": f"Control: {plot['title']}".strip(": ")} for plot in controls]
        figures[result["id"]] = [*result["evidence"]["plots"], *titled]
    for lesson in document.get("lessons", ()):
        id = lesson["claims"][0]
        (result,) = (one for one in document["results"] if one["id"] == id)
        figures[f"{SMALL}{id}"] = [
            {**plot, "title": ""} for plot in result["evidence"]["plots"][:1]
        ]
    return {id: list(map(_as_plot, panels)) for id, panels in figures.items() if panels}


def _as_plot(stored: Document) -> Plot:
    floats = partial(np.array, dtype=float)  # turns null into NaN, which is not drawn
    curves = [Curve(**one) for one in stored["curves"]]
    curves = [replace(c, y=floats(c.y), band=c.band and tuple(floats(c.band))) for c in curves]
    return replace(Plot(**stored), curves=curves)


def figure_files(panels: Sequence[Plot]) -> dict[str, bytes]:
    """A figure as SVG and as PDF."""
    with mpl.rc_context(STYLE):
        return saved(draw_panels(panels))


def saved(figure: Figure) -> dict[str, bytes]:
    """A figure's files by suffix, without dates."""
    files = {}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a user's label in a script the font lacks
        for suffix, undated in (("svg", "Date"), ("pdf", "CreationDate")):
            buffer = io.BytesIO()
            figure.savefig(buffer, format=suffix, metadata={undated: None})
            files[suffix] = buffer.getvalue()
    return files


def _legend_columns(plot: Plot) -> int:
    return 2 if max(len(curve.label) for curve in plot.curves) <= 21 else 1


def _legend_lines(plot: Plot) -> int:
    return math.ceil(sum(bool(curve.label) for curve in plot.curves) / _legend_columns(plot))


def draw_panels(panels: Sequence[Plot]) -> Figure:
    """A figure with up to three panels in a row."""
    if panels[0].curves[0].role == "heat":
        return _heat_map(panels[0])
    # Fixed margins: an automatic layout would triple the time, and a report has many figures.
    columns = len(panels) if len(panels) < 4 else 2 if len(panels) == 4 else 3
    rows = math.ceil(len(panels) / columns)
    legend = LEGEND_LINE * max(map(_legend_lines, panels))
    height = PANEL_HEIGHT + legend
    figure = Figure(figsize=(columns * PANEL_WIDTH, rows * height))
    for position, plot in enumerate(panels):
        row, column = divmod(position, columns)
        left, bottom = column * PANEL_WIDTH + 0.8, (rows - 1 - row) * height + legend + 0.6
        box = left, bottom, PANEL_WIDTH - 1.05, PANEL_HEIGHT - 0.9
        scale = figure.get_size_inches()
        _draw(figure.add_axes(tuple(v / scale[i % 2] for i, v in enumerate(box))), plot)
    return figure


def _heat_map(plot: Plot) -> Figure:
    """A column for each curve, of values from 0 to 1. A line sets the first apart."""
    rows, values = plot.curves[0].x, np.array([curve.y for curve in plot.curves]).T
    figure = Figure(figsize=(2.8 + 0.6 * len(plot.curves), 1.2 + 0.25 * len(rows)), layout="tight")
    axes = figure.add_subplot()
    mesh = axes.pcolormesh(values, cmap="Oranges", vmin=0, vmax=1, edgecolors="white", linewidth=1)
    for (i, j), value in np.ndenumerate(values):
        text, colour = "none" if np.isnan(value) else f"{value:.2f}", "w" if value > 0.6 else "k"
        axes.text(j + 0.5, i + 0.55, text, ha="center", va="center", color=colour, fontsize=9)
    labels = [_short(curve.label) for curve in plot.curves]
    axes.set_xticks(np.arange(len(labels)) + 0.5, labels, rotation=35, ha="left", parse_math=False)
    axes.set_yticks(np.arange(len(rows)) + 0.5, list(map(_short, rows)), parse_math=False)
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.spines[:].set_visible(False)
    axes.axvline(1, color="k", linewidth=1.5)
    axes.invert_yaxis()
    figure.colorbar(mesh, label=plot.x_label, shrink=0.5)
    return figure


def _draw(axes: Axes, plot: Plot) -> None:
    colours = COLOURS[:6] if plot.curves[-1].role == "directions" else COLOURS  # those are black
    looks, dashes = zip(cycle(colours), cycle(MARKERS)), cycle(["--", ":", "-."])
    handles = []
    for curve in plot.curves:
        if curve.role == "theory":
            handles += axes.plot(curve.x, curve.y, next(dashes), color="0.2", linewidth=1, zorder=3)
            continue
        if curve.role == "directions":
            handles += axes.plot(curve.x, curve.y, "k-", linewidth=1.6)
            axes.set_aspect("equal")
            continue
        if curve.role == "choices":
            handles += axes.plot(curve.x, curve.y, "ko", markerfacecolor="none", markersize=9)
            continue
        colour, marker = next(looks)
        if curve.role == "observations":
            size = 3 if sum(len(one.x) for one in plot.curves) < 600 else 1.5
            handles += axes.plot(curve.x, curve.y, marker, color=colour, markersize=size, alpha=0.7)
        else:
            every = math.ceil(len(curve.x) / 14)
            line: Any = {"markevery": every, "markersize": 3.5, "linewidth": 1.2}
            handles += axes.plot(curve.x, curve.y, color=colour, marker=marker, **line)
        if curve.band:
            axes.fill_between(curve.x, *curve.band, color=colour, alpha=0.2, linewidth=0)
    if "x" in plot.log:
        axes.set_xscale("log")
        label_log_axis(axes.xaxis)
    elif all(isinstance(x, int) for curve in plot.curves for x in curve.x):
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    if "y" in plot.log:
        axes.set_yscale("log")
        low, high = axes.get_ylim()
        pad = math.sqrt(max(2 * low / high, 1))  # a flat curve must look flat
        axes.set_ylim(low / pad, high * pad)
        label_log_axis(axes.yaxis)
    elif min(min(curve.y) for curve in plot.curves) >= 0:
        axes.set_ylim(0, 1.05 * axes.get_ylim()[1])
    axes.set_xlabel(_short(plot.x_label) if not plot.math else plot.x_label, parse_math=plot.math)
    axes.set_ylabel(_short(plot.y_label) if not plot.math else plot.y_label, parse_math=plot.math)
    axes.set_title(_short(plot.title), parse_math=False)
    labelled = {handle: c.label for handle, c in zip(handles, plot.curves, strict=True) if c.label}
    if not labelled:
        return
    legend = axes.legend(
        list(labelled),
        ["."] * len(labelled),
        loc="upper center",
        bbox_to_anchor=(0.45, -0.21),
        ncols=_legend_columns(plot),
        frameon=False,
        fontsize=9,
        labelspacing=0.3,
        columnspacing=1,
    )
    for text, label in zip(legend.get_texts(), labelled.values(), strict=True):
        text.set(text=_short(label), parse_math=False)


def _short(text: str) -> str:
    printable = "".join(character if character.isprintable() else " " for character in text)
    return printable if len(printable) <= 44 else printable[:43] + "…"


def label_log_axis(axis: Any, is_narrow: bool = False) -> None:
    """Enough labelled ticks to read a slope, however few decades there are."""
    low, high = axis.get_view_interval()
    decades = math.log10(high / low)
    crowding = 2 * decades if is_narrow else decades
    steps = (1,) if crowding > 2.6 else (1, 3) if crowding > 1.5 else (1, 2, 5)
    locator = (
        LogLocator(subs=steps, numticks=7)
        if decades > 0.8
        else MaxNLocator(4 - is_narrow, steps=[1, 2, 5, 10])
    )
    axis.set_major_locator(locator)
    axis.set_major_formatter(FuncFormatter(lambda value, _: number(value)))
    axis.set_minor_locator(NullLocator())


def formula_svg(tex: str) -> bytes:
    """One line of mathematics, as outlines that need no font. Empty if matplotlib cannot set it."""
    buffer = io.BytesIO()
    with mpl.rc_context({**STYLE, "savefig.transparent": True}), suppress(ValueError):
        font = FontProperties(size=13, math_fontfamily="cm")
        math_to_image(f"${tex}$", buffer, font, format="svg")
    return buffer.getvalue()
