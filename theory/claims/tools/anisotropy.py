"""The experiment of Figure 1: what finer slices do to the covariance of X."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from rcls import RCLS, fit_path
from simulations import Ball, Model, Sample
from theory.evidence import Region
from theory.kit import All, Part, Rate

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


_ALONG = Rate(
    Part(_inverse_variances, "along", "inverse variance along the index"),
    logistic_disc(0.0),
    "J",
    FIGURE_1_SLICES,
    exponent=2,
    n=5000,
    side="at least",
    swept=True,
    replicates=16,
    explosion=1,
)
_ACROSS = Part(_inverse_variances, "across", "inverse variance across it")
# ‖PΣ†P‖ grows as J², and ‖QΣ†Q‖ stays flat.
ANISOTROPY = All([_ALONG, replace(_ALONG, statistic=_ACROSS, exponent=0, region=Region(-0.4, 0.4))])
