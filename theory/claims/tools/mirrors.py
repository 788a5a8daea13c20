"""Proposition 3 on mirrored samples, where a right estimator is exact up to rounding."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.linalg import norm

from rcls.subspace import Array, complement
from simulations import Sample
from simulations.fitter import Fitted, Fitter
from theory.evidence import at_most
from theory.kit import Rate, Reading

FLOOR = 1e-4  # below it lie rounding and the tolerances of solvers


def _leaks(fit: Fitted, basis: Array, lean: float) -> dict[str, Any]:
    """The shares off the index space, once `lean` of their size is added along (1, …, 1)."""
    found, ones = {}, np.ones(basis.shape[1]) / np.sqrt(basis.shape[1])
    if fit.slopes is not None:
        B = fit.slopes + lean * np.outer(norm(fit.slopes, axis=1), ones)
        found["slopes"] = norm(B @ complement(basis)) / norm(B)
    if fit.candidate:
        M = fit.candidate.matrix + lean * norm(fit.candidate.matrix) * np.outer(ones, ones)
        Q = complement(fit.candidate.expressed(basis))
        # Apart, since only QMQ keeps any noise, and that would hide a faint lean in PMQ.
        found["PMQ"] = norm((M - Q @ M) @ Q) / norm(M)
        found["QMQ"] = norm(Q @ M @ Q) / norm(M)
    return found


def _as_fitted_and_leaning(method: Fitter, sample: Sample) -> dict[str, Any]:
    fit = method.fit_on_fixed_slices(sample)
    leaning = {f"leaning {name}": value for name, value in _leaks(fit, sample.basis, 1).items()}
    return _leaks(fit, sample.basis, 0) | leaning


SLOPES = [Reading(_as_fitted_and_leaning, "slopes", "share of the slopes off the index")]
BLOCKS = [Reading(_as_fitted_and_leaning, name, f"share of M in {name}") for name in ("PMQ", "QMQ")]


def leaning(readings: list[Reading]) -> list[Reading]:
    """The same of a fit that leans, as a control."""
    return [replace(one, name=f"leaning {one.name}") for one in readings]


# A limit of 0 comes with no rate, so any clear decay counts.
SLOPES_VANISH = Rate(
    SLOPES,
    (),
    "N",
    (1000, 16000),
    exponent=None,
    region=at_most(-0.1),
    replicates=12,
    floor=FLOOR,
    explosion=1,
)
MATRIX_VANISHES = replace(SLOPES_VANISH, statistic=BLOCKS)
