"""The response, in the form that each working model is fitted to."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.stats import rankdata

from rcls.forward.links import Hurdle, Link, LocationScale, Means
from rcls.forward.smoother import DesignMatrix
from rcls.subspace import Array

COSINES = 4  # in the ranks of y: enough for its centre, spread, skewness and tails
BEND = 4  # median deviations, beyond which y counts by its logarithm
ATOM = 0.15  # a value that this share of the rows have is no draw from a density
MOST_ROUNDS = 20  # of refitting a link at one index
SETTLED = 0.5  # a gain in log likelihood that is not worth another round
FLAT = 1e-9  # the range of a cosine that ties have made constant


@dataclass(frozen=True)
class Target:
    """A working model, and the values that it is fitted to. Index it for some of the rows."""

    name: str
    model: Callable[[DesignMatrix, Array, Link | None], Link]
    values: Array

    def __getitem__(self, rows: Array | slice) -> "Target":
        return replace(self, values=self.values[rows])

    def fit(self, design: DesignMatrix, previous: Link | None = None) -> Link:
        """One round, from an earlier fit to the same rows if there is one."""
        return self.model(design, self.values, previous)

    def settle(self, design: DesignMatrix, start: Link | None = None) -> Link:
        """Rounds until they stop gaining, so that the losses of two fits can be compared."""
        link = self.fit(design, start)
        for _ in range(0 if isinstance(link, Means) else MOST_ROUNDS):
            link, last = self.fit(design, link), link
            if len(self.values) * (last.loss - link.loss) < SETTLED:
                break
        return link


def robustly_scaled(y: Array) -> Array:
    """Less its median, over the median distance from it of the values that differ."""
    centred = y - np.median(y)
    return centred / np.median(np.abs(centred[centred != 0]))


def compressed(scaled: Array) -> Array:
    """Linear in the bulk and logarithmic in the tails, so that no few rows rule least squares."""
    return np.arcsinh(scaled / BEND)


def rank_functions(y: Array) -> Array:
    """Cosines in the ranks of y. They see any feature of its law, whatever its tails."""
    count = min(COSINES, len(np.unique(y)) - 1)
    F = np.cos(np.pi * np.outer((rankdata(y) - 1 / 2) / len(y), np.arange(1, count + 1)))
    return _standardised(F[:, np.ptp(F, axis=0) > FLAT])


def means_of(y: Array) -> Target:
    """The compressed y and cosines in its ranks, which need no model of the noise."""
    F = np.column_stack([_standardised(compressed(robustly_scaled(y))), rank_functions(y)])
    return Target("rank means", Means.fit, F[:, : len(np.unique(y)) - 1])


def likelihood_of(y: Array) -> Target:
    """Student's law, unless some value of y is frequent. Of several, the ranks tell more."""
    values, counts = np.unique(y, return_counts=True)
    atoms = values[counts > ATOM * len(y)][: len(values) - 1]  # two values need one odds
    if not len(atoms):
        return Target("location-scale", LocationScale.fit, robustly_scaled(y)[:, None])
    if len(atoms) > 1:
        return replace(means_of(y), model=partial(Means.fit, has_atoms=True))
    is_other, F = y != atoms[0], np.empty((len(y), 0))
    if len(values) > 2:
        means = means_of(y[is_other]).values
        F = np.full((len(y), means.shape[1]), np.nan)
        F[is_other] = means
    return Target("hurdle", Hurdle.fit, np.column_stack([~is_other, F]))


def _standardised(F: Array) -> Array:
    return (F - F.mean(axis=0)) / F.std(axis=0)
