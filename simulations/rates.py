"""How the errors of a study compare, and the slopes of its single curves."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from simulations.exact.information import information_bound
from simulations.grid import SCENARIO, grouped, summarise
from simulations.models.model import Scenario
from simulations.study import Study
from simulations.summaries import fit_rate, geometric_mean, mean, root_mean_square
from simulations.user.models import known_model

CODIMENSION = "D - d"
ROUNDING = 1e-17  # an error below it counts as equal to any other such


def error_summaries(errors: pd.DataFrame, study: Study) -> pd.DataFrame:
    """For each row of draws: its means, its ratios to the first method and to the bound."""
    floored = errors.clip(lower=ROUNDING)
    first = grouped(floored, SCENARIO).transform("first", skipna=False)
    models = {model.label: known_model(model) for model in study.models}
    bounds = [information_bound(models[label], n) or np.nan for label, n, _ in errors.index]
    return pd.DataFrame(
        {
            "mean": summarise(mean, errors),
            "geometric_mean": summarise(geometric_mean, errors),
            "over_first": summarise(geometric_mean, floored / first),
            "over_bound": summarise(root_mean_square, errors.div(bounds, axis=0)),
            "failed": errors.isna().sum(axis=1),
        }
    )


def slopes(errors: pd.DataFrame, abscissa: str) -> pd.DataFrame:
    """The slope in one level of the rows, with its 95% interval, for each value of the others."""
    others = [level for level in errors.index.names if level != abscissa]
    found = {key: _slope(curve, abscissa) for key, curve in grouped(errors, others)}
    index = pd.MultiIndex.from_tuples(found, names=others)
    return pd.DataFrame(list(found.values()), index, ["slope", "low", "high"])


def _slope(errors: pd.DataFrame, abscissa: str) -> list[object]:
    """From the replicates that finished at every point."""
    grid = errors.index.get_level_values(abscissa)
    complete = np.ascontiguousarray(errors.dropna(axis=1).T)
    if len(complete) < 2 or grid.nunique() < 2:
        return [None, None, None]
    slope = fit_rate(grid, complete, explosion=1)
    return [slope, *slope.interval(0.05)]


def families_in_dimension(errors: pd.DataFrame, study: Study) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each set of models that differ in nothing but D, with D - d as a level in their place."""
    families: dict[str, list[Scenario]] = {}
    for model in sorted(study.models, key=lambda model: model.dimension):
        families.setdefault(model.title_without("D"), []).append(model)
    for title, models in sorted(families.items()):
        if models[0].dimension < models[-1].dimension:
            keys = [model.dimension - model.parameters["d"] for model in models]
            parts = [errors.loc[model.label] for model in models]
            yield title, pd.concat(parts, keys=keys, names=[CODIMENSION])
