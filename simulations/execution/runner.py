"""The seeded runner. Its numbers do not depend on how the work is split."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from joblib.parallel import get_active_backend

from simulations.execution.dispatch import Codes, one_round
from simulations.execution.journal import Journal, RefusedError
from simulations.execution.memory import require_memory
from simulations.execution.worker import Tasks
from simulations.models.model import Scenario
from simulations.study import Cell, Record, Results, Study
from simulations.user.fingerprint import UserCode, contents

TRIALS = 5  # if so many first replicates all hang or crash their process, the rest are not tried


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
        self.models: dict[str, Scenario] = {}  # by label, all that it has drawn from
        self.codes: dict[str, UserCode] = {}  # the users' code that it has called
        self.earlier: dict[Cell, Record] = {}  # stored by an earlier attempt, for other code
        # A failure may have been the machine's doing, such as a lack of memory, so it is retried.
        stored = journal.load() if journal else {}
        self._stored = {cell: record for cell, record in stored.items() if not record.failure}
        self._replayed: set[tuple[str, str, int, str]] = set()

    def run(self, study: Study) -> Results:
        """Compute the cells of `study` that this run does not have yet."""
        require_memory(study, self.jobs)
        self.models |= {model.label: model for model in study.models}
        blanks, codes = self._blank_records(study)
        self._adopt_stored(study, blanks, codes)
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
            for records in self._round(study, missing, done, codes):
                if self.journal:
                    self._require_agreement(records, self.records)
                    self.journal.append(records)
                    records = {cell: replace(r, basis=None) for cell, r in records.items()}
                self.records |= records
                done |= records
                self.on_progress(study.name, len(done), len(blanks))
            missing = {cell: task for cell, task in missing.items() if cell not in done}
        return Results(study, {cell: done[cell] for cell in blanks if cell in done})

    def _round(self, study: Study, missing: Tasks, done: Tasks, codes: Codes) -> Iterator[Tasks]:
        tasks, given_up = _worth_trying(missing, done)
        yield given_up
        if tasks:
            yield from one_round(study, tasks, codes, self.seed, self.jobs)

    def stored_replicates(self) -> int:
        """The number of replicates that an earlier attempt reached."""
        return 1 + max((cell.replicate for cell in self._stored), default=-1)

    def _whole(self, cell: Cell) -> Record:
        """A record with its basis. Where there is a journal, only that holds the bases."""
        return self.journal.whole(cell) if self.journal else self.records[cell]

    def _blank_records(self, study: Study) -> tuple[Tasks, Codes]:
        """The fingerprints that each cell's record must have, and the code that it calls."""
        measuring = study.measures, study.timeout
        measures, *others = contents(measuring, *study.models, *study.methods.values())
        models, methods = others[: len(study.models)], others[len(study.models) :]
        blanks = {
            (model.label, name): Record(
                made_by=f"{self.seed}-{a.digest}-{b.digest}", measured_by=measures.digest
            )
            for model, a in zip(study.models, models, strict=True)
            for name, b in zip(study.methods, methods, strict=True)
        }
        self.codes |= {c.fingerprint: c for one in (measures, *others) for c in one.codes}
        shared = [code for one in (measures, *models) for code in one.codes]
        codes = {
            name: tuple(code for code in (*shared, *one.codes) if code.needs_own_process)
            for name, one in zip(study.methods, methods, strict=True)
        }
        return {cell: blanks[cell.model, cell.method] for cell in study.cells()}, codes

    def _adopt_stored(self, study: Study, blanks: Tasks, codes: Codes) -> None:
        """Trust an earlier attempt's records of the same code, once one of each kind replays."""
        stored = {cell: self._stored.pop(cell) for cell in blanks if cell in self._stored}
        self.earlier |= {c: one for c, one in stored.items() if one.makers != blanks[c].makers}
        stored = {c: record for c, record in stored.items() if record.made_by == blanks[c].made_by}
        probes = {}
        for cell in stored:
            kind = (cell.study, cell.model, cell.n, cell.method)
            if kind not in self._replayed:
                self._replayed.add(kind)
                probes[cell] = blanks[cell]
        while probes:
            for records in one_round(study, probes, codes, self.seed, self.jobs):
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


def _worth_trying(missing: Tasks, done: Tasks) -> tuple[Tasks, Tasks]:
    """The cells to compute next, and the records of those that are given up."""
    tasks, given_up = dict(missing), {}
    troubled = {cell._replace(replicate=0) for cell, record in done.items() if record.halted}
    for cell, blank in missing.items() if troubled else ():
        if cell.replicate >= TRIALS and cell._replace(replicate=0) in troubled:
            first: list[Any] = [done.get(cell._replace(replicate=r)) for r in range(TRIALS)]
            if all(record is None or record.halted for record in first):
                del tasks[cell]
            if all(record and record.halted for record in first):
                failure = (
                    f"Not tried, since the first {TRIALS} replicates ended so: {first[0].cause}"
                )
                given_up[cell] = replace(blank, failure=failure, halted=True)
    return tasks, given_up


def _agree(new: Record, old: Record) -> bool:
    ours, theirs = ({"basis": r.basis} if r.basis is not None else r.values for r in (new, old))
    return ours.keys() == theirs.keys() and all(
        np.shape(value) == np.shape(theirs[name])
        and np.allclose(value, theirs[name], rtol=1e-7, atol=1e-12)
        for name, value in ours.items()
        if name != "seconds"
    )
