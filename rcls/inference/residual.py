"""A test of the dimension that needs no linearity of X. Ours; docs/inference.md describes it."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
from scipy import stats

from rcls.forward.descent import jacobian
from rcls.forward.landmarks import at_least_a_column, best_basis, design_on
from rcls.forward.links import Means
from rcls.forward.search import (
    by_importance,
    find_index,
    past_imitators,
    race,
    rivals_of,
    search_cost,
    with_one_more,
)
from rcls.forward.smoother import ROUNDING, DesignMatrix
from rcls.forward.starts import first_starts
from rcls.forward.targets import Target, means_of
from rcls.inference.classical import SUGGESTIVE
from rcls.inference.data import WhiteData
from rcls.inference.jumps import with_jumps
from rcls.inference.score import most_curved, orthogonal_score
from rcls.subspace import Array, other_columns


def residual_dimension(
    estimator: Any, data: WhiteData, dimensions: Iterable[int], rng: np.random.Generator
) -> tuple[Array, Array]:
    """Half of the rows say what one more direction would add, and the others test that."""
    means, is_first = means_of(data.y), rng.permutation(len(data.y)) % 2 == 0
    statistics = [_statistic(estimator, data, means, is_first, m) for m in dimensions]
    return np.array(statistics), stats.norm.sf(statistics)


def _statistic(estimator: Any, data: WhiteData, means: Target, is_first: Array, m: int) -> float:
    """At the best fit of m directions. A rejection must also stand at a close rival."""
    (n, D), at = data.Z.shape, partial(_crosswise, data, means, is_first)
    if m == 0:
        return at(np.empty((D, 0)), 0)
    fit, target = find_index(data.Z, data.y, data.whitening, m, estimator.max_iter, estimator.tol)
    statistic = at(fit.B, len(fit.design.basis.landmarks))
    if stats.norm.sf(statistic) < SUGGESTIVE:
        rivals = rivals_of(fit.B @ by_importance(fit), means, data.Z, data.whitening)
        other = past_imitators(target, data.Z, fit, rivals, handicap=search_cost(n, (D - m) * m))
        if other is not fit:
            return min(statistic, at(other.B, len(other.design.basis.landmarks)))
    return statistic


def _crosswise(data: WhiteData, means: Target, is_first: Array, B: Array, landmarks: int) -> float:
    """The halves' scores are correlated by an unknown amount. Their mean has a variance of ≤ 1."""
    Z, y, scores = data.Z, data.y, []
    for half in (is_first, ~is_first):
        addition = _addition(Z[half], y[half], means[half], B, Z[~half])
        scores.append(_score(Z[~half], means[~half], B, addition, landmarks))
    return float(np.mean(scores))


def _addition(Z: Array, y: Array, means: Target, B: Array, new: Array) -> Array:
    """At new rows, how much one more direction changes the fitted means."""
    F, d = means.values, B.shape[1] + 1
    larger = race(means, Z, [*with_one_more(Z, means, B), *first_starts(Z, y, F, d)])

    def predicted(A: Array) -> Array:
        design = design_on(Z @ A)
        z = np.clip(at_least_a_column(new @ A), design.z.min(axis=0), design.z.max(axis=0))
        return Means.fit(design, F).mean.values(design.basis.at(z))

    return predicted(larger.B) - predicted(B)


def _score(Z: Array, means: Target, B: Array, addition: Array, landmarks: int) -> float:
    """The studentised covariance of the addition with what the index leaves of the means.

    It is the score test's, so that it too keeps its level where X follows a curve or a jump.
    """
    F, z, across = means.values, at_least_a_column(Z @ B), Z @ other_columns(B)
    design = best_basis(means, z, least=landmarks)[0].at(z)
    link = Means.fit(design, F)
    noise, addition = link.scores(design, F)[0], addition / link.deviations
    if B.size:
        addition -= _imitation(addition, link, design, across)
    if (curved := most_curved(design, across)) is not None:
        design, is_doubtful = with_jumps(design, F[:, 0], curved)
        noise[is_doubtful] = 0
    U, V = orthogonal_score(design, noise, addition, link.freedom, curved is not None)
    alike = np.eye(F.shape[1]).ravel()  # each function's noise meets its own addition
    return float(alike @ U / (np.sqrt(alike @ V @ alike) + ROUNDING))


def _imitation(addition: Array, link: Means, design: DesignMatrix, across: Array) -> Array:
    """The part of the addition that a move of the index along `across` could give too."""
    ridge, choice = link.smoothers[0][0], min(choice for _, choice in link.smoothers)

    def residuals(values: Array) -> Array:
        return values - ridge.refit(values, choice).values(design)

    gradients = link.gradients(design) / link.deviations[:, None]
    moves = [jacobian(across, gradient) for gradient in gradients.transpose(1, 0, 2)]
    J, h = np.vstack([*map(residuals, moves)]), residuals(addition).T
    return (J @ np.linalg.lstsq(J, h.ravel())[0]).reshape(h.shape).T
