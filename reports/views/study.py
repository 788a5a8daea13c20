"""`rcls study`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from rcls.validation import require_integer, require_positive
from reports.render.styles import print_options
from reports.views.design import design, label_of
from reports.views.incidents import incident_notes
from reports.views.plan import Plan, captioned
from reports.views.study_plots import MeasurePlots, figures
from simulations import Runner
from simulations.grid import (
    draws_of,
    grid_study,
    largest_standard_error,
    run_to_precision,
)
from simulations.measures import TIME, NamedMeasure, as_measures
from simulations.models.benchmarks import BENCHMARKS
from simulations.scores import league, scores
from simulations.study import Results
from simulations.user.estimators import BUILT_IN, as_estimators
from simulations.user.models import as_models
from theory import Report
from theory.evidence import Summary, Table

# Algorithm 1 is RCLS without its safeguards, and cannot be fitted on some of the suite's draws.
# The suite has no sparse model.
STANDARD = [name for name in BUILT_IN if name not in ("algorithm-1", "sparse-rcls", "lasso-sir")]


def with_defaults(arguments: dict[str, Any]) -> dict[str, Any]:
    """Spell out the suite and the defaults, so that a resumed run can add to them."""
    arguments = dict(arguments)
    if (suite := arguments.pop("suite", None)) not in (None, "standard"):
        raise ValueError(f"The only suite is 'standard', not {suite!r}.")
    if suite:
        arguments["estimators"] = [*(arguments["estimators"] or ()), *STANDARD]
        arguments["models"] = [*(model.name for model in BENCHMARKS), *(arguments["models"] or ())]
    if not arguments["estimators"] or not arguments["models"]:
        raise ValueError("Name at least one method and one --model, or add --suite standard.")
    defaults = {"sizes": ["400"], "measures": ["frobenius"], "replicates": 60 if suite else 100}
    return arguments | {key: value for key, value in defaults.items() if not arguments[key]}


def plan(
    estimators: Any,
    models: Any,
    sizes: Sequence[Any],
    replicates: int,
    measures: Sequence[Any],
    precision: float | None,
    timeout: float | None,
    width: float,
    style: str | None,
    profile: str = "quick",
) -> Plan:
    """The work that the arguments ask for."""
    require_integer("replicates", replicates, 2)
    require_positive("precision", precision, None)
    named = as_measures(measures)
    study = grid_study(
        "study",
        as_estimators(estimators),
        as_models(models),
        sizes,
        replicates,
        named,
        timeout,
    )

    def run(runner: Runner, _: Any) -> Report:
        results = run_to_precision(study, runner, precision)
        notes = []
        if precision and (worst := largest_standard_error(results)) > precision:
            notes.append(
                f"After {results.study.replicates:,} replicates, the limit, a standard error is "
                f"still {worst:.2g}."
            )
        summaries = [design(results, runner), *_summaries(results, named)]
        return grid_report("Simulation study", results, runner, summaries, notes)

    return Plan(run, largest=study, print_options=print_options(width, style))


def grid_report(
    title: str,
    results: Results,
    runner: Runner,
    summaries: Iterable[Summary],
    notes: Sequence[str] = (),
) -> Report:
    """With what went wrong, counted and in words."""
    failures = sum(bool(record.failure or record.faults) for record in results.records.values())
    warnings = [*notes, *incident_notes(results, runner)]
    return Report(title, runner.seed, (), list(summaries), warnings, failures)


def _summaries(results: Results, measures: Mapping[str, NamedMeasure]) -> Iterator[Summary]:
    study = results.study
    models = {model.label: model for model in study.models}
    labels = {name: label_of(one) for name, one in study.methods.items()}
    seconds = draws_of(results, TIME)
    key = next((key for key, measure in measures.items() if measure.worst), None)
    if key and len(study.scenarios) > 1:
        worst: Any = measures[key].worst
        d = {label: model.parameters["d"] for label, model in models.items()}
        ceilings = np.array([worst(d[label]) for label, _, _ in seconds.index])
        yield _league(league(draws_of(results, key), seconds, ceilings), measures[key], labels)
    for key, measure in measures.items():
        view = MeasurePlots(key, measure, draws_of(results, key), models, labels)
        table = _score_table(view, failures=seconds.count(axis=1) < 2)
        yield captioned(f"table-{key}", measure.title, tables=[table])
        if view.draws.notna().any(axis=None):
            yield from _figures(view, seconds)


def _figures(view: MeasurePlots, seconds: pd.DataFrame) -> Iterator[Summary]:
    key, title, is_ranked = view.key, view.measure.title, view.measure.nominal is None
    if is_ranked:
        text = f"{title} over {view.draws.shape[1]:,} replicates. "
        text += "Boxes span the quartiles, and whiskers the central 95%."
        yield from figures(f"boxes-{key}", f"{title}: boxes", text, view.boxes())
    if key != TIME and len(view.draws) > len(view.models) * len(view.labels):
        text = f"{title} against N: means, with pointwise 95% intervals."
        yield from figures(f"rates-{key}", f"{title}: rates", text, view.rates())
    if key != TIME and is_ranked:
        text = f"{title} against the typical time of a fit, at the largest N."
        yield from figures(f"time-{key}", f"{title}: time", text, view.times(seconds))


def _league(ranking: pd.DataFrame, measure: NamedMeasure, labels: Mapping[str, str]) -> Summary:
    header = ["method", "error ÷ best", "best or tied", "failed fits", "ms per fit"]
    rows = [
        [labels[row.Index], row.ratio, row.is_best, row.failed, 1e3 * row.seconds]
        for row in ranking.itertuples()
    ]
    note = (
        f"Mean {measure.title} over that of the best method, as a geometric mean over the "
        "scenarios; the number of scenarios in which it is best or tied; and the median time."
    )
    if ranking.failed.any():
        note += " A failed fit counts as the largest possible error."
    table = Table("League table", header, rows, note, name="league")
    return captioned("league", "Overall", tables=[table])


def _score_table(view: MeasurePlots, failures: pd.Series) -> Table:
    """Methods as columns and scenarios as rows, with one number of decimals throughout."""
    measure = view.measure
    cells = scores(view.draws, measure.higher_is_better)
    cells["decimals"] = _decimals(cells.standard_error[cells.standard_error > 0])
    cells["is_missing"] = cells.value.isna() & ~failures
    note = (
        f"{measure.title}: the mean over {view.draws.shape[1]:,} replicates of "
        f"{measure.definition}, with its Monte Carlo standard error in brackets. "
    )
    if measure.nominal is None:
        note += (
            f"{'Higher' if measure.higher_is_better else 'Lower'} is better. Bold marks the best "
            "method and those that a paired t test at 5%, with Bonferroni's correction, cannot "
            "tell from it."
        )
    else:
        cells["is_best"] = False
        note += f"It should be {measure.nominal:g}."
    if cells.failed[cells.value.notna()].any():
        note += " A dagger marks a mean that leaves out draws with no value, and cannot be bold."
    if cells.is_missing.any():
        note += " Where it says none, the method gave a basis, but the measure no value."
    table = pd.Series(cells.to_dict("records"), cells.index).unstack("method")
    rows = [[view.models[model].title, n, *row] for (model, n), *row in table.itertuples()]
    return Table(measure.title, ["model", "N", *view.labels.values()], rows, note, name=view.key)


def _decimals(errors: pd.Series) -> int:
    """Enough for the first digit of nine standard errors in ten."""
    return 2 if errors.empty else int(np.clip(-np.floor(np.log10(errors.quantile(0.1))), 1, 5))
