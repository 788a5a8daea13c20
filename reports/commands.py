"""From the arguments of each command to a plan. Bad arguments raise ValueError, before any work."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from simulations.estimators import Estimator, as_estimator, as_estimators
from simulations.families import FAMILIES
from simulations.runner import Runner
from simulations.study import Study
from simulations.tables import read_table
from simulations.usercode import load_named
from simulations.usermodels import UserModel, as_model
from theory import Claim, Report, Result, check, verify
from theory.checking import select
from theory.claims import CLAIMS
from theory.comparison import DEFAULT_METHODS, Comparison
from theory.convergence import rates_report, rates_study
from theory.reproduction import choose, reproduce
from theory.verdicts import Look
from theory.verification import CHECKS
from theory.verification.subject import LARGEST_N

OnResult = Callable[[Result], None]


@dataclass(frozen=True)
class Plan:
    """The work of one command.

    `fixed` holds what may not change on resuming. `steps` counts the results to come, and
    `largest` is a study whose memory is checked beforehand.
    """

    run: Callable[[Runner, OnResult], Report]
    fixed: dict[str, Any] = field(default_factory=dict)
    steps: int = 0
    largest: Study | None = None


def catalogue(spec: str | None) -> tuple[Sequence[Claim], dict[str, Any]]:
    """The built-in claims or a user's, with the fingerprint of the latter."""
    if spec is None:
        return CLAIMS, {}
    thing, code = load_named(spec)
    claims = list(thing) if isinstance(thing, list | tuple) else [thing]
    if not claims or not all(isinstance(claim, Claim) for claim in claims):
        raise ValueError(f"{spec} is neither a theory.Claim nor a list of them.")
    if len({claim.id for claim in claims}) < len(claims):
        raise ValueError(f"Two claims in {spec} have the same id.")
    return claims, {"code of the claims": code.fingerprint}


def plan_check(patterns: list[str] | None, claims: str | None, profile: str) -> Plan:
    """`rcls check`."""
    chosen, fixed = catalogue(claims)

    def run(runner: Runner, on_result: OnResult) -> Report:
        return check(
            *patterns or (), claims=chosen, profile=profile, runner=runner, on_result=on_result
        )

    return Plan(run, {"source of the claims": claims, **fixed}, len(select(patterns or (), chosen)))


def plan_verify(estimator: str, **options: Any) -> Plan:
    """`rcls verify`."""
    loaded = as_estimator(estimator)

    def run(runner: Runner, on_result: OnResult) -> Report:
        return verify(loaded, runner=runner, on_result=on_result, **options)

    largest = rates_study([loaded], FAMILIES["monotone-1"], [options["max_n"] or LARGEST_N], 100)
    return Plan(run, {"estimator": loaded.name, **_code_of([loaded])}, len(CHECKS), largest)


def plan_rates(
    estimators: list[str],
    model: str,
    sizes: str | None,
    replicates: int,
    timeout: float | None,
    profile: str,
) -> Plan:
    """`rcls rates`."""
    if sizes is None:
        sizes = "1000,4000,16000" + (",64000" if profile == "paper" else "")
    try:
        grid = [float(size) for size in sizes.split(",") if size.strip()]
    except ValueError:
        grid = []
    if not grid or not all(n >= 3 and n.is_integer() for n in grid):
        raise ValueError(
            f"--sizes takes whole numbers from 3 on, such as 1000,4000, not {sizes!r}."
        )
    loaded, source = as_estimators(estimators), as_model(model)
    study = rates_study(loaded, source, [int(n) for n in grid], replicates, timeout)
    fixed = {"model": source.name, **_code_of(loaded)}
    if isinstance(source, UserModel):
        fixed["code of the model"] = source.code.fingerprint
    return Plan(lambda runner, _: rates_report(study, runner), fixed, largest=study)


def plan_reproduce(names: list[str] | None, profile: str) -> Plan:
    """`rcls reproduce`."""
    chosen = choose(names or ())
    return Plan(lambda runner, _: reproduce(chosen, Look(runner, profile)))


def plan_compare(
    file: str,
    target: str,
    methods: list[str] | None,
    splits: int,
    log_target: bool,
    timeout: float | None,
    profile: str,
    **reading: Any,
) -> Plan:
    """`rcls compare`."""
    table, estimators = (
        read_table(Path(file), target, **reading),
        as_estimators(methods or DEFAULT_METHODS),
    )
    comparison = Comparison.of(table, estimators, splits, log_target, timeout, profile)
    digest = hashlib.sha256(table.X.tobytes() + table.y.tobytes()).hexdigest()[:16]
    fixed = {"checksum of the data": digest, "--log-target": log_target, **_code_of(estimators)}
    return Plan(lambda runner, _: comparison.report(runner), fixed, largest=comparison.study)


def _code_of(estimators: Sequence[Estimator]) -> dict[str, Any]:
    return {f"code of the estimator {e.name}": e.code.fingerprint for e in estimators}


PLANS: dict[str, Callable[..., Plan]] = {
    "check": plan_check,
    "verify": plan_verify,
    "rates": plan_rates,
    "reproduce": plan_reproduce,
    "compare": plan_compare,
}
