"""Figures for use from Python."""

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure

from rcls import DimensionSelection
from reports.render.layout import draw_figure
from reports.render.styles import PAGE
from theory.evidence import Curve, Plot, level_guide


def dimension_figure(selection: DimensionSelection) -> Figure:
    """Plot the strength of each direction against the strongest of its permutations, and its gain.

    Parameters
    ----------
    selection : DimensionSelection
        From `rcls.select_dimension`.

    Returns
    -------
    matplotlib.figure.Figure
    """
    ranks = range(1, np.count_nonzero(selection.statistics > 0) + 1)
    strengths = [
        Curve("observed", ranks, selection.statistics[: len(ranks)].tolist()),
        Curve("largest permuted", ranks, selection.thresholds[: len(ranks)].tolist()),
    ]
    tried, title = range(1, len(selection.gains) + 1), f"d = {selection.dimension}"
    gains = [Curve("gain", tried, selection.gains.tolist()), level_guide("needed above", tried, 0)]
    panels = [Plot("direction", "strength", strengths, "y", title)] if ranks else []
    with mpl.rc_context(PAGE):
        return draw_figure(
            [*panels, Plot("direction", "penalised log likelihood", gains, "", title)]
        )
