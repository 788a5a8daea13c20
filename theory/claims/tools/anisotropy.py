"""The experiment of Figure 1: what finer slices do to the covariance of X."""

import numpy as np
from scipy.special import expit

from rcls import RCLS, fit_path
from simulations import Ball, Model, Sample
from simulations.summaries import fit_rate
from theory.evidence import Evidence, Finding, Plot, Region, at_least, error_curve, slope_guide
from theory.verdicts import Look

FIGURE_1_SLICES = (5, 10, 15)


def logistic_disc(sigma: float) -> Model:
    """The model of Figure 1, with noise."""
    return Model(
        f"logistic-{sigma:g}",
        Ball(2),
        1,
        lambda z: expit(z[:, 0]),
        sigma,
        formula="1/(1 + exp(−z₁)) + σε",
    )


def _inverse_variances(sample: Sample) -> dict[str, list[float]]:
    fits = fit_path(RCLS(partition="uniform"), sample.X, sample.y, FIGURE_1_SLICES)
    medians = np.array([np.median(np.linalg.inv(fit.slice_covariances_), axis=0) for fit in fits])
    return {"along": medians[:, 0, 0].tolist(), "across": medians[:, 1, 1].tolist()}


def anisotropy(sigma: float, look: Look) -> Evidence:
    """Figure 1: ‖PΣ†P‖ grows as J², and ‖QΣ†Q‖ stays flat."""
    J = FIGURE_1_SLICES
    results = look.simulate(
        "figure-1", [logistic_disc(sigma)], [5000], 16, {"rcls": _inverse_variances}
    )
    along, across = (results.values(part)[:, 0] for part in ("along", "across"))
    findings = [
        Finding("the log-log slope of ‖PΣ†P‖ in J", fit_rate(J, along, 1), at_least(1.6), 2),
        Finding("the log-log slope of ‖QΣ†Q‖ in J", fit_rate(J, across, 1), Region(-0.4, 0.4), 0),
    ]
    curves = [error_curve("along the index", J, along), error_curve("across it", J, across)]
    return Evidence(
        findings,
        [Plot("$J$", "inverse variance, median slice", [*curves, slope_guide(curves[0], 2)])],
    )
