"""What an experiment measures, where it does so, and the draws that all experiments share."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rcls.subspace import Array
from simulations import Sample, Study
from simulations.fitter import Fitter
from simulations.models.model import Scenario
from simulations.study import Method, Results
from simulations.user.estimators import Estimator, as_estimator, name_of
from simulations.user.fingerprint import contents
from simulations.user.models import as_models, described_model
from theory.verdicts import Look, NotApplicableError, Replicates, values_of


@dataclass(frozen=True)
class At:
    """A model with a size or a number of replicates of its own. It may stand for any model.

    Parameters
    ----------
    model : Model
    n, replicates : int, optional
        By default, those of the experiment.
    exact : object, optional
        Population values, for the `then` of a `Part`.
    """

    model: Any
    n: Any = None
    replicates: Any = None
    exact: Any = None

    def completed(self, n: int | None, replicates: Replicates | None) -> "At":
        """With the experiment's size and replicates where it has none."""
        return replace(self, n=self.n or n, replicates=self.replicates or replicates)

    @property
    def where(self) -> dict[str, Any]:
        """What a finding records of it."""
        origin = {"definition": self.model.definition} if getattr(self.model, "origin", "") else {}
        return {"model": self.model.label, "N": self.n, **origin}


class Choice(NamedTuple):
    """The models of an experiment, and what the reader should know of those left out."""

    points: Sequence[At]
    note: str = ""


@dataclass(frozen=True)
class Chosen:
    """Models that depend on the run: on its seed, or on the estimator that it was given."""

    choose: Callable[[Look], Choice]


def as_list(items: Any) -> list[Any]:
    """One thing or several."""
    return list(items) if isinstance(items, list | tuple | range) else [items]


def _listed(models: Any) -> list[At]:
    entries = (one if isinstance(one, At) else At(one) for one in as_list(models))
    return [replace(one, model=model) for one in entries for model in as_models([one.model])]


def chosen(look: Look, models: Any) -> Choice:
    """One model or several, each in any form that a study takes; or else `Chosen`."""
    choice = models.choose(look) if isinstance(models, Chosen) else Choice(_listed(models))
    points = [at for at in choice.points if not look.single_index or getattr(at.model, "d", 1) == 1]
    if not points:
        raise NotApplicableError(choice.note or "It is declared single-index, and here d > 1.")
    return Choice(points, choice.note)


def stated(models: Any) -> str:
    """Models in full, each on a new line."""
    listed = [] if isinstance(models, Chosen) else _listed(models)
    return "".join(f"\n{described_model(at.model)}" for at in listed)


@dataclass(frozen=True)
class Part:
    """One of several numbers that a function gives, so that claims can share its fits.

    Parameters
    ----------
    function : callable
        Maps a `Sample` to a dict of numbers.
    name : str
        The key of this one.
    label : str, optional
        Its name in sentences and figures, if that is not the key.
    then : callable, optional
        Maps its values on the draws of one model and size, and their `At`, to those to be judged.
    """

    function: Callable[..., Any]
    name: str
    label: str = ""
    then: Callable[[Array, At], Array] | None = None

    def method(self, look: Look) -> dict[str, Method]:
        """As a study takes it. A run's folder knows results by name, so the name has a hash."""
        digest = contents(self.function)[0].digest[:6]
        return {f"{label_of(self.function)} {digest}": partial(_named, self.function)}


class Reading(Part):
    """A `Part` whose function also takes the claim's method: ``function(method, sample)``.

    ``method.fit(sample)`` has the fitted ``rows``, and the object as ``fitted``. A claim made of
    readings can be run on any estimator.
    """

    def method(self, look: Look) -> dict[str, Method]:
        """As a study takes it."""
        if look.method is None:
            raise ValueError("A claim with a Reading needs a method.")
        (name,) = super().method(look)
        return {f"{name} of {look.method.name}": partial(self.function, look.method)}


Statistic = Callable[[Sample], Any] | Part


def _named(function: Callable[[Sample], Any], sample: Sample) -> Mapping[str, Any]:
    value = function(sample)
    return value if isinstance(value, Mapping) else {"value": value}


def label_of(statistic: Statistic) -> str:
    """Its name in tables and figures."""
    if isinstance(statistic, Part):
        return statistic.label or statistic.name
    return getattr(statistic, "__name__", name_of(statistic)).strip("_<>")


def _distance(method: Fitter, sample: Sample) -> dict[str, float]:
    return {"error": sample.error(method.fit(sample).rows)}


ERROR_OF_THE_METHOD = Reading(_distance, "error")


def error_of(estimator: Any = None) -> Any:
    """The statistic ‖P̂ - P‖_F of an estimator.

    Parameters
    ----------
    estimator : str, callable, class or instance, optional
        Whatever `verify` takes. By default the claim's method, or the estimator that replaces it.

    Returns
    -------
    callable or Reading
    """
    if estimator is None:
        return ERROR_OF_THE_METHOD
    loaded = as_estimator(estimator)
    statistic = partial(_error, loaded)
    statistic.__name__ = f"error of {loaded.name}"  # type: ignore[attr-defined]
    return statistic


def _error(estimator: Estimator, sample: Sample) -> float:
    return sample.error(estimator(sample))


def draws(look: Look, statistic: Statistic, points: Sequence[At]) -> list[Array]:
    """A statistic on the replicates of each point. Points that can do so share one study."""
    part = statistic if isinstance(statistic, Part) else Part(statistic, "value")
    by_model = defaultdict(list)
    for at in points:
        by_model[id(at.model), look.count(at.replicates, [at.model])].append(at)
    studies = defaultdict(list)
    for (_, count), group in by_model.items():
        sizes = tuple(dict.fromkeys(at.n for at in group))
        studies[_study_name(look, group[0].model), sizes, count].append(group)
    method = part.method(look)
    found: dict[int, Array] = {}
    for (name, sizes, count), groups in studies.items():
        results = look.run(Study(name, [group[0].model for group in groups], sizes, count, method))
        for group in groups:
            values = _values(look, results, part, group[0].model)
            found |= {id(at): values[:, sizes.index(at.n)] for at in group}
    return [part.then(found[id(at)], at) if part.then else found[id(at)] for at in points]


def together(points: Sequence[At]) -> str:
    """Pooled models in words."""
    models = {at.model.label: at.model for at in points}.values()
    if len(models) == 1:
        return points[0].model.title
    dimensions = sorted({str(model.d) for model in models if hasattr(model, "d")})
    return f"{len(models)} models" + (f" with d = {', '.join(dimensions)}" if dimensions else "")


def by_place(
    points: Sequence[At], arrays: Sequence[Array], pooled: bool
) -> dict[str, tuple[Array, dict[str, Any]]]:
    """The draws on each model, or on all together, by their place in words and in a finding."""
    if pooled and len(points) > 1:
        return {together(points): (np.concatenate(arrays), {})}
    return {at.model.title: (one, at.where) for at, one in zip(points, arrays, strict=True)}


def gathered(
    look: Look, statistic: Statistic, points: Sequence[At], pooled: bool
) -> dict[str, tuple[Array, dict[str, Any]]]:
    """`draws`, `by_place`."""
    return by_place(points, draws(look, statistic, points), pooled)


def sized(points: Sequence[At], n: int | None, count: int, pooled: bool) -> list[At]:
    """With `count` replicates each, or in all if they are pooled, unless they have their own."""
    each = -(-count // len(points)) if pooled else count
    return [at.completed(n, (each, each)) for at in points]


def across_sizes(look: Look, statistic: Statistic, points: Sequence[At], sizes: Any) -> list[Array]:
    """For each point, its draws with a column for each size."""
    columns = iter(draws(look, statistic, [replace(at, n=n) for at in points for n in sizes]))
    return [np.stack([next(columns) for _ in sizes], axis=1) for _ in points]


def _values(look: Look, results: Results, part: Part, model: Scenario) -> Array:
    if not (look.estimator and isinstance(part, Reading)):
        return results.values(part.name, model=model)
    try:
        return values_of(results, part.name, model)
    except KeyError:
        raise NotApplicableError(f"Its fits do not show the {label_of(part)}.") from None


def _study_name(look: Look, model: Scenario) -> str:
    """Two different models may have one label. Their results must not have one name."""
    namesakes = look.namesakes.setdefault(model.label, [])
    alike = (
        place
        for place, other in enumerate(namesakes)
        if other is model or len({content.digest for content in contents(other, model)}) == 1
    )
    if (place := next(alike, len(namesakes))) == len(namesakes):
        namesakes.append(model)
    return f"kit-{place + 1}" if place else "kit"
