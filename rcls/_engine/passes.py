"""The moments of many partitions, from as few passes over X as memory allows."""

from collections.abc import Iterable, Iterator

import numpy as np

from rcls._engine.moments import SortedMoments
from rcls._engine.partitions import SortedRows
from rcls.subspace import Array

PASS_BYTES = 2**25  # of slice covariances in one pass; a longer path takes several passes


def passes(rows: SortedRows, partitions: list[Array]) -> Iterator[tuple[slice, SortedMoments]]:
    """Take the partitions in as few passes over X as `PASS_BYTES` allows."""
    capacity = PASS_BYTES // (8 * (rows.X.shape[1] + 2) ** 2)
    sizes, load = [0], 0
    for cuts in partitions:
        if load and load + len(cuts) > capacity:
            sizes.append(0)
            load = 0
        sizes[-1] += 1
        load += len(cuts)
    for group in consecutive(sizes):
        cuts = np.unique(np.concatenate(partitions[group]))
        yield group, SortedMoments(rows, cuts)


def consecutive(lengths: Iterable[int]) -> list[slice]:
    """Adjacent index ranges of the given lengths."""
    parts, start = [], 0
    for length in lengths:
        parts.append(slice(start, start + length))
        start += length
    return parts
