"""Consistency, the rate, and the claims on slopes and candidate matrices, on the families."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

from simulations import Sample
from simulations.fitter import Fitter
from simulations.models.families import FAMILIES
from simulations.models.mirrored import Mirrored, mirrored
from simulations.models.random import PartitionedModel, partitioned
from simulations.models.twins import TWINS
from simulations.study import ReplicateFailedError
from theory.claims.tools import mirrors
from theory.claims.tools.eligible import with_matrices
from theory.claims.tools.readings import DAVIS_KAHAN
from theory.evidence import Evidence, Finding, at_most, bound_guide
from theory.kit import All, At, InequalityOnFits, Rate, Reading
from theory.kit.draws import Choice, Chosen
from theory.needs import if_offered
from theory.verdicts import NotApplicableError, RefusalError, UndecidableError
from theory.verification import bias
from theory.verification.check import EstimatorCheck
from theory.verification.look import (
    DECISIVE_N,
    FALLING,
    EstimatorLook,
    affordable_families,
    best_families,
    twin_errors,
)
from theory.verification.twins import hardest_twin

CLEARLY = 0.95  # of the least factor by which a bias must fade


def rate_sizes(look: EstimatorLook) -> list[int]:
    top = look.largest_n
    if top < DECISIVE_N:
        raise UndecidableError(
            f"A rate needs sizes up to N = {DECISIVE_N:,}; the limit is {top:,}."
        )
    return [top // factor for factor in (64, 16, 4, 1) if top // factor >= 250]


def _on_a_twin(name: str, method: Fitter, sample: Sample) -> dict[str, float]:
    return twin_errors(method.estimator, name, sample)


def _inexact(look: EstimatorLook) -> list[bias.Errors] | None:
    """The designs on which it is not exact at the largest N, or None if it fails on some."""
    with suppress(ReplicateFailedError, RefusalError):
        return [one for one in bias.designs(look, look.largest_n) if not one.is_exact]
    return None


def _rate_of(look: EstimatorLook) -> Rate:
    sizes, twin = rate_sizes(look), hardest_twin(look)
    if _inexact(look) == []:  # large sizes show a bias or a cap on the rows, and it has neither
        sizes = rate_sizes(replace(look, largest_n=min(look.largest_n, bias.TOP)))
    error = Reading(partial(_on_a_twin, twin), "error", f"error ({TWINS[twin].wording})")
    models = affordable_families(look)
    return Rate(error, models, "N", sizes, -0.5, replicates=48, floor=mirrors.FLOOR)


def _rate(look: EstimatorLook) -> Evidence:
    rate = _rate_of(look)
    evidence, best = rate(look), rate.model[0]
    (plot,) = evidence.plots
    bound = [replace(one, label=f"bound for {best.name}") for one in bound_guide(best, rate.values)]
    plots = [replace(plot, curves=[*plot.curves, *bound])]
    return replace(evidence, findings=[*evidence.findings, *_slow_biases(look)], plots=plots)


def _slow_biases(look: EstimatorLook) -> Iterator[Finding]:
    """One that hides under the noise today sets the rate in the end. Only a clear case counts."""
    for errors in _inexact(look) or () if look.largest_n >= bias.TOP else ():
        with suppress(ReplicateFailedError, RefusalError):
            if errors.is_biased:
                finding = errors.fading(mirrors.FAST)
                if finding.estimate.value < CLEARLY * finding.region.low:
                    yield finding


def _consistency(look: EstimatorLook) -> Evidence:
    rate = _rate_of(look)
    evidence = replace(rate, values=rate.values[-3:], region=at_most(FALLING), replicates=24)(look)
    reached = min(one.y[-1] for one in evidence.plots[0].curves if one.role == "series")
    note = f"The least error reached is {reached:.2g}. A smaller bias could hide."
    return Evidence(evidence.findings, note=note)


@cache
def _on_ten_slices(family: str) -> PartitionedModel:
    return partitioned(FAMILIES[family])


@cache
def mirror_of(family: str) -> Mirrored:
    """A family's mirrored samples, rotated, correlated and shifted."""
    return mirrored(partitioned(FAMILIES[family].correlated()))


def _vanishes(rate: Rate, look: EstimatorLook) -> Evidence:
    top = min(rate_sizes(look)[-1], max(rate.values))
    try:
        models = best_families(look)
    except NotApplicableError:  # the bias itself may be why it solves none
        models = look.monotone(2)
    families = {mirror_of(model.name).label: model.name for model in models}
    rate = replace(rate, model=list(map(mirror_of, families.values())), values=(top // 16, top))
    evidence = mirrors.vanishes(rate, look)
    findings = [
        replace(
            one, where={**one.where, "family": families[one.where["model"]], "twin": "mirrored"}
        )
        for one in evidence.findings
    ]
    return replace(evidence, findings=findings)


_PROPOSITION_3 = All(
    [
        partial(if_offered, ["slopes", "fixed slices"], partial(_vanishes, mirrors.SLOPES_VANISH)),
        partial(if_offered, ["matrix"], partial(_vanishes, mirrors.MATRIX_VANISHES)),
    ]
)


def _davis_kahan(look: EstimatorLook) -> Evidence:
    """A matrix that comes with other directions than its own is a fault here."""
    models = Choice([At(_on_ten_slices(model.name)) for model in look.monotone(2)])
    with_population = Chosen(partial(with_matrices, choice=models, n=look.map_n))
    return InequalityOnFits(DAVIS_KAHAN, with_population, look.map_n, 16)(look)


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
        twin=hardest_twin,
        demonstration=_TWO_SIZES,
        fits=1000,
    ),
    EstimatorCheck(
        "rate",
        "The error falls at least as N^(-1/2)",
        _rate,
        symptom="The error falls more slowly than N^(-1/2).",
        causes="a bias that is fixed or fades slowly, a subsample that grows more slowly than N, "
        "or slices that do not fill up as N grows.",
        twin=hardest_twin,
        demonstration=_TWO_SIZES,
        fits=1000,
    ),
    EstimatorCheck(
        "proposition-3",
        "Its slopes and its candidate matrix lie in the index space",
        _PROPOSITION_3,
        symptom="On mirrored samples, which leave a bias and no noise, a part of slopes_ or of "
        "candidate_matrix_ stays outside the index space.",
        causes="a biased solver on the slices, a fixed term in the matrix, or slopes_ not in the "
        "coordinates of X.",
        demonstration="print(case.error(fit(estimator, case).T))  # 0 up to rounding, if unbiased",
        fits=200,
    ),
    EstimatorCheck(
        "davis-kahan",
        "Its directions obey the bound (11) for its own population matrix",
        partial(if_offered, ["matrix", "limit"], _davis_kahan),
        symptom="The directions are further from their limit than candidate_matrix_ allows.",
        causes="directions that are not the leading eigenvectors of that matrix.",
        demonstration="print(fit(estimator, case, whole=True).candidate_matrix_)\n"
        "print(fit(estimator, case))",
    ),
]
