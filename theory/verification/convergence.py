"""Consistency, the rate, and the paper's statements on slopes and candidate matrices."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.linalg import norm

from rcls.subspace import orthonormal_rows
from rcls.whitening import whiten_rows
from simulations.estimators import Estimator, call, checked_rows
from simulations.families import FAMILIES
from simulations.models import Model, Sample
from simulations.study import ReplicateFailedError
from simulations.summaries import fit_rate, geometric_mean
from theory.claims.population_level import complement, off_index
from theory.convergence import bound_guide
from theory.evidence import Evidence, Finding, Series, at_most, rates
from theory.inequality import ratio, worst_ratio
from theory.verdicts import Look, NotApplicableError, UndecidableError
from theory.verification.subject import DECISIVE_N, Check, Subject
from theory.verification.twins import excess

FALLING = -0.2  # a fixed bias drives the slope to 0, while the slow rate -0.3 stays below this


def _sizes(subject: Subject, look: Look) -> list[int]:
    top = subject.largest_n(look)
    if top < DECISIVE_N:
        raise UndecidableError(
            f"A rate needs sizes up to N = {DECISIVE_N:,}; the limit is {top:,}."
        )
    return [top // factor for factor in (64, 16, 4, 1) if top // factor >= 250]


def _best_families(subject: Subject, look: Look) -> list[Model]:
    """For each d, the family with the least error, against which a bias stands out most."""
    return list({model.d: model for model in reversed(subject.solved(look)[0])}.values())[::-1]


def hardest_twin(subject: Subject, look: Look) -> str:
    """Data in general position, unless a twin has already shown that those are not solved."""
    try:
        ratios = [
            estimate.value
            for name in ("rotated", "correlated", "means")
            for estimate, _ in excess(name, subject, replace(look, effort=1)).values()
        ]
    except ReplicateFailedError:
        return "plain"
    return "general" if max(ratios) <= 1 else "plain"


def _series(
    subject: Subject, look: Look, replicates: int, skip: int = 0
) -> tuple[list[Series], str]:
    sizes = _sizes(subject, look)[skip:]
    models, name = _best_families(subject, look), hardest_twin(subject, look)
    results = subject.fit_twin(look, name, models, sizes, replicates)
    return [Series(m.name, sizes, results.values("error", model=m), -0.5) for m in models], name


def _rate(subject: Subject, look: Look) -> Evidence:
    series, name = _series(subject, look, 48)
    evidence = rates(series, y_label=r"$\|\hat P-P\|_F$")
    findings = [
        replace(finding, quantity=f"{one.label}: slope on {name} up to N = {one.grid[-1]:,}")
        for one, finding in zip(series, evidence.findings, strict=True)
    ]
    (plot,), best = evidence.plots, series[0]
    bound = [
        replace(line, label=f"bound for {best.label}")
        for line in bound_guide(FAMILIES[best.label], best.grid)
    ]
    return Evidence(findings, [replace(plot, curves=[*plot.curves, *bound])])


def _consistency(subject: Subject, look: Look) -> Evidence:
    series, name = _series(subject, look, 24, skip=-3)
    findings = [
        Finding(
            f"{one.label}: last slope on {name} up to N = {one.grid[-1]:,}",
            fit_rate(one.grid, one.errors),
            at_most(FALLING),
        )
        for one in series
    ]
    floor = min(geometric_mean(one.errors[:, -1]).value for one in series)
    return Evidence(
        findings, note=f"The least error reached is {floor:.2g}. A smaller bias could hide."
    )


def _internals(estimator: Estimator, sample: Sample) -> dict[str, float]:
    """What the fitted object exposes, on data so white that all conventions agree."""
    Z, whitening = whiten_rows(sample.X)
    A, D = sample.basis @ whitening.inverse.T, Z.shape[1]
    fit = call(estimator.code.load(), Z, sample.y.copy(), len(A), sample.seed)
    rows = checked_rows(fit, D, len(A))
    found: dict[str, float] = {}
    if hasattr(fit.fitted, "slopes_"):
        slopes = np.atleast_2d(fit.fitted.slopes_)
        slopes = slopes if slopes.shape[1] == D else slopes.T
        found |= {
            "slopes": len(slopes),
            "off-index": np.median(off_index(slopes[slopes.any(axis=1)], A)),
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
    quantity: str, attribute: str, subject: Subject, look: Look, sizes: list[int]
) -> dict[str, np.ndarray]:
    models = [FAMILIES[name] for name in ["monotone-1", "monotone-2"][: 2 - subject.single_index]]
    method = partial(_internals, subject.estimator)
    trial = subject.run(Look(look.runner), "internals", method, models[:1], sizes[:1], 1)
    (record,) = trial.records.values()
    if not record.failure and quantity not in record.values:
        raise NotApplicableError(f"It exposes no {attribute}.")
    results = subject.run(look, "internals", method, models, sizes, 16)
    return {model.name: results.values(quantity, model=model) for model in models}


def _slopes_in_index(subject: Subject, look: Look) -> Evidence:
    n = subject.map_n(look)
    _exposed("slopes", "slopes_", subject, look, [n])
    sizes = _sizes(subject, look)[-3:]
    counts = _exposed("slopes", "slopes_", subject, look, sizes)["monotone-1"].mean(axis=0)
    if counts[-1] > 2 * counts[0]:
        raise NotApplicableError("Its slices multiply with N; the proposition fixes the partition.")
    shares = _exposed("off-index", "slopes_", subject, look, sizes)
    label = "slope of the median sine of slopes_ to the index space"
    return Evidence(
        [
            Finding(f"{f}: {label}", fit_rate(sizes, v), at_most(-0.4), -0.5)
            for f, v in shares.items()
        ]
    )


def _davis_kahan(subject: Subject, look: Look) -> Evidence:
    ratios = _exposed("ratio", "candidate_matrix_", subject, look, [subject.map_n(look)])
    worst = {family: worst_ratio(values).findings[0] for family, values in ratios.items()}
    return Evidence([replace(f, quantity=f"{name}: {f.quantity}") for name, f in worst.items()])


_TWO_SIZES = (
    "for n in (N // 16, N):  # the error should fall by a factor of 4\n"
    "    cases = [draw(family, n, twin, replicate, seed) for replicate in range(10)]\n"
    "    print(n, sum(case.error(fit(estimator, case).T) for case in cases) / 10)"
)
CHECKS = [
    Check(
        "consistency",
        "The error keeps falling",
        _consistency,
        "The error levels off as N grows.",
        "a fixed bias: a ridge, shrinkage or bandwidth that does not vanish with N, a cap on the "
        "rows or iterations used, or a loose tolerance.",
        lines=_TWO_SIZES,
    ),
    Check(
        "rate",
        "The error falls at least as N^(-1/2)",
        _rate,
        "The error falls more slowly than N^(-1/2).",
        "a bias that is fixed or fades slowly, a subsample that grows more slowly than N, or "
        "slices that do not fill up as N grows.",
        lines=_TWO_SIZES,
    ),
    Check(
        "proposition-3",
        "Its slopes converge to the index space",
        _slopes_in_index,
        "The part of slopes_ outside the index space does not shrink as N^(-1/2).",
        "a biased solver on the slices, or slopes_ not in the coordinates of X.",
        lines="print(fit(estimator, case, whole=True).slopes_)  # 0 but in columns 3 and 1",
    ),
    Check(
        "davis-kahan",
        "Its directions obey the bound (11) for its candidate matrix",
        _davis_kahan,
        "The directions are further from the truth than candidate_matrix_ allows.",
        "directions that are not the leading eigenvectors of that matrix.",
        lines="print(fit(estimator, case, whole=True).candidate_matrix_, fit(estimator, case))",
    ),
]
