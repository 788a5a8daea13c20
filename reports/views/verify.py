"""`rcls verify`."""

from typing import Any

from reports.views import beside_rcls
from reports.views.plan import OnResult, Plan, Section, code_of, section
from simulations import Runner, Study
from simulations.models.families import FAMILIES
from simulations.user.estimators import as_estimator, as_estimators
from simulations.user.models import as_models
from theory import Report, verify
from theory.evidence import Summary
from theory.verification.assumptions import SHOWN
from theory.verification.catalogue import suite_for
from theory.verification.look import LARGEST_N


def plan(estimator: str, families: list[str] | None = None, **options: Any) -> Plan:
    """The work that the arguments ask for."""
    loaded, own = as_estimator(estimator), as_models(families or ())

    def run(runner: Runner, on_result: OnResult) -> Report:
        return verify(loaded, families=own, runner=runner, on_result=on_result, **options)

    sizes, sparse = [options["max_n"] or LARGEST_N], options.get("sparse", False)
    largest = Study("verify", [FAMILIES["monotone-1"]], sizes, 100, {loaded.name: loaded})
    return Plan(
        run,
        _describe,
        {"estimator": loaded.name, **code_of([loaded])},
        len(suite_for(sparse).checks),
        largest,
        methods=[loaded, *as_estimators(() if sparse else SHOWN)],
    )


def _describe(summary: Summary) -> Section:
    views = {"map": _accuracy, "assumptions": _assumptions, "beside-rcls": beside_rcls.describe}
    views |= {"baselines": _baselines, "sparse-map": _sparse_map}
    return views[summary.id](summary)


def _assumptions(summary: Summary) -> Section:
    text = (
        "The error on each link, and on one easy link under harder conditions: the median, over "
        "{replicates} draws of N = {n:,}, of the sine of the worst angle to the true space. 0 is "
        "exact, and 1 misses a direction. This is information, and no verdict."
    )
    return section(summary, "What it assumes", text.format(**summary.facts))


def _accuracy(summary: Summary) -> Section:
    text = (
        "Gaussian X, D = 6, N = {n:,}, {replicates} replicates. Checks go up to N = {largest_n:,}."
    )
    return section(
        summary,
        "Map and accuracy",
        text.format(**summary.facts),
        "A family's name ends in its d. Being blind to some is normal. The error is Frobenius; "
        "the information bound is the least that any regular estimator can reach.",
    )


def _sparse_map(summary: Summary) -> Section:
    text = "Gaussian X, D = {D}, N = {n}, with four active columns for each direction."
    note = "Up to 0.2, a family is solved. Being blind to some is normal."
    return section(summary, "What it solves", text.format(**summary.facts), note)


def _baselines(summary: Summary) -> Section:
    note = "Geometric means over the same draws. Below 1, it is the better."
    return section(summary, "Beside the classical methods", "On the draws of the map.", note)
