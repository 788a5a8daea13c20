"""The candidate matrix of FusedRCLS, which is also a start of the forward methods."""

from dataclasses import dataclass

import numpy as np

from rcls._engine.partitions import SortedRows, cut_responses, merge_thin, widen_constant
from rcls._engine.passes import consecutive, passes
from rcls._engine.predicted_error import predicted_error, slope_variances
from rcls._engine.whitening import Whitening
from rcls.subspace import Array
from rcls.validation import TooManyComponentsError

MAX_SLICES = 256  # finer partitions would cost more than a path over 100 values of J
SHARPNESS = 4  # a partition of twice the least predicted error gets a sixteenth of the weight


@dataclass(frozen=True)
class Partition:
    """The ranges of sorted rows of its slices, their slopes, and the noise in those."""

    ranges: Array
    slopes: Array
    variances: Array
    error: float


def fuse(
    rows: SortedRows, d: int, max_slices: int = MAX_SLICES
) -> tuple[Array, Array, list[Partition], Whitening]:
    """The candidate matrix, with the weights and partitions that make it up."""
    n, D = rows.X.shape
    finest = min(max(n // (2 * D + 4), 2 * d), max_slices)
    counts = sorted({round(2 ** (k / 2)) for k in range(int(2 * np.log2(finest)) + 1)} | {d})
    tilings = [cut_responses(rows, J, kind) for J in counts for kind in ("quantile", "uniform")]
    partitions = []
    for group, moments in passes(rows, tilings):
        whitening = moments.whitening()
        # 2D + 4 rows keep a slope's variance within twice its large-sample value.
        wanted = min(2 * whitening.rank + 4, n // (2 * d))
        least = min(max(wanted, whitening.rank + 3), n)
        ranges = [widen_constant(merge_thin(one, least), rows.y) for one in tilings[group]]
        slices = moments.slices(np.vstack(ranges), whitening)
        b, variances = slices.least_squares, slope_variances(slices)
        for one, part in zip(ranges, consecutive(map(len, ranges)), strict=True):
            error = predicted_error(
                b[part], variances[part], 1 / variances[part], min(d, b.shape[1])
            )
            partitions.append(Partition(one, b[part], variances[part], error))
    errors = np.array([partition.error for partition in partitions])
    if np.isinf(errors).all():
        raise TooManyComponentsError(
            f"n_components={d}, but the slopes span fewer directions on every partition. "
            "More distinct responses or more rows give more."
        )
    weights = (errors.min() / errors) ** SHARPNESS
    terms = [
        w * (p.slopes.T / p.variances) @ p.slopes for w, p in zip(weights, partitions, strict=True)
    ]
    return np.sum(terms, axis=0), weights, partitions, whitening
