"""The confidence region of RefinedRCLS, and the standard errors that describe it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from rcls._engine.sampling_error import SIGNIFICANT, expected_error, root_rows
from rcls.inference.score import ScoreTest
from rcls.metrics import subspace_distance
from rcls.subspace import Array, complement

LEVEL = 0.05  # of the region to which the sandwich is widened
FIRST_RUNG, RUNG = 1.5, 3  # the probes of that region, in radii of the sandwich's ellipsoid
RIGHT_ANGLE = 10  # a tangent, at which the probes stop
MOST_PROBED = 4  # axes. A rare dummy leaves one open, and a faint signal all of them.
MOST_REFITS = 3  # without a column, since each costs as much as the fit
FEW_ROWS = 10  # that carry a column. On fewer, the sandwich is far from its limit.
LEAST_VARIANCE = 1e-20  # of a fit without noise, which leaves the probes somewhere to start


@dataclass(frozen=True)
class SamplingError:
    """The truth is B + B⊥Δ in whitened coordinates, where the sandwich gives Cov(Δ).

    That trusts a fit which has adapted to the noise. So it is widened until, along its longest
    axes, it reaches as far as the region of the score test. The move from the fit to the centre
    of that region counts as one more error, and so do the moves to its spaces without a column.
    """

    test: ScoreTest
    complement: Array
    sandwich: Array

    @cached_property
    def widenings(self) -> Array:
        """The factors on the sandwich's axes. The last one that is probed serves the rest."""
        factors = np.empty(len(self._radii))
        for k, radius in enumerate(self._radii[:MOST_PROBED]):
            factors[k:] = self._reach(radius)
            if factors[k] < FIRST_RUNG:
                break
        return factors

    def _reach(self, radius: Array) -> float:
        """How far the region reaches along an axis, in its radii."""
        critical, multiple, reach = special.chdtri(len(self.sandwich), LEVEL), FIRST_RUNG, 1.0
        while multiple == FIRST_RUNG or multiple * np.linalg.norm(radius) < RIGHT_ANGLE:
            ends = [self.test.of_space(self.test.best + s * multiple * radius) for s in (1, -1)]
            if multiple == FIRST_RUNG or max(end.pvalue for end in ends) >= LEVEL:
                # The statistic grows as the square of the distance, and the next rung is a limit.
                share = max(np.mean([end.statistic for end in ends]) / critical, RUNG**-2)
                reach = max(reach, multiple / np.sqrt(share))
            multiple *= RUNG
        return float(reach)

    @property
    def is_determined(self) -> bool:
        """Whether the region stays within 45° of the fit."""
        return bool(np.all(self.widenings * np.linalg.norm(self._radii, axis=(1, 2)) < 1))

    def expected_distance(self) -> float:
        """E‖P̂ - P‖_F, in the coordinates of X."""
        return expected_error(self._loadings, self._moves)

    def standard_errors(self, components: Array) -> Array:
        """Of orthonormal rows that span the fit, as estimates of their projections on the truth.

        Scaling a row to length 1 lets one noisy loading in small units look exact, and spreads its
        noise over the others. So whether a loading is 0 is judged with that scale held fixed.
        """
        turn = np.linalg.pinv(self._loadings, rcond=0) @ components.T
        moves = self._moves @ turn
        variances = np.sum((complement(components) @ moves) ** 2, axis=0).T
        # A loading near ±1 errs only to second order, as the row tilts and its projection shortens.
        tilts = variances.sum(axis=1)
        scaled = np.sqrt(variances + np.outer(tilts, tilts) @ components**2)
        unscaled = np.linalg.norm(moves, axis=0).T
        clear = np.abs(components) / SIGNIFICANT
        errors = np.where(unscaled < clear, np.minimum(scaled, clear), unscaled)
        return np.where(self.test.whitening.is_constant, 1, errors)  # any loading would fit

    @property
    def _loadings(self) -> Array:
        return self.test.whitening.matrix @ self.test.best

    @cached_property
    def _axes(self) -> Array:
        """The moves B⊥Δ by one standard error along the sandwich's axes, the longest first."""
        roots = root_rows(self.sandwich, LEAST_VARIANCE)[::-1]
        return self.complement @ roots.reshape(len(roots), *self._shape)

    @property
    def _radii(self) -> Array:
        return np.sqrt(special.chdtri(len(self.sandwich), LEVEL)) * self._axes

    @property
    def _shape(self) -> tuple[int, int]:
        return self.complement.shape[1], self.test.best.shape[1]

    @cached_property
    def _moves(self) -> Array:
        """Loadings on X, whose sum with standard normal weights is like the error."""
        if not self.sandwich.size:
            return np.zeros((0, *self._loadings.shape))
        bias = self.sandwich @ self.test.score_at_best(self.complement)
        moves = self.widenings[:, None, None] * self._axes
        moves = np.r_[moves, [self.complement @ bias.reshape(self._shape)]]
        return self.test.whitening.matrix @ np.array([*moves, *self._moves_off_columns(moves)])

    def _moves_off_columns(self, moves: Array) -> Iterator[Array]:
        """A column can stand in for the link, or follow the noise of a few rows.

        The sandwich is blind to that. So where it holds such a column needed, the test is asked.
        """
        B, axes = self.test.best, self.test.whitening.axes
        variances = np.sum((axes @ moves) ** 2, axis=0) + LEAST_VARIANCE
        wald = np.sum((axes @ B) ** 2 / variances, axis=1)
        needed = (j for j in np.argsort(wald) if wald[j] > special.chdtri(B.shape[1], LEVEL))
        for j in islice((j for j in needed if self._may_mislead(axes[j])), MOST_REFITS):
            without = self.test.of_axis(axes[j], self.is_determined)
            if without.pvalue >= LEVEL:
                yield without.space @ np.linalg.pinv(B.T @ without.space) - B

    def _may_mislead(self, axis: Array) -> bool:
        squares = (self.test.Z @ axis) ** 2
        carriers = squares.sum() ** 2 / np.sum(squares**2)  # for a rare dummy, its ones
        return carriers < FEW_ROWS or self.test.may_imitate(axis)


@dataclass(frozen=True)
class ConfidenceRegion:
    """The index spaces that a score test does not reject, and that fit not clearly worse.

    Attributes
    ----------
    level : float
    """

    level: float
    _error: SamplingError = field(repr=False)

    def pvalue(self, rows: ArrayLike) -> float:
        """Test that some rows span the index space. This fits the link along them.

        Parameters
        ----------
        rows : array-like of shape (d, D), or (D,) if d = 1
            In the coordinates of X. They need not be orthonormal.

        Returns
        -------
        float
        """
        test, basis = self._error.test, np.atleast_2d(np.asarray(rows, dtype=float))
        if basis.shape != (shape := (test.best.shape[1], len(test.whitening.mean))):
            raise ValueError(f"rows must have the shape (d, D) = {shape}, not {basis.shape}.")
        subspace_distance(basis, basis)  # refuses NaN and dependent rows
        B = test.whitening.inverse @ basis.T
        if np.linalg.matrix_rank(B) < len(basis):  # a direction along which X is constant
            return 0.0
        return test.of_space(B).pvalue if self._error.sandwich.size else 1.0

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
