"""The two styles of a figure: that of a page, and that for print, which the user may change."""

from pathlib import Path
from typing import Any

import matplotlib as mpl
import matplotlib.style
from matplotlib.rcsetup import cycler

# The palette of Okabe and Ito, and three more.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
COLOURS += ["#882255", "#999933", "#8C8C8C"]
REQUIRED = {"pdf.fonttype": 42, "svg.hashsalt": "rcls", "text.usetex": False, "savefig.bbox": None}
PRINT: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": "medium",
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "lines.linewidth": 1.1,
    "lines.markersize": 4,
}
PAGE: Any = {
    **PRINT,
    **REQUIRED,
    "font.size": 10,
    "font.family": ["STIXGeneral", "DejaVu Sans"],  # the first is far quicker to embed in a PDF
    "mathtext.fontset": "stix",
    "legend.fontsize": 9,
}


def print_options(width: float, style: str | None) -> dict[str, Any]:
    """How figures are to be drawn for print."""
    if not 2 <= width <= 20:
        raise ValueError(f"--width is in inches, from 2 to 20, not {width:g}.")
    return {"width": width, "style": _require_style(style)}


def print_style(style: str | None) -> list[Any]:
    """Our settings give way to any that the user has changed."""
    ours = {k: value for k, value in PRINT.items() if mpl.rcParams[k] == mpl.rcParamsDefault[k]}
    return [ours, _require_style(style) or {}, REQUIRED]


def _require_style(style: str | None) -> str | None:
    """A matplotlib style by its name, or by a path that works from any folder."""
    if style is None or style in mpl.style.available:
        return style
    if not Path(style).is_file():
        raise ValueError(
            f"{style} is neither a file nor one of matplotlib's styles: "
            f"{', '.join(mpl.style.available)}."
        )
    return str(Path(style).resolve())
