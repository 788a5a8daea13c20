"""Twins: what is solved on plain data must be solved on the same data in another guise."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from simulations import Model
from simulations.models.twins import TWINS
from simulations.study import ReplicateFailedError
from simulations.summaries import Estimate, geometric_mean
from simulations.user.failures import REFUSAL
from theory.evidence import Evidence, Finding, at_most
from theory.verdicts import NotApplicableError, RefusalError
from theory.verification.check import EstimatorCheck, described, error_is
from theory.verification.look import (
    FALLING,
    FINEST,
    EstimatorLook,
    is_solved,
    solved_families,
    typical,
)

# The twins that lose information are held to data that have lost the same.
COARSE = {"sorted-ties": "tied", "integers": "counts", "integer-y": "scores"}
# Those that make two changes are held to data with one, so that a fault is reported once.
TWOFOLD = {
    "small-correlated": "correlated",
    "large-correlated": "correlated",
    "mixed-units": "rotated",
    "extreme-units": "rotated",
    "31-columns": "general",
    "64-columns": "correlated",
}
# Those that are harder in themselves may multiply the error by more, and one family suffices.
HARDER = {
    "binary": np.inf,
    "graded": np.inf,
    "resampled": 5,
    "fewest-columns": 3,
    "13-columns": 5,
    "31-columns": 8,
    "64-columns": 12,
    "idle-columns": 5,
}
MOST = 0.45  # of a sine, on any twin
EXACT = 0.02  # a sine on a mirrored sample, with room for a row that has lost its mirror
UNMOVED = 0.03  # the relative change of a sine that rounding and a solver's tolerance make
COMFORTABLE = 0.7  # of the error allowed; above that, it gets another chance


def allowed_error(name: str, usual: float) -> float:
    """Three times the error on the same draws undisguised, kept within [0.05, 0.45]."""
    return float(np.clip(HARDER.get(name, 3) * usual, 0.05, MOST))


def _acquitted(
    name: str, reference: str, models: list[Model], n: int, look: EstimatorLook
) -> dict[str, Finding]:
    """The findings on those families on which a fit or two show that the twin is no harder.

    The error on one draw must be just that of the same draw undisguised. Or else it is small, and
    vanishes on a mirrored sample. Nothing else follows from that, as its pairs may upset a method.
    """
    once, findings = replace(look.with_effort(1), profile="quick"), {}

    def sines(twin: str, models: list[Model]) -> dict[str, float]:
        records = once.fit_twin(twin, models, [n], 1).records if models else {}
        found = {cell.model: record.values.get("worst", 1.0) for cell, record in records.items()}
        return {model.name: max(found.get(model.name, 1.0), FINEST) for model in models}

    usual, errors = sines(reference, models), sines(name, models)
    allowed = {family: allowed_error(name, usual[family]) for family in usual}
    small = [m for m in models if errors[m.name] <= allowed[m.name] and usual[m.name] <= MOST]
    moved = [m for m in small if abs(errors[m.name] / usual[m.name] - 1) > UNMOVED]
    mirrored = sines(f"mirrored {name}", moved)
    for family in (model.name for model in small if mirrored.get(model.name, 0) <= EXACT):
        why = "which is exact on a mirrored sample" if family in mirrored else "as if undisguised"
        quantity = f"the error of one fit on {described(family, name, n)}, {why}"
        estimate, where = Estimate(errors[family]), {"model": family, "N": n, "twin": name}
        findings[family] = Finding(quantity, estimate, at_most(allowed[family]), where=where)
    return findings


def _finding(name: str, model: Model, reference: str, n: int, look: EstimatorLook) -> Finding:
    """A right method may be less efficient on the twin, or biased there for a while.

    So it gets a second chance at a larger N, and passes if its error is still falling.
    """
    usual = typical(look.with_effort(1).sines(reference, model, n)).value
    allowed = allowed_error(name, usual)
    if (error := typical(look.sines(name, model, n)).value) > COMFORTABLE * allowed:
        place = described(model.name, name, n)
        n = look.retry_n(f"The error on {place} is {error:.2g}, against {usual:.2g} undisguised")
    found, place = typical(look.sines(name, model, n)), described(model.name, name, n)
    where = {"model": model.name, "N": n, "twin": name, "reference": reference}
    if COMFORTABLE * allowed < found.value <= MOST:
        with suppress(ReplicateFailedError, RefusalError):
            early, late = (look.sines(f"mirrored {name}", model, m) for m in (n // 4, n))
            left, falling = geometric_mean(late / early), at_most(4**FALLING)
            if left.value < falling.high and found.value < 2 * typical(late).value:
                quantity = f"the share of the error at N = {n // 4:,} that is left on {place}"
                return Finding(quantity, left, falling, where=where)
    return Finding(f"the typical error on {place}", found, at_most(allowed), where=where)


def _share_of_allowed(finding: Finding) -> float:
    return finding.estimate.value / finding.region.high


def _never_refused(twin: str, models: list[Model], n: int, look: EstimatorLook) -> list[Model]:
    """Rounding may leave too few slices for a large d. To say so on some draws is no fault."""
    records = look.fit_twin(twin, models, [n]).records
    refused = {cell.model for cell, record in records.items() if record.kind == REFUSAL}
    crashed = {cell.model for cell, r in records.items() if r.failure and r.kind != REFUSAL}
    return [model for model in models if model.label not in refused - crashed]


def twin_findings(name: str, look: EstimatorLook) -> list[Finding]:
    """The error on a twin of each solved family."""
    (models, n), first = solved_families(look), look.with_effort(1)
    reference = (COARSE | TWOFOLD).get(name, "plain")
    if name in HARDER:  # two values of y cannot show most methods two directions
        models = [model for model in models if model.d == min(one.d for one in models)][:3]
    acquitted = _acquitted(name, reference, models[: 1 if name in HARDER else None], n, look)
    findings, models = list(acquitted.values()), [m for m in models if m.name not in acquitted]
    if not models or (findings and name in HARDER):
        return findings
    if name in COARSE:
        models = _never_refused(reference, models, n, first) or models[: 0 if findings else None]
    for model in (model for model in models if is_solved(first.sines(reference, model, n))):
        findings.append(_finding(name, model, reference, n, look))
        if name in HARDER and _share_of_allowed(findings[-1]) <= COMFORTABLE:
            break
    if not findings and name in COARSE:  # losing some families to rounding is fair, but not all
        return [_finding(name, models[0], "plain", n, look)]
    return sorted(findings, key=_share_of_allowed)[:1] if name in HARDER else findings


def hardest_twin(look: EstimatorLook) -> str:
    """Data in general position, unless a twin has already shown that those are not solved."""
    first = look.with_effort(1)
    try:
        findings = [
            f for name in ("rotated", "correlated", "means") for f in twin_findings(name, first)
        ]
    except (ReplicateFailedError, RefusalError):
        return "plain"
    return "general" if all(_share_of_allowed(one) <= 1 for one in findings) else "plain"


def _solves(names: tuple[str, ...], look: EstimatorLook) -> Evidence:
    findings, refusals = [], []
    for name in names:
        try:
            findings += twin_findings(name, look)
        except RefusalError as refusal:
            refusals.append(refusal)
    if refusals and all(_share_of_allowed(finding) <= 1 for finding in findings):
        raise refusals[0]
    if not findings:
        raise NotApplicableError(f"It already fails {TWINS[TWOFOLD[names[0]]].wording}.")
    return Evidence(findings)


def _twin(
    name: str, title: str, change: str, causes: str, twins: tuple[str, ...] = ()
) -> EstimatorCheck:
    symptom, twins = f"It solves a family on plain data, but not {change}.", twins or (name,)
    run = partial(_solves, twins)
    return EstimatorCheck(
        f"twin.{name}",
        title,
        run,
        symptom=symptom,
        causes=causes,
        twin=twins[0],
        assertion=error_is("error <= {limit}"),
        fits=10 * len(twins),
    )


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
        "with columns in very different units",
        "scaling left out or not undone, or a cut-off or ridge relative to the largest variance. "
        "Scale the columns before any eigenvalues, pseudo-inverse or least squares.",
        twins=("mixed-units", "extreme-units"),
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
        "X and y may be integer arrays",
        "when the same numbers come as integers",
        "arithmetic in the dtype of the data, such as zeros_like(X). Convert to float first.",
        twins=("integers", "integer-y"),
    ),
    _twin(
        "few-values",
        "The response may be binary or have few values",
        "when y has two or four values",
        "slices in which y is constant, so that every slope is 0; or equal slice edges. A method "
        "that cannot use such a response should raise a ValueError.",
        twins=("binary", "graded"),
    ),
    _twin(
        "odd-sizes",
        "N need not be a round number",
        "when the slices or blocks do not divide N",
        "a last slice of very few rows, or labels that slip against the rows after N // J.",
        twins=("one-row-over", "one-row-short"),
    ),
    _twin(
        "columns",
        "X may have any number of columns",
        "with another number of columns",
        "a D that is written into the code, a branch for large D, a cap on the columns or "
        "principal components, or D confused with the number of slices.",
        twins=("fewest-columns", "13-columns", "31-columns", "64-columns"),
    ),
    _twin(
        "rows",
        "Rows may be sorted or repeated",
        "when the rows are sorted or repeated",
        "a subsample, fold or mean taken from the first rows; or a distance of 0 between rows.",
        twins=("sorted-by-y", "sorted-by-x", "resampled"),
    ),
    _twin(
        "storage",
        "The arrays may be stored in any way",
        "when the same numbers are stored in another order or precision",
        "compiled code or a reshape that assumes rows of doubles. Use np.ascontiguousarray(X, "
        "dtype=float).",
        twins=("column-major", "views", "single-precision"),
    ),
]
