"""Progress bars and tables in the terminal."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Column, Table
from rich.text import Text

from reports.document import Document
from reports.render import formatting
from simulations import Study
from theory import Result
from theory.verdicts import OUT_OF_TIME

FEW = 12  # results, which are listed even in a summary
SIGHTS = {
    "solves": "It solves",
    "weak": "It is weak on",
    "blind": "It is blind to",
    "failed": "It fails on",
    "refused": "It refuses",
}
UNITS = {"days": 86_400, "hours": 3600, "minutes": 60, "seconds": 1}
Grid = partial(Table, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)


@contextmanager
def progress(
    steps: int,
) -> Iterator[tuple[Callable[[str, int, int], None], Callable[[Result], None]]]:
    """Bars for the results and for the current study, with the callbacks that move them."""
    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    with Progress(
        *columns,
        TimeElapsedColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    ) as bars:
        results = bars.add_task("verdicts", total=steps, visible=steps > 0)
        study = bars.add_task("starting", total=1)

        def on_progress(name: str, done: int, total: int) -> None:
            if done == 0:
                bars.reset(study)
            bars.update(study, description=name, completed=done, total=total)

        yield on_progress, lambda result: bars.advance(results)


def show_grid(study: Study, seconds: float, workers: int) -> None:
    """Print what a study would run, and how long that would take."""
    console = Console(markup=False, highlight=False, emoji=False)
    grid = Grid(*(Column(name, overflow="fold") for name in ("model", "D", "sizes")))
    for model in study.models:
        sizes = "  ".join(f"{n:,}" for n in study.sizes_of[model.label])
        grid.add_row(model.title, f"{model.dimension:,}", sizes)
    console.print(grid)
    counts = len(study.scenarios), len(study.methods), study.replicates
    console.print(f"Methods: {', '.join(study.methods)}.")
    console.print(
        "{:,} scenarios × {:,} methods × {:,} replicates".format(*counts),
        f"= {math.prod(counts):,} fits.",
    )
    console.print(
        f"They would take about {_duration(seconds / workers)} with --jobs {workers}, judging by a "
        "few trial fits. Nothing was saved."
    )


def _duration(seconds: float) -> str:
    unit, length = next(one for one in UNITS.items() if seconds >= 2 * one[1] or one[1] == 1)
    return f"{formatting.number(seconds / length, 2)} {unit}"


def show(document: Document, folder: Path, every_row: bool = False) -> None:
    """Print the tables, the verdicts, what went wrong, and where the page is."""
    console, results = Console(markup=False, highlight=False, emoji=False), document["results"]
    is_brief = not every_row and len(results) > FEW and document["command"] in ("check", "verify")
    widest = console.width if console.is_terminal else 180  # a log has no right margin
    console.width = min(console.width, 80) if is_brief else widest
    for exhibit in formatting.opening(document):
        console.print(exhibit["headline"] + "\n", style="bold")
    (_summary if is_brief else _in_full)(console, document)
    surprises = list(filter(formatting.is_surprise, results))
    if late := [result["id"] for result in surprises if result["message"] == OUT_OF_TIME]:
        console.print(f"\nLeft open by the time limit: {', '.join(late)}.")
    for result in (result for result in surprises if result["id"] not in late):
        console.print(f"\n{result['id']}: {result['verdict']}", style="bold")
        console.print(formatting.explanation(result), soft_wrap=not is_brief)
        commands = [result["reproduce"]] if result["reproduce"] else []
        if cell := result["evidence"]["failed_replicate"]:
            commands.append(f'Its traceback: rcls replay {folder} "{cell}"')
        for command in commands:
            console.print(command, soft_wrap=True)
    console.print()
    for warning in document["warnings"]:
        console.print(f"Note: {warning}", style="yellow", soft_wrap=not is_brief)
    if document["failures"]:
        console.print(f"For a traceback: rcls replay {folder}", soft_wrap=True)
    if results:
        console.print(formatting.tally(document), style="bold")
    if is_brief:
        console.print(f"Every row: rcls report {folder} --all", soft_wrap=True)
    console.print(f"Report: {folder / 'index.html'}", soft_wrap=True)


def _summary(console: Console, document: Document) -> None:
    """What fits one screen."""
    for lesson in document.get("lessons", ()):
        console.print(Text.assemble((f"{lesson['topic']}. ", "bold"), lesson["sentence"]))
        if lesson["value"] is not None:
            console.print(f"  {formatting.number(lesson['value'])}: {lesson['caption']}")
    if errata := [
        r["claim"]["covers"][0]
        for r in document["results"]
        if r["claim"] and formatting.is_erratum(r)
    ]:
        console.print(Text.assemble(("Errata, each with a repair. ", "bold"), ", ".join(errata)))
    not_run = sum(result["verdict"] == "not_run" for result in document["results"])
    if not_run and document["command"] == "check":
        console.print(f"{not_run} claims take too long here, and need --profile paper.")
    if document["command"] == "verify":
        _of_an_estimator(console, document)
    elif not document.get("lessons"):
        for place, results in formatting.sections(document).items():
            expected = sum(not formatting.is_surprise(result) for result in results)
            console.print(f"{expected:>3} of {len(results):<3} as expected  {': '.join(place)}")


def _of_an_estimator(console: Console, document: Document) -> None:
    console.print(document["title"], style="bold")
    sights = [t["rows"] for e in document["exhibits"] for t in e["tables"] if t["name"] == "map"]
    groups: dict[str, list[str]] = {}
    for family, sight, *_ in sights[0] if sights else ():
        groups.setdefault(SIGHTS[sight], []).append(family)
    for result in document["results"]:
        if result["evidence"].get("is_refusal"):
            groups.setdefault("It refuses the data of", []).append(result["id"])
        if result["id"] == "bias" and result["verdict"] == "holds":
            console.print(result["evidence"]["note"])
    for words, names in groups.items():
        console.print(f"{words} {', '.join(names)}.")


def _in_full(console: Console, document: Document) -> None:
    for exhibit in formatting.shown(document):
        if exhibit["tables"]:
            console.print(exhibit["title"], style="bold")
            if exhibit["text"]:
                console.print(formatting.prose(exhibit["text"]) + "\n")
        for table in exhibit["tables"]:
            if table["title"] != exhibit["title"]:
                console.print(table["title"])
            for grid in _grids(table, console.width):
                console.print(grid)
            if table.get("tidy"):
                console.print(table["note"] + "\n")
    if document["results"]:
        console.print(_verdicts(document["results"], with_evidence=console.width >= 120))


def _grids(table: Document, room: int) -> Iterator[Table]:
    """A table of many methods comes in parts. A star marks what would be bold."""
    header, rows = table["header"], table["rows"]
    step = max((room - 32) // 17, 1) if formatting.has_scores(table) else len(header)
    for start in range(2, max(len(header), 3), step):
        shown = [*range(min(2, len(header))), *range(start, min(start + step, len(header)))]
        grid = Grid(*(Column(header[i], overflow="fold") for i in shown))
        for row in rows:
            grid.add_row(
                *(
                    formatting.cell(row[i]) + ("*" if formatting.is_best(row[i]) else "")
                    for i in shown
                )
            )
        yield grid


def _verdicts(results: list[Document], with_evidence: bool) -> Table:
    has_controls = any(result["control"] for result in results)
    names = ["id", "verdict", "control"] if has_controls else ["id", "verdict"]
    table = Grid(*(Column(name, no_wrap=True) for name in names))
    if with_evidence:
        table.add_column("evidence")
    for result in results:
        alarm = "yellow" if result["verdict"] == "inconclusive" else "bold red"
        label = Text(
            formatting.verdict_label(result), alarm if formatting.is_surprise(result) else "blue"
        )
        control = [formatting.control_label(result) if result["control"] else ""] * has_controls
        evidence = [formatting.headline(result)] if with_evidence else []
        table.add_row(result["id"], label, *control, *evidence)
    return table
