"""Weyl's bound, the Davis-Kahan bound (11), and Lemmas 21 and 22 on projections."""

from functools import partial
from typing import Any

import numpy as np
from numpy.linalg import norm

from rcls import RCLS, subspace_distance
from rcls.subspace import Array, complement
from simulations import Sample
from simulations.exact.population import population
from simulations.models import QUADRATIC_EDGES, UNEVEN
from simulations.models.designs import random_rotation
from theory.claim import Claim, Control
from theory.evidence import Evidence
from theory.inequality import Inequality, ratio, worst_ratio
from theory.verdicts import Look


def _symmetric(rng: Any, size: int) -> Array:
    """A symmetric matrix of spectral norm 1, with a spectrum of any shape."""
    U, values = random_rotation(rng, size), rng.uniform(-1, 1, size)
    values[0] = np.copysign(1, values[0])
    return (U * values) @ U.T


def _symmetric_pair(rng: Any) -> tuple[Array, Array]:
    size = rng.integers(2, 7)
    M = _symmetric(rng, size)
    return M, M + 10 ** rng.uniform(-3, 1) * _symmetric(rng, size)


def weyl_sides(M: Array, M_hat: Array, values: Array | None = None) -> tuple[float, float]:
    """The largest move of an eigenvalue, and ‖M̂ - M‖. `values` are those of M̂, largest first."""
    values = np.linalg.eigvalsh(M_hat)[::-1] if values is None else values
    return np.abs(values - np.linalg.eigvalsh(M)[::-1]).max(), float(norm(M_hat - M, 2))


def _low_rank_pair(rng: Any) -> tuple[Array, Array, Array]:
    """M of rank d, a perturbation smaller than its least positive eigenvalue, and its image."""
    size = rng.integers(2, 7)
    d = rng.integers(1, size)
    A, values = random_rotation(rng, size)[:d], rng.uniform(0.1, 1, d)
    M = (A.T * values) @ A
    return M, M + values.min() * 10 ** rng.uniform(-3, -0.01) * _symmetric(rng, size), A


def davis_kahan_terms(M: Array, M_hat: Array, A: Array, rows: Array | None = None) -> list[float]:
    """The three terms of (11), for Im M spanned by `A` and the fitted space by `rows`."""
    d, Q, E = len(A), complement(A), M_hat - M
    values, vectors = np.linalg.eigh(M_hat)
    rows = vectors[:, -d:].T if rows is None else rows
    room = np.linalg.eigvalsh(M)[-d] - norm(E, 2)
    last = norm(E @ Q) / room if room > 0 else np.inf
    return [float(norm(rows @ Q)), norm(rows @ E @ Q) / values[-d], last]


def _first_sides(M: Array, M_hat: Array, A: Array) -> tuple[float, float]:
    left, middle, _ = davis_kahan_terms(M, M_hat, A)
    return left, middle


def _second_sides(M: Array, M_hat: Array, A: Array) -> tuple[float, float]:
    _, middle, right = davis_kahan_terms(M, M_hat, A)
    return middle, right


def _subspace_pair(rng: Any) -> tuple[Array, Array]:
    size = rng.integers(2, 7)
    A = random_rotation(rng, size)[: rng.integers(1, size)]
    moved = A + 10 ** rng.uniform(-3, 1) * rng.normal(size=A.shape)
    return A, np.linalg.qr(moved.T)[0].T


def _projection_sides(kind: Any, constant: float, A: Array, B: Array) -> tuple[float, float]:
    """Both sides of an identity, the larger first, so that a gap either way breaks the bound."""
    distance = subspace_distance(A, B, kind)
    product = constant * float(norm(complement(A) @ B.T @ B, "fro" if kind == "fro" else 2))
    return max(distance, product), min(distance, product)


def _ratios_of_fit(sample: Sample) -> dict[str, float]:
    fit = RCLS(2, partition=QUADRATIC_EDGES, whiten=False).fit(sample.X, sample.y)
    M, M_hat = population(UNEVEN, QUADRATIC_EDGES).matrix, fit.candidate_matrix_
    left, middle, right = davis_kahan_terms(M, M_hat, sample.basis, fit.components_)
    return {
        "weyl": ratio(*weyl_sides(M, M_hat, fit.eigenvalues_)),
        "davis-kahan": max(ratio(left, middle), ratio(middle, right)),
    }


def _on_fits(quantity: str, factor: float, look: Look) -> Evidence:
    results = look.simulate("perturbation", [UNEVEN], (1000, 8000), 50, {"rcls": _ratios_of_fit})
    return worst_ratio(results.values(quantity) / factor)


WEYL = Inequality(weyl_sides, _symmetric_pair)
FIRST = Inequality(_first_sides, _low_rank_pair)
SECOND = Inequality(_second_sides, _low_rank_pair)
_SPECTRAL = Inequality(partial(_projection_sides, "spectral", 1), _subspace_pair)
_FROBENIUS = Inequality(partial(_projection_sides, "fro", np.sqrt(2)), _subspace_pair)

_WEYL = r"|\lambda_i(\hat M)-\lambda_i(M)|\leq\|\hat M-M\|"
_LEFT = r"\|\hat P Q\|_F"
_MIDDLE = r"\dfrac{\|\hat P(\hat M-M)Q\|_F}{\lambda_d(\hat M)}"
_RIGHT = r"\dfrac{\|(\hat M-M)Q\|_F}{\lambda_d(M)-\|\hat M-M\|}"
_RANK_D = "M is positive semi-definite of rank d, Q projects onto its kernel, and ‖M̂ - M‖ < λ_d(M)."
_ON_FITS = (
    "M by quadrature for Y = X₁ + (X₂ + 1)²/2 + ε/4, and M̂ with its eigenvalues and directions "
    "as RCLS reports them, at N = 1,000 and 8,000."
)
_PAIRS = "Seeded pairs of order 2 to 6, with perturbations over three decades."

CLAIMS = [
    Claim(
        id="rcls.weyl.matrices",
        title="Weyl's bound on symmetric matrices",
        covers=["(11)"],
        statement=[_WEYL],
        assumptions="M and M̂ are symmetric.",
        experiment=_PAIRS,
        run=WEYL,
        control=WEYL.tightened(),
    ),
    Claim(
        id="rcls.weyl.fits",
        title="Weyl's bound on the fits of RCLS",
        covers=["(11)"],
        statement=[_WEYL],
        assumptions="M and M̂ are symmetric.",
        experiment=_ON_FITS,
        run=partial(_on_fits, "weyl", 1),
        control=Control("The right side multiplied by 0.9.", partial(_on_fits, "weyl", 0.9)),
    ),
    Claim(
        id="rcls.davis-kahan.first",
        title="The Davis-Kahan bound",
        covers=["(11)"],
        statement=[rf"{_LEFT}\leq{_MIDDLE}"],
        assumptions=_RANK_D,
        experiment=f"{_PAIRS} For d = 1 it is an equality.",
        run=FIRST,
        control=FIRST.tightened(),
    ),
    Claim(
        id="rcls.davis-kahan.second",
        title="The Davis-Kahan bound in terms of the population's gap",
        covers=["(11)"],
        statement=[rf"{_MIDDLE}\leq{_RIGHT}"],
        assumptions=_RANK_D,
        experiment=_PAIRS,
        run=SECOND,
        control=SECOND.tightened(),
    ),
    Claim(
        id="rcls.davis-kahan.fits",
        title="The Davis-Kahan bound on the fits of RCLS",
        covers=["(11)"],
        statement=[rf"{_LEFT}\leq{_MIDDLE}\leq{_RIGHT}"],
        assumptions=f"{_RANK_D} Where the last fails, only the first inequality is tested.",
        experiment=_ON_FITS,
        run=partial(_on_fits, "davis-kahan", 1),
        control=Control("The right sides divided by 4.", partial(_on_fits, "davis-kahan", 0.25)),
    ),
    Claim(
        id="rcls.davis-kahan.lemma-21",
        title="The spectral distance of two projections",
        covers=["Lemma 21"],
        statement=[r"\|P_A-P_B\|=\|P_{A^\perp}P_B\|"],
        assumptions="The two subspaces have the same dimension.",
        experiment="Seeded pairs of subspaces. The left side comes from subspace_distance, and "
        "the ratio is the larger side over the smaller.",
        run=_SPECTRAL,
        control=Control(
            "The factor √2 of the Frobenius norm, put in the spectral identity.",
            Inequality(
                partial(_projection_sides, "spectral", np.sqrt(2)), _subspace_pair, instances=20
            ),
        ),
    ),
    Claim(
        id="rcls.davis-kahan.lemma-22",
        title="The Frobenius distance of two projections",
        covers=["Lemma 22"],
        statement=[r"\|P_A-P_B\|_F=\sqrt{2}\,\|P_{A^\perp}P_B\|_F"],
        assumptions="The two subspaces have the same dimension.",
        experiment="As for Lemma 21.",
        run=_FROBENIUS,
        control=Control(
            "The factor √2 left out.",
            Inequality(partial(_projection_sides, "fro", 1), _subspace_pair, instances=20),
        ),
    ),
]
