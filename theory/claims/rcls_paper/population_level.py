"""Proposition 3 and Lemma 4: the slopes lie in the index space."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from rcls import subspace_distance
from rcls.metrics import sines_to_space
from simulations.exact.population import population
from simulations.models import (
    BENT,
    BENT_EDGES,
    EVEN,
    LINEAR,
    LINEAR_EDGES,
    QUADRATIC_EDGES,
    STRAIGHT,
    UNEVEN,
)
from simulations.models.designs import Gaussian, StudentT, correlation_root
from simulations.models.mirrored import Mirrored, mirrored
from simulations.models.random import PartitionedModel, partitioned
from simulations.summaries import Estimate
from theory.claim import Claim, Control
from theory.claims.tools import eligible, mirrors
from theory.claims.tools.quadrature import (
    BENT_CASE,
    ELLIPTICAL_CASES,
    SPHERICAL_CASES,
    ZERO,
    Case,
    lemma_4_holds,
    slopes_in_index,
)
from theory.claims.tools.random_models import ON_EDGES, RANDOM_MODELS, SIZES
from theory.claims.tools.readings import on_fixed_slices
from theory.claims.tools.wording import BREAK_A2
from theory.evidence import Curve, Evidence, Finding, Plot, at_least, at_most
from theory.inequality import identity
from theory.kit import All, At, Rate, Reading, claim
from theory.kit.draws import Choice, Chosen
from theory.verdicts import Look

MIRRORED = 2  # models for each d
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


@cache
def _in_general_position(model: PartitionedModel) -> Mirrored:
    D = model.dimension
    mixing, shift = model.mixing @ correlation_root(D), np.linspace(1, -2, D)
    return mirrored(replace(model, mixing=mixing, shift=shift))


def _mirrors(look: Look) -> Choice:
    points, note = eligible.with_a_limit(look, MIRRORED)
    return Choice([At(_in_general_position(at.model)) for at in points], note)


_SLOPE_IN_INDEX = (
    r"b_{J,\ell}=\Sigma_{J,\ell}^{\dagger}K_{J,\ell}\in\mathrm{Im}(A)\quad\mathrm{for\ every}\ \ell"
)
_IMAGE = r"\mathrm{Im}(M_J)\subseteq\mathrm{Im}(A)"
_OF_THE_MATRIX = replace(mirrors.MATRIX_VANISHES, model=Chosen(_mirrors))
_OF_THE_SLOPES = replace(mirrors.SLOPES_VANISH, model=Chosen(_mirrors))
_SAMPLED = Rate(
    Reading(on_fixed_slices, "worst slope", "largest tangent of a slope"),
    [
        partitioned(replace(LINEAR, name=name, design=design).correlated(), LINEAR_EDGES)
        for name, design in [("gaussian", Gaussian(8)), ("t", StudentT(8))]
    ]
    + [partitioned(STRAIGHT, BENT_EDGES)],
    "N",
    SIZES[::2],
    exponent=-0.5,
    replicates=100,
    explosion=1,
)
_STRAYS = Reading(on_fixed_slices, "slopes", "slopes off the index")
_RANKS = [
    ((replace(EVEN, design=Gaussian(3)), QUADRATIC_EDGES), 1),
    ((replace(UNEVEN, design=Gaussian(3)), QUADRATIC_EDGES), 2),
]
_AFFINE = "(A1), and E[X | AᵀX] is affine. The conditional variance need not be constant."
_MIRRORED = (
    "on mirrored samples of {} in correlated, shifted columns. Half of the rows are the others "
    "with their part off the index negated, which leaves a bias and no noise. What lies off the "
    f"index must be below {mirrors.FLOOR:g} at N = 16,000, or fall from N = 1,000 on."
)
_OURS = "RCLS with ten slices " + _MIRRORED.format(f"the first {MIRRORED} random models of each d,")
_THEIRS = "{name} " + _MIRRORED.format(
    f"the first {MIRRORED} random models of each d that it sees,"
)
_FAINT = (
    f"A bias below {mirrors.FLOOR:g}, or below one that still falls fast at N = {mirrors.LATE_N:,}."
)
_LINEAR = (
    "A linear link on correlated, shifted Gaussian and t₈ predictors, D = 8, with edges -1, 0, 1."
)

CLAIMS = [
    Claim(
        id="rcls.proposition-3.population",
        title="Every slope lies in the index space, and they fill it exactly when λ_d is positive",
        covers=["Proposition 3"],
        statement=[
            _SLOPE_IN_INDEX,
            _IMAGE + r",\quad\mathrm{with\ equality\ iff}\ \lambda_d(M_J)>0",
        ],
        assumptions=A1_A2,
        experiment="Quadrature over all three coordinates of Gaussian, ball, t₈ and correlated "
        "X, on a grid turned off the index. The interval is the change from a coarser grid. The "
        "rank is for Y = X₁ + X₂²/2 + ε/4 (even), where symmetry hides X₂, and for (X₂ + 1)² in "
        "its place (uneven).",
        run=All([partial(slopes_in_index, ELLIPTICAL_CASES), partial(_exhaustive, _RANKS)]),
        control=Control(
            BREAK_A2,
            All([partial(slopes_in_index, [BENT_CASE]), partial(_exhaustive, [(BENT_CASE, 1)])]),
        ),
        unchecked="Designs other than these four; d above 2.",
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
    claim(
        "rcls.proposition-3.exhaustive",
        "The image of the candidate matrix lies in the index space",
        _IMAGE + r",\quad\mathrm{that\ is,}\quad PM_JQ=0\ \ \mathrm{and}\ \ QM_JQ=0",
        partial(mirrors.vanishes, _OF_THE_MATRIX),
        control=Control(
            "The same matrix, plus one of its size in the direction (1, …, 1).",
            partial(mirrors.vanishes, mirrors.leaning(_OF_THE_MATRIX)),
        ),
        description=_OURS,
        method="rcls[n_slices=10]",
        needs=["matrix"],
        on_others={
            "experiment": _THEIRS,
            "unchecked": f"That the image fills the index space. {_FAINT}",
        },
        covers=["Proposition 3"],
        assumptions=_AFFINE,
        unchecked=f"Equality, for which see rcls.proposition-3.population. {_FAINT}",
    ),
    claim(
        "rcls.proposition-3.exact",
        "Every slope lies in the index space, on mirrored samples",
        _SLOPE_IN_INDEX,
        partial(mirrors.vanishes, _OF_THE_SLOPES),
        control=Control(
            "The same slopes, each plus one of its length in the direction (1, …, 1).",
            partial(mirrors.vanishes, mirrors.leaning(_OF_THE_SLOPES)),
        ),
        description=_OURS,
        method="rcls[n_slices=10]",
        needs=["slopes", "fixed slices"],
        on_others={"experiment": _THEIRS},
        covers=["Proposition 3"],
        assumptions=_AFFINE,
        unchecked=_FAINT,
    ),
    claim(
        "rcls.proposition-3.sampled",
        "Every fitted slope converges to the index space at least as N^(-1/2)",
        r"\max_\ell\ \|Q\hat b_{J,\ell}\|\,/\,\|P\hat b_{J,\ell}\|=O(N^{-1/2})",
        All([_SAMPLED, Rate(_STRAYS, eligible.random(), "N", SIZES, -0.5, pooled=True)]),
        control=Control(BREAK_A2, replace(_SAMPLED, model=partitioned(BENT, BENT_EDGES))),
        description=f"{_LINEAR} And Y = exp(X₁) + ε/2 with uniform X. And {RANDOM_MODELS}.",
        method=ON_EDGES,
        needs=["slopes", "fixed slices"],
        on_others={"experiment": f"{_LINEAR} And {eligible.FOR_OTHERS}."},
        covers=["Proposition 3"],
        assumptions="(A1), and E[X | AᵀX] is affine.",
        unchecked="A bias that is below the error at N = 16,000.",
    ),
]
