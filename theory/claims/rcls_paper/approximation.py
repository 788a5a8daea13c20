"""Theorem 17, Lemmas 23 and 24, and Corollary 28."""

from dataclasses import replace
from functools import partial, reduce
from itertools import product
from math import factorial, log
from typing import Any

import numpy as np
from numpy.linalg import norm

from rcls import PiecewisePolynomial
from rcls.polynomial import dyadic_level
from rcls.subspace import Array
from simulations import Model, Sample
from simulations.models.designs import Cube, random_rotation
from simulations.models.noise import no_mean
from theory.claim import Claim, Control
from theory.claims.tools.tilts import ROOT_AT_E2, Tilt, random_tilt
from theory.claims.tools.wording import SEARCH
from theory.evidence import Evidence, at_most
from theory.inequality import Inequality, identity
from theory.kit import Part, Ratio, claim
from theory.verdicts import Look


def _corollary_28(tilt_weight: float, tilt: Tilt, n: int) -> tuple[float, float]:
    mse = np.mean((tilt.taylor(dyadic_level(n, tilt.s, tilt.d)) - tilt.f(tilt.x)) ** 2)
    in_n = tilt.cube_term(0) * n ** (-tilt.s / (2 * tilt.s + tilt.d))
    return mse, (in_n + tilt_weight * tilt.tilt_term(tilt.radius, printed=False)) ** 2


def _chain_rule(transposed: bool, look: Look) -> Evidence:
    """φ(z) = Σⱼ (aⱼ·z)^(k+1), whose k-th central differences are its exact derivatives."""
    rng, gaps = look.rng("chain rule"), []
    for _ in range(100):
        d, k = int(rng.integers(2, 4)), int(rng.integers(1, 4))
        a, W, z = rng.normal(size=(3, d)), rng.normal(size=(d, d)), rng.normal(size=d)
        axes = rng.integers(0, d, k)
        differences = sum(
            np.prod(signs) * np.sum((a @ W @ (z + np.eye(d)[axes].T @ signs / 2)) ** (k + 1))
            for signs in product([-1, 1], repeat=k)
        )
        tensor = sum(
            factorial(k + 1) * (row @ W @ z) * reduce(np.multiply.outer, [row] * k) for row in a
        )
        formula = reduce(lambda T, i: T @ (W[i] if transposed else W[:, i]), axes, tensor)
        gaps.append(abs(differences - formula) / (1 + abs(differences)))
    return Evidence(
        [identity("the largest relative gap between the sides in 100 draws", max(gaps))]
    )


def _quadratic(rng: Any) -> tuple[Array, Array]:
    d = rng.integers(2, 5)
    H = rng.normal(size=(d, d))
    return H + H.T, random_rotation(rng, d) * rng.uniform(0.5, 1.5, d)


def _lemma_24(power: float, H: Array, W: Array) -> tuple[float, float]:
    """For φ = zᵀHz/2 and s = 2, the least L is the length of the longest row of H."""
    bound = norm(H, axis=1).max() * len(H) ** power * norm(W, 2) ** 2
    return norm(W.T @ H @ W, axis=1).max(), bound


LEVEL, DIMENSION = 5, 128  # lines on the 64 cubes of [-1, 1]


def _scaled_risk(clip: float | None, sample: Sample) -> dict[str, float]:
    fit = PiecewisePolynomial(1, LEVEL, clip).fit(sample.X, sample.y)
    n, grid = len(sample.y), np.linspace(-1, 1, 2000, endpoint=False)[:, None]
    return {"risk": np.mean(fit.predict(grid) ** 2) * n / (DIMENSION + log(n))}


def _risk(clip: float | None) -> Part:
    return Part(partial(_scaled_risk, clip), "risk", "MSE ÷ ((dim + log N)/N)")


PURE_NOISE = Model("pure noise on a line", Cube(1), 1, no_mean, 1.0, formula="ε")
SIZES = [DIMENSION * factor for factor in (2, 8, 32)]


def _tilt_and_size(rng: Any) -> tuple[Tilt, int]:
    return random_tilt(rng), int(10 ** rng.uniform(1, 6))


_TWENTY_FOUR = Inequality(
    partial(_lemma_24, 0.5),
    _quadratic,
    [(np.ones((2, 2)), np.array([[1, -1], [1, 1]]) / np.sqrt(2))],
)
_TWENTY_EIGHT = Inequality(partial(_corollary_28, 1), _tilt_and_size, [(ROOT_AT_E2, 10**12)])

CLAIMS = [
    claim(
        "rcls.theorem-17",
        "On pure noise, the risk of clipped least squares is at most of order dim/N",
        [
            r"\mathrm{MSE}(\hat f,f)\leq C(\sigma^2\vee1)\dfrac{\log N+\dim\mathcal{F}}{N}"
            r"+C\inf_{h\in\mathcal{F}}\mathrm{MSE}(h,f)"
        ],
        Ratio(_risk(1.0), None, PURE_NOISE, SIZES, at_most(2), theory=1, replicates=40),
        control=("No clipping.", {"statistic": _risk(None)}),
        description="g = 0 and σ = 1, with lines on 64 cubes, from two rows per coefficient on.",
        covers=["Theorem 17", "(24)"],
        assumptions="Predictions are clipped to [-1, 1]. The theorem leaves C open; the region "
        "takes C = 2, twice the exact value for a fixed design.",
        unchecked="The approximation term, since g = 0.",
    ),
    Claim(
        id="rcls.lemma-23",
        title="The chain rule for a linear map",
        covers=["Lemma 23", "Example 1"],
        statement=[
            r"\partial^\alpha\psi(z)=\sum_{i_1,\ldots,i_k}\ \prod_{w=1}^k W_{i_w,i(w)}\ "
            r"(\partial_{i_1}\cdots\partial_{i_k}\phi)(Wz),\qquad\psi(z)=\phi(Wz)"
        ],
        assumptions="φ has k continuous derivatives.",
        experiment="Seeded polynomials of degree k + 1 for k ≤ 3, against exact central "
        "differences.",
        run=partial(_chain_rule, False),
        control=Control("The formula with Wᵀ.", partial(_chain_rule, True)),
        unchecked="Derivatives above the third.",
    ),
    Claim(
        id="rcls.lemma-24",
        title="A linear map keeps a function smooth",
        covers=["Lemma 24", "Definition 10"],
        statement=[r"L(\psi)\leq L(\phi)\,d^{s_1/2}\,\|W\|^s,\qquad\psi(z)=\phi(Wz)"],
        assumptions="φ is (L, s)-smooth.",
        experiment="Seeded quadratics with s = 2, whose least L is known. φ = (z₁ + z₂)²/2 under a "
        "turn of 45° gives equality.",
        run=_TWENTY_FOUR,
        control=Control(
            "The factor in d left out.", replace(_TWENTY_FOUR, sides=partial(_lemma_24, 0))
        ),
        unchecked=SEARCH,
    ),
    Claim(
        id="rcls.corollary-28",
        title="Some piecewise polynomial approximates f at the rate of Theorem 14",
        covers=["Corollary 28", "(26)"],
        statement=[
            r"\mathbb{E}(h(X)-f(X))^2\leq\left(C_1N^{-\frac{s}{2s+d}}+C_2\|"
            r"\hat P-P\|^{1\wedge s}\right)^2"
        ],
        assumptions="X is bounded. C₁ and C₂ are those of the repaired Proposition 27, so for "
        "s > 1 our C₂ uses the Lipschitz constant of g.",
        experiment="The Taylor polynomial at the level of Theorem 14, on seeded links, tilts and "
        "finite laws, for N up to 10⁶.",
        run=_TWENTY_EIGHT,
        control=Control(
            "The term in ‖P̂ - P‖ left out.",
            replace(_TWENTY_EIGHT, sides=partial(_corollary_28, 0), extremal=()),
        ),
        unchecked=SEARCH,
    ),
]
