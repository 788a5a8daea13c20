"""Score tests that are fitted under their own hypothesis. docs/inference.md has the formulas."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special
from scipy.linalg import orth
from scipy.spatial import KDTree

from rcls._engine.partitions import spread_evenly
from rcls._engine.whitening import Whitening
from rcls.forward.descent import jacobian
from rcls.forward.landmarks import at_least_a_column, design_on
from rcls.forward.links import Link
from rcls.forward.search import LINK_ROWS, Start, find_index, rivals_of, search_cost
from rcls.forward.smoother import Basis, DesignMatrix, Ridge, farthest_rows
from rcls.forward.targets import Target, compressed, means_of, robustly_scaled
from rcls.inference.classical import CURVES, ROWS_PER_CURVE, SUGGESTIVE
from rcls.inference.jumps import EQUAL, with_jumps
from rcls.subspace import Array, leading, other_columns, polar

NEIGHBOURS = 7  # few, so that they share a row's spread; enough to steady an average
NEAREST = 3  # of those, which are close enough to share what a smooth misses
TIE_BREAK = 1e-9  # noise that makes the neighbours among equal indices a random choice
NO_VARIANCE = 1e-10  # an eigenvalue of the scores' correlation matrix that is rounding
REDUNDANT = 0.1  # the same for a trend, which a straight link repeats. It would waste a degree.
UNDERSMOOTH = 1.5  # times the degrees of freedom of the link, for the regression of X
MOST_SPENT = 0.25  # of the rows, on those degrees of freedom
SHARPEST = 30  # times a row's density without an index. Beyond it, luck at kinks and steps rules.
CURVED = 0.001  # the level at which X counts as curved. A fainter curve leaves a negligible bias.
CURVATURE_ROWS = 5000  # on which each column is examined. A curve that they miss is slight.
HOPELESS = 1e-30  # a p-value that no further rows are read for


@dataclass(frozen=True)
class Outcome:
    """A χ² statistic, the chance of a fit that is so much worse than the best, and its space."""

    statistic: float
    degrees: int
    worse: float
    space: Array

    @property
    def pvalue(self) -> float:
        """The score vanishes at every stationary point, so a poor fit also rejects."""
        by_score = special.chdtrc(self.degrees, self.statistic) if self.degrees else 1.0
        return float(min(by_score, self.worse))


def most_curved(design: DesignMatrix, x: Array) -> Array | None:
    """The coordinate of a white x, free of z, that curves in z best explain, if beyond chance."""
    curves = design.coarsened(min(CURVES, len(x) // ROWS_PER_CURVE)).features
    axes = orth(curves - curves.mean(axis=0), rcond=EQUAL)
    explained, degrees = axes.T @ x, x.shape[1] * (axes.shape[1] - design.z.shape[1])
    if degrees <= 0 or np.sum(explained**2) < special.chdtri(degrees, CURVED):
        return None
    return x @ leading(explained.T @ explained, 1)[:, 0]


def orthogonal_score(
    design: DesignMatrix, w: Array, across: Array, freedom: float, may_be_biased: bool
) -> tuple[Array, Array]:
    """U = Σ r ⊗ w and its variance, where r is `across` less its regression on the design.

    That is fitted more closely than a link of this `freedom`, so as not to share its bias.
    """
    ridge, least_freedom = Ridge(design.features), min(UNDERSMOOTH * freedom, MOST_SPENT * len(w))
    smoothest = max(int(np.sum(ridge.freedom >= least_freedom)) - 1, 0)
    choices = np.minimum(ridge.fit(across)[1], smoothest)
    r = across - ridge.refit(across, choices).values(design)
    studentised = r / np.sqrt(1 - ridge.leverages(choices))
    jittered = design.z + TIE_BREAK * np.random.default_rng(0).normal(size=design.z.shape)
    near = KDTree(jittered).query(jittered, min(NEIGHBOURS + 1, len(w)))[1]

    # What both smooths miss of a curve is also in the r of the nearest rows. That share of U is
    # taken out, and since they show only a part of it, it counts as an error too.
    shared = np.zeros_like(w)
    if may_be_biased:
        np.add.at(shared, near[:, 1 : NEAREST + 1], w[:, None] / NEAREST)
    w, bias = w - shared, (r.T @ shared).ravel()

    # The terms' own squares allow for a few large ones. Their expected squares, from the r of the
    # neighbours, keep the power where only a few rows have any weight.
    pairings = (jacobian(studentised[rows], w) for rows in near.T)
    own, *others = (terms.T @ terms for terms in pairings)
    return (r.T @ w).ravel(), (own + np.mean(others, axis=0)) / 2 + np.outer(bias, bias)


@dataclass(frozen=True)
class ScoreTest:
    """Independent whitened rows in the order of y, a working model, and the best fit found.

    `max_iter` and `tol` are those of its descent, for fits without a column.
    """

    Z: Array
    y: Array
    whitening: Whitening
    target: Target
    best: Array
    basis: Basis
    max_iter: int
    tol: float

    def of_space(self, B: Array) -> Outcome:
        """Test that the columns of B span the index space."""
        B = polar(B)
        return self._test(B, self.target, other_columns(B), is_column=False)

    def of_axis(self, axis: Array, is_determined: bool) -> Outcome:
        """Test that y does not need a unit vector's coordinate, from a fit without it.

        A space that the data do not determine has followed that coordinate's noise. It is then no
        fair start, and the search begins anew. It does so too before it rejects a coordinate that
        may have stood in for the link, and then it also starts from the fit's rivals.
        """
        nearest = Start(self.best, len(self.basis.landmarks))
        outcome = self._without(axis, nearest if is_determined else None)
        if outcome.pvalue >= SUGGESTIVE or not self.may_imitate(axis):
            return outcome
        starts = [None, *self._rivals] if is_determined else self._rivals
        others = [self._without(axis, start) for start in starts]
        return max([outcome, *others], key=lambda one: one.pvalue)

    def _without(self, axis: Array, near: Start | None) -> Outcome:
        rest = other_columns(axis[:, None])
        B, target = np.empty((rest.shape[1], 0)), self.target
        if d := min(self.best.shape[1], rest.shape[1]):
            start = near and Start(polar(rest.T @ near.B[:, :d]), near.landmarks)
            Z, whitening = self.Z @ rest, self.whitening.along(rest)
            fit, target = find_index(Z, self.y, whitening, d, self.max_iter, self.tol, start=start)
            B = fit.B
        return self._test(rest @ B, target, axis[:, None], is_column=True)

    def score_at_best(self, complement: Array) -> Array:
        """U for moves of the best fit along its complement. It is near 0 unless that is biased."""
        parts = [self._score(rows, self.best, self.target, complement) for rows in self._blocks]
        return np.sum([U for U, *_ in parts], axis=0)

    def may_imitate(self, axis: Array) -> bool:
        """Whether a coordinate is most of the fit or a curve in the rest, or the fit has rivals."""
        if np.sum((axis @ self.best) ** 2) > 1 / 2 or self._rivals:
            return True
        Z = self.Z[spread_evenly(len(self.Z), CURVATURE_ROWS)]
        rest = polar(self.best - np.outer(axis, axis @ self.best))
        return most_curved(design_on(Z @ rest), Z @ axis[:, None]) is not None

    def _test(self, B: Array, target: Target, across: Array, is_column: bool) -> Outcome:
        """Against moves of B along `across`."""
        least = REDUNDANT if is_column else NO_VARIANCE
        score, variance, gains = np.zeros(1), np.zeros(1), np.empty(0)
        for rows in self._blocks:
            U, V, design, link = self._score(rows, B, target, across, is_column)
            score, variance = score + U, variance + V
            gains = np.append(gains, self._gains(target[rows], self.Z[rows], design, link))
            outcome = Outcome(*_chi_square(score, variance, least), self._chance_of(gains), B)
            if outcome.pvalue < HOPELESS:
                break
        return outcome

    def _score(
        self, rows: slice, B: Array, target: Target, across: Array, is_column: bool = False
    ) -> tuple[Array, Array, DesignMatrix, Link]:
        """U and V on a block of rows, and the link along B with its steps.

        A column is also tested for a plain trend, which needs no gradient. Its B is an estimate,
        and so blurs a curve and puts a few rows on the wrong side of a jump.
        """
        Z, target = self.Z[rows], target[rows]
        z, x = at_least_a_column(Z @ B), Z @ across
        design = Basis.covering(z, len(self.basis.landmarks), self.basis.kernel).at(z)
        link = target.settle(design)
        in_functions = np.multiply(*link.scores(design, target.values))
        w = np.einsum("ik,ikd->id", in_functions, link.gradients(design))
        w = np.c_[w, in_functions[:, 0]] if is_column else w
        stepped, may_be_biased = design, False
        if (curved := most_curved(design, x)) is not None:  # or else the smooth of X has no bias
            stepped, is_doubtful = with_jumps(design, self._compressed[rows], curved)
            w[is_doubtful & is_column], may_be_biased = 0, is_column
        U, V = orthogonal_score(stepped, w, x, link.freedom, may_be_biased)
        return U, V, stepped, link if stepped is design else target.settle(stepped, link)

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
    def _rivals(self) -> list[Start]:
        return rivals_of(self.best, means_of(self.y), self.Z, self.whitening)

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
