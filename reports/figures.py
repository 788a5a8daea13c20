"""Figures for use from Python."""

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure

from rcls import DimensionSelection
from reports.render.figures import STYLE, draw_panels
from theory.evidence import Curve, Plot


def dimension_figure(selection: DimensionSelection) -> Figure:
    """Plot the strength of each direction against the strongest of its permutations.

    Parameters
    ----------
    selection : DimensionSelection
        From `rcls.select_dimension`.

    Returns
    -------
    matplotlib.figure.Figure
    """
    ranks = range(1, np.count_nonzero(selection.statistics) + 1)
    curves = [
        Curve("observed", ranks, selection.statistics[: len(ranks)].tolist()),
        Curve("largest permuted", ranks, selection.thresholds[: len(ranks)].tolist()),
    ]
    with mpl.rc_context(STYLE):
        return draw_panels(
            [Plot("direction", "strength", curves, "y", f"d = {selection.dimension}")]
        )
