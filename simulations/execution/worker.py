"""Computing cells, in whichever process they were sent to."""

import faulthandler
import math
import os
import signal
import threading
import time
import traceback
import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from functools import cache
from itertools import groupby
from multiprocessing import current_process
from typing import Any

import numpy as np
import psutil
from threadpoolctl import ThreadpoolController

from simulations.models.model import Sample
from simulations.study import Cell, Method, Record, Study, draw_sample
from simulations.user.code import UserCode

Tasks = dict[Cell, Record]  # each cell with its record so far: fingerprints, and perhaps a basis
REPORT_AFTER = 3.0  # seconds; then a chunk hands in what it has, so that it reaches the disk

# Seeds of global generators and BLAS limits belong to a process, so its threads take turns.
_one_at_a_time = threading.RLock()


class Hang(BaseException):
    """A cell ran out of time. It is no `Exception`, so that a user's handler lets it pass."""


def compute(
    study: Study | UserCode, cells: Tasks, seed: int, crash_log: str = os.devnull
) -> dict[Cell, Record]:
    """Compute the cells, or as many as fit in `REPORT_AFTER`. Failures become records."""
    plan: Study = study.load() if isinstance(study, UserCode) else study
    started, records = time.monotonic(), {}
    models = {model.label: model for model in plan.models}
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
                    with (
                        _guard(plan, crash_log) if plan.timeout or plan.isolated else nullcontext()
                    ):
                        sample = sample or draw_sample(models[label], n, replicate, seed)
                        sample.X.flags.writeable = sample.y.flags.writeable = False
                        if record.basis is None:
                            caught.clear()
                            record = _fit(plan.methods[cell.method], sample, record, caught)
                        records[cell] = _measure(plan, sample, record)
                except (Exception, SystemExit):
                    records[cell] = replace(record, failure=traceback.format_exc())
                except Hang:
                    records[cell] = replace(record, failure=traceback.format_exc(), halted=True)
                    return records
            if time.monotonic() - started > REPORT_AFTER:
                break
    return records


def _fit(method: Method, sample: Sample, blank: Record, caught: list[Any]) -> Record:
    start = time.perf_counter()
    output = method(sample)
    seconds = time.perf_counter() - start
    said = tuple(dict.fromkeys(f"{one.category.__name__}: {one.message}" for one in caught))
    if isinstance(output, Mapping):
        return replace(blank, values=_finite(output), seconds=seconds, warnings=said)
    return replace(
        blank, basis=np.array(output, dtype=float, ndmin=2), seconds=seconds, warnings=said
    )


def _measure(study: Study, sample: Sample, record: Record) -> Record:
    if record.basis is None:
        return record
    values = {name: f(np.array(record.basis), sample) for name, f in study.measures.items()}
    return replace(record, values=_finite(values))


def attach_to(parent: int) -> None:
    """Leave Ctrl-C to the parent process, and end with it even if it is killed outright."""

    def watch() -> None:
        while psutil.pid_exists(parent) and os.getppid() == launcher:
            time.sleep(0.5)
        os._exit(1)

    launcher = os.getppid()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _finite(values: Any) -> dict[str, Any]:
    plain = {name: np.asarray(value, dtype=float).tolist() for name, value in values.items()}
    for name, value in plain.items():
        if not (math.isfinite(value) if isinstance(value, float) else np.isfinite(value).all()):
            raise FloatingPointError(f"{name} is NaN or infinite")
    return plain


@contextmanager
def _guard(study: Study, crash_log: str) -> Iterator[None]:
    """Interrupt a cell that overruns; if it is stuck in compiled code, end the worker."""

    def interrupt(*_: Any) -> None:
        raise Hang(f"no result after {study.timeout:g} s")

    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            if study.timeout and hasattr(signal, "setitimer"):
                stack.callback(
                    signal.signal, signal.SIGALRM, signal.signal(signal.SIGALRM, interrupt)
                )
                stack.callback(signal.setitimer, signal.ITIMER_REAL, 0)
                signal.setitimer(signal.ITIMER_REAL, study.timeout)
            if study.isolated and current_process().name.startswith("Loky"):
                log = stack.enter_context(open(crash_log, "w"))
                faulthandler.enable(log, all_threads=False)
                stack.callback(faulthandler.disable)
                if study.timeout:
                    faulthandler.dump_traceback_later(study.timeout + 2, exit=True, file=log)
                    stack.callback(faulthandler.cancel_dump_traceback_later)
        yield
