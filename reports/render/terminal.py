"""Progress bars and tables in the terminal."""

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
from theory import Result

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


def show(document: Document, folder: Path) -> None:
    """Print the tables, the verdicts, what went wrong, and where the page is."""
    console, results = Console(markup=False, highlight=False, emoji=False), document["results"]
    if not console.is_terminal:
        console.width = 180  # a log has no right margin
    for exhibit in document["exhibits"]:
        if exhibit["tables"]:
            console.print(exhibit["title"], style="bold")
            console.print(formatting.prose(exhibit["text"]) + "\n")
        for table in exhibit["tables"]:
            console.print(table["title"])
            for grid in _grids(table, console.width):
                console.print(grid)
    if results:
        console.print(_verdicts(results, with_evidence=console.width >= 120))
    for result in filter(formatting.is_surprise, results):
        console.print(f"{result['id']}: {result['verdict']}", style="bold")
        details = [result["message"] or formatting.headline(result), result["reproduce"]]
        if cell := result["evidence"]["failed_replicate"]:
            details.append(f'Its traceback: rcls replay {folder} "{cell}"')
        console.print("\n".join(filter(None, details)) + "\n", soft_wrap=True)
    for warning in document["warnings"]:
        console.print(f"Note: {warning}", style="yellow", soft_wrap=True)
    if document["failures"]:
        console.print(f"For a traceback: rcls replay {folder}", soft_wrap=True)
    if results:
        console.print(formatting.tally(document), style="bold")
    console.print(f"Report: {folder / 'index.html'}", soft_wrap=True)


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
    names = ["id", "verdict", "control"] if results[0]["control"] else ["id", "verdict"]
    table = Grid(*(Column(name, no_wrap=True) for name in names))
    if with_evidence:
        table.add_column("evidence")
    for result in results:
        alarm = "yellow" if result["verdict"] == "inconclusive" else "bold red"
        label = Text(
            formatting.verdict_label(result), alarm if formatting.is_surprise(result) else "blue"
        )
        control = [str(result["control"]["verdict"])] if result["control"] else []
        evidence = [formatting.headline(result)] if with_evidence else []
        table.add_row(result["id"], label, *control, *evidence)
    return table
