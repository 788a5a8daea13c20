"""Proposition 3 on mirrored samples, where a right estimator is exact up to rounding."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.linalg import norm

from rcls.subspace import Array, complement
from simulations import Sample
from simulations.fitter import Fitted, Fitter
from theory.evidence import Evidence, Finding, at_most, combine
from theory.kit import At, Rate, Reading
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
    late: list[Evidence] = []
    for model in _doubtful(early, chosen(look, rate.model).points):
        late.append(_at_large_sizes(replace(rate, model=model), look))
        if judge(late[-1], look.alpha).verdict is Verdict.VIOLATED:
            break
    else:
        _require_a_fast_fall(combine(*late), look)
    note = (
        "It is not exact, so the models on which it falls least are judged at larger sizes. A "
        "fixed lean below the last share there could hide."
    )
    return combine(*late, replace(early, findings=(), note=f"{early.note} {note}".strip()))


def _doubtful(early: Evidence, points: Sequence[At]) -> list[Any]:
    """The model whose share falls least, and then all others on which it does not fall fast."""
    first, *others = sorted(early.findings, key=lambda one: (_is_exact(one), -one.estimate.value))
    slow = [one for one in others if not _is_exact(one) and one.estimate.value > FAST]
    models = {at.model.label: at.model for at in points}
    return [models[label] for label in dict.fromkeys(one.where["model"] for one in [first, *slow])]


def _at_large_sizes(rate: Rate, look: Look) -> Evidence:
    top = min(LATE_N, look.largest_n)
    return replace(rate, values=(top // 16, top))(look)


def _require_a_fast_fall(late: Evidence, look: Look) -> None:
    slow = [one for one in late.findings if not _is_exact(one) and one.estimate.value > FAST]
    if slow and judge(late, look.alpha).verdict is Verdict.HOLDS:
        where, slope = slow[0].where, slow[0].estimate.value
        raise UndecidableError(
            f"On {where['model']}, the share off the index still falls at N = {where['N']:,}, but "
            f"with a slope of {slope:.2f}. Above {FAST}, that may be a slow rate or the way to a "
            "lean."
        )
