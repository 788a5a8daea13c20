"""Choosing claims from a catalogue, and running them."""

from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase

from simulations import Runner
from theory.claim import Claim, Report, Result, evaluate
from theory.claims import CLAIMS
from theory.verdicts import Look


def matches(id: str, pattern: str) -> bool:
    """Whether a pattern names this id, or a leading part of it. The first word is optional."""
    names = id, id.partition(".")[2]
    return any(fnmatchcase(n, p) for n in names for p in (pattern.lower(), f"{pattern.lower()}.*"))


def select(patterns: Sequence[str], claims: Sequence[Claim] = CLAIMS) -> list[Claim]:
    """The claims that match any pattern; all of them if there is no pattern."""
    for pattern in patterns:
        if not any(matches(claim.id.lower(), pattern) for claim in claims):
            raise ValueError(f"No claim matches {pattern!r}. `rcls check --list` names them.")
    return [c for c in claims if not patterns or any(matches(c.id.lower(), p) for p in patterns)]


def check(
    *patterns: str,
    claims: Sequence[Claim] = CLAIMS,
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
    claims : sequence of Claim, default: the built-in catalogue
        The error budget is shared among all of them, so that no verdict depends on the patterns.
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
    look, results = Look(runner or Runner(seed, jobs), profile), []
    for claim in select(patterns, claims):
        results.append(evaluate(claim, look, among=len(claims)))
        on_result(results[-1])
    return Report("Claims checked by experiment", look.runner.seed, results)
