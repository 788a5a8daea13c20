"""Whether one more direction improves a fit of y by more than its loadings cost."""

from typing import Any

import numpy as np

from rcls._engine.outliers import tame_response
from rcls._engine.partitions import spread_evenly
from rcls.forward.descent import Fit, descend
from rcls.forward.links import LocationScale, Means
from rcls.forward.search import (
    LINK_ROWS,
    best_basis,
    by_importance,
    design_on,
    other_last_directions,
    race,
    responses,
)
from rcls.forward.smoother import DesignMatrix
from rcls.forward.starts import first_starts
from rcls.inference.data import WhiteData
from rcls.subspace import Array, polar

RACE_ROWS = 1000
NEAR = 0.8  # a cosine


class PenalisedFits:
    """The best fits of RefinedRCLS's working model, for d = 1, 2, ... in turn."""

    def __init__(self, data: WhiteData) -> None:
        # A spare direction could gain by isolating a wild response. Choosing rows by y adds none.
        tame = np.flatnonzero(tame_response(data.Z, data.y) == data.y)
        rows = tame[spread_evenly(len(tame), LINK_ROWS)]
        self.Z, self.y = data.Z[rows], data.y[rows]
        targets = responses(self.y)
        self.F = targets[Means]
        if data.is_labels:
            indicators = self.y[:, None] == np.unique(self.y)[1:]
            self.F = indicators - indicators.mean(axis=0)
        self.model: Any
        if LocationScale in targets and not data.is_labels:
            # The logarithm of large values, so that the smoother need not chase a few of them.
            self.model, self.Y = LocationScale, np.arcsinh(targets[LocationScale] / 4)
        else:
            self.model, self.Y = Means, np.linalg.qr(self.F)[0] * np.sqrt(len(rows))
        self._best: dict[int, Fit] = {}

    def _penalty(self, m: int) -> float:
        """Schwarz's, for the loadings of direction m + 1 and a few terms of the link."""
        n, D = self.Z.shape
        return np.log(n) / 2 * (D - m + 2)

    def gain(self, B: Array) -> float:
        """What the best fit with as many directions as B gains on the best with one fewer.

        Both are refined first. Otherwise a second direction would gain by mending the first.
        """
        if (m := B.shape[1] - 1) == 0:
            constant = self._settled(design_on(self.Z[:, :0]), None)
            return _deficit(constant) - _deficit(self._improve([B]).link) - self._penalty(0)
        smaller = self._best[m]
        added = other_last_directions(self.Z, self.F[:, :1], np.c_[smaller.B, B[:, m]])
        larger = self._improve([B, *added])
        if _deficit(smaller.link) - _deficit(larger.link) > self._penalty(
            m
        ):  # give it a fair chance
            smaller = self._improve([(larger.B @ by_importance(larger))[:, :m]])
        return _deficit(smaller.link) - _deficit(larger.link) - self._penalty(m)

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
        link = Means.fit(design_on(self.Z @ B), self.F)
        return float(np.sum(self.F.var(axis=0) - link.deviations**2))

    def _improve(self, starts: list[Array]) -> Fit:
        """The best fit so far of the dimension of some starts, after trying those too."""
        d, few = starts[0].shape[1], spread_evenly(len(self.y), RACE_ROWS)
        usual = [] if d in self._best else first_starts(self.Z, self.y, self.F, d)
        B = race(self.model, self.Z[few], self.Y[few], [*map(polar, starts), *usual]).B
        basis, link = best_basis(self.model, self.Z @ B, self.Y, None)
        link = self._settled(basis.at(self.Z @ B), link)
        fit = descend(self.model, self.Z, self.Y, B, basis, max_iter=15, tol=0.15, link=link)
        self._best[d] = min(self._best.get(d, fit), fit, key=lambda one: _deficit(one.link))
        return self._best[d]

    def _settled(self, design: DesignMatrix, link: Any) -> Any:
        """Repeat the fit of the link until it stops gaining, so that all are equally far on."""
        link = link or self.model.fit(design, self.Y)
        for _ in range(20 if self.model is LocationScale else 0):
            link, last = self.model.fit(design, self.Y, link), link
            if len(self.y) * (last.loss - link.loss) < 0.5:
                break
        return link


def _deficit(link: Any) -> float:
    """The negative log likelihood. Only the mean is judged on left-out rows, so the scale pays."""
    ridge, choice = link.smoothers[-1]
    return len(link.leverage) * link.loss + ridge.freedom[choice] * isinstance(link, LocationScale)
