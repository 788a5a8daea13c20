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
from theory.kit import All, At, Part, Rate, Ratio, claim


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
KNN = _JOINT(name="knn", d=3, sizes=(250, 16000), deltas=[0.4])
# The ceiling in l makes a staircase, so N steps by 2^(2s + d). One step lower, most cubes hold
# a row or two, and the MSE is near its cap.
POLYNOMIAL = _JOINT(
    name="polynomial",
    method="polynomial",
    d=2,
    sizes=(4096, 65536),
    deltas=[0.6],
    options={"subgaussian_norm": np.sqrt(8 / 3)},
)


def _on_the_path(one: Regression, power: int, sample: Sample) -> dict[str, float]:
    """δ starts at the setting's tilt, and this power of it falls at the rate in N."""
    n = len(sample.y)
    (first_tilt,) = one.deltas
    fall = (n / one.sizes[0]) ** one.rate
    mse = one.mse_at(first_tilt * fall ** (1 / power), sample)
    # For d = 2 and s = 1, both terms of (23) have the factor log N.
    return {"mse": mse / np.log(n) if one.method == "polynomial" else mse}


def along_a_path(one: Regression, power: int = 2, replicates: int = 24) -> Rate:
    """A bound with this power of δ falls at the rate in N there, whatever its constants are."""
    name = f"{one.name}, D = {one.D}, σ = {one.sigma:g}, δ from {one.deltas[0]:g}"
    one = replace(one, name=name)
    label = "MSE ÷ log N" if one.method == "polynomial" else "MSE"
    statistic = Part(partial(_on_the_path, one, power), "mse", label)
    return replace(one.in_n(), statistic=statistic, replicates=replicates)


def _joint(one: Regression) -> All:
    """Noise shows too few neighbours. Without it the tilt could hide a slow bias, so δ = 0 too."""
    settings = [one, replace(one, deltas=[0.0]), replace(one, D=12, sigma=0.7)]
    return All(list(map(along_a_path, settings)))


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


def _mse_on_a_strip(is_steep: bool, sample: Sample) -> dict[str, float]:
    one = on_a_strip(len(sample.y), is_steep)
    return {"mse": one.mse_at(one.deltas[0], sample)}


def _stays_large(is_steep: bool) -> Ratio:
    mse = Part(partial(_mse_on_a_strip, is_steep), "mse", "MSE")
    models = [At(on_a_strip(n, is_steep).model, n) for n in (100, 1000, 10000)]
    return Ratio(mse, None, models, None, at_least(1 / 4), theory=1 / 3, replicates=16)


_ASSUMED = "g is Lipschitz with |g| ≤ 1, X is Gaussian, and P̂ does not depend on the sample."
_PATHS = (
    "As N grows, δ shrinks so that δ² falls at the rate in N. The MSE must then fall at least at "
    "that rate, within a fifth, so no constant enters. D = 5 without noise, also with δ = 0, and "
    "D = 12 with noise."
)
_FOURTH = "The path of a bound with δ⁴ for δ², without noise."
_UNCHECKED = "Other s and d; the constants; whether the logarithms are needed."

CLAIMS = [
    claim(
        "rcls.knn.joint",
        "On one link, the MSE of kNN agrees with (22) while N grows and δ shrinks",
        [BOUND_22],
        _joint(KNN),
        control=Control(_FOURTH, along_a_path(KNN, power=4, replicates=16)),
        description=f"{_PATHS} The factor log N is left out, which asks more than (22) does.",
        covers=["Theorem 11", "(22)"],
        assumptions=f"{_ASSUMED} s = 1, d = 3 and k = N^(2/5).",
        unchecked=_UNCHECKED,
    ),
    claim(
        "rcls.piecewise-polynomial.joint",
        "On one link, the MSE of polynomials agrees with (23) while N grows and δ shrinks",
        [BOUND_23],
        _joint(POLYNOMIAL),
        control=Control(_FOURTH, along_a_path(POLYNOMIAL, power=4, replicates=16)),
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
