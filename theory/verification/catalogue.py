"""All the checks, and the rule that one fault is one finding."""

import re

from simulations.models.families import (
    ALL_FAMILIES,
    FAMILIES,
    MONOTONE,
    SPARSE_FAMILIES,
    SPARSE_MONOTONE,
    SPARSE_N,
)
from simulations.study import Record
from simulations.user.failures import NO_BASIS
from theory.claim import Check, Result, evaluate
from theory.verdicts import Outcome, Verdict
from theory.verification import (
    bias,
    contract,
    convergence,
    links,
    offers,
    reliability,
    sparse,
    twins,
)
from theory.verification.look import EstimatorLook, Suite

SMOKE = (*contract.CHECKS, *links.CHECKS, *twins.CHECKS, *bias.CHECKS)
CHECKS = (*SMOKE, *reliability.CHECKS, *convergence.CHECKS, *offers.CHECKS)
DENSE = Suite(CHECKS, SMOKE, links.RUNS, [*FAMILIES.values()], MONOTONE)
SPARSE = Suite(
    checks=(*contract.CHECKS, *sparse.CHECKS, sparse.BOUND),
    smoke=(*contract.CHECKS, *sparse.CHECKS),
    runs=sparse.SOLVES,
    families=[*SPARSE_FAMILIES.values()],
    monotone=SPARSE_MONOTONE,
    map_n=SPARSE_N,
)


def suite_for(is_sparse: bool) -> Suite:
    """That of one run."""
    return SPARSE if is_sparse else DENSE


def assess(check: Check, look: EstimatorLook) -> Result:
    """The result of a check, unless it only meets a fault that another check reports."""
    if check in look.left_out:
        message = "A smoke run leaves it out."
        return Result(check, Verdict.NOT_RUN, Outcome(Verdict.NOT_RUN), None, message)
    result = _evaluated(check, look)
    if owner := _owner(result, look):
        message = f"It is blocked by the fault that {owner.id} reports."
        return Result(check, Verdict.NOT_APPLICABLE, Outcome(Verdict.NOT_APPLICABLE), None, message)
    return result


def _evaluated(check: Check, look: EstimatorLook) -> Result:
    if check.id not in look.evaluated:
        look.evaluated[check.id] = evaluate(check, look, among=len(look.suite.checks))
    return look.evaluated[check.id]


def _owner(result: Result, look: EstimatorLook) -> Check | None:
    """The first check that shows the same fault, if that is not this one."""
    failure, runs = _failure(result, look), look.suite.runs
    of_the_basis = [*contract.CHECKS[:3], runs]  # their violations are answers that are no basis
    if failure and failure.kind != NO_BASIS:
        crash = _crash(result, look)
        checks = runs, *look.suite.checks
        alike = (c for c in checks if _crash(_evaluated(c, look), look) == crash)
    elif failure or (result.id == links.RUNS.id and result.verdict is Verdict.VIOLATED):
        families = _families(result)
        alike = (c for c in of_the_basis if families & _families(_evaluated(c, look)))
    elif result.id == "map.several-directions" and result.verdict is Verdict.VIOLATED:
        alike = (c for c in of_the_basis if _families(_evaluated(c, look)))
    else:
        return None
    owner = next(alike, result.check)
    return None if owner.id == result.id else owner


def _failure(result: Result, look: EstimatorLook) -> Record | None:
    return look.runner.records[cell] if (cell := result.outcome.failed_cell) else None


def _crash(result: Result, look: EstimatorLook) -> str:
    """The type of its error and the start of the message, before any number or array."""
    failure = _failure(result, look)
    return re.split(r"[\d(\[]", failure.cause)[0] if failure else ""


def _families(result: Result) -> set[str]:
    """Those on which a check failed or was violated. A model made from a family stands for any."""
    if cell := result.outcome.failed_cell:
        return {cell.model} if cell.model in ALL_FAMILIES else set(ALL_FAMILIES)
    broken = (one for one in result.outcome.findings if one.verdict is Verdict.VIOLATED)
    return {one.finding.where["model"] for one in broken}
