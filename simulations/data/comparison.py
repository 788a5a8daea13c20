"""The protocol of Table 2 on a user's table: which method predicts best, and its directions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.preprocessing import StandardScaler

from rcls._engine.outliers import wild_rows
from rcls.subspace import Array
from simulations import Runner, Sample
from simulations.data.prediction import KNN, MEAN, NO_SLICES, Fold, Protocol, Splits, over_splits
from simulations.data.user_table import UserTable
from simulations.grid import SCENARIO, draws_of
from simulations.study import Results, Study
from simulations.summaries import mean
from simulations.user.estimators import Estimator, call, checked_rows

PROTOCOLS = {
    "quick": Protocol((1, 2, 3, 4), (2, 4, 8, 14), folds=3, max_held=300),
    "paper": Protocol(range(1, 8), range(2, 15, 2), folds=5, max_held=1500),
}
LEVEL = 0.05
ROUNDING = 1e-12  # an eigenvalue or a lead below this share of the whole is zero


@dataclass(frozen=True)
class Directions:
    """A reducer's fit on all rows, with the columns scaled to unit deviation."""

    loadings: Array  # a row for each direction
    variates: Array  # a column for each direction
    spectrum: Array  # without its zeros, and empty if the reducer has none
    J: int


@dataclass(frozen=True)
class Comparison:
    """A table, the reducers to try on it, and the study that scores them."""

    table: UserTable
    reducers: dict[str, Estimator]
    protocol: Protocol
    study: Study
    takes_logarithm: bool

    @classmethod
    def of(
        cls,
        table: UserTable,
        estimators: Sequence[Estimator],
        splits: int,
        log_target: bool,
        timeout: float | None,
        profile: str,
    ) -> "Comparison":
        """Set up the study."""
        if log_target and table.y.min() <= 0:
            raise ValueError(
                f"--log-target needs positive values, and {table.target!r} has {table.y.min():g}."
            )
        reducers = {estimator.name: estimator for estimator in estimators}
        if taken := {KNN, MEAN} & reducers.keys():
            raise ValueError(f"{taken.pop()} is the name of a baseline. Rename the estimator.")
        protocol = replace(PROTOCOLS[profile], is_wide=table.is_wide)
        methods = protocol.baselines()
        for name, one in reducers.items():
            if _is_tuned(one):
                methods[name] = partial(protocol.score, one.load())
            else:
                methods[name] = partial(protocol.score_as_given, one)
        source = Splits("data", table.X, table.y, log_target, table.groups)
        isolated = not all(estimator.is_built_in for estimator in estimators)
        study = Study("compare", [source], [len(table.y)], splits, methods)
        study = replace(study, isolated=isolated, timeout=timeout)
        return cls(table, reducers, protocol, study, log_target)

    @property
    def outliers(self) -> Array:
        """The mask of the wild rows, on the scale of the fits."""
        y = self.table.y
        if self.table.is_wide:  # there it depends on the columns that are chosen
            return np.zeros(len(y), dtype=bool)
        return wild_rows(self.table.X, np.log(y) if self.takes_logarithm else y)

    def directions(self, name: str, d: int, J: int, runner: Runner) -> Directions:
        """Fit a reducer on all rows."""
        method = {f"{name}, d = {d}, J = {J}": partial(_on_all_rows, self.reducers[name], d, J)}
        final = runner.run(replace(self.study, name="all rows", replicates=1, methods=method))
        X = self.table.X
        loadings = final.values("directions").reshape(-1, X.shape[1])
        variates = np.nan_to_num(StandardScaler().fit_transform(X)) @ loadings.T
        spectrum = final.values("spectrum")[0, 0]
        is_nonzero = np.abs(spectrum) > ROUNDING * np.abs(spectrum).max(initial=0)
        return Directions(loadings, variates, spectrum[is_nonzero], int(final.values("J").item()))


def _is_tuned(estimator: Estimator) -> bool:
    """Whether its J is ours to choose."""
    return estimator.is_built_in and not estimator.settings


def _on_all_rows(estimator: Estimator, d: int, J: int, sample: Sample) -> dict[str, list[float]]:
    """The directions on standardised columns, and the spectrum where there is one."""
    rows = np.arange(len(sample.y))
    fold = Fold.of(sample, rows, rows[:1])
    if _is_tuned(estimator):
        nested = J != NO_SLICES
        settings = {"n_slices": J} if nested else {"n_components": d}
        fitted = clone(estimator.load()).set_params(**settings).fit(fold.X, fold.response)
        directions = fitted.leading_directions(d) if nested else fitted.components_
    else:
        with estimator.opened() as thing:
            fit = call(thing, fold.X.copy(), fold.response.copy(), d, sample.seed)
        fitted = fit.fitted
        directions = checked_rows(fit, fold.X.shape[1], d)
    directions = directions[directions.any(axis=1)]  # a sparse method may leave some at 0
    # Gram-Schmidt on the variates, so that the second is no echo of the first.
    triangle: Any = np.linalg.qr(fold.X @ directions.T, mode="r")
    directions = np.linalg.solve((triangle * np.sign(triangle.diagonal())[:, None]).T, directions)
    unit = directions / np.linalg.norm(directions, axis=1, keepdims=True)
    return {
        "directions": unit.ravel().tolist(),
        "J": [getattr(fitted, "n_slices_", NO_SLICES)],
        "spectrum": list(getattr(fitted, "eigenvalues_", [])),
    }


def ranking(results: Results) -> pd.DataFrame:
    """The methods, best first: their errors, their gaps to the best, and their usual choices."""
    errors = draws_of(results, "rmse").droplevel(SCENARIO)
    # A method is ranked only if it finished every split: its failures may be the hard ones.
    order = errors.dropna().mean(axis=1).sort_values(kind="stable").index.tolist()
    alpha = 2 * LEVEL / len(errors)  # one-sided, and joint over all that might beat the mean
    rows = []
    for name in order:
        gap = over_splits(mean(errors.loc[name] - errors.loc[order[0]]))
        low, high = gap.interval(LEVEL)
        lead = over_splits(mean(errors.loc[MEAN] - errors.loc[name]))
        rows.append(
            {
                "error": over_splits(mean(errors.loc[name])),
                "gap": gap.value,
                "low": low,
                "high": high,
                "beats_mean": bool(lead.interval(alpha)[0] > ROUNDING * errors.loc[MEAN].mean()),
                **_usual_choice(results.fits[results.fits.method == name]),
            }
        )
    return pd.DataFrame(rows, order)


def selections(results: Results, names: Sequence[str]) -> dict[str, pd.Series]:
    """By method that selects: the share of the splits that chose each column, largest first."""
    fits = results.fits
    shares = {}
    for method, chosen in (
        fits["columns"].dropna().groupby(fits.method) if "columns" in fits else ()
    ):
        counts = np.bincount(np.hstack([*chosen]).astype(int), minlength=len(names))
        own = pd.Series(counts / len(chosen), names)
        shares[str(method)] = own[own > 0].sort_values(ascending=False, kind="stable")
    return shares


def _usual_choice(fits: pd.DataFrame) -> dict[str, int]:
    """The commonest d; among its splits the commonest J; and so on. What is not chosen is 0."""
    choices = fits.reindex(columns=["k", "d", "J", "slices"]).fillna(0)
    usual = {"k": int(choices.k.mode().iloc[0])}
    for key in ("d", "J", "slices"):
        usual[key] = int(choices[key].mode().iloc[0])
        choices = choices[choices[key] == usual[key]]
    return usual
