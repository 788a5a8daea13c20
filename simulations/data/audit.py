"""Numbers in a table that are probably no measurements. Each would give a wrong answer."""

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from rcls.subspace import Array
from simulations.data.tables import some_of

GAP = 10  # a cell is far out if this many times the range of all the rest lies between


def audit(frame: pd.DataFrame, target: str, trusted: set[str], is_wide: bool = False) -> list[str]:
    """Stop at the first suspect, and say which option settles it. Rows are indexed by line.

    Among many columns, some have far cells by chance. Unless those look like a code, they only
    get the note that is returned.
    """
    suspects, strays = frame.drop(columns=list(trusted), errors="ignore"), []
    _refuse_totals(suspects)
    lines, response = frame.index.to_numpy(), frame[target].to_numpy()
    for name, cells in zip(suspects, suspects.to_numpy().T, strict=True):
        column, keep = cells[is_known := ~np.isnan(cells)], f"--keep {name!r} if it is data"
        if len(far := column[is_far := _far_cells(column)]):
            if is_wide and name != target and not _looks_like_a_code(far[0], len(far)):
                strays.append(repr(name))
                continue
            raise ValueError(
                f"In column {name!r}, {far[0]:g} is far from all the rest (line "
                f"{some_of(map(str, lines[is_known][is_far]))}). Add --missing {far[0]:.15g} if it "
                f"is a code or an error, or {keep}."
            )
        if name != target and _counts_rows(column):
            raise ValueError(f"Column {name!r} counts the rows. Add --drop {name!r}, or {keep}.")
        if name != target and _copies(cells, response):
            raise ValueError(
                f"Column {name!r} is a copy of the target {target!r} on another scale, and would "
                f"leak it. Add --drop {name!r}, or {keep}."
            )
    return [f"Some cells are far from all the rest, in {some_of(strays)}."] * bool(strays)


def _refuse_totals(frame: pd.DataFrame) -> None:
    """A line that sums the others, in most of the columns in which it has a number."""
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


def _far_cells(column: Array) -> Array:
    """A mask of a few values beyond a gap, or of a code such as -99 beyond a smaller one."""
    for sign in (1, -1):
        values, counts = np.unique(sign * column, return_counts=True)
        middle = np.median(values)
        for cut in range(len(values) - 1, len(values) - 1 - min(len(values) // 4, 20), -1):
            far, top = values[cut], values[cut - 1]
            gap, rest = far - top, top - values[min(len(values) // 20, 20)]
            is_code = cut == len(values) - 1 and _looks_like_a_code(sign * far, counts[cut])
            # In a long upper tail, such as that of incomes, gaps are wide by nature.
            in_tail = values[0] >= 0 and far / top < (top / middle) ** 1.5
            is_rare = sum(counts[cut:]) <= 0.1 * len(column)
            if gap > rest if is_code else gap > GAP * rest and is_rare and not in_tail:
                return sign * column >= far
    return np.zeros(len(column), dtype=bool)


def _looks_like_a_code(value: float, count: int) -> bool:
    digits = f"{abs(value):.0f}"
    return (
        value % 1 == 0 and len(digits) > 1 and (set(digits) == {"9"} or (value < 0 and count > 2))
    )


def _counts_rows(column: Array) -> bool:
    """Distinct whole numbers with few gaps, in any order: a saved index, even of a sorted table."""
    is_dense = (column % 1 == 0).all() and np.ptp(column) < 1.5 * len(column)
    return bool(is_dense and len(np.unique(column)) == len(column))


def _copies(column: Array, target: Array) -> bool:
    pair = np.array([column, target])[:, ~np.isnan(column + target)]
    varies = pair.size and np.ptp(pair, axis=1).all()
    return bool(varies and abs(np.corrcoef(rankdata(pair, axis=1))[0, 1]) > 0.9995)
