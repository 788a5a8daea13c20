"""Computing one replicate of an earlier run again."""

from collections.abc import Callable
from dataclasses import replace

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
        if self.wanted._replace(replicate=0) in study.cells():
            alone, codes = replace(study, isolated=True), self._blank_records(study)[1]
            (records,) = one_round(alone, {self.wanted: Record()}, codes, self.seed, jobs=1)
            raise _Reached(records[self.wanted])
        return super().run(study)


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
