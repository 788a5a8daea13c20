"""From the cells of a user's file to X and y, with an account of all that was left out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from rcls._engine.copies import copy_groups
from rcls.subspace import Array
from simulations.data.audit import audit
from simulations.data.tables import as_numbers, normal, read_cells, some_of

MIN_ROWS, MOST_LEVELS = 30, 20
MOST_DENSE, ROWS_PER_DENSE = 100, 3  # predictors, and rows for each, for the dense methods


def is_wide(rows: int, predictors: int) -> bool:
    """Whether only a method that selects columns can take such a table."""
    return predictors > min(MOST_DENSE, rows / ROWS_PER_DENSE)


@dataclass(frozen=True)
class UserTable:
    """The complete rows, or all with a target if it is wide. The `groups` are never split."""

    name: str
    target: str
    columns: list[str]
    X: Array
    y: Array
    groups: Array
    notes: list[str]

    @property
    def is_wide(self) -> bool:
        """Whether it needs a method that selects columns."""
        return is_wide(*self.X.shape)


def read_table(
    path: Path,
    target: str,
    drop: Sequence[str] | None = None,
    missing: Sequence[str] | None = None,
    decimal: str | None = None,
    thousands: str | None = None,
    encoding: str = "utf-8",
    sheet: str | None = None,
    group: str | None = None,
    keep: Sequence[str] | None = None,
) -> UserTable:
    """Read a CSV, TSV or Excel file. Every refusal is a ValueError that names its cause."""
    decimal = decimal or ("," if thousands == "." else None)
    if decimal not in (None, ".", ",") or (decimal and decimal == thousands):
        raise ValueError("--decimal must be . or , and differ from --thousands.")
    cells = read_cells(path, target, encoding, sheet)
    names = list(cells.columns)
    target, group = _find(names, target), group and _find(names, group)
    skipped = {group, *(_find(names, name) for name in drop or ())} - {target}
    numbers, categories, notes, left_out = {}, {}, [], []
    counts, is_empty = Counter(names), (cells.to_numpy() == "").all(axis=0)
    for position, (name, column) in enumerate(cells.items(), start=1):
        if name in skipped or is_empty[position - 1]:
            continue
        if not name:
            left_out.append(f"column {position} (without a name)")
            continue
        if counts[name] > 1:
            _find(names, name)  # refuses it
        values, words = as_numbers(name, column, decimal, thousands, missing or ())
        if reason := _unusable(values, words, is_target=name == target):
            if name == target:
                raise ValueError(f"The target {name!r} is {reason}.")
            left_out.append(f"{name!r} ({reason})")
        elif len(words) > values.count():
            categories[name] = (
                pd.concat([words, column[values.notna()]])
                .map(normal)
                .reindex(cells.index, fill_value="not given")
            )
        else:
            numbers[name] = values
            if len(words):
                notes.append(
                    f"{name!r} has text such as {words.iloc[0]!r} in {len(words):,} of its cells, "
                    "which counts as missing."
                )
    wide = is_wide(len(cells), len(numbers) + len(categories) - 1)
    room = min(MOST_DENSE, len(cells) // 5) + 1 - len(numbers)
    for name in () if wide else sorted(categories, key=lambda name: categories[name].nunique()):
        if (room := room - (categories[name].nunique() - 1)) < 0:
            left_out.append(f"{name!r} (no room for its {categories.pop(name).nunique()} levels)")
    notes += audit(pd.DataFrame(numbers), target, {_find(names, n) for n in keep or ()}, wide)
    frame = pd.DataFrame(numbers | categories, index=cells.index)
    if left_out:
        notes.append(f"We left out {len(left_out):,} of the columns: {some_of(left_out, '; ')}.")
    if len(complete := frame.dropna(subset=[target] if wide else None)) < len(frame):
        lacking = (frame[[target]] if wide else frame).isna().sum()
        gaps = some_of(f"{name!r} ({n})" for name, n in lacking.items() if n)
        lost = len(frame) - len(complete)
        notes.append(f"Left out {lost:,} of {len(frame):,} rows for missing values in {gaps}.")
    if filled := complete.isna().to_numpy().sum():  # to leave out their rows might leave none
        notes.append(f"{filled:,} missing entries count as their column's mean in the fitted rows.")
    X = pd.get_dummies(
        complete.drop(columns=target), prefix_sep=" = ", columns=list(categories), drop_first=True
    )
    y = complete[target].to_numpy(float)
    _require_usable(X, y, notes)
    labels = cells.loc[complete.index, group].map(normal) if group else pd.Series(complete.index)
    groups = _connected(labels, X.to_numpy(float), y, notes)
    return UserTable(path.name, target, list(X.columns), X.to_numpy(float), y, groups, notes)


def _find(names: list[str], wanted: str) -> str:
    found = [name for name in names if name == wanted]
    found = found or [name for name in names if normal(name) == normal(wanted)]
    if len(found) > 1:
        raise ValueError(f"{len(found)} columns are called {wanted!r}. Rename all but one.")
    if not found:
        listed = some_of(repr(name) for name in names if name)
        raise ValueError(f"There is no column {wanted!r}. The columns are: {listed}.")
    return found[0]


def _unusable(values: pd.Series, words: pd.Series, is_target: bool) -> str:
    count, distinct = np.count_nonzero(~np.isnan(values.to_numpy())), values.nunique()
    is_text, levels = len(words) > count, len(set(map(normal, words))) + distinct
    if is_text and is_target:
        return f"not numeric, such as {words.iloc[0]!r}" + ". Code it as 0 and 1" * (levels == 2)
    if is_text and levels > min(MOST_LEVELS, len(values) / 5):
        return f"text with {levels} different values, such as {words.iloc[0]!r}"
    present = count + is_text * len(words)
    if present == 0 or (present < len(values) / 2 and not is_target):
        return "mostly missing"
    return "constant" if (levels if is_text else distinct) == 1 else ""


def _require_usable(X: pd.DataFrame, y: Array, notes: list[str]) -> None:
    (n, D), context = X.shape, " ".join(["", *notes])
    if n < MIN_ROWS:
        raise ValueError(f"Too few complete rows: {n}, where {MIN_ROWS} are needed.{context}")
    if D < 2:
        raise ValueError(f"Reducing the dimension needs at least two predictors, not {D}.{context}")
    if np.ptp(y) == 0:
        raise ValueError(f"The target is constant on the complete rows.{context}")


def _connected(labels: pd.Series, X: Array, y: Array, notes: list[str]) -> Array:
    """Join the rows that share a label, and those that are copies of one another."""
    given, copies = pd.factorize(labels)[0], copy_groups(X, y)
    if repeated := len(copies) - copies.max() - 1:
        notes.append(
            f"Copies make up {repeated:,} of the rows. They stay on one side of each split."
        )
    size = len(y)
    graph = coo_array((np.ones(size), (given, size + copies)), shape=(2 * size, 2 * size))
    groups = pd.factorize(connected_components(graph, directed=False)[1][given])[0]
    if groups.max() < 9:
        raise ValueError(
            f"The rows form only {groups.max() + 1} groups or distinct rows, and splitting needs "
            "ten."
        )
    return groups
