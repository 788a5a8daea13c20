"""The contract: what any estimator owes its caller, however accurate it is."""

from dataclasses import replace
from functools import partial

import numpy as np

from rcls import subspace_distance
from simulations.estimators import Estimator, as_matrix, call
from simulations.families import twin
from simulations.models import Sample
from simulations.summaries import Estimate
from theory.evidence import Evidence, Finding, at_most
from theory.verdicts import Look, NotApplicableError
from theory.verification.subject import Check, Subject

UNKNOWN = -1.0  # a fault that an earlier one hides


def _faults(estimator: Estimator, sample: Sample) -> dict[str, float]:
    """1 for each part of the contract that one sample shows broken, and 0 for each that is kept."""
    case, thing = twin(sample, "means"), estimator.code.load()
    X, y = case.X.copy(), case.y.copy()
    first = as_matrix(call(thing, X, y, case.d, sample.seed))
    faults = dict.fromkeys(["finite", "rank", "repeatable"], UNKNOWN)
    faults["input"] = not (np.array_equal(X, case.X) and np.array_equal(y, case.y))
    faults["shape"] = first.shape != (X.shape[1], case.d) or first.dtype.kind not in "fiuc"
    if not faults["shape"]:
        faults["finite"] = not np.isfinite(first).all() or bool(np.imag(first).any())
    if not faults["shape"] and not faults["finite"]:
        unit = first.real / np.linalg.norm(first, axis=0).clip(1e-300)
        faults["rank"] = np.linalg.matrix_rank(unit, tol=1e-8) < case.d
    if faults["rank"] == 0:
        # Another copy meets other data first, which exposes state kept between calls.
        other, thing = twin(sample, "correlated"), estimator.code.load()
        call(thing, other.X, other.y.copy(), other.d, sample.seed + 1 & 0xFFFFFFFF)
        second = as_matrix(call(thing, case.X, case.y.copy(), case.d, sample.seed))
        faults["repeatable"] = subspace_distance(first.real.T, second.real.T) > 1e-7
    return faults


def _kept(part: str, subject: Subject, look: Look) -> Evidence:
    models = [model for model in subject.families if model.name.startswith("monotone")]
    # One cell makes three fits.
    patient, n = replace(subject, timeout=3 * subject.timeout), min(1000, subject.map_n(look))
    findings, failures = [], []
    for model in models:
        results = patient.run(
            look, "contract", partial(_faults, subject.estimator), [model], [n], 2
        )
        if any(record.failure for record in results.records.values()):
            failures.append(results)
        elif (faults := results.values(part)).max() != UNKNOWN:
            count = Estimate(float(np.sum(faults == 1)))
            findings.append(Finding(f"{model.name}: fits at fault", count, at_most(0)))
    if failures and not any(finding.estimate.value for finding in findings):
        failures[0].values(part)  # raises its traceback
    if not findings:
        raise NotApplicableError("An earlier part of the contract is broken.")
    return Evidence(findings)


def _check(part: str, title: str, seen: str, cause: str, lines: str) -> Check:
    return Check(f"contract.{part}", title, partial(_kept, part), seen, cause, "means", lines)


CHECKS = [
    _check(
        "shape",
        "It returns a D×d basis",
        "The result is not a D×d array of numbers.",
        "a missing transpose (a function returns columns, components_ holds rows), or d is "
        "ignored. A method that finds one direction only needs --single-index.",
        "print(fit(estimator, case).shape, 'should be', (case.X.shape[1], case.d))",
    ),
    _check(
        "finite",
        "Its entries are real and finite",
        "The basis holds NaN, infinity or complex numbers.",
        "an empty slice, the root of a negative eigenvalue, or eig where eigh is meant.",
        "print(fit(estimator, case))",
    ),
    _check(
        "rank",
        "Its directions are linearly independent",
        "The basis spans fewer than d dimensions.",
        "one direction repeated, or padding with zeros.",
        "print(fit(estimator, case))",
    ),
    _check(
        "input",
        "It leaves its input alone",
        "The fit changed X or y.",
        "in-place arithmetic such as X -= X.mean(axis=0), or y.sort().",
        "X, y = case.X.copy(), case.y.copy()\nfit(estimator, case)\n"
        "print('unchanged:', (X == case.X).all() and (y == case.y).all())",
    ),
    _check(
        "repeatable",
        "It repeats from a seed",
        "Two fits on the same data with the same seed span different spaces.",
        "default_rng() without a seed, or state kept from an earlier call. Take a parameter "
        "named random_state, seed or rng, and it is set for you.",
        "print(fit(estimator, case) - fit(estimator, case))",
    ),
]
