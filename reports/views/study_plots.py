"""The panels of a study, from the draws of one measure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from simulations.grid import grouped, summarise
from simulations.models.model import Scenario
from simulations.summaries import geometric_mean, mean
from simulations.user.models import known_model
from theory.evidence import Curve, Plot, bound_guide, curve

QUANTILES = [0.025, 0.25, 0.5, 0.75, 0.975]
DISTANCES = ("frobenius", "spectral", "angle")  # for which ratios and logarithms make sense


def method_curves(estimates: pd.Series, abscissa: str, labels: Mapping[str, str]) -> list[Curve]:
    """A curve for each method. One without estimates is empty, so the others keep their looks."""
    curves = []
    for name, points in grouped(estimates, "method"):
        known = points.dropna()
        x = known.index.get_level_values(abscissa).tolist()
        curves.append(curve(labels[name], x, known) if x else Curve(labels[name], [], []))
    return curves


@dataclass(frozen=True)
class MeasurePlots:
    """The plots of the measure `key`. Models are by label, and the labels of methods by name."""

    key: str
    title: str
    draws: pd.DataFrame
    models: Mapping[str, Scenario]
    labels: Mapping[str, str]

    def boxes(self) -> list[Plot]:
        """A panel for each scenario."""
        ends = self.draws.quantile(QUANTILES, axis=1).T.to_numpy().tolist()
        table = pd.Series(ends, self.draws.index).unstack("method")
        plots = []
        for (model, n), *row in table.itertuples():
            boxes = [
                Curve(self.labels[name], QUANTILES, own, role="quantiles")
                for name, own in zip(table, row, strict=True)
            ]
            curves = [*boxes, *self._bound(model, [n])]
            plots.append(Plot(self.title, "", curves, "", self._scenario(model, n), math=False))
        return plots

    def rates(self) -> list[Plot]:
        """A panel for each model."""
        plots = []
        for model, means in grouped(summarise(mean, self.draws), "model"):
            bound = self._bound(model, means.index.unique("N").tolist())
            curves = [*method_curves(means, "N", self.labels), *bound]
            plots.append(self._against("N", curves, self.models[model].title))
        return plots

    def times(self, seconds: pd.DataFrame) -> list[Plot]:
        """Accuracy against time at the largest N, with a panel for each model."""
        n = self.draws.index.unique("N").max()
        means = {"time": summarise(geometric_mean, seconds), "value": summarise(mean, self.draws)}
        plots = []
        for model, rows in grouped(pd.DataFrame(means).xs(n, level="N"), "model"):
            curves = []
            for (_, name), time, value in rows.itertuples():
                x, y = ([time.value], [value.value]) if time and value else ([], [])
                curves.append(Curve(self.labels[name], x, y, role="observations"))
            times = [time.value for time in rows.time.dropna()] or [1]
            span = [min(times), max(times)]
            curves += [replace(bound, x=span) for bound in self._bound(model, [n, n])]
            plots.append(self._against("Seconds per fit", curves, self._scenario(model, n)))
        return plots

    def _against(self, x_label: str, curves: list[Curve], title: str) -> Plot:
        log = "xy" if self.key in DISTANCES else "x"
        return Plot(x_label, self.title, curves, log, title, math=False)

    def _scenario(self, model: str, n: int) -> str:
        return f"{self.models[model].title}, N = {n:,}"

    def _bound(self, model: str, sizes: Sequence[int]) -> list[Curve]:
        is_bounded = self.key == "frobenius"
        return bound_guide(known_model(self.models[model]), sizes) if is_bounded else []
