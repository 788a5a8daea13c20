"""A check of an estimator, which explains what it finds and gives code that shows it again."""

from dataclasses import dataclass
from typing import Any

from simulations.models.families import TWINS
from theory.claim import Check
from theory.verdicts import Outcome, Verdict


@dataclass(frozen=True, kw_only=True)
class EstimatorCheck(Check):
    """One question about an estimator. `run` takes an `EstimatorLook`.

    `symptom` and `causes` explain a violation, and `demonstration` ends the code that shows it,
    on the model, N and twin in the finding's `where`.
    """

    symptom: str = ""
    causes: str = ""
    twin: str = "plain"
    demonstration: str = (
        "print(case.error(fit(estimator, case).T))  # 0 is exact, 1 misses a direction"
    )

    def explain(self, outcome: Outcome, look: Any) -> tuple[str, str]:
        """Name the usual causes of a violation or failure, with code that repeats it."""
        message, causes = outcome.message, f" Usual causes: {self.causes}"
        place = {"model": "monotone-1", "N": 1000, "twin": self.twin, "replicate": 0}
        if outcome.verdict is Verdict.VIOLATED:
            finding = next(j.finding for j in outcome.findings if j.verdict is Verdict.VIOLATED)
            value, region = finding.estimate.value, finding.region
            limit = f"most {region.high:.3g}" if value > region.high else f"least {region.low:.3g}"
            message = (
                f"{self.symptom} ({finding.quantity} is {value:.3g}, and should be at {limit}.)"
            )
            return message + causes, _code(look, place | {**finding.where}, self.demonstration)
        if cell := outcome.failed_cell:
            place |= {"model": cell.model, "N": cell.n, "replicate": cell.replicate}
            place |= {"twin": cell.method} if cell.method in TWINS else {}
            message += causes if cell.method == self.twin != "plain" else ""
            return message, _code(look, place, "print(fit(estimator, case))")
        return message, ""


def _code(look: Any, place: dict[str, Any], ending: str) -> str:
    estimator, values = (
        look.estimator,
        (place["model"], place["N"], place["twin"], look.runner.seed),
    )
    return (
        "from theory.verification import draw, fit\n"
        f"estimator = {repr(estimator.spec) if estimator.spec else estimator.name}\n"
        f"family, N, twin, seed = {', '.join(map(repr, values))}\n"
        f"case = draw(family, N, twin, {place['replicate']}, seed)\n{ending}"
    )
