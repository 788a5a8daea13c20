"""First and second moments of (X, Y) on many slices, from one pass over the sorted rows."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from rcls.subspace import Array
from rcls.whitening import Whitening, find_whitening

BLOCK_VALUES = 2**16  # rows are gathered in blocks that stay in the processor's cache


@dataclass(frozen=True)
class Slices:
    """Moments of J slices, with divisor n, in the r working (usually whitened) coordinates.

    Attributes
    ----------
    count, weight : ndarray of shape (J,)
        The rows in each slice, and their share ρ of all rows.
    mean : ndarray of shape (J, r)
        The mean of X in the slice, less its overall mean.
    covariance : ndarray of shape (J, r, r)
        Σ = Cov(X | slice).
    cross : ndarray of shape (J, r)
        K = Cov(X, Y | slice).
    variance : ndarray of shape (J,)
        Var(Y | slice).
    """

    count: Array
    weight: Array
    mean: Array
    covariance: Array
    cross: Array
    variance: Array

    def __getitem__(self, index: slice | Array) -> "Slices":
        return Slices(*(values[index] for values in vars(self).values()))


@dataclass(frozen=True)
class Sums:
    """Sums of uuᵀ over runs of sorted rows, for u = (1, x - centre, y - origin).

    Each run measures y from its own first response, so that a narrow slice of a heavy-tailed
    response keeps its digits.
    """

    gram: Array
    origin: Array

    def pool(self, members: csr_array, origin: Array) -> "Sums":
        """Add up the runs marked in each row of `members`, measuring y from `origin`."""
        size = self.gram.shape[1]
        gram = (members @ self.gram.reshape(len(self.gram), -1)).reshape(-1, size, size)
        shifts = members.copy()
        shifts.data = self.origin[members.indices] - np.repeat(origin, np.diff(members.indptr))
        moved = shifts @ self.gram[:, 0]
        gram[:, -1] += moved
        gram[:, :, -1] += moved
        gram[:, -1, -1] += shifts.power(2) @ self.gram[:, 0, 0]
        return Sums(gram, origin)


class SortedMoments:
    """The sums between consecutive `cuts`, from which any slice on those cuts follows."""

    def __init__(self, X: Array, order: Array, y: Array, cuts: Array) -> None:
        # A median is exact on constant columns, and removes any offset before squaring.
        sample = np.sort(X[order[:: max(1, len(X) // 64)]].astype(float), axis=0)
        self.cuts, self.y, self.centre = cuts, y, sample[len(sample) // 2]
        self.sums = Sums(_gram_between_cuts(X, order, y, cuts, self.centre), y[cuts[:-1]])
        self.total = self.sums.gram.sum(axis=0) / len(X)
        if not np.isfinite(self.total[-1, -1]):
            raise ValueError("y has values too large to square in float64. Rescale it.")

    def whitening(self, whiten: bool) -> Whitening:
        """The working coordinates: whitened, or those of X."""
        shift = self.total[0, 1:-1]
        covariance = self.total[1:-1, 1:-1] - np.outer(shift, shift)
        return find_whitening(self.centre + shift, covariance, len(self.y), whiten)

    def slices(self, ranges: Array, whitening: Whitening) -> Slices:
        """The moments of the sorted rows in each (start, stop) of `ranges`."""
        first, last = np.searchsorted(self.cuts, ranges.T)
        if (last - first == 1).all():
            gram = self.sums.gram[first]
        else:
            tree, members = _dyadic_cover(self.sums, first, last)
            gram = tree.pool(members, self.y[ranges[:, 0]]).gram
        count = ranges[:, 1] - ranges[:, 0]
        gram /= count[:, None, None]
        mean = gram[:, 0, 1:].copy()
        joint = gram[:, 1:, 1:]
        joint -= mean[:, :, None] * mean[:, None, :]
        covariance, W = joint[:, :-1, :-1], whitening.matrix
        return Slices(
            count=count,
            weight=count / len(self.y),
            mean=(mean[:, :-1] - self.total[0, 1:-1]) @ W,
            covariance=covariance if np.array_equal(W, np.eye(len(W))) else W.T @ covariance @ W,
            cross=joint[:, -1, :-1] @ W,
            variance=np.maximum(joint[:, -1, -1], 0),
        )


def _gram_between_cuts(X: Array, order: Array, y: Array, cuts: Array, centre: Array) -> Array:
    n, size = len(X), X.shape[1] + 2
    step = max(BLOCK_VALUES // size, 512)
    gram = np.zeros((len(cuts) - 1, size, size))
    buffer = np.ones((min(step, n), size))
    with np.errstate(over="ignore", invalid="ignore"):  # the caller names an overflow
        for start in range(0, n, step):
            stop = min(start + step, n)
            first, last = np.searchsorted(cuts, start, "right") - 1, np.searchsorted(cuts, stop)
            bounds = np.clip(cuts[first : last + 1], start, stop) - start
            block, index = buffer[: stop - start], order[start:stop]
            # take() is faster, but would first copy all of an X that is stored by columns.
            rows = X.take(index, axis=0) if X.flags.c_contiguous else X[index]
            np.subtract(rows, centre, out=block[:, 1:-1])
            block[:, -1] = y[start:stop] - np.repeat(y[cuts[first:last]], np.diff(bounds))
            for total, (a, b) in zip(gram[first:last], pairwise(bounds.tolist()), strict=True):
                run = block[a:b]
                total += run.T @ run
    return gram


def _dyadic_cover(runs: Sums, first: Array, last: Array) -> tuple[Sums, csr_array]:
    """Sums over 1, 2, 4, ... consecutive runs, and the few of them that make up each range.

    Differences of cumulative sums would be shorter, but would cancel the digits of thin slices.
    """
    levels, offset, rows, columns = [runs], 0, [], []
    while True:
        left = np.flatnonzero((first < last) & (first % 2 == 1))
        right = np.flatnonzero((first < last) & (last % 2 == 1))
        rows += [left, right]
        columns += [offset + first[left], offset + last[right] - 1]
        first, last = (first + 1) // 2, last // 2
        level = levels[-1]
        offset += len(level.gram)
        if (first >= last).all():
            break
        paired = len(level.gram) // 2 * 2
        pairs = csr_array(
            (np.ones(paired), np.arange(paired), np.arange(0, paired + 1, 2)),
            shape=(paired // 2, len(level.gram)),
        )
        levels.append(level.pool(pairs, level.origin[:paired:2]))
    row, column = np.concatenate(rows), np.concatenate(columns)
    tree = Sums(
        np.concatenate([s.gram for s in levels]), np.concatenate([s.origin for s in levels])
    )
    return tree, csr_array((np.ones(len(row)), (row, column)), shape=(len(first), offset))
