"""Running the checks on an estimator, and explaining what they find."""

import math
import re
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from joblib import effective_n_jobs

from rcls.validation import require_integer
from simulations.execution.processes import start_fork_server
from simulations.execution.runner import OutOfTimeError, Runner
from simulations.models.families import ALL_FAMILIES
from simulations.models.twins import Case
from simulations.models.twins import twin as make_twin
from simulations.study import LONGEST_TIMEOUT, Record, ReplicateFailedError, draw_sample
from simulations.user.estimators import as_estimator
from simulations.user.models import as_models
from theory.claim import Report, Result
from theory.verdicts import OUT_OF_TIME, Look, NotApplicableError, Verdict
from theory.verification import bias, offers
from theory.verification import sparse as sparse_checks
from theory.verification.accuracy import comparisons, map_summary
from theory.verification.assumptions import assumption_summary
from theory.verification.catalogue import assess, suite_for
from theory.verification.convergence import mirror_of
from theory.verification.look import (
    LARGEST_N,
    EstimatorLook,
    after_pilot_fits,
)


def verify(
    estimator: Any,
    *,
    smoke: bool = False,
    sparse: bool = False,
    single_index: bool = False,
    families: Sequence[Any] = (),
    max_n: int | None = None,
    timeout: float = 20.0,
    time_limit: float | None = None,
    profile: str = "quick",
    seed: int = 0,
    jobs: int | None = None,
    runner: Runner | None = None,
    on_result: Callable[[Result], None] = lambda result: None,
) -> Report:
    """Find out whether an estimator of the index space is right.

    Parameters
    ----------
    estimator : callable, class, instance or str
        A function ``f(X, y, d)`` that returns a D×d basis; a scikit-learn style class or
        instance with ``components_``; ``"FILE.py:NAME"``, ``"FILE.R:NAME"``, ``"MODULE:NAME"``
        or a built-in name.
    smoke : bool, default=False
        Check only the contract, the map, the twins and the bias, which takes seconds.
    sparse : bool, default=False
        Check what a method for D > N owes instead: the contract, its twins and the bound
        √(s log D / N). A smoke run leaves out the bound.
    single_index : bool, default=False
        Declare that it finds one direction only.
    families : sequence, optional
        Models of your own for the heat map, as a study takes them. They carry no verdict.
    max_n : int, optional
        The largest sample size. By default 128,000, or less once a fit takes a quarter second.
    timeout : float, default=20
        Seconds after which one fit counts as a hang.
    time_limit : float, optional
        Seconds after which no more fits start. What is open by then is inconclusive.
    profile : {"quick", "paper"}, default="quick"
        "paper" takes four times the replicates.
    seed : int, default=0
    jobs : int, optional
        By default, what ``joblib.parallel_config`` says, or else all cores.
    runner : Runner, optional
        Replaces `seed` and `jobs`.
    on_result : callable, optional
        Receives each result as it is reached.

    Returns
    -------
    Report
    """
    start = Look(runner or Runner(seed, jobs), profile)
    if time_limit is not None:
        start = replace(start, deadline=time.monotonic() + time_limit)
    own, earlier = as_models(families), dict(start.runner.records)
    if sparse and own:
        raise ValueError("The sparse checks have no heat map, and so take no families.")
    look = look_at(estimator, start, single_index, max_n, timeout, smoke, sparse)
    results, summaries = [], []
    for check in look.suite.checks:
        results.append(assess(check, look))
        on_result(results[-1])
    records = (one for cell, one in look.runner.records.items() if one is not earlier.get(cell))
    warnings = _warnings_of(list(records))
    if max_n is None and look.largest_n < (bias.TOP if smoke else LARGEST_N):
        warnings.append(
            f"Fits are slow, so the checks stop at N = {look.largest_n:,}, and the longest take "
            f"one family. That depends on this machine's speed; a run with "
            f"--max-n {look.largest_n} does not, and takes all."
        )
    warnings += _out_of_time(look, results)
    with suppress(OutOfTimeError, ReplicateFailedError):  # the results have already said so
        summaries.append(sparse_checks.map_summary(look) if sparse else map_summary(look))
        if not smoke and not sparse:
            summaries += [assumption_summary(look, own), *comparisons(look)]
    if smoke:
        left_out = ", ".join(check.id for check in look.left_out)
        others = "" if sparse else "the comparison with other methods, and "
        warnings.append(f"A smoke run leaves out {others}{left_out}.")
    title = f"{'Smoke test' if smoke else 'Verification'} of {look.estimator.name}"
    title += ", as a sparse method" * sparse
    return Report(title, look.runner.seed, results, summaries, warnings)


def _out_of_time(look: EstimatorLook, results: list[Result]) -> list[str]:
    """One note for all that the time limit has left open."""
    if not (left := [result.check for result in results if result.message == OUT_OF_TIME]):
        return []
    asked = sum(result.verdict is not Verdict.NOT_RUN for result in results)
    note = f"The time limit came with {asked - len(left)} of {asked} checks done."
    fits = [(cell.n, one.seconds) for cell, one in look.runner.records.items() if one.seconds]
    if fits := [fit for fit in fits if fit[0] <= look.map_n]:
        n = max(fits)[0]
        each = np.median([seconds for size, seconds in fits if size == n]) * look.map_n / n
        work = each * sum(getattr(check, "fits", 0) for check in left)
        note += f" The rest needs roughly {math.ceil(work / effective_n_jobs(look.runner.jobs))} s."
    if journal := look.runner.journal:
        return [f"{note} To go on, add: --out {journal.path.parent} --resume"]
    return [f"{note} To go on, call verify again with the same runner."]


def _warnings_of(records: list[Record]) -> list[str]:
    """The estimator's commonest warnings, of which those that differ in a number are one."""
    alike = defaultdict(list)
    for text in (text for record in records for text in record.warnings):
        alike[re.sub(r"\d+", "", text)].append(text)
    return [
        f"It warned {'once' if len(texts) == 1 else f'{len(texts):,} times'} in {len(records):,} "
        f"fits: {texts[0]}"
        for texts in sorted(alike.values(), key=len, reverse=True)[:5]
    ]


def look_at(
    estimator: Any,
    start: Look,
    single_index: bool,
    max_n: int | None,
    timeout: float,
    smoke: bool = False,
    sparse: bool = False,
) -> EstimatorLook:
    """Check the user's options, take a copy of their code, and run the pilot fits."""
    if not 0 < timeout <= LONGEST_TIMEOUT / 3:
        raise ValueError(f"timeout must be above 0 and at most {LONGEST_TIMEOUT // 3:,} seconds.")
    if max_n is not None and sparse:
        raise ValueError("The sparse checks have fixed sizes, of up to N = 4,000. Leave out max_n.")
    if max_n is not None:
        require_integer("max_n", max_n, 50)
    start_fork_server(__name__)  # or each worker would import the checks for itself
    untried = EstimatorLook(
        start.runner,
        start.profile,
        deadline=start.deadline,
        estimator=as_estimator(estimator),
        single_index=single_index,
        timeout=timeout,
        is_smoke=smoke,
        suite=suite_for(sparse),
        largest_n=max_n or (bias.TOP if smoke else LARGEST_N),
    )
    if sparse:
        return untried
    look = after_pilot_fits(untried, may_shrink=max_n is None)
    if not smoke:
        with suppress(OutOfTimeError, ReplicateFailedError, NotApplicableError):
            offers.probe(look)
    return look


def draw(family: str, n: int, twin: str = "plain", replicate: int = 0, seed: int = 0) -> Case:
    """The data of one fit of `verify`.

    Parameters
    ----------
    family, twin : str
        Names from the report.
    n, replicate : int
    seed : int, default=0
        The root seed of the run.

    Returns
    -------
    Case
        With ``X``, ``y``, ``d`` and ``error(rows)``.
    """
    if twin == "mirrored":
        sample = draw_sample(mirror_of(family), n, replicate, seed)
        return Case(sample.X, sample.y, len(sample.basis), sample.model.mixing, sample.seed)
    return make_twin(draw_sample(ALL_FAMILIES[family], n, replicate, seed), twin)
