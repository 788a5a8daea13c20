"""The figures and typeset formulas of a report, as files."""

import io
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import matplotlib as mpl
import matplotlib.style
import numpy as np
from matplotlib.font_manager import FontProperties
from matplotlib.mathtext import math_to_image

from reports.document import Document
from reports.render.layout import draw_figure
from reports.render.styles import PAGE, print_style
from theory.evidence import Curve, Plot

SMALL = "summary-"  # begins the id of a figure that has only the first panel of a claim


def panels_of(document: Document) -> dict[str, list[Plot]]:
    """The panels of each figure, by id. A control's stand beside those of its claim."""
    figures = {exhibit["id"]: exhibit["plots"] for exhibit in document["exhibits"]}
    for result in document["results"]:
        controls = result["control"]["plots"] if result["control"] else ()
        titled = [
            {**plot, "title": f"Control: {plot['title']}" if plot["title"] else "Control"}
            for plot in controls
        ]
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


def figure_files(
    panels: Sequence[Plot], width: float | None = None, style: str | None = None
) -> dict[str, bytes]:
    """A figure as SVG and as PDF, without dates. With a width in inches, it is for print."""
    files = {}
    with mpl.style.context(print_style(style) if width else PAGE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a user's label in a script the font lacks
        figure = draw_figure(panels, width)
        for suffix, undated in (("svg", "Date"), ("pdf", "CreationDate")):
            buffer = io.BytesIO()
            figure.savefig(buffer, format=suffix, metadata={undated: None})
            files[suffix] = buffer.getvalue()
    return files


def formula_svg(tex: str) -> bytes:
    """One line of mathematics, as outlines that need no font. Empty if matplotlib cannot set it."""
    buffer = io.BytesIO()
    with mpl.rc_context({**PAGE, "savefig.transparent": True}), suppress(ValueError):
        font = FontProperties(size=13, math_fontfamily="cm")
        math_to_image(f"${tex}$", buffer, font, format="svg")
    return buffer.getvalue()
