"""Population values of the slices, by quadrature. Gaussian noise is integrated in closed form."""

from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np
from scipy.special import ndtr

from rcls.subspace import Array
from simulations.models.model import Model
from simulations.models.noise import gaussian_noise


@dataclass(frozen=True)
class Population:
    """The moments of each slice, named as in `rcls.Slices`, in the coordinates of X."""

    weight: Array
    mean: Array
    covariance: Array
    cross: Array
    variance: Array

    @property
    def slopes(self) -> Array:
        """b = Σ⁻¹K for each slice."""
        return np.linalg.solve(self.covariance, self.cross[:, :, None])[:, :, 0]

    @property
    def matrix(self) -> Array:
        """M = Σ ρ bbᵀ."""
        return (self.slopes.T * self.weight) @ self.slopes

    @property
    def residual_variance(self) -> Array:
        """r = Var(Y | slice) - bᵀΣb."""
        return self.variance - np.sum(self.slopes * self.cross, axis=1)


@cache
def population(
    model: Model, edges: tuple[float, ...], nodes: int = 200, *, all_coordinates: bool = False
) -> Population:
    """Integrate a model over the slices between `edges`.

    Parameters
    ----------
    model : Model
        With Gaussian noise of positive deviation.
    edges : tuple of float
        The interior edges.
    nodes : int, default=200
        Points per axis. Small noise needs more.
    all_coordinates : bool, default=False
        By default only the d indices are integrated, and the rest follows from Lemma 4. That
        assumes Proposition 3, so a check of it must integrate over all coordinates.

    Returns
    -------
    Population
    """
    if model.noise is not gaussian_noise or model.sigma <= 0:
        raise ValueError("Population values need Gaussian noise with a positive deviation.")
    D = model.dimension
    if all_coordinates:
        U, weights = model.design.full_rule(nodes)
        spread = np.zeros(len(U))
    else:
        U, weights, spread = model.design.index_rule(model.d, nodes)
    mixing = np.eye(D) if model.mixing is None else model.mixing
    known, rest = mixing[: U.shape[1]], mixing[U.shape[1] :]
    X, m = U @ known, model.link(U[:, : model.d])
    rows = []
    for low, high in pairwise([-np.inf, *edges, np.inf]):
        p, y1, y2 = weights * truncated_moments(m, model.sigma, low, high)
        rho = p.sum()
        mean, y_mean = p @ X / rho, y1.sum() / rho
        centred = X - mean
        covariance = ((centred.T * p) @ centred + (p @ spread) * rest.T @ rest) / rho
        cross, variance = y1 @ centred / rho, y2.sum() / rho - y_mean**2
        rows.append((rho, mean - weights @ X, covariance, cross, variance))
    return Population(*map(np.array, zip(*rows, strict=True)))


def truncated_moments(m: Array, sigma: float, low: float, high: float) -> Array:
    """E[Yᵏ; low ≤ Y < high] for k = 0, 1, 2 and Y ~ N(m, sigma²)."""
    a, b = (np.clip((edge - m) / sigma, -40, 40) for edge in (low, high))
    phi_a, phi_b = np.exp(-(a**2) / 2), np.exp(-(b**2) / 2)
    p = ndtr(b) - ndtr(a)
    first = (phi_a - phi_b) / np.sqrt(2 * np.pi)
    second = p + (a * phi_a - b * phi_b) / np.sqrt(2 * np.pi)
    return np.array(
        [p, m * p + sigma * first, m**2 * p + 2 * m * sigma * first + sigma**2 * second]
    )
