"""Tables as CSV. Users' text stays text."""

import csv
import io
import re
from collections.abc import Mapping
from typing import Any

import pandas as pd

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
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*Cell._fields, "quantity", "index", "value", "failure"])
    for cell in sorted(records):
        record, key = records[cell], tuple(map(_inert, cell))
        if record.failure:
            writer.writerow((*key, "", "", None, _inert(record.cause)))
        for quantity, value in record.values.items():
            entries = enumerate(value) if isinstance(value, list) else [("", value)]
            writer.writerows((*key, _inert(quantity), index, entry, "") for index, entry in entries)
    return text.getvalue()


def table_csv(table: dict[str, Any]) -> str:
    """A table with a column of its own for each standard error."""
    if tidy := table.get("tidy"):
        table = {"header": tidy[0], "rows": tidy[1:]}
    columns = []
    for position, name in enumerate(table["header"]):
        values = [row[position] for row in table["rows"]]
        entries = [v["value"] if isinstance(v, dict) else _inert(v) for v in values]
        columns.append(pd.Series(entries, name=_inert(name), dtype=object))
        if any(isinstance(value, dict) for value in values):
            errors = [v["standard_error"] if isinstance(v, dict) else None for v in values]
            columns.append(pd.Series(errors, name=_inert(f"{name} standard error"), dtype=object))
    return pd.concat(columns, axis=1).to_csv(index=False, lineterminator="\n")
