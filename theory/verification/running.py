"""Running the checks on an estimator, and explaining what they find."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from rcls.validation import require_integer, require_positive
from simulations.execution.runner import OutOfTimeError, Runner
from simulations.models.families import FAMILIES, Case
from simulations.models.families import twin as make_twin
from simulations.study import ReplicateFailedError, draw_sample
from simulations.user.estimators import as_estimator, as_matrix, call
from theory.claim import Report, Result, evaluate
from theory.verdicts import Look
from theory.verification import contract, convergence, links, twins
from theory.verification.accuracy import accuracy_summary
from theory.verification.look import (
    LARGEST_N,
    EstimatorLook,
    after_pilot_fits,
)

CHECKS = (*contract.CHECKS, *links.CHECKS, *twins.CHECKS, *convergence.CHECKS)


def verify(
    estimator: Any,
    *,
    single_index: bool = False,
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
        instance with ``components_``; ``"FILE.py:NAME"``, ``"MODULE:NAME"`` or a built-in name.
    single_index : bool, default=False
        Declare that it finds one direction only.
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
    look = look_at(estimator, start, single_index, max_n, timeout)
    results, summaries, warnings = [], [], []
    for check in CHECKS:
        results.append(evaluate(check, look, among=len(CHECKS)))
        on_result(results[-1])
    if max_n is None and look.largest_n < LARGEST_N:
        warnings.append(
            f"Fits are slow, so the checks stop at N = {look.largest_n:,}. That limit depends on "
            f"this machine's speed; --max-n {look.largest_n} repeats the run anywhere."
        )
    with suppress(OutOfTimeError, ReplicateFailedError):  # the results have already said so
        summaries.append(accuracy_summary(look))
    title = f"Verification of {look.estimator.name}"
    return Report(title, look.runner.seed, results, summaries, warnings)


def look_at(
    estimator: Any, look: Look, single_index: bool, max_n: int | None, timeout: float
) -> EstimatorLook:
    """Check the user's options, take a copy of their code, and run the pilot fits."""
    require_positive("timeout", timeout)
    if max_n is not None:
        require_integer("max_n", max_n, 50)
    untried = EstimatorLook(
        **vars(look),
        estimator=as_estimator(estimator),
        single_index=single_index,
        timeout=timeout,
        largest_n=max_n or LARGEST_N,
    )
    return after_pilot_fits(untried, may_shrink=max_n is None)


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
    return make_twin(draw_sample(FAMILIES[family], n, replicate, seed), twin)


def fit(estimator: Any, case: Case, whole: bool = False) -> Any:
    """Call an estimator in this process, as `verify` does in its workers.

    Parameters
    ----------
    estimator : callable, class, instance or str
    case : Case
    whole : bool, default=False
        Return the fitted object.

    Returns
    -------
    ndarray of shape (D, d), unchecked
    """
    thing = as_estimator(estimator).load() if isinstance(estimator, str) else estimator
    result = call(thing, case.X, case.y, case.d, case.seed)
    return result.fitted if whole else as_matrix(result)
