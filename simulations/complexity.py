"""Sample complexity: the N from which a method reaches a stated error on half of the draws."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from rcls.subspace import Array
from simulations.power_law import PowerLaw, leverage
from simulations.study import generator
from simulations.summaries import FLOOR

MISSED = 1.0  # an error from which some direction may be more than 45° off
FOUND = 0.5  # the target of a method that finds the space or does not, unless one is given
RESAMPLES = 400
Interval = tuple[float, float, float]  # a value, and the ends of its 95% interval


def finds_or_misses(law: PowerLaw) -> bool:
    """Whether in some scenario the draws fall apart: many are far below `FOUND`, many missed."""
    found, missed = (law.draws < FOUND / 2).mean(axis=1), (law.draws > MISSED).mean(axis=1)
    between = 1 - found - missed
    return bool(((np.minimum(found, missed) > between) & (np.minimum(found, missed) >= 0.1)).any())


@dataclass(frozen=True)
class Complexity:
    """A failed fit does not reach the target."""

    law: PowerLaw
    target: float

    def chances(self) -> pd.Series:
        """The share of the draws that reach the target, in each scenario."""
        return (self.law.draws <= self.target).mean(axis=1)

    @cached_property
    def sizes(self) -> dict[str, Interval]:
        """By model. 0 is at or below its smallest size, and infinity beyond its largest."""
        return {label: _interval(np.exp(logs)) for label, logs in self._log_sizes.items()}

    def exponent(self, factor: str) -> Interval | None:
        """Of N in another factor, over the models whose sizes bracket their interval."""
        known = {}
        for label, logs in self._log_sizes.items():
            if np.isfinite(_interval(logs)).all():
                finite = logs[np.isfinite(logs)]
                known[label] = logs.clip(finite.min(), finite.max())
        points = self.law.family.points.groupby(level="model").first().loc[list(known)]
        others = [name for name in self.law.family.factors if name not in ("N", factor)]
        weights = leverage(points, factor, others) if known else None
        return None if weights is None else _interval(weights @ np.array(list(known.values())))

    @cached_property
    def _log_sizes(self) -> dict[str, Array]:
        """For the draws as they are, and then for resamples of whole replicates."""
        draws, rng = self.law.draws, generator(0, "sample complexity")
        replicates = draws.shape[1]
        picks = np.vstack(
            [range(replicates), rng.integers(replicates, size=(RESAMPLES, replicates))]
        )
        found = {}
        for label, own in draws.groupby(level="model", sort=False):
            errors = own.fillna(np.inf).to_numpy()
            medians = np.array([np.median(row[picks], axis=1) for row in errors]).T
            sizes = own.index.get_level_values("size").to_numpy(float)
            guesses = np.r_[0.5, rng.uniform(size=RESAMPLES)]
            found[str(label)] = _crossings(np.log(sizes), medians, self.target, guesses)
        return found


def _crossings(x: Array, medians: Array, target: float, guesses: Array) -> Array:
    """Where each row of medians falls to the target for good, on a line between two sizes.

    From a miss the error falls by no power law, so there the share of the way is a guess.
    """
    is_above = medians > target
    last = np.where(is_above, np.arange(len(x)), -1).max(axis=1)
    crossings = np.where(last < 0, -np.inf, np.inf)
    (rows,) = np.nonzero((last >= 0) & (last < len(x) - 1))
    i = last[rows]
    before, after = np.log(medians[rows, i].clip(max=1e9)), np.log(medians[rows, i + 1] + FLOOR)
    share = (before - np.log(target)) / (before - after)
    share = np.where(before > np.log(MISSED), guesses[rows], share)
    crossings[rows] = x[i] + share * (x[i + 1] - x[i])
    return crossings


def _interval(values: Array) -> Interval:
    low, high = np.quantile(values[1:], [0.025, 0.975], method="nearest")
    return float(values[0]), float(low), float(high)
