"""Tables as CSV and LaTeX. Users' text stays text in each."""

import re
from collections.abc import Mapping
from typing import Any

import pandas as pd

from reports.render import formatting
from reports.render.latex import latex_text
from simulations.study import Cell, Record


def file_name(id: str) -> str:
    """An id as a name that stays inside its folder."""
    return re.sub(r"[^\w.-]", "-", id)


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


def table_csv(table: dict[str, Any]) -> str:
    """A table with a column of its own for each standard error."""
    columns = []
    for position, name in enumerate(table["header"]):
        values = [row[position] for row in table["rows"]]
        entries = [v["value"] if isinstance(v, dict) else _inert(v) for v in values]
        columns.append(pd.Series(entries, name=_inert(name), dtype=object))
        if any(isinstance(value, dict) for value in values):
            errors = [v["standard_error"] if isinstance(v, dict) else None for v in values]
            columns.append(pd.Series(errors, name=_inert(f"{name} standard error"), dtype=object))
    return pd.concat(columns, axis=1).to_csv(index=False, lineterminator="\n")


def table_latex(table: dict[str, Any]) -> str:
    """A tabular for the booktabs package."""

    def entry(value: Any) -> str:
        text = formatting.cell(value)
        if isinstance(value, str):
            return latex_text(text)
        text = re.sub(r"e\+?(-?)0*(\d+)", r"\\cdot10^{\1\2}", text)
        text = text.replace(",", "{,}").replace(" ", r"\ ").replace("∞", r"\infty")
        return f"${text}$" if text else ""

    header, *rows = (
        " & ".join(map(entry, row)) + r" \\" for row in [table["header"], *table["rows"]]
    )
    alignment = "".join("l" if isinstance(value, str) else "r" for value in table["rows"][0])
    lines = [
        r"% Needs \usepackage{booktabs}. Monte Carlo standard errors are in brackets.",
        rf"\begin{{tabular}}{{{alignment}}}",
        *[r"\toprule", header, r"\midrule", *rows, r"\bottomrule"],
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"
