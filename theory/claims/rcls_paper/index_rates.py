"""Theorems 6 and 7 and Corollary 8: how fast RCLS converges, in N and in D."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np
from scipy.special import polygamma

from rcls._engine.whitening import whiten_rows
from simulations import Sample
from simulations.exact.population import population
from simulations.models import (
    HEAVY_NOISE,
    LINEAR,
    LINEAR_EDGES,
    SMOOTH_LINKS,
    ball_model,
    linear_model,
)
from simulations.models.designs import Gaussian
from simulations.models.families import FAMILIES
from simulations.models.random import PartitionedModel, partitioned
from simulations.summaries import Estimate, geometric_mean, least
from theory.claim import Claim, Control
from theory.claims.tools import eligible
from theory.claims.tools.random_models import (
    ON_EDGES,
    RANDOM_MODELS,
    SIZES,
    random_models,
    ready_models,
)
from theory.claims.tools.readings import LEFT_SIDES, on_fixed_slices, slowly_growing
from theory.claims.tools.wording import COROLLARY_8, SLOW, SOURCES, THEOREM_6, THEOREM_7
from theory.evidence import Evidence, Finding, Region, at_most
from theory.kit import All, At, Profiles, Rate, Reading, claim
from theory.kit.draws import Choice, Chosen, draws
from theory.needs import ours_only
from theory.verdicts import Look

ERROR = LEFT_SIDES["error"]
DIMENSIONS, N_FOR_D = (9, 17, 33, 65), 8000
FLOOR = 1e-4  # a sparse method may find an axis exactly, and such an error has no slope
ROUNDING = 1e-12  # the same for a matrix, whose scale is the method's own


def _against_the_laws(quantity: str, look: Look) -> Evidence:
    """A fault for one d, or on one model, would be lost in a pooled slope, but not here."""
    n = SIZES[-1]
    ready = [one for one in random_models(look) if one.laws.applies_from[quantity] <= n]
    laws = [one.laws.of[quantity] for one in ready]
    # Equally many replicates of each model, whichever is still open.
    replicates = look.count(6, [one.model for one in ready])
    points = [one.at(n, (replicates, replicates)) for one in ready]
    errors = np.array(draws(look.with_effort(1), LEFT_SIDES[quantity], points))
    logs = np.log(errors / np.sqrt([[law.mean / n] for law in laws]))

    degrees = np.array([law.effective_degrees for law in laws])
    deviations = np.sqrt(polygamma(1, degrees / 2) / replicates) / 2  # of a mean of log χ
    steady = np.flatnonzero(degrees >= 3)  # a few fits tell too little of any other
    ratios = [Estimate(float(np.exp(logs[i].mean())), deviations[i], log=True) for i in steady]
    worst = points[steady[logs[steady].mean(axis=1).argmax()]]
    label = f"the largest ratio of error to limit law in {len(steady)} models ({worst.model.label})"
    findings = [Finding(label, least(ratios, len(ratios)), at_most(6), 1, worst.where)]

    dimensions = np.array([one.model.d for one in ready])
    for d in np.unique(dimensions).tolist():
        if len(pooled := np.exp(logs[dimensions == d]).ravel()) >= 30:
            label, where = f"the ratio of the error to its limit law for d = {d}", {"d": d, "N": n}
            findings.append(Finding(label, geometric_mean(pooled), Region(0.5, 1.5), 1, where))
    return Evidence(findings)


def _three_directions(look: Look) -> Choice:
    """Such gaps are small, so the first model whose law applies by the middle of larger sizes."""
    return Choice([next(ready_models(look, 3, 32000)).at()])


_IN_THREE_DIRECTIONS = Rate(
    ERROR,
    Chosen(_three_directions),
    "N",
    (8000, 128_000),
    exponent=-0.5,
    replicates=64,
    explosion=1,  # no slice is thin enough to explode
)
_WITH_A_GAP = (
    "Algorithm 1 on those of the run's random models whose gap lets the limit law apply by "
    "N = 4,000, which is about a quarter. N = 1,000 to 16,000, and their slopes are pooled. Few "
    "have d = 3, so the first such model whose law applies by N = 32,000 is judged on its own, "
    "from N = 8,000 to 128,000."
)


def _in_n(quantity: str, statement: str) -> Claim:
    source, is_matrix = SOURCES[quantity], quantity != "error"
    # ‖P̂ - P‖ is at most √(2d), so it shows its rate only on models with a gap.
    models = partial(eligible.random, needs_a_gap=not is_matrix)
    floor = ROUNDING if is_matrix else FLOOR
    rate = Rate(LEFT_SIDES[quantity], models(), "N", SIZES, -0.5, pooled=True, floor=floor)
    slow = replace(rate, model=models(is_control=True), values=SIZES[::2])
    rates = [rate] if is_matrix else [rate, ours_only(_IN_THREE_DIRECTIONS)]
    sizes = "N = 1,000 to 16,000, and slopes are pooled over models."
    own = f" {eligible.OWN_MATRIX} So this is not the distance to the index space."
    return claim(
        f"rcls.rate.{source.lower().replace(' ', '-')}.in-n",
        f"{source}: the error falls at least as N^(-1/2)",
        statement,
        All([*rates, ours_only(partial(_against_the_laws, quantity))]),
        control=Control(
            f"{SLOW} It needs fewer draws, and at most 24 models.",
            slow,
            partial(slowly_growing, SIZES[0]),
        ),
        description=f"{RANDOM_MODELS}. {sizes}" if is_matrix else _WITH_A_GAP,
        method=ON_EDGES,
        needs=["matrix", "limit"] if is_matrix else ["basis"],
        on_others={
            "experiment": f"{eligible.FOR_OTHERS}. {sizes}{own if is_matrix else ''}",
            "unchecked": "The factor in front, D, u and J. A bias below the error at N = 16,000.",
        },
        covers=[source],
        assumptions=_ASSUMED,
        unchecked="The factor in front, u and J, for which see rcls.constant, rcls.rate.tail and "
        "rcls.rate.in-j. Designs other than these two.",
    )


@cache
def _linear(D: int) -> PartitionedModel:
    M = np.zeros((D, D))
    M[0, 0] = population(LINEAR, LINEAR_EDGES).matrix[0, 0]
    return replace(partitioned(linear_model(D), LINEAR_EDGES), matrix=M)


def _wider_and_wider(look: Look) -> Choice:
    models = list(map(_linear, DIMENSIONS))
    if look.estimator is None:
        return Choice(list(map(At, models)))
    models = [replace(model, matrix=None) for model in models]
    choice = eligible.found(look, models, ERROR, 2 * N_FOR_D)
    return eligible.with_any_matrices(look, choice, N_FOR_D)


def _fewer_rows_for_more_columns(sample: Sample) -> Sample:
    n, D = sample.X.shape
    return sample.head(n * 16 / max(D - 1, 16))


def _links(names: Sequence[str], look: Look) -> Choice:
    return eligible.found(look, list(map(ball_model, names)), ERROR, 32000)


def _first_link(look: Look) -> Choice:
    return Choice(_links(SMOOTH_LINKS, look).points[:1])


_MONOTONE = replace(FAMILIES["monotone-2"], name="monotone-D10", design=Gaussian(10))
_CORRELATED = _MONOTONE.correlated()


def _correlated(look: Look) -> Choice:
    """It takes part if the method finds the same space in isotropic columns."""
    points, note = eligible.found(look, [_MONOTONE], ERROR, 32000)
    return Choice([At(_CORRELATED) for _ in points], note)


# Correlated columns magnify the error, which may then start near its ceiling.
_TANGENT = Reading(on_fixed_slices, "tangent", "tangent of the largest angle")


def _left_whitened(sample: Sample) -> Sample:
    return replace(sample, X=whiten_rows(sample.X)[0])


_IN_D = Rate(
    [LEFT_SIDES["matrix"], LEFT_SIDES["off-index"]],
    Chosen(_wider_and_wider),
    "D − 1",
    [D - 1 for D in DIMENSIONS],
    exponent=0.5,
    n=N_FOR_D,
    replicates=150,
    floor=ROUNDING,
    explosion=1,
)
_TIGHT = Rate(
    ERROR,
    partitioned(LINEAR, LINEAR_EDGES),
    "N",
    (*SIZES[:2], 64000),
    exponent=-0.5,
    side="both",
    replicates=150,
)
_ON_LINKS = Rate(
    ERROR,
    Chosen(partial(_links, SMOOTH_LINKS)),
    "N",
    (2000, 32000),
    exponent=-0.5,
    replicates=24,
    floor=FLOOR,
    explosion=1,  # the safeguards leave thin slices out
)
_ASSUMED = "(A1) to (A3), a fixed partition, and N large enough for every slice to be well filled."
_LINEAR = "on Y = X₁ + ε/2 with Gaussian X and edges -1, 0, 1"

_TEN = "If it would choose J, it gets ten slices."

CLAIMS = [
    _in_n("matrix", THEOREM_6),
    _in_n("off-index", THEOREM_7),
    _in_n("error", COROLLARY_8),
    claim(
        "rcls.rate.in-d",
        "On a line, the three errors grow at most as √D",
        [THEOREM_6, THEOREM_7, COROLLARY_8],
        All([_IN_D, replace(_IN_D, statistic=ERROR, floor=FLOOR)]),
        control=(
            "The same estimator on only 16N/(D - 1) rows, so that its error grows as D.",
            {"spoil": _fewer_rows_for_more_columns, "replicates": 16},
        ),
        description=f"Algorithm 1 {_LINEAR}, with M by quadrature. N = 8,000, and D from 9 to 65.",
        method=ON_EDGES,
        needs=["basis"],
        on_others={
            "title": "On a line, its errors grow at most as √D",
            "experiment": f"{{name}} {_LINEAR} if it would choose J. N = 8,000, and D from 9 to "
            f"65. {eligible.OWN_MATRIX} Without one, only the error of the space is judged.",
        },
        covers=list(SOURCES.values()),
        assumptions=_ASSUMED,
        unchecked="D above 65, d above 1, and links that are not linear.",
    ),
    claim(
        "rcls.rate.tight",
        "On a line, the rate N^(-1/2) is attained",
        r"\|\hat P_J-P_J\|_F\asymp N^{-1/2}",
        All([_TIGHT, replace(_TIGHT, squares=True)]),
        control=(
            "The noise is t with 1.5 degrees of freedom, which breaks (A3).",
            {"model": partitioned(HEAVY_NOISE, LINEAR_EDGES)},
        ),
        description=f"Algorithm 1 {_LINEAR}. The region is two-sided, for typical and for root "
        "mean square errors.",
        method=ON_EDGES,
        covers=["Corollary 8"],
        assumptions=_ASSUMED,
        unchecked="Other models. The paper states no lower bound.",
    ),
    claim(
        "rcls.rate.smooth-links",
        "The rate holds on the paper's five smooth links",
        COROLLARY_8,
        Profiles(_ON_LINKS, replace(_ON_LINKS, values=(2000, 8000, 64000))),
        control=(SLOW, {"spoil": partial(slowly_growing, 2000), "model": Chosen(_first_link)}),
        description="RCLS with ten quantile slices on the ball of dimension 20.",
        method="rcls",
        needs=["basis"],
        on_others={
            "title": "The rate holds on those of the paper's five smooth links that it finds",
            "experiment": "{name} on the ball of dimension 20. " + _TEN,
            "assumptions": _ASSUMED,
            "unchecked": "The link hinge, and those that are left out.",
        },
        covers=["Corollary 8", "(3)"],
        assumptions=f"{_ASSUMED} The sixth link, hinge, has not reached its rate by N = 64,000.",
        unchecked="Algorithm 1 on these links; the link hinge.",
    ),
    claim(
        "rcls.rate.correlated",
        "The rate holds with correlated, shifted predictors",
        COROLLARY_8,
        Rate(_TANGENT, Chosen(_correlated), "N", (2000, 32000), -0.5, floor=FLOOR),
        control=("The directions are left in whitened coordinates.", {"spoil": _left_whitened}),
        description="RCLS with ten quantile slices, on a monotone link with d = 2 and D = 10.",
        method="rcls",
        needs=["basis"],
        on_others={"experiment": "{name} on a monotone link with d = 2 and D = 10. " + _TEN},
        covers=["Corollary 8"],
        assumptions=f"{_ASSUMED} (A2) holds after whitening.",
        unchecked="Other covariances.",
    ),
]
