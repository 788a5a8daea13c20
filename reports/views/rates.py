"""`rcls rates`: a study of the Frobenius distance, with slopes."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from reports.render.styles import print_options
from reports.views.plan import Plan, captioned
from reports.views.study import grid_report, parse_sizes
from reports.views.study_plots import method_curves
from simulations import Runner, Study
from simulations.grid import draws_of, grid_study, grouped, run_to_precision, summarise
from simulations.measures import MEASURES, TIME
from simulations.rates import CODIMENSION, error_summaries, families_in_dimension, slopes
from simulations.summaries import geometric_mean
from simulations.user.estimators import as_estimators
from simulations.user.models import as_models, known_model
from theory import Report
from theory.evidence import ERROR, Curve, Plot, Summary, Table, bound_guide, slope_guide

TEXT = "Geometric means of the Frobenius distance, with pointwise 95% intervals."
SLOPE = ["slope", "95% from", "95% to"]


def with_defaults(arguments: dict[str, Any]) -> dict[str, Any]:
    """Spell out the defaults, so that a resumed run can add to them."""
    sizes = "1000,4000,16000" + (",64000" if arguments["profile"] == "paper" else "")
    defaults = {"models": ["ratio"], "sizes": [sizes], "replicates": 100}
    return arguments | {key: value for key, value in defaults.items() if not arguments[key]}


def plan(
    estimators: list[str],
    models: list[str],
    sizes: list[str],
    replicates: int,
    timeout: float | None,
    profile: str,
    width: float = 6.0,
    style: str | None = None,
) -> Plan:
    """The work that the arguments ask for."""
    measures = {"error": MEASURES["frobenius"]}
    study = grid_study(
        "rates",
        as_estimators(estimators),
        as_models(models),
        parse_sizes(sizes),
        replicates,
        measures,
        timeout,
    )

    def run(runner: Runner, _: Any) -> Report:
        results = run_to_precision(study, runner)
        errors = draws_of(results, "error")
        in_size = _in_size(study, errors, draws_of(results, TIME))
        summaries = [in_size, *_in_dimension(study, errors)]
        return grid_report("Convergence rates", results, runner, summaries)

    return Plan(run, largest=study, print_options=print_options(width, style))


def _in_size(study: Study, errors: pd.DataFrame, seconds: pd.DataFrame) -> Summary:
    """Errors, slopes and a panel for each model."""
    summaries = error_summaries(errors, study).swaplevel("N", "method").sort_index()
    first = next(iter(study.methods))
    header = ["N", "mean error", "geometric mean", f"ratio to {first}", "ratio to bound", "failed"]
    note = (
        "The Frobenius distance between projections, with standard errors in brackets. The ratio "
        "to the first estimator is a geometric mean over paired draws. The ratio to the "
        "information bound, where the model has one, is that of the root mean square."
    )
    tables = [Table("Errors", *_by_estimator(study, header, summaries), note, name="rates")]

    rates = slopes(errors, "N")
    rates["seconds"] = summarise(np.median, seconds.xs(study.sizes[-1], level="N"))
    header = [*SLOPE, "seconds per fit"]
    note = "The slope of log error in log N. The time is the median at the largest N."
    tables.append(Table("Rates", *_by_estimator(study, header, rates), note, name="slopes"))

    plots = []
    for model in study.models if len(study.sizes) > 1 else ():
        curves = _curves(summaries.geometric_mean.loc[model.label], "N", -0.5)
        bound = bound_guide(known_model(model), study.sizes)
        plots.append(Plot("$N$", ERROR, [*curves, *bound], title=model.title))
    return captioned("rates", "Rates in N", TEXT, tables, plots)


def _by_estimator(
    study: Study, header: list[str], frame: pd.DataFrame
) -> tuple[list[str], list[list[Any]]]:
    """The header and rows of a table. A single model needs no column."""
    titles = {model.label: model.title for model in study.models}
    rows = [[titles[model], *rest] for model, *rest in frame.reset_index().itertuples(index=False)]
    start = 0 if len(titles) > 1 else 1
    return ["model", "estimator", *header][start:], [row[start:] for row in rows]


def _in_dimension(study: Study, errors: pd.DataFrame) -> Iterator[Summary]:
    """Slopes in D - d, if some models differ in nothing but D."""
    rows, plots = [], []
    for title, family in families_in_dimension(errors, study):
        for (n, name), *slope in slopes(family, CODIMENSION).itertuples():
            rows.append([title, name, n, *slope])
        for n, means in grouped(summarise(geometric_mean, family), "N"):
            curves = _curves(means, CODIMENSION, 0.5)
            plots.append(Plot("$D-d$", ERROR, curves, title=f"{title}, N = {n:,}"))
    if rows:
        header = ["model", "estimator", "N", *SLOPE]
        note = "The slope of log error in log(D - d)."
        table = Table("Rates in D - d", header, rows, note, name="slopes-in-d")
        yield captioned("rates-in-d", "Rates in D", TEXT, [table], plots)


def _curves(means: pd.Series, abscissa: str, slope: float) -> list[Curve]:
    """The methods, and the usual slope through the first that has points."""
    names = {name: name for name in means.index.unique("method")}
    curves = method_curves(means, abscissa, names)
    guides = [slope_guide(one, slope) for one in curves if one.x]
    return [*curves, *guides[:1]]
