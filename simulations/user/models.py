"""Finding a model by name, or in a user's file."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from simulations.models import named_models
from simulations.models.model import Model, Sample, Scenario
from simulations.user.code import UserCode
from simulations.user.estimators import seeded
from simulations.user.loading import load_named


@dataclass(frozen=True)
class UserModel(Scenario):
    """A `Model`, or a function ``f(n, rng)`` that returns X, y and a D×d basis."""

    name: str
    code: UserCode
    dimension: int = 0

    def draw(self, n: int, rng: np.random.Generator) -> Sample:
        """Draw n rows, and check their shapes."""
        thing = self.code.load()
        with seeded(int(rng.integers(2**32))):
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
        return Sample(X, y, A.T, thing)


def as_model(spec: str) -> Scenario:
    """Find a built-in model, or load ``FILE.py:NAME`` or ``MODULE:NAME``."""
    if ":" not in spec and not spec.endswith(".py"):
        models = named_models()
        if spec.lower() not in models:
            plain = ", ".join(name for name in models if not name.endswith("-correlated"))
            raise ValueError(
                f"Unknown model {spec!r}. Give FILE.py:NAME, or one of these, with or without "
                f"the suffix -correlated: {plain}."
            )
        return models[spec.lower()]
    model = UserModel(spec.rpartition(":")[2], load_named(spec)[1])
    try:
        trial = model.draw(100, np.random.default_rng(0))
        trial.error(trial.basis)
    except Exception as error:
        raise ValueError(f"The model {spec}, called as f(n, rng), failed: {error}") from None
    return replace(model, dimension=trial.X.shape[1])
