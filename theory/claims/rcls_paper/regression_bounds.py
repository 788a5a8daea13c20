"""(22) and (23) as bounds with both their terms, and what the constants of (23) depend on."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rcls.subspace import Array
from simulations import Cube, Gaussian, Sample
from theory.claim import Control
from theory.claims.tools.regression import Regression
from theory.claims.tools.wording import BOUND_22, BOUND_23
from theory.evidence import at_least
from theory.kit import All, Part, Ratio, claim

FIRST_TILT = 0.4
# D and the noise. Too few neighbours show in the variance, and coarse cubes in the bias.
SETTINGS = [(5, 0.0), (12, 0.7)]


def _link(z: Array) -> Array:
    return (np.sin(2 * z[:, 0]) + np.cos(z[:, 1:].sum(axis=1))) / 2


_JOINT = partial(
    Regression,
    s=1,
    D=5,
    link=_link,
    g="(sin(2z₁) + cos(the sum of the other z))/2",
    design=Gaussian,
)
KNN = _JOINT(name="knn", d=3, sizes=(250, 16000))
# The ceiling in l makes a staircase, so N steps by 2^(2s + d). One step lower, most cubes hold
# a row or two, and the MSE is near its cap and shows no rate.
POLYNOMIAL = _JOINT(
    name="polynomial",
    method="polynomial",
    d=2,
    sizes=(4096, 65536),
    options={"subgaussian_norm": np.sqrt(8 / 3)},
)


def _on_paths(one: Regression, sample: Sample) -> dict[str, float]:
    """At δ = 0, and at the δ whose square, or fourth power, falls at the rate in N."""
    n = len(sample.y)
    fall = (n / one.sizes[0]) ** one.rate
    deltas = {"δ = 0": 0.0} | {_path(power): FIRST_TILT * fall ** (1 / power) for power in (2, 4)}
    # For d = 2 and s = 1, both terms of (23) have the factor log N.
    factor = np.log(n) if one.method == "polynomial" else 1
    return {path: one.mse_at(delta, sample) / factor for path, delta in deltas.items()}


def _path(power: int) -> str:
    return f"δ^{power} falling at the rate"


def joint(base: Regression, power: int = 2) -> All:
    """A bound with this power of δ falls at the rate in N on both paths, whatever its constants."""
    name = "MSE ÷ log N" if base.method == "polynomial" else "MSE"
    rates = []
    for D, sigma in SETTINGS:
        one = replace(base, name=f"{base.name}, D = {D}, σ = {sigma:g}", D=D, sigma=sigma)
        paths = ["δ = 0", _path(power)]
        parts = [Part(partial(_on_paths, one), path, f"{name} with {path}") for path in paths]
        rates.append(replace(one.in_n(), statistic=parts))
    return All(rates)


@dataclass(frozen=True)
class Strip(Cube):
    """A cube whose first side is shrunk."""

    wording = "uniform on the cube with corners ±1, with X₁ multiplied by {width:g}"

    width: float = 1.0

    def draw(self, n: int, rng: np.random.Generator) -> Array:
        X = super().draw(n, rng)
        X[:, 0] *= self.width
        return X


def on_a_strip(n: int, is_steep: bool) -> Regression:
    """A line, so L = 0 for s = 2, on a strip of width 1/N, with δ² = 1/N."""
    slope = n if is_steep else 1
    return Regression(
        name=f"strip, N = {n:,}, g = {slope}z",
        method="polynomial",
        s=2,
        d=1,
        D=2,
        link=lambda z: slope * z[:, 0],
        g=f"{slope}z₁",
        design=partial(Strip, width=1 / n),
        sizes=[n],
        deltas=[n**-0.5],
    )


def _stays_large(is_steep: bool) -> All:
    ratios = [
        Ratio(one.mse, None, one.model, one.sizes, at_least(1 / 4), theory=1 / 3, replicates=16)
        for one in (on_a_strip(n, is_steep) for n in (100, 1000, 10000))
    ]
    return All(ratios)


_ASSUMED = "g is Lipschitz with |g| ≤ 1, X is Gaussian, and P̂ does not depend on the sample."
_PATHS = (
    "N grows with δ = 0, and with a δ that starts at 0.4 and whose square falls at the rate in N. "
    "On both paths the MSE must fall at least at that rate, within a fifth, so no constant enters. "
    "D = 5 without noise, and D = 12 with it."
)
_FOURTH = "The path of a bound with δ⁴ for δ²."
_UNCHECKED = "Other s and d; the constants; whether the logarithms are needed."

CLAIMS = [
    claim(
        "rcls.knn.joint",
        "On one link, the MSE of kNN keeps the rate of (22) while N grows and δ shrinks",
        [BOUND_22],
        joint(KNN),
        control=Control(_FOURTH, joint(KNN, 4)),
        description=f"{_PATHS} The factor log N is left out, which asks more than (22) does.",
        covers=["Theorem 11", "(22)"],
        assumptions=f"{_ASSUMED} s = 1, d = 3 and k = N^(2/5).",
        unchecked=_UNCHECKED,
    ),
    claim(
        "rcls.piecewise-polynomial.joint",
        "On one link, the MSE of polynomials keeps the rate of (23) while N grows and δ shrinks",
        [BOUND_23],
        joint(POLYNOMIAL),
        control=Control(_FOURTH, joint(POLYNOMIAL, 4)),
        description=f"{_PATHS} The MSE is first divided by the log N of (23).",
        covers=["Theorem 14", "(23)"],
        assumptions=f"{_ASSUMED} s = 1, d = 2, l = ⌈log₂ N/4⌉ and R² = D ‖X‖² log N.",
        unchecked=_UNCHECKED,
    ),
    claim(
        "rcls.piecewise-polynomial.steep-link",
        "On a thin strip, a steep line keeps the MSE large while both terms of (23) vanish",
        [r"\mathrm{MSE}(\hat f,f)\geq1/4\quad\mathrm{for}\quad g(z)=Nz,\ \ \|\hat P-P\|^2=1/N"],
        _stays_large(True),
        control=Control("The link g(z) = z, whose L is 0 too.", _stays_large(False)),
        description="X = (U₁/N, U₂) with U uniform on [-1, 1]², s = 2 and no noise, at N = 100, "
        "1,000 and 10,000. The law and the link change with N.",
        covers=["Theorem 14", "(23)"],
        assumptions="|f| ≤ 1 on the support of X, and L, σ and ‖X‖ stay bounded as N grows.",
        remark="For s > 1 the constants of (23) cannot depend only on what Theorem 14 lists. This "
        "refutes no rate for a fixed law and link, and says nothing against X of full support.",
        unchecked="The journal's own text: we worked from a machine-read copy.",
    ),
]
