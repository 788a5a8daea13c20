"""The errors of one method on one family, fitted as C · N^a · D^b · …

Every statistic here is a weighted sum of log errors, and is formed replicate by replicate.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special
from scipy.interpolate import CubicSpline, make_interp_spline

from rcls.subspace import Array
from simulations.families import Family
from simulations.summaries import FLOOR, Estimate, mean

# A factor is told from the others if it keeps this share of its spread when they are held fixed.
# With less, a slight bend of the law would pass for a large exponent.
SEPARATE = 0.1


def leverage(points: pd.DataFrame, factor: str, beside: list[str]) -> Array | None:
    """The weights that give a factor's exponent in least squares, or None if the design cannot."""
    logs = np.log(points[[factor, *beside]].to_numpy(float))
    logs -= logs.mean(axis=0)
    x, others = logs[:, 0], logs[:, 1:]
    own = x - others @ np.linalg.lstsq(others, x, rcond=1e-9)[0]
    is_separate = x @ x > 1e-18 and own @ own > SEPARATE**2 * (x @ x)
    return own / (own @ own) if is_separate else None


def held_fixed(family: Family, factor: str) -> list[str]:
    """The factors that are held fixed for the exponent of this one."""
    replaced = family.mentioned if factor == family.abscissa else [factor]
    return [name for name in family.factors if name not in replaced]


@dataclass(frozen=True)
class Halves:
    """The exponent in N over the smaller and over the larger sizes, which lie `apart` in log N."""

    early: Estimate
    late: Estimate
    bend: Estimate  # the late less the early one
    apart: float


@dataclass(frozen=True)
class PowerLaw:
    """`draws` has the family's rows, a column for each replicate, and NaN for a failure."""

    family: Family
    draws: pd.DataFrame

    @classmethod
    def of(cls, family: Family, errors: pd.DataFrame, method: str) -> "PowerLaw":
        """From all the draws of a study."""
        rows = errors.index.get_indexer([(*place, method) for place in family.points.index])
        return cls(family, errors.iloc[rows].set_axis(family.points.index))

    @property
    def failures(self) -> int:
        """The number of fits that failed."""
        return int(self.draws.isna().to_numpy().sum())

    @cached_property
    def points(self) -> pd.DataFrame:
        """The scenarios in which two replicates or more finished."""
        return self.family.points[self.draws.count(axis=1) > 1]

    @cached_property
    def errors(self) -> Array:
        """A row for each replicate that finished at all the `points`."""
        return self.draws.loc[self.points.index].dropna(axis=1).to_numpy().T

    @property
    def has_data(self) -> bool:
        """Whether there is enough for a Monte Carlo error."""
        return len(self.errors) > 1 and self.errors.size > 0

    def exponent(self, factor: str) -> Estimate | None:
        """With the other factors held fixed, or None if the design cannot do that."""
        if not self.has_data:
            return None
        weights = leverage(self.points, factor, held_fixed(self.family, factor))
        return None if weights is None else self._contrast(weights)

    def _contrast(self, weights: Array) -> Estimate:
        return mean(np.log(np.maximum(self.errors, FLOOR)) @ weights)

    def along(self, factor: str) -> Array:
        """The errors, with the powers of all other factors divided out about their centres."""
        errors = self.errors
        for other in held_fixed(self.family, factor):
            if exponent := self.exponent(other):
                logs = np.log(self.points[other].to_numpy(float))
                errors = errors * np.exp(-exponent.value * (logs - logs.mean()))
        return errors

    @cached_property
    def _columns(self) -> dict[str, Array]:
        """Those of each model, by ascending N."""
        return self.points.groupby(level="model", sort=False).indices  # type: ignore[return-value]

    @property
    def last_errors(self) -> Array:
        """Those of each model at its largest N."""
        return self.errors[:, [columns[-1] for columns in self._columns.values()]]

    def slopes(self) -> dict[str, tuple[Estimate, Estimate]]:
        """The exponent in N of each model alone: of its geometric mean, and of its mean."""
        found = {}
        for label, own in self._columns.items():
            if (weights := leverage(self.points.iloc[own], "N", [])) is not None:
                errors = np.maximum(self.errors[:, own], FLOOR)
                means = errors.mean(axis=0)
                linearised = np.log(means) + errors / means - 1  # the delta method
                found[label] = mean(np.log(errors) @ weights), mean(linearised @ weights)
        return found

    def halves(self) -> Halves | None:
        """Within the models that have three sizes or more."""
        x, curves = np.log(self.points.N.to_numpy(float)), self._columns.values()
        early, late, gaps = np.zeros(len(x)), np.zeros(len(x)), []
        for columns in (columns for columns in curves if len(columns) > 2):
            half = (len(columns) + 1) // 2
            first, last = columns[:half], columns[-half:]
            early[first], late[last] = x[first] - x[first].mean(), x[last] - x[last].mean()
            gaps.append(x[last].mean() - x[first].mean())
        if not gaps:
            return None
        early, late = early / (early @ early), late / (late @ late)
        contrast = self._contrast
        return Halves(contrast(early), contrast(late), contrast(late - early), float(np.mean(gaps)))

    def gap(self, alpha: float) -> tuple[float, float, float] | None:
        """The largest ratio of two curves at one abscissa, and an interval, if any overlap."""
        if not self.has_data or not (parts := list(self._differences())):
            return None
        differences, doubt = (np.concatenate(part, axis=-1) for part in zip(*parts, strict=True))
        replicates, count = differences.shape
        t = -special.stdtrit(replicates - 1, alpha / 2 / count)
        half = t * differences.std(axis=0, ddof=1) / np.sqrt(replicates) + doubt
        size = np.abs(differences.mean(axis=0))
        with np.errstate(over="ignore"):  # two replicates bound nothing
            value, low, high = np.exp([size.max(), max(0, *(size - half)), max(size + half)])
        return value, low, high

    def curves(self) -> list[Array]:
        """The columns of each curve against the abscissa."""
        fixed, x = self.family.fixed_along_a_curve, self.points[self.family.abscissa].to_numpy()
        groups = self.points.groupby(fixed).indices.values() if fixed else [np.arange(len(x))]
        return [own[np.argsort(x[own])] for own in map(np.asarray, groups)]

    def effect(self, factor: str) -> float:
        """The ratio by which a factor would move the error through the abscissa, over its range."""
        exponent = self.exponent(self.family.abscissa)
        weights = leverage(self.points, factor, held_fixed(self.family, factor))
        if not exponent or weights is None:
            return np.inf
        x, own = np.log(self.points[[self.family.abscissa, factor]].to_numpy(float)).T
        return float(np.exp(abs(exponent.value * (weights @ x)) * np.ptp(own)))

    def has_rival_curves(self) -> bool:
        """Whether there are curves to compare. Those at different N are not, unless N moves."""
        return any(name != "N" for name in self.family.fixed_along_a_curve)

    def _differences(self) -> Iterator[tuple[Array, Array]]:
        """Of each point from each other curve that spans it, and the doubt of interpolating."""
        logs = np.log(np.maximum(self.errors, FLOOR))
        x = np.log(self.points[self.family.abscissa].to_numpy(float)).round(9)
        # An abscissa without N says nothing of how errors at different N compare.
        sizes = self.points.N.to_numpy() * ("N" not in self.family.mentioned)
        for own in self.curves():
            spanned = (x[own[0]] <= x) & (x <= x[own[-1]]) & (sizes == sizes[own[0]])
            spanned[own] = False
            if not spanned.any():
                continue
            knots, first = np.unique(x[own], return_index=True)
            heights = logs[:, own[first]]
            if len(knots) == 1:
                yield logs[:, spanned] - heights, np.zeros(spanned.sum())
            else:
                straight = make_interp_spline(knots, heights, 1, axis=1)(x[spanned])
                bent = CubicSpline(knots, heights.mean(axis=0))(x[spanned])
                yield logs[:, spanned] - straight, np.abs(bent - straight.mean(axis=0))
