"""The left sides of the paper's bounds, read from one fit that many claims share."""

from typing import Any

import numpy as np
from numpy.linalg import norm

from rcls.metrics import sines_to_space, subspace_distance
from rcls.subspace import complement
from simulations import Sample
from simulations.fitter import Fitted, Fitter
from theory.claims.tools.perturbation import ratios_of_fit
from theory.kit import Reading


def left_sides(fit: Fitted, M: np.ndarray | None, sample: Sample) -> dict[str, Any]:
    """Those of Corollary 8 and, given the population's matrix, of Theorems 6 and 7."""
    sides: dict[str, Any] = {"error": sample.error(fit.rows)}
    if M is not None and fit.candidate:
        E = fit.candidate.matrix - M
        sides |= {"matrix": norm(E), "off-index": norm(E @ complement(sample.basis))}
    return sides


def on_fixed_slices(method: Fitter, sample: Sample) -> dict[str, Any]:
    """All that the fit shows."""
    fit, M = method.fit_on_fixed_slices(sample), getattr(sample.model, "matrix", None)
    found = left_sides(fit, M, sample)
    found["tangent"] = _tangent(subspace_distance(fit.rows, sample.basis, "spectral"))
    if M is not None and fit.candidate:
        found |= ratios_of_fit(fit.candidate, M, len(sample.basis), method.estimator.is_built_in)
    if fit.slopes is not None:
        strays = np.sum((fit.slopes @ complement(sample.basis)) ** 2, axis=1)
        weights = getattr(fit.fitted, "slice_weights_", ())
        weights = weights if len(weights) == len(strays) else np.full(len(strays), 1 / len(strays))
        found["slopes"] = np.sqrt(weights @ strays)
        sines = sines_to_space(fit.slopes[fit.slopes.any(axis=1)], sample.basis)
        found["worst slope"] = _tangent(sines.max(initial=0))
    return found


ERROR_ON_FIXED_SLICES = Reading(on_fixed_slices, "error")
LEFT_SIDES = {
    "matrix": Reading(on_fixed_slices, "matrix", "error of M"),
    "off-index": Reading(on_fixed_slices, "off-index", "error of M off the index"),
    "error": ERROR_ON_FIXED_SLICES,
}
DAVIS_KAHAN = [
    Reading(on_fixed_slices, "davis-kahan", "first inequality"),
    Reading(on_fixed_slices, "second step", "second inequality"),
]


def _tangent(sine: float) -> float:
    """It has the rate of the sine, and unlike that does not level off where N is still small."""
    return sine / np.sqrt(max(1 - sine**2, 1e-12))


def slowly_growing(first: int, sample: Sample) -> Sample:
    """All the rows at N = `first`, and then so few that the rate is -0.2."""
    return sample.head(first * (len(sample.y) / first) ** 0.4)
