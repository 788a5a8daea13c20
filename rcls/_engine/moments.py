"""First and second moments of (X, Y) on many slices, from one pass over the sorted rows."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from rcls._engine.partitions import SortedRows, sizes_of
from rcls._engine.solves import by_cholesky, by_pseudo_inverse
from rcls._engine.whitening import Whitening, find_centring, find_whitening, is_wide, require_rows
from rcls.subspace import Array

BLOCK_VALUES = 2**16  # rows are gathered in blocks that stay in the processor's cache
CENTRE_ROWS = 64  # enough for a median that lies among the data
BATCH = 256  # slices solved together, few enough to stay in the cache


@cache
def _triangle(size: int) -> tuple[Array, Array]:
    """Where a symmetric matrix's lower triangle lies in its flat form, and the way back.

    Sums are kept as triangles, which halves the work. A triangle ends with the matrix's last row.
    """
    rows, columns = np.tril_indices(size)
    back = np.empty((size, size), dtype=int)
    back[rows, columns] = back[columns, rows] = np.arange(len(rows))
    return rows * size + columns, back


@dataclass(frozen=True)
class Slices:
    """Moments of J slices, with divisor n, in the r working (usually whitened) coordinates.

    Each moment is derived when first asked for, so a variant that reads only `rows` pays for none.

    Attributes
    ----------
    count, weight : ndarray of shape (J,)
        The rows in each slice, and their share ρ of all rows.
    """

    count: Array
    weight: Array
    ranges: Array  # (start, stop) among the sorted rows
    whitening: Whitening
    source: "SortedMoments | None"
    part_of: tuple["Slices", slice | Array] | None = None

    def __getitem__(self, index: slice | Array) -> "Slices":
        parts = self.count[index], self.weight[index], self.ranges[index]
        return Slices(*parts, self.whitening, self.source, part_of=(self, index))

    def rows(self) -> Iterator[tuple[Array, Array]]:
        """Each slice's X, centred and in the working coordinates, and its y. Only during a fit."""
        data = self._source.rows
        for start, stop in self.ranges:
            index = data.order[start:stop]
            as_given = np.argsort(index)  # a solver's own folds must not follow y
            Z = self.whitening.to_working(data.X[index[as_given]] - self.whitening.mean)
            Z -= Z.mean(axis=0)
            yield Z, data.y[start:stop][as_given]

    @property
    def X(self) -> Array:
        """All the rows, as they came. Only during a fit."""
        return self._source.rows.X

    def without_rows(self) -> "Slices | None":
        """A copy that lets go of X, or None if the moments were never formed."""
        if not self._source.has_sums:
            return None
        kept = Slices(self.count, self.weight, self.ranges, self.whitening, source=None)
        vars(kept).update(sums=self.sums, shift=self.shift)
        if self.part_of and "least_squares" in vars(self):
            whole, index = self.part_of  # a variant may have changed this part's own copy
            vars(kept).update(least_squares=whole.least_squares[index])
        return kept

    @cached_property
    def sums(self) -> Array:
        """Each slice's sum of uuᵀ as a triangle, for u = (1, x, y) less a point near the data."""
        if self.part_of is None:
            return self._source.sums(self.ranges)
        whole, index = self.part_of
        return whole.sums[index]

    @cached_property
    def shift(self) -> Array:
        """The overall mean of the x in `sums`."""
        return self.part_of[0].shift if self.part_of else self._source.total[0, 1:-1]

    def gram(self, rows: int | slice = slice(None)) -> Array:
        """A new array of each slice's sum of uuᵀ, or of some of its rows."""
        return self.sums.take(_triangle(len(self.shift) + 2)[1][rows], axis=1)

    @cached_property
    def mean(self) -> Array:
        """The mean of X in each slice, less its overall mean, of shape (J, r)."""
        return (self._means[:, :-1] - self.shift) @ self.whitening.matrix

    @cached_property
    def covariance(self) -> Array:
        """Σ = Cov(X | slice), of shape (J, r, r)."""
        means, W = self._means[:, :-1], self.whitening.matrix
        raw = self.gram()[:, 1:-1, 1:-1] / self.count[:, None, None]
        return W.T @ (raw - np.einsum("ji,jk->jik", means, means)) @ W

    @cached_property
    def inverse_covariance(self) -> Array:
        """Σ⁻¹ in whitened coordinates: huge, where the pseudo-inverse would be 0."""
        return np.linalg.inv(self.covariance + 1e-11 * np.eye(self.covariance.shape[1]))

    @cached_property
    def cross(self) -> Array:
        """K = Cov(X, Y | slice), of shape (J, r)."""
        return self._with_y[:, :-1] @ self.whitening.matrix

    @cached_property
    def variance(self) -> Array:
        """Var(Y | slice), of shape (J,)."""
        return np.maximum(self._with_y[:, -1], 0)

    @cached_property
    def least_squares(self) -> Array:
        """b = Σ⁺K, of shape (J, r). All the partitions of a path are solved in one batch."""
        if self.part_of is None:
            return self._solve()
        whole, index = self.part_of
        return whole.least_squares[index].copy()

    @property
    def _source(self) -> "SortedMoments":
        if self.source is None:
            raise ValueError("The rows of the slices can be read only during a fit.")
        return self.source

    def _solve(self) -> Array:
        """By a Cholesky factor where Σ is clearly regular, else by the pseudo-inverse."""
        D = len(self.shift)
        slopes = np.full((len(self.count), D), np.nan)
        regular = np.flatnonzero((self.count > D) & (self.whitening.rank == D))
        for start in range(0, len(regular), BATCH):
            batch = regular[start : start + BATCH]
            with suppress(np.linalg.LinAlgError):
                slopes[batch] = by_cholesky(self[batch].gram())
        is_singular = np.isnan(slopes[:, 0])
        slopes = slopes @ self.whitening.inverse.T
        if is_singular.any():
            singular = self[is_singular]
            slopes[is_singular] = by_pseudo_inverse(
                singular.mean, singular.covariance, singular.cross
            )
        return slopes

    @cached_property
    def _means(self) -> Array:
        return self.gram(0)[:, 1:] / self.count[:, None]

    @cached_property
    def _with_y(self) -> Array:
        return self.gram(-1)[:, 1:] / self.count[:, None] - self._means * self._means[:, -1:]


class SortedMoments:
    """Sums of uuᵀ between consecutive `cuts`, from which any slice on those cuts follows.

    Here u = (1, x - centre, y - origin). Each run of rows takes its own first response as the
    origin, so that a narrow slice of a heavy-tailed response keeps its digits.
    """

    def __init__(self, rows: SortedRows, cuts: Array) -> None:
        self.rows = rows
        self.cuts = cuts
        self._origins = rows.y[cuts[:-1]]

    def whitening(self, whiten: bool = True, few_rows_suffice: bool = False) -> Whitening:
        """The working coordinates: whitened, or those of X."""
        X = self.rows.X
        if is_wide(X):  # answer or refuse before a D×D matrix is formed
            centring = find_centring(X)
            if whiten or not few_rows_suffice:
                require_rows(len(X), centring)
            if not whiten:
                return centring
        shift = self.total[0, 1:-1]
        covariance = self.total[1:-1, 1:-1] - np.outer(shift, shift)
        return find_whitening(self._centre + shift, covariance, whiten)

    def slices(self, ranges: Array, whitening: Whitening) -> Slices:
        """The slices that hold the sorted rows in each (start, stop) of `ranges`."""
        count = sizes_of(ranges)
        return Slices(count, count / len(self.rows.y), ranges, whitening, self)

    def sums(self, ranges: Array) -> Array:
        """The sum of uuᵀ over each range, as a triangle."""
        first, last = np.searchsorted(self.cuts, ranges.T)
        return self._nodes[first] if (last - first == 1).all() else self._pool(first, last)

    @property
    def has_sums(self) -> bool:
        """Whether the pass over X has been made."""
        return "_nodes" in vars(self)

    @cached_property
    def total(self) -> Array:
        """The mean of uuᵀ over all rows."""
        n, D = self.rows.X.shape
        total = self._nodes[: len(self._origins)].sum(axis=0)[_triangle(D + 2)[1]] / n
        if not np.isfinite(total[-1, -1]):
            raise ValueError("y has values too large to square in float64. Rescale it.")
        return total

    @cached_property
    def _centre(self) -> Array:
        """A median is exact on constant columns, and removes any offset before squaring."""
        X, order = self.rows.X, self.rows.order
        sample = np.sort(X[order[:: max(1, len(X) // CENTRE_ROWS)]].astype(float), axis=0)
        return sample[len(sample) // 2]

    @cached_property
    def _nodes(self) -> Array:
        """The runs are the leaves of a tree, whose other nodes are filled in when first needed."""
        runs = len(self._origins)
        packed = _triangle(self.rows.X.shape[1] + 2)[0]
        nodes = np.zeros((2 * runs, len(packed)))
        _sum_runs(self.rows, self.cuts, self._centre, out=nodes[:runs])
        return nodes

    @property
    def _first_row(self) -> Array:
        return _triangle(self.rows.X.shape[1] + 2)[1][0]

    def _pool(self, first: Array, last: Array) -> Array:
        """Sum the runs from `first` up to `last`, from a few nodes of the tree for each range.

        Differences of cumulative sums would be shorter, but cancel the digits of thin slices.
        """
        origins = self._tree_origins
        nodes, members = self._nodes[: len(origins)], _dyadic_cover(first, last, len(self._origins))
        members.resize(len(first), len(nodes))
        sums = members @ nodes
        shifts = members.copy()
        shifts.data = origins[members.indices] - np.repeat(origins[first], np.diff(members.indptr))
        linear = shifts @ nodes.take(self._first_row, axis=1)
        _move_origin(sums, linear, shifts.power(2) @ nodes[:, 0])
        return sums

    @cached_property
    def _tree_origins(self) -> Array:
        """Fill in the sums over 2, 4, 8, ... runs, level by level, and list each node's origin."""
        levels, start = [self._origins], 0
        while (pairs := len(levels[-1]) // 2) > 0:
            origin, end = levels[-1], start + len(levels[-1])
            left, right = (self._nodes[start + side : start + 2 * pairs : 2] for side in (0, 1))
            shift = origin[1 : 2 * pairs : 2] - origin[: 2 * pairs : 2]
            parents = np.add(left, right, out=self._nodes[end : end + pairs])
            _move_origin(
                parents, shift[:, None] * right[:, self._first_row], shift**2 * right[:, 0]
            )
            levels.append(origin[: 2 * pairs : 2])
            start = end
        return np.concatenate(levels)


def _move_origin(sums: Array, linear: Array, square: Array) -> None:
    """Turn sums in y into sums in y + s, given Σ s·u and Σ s²."""
    sums[:, -linear.shape[1] :] += linear
    sums[:, -1] += linear[:, -1] + square


def _sum_runs(data: SortedRows, cuts: Array, centre: Array, out: Array) -> None:
    X, order, y = data.X, data.order, data.y
    n, size = len(X), X.shape[1] + 2
    step = max(BLOCK_VALUES // size, 512)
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
            grams = np.empty((last - first, size, size))
            for gram, (a, b) in zip(grams, pairwise(bounds.tolist()), strict=True):
                run = block[a:b]
                run.T.dot(run, gram)
            out[first:last] += grams.reshape(len(grams), -1).take(_triangle(size)[0], axis=1)


def _dyadic_cover(first: Array, last: Array, leaves: int) -> csr_array:
    """Mark, for each range of leaves, the nodes of the tree that make it up."""
    ranges, offset, rows, columns = len(first), 0, [], []
    while (is_open := first < last).any():
        left, right = np.flatnonzero(is_open & first), np.flatnonzero(is_open & last)  # odd ends
        rows += [left, right]
        columns += [offset + first[left], offset + last[right] - 1]
        first, last, offset, leaves = (first + 1) // 2, last // 2, offset + leaves, leaves // 2
    row, column = np.concatenate(rows), np.concatenate(columns)
    return csr_array((np.ones(len(row)), (row, column)), shape=(ranges, offset))
