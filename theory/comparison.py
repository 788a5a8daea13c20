"""The protocol of Table 2 on a user's table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from rcls.subspace import Array
from simulations import Runner, Sample
from simulations.data.linearity import bent_pairs
from simulations.data.prediction import NO_SLICES, TEST_SHARE, Fold, Protocol, Splits
from simulations.data.user_table import UserTable
from simulations.study import Method, ReplicateFailedError, Results, Study
from simulations.summaries import Estimate, mean
from simulations.user.estimators import Estimator, call, checked_rows
from theory.claim import Report
from theory.evidence import Curve, Plot, Summary, Table, scatter
from theory.grid import incident_notes
from theory.table_inference import inference_summary

DEFAULT_METHODS = ("rcls", "fused-rcls", "sir", "sirii", "save", "dr", "phd")
MEAN, LINEAR, KNN = "mean", "linear regression", "kNN"
PROTOCOLS = {
    "quick": Protocol((1, 2, 3, 4), (2, 4, 8, 14), folds=3, max_held=300),
    "paper": Protocol(range(1, 8), range(2, 15, 2), folds=5, max_held=1500),
}


def scorers(protocol: Protocol, reducers: dict[str, Any]) -> dict[str, Method]:
    """The three baselines and the reducers, as methods of a study."""
    scored = {name: partial(protocol.score, one) for name, one in {KNN: None, **reducers}.items()}
    return {MEAN: protocol.mean, LINEAR: protocol.linear, **scored}


def _on_all_rows(method: Any, d: int, J: int, sample: Sample) -> dict[str, list[float]]:
    """The directions on standardised columns, and the spectrum where there is one."""
    rows = np.arange(len(sample.y))
    fold = Fold.of(sample, rows, rows[:1])
    if isinstance(method, Estimator):
        with method.opened() as thing:
            fit = call(thing, fold.X.copy(), fold.response.copy(), d, sample.seed)
        directions, fitted = checked_rows(fit, fold.X.shape[1], d), fit.fitted
    else:
        nested = J != NO_SLICES
        fitted = clone(method).set_params(**{"n_slices": J} if nested else {"n_components": d})
        fitted.fit(fold.X, fold.response)
        directions = fitted.leading_directions(d) if nested else fitted.components_
    # Gram-Schmidt on the variates, so that the second is no echo of the first.
    triangle: Any = np.linalg.qr(fold.X @ directions.T, mode="r")
    directions = np.linalg.solve((triangle * np.sign(triangle.diagonal())[:, None]).T, directions)
    unit = directions / np.linalg.norm(directions, axis=1, keepdims=True)
    return {
        "directions": unit.ravel().tolist(),
        "J": [getattr(fitted, "n_slices_", NO_SLICES)],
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
        if taken := {KNN, MEAN} & {estimator.name for estimator in estimators}:
            raise ValueError(f"{taken.pop()} is the name of a baseline. Rename the estimator.")
        reducers = {e.name: e.load() if e.is_built_in and not e.settings else e for e in estimators}
        source, protocol = (
            Splits("data", table.X, table.y, log_target, table.groups),
            PROTOCOLS[profile],
        )
        isolated = not all(estimator.is_built_in for estimator in estimators)
        study = Study("compare", [source], [len(table.y)], splits, scorers(protocol, reducers))
        return cls(table, reducers, protocol, replace(study, isolated=isolated, timeout=timeout))

    def report(self, runner: Runner) -> Report:
        """Score every method, and describe the best reducer."""
        results = runner.run(self.study)
        errors = {name: results.values_or_nan("rmse", name)[:, 0] for name in self.study.methods}
        # A method is ranked only if it finished every split: its failures may be the hard ones.
        finished = [name for name in errors if not np.isnan(errors[name]).any()]
        ranking = sorted(finished, key=lambda name: errors[name].mean())
        summaries = [self._prediction(results, errors, ranking)] if ranking else []
        notes, indices = [*self.table.notes, *incident_notes(results, runner.seed)], {}
        reducers = [name for name in ranking if name in self.reducers]
        if best := next((name for name in reducers if _beats_the_mean(errors, name)), None):
            for name in dict.fromkeys([best, *reducers]):
                try:
                    summary, leading = self._directions(name, results, runner)
                except ReplicateFailedError as error:
                    notes.append(f"{name} could not be refitted on all rows. {error}")
                    continue
                if name == best:
                    indices = {f"the leading direction of {best}": leading}
                summaries.append(summary if name == best else _of_a_rival(summary, errors))
        try:
            summaries.insert(1, inference_summary(self.table, self.study, runner))
        except ReplicateFailedError as error:
            notes.append(f"The tests of RefinedRCLS failed. {error}")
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
        return Report(title, runner.seed, (), summaries, notes, failures)

    def _prediction(
        self, results: Results, errors: dict[str, Array], ranking: list[str]
    ) -> Summary:
        best, rows, close = ranking[0], [], []
        for name in ranking:
            gap = over_splits(mean(errors[name] - errors[best]))
            low, high = gap.interval(0.05)
            chosen = _usual_choice(results, name) if name not in (MEAN, LINEAR) else {}
            settings = [chosen.get(key) or None for key in ("d", "slices", "k")]
            rows.append([name, over_splits(mean(errors[name])), gap.value, low, high, *settings])
            if name != best and low <= 0:
                close.append(name)
        header = ["method", "test RMSE", "above the best", "95% from", "95% to", "d", "J", "k"]
        facts: dict[str, Any] = {"best": best, "close": close, "shape": self.table.X.shape}
        facts["beats_mean"] = any(_beats_the_mean(errors, name) for name in ranking)
        facts |= {"splits": self.study.replicates, "folds": self.protocol.folds}
        return Summary("prediction", [Table("Errors", header, rows, name="comparison")], (), facts)

    def _directions(self, name: str, results: Results, runner: Runner) -> tuple[Summary, Array]:
        choice, table = _usual_choice(results, name), self.table
        d, J = choice["d"], choice["J"]
        method = {f"{name}, d = {d}, J = {J}": partial(_on_all_rows, self.reducers[name], d, J)}
        final = runner.run(replace(self.study, name="all rows", replicates=1, methods=method))
        directions = final.values("directions").reshape(-1, len(table.columns))
        Z = ((table.X - table.X.mean(axis=0)) / table.X.std(axis=0).clip(1e-300)) @ directions.T
        labels = [f"direction {i + 1}" for i in range(len(directions))]
        loadings = zip(table.columns, *directions.tolist(), strict=True)
        tables = [Table("Directions", ["column", *labels], list(loadings), name="directions")]
        shown = np.linspace(0, len(Z) - 1, min(len(Z), 2000)).astype(int)
        plots = [
            Plot(label, table.target, [scatter("", z[shown], table.y[shown])], log="", math=False)
            for label, z in zip(labels[:3], Z.T, strict=False)
        ]
        if len(spectrum := final.values("spectrum")[0, 0]):
            values = spectrum[np.abs(spectrum) > 1e-12 * np.abs(spectrum).max()].tolist()
            sizes = Curve("", range(1, len(values) + 1), np.abs(values).tolist())
            plots.append(Plot("rank", "size of the eigenvalue", [sizes], "y", "Spectrum"))
            ranked = list(enumerate(values, start=1))
            tables.append(Table("Spectrum", ["rank", "eigenvalue"], ranked, name="spectrum"))
        at_limit = d == max(self.protocol.dimensions) < len(table.columns)
        facts = {"method": name, "d": d, "J": int(final.values("J").item()), "at_limit": at_limit}
        return Summary("directions", tables, plots, facts), Z[:, 0]


def _of_a_rival(summary: Summary, errors: dict[str, Array]) -> Summary:
    """Only the loadings, under a name of their own."""
    name = summary.facts["method"]
    id, facts = f"directions-{name}", {"beats_mean": _beats_the_mean(errors, name)}
    return Summary(id, [replace(summary.tables[0], name=id)], (), {**summary.facts, **facts})


def _beats_the_mean(errors: dict[str, Array], name: str) -> bool:
    """At a joint level of 5% over all the methods that might."""
    return bool(over_splits(mean(errors[MEAN] - errors[name])).interval(0.1 / len(errors))[0] > 0)


def over_splits(plain: Estimate) -> Estimate:
    """Widen an estimate from random splits of one data set, as Nadeau and Bengio do."""
    factor = np.sqrt(1 + (plain.df + 1) * TEST_SHARE / (1 - TEST_SHARE))
    return replace(plain, standard_error=float(plain.standard_error * factor))


def _usual_choice(results: Results, name: str) -> dict[str, int]:
    """The commonest d; among its splits the commonest J; and so on."""
    choices = results.frame.query("method == @name")
    usual = {"k": int(choices.k.mode().iloc[0])}
    for key in ("d", "J", "slices"):
        usual[key] = int(choices[key].mode().iloc[0])
        choices = choices[choices[key] == usual[key]]
    return usual
