"""Deterministic inequalities, checked by searching for the instance with the worst ratio."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, SupportsFloat

import numpy as np

from simulations.summaries import Estimate
from theory.claim import Control
from theory.evidence import Evidence, Finding, at_most
from theory.verdicts import Look

ROUNDING = 1e-9  # allowed for, relative to the right side
NEGLIGIBLE = 1e-11  # a left side this small is zero; instances have entries of order 1


def ratio(left: float, right: float) -> float:
    """left / right, taken as 0 if both vanish and as infinite if the right side is too small."""
    if np.isnan(left) or np.isnan(right):
        return np.nan
    if right <= 0:
        return 0.0 if left <= right + NEGLIGIBLE else np.inf
    return max(left - NEGLIGIBLE, 0) / right


def worst_ratio(ratios: Any, note: str = "") -> Evidence:
    """The finding that no ratio of left to right side exceeds 1."""
    values = np.ravel(ratios)
    quantity = "the ratio of the left side to the right"
    if len(values) > 1:
        quantity = f"the largest ratio of the left side to the right over {len(values):,} instances"
    finding = Finding(quantity, Estimate(float(values.max())), at_most(1 + ROUNDING))
    return Evidence([finding], note=note)


@dataclass(frozen=True)
class Inequality:
    """left ≤ factor · right on every instance. Calling it with a `Look` runs the search.

    Parameters
    ----------
    sides : callable
        Maps the items of an instance to (left, right).
    draw : callable
        Makes an instance, a tuple, with a random generator's normal, uniform and integers.
    extremal : sequence of tuple, optional
        Instances known to come closest to equality. They are always tried.
    factor : float, default=1
    instances : int, default=300
        Drawn in the quick profile; the paper profile draws ten times as many.
    """

    sides: Callable[..., tuple[float, float]]
    draw: Callable[[Any], tuple[Any, ...]]
    extremal: Sequence[tuple[Any, ...]] = ()
    factor: float = 1.0
    instances: int = 300

    def ratio(self, instance: tuple[Any, ...]) -> float:
        """The left side over the right side."""
        left, right = self.sides(*instance)
        return ratio(float(left), self.factor * float(right))

    def __call__(self, look: Look) -> Evidence:
        rng = look.rng("inequality")
        drawn = [self.draw(rng) for _ in range(self.instances * (10 if look.paper else 1))]
        return worst_ratio([self.ratio(instance) for instance in [*self.extremal, *drawn]])

    def tightened(self, factor: float = 0.9) -> Control:
        """The control that shrinks the right side. It needs only a short search."""
        smaller = replace(self, factor=factor, instances=min(self.instances, 100))
        return Control(f"The same search with the right side multiplied by {factor:g}.", smaller)


def counterexample(left: float, right: float) -> Evidence:
    """Both sides of an inequality on one instance."""
    return worst_ratio([ratio(left, right)], f"Left side {left:.6g}, right side {right:.6g}.")


def identity(quantity: str, gap: SupportsFloat, tolerance: float = 1e-8) -> Finding:
    """The finding that two sides which should be equal differ only by rounding."""
    return Finding(quantity, Estimate(float(gap)), at_most(tolerance), 0.0)
