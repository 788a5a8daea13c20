"""Weyl's bound, the Davis-Kahan bound (11), and Lemmas 21 and 22 on projections."""

from dataclasses import replace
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
from theory.claims.tools.perturbation import davis_kahan_terms, ratios_of_fit, weyl_sides
from theory.claims.tools.random_models import RANDOM_MODELS, fits, random_models
from theory.claims.tools.wording import SEARCH
from theory.evidence import Evidence, combine
from theory.inequality import Inequality, worst_ratio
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


def _low_rank_pair(rng: Any) -> tuple[Array, Array, Array]:
    """M of rank d, a perturbation smaller than its least positive eigenvalue, and its image."""
    size = rng.integers(2, 7)
    d = rng.integers(1, size)
    A, values = random_rotation(rng, size)[:d], rng.uniform(0.1, 1, d)
    M = (A.T * values) @ A
    return M, M + values.min() * 10 ** rng.uniform(-3, -0.01) * _symmetric(rng, size), A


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


def _ratios(sample: Sample) -> dict[str, float]:
    fit = RCLS(2, partition=QUADRATIC_EDGES, whiten=False).fit(sample.X, sample.y)
    return ratios_of_fit(fit, population(UNEVEN, QUADRATIC_EDGES).matrix, sample.basis)


def _on_fits(quantity: str, look: Look) -> Evidence:
    named = look.simulate("perturbation", [UNEVEN], (1000, 8000), 50, {"rcls": _ratios})
    models = random_models(look)
    ratios = fits(look, models, quantity)
    evidence = worst_ratio(np.r_[named.values(quantity).ravel(), ratios.ravel()])
    worst = models[ratios.max(axis=(1, 2)).argmax()]
    where = worst.where if ratios.max() >= named.values(quantity).max() else {"model": UNEVEN.label}
    return replace(evidence, findings=[replace(evidence.findings[0], where=where)])


def _davis_kahan_on_fits(look: Look) -> Evidence:
    second = fits(look, random_models(look), "second step")
    note = (
        f"On random models the second inequality says something on {np.count_nonzero(second):,} of "
        f"{second.size:,} fits; on the others its right side is infinite, which is no evidence."
    )
    informative = worst_ratio(second[second > 0]).findings[0]
    step = replace(informative, quantity=f"{informative.quantity} of the second inequality")
    return combine(_on_fits("davis-kahan", look), Evidence([step], note=note))


def _triangular_pair(rng: Any) -> tuple[Array, Array]:
    M = np.array([[0, rng.uniform(0.5, 1)], [0, 0]])
    return M, M + 10 ** rng.uniform(-3, -1) * M.T


def _moves_of_eigenvalues(M: Array, M_hat: Array) -> tuple[float, float]:
    moves = np.sort(np.linalg.eigvals(M_hat).real) - np.sort(np.linalg.eigvals(M).real)
    return np.abs(moves).max(), float(norm(M_hat - M, 2))


def _full_rank_pair(rng: Any) -> tuple[Array, Array, Array]:
    M, M_hat, A = _low_rank_pair(rng)
    return M + 0.09 * complement(A), M_hat + 0.09 * complement(A), A


def _without_weyl(M: Array, M_hat: Array, A: Array) -> tuple[float, float]:
    right = norm((M_hat - M) @ complement(A)) / np.linalg.eigvalsh(M)[-len(A)]
    return davis_kahan_terms(M, M_hat, A)[1], right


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
    f"{RANDOM_MODELS}; and RCLS on Y = X₁ + (X₂ + 1)²/2 + ε/4. M is by quadrature, and M̂, its "
    "eigenvalues and its directions are as the fit reports them."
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
        control=Control(
            "Matrices that are not symmetric.",
            Inequality(_moves_of_eigenvalues, _triangular_pair, instances=20),
        ),
        unchecked=SEARCH,
    ),
    Claim(
        id="rcls.weyl.fits",
        title="Weyl's bound on the fits of RCLS",
        covers=["(11)"],
        statement=[_WEYL],
        assumptions="M and M̂ are symmetric.",
        experiment=_ON_FITS,
        run=partial(_on_fits, "weyl"),
        control=Control(
            "The eigenvalues are reported in rising order.", partial(_on_fits, "weyl, rising")
        ),
        unchecked="Other estimators.",
    ),
    Claim(
        id="rcls.davis-kahan.first",
        title="The Davis-Kahan bound",
        covers=["(11)"],
        statement=[rf"{_LEFT}\leq{_MIDDLE}"],
        assumptions=_RANK_D,
        experiment=f"{_PAIRS} For d = 1 it is an equality.",
        run=FIRST,
        control=Control(
            "M has full rank, so that MQ is not 0.", replace(FIRST, draw=_full_rank_pair)
        ),
        unchecked=SEARCH,
    ),
    Claim(
        id="rcls.davis-kahan.second",
        title="The Davis-Kahan bound in terms of the population's gap",
        covers=["(11)"],
        statement=[rf"{_MIDDLE}\leq{_RIGHT}"],
        assumptions=_RANK_D,
        experiment=_PAIRS,
        run=SECOND,
        control=Control("The denominator without ‖M̂ - M‖.", replace(SECOND, sides=_without_weyl)),
        unchecked=SEARCH,
    ),
    Claim(
        id="rcls.davis-kahan.fits",
        title="The Davis-Kahan bound on the fits of RCLS",
        covers=["(11)"],
        statement=[rf"{_LEFT}\leq{_MIDDLE}\leq{_RIGHT}"],
        assumptions=f"{_RANK_D} Where the last fails, only the first inequality is tested.",
        experiment=_ON_FITS,
        run=_davis_kahan_on_fits,
        control=Control(
            "The directions skip the leading eigenvector.",
            partial(_on_fits, "davis-kahan, skipping"),
        ),
        unchecked="M of rank below d.",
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
        unchecked=SEARCH,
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
        unchecked=SEARCH,
    ),
]
