"""Finding a model by name, or in a user's file."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from rcls.validation import require_integer
from simulations.models import CATALOGUE
from simulations.models.factors import MOST_COLUMNS, definition, vary
from simulations.models.model import Alias, Model, Sample, Scenario, shape_of
from simulations.user.estimators import name_of
from simulations.user.fingerprint import UserCode
from simulations.user.live import capture
from simulations.user.loading import is_from_file, load_named
from simulations.user.specs import expand, varying, without_label
from simulations.user.state import seeded


@dataclass(frozen=True)
class UserModel(Scenario):
    """A `Model`, or a function ``f(n, rng)`` that returns X, y and a D×d basis."""

    name: str
    code: UserCode
    factors: Mapping[str, Any] = field(default_factory=dict)
    known: Mapping[str, Any] = field(default_factory=dict)  # the parameters of a trial draw
    alias: Alias = field(default_factory=Alias)

    @property
    def dimension(self) -> int:
        return self.known["D"]

    @property
    def parameters(self) -> dict[str, Any]:
        return {**self.known, **self.factors}

    def load(self) -> Any:
        """The model, to be looked at."""
        return self._with_factors(self.code.load())

    def _with_factors(self, thing: Any) -> Any:
        """Factors vary a `Model`, and are keyword arguments of a function."""
        return (
            vary(thing, self.factors)
            if isinstance(thing, Model)
            else partial(thing, **self.factors)
        )

    def draw(self, n: int, rng: np.random.Generator) -> Sample:
        """Draw n rows, and check their shapes."""
        with self.code.opened() as plain, seeded(int(rng.integers(2**32))):
            thing = self._with_factors(plain)
            if isinstance(thing, Model):
                sample = thing.draw(n, rng)
                drawn: Any = sample.X, sample.y, sample.basis.T
            else:
                drawn = thing(n, rng)
        if not isinstance(drawn, tuple | list) or len(drawn) != 3:
            raise ValueError("it must return three things: X, y and a D×d basis")
        X, y, A = map(np.array, drawn)
        A = A[:, None] if A.ndim == 1 else A
        if X.ndim != 2 or not len(X) == len(y) == n or A.ndim != 2 or len(A) != X.shape[1]:
            raise ValueError(
                f"for n = {n} it gave shapes {X.shape}, {y.shape} and {A.shape}, "
                "in place of (n, D), (n,) and (D, d)"
            )
        return Sample(X, y, A.T, self)


def as_models(models: Sequence[Any] | Mapping[str, Any]) -> list[Scenario]:
    """Accept names and ``FILE.py:NAME``, with factors in brackets, and models and functions.

    The keys of a mapping are labels.
    """
    labelled = models.items() if isinstance(models, Mapping) else [("", one) for one in models]
    return [one for label, model in labelled for one in _variants(model, label)]


def _variants(model: Any, label: str) -> list[Scenario]:
    found: list[Any]
    listed = []
    if isinstance(model, str):
        spec, own_label = without_label(model)
        combinations, label = expand(spec), label or own_label
        found, listed = [_named(*one) for one in combinations], varying(combinations)
    elif isinstance(model, Scenario):
        found = [model]
    else:
        found = [_users(name_of(model), capture(model, name_of(model)), {})]
    alias = Alias(label, tuple(name for name in found[0].factors if name not in listed))
    return [replace(one, alias=alias) for one in found] if label else found


def as_model(model: Any) -> Scenario:
    """One of `as_models`."""
    first, *others = as_models([model])
    if others:
        raise ValueError(f"{model} is {1 + len(others)} models. Give one value for each factor.")
    return first


def known_model(model: Scenario) -> Any:
    """The `Model` behind a scenario, if there is one."""
    return model.load() if isinstance(model, UserModel) else model


def model_definition(scenario: Scenario, mark: Callable[[str], str] = str) -> str:
    """A model in full, to stand beside its name. `mark` is applied to its formula."""
    if not isinstance(model := known_model(scenario), Model):
        return f"The model {scenario.title} is a function with D = {scenario.dimension}."
    formula, details = definition(model)
    return f"{mark(formula)}, where {details}"


def described_model(scenario: Scenario, mark: Callable[[str], str] = str) -> str:
    """The same as a sentence that names the model."""
    opening = f"In {scenario.title}, " if isinstance(known_model(scenario), Model) else ""
    return opening + model_definition(scenario, mark)


def _named(spec: str, factors: dict[str, Any]) -> Scenario:
    if is_from_file(spec):
        return _users(spec.rpartition(":")[2], load_named(spec), factors)
    name = spec.lower().removesuffix("-correlated")
    if name not in CATALOGUE:
        raise ValueError(
            f"Unknown model {spec!r}. Give FILE.py:NAME, or a name from `rcls study --list`, with "
            "or without the suffix -correlated."
        )
    model = vary(CATALOGUE[name], factors) if factors else CATALOGUE[name]
    if name != spec.lower() and model.covariance is not None:
        raise ValueError(f"{spec} has a correlation of its own, so its design cannot be ar.")
    if name != spec.lower():
        require_integer("With -correlated, D", model.dimension, 1, maximum=MOST_COLUMNS)
    return model if name == spec.lower() else model.correlated()


def _users(name: str, code: UserCode, factors: dict[str, Any]) -> UserModel:
    model = UserModel(name, code, factors=dict(sorted(factors.items())))
    try:
        trial = model.draw(100, np.random.default_rng(0))
        trial.error(trial.basis)
    except Exception as error:
        raise ValueError(f"The model {model.title}, called as f(n, rng), failed: {error}") from None
    thing = model.load()
    known = thing.parameters if isinstance(thing, Model) else shape_of(trial.basis)
    return replace(model, known=known)
