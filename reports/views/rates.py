"""`rcls rates`: a study of the Frobenius distance, with slopes."""

from dataclasses import replace
from typing import Any

from reports.views.plan import Plan
from reports.views.study import describe, figure_options, grid_report, parse_sizes
from simulations import Runner
from simulations.measures import MEASURES
from simulations.user.estimators import as_estimators
from simulations.user.models import as_models
from theory import Report
from theory.convergence import in_dimension, in_n
from theory.grid import grid_study, run_to_precision

TEXT = "Geometric means of the Frobenius distance, with pointwise 95% intervals."
NOTES = [
    "The Frobenius distance between projections, with standard errors in brackets. The ratio to "
    "the first estimator is a geometric mean over paired draws. The ratio to the information "
    "bound, where the model has one, is that of the root mean square.",
    "The slope of log error in log N. The time is the median at the largest N.",
]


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
        results = run_to_precision(study, runner, None)[0]
        summaries = [
            replace(in_n(results), facts={"title": "Rates in N", "text": TEXT, "notes": NOTES})
        ]
        facts = {
            "title": "Rates in D",
            "text": TEXT,
            "notes": ["The slope of log error in log(D - d)."],
        }
        summaries += [replace(one, facts=facts) for one in in_dimension(results)]
        return grid_report("Convergence rates", results, runner, summaries, [])

    return Plan(run, describe, largest=study, journal=figure_options(width, style))
