"""The odds that a column matters, given those already chosen. Z has standardised columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import orth
from scipy.special import logsumexp, ndtri

from rcls.subspace import Array

SPANNED = 1e-6  # the share of its variance that a column keeps if the chosen ones span it


def log_bayes_factor(statistic: Array, freedom: int, strength: float) -> Array:
    """Of a χ² statistic, for a normal effect that adds `strength` to its mean."""
    g = strength / freedom
    return (statistic * g / (1 + g) - freedom * np.log1p(g)) / 2


def on_average(log_factors: Sequence[Array]) -> Array:
    """The Bayes factor of several equally likely ways in which a column may matter."""
    return logsumexp(log_factors, axis=0) - np.log(len(log_factors))


@dataclass(frozen=True)
class Given:
    """All the columns of Z, given the `chosen` ones."""

    Z: Array
    chosen: Sequence[int]

    @cached_property
    def _span(self) -> Array:
        return orth(np.c_[np.ones(len(self.Z)), self.Z[:, self.chosen]])

    @cached_property
    def _along(self) -> Array:
        return self._span.T.astype(self.Z.dtype) @ self.Z

    @cached_property
    def _left(self) -> Array:
        """The sum of squares of each column's residual. Infinite, if nothing is left."""
        whole = np.einsum("ij,ij->j", self.Z, self.Z)
        left = whole - np.einsum("ij,ij->j", self._along, self._along)
        return np.where(left > SPANNED * whole, left, np.inf)

    def evidence(self, F: Array, strength: float) -> Array:
        """The log Bayes factor that a column's residual has a mean that is linear in F."""
        F = orth(F - self._span @ (self._span.T @ F), rcond=SPANNED).astype(self.Z.dtype)
        freedom = max(F.shape[1], 1)
        explained = np.sum((F.T @ self.Z) ** 2, axis=0) / self._left / crowding(self.Z, F)
        rows = len(F) - self._span.shape[1] - freedom / 2 - 1
        statistic = -rows * np.log1p(-explained.clip(max=1 - SPANNED))  # Bartlett's
        return log_bayes_factor(statistic, freedom, strength)


def crowding(Z: Array, F: Array) -> Array:
    """A rare dummy may be large in just the few rows where F is, and so pass by chance.

    That cannot happen if either is normal. So this is each column's variance in those rows, over
    what it would be with a normal F, or with a normal column. F has orthonormal columns.
    """
    if not F.size:
        return np.ones(Z.shape[1])
    weights, if_normal = np.mean(F**2, axis=1), np.mean([_normal_squares(f) for f in F.T], axis=0)
    actual, allowed = (
        np.einsum("i,ij,ij->j", w.astype(Z.dtype), Z, Z) for w in (weights, if_normal)
    )
    usual = 1 + 2 * np.sqrt(2 * weights @ weights)  # the mean and two deviations
    return np.maximum(actual / np.maximum(allowed, usual), 1)


def _normal_squares(f: Array) -> Array:
    """The squares of its normal scores, over their number. Ties share theirs."""
    _, places, counts = np.unique(f.round(9), return_inverse=True, return_counts=True)
    squares = ndtri((np.arange(len(f)) + 1 / 2) / len(f)) ** 2 / len(f)
    return (np.add.reduceat(squares, np.cumsum(counts) - counts) / counts)[places]


def prior_log_odds(Z: Array, chosen: Sequence[int], bonus: float = 0) -> Array:
    """Laplace's rule of succession, among the neighbours of chosen columns and among the rest.

    A neighbour is correlated with a chosen column, beyond what chance gives among so many pairs.
    They are few and often matter too, so one needs less evidence than a stranger.
    """
    (n, D), is_chosen = Z.shape, np.isin(np.arange(Z.shape[1]), chosen)
    correlations = np.abs(Z[:, chosen].T @ Z) / n
    correlations[range(len(chosen)), chosen] = 0
    by_chance = np.sqrt(2 * np.log(D * max(len(chosen), 1)) / n)
    kind = (correlations > by_chance).any(axis=0).astype(int)
    others = np.bincount(kind, is_chosen)[kind] - is_chosen
    odds = (others + 1) / (np.bincount(kind)[kind] - others)
    return np.minimum(np.log(odds) + bonus, 0)  # at most even, or a chain of neighbours has no end
