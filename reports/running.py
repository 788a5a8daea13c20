"""Carrying out a command: its folder, its workers, its output and its exit status."""

import os
import shutil
import sys
import tempfile
import textwrap
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from functools import wraps
from importlib import import_module
from pathlib import Path
from typing import Any

from joblib import effective_n_jobs, parallel_config

from reports import migration
from reports.document import Document, as_document
from reports.folder import (
    FEW_DRAWINGS,
    JOURNAL,
    drawings,
    environment,
    load,
    make_folder,
    render,
    store,
)
from reports.render import formatting, terminal
from reports.views import check
from reports.views.design import appendix
from reports.views.plan import Plan, software_of
from simulations.execution.dispatch import dask_client, in_background
from simulations.execution.journal import Journal, RefusedError, StorageError
from simulations.execution.memory import require_memory
from simulations.execution.replay import replay
from simulations.execution.runner import Runner
from simulations.grid import expected_seconds
from simulations.measures import MEASURES
from simulations.models import CATALOGUE
from simulations.models.factors import FACTORS, definition
from simulations.study import LONGEST_TIMEOUT
from simulations.user.estimators import BUILT_IN
from simulations.user.specs import without_label
from theory import Report, Result
from theory.checking import select


def _without_traceback(command: Callable[..., int]) -> Callable[..., int]:
    """Turn what a user can mend into one line and an exit status."""

    @wraps(command)
    def guarded(*args: Any, **kwargs: Any) -> int:
        try:
            return command(*args, **kwargs)
        except (ValueError, RefusedError, OSError) as error:
            print(f"Error: {error}", file=sys.stderr)
            return 1 if isinstance(error, StorageError | OSError) else 2

    return guarded


def _plan(command: str, arguments: dict[str, Any]) -> Plan:
    return import_module(f"reports.views.{command}").plan(**arguments)


def _with_earlier(command: str, arguments: dict[str, Any], folder: Path | None) -> dict[str, Any]:
    """Add the methods, models, sizes and measures of the run to resume, so that none is dropped."""
    earlier: dict[str, Any] = {}
    if folder and (folder / JOURNAL).is_file():
        with closing(Journal(folder / JOURNAL)) as journal:
            if (manifest := journal.manifest()).get("command") == command:
                earlier = migration.current_arguments(command, manifest["arguments"])
    for key in earlier.keys() & {"estimators", "models", "sizes", "measures", "claims"}:
        new = arguments[key] or ()
        labelled = {name: one for one in new if (name := without_label(one)[0]) != one}
        old = (labelled.get(without_label(one)[0], one) for one in earlier[key] or ())
        arguments[key] = list(dict.fromkeys([*old, *new]))
    for key in earlier.keys() & {"replicates", "against", "target"}:
        arguments[key] = earlier[key] if arguments[key] is None else arguments[key]
    return import_module(f"reports.views.{command}").with_defaults(arguments)


@_without_traceback
def run_command(
    command: str,
    as_typed: Callable[[dict[str, Any]], str],
    seed: int,
    jobs: int | None,
    out: Path | None,
    resume: bool,
    scheduler: str | None,
    profile: str,
    every_row: bool = False,
    dry_run: bool = False,
    **arguments: Any,
) -> int:
    """Run a command that simulates, and return its exit status.

    `as_typed` turns its arguments into the command line that repeats it.
    """
    if jobs is not None and jobs < 1 and jobs != -1:
        raise ValueError(f"--jobs must be at least 1, or -1 for all cores, not {jobs}.")
    for name in ("timeout", "time_limit"):
        if not 0 <= (arguments.get(name) or 0) <= LONGEST_TIMEOUT:
            option = name.replace("_", "-")
            raise ValueError(f"--{option} takes up to {LONGEST_TIMEOUT:,} seconds.")
    arguments["profile"] = str(profile)
    if command in ("study", "rates"):
        arguments = _with_earlier(command, arguments, out if resume else None)
    plan = _plan(command, arguments)
    fixed = {"command": command, "seed": seed, "profile": arguments["profile"]}
    with _cluster(scheduler) if scheduler else nullcontext():
        if plan.largest:
            require_memory(plan.largest, jobs or -1)
        if plan.largest and dry_run:
            seconds = expected_seconds(plan.largest, Runner(seed, jobs=1))
            terminal.show_grid(plan.largest, seconds, effective_n_jobs(jobs or -1))
            return 0
        folder = make_folder(out, resume, command)
        with closing(Journal(folder / JOURNAL)) as journal:
            journal.agree(
                {**fixed, **environment(), **plan.fixed},
                {"arguments": arguments, "directory": os.getcwd()},
            )
            try:
                stated = fixed | {"repeat": as_typed(arguments | {"seed": seed})}
                document = _carry_out(plan, Runner(seed, jobs, journal), folder, stated)
            except KeyboardInterrupt:
                print(f"Interrupted. To go on, add: --out {folder} --resume", file=sys.stderr)
                return 130
    terminal.show(document, folder, every_row)
    return formatting.status(document)


def _carry_out(plan: Plan, runner: Runner, folder: Path, stated: Document) -> Document:
    """Each result is drawn as soon as it is reached, which fills the gaps between the studies."""
    jobs, started = -1 if dask_client() else runner.jobs, {}
    with (
        terminal.progress(plan.steps) as (runner.on_progress, advance),
        in_background(jobs if plan.steps > FEW_DRAWINGS else 1) as start,
    ):

        def on_result(result: Result) -> None:
            advance(result)
            for key, task in drawings(as_document(Report("", 0, [result]), plan, {})).items():
                if key not in started:
                    started[key] = start(task)

        report = plan.run(runner, on_result)
        runner.on_progress("writing the report", 0, 1)
        if not plan.print_options:  # a study states them in its own paragraph
            stated = stated | appendix(runner.models.values(), plan.methods)
        document = as_document(report, plan, stated | {"versions": software_of(runner)})
        store(folder, document, runner.records)
        render(folder, document, jobs, started)
    return document


@_without_traceback
def report_command(folder: Path, out: Path | None, every_row: bool) -> int:
    """Render a stored run again, in its folder or in a copy, and return the run's exit status."""
    document = load(folder)
    if out is not None and out.resolve() != folder.resolve():
        if out.exists() and (out.is_file() or any(out.iterdir())):
            raise ValueError(f"{out} is not empty. Choose another --out.")
        files = [path.relative_to(folder) for path in folder.rglob("*") if path.is_file()]
        for file in files:  # not copytree, which would pass on a read-only mode
            (out / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(folder / file, out / file)
    render(out or folder, document)
    terminal.show(document, out or folder, every_row)
    return formatting.status(document)


@contextmanager
def _cluster(address: str) -> Iterator[None]:
    try:
        from distributed import Client
    except ImportError:
        raise ValueError(
            '--scheduler needs Dask. In the clone, run: pip install ".[cluster]"'
        ) from None
    try:
        client = Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise ValueError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    with client, parallel_config(backend="dask"):
        if not client.nthreads():
            print("Waiting for the first Dask worker.", file=sys.stderr)
            client.wait_for_workers(1)
        yield


@_without_traceback
def list_claims(patterns: list[str] | None, claims: str | None, estimator: str | None) -> int:
    """Print one line for each claim."""
    chosen = select(patterns or (), check.catalogue(claims)[0], estimator)
    width = max(len(claim.id) for claim in chosen)
    for claim in chosen:
        print(f"{claim.id:<{width}}  {claim.title}")
    return 0


def list_catalogue() -> int:
    """Print the models with their formulas, and what else a study may name."""
    for name, model in CATALOGUE.items():
        formula, details = definition(model)
        print(textwrap.fill(f"{name}: {formula}, where {details}", 100, subsequent_indent="    "))
    print(
        textwrap.fill(
            f"\nFactors, as in 'linear[D=[5,10],design=ar(0.5)]': {FACTORS}.",
            100,
            replace_whitespace=False,
        )
    )
    print(f"Methods: {', '.join(BUILT_IN)}.\nMeasures: {', '.join(MEASURES)}.")
    return 0


@_without_traceback
def replay_command(folder: Path, name: str | None) -> int:
    """Compute one replicate again. The status is 1 if it fails."""
    if not (folder / JOURNAL).is_file():
        raise ValueError(f"{folder} is not the folder of a run: it has no {JOURNAL}.")
    with tempfile.TemporaryDirectory() as copy:  # SQLite would write, and the run may be read-only
        for file in folder.glob(f"{JOURNAL}*"):
            shutil.copyfile(file, Path(copy, file.name))
        with closing(Journal(Path(copy, JOURNAL))) as journal:
            manifest, stored = journal.manifest(), journal.load()
    cells = sorted(
        c
        for c, record in stored.items()
        if (str(c) == name if name else record.failure or record.faults)
    )
    if not cells:
        raise ValueError(
            f"The run has no replicate {name}." if name else "No replicate failed in this run."
        )
    if os.path.isdir(manifest["directory"]):
        os.chdir(manifest["directory"])  # the arguments name files relative to it
    cell, seed, arguments = cells[0], manifest["seed"], manifest["arguments"]
    arguments = migration.current_arguments(manifest["command"], arguments)
    try:
        plan = _plan(manifest["command"], arguments)
        record = replay(lambda runner: plan.run(runner, lambda _: None), seed, stored, cell)
    except ValueError as error:  # a file of the run has gone, or is now refused
        record = None
        print(error, file=sys.stderr)
    if record is None:
        record = stored[cell]
        print("The run's command no longer leads to this replicate. This is its stored result.")
    print(f"Replicate {cell}, root seed {seed}:")
    print(record.failure or "\n".join(f"{name} = {value}" for name, value in record.values.items()))
    for measure, fault in record.faults.items():
        print(f"The measure {measure} failed:\n{fault}")
    return 1 if record.failure or record.faults else 0
