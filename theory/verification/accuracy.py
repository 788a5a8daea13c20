"""The map of what an estimator sees, and its accuracy. Neither is a verdict."""

import numpy as np

from simulations.estimators import as_estimator
from simulations.families import FAMILIES
from simulations.information import information_bound
from simulations.study import Results, Study
from simulations.summaries import geometric_mean, root_mean_square
from theory.claim import Exhibit
from theory.evidence import Table
from theory.verdicts import Look
from theory.verification.subject import SOLVED, Subject

BASELINES = ("rcls", "sir", "save", "dr", "phd")
BLIND = 0.6


def accuracy_exhibit(subject: Subject, look: Look) -> Exhibit:
    """Compare with the baselines on the draws of the map."""
    n = subject.map_n(look)
    worst = subject.survey(look, n)
    own = {m.name: subject.fit_twin(look, "plain", [m], [n]) for m in subject.families}
    replicates = next(iter(own.values())).study.replicates
    methods = {name: as_estimator(name).measure for name in BASELINES}
    others = look.runner.run(Study("baselines", subject.families, [n], replicates, methods))
    sight: list[list[object]] = []
    paired = []
    for name, sines in worst.items():
        if not isinstance(sines, np.ndarray):
            sight.append([name, "failed", None, None, None])
            continue
        sine, errors = geometric_mean(sines), own[name].values("error")[:, 0]
        seen = "solves" if sine.value <= SOLVED else "blind" if sine.value > BLIND else "weak"
        bound = information_bound(FAMILIES[name], n)
        distance = root_mean_square(errors / bound) if bound else None
        sight.append([name, seen, sine, geometric_mean(errors), distance])
        ratios = [
            geometric_mean(errors / others.values("error", b, FAMILIES[name])[:, 0])
            for b in BASELINES
        ]
        paired.append(
            [name, *("{:.2g} [{:.2g}, {:.2g}]".format(r.value, *r.interval(0.05)) for r in ratios)]
        )
    times = [
        _median_seconds(list(own.values()), "plain"),
        *(_median_seconds([others], b) for b in BASELINES),
    ]
    tables = [
        Table(
            "What it sees",
            ["family", "sight", "sine of worst angle", "error", "ratio to bound"],
            sight,
            "A family's name ends in its d. Being blind to some is normal. The error is Frobenius; "
            "the information bound is the least that any regular estimator can reach.",
            "map",
        ),
        Table(
            "Its error over each baseline's",
            ["family", *BASELINES],
            paired,
            "Geometric means over the same draws, with 95% intervals. Below 1, it is the better.",
        ),
        Table(
            "Milliseconds per fit", [subject.estimator.name, *BASELINES], [[1e3 * t for t in times]]
        ),
    ]
    top = subject.largest_n(look)
    text = f"Gaussian X, D = 6, N = {n:,}, {replicates} replicates. Checks go up to N = {top:,}."
    return Exhibit("map", "Map and accuracy", text, [table for table in tables if table.rows])


def _median_seconds(runs: list[Results], method: str) -> float:
    times = [
        r.seconds
        for run in runs
        for c, r in run.records.items()
        if c.method == method and not r.failure
    ]
    return float(np.median(times)) if times else np.nan
