"""The information bound: the least error that a regular estimator of the index space can have."""

from functools import cache
from typing import Any

import numpy as np

from rcls.subspace import Array
from simulations.models.designs import Spherical
from simulations.models.model import Link, Model
from simulations.models.noise import gaussian_noise


def information_bound(model: Any, n: float) -> float | None:
    """The root of the asymptotic lower bound on E‖P̂ - P‖²_F.

    For isotropic X it is 2 (D - d) σ² tr(I⁻¹) / N, with I = E[∇g ∇gᵀ x_D²]. Correlated X
    changes the metric of the error, which is allowed for.

    Parameters
    ----------
    model : Model
    n : float
        The sample size.

    Returns
    -------
    float or None
        None unless X is elliptical, the noise is Gaussian, d ≤ 3, and the link has no jump and
        varies in all d directions. None too for a sparse model.

    Examples
    --------
    >>> from simulations.models import LINEAR
    >>> round(information_bound(LINEAR, 200), 6)  # √(2 · 4 · 0.25 / 200)
    0.1
    """
    constant = _constant(model) if isinstance(model, Model) and not model.is_sparse else None
    return None if constant is None else float(np.sqrt(constant / n))


def gradient(link: Link, z: Array, step: float = 1e-5) -> Array:
    """∇g at each row of z, by central differences."""
    return np.column_stack([link(z + h) - link(z - h) for h in step * np.eye(z.shape[1])]) / (
        2 * step
    )


def _jumps(link: Link, z: Array, weights: Array, slopes: Array) -> bool:
    """Differences over cells meet every jump. Shorter ones show it more, and a kink less."""
    cell = np.diff(np.unique(z[:, 0])).min()
    wide, narrow = (
        weights @ np.sum((gradient(link, z, h) - slopes) ** 2, axis=1) for h in (2 * cell, cell)
    )
    return not (narrow <= wide or narrow <= 1e-6 * weights @ np.sum(slopes**2, axis=1))


@cache
def _constant(model: Model) -> float | None:
    model, d, D = model.in_latent_form(), model.d, model.dimension
    if not isinstance(model.design, Spherical) or model.noise is not gaussian_noise:
        return None
    if model.sigma <= 0 or d > 3 or d >= D:
        return None
    z, weights, off_variance = model.design.index_rule(d, (2000, 300, 60)[d - 1])
    slopes = gradient(model.link, z)
    information = (slopes.T * weights * off_variance) @ slopes
    if _jumps(model.link, z, weights, slopes):
        return None
    if np.linalg.matrix_rank(information, rtol=1e-9) < d:
        return None
    # The basis moves by H in the latent coordinates, with Cov(H) = σ² I⁻¹/N in each of D - d rows.
    unmixing = np.eye(D) if model.mixing is None else np.linalg.inv(model.mixing)
    B, rest = unmixing[:, :d], unmixing[:, d:]
    across = np.sum((rest - B @ np.linalg.lstsq(B, rest)[0]) ** 2)
    return float(2 * across * model.sigma**2 * np.trace(np.linalg.inv(B.T @ B @ information)))
