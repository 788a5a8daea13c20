"""The slopes of a study's errors, in N and in D."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np

from rcls.subspace import Array
from simulations import draw_sample
from simulations.exact.information import information_bound
from simulations.models.model import Scenario
from simulations.study import Results
from simulations.summaries import fit_rate, geometric_mean, mean, root_mean_square
from simulations.user.specs import with_parameters
from theory.evidence import ERROR, Plot, Summary, Table, bound_guide, slope_guide
from theory.grid import known_model, mean_curves, summary


def in_n(results: Results) -> Summary:
    """Errors, slopes and a panel for each model."""
    study, errors, slopes, plots = results.study, [], [], []
    for model in study.models:
        values = {name: results.values_or_nan("error", name, model) for name in study.methods}
        errors += [
            [model.title, *row] for row in _error_rows(values, study.sizes, known_model(model))
        ]
        for name, one in values.items():
            seconds = summary(np.median, results.values_or_nan("seconds", name, model)[:, -1])
            slopes.append([model.title, name, *_slope(study.sizes, one), seconds])
        plots.append(
            _plot(
                "$N$",
                study.sizes,
                values,
                -0.5,
                model.title,
                bound_guide(known_model(model), study.sizes),
            )
        )
    ratios = f"ratio to {next(iter(study.methods))}", "ratio to bound"
    first = 0 if len(study.models) > 1 else 1  # one model needs no column
    tables = [
        Table(title, header[first:], [row[first:] for row in rows], name=name)
        for title, name, header, rows in [
            (
                "Errors",
                "rates",
                ["model", "estimator", "N", "mean error", "geometric mean", *ratios, "failed"],
                errors,
            ),
            (
                "Rates",
                "slopes",
                ["model", "estimator", "slope", "95% from", "95% to", "seconds per fit"],
                slopes,
            ),
        ]
    ]
    return Summary("rates", tables, plots if len(study.sizes) > 1 else ())


def in_dimension(results: Results) -> Iterator[Summary]:
    """Slopes in D - d, if some models differ in nothing but D."""

    def family(model: Scenario) -> str:
        return with_parameters(model.name, {k: v for k, v in model.factors.items() if k != "D"})

    study, rows, plots = results.study, [], []
    for title, group in groupby(
        sorted(study.models, key=lambda m: (family(m), m.dimension)), family
    ):
        models = list(group)
        if len({model.dimension for model in models}) == 1:
            continue
        grid = [
            model.dimension - len(draw_sample(model, study.sizes[0], 0).basis) for model in models
        ]
        for i, n in enumerate(study.sizes):
            values = {
                name: np.column_stack(
                    [results.values_or_nan("error", name, m)[:, i] for m in models]
                )
                for name in study.methods
            }
            rows += [[title, name, n, *_slope(grid, one)] for name, one in values.items()]
            plots.append(_plot("$D-d$", grid, values, 0.5, f"{title}, N = {n:,}", []))
    if rows:
        header = ["model", "estimator", "N", "slope", "95% from", "95% to"]
        yield Summary(
            "rates-in-d", [Table("Rates in D - d", header, rows, name="slopes-in-d")], plots
        )


def _error_rows(errors: dict[str, Array], sizes: Any, model: Any) -> Iterator[list[Any]]:
    reference = next(iter(errors.values()))
    for name, values in errors.items():
        for n, column, other in zip(sizes, values.T, reference.T, strict=True):
            bound = information_bound(model, n)
            yield [
                name,
                n,
                summary(mean, column),
                summary(geometric_mean, column),
                summary(geometric_mean, np.maximum(column, 1e-17) / np.maximum(other, 1e-17)),
                summary(root_mean_square, column / bound) if bound else None,
                int(np.isnan(column).sum()),
            ]


def _slope(grid: Any, errors: Array) -> list[Any]:
    """With its 95% interval, from the replicates that finished at every point."""
    complete = errors[~np.isnan(errors).any(axis=1)]
    if len(complete) < 2 or len(grid) < 2:
        return [None] * 3
    slope = fit_rate(grid, complete)
    return [slope, *slope.interval(0.05)]


def _plot(
    label: str, grid: Any, errors: dict[str, Array], slope: float, title: str, bound: list[Any]
) -> Plot:
    series = {name: dict(zip(grid, values.T, strict=True)) for name, values in errors.items()}
    curves = mean_curves(series, geometric_mean)
    guides = [slope_guide(one, slope) for one in curves if one.x][:1]
    return Plot(label, ERROR, [*curves, *guides, *bound], title=title)
