"""Score tests that are fitted under their own hypothesis. docs/inference.md has the formulas."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special
from scipy.spatial import KDTree

from rcls.forward.descent import jacobian
from rcls.forward.links import Link
from rcls.forward.search import LINK_ROWS, design_on, find_index, search_cost
from rcls.forward.smoother import Basis, DesignMatrix, Ridge, farthest_rows
from rcls.forward.targets import Target, compressed, robustly_scaled
from rcls.inference.jumps import with_jumps
from rcls.subspace import Array, other_columns, polar

NEIGHBOURS = 7  # few, so that they share a row's spread; enough to steady an average
TIE_BREAK = 1e-9  # noise that makes the neighbours among equal indices a random choice
NO_VARIANCE = 1e-10  # an eigenvalue of the scores' correlation matrix that is rounding
REDUNDANT = 0.1  # the same for a trend, which a straight link repeats. It would waste a degree.
UNDERSMOOTH = 1.5  # times the degrees of freedom of the link, for the regression of X
MOST_SPENT = 0.25  # of the rows, on those degrees of freedom
SHARPEST = 30  # times a row's density without an index. Beyond it, luck at kinks and steps rules.
HOPELESS = 1e-30  # a p-value that no further rows are read for


@dataclass(frozen=True)
class Outcome:
    """A χ² statistic, the chance of a fit that is so much worse than the best, and the score."""

    statistic: float
    degrees: int
    worse: float
    score: Array

    @property
    def pvalue(self) -> float:
        """The score vanishes at every stationary point, so a poor fit also rejects."""
        by_score = special.chdtrc(self.degrees, self.statistic) if self.degrees else 1.0
        return float(min(by_score, self.worse))


def orthogonal_score(
    design: DesignMatrix, w: Array, across: Array, freedom: float
) -> tuple[Array, Array]:
    """U = Σ r ⊗ w and its variance, where r is `across` less its regression on the design.

    That is fitted more closely than a link of this `freedom`, so as not to share its bias.
    """
    ridge, least_freedom = Ridge(design.features), min(UNDERSMOOTH * freedom, MOST_SPENT * len(w))
    smoothest = max(int(np.sum(ridge.freedom >= least_freedom)) - 1, 0)
    choices = np.minimum(ridge.fit(across)[1], smoothest)
    r = across - ridge.refit(across, choices).values(design)
    studentised = r / np.sqrt(1 - ridge.leverages(choices))

    # The terms' own squares allow for a few large ones. Their expected squares, from the r of the
    # neighbours, keep the power where only a few rows have any weight.
    jittered = design.z + TIE_BREAK * np.random.default_rng(0).normal(size=design.z.shape)
    near = KDTree(jittered).query(jittered, min(NEIGHBOURS + 1, len(w)))[1]
    pairings = (jacobian(studentised[rows], w) for rows in near.T)
    own, *others = (terms.T @ terms for terms in pairings)
    return (r.T @ w).ravel(), (own + np.mean(others, axis=0)) / 2


@dataclass(frozen=True)
class ScoreTest:
    """Independent whitened rows in the order of y, a working model, and the best fit found."""

    Z: Array
    y: Array
    target: Target
    best: Array
    basis: Basis

    def of_space(self, B: Array) -> Outcome:
        """Test that the columns of B span the index space."""
        B = polar(B)
        return self._at(B, self.target, other_columns(B), with_trend=False)

    def score_at_best(self, complement: Array) -> Array:
        """U for moves of the best fit along its complement. It is near 0 unless that is biased."""
        return self._at(self.best, self.target, complement, with_trend=False).score

    def of_axis(self, axis: Array, is_determined: bool, max_iter: int, tol: float) -> Outcome:
        """Test that y does not need a unit vector's coordinate, from a fit without it.

        A space that the data do not determine has followed that coordinate's noise. It is then no
        fair start, and the search begins anew.
        """
        rest = other_columns(axis[:, None])
        B, target = np.empty((rest.shape[1], 0)), self.target
        if d := min(self.best.shape[1], rest.shape[1]):
            start = polar(rest.T @ self.best[:, :d]) if is_determined else None
            fit, target = find_index(self.Z @ rest, self.y, d, max_iter, tol, start=start)
            B = fit.B
        return self._at(rest @ B, target, axis[:, None], with_trend=True)

    def _at(self, B: Array, target: Target, across: Array, with_trend: bool) -> Outcome:
        """Against moves of B along `across`, and perhaps a plain trend, which needs no gradient."""
        least = REDUNDANT if with_trend else NO_VARIANCE
        score, variance, gains = np.zeros(1), np.zeros(1), np.empty(0)
        for rows in self._blocks:
            Z, part = self.Z[rows], target[rows]
            z = Z @ B if B.size else np.zeros((len(Z), 1))
            design = Basis.covering(z, len(self.basis.landmarks), self.basis.kernel).at(z)
            link = part.settle(design)
            in_functions = np.multiply(*link.scores(design, part.values))
            w = np.einsum("ik,ikd->id", in_functions, link.gradients(design))
            w = np.c_[w, in_functions[:, 0]] if with_trend else w
            # A smooth misses a jump in E[X | z]. That does harm only if y jumps there too.
            stepped = with_jumps(design, self._compressed[rows])
            U, V = orthogonal_score(stepped, w, Z @ across, link.freedom)
            score, variance = score + U, variance + V
            link = link if stepped is design else part.settle(stepped, link)
            gains = np.append(gains, self._gains(part, Z, stepped, link))
            outcome = Outcome(*_chi_square(score, variance, least), self._chance_of(gains), score)
            if outcome.pvalue < HOPELESS:
                break
        return outcome

    def _gains(self, target: Target, Z: Array, design: DesignMatrix, tested: Link) -> Array:
        """What the best fit gains at each row on a tested link, in left-out log likelihood."""
        z = Z @ self.best
        # Its landmarks are at the same rows, or luck in placing them would count as a gain.
        landmarks = z[farthest_rows(design.z, len(design.basis.landmarks))]
        alike = Basis.of(landmarks, design.basis.kernel).at(z)
        best = target.settle(alike, tested)
        constant = target.settle(design_on(Z[:, :0])).losses
        limits = constant - np.log(SHARPEST), constant + np.log(SHARPEST)
        return np.clip(tested.losses, *limits) - np.clip(best.losses, *limits)

    def _chance_of(self, gains: Array) -> float:
        """Vuong's test of the rows' gains, less what the search has cost."""
        D, d = self.best.shape
        excess = gains.sum() - search_cost(len(gains), (D - d) * d)
        deviation = np.sqrt(len(gains)) * gains.std()
        return float(2 * special.ndtr(-excess / deviation)) if excess > 0 < deviation else 1.0

    @property
    def _blocks(self) -> list[slice]:
        """Each spans the range of y, and has a link of its own."""
        count = -(-len(self.Z) // LINK_ROWS)
        return [slice(start, None, count) for start in range(count)]

    @cached_property
    def _compressed(self) -> Array:
        return compressed(robustly_scaled(self.y))


def _chi_square(score: Array, variance: Array, least: float) -> tuple[float, int]:
    """UᵀV⁻¹U, and the rank of V, in which a share of variance below `least` does not count."""
    deviations = np.sqrt(variance.diagonal())
    scale = np.divide(1, deviations, out=np.zeros_like(deviations), where=deviations > 0)
    values, axes = np.linalg.eigh(variance * np.outer(scale, scale))
    kept = values > least
    return float(np.sum(((scale * score) @ axes[:, kept]) ** 2 / values[kept])), int(kept.sum())
