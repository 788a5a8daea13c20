"""A check of an estimator, which explains what it finds and gives code that shows it again."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from simulations.models.families import ALL_FAMILIES, FAMILIES
from simulations.models.twins import TWINS
from simulations.study import Cell
from theory.claim import Check
from theory.verdicts import Outcome, Verdict
from theory.verification.smallest import saved_failure

_OUR_ERRORS = r"^simulations\.[\w.]+: "  # whose class names tell a user nothing


def error_is(condition: str) -> str:
    """An assertion on the error of one fit, into which the finding's {limit} or {size} goes."""
    return f"error = case.error(fit(estimator, case).T)\nassert {condition}, error"


@dataclass(frozen=True, kw_only=True)
class EstimatorCheck(Check):
    """One question about an estimator. `run` takes an `EstimatorLook`.

    `symptom` and `causes` explain a violation. If one data set can show it, `assertion` is code
    that fails there. Otherwise `demonstration` prints the fault, on the model, N and twin in the
    finding's `where`. `twin` may depend on the look. `fits` is its rough cost, in fits of the map.
    """

    symptom: str = ""
    causes: str = ""
    twin: str | Callable[[Any], str] = "plain"
    assertion: str = ""
    sought: str = ""  # what a smaller data set must fail, if too few rows would fail `assertion`
    demonstration: str = (
        "print(case.error(fit(estimator, case).T))  # 0 is exact, 1 misses a direction"
    )
    fits: int = 20

    def explain(self, outcome: Outcome, look: Any) -> tuple[str, str]:
        """Name the usual causes of a violation or failure, with code that repeats it."""
        if outcome.verdict is Verdict.VIOLATED:
            return self._of_a_violation(outcome, look)
        return (
            self._of_a_failure(cell, look)
            if (cell := outcome.failed_cell)
            else (outcome.message, "")
        )

    def _of_a_violation(self, outcome: Outcome, look: Any) -> tuple[str, str]:
        finding = outcome.deciding.finding
        value, region = finding.estimate.value, finding.region
        limit = f"most {region.high:.3g}" if value > region.high else f"least {region.low:.3g}"
        broken = [j.finding.where for j in outcome.findings if j.verdict is Verdict.VIOLATED]
        advice = self._advice([where.get("model", "monotone-1") for where in broken])
        numbers = f"The run gives {value:.3g} for {finding.quantity}; expected at {limit}."
        message = f"{self.symptom} {numbers} Usual causes: {self.causes}{advice}"
        place = {"model": "monotone-1", "N": 1000, "twin": self._twin(look), "replicate": 0}
        place |= finding.where
        if not self.assertion:
            return message, _code(look, place, self.demonstration)
        numbers_of = {"limit": f"{region.high:.3g}", "size": f"{place.get('size', 1):.2g}"}
        assertion, sought = (one.format(**numbers_of) for one in (self.assertion, self.sought))
        code = self._smallest(look, place, assertion, "AssertionError", sought)
        return message, code or _code(look, place, assertion)

    def _of_a_failure(self, cell: Cell, look: Any) -> tuple[str, str]:
        records = look.runner.records
        twin = cell.method if cell.method in TWINS else self._twin(look)
        alike = [one for c, one in records.items() if c._replace(replicate=cell.replicate) == cell]
        cause = records[cell].cause.rstrip(".")
        message = (
            f"It fails on {sum(bool(one.failure) for one in alike):,} of {len(alike):,} draws of "
            f"{described(cell.model, twin, cell.n)} (root seed {look.runner.seed}). "
            f"{re.sub(_OUR_ERRORS, '', cause)}."
        )
        is_twin = self.id.startswith(("twin.", "sparse.")) and twin != "plain"
        message += f" Usual causes: {self.causes}" * is_twin + self._advice([cell.model])
        if cell.model not in ALL_FAMILIES:
            return message, ""
        place = {"model": cell.model, "N": cell.n, "twin": twin, "replicate": cell.replicate}
        ending, code = "case.error(fit(estimator, case).T)", ""
        if is_twin and not records[cell].halted:
            error = cause.partition(":")[0].rpartition(".")[2]
            code = self._smallest(look, place | {"reference": "plain"}, ending, error)
        return message, code or _code(look, place, ending)

    def _smallest(
        self, look: Any, place: dict[str, Any], assertion: str, error: str, sought: str = ""
    ) -> str:
        """Code on a saved data set. A twin is first tried on mirrored rows, where few suffice."""
        names = [place[key] for key in ("twin", "reference") if key in place]
        has_mirror = "reference" in place and place["model"] in FAMILIES
        for prefix in ["mirrored ", ""] if has_mirror else [""]:
            twins = [prefix + name for name in names]
            if found := saved_failure(look, self.id, sought or assertion, error, place, twins):
                path, rows = found
                return (
                    f"from theory.verification import fit, load\nestimator = {_name(look)}\n"
                    f"case = load({str(path)!r})  # {rows:,} rows\n{assertion}"
                )
        return ""

    def _twin(self, look: Any) -> str:
        return self.twin if isinstance(self.twin, str) else self.twin(look)

    def _advice(self, families: list[str]) -> str:
        """The contract and the map try d = 1 first, so a first fault at d = 2 tells something."""
        is_basic = self.id.startswith(("contract.", "map.runs"))
        starts_at_two = is_basic and min(ALL_FAMILIES[name].d for name in families) == 2
        if starts_at_two or self.id == "map.several-directions":
            return " Only d ≥ 2 fails. If it is meant to find one direction, pass --single-index."
        return ""


def described(family: str, twin: str, n: int, preposition: str = "at") -> str:
    """Where something was measured, in words."""
    guise = "" if twin == "plain" else f" {TWINS[twin].wording},"
    return f"{family}{guise} {preposition} N = {n:,}"


def _name(look: Any) -> str:
    return repr(look.estimator.spec) if look.estimator.spec else look.estimator.name


def _code(look: Any, place: dict[str, Any], ending: str) -> str:
    family = place.get("family", place["model"])
    values = family, place["N"], place["twin"], look.runner.seed
    return (
        "from theory.verification import draw, fit\n"
        f"estimator = {_name(look)}\n"
        f"family, N, twin, seed = {', '.join(map(repr, values))}\n"
        f"case = draw(family, N, twin, {place['replicate']}, seed)\n{ending}"
    )
