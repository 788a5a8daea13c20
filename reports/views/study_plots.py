"""The panels of a study, from the draws of one measure, and their figures."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import pandas as pd

from rcls._engine.partitions import spread_evenly
from reports.views.plan import captioned
from simulations.grid import SCENARIO, grouped, summarise
from simulations.measures import NamedMeasure
from simulations.models.model import Scenario
from simulations.summaries import geometric_mean, mean
from simulations.user.models import known_model
from theory.evidence import Curve, Plot, Summary, bound_guide, curve, level_guide

QUANTILES = [0.025, 0.25, 0.5, 0.75, 0.975]
PANELS = 6  # in one figure, so that it fits a page
MOST_PANELS = 24  # of one kind; nobody reads more, and they would take longer than the fits
Panel = Callable[[], Plot]  # made only if it is drawn


def figures(id: str, title: str, text: str, panels: Sequence[Panel]) -> Iterator[Summary]:
    """The panels, dealt into figures that each fit a page."""
    if len(panels) > MOST_PANELS:
        text += f" These are {PANELS} of {len(panels):,} panels, evenly spaced."
        panels = [panels[i] for i in spread_evenly(len(panels), PANELS)]
    for start in range(0, len(panels), PANELS):
        plots = [panel() for panel in panels[start : start + PANELS]]
        has_bound = any(one.role == "bound" for plot in plots for one in plot.curves)
        bound = " A dotted line is the information bound, which limits the root mean square."
        number = f"-{start // PANELS + 1}" if start else ""
        yield captioned(id + number, title, text + bound * has_bound, plots=plots)


@dataclass(frozen=True)
class MeasurePlots:
    """The plots of the measure `key`. Models are by label, and the labels of methods by name."""

    key: str
    measure: NamedMeasure
    draws: pd.DataFrame
    models: Mapping[str, Scenario]
    labels: Mapping[str, str]

    def boxes(self) -> list[Panel]:
        """A panel for each scenario."""
        scenarios = grouped(self.draws, SCENARIO)
        return [partial(self._boxes, model, n, own) for (model, n), own in scenarios]

    def rates(self) -> list[Panel]:
        """A panel for each model."""
        return [partial(self._rates, model, own) for model, own in grouped(self.draws, "model")]

    def times(self, seconds: pd.DataFrame) -> list[Panel]:
        """Accuracy against time at the largest N, with a panel for each model."""
        return [partial(self._times, model, seconds) for model in self.models]

    def _boxes(self, model: str, n: int, draws: pd.DataFrame) -> Plot:
        ends = draws.quantile(QUANTILES, axis=1).T.to_numpy().tolist()
        boxes = [
            Curve(label, QUANTILES, own, role="quantiles")
            for label, own in zip(self.labels.values(), ends, strict=True)
        ]
        curves = [*boxes, *self._guides(model, [n])]
        return Plot(self.measure.title, "", curves, "", self._scenario(model, n), math=False)

    def _rates(self, model: str, draws: pd.DataFrame) -> Plot:
        """A method without estimates has an empty curve, so that the others keep their looks."""
        curves = []
        for name, means in grouped(summarise(mean, draws), "method"):
            x, label = means.dropna().index.get_level_values("N").tolist(), self.labels[name]
            curves.append(curve(label, x, means.dropna()) if x else Curve(label, [], []))
        guides = self._guides(model, draws.index.unique("N").tolist())
        return self._against("N", [*curves, *guides], self.models[model].title)

    def _times(self, model: str, seconds: pd.DataFrame) -> Plot:
        n = self.draws.loc[model].index.unique("N").max()
        times = summarise(geometric_mean, seconds.loc[model, n])
        curves = []
        for name, value in summarise(mean, self.draws.loc[model, n]).items():
            x, y = ([times[name].value], [value.value]) if times[name] and value else ([], [])
            curves.append(Curve(self.labels[str(name)], x, y, role="observations"))
        known = [time.value for time in times.dropna()] or [1]
        span = [min(known), max(known)]
        curves += [replace(bound, x=span) for bound in self._guides(model, [n, n])]
        return self._against("Seconds per fit", curves, self._scenario(model, n))

    def _against(self, x_label: str, curves: list[Curve], title: str) -> Plot:
        log = "xy" if self.measure.worst else "x"
        return Plot(x_label, self.measure.title, curves, log, title, math=False)

    def _scenario(self, model: str, n: int) -> str:
        return f"{self.models[model].title}, N = {n:,}"

    def _guides(self, model: str, sizes: Sequence[int]) -> list[Curve]:
        if self.measure.nominal is not None:
            return [level_guide("nominal", sizes, self.measure.nominal)]
        is_bounded = self.key == "frobenius"
        return bound_guide(known_model(self.models[model]), sizes) if is_bounded else []
