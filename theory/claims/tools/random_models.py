"""The run's random models, with the limit laws of Algorithm 1 on them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import count
from typing import Any

from simulations.exact.bounds import bound_terms
from simulations.exact.limit_law import LimitLaws, limit_laws
from simulations.exact.slices import slice_laws
from simulations.execution.dispatch import call_all
from simulations.models.random import PartitionedModel, random_model
from theory.kit import At
from theory.verdicts import Look, Replicates

COUNT, SIZES = 102, (1000, 4000, 16000)
ON_EDGES = "rcls[min_slice_size=0,whiten=False]"  # Algorithm 1, once it is given a model's edges
RANDOM_MODELS = (
    f"Algorithm 1 on {COUNT} random models that the run's seed draws, with d = 1 to 3, Gaussian "
    "and ball designs, D = 5 to 16, noise from slight to dominant, and up to 16 slices"
)


@dataclass(frozen=True)
class Solved:
    """A model with the population values of its partition."""

    model: PartitionedModel
    laws: LimitLaws
    terms: Any = None  # the `BoundTerms`, which cost more than the laws and which few claims read

    def at(self, n: int | None = None, replicates: Replicates | None = None) -> At:
        """As a model of an experiment."""
        return At(self.model, n, replicates, exact=self)


def solve(model: PartitionedModel, with_terms: bool = False, fineness: float = 1.0) -> Solved:
    """Integrate a model whose mixing, if any, is a rotation."""
    slices = slice_laws(model, model.edges, fineness)
    laws = limit_laws(slices, model.dimension)
    M = model.basis.T @ laws.M @ model.basis
    terms = bound_terms(model, slices, fineness) if with_terms else None
    return Solved(replace(model, matrix=M), laws, terms)


def _solved_random_model(number: int, seed: int) -> Solved:
    return solve(random_model(number, seed))


@cache
def _batch(start: int, seed: int, jobs: int) -> list[Solved]:
    numbers = range(start, start + COUNT)
    return call_all([partial(_solved_random_model, number, seed) for number in numbers], jobs)


@cache
def with_terms(models: tuple[PartitionedModel, ...], fineness: float, jobs: int) -> list[Solved]:
    """Solve these, with the terms of their bounds."""
    return call_all([partial(solve, model, True, fineness) for model in models], jobs)


def random_models(look: Look) -> list[Solved]:
    """The first `COUNT` of the run's models."""
    return _batch(0, look.runner.seed, look.runner.jobs)


def endless_models(look: Look) -> Iterator[Solved]:
    """All the run's models, in order."""
    for start in count(0, COUNT):
        yield from _batch(start, look.runner.seed, look.runner.jobs)


def ready_models(look: Look, d: int, n: int) -> Iterator[Solved]:
    """Those with d directions whose error follows its limit law by N = n, in order."""
    candidates = (one for one in endless_models(look) if one.model.d == d)
    return (one for one in candidates if one.laws.applies_from["error"] <= n)
