"""Figures 3 and 5a: six methods on six links, each at its best J and at an honest one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from rcls import DR, PHD, RCLS, SAVE, SIR, SIRII, fit_path, fit_paths
from rcls.subspace import Array
from simulations import Sample
from simulations.models import LINKS, ball_model
from simulations.study import Results
from simulations.summaries import Estimate, fit_rate, geometric_mean, least, mean
from simulations.user.estimators import as_estimator
from theory.claims.tools.paths import path_errors
from theory.evidence import (
    ERROR,
    Evidence,
    Finding,
    Plot,
    Region,
    Summary,
    Table,
    at_least,
    at_most,
    bound_guide,
    error_curve,
    slope_guide,
)
from theory.kit.draws import At, across_sizes
from theory.reproduction.printed import remark
from theory.verdicts import LOOKS, Look, Verdict

INVERSE = {"SIR": SIR, "SIRII": SIRII, "SAVE": SAVE, "DR": DR}
SLICED = ("RCLS", *INVERSE)
RIVALS = (*INVERSE, "pHd")
SIZES = (400, 1600, 6400, 25600)
QUICK_SLICES = (2, 3, 4, 6, 8, 11, 16, 23, 32, 45, 64, 100)
# These are slower, so they have fewer draws. The quick profile leaves out their last size.
FORWARD = {
    "RefinedRCLS": ("refined-rcls", (400, 1600, 6400, 25600)),
    "MAVE": ("mave", (400, 1600, 6400)),
}
BEST_LINKS = ("ratio", "sincos", "exp2", "exp3")  # on which the paper has RCLS best
HONEST_SLICES = (4, 8, 16, 32, 64)


def _neighbour_loss(fit: Any, sample: Sample) -> float:
    """The leave-one-out error of 5-NN on the first thousand rows. It needs no truth."""
    Z, y = sample.X[:1000] @ fit.components_.T, sample.y[:1000]
    return float(np.mean((y[KDTree(Z).query(Z, range(2, 7))[1]].mean(axis=1) - y) ** 2))


def _algorithm_1(d: int) -> RCLS:
    return RCLS(d, 2, "uniform", 0, whiten=False)


def _sweep(n_slices: Sequence[int], sample: Sample) -> dict[str, Any]:
    X, y, d = sample.X, sample.y, len(sample.basis)
    estimators = [
        _algorithm_1(d),
        *(cls(d, 2, "uniform", 0) for cls in INVERSE.values()),
    ]
    values: dict[str, Any] = {"pHd": sample.error(PHD(d).fit(X, y).components_)}
    for name, fits in zip(
        SLICED, fit_paths(estimators, X, y, n_slices, skip_infeasible=True), strict=True
    ):
        values[name] = path_errors(fits, n_slices, sample)
        honest = min(
            (fit for fit in fits if fit.n_slices in HONEST_SLICES),
            key=lambda fit: _neighbour_loss(fit, sample),
        )
        values[f"{name}, honest"] = sample.error(honest.components_)
    return values


def _at_the_best_j(paths: Array) -> Array:
    """From errors of shape (replicates, sizes, J), those at each size's J of least mean error."""
    return paths[:, np.arange(paths.shape[1]), paths.mean(axis=0).argmin(axis=1)]


@dataclass(frozen=True)
class Sweep:
    """The errors of every method, link, size and J."""

    results: Results
    n_slices: Array

    @classmethod
    def run(cls, look: Look) -> "Sweep":
        n_slices = range(2, 101) if look.paper else QUICK_SLICES
        models, methods = list(map(ball_model, LINKS)), {"one pass": partial(_sweep, n_slices)}
        results = look.simulate(
            "figure-3",
            models,
            SIZES,
            (40, 100),
            {**methods, "FusedRCLS": as_estimator("fused-rcls")},
        )
        return cls(results, np.array(n_slices))

    @property
    def sizes(self) -> Sequence[int]:
        return self.results.study.sizes

    def raw(self, name: str, link: str) -> Array:
        where = ("error", name) if name == "FusedRCLS" else (name, "one pass")
        return self.results.values(*where, ball_model(link))

    def errors(self, name: str, link: str, honest: bool = False) -> Array:
        """Of shape (replicates, sizes), at the J of least mean error or at the honest J."""
        if name not in SLICED:
            return self.raw(name, link)
        if honest:
            return self.raw(f"{name}, honest", link)
        return _at_the_best_j(self.raw(name, link))

    def against_best_rival(self, link: str, honest: bool = False) -> tuple[str, Estimate]:
        """At the largest N: the best of the other five, and RCLS's error over its error."""
        rival = min(RIVALS, key=lambda name: self.errors(name, link, honest)[:, -1].mean())
        ratios = self.errors("RCLS", link, honest) / self.errors(rival, link, honest)
        return rival, geometric_mean(ratios[:, -1])

    def summary(self, id: str, honest: bool, forward: dict[str, Results]) -> Summary:
        names, plots, rows = ["RCLS", *RIVALS, "FusedRCLS"], [], []
        for link in LINKS:
            errors = {name: self.errors(name, link, honest) for name in names}
            curves = [error_curve(name, self.sizes, values) for name, values in errors.items()]
            for name, results in forward.items():
                curves.append(
                    error_curve(
                        name, results.study.sizes, results.values("error", model=ball_model(link))
                    )
                )
            guides = [slope_guide(curves[0], -0.5), *bound_guide(ball_model(link), self.sizes)]
            plots.append(Plot("$N$", ERROR, [*curves, *guides], title=link))
            means = [mean(values[:, -1]) for values in errors.values()]
            rows.append([link, *means, *self.against_best_rival(link, honest)])
        header = ["link", *names, "best rival", "RCLS / rival"]
        tables = [Table(f"Mean error at N = {self.sizes[-1]:,}", header, rows, name=id)]
        if not honest:
            slopes = [
                [link, *(fit_rate(self.sizes[-2:], self.errors(n, link)[:, -2:]) for n in names)]
                for link in LINKS
            ]
            tables.append(Table("Slope between the last two sizes", ["link", *names], slopes))
        return Summary(id, tables, plots, {"replicates": self.results.study.replicates})

    def best_j(self, link: str) -> Array:
        """The J of least error for RCLS, on each draw."""
        return self.n_slices[self.raw("RCLS", link).argmin(axis=2)]


def figure_3(look: Look) -> list[Summary]:
    """The comparison of the methods."""
    sweep = Sweep.run(look)
    models, forward = list(map(ball_model, LINKS)), {}
    for name, (key, sizes) in FORWARD.items():
        method, grid = {name: as_estimator(key)}, sizes if look.paper else sizes[:-1]
        forward[name] = look.simulate("figure-3", models, grid, (4, 20), method)
    rows = [
        [name, n, *(mean(results.values("error", model=model)[:, i]) for model in models)]
        for name, results in forward.items()
        for i, n in enumerate(results.study.sizes)
    ]
    table = Table(
        "Mean error of the forward methods", ["method", "N", *LINKS], rows, name="figure-3-forward"
    )
    oracle = sweep.summary("figure-3", honest=False, forward=forward)
    facts = {**oracle.facts, "forward_replicates": forward["MAVE"].study.replicates}
    return [
        replace(oracle, tables=[*oracle.tables, table], facts=facts),
        sweep.summary("figure-3-honest", honest=True, forward={}),
    ]


def figure_5a(look: Look) -> list[Summary]:
    """How the best J grows with N."""
    sweep = Sweep.run(look)
    slopes = [[link, fit_rate(sweep.sizes, sweep.best_j(link))] for link in LINKS]
    table = Table("Growth of the best J", ["link", "slope in N"], slopes)
    curves = [error_curve(link, sweep.sizes, sweep.best_j(link)) for link in LINKS]
    return [Summary("figure-5a", [table], [Plot("$N$", "best $J$", curves)])]


def _best_on_four(look: Look) -> Evidence:
    sweep = Sweep.run(look)
    fourth = least((sweep.against_best_rival(link)[1] for link in LINKS), 4)
    label = "the ratio of its error to the best rival's on its fourth best link"
    return Evidence([Finding(label, fourth, at_most(1))])


def _poor_on_hinge(look: Look) -> Evidence:
    ratio = Sweep.run(look).against_best_rival("hinge")[1]
    label = "the ratio of its error to the best rival's"
    return Evidence([Finding(label, ratio, at_least(1), where={"model": "hinge"})])


def _tied(look: Look) -> Evidence:
    sweep, link = Sweep.run(look), "sincos-ratio"
    ratios = {
        name: (sweep.errors("RCLS", link) / sweep.errors(name, link))[:, -1]
        for name in ("SAVE", "DR")
    }
    return Evidence(
        [
            Finding(
                f"the ratio of its error to that of {name}",
                geometric_mean(values),
                Region(1 / 1.5, 1.5),
                1,
                {"model": link},
            )
            for name, values in ratios.items()
        ]
    )


def _steepest(sizes: Sequence[int], errors: Array) -> Estimate:
    """The steepest slope between two neighbouring sizes."""
    return least(fit_rate(sizes[i : i + 2], errors[:, i : i + 2]) for i in range(len(sizes) - 1))


def _rate_is_seen(look: Look) -> Evidence:
    sweep = Sweep.run(look)
    reason = (
        "figure-3.rate is known not to reproduce: by N = 25,600, SIRII and SAVE have hardly begun "
        "to converge on exp2 and exp3. The paper's sizes may be larger."
    )
    return Evidence(
        note=reason,
        findings=[
            Finding(
                f"the steepest log-log slope of {name} on {link}",
                _steepest(sweep.sizes, sweep.errors(name, link)),
                at_most(-0.4),
                -0.5,
                {"model": link, "method": name},
            )
            for name in ("RCLS", "SIRII", "SAVE", "DR")
            for link in LINKS
        ],
    )


def _path(sample: Sample) -> list[float]:
    estimator = _algorithm_1(len(sample.basis))
    fits = fit_path(estimator, sample.X, sample.y, QUICK_SLICES, skip_infeasible=True)
    return path_errors(fits, QUICK_SLICES, sample)


def _faster_decay(look: Look) -> Evidence:
    """This takes far more replicates than the figure has, so RCLS is run alone."""
    points = [At(ball_model(link), replicates=(250, 250)) for link in BEST_LINKS]
    findings = [
        Finding(
            f"the steepest log-log slope on {at.model.name}",
            _steepest(SIZES, _at_the_best_j(paths)),
            at_most(-0.5),
            where={"model": at.model.label},
        )
        for at, paths in zip(points, across_sizes(look, _path, points, SIZES), strict=True)
    ]
    return Evidence(findings)


def _best_j_grows(look: Look) -> Evidence:
    sweep = Sweep.run(look)
    fourth = least((fit_rate(sweep.sizes, sweep.best_j(link)) for link in LINKS), 3)
    label = "the fourth largest log-log slope of the best J in N"
    return Evidence([Finding(label, fourth, at_least(0))])


ON_FIGURE_3 = [
    remark("figure-3.best-on-four", "RCLS is the best method on four links", _best_on_four),
    remark("figure-3.poor-on-hinge", "RCLS is behind the best method on hinge", _poor_on_hinge),
    remark("figure-3.tie", "RCLS is within a factor 1.5 of SAVE and DR on the sixth link", _tied),
    remark(
        "figure-3.rate",
        "All but pHd and SIR show the rate N^(-1/2) on every link, by our largest N of 25,600",
        _rate_is_seen,
        expected=Verdict.VIOLATED,
    ),
    remark(
        "figure-3.faster",
        "Where RCLS is best, it decays faster than N^(-1/2) for a while",
        _faster_decay,
        looks=LOOKS,
    ),
]
ON_FIGURE_5 = [
    remark("figure-5.best-j-grows", "The best J grows with N on four links", _best_j_grows)
]
