"""The data-driven proxy (19) for the error of RCLS."""

from dataclasses import dataclass

import numpy as np

from rcls._engine.moments import Slices
from rcls.subspace import Array


@dataclass(frozen=True)
class ProxyTerms:
    """Estimates of ρ, κ, η and η⊥ on each slice, and of the eigengap γ."""

    weight: Array
    kappa: Array
    eta: Array
    eta_perp: Array
    gap: float

    @property
    def total(self) -> float:
        """Σ √(ρκ) η η⊥ / γ, the right side of (19)."""
        terms = np.sqrt(self.weight * self.kappa) * self.eta * self.eta_perp
        return float(terms.sum() / self.gap) if len(terms) else float("nan")


def proxy_terms(slices: Slices, slopes: Array, gap: float) -> ProxyTerms:
    """Split each slice's covariance along and across its slope, as in section 3.2.3."""
    eta = np.linalg.norm(slopes, axis=1)
    unit = slopes / eta[:, None]
    P = unit[:, :, None] * unit[:, None, :]
    Q = np.eye(unit.shape[1]) - P
    both = np.stack([slices.covariance, np.linalg.pinv(slices.covariance, 1e-12, hermitian=True)])
    along = np.sum(P * both, axis=(-2, -1))
    across = np.abs(np.linalg.eigvalsh(Q @ both @ Q)[..., -1])
    kappa = np.maximum(along.prod(axis=0), across.prod(axis=0))
    return ProxyTerms(slices.weight, kappa, eta, np.sqrt(slices.variance * across[1]), gap)
