"""Twins of a family's data: the same draw in another guise, with the same truth."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from rcls.subspace import Array, orthonormal_rows
from simulations.models.designs import correlation_root, rotation
from simulations.models.families import D
from simulations.models.mirrored import with_mirror_images
from simulations.models.model import Sample
from simulations.user.failures import BasisError

# The indices lie along columns 3, 1 and 4. A zero matrix has the first or last axes for its
# leading eigenvectors, so a broken fit could otherwise be right by luck.
COLUMNS = [3, 1, 4, 0, 2, 5]
TURN = rotation(D) * [1, -1, -1, 1, -1, 1]  # every loading is large, and their signs are mixed
MEANS = np.array([2.0, -1.0, 0.5, 4.0, -3.0, 1.5])
POWERS = np.array([2, -3, 1, 3, -1, -2.0])


@dataclass(frozen=True)
class Case:
    """Data for an estimator, with X = U @ mixing + shift and the truth on U's first d axes.

    Errors are measured in the coordinates of U, so that all twins share one scale.
    """

    X: Array
    y: Array
    d: int
    mixing: Array
    seed: int
    pairs: Array | None = None  # of rows that mirror each other, as the two columns of an array

    @property
    def truth(self) -> Array:
        """Rows that span the index space in the coordinates of X."""
        return np.linalg.pinv(self.mixing, rcond=0)[:, : self.d].T

    def sines(self, rows: Array) -> Array:
        """The sines of the principal angles from the span of `rows` to the truth, rising."""
        latent = rows @ self.mixing.T
        scaled = latent / np.abs(latent).max(axis=1, keepdims=True).clip(1e-300)
        if np.linalg.matrix_rank(scaled) < self.d:
            raise BasisError("The columns of the basis are linearly dependent.")
        return np.linalg.svd(orthonormal_rows(latent)[:, self.d :], compute_uv=False)[::-1]

    def error(self, rows: Array) -> float:
        """The sine of the largest angle to the truth: 0 is exact, and 1 misses a direction."""
        return float(self.sines(rows)[-1])


def _mixed(mixing: Array, case: Case) -> Case:
    return replace(case, X=case.X @ mixing, mixing=case.mixing @ mixing)


def _rows(case: Case, rows: Array | slice) -> Case:
    return replace(case, X=case.X[rows], y=case.y[rows], pairs=None)


def _mirrored(case: Case) -> Case:
    half, rng = slice(len(case.y) // 2), np.random.default_rng(case.seed)
    X, y, pairs = with_mirror_images(case.X[half], case.y[half], np.less(COLUMNS, case.d), rng)
    return replace(case, X=X, y=y, pairs=pairs)


def _tied(case: Case) -> Case:
    """A detection limit that hides more than half of the responses, and rounding of the rest."""
    step = case.y.std() / 20
    return replace(case, y=step * np.round(np.maximum(case.y, np.quantile(case.y, 0.55)) / step))


def _tied_and_sorted(case: Case) -> Case:
    """Among ties, the order of the rows follows a direction outside the index space."""
    case = _tied(case)
    return _rows(case, np.lexsort([case.X[:, 3] + case.X[:, 5], case.y]))


def _counts(case: Case) -> Case:
    return replace(case, X=np.round(4 * case.X + 20))


def _scores(case: Case) -> Case:
    return replace(case, y=np.round(20 * case.y / case.y.std()))


def _graded(shares: list[float], case: Case) -> Case:
    return replace(case, y=np.searchsorted(np.quantile(case.y, shares), case.y).astype(float))


def _odd_size(offset: int, case: Case) -> Case:
    """Nearly every usual number of slices divides 120."""
    multiple = (len(case.y) - 1) // 120 * 120
    order = np.arange(len(case.y)) if case.pairs is None else case.pairs.ravel()
    return _rows(case, np.sort(order[: multiple + offset if multiple else -1]))


def _fewest_columns(case: Case) -> Case:
    kept = [COLUMNS.index(axis) for axis in (3, *range(case.d))]
    return replace(case, X=case.X[:, kept].copy(), mixing=case.mixing[:, kept])


def _widened(width: int, case: Case) -> Case:
    """Columns of noise go in front."""
    added = width - case.X.shape[1]
    noise = np.random.default_rng(case.seed).standard_normal((len(case.y), added))
    if case.pairs is not None:
        noise[case.pairs[:, 1]] = -noise[case.pairs[:, 0]]
    mixing = np.block([[np.zeros((len(case.mixing), added)), case.mixing], [np.eye(added, width)]])
    return replace(case, X=np.hstack([noise, case.X]), mixing=mixing)


def _resampled(case: Case) -> Case:
    units = np.arange(len(case.y))[:, None] if case.pairs is None else case.pairs
    chosen = np.random.default_rng(case.seed).integers(len(units), size=len(units))
    return _rows(case, units[chosen].ravel())


def _shifted(case: Case) -> Case:
    return replace(case, X=case.X + np.resize(MEANS, case.X.shape[1]))


def _general(case: Case) -> Case:
    return _shifted(_mixed(TURN @ correlation_root(D), case))


def _scaled(factors: Any, case: Case) -> Case:
    factors = np.resize(factors, case.X.shape[1])
    return replace(case, X=case.X * factors, mixing=case.mixing * factors)


def _shuffled_columns(case: Case) -> Case:
    """The first goes last, where a loop that stops one short misses it."""
    order = np.r_[1 + np.random.default_rng(case.seed).permutation(case.X.shape[1] - 1), 0]
    return replace(case, X=case.X.take(order, axis=1), mixing=case.mixing[:, order])


@dataclass(frozen=True)
class Twin:
    """A change of the data, and the words that complete "on this family, ..."."""

    wording: str
    make: Callable[[Case], Case]


_ROOT = correlation_root(D)
TWINS = {
    "plain": Twin("as drawn", lambda c: c),
    "rotated": Twin("with the index space rotated", partial(_mixed, TURN)),
    "correlated": Twin("with correlated columns", partial(_mixed, _ROOT)),
    "means": Twin("with unequal column means", _shifted),
    "offsets": Twin(
        "with columns offset by 1e6 to 1e8",
        lambda c: replace(c, X=c.X + np.array([0, -1e6, 0, 1e8, 0, 1e8])),
    ),
    "small-units": Twin("with X times 1e-6", partial(_mixed, 1e-6 * np.eye(D))),
    "large-units": Twin("with X times 1e6", partial(_mixed, 1e6 * np.eye(D))),
    "small-correlated": Twin("with correlated X times 1e-6", partial(_mixed, 1e-6 * _ROOT)),
    "large-correlated": Twin("with correlated X times 1e6", partial(_mixed, 1e6 * _ROOT)),
    "mixed-units": Twin(
        "rotated, with columns in units from 1e-3 to 1e3", partial(_mixed, TURN * 10**POWERS)
    ),
    "extreme-units": Twin(
        "rotated, with columns in units from 1e-6 to 1e6", partial(_mixed, TURN * 100**POWERS)
    ),
    "negated-y": Twin("with y negated", lambda c: replace(c, y=-c.y)),
    "offset-y": Twin("with y offset by 1e4", lambda c: replace(c, y=c.y + 1e4)),
    "small-y": Twin("with y times 1e-6", lambda c: replace(c, y=1e-6 * c.y)),
    "large-y": Twin("with y times 1e6", lambda c: replace(c, y=1e6 * c.y)),
    "tied": Twin("with tied responses", _tied),
    "sorted-ties": Twin("with tied responses in sorted rows", _tied_and_sorted),
    "counts": Twin("with X rounded", _counts),
    "integers": Twin(
        "with X as an integer array", lambda c: replace(c, X=_counts(c).X.astype(np.int64))
    ),
    "scores": Twin("with y rounded", _scores),
    "integer-y": Twin(
        "with y as an integer array", lambda c: replace(c, y=_scores(c).y.astype(np.int64))
    ),
    "binary": Twin("with y cut into 0 and 1", partial(_graded, [0.7])),
    "graded": Twin("with y cut into four grades", partial(_graded, [0.15, 0.6, 0.9])),
    "one-row-over": Twin("cut to one row over a multiple of 120", partial(_odd_size, 1)),
    "one-row-short": Twin("cut to one row short of a multiple of 120", partial(_odd_size, -1)),
    "fewest-columns": Twin("with only d + 1 columns", _fewest_columns),
    "13-columns": Twin("with 13 columns", partial(_widened, 13)),
    "31-columns": Twin(
        "with 31 rotated and correlated columns",
        lambda c: _mixed(rotation(31) @ correlation_root(31), _widened(31, c)),
    ),
    "64-columns": Twin(  # not rotated, since a sparse method may need far more rows for that
        "with 64 correlated columns", lambda c: _mixed(correlation_root(64), _widened(64, c))
    ),
    "sorted-by-y": Twin("with rows sorted by y", lambda c: _rows(c, np.argsort(c.y))),
    "sorted-by-x": Twin("with rows sorted by a column", lambda c: _rows(c, np.argsort(c.X[:, 0]))),
    "resampled": Twin("with rows repeated, as in a bootstrap", _resampled),
    "column-major": Twin("with X in Fortran order", lambda c: replace(c, X=np.asfortranarray(c.X))),
    "views": Twin(
        "with X and y as views of one table",
        lambda c: replace(c, X=(table := np.c_[c.y, c.X])[:, 1:], y=table[:, 0]),
    ),
    "single-precision": Twin(
        "with X and y as float32",
        lambda c: replace(c, X=c.X.astype(np.float32), y=c.y.astype(np.float32)),
    ),
    "shuffled-columns": Twin("with its columns shuffled", _shuffled_columns),
    "negated-columns": Twin("with every second column negated", partial(_scaled, [1, -1])),
    "scaled-columns": Twin("with columns in units from 1e-3 to 1e3", partial(_scaled, 10**POWERS)),
    "idle-columns": Twin("with four times the columns", lambda c: _widened(4 * c.X.shape[1], c)),
    "general": Twin("rotated, correlated and shifted", _general),
}


def _mirrored_twin(plain: Twin) -> Twin:
    return Twin(f"mirrored, {plain.wording}", lambda case: plain.make(_mirrored(case)))


TWINS |= {f"mirrored {name}": _mirrored_twin(one) for name, one in TWINS.items()}


def twin(sample: Sample, name: str) -> Case:
    """A twin of a family's sample, with arrays of its own."""
    if sample.model.is_sparse:  # a turn onto the truth, which leaves all angles as they are
        X, mixing = sample.X.copy(), np.linalg.qr(sample.basis.T, mode="complete")[0].T
    else:
        X, mixing = np.ascontiguousarray(sample.X[:, COLUMNS]), np.eye(D)[:, COLUMNS]
    return TWINS[name].make(Case(X, sample.y.copy(), len(sample.basis), mixing, sample.seed))
