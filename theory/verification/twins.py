"""Twins: what is solved on plain data must be solved on the same data in another guise."""

from dataclasses import replace
from functools import partial

import numpy as np

from simulations.models.families import FAMILIES
from simulations.summaries import Estimate, geometric_mean
from theory.evidence import Evidence, Finding, at_most
from theory.verdicts import NotApplicableError
from theory.verification.check import EstimatorCheck
from theory.verification.look import (
    SOLVED,
    EstimatorLook,
    solved_families,
)

# The twins that lose information are held to data that have lost the same.
COARSE = {"sorted-ties": "tied", "integers": "counts"}
# Those that make two changes are held to data with one, so that a fault is reported once.
TWOFOLD = {
    "small-correlated": "correlated",
    "large-correlated": "correlated",
    "mixed-units": "rotated",
}


def excess(name: str, look: EstimatorLook) -> dict[str, tuple[Estimate, int]]:
    """For each solved family, the twin's error over what is allowed, and the size it took.

    Allowed is three times the error on the same draw undisguised, kept within [0.05, 0.45].
    A method that is right but less efficient on the twin gets a second chance at a larger N.
    """
    (models, n), first = solved_families(look), replace(look, effort=1)
    reference = (COARSE | TWOFOLD).get(name, "plain")

    def errors(twin: str, family: str, size: int, look: EstimatorLook) -> np.ndarray:
        return look.fit_twin(twin, [FAMILIES[family]], [size]).values("worst")[:, 0]

    for twin in (reference, name):  # all families at once keep the workers busier
        results = look.fit_twin(twin, models, [n])
        for model in models:
            results.values("worst", model=model)  # raises the traceback of a failure
    families = [
        m.name
        for m in models
        if geometric_mean(errors(reference, m.name, n, first)).value <= SOLVED
    ]
    if (
        not families and name in COARSE
    ):  # losing some families to ties or rounding is fair, but not all
        families, reference = [models[0].name], "plain"
    ratios = {}
    for family in families:
        allowed, size = np.clip(3 * errors(reference, family, n, look), 0.05, 0.45), n
        if geometric_mean(errors(name, family, n, look) / allowed).value > 0.7:
            size = look.retry_n()
        ratios[family] = geometric_mean(errors(name, family, size, look) / allowed), size
    return ratios


def _solves(names: tuple[str, ...], look: EstimatorLook) -> Evidence:
    findings = [
        Finding(
            f"{family}: error ÷ allowed on {name} at N = {n:,}",
            ratio,
            at_most(1),
            where={"model": family, "N": n, "twin": name},
        )
        for name in names
        for family, (ratio, n) in excess(name, look).items()
    ]
    if not findings:
        raise NotApplicableError(f"It already fails on {TWOFOLD[names[0]]} data.")
    return Evidence(findings)


def _twin(
    name: str, title: str, change: str, causes: str, twins: tuple[str, ...] = ()
) -> EstimatorCheck:
    symptom, twins = f"It solves a family on plain data, but not {change}.", twins or (name,)
    run = partial(_solves, twins)
    return EstimatorCheck(f"twin.{name}", title, run, symptom=symptom, causes=causes, twin=twins[0])


_ABSOLUTE = "a ridge, threshold, bandwidth, step size or tolerance in absolute units."
CHECKS = [
    _twin(
        "rotated",
        "The index space may be rotated",
        "when the index space is off the axes",
        "a bias towards the axes: loadings thresholded or stripped of their signs, a diagonal "
        "taken for the matrix, or rows taken for eigenvectors.",
    ),
    _twin(
        "correlated",
        "The predictors may be correlated",
        "with correlated X",
        "whitening left out or not undone, the wrong power of the covariance on the way back, or "
        "columns only scaled where they should be whitened.",
    ),
    _twin(
        "means",
        "The columns may have unequal means",
        "when the columns have unequal means",
        "missing centring, of X or within slices, or X.mean() without axis=0.",
    ),
    _twin(
        "offsets",
        "Columns may have large offsets",
        "when columns are offset by 1e6 to 1e8",
        "a covariance computed as E[xxᵀ] - μμᵀ, a cast to float32, or missing centring.",
    ),
    _twin(
        "small-units",
        "X may be in very small units",
        "with X multiplied by 1e-6",
        _ABSOLUTE,
        twins=("small-units", "small-correlated"),
    ),
    _twin(
        "large-units",
        "X may be in very large units",
        "with X multiplied by 1e6",
        _ABSOLUTE,
        twins=("large-units", "large-correlated"),
    ),
    _twin(
        "mixed-units",
        "Columns may be in different units",
        "with a rotated index space and columns in units from 1e-3 to 1e3",
        "scaling left out or not undone, or a cut-off or ridge relative to the largest variance.",
    ),
    _twin(
        "negated-y",
        "The response may change sign",
        "after y → -y",
        "eigenvalues ordered by signed value in place of size, or y assumed to be positive.",
    ),
    _twin(
        "response-units",
        "The response may have any units and offset",
        "with y offset by 1e4 or scaled by 1e±6",
        f"y not centred, slice edges fixed in advance, or {_ABSOLUTE}",
        twins=("offset-y", "small-y", "large-y"),
    ),
    _twin(
        "sorted-ties",
        "Responses may be tied, in sorted rows",
        "when tied responses come in sorted rows",
        "slices cut by position, so that row order splits equal responses; or a subsample taken "
        "from the first rows. Cut by value, and expect some slices to be empty.",
    ),
    _twin(
        "integers",
        "X may be an integer array",
        "when the same numbers come as integers",
        "arithmetic in the dtype of X, such as zeros_like(X). Convert to float first.",
    ),
]
