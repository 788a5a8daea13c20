"""`rcls study`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rcls.validation import require_integer, require_positive
from reports.render.styles import _require_style as require_style
from reports.views.design import label_of, paragraph
from reports.views.plan import Plan, Section, section, versions
from simulations import Runner
from simulations.measures import TIME, NamedMeasure, as_measures
from simulations.models.benchmarks import BENCHMARKS
from simulations.study import Results
from simulations.user.estimators import BUILT_IN, as_estimators
from simulations.user.models import as_models
from theory import Report
from theory.evidence import Summary
from theory.grid import (
    DISTANCES,
    box_plots,
    grid_study,
    incident_notes,
    league_table,
    rate_plots,
    run_to_precision,
    score_table,
    time_plots,
)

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
        results, worst = run_to_precision(study, runner, precision)
        notes = []
        if precision and worst > precision:
            notes.append(
                f"After {results.study.replicates:,} replicates, the limit, a standard error is "
                f"still {worst:.2g}."
            )
        return grid_report(
            "Simulation study", results, runner, list(_summaries(results, named)), notes
        )

    return Plan(run, describe, largest=study, journal=figure_options(width, style))


def figure_options(width: float, style: str | None) -> dict[str, Any]:
    """How the figures are to be drawn."""
    if not 2 <= width <= 20:
        raise ValueError(f"--width is in inches, from 2 to 20, not {width:g}.")
    return {"width": width, "style": require_style(style)}


def grid_report(
    title: str, results: Results, runner: Runner, summaries: list[Summary], notes: list[str]
) -> Report:
    """Put the paragraph in front, and count what went wrong."""
    design = Summary(
        "design",
        facts={
            "results": results,
            "title": "What was simulated",
            "text": paragraph(results, runner.seed, versions()),
        },
    )
    failures = sum(bool(record.failure) for record in results.records.values())
    warnings = [*notes, *incident_notes(results, runner.seed)]
    return Report(title, runner.seed, (), [design, *summaries], warnings, failures)


def describe(summary: Summary) -> Section:
    """These summaries come with their captions."""
    return section(
        summary,
        summary.facts["title"],
        summary.facts.get("text", ""),
        *summary.facts.get("notes", ()),
    )


def _summaries(results: Results, measures: Mapping[str, NamedMeasure]) -> Iterator[Summary]:
    study = results.study
    labels, count = (
        {name: label_of(one) for name, one in study.methods.items()},
        f"{study.replicates:,}",
    )
    if len(study.models) * len(study.sizes) > 1 and (
        key := next((k for k in measures if k in DISTANCES), None)
    ):
        note = (
            f"Mean {measures[key].title} over that of the best method, as a geometric mean over "
            "the scenarios; the number of scenarios in which it is best or tied; and the median "
            "time."
        )
        yield Summary(
            "league",
            [league_table(results, key, labels)],
            facts={"title": "Overall", "notes": [note]},
        )
    for key, measure in measures.items():
        note = (
            f"{measure.title}: the mean over {count} replicates of {measure.definition}, with its "
            "Monte Carlo standard error in brackets. "
            f"{'Higher' if measure.higher_is_better else 'Lower'} is better. Bold marks the best "
            "method and those that a paired t test at 5%, with Bonferroni's correction, cannot "
            "tell from it."
        )
        table = score_table(results, key, measure, labels)
        if any(cell.failed for row in table.rows for cell in row[2:]):
            note += " A dagger marks a mean that leaves out failed fits, and cannot be bold."
        yield Summary(f"table-{key}", [table], facts={"title": measure.title, "notes": [note]})
        kinds = [
            (
                "boxes",
                box_plots,
                f"over {count} replicates. Boxes span the quartiles, and whiskers the central 95%",
            )
        ]
        if key != TIME:
            kinds += (
                [("rates", rate_plots, "against N: means, with pointwise 95% intervals")]
                if len(study.sizes) > 1
                else []
            )
            kinds += [("time", time_plots, "against the typical time of a fit, at the largest N")]
        for kind, draw, caption in kinds:
            plots = draw(results, key, measure.title, labels)
            has_bound = kind == "boxes" and any(plot.curves[-1].role == "bound" for plot in plots)
            bound = " A dotted line is the information bound." if has_bound else ""
            for start in range(0, len(plots), PANELS):
                id = f"{kind}-{key}" + (f"-{start // PANELS + 1}" if start else "")
                yield Summary(
                    id,
                    (),
                    plots[start : start + PANELS],
                    {
                        "title": f"{measure.title}: {kind}",
                        "text": f"{measure.title} {caption}.{bound}",
                    },
                )
