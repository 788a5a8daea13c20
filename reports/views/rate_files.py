"""The numbers behind a rate report, which are saved beside it."""

from typing import Any

import numpy as np
import pandas as pd

from reports.views.plan import captioned
from simulations import Study
from simulations.grid import draws_of, grouped, summarise
from simulations.measures import TIME
from simulations.rates import CODIMENSION, error_summaries, families_in_dimension, slopes
from simulations.study import Results
from theory.evidence import Summary, Table

SLOPE = ["slope", "95% from", "95% to"]


def summary(results: Results, errors: pd.DataFrame) -> Summary:
    """The error in each scenario, and the slope of each single curve."""
    study = results.study
    tables = [_errors(study, errors), _in_size(study, errors, draws_of(results, TIME))]
    tables += _in_dimension(study, errors)
    return captioned("files", "The numbers", tables=tables, is_filed=True)


def _errors(study: Study, errors: pd.DataFrame) -> Table:
    summaries = error_summaries(errors, study).swaplevel("N", "method").sort_index()
    first = next(iter(study.methods))
    header = ["N", "mean error", "geometric mean", f"ratio to {first}", "ratio to bound", "failed"]
    return Table("Errors", *_by_estimator(study, header, summaries), name="rates")


def _in_size(study: Study, errors: pd.DataFrame, seconds: pd.DataFrame) -> Table:
    rates = slopes(errors, "N")
    at_largest = grouped(seconds, ["model", "method"]).tail(1)
    rates["seconds"] = summarise(np.median, at_largest).to_numpy()
    header = [*SLOPE, "seconds per fit"]
    return Table("Slopes of each model in N", *_by_estimator(study, header, rates), name="slopes")


def _in_dimension(study: Study, errors: pd.DataFrame) -> list[Table]:
    rows = [
        [title, name, n, *slope]
        for title, family in families_in_dimension(errors, study)
        for (n, name), *slope in slopes(family, CODIMENSION).dropna().itertuples()
    ]
    header = ["model", "estimator", "N", *SLOPE]
    return [Table("Slopes at each N in D - d", header, rows, name="slopes-in-d")] if rows else []


def _by_estimator(
    study: Study, header: list[str], frame: pd.DataFrame
) -> tuple[list[str], list[list[Any]]]:
    """The header and rows of a table. A single model needs no column."""
    titles = {model.label: model.title for model in study.models}
    rows = [[titles[model], *rest] for model, *rest in frame.reset_index().itertuples(index=False)]
    start = 0 if len(titles) > 1 else 1
    return ["model", "estimator", *header][start:], [row[start:] for row in rows]
