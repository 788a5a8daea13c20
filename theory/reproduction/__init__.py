"""The experiments of both papers, beside what the papers print and say about them."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from simulations.study import ReplicateFailedError
from theory.claim import Exhibit, Report, Result
from theory.evidence import Evidence
from theory.reproduction import kdr, pictures, real_data, sweep
from theory.reproduction.parts import Part
from theory.verdicts import ERROR_BUDGET, Look, Outcome, Verdict, failure, judge

STATEMENTS = 16  # a bound on their number, among which the error budget is shared


def _figure_5(look: Look) -> Part:
    synthetic, real = sweep.best_j(look), real_data.sensitivity(look)
    exhibits, statements = (
        [*synthetic.exhibits, *real.exhibits],
        [*synthetic.statements, *real.statements],
    )
    return replace(real, exhibits=exhibits, statements=statements)


PARTS: dict[str, Callable[[Look], Part]] = {
    "figure-1": pictures.figure_1,
    "figure-2": pictures.figure_2,
    "figure-3": sweep.figure_3,
    "figure-4": pictures.figure_4,
    "figure-5": _figure_5,
    "table-2": real_data.table_2,
    "kdr-tables": kdr.tables,
    "kdr-data": kdr.data,
}


def choose(names: Sequence[str]) -> list[str]:
    """The named parts in the papers' order; all of them if none is named."""
    wanted = {name.lower() for name in names}
    if unknown := sorted(wanted - set(PARTS)):
        raise ValueError(f"There is no experiment {unknown[0]!r}. They are: {', '.join(PARTS)}.")
    return [name for name in PARTS if name in wanted or not wanted]


def reproduce(names: Sequence[str], look: Look) -> Report:
    """Run the parts. The replicates are fixed by the protocols, so there is one look."""
    results: list[Result] = []
    exhibits: list[Exhibit] = []

    def add(id: str, title: str, outcome: Outcome, expected: Verdict = Verdict.HOLDS) -> None:
        results.append(Result(id, title, outcome.verdict, expected, outcome, outcome.message))

    for name in names:
        try:
            part = PARTS[name](look)
        except ReplicateFailedError as error:
            add(name, "The experiment ran", failure(error, look.runner.seed))
            continue
        exhibits += part.exhibits
        for one in part.statements:
            add(
                one.id,
                one.title,
                judge(Evidence(one.findings), ERROR_BUDGET / STATEMENTS),
                one.expected,
            )
        if part.missing:
            add(
                f"{name}.data",
                "The published data are at hand",
                Outcome(Verdict.INCONCLUSIVE, message="\n".join(part.missing)),
            )
    return Report("The papers' experiments", look.runner.seed, results, exhibits)
