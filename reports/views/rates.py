"""`rcls rates`: a study of the Frobenius distance, whose report opens on its verdicts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from rcls.validation import require_integer
from reports.render.styles import print_options
from reports.views import complexity, rate_files, rate_plots
from reports.views.design import design, label_of
from reports.views.exponents import Row, sentences, table
from reports.views.plan import Plan, captioned
from reports.views.study import grid_report
from simulations import Runner
from simulations.families import Family, families
from simulations.grid import draws_of, grid_study, run_to_precision
from simulations.measures import MEASURES
from simulations.power_law import PowerLaw
from simulations.study import Results
from simulations.user.arithmetic import evaluate
from simulations.user.estimators import as_estimators
from simulations.user.models import as_models
from theory import Report
from theory.evidence import Summary
from theory.exponents import USUAL


def with_defaults(arguments: dict[str, Any]) -> dict[str, Any]:
    """Spell out the defaults, so that a resumed run can add to them."""
    sizes = "1000,4000,16000" + (",64000" if arguments.get("profile") == "paper" else "")
    defaults = {"models": ["ratio"], "sizes": [sizes], "replicates": 100}
    return arguments | {key: value for key, value in defaults.items() if not arguments[key]}


def plan(
    estimators: Any,
    models: Any,
    sizes: Sequence[Any],
    replicates: int,
    timeout: float | None,
    profile: str = "quick",
    width: float = 6.0,
    style: str | None = None,
    claims: Sequence[str] | None = None,
    against: str | None = None,
    target: float | None = None,
) -> Plan:
    """The work that the arguments ask for."""
    require_integer("replicates", replicates, 2)
    if target is not None and not 0 < target <= 1:
        raise ValueError(f"--target is an error above 0 and at most 1, not {target:g}.")
    measures = {"error": MEASURES["frobenius"]}
    methods, scenarios = as_estimators(estimators), as_models(models)
    study = grid_study("rates", methods, scenarios, sizes, replicates, measures, timeout)
    kin = families(study)
    if against:
        kin = [family.against("".join(against.split())) for family in kin]
    claimed = _claimed(claims or (), kin)

    def run(runner: Runner, _: Any) -> Report:
        results = run_to_precision(study, runner)
        errors = draws_of(results, "error")
        summaries = [
            *_summaries(_rows(results, errors, kin, claimed), claimed, target),
            design(results, runner),
            rate_files.summary(results, errors),
        ]
        return grid_report("Convergence rates", results, runner, summaries)

    return Plan(run, largest=study, print_options=print_options(width, style))


def _claimed(claims: Sequence[str], kin: Sequence[Family]) -> dict[str, float]:
    """The exponent of each factor, from texts like ``D=1/2``. A bare number is that of N."""
    known = {"N": None} | {name: None for family in kin for name in family.points}
    claimed = {"N": USUAL}
    for claim in claims:
        factor, _, exponent = "".join(claim.split()).rpartition("=")
        if (factor := factor or "N") not in known:
            raise ValueError(
                f"--claim {claim} is on nothing that varies over positive numbers here. Those are: "
                f"{', '.join(known)}."
            )
        claimed[factor] = evaluate(exponent, {})
    if claimed["N"] >= 0:
        raise ValueError(
            f"A rate in N has a negative exponent, such as -0.5, not {claimed['N']:g}."
        )
    return claimed


def _rows(
    results: Results, errors: pd.DataFrame, kin: Sequence[Family], claimed: dict[str, float]
) -> list[Row]:
    return [
        Row(name, label_of(method), PowerLaw.of(family, errors, name), claimed)
        for family in kin
        for name, method in results.study.methods.items()
    ]


def _summaries(
    rows: list[Row], claimed: dict[str, float], target: float | None
) -> Iterator[Summary]:
    first, *others = rate_plots.summaries(rows, claimed)
    yield replace(first, facts={**first.facts, "headline": "\n".join(sentences(rows))})
    yield from others
    yield captioned("exponents", "The verdicts", tables=[table(rows)])
    yield from complexity.summaries(rows, target)
