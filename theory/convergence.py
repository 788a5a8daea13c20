"""Convergence-rate reports: several estimators on the same draws of one model."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rcls.subspace import Array
from simulations.estimators import Estimator
from simulations.information import information_bound
from simulations.models import Source
from simulations.runner import Runner
from simulations.study import Results, Study
from simulations.summaries import Estimate, fit_rate, geometric_mean, mean, root_mean_square
from simulations.usermodels import UserModel
from theory.claim import Exhibit, Report
from theory.evidence import Curve, Plot, Table, curve, slope_guide


def rates_study(
    estimators: Sequence[Estimator],
    model: Source,
    sizes: Sequence[int],
    replicates: int,
    timeout: float | None = None,
) -> Study:
    """The study behind `rates_report`."""
    methods = {estimator.name: estimator.measure for estimator in estimators}
    isolated = isinstance(model, UserModel) or not all(e.is_built_in for e in estimators)
    return Study("rates", [model], sorted(set(sizes)), replicates, methods, isolated, timeout)


def bound_guide(model: Any, sizes: Sequence[float]) -> list[Curve]:
    """The information bound as a line, if the model has one."""
    bounds = [bound for n in sizes if (bound := information_bound(model, n))]
    return [Curve("information bound", list(sizes), bounds, style="guide")] if bounds else []


def rates_report(study: Study, runner: Runner) -> Report:
    """Run a study, and summarise errors, rates and failures."""
    results, source = runner.run(study), study.models[0]
    model = source.code.load() if isinstance(source, UserModel) else source
    errors = {name: _errors_or_nan(results, name) for name in study.methods}
    tables = [_error_table(errors, study.sizes, model), _slope_table(errors, results)]
    curves = []
    for name, values in errors.items():
        means = [_summary(geometric_mean, column) for column in values.T]
        if points := {n: one for n, one in zip(study.sizes, means, strict=True) if one}:
            curves.append(curve(name, points, points.values()))
    guides = [slope_guide(curves[0], -0.5), *bound_guide(model, study.sizes)] if curves else []
    plot = Plot("$N$", r"$\|\hat P-P\|_F$", [*curves, *guides], title=source.name)
    text = f"{study.replicates} replicates at each size. Every estimator sees the same draws."
    exhibit = Exhibit("rates", f"Model: {source.name}", text, tables, [plot] if curves else [])
    failures = sum(bool(record.failure) for record in results.records.values())
    warnings = failure_notes(results, runner.seed)
    return Report("Convergence rates", runner.seed, (), [exhibit], warnings, failures)


def failure_notes(results: Results, seed: int) -> list[str]:
    """One sentence for each method that failed on some draw."""
    notes = []
    for name in results.study.methods:
        failed = [c for c, record in results.records.items() if record.failure and c.method == name]
        if failed:
            notes.append(
                f"{name} failed on {len(failed)} draw(s), which its summaries leave out. The first "
                f"is {failed[0]} (root seed {seed}): {results.records[failed[0]].cause}"
            )
    return notes


def _error_table(errors: dict[str, Array], sizes: Sequence[int], model: Any) -> Table:
    reference, rows = next(iter(errors)), []
    for name, values in errors.items():
        for n, column, other in zip(sizes, values.T, errors[reference].T, strict=True):
            bound = information_bound(model, n)
            summaries = [
                _summary(mean, column),
                _summary(geometric_mean, column),
                _summary(geometric_mean, np.maximum(column, 1e-17) / np.maximum(other, 1e-17)),
                _summary(root_mean_square, column / bound) if bound else None,
            ]
            rows.append([name, n, *summaries, int(np.isnan(column).sum())])
    summaries_named = ["mean error", "geometric mean", f"ratio to {reference}", "ratio to bound"]
    note = (
        "The ratio to the first estimator is a geometric mean over paired draws. The ratio to the "
        "information bound, where the model has one, is that of the root mean square."
    )
    return Table("Errors", ["estimator", "N", *summaries_named, "failed"], rows, note, "rates")


def _slope_table(errors: dict[str, Array], results: Results) -> Table:
    sizes, rows = results.study.sizes, []
    for name, values in errors.items():
        complete = values[~np.isnan(values).any(axis=1)]
        slope = fit_rate(sizes, complete) if len(complete) > 1 and len(sizes) > 1 else None
        seconds = np.median([results.records[row[-1]].seconds for row in results.grid(name)])
        rows.append([name, slope, *(slope.interval(0.05) if slope else (None, None)), seconds])
    header = ["estimator", "slope", "95% from", "95% to", "seconds per fit"]
    return Table("Rates", header, rows, "The time is the median at the largest N.", "slopes")


def _errors_or_nan(results: Results, name: str) -> Array:
    grid = results.grid(name)
    return np.array([[results.records[c].values.get("error", np.nan) for c in row] for row in grid])


def _summary(summarise: Any, values: Array) -> Estimate | None:
    finished = values[~np.isnan(values)]
    return summarise(finished) if len(finished) > 1 else None
