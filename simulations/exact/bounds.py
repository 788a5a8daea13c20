"""The right sides of Theorems 6 and 7 and of (17), with population values and C = 1."""

from dataclasses import dataclass

import numpy as np

from rcls.subspace import Array
from simulations.exact.slice_norms import SliceNorms
from simulations.exact.slices import SliceLaw, candidate_matrix
from simulations.models.model import Model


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


def bound_terms(model: Model, slices: list[SliceLaw], fineness: float = 1.0) -> BoundTerms:
    """The ψ₂ norm of a vector is taken along the axes of its covariance, so it may fall short."""
    norms, rows = SliceNorms.of(model, fineness), []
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
        found = norms.of_index(s, np.hstack(maps))
        parts = np.split(found, np.cumsum([one.shape[1] for one in maps[:-1]]))
        P_x, P_inverse_x, Q_x, Q_inverse_x, white = (part.max(initial=0) for part in parts)
        off, q = norms.off_index(s), s.p @ s.off_variance
        Q_x, Q_inverse_x, white = max(Q_x, off), max(Q_inverse_x, off / q), max(white, off / q**0.5)
        y = norms.of_response(s)
        kappa = max(P_x * P_inverse_x, Q_x * Q_inverse_x) ** 2
        rows.append((s.rho, kappa, y * (P_inverse_x + Q_inverse_x), y * Q_inverse_x, white**4))
    rho, kappa, eta, eta_perp, omega = np.transpose(rows)
    gamma = np.linalg.eigvalsh(candidate_matrix(slices))[0]
    return BoundTerms(rho, kappa, eta, eta_perp, omega, max(gamma, 1e-300), model.dimension)
