"""Reading a user's file into a frame of text cells, and those into numbers."""

import codecs
import csv
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from python_calamine import CalamineError

MAX_ROWS, MAX_COLUMNS, MAX_CELLS, MAX_BYTES = 50_000, 50_000, 5_100_000, 100_000_000
LISTED = 12  # names in one message
PREVIEW = 50  # the header is among the first lines
SEPARATORS = ",;\t| "
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-", "."}
_stripped = np.frompyfunc(lambda cell: cell.strip() if isinstance(cell, str) else cell, 1, 1)


def normal(name: Any) -> str:
    """A name without regard to case and spacing."""
    return " ".join(str(name).split()).casefold()


def some_of(names: Iterable[str], mark: str = ", ") -> str:
    """The first few."""
    names = list(names)
    more = f"{mark}and {len(names) - LISTED:,} more" if len(names) > LISTED else ""
    return mark.join(names[:LISTED]) + more


def read_cells(path: Path, target: str, encoding: str, sheet: str | None) -> pd.DataFrame:
    """The cells below the header, without blank rows and columns, and indexed by their line."""
    if not path.is_file():
        raise ValueError(f"There is no file {path}.")
    if (size := path.stat().st_size) > MAX_BYTES:
        raise ValueError(f"{path.name} has {size / 1e6:,.0f} MB, and the limit is 100 MB.")
    options: dict[str, Any] = {
        "header": None,
        "dtype": object,
        "keep_default_na": False,
        "nrows": 2 * MAX_ROWS + PREVIEW,
    }
    try:
        if is_workbook := path.suffix.lower() in WORKBOOKS:
            grid = pd.read_excel(path, sheet or 0, engine="calamine", **options)
        else:
            encoding = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
            separator, width = _layout(path, target, encoding)
            options |= {"sep": separator, "names": range(width + 1), "encoding": encoding}
            grid = pd.read_csv(path, skip_blank_lines=False, skipinitialspace=True, **options)
    except UnicodeError:
        raise ValueError(
            f"{path.name} is not {encoding.removesuffix('-sig')} text. Name its encoding, such as "
            "--encoding cp1252 or utf-16."
        ) from None
    except (ValueError, LookupError, OSError, csv.Error, CalamineError) as error:
        raise ValueError(f"Cannot read {path.name}: {str(error).strip()}") from None
    is_cut = len(grid) == options["nrows"]
    texts = _stripped(grid.to_numpy(na_value=""))  # in one block, which many columns need
    is_filled = texts != ""
    if is_filled.sum() > MAX_CELLS:
        raise ValueError(f"{path.name} has more than 5 million cells, which is the limit.")
    grid = pd.DataFrame(texts, grid.index + 1, dtype=object)
    grid = grid.loc[is_filled.any(axis=1), is_filled.any(axis=0)]
    if grid.empty:
        raise ValueError(f"{path.name} is empty.")
    cells = _below_header(grid, target, is_workbook)
    if is_cut or len(cells) > MAX_ROWS:
        raise ValueError(f"{path.name} has more than {MAX_ROWS:,} rows, which is the limit.")
    return cells


def _layout(path: Path, target: str, encoding: str) -> tuple[str, int]:
    """The first separator that sets the target apart on some line, and the most fields it gives."""
    with path.open(encoding=encoding, newline="") as file:
        lines = list(islice(file, PREVIEW))
    splits = {
        mark: list(csv.reader(lines, delimiter=mark, skipinitialspace=True)) for mark in SEPARATORS
    }
    splitting = [m for m in SEPARATORS if 3 * sum(len(row) > 1 for row in splits[m]) > len(lines)]
    naming = [m for m in splitting if any(normal(target) in map(normal, row) for row in splits[m])]
    separator = (naming or splitting or SEPARATORS)[0]
    width = max(map(len, splits[separator]), default=1)
    if width > MAX_COLUMNS:
        raise ValueError(f"it has {width:,} columns, and the limit is {MAX_COLUMNS:,}.")
    return separator, width


def _below_header(grid: pd.DataFrame, target: str, is_workbook: bool) -> pd.DataFrame:
    """The header is the last line that names the target beside something else."""
    top = grid.head(PREVIEW)
    wanted, lines = normal(target), top.to_numpy()
    names_target = np.array([wanted in map(normal, line) and sum(line != "") > 1 for line in lines])
    if not names_target.any():
        fullest = some_of(
            repr(name) for name in top.loc[(top != "").sum(axis=1).idxmax()] if name != ""
        )
        hint = " For another sheet, add --sheet NAME." if is_workbook else ""
        if wanted in map(normal, grid.iloc[:, 0]):
            hint = " A row has that name. Transpose the table, so that each variable is a column."
        raise ValueError(f"There is no column {target!r}. The columns are: {fullest}.{hint}")
    candidates = [
        line
        for line in top.index[names_target]
        if pd.to_numeric(top.loc[line], errors="coerce").isna().mean() > 0.5
    ]
    line = (candidates or [top.index[names_target][0]])[-1]
    names, cells = list(map(str, grid.loc[line])), grid.loc[line + 1 :]
    if cells.empty:
        raise ValueError("The file has no rows below its header.")
    if above := [
        n
        for n in grid.loc[: line - 1].index
        if pd.to_numeric(grid.loc[n], errors="coerce").notna().sum() > len(names) / 2
    ]:
        raise ValueError(
            f"Line {above[0]} holds numbers above the header on line {line}. Keep one header, on "
            "top."
        )
    if not is_workbook and not names[-1] and (filled := cells.iloc[:, -1] != "").any():
        first = cells.iloc[:, 0]
        if not (
            filled.all()
            and first.is_unique
            and not first.str.contains(r"^[-+]?\d*[.,]\d").any()
            and all(names[:-1])
        ):
            raise ValueError(f"Line {filled.idxmax()} has more values than the header has names.")
        names = ["", *names[:-1]]  # R writes row names without a heading
    return cells.set_axis(names, axis="columns")


def as_numbers(
    name: str, cells: pd.Series, decimal: str | None, thousands: str | None, missing: Sequence[str]
) -> tuple[pd.Series, pd.Series]:
    """A column's numbers, with NaN elsewhere; and its cells that are neither those nor missing."""
    is_plain = decimal != "," and not thousands
    values = _floats(
        cells if is_plain else cells.mask(cells.map(lambda cell: isinstance(cell, str)))
    )
    words = cells.iloc[:0]
    if values.hasnans:
        values, words = _with_other_notation(name, cells, values, decimal, thousands, missing)
    if not (decimal or thousands):
        _refuse_ambiguous_dots(name, cells, values)
    codes = _codes(tuple(missing), decimal, thousands)
    return values.mask(values.isin(codes)) if codes else values, words


@lru_cache
def _codes(missing: tuple[str, ...], decimal: str | None, thousands: str | None) -> list[float]:
    return _parse(pd.Series(missing, dtype=str).str.strip(), decimal or ".", thousands).tolist()


def _with_other_notation(
    name: str,
    cells: pd.Series,
    values: pd.Series,
    decimal: str | None,
    thousands: str | None,
    missing: Sequence[str],
) -> tuple[pd.Series, pd.Series]:
    text = cells[values.isna()].astype(str).str.normalize("NFKC").str.replace("−", "-")
    values = values.fillna(_parse(text, decimal or ".", thousands))
    is_blank = text.str.casefold().isin(MISSING | {code.strip().casefold() for code in missing})
    words = text[values[text.index].isna() & ~is_blank]
    # What looks like a number in another notation must not pass for text, or for a missing value.
    strange = words[words.str.fullmatch(r"[-+(]?[$€£]?\s?[\d.,'’ ]*\d([eE][-+]?\d+)?\s?[-)%$€£]?")]
    strange = strange[~strange.str.fullmatch(r"\d\d?\.\d\d?\.\d{2,4}")]  # dates
    if len(strange):
        raise ValueError(
            f"Line {strange.index[0]}: {strange.iloc[0]!r} in column {name!r} is no plain number. "
            'Add --decimal "," or --thousands MARK if it is written so, or else save it without '
            "units and with a leading minus sign; or --drop the column."
        )
    return values, words


def _refuse_ambiguous_dots(name: str, cells: pd.Series, values: pd.Series) -> None:
    texts, numbers = cells.to_numpy(), values.to_numpy()
    is_small = np.abs(numbers) < 1000
    (dotted,) = np.nonzero(is_small & (numbers % 1 != 0))
    is_grouped = len(dotted) and all(
        isinstance(c, str) and re.fullmatch(r"-?[1-9]\d*\.\d{3}", c) for c in texts[dotted]
    )
    if is_grouped and any("." not in str(cell) for cell in texts[is_small]):
        raise ValueError(
            f"Line {cells.index[dotted[0]]}: {texts[dotted[0]]!r} in column {name!r}, beside whole "
            'numbers, is ambiguous. Add --decimal "." or --decimal "," --thousands "."'
        )


def _parse(text: pd.Series, decimal: str, thousands: str | None) -> pd.Series:
    if thousands:
        grouped = rf"[-+]?\d{{1,3}}({re.escape(thousands)}\d{{3}})+({re.escape(decimal)}\d*)?"
        text = text.mask(text.str.fullmatch(grouped), text.str.replace(thousands, ""))
    if decimal == ",":
        text = text.mask(text.str.contains(".", regex=False), "").str.replace(",", ".")
    return _floats(text)


def _floats(cells: pd.Series) -> pd.Series:
    texts = cells.to_numpy(object)
    is_number = np.isfinite(np.asarray(pd.to_numeric(texts, errors="coerce"), dtype=float))
    numbers = np.where(is_number, texts, np.nan).astype(float)  # to_numeric may lose a digit
    return pd.Series(numbers, cells.index)
