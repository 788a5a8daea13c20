import io
from dataclasses import replace

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.backends.backend_svg import RendererSVG

from reports.render.layout import draw_figure
from reports.render.styles import PAGE, print_style
from theory.evidence import Curve, Plot

NAMES = [rf"$\frac$ model-{i}[D=20,design=ar]" for i in range(26)]
GUIDE = Curve("equal", [0], [1], role="theory")
LINES = Plot("N", "error", [Curve(f"_{n}", [1e3, 1e5], [1, 0.01]) for n in NAMES[:5]], title="a")
BOXES = Plot("error", "", [Curve(n, [], [1, 2, 3, 4, 5], role="quantiles") for n in NAMES[:3]], "")
HEAT = Plot("sine", "", [Curve(n, NAMES[:2], [0.1, np.nan], role="heat") for n in NAMES[:3]], "")


def forest(rows):
    y = np.linspace(0.5, 2, rows)
    return Plot("ratio", "", [Curve("", NAMES[:rows], y, (y / 2, y * 2), "ratios"), GUIDE], "x")


@pytest.mark.parametrize(
    ("panels", "width"),
    [
        ([forest(26), replace(forest(26), title="Control")], None),
        ([LINES, forest(1)], None),
        ([HEAT], None),
        ([LINES, LINES], 3.3),
        ([replace(BOXES, title=", ".join(NAMES[:2]))], 3.3),
    ],
)
def test_all_text_lies_inside_the_figure(panels, width):
    with mpl.style.context(print_style(None) if width else PAGE):
        figure = draw_figure(panels, width)
        figure.set_dpi(72)
        ink = figure.get_tightbbox(RendererSVG(*figure.bbox.size, io.StringIO()))
    assert all(figure.bbox_inches.contains(x, y) for x, y in ink.corners())


def test_an_open_interval_runs_to_the_edge_of_a_forest():
    ratios = Curve("", ["a", "b", "c"], [2, 3, np.nan], ([1.5, 0, 1], [np.nan, 4, 2]), "ratios")
    (axes,) = draw_figure([Plot("ratio", "", [GUIDE, ratios], "x")]).axes
    left, right = axes.get_xlim()
    assert axes.get_xscale() == "log" and left < 1 and right > 4
    intervals = [segment[:, 0].tolist() for segment in axes.collections[0].get_segments()]
    assert intervals == [[1.5, right], [left, 4]]


def test_the_role_and_not_the_label_makes_a_line_dotted():
    roles = {"a bound": "theory", "the least": "bound"}
    curves = [Curve(label, [1, 2], [1, 2], role=role) for label, role in roles.items()]
    (axes,) = draw_figure([Plot("x", "y", curves)]).axes
    assert [line.get_linestyle() for line in axes.lines] == ["--", ":"]


def test_panels_share_a_legend_only_if_their_curves_look_alike():
    assert len(draw_figure([LINES, replace(LINES, curves=LINES.curves[:2])]).legends) == 1
    assert len(draw_figure([LINES, replace(LINES, curves=LINES.curves[1:])]).legends) == 2


def test_figures_take_the_users_width_and_style_and_differ_in_grey():
    curves = [Curve(f"m{i}", [1, 2], [i, i]) for i in range(12)]
    with mpl.rc_context({"font.size": 13}), mpl.style.context(print_style(None)):
        figure = draw_figure([Plot("x", "y", curves, "")], 3.3)
    assert figure.get_figwidth() == 3.3
    assert figure.axes[0].xaxis.label.get_fontsize() == 13
    assert len({(line.get_marker(), line.get_fillstyle()) for line in figure.axes[0].lines}) == 12
