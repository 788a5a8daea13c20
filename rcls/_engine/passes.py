"""The moments of many partitions, from as few passes over X as memory allows."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from rcls._engine.moments import SortedMoments
from rcls._engine.partitions import SortedRows
from rcls.subspace import Array

PASS_BYTES = 2**25  # of slice covariances in one pass; a longer path takes several passes


class Memo:
    """The last result of each step, for estimators that take the same steps side by side."""

    def __init__(self) -> None:
        self._last: dict[str, tuple[Any, Any]] = {}

    def get(self, step: str, key: Any, compute: Callable[..., Any], *arguments: Any) -> Any:
        """``compute(*arguments)``, unless this step was last taken with an equal key."""
        if step not in self._last or self._last[step][0] != key:
            self._last[step] = key, compute(*arguments)
        return self._last[step][1]


def passes(
    rows: SortedRows, partitions: list[Array], memo: Memo | None = None
) -> Iterator[tuple[slice, SortedMoments]]:
    """Take the partitions in as few passes over X as `PASS_BYTES` allows."""
    memo = memo or Memo()
    n, D = rows.X.shape
    capacity = PASS_BYTES // (8 * (D + 2) ** 2)
    sizes, load = [0], 0
    for ranges in partitions:
        cut_count = len(ranges) + 1
        if load and load + cut_count > capacity:
            sizes.append(0)
            load = 0
        sizes[-1] += 1
        load += cut_count
    for group in consecutive(sizes):
        cuts = np.unique(np.concatenate([[[0, n]], *partitions[group]]))
        yield group, memo.get("pass", cuts.tobytes(), SortedMoments, rows, cuts)


def consecutive(lengths: Iterable[int]) -> list[slice]:
    """Adjacent index ranges of the given lengths."""
    parts, start = [], 0
    for length in lengths:
        parts.append(slice(start, start + length))
        start += length
    return parts
