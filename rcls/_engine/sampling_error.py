"""From the covariance of a fitted basis to the error of its projection, in the coordinates of X."""

import numpy as np

from rcls.metrics import subspace_distance
from rcls.subspace import Array, complement

SIGNIFICANT = 3.5  # standard errors, which noise hardly reaches in any of D loadings


def root_rows(covariance: Array, least_variance: float = 0) -> Array:
    """Rows whose sum, with standard normal weights, has this covariance. The longest is last."""
    values, axes = np.linalg.eigh(covariance)
    return (axes * np.sqrt(values.clip(least_variance))).T


def expected_error(A: Array, factor: Array) -> float:
    """Estimate E‖P̂ - P‖_F for the D×d basis A, whose error is Σ ξₖ factor[k] with standard ξ."""
    d = A.shape[1]
    if not factor.any():
        return 0.0
    # To first order, ‖P̂ - P‖² = 2 ‖Q · error · (AᵀA)^(-1/2)‖².
    _, sizes, turn = np.linalg.svd(A, full_matrices=False)
    tilts = (complement(A.T) @ factor @ (turn.T / sizes)).reshape(len(factor), -1)
    variances = 2 * np.linalg.eigvalsh(tilts.T @ tilts).clip(1e-150)
    degrees = variances.sum() ** 2 / np.sum(variances**2)
    first_order = np.sqrt(variances.sum()) * (1 - 1 / (4 * degrees + 1))  # the mean of a χ variable
    return float(min(max(first_order, _distance_without_noise(A, factor) / 2), np.sqrt(2 * d)))


def _distance_without_noise(A: Array, factor: Array) -> float:
    """How far the space moves if what may be noise is taken out of A.

    Between nearly collinear columns, noise can dwarf the rest of A. More of it then hardly turns
    the space, so the first order sees nothing wrong.
    """
    noisiest = np.linalg.svd(np.hstack(list(factor)), full_matrices=False)[0].T
    noisiest = noisiest[: len(A) - A.shape[1]]
    loadings, deviations = noisiest @ A, np.linalg.norm(noisiest @ factor, axis=0)
    cleaned = A - noisiest.T @ np.where(np.abs(loadings) < SIGNIFICANT * deviations, loadings, 0)
    try:
        return subspace_distance(A.T, cleaned.T)
    except ValueError:  # nothing is left of some direction
        return np.inf
