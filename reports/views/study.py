"""`rcls study`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from rcls.validation import require_integer, require_positive
from reports.render.styles import print_options
from reports.views.design import incident_notes, label_of, paragraph
from reports.views.plan import Plan, captioned, versions
from reports.views.study_plots import DISTANCES, MeasurePlots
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
from theory.evidence import Plot, Summary, Table

# Algorithm 1 is RCLS without its safeguards, and cannot be fitted on some of the suite's draws.
STANDARD = [name for name in BUILT_IN if name != "algorithm-1"]
PANELS = 6  # in one figure, so that it fits a page


def parse_sizes(texts: Sequence[Any]) -> list[int]:
    """Each item is a size, or several with commas between."""
    try:
        sizes = [float(size) for text in texts for size in str(text).split(",") if size.strip()]
    except ValueError:
        sizes = []
    if not sizes or not all(3 <= n < 1e15 and n.is_integer() for n in sizes):
        shown = ",".join(map(str, texts))
        raise ValueError(
            f"--sizes takes whole numbers from 3 on, such as 1000,4000, not {shown!r}."
        )
    return [int(n) for n in sizes]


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
    models: Sequence[Any],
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
        parse_sizes(sizes),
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
        return grid_report("Simulation study", results, runner, _summaries(results, named), notes)

    return Plan(run, largest=study, print_options=print_options(width, style))


def grid_report(
    title: str,
    results: Results,
    runner: Runner,
    summaries: Iterable[Summary],
    notes: Sequence[str] = (),
) -> Report:
    """Put the paragraph in front, and count what went wrong."""
    text = paragraph(results, runner.seed, versions())
    facts = {"title": "What was simulated", "text": text, "results": results}
    design = Summary("design", facts=facts)
    failures = sum(bool(record.failure) for record in results.records.values())
    warnings = [*notes, *incident_notes(results, runner.seed)]
    return Report(title, runner.seed, (), [design, *summaries], warnings, failures)


def _summaries(results: Results, measures: Mapping[str, NamedMeasure]) -> Iterator[Summary]:
    study = results.study
    models = {model.label: model for model in study.models}
    labels = {name: label_of(one) for name, one in study.methods.items()}
    seconds = draws_of(results, TIME)
    distance = next((key for key in measures if key in DISTANCES), None)
    if distance and len(study.models) * len(study.sizes) > 1:
        ranking = league(draws_of(results, distance), seconds)
        yield _league(ranking, measures[distance], labels)
    for key, measure in measures.items():
        view = MeasurePlots(key, measure.title, draws_of(results, key), models, labels)
        yield captioned(f"table-{key}", measure.title, tables=[_score_table(view, measure)])
        boxes = view.boxes()
        text = f"over {study.replicates:,} replicates. "
        text += "Boxes span the quartiles, and whiskers the central 95%."
        if any(curve.role == "bound" for plot in boxes for curve in plot.curves):
            text += " A dotted line is the information bound."
        yield from _figures(view, "boxes", boxes, text)
        if key != TIME and len(study.sizes) > 1:
            text = "against N: means, with pointwise 95% intervals."
            yield from _figures(view, "rates", view.rates(), text)
        if key != TIME:
            text = "against the typical time of a fit, at the largest N."
            yield from _figures(view, "time", view.times(seconds), text)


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
    table = Table("League table", header, rows, note, name="league")
    return captioned("league", "Overall", tables=[table])


def _score_table(view: MeasurePlots, measure: NamedMeasure) -> Table:
    """Methods as columns and scenarios as rows, with one number of decimals throughout."""
    cells = scores(view.draws, measure.higher_is_better)
    cells["decimals"] = _decimals(cells.standard_error[cells.standard_error > 0])
    table = pd.Series(cells.to_dict("records"), cells.index).unstack("method")
    rows = [[view.models[model].title, n, *row] for (model, n), *row in table.itertuples()]
    note = (
        f"{measure.title}: the mean over {view.draws.shape[1]:,} replicates of "
        f"{measure.definition}, with its Monte Carlo standard error in brackets. "
        f"{'Higher' if measure.higher_is_better else 'Lower'} is better. Bold marks the best "
        "method and those that a paired t test at 5%, with Bonferroni's correction, cannot "
        "tell from it."
    )
    if cells.failed.any():
        note += " A dagger marks a mean that leaves out failed fits, and cannot be bold."
    return Table(measure.title, ["model", "N", *view.labels.values()], rows, note, name=view.key)


def _decimals(errors: pd.Series) -> int:
    """Enough for the first digit of nine standard errors in ten."""
    return 2 if errors.empty else int(np.clip(-np.floor(np.log10(errors.quantile(0.1))), 1, 5))


def _figures(view: MeasurePlots, kind: str, plots: list[Plot], text: str) -> Iterator[Summary]:
    for start in range(0, len(plots), PANELS):
        id = f"{kind}-{view.key}" + (f"-{start // PANELS + 1}" if start else "")
        panels = plots[start : start + PANELS]
        yield captioned(id, f"{view.title}: {kind}", f"{view.title} {text}", plots=panels)
