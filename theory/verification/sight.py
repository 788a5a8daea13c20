"""What the method can see. Being blind to one family is information, and to all a fault."""

import numpy as np

from simulations.study import ReplicateFailedError
from simulations.summaries import Estimate, geometric_mean, least
from theory.evidence import Evidence, Finding, at_most
from theory.verdicts import Look, NotApplicableError
from theory.verification.subject import SOLVED, Check, Subject

SEEN = 1.5 * SOLVED  # a random direction in six dimensions has a sine of about 0.9


def _runs(subject: Subject, look: Look) -> Evidence:
    survey = subject.survey(look, subject.map_n(look))
    failures = [found for found in survey.values() if isinstance(found, ReplicateFailedError)]
    if failures:
        raise failures[0]
    return Evidence([Finding("families with a failed fit", Estimate(len(failures)), at_most(0))])


def _best(least_d: int, twin: str, subject: Subject, look: Look) -> Finding:
    """The least error among the families of dimension `least_d` or more."""
    for size in (subject.map_n, subject.retry_n):
        survey = subject.survey(look, size(look), twin, least_d)
        sines = {name: geometric_mean(v) for name, v in survey.items() if isinstance(v, np.ndarray)}
        if sines and least(sines.values()).value <= SOLVED:
            break
        for found in survey.values():
            if isinstance(found, ReplicateFailedError):
                raise found
    best = min(sines, key=lambda name: sines[name].value)
    label = f"{best}: least error of any family on {twin} at N = {size(look):,}"
    return Finding(label, least(sines.values()), at_most(SEEN))


def _some_family(subject: Subject, look: Look) -> Evidence:
    return Evidence([_best(1, "plain", subject, look)])


def _several_directions(subject: Subject, look: Look) -> Evidence:
    if subject.single_index:
        raise NotApplicableError("It is declared single-index.")
    # Eigenvectors of a zero eigenvalue favour the first axes, and so can be right by luck.
    return Evidence([_best(2, twin, subject, look) for twin in ("plain", "rotated")])


CHECKS = [
    Check("map.runs", "It returns a basis on every family", _runs, "", ""),
    Check(
        "map.solves-a-family",
        "It solves some family",
        _some_family,
        "It finds the index space of no family, even on isotropic data.",
        "the wrong end of the spectrum (eigh puts the smallest eigenvalue first), rows taken for "
        "eigenvectors, or y sorted without X.",
    ),
    Check(
        "map.several-directions",
        "It finds more than one direction",
        _several_directions,
        "It solves no family with d ≥ 2.",
        "a candidate matrix of rank one (slopes averaged before the outer product), or an "
        "off-by-one among the eigenvectors. If that is by design, pass --single-index.",
        lines="print(case.sines(fit(estimator, case).T))  # all should be near 0",
    ),
]
