"""`rcls compare`."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from reports.views.incidents import incident_notes
from reports.views.plan import Plan, captioned, code_of
from simulations import Runner
from simulations.data.comparison import Comparison, Directions, ranking, selections
from simulations.data.inference import Inference, infer, may_be_too_few
from simulations.data.linearity import bent_pairs
from simulations.data.user_table import UserTable, read_table
from simulations.study import ReplicateFailedError
from simulations.user.estimators import as_estimators
from theory import Report
from theory.evidence import Curve, Plot, Summary, Table, scatter

DEFAULT_METHODS = ("rcls", "fused-rcls", "sir", "sirii", "save", "dr", "phd")
SPARSE_METHODS = ("sparse-rcls", "lasso-sir")
MOST_NAMED = 15  # columns of one method in a table on the page
MOST_POINTS, MOST_SCATTERS = 2000, 3  # in the figure of the directions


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
    estimators = as_estimators(methods or (SPARSE_METHODS if table.is_wide else DEFAULT_METHODS))
    comparison = Comparison.of(table, estimators, splits, log_target, timeout, profile)
    digest = hashlib.sha256(
        table.X.tobytes() + table.y.tobytes() + table.groups.tobytes()
    ).hexdigest()[:16]
    fixed = {"checksum of the data": digest, "--log-target": log_target, **code_of(estimators)}
    return Plan(
        lambda runner, _: _report(comparison, runner),
        fixed=fixed,
        largest=comparison.study,
        methods=estimators,
    )


def _report(comparison: Comparison, runner: Runner) -> Report:
    """Score every method, and describe the reducers if one of them beats the mean."""
    table = comparison.table
    results = runner.run(comparison.study)
    ranked = ranking(results)
    summaries = [] if ranked.empty else [_prediction(comparison, ranked)]
    if shares := selections(results, table.columns):
        summaries.append(_selections(shares, ranked))
    notes = [*table.notes, *incident_notes(results, runner)]
    if wild := comparison.outliers.sum():
        notes.append(
            f"Outliers make up {wild:,} of the rows: far out in some column, with a target that "
            "the other rows do not predict. RefinedRCLS, FusedRCLS and an RCLS that chooses its "
            "own J leave such rows out of a fit. All rows count in the test errors."
        )
    reducers = [row for row in ranked.itertuples() if row.Index in comparison.reducers]
    best = next((row for row in reducers if row.beats_mean), None)
    indices = {}
    reducers = (
        [best] if best and table.is_wide else reducers
    )  # the others have hundreds of loadings
    for row in sorted(reducers, key=lambda row: row is not best) if best else ():
        try:
            found = comparison.directions(row.Index, row.d, row.J, runner)
        except ReplicateFailedError as error:
            notes.append(f"{row.Index} could not be refitted on all rows. {error}")
            continue
        if not len(found.loadings):
            continue
        is_best = row is best
        summaries.append(_directions(comparison, row, found, is_best))
        if is_best:
            indices = {f"the leading direction of {row.Index}": found.variates[:, 0]}
    if table.is_wide:
        notes.append(
            "The table is wide, so no tests were run: on the rows that chose the columns, they "
            "would be far too confident."
        )
    else:
        notes += _add_inference(summaries, comparison, indices, runner)
    failures = sum(bool(record.failure) for record in runner.records.values())
    title = f"Predicting {table.target} in {table.name}"
    return Report(title, runner.seed, (), summaries, notes, failures)


def _add_inference(
    summaries: list[Summary], comparison: Comparison, indices: dict[str, Any], runner: Runner
) -> list[str]:
    """Put it after the prediction, and return the notes on it and on the condition (A2)."""
    table, notes = comparison.table, []
    try:
        summaries.insert(1, _inference(infer(table, comparison.study, runner), table))
    except ReplicateFailedError as error:
        notes.append(f"The tests of RefinedRCLS failed. {error}")
    if bent := bent_pairs(table.X, table.columns, indices):
        examples = "; ".join(
            f"{column} against {index} ({share:.0%})" for share, column, index in bent[:3]
        )
        notes.append(
            "The predictors visibly break the linearity condition (A2), so the guarantees for "
            "the directions do not apply; the prediction errors stand. A curve explains this "
            f"share of what a line leaves: {examples}."
        )
    return notes


def _selections(shares: dict[str, pd.Series], ranked: pd.DataFrame) -> Summary:
    """The commonest columns of each method. The CSV file has all."""
    sentences, rows, tidy = [], [], [["method", "column", "share"]]
    for name in sorted(shares, key=lambda name: [*ranked.index, name].index(name)):
        own = shares[name]
        usual = (
            f"{name} chose {own.sum():.1f} columns a split" if len(own) else f"{name} chose none"
        )
        is_useful = name in ranked.index and ranked.beats_mean[name]
        sentences.append(
            usual + ("." if is_useful else ", and is not clearly better than the mean.")
        )
        rows += [[name, column, f"{share:.0%}"] for column, share in own[:MOST_NAMED].items()]
        tidy += [[name, column, share] for column, share in own.items()]  # type: ignore[list-item]
    note = (
        f"Each split selects on its training rows alone. These are at most {MOST_NAMED} columns of "
        "each method. The splits share most rows, so a column that is correlated with the target "
        "by chance is chosen often too: a share is no probability that it matters."
    )
    table = Table("How often", ["method", "column", "splits"], rows, note, "selection", tidy)
    return captioned("selection", "The chosen columns", " ".join(sentences), [table] * bool(rows))


def _prediction(comparison: Comparison, ranked: pd.DataFrame) -> Summary:
    if not ranked.beats_mean.any():
        text = "Nothing beats the mean of the target clearly, so there are no directions to show."
    elif close := ranked[1:].query("low <= 0").index.tolist():
        rivals = " or ".join(close)
        text = f"{ranked.index[0]} predicts best. It is not clearly better than {rivals}."
    else:
        text = f"{ranked.index[0]} predicts best. All others are clearly worse."
    n, D = comparison.table.X.shape
    text += f" The errors are from {comparison.study.replicates} splits of {n:,} rows, "
    text += f"with D = {D}."
    header = ["method", "test RMSE", "above the best", "95% from", "95% to", "d", "J", "k"]
    rows = [
        [r.Index, r.error, r.gap, r.low, r.high, r.d or None, r.slices or None, r.k or None]
        for r in ranked.itertuples()
    ]
    note = (
        "Each split tests on 15% of the rows. Scaling, and the choice of d, J and k by "
        f"{comparison.protocol.folds}-fold cross-validation, see the others only. The table has "
        "the commonest choices. Intervals are paired, and widened for the overlap of the splits."
    )
    table = Table("Errors", header, rows, note, name="comparison")
    return captioned("prediction", "Prediction", text, [table])


def _inference(found: Inference, table: UserTable) -> Summary:
    title = "The dimension, and the predictors that matter"
    if found.d is None:
        text = (
            f"No tests were run. They need ten independent rows for each column and 20 more, and "
            f"columns that are not collinear. There are {found.rows:,} such rows."
        )
        return captioned("inference", title, text)
    text = f"On {found.rows:,} independent rows, RefinedRCLS finds d = {found.d}."
    if found.d:
        needed = ", ".join(found.predictors.query("needed").index) or "no single column"
        text += f" At a joint level of 5%, it needs: {needed}."
    if may_be_too_few(found.d, found.steps.gain.tolist(), len(table.columns)):
        text += (
            " The gains do not rule out a further direction, so d may be too small, and all that "
            "takes d as given is rough."
        )
    text += " The tests assume independent rows, so they do not suit a time series."
    return captioned("inference", title, text, list(_inference_tables(found)))


def _inference_tables(found: Inference) -> Iterator[Table]:
    yield Table(
        "The dimension",
        ["direction", "penalised gain", "p-value"],
        list(found.steps.itertuples()),
        "The gain is the log likelihood that a direction adds, less a penalty. A direction is kept "
        "if its gain is above 0, and if RefinedRCLS's estimate lies near the best fit of that "
        "dimension. The first is also kept if a linear trend beats all of 49 shuffles. Within "
        "about 5 of 0, the decision is close. The p-value tests that the directions before it are "
        "enough. It can be small for a direction too weak to pay its penalty.",
        name="dimension",
    )
    if not found.d:
        return
    yield Table(
        "The predictors",
        ["column", "p-value", "adjusted"],
        list(found.predictors[["pvalue", "adjusted"]].itertuples()),
        "Each tests that the target does not depend on the column once the others are known, if d "
        "is right. The adjustment is Holm's.",
        name="predictors",
    )
    yield Table(
        "The loadings",
        ["direction", "column", "loading", "standard error", "95% from", "95% to"],
        list(found.loadings.reset_index().itertuples(index=False)),
        "Orthonormal directions, on columns scaled to unit deviation. The intervals take d as "
        "given.",
        name="loadings",
    )


def _directions(comparison: Comparison, row: Any, found: Directions, is_best: bool) -> Summary:
    """For a row of the ranking. A rival has only its loadings, under a name of their own."""
    name, table = row.Index, comparison.table
    text = f"{name} is the best reducer, with" if is_best else f"{name} chose"
    text += f" d = {row.d}" + (f" and J = {found.J}." if found.J else ".")
    if not row.beats_mean:
        text += " It is not clearly better than the mean, so these directions may be noise."
    if row.d == max(comparison.protocol.dimensions) < len(table.columns):
        text += " No larger d was tried; the quick profile stops at 4, the paper profile at 7."
    id = "directions" if is_best else f"directions-{name}"
    labels = [f"direction {i + 1}" for i in range(len(found.loadings))]
    loadings = list(zip(table.columns, *found.loadings.tolist(), strict=True))
    if table.is_wide:
        loadings = sorted((row for row in loadings if any(row[1:])), key=lambda row: -abs(row[1]))
    note = "Loadings on columns scaled to unit deviation, from all rows. Variates are uncorrelated."
    tables = [Table("Directions", ["column", *labels], loadings, note, name=id)]
    plots = _scatters(table, labels, found) if is_best else []
    if is_best and len(found.spectrum):
        ranks = range(1, len(found.spectrum) + 1)
        sizes = Curve("", ranks, np.abs(found.spectrum).tolist())
        plots.append(Plot("rank", "size of the eigenvalue", [sizes], "y", "Spectrum"))
        spectrum = list(zip(ranks, found.spectrum, strict=True))
        tables.append(Table("Spectrum", ["rank", "eigenvalue"], spectrum, name="spectrum"))
    return captioned(id, f"The directions of {name}", text, tables, plots)


def _scatters(table: UserTable, labels: list[str], found: Directions) -> list[Plot]:
    shown = np.linspace(0, len(table.y) - 1, min(len(table.y), MOST_POINTS)).astype(int)
    return [
        Plot(label, table.target, [scatter("", z[shown], table.y[shown])], log="", math=False)
        for label, z in zip(labels[:MOST_SCATTERS], found.variates.T, strict=False)
    ]
