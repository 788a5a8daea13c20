"""`rcls compare`."""

import hashlib
from pathlib import Path
from typing import Any

from reports.views.plan import Plan, Section, code_of, section
from simulations.data.user_table import read_table
from simulations.user.estimators import as_estimators
from theory.comparison import DEFAULT_METHODS, Comparison
from theory.evidence import Summary


def plan(
    file: str,
    target: str,
    methods: list[str] | None,
    splits: int,
    log_target: bool,
    timeout: float | None,
    profile: str,
    **reading: Any,
) -> Plan:
    """The work that the arguments ask for."""
    table = read_table(Path(file), target, **reading)
    estimators = as_estimators(methods or DEFAULT_METHODS)
    comparison = Comparison.of(table, estimators, splits, log_target, timeout, profile)
    digest = hashlib.sha256(
        table.X.tobytes() + table.y.tobytes() + table.groups.tobytes()
    ).hexdigest()[:16]
    fixed = {"checksum of the data": digest, "--log-target": log_target, **code_of(estimators)}
    return Plan(
        lambda runner, _: comparison.report(runner),
        _describe,
        fixed,
        largest=comparison.study,
        methods=estimators,
    )


def _describe(summary: Summary) -> Section:
    describe: Any = {"prediction": _prediction, "inference": _inference}.get(
        summary.id, _directions
    )
    return describe(summary, **summary.facts)


def _prediction(
    summary: Summary,
    best: str,
    close: list[str],
    shape: tuple[int, int],
    splits: int,
    folds: int,
    beats_mean: bool,
) -> Section:
    rows, columns = shape
    rivals = (
        f"It is not clearly better than {' or '.join(close)}."
        if close
        else "All others are clearly worse."
    )
    verdict = (
        f"{best} predicts best. {rivals}"
        if beats_mean
        else "Nothing beats the mean of the target, so there are no directions to show."
    )
    return section(
        summary,
        "Prediction",
        f"{verdict} The errors are from {splits} splits of {rows:,} rows, with D = {columns}.",
        "Each split tests on 15% of the rows. Scaling, and the choice of d, J and k by "
        f"{folds}-fold cross-validation, see the others only. The table has the commonest "
        "choices. Intervals are paired, and widened for the overlap of the splits.",
    )


def _inference(
    summary: Summary, rows: int, d: int | None, needed: list[str], too_few: bool = False
) -> Section:
    title = "The dimension, and the predictors that matter"
    if d is None:
        text = (
            f"No tests were run. They need ten independent rows for each column and 20 more, and "
            f"columns that are not collinear. There are {rows:,} such rows."
        )
        return section(summary, title, text)
    text = f"On {rows:,} distinct rows, RefinedRCLS finds d = {d}."
    if d:
        text += f" At a joint level of 5%, it needs: {', '.join(needed) or 'no single column'}."
    if too_few:
        text += (
            " The gains do not rule out a further direction, so d may be too small, and all that "
            "takes d as given is rough."
        )
    return section(
        summary,
        title,
        f"{text} The tests assume independent rows, so they do not suit a time series.",
        "The gain is the log likelihood that a direction adds, less a penalty. A direction is kept "
        "if its gain is above 0, and if RefinedRCLS's estimate lies near the best fit of that "
        "dimension. Within about 5 of 0, the decision is close. The p-value tests that the "
        "directions before it are enough. It can be small for a direction too weak to pay its "
        "penalty.",
        "Each tests that the target does not depend on the column once the others are known, if d "
        "is right. The adjustment is Holm's.",
        "Orthonormal directions, on columns scaled to unit deviation. The intervals take d as "
        "given.",
    )


def _directions(
    summary: Summary, method: str, d: int, J: int, at_limit: bool, beats_mean: bool | None = None
) -> Section:
    text = f"{method} is the best reducer, with" if beats_mean is None else f"{method} chose"
    text += f" d = {d}" + (f" and J = {J}." if J else ".")
    if beats_mean is False:
        text += " It predicts no better than the mean, so these directions may be noise."
    if at_limit:
        text += " No larger d was tried; the quick profile stops at 4, the paper profile at 7."
    note = "Loadings on columns scaled to unit deviation, from all rows. Variates are uncorrelated."
    return section(summary, f"The directions of {method}", text, note)
