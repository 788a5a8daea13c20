"""Proposition 3 on mirrored samples, where a right estimator is exact up to rounding."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.linalg import norm

from rcls.subspace import Array, complement
from simulations import Sample
from simulations.fitter import Fitted, Fitter
from theory.evidence import Evidence, Finding, at_most, combine
from theory.kit import Rate, Reading
from theory.kit.draws import as_list, chosen
from theory.verdicts import Look, UndecidableError, Verdict, judge

FLOOR = 1e-4  # below it lie rounding and the tolerances of solvers
LATE_N = 256_000
FAST = -0.4  # a share that falls more slowly may be levelling off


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


def leaning(rate: Rate) -> Rate:
    """The same of a fit that leans, as a control."""
    readings = [replace(one, name=f"leaning {one.name}") for one in as_list(rate.statistic)]
    return replace(rate, statistic=readings)


# A limit of 0 comes with no rate, so only a share that has stopped falling is a violation.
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


def _is_exact(finding: Finding) -> bool:
    """Whether it judges a share against the floor, and not a slope."""
    return finding.region == at_most(FLOOR)


def vanishes(rate: Rate, look: Look) -> Evidence:
    """Exact at the rate's own sizes, or else still falling fast at much larger ones.

    A part that fades can hide one that stays, and the noise of a method that subsamples is not
    mirrored away. So small sizes can acquit an exact method, but decide on no other.
    """
    early = rate(look.with_effort(1))
    if all(map(_is_exact, early.findings)) and judge(early, look.alpha).verdict is Verdict.HOLDS:
        return early
    flattest = max(early.findings, key=lambda one: (not _is_exact(one), one.estimate.value))
    (at,) = (
        at for at in chosen(look, rate.model).points if at.model.label == flattest.where["model"]
    )
    top = min(LATE_N, look.largest_n)
    late = replace(rate, model=at.model, values=(top // 16, top))(look)
    slowest = max((one.estimate.value for one in late.findings if not _is_exact(one)), default=-1)
    if slowest > FAST and judge(late, look.alpha).verdict is Verdict.HOLDS:
        raise UndecidableError(
            f"On {at.model.label}, the share off the index still falls at N = {top:,}, but with a "
            f"slope of {slowest:.2f}. Above {FAST}, that may be a slow rate or the way to a lean."
        )
    note = (
        "It is not exact, so the model on which it falls least is judged at larger sizes. A fixed "
        "lean below the last share there could hide."
    )
    return combine(late, replace(early, findings=(), note=f"{early.note} {note}".strip()))
