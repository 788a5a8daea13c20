"""What RefinedRCLS infers from a user's table: d, the columns that matter, and the loadings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rcls import RefinedRCLS, dimension_test, select_dimension
from rcls._engine.whitening import whiten_rows
from rcls.inference.hypotheses import column_tests, rows_needed
from simulations import Runner, Sample, Study
from simulations.data.prediction import Fold
from simulations.data.user_table import UserTable

MOST_ROWS = 5000
LEVEL = 0.05  # of the tests of all columns together


@dataclass(frozen=True)
class Inference:
    """`d` is None if the rows are too few or the columns collinear. Only d > 0 has loadings."""

    rows: int
    d: int | None = None
    steps: Any = None  # a frame of each direction's gain and p-value
    predictors: Any = None  # of each column's p-values, and whether it is needed
    loadings: Any = None  # by direction and column, with standard errors and 95% intervals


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
        found["of columns"] = column_tests(fit)[1]
        found["loadings"] = fit.summary().loadings.iloc[:, [0, 1, 4, 5]].to_numpy().ravel()
    return found


def _adjusted(pvalues: Any) -> list[float]:
    from statsmodels.stats.multitest import multipletests  # workers never need it

    return multipletests(pvalues, method="holm")[1].tolist()


def may_be_too_few(d: int, gains: Sequence[float], columns: int) -> bool:
    """Whether direction d + 1 exists, and either gains or was not tried."""
    return d < columns and (d == len(gains) or bool(gains[d] > 0))


def infer(table: UserTable, study: Study, runner: Runner) -> Inference:
    """Run the tests as one more cell of `study`, so that they are stored and can be replayed."""
    once = replace(
        study, name="all rows", replicates=1, methods={"inference": _infer}, timeout=None
    )
    results = runner.run(once)
    rows = int(results.values("rows").item())
    (found,) = (record.values for record in results.records.values())
    if "d" not in found:
        return Inference(rows)
    d = int(found["d"])
    tried = range(1, len(found["gains"]) + 1)
    steps = pd.DataFrame({"gain": found["gains"], "pvalue": found["of d"]}, tried)
    if not d:
        return Inference(rows, d, steps)
    pvalues = found["of columns"]
    predictors = pd.DataFrame({"pvalue": pvalues, "adjusted": _adjusted(pvalues)}, table.columns)
    predictors["needed"] = predictors.adjusted <= LEVEL
    index = pd.MultiIndex.from_product([range(1, d + 1), table.columns])
    numbers = np.reshape(found["loadings"], (len(index), -1))
    loadings = pd.DataFrame(numbers, index, ["loading", "standard_error", "low", "high"])
    return Inference(rows, d, steps, predictors, loadings)
