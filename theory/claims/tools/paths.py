"""The error of RCLS and its proxy as functions of the number of slices."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from inspect import getattr_static
from math import sqrt
from typing import Any

import numpy as np

from rcls import RCLS, Slices, fit_path
from rcls._engine.predicted_error import predicted_error, slope_variances
from rcls.subspace import Array
from rcls.validation import OverrideError
from simulations import Model, Sample
from simulations.fitter import Fitter
from simulations.models import ball_model
from simulations.summaries import Estimate, correlation, geometric_mean
from theory.evidence import ERROR, Evidence, Finding, Plot, at_least, error_curve
from theory.kit import At, Reading
from theory.kit.draws import chosen, draws
from theory.verdicts import Look, NotApplicableError

UNWHITENED = "rcls[whiten=False]"  # the method of Figure 2


def _least_size(literal: bool, sample: Sample) -> int:
    return 0 if literal else 5 * sample.X.shape[1] + 1


def _along_path(
    n_slices: Sequence[int], literal: bool, method: Fitter, sample: Sample
) -> dict[str, Any]:
    (n, D), d = sample.X.shape, len(sample.basis)
    min_size = _least_size(literal, sample)
    fits = method.path(sample, n_slices, partition="uniform", min_slice_size=min_size)
    errors, found = np.array([sample.error(fit.components_) for fit in fits]), {}
    terms = []
    with suppress(AttributeError):  # a variant with a proxy of its own has no such terms
        terms = [fit.proxy_terms() for fit in fits]
        found["isotropic"] = [replace(one, eta_perp=one.eta).total for one in terms]
    is_total = getattr_static(fits[0], "proxy_") is vars(RCLS)["proxy_"]  # costly to do again
    proxies = np.array(
        [t.total for t in terms] if terms and is_total else [fit.proxy_ for fit in fits]
    )
    if (proxies <= 0).any():
        raise OverrideError(f"proxy_ must be positive, and is {proxies.min():.3g}.")
    return found | {
        "error": errors,
        "proxy": proxies,
        "looseness": errors / (proxies * sqrt((D - d) / n)),
        "at the least proxy": errors[proxies.argmin()],
        "at the largest proxy": errors[proxies.argmax()],
    }


class _Predicting(RCLS):
    """It also keeps the error that its slices' residuals predict, for X of covariance I."""

    def candidate(self, slices: Slices) -> Array:
        b, variances = slices.least_squares, slope_variances(slices)
        self.predicted_ = predicted_error(b, variances, slices.weight, self.n_components_)
        return super().candidate(slices)


def over_the_prediction(n_slices: Sequence[int], literal: bool, sample: Sample) -> dict[str, Array]:
    """As the looseness of the proxy, but of the first-order formula for the error."""
    d, min_size = len(sample.basis), _least_size(literal, sample)
    estimator = _Predicting(d, 1, "uniform", min_size, whiten=False)
    fits = fit_path(estimator, sample.X / sample.X.std(), sample.y, n_slices)
    return {"looseness": np.array([sample.error(fit.components_) / fit.predicted_ for fit in fits])}


@dataclass(frozen=True)
class PathDesign:
    """Uniform slices over a range of J. Unless `literal`, those of at most 5D rows are out."""

    n: int
    D: int
    n_slices: Sequence[int]
    literal: bool = False

    @property
    def replicates(self) -> tuple[int, int]:
        """In the quick and the paper profile."""
        return 20 if self.literal else 40, 50

    def links(self, names: Sequence[str]) -> list[Model]:
        """The paper's, in this dimension."""
        return [ball_model(name, self.D) for name in names]

    def reading(self, name: str, label: str = "") -> Reading:
        """One of the numbers of a path."""
        return Reading(partial(_along_path, self.n_slices, self.literal), name, label)


QUICK_PATHS = PathDesign(20000, 10, (4, 6, 10, 16, 25, 40, 64))
PAPER_PATHS = PathDesign(80000, 20, (4, 5, 6, 8, 11, 14, 19, 25, 33, 44, 58, 76, 100))


@dataclass(frozen=True)
class Paths:
    """The error and a proxy for one link, each of shape (replicates, values of J)."""

    at: At
    n_slices: Sequence[int]
    errors: Array
    proxies: Array

    @property
    def correlation(self) -> Estimate:
        """The correlation, over J, of mean log error and mean log proxy."""
        return correlation(np.log(self.errors), np.log(self.proxies))

    def plot(self, proxies: dict[str, Array]) -> Plot:
        """The error, and each proxy scaled to meet it at the smallest J, as in Figure 2."""
        start = geometric_mean(self.errors[:, 0]).value
        curves = [error_curve("error", self.n_slices, self.errors)] + [
            error_curve(label, self.n_slices, values * start / geometric_mean(values[:, 0]).value)
            for label, values in proxies.items()
        ]
        return Plot("$J$", ERROR, curves, title=self.at.model.name)


def paths(
    look: Look, links: Sequence[str], proxy: str = "proxy", literal: bool = False
) -> list[Paths]:
    """Those of the claim's method. Where it has no isotropic bound, that of plain RCLS serves."""
    design = replace(PAPER_PATHS if look.paper else QUICK_PATHS, literal=literal)
    models = chosen(look, design.links(links)).points
    points = [at.completed(design.n, design.replicates) for at in models]
    errors = draws(look, design.reading("error"), points)
    try:
        proxies = draws(look, design.reading(proxy), points)
    except NotApplicableError:
        proxies = draws(look.with_method(UNWHITENED), design.reading(proxy), points)
    return [
        Paths(at, design.n_slices, *pair) for at, *pair in zip(points, errors, proxies, strict=True)
    ]


def tracks(links: Sequence[str], proxy: str, look: Look, literal: bool = False) -> Evidence:
    """Whether a proxy is correlated with the error, over J."""
    runs = paths(look, links, proxy, literal)
    findings = [
        Finding(
            f"the correlation of proxy and error, on {run.at.model.name}",
            run.correlation,
            at_least(0.5),
            where=run.at.where,
        )
        for run in runs
    ]
    return Evidence(findings, [run.plot({proxy: run.proxies}) for run in runs])


def path_errors(fits: Sequence[Any], n_slices: Sequence[int], sample: Sample) -> list[float]:
    """The error at each J. A J that gives too few directions gets the largest possible error."""
    errors = {fit.n_slices: sample.error(fit.components_) for fit in fits}
    return [errors.get(J, sqrt(2 * len(sample.basis))) for J in n_slices]
