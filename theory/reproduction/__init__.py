"""The experiments of both papers, beside what the papers print and say about them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from simulations.data.published import MissingDataError
from simulations.study import ReplicateFailedError
from theory.claim import Check, Report, evaluate
from theory.evidence import Evidence, Summary
from theory.reproduction import kdr, pictures, real_data, sweep
from theory.verdicts import Look, UndecidableError, Verdict

NO_CHARGE = (
    "A violation here means only that our reproduction does not show what the paper remarks. It "
    "is no charge against the paper, whose sample sizes and captions are missing from our copy."
)


@dataclass(frozen=True)
class Reproduction:
    """One figure or table: the functions that compute it, and what the paper says of it."""

    parts: Sequence[Callable[[Look], Iterable[Summary]]]
    remarks: Sequence[Check] = ()


REPRODUCTIONS = {
    "figure-1": Reproduction([pictures.figure_1], pictures.ON_FIGURE_1),
    "figure-2": Reproduction([pictures.figure_2], pictures.ON_FIGURE_2),
    "figure-3": Reproduction([sweep.figure_3], sweep.ON_FIGURE_3),
    "figure-4": Reproduction([pictures.figure_4]),
    "figure-5": Reproduction([sweep.figure_5a, real_data.figure_5b], sweep.ON_FIGURE_5),
    "table-2": Reproduction([real_data.table_2]),
    "kdr-tables": Reproduction([kdr.tables], kdr.ON_THE_TABLES),
    "kdr-data": Reproduction([kdr.bank_notes, kdr.evaporation]),
}


def choose(names: Sequence[str]) -> list[str]:
    """The named experiments in the papers' order; all of them if none is named."""
    wanted, known = {name.lower() for name in names}, ", ".join(REPRODUCTIONS)
    if unknown := sorted(wanted - set(REPRODUCTIONS)):
        raise ValueError(f"There is no experiment {unknown[0]!r}. They are: {known}.")
    return [name for name in REPRODUCTIONS if name in wanted or not wanted]


def reproduce(names: Sequence[str], look: Look) -> Report:
    """Run the experiments. What stops one becomes a result, and the others go on."""
    summaries: list[Summary] = []
    checks: list[Check] = []
    for name in names:
        missing = []
        for part in REPRODUCTIONS[name].parts:
            try:
                summaries += part(look)  # keeps what a generator gave before it stopped
            except MissingDataError as error:
                missing.append(str(error))
            except ReplicateFailedError as error:
                checks.append(Check(name, "The experiment ran", partial(_stop, error)))
                break
        checks += REPRODUCTIONS[name].remarks
        if missing:
            stop = partial(_stop, UndecidableError("\n".join(missing)))
            checks.append(Check(f"{name}.data", "The published data are at hand", stop))
    among = sum(len(one.remarks) for one in REPRODUCTIONS.values())
    results = [evaluate(check, look, among) for check in checks]
    violated = [result for result in results if result.verdict is Verdict.VIOLATED]
    reasons = [result.outcome.evidence.note for result in violated if result.as_expected]
    notes = [*reasons, NO_CHARGE] if violated else []
    return Report("The papers' experiments", look.runner.seed, results, summaries, notes)


def _stop(error: Exception, look: Look) -> Evidence:
    raise error
