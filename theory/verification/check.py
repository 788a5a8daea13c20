"""A check of an estimator, which explains what it finds and gives code that shows it again."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from simulations.models.families import FAMILIES
from simulations.models.twins import TWINS
from theory.claim import Check
from theory.verdicts import Outcome, Verdict


@dataclass(frozen=True, kw_only=True)
class EstimatorCheck(Check):
    """One question about an estimator. `run` takes an `EstimatorLook`.

    `symptom` and `causes` explain a violation, and `demonstration` ends the code that shows it,
    on the model, N and twin in the finding's `where`. `twin` may depend on the look.
    """

    symptom: str = ""
    causes: str = ""
    twin: str | Callable[[Any], str] = "plain"
    demonstration: str = (
        "print(case.error(fit(estimator, case).T))  # 0 is exact, 1 misses a direction"
    )

    def explain(self, outcome: Outcome, look: Any) -> tuple[str, str]:
        """Name the usual causes of a violation or failure, with code that repeats it."""
        causes = f" Usual causes: {self.causes}" if self.causes else ""
        if outcome.verdict is Verdict.VIOLATED:
            place = {"model": "monotone-1", "N": 1000, "twin": self._twin(look), "replicate": 0}
            finding = outcome.deciding.finding
            value, region = finding.estimate.value, finding.region
            limit = f"most {region.high:.3g}" if value > region.high else f"least {region.low:.3g}"
            evidence = f"({finding.quantity} is {value:.3g}, and should be at {limit}.)"
            broken = [j.finding.where for j in outcome.findings if j.verdict is Verdict.VIOLATED]
            advice = self._advice([where.get("model", "monotone-1") for where in broken])
            code = _code(look, place | {**finding.where}, self.demonstration)
            return f"{self.symptom} {evidence}{causes}{advice}", code
        if cell := outcome.failed_cell:
            twin = cell.method if cell.method in TWINS else self._twin(look)
            place = {"model": cell.model, "N": cell.n, "twin": twin, "replicate": cell.replicate}
            message = (
                f"It fails on {described(cell.model, twin, cell.n)} (root seed {look.runner.seed}) "
                f"with {look.runner.records[cell].cause.rstrip('.')}."
            )
            message += causes if self.id.startswith("twin.") and twin != "plain" else ""
            code = _code(look, place, "print(fit(estimator, case))") * (cell.model in FAMILIES)
            return message + self._advice([cell.model]), code
        return outcome.message, ""

    def _twin(self, look: Any) -> str:
        return self.twin if isinstance(self.twin, str) else self.twin(look)

    def _advice(self, families: list[str]) -> str:
        """The contract and the map try d = 1 first, so a first fault at d = 2 tells something."""
        is_basic = self.id.startswith(("contract.", "map.runs"))
        starts_at_two = is_basic and min(FAMILIES[name].d for name in families) == 2
        if starts_at_two or self.id == "map.several-directions":
            return " Only d ≥ 2 fails. If it is meant to find one direction, pass --single-index."
        return ""


def described(family: str, twin: str, n: int, preposition: str = "at") -> str:
    """Where something was measured, in words."""
    guise = "" if twin == "plain" else f" {TWINS[twin].wording},"
    return f"{family}{guise} {preposition} N = {n:,}"


def _code(look: Any, place: dict[str, Any], ending: str) -> str:
    estimator, family = look.estimator, place.get("family", place["model"])
    values = family, place["N"], place["twin"], look.runner.seed
    return (
        "from theory.verification import draw, fit\n"
        f"estimator = {repr(estimator.spec) if estimator.spec else estimator.name}\n"
        f"family, N, twin, seed = {', '.join(map(repr, values))}\n"
        f"case = draw(family, N, twin, {place['replicate']}, seed)\n{ending}"
    )
