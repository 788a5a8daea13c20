"""Reading a user's table into X and y, and saying what was left out."""

import codecs
import csv
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
from python_calamine import CalamineError

from rcls.subspace import Array

MAX_ROWS, MAX_COLUMNS, MAX_BYTES = 50_000, 100, 100_000_000
MIN_ROWS = 30
PREVIEW = 50  # the header is among the first lines
SEPARATORS = ",;\t|"
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-", "."}
ACCOUNTING = re.compile(r"\([\d.,]+\)|[\d.,]*\d-")
MARKED_NUMBER = re.compile(r"[-+]?[\d.,'’\s]*\d([eE][-+]?\d+)?")


@dataclass(frozen=True)
class UserTable:
    """The complete rows of the numeric columns. `notes` account for all the rest."""

    name: str
    target: str
    columns: list[str]
    X: Array
    y: Array
    notes: list[str]


def read_table(
    path: Path,
    target: str,
    drop: Sequence[str] | None = None,
    missing: Sequence[str] | None = None,
    decimal: str = ".",
    thousands: str | None = None,
    encoding: str = "utf-8",
    sheet: str | None = None,
) -> UserTable:
    """Read a CSV, TSV or Excel file. Every refusal is a ValueError that names its cause."""
    if decimal not in (".", ",") or decimal == thousands:
        raise ValueError("--decimal must be . or , and differ from --thousands.")
    cells = _read_cells(path, target, encoding, sheet)
    position = _find(list(cells.columns), target)
    dropped = {_find(list(cells.columns), name) for name in drop or ()} - {position}
    numbers, notes = Numbers(decimal, thousands, missing or ()), []
    columns, left_out = {}, {}
    for i, name in enumerate(cells.columns):
        if i in dropped:
            continue
        values, strays = numbers.column(name, cells.iloc[:, i])
        if not (name or strays) and np.isnan(values).all():
            continue  # a margin of the sheet
        if reason := _unusable(name, values, strays, is_target=i == position):
            if i == position:
                raise ValueError(f"The target {name!r} is {reason}.")
            left_out[name or f"column {i + 1}"] = reason
            continue
        if strays:
            notes.append(
                f"{len(strays)} value(s) of {name!r} are not numbers, such as {strays[0]!r}, "
                f"and count as missing."
            )
        columns[i] = values
    if left_out:
        listed = "; ".join(f"{name!r} ({reason})" for name, reason in left_out.items())
        notes.append(f"Left out {len(left_out)} column(s): {listed}.")
    names, data = [cells.columns[i] for i in columns], np.column_stack(list(columns.values()))
    complete = ~np.isnan(data).any(axis=1)
    if not complete.all():
        gaps = ", ".join(
            f"{name!r} ({n})"
            for name, n in zip(names, np.isnan(data).sum(axis=0), strict=True)
            if n
        )
        notes.append(
            f"Left out {np.sum(~complete):,} of {len(data):,} rows for missing values in {gaps}."
        )
    at = list(columns).index(position)
    X, y = np.delete(data[complete], at, axis=1), data[complete, at]
    notes += _likely_codes(data[complete])
    table = UserTable(path.name, names.pop(at), names, X, y, notes)
    _require_usable(table)
    return table


def _unusable(name: str, values: Array, strays: list[str], is_target: bool) -> str:
    present = values[~np.isnan(values)]
    if len(strays) > len(present):
        return f"not numeric, such as {strays[0]!r}"
    if len(present) == 0 or (len(present) < len(values) / 2 and not is_target):
        return "mostly missing"
    return "constant" if np.ptp(present) == 0 else "" if name else "without a name"


def _likely_codes(data: Array) -> list[str]:
    """A negative whole number that is the repeated minimum of several columns is no measurement."""
    lowest = data.min(axis=0, initial=0)
    repeated = lowest[(lowest < -9) & (lowest % 1 == 0) & (np.sum(data == lowest, axis=0) > 2)]
    return [
        f"{code:g} is the least value of {count} columns, and is used as a number. If it stands "
        f"for a missing value, add --missing {code:g}."
        for code, count in zip(*np.unique(repeated, return_counts=True), strict=True)
        if count > 1
    ]


def _require_usable(table: UserTable) -> None:
    (n, D), context = table.X.shape, " ".join(["", *table.notes])
    if D > MAX_COLUMNS:
        raise ValueError(f"There are {D} numeric predictors, and the limit is {MAX_COLUMNS}.")
    if D < 2:
        raise ValueError(
            f"Reducing the dimension needs at least two numeric predictors, not {D}.{context}"
        )
    if n < (needed := max(MIN_ROWS, 3 * D)):
        raise ValueError(
            f"Too few complete rows: {n}, where {D} predictors need {needed}.{context}"
        )
    if np.ptp(table.y) == 0:
        raise ValueError(f"The target {table.target!r} is constant on the complete rows.{context}")
    last = np.append(table.X[-1], table.y[-1])
    if np.allclose(
        last, np.append(table.X[:-1].sum(axis=0), table.y[:-1].sum()), rtol=1e-3, atol=0
    ):
        raise ValueError("The last row is the total of the others. Delete it from the file.")


@dataclass(frozen=True)
class Numbers:
    """How the file writes numbers."""

    decimal: str
    thousands: str | None
    missing: Sequence[str]

    def column(self, name: str, cells: pd.Series) -> tuple[Array, list[str]]:
        """The values, with NaN for what is missing or no number, and the texts of the latter."""
        blanks = MISSING | {code.strip().casefold() for code in self.missing}
        values, strays = np.array([self._parse(cell) for cell in cells.tolist()]), {}
        for line, cell in cells[np.isnan(values)].dropna().items():
            if (text := str(cell).strip()).casefold() not in blanks:
                strays[line] = text
        for line, text in strays.items():
            if ACCOUNTING.fullmatch(text):  # as missing values, all the negative rows would go
                raise ValueError(
                    f"Line {line}: {text!r} in column {name!r} looks like a negative number. "
                    "Save it with a leading minus sign, or --drop the column."
                )
            if MARKED_NUMBER.fullmatch(text) and (options := self._options_for(text)):
                raise ValueError(
                    f"Line {line}: {text!r} in column {name!r} is no number with the decimal mark "
                    f"{self.decimal!r}. Add {' or '.join(options)}; or --drop the column."
                )
        values[np.isin(values, [self._parse(code) for code in self.missing])] = np.nan
        return values, list(strays.values())

    def _parse(self, cell: Any) -> float:
        if isinstance(cell, str):
            cell = normalize("NFKC", cell).replace("−", "-")
            if self.thousands and self.thousands in cell:
                mark = re.escape(self.thousands)
                if not re.fullmatch(
                    rf"\s*[-+]?\d{{1,3}}({mark}\d{{3}})+({re.escape(self.decimal)}\d*)?\s*", cell
                ):
                    return math.nan
                cell = cell.replace(self.thousands, "")
            if self.decimal == ",":
                cell = "" if "." in cell else cell.replace(",", ".")
        try:
            value = float(cell)
        except (TypeError, ValueError):
            return math.nan
        return value if math.isfinite(value) and not isinstance(cell, bool) else math.nan

    @staticmethod
    def _options_for(text: str) -> list[str]:
        """The simplest options under which `text` is a number, for each decimal mark."""
        options = []
        for decimal in ",.":
            for mark in [None, *sorted(set(re.sub(r"[-+\deE]", "", text)) - {decimal})]:
                if not math.isnan(Numbers(decimal, mark, ())._parse(text)):
                    options.append(
                        f'--decimal "{decimal}"' + (f' --thousands "{mark}"' if mark else "")
                    )
                    break
        return options


def _normal(name: Any) -> str:
    return " ".join(str(name).split()).casefold()


def _find(names: list[str], wanted: str) -> int:
    found = [i for i, name in enumerate(names) if name == wanted]
    found = found or [i for i, name in enumerate(names) if _normal(name) == _normal(wanted)]
    if len(found) > 1:
        raise ValueError(f"{len(found)} columns are called {wanted!r}. Rename all but one.")
    if not found:
        listed = ", ".join(repr(name) for name in names if name)
        raise ValueError(f"There is no column {wanted!r}. The columns are: {listed}.")
    return found[0]


def _header_score(fields: Sequence[Any], target: str) -> tuple[bool, int]:
    """The header names the target, beside more words than a title has."""
    words = [field for field in fields if isinstance(field, str) and re.search(r"[^\W\d]", field)]
    return len(fields) > 1 and _normal(target) in map(_normal, fields), len(words)


def _read_cells(path: Path, target: str, encoding: str, sheet: str | None) -> pd.DataFrame:
    """The rows below the header that are not blank, unparsed, and indexed by their line."""
    if not path.is_file():
        raise ValueError(f"There is no file {path}.")
    if (size := path.stat().st_size) > MAX_BYTES:
        raise ValueError(
            f"{path.name} has {size / 1e6:,.0f} MB, and the limit is {MAX_BYTES / 1e6:.0f} MB."
        )
    limit = 2 * MAX_ROWS + PREVIEW  # room for a blank line after every row
    try:
        if path.suffix.lower() in WORKBOOKS:
            grid = pd.read_excel(
                path,
                sheet or 0,
                header=None,
                dtype=object,
                engine="calamine",
                keep_default_na=False,
                nrows=limit,
            )
        else:
            grid = _read_text(path, target, encoding, limit)
    except UnicodeError:
        raise ValueError(
            f"{path.name} is not {encoding} text. Name its encoding, such as --encoding cp1252 "
            f"or utf-16."
        ) from None
    except (ValueError, LookupError, OSError, csv.Error, CalamineError) as error:
        raise ValueError(f"Cannot read {path.name}: {str(error).strip()}") from None
    grid.index += 1
    is_cut = len(grid) >= limit
    grid = grid.fillna("").loc[
        [any(str(cell).strip() for cell in row) for row in grid.fillna("").to_numpy()]
    ]
    if grid.empty:
        raise ValueError(f"{path.name} is empty.")
    top = max(
        range(min(len(grid), PREVIEW)), key=lambda i: _header_score(grid.iloc[i].tolist(), target)
    )
    names, cells = [str(name).strip() for name in grid.iloc[top]], grid.iloc[top + 1 :]
    if is_cut or len(cells) > MAX_ROWS:
        raise ValueError(f"{path.name} has more than {MAX_ROWS:,} rows, which is the limit.")
    if cells.empty:
        raise ValueError(f"{path.name} has no rows below its header.")
    while not names[-1]:  # separators at the end of the lines
        names.pop()
    spilled = cells.iloc[:, len(names) :].map(lambda cell: bool(str(cell).strip())).any(axis=1)
    if spilled.any() and path.suffix.lower() not in WORKBOOKS:
        raise ValueError(f"Line {spilled.idxmax()} has more values than the header has names.")
    names += [""] * (cells.shape[1] - len(names)) * bool(spilled.any())
    return cells.iloc[:, : len(names)].set_axis(names, axis="columns")


def _read_text(path: Path, target: str, encoding: str, limit: int) -> pd.DataFrame:
    """Read with the separator that splits some early line into the likeliest header."""
    encoding = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
    with path.open(encoding=encoding, newline="") as file:
        lines = list(islice(file, PREVIEW))
    previews = {
        mark: list(csv.reader(lines, delimiter=mark, skipinitialspace=True)) or [[]]
        for mark in SEPARATORS + " "
    }

    def score(mark: str) -> tuple[bool, bool, int]:
        """Whether it yields the target; whether it splits many lines; how many names it yields."""
        named, words = max(_header_score(fields, target) for fields in previews[mark])
        return named, 3 * sum(len(fields) > 1 for fields in previews[mark]) > len(lines), words

    separator = max(SEPARATORS, key=score)
    if not any(score(separator)[:2]):  # names contain spaces, so those come last
        separator = " "
    width = max(map(len, previews[separator])) + 1
    if width > 10 * MAX_COLUMNS:
        raise ValueError(
            f"it has {width - 1:,} columns, and the limit is {MAX_COLUMNS} predictors."
        )
    return pd.read_csv(
        path,
        sep=separator,
        header=None,
        names=range(width),
        dtype=object,
        keep_default_na=False,
        skip_blank_lines=False,
        skipinitialspace=True,
        encoding=encoding,
        nrows=limit,
    )
