"""Summaries of replicates with their Monte Carlo error, and fits of rates."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from rcls.subspace import Array

FLOOR = 1e-300  # keeps the logarithm of an exact zero finite
EXPLOSION = 30  # the factor by which a thin slice now and then multiplies an error


@dataclass(frozen=True)
class Estimate:
    """A value with its standard error, on `df` degrees of freedom.

    With `log`, the standard error is that of the logarithm, so it is a relative error.
    `unseen` is how far one rare, wild replicate would move it. A sample may hold none of those,
    and then its standard error knows nothing of them, so the interval adds room for some.
    """

    value: float
    standard_error: float = 0.0
    df: float = np.inf
    log: bool = False
    unseen: float = field(default=0.0, kw_only=True)
    groups: int = field(default=1, kw_only=True)  # each of whose means cost a degree of freedom

    @property
    def replicates(self) -> int | None:
        """The number of independent draws behind it, or None if it is exact."""
        return round(self.df) + self.groups if self.df < np.inf else None

    @property
    def absolute_error(self) -> float:
        """The standard error on the scale of the value."""
        return self.standard_error * self.value if self.log else self.standard_error

    def interval(self, alpha: float) -> tuple[float, float]:
        """The two-sided t interval that misses with probability `alpha`."""
        half = -float(special.stdtrit(self.df, alpha / 2)) * self.standard_error
        half += self.unseen * np.log(1 / alpha) / 6
        if self.log:
            factor = float(np.exp(min(half, 700)))
            return self.value / factor, self.value * factor
        return self.value - half, self.value + half


@dataclass(frozen=True)
class Bracket(Estimate):
    """A computed value whose numerical error is at most `radius`. No chance is involved."""

    radius: float = 0.0

    def interval(self, alpha: float) -> tuple[float, float]:
        """The value, give or take the radius."""
        return self.value - self.radius, self.value + self.radius


@dataclass(frozen=True)
class Proportion(Estimate):
    """A share of `trials`, with the exact interval of Clopper and Pearson."""

    trials: int = 0

    @property
    def replicates(self) -> int:
        """The trials."""
        return self.trials

    def interval(self, alpha: float) -> tuple[float, float]:
        """The interval that misses with probability at most `alpha`."""
        hits, misses = (k := round(self.value * self.trials)), self.trials - k
        low = special.betaincinv(hits, misses + 1, alpha / 2) if hits else 0
        high = 1 - special.betaincinv(misses, hits + 1, alpha / 2) if misses else 1
        return float(low), float(high)


@dataclass(frozen=True)
class Kolmogorov(Estimate):
    """The largest gap between the distribution function of `draws` values and a given one."""

    draws: int = 1

    @property
    def replicates(self) -> int:
        """The draws."""
        return self.draws

    def interval(self, alpha: float) -> tuple[float, float]:
        """By the inequality of Dvoretzky, Kiefer and Wolfowitz, with Massart's constant."""
        radius = float(np.sqrt(np.log(2 / alpha) / (2 * self.draws)))
        return max(self.value - radius, 0), min(self.value + radius, 1)


@dataclass(frozen=True)
class Correlation(Estimate):
    """The correlation of two mean curves, which is the cosine of the `angle` between them.

    Noise bends both curves, and so widens a small angle. `bend` is the root mean square of that.
    """

    angle: Estimate = Estimate(0.0)
    bend: float = 0.0

    def interval(self, alpha: float) -> tuple[float, float]:
        """The interval that misses with probability at most about `alpha`."""
        low, high = self.angle.interval(alpha)
        return float(np.cos(min(high + self.bend / 2, np.pi))), float(
            np.cos(max(low - self.bend, 0))
        )


def correlation(first: Array, second: Array) -> Estimate:
    """The correlation, along the columns, of the mean rows of two arrays of paired replicates."""
    curves = np.stack([first, second], axis=1)
    curves = curves - curves[:, :, :1]  # so that a constant becomes 0 exactly
    curves = curves - curves.mean(axis=2, keepdims=True)
    if not curves.any(axis=(0, 2)).all():  # what never varies follows nothing
        return Estimate(0.0)
    angle = jackknife(lambda means: np.arccos(np.corrcoef(means)[0, 1]), curves)
    noise = curves.var(axis=0, ddof=1).sum(axis=1) / len(curves)
    bend = float(np.sqrt(np.sum(noise / np.sum(curves.mean(axis=0) ** 2, axis=1))))
    value, error = np.cos(angle.value), np.sin(angle.value) * angle.standard_error
    return Correlation(float(value), float(error), angle.df, angle=angle, bend=bend)


@dataclass(frozen=True)
class Least(Estimate):
    """The k-th smallest of several quantities. Its interval allows for the pick."""

    among: tuple[Estimate, ...] = ()
    k: int = 1

    def interval(self, alpha: float) -> tuple[float, float]:
        """The k-th lower and the k-th upper end of simultaneous intervals."""
        low, high = zip(*(one.interval(alpha / len(self.among)) for one in self.among), strict=True)
        return sorted(low)[self.k - 1], sorted(high)[self.k - 1]


def least(estimates: Iterable[Estimate], k: int = 1) -> Least:
    """The k-th smallest of several estimates."""
    among = tuple(estimates)
    picked = sorted(among, key=lambda one: one.value)[k - 1]
    return Least(picked.value, picked.standard_error, picked.df, picked.log, among, k)


def mean(values: ArrayLike) -> Estimate:
    """The mean of independent replicates."""
    draws = np.asarray(values, dtype=float)
    if len(draws) < 2:
        raise ValueError("A Monte Carlo error needs at least two replicates.")
    error = draws.std(ddof=1) / np.sqrt(len(draws))
    return Estimate(float(draws.mean()), float(error), len(draws) - 1)


def geometric_mean(values: ArrayLike) -> Estimate:
    """The geometric mean, which the heavy tails of sliced estimators do not upset."""
    logs = mean(np.log(np.maximum(values, FLOOR)))
    return Estimate(float(np.exp(logs.value)), logs.standard_error, logs.df, log=True)


def pooled_geometric_mean(estimates: Iterable[Estimate]) -> Estimate:
    """That of independent positive estimates, with its standard error by the delta method."""
    parts = list(estimates)
    value = np.exp(np.mean([np.log(one.value) for one in parts]))
    error = np.linalg.norm([one.absolute_error / one.value for one in parts]) / len(parts)
    df = sum(one.df for one in parts)
    return Estimate(float(value), float(error), df, log=True, groups=len(parts))


def proportion(events: ArrayLike) -> Proportion:
    """The share of independent replicates in which an event happened."""
    hits = np.asarray(events, dtype=bool)
    share = float(hits.mean())
    return Proportion(share, float(np.sqrt(share * (1 - share) / hits.size)), trials=hits.size)


def jackknife(statistic: Callable[[Array], float], replicates: Array) -> Estimate:
    """A smooth function of the mean replicate, with its leave-one-out standard error."""
    r = len(replicates)
    left_out = [statistic(m) for m in (replicates.sum(axis=0) - replicates) / (r - 1)]
    error = float(np.sqrt((r - 1) * np.var(left_out)))
    return Estimate(float(statistic(replicates.mean(axis=0))), error, r - 1)


def fit_rate(grid: ArrayLike, errors: Array, explosion: float = EXPLOSION) -> Estimate:
    """The slope of log error on log grid, over the whole grid.

    Parameters
    ----------
    grid : array-like of shape (G,)
        Sample sizes, dimensions or other positive values.
    errors : ndarray of shape (R, G)
        One row per independent replicate. The entries of a row may share their data, since
        each row gives one slope.
    explosion : float, default=30
        The interval allows for rare errors that are this many times too large. 1 allows for none.

    Returns
    -------
    Estimate
        With R - 1 degrees of freedom.

    Examples
    --------
    >>> round(fit_rate([100, 400], np.array([[0.2, 0.1], [0.4, 0.2]])).value, 6)
    -0.5
    """
    x = np.log(np.asarray(grid, dtype=float))
    if len(errors) < 2 or len(np.unique(x)) < 2:
        raise ValueError("A rate needs at least two replicates and two grid values.")
    leverage = (x - x.mean()) / np.sum((x - x.mean()) ** 2)
    slopes = np.log(np.maximum(errors, FLOOR)) @ leverage
    return replace(mean(slopes), unseen=np.log(explosion) * np.abs(leverage).max() / len(slopes))


def root_mean_square(values: ArrayLike) -> Estimate:
    """The root of the mean square, with its standard error by the delta method."""
    square = mean(np.square(values))
    relative = square.standard_error / max(square.value, FLOOR) / 2
    return Estimate(float(np.sqrt(square.value)), relative, square.df, log=True)


def ratio_of_means(top: Array, bottom: Array) -> Estimate:
    """The ratio of two means over the same replicates, with its error by the delta method."""
    spread = mean(top / top.mean() - bottom / bottom.mean())
    return Estimate(float(top.mean() / bottom.mean()), spread.standard_error, spread.df, log=True)
