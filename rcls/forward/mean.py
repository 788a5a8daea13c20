"""The mean of y given the index, by least squares. Nothing here resists large responses."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin

from rcls._engine.copies import distinct_rows
from rcls._engine.partitions import spread_evenly
from rcls.forward.descent import BLOCK_ROWS
from rcls.forward.landmarks import best_basis
from rcls.forward.links import Means
from rcls.forward.search import LINK_ROWS, search_cost
from rcls.forward.smoother import FULL_LEVERAGE, MOST_FREEDOM, ROUNDING, Basis, Ridge, Smooth
from rcls.forward.targets import Target
from rcls.subspace import Array

CLEAR = 4  # standard errors, for a value that rests on a row or two: t₂ needs so many


@dataclass(frozen=True)
class Curve:
    """A smooth in the first columns of z, which allows for noise whose size varies."""

    basis: Basis
    smooth: Smooth
    noise: Smooth
    novelty: Smooth
    limits: tuple[Array, Array]
    error: float  # the mean square of the left-out residuals

    @classmethod
    def fit(cls, z: Array, y: Array, counts: Array) -> "Curve":
        """A rough curve may win by a few noisy rows, so each gain loses its standard error."""
        basis = best_basis(Target("mean", Means.fit, y), z)[0]
        features = basis.at(z).features
        ridge = Ridge(features)
        choices = np.flatnonzero(ridge.freedom <= max(MOST_FREEDOM * len(y), ridge.freedom[-1]))
        each = ridge.refit(np.repeat(y, len(choices), axis=1), choices)
        fitted = each.intercepts + features @ each.coefficients
        left_out = (y - fitted) / (1 - ridge.leverages(choices, most=FULL_LEVERAGE))
        gains = left_out[:, -1:] ** 2 - left_out**2  # on the smoothest
        best = np.argmax(gains.mean(axis=0) - gains.std(axis=0) / np.sqrt(len(y)))

        smooth = Ridge(features, counts).refit(y, choices[best])
        noise = ridge.sandwich(left_out[:, best], choices[best])
        error = float(np.mean(left_out[:, best] ** 2)) + ROUNDING
        limits = z.min(axis=0), z.max(axis=0)
        return cls(basis, smooth, noise, ridge.novelty(choices[best]), limits, error)

    def at(self, z: Array) -> Array:
        """As far as it stands out from noise. Beyond the training rows it follows its tangent."""
        z = z[:, : len(self.limits[0])]
        inside, parts = np.clip(z, *self.limits), (self.smooth, self.noise, self.novelty)
        design = self.basis.at(inside)
        values = _shrunk(*(part.values(design) for part in parts))
        if (is_beyond := (z != inside).any(axis=1)).any():
            edge, way = self.basis.at(inside[is_beyond]), (z - inside)[is_beyond, :, None]
            values[is_beyond] += _shrunk(*((part.gradients(edge) @ way)[..., 0] for part in parts))
        return values


def _shrunk(values: Array, noise: Array, novelty: Array) -> Array:
    """A garrote. The fewer rows a value rests on, the less its standard error can be trusted."""
    doubt = CLEAR**2 * np.sum(noise**2, axis=1) * np.sum(novelty**2, axis=1)
    return values[:, 0] * (1 - doubt / (values[:, 0] ** 2 + ROUNDING)).clip(0)


class SmoothMean(RegressorMixin, BaseEstimator):
    """A plane in the whitened index z, plus a curve in as many of its first columns as pay.

    An end of y's range that several rows share, such as the 0 of counts, bounds the predictions.

    Parameters
    ----------
    n_columns : int
        Those of X, from which the index was chosen.
    """

    def __init__(self, n_columns: int) -> None:
        self.n_columns = n_columns

    def fit(self, z: Array, y: Array, wild: tuple[Array, Array] | None = None) -> Self:
        """Copies count once in every choice, which leaves rows out, and fully in the fit.

        `wild` has the z and y of the rows that were left out.
        """
        distinct, counts = distinct_rows(z, y)
        z, y = z[distinct], y[distinct]
        order = np.argsort(y, kind="stable")[spread_evenly(len(y), LINK_ROWS)]
        ends = y.min(), y.max()
        is_shared = np.sum(y[:, None] == ends, axis=0) > 1
        self._bounds = np.where(is_shared, ends, [-np.inf, np.inf])

        self._plane = np.linalg.lstsq(
            np.c_[np.ones(len(z)), z] * np.sqrt(counts)[:, None], y * np.sqrt(counts)
        )[0]
        self._reach = self._reach_of_the_trend(z, y, *wild or (z[:0], y[:0]))
        residuals = (y - self._plane[0] - z @ self._plane[1:])[order, None]
        self._unit, self._curve = float(residuals.std()), None
        if self._unit > 0 and z.size:
            self._curve = self._best_curve(z[order], residuals / self._unit, counts[order])
        return self

    def predict(self, z: Array) -> Array:
        """The mean at each row."""
        z = np.clip(z, *self._reach)
        values = self._plane[0] + z @ self._plane[1:]
        if self._curve:
            for start in range(0, len(z), BLOCK_ROWS):
                rows = slice(start, start + BLOCK_ROWS)
                values[rows] += self._unit * self._curve.at(z[rows])
        return np.clip(values, *self._bounds)

    def _reach_of_the_trend(self, z: Array, y: Array, far_z: Array, far_y: Array) -> list[Array]:
        """Towards far rows that are nearer to the mean than to the plane, the mean stays level."""
        on_the_plane = self._plane[0] + far_z @ self._plane[1:]
        defiant = far_z[np.abs(far_y - y.mean()) < np.abs(far_y - on_the_plane)]
        low, high = z.min(axis=0), z.max(axis=0)
        return [
            np.where((defiant < low).any(axis=0), low, -np.inf),
            np.where((defiant > high).any(axis=0), high, np.inf),
        ]

    def _best_curve(self, z: Array, residuals: Array, counts: Array) -> Curve:
        """A direction that was fitted to these rows bends to their noise, so each must pay."""
        n, d = z.shape
        costs = np.cumsum([0, *(search_cost(n, self.n_columns - k) for k in range(2, d + 1))])
        curves = [Curve.fit(z[:, : k + 1], residuals, counts) for k in range(d)]
        return curves[np.argmin(n * np.log([curve.error for curve in curves]) / 2 + costs)]


@dataclass(frozen=True, eq=False)
class MeanOnRequest:
    """Most fits of an index never predict, so the first prediction fits the mean."""

    z: Array
    y: Array
    wild: tuple[Array, Array]
    n_columns: int

    @cached_property
    def fitted(self) -> SmoothMean:
        """The mean of y given z."""
        return SmoothMean(self.n_columns).fit(self.z, self.y, self.wild)
