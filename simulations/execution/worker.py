"""Computing cells, in whichever process they were sent to."""

import math
import threading
import time
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from itertools import groupby
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from simulations.measures import OfFit
from simulations.models.model import Sample
from simulations.study import Cell, Record, Study, draw_sample
from simulations.user.failures import NO_DRAW, kind_of

Tasks = dict[Cell, Record]  # each cell with its record so far: fingerprints, and perhaps a basis
REPORT_AFTER = 3.0  # seconds; then a chunk hands in what it has, so that it reaches the disk

# Seeds of global generators and BLAS limits belong to a process, so its threads take turns.
_one_at_a_time = threading.RLock()


def each_record(
    study: Study,
    cells: Tasks,
    seed: int,
    before_cell: Callable[[], None] = lambda: None,
) -> Iterator[tuple[Cell, Record]]:
    """Compute the cells, or as many as fit in `REPORT_AFTER`. Failures become records."""
    started, models = time.monotonic(), {model.label: model for model in study.models}
    # One BLAS thread, since the order of a threaded sum would change the last digits.
    with (
        _one_at_a_time,
        _thread_pools().limit(limits=1),
        warnings.catch_warnings(record=True) as caught,
    ):
        warnings.simplefilter("always")
        for (label, n, replicate), same_draw in groupby(cells, lambda cell: cell[1:4]):
            sample = None
            for cell in same_draw:
                record = cells[cell]
                try:
                    before_cell()
                    sample = sample or draw_sample(models[label], n, replicate, seed)
                    sample.X.flags.writeable = sample.y.flags.writeable = False
                    if record.basis is None:
                        caught.clear()
                        record = _fit(study.methods[cell.method], sample, record, caught)
                    record = _measured(study, cell, sample, record)
                except (Exception, SystemExit) as error:
                    halted = isinstance(error, MemoryError | ChildProcessError)
                    failure, kind = traceback.format_exc(), kind_of(error) if sample else NO_DRAW
                    record = replace(record, failure=failure, halted=halted, kind=kind)
                yield cell, record
                if record.halted:
                    return
            if time.monotonic() - started > REPORT_AFTER:
                return


def compute(study: Study, cells: Tasks, seed: int) -> dict[Cell, Record]:
    """The records of `each_record`, computed in this process."""
    return dict(each_record(study, cells, seed))


def _fit(method: Any, sample: Sample, blank: Record, caught: list[Any]) -> Record:
    start = time.perf_counter()
    output = method(sample)
    seconds = time.perf_counter() - start
    is_numbers = isinstance(output, Mapping)
    return Record(
        values=_finite(output) if is_numbers else {},
        basis=None if is_numbers else np.array(output, dtype=float, ndmin=2),
        seconds=seconds,
        warnings=tuple(dict.fromkeys(f"{w.category.__name__}: {w.message}" for w in caught)),
        made_by=blank.made_by,
        measured_by=blank.measured_by,
    )


def _measured(study: Study, cell: Cell, sample: Sample, record: Record) -> Record:
    """With the value of each measure, or else its traceback."""
    if record.basis is None:
        return record
    values: dict[str, Any] = {}
    faults = {}
    for name, measure in study.measures.items():
        asked = study.methods[cell.method] if isinstance(measure, OfFit) else np.array(record.basis)
        try:
            if (value := measure(asked, sample)) is not NotImplemented:
                values |= _finite({name: value})
        except (Exception, SystemExit):
            faults[name] = traceback.format_exc()
    if faults:
        sample.error(record.basis)  # raises if the fault lies in the method's answer
    return replace(record, values=values, faults=faults)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _finite(values: Any) -> dict[str, Any]:
    plain = {
        name: value if type(value) is float else np.asarray(value, dtype=float).tolist()
        for name, value in values.items()
    }
    for name, value in plain.items():
        if not (math.isfinite(value) if isinstance(value, float) else np.isfinite(value).all()):
            raise FloatingPointError(f"{name} is NaN or infinite")
    return plain
