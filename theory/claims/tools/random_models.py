"""Algorithm 1 on the run's random models, beside their exact laws. Many claims share the fits."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import count
from typing import Any

import numpy as np
from numpy.linalg import norm
from threadpoolctl import threadpool_limits

from rcls import RCLS
from rcls.subspace import Array, complement
from rcls.validation import TooManyComponentsError
from simulations import Sample
from simulations.exact.bounds import BoundTerms, bound_terms
from simulations.exact.limit_law import LimitLaws, limit_laws
from simulations.exact.slices import slice_laws
from simulations.execution.dispatch import call_all
from simulations.models.random import PartitionedModel, random_model
from theory.claims.tools.perturbation import ratios_of_fit
from theory.verdicts import Look

COUNT, SIZES = 102, (1000, 4000, 16000)
RANDOM_MODELS = (
    f"Algorithm 1 on {COUNT} random models that the run's seed draws, with d = 1 to 3, Gaussian "
    "and ball designs, D = 5 to 16, noise from slight to dominant, and up to 16 slices"
)


@dataclass(frozen=True)
class Solved:
    """A model with the population values of its partition."""

    model: PartitionedModel
    laws: LimitLaws
    terms: BoundTerms

    @property
    def where(self) -> dict[str, Any]:
        """What a finding on it records."""
        return {"model": self.model.label, "definition": self.model.definition}

    @property
    def M(self) -> Array:
        """In the coordinates of X."""
        return self.model.basis.T @ self.laws.M @ self.model.basis


def solve(model: PartitionedModel, fineness: float = 1.0) -> Solved:
    """Integrate a model whose mixing, if any, is a rotation."""
    slices = slice_laws(model, model.edges, fineness)
    return Solved(model, limit_laws(slices, model.dimension), bound_terms(model, slices))


def _solve_all(numbers: range, seed: int) -> list[Solved]:
    with threadpool_limits(1):  # so that no digit depends on the number of jobs
        return [solve(random_model(number, seed)) for number in numbers]


@cache
def _batch(start: int, seed: int, jobs: int) -> list[Solved]:
    tasks = [partial(_solve_all, range(i, i + 17), seed) for i in range(start, start + COUNT, 17)]
    return [one for part in call_all(tasks, jobs) for one in part]


def random_models(look: Look) -> list[Solved]:
    """The first `COUNT` of the run's models."""
    return _batch(0, look.runner.seed, look.runner.jobs)


def endless_models(look: Look) -> Iterator[Solved]:
    """All the run's models, in order."""
    for start in count(0, COUNT):
        yield from _batch(start, look.runner.seed, look.runner.jobs)


def algorithm_1(sample: Sample, **options: Any) -> RCLS:
    """The fit on the model's own edges. Where slices are empty it may have too few directions."""
    settings = {"partition": sample.model.edges, "min_slice_size": 0, "whiten": False} | options
    try:
        return RCLS(len(sample.basis), **settings).fit(sample.X, sample.y)
    except TooManyComponentsError:
        return RCLS(1, **settings).fit(sample.X, sample.y)


def left_sides(fit: RCLS, M: Array, sample: Sample) -> dict[str, float]:
    """Those of Theorem 6, Theorem 7 and Corollary 8."""
    E = fit.candidate_matrix_ - M
    off_index = float(norm(E @ complement(sample.basis)))
    return {
        "matrix": float(norm(E)),
        "off-index": off_index,
        "error": sample.error(fit.components_),
    }


def _measure(matrices: dict[str, Array], rows: Callable[[int], float], sample: Sample) -> Any:
    fit, M = algorithm_1(sample.head(rows(len(sample.y)))), matrices[sample.model.label]
    strays = np.sum((fit.slopes_ @ complement(sample.basis)) ** 2, axis=1)
    slopes = {"slopes": np.sqrt(fit.slice_weights_ @ strays)}
    return left_sides(fit, M, sample) | slopes | ratios_of_fit(fit, M, sample.basis)


def all_rows(n: int) -> float:
    """What Algorithm 1 uses."""
    return n


def fits(
    look: Look,
    chosen: Sequence[Solved],
    quantity: str,
    rows: Callable[[int], float] = all_rows,
    replicates: int = 6,
) -> Array:
    """A quantity, of shape (models, replicates, sizes), when the fits use the first `rows`."""
    matrices = {one.model.label: one.M for one in random_models(look)}
    method, models = partial(_measure, matrices, rows), [one.model for one in chosen]
    results = look.simulate("random-models", models, SIZES, replicates, {rows.__name__: method})
    return np.array([results.values(quantity, model=model) for model in models])
