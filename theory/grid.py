"""A study of methods over scenarios: its tables, its plots, and how many replicates it needs."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rcls.subspace import Array
from simulations import Runner, Study
from simulations.measures import TIME, NamedMeasure
from simulations.models.model import Scenario
from simulations.study import Results
from simulations.summaries import Estimate, geometric_mean, mean
from simulations.user.estimators import Estimator
from simulations.user.models import UserModel, known_model
from theory.evidence import Curve, Plot, Table, bound_guide, curve

MOST_REPLICATES = 10_000  # that a precision may ask for
QUANTILES = [0.025, 0.25, 0.5, 0.75, 0.975]
DISTANCES = ("frobenius", "spectral", "angle")  # for which ratios and logarithms make sense


@dataclass(frozen=True)
class Score(Estimate):
    """A cell of a table: whether it is the best of its row or tied with that, and its failures."""

    is_best: bool = False
    failed: int = 0
    decimals: int = 3


def grid_study(
    name: str,
    estimators: Sequence[Estimator],
    models: Sequence[Scenario],
    sizes: Sequence[int],
    replicates: int,
    measures: Mapping[str, NamedMeasure],
    timeout: float | None = None,
) -> Study:
    """Every estimator on every model and size."""
    is_ours = all(e.is_built_in for e in estimators) and not any(
        isinstance(m, UserModel) for m in models
    )
    functions = {key: measure.function for key, measure in measures.items() if key != TIME}
    study = Study(
        name, models, sorted(set(sizes)), replicates, {e.name: e for e in estimators}, functions
    )
    distinct = list({model.label: model for model in study.models}.values())
    return replace(study, models=distinct, isolated=not is_ours, timeout=timeout)


def run_to_precision(
    study: Study, runner: Runner, precision: float | None
) -> tuple[Results, float]:
    """Add replicates until no standard error exceeds `precision`. Also gives the largest."""
    study = replace(study, replicates=max(study.replicates, runner.stored_replicates()))
    while True:
        results = runner.run(study)
        columns = (
            c for key in study.measures for _, _, row in rows_of(results, key) for c in row.values()
        )
        worst = max((one.standard_error for c in columns if (one := summary(mean, c))), default=0.0)
        if precision is None or worst <= precision or study.replicates >= MOST_REPLICATES:
            return results, worst
        needed = math.ceil(1.1 * study.replicates * min(worst / precision, 2) ** 2)
        study = replace(study, replicates=min(needed, MOST_REPLICATES))


def summary(summarise: Any, values: Array) -> Any:
    """Of the replicates that did not fail, if there are two."""
    finished = values[~np.isnan(values)]
    return summarise(finished) if len(finished) > 1 else None


def rows_of(results: Results, key: str) -> Iterator[tuple[Scenario, int, dict[str, Array]]]:
    """For each model and size, each method's values of a measure, with NaN for failures."""
    study, quantity = results.study, "seconds" if key == TIME else key
    for model in study.models:
        values = {name: results.values_or_nan(quantity, name, model) for name in study.methods}
        for i, n in enumerate(study.sizes):
            yield model, n, {name: array[:, i] for name, array in values.items()}


def scores(row: dict[str, Array], higher_is_better: bool) -> list[Score]:
    """A method is tied unless a paired t test at 5%, shared among the rivals, finds it worse."""
    losses = {
        name: -v if higher_is_better else v for name, v in row.items() if not np.isnan(v).any()
    }
    best, cells = min(losses.values(), key=np.mean, default=None), []
    for name, values in row.items():
        is_best = (
            name in losses
            and mean(losses[name] - best).interval(0.05 / max(len(losses) - 1, 1))[0] <= 0
        )
        found = summary(mean, values) or Estimate(np.nan)
        cells.append(
            Score(
                found.value,
                found.standard_error,
                found.df,
                is_best=is_best,
                failed=int(np.isnan(values).sum()),
            )
        )
    return cells


def score_table(
    results: Results, key: str, measure: NamedMeasure, labels: Mapping[str, str]
) -> Table:
    """Methods as columns and scenarios as rows, with one number of decimals throughout."""
    rows = [
        (model.title, n, scores(row, measure.higher_is_better))
        for model, n, row in rows_of(results, key)
    ]
    errors = [
        cell.standard_error for *_, cells in rows for cell in cells if cell.standard_error > 0
    ]
    decimals = int(np.clip(-np.floor(np.log10(np.quantile(errors, 0.1))), 1, 5)) if errors else 2
    cells = [[title, n, *(replace(c, decimals=decimals) for c in row)] for title, n, row in rows]
    return Table(measure.title, ["model", "N", *labels.values()], cells, name=key)


def league_table(results: Results, key: str, labels: Mapping[str, str]) -> Table:
    """Each method's mean distance over the best method's, in geometric mean over the scenarios."""
    table = [scores(row, higher_is_better=False) for *_, row in rows_of(results, key)]
    means = np.array([[cell.value for cell in row] for row in table]).clip(1e-300)
    ratios = np.exp(np.log(means / np.fmin.reduce(means, axis=1, keepdims=True)).mean(axis=0))
    times = [row for *_, row in rows_of(results, TIME)]
    seconds = {name: summary(np.median, np.hstack([row[name] for row in times])) for name in labels}
    rows = [
        [
            label,
            float(ratio),
            sum(c.is_best for c in column),
            sum(c.failed for c in column),
            1e3 * (seconds[name] or np.nan),
        ]
        for (name, label), ratio, column in zip(
            labels.items(), ratios, zip(*table, strict=True), strict=True
        )
    ]
    header = ["method", "error ÷ best", "best or tied", "failed fits", "ms per fit"]
    return Table(
        "League table", header, [rows[i] for i in np.argsort(ratios, kind="stable")], name="league"
    )


def box_plots(results: Results, key: str, title: str, labels: Mapping[str, str]) -> list[Plot]:
    """A panel for each scenario."""
    plots = []
    for model, n, row in rows_of(results, key):
        finished = {labels[name]: values[~np.isnan(values)] for name, values in row.items()}
        boxes = [
            Curve(
                label,
                QUANTILES,
                np.quantile(v if len(v) else np.nan, QUANTILES).tolist(),
                role="quantiles",
            )
            for label, v in finished.items()
        ]
        boxes += bound_guide(known_model(model), [n]) if key == "frobenius" else []
        plots.append(Plot(title, "", boxes, "", f"{model.title}, N = {n:,}", math=False))
    return plots


def mean_curves(series: Mapping[str, Mapping[Any, Array]], summarise: Any = mean) -> list[Curve]:
    """For each label, a curve through the points at which it has two finished replicates."""
    curves = []
    for label, columns in series.items():
        points = {
            x: found for x, values in columns.items() if (found := summary(summarise, values))
        }
        curves.append(curve(label, points, points.values()) if points else Curve(label, [], []))
    return curves


def rate_plots(results: Results, key: str, title: str, labels: Mapping[str, str]) -> list[Plot]:
    """A panel for each model. The information bound applies to the Frobenius distance."""
    plots, sizes = [], results.study.sizes
    for model in results.study.models:
        series = {
            label: dict(zip(sizes, results.values_or_nan(key, name, model).T, strict=True))
            for name, label in labels.items()
        }
        bound = bound_guide(known_model(model), sizes) if key == "frobenius" else []
        scale = "xy" if key in DISTANCES else "x"
        plots.append(
            Plot("N", title, [*mean_curves(series), *bound], scale, model.title, math=False)
        )
    return plots


def time_plots(results: Results, key: str, title: str, labels: Mapping[str, str]) -> list[Plot]:
    """Accuracy against time at the largest N, with a panel for each model."""
    plots = []
    for (model, n, row), (*_, times) in zip(
        rows_of(results, key), rows_of(results, TIME), strict=True
    ):
        if n == results.study.sizes[-1]:
            at = {name: summary(geometric_mean, times[name]) for name in labels}
            series = {
                labels[name]: {time.value: row[name]} if time else {} for name, time in at.items()
            }
            points = [replace(one, role="observations", band=None) for one in mean_curves(series)]
            span = [f([time.value for time in at.values() if time] or [1]) for f in (min, max)]
            bounds = bound_guide(known_model(model), [n, n]) if key == "frobenius" else []
            curves, scale = (
                [*points, *(replace(b, x=span) for b in bounds)],
                "xy" if key in DISTANCES else "x",
            )
            plots.append(
                Plot(
                    "Seconds per fit", title, curves, scale, f"{model.title}, N = {n:,}", math=False
                )
            )
    return plots


def incident_notes(results: Results, seed: int) -> list[str]:
    """One sentence for each method that failed on some draw, and for each that warned."""
    notes, records = [], results.records
    for name in results.study.methods:
        cells = [
            cell for cell, r in records.items() if (r.failure or r.warnings) and cell.method == name
        ]
        if failed := [cell for cell in cells if records[cell].failure]:
            notes.append(
                f"{name} failed on {len(failed)} of the draws, which its summaries leave out. "
                f"The first is {failed[0]} (root seed {seed}): {records[failed[0]].cause}"
            )
        if warned := [cell for cell in cells if records[cell].warnings]:
            notes.append(
                f"{name} warned on {len(warned)} of the draws, first with "
                f"{records[warned[0]].warnings[0]}"
            )
    return notes
