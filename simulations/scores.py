"""Which methods of a study are best: in each scenario, and over all of them."""

import numpy as np
import pandas as pd

from rcls.subspace import Array
from simulations.grid import SCENARIO, grouped, summarise
from simulations.summaries import FLOOR, mean

LEVEL = 0.05  # of the tests for ties, shared among the rivals


def scores(draws: pd.DataFrame, higher_is_better: bool = False) -> pd.DataFrame:
    """For each row, its mean, whether that is best in its scenario or tied, and its gaps."""
    means = summarise(mean, draws)
    # A method with a failure is never best, since its failures may be the hard draws.
    losses = (-draws if higher_is_better else draws).dropna()
    tied = {row for _, rivals in grouped(losses, SCENARIO) for row in _tied_with_best(rivals)}
    return pd.DataFrame(
        {
            "value": [one.value if one else np.nan for one in means],
            "standard_error": [one.standard_error if one else 0.0 for one in means],
            "is_best": [row in tied for row in draws.index],
            "failed": draws.isna().sum(axis=1),
        }
    )


def _tied_with_best(losses: pd.DataFrame) -> pd.Index:
    """The rows that a paired t test does not find worse than the best."""
    rows = losses.to_numpy()
    best = min(rows, key=np.mean)
    alpha = LEVEL / max(len(rows) - 1, 1)
    return losses.index[[mean(row - best).interval(alpha)[0] <= 0 for row in rows]]


def league(distances: pd.DataFrame, seconds: pd.DataFrame, worst: Array) -> pd.DataFrame:
    """The methods by their mean distance over the best one's, in geometric mean over scenarios.

    A failure counts as the `worst` distance of its row, so that it never improves a rank.
    """
    cells = scores(distances)
    # A method that chooses too many directions can pass the worst of the true d.
    worst = np.fmax(worst, grouped(distances.max(axis=1), SCENARIO).transform("max"))
    charged = distances.mask(distances.isna(), pd.Series(worst, distances.index), axis=0)
    means = np.ascontiguousarray(charged.mean(axis=1).unstack("method")).clip(FLOOR)
    ratios = means / means.min(axis=1, keepdims=True)
    table = grouped(cells[["is_best", "failed"]], "method").sum()
    table.insert(0, "ratio", np.exp(np.log(ratios).mean(axis=0)))
    table["seconds"] = summarise(np.median, seconds.unstack(SCENARIO)).astype(float)
    return table.sort_values("ratio", kind="stable")
