"""Theorems 11 and 14: kNN and piecewise polynomials on an estimated index space."""

from dataclasses import replace
from functools import partial
from math import ceil, log2

import numpy as np
from sklearn.preprocessing import FunctionTransformer

from rcls.subspace import Array
from simulations.models import first_index
from simulations.summaries import mean
from theory.claim import Control
from theory.claims.tools.regression import Regression
from theory.claims.tools.wording import BOUND_22, BOUND_23
from theory.evidence import around
from theory.kit import All, Ratio, claim

FEW = 10  # replicates of a control that misses its region by far


def _lacunary(s: float, scale: float, z: Array) -> Array:
    """A sum of cosines that is Hölder of order s, and no smoother, on the scales in use."""
    # Single precision makes the cosines ten times faster, and moves them by 1e-3 of the finest.
    j = np.arange(12, dtype=np.float32)
    phases = np.outer((np.pi * z[:, 0]).astype(np.float32), 2**j) + j
    return scale * (np.cos(phases) @ 2 ** (-j * s)).astype(float)


W_ONE = partial(_lacunary, 1, 1 / 2)
W_HALF = partial(_lacunary, 0.5, 1 - 2**-0.5)
_W = "Σ(j from 0 to 11) 2^(−{}j) cos(2ʲπz₁ + j)"
_W_HALF = f"0.293 {_W.format(0.5)}"


def _square(z: Array) -> Array:
    return z[:, 0] ** 2


def _level(setting: Regression, formula: float) -> Ratio:
    ratio = replace(setting.mse, label="MSE ÷ its formula", then=lambda mse, at: mse / formula)
    options = {"theory": 1, "average": mean, "replicates": 60}
    return Ratio(ratio, None, setting.model, setting.sizes, around(1, 0.2), **options)  # type: ignore[arg-type]


def _with_noise(*settings: Regression) -> list[Regression]:
    """Noise alone gives the target slope through σ²/k, so each setting also runs without."""
    return [
        replace(one, name=f"{one.name}, σ = {s:g}", sigma=s) for one in settings for s in (0, 0.2)
    ]


KNN_ONE = Regression(
    name="kNN, s = 1, d = 3",
    s=1,
    d=3,
    D=10,
    link=W_ONE,
    g=f"{_W.format(1)}/2",
    sizes=(500, 4000, 32000),
)
KNN_HALF = replace(KNN_ONE, name="kNN, s = ½, d = 2", s=0.5, d=2, link=W_HALF, g=_W_HALF)
UNPROJECTED = replace(
    _with_noise(KNN_ONE)[0], sizes=KNN_ONE.sizes[:2], options={"reducer": FunctionTransformer()}
)
KNN_NOISE = replace(
    KNN_ONE, name="pure noise", D=4, link=lambda z: 0 * z[:, 0], g="0", sizes=[2000], sigma=1
)
KNN_WHOLE = replace(
    KNN_HALF,
    name="rough link, s = ½, d = 2",
    link=lambda z: (z[:, 0] + (z[:, 1] + 1) ** 2 / 2 + W_HALF(z) / 2 - 1) / 2.5,
    g=f"(z₁ + (z₂ + 1)²/2 + {_W_HALF}/2 − 1)/2.5",
    sizes=(2000, 32000),
)

# The ceiling in l makes a staircase, so N steps by 2^(2s + d).
_POLYNOMIAL = partial(Regression, method="polynomial", d=1, D=3)
CONSTANT = _POLYNOMIAL(
    name="degree 0, s = 1", s=1, link=first_index, g="z₁", sizes=(512, 4096, 32768)
)
LINEAR_PIECES = _POLYNOMIAL(
    name="degree 1, s = 2", s=2, link=_square, g="z₁²", sizes=(128, 4096, 131072)
)
POLY_WHOLE = replace(
    LINEAR_PIECES,
    name="sine link, s = 2",
    link=lambda z: np.sin(1.5 * z[:, 0]),
    g="sin(1.5z₁)",
    D=5,
    sizes=(2048, 65536),
    sigma=0.1,
)
COARSE_CONSTANTS = replace(
    _with_noise(LINEAR_PIECES)[0], s=1, cubes_for=2, sizes=LINEAR_PIECES.sizes[:2]
)


def _polynomial_levels(extra_levels: int) -> All:
    n, sigma = 5000, 0.2
    h1, h2 = (2.0 ** -(ceil(log2(n) / (2 * s + 1)) + extra_levels) for s in (1, 2))
    formulas = [h1**2 / 12 + 2 * sigma**2 / (h1 * n), h2**4 / 180 + 4 * sigma**2 / (h2 * n)]
    settings = [
        replace(one, name=f"{one.name}, N = {n:,}", sizes=[n], sigma=sigma)
        for one in (CONSTANT, LINEAR_PIECES)
    ]
    return All(list(map(_level, settings, formulas)))


def _attained(share: float) -> All:
    """Both sides of this share of the exponent, on the fits of the one-sided claim."""
    settings = _with_noise(CONSTANT, LINEAR_PIECES)
    rates = [replace(one.in_n(), side="both", exponent=share * one.rate) for one in settings]
    return All(rates)


def _unreduced(setting: Regression) -> Control:
    words = f"No reduction: the regressor gets all {setting.D} columns, at σ = {setting.sigma:g}."
    return Control(words, replace(replace(setting, reduces=False).end_to_end(), replicates=FEW))


def _after_the_estimator(regressor: str, link: str) -> dict[str, str]:
    return {
        "title": _KEEPS_PACE.format("{name}", regressor),
        "experiment": f"{{name}} is fitted on one half and {regressor} on the other, for {link}. "
        "Beside it stands the same regressor on the true space. If their ratio grows with N, a "
        "slow rate is the fault of {name}. If it would choose J, it gets ten slices.",
    }


_COMMON = (
    "|f| ≤ 1, and P̂ is independent of the sample. X is bounded, which removes most logarithms."
)
_KNN_ASSUMED = f"g is (L, s)-smooth with s ≤ 1 and d > 2s, and k = N^(2s/(2s + d)). {_COMMON}"
_POLY_ASSUMED = f"g is (L, s)-smooth, l = ⌈log₂ N/(2s + d)⌉, and the degree is ⌈s⌉ - 1. {_COMMON}"
_KEEPS_PACE = "On one link, the MSE of {1} after {0} falls at least at the rate of dimension d"

CLAIMS = [
    claim(
        "rcls.knn.in-n",
        "On the true index space, the MSE of kNN falls at least at the rate of dimension d",
        [BOUND_22],
        All([one.in_n() for one in _with_noise(KNN_ONE, KNN_HALF)]),
        control=Control(
            "kNN on all ten columns, for s = 1 and σ = 0, at the two smaller sizes.",
            UNPROJECTED.in_n(),
        ),
        description="X uniform on [-1, 1]¹⁰ and links that are no smoother than s, with P̂ = P.",
        covers=["Theorem 11", "(22)"],
        assumptions=_KNN_ASSUMED,
        unchecked="Whether the slope has settled: it is judged on one side. Unbounded X, for which "
        "see rcls.knn.joint; the condition d > 2s of Remark 12.",
    ),
    claim(
        "rcls.knn.level",
        "The variance of kNN is σ²/k, with the k of Theorem 11",
        [r"\mathbb{E}(\hat f_k-\tilde f_k)^2=\sigma^2/k=\sigma^2N^{-\frac{2s}{2s+d}}"],
        _level(KNN_NOISE, 2000**-0.4),
        control=Control("The formula with k = √N.", _level(KNN_NOISE, 2000**-0.5)),
        description="g = 0, σ = 1, s = 1, d = 3 and N = 2,000.",
        covers=["Theorem 11"],
        assumptions="The noise has constant variance. This is the first step of the proof.",
        unchecked="The bias.",
    ),
    claim(
        "rcls.knn.end-to-end",
        _KEEPS_PACE.format("RCLS", "kNN"),
        [r"\mathrm{MSE}(\hat f_k,f)=O(N^{-\frac{2s}{2s+d}})"],
        All([one.end_to_end() for one in _with_noise(KNN_WHOLE)]),
        control=_unreduced(_with_noise(KNN_WHOLE)[1]),
        description="RCLS with ten slices is fitted on one half and kNN on the other, for "
        "a rough link. Beside it stands kNN on the true space.",
        remark="The slope is judged on one side, and is no estimate of the rate -1/3. With noise "
        "the MSE is at least σ²/k, so a steeper slope is a transient.",
        method="rcls",
        needs=["basis"],
        on_others=_after_the_estimator("kNN", "a rough link with d = 2"),
        covers=["Theorem 11", "Remark 13", "(4)"],
        assumptions=f"{_KNN_ASSUMED} The estimated space converges as N^(-1/2).",
        unchecked="Other s and d; unbounded X.",
    ),
    claim(
        "rcls.piecewise-polynomial.in-n",
        "On the true index space, the MSE of polynomials falls at least at the rate of dimension d",
        [BOUND_23],
        All([one.in_n() for one in _with_noise(CONSTANT, LINEAR_PIECES)]),
        control=Control(
            "Constants in place of lines, on the same cubes, for s = 2 and σ = 0, at the two "
            "smaller sizes.",
            replace(COARSE_CONSTANTS.in_n(), exponent=LINEAR_PIECES.rate),
        ),
        description="g = z for s = 1 and g = z² for s = 2, with d = 1 and P̂ = P.",
        covers=["Theorem 14", "(23)"],
        assumptions=_POLY_ASSUMED,
        unchecked="d above 1, and the freedom from D of Remark 15.",
    ),
    claim(
        "rcls.piecewise-polynomial.sharp-in-n",
        "On two links, the MSE of piecewise polynomials falls at the rate in N, and no faster",
        [r"\mathrm{MSE}(\hat f,f)\asymp N^{-\frac{2s}{2s+d}}"],
        _attained(1),
        control=Control("Half the exponent, which is a true but loose bound.", _attained(0.5)),
        description="The fits of rcls.piecewise-polynomial.in-n, on the true index space. Each "
        "slope must be within a fifth of the exponent, on both sides.",
        assumptions=f"{_POLY_ASSUMED} This claim is ours: (23) is an upper bound.",
        unchecked="d above 1. The minimax rate is that of the worst link of a class, which no "
        "experiment on two links can show.",
    ),
    claim(
        "rcls.piecewise-polynomial.level",
        "The MSE of piecewise polynomials has its exact bias and variance",
        [
            r"\mathrm{MSE}\approx\dfrac{h^2}{12}+\dfrac{2\sigma^2}{hN}\ \ (s=1),\qquad"
            r"\dfrac{h^4}{180}+\dfrac{4\sigma^2}{hN}\ \ (s=2),\qquad h=2^{-l}"
        ],
        _polynomial_levels(0),
        control=Control("The formulas for the level l + 1.", _polynomial_levels(1)),
        description="N = 5,000 and σ = 0.2. This pins the level l and the constants.",
        covers=["Theorem 14"],
        assumptions="z is uniform on [-1, 1], g = z or z², and l is that of Theorem 14.",
        unchecked="d above 1.",
    ),
    claim(
        "rcls.piecewise-polynomial.end-to-end",
        _KEEPS_PACE.format("RCLS", "piecewise lines"),
        [r"\mathrm{MSE}(\hat f,f)=O(\log(N)\,N^{-\frac{2s}{2s+d}})"],
        POLY_WHOLE.end_to_end(),
        control=_unreduced(POLY_WHOLE),
        remark="The slope is judged on one side, and is no estimate of the rate -0.8. The first "
        "stage adds a term that falls faster, and steepens the slope until it has died out.",
        description="RCLS with ten slices is fitted on one half and the polynomials on the "
        "other, for g = sin(1.5z) and σ = 0.1. Beside them stand those on the true space.",
        method="rcls",
        needs=["basis"],
        on_others=_after_the_estimator("piecewise lines", "g = sin(1.5z)"),
        covers=["Theorem 14", "Remark 16", "(4)"],
        assumptions=f"{_POLY_ASSUMED} The estimated space converges as N^(-1/2).",
        unchecked="Other s and d; unbounded X.",
    ),
]
