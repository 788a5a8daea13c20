"""A study of estimators over scenarios, and its draws as a frame.

`draws` always has a row for each model, N and method, and a column for each replicate.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rcls.subspace import Array
from simulations.execution.runner import Runner
from simulations.measures import TIME, NamedMeasure
from simulations.models.model import Scenario
from simulations.study import Results, Study
from simulations.summaries import mean
from simulations.user.estimators import Estimator
from simulations.user.models import UserModel

SCENARIO = ["model", "N"]
MOST_REPLICATES = 10_000  # that a precision may ask for
LARGEST_GROWTH = 4  # of the replicates in one step, since an early standard error is rough
SURPLUS = 1.1  # of replicates, so that a step seldom falls just short


def grid_study(
    name: str,
    estimators: Sequence[Estimator],
    models: Sequence[Scenario],
    sizes: Sequence[int],
    replicates: int,
    measures: Mapping[str, NamedMeasure],
    timeout: float | None = None,
) -> Study:
    """Every estimator on every model and size."""
    is_ours = all(e.is_built_in for e in estimators) and not any(
        isinstance(m, UserModel) for m in models
    )
    functions = {key: measure.function for key, measure in measures.items() if key != TIME}
    study = Study(
        name, models, sorted(set(sizes)), replicates, {e.name: e for e in estimators}, functions
    )
    distinct = list({model.label: model for model in study.models}.values())
    return replace(study, models=distinct, isolated=not is_ours, timeout=timeout)


def run_to_precision(study: Study, runner: Runner, precision: float | None = None) -> Results:
    """Add replicates until no standard error exceeds `precision`. Stored ones all count."""
    study = replace(study, replicates=max(study.replicates, runner.stored_replicates()))
    results = runner.run(study)
    while precision and study.replicates < MOST_REPLICATES:
        if (worst := largest_standard_error(results)) <= precision:
            break
        growth = min((worst / precision) ** 2, LARGEST_GROWTH)
        needed = math.ceil(SURPLUS * study.replicates * growth)
        study = replace(study, replicates=min(needed, MOST_REPLICATES))
        results = runner.run(study)
    return results


def largest_standard_error(results: Results) -> float:
    """Among the means of all measures."""
    means = (summarise(mean, draws_of(results, key)).dropna() for key in results.study.measures)
    return max((one.standard_error for column in means for one in column), default=0.0)


def draws_of(results: Results, key: str) -> pd.DataFrame:
    """The values of a measure, with NaN for failures. Rows sort in the order of the study."""
    study, fits = results.study, results.fits
    values = fits.seconds.where(fits.failure == "") if key == TIME else fits.get(key, np.nan)
    ordered = fits.assign(
        model=pd.Categorical(fits.model, [model.label for model in study.models]),
        method=pd.Categorical(fits.method, list(study.methods)),
        value=values,
    )
    return ordered.pivot(index=[*SCENARIO, "method"], columns="replicate", values="value")


def grouped(frame: pd.DataFrame | pd.Series, levels: str | list[str]) -> Any:
    """The groups that occur, in the order of the study."""
    return frame.groupby(level=levels, observed=True)


def summarise(statistic: Callable[[Array], Any], draws: pd.DataFrame) -> pd.Series:
    """For each row, a statistic of the replicates that finished, or None without two of them."""
    finished = (row[~np.isnan(row)] for row in draws.to_numpy())
    summaries = [statistic(row) if len(row) > 1 else None for row in finished]
    return pd.Series(summaries, draws.index, dtype=object)
