"""The mean of y given the index, by least squares. Nothing here resists large responses."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin

from rcls._engine.copies import distinct_rows
from rcls._engine.partitions import spread_evenly
from rcls.forward.descent import BLOCK_ROWS
from rcls.forward.links import Means
from rcls.forward.search import LINK_ROWS, best_basis, search_cost
from rcls.forward.smoother import Basis, Ridge
from rcls.forward.targets import Target
from rcls.subspace import Array


class SmoothMean(RegressorMixin, BaseEstimator):
    """A plane in the whitened index z, plus a curve in as many of its first columns as pay.

    Beyond the training rows the curve goes on along its tangent. An end of y's range that
    several rows share, such as the 0 of counts, bounds the predictions.

    Parameters
    ----------
    n_columns : int
        Those of X, from which the index was chosen.
    """

    def __init__(self, n_columns: int) -> None:
        self.n_columns = n_columns

    def fit(self, z: Array, y: Array) -> Self:
        """Copies count once in every choice, which leaves rows out, and fully in the fit."""
        distinct, counts = distinct_rows(z, y)
        z, y = z[distinct], y[distinct]
        order = np.argsort(y, kind="stable")[spread_evenly(len(y), LINK_ROWS)]
        ends = y.min(), y.max()
        is_shared = np.sum(y[:, None] == ends, axis=0) > 1
        self._bounds = np.where(is_shared, ends, [-np.inf, np.inf])
        self._range = z.min(axis=0), z.max(axis=0)

        self._plane = np.linalg.lstsq(
            np.c_[np.ones(len(z)), z] * np.sqrt(counts)[:, None], y * np.sqrt(counts)
        )[0]
        residuals = (y - self._plane[0] - z @ self._plane[1:])[order, None]
        self._unit, self._curved = float(residuals.std()), 0
        if self._unit > 0:
            self._fit_curve(z[order], residuals / self._unit, counts[order])
        return self

    def predict(self, z: Array) -> Array:
        """The mean at each row."""
        values = self._plane[0] + z @ self._plane[1:]
        for start in range(0, len(z) if self._curved else 0, BLOCK_ROWS):
            rows = slice(start, start + BLOCK_ROWS)
            inside = np.clip(z[rows], *self._range)[:, : self._curved]
            design, beyond = self._basis.at(inside), z[rows, : self._curved] - inside
            tangent = np.sum(self._curve.gradients(design)[:, 0] * beyond, axis=1)
            values[rows] += self._unit * (self._curve.values(design)[:, 0] + tangent)
        return np.clip(values, *self._bounds)

    def _fit_curve(self, z: Array, residuals: Array, counts: Array) -> None:
        """A direction that was fitted to these rows bends to their noise, so each must pay."""
        target, n = Target("mean", Means.fit, residuals), len(z)
        costs = [0, *(search_cost(n, self.n_columns - k) for k in range(2, z.shape[1] + 1))]
        least = np.inf
        for curved, cost in enumerate(np.cumsum(costs), start=1):
            basis, link = best_basis(target, z[:, :curved])
            if n * link.loss + cost < least:
                least, self._curved, choice = n * link.loss + cost, curved, link.smoothers[0][1]
                self._basis: Basis = basis
        features = self._basis.at(z[:, : self._curved]).features
        self._curve = Ridge(features, counts).refit(residuals, choice)


@dataclass(frozen=True, eq=False)
class MeanOnRequest:
    """Most fits of an index never predict, so the first prediction fits the mean."""

    z: Array
    y: Array
    n_columns: int

    @cached_property
    def fitted(self) -> SmoothMean:
        """The mean of y given z."""
        return SmoothMean(self.n_columns).fit(self.z, self.y)
