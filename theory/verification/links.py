"""What the method can see. Being blind to one family is information, and to all a fault."""

from contextlib import suppress

from simulations.models.families import FAMILIES
from simulations.study import ReplicateFailedError
from simulations.summaries import Estimate, least
from simulations.user.failures import NO_BASIS
from theory.evidence import Evidence, Finding, at_most
from theory.verdicts import NotApplicableError, RefusalError
from theory.verification.check import EstimatorCheck, described
from theory.verification.look import SOLVED, EstimatorLook, survey, typical

SEEN = 1.5 * SOLVED  # a random direction in six dimensions has a sine of about 0.9


def _runs(look: EstimatorLook) -> Evidence:
    n, found = look.map_n, survey(look, look.map_n)
    for failure in (found.failures if found.sines else found.failures or found.refusals).values():
        if failure.record.kind != NO_BASIS:
            raise failure
    findings = [
        Finding(
            f"the number of answers on {name} that are no basis",
            Estimate(failure.count),
            at_most(0),
            where={"model": name, "N": n, "replicate": failure.cell.replicate},
        )
        for name, failure in found.failures.items()
    ]
    none = Finding("the number of families with a failed fit", Estimate(0), at_most(0))
    refused = f"It refuses {', '.join(found.refusals)}." if found.refusals else ""
    return Evidence(findings or [none], note=refused)


def _best(least_d: int, twin: str, look: EstimatorLook) -> Finding:
    """The least error among the families of dimension `least_d` or more."""
    for is_retry in (False, True):
        n = look.retry_n() if is_retry else look.map_n
        found = survey(look, n, twin, least_d)
        sines = {name: typical(values) for name, values in found.sines.items()}
        if sines and least(sines.values()).value <= SOLVED:
            break
        for failure in (found.failures if sines else found.failures or found.refusals).values():
            raise failure
    best = min(sines, key=lambda name: sines[name].value)
    label = f"the least typical error of any family, on {described(best, twin, n)}"
    where = {"model": best, "N": n, "twin": twin}
    return Finding(label, least(sines.values()), at_most(SEEN), where=where)


def _some_family(look: EstimatorLook) -> Evidence:
    return Evidence([_best(1, "plain", look)])


def _several_directions(look: EstimatorLook) -> Evidence:
    if look.single_index:
        raise NotApplicableError("It is declared single-index.")
    # Eigenvectors of a zero eigenvalue favour the first axes, and so can be right by luck.
    plain = _best(2, "plain", look)
    model, n = FAMILIES[plain.where["model"]], plain.where["N"]
    with suppress(ReplicateFailedError, RefusalError):
        if (error := typical(look.sines("rotated", model, n))).value <= SOLVED:
            label = f"the typical error on {described(model.name, 'rotated', n)}"
            where = {**plain.where, "twin": "rotated"}
            return Evidence([plain, Finding(label, error, at_most(SEEN), where=where)])
    return Evidence([plain, _best(2, "rotated", look)])


RUNS = EstimatorCheck(
    "map.runs",
    "It returns a basis on every family",
    _runs,
    symptom="On some links its answer holds NaN, or has the wrong shape.",
    causes="a division by a signal that is zero where the method is blind, or directions "
    "dropped for being weak.",
    demonstration="print(fit(estimator, case))",
    fits=200,
)
CHECKS = [
    RUNS,
    EstimatorCheck(
        "map.solves-a-family",
        "It solves some family",
        _some_family,
        symptom="It finds the index space of no family, even on isotropic data.",
        causes="the wrong end of the spectrum (eigh puts the smallest eigenvalue first), rows "
        "taken for eigenvectors, or y sorted without X.",
    ),
    EstimatorCheck(
        "map.several-directions",
        "It finds more than one direction",
        _several_directions,
        symptom="It solves no family with d ≥ 2.",
        causes="a candidate matrix of rank one (slopes averaged before the outer product), or an "
        "off-by-one among the eigenvectors.",
        demonstration="print(case.sines(fit(estimator, case).T))  # all should be near 0",
    ),
]
