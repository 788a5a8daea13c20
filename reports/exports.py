"""Reports as JSON, CSV and LaTeX. Users' text stays text in each."""

import json
import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from reports import formatting
from simulations.study import Cell, Record
from simulations.summaries import Estimate
from theory import Report, Result
from theory.evidence import Table
from theory.verdicts import Outcome

FORMAT = 1
LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"σ": r"$\sigma$", "√": r"$\surd$"}
    | {"[": "{[}", "*": "{*}", "\n": " ", "\r": " "}  # after \\, the first two would be options
)


def file_name(id: str) -> str:
    """An id as a name that stays inside its folder."""
    return re.sub(r"[^\w.-]", "-", id)


def results_json(report: Report, settings: dict[str, Any], versions: dict[str, str]) -> str:
    """The text of results.json. Values that are not finite become null."""
    document = {
        "format": FORMAT,
        **settings,
        "versions": versions,
        "results": [_result(result) for result in report],
        "exhibits": [
            {"id": e.id, "title": e.title, "text": e.text, "tables": list(map(_table, e.tables))}
            for e in report.exhibits
        ],
        "warnings": report.warnings,
    }
    return json.dumps(_plain(document), indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def _result(result: Result) -> dict[str, Any]:
    control = result.control and {"verdict": result.control.verdict, **_evidence(result.control)}
    return {
        "id": result.id,
        "title": result.title,
        "verdict": result.verdict,
        "expected": result.expected,
        "message": result.message,
        "reproduce": result.reproduce,
        "evidence": _evidence(result.outcome),
        "control": control,
    }


def _evidence(outcome: Outcome) -> dict[str, Any]:
    findings = [
        {
            "quantity": judged.finding.quantity,
            **_plain(judged.finding.estimate),
            "interval": judged.interval,
            "region": [judged.finding.region.low, judged.finding.region.high],
            "theory": judged.finding.theory,
            "verdict": judged.verdict,
        }
        for judged in outcome.findings
    ]
    return {
        "findings": findings,
        "alpha": outcome.alpha,
        "looks": outcome.looks,
        "note": outcome.evidence.note,
        "tables": list(map(_table, outcome.evidence.tables)),
        "traceback": outcome.traceback,
        "failed_replicate": outcome.failed_cell,
    }


def _table(table: Table) -> dict[str, Any]:
    return {"title": table.title, "header": table.header, "rows": table.rows, "note": table.note}


def _plain(value: Any) -> Any:
    if isinstance(value, Estimate):
        value = {"value": value.value, "standard_error": value.absolute_error}
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _inert(value: Any) -> Any:
    """Keep a spreadsheet from running text as a formula."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value


def replicates_csv(records: Mapping[Cell, Record]) -> str:
    """One row for each number of each replicate, in a fixed order and without timings."""
    rows: list[tuple[Any, ...]] = []
    for cell in sorted(records):
        record, key = records[cell], tuple(map(_inert, cell))
        if record.failure:
            rows.append((*key, "", "", None, _inert(record.cause)))
        for quantity, value in record.values.items():
            entries = enumerate(value) if isinstance(value, list) else [("", value)]
            rows += [(*key, _inert(quantity), index, entry, "") for index, entry in entries]
    columns = [*Cell._fields, "quantity", "index", "value", "failure"]
    return pd.DataFrame(rows, columns=columns).to_csv(index=False, lineterminator="\n")


def table_csv(table: Table) -> str:
    """A table with a column of its own for each standard error."""
    columns = []
    for position, name in enumerate(table.header):
        values = [row[position] for row in table.rows]
        entries = [v.value if isinstance(v, Estimate) else _inert(v) for v in values]
        columns.append(pd.Series(entries, name=_inert(name), dtype=object))
        if any(isinstance(value, Estimate) for value in values):
            errors = [v.absolute_error if isinstance(v, Estimate) else None for v in values]
            columns.append(pd.Series(errors, name=_inert(f"{name} standard error"), dtype=object))
    return pd.concat(columns, axis=1).to_csv(index=False, lineterminator="\n")


def table_latex(table: Table) -> str:
    """A tabular for the booktabs package."""

    def entry(value: Any) -> str:
        text = formatting.cell(value)
        if isinstance(value, str):
            return text.translate(LATEX)
        text = re.sub(r"e\+?(-?)0*(\d+)", r"\\cdot10^{\1\2}", text)
        return (
            "$" + text.replace(",", "{,}").replace(" ", r"\ ").replace("∞", r"\infty") + "$"
            if text
            else ""
        )

    header, *rows = (" & ".join(map(entry, row)) + r" \\" for row in [table.header, *table.rows])
    alignment = "".join("l" if isinstance(value, str) else "r" for value in table.rows[0])
    lines = [
        r"% Needs \usepackage{booktabs}. Monte Carlo standard errors are in brackets.",
        rf"\begin{{tabular}}{{{alignment}}}",
        *[r"\toprule", header, r"\midrule", *rows, r"\bottomrule"],
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"
