"""Running the checks on an estimator, and explaining what they find."""

import re
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from rcls.validation import require_integer, require_positive
from simulations.estimators import as_estimator, as_matrix, call
from simulations.families import FAMILIES, TWINS, Case
from simulations.families import twin as make_twin
from simulations.runner import OutOfTimeError, Runner
from simulations.study import ReplicateFailedError, draw_sample
from theory.claim import Report, Result
from theory.verdicts import ERROR_BUDGET, Look, Outcome, Verdict, decide
from theory.verification import contract, convergence, sight, twins
from theory.verification.accuracy import accuracy_exhibit
from theory.verification.subject import LARGEST_N, Check, Subject

CHECKS = (*contract.CHECKS, *sight.CHECKS, *twins.CHECKS, *convergence.CHECKS)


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
    subject = make_subject(estimator, single_index, max_n, timeout)
    look, results, exhibits, warnings = Look(runner or Runner(seed, jobs), profile), [], [], []
    if time_limit is not None:
        look.runner.deadline = time.monotonic() + time_limit
    for check in CHECKS:
        results.append(run_check(check, subject, look))
        on_result(results[-1])
    with suppress(OutOfTimeError, ReplicateFailedError):  # the results have already said so
        if max_n is None and (top := subject.largest_n(look)) < LARGEST_N:
            warnings.append(
                f"Fits are slow, so the checks stop at N = {top:,}. That limit depends on this "
                f"machine's speed; --max-n {top} repeats the run anywhere."
            )
        exhibits.append(accuracy_exhibit(subject, look))
    return Report(
        f"Verification of {subject.estimator.name}", look.runner.seed, results, exhibits, warnings
    )


def make_subject(estimator: Any, single_index: bool, max_n: int | None, timeout: float) -> Subject:
    """Check the user's options, and take a copy of their code."""
    require_positive("timeout", timeout)
    if max_n is not None:
        require_integer("max_n", max_n, 50)
    return Subject(as_estimator(estimator), single_index, max_n, timeout)


def run_check(check: Check, subject: Subject, look: Look) -> Result:
    """Reach a verdict on one check, and put a bad one into words."""
    # Half of the share, since a check may choose between two sample sizes.
    outcome = decide(partial(check.run, subject), look, ERROR_BUDGET / len(CHECKS) / 2)
    message, code = outcome.message, ""
    if outcome.verdict is Verdict.VIOLATED:
        finding = next(j.finding for j in outcome.findings if j.verdict is Verdict.VIOLATED)
        message = (
            f"{check.seen} ({finding.quantity} is {finding.estimate.value:.3g}, and should be at "
            f"most {finding.region.high:.3g}.) Usual causes: {check.cause}"
        )
        code = _code_for_violation(check, finding.quantity, subject, look)
    elif outcome.failed_cell:
        code = _code_for_failure(outcome, subject, look)
        if check.id.startswith("twin.") and outcome.failed_cell.endswith(check.twin):
            message += f" Usual causes: {check.cause}"
    return Result(
        check.id, check.title, outcome.verdict, Verdict.HOLDS, outcome, message, reproduce=code
    )


def _code_for_violation(check: Check, quantity: str, subject: Subject, look: Look) -> str:
    where = re.search(r" on (\S+) ", quantity)
    size = re.search(r"N = ([\d,]*\d)", quantity)
    n = int(size[1].replace(",", "")) if size else 1000
    family, twin = quantity.partition(":")[0], where[1] if where else check.twin
    return _code(subject, family, n, twin, 0, look.runner.seed, check.lines)


def _code_for_failure(outcome: Outcome, subject: Subject, look: Look) -> str:
    _, family, n, replicate, method = outcome.failed_cell.split("/")
    twin = method if method in TWINS else "means" if method == "contract" else "plain"
    lines = "print(fit(estimator, case))"
    return _code(subject, family, int(n), twin, int(replicate), look.runner.seed, lines)


def _code(
    subject: Subject, family: str, n: int, twin: str, replicate: int, seed: int, lines: str
) -> str:
    estimator = subject.estimator
    return (
        "from theory.verification import draw, fit\n"
        f"estimator = {repr(estimator.spec) if estimator.spec else estimator.name}\n"
        f"family, N, twin, seed = {family!r}, {n}, {twin!r}, {seed}\n"
        f"case = draw(family, N, twin, {replicate}, seed)\n{lines}"
    )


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
    thing = as_estimator(estimator).code.load() if isinstance(estimator, str) else estimator
    result = call(thing, case.X, case.y, case.d, case.seed)
    return result.fitted if whole else as_matrix(result)
