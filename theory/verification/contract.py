"""The contract: what any estimator owes its caller, however accurate it is."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rcls import subspace_distance
from simulations import Sample
from simulations.models.twins import twin
from simulations.study import ReplicateFailedError
from simulations.summaries import Estimate
from simulations.user.estimators import Estimator, as_matrix, call
from theory.evidence import Evidence, Finding, at_most
from theory.verdicts import NotApplicableError, RefusalError, values_of
from theory.verification.check import EstimatorCheck
from theory.verification.look import EstimatorLook

UNKNOWN = -1.0  # a fault that an earlier one hides


def _faults(estimator: Estimator, sample: Sample) -> dict[str, float]:
    """1 for each part of the contract that one sample shows broken, and 0 for each that is kept."""
    case = twin(sample, "means")
    X, y = case.X.copy(), case.y.copy()
    with estimator.opened() as thing:
        first = as_matrix(call(thing, X, y, case.d, sample.seed))
    faults = dict.fromkeys(["finite", "rank", "repeatable"], UNKNOWN)
    faults["input"] = not (np.array_equal(X, case.X) and np.array_equal(y, case.y))
    faults["shape"] = first.shape != (X.shape[1], case.d) or first.dtype.kind not in "fiuc"
    if not faults["shape"]:
        faults["finite"] = not np.isfinite(first).all() or bool(np.imag(first).any())
    if not faults["shape"] and not faults["finite"]:
        # A sparse method may leave a direction at 0, where it selects nothing.
        given = first[:, first.any(axis=0)] if sample.model.is_sparse else first
        unit = given.real / np.linalg.norm(given, axis=0).clip(1e-300)
        faults["rank"] = np.linalg.matrix_rank(unit, tol=1e-8) < given.shape[1]
    if faults["rank"] == 0:
        # Another copy meets other data first, which exposes state kept between calls.
        other = twin(sample, "shuffled-columns" if sample.model.is_sparse else "correlated")
        with estimator.opened() as thing:
            call(thing, other.X, other.y.copy(), other.d, sample.seed + 1 & 0xFFFFFFFF)
            second = as_matrix(call(thing, case.X, case.y.copy(), case.d, sample.seed))
        one, again = (sample.beside(basis.real.T)[0] for basis in (first, second))
        is_alike = np.array_equal(first.any(axis=0), second.any(axis=0))
        faults["repeatable"] = not is_alike or subspace_distance(one, again) > 1e-7
    return faults


def _kept(part: str, look: EstimatorLook) -> Evidence:
    patient = replace(look, timeout=3 * look.timeout)  # one cell makes three fits
    method, n = partial(_faults, look.estimator), min(1000, look.map_n)
    findings, failures = [], []
    for model in look.monotone(3):
        try:
            results = patient.simulate("verify", [model], [n], 2, {"contract": method})
            faults = values_of(results, part, model)
        except RefusalError:  # the map and the twins say so
            continue
        except ReplicateFailedError as failure:
            failures.append(failure)
            continue
        if faults.max() != UNKNOWN:
            count, where = Estimate(float(np.sum(faults == 1))), {"model": model.name, "N": n}
            label = f"the number of fits on {model.name} with this fault"
            findings.append(Finding(label, count, at_most(0), where=where))
    if failures and not any(finding.estimate.value for finding in findings):
        raise failures[0]
    if not findings:
        raise NotApplicableError("It gives no answer to which this part of the contract applies.")
    return Evidence(findings)


def _part(name: str, title: str, **explanation: Any) -> EstimatorCheck:
    run = partial(_kept, name)
    return EstimatorCheck(f"contract.{name}", title, run, twin="means", **explanation)


CHECKS = [
    _part(
        "shape",
        "It returns a D×d basis",
        symptom="The result is not a D×d array of numbers.",
        causes="a missing transpose (a function returns columns, components_ holds rows), or d is "
        "ignored.",
        assertion="assert fit(estimator, case).shape == (case.X.shape[1], case.d)",
    ),
    _part(
        "finite",
        "Its entries are real and finite",
        symptom="The basis holds NaN, infinity or complex numbers.",
        causes="an empty slice, the root of a negative eigenvalue, or eig where eigh is meant.",
        assertion="import numpy as np\nB = fit(estimator, case)\n"
        "assert np.isfinite(B).all() and not np.imag(B).any(), B",
    ),
    _part(
        "rank",
        "Its directions are linearly independent",
        symptom="The basis spans fewer than d dimensions.",
        causes="one direction repeated, or padding with zeros.",
        assertion="import numpy as np\n"
        "assert np.linalg.matrix_rank(fit(estimator, case)) == case.d",
    ),
    _part(
        "input",
        "It leaves its input alone",
        symptom="The fit changed X or y.",
        causes="in-place arithmetic such as X -= X.mean(axis=0), or y.sort().",
        assertion="X, y = case.X.copy(), case.y.copy()\nfit(estimator, case)\n"
        "assert (X == case.X).all() and (y == case.y).all()",
    ),
    _part(
        "repeatable",
        "It repeats from a seed",
        symptom="Two fits on the same data with the same seed span different spaces.",
        causes="default_rng() without a seed, or state kept from an earlier call. Take a parameter "
        "named random_state, seed or rng, and it is set for you.",
        assertion="from rcls import subspace_distance\n"
        "assert subspace_distance(fit(estimator, case).T, fit(estimator, case).T) < 1e-7",
    ),
]
