"""Numbers in a table that are probably no measurements. Each would give a wrong answer."""

import numpy as np
import pandas as pd

GAP = 10  # a cell is far out if this many times the range of all the rest lies between


def audit(frame: pd.DataFrame, target: str, trusted: set[str]) -> None:
    """Stop at the first suspect, and say which option settles it. Rows are indexed by line."""
    columns = {name: column.dropna() for name, column in frame.items() if name not in trusted}
    _refuse_totals(columns)
    for name, column in columns.items():
        keep = f"--keep {name!r} if it is data"
        if len(far := _far_cells(column)):
            lines = ", ".join(map(str, far.index[:6])) + (" and more" if len(far) > 6 else "")
            raise ValueError(
                f"In column {name!r}, {far.iloc[0]:g} is far from all the rest (line {lines}). Add "
                f"--missing {far.iloc[0]:.15g} if it is a code or an error, or {keep}."
            )
        if name != target and _counts_rows(column):
            raise ValueError(f"Column {name!r} counts the rows. Add --drop {name!r}, or {keep}.")
        if name != target and _copies(column, frame[target]):
            raise ValueError(
                f"Column {name!r} is a copy of the target {target!r} on another scale, and would "
                f"leak it. Add --drop {name!r}, or {keep}."
            )


def _refuse_totals(columns: dict[str, pd.Series]) -> None:
    """A line that sums the others, in most of the columns in which it has a number."""
    frame = pd.DataFrame(columns)
    is_sum = (
        ((2 * frame - frame.sum()).abs() <= 1e-3 * frame.abs())
        & (frame != 0)
        & (frame.nunique() > 3)
    )
    totals = is_sum.sum(axis=1) > np.maximum(frame.count(axis=1) / 2, 1)
    if totals.any():
        raise ValueError(
            f"Line {totals.idxmax()} is the total of the others. Delete it from the file."
        )


def _far_cells(column: pd.Series) -> pd.Series:
    """A few values at either end beyond a gap, or a code such as -99 beyond a smaller one."""
    for sign in (1, -1):
        values, counts = np.unique(sign * column, return_counts=True)
        for cut in range(len(values) - 1, len(values) - 1 - min(len(values) // 4, 20), -1):
            far, top, middle = values[cut], values[cut - 1], np.median(values)
            gap, rest = far - top, top - values[min(len(values) // 20, 20)]
            is_code = cut == len(values) - 1 and _looks_like_a_code(sign * far, counts[cut])
            # In a long upper tail, such as that of incomes, gaps are wide by nature.
            in_tail = values[0] >= 0 and far / top < (top / middle) ** 1.5
            is_rare = counts[cut:].sum() <= 0.1 * len(column)
            if gap > rest if is_code else gap > GAP * rest and is_rare and not in_tail:
                return column[sign * column >= far]
    return column.iloc[:0]


def _looks_like_a_code(value: float, count: int) -> bool:
    digits = f"{abs(value):.0f}"
    return (
        value % 1 == 0 and len(digits) > 1 and (set(digits) == {"9"} or (value < 0 and count > 2))
    )


def _counts_rows(column: pd.Series) -> bool:
    """Distinct whole numbers with few gaps, in any order: a saved index, even of a sorted table."""
    return column.is_unique and (column % 1 == 0).all() and np.ptp(column) < 1.5 * len(column)


def _copies(column: pd.Series, target: pd.Series) -> bool:
    pair = pd.concat([column, target], axis=1).dropna()
    return bool(pair.nunique().min() > 1 and abs(pair.corr("spearman").iloc[0, 1]) > 0.9995)
