"""results.json, which holds all that a run shows. Everything else is rendered from it."""

import math
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from reports.views.plan import Plan, versions
from simulations.summaries import Estimate
from theory import Claim, Report, Result
from theory.claims import PLACES
from theory.verdicts import ERROR_BUDGET, Outcome

FORMAT = 2
PRINT_OPTIONS = "journal"  # the key that format 2 has for them
Document = dict[str, Any]
CLAIM_TEXT = ("covers", "statement", "assumptions", "experiment", "remark", "unchecked")


def as_document(report: Report, plan: Plan, settings: Document) -> Document:
    """A report as plain JSON values. Those that are not finite become null."""
    sections = map(plan.describe, report.summaries)
    exhibits = [
        {
            "id": s.summary.id,
            "title": s.title,
            "text": s.text,
            "tables": s.summary.tables,
            "plots": s.summary.plots,
        }
        | ({"headline": s.headline} if s.headline else {})
        | ({"is_filed": True} if s.is_filed else {})
        for s in sections
    ]
    return plain(
        {
            "format": FORMAT,
            **settings,
            **({PRINT_OPTIONS: plan.print_options} if plan.print_options else {}),
            "versions": settings.get("versions", versions()),
            "title": report.title,
            "budget": ERROR_BUDGET,
        }
        | {"results": [_result(result, plan) for result in report], "exhibits": exhibits}
        | {"lessons": plan.lessons(report) if plan.lessons else []}
        | {"warnings": report.warnings, "failures": report.failures}
    )


def _result(result: Result, plan: Plan) -> Document:
    check, entry = result.check, {"id": result.id, "title": result.check.title}
    names = "verdict", "expected", "message", "reproduce"
    control = None
    if result.control and check.control:
        control = {"verdict": result.control.verdict, "description": check.control.description}
        control |= _evidence(result.control)
    claim = (
        {name: getattr(check, name) for name in CLAIM_TEXT} if isinstance(check, Claim) else None
    )
    parts: Document = {"claim": claim, "evidence": _evidence(result.outcome), "control": control}
    parts |= {"place": PLACES[result.id]} if plan.is_catalogue else {}
    return entry | {name: getattr(result, name) for name in names} | parts


def _evidence(outcome: Outcome) -> Document:
    findings = [
        {"quantity": judged.finding.quantity, **plain(judged.finding.estimate)}
        | {"interval": judged.interval, "region": list(vars(judged.finding.region).values())}
        | {
            "theory": judged.finding.theory,
            "verdict": judged.verdict,
            "where": judged.finding.where,
            "replicates": judged.finding.estimate.replicates,
        }
        for judged in outcome.findings
    ]
    return {
        **vars(outcome.evidence),
        "findings": findings,
        "alpha": outcome.alpha,
        "looks": outcome.looks,
        "is_refusal": outcome.is_refusal,
        "traceback": outcome.traceback,
        "failed_replicate": str(outcome.failed_cell or ""),
    }


def plain(value: Any) -> Any:
    """Dataclasses, arrays and estimates as dictionaries, lists and numbers."""
    if isinstance(value, Estimate):
        value = {"value": value.value, "standard_error": value.absolute_error}
    elif is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    elif isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
