"""The seeded runner. Its numbers do not depend on how the work is split."""

import math
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from joblib import Parallel, delayed, effective_n_jobs
from joblib.parallel import LokyBackend, get_active_backend

from simulations.execution.journal import Journal, RefusedError
from simulations.execution.worker import Tasks, attach_to, compute
from simulations.study import Cell, Record, Results, Study
from simulations.user.code import capture, fingerprints

RECORD_BYTES = 1200  # a record in memory, with its share of the table written at the end
CHUNK_ROWS = 750_000  # a fraction of a second of work, so that workers finish together
CELL_ROWS = 5000  # the fixed cost of a cell, in rows
COPIES_OF_X = 5  # the draw, its temporaries, and the working copies of a typical estimator


class OutOfTimeError(Exception):
    """The study's deadline has passed."""


class Runner:
    """Runs studies. It reuses a record only for the code and parameters that made it.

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
        self.records: dict[Cell, Record] = {}
        # A hang or a dead worker may have been the machine's doing, so those are tried again.
        stored = journal.load() if journal else {}
        self._stored = {cell: record for cell, record in stored.items() if not record.halted}
        self._replayed: set[tuple[str, str, str]] = set()

    def run(self, study: Study) -> Results:
        """Compute the cells of `study` that this run does not have yet."""
        require_memory(study, self.jobs)
        blanks = self._blank_records(study)
        self._adopt_stored(study, blanks)
        done, missing = {}, {}
        for cell, blank in blanks.items():
            earlier = self.records.get(cell)
            if earlier is None or earlier.made_by != blank.made_by:
                missing[cell] = blank
            elif earlier.measured_by == blank.measured_by:
                done[cell] = earlier
            elif (whole := self._whole(cell)).basis is not None or whole.halted:
                missing[cell] = replace(
                    whole, values={}, failure="", halted=False, measured_by=blank.measured_by
                )
            else:
                done[cell] = earlier
        while missing and not (study.stop_on_halt and any(r.halted for r in done.values())):
            if time.monotonic() > study.deadline:
                raise OutOfTimeError
            self.on_progress(study.name, len(done), len(blanks))
            for records in self._compute(study, missing):
                if self.journal:
                    self._require_agreement(records, self.records)
                    self.journal.append(records)
                    records = {cell: replace(r, basis=None) for cell, r in records.items()}
                self.records |= records
                done |= records
                self.on_progress(study.name, len(done), len(blanks))
            missing = {cell: task for cell, task in missing.items() if cell not in done}
        return Results(study, {cell: done[cell] for cell in blanks if cell in done})

    def stored_replicates(self) -> int:
        """The number of replicates that an earlier attempt reached."""
        return 1 + max((cell.replicate for cell in self._stored), default=-1)

    def _whole(self, cell: Cell) -> Record:
        """A record with its basis. Where there is a journal, only that holds the bases."""
        return self.journal.whole(cell) if self.journal else self.records[cell]

    def _blank_records(self, study: Study) -> Tasks:
        """For each cell, the fingerprints that its record must have."""
        measuring = study.measures, study.timeout
        measures, *others = fingerprints(measuring, *study.models, *study.methods.values())
        blanks = {
            (model.label, name): Record(made_by=f"{self.seed}-{a}-{b}", measured_by=measures)
            for model, a in zip(study.models, others, strict=False)
            for name, b in zip(study.methods, others[len(study.models) :], strict=True)
        }
        return {cell: blanks[cell.model, cell.method] for cell in study.cells()}

    def _adopt_stored(self, study: Study, blanks: Tasks) -> None:
        """Trust an earlier attempt's records of the same code, once one of each kind replays."""
        stored = {cell: self._stored.pop(cell) for cell in blanks if cell in self._stored}
        stored = {c: record for c, record in stored.items() if record.made_by == blanks[c].made_by}
        probes = {}
        for cell, record in stored.items():
            kind = (cell.study, cell.model, cell.method)
            if kind not in self._replayed and not record.failure:
                self._replayed.add(kind)
                probes[cell] = blanks[cell]
        while probes:
            for records in self._compute(study, probes):
                self._require_agreement(records, stored)
                probes = {cell: task for cell, task in probes.items() if cell not in records}
        self.records |= stored

    def _require_agreement(self, records: dict[Cell, Record], stored: dict[Cell, Record]) -> None:
        """A folder names its results by their labels, so a label there can mean one thing only."""
        for cell in records.keys() & stored.keys():
            if not _agree(records[cell], self._whole(cell)):
                raise RefusedError(
                    f"The stored replicate {cell} now gives another result. Its code has changed "
                    "or does not repeat from a seed, or two models or methods share a name."
                )

    def _compute(self, study: Study, cells: Tasks) -> Iterator[dict[Cell, Record]]:
        """One round over the cells. It may leave some for the next."""
        workers = effective_n_jobs(self.jobs)
        # By value, since a worker may have imported an older version of the user's modules.
        parcel = capture(study, "The study") if workers > 1 or study.isolated else study
        awaited: Tasks = {}
        halted = False

        def tasks() -> Iterator[object]:
            for position, chunk in enumerate(_chunks(list(cells), workers)):
                if position and (halted or time.monotonic() > study.deadline):
                    return
                task = {cell: cells[cell] for cell in chunk}
                awaited.update(task)
                yield delayed(compute)(parcel, task, self.seed)

        try:
            if workers == 1 and study.isolated and _is_local():
                rounds = (_in_a_worker(task) for task in tasks())
            else:
                rounds = parallel(self.jobs, return_as="generator_unordered")(tasks())
            for records in rounds:
                halted |= study.stop_on_halt and any(r.halted for r in records.values())
                for cell in records:
                    del awaited[cell]
                yield records
        except BrokenExecutor:
            # Some worker died. Only a cell that also kills a worker by itself is to blame.
            for cell in list(awaited):
                record = self.compute_alone(study, cell, cells[cell])
                yield {cell: record}
                if record.halted and study.stop_on_halt:
                    return

    def compute_alone(self, study: Study, cell: Cell, blank: Record) -> Record:
        """Compute one cell afresh, with nothing else running."""
        with tempfile.TemporaryDirectory() as folder:
            log = Path(folder, "crash.log")
            log.touch()
            task = delayed(compute)(capture(study, "The study"), {cell: blank}, self.seed, str(log))
            try:
                return _in_a_worker(task)[cell]
            except BrokenExecutor:
                cause = "The process died: a crash or hang in compiled code, or lack of memory."
                return replace(blank, failure=log.read_text() + cause, halted=True)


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


def _chunks(cells: list[Cell], workers: int) -> list[list[Cell]]:
    """Deal the draws into chunks of about equal cost, keeping each draw's methods together."""
    draws = [list(group) for _, group in groupby(cells, lambda cell: cell[1:4])]
    draws.sort(key=lambda draw: (draw[0].n, draw[0].model))
    rounds = math.ceil(sum(cell.n + CELL_ROWS for cell in cells) / (workers * CHUNK_ROWS))
    count = min(len(draws), workers * rounds)
    return [[cell for draw in draws[i::count] for cell in draw] for i in range(count)]


def _agree(new: Record, old: Record) -> bool:
    ours, theirs = ({"basis": r.basis} if r.basis is not None else r.values for r in (new, old))
    return ours.keys() == theirs.keys() and all(
        np.shape(value) == np.shape(theirs[name])
        and np.allclose(value, theirs[name], rtol=1e-7, atol=1e-12)
        for name, value in ours.items()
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
