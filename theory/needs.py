"""What a claim may need of an estimator, and finding out whether one offers it."""

from collections.abc import Sequence
from functools import cache, partial
from inspect import getattr_static
from typing import Any

import numpy as np
from numpy.linalg import norm

from rcls import subspace_distance
from rcls.proxy import NoProxyError
from rcls.subspace import by_size
from simulations import Sample
from simulations.fitter import Fitter, is_sliced
from simulations.models.families import FAMILIES
from simulations.models.random import PartitionedModel, partitioned
from theory.evidence import Evidence
from theory.verdicts import Experiment, Look, NotApplicableError, values_of

# Each need, with what is said of an estimator that lacks it.
NEEDS = {
    "basis": "",
    "slopes": "It shows no slopes. Give the fitted object slopes_, of shape (J, D), in the "
    "coordinates of X.",
    "fixed slices": "Its slices multiply with N, and the statement is about a fixed partition. "
    "Fix their number.",
    "matrix": "It shows no symmetric matrix whose leading eigenvector is its direction. Give the "
    "fitted object candidate_matrix_, and whitening_ if that matrix is in the coordinates "
    "X @ whitening_.",
    "limit": "The size of its candidate_matrix_ changes by over a half from N = 1,000 to 4,000, so "
    "its limit, if it has one, is out of reach. If it is a sum over the rows, make it a mean.",
    "eigenvectors": "Its directions and eigenvalues_ are not the leading ones of its "
    "candidate_matrix_, as the statement assumes. Show the matrix that they come from.",
    "proxy": "It has no proxy of its own: (19) describes least-squares slopes and M = Σ ρ bbᵀ, and "
    "would mislead for anything else. In a subclass of RCLS, define the property proxy_.",
}
PRECISION = 1e-5  # of an eigenvector, which allows for single precision
PROBE_N = 4000


def if_offered(needs: Sequence[str], experiment: Experiment, look: Look) -> Evidence:
    """Run an experiment, unless the user's estimator lacks something that it needs."""
    if look.estimator and not needs:
        raise NotApplicableError("It is about no estimator, or about one in particular.")
    for need in needs if look.estimator else ():
        if not offers(look, need):
            raise NotApplicableError(NEEDS[need])
    return experiment(look)


def ours_only(experiment: Experiment) -> Experiment:
    """A part of a claim that says nothing of another estimator, as an exact law of ours does."""
    return partial(if_offered, (), experiment)


def offers(look: Look, need: str) -> bool:
    """Judged by fits on an easy model with correlated columns."""
    n = min(PROBE_N, look.largest_n)
    small = partial(_shown, look, "convex-1", min(n, PROBE_N // 4))
    large = partial(_shown, look, "convex-1", n)
    match need:
        case "slopes" | "matrix":
            return small(need) > 0
        case "proxy":  # it may be least squares for one direction only
            others = [] if look.single_index else ["monotone-2", "monotone-3"]
            return small(need) > 0 and all(_shown(look, family, n, need) for family in others)
        case "fixed slices":
            return large("slopes") <= 1.25 * small("slopes")
        case "limit":  # a sum over the rows would grow fourfold
            return 2 / 3 < large("matrix") / small("matrix") < 3 / 2
        case "eigenvectors":
            return _shown(look, "convex-1" if look.single_index else "monotone-2", n, need) > 0
    return True


@cache
def _easy(family: str) -> PartitionedModel:
    return partitioned(FAMILIES[family].correlated())


def _shown(look: Look, family: str, n: int, part: str) -> float:
    assert look.estimator
    model, probe = _easy(family), {"probe": partial(_probe, Fitter(look.estimator))}
    results = look.with_effort(1).simulate("offers", [model], [n], (1, 1), probe)
    return values_of(results, part, model).item()


def _has_a_proxy(fitted: Any) -> bool:
    """One that crashes counts too, so that the claims show its traceback."""
    if not is_sliced(fitted) or getattr_static(fitted, "proxy_", None) is None:
        return False
    try:
        fitted.proxy_  # noqa: B018
    except Exception as error:
        return not isinstance(error, NoProxyError)
    return True


def _probe(method: Fitter, sample: Sample) -> dict[str, float]:
    """The number of slopes, the size of the matrix, and 1 or 0 for the rest."""
    fit = method.fit_on_fixed_slices(sample)
    shown = {"slopes": 0 if fit.slopes is None else len(fit.slopes), "matrix": 0.0}
    shown |= {"eigenvectors": 0, "proxy": _has_a_proxy(fit.fitted)}
    if candidate := fit.candidate:
        M, directions = candidate.matrix, candidate.directions
        values, vectors = by_size(M)
        is_symmetric = norm(M - M.T) <= PRECISION * norm(M)
        leads = subspace_distance(directions, vectors[: len(directions)]) <= PRECISION
        has_values = norm(np.abs(candidate.eigenvalues) - np.abs(values)) <= PRECISION * norm(M)
        shown["matrix"] = float(norm(M)) if is_symmetric and leads else 0.0
        shown["eigenvectors"] = leads and has_values
    return shown
