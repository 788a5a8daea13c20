"""The sampling error of RefinedRCLS: standard errors, Wald tests and a confidence region."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from rcls._engine.sampling_error import root_rows
from rcls._engine.whitening import Whitening
from rcls.forward.descent import Fit
from rcls.metrics import subspace_distance
from rcls.subspace import Array, complement

# The link's own error acts as more noise in the sandwich. This share of its degrees of freedom
# gave the nominal coverage on the ten benchmark models.
TRUSTED = 2 / 3


@dataclass(frozen=True)
class SamplingError:
    """The truth is B + B⊥Δ in whitened coordinates, where Δ has a multivariate t law."""

    B: Array
    complement: Array
    covariance: Array
    df: float
    whitening: Whitening

    @classmethod
    def of(cls, fit: Fit, whitening: Whitening) -> "SamplingError":
        """The sandwich, with two corrections that matter at a few dozen rows for each loading."""
        variance, p = fit.equations.variance, len(fit.equations.score)
        if fit.rows is None or p == 0:  # the rows are too many for either to matter
            return cls(fit.B, fit.complement, fit.covariance, 1e9, whitening)
        (efficient, scores), bread = fit.rows, fit.equations.bread
        terms = np.einsum("ik,kip->ip", scores, efficient)
        # The fit has shrunk each row's score, by the row's leverage on the index.
        leverage = np.sum(efficient @ bread * efficient, axis=(0, 2)).clip(max=0.9)
        left_out = terms / (1 - leverage[:, None])
        corrected = variance - terms.T @ terms + left_out.T @ left_out
        # A few rows may dominate the sandwich. Treat it as a Wishart matrix that is as noisy.
        shares = np.sum(terms @ np.linalg.pinv(variance, hermitian=True) * terms, axis=1)
        wishart = TRUSTED * p * (p + 1) / max(shares @ shares, 1e-9)
        df = max(wishart - p + 1, 1)
        covariance = bread @ corrected @ bread * (df + p - 1) / df
        return cls(fit.B, fit.complement, covariance, df, whitening)

    def wald(self, gap: Array, covariance: Array) -> tuple[float, float]:
        """The F statistic of a gap from 0, and its p-value."""
        floor = 1e-12 * np.trace(covariance) + 1e-24  # for a fit without noise
        statistic = gap @ np.linalg.solve(covariance + floor * np.eye(len(gap)), gap) / len(gap)
        return float(statistic), float(stats.f.sf(statistic, len(gap), self.df))

    def test_of_axis(self, axis: Array) -> tuple[float, float]:
        """That the index space is orthogonal to a vector of the whitened space."""
        gradient = np.kron(axis @ self.complement, np.eye(self.B.shape[1]))
        return self.wald(axis @ self.B, gradient @ self.covariance @ gradient.T)

    def standard_errors(self, components: Array) -> Array:
        """Of orthonormal rows that span the fit, as estimates of their projections on the truth."""
        W, roots = self.whitening.matrix, root_rows(self.covariance)
        turn = np.linalg.pinv(W @ self.B, rcond=0) @ components.T
        moves = roots.reshape(len(roots), self.complement.shape[1], self.B.shape[1])
        variances = np.sum(
            (complement(components) @ W @ self.complement @ moves @ turn) ** 2, axis=0
        ).T
        # A loading near ±1 errs only to second order, as the row tilts and its projection shortens.
        tilts = variances.sum(axis=1)
        return np.sqrt(variances + np.outer(tilts, tilts) @ components**2)


@dataclass(frozen=True)
class ConfidenceRegion:
    """The index spaces that a Wald test does not reject.

    Attributes
    ----------
    level : float
    """

    level: float
    _error: SamplingError = field(repr=False)

    def pvalue(self, rows: ArrayLike) -> float:
        """Test that some rows span the index space.

        Parameters
        ----------
        rows : array-like of shape (d, D), or (D,) if d = 1
            In the coordinates of X. They need not be orthonormal.

        Returns
        -------
        float
        """
        error, basis = self._error, np.atleast_2d(np.asarray(rows, dtype=float))
        if basis.shape != (shape := (error.B.shape[1], len(error.whitening.mean))):
            raise ValueError(f"rows must have the shape (d, D) = {shape}, not {basis.shape}.")
        subspace_distance(basis, basis)  # refuses NaN and dependent rows
        V = error.whitening.inverse @ basis.T
        try:
            move = np.linalg.solve(V.T @ error.B, V.T @ error.complement).T.ravel()
        except np.linalg.LinAlgError:  # some direction is at a right angle to the fit
            return 0.0
        return error.wald(move, error.covariance)[1] if move.size else 1.0

    def contains(self, rows: ArrayLike) -> bool:
        """Whether the space that some rows span is in the region.

        Parameters
        ----------
        rows : array-like of shape (d, D), or (D,) if d = 1

        Returns
        -------
        bool
        """
        return self.pvalue(rows) >= 1 - self.level
