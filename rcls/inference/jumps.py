"""Steps for a basis that would smooth over a jump."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

import numpy as np

from rcls._engine.whitening import unit_rows
from rcls.forward.search import search_cost
from rcls.forward.smoother import LINEAR, DesignMatrix, Ridge
from rcls.forward.starts import TINY
from rcls.subspace import Array, other_columns

MOST_JUMPS = 8  # a staircase of more is near to a smooth curve
NEW = 0.01  # of one row. A step that adds less to the basis is already in it.
EQUAL = 1e-7  # a difference in z that is rounding, which would tell the columns outside z
GUESSES = 12  # of a step's direction: the gradients at the worst fitted rows, which lie at edges
TURNS = np.radians(16 / 2 ** np.arange(7))  # of the best guess, until about one row changes sides


@dataclass(frozen=True)
class Step:
    """The rows up to some rank along a direction, and what that adds to the smooths."""

    direction: Array
    places: Array  # the rows' ranks, less that of the last row below the step
    falls: Array  # in each sum of squares, in variances of its noise
    size: float  # sᵀ(I - H)s


def with_jumps(design: DesignMatrix, y: Array, x: Array) -> tuple[DesignMatrix, Array]:
    """Add the step that most improves the smooths of y and a column x, while that pays.

    Also gives a mask of the rows that a smooth cannot place on one side of a step, if x takes it.
    Then x would tell their side better than z does.
    """
    (n, d), values, ridge = design.z.shape, np.c_[y, x], Ridge(design.features)
    smooth, choices = ridge.fit(values)
    choice, normals = choices.min(), unit_rows(smooth.gradients(design)[:, 0] + TINY)
    Q, steps, is_doubtful = ridge.root_of_hat(choice), [], np.zeros(n, bool)
    for _ in range(MOST_JUMPS):
        residuals = values - Q @ (Q.T @ values)
        residuals /= residuals.std(axis=0) + TINY
        worst = np.argsort(-np.abs(residuals[:, 0]))[: 1 + GUESSES * (d - 1)]
        step = _best_turned(partial(_best_along, design.z, Q, residuals), normals[worst])
        if step.falls.sum() <= 2 * search_cost(n, d - 1):
            break
        if step.falls[1] > np.log(n):  # Schwarz's cost, at a known place
            is_doubtful |= np.abs(step.places) < n / ridge.freedom[choice]
        steps.append(is_below := step.places <= 0)
        Q = np.c_[Q, (is_below - Q @ (is_below @ Q)) / np.sqrt(step.size)]
    if steps:
        corners = [a & b for a, b in combinations(steps, 2) if len(np.unique(a + 2 * b)) == 4]
        features = np.c_[design.features, LINEAR * np.transpose(steps + corners)]
        design = replace(design, features=features)
    return design, is_doubtful


def _best_along(z: Array, Q: Array, residuals: Array, direction: Array) -> Step:
    """Of all steps s along a direction at once, where the smoother is H = QQᵀ."""
    t, rows = z @ direction, np.arange(len(z))
    order = np.argsort(t)
    sizes = rows + 1 - np.sum(Q[order].cumsum(axis=0) ** 2, axis=1)
    is_new = (np.diff(t[order], append=t.max()) > EQUAL) & (sizes > NEW)
    falls = (is_new / sizes.clip(NEW))[:, None] * residuals[order].cumsum(axis=0) ** 2
    last = falls.sum(axis=1).argmax()
    return Step(direction, order.argsort() - last, falls[last], sizes[last])


def _best_turned(along: Callable[[Array], Step], guesses: Array) -> Step:
    """From the best guess of a direction, by ever smaller turns."""

    def best(steps: list[Step]) -> Step:
        return max(steps, key=lambda one: one.falls.sum())

    step = best([*map(along, guesses)])
    for angle in TURNS:
        sideways = other_columns(step.direction[:, None]).T
        turned = np.cos(angle) * step.direction + np.sin(angle) * np.r_[sideways, -sideways]
        step = best([step, *map(along, turned)])
    return step
