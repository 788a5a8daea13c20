"""Errors of substance, slips and implicit hypotheses, each beside its repair. The rates stand."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import ceil, exp, floor, log, sqrt
from typing import Any

import numpy as np
from numpy.linalg import norm
from scipy.special import bdtr, bdtrc

from rcls.subspace import Array, polar
from simulations.models.designs import random_rotation
from theory.claim import Claim, Control
from theory.claims.tools.quadrature import (
    BENT_CASE,
    SPHERICAL,
    SPHERICAL_CASES,
    lemma_4_holds,
    slopes_in_index,
)
from theory.claims.tools.tilts import ROOT_AT_E2, Tilt, random_tilt
from theory.claims.tools.wording import BREAK_A2, SEARCH
from theory.evidence import Evidence
from theory.inequality import Inequality, counterexample
from theory.verdicts import Experiment, Look, Verdict

VACUOUS = 0.0, 1.0  # the sides of an instance that does not meet the hypothesis


@dataclass(frozen=True)
class Erratum:
    """A printed statement and its repair, in words."""

    id: str
    name: str
    kind: str
    covers: Sequence[str]
    printed: str
    repaired: str
    assumptions: str
    example: str
    repair: str
    consequence: str

    def claims(
        self, refute: Experiment, same_example: Experiment, search: Experiment, control: Control
    ) -> list[Claim]:
        """The printed claim, which is expected to be violated, and the repaired one."""
        printed = Claim(
            id=f"rcls.{self.id}.printed",
            title=f"{self.name} as printed: {self.kind}",
            covers=self.covers,
            statement=[self.printed],
            assumptions=self.assumptions,
            experiment=f"A counterexample. {self.example}",
            run=refute,
            control=Control(
                f"The repaired statement on the same example. {self.repair}", same_example
            ),
            expected=Verdict.VIOLATED,
            remark=self.consequence,
            unchecked="The journal's own text: we worked from a machine-read copy.",
        )
        repaired = replace(
            printed,
            id=f"rcls.{self.id}",
            title=f"{self.name}, repaired",
            statement=[self.repaired],
            assumptions=f"{self.assumptions} {self.repair}",
            experiment="A seeded search for counterexamples, which includes that to the "
            "printed form.",
            unchecked=SEARCH,
            run=search,
            control=control,
            expected=Verdict.HOLDS,
        )
        return [printed, repaired]

    def from_sides(
        self,
        sides: Callable[..., tuple[float, float]],
        draw: Callable[[Any], Any],
        example: tuple[Any, ...],
        *extremal: tuple[Any, ...],
    ) -> list[Claim]:
        """The two claims for an inequality whose `sides` first take whether it is as printed."""
        search = Inequality(partial(sides, False), draw, [example, *extremal])
        return self.claims(
            lambda look: counterexample(*sides(True, *example)),
            lambda look: counterexample(*sides(False, *example)),
            search,
            Control(
                "The same search on the printed form.",
                replace(search, sides=partial(sides, True), instances=100),
            ),
        )


def _equation_7(printed: bool, b: Array, b_hat: Array) -> tuple[float, float]:
    a = b / norm(b)
    room = norm(b) - abs(a @ (b_hat - b))
    if not (a @ b_hat > 0 and room != 0 if printed else room > 0):
        return VACUOUS
    return float(norm(b_hat / norm(b_hat) - a)), norm(b_hat - a * (a @ b_hat)) / room


def _slope_pair(rng: Any) -> tuple[Array, Array]:
    b = rng.uniform(0.5, 2) * random_rotation(rng, 3)[0]
    return b, b + 10 ** rng.uniform(-2, 0.5) * rng.normal(size=3)


def _lemma_20(printed: bool, p: float, epsilon: float, u: float) -> tuple[float, float]:
    """The exact chance that (28) fails at the least N allowed, with the proof's C = 10."""
    n = floor(10 * (u if printed else u + log(2)) * max(1 / p, epsilon**-2)) + 1
    radius = sqrt(p) * min(epsilon, sqrt(p) / 2)
    return bdtr(ceil(n * (p - radius)) - 1, n, p) + bdtrc(
        min(floor(n * (p + radius)), n), n, p
    ), exp(-u)


def _chance(rng: Any) -> tuple[float, float, float]:
    return 10 ** rng.uniform(-2, -0.01), 10 ** rng.uniform(-1.5, 0.5), 10 ** rng.uniform(-3, 1)


def _lemma_25(printed: bool, d: int, level: int, radius: float) -> tuple[float, float]:
    """Count the cubes [k, k + 1) of the lattice that meet the closed ball of radius 2ˡR."""
    reach = 2**level * radius
    k = np.indices([2 * floor(reach) + 2] * d).reshape(d, -1).T - floor(reach) - 1
    nearest = norm(np.where(k < 0, k + 1, k), axis=1)
    count = np.sum(np.where((k >= 0).all(axis=1), nearest <= reach, nearest < reach))
    return count, ceil((2 * reach) ** d) if printed else (2 * floor(reach) + 2) ** d


def _lattice(rng: Any) -> tuple[int, int, float]:
    return rng.integers(1, 4), rng.integers(0, 3), rng.integers(1, 25) / 10


def _lemma_26(printed: bool, tilt: Tilt) -> tuple[float, float]:
    gap = np.abs(tilt.g_star(tilt.x @ tilt.A_hat.T) - tilt.f(tilt.x)).max()
    return gap, tilt.tilt_term(tilt.radius, printed)


def _proposition_27(printed: bool, tilt: Tilt, level: int) -> tuple[float, float]:
    """To refute it, bound the error of every h from below; to confirm it, exhibit one h."""
    bound = tilt.cube_term(level) + tilt.tilt_term(tilt.radius, printed)
    if not printed:
        return np.abs(tilt.taylor(level) - tilt.f(tilt.x)).max(), bound
    mirror = 2 * tilt.x @ tilt.A_hat.T @ tilt.A_hat - tilt.x  # no h can tell it from x
    return np.abs(tilt.f(tilt.x) - tilt.f(mirror)).max() / 2, bound


_MIXING = np.array([[1, 0.8, 0], [0, 0.6, 0], [0, 0, 1]])
_CORRELATED = replace(SPHERICAL[0], name="correlation 0.8", mixing=_MIXING, shift=np.r_[1.0, 2, 0])
_STANDARDISED = replace(_CORRELATED, mixing=polar(_MIXING), shift=0.0)  # X Σ^(-1/2), centred
_A2_EXAMPLE, _A2_REPAIRED = ([(model, (0.0, 0.5))] for model in (_CORRELATED, _STANDARDISED))


def _any_elliptical(look: Look) -> Evidence:
    rng = look.rng("elliptical laws")
    drawn = [
        (
            replace(
                model,
                name=f"{model.name}, mixed",
                mixing=random_rotation(rng, 3) * rng.uniform(0.2, 2, 3),
                shift=rng.normal(size=3),
            ),
            edges,
        )
        for model, edges in SPHERICAL_CASES
    ]
    return slopes_in_index([*_A2_EXAMPLE, *drawn], look)


_ERROR, _SLIP = "an error of substance for s > 1", "a slip in a constant"
_IMPLICIT = "it leaves a hypothesis implicit"
_SEVEN = (
    r"\left\|\dfrac{\hat b}{\|\hat b\|}-\dfrac{b}{\|b\|}\right\|\leq"
    r"\dfrac{\|Q\hat b\|}{\|b\|-\|P(\hat b-b)\|}"
)
_TWENTY = (
    r"\mathbb{P}\left(|\hat p-p|>\sqrt{p}\,(\varepsilon\wedge\sqrt{p}/2)\right)\leq e^{-u}"
    r"\quad\mathrm{if}\quad N>"
)
_TWENTY_SIX = r"|g^*(\hat A^\top x)-g(A^\top x)|\leq "
_THIRTY = r"\max_{x\in B_R}|h(x)-f(x)|\leq L^*\dfrac{d^{s_1+s_2/2}}{s_1!}\,2^{-s(l+1)}+"
_SMOOTH = "g is (L, s)-smooth, and δ = ‖P̂ - P‖ < 1."
_LIPSCHITZ = (
    "For s > 1, H is the Lipschitz constant of g on the ball of radius R/√(1 - δ²), where "
    "‖x‖ ≤ R. For s ≤ 1, H = L and nothing changes."
)
_CONSTANT = (
    "The powers of N and δ in (23) stand, and so does all of it if X has full support. In general "
    "its constants also depend on the Lipschitz constant of g. That takes another example, "
    "which is in rcls.piecewise-polynomial.steep-link."
)

CLAIMS = [
    *Erratum(
        "assumption-a2",
        "The aside after (A2)",
        _IMPLICIT,
        ["(A2)"],
        r"X\ \mathrm{elliptical}\ \Rightarrow\ \mathbb{E}[X\,|\,PX]=PX,\ \ \mathrm{hence}\ \ "
        r"\mathbb{E}[QX\,|\,Y]=0",
        r"X\ \mathrm{elliptical}\ \Rightarrow\ \mathrm{(A2)\ once\ it\ is\ standardised},"
        r"\ \ \mathrm{hence}\ \ b_{J,\ell}\in\mathrm{Im}(A)",
        "(A1), and X is elliptical.",
        "Gaussian X with correlation 0.8 and means 1 and 2 has E[X₂ | X₁] = 1.2 + 0.8X₁. So "
        "the aside needs X standardised. (A2) is an assumption, and Lemma 4 is true under it.",
        "Centre and whiten X first.",
        "Such an X then meets (A2), and slopes follow that change of coordinates. "
        "So Proposition 3 and the rates hold for every elliptical X.",
    ).claims(
        partial(lemma_4_holds, _A2_EXAMPLE),
        partial(lemma_4_holds, _A2_REPAIRED),
        _any_elliptical,
        Control(BREAK_A2, partial(slopes_in_index, [BENT_CASE])),
    ),
    *Erratum(
        "equation-7",
        "Inequality (7)",
        _IMPLICIT,
        ["(7)"],
        _SEVEN + r"\quad\mathrm{if}\quad\hat b^\top b>0",
        _SEVEN + r"\quad\mathrm{if}\quad\|P(\hat b-b)\|<\|b\|",
        "P projects onto b.",
        "For b = (1, 0) and b̂ = (3, 1), the right side is negative.",
        "Require ‖P(b̂ - b)‖ < ‖b‖, which excludes the example.",
        "Nothing. The denominator must be positive, as in (11). No proof uses (7).",
    ).from_sides(_equation_7, _slope_pair, (np.array([1.0, 0]), np.array([3.0, 1]))),
    *Erratum(
        "lemma-20",
        "Lemma 20",
        _SLIP,
        ["Lemma 20", "(28)"],
        _TWENTY + r"Cu\,(p^{-1}\vee\varepsilon^{-2})",
        _TWENTY + r"10\,(u+\ln2)\,(p^{-1}\vee\varepsilon^{-2})",
        "p̂ is the share of N independent draws that fall in an interval of probability p.",
        "For any C, a small enough u admits N = 1. With p = ½ and ε = 1 the event then always "
        "fails. Here C = 10 and u = 0.01.",
        "Add ln 2 to u, for the two tails of the Chernoff bound.",
        "Nothing: the theorems ask for N > C(D + u + log J)(…), and D ≥ 1 covers the ln 2.",
    ).from_sides(_lemma_20, _chance, (0.5, 1.0, 0.01)),
    *Erratum(
        "lemma-25",
        "Lemma 25",
        _SLIP,
        ["Lemma 25", "(25)"],
        r"|\Delta_l(R)|\leq\lceil(2^{l+1}R)^d\rceil",
        r"|\Delta_l(R)|\leq(2\lfloor2^lR\rfloor+2)^d",
        "Δ_l(R) holds the dyadic cubes of side 2⁻ˡ that meet the ball of radius R.",
        "For d = 1, l = 0 and R = 1.1, four cubes meet the ball, and the bound is three.",
        "Round up on each side of each axis, since the lattice is fixed.",
        "The bound grows by at most 2ᵈ once 2ˡR ≥ 1, which C₁ of (23) absorbs.",
    ).from_sides(_lemma_25, _lattice, (1, 0, 1.1), (1, 0, 1.0)),
    *Erratum(
        "lemma-26",
        "Lemma 26",
        _ERROR,
        ["Lemma 26"],
        _TWENTY_SIX + r"L^*\,(\|x\|\,\delta)^{1\wedge s}",
        _TWENTY_SIX + r"H\left(\|x\|\,\delta/\sqrt{1-\delta^2}\right)^{1\wedge s}",
        _SMOOTH,
        "For s > 1, Definition 10 does not bound the gradient. Take g = sin(0.1z), so that s = 2 "
        "and L = 0.01, with δ = 0.1 and x = e₂.",
        _LIPSCHITZ,
        _CONSTANT,
    ).from_sides(
        _lemma_26,
        lambda rng: (random_tilt(rng),),
        (replace(ROOT_AT_E2, s=2, omega=0.1),),
        (ROOT_AT_E2,),
    ),
    *Erratum(
        "proposition-27",
        "Proposition 27",
        _ERROR,
        ["Proposition 27", "(30)"],
        _THIRTY + r"L^*(R\,\delta)^{1\wedge s}",
        _THIRTY + r"H\left(R\,\delta/\sqrt{1-\delta^2}\right)^{1\wedge s}",
        f"{_SMOOTH} The claim is that some piecewise polynomial h does so well.",
        "g = z has L = 0 for s = 2, so the bound is 0. Yet the two unit vectors that Â maps to 0 "
        "have f = ±δ, so every h errs by δ = 0.1.",
        _LIPSCHITZ,
        _CONSTANT,
    ).from_sides(
        _proposition_27,
        lambda rng: (random_tilt(rng), rng.integers(0, 12)),
        (replace(ROOT_AT_E2, s=2, x=np.array([[-0.1, sqrt(0.99)]])), 3),
        (ROOT_AT_E2, 40),
    ),
]
