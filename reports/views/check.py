"""`rcls check`."""

from collections.abc import Sequence
from typing import Any

from reports.views.plan import OnResult, Plan
from simulations import Runner
from simulations.user.loading import load_named
from theory import Claim, Report, check
from theory.checking import select
from theory.claims import CLAIMS


def catalogue(spec: str | None) -> tuple[Sequence[Claim], dict[str, Any]]:
    """The built-in claims or a user's, with the hashes of their files."""
    if spec is None:
        return CLAIMS, {}
    thing, code = load_named(spec)
    claims = list(thing) if isinstance(thing, list | tuple) else [thing]
    if not claims or not all(isinstance(claim, Claim) for claim in claims):
        raise ValueError(f"{spec} is neither a theory.Claim nor a list of them.")
    if len({claim.id for claim in claims}) < len(claims):
        raise ValueError(f"Two claims in {spec} have the same id.")
    return claims, {"code of the claims": code.file_hashes}


def plan(patterns: list[str] | None, claims: str | None, profile: str) -> Plan:
    """The work that the arguments ask for."""
    chosen, fixed = catalogue(claims)

    def run(runner: Runner, on_result: OnResult) -> Report:
        return check(
            *patterns or (), claims=chosen, profile=profile, runner=runner, on_result=on_result
        )

    return Plan(
        run,
        fixed={"source of the claims": claims, **fixed},
        steps=len(select(patterns or (), chosen)),
    )
