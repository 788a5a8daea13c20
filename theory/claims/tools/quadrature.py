"""Population slopes and moments, by quadrature over all three coordinates."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from rcls.metrics import sines_to_space
from rcls.subspace import Array, complement
from simulations import Ball, Gaussian, Model, StudentT
from simulations.exact.population import Population, population
from simulations.models.designs import Parabola
from simulations.summaries import (
    Bracket,
)
from theory.evidence import (
    Curve,
    Evidence,
    Finding,
    Plot,
    at_most,
)
from theory.verdicts import Look

ZERO = 1e-3  # a sine or moment below this is zero: quadrature over three coordinates is coarse
Case = tuple[Model, tuple[float, ...]]


def _link(z: Array) -> Array:
    return np.tanh(z[:, 0] / 2 + 0.3)


SPHERICAL = [
    Model(name, design, 1, _link, 0.5)
    for name, design in [("Gaussian", Gaussian(3)), ("ball", Ball(3)), ("t", StudentT(3))]
]
SPHERICAL_CASES: list[Case] = [(model, (0.0, 0.5)) for model in SPHERICAL]
ELLIPTICAL_CASES = [*SPHERICAL_CASES, (SPHERICAL[0].correlated(), (0.0, 0.5))]
BENT_CASE: Case = (replace(SPHERICAL[0], name="parabola", design=Parabola(3)), (0.0, 0.5))


def _slope_sines(values: Population, model: Model) -> Array:
    return sines_to_space(values.slopes, model.basis)


def _lemma_4_terms(values: Population, model: Model) -> Array:
    Q = complement(model.basis)
    mixed = (np.eye(len(Q)) - Q) @ values.covariance @ Q
    return np.linalg.norm(values.mean @ Q, axis=1) + np.linalg.norm(mixed, axis=(1, 2))


def _vanishes(
    measure: Callable[[Population, Model], Array], label: str, cases: Sequence[Case], look: Look
) -> Evidence:
    findings, curves = [], []
    for model, edges in cases:
        fine, coarse = (
            measure(population(model, edges, nodes, all_coordinates=True), model)
            for nodes in (64, 48)
        )
        estimate = Bracket(float(fine.max()), radius=float(np.abs(fine - coarse).max()))
        findings.append(
            Finding(
                f"the largest {label} on {model.name}",
                estimate,
                at_most(ZERO),
                0,
                {"model": model.label},
            )
        )
        curves.append(Curve(model.name, range(1, len(fine) + 1), np.maximum(fine, 1e-17).tolist()))
    edge = Curve("edge of the region", [1, len(fine)], [ZERO, ZERO], role="theory")
    return Evidence(findings, [Plot("slice", label, [*curves, edge], log="y")])


slopes_in_index = partial(_vanishes, _slope_sines, "sine of a slope to Im A")
lemma_4_holds = partial(_vanishes, _lemma_4_terms, "mixed moment")
