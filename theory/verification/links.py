"""What the method can see. Being blind to one family is information, and to all a fault."""

from simulations.summaries import Estimate, geometric_mean, least
from theory.evidence import Evidence, Finding, at_most
from theory.verdicts import NotApplicableError
from theory.verification.check import EstimatorCheck
from theory.verification.look import SOLVED, EstimatorLook, survey

SEEN = 1.5 * SOLVED  # a random direction in six dimensions has a sine of about 0.9


def _runs(look: EstimatorLook) -> Evidence:
    for failure in survey(look, look.map_n)[1].values():
        raise failure
    return Evidence([Finding("families with a failed fit", Estimate(0), at_most(0))])


def _best(least_d: int, twin: str, look: EstimatorLook) -> Finding:
    """The least error among the families of dimension `least_d` or more."""
    for is_retry in (False, True):
        n = look.retry_n() if is_retry else look.map_n
        found, failures = survey(look, n, twin, least_d)
        sines = {name: geometric_mean(values) for name, values in found.items()}
        if sines and least(sines.values()).value <= SOLVED:
            break
        for failure in failures.values():
            raise failure
    best = min(sines, key=lambda name: sines[name].value)
    label = f"{best}: least error of any family on {twin} at N = {n:,}"
    where = {"model": best, "N": n, "twin": twin}
    return Finding(label, least(sines.values()), at_most(SEEN), where=where)


def _some_family(look: EstimatorLook) -> Evidence:
    return Evidence([_best(1, "plain", look)])


def _several_directions(look: EstimatorLook) -> Evidence:
    if look.single_index:
        raise NotApplicableError("It is declared single-index.")
    # Eigenvectors of a zero eigenvalue favour the first axes, and so can be right by luck.
    return Evidence([_best(2, twin, look) for twin in ("plain", "rotated")])


CHECKS = [
    EstimatorCheck("map.runs", "It returns a basis on every family", _runs),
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
        "off-by-one among the eigenvectors. If that is by design, pass --single-index.",
        demonstration="print(case.sines(fit(estimator, case).T))  # all should be near 0",
    ),
]
