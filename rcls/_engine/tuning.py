"""Choosing the number of slices J, as the one at which the directions vary least."""

from collections.abc import Callable, Iterable, Iterator
from itertools import combinations

import numpy as np

from rcls._engine.copies import copy_groups
from rcls._engine.moments import Slices, SortedMoments
from rcls._engine.partitions import SortedRows, sort_rows, spread_evenly
from rcls._engine.predicted_error import predicted_error, slope_variances
from rcls.proxy import ROWS_PER_COLUMN
from rcls.subspace import Array, orthonormal_rows

FINE_COUNTS = (2, 3, 4, 6, 8, 11, 16, 23, 32, 45, 64)  # steps of √2, where a J costs no fit
COARSE_COUNTS = (2, 4, 8, 16, 32, 64)  # where each costs one
ALWAYS_TRIED = 8  # on skewed X, a few slices may vary more than one does, and than many
SUBSAMPLES = 3  # two give a noisy variance, and more have slices too thin to stand for the fit's
METRIC_ROWS = 1000  # enough to measure angles between variates

# From a subsample and several J, the directions for each J in turn, or None.
TrialFits = Callable[[SortedRows, list[int]], Iterator[Array | None]]


def slice_counts(counts: Iterable[int], rows: SortedRows, d: int) -> list[int]:
    """d, and those larger counts that are at most 2d or leave 5D rows a slice."""
    n, D = rows.X.shape
    if n < ROWS_PER_COLUMN * D * FINE_COUNTS[-1]:  # then it matters how many are independent
        moments = SortedMoments(rows, np.array([0, n]))
        D = moments.whitening(whiten=False, few_rows_suffice=True).rank
    most = max(n / (ROWS_PER_COLUMN * D), 2 * d)
    return [d, *(J for J in counts if d < J <= most)]


def predicted_errors(slicings: Iterable[Slices], d: int) -> list[float]:
    """The error that least-squares slopes predict for each slicing of whitened rows."""
    errors = []
    solved = None
    for slices in slicings:
        assert slices.part_of is not None
        batch, part = slices.part_of
        if batch is not solved:  # a whole batch at once is much faster
            solved, variances = batch, slope_variances(batch)
        b = slices.least_squares
        errors.append(predicted_error(b, variances[part], slices.weight, d) if len(b) else np.inf)
    return errors


def least_variable(trial_fits: TrialFits, rows: SortedRows, d: int) -> int:
    """The J at which fits to disjoint subsamples agree best, which needs no formula for the fit.

    The mean square distance between two such fits is a fixed multiple of the variance of one.
    In the end it rises with J, so the search stops at the first rise from `ALWAYS_TRIED` on.
    """
    counts = slice_counts(COARSE_COUNTS, rows, d)
    order = _canonical_order(rows)
    y = np.empty_like(rows.y)
    y[rows.order] = rows.y
    # Dealt out in the order of y, so that all have the same slices. Each keeps the order of X.
    turns = np.empty(len(y), dtype=int)
    turns[order] = copy_groups(rows.X[order], rows.y) % SUBSAMPLES
    subsamples = [np.flatnonzero(turns == k) for k in range(SUBSAMPLES)]
    trials = [trial_fits(sort_rows(rows.X[i], y[i], rows.is_labels), counts) for i in subsamples]
    sample = rows.X[order[spread_evenly(len(order), METRIC_ROWS)]]
    sample = sample - sample.mean(axis=0, dtype=float)
    best = 2 * d  # if the subsamples are too small to tell
    least = last = np.inf
    for J, *bases in zip(counts, *trials, strict=False):
        disagreement = _disagreement(bases, sample)
        if disagreement < least:
            best, least = J, disagreement
        if J >= ALWAYS_TRIED and least < np.inf and disagreement >= last:
            break
        last = disagreement
    return best


def _disagreement(bases: list[Array | None], sample: Array) -> float:
    """The summed squared distances between their variates, which know no units of X."""
    variates = [basis @ sample.T for basis in bases if basis is not None]
    if len(variates) < len(bases):
        return np.inf
    with np.errstate(invalid="ignore"):  # a constant variate gives NaN, which is never the least
        spans = [orthonormal_rows(one) for one in variates]
    return sum(2 * np.sum((U - U @ V.T @ V) ** 2) for U, V in combinations(spans, 2))


def _canonical_order(rows: SortedRows) -> Array:
    """The order of y, with ties broken by what the rows hold and not by where they stand."""
    equals_next = rows.y[:-1] == rows.y[1:]
    is_tied = np.append(equals_next, False) | np.append(False, equals_next)
    if not is_tied.any():
        return rows.order
    tied = rows.order[is_tied]
    Z = rows.X[tied].astype(float)
    Z -= Z.mean(axis=0)
    Z /= np.where(np.ptp(Z, axis=0) > 0, Z.std(axis=0), np.inf)
    length = np.einsum("ij,ij->i", Z, Z).astype(np.float32)  # so that rounding splits no tie
    signature = Z @ np.cos(np.arange(Z.shape[1]))  # tells apart the rows of one length
    order = rows.order.copy()
    order[is_tied] = tied[np.lexsort([signature, length, rows.y[is_tied]])]
    return order
