"""Figures 1, 2 and 4 of the RCLS paper."""

from dataclasses import replace

import numpy as np

from rcls import RCLS
from simulations import Ball, Model, Sample, draw_sample
from simulations.models import LINKS, SMOOTH_LINKS
from theory.claims.tools.anisotropy import ANISOTROPY, FIGURE_1_SLICES, logistic_disc
from theory.claims.tools.paths import UNWHITENED, paths, tracks
from theory.evidence import Curve, Evidence, Plot, Summary, scatter
from theory.reproduction.printed import remark
from theory.verdicts import Look


def _level_sets(sample: Sample, J: int) -> tuple[Plot, RCLS]:
    """The slices of a sample in the plane, each with a stroke along its slope."""
    fit = RCLS(1, J, "uniform", min_slice_size=0, whiten=False).fit(sample.X, sample.y)
    groups = np.split(np.argsort(sample.y), np.cumsum(fit.slice_sizes_)[:-1])
    curves, strokes = [], []
    for rows, slope in zip(groups, fit.slopes_, strict=True):
        curves.append(scatter("", *sample.X[rows[rows < 2500]].T))
        if slope.any():
            centre = sample.X[rows].mean(axis=0)
            half = min(0.12, 0.7 / J + 0.02) * slope / np.linalg.norm(slope)
            strokes += [centre - half, centre + half, [np.nan, np.nan]]
    x, y = np.transpose(strokes)
    curves.append(Curve("", x.tolist(), y.tolist(), role="directions"))
    return Plot("$x_1$", "$x_2$", curves, "", f"J = {J}"), fit


def figure_1(look: Look) -> list[Summary]:
    """How slicing makes the covariance anisotropic."""
    sample = draw_sample(logistic_disc(0.0), 20000, 0, look.runner.seed)
    plots, fits = zip(*(_level_sets(sample, J) for J in FIGURE_1_SLICES), strict=True)
    norms = []
    for fit in fits:
        inverse, slices = np.linalg.inv(fit.slice_covariances_), range(1, len(fit.slopes_) + 1)
        curves = [
            Curve(label, slices, inverse[:, i, i].tolist())
            for i, label in enumerate(["along x₁", "across it"])
        ]
        norms.append(Plot("slice", "inverse variance", curves, "y", f"J = {fit.n_slices}"))
    return [Summary("figure-1", plots=[*plots, *norms])]


def _for_figure_2(look: Look) -> Look:
    return look.with_effort(1 if look.paper else 3).with_method(UNWHITENED)


def figure_2(look: Look) -> list[Summary]:
    """The error and its proxy against J."""
    plots = []
    for run in paths(_for_figure_2(look), list(LINKS)):
        proxy, factor = run.proxies, np.sqrt(1 + np.log(run.n_slices))
        plots.append(run.plot({"proxy": proxy, "proxy √(1 + log J)": proxy * factor}))
    facts = {"n": run.at.n, "D": run.at.model.dimension, "replicates": len(proxy)}
    return [Summary("figure-2", (), plots, facts)]


def figure_4(look: Look) -> list[Summary]:
    """The level sets of the link `ratio`."""
    model = Model("ratio-disc", Ball(2), 2, LINKS["ratio"][1], 0.0)
    sample = draw_sample(model, 20000, 0, look.runner.seed)
    return [Summary("figure-4", plots=[_level_sets(sample, J)[0] for J in (4, 8, 16, 32)])]


ON_FIGURE_1 = [
    remark(
        "figure-1.anisotropy",
        "‖PΣ†P‖ grows with J, and ‖QΣ†Q‖ stays about constant",
        ANISOTROPY,
    )
]
ON_FIGURE_2 = [
    remark(
        "figure-2.proxy",
        "The proxy follows the error on the five smooth links",
        lambda look: Evidence(tracks(SMOOTH_LINKS, "proxy", _for_figure_2(look)).findings),
    ),
    remark(
        "figure-2.hinge",
        "The proxy follows the error on hinge (Figure 2e), at the paper's sizes",
        lambda look: tracks(["hinge"], "proxy", _for_figure_2(replace(look, profile="paper"))),
    ),
]
