"""Choosing claims from a catalogue, and running them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any

from simulations import Runner
from simulations.user.estimators import as_estimator
from theory.beside_rcls import beside_rcls
from theory.claim import Claim, Report, Result, evaluate
from theory.claims import CLAIMS
from theory.verdicts import Look, Verdict

NO_CHARGE = (
    "A violation here is a finding on this estimator, at the sizes that were run. It is no charge "
    "against the paper, whose theorems are about RCLS."
)


def matches(id: str, pattern: str) -> bool:
    """Whether a pattern names this id, or a leading part of it. The first word is optional."""
    names = id, id.partition(".")[2]
    return any(fnmatchcase(n, p) for n in names for p in (pattern.lower(), f"{pattern.lower()}.*"))


def select(
    patterns: Sequence[str], claims: Sequence[Claim] | None = None, estimator: Any = None
) -> list[Claim]:
    """The claims that match any pattern. With no pattern, all that can take the estimator."""
    claims = CLAIMS if claims is None else claims
    for pattern in patterns:
        if not any(matches(claim.id.lower(), pattern) for claim in claims):
            raise ValueError(f"No claim matches {pattern!r}. `rcls check --list` names them.")
    if patterns:
        return [c for c in claims if any(matches(c.id.lower(), p) for p in patterns)]
    if estimator is not None and not any(claim.needs for claim in claims):
        raise ValueError("None of these claims takes another estimator. Give them `needs`.")
    return [claim for claim in claims if claim.needs or estimator is None]


def check(
    *patterns: str,
    estimator: Any = None,
    claims: Sequence[Claim] | None = None,
    single_index: bool = False,
    timeout: float = 60.0,
    profile: str = "quick",
    seed: int = 0,
    jobs: int | None = None,
    runner: Runner | None = None,
    on_result: Callable[[Result], None] = lambda result: None,
) -> Report:
    """Test the papers' claims, each with its control.

    Parameters
    ----------
    *patterns : str
        Ids, their leading parts, or shell patterns. With none, every claim runs.
    estimator : callable, class, instance or str, optional
        Whatever `verify` takes. The paper's five main results are then run on it, and the
        report's one summary compares its errors with those of RCLS.
    claims : sequence of Claim, default: the built-in catalogue
        The error budget is shared among all of them, so that no verdict depends on the patterns.
    single_index : bool, default=False
        Declare that the estimator finds one direction only.
    timeout : float, default=60
        Seconds after which its fits on one draw count as a hang.
    profile : {"quick", "paper"}, default="quick"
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

    Examples
    --------
    >>> check("rcls.weyl.matrices", jobs=1)["rcls.weyl.matrices"].verdict
    <Verdict.HOLDS: 'holds'>
    """
    look, chosen = Look(runner or Runner(seed, jobs), profile), select(patterns, claims, estimator)
    title, among = "Claims checked by experiment", len(select((), claims))
    if estimator is not None:
        loaded = as_estimator(estimator)
        look = replace(look, estimator=loaded, single_index=single_index, timeout=timeout)
        chosen = [claim.about(loaded.name) for claim in chosen]
        title = f"Claims checked on {loaded.name}"
        among = max(sum(bool(claim.needs) for claim in select((), claims)), 1)
    summaries = [beside_rcls(look)] if look.estimator else []
    results = []
    for claim in chosen:
        results.append(evaluate(claim, look, among))
        on_result(results[-1])
    is_charged = look.estimator and any(result.verdict is Verdict.VIOLATED for result in results)
    return Report(title, look.runner.seed, results, summaries, [NO_CHARGE] if is_charged else [])
