"""Convergence-rate reports: several estimators on the same draws of one model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rcls.subspace import Array
from simulations import Runner
from simulations.exact.information import information_bound
from simulations.models.model import Scenario
from simulations.study import Results, Study
from simulations.summaries import Estimate, fit_rate, geometric_mean, mean, root_mean_square
from simulations.user.estimators import Estimator
from simulations.user.models import UserModel
from theory.claim import Report
from theory.evidence import ERROR, Plot, Summary, Table, bound_guide, curve, slope_guide


def rates_study(
    estimators: Sequence[Estimator],
    model: Scenario,
    sizes: Sequence[int],
    replicates: int,
    timeout: float | None = None,
) -> Study:
    """The study behind `rates_report`."""
    methods = {estimator.name: estimator for estimator in estimators}
    isolated = isinstance(model, UserModel) or not all(e.is_built_in for e in estimators)
    study = Study("rates", [model], sorted(set(sizes)), replicates, methods)
    return replace(study, isolated=isolated, timeout=timeout)


def rates_report(study: Study, runner: Runner) -> Report:
    """Run a study, and summarise errors, rates and failures."""
    results, scenario = runner.run(study), study.models[0]
    model = scenario.code.load() if isinstance(scenario, UserModel) else scenario
    errors = {name: results.values_or_nan("error", name) for name in study.methods}
    tables = [_error_table(errors, study.sizes, model), _slope_table(errors, results)]
    curves = []
    for name, values in errors.items():
        means = [_summary(geometric_mean, column) for column in values.T]
        if points := {n: one for n, one in zip(study.sizes, means, strict=True) if one}:
            curves.append(curve(name, points, points.values()))
    guides = [slope_guide(curves[0], -0.5), *bound_guide(model, study.sizes)] if curves else []
    plots = [Plot("$N$", ERROR, [*curves, *guides], title=scenario.label)] if curves else []
    facts = {"model": scenario.label, "replicates": study.replicates}
    failures = sum(bool(record.failure) for record in results.records.values())
    summary, warnings = Summary("rates", tables, plots, facts), failure_notes(results, runner.seed)
    return Report("Convergence rates", runner.seed, (), [summary], warnings, failures)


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
    return Table("Errors", ["estimator", "N", *summaries_named, "failed"], rows, name="rates")


def _slope_table(errors: dict[str, Array], results: Results) -> Table:
    sizes, rows = results.study.sizes, []
    seconds = results.frame.query(f"N == {max(sizes)}").groupby("method").seconds.median()
    for name, values in errors.items():
        complete = values[~np.isnan(values).any(axis=1)]
        slope = fit_rate(sizes, complete) if len(complete) > 1 and len(sizes) > 1 else None
        rows.append(
            [name, slope, *(slope.interval(0.05) if slope else (None, None)), seconds[name]]
        )
    header = ["estimator", "slope", "95% from", "95% to", "seconds per fit"]
    return Table("Rates", header, rows, name="slopes")


def _summary(summarise: Any, values: Array) -> Estimate | None:
    finished = values[~np.isnan(values)]
    return summarise(finished) if len(finished) > 1 else None
