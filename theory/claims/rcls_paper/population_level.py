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
from theory.claims.tools.random_models import RANDOM_MODELS, random_models
from theory.claims.tools.random_rates import pooled_rate
from theory.claims.tools.wording import BREAK_A2
from theory.evidence import (
    Curve,
    Evidence,
    Finding,
    Plot,
    at_least,
    at_most,
    combine,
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
                f"the d-th eigenvalue of M on {model.name}",
                Estimate(gap),
                at_least(ZERO) if fills else at_most(ZERO),
            ),
            identity(
                f"the largest sine from Im M to Im A on {model.name}",
                sines_to_space(image, model.basis).max(),
                ZERO,
            ),
            Finding(
                f"the distance between Im M and Im A on {model.name}",
                distance,
                at_most(ZERO) if fills else at_least(1 - ZERO),
            ),
        ]
    return Evidence(findings, [Plot("$i$", r"$\lambda_i(M)$", curves, log="y")])


def _finite_law(model: Model, rng: np.random.Generator, bend: float) -> Sample:
    """Rows that are exactly a law with (A1) and (A2), whose spread off the index varies with z."""
    d, D = model.d, model.d + 3
    z = np.repeat(model.design.draw(60, rng)[:, :d], 6 * 3, axis=0)
    y = model.link(z) + model.sigma * np.tile([-1, 0, 1], 60 * 6)
    axes, z = (
        np.tile(np.repeat(np.vstack([np.eye(3), -np.eye(3)]), 3, axis=0), (60, 1)),
        z / z.std(),
    )
    U = np.hstack([z, axes * (1 + np.abs(z[:, :1])) + bend * z[:, :1] ** 2])
    mixing = random_rotation(rng, D) * rng.uniform(0.5, 2, D)
    return Sample(U @ mixing + 3 * rng.normal(size=D), y, np.linalg.inv(mixing)[:, :d].T, None)


def _exact(bend: float, look: Look) -> Evidence:
    rng, models, sines = look.rng("finite laws"), [one.model for one in random_models(look)], []
    for model in models:
        sample = _finite_law(model, rng, bend)
        fit = RCLS(1, n_slices=len(model.edges) + 1).fit(sample.X, sample.y)
        sines.append(sines_to_space(np.vstack([fit.slopes_, fit.components_]), sample.basis).max())
    finding = identity(
        "the largest sine between a slope or direction and the index space", max(sines)
    )
    where = random_models(look)[int(np.argmax(sines))].where
    points = scatter("", range(len(sines)), np.maximum(sines, 1e-17))
    return Evidence(
        [replace(finding, where=where)], [Plot("model", "largest sine", [points], log="y")]
    )


def _worst_sine(edges: tuple[float, ...], sample: Sample) -> dict[str, float]:
    fit = RCLS(partition=edges).fit(sample.X, sample.y)
    return {"sine": sines_to_space(fit.slopes_, sample.basis).max()}


def _sampled(models: Sequence[Model], edges: tuple[float, ...], look: Look) -> Evidence:
    sizes = (1000, 4000, 16000)
    results = look.simulate(
        "slopes",
        models,
        sizes,
        25 if BENT in models else 100,
        {"rcls": partial(_worst_sine, edges)},
    )
    return rates(in_n(results, "sine"), y_label=r"largest $\|Q\hat b\|/\|\hat b\|$", explosion=1)


def _sampled_on_all(look: Look) -> Evidence:
    random = pooled_rate("slopes", r"$(\sum\hat\rho\,\|Q\hat b\|^2)^{1/2}$", look)
    return combine(_sampled(_SAMPLED, (-1.0, 0.0, 1.0), look), random)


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
        unchecked="Designs other than these four; d above 1.",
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
        unchecked="Conditioning on single values of Y, in place of slices.",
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
        unchecked="Other links; d above 2.",
    ),
    Claim(
        id="rcls.proposition-3.exact",
        title="RCLS is exact on a finite law",
        covers=["Proposition 3"],
        statement=[_SLOPE_IN_INDEX],
        assumptions="(A1), and E[X | AᵀX] is affine. The conditional variance need not be "
        "constant.",
        experiment="RCLS on data sets that are themselves such laws, with the link, noise and J of "
        "each random model, in shifted, correlated columns. Only rounding may remain.",
        run=partial(_exact, 0.0),
        control=Control("The other columns gain z₁²/2, which breaks (A2).", partial(_exact, 0.5)),
        unchecked="Continuous laws.",
    ),
    Claim(
        id="rcls.proposition-3.sampled",
        title="Every fitted slope converges to the index space",
        covers=["Proposition 3"],
        statement=[r"\max_\ell\ \|Q\hat b_{J,\ell}\|\,/\,\|\hat b_{J,\ell}\|=O(N^{-1/2})"],
        assumptions="(A1), and E[X | AᵀX] is affine.",
        experiment="A linear link on correlated, shifted Gaussian and t₈ predictors, D = 8, with "
        f"edges -1, 0, 1. And {RANDOM_MODELS}.",
        run=_sampled_on_all,
        control=Control(BREAK_A2, partial(_sampled, [BENT], BENT_EDGES)),
        unchecked="A bias that is below the error at N = 16,000.",
    ),
]
