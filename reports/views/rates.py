"""`rcls rates`."""

from reports.views.plan import Plan, Section, code_of, section
from simulations.user.estimators import as_estimators
from simulations.user.models import UserModel, as_model
from theory.convergence import rates_report, rates_study
from theory.evidence import Summary


def plan(
    estimators: list[str],
    model: str,
    sizes: str | None,
    replicates: int,
    timeout: float | None,
    profile: str,
) -> Plan:
    """The work that the arguments ask for."""
    if sizes is None:
        sizes = "1000,4000,16000" + (",64000" if profile == "paper" else "")
    try:
        grid = [float(size) for size in sizes.split(",") if size.strip()]
    except ValueError:
        grid = []
    if not grid or not all(n >= 3 and n.is_integer() for n in grid):
        raise ValueError(
            f"--sizes takes whole numbers from 3 on, such as 1000,4000, not {sizes!r}."
        )
    loaded, source = as_estimators(estimators), as_model(model)
    study = rates_study(loaded, source, [int(n) for n in grid], replicates, timeout)
    fixed = {"model": source.label, **code_of(loaded)}
    if isinstance(source, UserModel):
        fixed["code of the model"] = source.code.file_hashes
    return Plan(lambda runner, _: rates_report(study, runner), _describe, fixed, largest=study)


def _describe(summary: Summary) -> Section:
    return section(
        summary,
        "Model: {model}".format(**summary.facts),
        "{replicates} replicates at each size. Every estimator sees the same draws.".format(
            **summary.facts
        ),
        "The ratio to the first estimator is a geometric mean over paired draws. The ratio to the "
        "information bound, where the model has one, is that of the root mean square.",
        "The time is the median at the largest N.",
    )
