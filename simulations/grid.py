"""A study of estimators over scenarios, and its draws as a frame.

`draws` always has a row for each model, N and method, and a column for each replicate.
"""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rcls._engine.partitions import spread_evenly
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
PROBES = 5  # scenarios that a dry run times
SHORTEST_TIMING, SLOW_DRAW = 0.2, 2  # seconds; after a slow draw, no larger one is tried


def grid_study(
    name: str,
    estimators: Sequence[Estimator],
    models: Sequence[Scenario],
    sizes: Sequence[Any],
    replicates: int,
    measures: Mapping[str, NamedMeasure],
    timeout: float | None = None,
) -> Study:
    """Every estimator on every model, at each of its sizes."""
    is_ours = all(e.is_built_in for e in estimators) and not any(
        isinstance(m, UserModel) for m in models
    )
    functions = {key: measure.function for key, measure in measures.items() if key != TIME}
    methods = {estimator.name: estimator for estimator in estimators}
    study = Study(name, models, list(map(str, sizes)), replicates, methods, functions)
    distinct = list({model.label: model for model in study.models}.values())
    titles = [model.title for model in distinct]
    if len(set(titles)) < len(titles):
        raise ValueError(f"Two models have the label {max(titles, key=titles.count)!r}.")
    study = replace(study, models=distinct, isolated=not is_ours, timeout=timeout)
    try:
        study.sizes_of  # noqa: B018
    except ValueError as error:
        raise ValueError(f"--sizes: {error}") from None
    return study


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


def expected_seconds(study: Study, runner: Runner) -> float:
    """Roughly, on one worker. A few scenarios are timed, and the rest follow by their N·D."""
    scenarios = sorted(study.scenarios, key=lambda one: one[0].dimension * one[1])
    entries = np.array([model.dimension * n for model, n in scenarios], dtype=float)
    timed: dict[float, float] = {}
    for i in spread_evenly(len(scenarios), PROBES):
        model, n = scenarios[i]
        timed[entries[i]] = _seconds_per_draw(replace(study, models=[model], sizes=[n]), runner)
        if timed[entries[i]] > SLOW_DRAW:
            break
    per_entry = [seconds / count for count, seconds in timed.items()]
    logs = np.interp(np.log(entries), np.log(list(timed)), np.log(per_entry))
    return float(study.replicates * entries @ np.exp(logs))


def _seconds_per_draw(study: Study, runner: Runner) -> float:
    """The first draw is not timed, since it starts a worker."""
    runner.run(replace(study, replicates=1))
    count, seconds = 1, 0.0
    while seconds < SHORTEST_TIMING:
        start = time.perf_counter()
        runner.run(replace(study, replicates=2 * count))
        count, seconds = 2 * count, time.perf_counter() - start
    return seconds / (count / 2)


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
