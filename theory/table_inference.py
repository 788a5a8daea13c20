"""What RefinedRCLS infers from a user's table: d, the columns that matter, and the loadings."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rcls import RefinedRCLS, dimension_test, select_dimension
from rcls._engine.whitening import whiten_rows
from rcls.inference.hypotheses import rows_needed, wald_tests
from simulations import Runner, Sample, Study
from simulations.data.prediction import Fold
from simulations.data.user_table import UserTable
from theory.evidence import Summary, Table

MOST_ROWS = 5000
SUFFIXES = ("loading", "standard error", "95% from", "95% to")


def _infer(sample: Sample) -> dict[str, Any]:
    """On one row of each group, since the tests take the rows to be independent."""
    rows = np.unique(sample.model.groups, return_index=True)[1][:MOST_ROWS]
    fold = Fold.of(sample, rows, rows[:1])
    X, y = fold.X, fold.response
    if len(X) < rows_needed(X.shape[1]) or whiten_rows(X)[1].rank < X.shape[1]:
        return {"rows": len(X)}
    selection = select_dimension(RefinedRCLS(), X, y)
    test = dimension_test(RefinedRCLS(), X, y, max_dimension=len(selection.gains) - 1)
    found = {
        "rows": len(X),
        "d": selection.dimension,
        "gains": selection.gains,
        "of d": test.pvalues,
    }
    if selection.dimension:
        fit = RefinedRCLS(selection.dimension).fit(X, y)
        try:
            found["of columns"] = wald_tests(fit)[1]
        except ValueError:  # without its wild rows, a column is constant
            return {"rows": len(X)}
        found["loadings"] = fit.summary().loadings.iloc[:, [0, 1, 4, 5]].to_numpy().ravel()
    return found


def _adjusted(pvalues: Any) -> list[float]:
    from statsmodels.stats.multitest import multipletests  # workers never need it

    return multipletests(pvalues, method="holm")[1].tolist()


def may_be_too_few(d: int, gains: Sequence[float], columns: int) -> bool:
    """Whether direction d + 1 exists, and either gains or was not tried."""
    return d < columns and (d == len(gains) or bool(gains[d] > 0))


def inference_summary(table: UserTable, study: Study, runner: Runner) -> Summary:
    """Without tables if the rows are too few, or the columns collinear."""
    once = replace(
        study, name="all rows", replicates=1, methods={"inference": _infer}, timeout=None
    )
    results = runner.run(once)
    facts: dict[str, Any] = {"rows": int(results.values("rows").item()), "d": None, "needed": []}
    (found,) = (record.values for record in results.records.values())
    if "d" not in found:
        return Summary("inference", facts=facts)
    steps = zip(found["gains"], found["of d"], strict=True)
    evidence = [[m + 1, gain, p] for m, (gain, p) in enumerate(steps)]
    header = ["direction", "penalised gain", "p-value"]
    tables, facts["d"] = (
        [Table("The dimension", header, evidence, name="dimension")],
        int(found["d"]),
    )
    facts["too_few"] = may_be_too_few(facts["d"], found["gains"], len(table.columns))
    if facts["d"]:
        adjusted = _adjusted(found["of columns"])
        columns = list(zip(table.columns, found["of columns"], adjusted, strict=True))
        facts["needed"] = [name for name, _, p in columns if p <= 0.05]
        keys = [(k + 1, name) for k in range(facts["d"]) for name in table.columns]
        numbers = np.reshape(found["loadings"], (len(keys), -1)).tolist()
        loadings = [[*key, *row] for key, row in zip(keys, numbers, strict=True)]
        tables += [
            Table("The predictors", ["column", "p-value", "adjusted"], columns, name="predictors"),
            Table("The loadings", ["direction", "column", *SUFFIXES], loadings, name="loadings"),
        ]
    return Summary("inference", tables, facts=facts)
