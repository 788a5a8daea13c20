"""Experiments on the whole law of a statistic: its tail, and its limit."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from rcls.subspace import Array
from simulations.summaries import Kolmogorov, proportion
from theory.evidence import Curve, Evidence, Finding, Plot, Region, Table, at_most, curve
from theory.kit.base import MOST, trials_for
from theory.kit.draws import Statistic, chosen, draws, label_of, sized, stated
from theory.verdicts import Look, NotApplicableError, UndecidableError

QUANTILES = (0.5, 0.9, 0.95, 0.99)


def _pooled_draws(look: Look, experiment: Any, count: Callable[[], int]) -> Array:
    """`count` gives the number in all, unless every model has its own."""
    points = chosen(look, experiment.model).points
    needed = 0 if all(at.replicates for at in points) else count()
    points = sized(points, experiment.n, needed, pooled=True)
    return np.concatenate(draws(look, experiment.statistic, points))


@dataclass(frozen=True)
class TailBound:
    """P(statistic > t) ≤ bound(t), at each of some thresholds.

    Parameters
    ----------
    statistic : callable
        Maps a `Sample` to a number.
    model : Model, str or a list of them
        The draws of several are pooled.
    n : int
    bound : callable
        Maps a threshold to a probability. Where that is 1 or more it says nothing, and is left out.
    thresholds : sequence of float
    """

    statistic: Statistic
    model: Any
    n: int
    bound: Callable[[float], float]
    thresholds: Sequence[float]

    def __str__(self) -> str:
        return (
            f"The share of draws of N = {self.n:,} on which {label_of(self.statistic)} exceeds "
            f"{', '.join(f'{t:g}' for t in self.thresholds)}.{stated(self.model)}"
        )

    def __call__(self, look: Look) -> Evidence:
        bounds = {t: p for t in self.thresholds if (p := float(self.bound(t))) < 1}
        if not bounds:
            raise NotApplicableError("The bound is 1 or more at every threshold.")
        least, name = min(bounds.values()), label_of(self.statistic)
        count = partial(trials_for, least / 4, at_most(least), look.alpha / len(bounds))
        values = _pooled_draws(look, self, count)
        shares = {t: proportion(values > t) for t in bounds}
        findings = [
            Finding(f"the share of draws with {name} above {t:g}", shares[t], at_most(bound))
            for t, bound in bounds.items()
        ]
        limit = Curve("bound", list(bounds), list(bounds.values()), role="theory")
        curves = [curve("observed", shares, shares.values()), limit]
        rows = [[t, shares[t], bound] for t, bound in bounds.items()]
        idle = len(self.thresholds) - len(bounds)
        return Evidence(
            findings,
            [Plot("threshold", "share above it", curves, log="", math=False)],
            [Table("The tail", ["threshold", "share above", "bound"], rows)],
            f"At {idle} of the thresholds the bound says nothing." if idle else "",
        )


@dataclass(frozen=True)
class LimitLaw:
    """At a given N, the law of a statistic is close to its stated limit.

    Parameters
    ----------
    statistic : callable
        Maps a `Sample` to a number.
    model : Model, str or a list of them
        The draws of several are pooled.
    n : int
    law : frozen continuous distribution of scipy.stats
    tolerance : float or mapping, default=0.05
        The distribution functions may differ by this much, anywhere. Or, as a mapping from
        probabilities, by so much at each of those quantiles.
    """

    statistic: Statistic
    model: Any
    n: int
    law: Any
    tolerance: Any = 0.05

    def __str__(self) -> str:
        return (
            f"The largest gap between the distribution function of {label_of(self.statistic)} at "
            f"N = {self.n:,} and that of the limit.{stated(self.model)}"
        )

    def __call__(self, look: Look) -> Evidence:
        values = np.sort(_pooled_draws(look, self, partial(self._replicates, look.alpha)))
        shares, name = np.linspace(0.005, 0.995, 100), label_of(self.statistic)
        expected = self.law.ppf(shares).tolist()
        curves = [
            Curve(name, expected, np.quantile(values, shares).tolist(), role="observations"),
            Curve("limit", expected[::99], expected[::99], role="theory"),
        ]
        rows = [
            [q, float(self.law.ppf(q)), proportion(values <= self.law.ppf(q))] for q in QUANTILES
        ]
        return Evidence(
            self._findings(values),
            [Plot("quantile of the limit", "observed quantile", curves, log="", math=False)],
            [Table("At the limit's quantiles", ["probability", "quantile", "share below"], rows)],
        )

    def _replicates(self, alpha: float) -> int:
        least = min(self.tolerance.values()) if self._is_pointwise else self.tolerance
        if (count := math.ceil(np.log(2 / alpha) / (2 * (0.6 * least) ** 2))) > MOST:
            raise UndecidableError(f"A tolerance of {least:g} takes {count:,} replicates.")
        return count

    @property
    def _is_pointwise(self) -> bool:
        return isinstance(self.tolerance, Mapping)

    def _findings(self, values: Array) -> list[Finding]:
        if self._is_pointwise:
            return [
                Finding(
                    f"the share of draws below the limit's {p:.0%} point",
                    proportion(values <= self.law.ppf(p)),
                    Region(p - tolerance, p + tolerance),
                    p,
                )
                for p, tolerance in self.tolerance.items()
            ]
        steps, limit = np.arange(len(values) + 1) / len(values), self.law.cdf(values)
        gap = max(np.max(steps[1:] - limit), np.max(limit - steps[:-1]))
        distance = Kolmogorov(float(gap), 0.26 / np.sqrt(len(values)), draws=len(values))
        return [Finding("the largest gap to the limit law", distance, at_most(self.tolerance), 0.0)]
