"""The protocol of Table 2: reduce, then predict by kNN, with d, J and k cross-validated."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any
from warnings import catch_warnings

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree
from sklearn.base import clone
from sklearn.linear_model import LinearRegression, RidgeCV
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler

from rcls import fit_path, subspace_distance
from rcls.sparse.base import NothingSelectedWarning
from rcls.subspace import Array, orthonormal_rows
from rcls.validation import TooManyComponentsError
from simulations.models.model import Sample, Scenario
from simulations.study import Method
from simulations.summaries import Estimate
from simulations.user.estimators import Estimator

TEST_SHARE = 0.15
NO_SLICES = 0  # the J of a method that has none
# (J, d), a basis or None for all columns, and the slices really used
Choice = tuple[tuple[int, int], Array | None, int]
MEAN, LINEAR, RIDGE, KNN = "mean", "linear regression", "ridge regression", "kNN"
RIDGE_PENALTIES = np.logspace(-3, 3, 13)  # times D


def over_splits(plain: Estimate) -> Estimate:
    """Widen an estimate from random splits of one data set, as Nadeau and Bengio do."""
    factor = np.sqrt(1 + (plain.df + 1) * TEST_SHARE / (1 - TEST_SHARE))
    return replace(plain, standard_error=float(plain.standard_error * factor))


@dataclass(frozen=True, eq=False)
class Splits(Scenario):
    """A data set as a source of draws. A draw shuffles the rows, and its last 15% are the test."""

    name: str
    X: Array
    y: Array
    log_target: bool = False
    groups: Array | None = None  # the rows of a group are never parted

    @property
    def dimension(self) -> int:
        return self.X.shape[1]

    def draw(self, n: int, rng: np.random.Generator) -> Sample:
        """Shuffle the groups. The sample's model has them in their new order."""
        groups = np.arange(len(self.y)) if self.groups is None else self.groups
        places = np.argsort(rng.permutation(groups.max() + 1))[groups]
        rows = np.argsort(places, kind="stable")
        shuffled = replace(self, groups=places[rows])
        return Sample(self.X[rows], self.y[rows], np.empty((0, self.dimension)), shuffled)


def _cuts(groups: Array, wanted: ArrayLike) -> Array:
    """For each wanted position, the nearest at which one group ends and the next begins."""
    borders = np.flatnonzero(np.diff(groups)) + 1
    return borders[np.abs(borders[:, None] - np.ravel(wanted)).argmin(axis=0)]


@dataclass(frozen=True)
class Fold:
    """Rows to fit on, with the response on the scale of the fit, and rows to score."""

    X: Array
    response: Array
    X_held: Array
    y_held: Array
    log_target: bool

    @classmethod
    def of(cls, sample: Sample, fitted: Array, held: Array) -> "Fold":
        """Scale the columns by the fitted rows alone, whose mean also fills any gap."""
        scaler, log = StandardScaler().fit(sample.X[fitted]), sample.model.log_target
        response = np.log(sample.y[fitted]) if log else sample.y[fitted]
        return cls(
            np.nan_to_num(scaler.transform(sample.X[fitted]), copy=False),
            response,
            np.nan_to_num(scaler.transform(sample.X[held]), copy=False),
            sample.y[held],
            log,
        )

    def mse(self, predictions: Array) -> Array:
        """On the original scale, for each column of predictions."""
        values = np.exp(predictions) if self.log_target else predictions
        return np.mean((values.T - self.y_held) ** 2, axis=-1)

    def knn_mse(self, rows: Array | None, max_k: int) -> Array:
        """For k = 1 … max_k from one query, after projecting onto `rows`. Zeros give the mean."""
        Z, Z_held = (X if rows is None else X @ rows.T for X in (self.X, self.X_held))
        if not Z.any():
            return self.mse(np.full((len(Z_held), max_k), self.response.mean()))
        if Z.shape[1] <= 8:
            near = KDTree(Z, balanced_tree=False).query(Z_held, range(1, max_k + 1))[1]
        else:
            near = (
                NearestNeighbors(n_neighbors=max_k, algorithm="brute").fit(Z).kneighbors(Z_held)[1]
            )
        return self.mse(np.cumsum(self.response[near], axis=1) / np.arange(1, max_k + 1))


@dataclass(frozen=True)
class Protocol:
    """The grids and folds. Scoring at most `max_held` rows a fold keeps the time linear in N."""

    dimensions: Sequence[int]
    n_slices: Sequence[int]
    folds: int
    max_held: int
    max_k: int = 25
    max_fitted: int | None = None  # rows, for a method that needs a fit for each d
    is_wide: bool = False  # then a line needs a ridge, and the columns of a fit are recorded

    def outer(self, sample: Sample) -> Fold:
        """The split into training and test rows."""
        rows = np.arange(len(sample.y))
        (cut,) = _cuts(sample.model.groups, len(rows) - round(TEST_SHARE * len(rows)))
        return Fold.of(sample, rows[:cut], rows[cut:][: 10 * self.max_held])

    def baselines(self) -> dict[str, Method]:
        """What a reduction must beat, as methods of a study."""
        line = RIDGE if self.is_wide else LINEAR
        return {MEAN: self.mean, line: self.linear, KNN: partial(self._score, _all_columns)}

    def mean(self, sample: Sample) -> dict[str, float]:
        """The test error of the training mean."""
        fold = self.outer(sample)
        average = sample.y[: len(fold.response)].mean()
        return {"rmse": float(np.sqrt(np.mean((fold.y_held - average) ** 2)))}

    def linear(self, sample: Sample) -> dict[str, float]:
        """The test error of linear regression."""
        fold = self.outer(sample)
        line = RidgeCV(RIDGE_PENALTIES * fold.X.shape[1]) if self.is_wide else LinearRegression()
        predictions = line.fit(fold.X, fold.response).predict(fold.X_held)
        return {"rmse": float(np.sqrt(fold.mse(predictions)))}

    def score(self, reducer: Any, sample: Sample) -> dict[str, float]:
        """The test error of a reducer, with the d, J and k that it chose."""
        return self._score(partial(_tuned_bases, reducer), sample)

    def score_as_given(self, estimator: Estimator, sample: Sample) -> dict[str, float]:
        """The same for an estimator whose settings stand, so that only d and k are chosen."""
        return self._score(partial(_given_bases, estimator, sample.seed), sample)

    def _score(
        self, bases: Callable[["Protocol", Fold], Iterator[Choice]], sample: Sample
    ) -> dict[str, float]:
        outer, losses = self.outer(sample), []
        training = np.arange(len(outer.response))
        ends = [fold[0] for fold in np.array_split(training, self.folds)[1:]]
        folds = np.split(training, np.unique(_cuts(sample.model.groups[training], ends)))
        max_k = min(self.max_k, len(training) // 2, len(training) - max(map(len, folds)))
        for held in folds:
            fold = Fold.of(sample, np.delete(training, held), held[: self.max_held])
            losses.append({key: fold.knn_mse(rows, max_k) for key, rows, _ in bases(self, fold)})
        totals = {
            key: sum(loss[key] for loss in losses)
            for key in losses[0]
            if all(key in loss for loss in losses)
        }
        for J, d in sorted(totals, key=lambda key: np.min(totals[key])):
            k = int(np.argmin(totals[J, d])) + 1
            for _, rows, used in bases(replace(self, dimensions=[d], n_slices=[J]), outer):
                rmse = np.sqrt(outer.knn_mse(rows, k)[-1])
                found = {"rmse": rmse, "d": d, "J": J, "k": k, "slices": used}
                if self.is_wide and rows is not None and not rows.any(axis=0).all():
                    found["columns"] = np.flatnonzero(rows.any(axis=0))
                return found
        raise TooManyComponentsError("No choice of d and J can be fitted on every fold.")

    def dimensions_for(self, fold: Fold) -> list[int]:
        """Those to try, none of them above D."""
        return sorted({min(d, fold.X.shape[1]) for d in self.dimensions})


def _all_columns(protocol: Protocol, fold: Fold) -> Iterator[Choice]:
    yield (NO_SLICES, fold.X.shape[1]), None, NO_SLICES


def _tuned_bases(reducer: Any, protocol: Protocol, fold: Fold) -> Iterator[Choice]:
    """Orthonormal rows for each (J, d) that the reducer can give on the fold."""
    abilities, dimensions = reducer.abilities, protocol.dimensions_for(fold)
    if not abilities.nested:
        most = int(min(protocol.max_fitted or len(fold.X), abilities.largest_n))
        for d in [d for d in dimensions if d <= abilities.largest_d]:
            # To select nothing is a result here, which the report counts.
            with (
                suppress(TooManyComponentsError),
                catch_warnings(action="ignore", category=NothingSelectedWarning),
            ):
                fit = clone(reducer).set_params(n_components=d)
                fit.fit(fold.X[:most], fold.response[:most])
                yield (NO_SLICES, d), fit.components_, NO_SLICES
        return
    if abilities.sliced:
        fits = fit_path(reducer, fold.X, fold.response, protocol.n_slices, skip_infeasible=True)
    else:
        fits = [clone(reducer).fit(fold.X, fold.response)]
    for fit in fits:
        rows = fit.leading_directions(max(dimensions))
        J = getattr(fit, "n_slices", NO_SLICES)
        used = getattr(fit, "n_slices_", NO_SLICES)
        yield from (((J, d), rows[:d], used) for d in dimensions if d <= len(rows))


def _given_bases(
    estimator: Estimator, seed: int, protocol: Protocol, fold: Fold
) -> Iterator[Choice]:
    """A failure at the least d is the method's failure; a later one marks its largest d."""
    dimensions = protocol.dimensions_for(fold)
    for d in dimensions:
        try:
            rows = estimator.rows(fold.X, fold.response, d, seed)
            if protocol.is_wide:  # a sparse method may leave some at 0
                rows = rows[rows.any(axis=1)]
            if len(rows):
                subspace_distance(rows, rows)  # refuses dependent rows
        except Exception:
            if d == dimensions[0]:
                raise
            return
        yield (NO_SLICES, d), orthonormal_rows(rows), NO_SLICES
