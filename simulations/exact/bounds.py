"""The right sides of Theorems 6 and 7 and of (17), with population values and C = 1."""

from dataclasses import dataclass, replace

import numpy as np

from rcls.subspace import Array
from simulations.exact.slices import SliceLaw, candidate_matrix
from simulations.exact.subgaussian import psi2_of_columns
from simulations.models.model import Model
from simulations.models.random import response_mixture


@dataclass(frozen=True)
class BoundTerms:
    """ρ, κ, η, η⊥ and ω of each slice, the gap γ, and D."""

    rho: Array
    kappa: Array
    eta: Array
    eta_perp: Array
    omega: Array
    gamma: float
    D: int

    def bound(self, quantity: str, n: float, u: float) -> float:
        """On the error that `LimitLaws` calls `quantity`, with probability 1 - exp(-u)."""
        log_j = np.log(len(self.rho))
        if quantity == "error":
            return self._sum(self.eta_perp) / self.gamma * np.sqrt((1 + log_j) * (self.D + u) / n)
        last = self.eta if quantity == "matrix" else self.eta_perp
        return self._sum(last) * np.sqrt((self.D + u + log_j) / n)

    def least_n(self, u: float) -> float:
        """The N from which condition (16) holds."""
        factor = max(self.omega.max() / self.rho.min(), (self._sum(self.eta) / self.gamma) ** 2)
        return (self.D + u + np.log(len(self.rho))) * factor

    def _sum(self, last: Array) -> float:
        return float(np.sum(np.sqrt(self.rho * self.kappa) * self.eta * last))


def bound_terms(model: Model, slices: list[SliceLaw]) -> BoundTerms:
    """The ψ₂ norm of a vector is taken along the axes of its covariance, so it may fall short."""
    rest = replace(model.design, dimension=model.dimension - model.d)  # type: ignore[type-var]
    t, t_weights, _ = rest.index_rule(1, 48)
    unit_rest = t[:, 0] / np.sqrt(t_weights @ t[:, 0] ** 2), t_weights
    mixture, rows = response_mixture(model), []
    for s in slices:
        inverse, a = np.linalg.inv(s.covariance), s.b / np.linalg.norm(s.b)
        across = np.linalg.svd(a[None])[2][1:].T  # the rest of the index space
        variances, axes = np.linalg.eigh(s.covariance)
        maps = [
            a[:, None],
            inverse @ a[:, None],
            across @ np.linalg.eigh(across.T @ s.covariance @ across)[1],
            inverse @ across @ np.linalg.eigh(across.T @ inverse @ across)[1],
            axes / np.sqrt(variances),
        ]
        norms = psi2_of_columns(s.z @ np.hstack(maps), s.p)
        parts = np.split(norms, np.cumsum([one.shape[1] for one in maps[:-1]]))
        P_x, P_inverse_x, Q_x, Q_inverse_x, white = (part.max(initial=0) for part in parts)
        off, q = _off_index_norm(s, *unit_rest), s.p @ s.off_variance
        Q_x, Q_inverse_x, white = max(Q_x, off), max(Q_inverse_x, off / q), max(white, off / q**0.5)
        y = _response_norm(s, model.sigma, *mixture)
        kappa = max(P_x * P_inverse_x, Q_x * Q_inverse_x) ** 2
        rows.append((s.rho, kappa, y * (P_inverse_x + Q_inverse_x), y * Q_inverse_x, white**4))
    rho, kappa, eta, eta_perp, omega = np.transpose(rows)
    gamma = np.linalg.eigvalsh(candidate_matrix(slices))[0]
    return BoundTerms(rho, kappa, eta, eta_perp, omega, max(gamma, 1e-300), model.dimension)


def _off_index_norm(s: SliceLaw, t: Array, t_weights: Array) -> float:
    """Given z, a coordinate outside the index space is its deviation times a standard variable."""
    deviation = np.sqrt(s.off_variance)
    shares, bins = np.histogram(deviation, 16, weights=s.p)
    centres = np.histogram(deviation, bins, weights=s.p * deviation)[0] / shares.clip(1e-300)
    values, weights = np.outer(centres, t).reshape(-1, 1), np.outer(shares, t_weights).ravel()
    return float(psi2_of_columns(values, weights)[0])


def _response_norm(s: SliceLaw, sigma: float, means: Array, shares: Array) -> float:
    ends = np.linspace(max(s.low, means[0] - 8 * sigma), min(s.high, means[-1] + 8 * sigma), 65)
    y = (ends[1:] + ends[:-1]) / 2
    density = np.exp(-(((y[:, None] - means) / sigma) ** 2) / 2) @ shares
    density /= density.sum()
    return float(psi2_of_columns((y - density @ y)[:, None], density)[0])
