"""Figures 1, 2 and 4 of the RCLS paper."""

from dataclasses import replace

import numpy as np

from rcls import RCLS
from simulations.designs import Ball
from simulations.models import LINKS, SMOOTH_LINKS, Model, Sample
from simulations.study import draw_sample
from theory.claim import Exhibit
from theory.claims.concentration import FIGURE_1_SLICES, anisotropy, logistic_disc
from theory.claims.proxy import paths, tracks
from theory.evidence import Curve, Plot
from theory.reproduction.parts import Part, Statement
from theory.verdicts import Look


def _level_sets(sample: Sample, J: int) -> tuple[Plot, RCLS]:
    """The slices of a sample in the plane, each with a stroke along its slope."""
    fit = RCLS(n_slices=J, partition="uniform", min_slice_size=0, whiten=False).fit(
        sample.X, sample.y
    )
    groups = np.split(np.argsort(sample.y), np.cumsum(fit.slice_sizes_)[:-1])
    curves, strokes = [], []
    for rows, slope in zip(groups, fit.slopes_, strict=True):
        x, y = sample.X[rows[rows < 2500]].T
        curves.append(Curve("", x.tolist(), y.tolist(), style="points"))
        if slope.any():
            centre, half = (
                sample.X[rows].mean(axis=0),
                min(0.12, 0.7 / J + 0.02) * slope / np.linalg.norm(slope),
            )
            strokes += [centre - half, centre + half, [np.nan, np.nan]]
    x, y = np.transpose(strokes)
    curves.append(Curve("", x.tolist(), y.tolist(), style="strokes"))
    return Plot("$x_1$", "$x_2$", curves, "", f"J = {J}"), fit


def figure_1(look: Look) -> Part:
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
    text = (
        "Y = 1/(1 + exp(-X₁)) on the unit disc. Strokes follow the slopes. Below: ‖PΣ†P‖ and "
        "‖QΣ†Q‖ on each slice."
    )
    title = "‖PΣ†P‖ grows with J, and ‖QΣ†Q‖ stays about constant"
    return Part(
        [Exhibit("figure-1", "Figure 1", text, plots=[*plots, *norms])],
        [Statement("figure-1.anisotropy", title, anisotropy(0.0, look).findings)],
    )


def figure_2(look: Look) -> Part:
    """The error and its proxy against J."""
    runs, plots = [paths(replace(look, effort=1 if look.paper else 6), link) for link in LINKS], []
    for run in runs:
        proxy = run.values["proxy"]
        plots.append(
            run.plot(
                {"proxy": proxy, "proxy √(1 + log J)": proxy * np.sqrt(1 + np.log(run.n_slices))}
            )
        )
    text = (
        f"N = {runs[0].n:,}, D = {runs[0].model.dimension}, {len(runs[0].values['error'])} "
        f"repetitions. "
        "The proxies are scaled to meet the error at the smallest J. Slices of at most 5D rows are "
        "left out of M̂ as well as the proxy; rcls.proxy.chooses-j shows what happens otherwise."
    )
    findings = tracks([run for run in runs if run.link in SMOOTH_LINKS], "proxy").findings
    title = "The proxy follows the error on the five smooth links"
    return Part(
        [Exhibit("figure-2", "Figure 2", text, plots=plots)],
        [Statement("figure-2.proxy", title, findings)],
    )


def figure_4(look: Look) -> Part:
    """The level sets of the link `ratio`."""
    sample = draw_sample(
        Model("ratio-disc", Ball(2), 2, LINKS["ratio"][1], 0.0), 20000, 0, look.runner.seed
    )
    plots = [_level_sets(sample, J)[0] for J in (4, 8, 16, 32)]
    text = "Uniform slices of x₂/(1 + (x₁ - 1)²) on the unit disc. Strokes follow the slopes."
    return Part([Exhibit("figure-4", "Figure 4", text, plots=plots)])
