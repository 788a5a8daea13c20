"""The law of the index within each slice, as weighted points, for spherical designs.

All is in the coordinates of the design. By Proposition 3 the slopes have only d entries there.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from rcls.subspace import Array
from simulations.exact.population import truncated_moments
from simulations.models.model import Model


@dataclass(frozen=True)
class SliceLaw:
    """One slice: its share ρ and slope b, and at each centred point z of probability p, ...

    Points too rare to move a moment are left out. They can still decide a ψ₂ norm.
    """

    low: float
    high: float
    rho: float
    b: Array
    mean: Array
    covariance: Array
    z: Array
    p: Array
    off_variance: Array  # ... E[x_D² | z],
    square_residual: Array  # and p times the mean square of Y less its least-squares fit

    @property
    def slope_covariance(self) -> Array:
        """The limit of n Cov(b̂) within the index space, for a slice of n rows."""
        scores = self.z @ np.linalg.inv(self.covariance)
        return (scores.T * self.square_residual) @ scores

    @property
    def off_slope_variance(self) -> float:
        """r, the limit of n Var(b̂) in any direction outside the index space."""
        return float(self.square_residual @ self.off_variance / (self.p @ self.off_variance) ** 2)


def index_grid(model: Model, fineness: float) -> tuple[Array, Array, Array]:
    """The design's rule for the index, which is finer where the noise is slight."""
    nodes = (400, 70, 26)[model.d - 1] * np.clip(0.3 / model.sigma, 1, 2) * fineness
    return model.design.index_rule(model.d, int(nodes))


def slice_laws(model: Model, edges: tuple[float, ...], fineness: float = 1.0) -> list[SliceLaw]:
    """Integrate a model with Gaussian noise."""
    points, weights, off_variance = index_grid(model, fineness)
    heavy = weights > 1e-9 * weights.max()
    points, weights, off_variance = points[heavy], weights[heavy], off_variance[heavy]
    m, laws = model.link(points), []
    for low, high in pairwise([-np.inf, *edges, np.inf]):
        near = (m > low - 6 * model.sigma) & (m < high + 6 * model.sigma)
        moments = weights[near] * truncated_moments(m[near], model.sigma, low, high)
        rho = moments[0].sum()
        p, y1, y2 = moments / rho
        mean = p @ points[near]
        z = points[near] - mean
        covariance = (z.T * p) @ z
        b = np.linalg.solve(covariance, y1 @ z)
        fitted = y1.sum() + z @ b
        square = y2 - 2 * fitted * y1 + fitted**2 * p
        laws.append(SliceLaw(low, high, rho, b, mean, covariance, z, p, off_variance[near], square))
    return laws


def candidate_matrix(slices: list[SliceLaw]) -> Array:
    """M = Σ ρ bbᵀ on the index space."""
    return np.sum([s.rho * np.outer(s.b, s.b) for s in slices], axis=0)
