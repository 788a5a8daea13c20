"""Computing one replicate of an earlier run again."""

from collections.abc import Callable

from simulations.runner import Runner
from simulations.study import Cell, Record, Results, Study


class _Reached(BaseException):
    """Unwinds the run, past the handlers that turn errors into verdicts."""


class _Retracer(Runner):
    """Answers from stored records until a study contains the wanted cell."""

    def __init__(self, seed: int, stored: dict[Cell, Record], wanted: Cell) -> None:
        super().__init__(seed)
        self.records, self.wanted = dict(stored), wanted

    def run(self, study: Study) -> Results:
        if self.wanted in study.cells():
            raise _Reached(self.compute_alone(study, self.wanted))
        return super().run(study)


def replay(
    run: Callable[[Runner], object], seed: int, stored: dict[Cell, Record], cell: Cell
) -> Record:
    """Retrace `run` through its stored records, and compute only `cell`, with today's code."""
    try:
        run(_Retracer(seed, stored, cell))
    except _Reached as reached:
        return reached.args[0]
    raise ValueError(f"The run's command no longer leads to the replicate {cell}.")
