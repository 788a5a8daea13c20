"""`rcls check`."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

from reports.views import beside_rcls
from reports.views.lessons import lessons_of, lessons_on_an_estimator
from reports.views.plan import OnResult, Plan, code_of
from simulations import Runner
from simulations.user.estimators import BUILT_IN, as_estimator, as_estimators
from simulations.user.fingerprint import UserCode
from simulations.user.loading import load_named
from theory import Claim, Report, check
from theory.checking import select
from theory.claims import CLAIMS
from theory.kit.draws import as_list


def catalogue(spec: str | None) -> tuple[Sequence[Claim], UserCode | None]:
    """The built-in claims or a user's, with the code that they come from."""
    if spec is None:
        return CLAIMS, None
    code = load_named(spec)
    claims = as_list(code.load())
    if not claims or not all(isinstance(claim, Claim) for claim in claims):
        raise ValueError(f"{spec} is neither a theory.Claim nor a list of them.")
    if len({claim.id for claim in claims}) < len(claims):
        raise ValueError(f"Two claims in {spec} have the same id.")
    return claims, code


def plan(
    patterns: list[str] | None, claims: str | None, estimator: str | None = None, **options: Any
) -> Plan:
    """The work that the arguments ask for."""
    chosen, code = catalogue(claims)
    tested = [as_estimator(estimator)] if estimator is not None else []
    if options.get("single_index") and not tested:
        raise ValueError("--single-index describes an --estimator, and none is given.")
    fixed = {"source of the claims": claims, "estimator": estimator, **code_of(tested)}
    fixed |= {"code of the claims": code.file_hashes} if code else {}
    options |= {"estimator": tested[0]} if tested else {}

    def run(runner: Runner, on_result: OnResult) -> Report:
        with code.opened() if code else nullcontext(chosen) as thing:
            given: Any = {"claims": as_list(thing), "runner": runner, "on_result": on_result}
            return check(*patterns or (), **given, **options)

    ours = as_estimators(["rcls"] if tested else [] if code else list(BUILT_IN))
    return Plan(
        run,
        beside_rcls.describe,
        fixed,
        steps=len(select(patterns or (), chosen, estimator)),
        methods=[*tested, *ours],
        is_catalogue=code is None,
        lessons=None if code else lessons_on_an_estimator if tested else lessons_of,
    )
