"""The protocol of Table 2: reduce, then predict by kNN, with d, J and k cross-validated."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree
from sklearn.base import clone
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler

from rcls import fit_path, subspace_distance
from rcls.subspace import Array, orthonormal_rows
from rcls.validation import TooManyComponentsError
from simulations.models.model import Sample, Scenario
from simulations.user.estimators import Estimator

TEST_SHARE = 0.15
NO_SLICES = 0  # the J of a method that has none
Choice = tuple[tuple[int, int], Array, int]  # (J, d), a basis, and the slices really used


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
        """Scale the columns by the fitted rows alone."""
        scaler, log = StandardScaler().fit(sample.X[fitted]), sample.model.log_target
        response = np.log(sample.y[fitted]) if log else sample.y[fitted]
        return cls(
            scaler.transform(sample.X[fitted]),
            response,
            scaler.transform(sample.X[held]),
            sample.y[held],
            log,
        )

    def mse(self, predictions: Array) -> Array:
        """On the original scale, for each column of predictions."""
        values = np.exp(predictions) if self.log_target else predictions
        return np.mean((values.T - self.y_held) ** 2, axis=-1)

    def knn_mse(self, rows: Array, max_k: int) -> Array:
        """For k = 1 … max_k from one query, after projecting onto `rows`."""
        Z, Z_held = self.X @ rows.T, self.X_held @ rows.T
        if len(rows) <= 8:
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

    def outer(self, sample: Sample) -> Fold:
        """The split into training and test rows."""
        rows = np.arange(len(sample.y))
        (cut,) = _cuts(sample.model.groups, len(rows) - round(TEST_SHARE * len(rows)))
        return Fold.of(sample, rows[:cut], rows[cut:][: 10 * self.max_held])

    def mean(self, sample: Sample) -> dict[str, float]:
        """The test error of the training mean."""
        fold = self.outer(sample)
        average = sample.y[: len(fold.response)].mean()
        return {"rmse": float(np.sqrt(np.mean((fold.y_held - average) ** 2)))}

    def linear(self, sample: Sample) -> dict[str, float]:
        """The test error of linear regression."""
        fold = self.outer(sample)
        predictions = LinearRegression().fit(fold.X, fold.response).predict(fold.X_held)
        return {"rmse": float(np.sqrt(fold.mse(predictions)))}

    def score(self, method: Any, sample: Sample) -> dict[str, float]:
        """The test error of a reducer, or of plain kNN for None, with the d, J and k it chose."""
        outer, losses = self.outer(sample), []
        training = np.arange(len(outer.response))
        ends = [fold[0] for fold in np.array_split(training, self.folds)[1:]]
        folds = np.split(training, np.unique(_cuts(sample.model.groups[training], ends)))
        max_k = min(self.max_k, len(training) // 2, len(training) - max(map(len, folds)))
        for held in folds:
            fold = Fold.of(sample, np.delete(training, held), held[: self.max_held])
            bases = self.bases(method, fold, sample.seed)
            losses.append({key: fold.knn_mse(rows, max_k) for key, rows, _ in bases})
        totals = {
            key: sum(loss[key] for loss in losses)
            for key in losses[0]
            if all(key in loss for loss in losses)
        }
        for J, d in sorted(totals, key=lambda key: np.min(totals[key])):
            k = int(np.argmin(totals[J, d])) + 1
            for _, rows, used in replace(self, dimensions=[d], n_slices=[J]).bases(
                method, outer, sample.seed
            ):
                return {
                    "rmse": np.sqrt(outer.knn_mse(rows, k)[-1]),
                    "d": d,
                    "J": J,
                    "k": k,
                    "slices": used,
                }
        raise TooManyComponentsError("No choice of d and J can be fitted on every fold.")

    def bases(self, method: Any, fold: Fold, seed: int) -> Iterator[Choice]:
        """Orthonormal rows for each (J, d) that the method can give on the fold."""
        D = fold.X.shape[1]
        dimensions = sorted({min(d, D) for d in self.dimensions})
        if method is None:
            yield (NO_SLICES, D), np.eye(D), NO_SLICES
        elif isinstance(method, Estimator):
            yield from _users_bases(method, fold, dimensions, seed)
        elif method.abilities.nested:
            for fit in self._fits(method, fold):
                rows = fit.leading_directions(max(dimensions))
                yield from (
                    (
                        (getattr(fit, "n_slices", NO_SLICES), d),
                        rows[:d],
                        getattr(fit, "n_slices_", NO_SLICES),
                    )
                    for d in dimensions
                    if d <= len(rows)
                )
        else:
            most = int(min(self.max_fitted or len(fold.X), method.abilities.largest_n))
            for d in [d for d in dimensions if d <= method.abilities.largest_d]:
                with suppress(TooManyComponentsError):
                    fit = (
                        clone(method)
                        .set_params(n_components=d)
                        .fit(fold.X[:most], fold.response[:most])
                    )
                    yield (NO_SLICES, d), fit.components_, NO_SLICES

    def _fits(self, method: Any, fold: Fold) -> list[Any]:
        if method.abilities.sliced:
            return fit_path(method, fold.X, fold.response, self.n_slices, skip_infeasible=True)
        return [clone(method).fit(fold.X, fold.response)]


def _users_bases(
    estimator: Estimator, fold: Fold, dimensions: list[int], seed: int
) -> Iterator[Choice]:
    """A failure at the least d is the method's failure; a later one marks its largest d."""
    for d in dimensions:
        try:
            rows = estimator.rows(fold.X, fold.response, d, seed)
            subspace_distance(rows, rows)  # refuses dependent rows
        except Exception:
            if d == dimensions[0]:
                raise
            return
        yield (NO_SLICES, d), orthonormal_rows(rows), NO_SLICES
