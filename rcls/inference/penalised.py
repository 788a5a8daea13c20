"""Whether one more direction improves a fit of y by more than its loadings cost."""

from dataclasses import replace

import numpy as np

from rcls._engine.outliers import winsorised
from rcls._engine.partitions import spread_evenly
from rcls.forward.descent import Fit, descend
from rcls.forward.landmarks import best_basis, design_on
from rcls.forward.links import Link, LocationScale, Means
from rcls.forward.search import LINK_ROWS, by_importance, race, search_cost, with_one_more
from rcls.forward.starts import first_starts
from rcls.forward.targets import compressed, likelihood_of, means_of
from rcls.inference.data import WhiteData
from rcls.subspace import Array, polar

RACE_ROWS = 1000  # on which the starts compete
STEPS, TOL = 15, 0.15  # of the winner's descent, after which little likelihood is left to gain
NEAR = 0.8  # the cosine between two estimates of one direction


class PenalisedFits:
    """The best fits of RefinedRCLS's working model, for d = 1, 2, ... in turn."""

    def __init__(self, data: WhiteData) -> None:
        # A spare direction could gain by isolating a far response. Choosing rows by y adds none.
        ordinary = np.flatnonzero(winsorised(data.Z, data.y) == data.y)
        rows = ordinary[spread_evenly(len(ordinary), LINK_ROWS)]
        self.Z, self.y = data.Z[rows], data.y[rows]
        self.means, self.target = means_of(self.y), likelihood_of(self.y)
        if data.has_many_classes:
            indicators = self.y[:, None] == np.unique(self.y)[1:]
            self.means = replace(self.means, values=indicators - indicators.mean(axis=0))
            uncorrelated = np.linalg.qr(self.means.values)[0] * np.sqrt(len(rows))
            self.target = replace(self.means, values=uncorrelated)
        elif self.target.model == LocationScale.fit:  # the smoother need not chase a few large y
            self.target = replace(self.target, values=compressed(self.target.values))
        self._best: dict[int, Fit] = {}

    def gain(self, B: Array) -> float:
        """What the best fit with as many directions as B gains on the best with one fewer.

        Both are refined first. Otherwise a second direction would gain by mending the first.
        """
        (n, D), d = self.Z.shape, B.shape[1]
        cost = search_cost(n, D - d)
        if d == 1:
            constant = self.target.settle(design_on(self.Z[:, :0]))
            return _total_loss(constant) - _total_loss(self._improve([B]).link) - cost
        smaller = self._best[d - 1]
        larger = self._improve([B, *with_one_more(self.Z, self.means, smaller.B)])
        if _total_loss(smaller.link) - _total_loss(larger.link) > cost:  # give it a fair chance
            smaller = self._improve([(larger.B @ by_importance(larger))[:, :-1]])
        return _total_loss(smaller.link) - _total_loss(larger.link) - cost

    def is_near(self, B: Array) -> bool:
        """Whether every direction of B is close to the best fit of its dimension."""
        B, best = polar(B), self._best[B.shape[1]].B
        if np.linalg.svd(best.T @ B)[1][-1] > NEAR:
            return True
        # Across a gap in z the best angle is hardly determined, so a first direction may also
        # pass by how much it explains.
        return B.shape[1] == 1 and self._explained(B) > NEAR**2 * self._explained(best)

    def _explained(self, B: Array) -> float:
        """The variance of the functions of y that a smooth fit along B predicts."""
        link = Means.fit(design_on(self.Z @ B), self.means.values)
        return float(np.sum(self.means.values.var(axis=0) - link.deviations**2))

    def _improve(self, starts: list[Array]) -> Fit:
        """The best fit so far of the dimension of some starts, after trying those too."""
        d, few = starts[0].shape[1], spread_evenly(len(self.y), RACE_ROWS)
        usual = [] if d in self._best else first_starts(self.Z, self.y, self.means.values, d)
        B = race(self.target[few], self.Z[few], [*map(polar, starts), *usual]).B
        basis, link = best_basis(self.target, self.Z @ B)
        link = self.target.settle(basis.at(self.Z @ B), link)
        fit = descend(self.target, self.Z, B, basis, STEPS, TOL, link)
        self._best[d] = min(self._best.get(d, fit), fit, key=lambda one: _total_loss(one.link))
        return self._best[d]


def _total_loss(link: Link) -> float:
    """The negative log likelihood. A scale is not judged on left-out rows, so it pays."""
    ridge, choice = link.smoothers[-1]
    return float(link.losses.sum() + ridge.freedom[choice] * isinstance(link, LocationScale))
