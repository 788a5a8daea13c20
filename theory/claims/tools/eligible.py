"""Which models meet a theorem's hypotheses for the method at hand, and its population matrix.

For Algorithm 1 quadrature tells. For a user's estimator, fits on draws of their own do.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import islice

import numpy as np

from simulations import Model, Sample
from simulations.fitter import Fitter
from simulations.models.designs import rotation
from simulations.models.families import FAMILIES, D
from simulations.models.mirrored import mirrored
from simulations.models.random import PartitionedModel, partitioned, random_model
from theory.claims.tools.random_models import SIZES, random_models
from theory.claims.tools.readings import ERROR_ON_FIXED_SLICES
from theory.kit import At, Reading
from theory.kit.draws import Choice, Chosen, chosen, draws
from theory.needs import offers
from theory.verdicts import Look, NotApplicableError, RefusalError, values_of

FOUND = 0.25  # a larger error is too near its ceiling of √(2d) to show a rate
PILOT_N = 9600  # no experiment has this N, so none shares these draws
TRIED = 48  # of the random models, for a user's estimator
POPULATION = 16  # times the largest N; the error of M then flattens a slope by at most 0.02
FOR_OTHERS = (
    f"{{name}} on those of {TRIED} random models whose index space it finds. They have Gaussian "
    "and ball designs, and D = 5 to 16. If it would choose J, it gets each model's edges"
)
OWN_MATRIX = (
    f"M is its own candidate matrix on a mirrored sample, of {POPULATION} times the largest N."
)


def _pilot_errors(look: Look, models: Sequence[Model], error: Reading, n: int) -> list[float]:
    """Infinite where it refuses. No experiment has this N, so none shares these draws."""
    pilot = look.with_effort(1).with_method(look.estimator)
    results = pilot.simulate("pilot", models, [round(0.6 * n)], (3, 3), error.method(pilot))
    errors = dict.fromkeys(models, np.inf)
    for model in models:
        with suppress(RefusalError):
            errors[model] = float(np.median(values_of(results, error.name, model)))
    return list(errors.values())


@cache
def _single_indices() -> list[PartitionedModel]:
    easy = [model for model in FAMILIES.values() if model.d == 1]
    return [partitioned(replace(m, name=f"{m.name}-rotated", mixing=rotation(D))) for m in easy]


_off_the_first_axes = cache(Model.off_the_first_axes)


def unaligned(models: Sequence[Model], look: Look) -> Choice:
    """A user's estimator must not be right by answering with the first axes."""
    return chosen(look, list(map(_off_the_first_axes, models)) if look.estimator else models)


def found(look: Look, models: Sequence[Model], error: Reading, n: int) -> Choice:
    """The models on which the method has a gap, and N is large: its error is small before N = n.

    To be blind to some models is no fault. One that finds no index space at all has no excuse.
    """
    if look.estimator is None:
        return Choice(list(map(At, models)))
    models = [at.model for at in unaligned(models, look).points]
    errors = dict(zip(models, _pilot_errors(look, models, error, n), strict=True))
    kept = [model for model in models if errors[model] <= FOUND]
    if not kept and min(_pilot_errors(look, _single_indices(), error, SIZES[-1])) > FOUND:
        return Choice(list(map(At, models)), "It finds no index space, so every model takes part.")
    left_out = [
        f"{model.title} ({'refused' if np.isinf(value) else f'{value:.2g}'})"
        for model, value in errors.items()
        if value > FOUND
    ]
    note = (
        f"A rate shows only once the error is small. So nothing is said of the models on which its "
        f"error is still above {FOUND} at N = {round(0.6 * n):,}: {', '.join(left_out)}."
    )
    if kept and max(model.d for model in kept) == 1 < max(model.d for model in models):
        note = f"It finds no model with d ≥ 2. {note}"
    return Choice(list(map(At, kept)), note if left_out else "")


def _matrix(method: Fitter, sample: Sample) -> dict[str, np.ndarray]:
    candidate = method.fit_on_fixed_slices(sample).candidate
    return {"matrix": candidate.matrix.ravel()} if candidate else {}


def with_matrices(look: Look, choice: Choice, n: int) -> Choice:
    """Give each model the population matrix of the user's estimator, if that has one."""
    if not choice.points or not offers(look, "matrix"):
        return choice
    large = [
        At(_mirrored(at.model), min(POPULATION * n, look.largest_n), (1, 1)) for at in choice[0]
    ]
    flat = draws(look.with_effort(1).with_method(look.estimator), _MATRIX, large)
    points = [
        replace(at, model=replace(at.model, matrix=M.reshape(at.model.dimension, -1)))
        for at, M in zip(choice.points, flat, strict=True)
    ]
    return Choice(points, choice.note)


def with_any_matrices(look: Look, choice: Choice, n: int) -> Choice:
    """For a claim that can do without them, should the estimator refuse so many rows."""
    try:
        return with_matrices(look, choice, n)
    except RefusalError as refusal:
        return Choice(choice.points, f"{choice.note} {refusal}".strip())


_MATRIX = Reading(_matrix, "matrix")
_mirrored = cache(mirrored)


@cache
def _unsolved(seed: int) -> list[PartitionedModel]:
    return [random_model(number, seed) for number in range(TRIED)]


def random_ones(look: Look) -> Choice:
    """The first random models; for a user's estimator, those whose index space it finds."""
    if look.estimator is None:
        return Choice([At(one.model) for one in random_models(look)])
    return found(look, _unsolved(look.runner.seed), ERROR_ON_FIXED_SLICES, SIZES[-1])


def _outer_products(method: Fitter, sample: Sample) -> dict[str, np.ndarray]:
    """Its candidate matrix, or else that of its slopes."""
    fit = method.fit_on_fixed_slices(sample)
    if fit.candidate:
        return {"matrix": fit.candidate.matrix.ravel()}
    return {} if fit.slopes is None else {"matrix": (fit.slopes.T @ fit.slopes).ravel()}


def _has_settled(look: Look, model: Model) -> bool:
    """Whether two draws give much the same matrix. Where a method is blind, that is all noise."""
    pilot, at = look.with_effort(1).with_method(look.estimator), At(model, PILOT_N, (2, 2))
    try:
        ((first, second),) = draws(pilot, Reading(_outer_products, "matrix"), [at])
    except NotApplicableError:
        return False
    return bool(np.linalg.norm(first - second) < FOUND * np.linalg.norm(first))


def with_a_limit(look: Look, each: int) -> Choice:
    """For each d, the first random models on which its matrix settles. That needs no gap."""
    points: list[At] = []
    for d in (1, 2, 3)[: 1 if look.single_index else None] if look.estimator else ():
        models = (m for m in _unsolved(look.runner.seed) if m.d == d and _has_settled(look, m))
        points += map(At, islice(models, each))
    if points:
        return Choice(points)
    others, note = random_ones(look)
    return Choice(others[: 3 * each], note)


def _with_population(needs_a_gap: bool, is_control: bool, look: Look) -> Choice:
    if look.estimator:  # its models are fewer, so each has more replicates
        # What needs a gap is the error of the space. The others are those of the matrix.
        attach = with_any_matrices if needs_a_gap else with_matrices
        points, note = attach(look, random_ones(look), SIZES[-1])
        return Choice([replace(at, replicates=6 if is_control else 12) for at in points], note)
    models = random_models(look)
    if not needs_a_gap:
        return Choice([one.at(replicates=6) for one in models[: 24 if is_control else None]])
    ready = [one for one in models if one.laws.applies_from["error"] <= SIZES[1]]
    note = (
        f"{len(ready)} of the {len(models)} random models take part: those whose gap lets the "
        f"limit law apply by N = {SIZES[1]:,}. The others have not reached it by then."
    )
    return Choice([one.at(replicates=6 if is_control else 12) for one in ready], note)


def random(needs_a_gap: bool = False, is_control: bool = False) -> Chosen:
    """The random models with their population matrices. A control needs fewer draws."""
    return Chosen(partial(_with_population, needs_a_gap, is_control))
