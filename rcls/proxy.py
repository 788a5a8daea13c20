"""The data-driven proxy (19) for the error of RCLS."""

from dataclasses import dataclass
from math import isclose
from typing import Any

import numpy as np

from rcls._engine.moments import Slices
from rcls.metrics import subspace_distance
from rcls.subspace import Array

ROWS_PER_COLUMN = 5  # the paper uses a slice only if it has more than 5D rows
ROUNDING = 1e-6  # a relative difference that another solver of least squares may show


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


def require_least_squares(fit: Any, slices: Slices, eigenvectors: Array) -> None:
    """Refuse a fit that (19) does not describe. `eigenvectors` are the leading ones of its M."""
    b = slices.least_squares
    M = (b.T * slices.weight) @ b
    if not _is_close(fit.slopes_ @ slices.whitening.inverse.T, b):
        raise refusal(fit, "has other slopes")
    has_its_trace = isclose(sum(fit.eigenvalues_), M.trace(), rel_tol=ROUNDING)
    if not (has_its_trace and _is_close(fit.candidate_matrix_, M)):
        raise refusal(fit, "has another matrix")
    is_unchanged = np.array_equal(fit.components_, eigenvectors)
    if not is_unchanged and subspace_distance(fit.components_, eigenvectors) > ROUNDING:
        raise refusal(fit, "has other directions")


class NoProxyError(AttributeError):
    """(19) does not describe a fit. An error of this kind makes ``hasattr`` false."""


def refusal(fit: Any, reason: str) -> NoProxyError:
    """With the reason."""
    return NoProxyError(
        "The proxy (19) is for least-squares slopes and the leading eigenvectors of M = Σρbbᵀ, "
        f"and this fit of {type(fit).__name__} {reason}. A variant may define its own proxy_."
    )


def _is_close(found: Array, expected: Array) -> bool:
    if np.shape(found) != np.shape(expected):
        return False
    return bool(abs(found - expected).max() <= ROUNDING * abs(expected).max())
