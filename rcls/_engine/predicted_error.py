"""The error that a partition predicts for itself. docs/fused-rcls.md derives it."""

import numpy as np

from rcls._engine.moments import Slices
from rcls.subspace import Array

RESIDUAL_FLOOR = 1e-8  # of a slice's variance, so that an exact fit has a finite weight
USUAL_NARROWING = 3  # up to this, it is put down to the other directions of the index space
MOST_INFLATION = 1e8  # of a slope's variance, where some direction is constant on the slice


def slope_variances(slices: Slices) -> Array:
    """For each slice, the mean variance of its slope in the other directions. X is whitened."""
    b, n = slices.least_squares, slices.count
    D, inverse = b.shape[1], slices.inverse_covariance
    residual = np.maximum(
        slices.variance - np.sum(b * slices.cross, axis=1), RESIDUAL_FLOOR * slices.variance
    )
    # Slicing narrows X along the slope, at no cost. If it narrows X otherwise, as when a dummy
    # is constant on the slice, the slope says little there.
    along = np.einsum("ji,ji->j", (inverse @ b[:, :, None])[:, :, 0], b) / (
        np.sum(b**2, axis=1) + 1e-300
    )
    typical = n / np.maximum(n - D - 2, 0.5)  # the mean eigenvalue of Σ⁻¹ for Gaussian X
    narrowing = (np.trace(inverse, axis1=1, axis2=2) - along) / max(D - 1, 1) / typical
    inflation = np.clip(narrowing / USUAL_NARROWING, 1, MOST_INFLATION)
    return residual / np.maximum(n - D - 1, 0.5) * typical * inflation + 1e-300


def predicted_error(slopes: Array, variances: Array, weights: Array, d: int) -> float:
    """The root mean square of ‖P̂ - P‖_F for the leading eigenvectors of M = Σ w bbᵀ."""
    values, vectors = np.linalg.eigh((slopes.T * weights) @ slopes)
    gaps = values[-d:] - (values[:-d].mean() if d < len(values) else 0)
    if gaps[0] <= 1e-14 * values[-1]:
        return np.inf
    tilts = (weights**2 * variances) @ (slopes @ vectors[:, -d:] / gaps) ** 2
    return float(np.sqrt(2 * max(len(values) - d, 1) * tilts.sum()))
