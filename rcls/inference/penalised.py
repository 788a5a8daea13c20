"""Whether one more direction improves a fit of y by more than its loadings cost."""

from typing import Any

import numpy as np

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
from rcls.forward.starts import first_starts
from rcls.inference.data import WhiteData
from rcls.subspace import Array, polar

RACE_ROWS = 1000


class PenalisedFits:
    """The working model of `RefinedRCLS`, at given directions and at the best that it can find."""

    def __init__(self, data: WhiteData) -> None:
        rows = spread_evenly(len(data.y), LINK_ROWS)
        self.Z, self.y = data.Z[rows], data.y[rows]
        targets = responses(self.y)
        self.F = targets[Means]
        if data.is_labels:
            indicators = self.y[:, None] == np.unique(self.y)[1:]
            self.F = indicators - indicators.mean(axis=0)
        self.model: Any
        if LocationScale in targets and not data.is_labels:
            # The logarithm of large values, so that the smoother need not chase a few of them.
            self.model, self.Y = LocationScale, np.arcsinh(targets[LocationScale])
        else:
            self.model, self.Y = Means, np.linalg.qr(self.F)[0] * np.sqrt(len(rows))
        self._best: dict[int, Fit] = {}

    def penalty(self, m: int) -> float:
        """Schwarz's, for the loadings of direction m + 1 and a few terms of the link."""
        n, D = self.Z.shape
        return np.log(n) / 2 * (D - m + 2)

    def deficit(self, B: Array) -> float:
        """The negative log likelihood of left-out rows, given the columns of B as they are."""
        z = self.Z @ polar(B) if B.size else self.Z[:, :0]
        link = self.model.fit(design := design_on(z), self.Y)
        for _ in range(5 if self.model is LocationScale else 0):  # each fit is one round
            link = self.model.fit(design, self.Y, link)
        return len(z) * link.loss

    def gain(self, B: Array) -> float:
        """What the best fit with as many directions as B gains on the best with one fewer.

        Both are refined first. Otherwise a second direction would gain by mending the first.
        """
        m = B.shape[1] - 1
        if m == 0:
            return (
                self.deficit(B[:, :0])
                - len(self.y) * self._improve([B]).link.loss
                - self.penalty(0)
            )
        smaller = self._best.get(m) or self._improve([B[:, :m]])
        added = other_last_directions(self.Z, self.F[:, :1], np.c_[smaller.B, B[:, m]])
        larger = self._improve([B, *added])
        if len(self.y) * (smaller.link.loss - larger.link.loss) > self.penalty(m):
            smaller = self._improve([(larger.B @ by_importance(larger))[:, :m]])
        return len(self.y) * (smaller.link.loss - larger.link.loss) - self.penalty(m)

    def _improve(self, starts: list[Array]) -> Fit:
        """The best fit so far of the dimension of some starts, after trying those too."""
        d, few = starts[0].shape[1], spread_evenly(len(self.y), RACE_ROWS)
        usual = [] if d in self._best else first_starts(self.Z, self.y, self.F, d)
        B = race(self.model, self.Z[few], self.Y[few], [*map(polar, starts), *usual]).B
        basis, link = best_basis(self.model, self.Z @ B, self.Y, None)
        fit = descend(self.model, self.Z, self.Y, B, basis, max_iter=15, tol=0.15, link=link)
        self._best[d] = min(self._best.get(d, fit), fit, key=lambda one: one.link.loss)
        return self._best[d]
