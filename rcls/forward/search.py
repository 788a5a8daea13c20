"""From cheap starts to the best fit. The rows of Z are whitened, and sorted by y."""

from dataclasses import dataclass, replace

import numpy as np

from rcls._engine.outliers import winsorised
from rcls._engine.partitions import spread_evenly
from rcls._engine.whitening import Whitening
from rcls.forward.descent import Fit, descend, on_all_rows
from rcls.forward.imitators import too_good_to_be_wrong
from rcls.forward.landmarks import LANDMARKS, basis_size, best_basis, residuals_on
from rcls.forward.links import SPREAD_FEATURES, Link, LocationScale, Means
from rcls.forward.smoother import Basis
from rcls.forward.starts import first_starts, with_a_new_direction
from rcls.forward.targets import Target, likelihood_of, means_of, rank_functions
from rcls.subspace import Array, leading, polar

# The starts compete on a few rows, since most of them lose.
SCREENING_ROWS, SCREENING_ROWS_PER_COLUMN = 500, 25
SCREENING_GROWTH = 4  # of those rows, which halves the error
MOST_SCREENED = 2 / 3  # of the rows. Beyond that, all of them cost hardly more.
CLEAR_ERROR = 0.25  # ‖P̂ - P‖ of a winner that needs no more rows
RACE_STEPS, RACE_TOL = 6, 0.4  # enough to tell where a start leads
SAME_BASIN = 0.95  # the cosine at which a start would lead where an earlier one did
TIE = 3  # a difference in log likelihood that chance gives between two ends in one basin
LANDMARKS_PER_COSINE = 2  # with one, a link would follow the waves only roughly

MISFIT = 0.005  # a loss per row that shows that the law of the noise depends on the index
PROMISE = 5  # a wrong likelihood flatters itself, so it must promise this much less error

LINK_PARAMETERS = 3  # that a new direction adds to a link: a slope and two bends
LINK_ROWS = 30_000  # the link is fitted to at most this many; the index, to all


@dataclass(frozen=True)
class Start:
    """An index, how many landmarks its link needs, and perhaps that link on some of the rows."""

    B: Array
    landmarks: int
    link: Link | None = None


def optimism(n: int, loadings: int) -> float:
    """The log likelihood by which a search flatters itself: Akaike's, corrected for few rows."""
    parameters = loadings + LINK_PARAMETERS
    return parameters * n / max(n - parameters, 1)


def search_cost(n: int, loadings: int) -> float:
    """The log likelihood that shows a search to have found something, after Schwarz."""
    return np.log(n) / 2 * optimism(n, loadings)


def by_importance(fit: Fit) -> Array:
    """The rotation of the index that puts in front the direction which the data determine best."""
    d = fit.B.shape[1]
    G = (fit.link.gradients(fit.design) * fit.roots[:, :, None]).reshape(-1, d)
    return leading(G.T @ G, d)


def race(
    target: Target, Z: Array, starts: list[Array], head_start: float = 0, size: int = 0
) -> Fit:
    """Descend a little from each start. The first has a head start, and the earlier wins a tie."""
    fits: list[Fit] = []
    for B in starts:
        if not any(_is_same_basin(fit.B, B) for fit in fits):
            basis = Basis.covering(Z @ B, size or basis_size(B.shape[1], len(Z)))
            fits.append(descend(target, Z, B, basis, RACE_STEPS, RACE_TOL))
    losses = len(Z) * np.array([fit.link.loss for fit in fits])
    losses[0] -= head_start
    return fits[np.argmax(losses <= losses.min() + TIE)]


def with_one_more(Z: Array, means: Target, kept: Array) -> list[Array]:
    """Starts that add a direction to `kept`, from the residuals of a fit on it."""
    return with_a_new_direction(Z, residuals_on(Z @ kept, means), kept)


def rivals_of(B: Array, means: Target, Z: Array, whitening: Whitening) -> list[Start]:
    """Starts in other basins, from which a column that imitates the link may have drawn B away.

    Temperature does so for a season. The true link then has more bends, and needs more landmarks.
    """
    most, few = basis_size(len(LANDMARKS), len(Z)), _about(_screening_rows(Z), np.arange(len(Z)))
    rivals = []
    for suspect, cosines in too_good_to_be_wrong(means[few], Z[few], B, whitening):
        if not _is_same_basin(B, suspect):
            size = min((LANDMARKS_PER_COSINE * cosines) ** B.shape[1], most)
            end = race(means[few], Z[few], [suspect], size=size).B
            if not _is_same_basin(B, end):
                rivals.append(Start(suspect, size))
    return rivals


def past_imitators(
    target: Target, Z: Array, fit: Fit, rivals: list[Start], handicap: float = 0
) -> Fit:
    """The fit, or one in the basin of a rival that is better, but for the `handicap`."""
    if not rivals:
        return fit
    size = max(rival.landmarks for rival in rivals)
    winner = race(target, Z, [fit.B, *(rival.B for rival in rivals)], -handicap, size)
    return fit if _is_same_basin(fit.B, winner.B) else winner


def _about(n: int, rows: Array) -> Array:
    """So many of the rows, or all if that costs hardly more."""
    return rows[spread_evenly(len(rows), n)] if n < MOST_SCREENED * len(rows) else rows


def _screening_rows(Z: Array) -> int:
    return max(SCREENING_ROWS, SCREENING_ROWS_PER_COLUMN * Z.shape[1])


def _is_same_basin(A: Array, B: Array) -> bool:
    return bool(np.linalg.svd(A.T @ B)[1][-1] > SAME_BASIN)


def screen(Z: Array, y: Array, whitening: Whitening, d: int) -> tuple[Fit, Target]:
    """The best start and working model. They compete on more rows while the winner is unclear."""
    means, likelihood = means_of(y), likelihood_of(y)
    rows = spread_evenly(len(Z), LINK_ROWS)
    starts = first_starts(Z[rows], y[rows], means.values[rows], d)
    n = _screening_rows(Z)
    while True:
        few = _about(n, rows)
        first = race(means[few], Z[few], starts)
        strong = (first.B @ by_importance(first))[:, :-1]
        finalists = [first.B, *with_one_more(Z[rows], means[rows], strong)]
        head_start = 0.0
        if d == 1:  # ranks close any gap in y, which a straight line would keep
            line = Z[rows].T @ winsorised(Z[rows], y[rows] - y.mean())
            finalists.insert(0, polar(line[:, None]))
            head_start = optimism(len(few), Z.shape[1] - 1)  # the others have searched for a curve
        fit, target = race(likelihood[few], Z[few], finalists, head_start), likelihood
        if _is_misfit(fit, likelihood[few]):
            other = race(means[few], Z[few], [first.B, fit.B])
            fit, target = (fit, target) if _promises_more(fit, other) else (other, means)
        if len(few) == len(rows) or 2 * np.trace(fit.equations.covariance) < CLEAR_ERROR**2:
            break
        n *= SCREENING_GROWTH
    rivals = rivals_of(fit.B @ by_importance(fit), means, Z, whitening)
    more = _about(SCREENING_GROWTH * n, rows)  # a good imitator is a close rival
    return past_imitators(target[more], Z[more], fit, rivals), target


def _is_misfit(fit: Fit, target: Target) -> bool:
    """Whether the law of the standardised noise, where there is one, still depends on the index.

    Its scale was fitted coarsely, so a finer look would find the spread around every kink.
    """
    if not isinstance(fit.link, LocationScale):
        return False
    y = target.values[spread_evenly(len(target.values), len(fit.design.z))]
    ranks = rank_functions(fit.link.noise(fit.design, y)[:, 0])
    return -Means.fit(fit.design.coarsened(SPREAD_FEATURES), ranks).loss > MISFIT


def _promises_more(doubtful: Fit, other: Fit) -> bool:
    variances = [np.trace(fit.equations.covariance) for fit in (doubtful, other)]
    return PROMISE**2 * variances[0] < variances[1]


def _refine(
    target: Target, Z: Array, start: Start, max_iter: int, tol: float, counts: Array | None
) -> Fit:
    """Descend to the end, on rows that occur `counts` times."""
    rows, counts = spread_evenly(len(Z), LINK_ROWS), np.ones(len(Z)) if counts is None else counts
    link = start.link if start.link and len(start.link.losses) == len(rows) else None
    basis, link = best_basis(target[rows], Z[rows] @ start.B, link, start.landmarks)
    fit = descend(target[rows], Z[rows], start.B, basis, max_iter, tol, link)
    return on_all_rows(fit, target, Z, counts, max_iter, tol) if counts.sum() > len(rows) else fit


def find_index(
    Z: Array,
    y: Array,
    whitening: Whitening,
    d: int,
    max_iter: int,
    tol: float,
    counts: Array | None = None,
    start: Start | None = None,
) -> tuple[Fit, Target]:
    """The final fit, and its working model. A given start spares the search for one.

    The whitening tells the columns of X, which suggest more starts.
    """
    if start is None:
        winner, target = screen(Z, y, whitening, d)
        start = Start(winner.B, len(winner.design.basis.landmarks), winner.link)
    else:
        target = likelihood_of(y)
    fit = _refine(target, Z, start, max_iter, tol, counts)
    if _is_misfit(fit, target):
        means = means_of(y)
        other = _refine(means, Z, replace(start, link=None), max_iter, tol, counts)
        return (fit, target) if _promises_more(fit, other) else (other, means)
    return fit, target
