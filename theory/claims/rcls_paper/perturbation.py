"""Weyl's bound, the Davis-Kahan bound (11), and Lemmas 21 and 22 on projections."""

from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.linalg import eigvalsh, norm

from rcls import subspace_distance
from rcls.subspace import Array, by_size, complement, leading
from simulations.exact.population import population
from simulations.models import QUADRATIC_EDGES, UNEVEN
from simulations.models.designs import random_rotation
from simulations.models.random import PartitionedModel, partitioned
from theory.claim import Claim, Control
from theory.claims.tools import eligible
from theory.claims.tools.perturbation import davis_kahan_terms
from theory.claims.tools.random_models import ON_EDGES, RANDOM_MODELS, SIZES
from theory.claims.tools.readings import DAVIS_KAHAN, on_fixed_slices
from theory.claims.tools.wording import SEARCH
from theory.inequality import Inequality
from theory.kit import At, InequalityOnFits, Reading, claim
from theory.kit.draws import Choice, Chosen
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


def _weyl_sides(M: Array, M_hat: Array) -> tuple[float, float]:
    return np.abs(eigvalsh(M_hat) - eigvalsh(M)).max(), float(norm(M_hat - M, 2))


def _terms(M: Array, M_hat: Array, A: Array) -> tuple[float, float, float]:
    d = len(A)
    gaps = eigvalsh(M)[-d] - norm(M_hat - M, 2), eigvalsh(M_hat)[-d]
    return davis_kahan_terms(M_hat - M, complement(A), leading(M_hat, d).T, *gaps)


def _first_sides(M: Array, M_hat: Array, A: Array) -> tuple[float, float]:
    left, middle, _ = _terms(M, M_hat, A)
    return left, middle


def _second_sides(M: Array, M_hat: Array, A: Array) -> tuple[float, float]:
    _, middle, right = _terms(M, M_hat, A)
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


@cache
def _uneven() -> PartitionedModel:
    M = population(UNEVEN, QUADRATIC_EDGES).matrix
    return replace(partitioned(UNEVEN, QUADRATIC_EDGES), matrix=M)


def _fits(look: Look) -> Choice:
    models = eligible.random().choose(look)
    points = [replace(at, n=n) for at in models.points for n in SIZES]
    if look.estimator is None:
        return Choice([*points, *(At(_uneven(), n, 50) for n in (1000, 8000))])
    distances = [
        subspace_distance(by_size(at.model.matrix)[1][: at.model.d], at.model.basis)
        for at in points
        if at.model.matrix is not None
    ]
    note = (
        f"The leading eigenvectors of its M lie up to {max(distances, default=0):.2g} from the "
        "index space, which this bound does not see."
    )
    return Choice(points, note) if distances else models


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
    return _terms(M, M_hat, A)[1], right


WEYL = Inequality(_weyl_sides, _symmetric_pair)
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
    f"{RANDOM_MODELS}; and on Y = X₁ + (X₂ + 1)²/2 + ε/4. M is by quadrature, and M̂, its "
    "eigenvalues and its directions are as the fit reports them."
)
_ON_ITS_FITS = (
    f"{eligible.FOR_OTHERS}. {eligible.OWN_MATRIX} So this bounds the distance to its own limit, "
    "and not the distance to the index space, for which see Proposition 3 and Corollary 8."
)
_OF_A_MATRIX = ["matrix", "limit", "eigenvectors"]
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
    claim(
        "rcls.weyl.fits",
        "Weyl's bound on the fits of RCLS",
        _WEYL,
        InequalityOnFits(Reading(on_fixed_slices, "weyl", "bound"), Chosen(_fits), SIZES[0]),
        control=(
            "The eigenvalues are reported in rising order.",
            {"ratio": Reading(on_fixed_slices, "weyl, rising", "bound")},
        ),
        description=_ON_FITS,
        method=ON_EDGES,
        needs=_OF_A_MATRIX,
        on_others={
            "title": "Weyl's bound on the fits of {name}, against its own population matrix",
            "experiment": _ON_ITS_FITS,
            "unchecked": "Whether that matrix has anything to do with the index space.",
        },
        covers=["(11)"],
        assumptions="M and M̂ are symmetric. Eigenvalues are taken by their size.",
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
    claim(
        "rcls.davis-kahan.fits",
        "The Davis-Kahan bound on the fits of RCLS",
        rf"{_LEFT}\leq{_MIDDLE}\leq{_RIGHT}",
        InequalityOnFits(DAVIS_KAHAN, Chosen(_fits), SIZES[0]),
        control=(
            "The directions skip the leading eigenvector.",
            {"ratio": Reading(on_fixed_slices, "davis-kahan, skipping", "first inequality")},
        ),
        description=_ON_FITS,
        method=ON_EDGES,
        needs=_OF_A_MATRIX,
        on_others={
            "title": "The Davis-Kahan bound on the fits of {name}, against its own population "
            "matrix",
            "assumptions": "Q projects onto all but the d leading eigenvectors of M. If M has a "
            "rank above d, its next eigenvalue is subtracted from both denominators. An "
            "inequality whose denominator is not positive says nothing.",
            "experiment": _ON_ITS_FITS,
            "unchecked": "Whether that matrix has anything to do with the index space.",
        },
        covers=["(11)"],
        assumptions=f"{_RANK_D} Where the last fails, only the first inequality is tested.",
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
