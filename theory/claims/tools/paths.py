"""The error of RCLS and its proxy as functions of the number of slices."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import sqrt
from typing import Any

import numpy as np

from rcls import RCLS, fit_path
from rcls.subspace import Array
from simulations import Gaussian, Model, Sample
from simulations.models import BENT, ball_model, first_index
from simulations.summaries import (
    Estimate,
    correlation,
    geometric_mean,
)
from theory.evidence import (
    ERROR,
    Evidence,
    Finding,
    Plot,
    at_least,
    error_curve,
)
from theory.verdicts import Look

PAPER_SLICES = (4, 5, 6, 8, 11, 14, 19, 25, 33, 44, 58, 76, 100)
QUICK_SLICES = (4, 6, 10, 16, 25, 40, 64)
# Where noise dominates, the slopes of many slices would be mostly noise, so these have few.
NOISY_LINE = Model("noisy line", Gaussian(10), 1, first_index, 1.0, formula="z₁ + σε")
_SINGLE_INDEX = {model.name: model for model in (NOISY_LINE, BENT)}


def _along_path(n_slices: Sequence[int], literal: bool, sample: Sample) -> dict[str, list[float]]:
    min_size = 0 if literal else 5 * sample.X.shape[1] + 1
    estimator = RCLS(len(sample.basis), partition="uniform", min_slice_size=min_size, whiten=False)
    fits = fit_path(estimator, sample.X, sample.y, n_slices)
    terms = [fit.proxy_terms() for fit in fits]
    return {
        "error": [sample.error(fit.components_) for fit in fits],
        "proxy": [t.total for t in terms],
        "isotropic": [replace(t, eta_perp=t.eta).total for t in terms],
    }


@dataclass(frozen=True)
class Paths:
    """The error and two proxies for one link, each of shape (replicates, values of J)."""

    link: str
    n_slices: Sequence[int]
    n: int
    model: Model
    values: dict[str, Array]

    def correlation(self, proxy: str) -> Estimate:
        """The correlation, over J, of mean log error and mean log proxy."""
        return correlation(np.log(self.values["error"]), np.log(self.values[proxy]))

    @property
    def looseness(self) -> Array:
        """The error over proxy · √((D - d)/N)."""
        scale = np.sqrt((self.model.dimension - self.model.d) / self.n)
        return self.values["error"] / (self.values["proxy"] * scale)

    def regret(self, pick: Callable[..., Array] = np.argmin) -> Estimate:
        """The error at the J that the proxy picks on each draw, over that at the best fixed J."""
        errors = self.values["error"]
        picked = errors[np.arange(len(errors)), pick(self.values["proxy"], axis=1)]
        logs = np.log(errors).mean(axis=0)
        regret = geometric_mean(picked / errors[:, logs.argmin()])
        return replace(regret, unseen=np.ptp(logs) / len(errors))  # a rare pick of the worst J

    def plot(self, proxies: dict[str, Array]) -> Plot:
        """The error, and each proxy scaled to meet it at the smallest J, as in Figure 2."""
        start = geometric_mean(self.values["error"][:, 0]).value
        curves = [error_curve("error", self.n_slices, self.values["error"])] + [
            error_curve(label, self.n_slices, values * start / geometric_mean(values[:, 0]).value)
            for label, values in proxies.items()
        ]
        return Plot("$J$", ERROR, curves, title=self.link)


def paths(look: Look, link: str, literal: bool = False) -> Paths:
    """Run uniform slices over a range of J. Unless `literal`, those of at most 5D rows are out."""
    n, D = (80000, 20) if look.paper else (20000, 10)
    n_slices: Sequence[int] = PAPER_SLICES if look.paper else QUICK_SLICES
    model, replicates = _SINGLE_INDEX.get(link) or ball_model(link, D), 20 if literal else 40
    n_slices = (1, 2, 4) if link in _SINGLE_INDEX else n_slices
    method = {"algorithm-1" if literal else "rcls": partial(_along_path, n_slices, literal)}
    results = look.simulate("proxy", [model], [n], replicates, method, paper_replicates=50)
    values = {name: results.values(name)[:, 0] for name in ("error", "proxy", "isotropic")}
    return Paths(link, n_slices, n, model, values)


def tracks(runs: Sequence[Paths], proxy: str) -> Evidence:
    """Whether a proxy is correlated with the error, over J."""
    findings = [
        Finding(
            f"the correlation of proxy and error, on {r.link}",
            r.correlation(proxy),
            at_least(0.5),
            None,
            {"model": r.model.label, "N": r.n},
        )
        for r in runs
    ]
    return Evidence(findings, [run.plot({proxy: run.values[proxy]}) for run in runs])


def path_errors(fits: Sequence[Any], n_slices: Sequence[int], sample: Sample) -> list[float]:
    """The error at each J. A J that gives too few directions gets the largest possible error."""
    errors = {fit.n_slices: sample.error(fit.components_) for fit in fits}
    return [errors.get(J, sqrt(2 * len(sample.basis))) for J in n_slices]
