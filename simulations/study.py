"""What a Monte Carlo study is, what it yields, and where its random numbers come from."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from rcls.subspace import Array
from simulations.models import Sample, Source

Method = Callable[[Sample], Mapping[str, Any]]  # named numbers, or lists of numbers


class Cell(NamedTuple):
    """One method on one draw."""

    study: str
    model: str
    n: int
    replicate: int
    method: str

    def __str__(self) -> str:
        return "/".join(map(str, self))


@dataclass(frozen=True)
class Record:
    """What came of a cell: values, or the traceback of a failure."""

    values: dict[str, Any] = field(default_factory=dict)
    seconds: float = 0.0
    failure: str = ""
    halted: bool = False  # it ran out of time, or took its process down

    @property
    def cause(self) -> str:
        """The last line of the traceback."""
        return self.failure.strip().rpartition("\n")[2]


@dataclass(frozen=True)
class Study:
    """Every method on every draw, for each model, size and replicate.

    Parameters
    ----------
    name : str
        Within one run, a cell of the same name is computed once.
    models : sequence of Source
    sizes : sequence of int
    replicates : int
    methods : mapping of str to callable
        Each maps a `Sample` to named numbers.
    isolated : bool, default=False
        Never run in the calling process: the code is a user's, and may crash it.
    timeout : float, optional
        Seconds allowed for one cell.
    stop_on_halt : bool, default=False
        Give up after a cell that hangs or kills its process.
    """

    name: str
    models: Sequence[Source]
    sizes: Sequence[int]
    replicates: int
    methods: Mapping[str, Method]
    isolated: bool = False
    timeout: float | None = None
    stop_on_halt: bool = False

    def cells(self) -> Iterator[Cell]:
        """All the cells, with those of one draw together."""
        for r, n, model, method in product(
            range(self.replicates), self.sizes, self.models, self.methods
        ):
            yield Cell(self.name, model.name, int(n), r, method)


class ReplicateFailedError(Exception):
    """A number was asked of a replicate that crashed or gave NaN."""

    def __init__(self, cell: Cell, record: Record, count: int) -> None:
        super().__init__(f"{count} replicate(s) failed. The first was {cell}: {record.cause}")
        self.cell, self.record = cell, record


@dataclass(frozen=True)
class Results:
    """The records of a study."""

    study: Study
    records: dict[Cell, Record]

    def grid(self, method: str | None = None, model: Source | None = None) -> list[list[Cell]]:
        """The cells of one method and model (by default the first), by replicate and size."""
        study = self.study
        method, model = method or next(iter(study.methods)), model or study.models[0]
        return [
            [Cell(study.name, model.name, int(n), r, method) for n in study.sizes]
            for r in range(study.replicates)
        ]

    def values(
        self, quantity: str, method: str | None = None, model: Source | None = None
    ) -> Array:
        """An array of shape (replicates, sizes, ...). A failed replicate raises an error."""
        grid = self.grid(method, model)
        cells = [cell for row in grid for cell in row]
        if any(cell not in self.records for cell in cells):  # the study was given up
            cells = [cell for cell, record in self.records.items() if record.halted]
        if failed := [cell for cell in cells if self.records[cell].failure]:
            raise ReplicateFailedError(failed[0], self.records[failed[0]], len(failed))
        return np.array([[self.records[cell].values[quantity] for cell in row] for row in grid])


def generator(seed: int, name: str, *counters: int) -> np.random.Generator:
    """The random stream that belongs to a root seed, a name and some counters."""
    words = np.frombuffer(hashlib.sha256(name.encode()).digest()[:16], "<u4").tolist()
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(*words, *counters)))


def draw_sample(model: Source, n: int, replicate: int, seed: int = 0) -> Sample:
    """The data of one replicate. They depend on the root seed, model, N and replicate alone.

    Parameters
    ----------
    model : Source
    n, replicate : int
    seed : int, default=0
        The root seed of the run.

    Returns
    -------
    Sample
    """
    rng = generator(seed, model.name, n, replicate)
    extra_seed = int(rng.integers(2**32))
    return replace(model.draw(n, rng), seed=extra_seed)
