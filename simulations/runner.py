"""The seeded runner. Its numbers do not depend on how the work is split."""

import math
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from joblib import Parallel, delayed, effective_n_jobs
from joblib.parallel import LokyBackend, get_active_backend

from simulations.journal import Journal, RefusedError
from simulations.study import Cell, Record, Results, Study
from simulations.worker import attach_to, compute

RECORD_BYTES = 1500  # a record in memory, with its share of the table written at the end
CHUNK_ROWS = 750_000  # a fraction of a second of work, so that workers finish together
CELL_ROWS = 5000  # the fixed cost of a cell, in rows
COPIES_OF_X = 5  # the draw, its temporaries, and the working copies of a typical estimator


class OutOfTimeError(Exception):
    """The run's time limit has passed."""


class Runner:
    """Runs studies, and keeps every record of one run.

    Parameters
    ----------
    seed : int, default=0
        The root of every random stream.
    jobs : int, optional
        Worker processes. By default, what ``joblib.parallel_config`` says, or else all cores.
    journal : Journal, optional
        Receives records as they finish, and supplies those of an earlier attempt.
    on_progress : callable, optional
        Called with a study's name, its finished cells and all its cells.

    Examples
    --------
    >>> from simulations.models import LINEAR
    >>> study = Study("demo", [LINEAR], [10, 20], 3, {"mean": lambda s: {"y": s.y.mean()}})
    >>> Runner(seed=1, jobs=1).run(study).values("y").shape
    (3, 2)
    """

    def __init__(
        self,
        seed: int = 0,
        jobs: int | None = None,
        journal: Journal | None = None,
        on_progress: Callable[[str, int, int], None] = lambda name, done, total: None,
    ) -> None:
        self.seed, self.journal, self.on_progress = seed, journal, on_progress
        self.jobs = jobs or get_active_backend()[1] or -1
        self.deadline = math.inf  # on the clock of time.monotonic
        self.records: dict[Cell, Record] = {}
        # A hang or a dead worker may have been the machine's doing, so those are tried again.
        stored = journal.load() if journal else {}
        self._stored = {cell: record for cell, record in stored.items() if not record.halted}
        self._replayed: set[tuple[str, str, str]] = set()

    def run(self, study: Study) -> Results:
        """Compute the cells of `study` that this run does not have yet."""
        require_memory(study, self.jobs)
        cells = list(study.cells())
        self._adopt_stored(study, cells)
        while missing := [cell for cell in cells if cell not in self.records]:
            if study.stop_on_halt and any(
                self.records[c].halted for c in cells if c in self.records
            ):
                break
            if time.monotonic() > self.deadline:
                raise OutOfTimeError
            done = len(cells) - len(missing)
            self.on_progress(study.name, done, len(cells))
            for records in self._compute(study, missing):
                if self.journal:
                    self.journal.append(records)
                self.records.update(records)
                done += len(records)
                self.on_progress(study.name, done, len(cells))
        return Results(study, {cell: self.records[cell] for cell in cells if cell in self.records})

    def _adopt_stored(self, study: Study, cells: list[Cell]) -> None:
        """Trust an earlier attempt's records once one for each model and method replays."""
        stored = [cell for cell in cells if cell in self._stored]
        probes = []
        for cell in stored:
            kind = (cell.study, cell.model, cell.method)
            if kind not in self._replayed and not self._stored[cell].failure:
                self._replayed.add(kind)
                probes.append(cell)
        while probes:
            for records in self._compute(study, list(probes)):
                for cell, record in records.items():
                    probes.remove(cell)
                    if not _agree(record, self._stored[cell]):
                        raise RefusedError(
                            f"Cannot resume: the stored replicate {cell} now gives another "
                            "result. The code has changed, or does not repeat from a seed."
                        )
        self.records.update({cell: self._stored.pop(cell) for cell in stored})

    def _compute(self, study: Study, cells: list[Cell]) -> Iterator[dict[Cell, Record]]:
        """One round over the cells. It may leave some for the next."""
        workers = effective_n_jobs(self.jobs)
        sent: list[Cell] = []
        finished: dict[Cell, Record] = {}
        halted = False

        def tasks() -> Iterator[object]:
            for chunk in _chunks(cells, workers):
                if sent and (halted or time.monotonic() > self.deadline):
                    return
                sent.extend(chunk)
                yield delayed(compute)(study, chunk, self.seed)

        try:
            if workers == 1 and study.isolated and _is_local():
                rounds = (_in_a_worker(task) for task in tasks())
            else:
                rounds = parallel(self.jobs, return_as="generator_unordered")(tasks())
            for records in rounds:
                halted |= study.stop_on_halt and any(r.halted for r in records.values())
                finished.update(records)
                yield records
        except BrokenExecutor:
            # Some worker died. Only a cell that also kills a worker by itself is to blame.
            for cell in [cell for cell in sent if cell not in finished]:
                record = self.compute_alone(study, cell)
                yield {cell: record}
                if record.halted and study.stop_on_halt:
                    return

    def compute_alone(self, study: Study, cell: Cell) -> Record:
        """Compute one cell afresh, with nothing else running."""
        with tempfile.TemporaryDirectory() as folder:
            log = Path(folder, "crash.log")
            log.touch()
            try:
                return _in_a_worker(delayed(compute)(study, [cell], self.seed, str(log)))[cell]
            except BrokenExecutor:
                cause = "The process died: a crash or hang in compiled code, or lack of memory."
                return Record(failure=log.read_text() + cause, halted=True)


def parallel(jobs: int, **options: Any) -> Parallel:
    """joblib's `Parallel`, with local workers that do not outlive this process."""
    if options.get("backend") == "loky" or _is_local():
        options |= {"initializer": attach_to, "initargs": (os.getpid(),)}
    return Parallel(jobs, **{"batch_size": 1, **options})


def _is_local() -> bool:
    return isinstance(get_active_backend()[0], LokyBackend)


def _in_a_worker(task: object) -> dict[Cell, Record]:
    # With n_jobs=1, joblib would use this process. Of these two workers, one stays idle.
    return parallel(2, backend="loky")([task])[0]


def _chunks(cells: list[Cell], workers: int) -> Iterator[list[Cell]]:
    """Deal the draws into chunks of about equal cost, keeping each draw's methods together."""
    draws = [list(group) for _, group in groupby(cells, lambda cell: cell[1:4])]
    draws.sort(key=lambda draw: (draw[0].n, draw[0].model))
    rounds = math.ceil(sum(cell.n + CELL_ROWS for cell in cells) / (workers * CHUNK_ROWS))
    count = min(len(draws), workers * rounds)
    return ([cell for draw in draws[i::count] for cell in draw] for i in range(count))


def _agree(new: Record, old: Record) -> bool:
    return new.values.keys() == old.values.keys() and all(
        np.shape(value) == np.shape(old.values[name])
        and np.allclose(value, old.values[name], rtol=1e-7, atol=1e-12)
        for name, value in new.values.items()
        if name != "seconds"
    )


def require_memory(study: Study, jobs: int) -> None:
    """Refuse a study whose estimated peak memory exceeds what is free."""
    draws = len(study.models) * len(study.sizes) * study.replicates
    needed = RECORD_BYTES * draws * len(study.methods)
    if type(get_active_backend()[0]).__name__ != "DaskDistributedBackend":
        D = max(model.dimension for model in study.models) + 1
        at_once = min(effective_n_jobs(jobs), draws)
        needed += at_once * 8 * COPIES_OF_X * D * (max(study.sizes) + 10 * D)
    if needed > (free := psutil.virtual_memory().available):
        raise RefusedError(
            f"This study needs about {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB "
            "is free. Use smaller sizes, fewer replicates or fewer jobs."
        )
