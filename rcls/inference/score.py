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
from rcls.subspace import Array, other_columns, polar

NEIGHBOURS = 7  # few, so that their median follows a jump; odd, so that it takes one side
TIE_BREAK = 1e-9  # noise that makes the neighbours among equal indices a random choice
NO_VARIANCE = 1e-10  # an eigenvalue of the scores' correlation matrix that is rounding
REDUNDANT = 0.1  # the same for a trend, which a straight link repeats. It would waste a degree.
UNDERSMOOTH = 1.5  # times the degrees of freedom of the link, for the regression of X
MOST_SPENT = 0.25  # of the rows, on those degrees of freedom
SHARPEST = 30  # times a row's density without an index. Beyond it, luck at kinks and steps rules.
HOPELESS = 1e-30  # a p-value that no further rows are read for


@dataclass(frozen=True)
class Outcome:
    """A χ² statistic, and the chance of a fit that is so much worse than the best."""

    statistic: float
    degrees: int
    worse: float

    @property
    def pvalue(self) -> float:
        """The score vanishes at every stationary point, so a poor fit also rejects."""
        by_score = special.chdtrc(self.degrees, self.statistic) if self.degrees else 1.0
        return float(min(by_score, self.worse))


@dataclass(frozen=True)
class Conditioning:
    """Regression on an index z: on a basis, and on the median y of each row's neighbours.

    A smooth misses a jump in E[X | z]. That does harm only if y jumps there too, and then the
    median shows it.
    """

    design: DesignMatrix
    landmark_rows: Array
    near: Array  # for each row, itself and then its neighbours
    features: Array
    ridge: Ridge

    @classmethod
    def on(cls, z: Array, y: Array, like: Basis) -> "Conditioning":
        """With the kernel and the number of landmarks of another basis."""
        z = z if z.size else np.zeros((len(z), 1))
        landmark_rows = farthest_rows(z, len(like.landmarks))
        design = Basis.of(z[landmark_rows], like.kernel).at(z)
        jittered = z + TIE_BREAK * np.random.default_rng(0).normal(size=z.shape)
        near = KDTree(jittered).query(jittered, min(NEIGHBOURS + 1, len(z)))[1]
        features = np.c_[design.features, np.median(y[near[:, 1:]], axis=1)]
        return cls(design, landmark_rows, near, features, Ridge(features))

    def residuals(self, values: Array, least_freedom: float) -> tuple[Array, Array]:
        """Each column less its regression, and the share of its variance that this leaves."""
        smoothest = max(int(np.sum(self.ridge.freedom >= least_freedom)) - 1, 0)
        choices = np.minimum(self.ridge.fit(values)[1], smoothest)
        smooth = self.ridge.refit(values, choices)
        fitted = smooth.intercepts + self.features @ smooth.coefficients
        return values - fitted, 1 - self.ridge.leverages(choices)

    def score(self, w: Array, across: Array, freedom: float) -> tuple[Array, Array]:
        """U = Σ r ⊗ w and its variance, where r is the residual of `across`.

        That is fitted more closely than a link of this `freedom`, so as not to share its bias.
        """
        r, kept = self.residuals(across, min(UNDERSMOOTH * freedom, MOST_SPENT * len(w)))
        # The terms' own squares allow for a few large ones. Their expected squares, from the r of
        # the neighbours, keep the power where only a few rows have any weight.
        pairings = (jacobian((r / np.sqrt(kept))[rows], w) for rows in self.near.T)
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
            given = Conditioning.on(self.Z[rows] @ B, self._compressed[rows], self.basis)
            link = target[rows].settle(given.design)
            in_functions = np.multiply(*link.scores(given.design, target.values[rows]))
            w = np.einsum("ik,ikd->id", in_functions, link.gradients(given.design))
            w = np.c_[w, in_functions[:, 0]] if with_trend else w
            U, V = given.score(w, self.Z[rows] @ across, link.freedom)
            score, variance = score + U, variance + V
            gains = np.append(gains, self._gains(target[rows], self.Z[rows], given, link))
            outcome = Outcome(*_chi_square(score, variance, least), self._chance_of(gains))
            if outcome.pvalue < HOPELESS:
                break
        return outcome

    def _gains(self, target: Target, Z: Array, given: Conditioning, tested: Link) -> Array:
        """What the best fit gains at each row on a tested link, in left-out log likelihood."""
        z = Z @ self.best
        # Its landmarks are at the same rows, or luck in placing them would count as a gain.
        design = Basis.of(z[given.landmark_rows], self.basis.kernel).at(z)
        best = target.settle(design, target.fit(design, tested))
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
