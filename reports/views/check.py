"""`rcls check`."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

from reports.views.plan import OnResult, Plan
from simulations import Runner
from simulations.user.estimators import BUILT_IN, as_estimators
from simulations.user.fingerprint import UserCode
from simulations.user.loading import load_named
from theory import Claim, Report, check
from theory.checking import select
from theory.claims import CLAIMS


def catalogue(spec: str | None) -> tuple[Sequence[Claim], UserCode | None]:
    """The built-in claims or a user's, with the code that they come from."""
    if spec is None:
        return CLAIMS, None
    code = load_named(spec)
    claims = _as_list(code.load())
    if not claims or not all(isinstance(claim, Claim) for claim in claims):
        raise ValueError(f"{spec} is neither a theory.Claim nor a list of them.")
    if len({claim.id for claim in claims}) < len(claims):
        raise ValueError(f"Two claims in {spec} have the same id.")
    return claims, code


def _as_list(thing: Any) -> list[Any]:
    return list(thing) if isinstance(thing, list | tuple) else [thing]


def plan(patterns: list[str] | None, claims: str | None, profile: str) -> Plan:
    """The work that the arguments ask for."""
    chosen, code = catalogue(claims)
    fixed = {"code of the claims": code.file_hashes} if code else {}

    def run(runner: Runner, on_result: OnResult) -> Report:
        with code.opened() if code else nullcontext(chosen) as thing:
            options: dict[str, Any] = {"profile": profile, "runner": runner, "on_result": on_result}
            return check(*patterns or (), claims=_as_list(thing), **options)

    return Plan(
        run,
        fixed={"source of the claims": claims, **fixed},
        steps=len(select(patterns or (), chosen)),
        methods=() if code else as_estimators(list(BUILT_IN)),
        is_catalogue=code is None,
    )
