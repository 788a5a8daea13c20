"""Computing one replicate of an earlier run again."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from simulations.execution.dispatch import Codes, one_round
from simulations.execution.runner import Runner
from simulations.execution.worker import Tasks
from simulations.study import Cell, Record, Results, Study


class _Reached(BaseException):
    """Unwinds the run, past the handlers that turn errors into verdicts."""


class _Retracer(Runner):
    """Answers from stored records until a study contains the wanted cell."""

    def __init__(self, seed: int, stored: dict[Cell, Record], wanted: Cell) -> None:
        super().__init__(seed)
        # Without fingerprints, since the user may have mended their code since.
        self.records = {c: replace(r, made_by="", measured_by="") for c, r in stored.items()}
        self.wanted = wanted

    def stored_replicates(self) -> int:
        return 1 + self.wanted.replicate

    def _blank_records(self, study: Study) -> tuple[Tasks, Codes]:
        return dict.fromkeys(study.cells(), Record()), super()._blank_records(study)[1]

    def run(self, study: Study) -> Results:
        first = self.wanted._replace(replicate=0)
        same_draw = [cell for cell in study.cells() if cell[1:4] == first[1:4]]
        if first in same_draw:
            raise _Reached(self._computed(study, first))
        # A later version may name the same work otherwise. It is then known by its numbers.
        stored = self.records[self.wanted].values
        for cell in same_draw if stored else ():
            record = self._computed(study, cell)
            shared = stored.keys() & record.values.keys()
            if shared and all(_is_close(stored[name], record.values[name]) for name in shared):
                raise _Reached(record)
        return super().run(study)

    def _computed(self, study: Study, cell: Cell) -> Record:
        cell, codes = cell._replace(replicate=self.wanted.replicate), self._blank_records(study)[1]
        alone = replace(study, isolated=True)
        (records,) = one_round(alone, {cell: Record()}, codes, self.seed, jobs=1)
        return records[cell]


def _is_close(old: Any, new: Any) -> bool:
    return np.shape(old) == np.shape(new) and np.allclose(old, new, rtol=1e-6, atol=0)


def replay(
    run: Callable[[Runner], object], seed: int, stored: dict[Cell, Record], cell: Cell
) -> Record | None:
    """Retrace `run` through its stored records, and compute only `cell`, with today's code.

    The result is None if the run no longer has such a cell.
    """
    try:
        run(_Retracer(seed, stored, cell))
    except _Reached as reached:
        return reached.args[0]
    return None
