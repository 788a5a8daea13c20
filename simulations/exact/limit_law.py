"""The limit laws of the errors of Algorithm 1 on a fixed partition. docs/bounds.md derives them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.linalg import eigvalsh, inv
from numpy.typing import ArrayLike
from scipy.special import chdtr

from rcls.subspace import Array
from simulations.exact.slices import SliceLaw, candidate_matrix

CHERNOFF = 2 / (1 - np.exp(-2))  # the λ for which P(χ²ₖ > λ(k + u)) ≤ exp(-u), for all k and u


@dataclass(frozen=True)
class ChiSquareMixture:
    """The law of Σ wₖ χ²(νₖ), with independent terms."""

    weights: Array
    degrees: Array

    @property
    def mean(self) -> float:
        """Σ wν."""
        return float(self.weights @ self.degrees)

    @property
    def effective_degrees(self) -> float:
        """Those of the scaled χ² law with the same mean and variance."""
        return float(self.mean**2 / (self.weights**2 @ self.degrees))

    def cdf(self, x: ArrayLike) -> Array:
        """The probability of at most x."""
        return np.interp(np.asarray(x), *self._table)

    def quantile(self, level: ArrayLike) -> Array:
        """The inverse of `cdf`."""
        return np.interp(np.asarray(level), *self._table[::-1])

    @cached_property
    def _table(self) -> tuple[Array, Array]:
        """Round each term to a grid, and convolve."""
        cells, step = 1024, (3 * self.mean + 30 * self.weights.max()) / 1024
        ends = step * (np.arange(cells) + 0.5)
        seen = self.weights > 1e-3 * step
        terms = chdtr(self.degrees[seen, None], ends / self.weights[seen, None])
        spectra = np.fft.rfft(np.diff(terms, prepend=0), 2 * cells)
        below = np.cumsum(np.fft.irfft(spectra.prod(axis=0))[:cells].clip(0))
        return np.r_[0, ends], np.r_[0, below]


@dataclass(frozen=True)
class LimitLaws:
    """The laws of N times each squared error, and the N from which they can be expected to apply.

    The errors are "matrix", ‖M̂ - M‖; "off-index", ‖(M̂ - M)Q‖; and "error", ‖P̂ - P‖.
    """

    M: Array
    of: dict[str, ChiSquareMixture]
    applies_from: dict[str, float]


def limit_laws(slices: list[SliceLaw], D: int) -> LimitLaws:
    """Linearise M̂ in the slopes and shares of the slices."""
    M, d = candidate_matrix(slices), len(slices[0].b)
    r = np.array([s.off_slope_variance for s in slices])
    W = np.sum([s.rho * s.off_slope_variance * np.outer(s.b, s.b) for s in slices], axis=0)
    across, rest = eigvalsh(W), np.full(d, D - d)
    within = eigvalsh(_covariance_within(slices, M))
    laws = {
        "matrix": ChiSquareMixture(np.r_[2 * across, within], np.r_[rest, np.ones(d * d)]),
        "off-index": ChiSquareMixture(across, rest),
    }
    # The terms of second order are a tenth of the first, and every slice has 10 D rows.
    noise = np.array([np.trace(s.slope_covariance) for s in slices]) + (D - d) * r
    second_order = (r @ noise + r.sum() ** 2) / across.sum()
    start = 10 * max(second_order, D / min(s.rho for s in slices))
    applies_from = {"matrix": start, "off-index": start, "error": np.inf}
    if eigvalsh(M)[0] > 1e-12 * np.trace(M):
        laws["error"] = ChiSquareMixture(2 * eigvalsh(inv(M) @ W @ inv(M)), rest)
        # Moreover the error is at most 0.2, and the slopes' noise lifts the gap by a tenth at most.
        lift = np.sum([s.slope_covariance for s in slices], axis=0) + r.sum() * np.eye(d)
        applies_from["error"] = max(
            start, laws["error"].mean / 0.2**2, 10 * np.trace(inv(M) @ lift)
        )
    return LimitLaws(M, laws, applies_from)


def _covariance_within(slices: list[SliceLaw], M: Array) -> Array:
    """N Cov of the d² entries of M̂ on the index space."""
    total, identity = -np.outer(M, M), np.eye(len(M))
    for s in slices:
        outer = np.outer(s.b, s.b)
        derivative = np.kron(identity, s.b[:, None]) + np.kron(s.b[:, None], identity)
        total += s.rho * (np.outer(outer, outer) + derivative @ s.slope_covariance @ derivative.T)
    return total
