"""Proposition 3 and Lemma 4: the slopes lie in the index space."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from rcls import RCLS, subspace_distance
from rcls.metrics import sines_to_space
from simulations import Model, Sample
from simulations.exact.population import population
from simulations.models import BENT, BENT_EDGES, EVEN, LINEAR, QUADRATIC_EDGES, UNEVEN
from simulations.models.designs import Gaussian, StudentT, random_rotation
from simulations.summaries import Estimate
from theory.claim import Claim, Control
from theory.claims.tools.quadrature import (
    BENT_CASE,
    ELLIPTICAL_CASES,
    SPHERICAL_CASES,
    ZERO,
    Case,
    lemma_4_holds,
    slopes_in_index,
)
from theory.claims.tools.wording import BREAK_A2
from theory.evidence import (
    Curve,
    Evidence,
    Finding,
    Plot,
    at_least,
    at_most,
    in_n,
    rates,
    scatter,
)
from theory.inequality import identity
from theory.verdicts import Look

A1_A2 = "(A1) Y is independent of X given PX. (A2) E[X | PX] = PX."


def _exhaustive(cases: Sequence[tuple[Case, int]], look: Look) -> Evidence:
    """Im M lies in Im A, and fills it exactly if λ_d > 0. Each case comes with the rank of M."""
    findings, curves = [], []
    for (model, edges), rank in cases:
        M = population(model, edges, 64, all_coordinates=True).matrix
        values, vectors = np.linalg.eigh(M)
        gap, image = float(values[-model.d]), vectors[:, values > ZERO].T
        distance = Estimate(subspace_distance(image, model.basis, "spectral"))
        spectrum = np.maximum(values[::-1], 1e-17).tolist()
        curves.append(Curve(model.name, range(1, len(M) + 1), spectrum))
        fills = rank == model.d
        findings += [
            Finding(
                f"λ_d, {model.name}", Estimate(gap), at_least(ZERO) if fills else at_most(ZERO)
            ),
            identity(
                f"sine of Im M from Im A, {model.name}",
                sines_to_space(image, model.basis).max(),
                ZERO,
            ),
            Finding(
                f"distance of Im M and Im A, {model.name}",
                distance,
                at_most(ZERO) if fills else at_least(1 - ZERO),
            ),
        ]
    return Evidence(findings, [Plot("$i$", r"$\lambda_i(M)$", curves, log="y")])


def _finite_law(rng: np.random.Generator, bend: float) -> Sample:
    """Rows that are exactly a law with (A1) and (A2), whose spread off the index varies with z."""
    z = np.repeat(rng.normal(size=(60, 2)), 6 * 3, axis=0)
    axes = np.tile(np.repeat(np.vstack([np.eye(3), -np.eye(3)]), 3, axis=0), (60, 1))
    noise = np.tile([-0.3, 0, 0.3], 60 * 6)
    U = np.hstack([z, axes * (1 + np.abs(z[:, :1])) + bend * z[:, :1] ** 2])
    mixing = random_rotation(rng, 5) * rng.uniform(0.5, 2, 5)
    X = U @ mixing + 3 * rng.normal(size=5)
    return Sample(X, UNEVEN.link(z) + noise, np.linalg.inv(mixing)[:, :2].T, None)


def _exact(bend: float, look: Look) -> Evidence:
    rng, sines, distances = look.rng("finite laws"), [], []
    for _ in range(20):
        sample = _finite_law(rng, bend)
        fit = RCLS(2, n_slices=4).fit(sample.X, sample.y)
        sines.append(sines_to_space(fit.slopes_, sample.basis).max())
        distances.append(sample.error(fit.components_))
    curves = [
        scatter(label, range(1, 21), np.maximum(values, 1e-17))
        for label, values in [("largest sine of a slope", sines), ("error of the fit", distances)]
    ]
    findings = [
        identity("largest sine of a slope", max(sines)),
        identity("largest error", max(distances)),
    ]
    return Evidence(
        findings, [Plot("finite law", "distance from the index space", curves, log="y")]
    )


def _worst_sine(edges: tuple[float, ...], sample: Sample) -> dict[str, float]:
    fit = RCLS(partition=edges).fit(sample.X, sample.y)
    return {"sine": sines_to_space(fit.slopes_, sample.basis).max()}


def _sampled(models: Sequence[Model], edges: tuple[float, ...], look: Look) -> Evidence:
    sizes = (1000, 4000, 16000)
    results = look.simulate("slopes", models, sizes, 60, {"rcls": partial(_worst_sine, edges)})
    return rates(in_n(results, "sine"), y_label=r"largest $\|Q\hat b\|/\|\hat b\|$")


_SLOPE_IN_INDEX = (
    r"b_{J,\ell}=\Sigma_{J,\ell}^{\dagger}K_{J,\ell}\in\mathrm{Im}(A)\quad\mathrm{for\ every}\ \ell"
)
_SAMPLED = [
    replace(LINEAR, name=name, design=design).correlated()
    for name, design in [("gaussian", Gaussian(8)), ("t", StudentT(8))]
]

CLAIMS = [
    Claim(
        id="rcls.proposition-3.population",
        title="Every slope lies in the index space",
        covers=["Proposition 3"],
        statement=[_SLOPE_IN_INDEX],
        assumptions=A1_A2,
        experiment="Quadrature over all three coordinates of Gaussian, ball, t₈ and correlated "
        "X, on a grid turned off the index. The interval is the change from a coarser grid.",
        run=partial(slopes_in_index, ELLIPTICAL_CASES),
        control=Control(BREAK_A2, partial(slopes_in_index, [BENT_CASE])),
    ),
    Claim(
        id="rcls.proposition-3.lemma-4",
        title="Conditioning on Y leaves QX centred and uncorrelated with PX",
        covers=["Lemma 4"],
        statement=[
            r"\mathbb{E}[QX\,|\,Y]=0",
            r"\mathrm{Cov}(X\,|\,Y)=\mathrm{Cov}(PX\,|\,Y)+\mathrm{Cov}(QX\,|\,Y)",
        ],
        assumptions=A1_A2,
        experiment="The same quadrature, for ‖Q E[X | slice]‖ + ‖PΣQ‖ on each slice.",
        run=partial(lemma_4_holds, SPHERICAL_CASES),
        control=Control(BREAK_A2, partial(lemma_4_holds, [BENT_CASE])),
    ),
    Claim(
        id="rcls.proposition-3.exhaustive",
        title="The slopes fill the index space exactly when λ_d is positive",
        covers=["Proposition 3"],
        statement=[
            r"\mathrm{Im}(M_J)\subseteq\mathrm{Im}(A),\quad\mathrm{with\ equality\ iff}\ "
            r"\lambda_d(M_J)>0"
        ],
        assumptions=A1_A2,
        experiment="Quadrature for Y = X₁ + X₂²/2 + ε/4 (even), where symmetry hides X₂, and for "
        "(X₂ + 1)² in its place (uneven).",
        run=partial(
            _exhaustive,
            [
                ((replace(EVEN, design=Gaussian(3)), QUADRATIC_EDGES), 1),
                ((replace(UNEVEN, design=Gaussian(3)), QUADRATIC_EDGES), 2),
            ],
        ),
        control=Control(BREAK_A2, partial(_exhaustive, [(BENT_CASE, 1)])),
    ),
    Claim(
        id="rcls.proposition-3.exact",
        title="RCLS is exact on a finite law",
        covers=["Proposition 3"],
        statement=[_SLOPE_IN_INDEX],
        assumptions="(A1), and E[X | AᵀX] is affine. The conditional variance need not be "
        "constant.",
        experiment="RCLS with its defaults on 20 data sets that are themselves such laws, with "
        "d = 2 in five shifted, correlated columns. Only rounding may remain.",
        run=partial(_exact, 0.0),
        control=Control("The other columns gain z₁²/2, which breaks (A2).", partial(_exact, 0.5)),
    ),
    Claim(
        id="rcls.proposition-3.sampled",
        title="Every fitted slope converges to the index space",
        covers=["Proposition 3"],
        statement=[r"\max_\ell\ \|Q\hat b_{J,\ell}\|\,/\,\|\hat b_{J,\ell}\|=O(N^{-1/2})"],
        assumptions="(A1), and E[X | AᵀX] is affine.",
        experiment="A linear link on correlated, shifted Gaussian and t₈ predictors, D = 8, with "
        "edges -1, 0, 1.",
        run=partial(_sampled, _SAMPLED, (-1.0, 0.0, 1.0)),
        control=Control(BREAK_A2, partial(_sampled, [BENT], BENT_EDGES)),
    ),
]
