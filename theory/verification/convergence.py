"""Consistency, the rate, and the paper's statements on slopes and candidate matrices."""

from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.linalg import norm

from rcls import RCLS
from rcls._engine.whitening import whiten_rows
from rcls.metrics import sines_to_space
from rcls.subspace import complement, orthonormal_rows
from simulations import Sample
from simulations.models.families import FAMILIES
from simulations.study import ReplicateFailedError
from simulations.summaries import fit_rate, geometric_mean
from simulations.user.estimators import Estimator, call, checked_rows
from theory.evidence import ERROR, Evidence, Finding, Series, at_most, bound_guide, in_n, rates
from theory.inequality import ratio, worst_ratio
from theory.verdicts import NotApplicableError, UndecidableError
from theory.verification.check import EstimatorCheck, described
from theory.verification.look import (
    DECISIVE_N,
    EstimatorLook,
    RefusalError,
    best_families,
    values_of,
)
from theory.verification.twins import twin_findings

FALLING = -0.2  # a fixed bias drives the slope to 0, while the slow rate -0.3 stays below this


def rate_sizes(look: EstimatorLook) -> list[int]:
    top = look.largest_n
    if top < DECISIVE_N:
        raise UndecidableError(
            f"A rate needs sizes up to N = {DECISIVE_N:,}; the limit is {top:,}."
        )
    return [top // factor for factor in (64, 16, 4, 1) if top // factor >= 250]


def hardest_twin(look: EstimatorLook) -> str:
    """Data in general position, unless a twin has already shown that those are not solved."""
    first = look.with_effort(1)
    try:
        findings = [
            f for name in ("rotated", "correlated", "means") for f in twin_findings(name, first)
        ]
    except (ReplicateFailedError, RefusalError):
        return "plain"
    return "general" if all(f.estimate.value <= f.region.high for f in findings) else "plain"


def _series(look: EstimatorLook, replicates: int, skip: int = 0) -> list[Series]:
    sizes = rate_sizes(look)[skip:]
    models, name = best_families(look), hardest_twin(look)
    runs = [look.focused_on(model).fit_twin(name, [model], sizes, replicates) for model in models]
    series, where = [in_n(run, "error")[0] for run in runs], {"N": sizes[-1], "twin": name}
    return [replace(one, where={**one.where, **where}) for one in series]


def _up_to(series: Series) -> str:
    where = series.where
    return f"on {described(where['model'], where['twin'], where['N'], 'up to')}"


def _rate(look: EstimatorLook) -> Evidence:
    series = _series(look, 48)
    evidence = rates(series, y_label=ERROR)
    findings = [
        replace(finding, quantity=f"the slope of log error in log N {_up_to(one)}")
        for one, finding in zip(series, evidence.findings, strict=True)
    ]
    (plot,), best = evidence.plots, series[0]
    bound = [
        replace(line, label=f"bound for {best.label}")
        for line in bound_guide(FAMILIES[best.label], best.grid)
    ]
    return Evidence(findings, [replace(plot, curves=[*plot.curves, *bound])])


def _consistency(look: EstimatorLook) -> Evidence:
    series = _series(look, 24, skip=-3)
    findings = [
        Finding(
            f"the last slope of log error in log N {_up_to(one)}",
            fit_rate(one.grid, one.errors),
            at_most(FALLING),
            where=one.where,
        )
        for one in series
    ]
    floor = min(geometric_mean(one.errors[:, -1]).value for one in series)
    return Evidence(
        findings, note=f"The least error reached is {floor:.2g}. A smaller bias could hide."
    )


def _with_fixed_slices(thing: Any) -> Any:
    """The paper's statements fix the partition, which RCLS and its variants choose by default."""
    if isinstance(thing, type) and issubclass(thing, RCLS):
        with suppress(TypeError):  # it has parameters without a default
            thing = thing()
    if isinstance(thing, RCLS) and thing.n_slices == "auto":
        thing = copy(thing)
        thing.n_slices = 10
    return thing


def _internals(estimator: Estimator, sample: Sample) -> dict[str, float]:
    """What the fitted object exposes, on data so white that all conventions agree."""
    Z, whitening = whiten_rows(sample.X)
    A, D = sample.basis @ whitening.inverse.T, Z.shape[1]
    with estimator.opened() as thing:
        fit = call(_with_fixed_slices(thing), Z, sample.y.copy(), len(A), sample.seed)
    rows = checked_rows(fit, D, len(A))
    found: dict[str, float] = {}
    if hasattr(fit.fitted, "slopes_"):
        slopes = np.atleast_2d(fit.fitted.slopes_)
        slopes = slopes if slopes.shape[1] == D else slopes.T
        found |= {
            "slopes": len(slopes),
            "off-index": np.median(sines_to_space(slopes[slopes.any(axis=1)], A)),
        }
    if hasattr(fit.fitted, "candidate_matrix_"):
        M, W = (
            np.asarray(fit.fitted.candidate_matrix_),
            getattr(fit.fitted, "whitening_", np.eye(D)),
        )
        P = orthonormal_rows(np.linalg.solve(W, rows.T).T)
        Q = complement(np.linalg.solve(W, A.T).T)
        gap = np.linalg.svd(M, compute_uv=False)[len(A) - 1]
        # By Proposition 3 the population's M has MQ = 0. The slack allows for single precision.
        found["ratio"] = min(ratio(norm(P @ Q) - 1e-5, norm(P @ M @ Q) / gap), 1e300)
    return found


def _exposed(
    quantity: str, attribute: str, look: EstimatorLook, sizes: list[int]
) -> dict[str, np.ndarray]:
    models, method = look.monotone(2), partial(_internals, look.estimator)
    trial = replace(look, profile="quick", effort=1).run(
        "internals", method, models[:1], sizes[:1], 1
    )
    (record,) = trial.records.values()
    if not record.failure and quantity not in record.values:
        raise NotApplicableError(f"It exposes no {attribute}.")
    results = look.run("internals", method, models, sizes, 16)
    return {model.name: values_of(results, quantity, model, "plain") for model in models}


def _slopes_in_index(look: EstimatorLook) -> Evidence:
    n = look.map_n
    _exposed("slopes", "slopes_", look, [n])
    sizes = rate_sizes(look)[-3:]
    counts = _exposed("slopes", "slopes_", look, sizes).values()
    if any(one[:, -1].mean() > 2 * one[:, 0].mean() for one in counts):
        raise NotApplicableError("Its slices multiply with N; the proposition fixes the partition.")
    shares = _exposed("off-index", "slopes_", look, sizes)
    label = "the slope in log N of the log angle between slopes_ and the index space"
    return Evidence(
        [
            Finding(f"{label}, on {f}", fit_rate(sizes, v), at_most(-0.4), -0.5, {"model": f})
            for f, v in shares.items()
        ]
    )


def _davis_kahan(look: EstimatorLook) -> Evidence:
    ratios = _exposed("ratio", "candidate_matrix_", look, [look.map_n])
    worst = {family: worst_ratio(values).findings[0] for family, values in ratios.items()}
    return Evidence(
        [
            replace(
                f, quantity=f"the largest ratio of error to bound on {name}", where={"model": name}
            )
            for name, f in worst.items()
        ]
    )


_TWO_SIZES = (
    "for n in (N // 16, N):  # the error should fall by a factor of 4\n"
    "    cases = [draw(family, n, twin, replicate, seed) for replicate in range(10)]\n"
    "    print(n, sum(case.error(fit(estimator, case).T) for case in cases) / 10)"
)
CHECKS = [
    EstimatorCheck(
        "consistency",
        "The error keeps falling",
        _consistency,
        symptom="The error levels off as N grows.",
        causes="a fixed bias: a ridge, shrinkage or bandwidth that does not vanish with N, a cap "
        "on the rows or iterations used, or a loose tolerance.",
        demonstration=_TWO_SIZES,
    ),
    EstimatorCheck(
        "rate",
        "The error falls at least as N^(-1/2)",
        _rate,
        symptom="The error falls more slowly than N^(-1/2).",
        causes="a bias that is fixed or fades slowly, a subsample that grows more slowly than N, "
        "or slices that do not fill up as N grows.",
        demonstration=_TWO_SIZES,
    ),
    EstimatorCheck(
        "proposition-3",
        "Its slopes converge to the index space",
        _slopes_in_index,
        symptom="The part of slopes_ outside the index space does not shrink as N^(-1/2).",
        causes="a biased solver on the slices, or slopes_ not in the coordinates of X.",
        demonstration="print(fit(estimator, case, whole=True).slopes_)  # 0 but in columns 3, 1",
    ),
    EstimatorCheck(
        "davis-kahan",
        "Its directions obey the bound (11) for its candidate matrix",
        _davis_kahan,
        symptom="The directions are further from the truth than candidate_matrix_ allows.",
        causes="directions that are not the leading eigenvectors of that matrix.",
        demonstration="print(fit(estimator, case, whole=True).candidate_matrix_)\n"
        "print(fit(estimator, case))",
    ),
]
