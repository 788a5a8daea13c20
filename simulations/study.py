"""A study is scenarios × methods × measures. Here is what it yields, and how it is seeded."""

import hashlib
import math
import re
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from rcls.subspace import Array
from simulations.measures import Measure, frobenius
from simulations.models.model import Sample, Scenario
from simulations.sizes import sizes_by_model
from simulations.user.fingerprint import contents
from simulations.user.models import as_model, as_models

LONGEST_TIMEOUT = 1_000_000  # seconds
Method = Callable[[Sample], Array | Mapping[str, Any]]


class Cell(NamedTuple):
    """One method on one draw, by their labels."""

    study: str
    model: str
    n: int
    replicate: int
    method: str

    def __str__(self) -> str:
        return "/".join(map(str, self))


@dataclass(frozen=True, slots=True)
class Record:
    """What came of a cell: values, or the traceback of a failure."""

    values: dict[str, Any] = field(default_factory=dict)
    seconds: float = 0.0
    failure: str = ""
    halted: bool = False  # it ran out of time or memory, or took its process down
    kind: str = ""  # of the failure, if it is a refusal, an answer that is no basis, or the model's
    basis: Any = None  # as rows
    warnings: Sequence[str] = ()
    faults: Mapping[str, str] = field(default_factory=dict)  # tracebacks, by the measure at fault
    made_by: str = ""  # the fingerprint of the seed, scenario and method
    measured_by: str = ""  # that of the measures and the time limit

    @property
    def makers(self) -> dict[str, str]:
        """The fingerprint of each thing that its numbers depend on."""
        _, model, method = (self.made_by or "--").split("-")
        return {"method": method, "model": model, "measure": self.measured_by}

    @property
    def cause(self) -> str:
        """Of its failure, if it has one."""
        return cause_of(self.failure) if self.failure else ""


def cause_of(traceback: str) -> str:
    """The type and message of an error: all that follows the traceback's last frame."""
    message = re.split(r'^  File ".*\n(?:  .*\n)*', traceback, flags=re.M)[-1]
    return textwrap.shorten(message, 300, placeholder=" …")


@dataclass(frozen=True, repr=False)
class Study:
    """Every method on every draw, for each model, size and replicate.

    Parameters
    ----------
    name : str
    models : sequence
        Each is a `Model`, a name from the catalogue, or a function ``f(n, rng)``.
    sizes : sequence of int or str
        Text may be a formula in a model's parameters, such as ``"40*D"``.
    replicates : int
    methods : mapping of str to callable
        Each maps a `Sample` to a basis, as rows, or else straight to named numbers.
    measures : mapping of str to callable, default: the Frobenius distance, as "error"
        Each maps a basis and the `Sample` to a number. Bases are stored, so a new measure
        needs no refit. One that fails is left without a value, and costs no other result.
    isolated : bool, default=False
        Never run in the calling process: the code is a user's, and may crash it.
    timeout : float, optional
        Seconds allowed for one cell.
    stop_on_halt : bool, default=False
        Give up after a cell that hangs or kills its process.
    deadline : float, optional
        The reading of `time.monotonic` after which no more cells start.
    """

    name: str
    models: Sequence[Scenario]
    sizes: Sequence[Any]
    replicates: int
    methods: Mapping[str, Method]
    measures: Mapping[str, Measure] = field(default_factory=lambda: {"error": frobenius})
    isolated: bool = False
    timeout: float | None = None
    stop_on_halt: bool = False
    deadline: float = math.inf

    def __repr__(self) -> str:
        counts = len(self.models), len(self.sizes), self.replicates, len(self.methods)
        return "Study({!r}: {} models × {} sizes × {} replicates × {} methods)".format(
            self.name, *counts
        )

    def __post_init__(self) -> None:
        object.__setattr__(self, "models", as_models(self.models))
        if self.timeout is not None and not 0 < self.timeout <= LONGEST_TIMEOUT:
            raise ValueError(f"timeout must be above 0 and at most {LONGEST_TIMEOUT:,} seconds.")
        first: dict[str, Scenario] = {}
        for model in self.models:
            namesake = first.setdefault(model.label, model)
            if namesake is not model and len({c.digest for c in contents(namesake, model)}) > 1:
                raise ValueError(
                    f"Two different models are called {model.label!r}. Give them names or "
                    "factors that differ."
                )

    @cached_property
    def sizes_of(self) -> dict[str, list[int]]:
        """The sizes of each model, by its label."""
        if any(isinstance(size, str) for size in self.sizes):
            return sizes_by_model(self.sizes, self.models)
        return {model.label: list(map(int, self.sizes)) for model in self.models}

    @property
    def scenarios(self) -> list[tuple[Scenario, int]]:
        """Each model with each of its sizes."""
        models = {model.label: model for model in self.models}
        return [(models[label], n) for label, sizes in self.sizes_of.items() for n in sizes]

    def cells(self) -> Iterator[Cell]:
        """All the cells, with those of one draw together."""
        places = [(label, n) for label, sizes in self.sizes_of.items() for n in sizes]
        for r, (label, n), name in product(range(self.replicates), places, self.methods):
            yield Cell(self.name, label, n, r, name)


class ReplicateFailedError(Exception):
    """A number was asked of a replicate that crashed or gave NaN."""

    def __init__(self, cell: Cell, record: Record, count: int) -> None:
        super().__init__(f"{count} of the replicates failed. The first was {cell}: {record.cause}")
        self.cell, self.record, self.count = cell, record, count


@dataclass(frozen=True, repr=False)
class Results:
    """The records of a study."""

    study: Study
    records: dict[Cell, Record]

    @cached_property
    def fits(self) -> Any:
        """A DataFrame with a row for each cell. Its `model` is the label, and it has no factors."""
        import pandas as pd  # workers never need it

        records = self.records.values()
        cells = pd.DataFrame(list(self.records), columns=Cell._fields)
        columns = {
            **cells.drop(columns="study").rename(columns={"n": "N"}),
            **pd.DataFrame([record.values for record in records]),
            "seconds": [record.seconds for record in records],
            "failure": [record.cause for record in records],
            "warnings": [len(record.warnings) for record in records],
        }
        return pd.DataFrame(columns)

    @property
    def frame(self) -> Any:
        """A DataFrame with a row for each cell, and a column for each factor and each measure.

        A factor with the name of another column, such as N, is called ``factor_N``.
        """
        import pandas as pd

        factors = {}
        for model in self.study.models:
            own = {f"factor_{k}" if k in self.fits else k: v for k, v in model.factors.items()}
            factors[model.label] = {
                "model": model.alias.name or model.name,
                **own,
                "D": model.dimension,
            }
        scenarios = pd.DataFrame.from_dict(factors, orient="index")
        rows = scenarios.loc[[cell.model for cell in self.records]].reset_index(drop=True)
        return pd.DataFrame({**rows, **self.fits.drop(columns="model")})

    def values(
        self, quantity: str, method: str | None = None, model: Scenario | None = None
    ) -> Array:
        """An array of shape (replicates, sizes, ...), by default for the first method and model.

        A failed replicate raises an error.
        """
        cells = list(self._cells(method, model))
        known = cells
        if any(cell not in self.records for cell in cells):  # the study was given up
            known = [cell for cell, record in self.records.items() if record.halted]
        if failed := [cell for cell in known if self.records[cell].failure]:
            raise ReplicateFailedError(failed[0], self.records[failed[0]], len(failed))
        if failed := [cell for cell in cells if quantity in self.records[cell].faults]:
            record = Record(failure=self.records[failed[0]].faults[quantity])
            raise ReplicateFailedError(failed[0], record, len(failed))
        replicates = self.study.replicates
        flat = np.array([self.records[cell].values[quantity] for cell in cells])
        return flat.reshape(replicates, len(cells) // replicates, *flat.shape[1:])

    def _cells(self, method: str | None, model: Scenario | None) -> Iterator[Cell]:
        study = self.study
        method = method or next(iter(study.methods))
        label = as_model(model or study.models[0]).label
        for r, n in product(range(study.replicates), study.sizes_of[label]):
            yield Cell(study.name, label, n, r, method)


def generator(seed: int, name: str, *counters: int) -> np.random.Generator:
    """The random stream that belongs to a root seed, a name and some counters."""
    words = np.frombuffer(hashlib.sha256(name.encode()).digest()[:16], "<u4").tolist()
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(*words, *counters)))


def draw_sample(model: Any, n: int, replicate: int, seed: int = 0) -> Sample:
    """The data of one replicate. They depend on the root seed, model, N and replicate alone.

    Parameters
    ----------
    model : Model, str or callable
    n, replicate : int
    seed : int, default=0
        The root seed of the run.

    Returns
    -------
    Sample
    """
    model = as_model(model)
    rng = generator(seed, model.label, n, replicate)
    extra_seed = int(rng.integers(2**32))
    return replace(model.draw(n, rng), seed=extra_seed)
