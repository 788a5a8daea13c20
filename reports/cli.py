"""The command line. Heavy libraries load only once a command runs, so that --help is quick."""

import codecs
import os
import sys
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

from reports.invocation import command_line
from reports.spelling import spell_out

app = typer.Typer(
    help="Check the theory of sufficient dimension reduction by experiment.",
    epilog="Exit status: 0 all as expected, 1 a violation or error, 2 bad usage or input, "
    "3 nothing wrong but something inconclusive.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


class Effort(StrEnum):
    """The profiles."""

    quick = "quick"
    paper = "paper"


Profile = Annotated[Effort, typer.Option(help="quick, or the papers' sizes.")]
Seed = Annotated[int, typer.Option(min=0, help="The root of every random stream.")]
Jobs = Annotated[
    int | None,
    typer.Option(help="Worker processes; by default all cores. No number depends on it."),
]
Out = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="The run's folder; by default a new one in rcls-runs/."),
]
Resume = Annotated[bool, typer.Option("--resume", help="Continue or extend the run in --out.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.")
]
Timeout = Annotated[float | None, typer.Option(min=0.001, help="Seconds allowed for one fit.")]
Models = Annotated[
    list[str] | None,
    typer.Option(
        "--model",
        help="A name from `rcls study --list` or FILE.py:NAME, with factors in brackets, "
        "and ' as LABEL' if you like; repeatable.",
    ),
]
Sizes = Annotated[
    list[str] | None,
    typer.Option(help="Sample sizes: 200,400, or '40*D,160*D', or '100[D=5]' for one D."),
]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="List the grid, estimate its time, and stop.")
]
Replicates = Annotated[
    int | None, typer.Option(min=2, help="Draws of each scenario; by default 100.")
]
Width = Annotated[float, typer.Option(help="Of the figures, in inches.")]
Style = Annotated[str | None, typer.Option(help="A matplotlib style for them, by name or file.")]
EveryRow = Annotated[bool, typer.Option("--all", help="Print every row, and not the summary.")]
SingleIndex = Annotated[
    bool, typer.Option("--single-index", help="The estimator is meant to find one direction only.")
]
ESTIMATOR_HELP = "A built-in name such as rcls or sir, FILE.py:NAME, FILE.R:NAME or MODULE:NAME."
SETTINGS_HELP = "Settings go in brackets, and a label last: 'sir[n_slices=[5,10]] as Li (1991)'."


def _run(command: str, *common: Any, **arguments: Any) -> NoReturn:
    from simulations.execution.processes import start_fork_server

    start_fork_server("reports.folder")  # its imports then run beside the rest of ours
    from reports.running import run_command

    as_typed = partial(command_line, app, command)
    raise typer.Exit(run_command(command, as_typed, *common, **arguments))


@app.command()
def check(
    patterns: Annotated[
        list[str] | None, typer.Argument(help="Ids, their leading parts, or shell patterns.")
    ] = None,
    list_only: Annotated[bool, typer.Option("--list", help="Name the claims and stop.")] = False,
    claims: Annotated[
        str | None, typer.Option(metavar="FILE.py:NAME", help="Check your own claims instead.")
    ] = None,
    estimator: Annotated[
        str | None,
        typer.Option(help=f"Run the paper's five main results on it. {ESTIMATOR_HELP}"),
    ] = None,
    single_index: SingleIndex = False,
    timeout: Annotated[
        float, typer.Option(min=0.001, help="Seconds allowed for its fits on one draw.")
    ] = 60,
    every_row: EveryRow = False,
    profile: Profile = Effort.quick,
    seed: Seed = 0,
    jobs: Jobs = None,
    out: Out = None,
    resume: Resume = False,
    scheduler: Scheduler = None,
) -> None:
    """Test the papers' claims, each with a control, and write a report."""
    if list_only:
        from reports.running import list_claims

        raise typer.Exit(list_claims(patterns, claims, estimator))
    common = seed, jobs, out, resume, scheduler, profile
    tested = {"estimator": estimator, "single_index": single_index, "timeout": timeout}
    _run("check", *common, patterns=patterns, claims=claims, every_row=every_row, **tested)


@app.command()
def verify(
    estimator: Annotated[str, typer.Argument(help=ESTIMATOR_HELP)],
    smoke: Annotated[
        bool, typer.Option("--smoke", help="Only the contract, the twins and the bias: seconds.")
    ] = False,
    sparse: Annotated[
        bool, typer.Option("--sparse", help="Check what a method for D > N owes, instead.")
    ] = False,
    single_index: SingleIndex = False,
    families: Annotated[
        list[str] | None,
        typer.Option("--family", help="A model of your own for the heat map; repeatable."),
    ] = None,
    max_n: Annotated[
        int | None,
        typer.Option(
            min=50, help="The largest N; by default 128000, or less for a slow estimator."
        ),
    ] = None,
    timeout: Annotated[float, typer.Option(min=0.001, help="Seconds allowed for one fit.")] = 20,
    time_limit: Annotated[
        float | None, typer.Option(min=0, help="Seconds after which no more fits start.")
    ] = None,
    every_row: EveryRow = False,
    profile: Profile = Effort.quick,
    seed: Seed = 0,
    jobs: Jobs = None,
    out: Out = None,
    resume: Resume = False,
    scheduler: Scheduler = None,
) -> None:
    """Find out whether an estimator of the index space is right."""
    common = seed, jobs, out, resume, scheduler, profile
    limits = {"max_n": max_n, "timeout": timeout, "time_limit": time_limit, "every_row": every_row}
    _run(
        "verify",
        *common,
        estimator=estimator,
        smoke=smoke,
        sparse=sparse,
        single_index=single_index,
        families=families,
        **limits,
    )


@app.command()
def rates(
    estimators: Annotated[list[str], typer.Argument(help=f"{ESTIMATOR_HELP} {SETTINGS_HELP}")],
    models: Models = None,
    sizes: Sizes = None,
    replicates: Replicates = None,
    claims: Annotated[
        list[str] | None,
        typer.Option(
            "--claim",
            metavar="FACTOR=EXPONENT",
            help="An exponent to judge, such as D=1/2; repeatable. By default N=-1/2.",
        ),
    ] = None,
    against: Annotated[
        str | None,
        typer.Option(
            metavar="FORMULA",
            help="Plot against this too, such as 's*log(D)/N', and judge if the curves collapse.",
        ),
    ] = None,
    target: Annotated[
        float | None,
        typer.Option(metavar="ERROR", help="Give the N that reaches it, and the chance to do so."),
    ] = None,
    dry_run: DryRun = False,
    timeout: Timeout = None,
    width: Width = 6.0,
    style: Style = None,
    profile: Profile = Effort.quick,
    seed: Seed = 0,
    jobs: Jobs = None,
    out: Out = None,
    resume: Resume = False,
    scheduler: Scheduler = None,
) -> None:
    """Measure how fast estimators converge, in N and in any factor. By default on ratio."""
    common = seed, jobs, out, resume, scheduler, profile
    grid = {"estimators": estimators, "models": models, "sizes": sizes}
    effort = {"replicates": replicates, "timeout": timeout, "dry_run": dry_run}
    questions = {"claims": claims, "against": against, "target": target}
    _run("rates", *common, width=width, style=style, **grid, **effort, **questions)


@app.command()
def study(
    estimators: Annotated[
        list[str] | None,
        typer.Argument(help=f"{ESTIMATOR_HELP} {SETTINGS_HELP}"),
    ] = None,
    list_only: Annotated[
        bool, typer.Option("--list", help="Name the models, with their formulas, and stop.")
    ] = False,
    suite: Annotated[
        str | None,
        typer.Option(help="standard: add all our methods, and the ten benchmark models."),
    ] = None,
    models: Models = None,
    sizes: Sizes = None,
    replicates: Replicates = None,
    measures: Annotated[
        list[str] | None,
        typer.Option("--measure", help="A name or FILE.py:NAME; repeatable. By default frobenius."),
    ] = None,
    precision: Annotated[
        float | None, typer.Option(help="Add replicates until no standard error is larger.")
    ] = None,
    dry_run: DryRun = False,
    timeout: Timeout = None,
    width: Width = 6.0,
    style: Style = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    out: Out = None,
    resume: Resume = False,
    scheduler: Scheduler = None,
) -> None:
    """Compare methods over a grid of models, with tables and figures for a paper."""
    if list_only:
        from reports.running import list_catalogue

        raise typer.Exit(list_catalogue())
    common = seed, jobs, out, resume, scheduler, Effort.quick
    grid = {"estimators": estimators, "suite": suite, "models": models, "sizes": sizes}
    effort = {
        "replicates": replicates,
        "precision": precision,
        "timeout": timeout,
        "dry_run": dry_run,
    }
    _run("study", *common, measures=measures, width=width, style=style, **grid, **effort)


@app.command()
def reproduce(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            help="figure-1 ... figure-5, table-2, kdr-tables, kdr-data; by default all."
        ),
    ] = None,
    profile: Profile = Effort.quick,
    seed: Seed = 0,
    jobs: Jobs = None,
    out: Out = None,
    resume: Resume = False,
    scheduler: Scheduler = None,
) -> None:
    """Regenerate the papers' figures and tables, beside their printed numbers."""
    _run("reproduce", seed, jobs, out, resume, scheduler, profile, names=names)


@app.command()
def compare(
    file: Annotated[
        str,
        typer.Argument(help="A CSV, TSV or Excel file: at most 50,000 rows and 5 million cells."),
    ],
    target: Annotated[str, typer.Option(metavar="COLUMN", help="The column to predict.")],
    methods: Annotated[
        list[str] | None,
        typer.Option(
            "--method",
            help=f"{ESTIMATOR_HELP} Repeat it; by default seven of ours, or two if wide.",
        ),
    ] = None,
    splits: Annotated[
        int, typer.Option(min=2, help="Random splits into training and test rows.")
    ] = 20,
    log_target: Annotated[
        bool, typer.Option("--log-target", help="Fit the logarithm of the target.")
    ] = False,
    drop: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Leave out a column; repeatable.")
    ] = None,
    missing: Annotated[
        list[str] | None,
        typer.Option(metavar="VALUE", help="A code for a missing value; repeatable."),
    ] = None,
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Trust a column that looks wrong; repeatable."),
    ] = None,
    group: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Rows that share its value are never split apart."),
    ] = None,
    decimal: Annotated[
        str | None, typer.Option(help="The decimal mark: . (the default) or ,")
    ] = None,
    thousands: Annotated[
        str | None, typer.Option(help="The mark between thousands, if any.")
    ] = None,
    encoding: Annotated[str, typer.Option(help="The encoding of a text file.")] = "utf-8",
    sheet: Annotated[
        str | None, typer.Option(help="The sheet of a workbook; by default the first.")
    ] = None,
    timeout: Annotated[
        float | None, typer.Option(min=0.001, help="Seconds allowed for one method on one split.")
    ] = None,
    profile: Profile = Effort.quick,
    seed: Seed = 0,
    jobs: Jobs = None,
    out: Out = None,
    resume: Resume = False,
    scheduler: Scheduler = None,
) -> None:
    """Find out which reduction predicts a column of your table best."""
    common = seed, jobs, out, resume, scheduler, profile
    table = {"file": file, "sheet": sheet, "target": target, "drop": drop, "missing": missing}
    notation = {"decimal": decimal, "thousands": thousands, "encoding": encoding}
    protocol = {"methods": methods, "splits": splits, "log_target": log_target, "timeout": timeout}
    _run("compare", *common, **table, **notation, **protocol, keep=keep, group=group)


@app.command()
def report(
    folder: Annotated[Path, typer.Argument(help="The folder of a run.")],
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Render into a copy.")] = None,
    every_row: EveryRow = False,
) -> None:
    """Render a stored run again, computing nothing."""
    from reports.running import report_command

    raise typer.Exit(report_command(folder, out, every_row))


@app.command()
def replay(
    folder: Annotated[Path, typer.Argument(help="The folder of a run.")],
    replicate: Annotated[
        str | None,
        typer.Argument(help="STUDY/MODEL/N/REPLICATE/METHOD; by default the first failure."),
    ] = None,
) -> None:
    """Compute one replicate of a run again, and show its values or its traceback."""
    from reports.running import replay_command

    raise typer.Exit(replay_command(folder, replicate))


def main() -> None:
    """The entry point of the `rcls` command."""
    # Idle threads of BLAS would spin beside the workers, and Accelerate takes no limit once loaded.
    os.environ.update(OPENBLAS_NUM_THREADS="1", VECLIB_MAXIMUM_THREADS="1")
    codecs.register_error("spell out", spell_out)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="spell out")  # type: ignore[union-attr]
    app(prog_name="rcls", windows_expand_args=False)  # patterns name claims, and never files
