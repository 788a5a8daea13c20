"""Panels as one figure, with their titles, labels and legends. Lengths are in ems.

The margins are reckoned from the text. An automatic layout would triple the time.
"""

import math
import re
import textwrap
from collections.abc import Sequence
from itertools import chain
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from reports.render.panels import Handles, column_names, draw, legend_entries, row_names
from theory.evidence import Plot

AXES_WIDTH, AXES_HEIGHT = 19, 14.4  # of a panel on a page
NARROWEST_AXES = 11  # in print, beside others
TICKS, RIGHT, BOTTOM, FOOT = 4.1, 1.6, 3.8, 0.4  # room beside the axes, and under all
LINE, ROW, HEAT_COLUMN = 1.35, 1.5, 4  # a line of text, a named row, and a cell's width
LONGEST_NAME = 20
HANDLE = 4  # what an entry of a legend needs besides its text
SLANT = 35  # degrees, of the names above a heat map


def draw_figure(panels: Sequence[Plot], inches: float | None = None) -> Figure:
    """Up to three panels in a row: as many as fit a width in `inches`, or else of a set size."""
    sizes: Any = "axes.labelsize", "axes.titlesize", "ytick.labelsize", "legend.fontsize"
    em = max(FontProperties(size=mpl.rcParams[key]).get_size_in_points() for key in sizes) / 72
    room = inches / em if inches else math.inf
    longest = min(LONGEST_NAME, 0.6 * room)
    names = [[_shortened(name, longest) for name in row_names(plot)] for plot in panels]
    heads = [_shortened(name, longest) for plot in panels for name in column_names(plot)]
    slanted = max(map(_width, heads), default=0)

    # Across. If all panels have the same words on their left, only the first column shows them.
    left = max(_width(name) + 1.6 for name in chain(*names, [""]))
    left = left if all(names) else max(left, TICKS + LINE)
    is_aligned = len({(plot.y_label, *row_names(plot)) for plot in panels}) == 1
    gap = RIGHT + (left if not is_aligned else 0.5 if names[0] else TICKS - 1)
    right = RIGHT + slanted * math.cos(math.radians(SLANT))
    columns = min(len(panels), 2 if len(panels) == 4 else 3)
    while columns > 1 and left + right + columns * NARROWEST_AXES + (columns - 1) * gap > room:
        columns -= 1
    margins = left + right + (columns - 1) * gap
    across = (room - margins) / columns if inches else max(AXES_WIDTH, HEAT_COLUMN * len(heads))
    across = max(across, 1)  # however large the user's font
    width = margins + columns * across

    # Down. One legend serves all panels if each has a leading part of it, and so the same looks.
    titles = [_wrapped(plot.title, across + 2 * RIGHT - 1) for plot in panels]
    top = 1 + LINE * max(len(title.splitlines()) for title in titles) + 0.7 * slanted
    heights = [ROW * (len(own) + 0.5) if own else min(across, AXES_HEIGHT) for own in names]
    entries = list(map(legend_entries, panels))
    is_shared = all(own == max(entries, key=len)[: len(own)] for own in entries)
    labels = [list(dict.fromkeys(label for label, _ in own if label)) for own in entries]
    legend_room = width if is_shared else across + TICKS
    legend = LINE * max(math.ceil(len(own) / _legend_columns(own, legend_room)) for own in labels)
    pitch = top + max(heights) + BOTTOM + (0 if is_shared else legend)
    height = math.ceil(len(panels) / columns) * pitch + (legend if is_shared else 0) + FOOT

    figure = Figure((inches or width * em, height * em))
    figure.set_layout_engine("none")
    handles: Handles = {}
    for i, plot in enumerate(panels):
        row, column = divmod(i, columns)
        x = left + column * (across + gap)
        y = height - row * pitch - top - heights[i]
        axes = figure.add_axes((x / width, y / height, across / width, heights[i] / height))
        handles |= draw(axes, plot, from_zero=not inches)
        _label(axes, plot, titles[i], names[i], heads)
        if is_aligned and column:
            axes.set_ylabel("")
            axes.tick_params(labelleft=not names[i])
        if not is_shared:
            under_panel = (x + (across - RIGHT) / 2) / width, (y - BOTTOM) / height
            _legend(figure, labels[i], handles, under_panel, legend_room)
    if is_shared:
        _legend(figure, max(labels, key=len), handles, (0.5, (legend + FOOT) / height), legend_room)
    return figure


def _label(axes: Axes, plot: Plot, title: str, names: list[str], heads: list[str]) -> None:
    """Users' text is never parsed as mathematics."""
    axes.set_title(title, parse_math=False, y=1)  # a given height spares a costly search for one
    for set_label, text in (axes.set_xlabel, plot.x_label), (axes.set_ylabel, plot.y_label):
        set_label(text if plot.math else _shortened(text, LONGEST_NAME), parse_math=plot.math)
    if names:
        axes.set_yticks(range(len(names)), names, parse_math=False)
    if heads:
        axes.set_xticks(range(len(heads)), heads, rotation=SLANT, ha="left", parse_math=False)


def _legend_columns(labels: list[str], room: float) -> int:
    return max(int(room / (HANDLE + max(map(_width, labels), default=0))), 1)


def _legend(figure: Figure, labels: list[str], handles: Handles, at: Any, room: float) -> None:
    if not labels:
        return
    legend = figure.legend(
        [handles[label] for label in labels],
        ["."] * len(labels),  # a legend would parse the labels, and drop those that begin with _
        loc="upper center",
        bbox_to_anchor=at,
        ncols=_legend_columns(labels, room),
        frameon=False,
        borderpad=0,
        borderaxespad=0,
        labelspacing=0.3,
        columnspacing=1,
    )
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=_shortened(label, room - HANDLE), parse_math=False)


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def _width(text: str) -> float:
    font = FontProperties(size=1)
    return text_to_path.get_text_width_height_descent(_printable(text), font, ismath=False)[0]


def _shortened(text: str, room: float) -> str:
    """Without its middle, since names often differ only in the settings at their end."""
    text, width = _printable(text), _width(text)
    kept = int(len(text) * room / width / 2) - 1 if width > room else len(text)
    return text if width <= room else f"{text[:kept]}…{text[-kept:]}"


def _wrapped(title: str, room: float) -> str:
    """Lines may break after a comma, but not at an equals sign."""
    text = re.sub(r",(?=[A-Za-z])", ", ", _printable(title)).replace(" = ", "\xa0=\xa0")
    characters = int(len(text) * room / max(_width(text), 1))
    return textwrap.fill(text, max(characters, 8), max_lines=5, placeholder=" …")
