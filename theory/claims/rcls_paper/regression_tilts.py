"""The term in δ of (22) and (23): an upper bound in the paper, and attained on our links."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from simulations import Gaussian
from simulations.summaries import Estimate
from theory.claim import Claim, Control
from theory.claims.tools.regression import Regression
from theory.claims.tools.waves import Waves
from theory.claims.tools.wording import BOUND_22, BOUND_23
from theory.evidence import Curve, Evidence, Finding, Plot, around
from theory.kit import All, claim
from theory.verdicts import Look

SMOOTHNESS = (0.25, 0.5, 0.75, 2)
WIDE = (0.025, 0.1, 0.4)


def _setting(
    method: str, s: float, d: int, n: int, deltas: Sequence[float], **options: float
) -> Regression:
    return Regression(
        name=f"{method}, s = {s:g}, d = {d}",
        method=method,
        s=s,
        d=d,
        D=d + 1,
        link=Waves(s),
        g=f"({Waves(s)} + the sines of the other z)/{d}" if d > 1 else str(Waves(s)),
        design=Gaussian,
        sizes=[n],
        deltas=deltas,
        options=options,
    )


# In more dimensions the neighbours lie farther off, so δ must start higher to dominate.
KNN = [
    _setting("knn", 0.25, 1, 4000, WIDE, n_neighbors=4),
    _setting("knn", 0.5, 2, 20000, (0.05, 0.4), n_neighbors=4),
    _setting("knn", 0.75, 2, 20000, (0.05, 0.4), n_neighbors=4),
    _setting("knn", 1, 3, 30000, (0.2, 0.6), n_neighbors=4),
]
POLYNOMIAL = [
    _setting("polynomial", s, 1, 16000, WIDE, subgaussian_norm=np.sqrt(8 / 3)) for s in SMOOTHNESS
]


def _slopes(settings: list[Regression], side: str, share: float = 1) -> All:
    """Held to this share of the exponent. All sides and shares read the same fits."""
    rates = [replace(one.in_delta(), side=side, exponent=share * one.power) for one in settings]
    return All(rates)


def _floors(share: float, look: Look) -> Evidence:
    deltas = np.geomspace(1e-8, 1e-6, 9)
    findings, curves = [], []
    for s in SMOOTHNESS:
        floors = [Waves(s, terms=60).floor(delta) for delta in deltas]
        slope = Estimate(float(np.polyfit(np.log(deltas), np.log(floors), 1)[0]))
        exponent = share * min(2 * s, 2)
        quantity = f"the log-log slope in δ of the least MSE, for s = {s:g}"
        findings.append(Finding(quantity, slope, around(exponent, 0.01), exponent))
        curves.append(Curve(f"s = {s:g}", deltas.tolist(), floors))
    return Evidence(findings, [Plot("δ", "least MSE", curves, math=False)])


_TILT = (
    "One direction is tilted by δ, without noise and with N so large that the term in δ "
    "dominates. The links are sums of cosines for s < 1, and a sine from s = 1 on."
)
_KNN = f"{_TILT} k is 4, which keeps the other term small."
_POLYNOMIAL = f"{_TILT} d = 1, and l and R are those of Theorem 14."
_ASSUMED = "g is (L, s)-smooth with |g| ≤ 1, X is Gaussian, and P̂ is fixed."
_OURS = "This claim is ours: the paper states an upper bound."
_BOTH = "Each slope must be within a fifth of the exponent, on both sides."
_DOUBLE = "Twice the exponent, such as δ⁴ for δ²."
_HALF = "Half the exponent, which is a true but loose bound."
_ATTAINED = r"\mathrm{MSE}(\hat f,f)\asymp\|\hat P-P\|^{2\wedge 2s}"

CLAIMS = [
    claim(
        "rcls.knn.in-delta",
        "On four links, the projection's error costs kNN at most δ^(2s)",
        [BOUND_22],
        _slopes(KNN, "at least"),
        control=Control(_DOUBLE, _slopes(KNN, "at least", 2)),
        description=_KNN,
        covers=["Theorem 11", "(22)"],
        assumptions=f"{_ASSUMED} s ≤ 1 and d > 2s.",
        unchecked="A k that grows with N, for which see rcls.knn.joint; the factor log N.",
    ),
    claim(
        "rcls.knn.sharp-in-delta",
        "On four links, kNN attains the exponent 2s in δ",
        [_ATTAINED],
        _slopes(KNN, "both"),
        control=Control(_HALF, _slopes(KNN, "both", 0.5)),
        description=f"{_KNN} {_BOTH}",
        assumptions=f"{_ASSUMED} s ≤ 1 and d > 2s. {_OURS}",
        unchecked="Whether the factor log N is needed.",
    ),
    claim(
        "rcls.piecewise-polynomial.in-delta",
        "On four links, the projection's error costs polynomials at most δ^min(2s, 2)",
        [BOUND_23],
        _slopes(POLYNOMIAL, "at least"),
        control=Control(_DOUBLE, _slopes(POLYNOMIAL, "at least", 2)),
        description=_POLYNOMIAL,
        covers=["Theorem 14", "(23)"],
        assumptions=_ASSUMED,
        unchecked="d above 1, and the logarithms.",
    ),
    claim(
        "rcls.piecewise-polynomial.sharp-in-delta",
        "On four links, piecewise polynomials attain the exponent min(2s, 2) in δ",
        [_ATTAINED],
        _slopes(POLYNOMIAL, "both"),
        control=Control(_HALF, _slopes(POLYNOMIAL, "both", 0.5)),
        description=f"{_POLYNOMIAL} {_BOTH}",
        assumptions=f"{_ASSUMED} {_OURS}",
        unchecked="d above 1, and whether the logarithms are needed.",
    ),
    Claim(
        id="rcls.regression.floor",
        title="On four links, no regressor on the tilted index beats the exponent min(2s, 2) in δ",
        covers=[],
        statement=[r"\inf_h\,\mathbb{E}\,(h(\hat A^\top X)-f(X))^2\asymp\|\hat P-P\|^{2\wedge 2s}"],
        assumptions=f"{_ASSUMED} {_OURS}",
        experiment="The least MSE is E Var(f | ÂᵀX). It has a closed form for sums of 60 cosines "
        "with s = ¼, ½ and ¾, and for a sine. Its slope from δ = 10⁻⁸ to 10⁻⁶ must be within 1% "
        "of the exponent.",
        run=partial(_floors, 1),
        control=Control(_HALF, partial(_floors, 0.5)),
        unchecked="Other links: a given one may cost less.",
    ),
]
