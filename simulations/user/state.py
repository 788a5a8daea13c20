"""What a user's module remembers between calls, and the global random generators."""

import itertools
import pickle
import random
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import CellType, FunctionType, ModuleType
from typing import Any

import numpy as np

LARGE = 10_000  # a table with more entries is taken to be constant, since reading it is slow
GENERATORS = np.random.Generator, np.random.RandomState, random.Random


def state_of(module: ModuleType) -> list[Any]:
    """A list that changes with the module's values, and those on its classes and functions."""
    state: list[Any] = []
    seen, waiting = set(), _attributes(module)
    for value in waiting:
        if isinstance(value, int | str | bytes):
            state.append(value)
        elif isinstance(value, float | np.generic | itertools.count):
            state.append(repr(value))
        elif isinstance(value, GENERATORS):
            state.append(pickle.dumps(value))
        elif isinstance(value, np.ndarray) and value.size <= LARGE:
            state.append(value.tobytes())
        elif id(value) not in seen:
            seen.add(id(value))
            parts = _parts(value, module.__name__)
            state.append((id(value), len(parts)))
            waiting += parts if len(parts) <= LARGE else []
    return state


def _attributes(thing: Any) -> list[Any]:
    return [
        value
        for name, value in getattr(thing, "__dict__", {}).items()
        if not name.startswith("__") and not isinstance(value, ModuleType)
    ]


def _parts(value: Any, module: str) -> list[Any]:
    if isinstance(value, dict):
        return list(value.values())
    if isinstance(value, list | tuple | set | deque):
        return list(value)
    if isinstance(value, CellType):
        with suppress(ValueError):  # it is empty
            return [value.cell_contents]
    if isinstance(value, FunctionType) and value.__module__ == module:
        return [*_attributes(value), *(value.__defaults__ or ()), *(value.__closure__ or ())]
    is_estimator = hasattr(type(value), "fit")
    return _attributes(value) if is_estimator or getattr(value, "__module__", "") == module else []


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed the global generators of NumPy, Python and a loaded PyTorch for a while."""
    numpy_state, python_state = np.random.get_state(), random.getstate()  # noqa: NPY002
    np.random.seed(seed)  # noqa: NPY002
    random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch_state = torch.get_rng_state()
        torch.manual_seed(seed)
    try:
        yield
    finally:
        if torch:
            torch.set_rng_state(torch_state)
        np.random.set_state(numpy_state)  # noqa: NPY002
        random.setstate(python_state)
