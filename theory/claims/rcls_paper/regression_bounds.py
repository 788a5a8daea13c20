"""(22) and (23) as bounds with both their terms, on Gaussian X."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rcls.subspace import Array
from simulations import Gaussian
from simulations.summaries import fit_rate, geometric_mean, least
from theory.claim import Claim, Control
from theory.claims.tools.regression import Regression
from theory.claims.tools.wording import BOUND_22, BOUND_23
from theory.evidence import Evidence, Finding, Plot, at_most, error_curve, level_guide
from theory.kit import At
from theory.kit.draws import across_sizes
from theory.verdicts import Look

DELTAS = (0.0, 0.1, 0.2, 0.4)
# D and the noise. Too few neighbours show in the variance, and coarse cubes in the bias.
SETTINGS = {"polynomial": (5, 0.0), "knn": (12, 0.7)}


def _link(z: Array) -> Array:
    return (np.sin(2 * z[:, 0]) + np.cos(z[:, 1:].sum(axis=1))) / 2


_JOINT = partial(
    Regression,
    name="joint",
    s=1,
    D=5,
    link=_link,
    g="(sin(2z₁) + cos(the sum of the other z))/2",
    design=Gaussian,
    deltas=DELTAS,
)
KNN = _JOINT(d=3, sizes=(250, 2000, 16000))
# The ceiling in l makes a staircase, so N steps by 2^(2s + d).
POLYNOMIAL = _JOINT(
    method="polynomial", d=2, sizes=(256, 4096, 65536), options={"subgaussian_norm": np.sqrt(8 / 3)}
)


def _terms(one: Regression) -> tuple[Array, Array]:
    """The two terms of the bound without their constants, on the grid of N and δ, for s = 1."""
    n = np.array(one.sizes)[:, None]
    logs = 1 if one.method == "knn" else np.log(n) ** max(1, one.d / 2)
    return logs * n ** (-2 / (2 + one.d)), np.log(n) * np.square(one.deltas)


def _joint(base: Regression, stuck: dict[str, Any], look: Look) -> Evidence:
    findings, plots, slopes = [], [], []
    for D, sigma in [SETTINGS[base.method]] if stuck else SETTINGS.values():
        name = f"{base.method}, D = {D}, σ = {sigma:g}" + (", stuck" if stuck else "")
        one = replace(base, name=name, D=D, sigma=sigma, options=base.options | stuck)
        one = replace(one, deltas=DELTAS[::3]) if stuck else one
        (mse,) = across_sizes(look, one.mse, [At(one.model, replicates=16)], one.sizes)
        in_n, in_delta = _terms(one)
        # The edges of the grid set the constants, and all the other cells then test the bound.
        # At the least N most cubes hold one row and clipping caps the MSE, so those take two.
        small = slice(1 if one.method == "knn" else 2)
        C_1 = np.max(mse[:, small, 0] / in_n[small, 0], axis=1)
        C_2 = mse[:, -1, -1] / in_delta[-1, -1]
        ratios = mse / (C_1[:, None, None] * in_n + C_2[:, None, None] * in_delta)
        cells = [geometric_mean(cell) for cell in ratios.reshape(len(ratios), -1).T]
        where = {"model": name, "D": D, "noise": sigma}
        findings.append(
            Finding(
                f"the largest ratio of the MSE to its bound, for {name}",
                least(cells, len(cells)),
                at_most(2),
                where=where,
            )
        )
        curves = [
            error_curve(f"δ = {delta:g}", one.sizes, ratios[:, :, i])
            for i, delta in enumerate(one.deltas)
        ]
        plots.append(
            Plot("$N$", "MSE ÷ bound", [*curves, level_guide("allowed", one.sizes, 2)], title=name)
        )
        slopes.append(f"{fit_rate(one.sizes, mse[:, :, 0]).value:.2f}")
    note = (
        f"At δ = 0 the slope in N is {' and '.join(slopes)}; the rate is {-2 / (2 + base.d):.2f}."
    )
    return Evidence(findings, plots, note=note)


_ASSUMED = "g is Lipschitz with |g| ≤ 1, X is Gaussian, and P̂ is fixed."
_GRID = (
    "Three sizes by four tilts up to δ = 0.4, for D = 5 without noise and D = 12 with it. C₁ is "
    "set at small N with δ = 0, and C₂ at the largest N and δ. Every other cell must be within "
    "twice the bound, since (x + y)² ≤ 2x² + 2y²."
)

CLAIMS = [
    Claim(
        id="rcls.knn.joint",
        title="The bound for kNN holds with both its terms",
        covers=["Theorem 11", "(22)"],
        statement=[BOUND_22],
        assumptions=f"{_ASSUMED} s = 1, d = 3 and k = N^(2/5).",
        experiment=_GRID,
        run=partial(_joint, KNN, {}),
        control=Control("k stays at 3.", partial(_joint, KNN, {"n_neighbors": 3})),
        unchecked="Other s and d; the form of the constants. The factor 2 would hide a slope that "
        "is off by 0.17.",
    ),
    Claim(
        id="rcls.piecewise-polynomial.joint",
        title="The bound for piecewise polynomials holds with both its terms",
        covers=["Theorem 14", "(23)"],
        statement=[BOUND_23],
        assumptions=f"{_ASSUMED} s = 1, d = 2, l = ⌈log₂ N/4⌉ and R² = D ‖X‖² log N.",
        experiment=_GRID,
        run=partial(_joint, POLYNOMIAL, {}),
        control=Control("l stays at 0.", partial(_joint, POLYNOMIAL, {"level": 0})),
        unchecked="Other s and d; the form of the constants; whether the logarithms are needed.",
    ),
]
