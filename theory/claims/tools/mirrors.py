"""Proposition 3 on mirrored samples, where a right estimator is exact up to rounding."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.linalg import norm

from rcls.subspace import Array, complement
from simulations import Sample
from simulations.fitter import Fitter
from theory.evidence import at_most
from theory.kit import Rate, Reading

FLOOR = 1e-4  # below it lie rounding and the tolerances of solvers


def _leaks(method: Fitter, sample: Sample) -> dict[str, Any]:
    """The shares of the slopes and of the matrix that lie off the index space."""
    fit, found = method.fit_on_fixed_slices(sample), {}
    if fit.slopes is not None:
        found["slopes"] = norm(fit.slopes @ complement(sample.basis)) / norm(fit.slopes)
    if fit.candidate:
        M, Q = fit.candidate.matrix, complement(fit.candidate.expressed(sample.basis))
        leaning = M + norm(M) * np.ones_like(M) / len(M)
        found |= _blocks(M, Q, "") | _blocks(leaning, Q, ", leaning")
    return found


def _blocks(M: Array, Q: Array, suffix: str) -> dict[str, Any]:
    """Apart, since only QMQ keeps any noise, and that would hide a faint lean in PMQ."""
    P = np.eye(len(Q)) - Q
    return {f"PMQ{suffix}": norm(P @ M @ Q) / norm(M), f"QMQ{suffix}": norm(Q @ M @ Q) / norm(M)}


def blocks(suffix: str = "") -> list[Reading]:
    """Of the matrix as it is, or ", leaning"."""
    return [Reading(_leaks, name + suffix, f"share of M in {name}") for name in ("PMQ", "QMQ")]


# A limit of 0 comes with no rate, so any clear decay counts.
SLOPES_VANISH = Rate(
    Reading(_leaks, "slopes", "share of the slopes off the index"),
    (),
    "N",
    (1000, 16000),
    exponent=None,
    region=at_most(-0.1),
    replicates=12,
    floor=FLOOR,
    explosion=1,
)
MATRIX_VANISHES = replace(SLOPES_VANISH, statistic=blocks())
