"""Progress bars and tables in the terminal."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Column, Table
from rich.text import Text

from reports import formatting
from theory import Report, Result, Verdict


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


def show(report: Report, folder: Path) -> None:
    """Print the tables, the verdicts, what went wrong, and where the page is."""
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 180  # a log has no right margin
    for exhibit in report.exhibits:
        console.print(exhibit.title, style="bold")
        console.print(exhibit.text + "\n")
        for table in exhibit.tables:
            columns = (Column(name, overflow="fold") for name in table.header)
            grid = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
            for row in table.rows:
                grid.add_row(*map(formatting.cell, row))
            console.print(table.title)
            console.print(grid)
    if report.results:
        console.print(_verdicts(report, with_evidence=console.width >= 120))
    for result in report:
        if not result.as_expected:
            console.print(f"{result.id}: {result.verdict}", style="bold")
            details = [result.message or formatting.headline(result.outcome), result.reproduce]
            if result.outcome.failed_cell:
                details.append(
                    f'Its traceback: rcls replay {folder} "{result.outcome.failed_cell}"'
                )
            console.print("\n".join(filter(None, details)) + "\n", soft_wrap=True)
    for warning in report.warnings:
        console.print(f"Note: {warning}", style="yellow", soft_wrap=True)
    if report.failures:
        console.print(f"For a traceback: rcls replay {folder}", soft_wrap=True)
    if report.results:
        console.print(formatting.tally(report), style="bold")
    console.print(f"Report: {folder / 'index.html'}", soft_wrap=True)


def _verdicts(report: Report, with_evidence: bool) -> Table:
    controlled = report.results[0].control is not None
    names = ["id", "verdict", *["control"] * controlled]
    columns = [Column(name, no_wrap=True) for name in names] + [Column("evidence")] * with_evidence
    table = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for result in report:
        style = "yellow" if result.verdict is Verdict.INCONCLUSIVE else "bold red"
        row: list[Text | str] = [
            result.id,
            Text(formatting.verdict_label(result), "blue" if result.as_expected else style),
        ]
        row += [str(result.control.verdict)] if result.control else []
        row += [formatting.headline(result.outcome) or result.outcome.message] * with_evidence
        table.add_row(*row)
    return table
