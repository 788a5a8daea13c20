"""The protocol of Table 2 on a user's table."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from rcls.subspace import Array
from simulations.estimators import BUILT_IN, Estimator, call, checked_rows
from simulations.linearity import bent_pairs
from simulations.models import Sample
from simulations.prediction import NO_SLICES, TEST_SHARE, Fold, Protocol, Splits
from simulations.runner import Runner
from simulations.study import Method, ReplicateFailedError, Results, Study
from simulations.summaries import Estimate, mean
from simulations.tables import UserTable
from theory.claim import Exhibit, Report
from theory.convergence import failure_notes
from theory.evidence import Curve, Plot, Table

DEFAULT_METHODS = ("rcls", "fused-rcls", "sir", "sirii", "save", "dr", "phd")
LINEAR, KNN = "linear regression", "kNN"
PROTOCOLS = {
    "quick": Protocol((1, 2, 3, 4), (2, 4, 8, 14), folds=3, max_held=300),
    "paper": Protocol(range(1, 8), range(2, 15, 2), folds=5, max_held=1500),
}


def scorers(protocol: Protocol, reducers: dict[str, Any]) -> dict[str, Method]:
    """The two baselines and the reducers, as methods of a study."""
    scored = {
        name: partial(protocol.score, method) for name, method in {KNN: None, **reducers}.items()
    }
    return {LINEAR: protocol.linear, **scored}


def _on_all_rows(method: Any, d: int, J: int, sample: Sample) -> dict[str, list[float]]:
    """The directions on standardised columns, and the spectrum where there is one."""
    rows = np.arange(len(sample.y))
    fold = Fold.of(sample, rows, rows[:1])
    if isinstance(method, Estimator):
        fit = call(method.code.load(), fold.X, fold.response.copy(), d, sample.seed)
        directions, fitted = checked_rows(fit, fold.X.shape[1], d), fit.fitted
    else:
        nested = J != NO_SLICES
        fitted = clone(method).set_params(**{"n_slices": J} if nested else {"n_components": d})
        fitted.fit(fold.X, fold.response)
        directions = fitted.leading_directions(d) if nested else fitted.components_
    unit = directions / np.linalg.norm(directions, axis=1, keepdims=True)
    return {
        "directions": unit.ravel().tolist(),
        "spectrum": list(getattr(fitted, "eigenvalues_", [])),
    }


@dataclass(frozen=True)
class Comparison:
    """A table, the reducers to try on it, and the study that scores them."""

    table: UserTable
    reducers: dict[str, Any]
    protocol: Protocol
    study: Study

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
        if any(estimator.name == KNN for estimator in estimators):
            raise ValueError(f"{KNN} is the name of a baseline. Rename the estimator.")
        reducers = {e.name: BUILT_IN[e.name] if e.is_built_in else e for e in estimators}
        source, protocol = Splits("data", table.X, table.y, log_target), PROTOCOLS[profile]
        isolated = not all(estimator.is_built_in for estimator in estimators)
        study = Study(
            "compare",
            [source],
            [len(table.y)],
            splits,
            scorers(protocol, reducers),
            isolated,
            timeout,
        )
        return cls(table, reducers, protocol, study)

    def report(self, runner: Runner) -> Report:
        """Score every method, and describe the best reducer."""
        results, errors = runner.run(self.study), {}
        for name in self.study.methods:
            values = [
                results.records[cell].values.get("rmse", np.nan) for (cell,) in results.grid(name)
            ]
            errors[name] = np.array(values)
        # A method is ranked only if it finished every split: its failures may be the hard ones.
        ranking = sorted(
            (name for name in errors if not np.isnan(errors[name]).any()),
            key=lambda n: errors[n].mean(),
        )
        exhibits = [self._prediction(results, errors, ranking)] if ranking else []
        notes, indices = [*self.table.notes, *failure_notes(results, runner.seed)], {}
        if best := next((name for name in ranking if name in self.reducers), None):
            try:
                exhibit, leading = self._directions(best, results, runner)
                exhibits.append(exhibit)
                indices = {f"the leading direction of {best}": leading}
            except ReplicateFailedError as error:
                notes.append(f"{best} could not be refitted on all rows. {error}")
        if bent := bent_pairs(self.table.X, self.table.columns, indices):
            examples = "; ".join(
                f"{column} against {index} ({share:.0%})" for share, column, index in bent[:3]
            )
            notes.append(
                "The predictors visibly break the linearity condition (A2), so the guarantees for "
                "the directions do not apply; the prediction errors stand. A curve explains this "
                f"share of what a line leaves: {examples}."
            )
        failures = sum(bool(record.failure) for record in runner.records.values())
        title = f"Predicting {self.table.target} in {self.table.name}"
        return Report(title, runner.seed, (), exhibits, notes, failures)

    def _prediction(
        self, results: Results, errors: dict[str, Array], ranking: list[str]
    ) -> Exhibit:
        best, rows, close = ranking[0], [], []
        for name in ranking:
            gap = _over_splits(errors[name] - errors[best])
            low, high = gap.interval(0.05)
            chosen = _usual_choice(results, name) if name != LINEAR else {}
            rows.append(
                [
                    name,
                    _over_splits(errors[name]),
                    gap.value,
                    low,
                    high,
                    *(chosen.get(key) or None for key in "dJk"),
                ]
            )
            close += [name] * (name != best and low <= 0)
        rivals = (
            f"Not clearly worse: {', '.join(close)}."
            if close
            else "Every other method is clearly worse."
        )
        (n, D), splits = self.table.X.shape, self.study.replicates
        text = f"{best} predicts best. {rivals} {n:,} rows, {D} predictors, {splits} splits."
        note = (
            f"Each split tests on 15% of the rows. Scaling, and the choice of d, J and k by "
            f"{self.protocol.folds}-fold cross-validation, see the others only. The table has the "
            "commonest choices. Intervals are paired, and widened for the overlap of the splits."
        )
        header = ["method", "test RMSE", "above the best", "95% from", "95% to", "d", "J", "k"]
        return Exhibit(
            "prediction", "Prediction", text, [Table("Errors", header, rows, note, "comparison")]
        )

    def _directions(self, name: str, results: Results, runner: Runner) -> tuple[Exhibit, Array]:
        choice, table = _usual_choice(results, name), self.table
        d, J = choice["d"], choice["J"]
        method = {f"{name}, d = {d}, J = {J}": partial(_on_all_rows, self.reducers[name], d, J)}
        final = runner.run(replace(self.study, name="all rows", replicates=1, methods=method))
        directions = final.values("directions").reshape(-1, len(table.columns))
        Z = ((table.X - table.X.mean(axis=0)) / table.X.std(axis=0).clip(1e-300)) @ directions.T
        labels = [f"direction {i + 1}" for i in range(len(directions))]
        rows = [
            [column, *loadings]
            for column, loadings in zip(table.columns, directions.T.tolist(), strict=True)
        ]
        note = "Loadings on columns scaled to unit deviation, from a fit on all rows."
        tables = [Table("Directions", ["column", *labels], rows, note, "directions")]
        shown = np.linspace(0, len(Z) - 1, min(len(Z), 2000)).astype(int)
        plots = [
            Plot(
                label,
                table.target,
                [Curve("", z[shown].tolist(), table.y[shown].tolist(), style="points")],
                "",
                math=False,
            )
            for label, z in zip(labels[:3], Z.T, strict=False)
        ]
        if len(spectrum := final.values("spectrum")[0, 0]):
            sizes = np.abs(spectrum)[np.abs(spectrum) > 1e-12 * np.abs(spectrum).max()].tolist()
            plots.append(
                Plot(
                    "rank",
                    "size of the eigenvalue",
                    [Curve("", range(1, len(sizes) + 1), sizes)],
                    "y",
                    "Spectrum",
                )
            )
            rows = [
                [rank, value] for rank, value in enumerate(spectrum[: len(sizes)].tolist(), start=1)
            ]
            tables.append(Table("Spectrum", ["rank", "eigenvalue"], rows, name="spectrum"))
        text = f"{name} is the best reducer, with d = {d}" + (f" and J = {J}." if J else ".")
        if d == max(self.protocol.dimensions) < len(table.columns):
            text += " No larger d was tried; the quick profile stops at 4, the paper profile at 7."
        return Exhibit("directions", f"The directions of {name}", text, tables, plots), Z[:, 0]


def _over_splits(values: Array) -> Estimate:
    """A mean over random splits of one data set, with the correction of Nadeau and Bengio."""
    plain = mean(values)
    factor = np.sqrt(1 + len(values) * TEST_SHARE / (1 - TEST_SHARE))
    return replace(plain, standard_error=float(plain.standard_error * factor))


def _usual_choice(results: Results, name: str) -> dict[str, int]:
    d, J, k = (results.values(key, name)[:, 0].astype(int).tolist() for key in "dJk")
    usual_d = Counter(d).most_common(1)[0][0]
    usual_J = Counter(j for one, j in zip(d, J, strict=True) if one == usual_d).most_common(1)[0][0]
    return {"d": usual_d, "J": usual_J, "k": Counter(k).most_common(1)[0][0]}
