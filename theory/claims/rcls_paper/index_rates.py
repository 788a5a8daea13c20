"""Theorems 6 and 7 and Corollary 8: how fast RCLS converges, in N and in D."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from rcls import RCLS
from simulations import Model, Sample
from simulations.exact.population import population
from simulations.models import (
    BENT,
    BENT_EDGES,
    HEAVY_NOISE,
    LINEAR,
    LINEAR_EDGES,
    SMOOTH_LINKS,
    ball_model,
    linear_model,
)
from simulations.models.designs import Gaussian
from simulations.models.families import FAMILIES
from simulations.models.random import partitioned
from simulations.study import Method, Results
from simulations.summaries import jackknife
from theory.claim import Claim, Control
from theory.claims.tools.random_models import RANDOM_MODELS, algorithm_1, left_sides
from theory.claims.tools.random_rates import (
    against_the_laws,
    pooled_rate,
    rate_of_the_space,
    slow_rows,
)
from theory.claims.tools.wording import (
    BREAK_A2,
    COROLLARY_8,
    LABELS,
    SLOW,
    SOURCES,
    THEOREM_6,
    THEOREM_7,
)
from theory.evidence import (
    ERROR,
    Evidence,
    Finding,
    Series,
    combine,
    in_n,
    rates,
)
from theory.kit import Rate, claim, error_of
from theory.verdicts import Look

SIZES = (1000, 4000, 16000, 64000)
DIMENSIONS = (9, 17, 33, 65)


_LINEAR_MODEL, _BENT = partitioned(LINEAR, LINEAR_EDGES), partitioned(BENT, BENT_EDGES)


def _errors(sample: Sample) -> dict[str, float]:
    M = np.zeros((sample.X.shape[1],) * 2)
    M[0, 0] = population(LINEAR, LINEAR_EDGES).matrix[0, 0]
    return left_sides(algorithm_1(sample), M, sample)


def _slow_in_d(sample: Sample) -> dict[str, float]:
    return _errors(sample.head(len(sample.y) * 16 / max(sample.X.shape[1] - 1, 16)))


def _simulate(model: Model, look: Look) -> Results:
    return look.simulate(
        "rate-in-n", [model], SIZES, 25 if model is _BENT else 150, {"algorithm-1": _errors}
    )


def _bent(quantity: str, look: Look) -> Evidence:
    return rates(in_n(_simulate(_BENT, look), quantity), y_label=LABELS[quantity])


def _on_random_models(quantity: str, look: Look) -> Evidence:
    label = LABELS[quantity]
    pooled = (
        rate_of_the_space(label, look)
        if quantity == "error"
        else pooled_rate(quantity, label, look)
    )
    return combine(pooled, against_the_laws(quantity, look))


def _tight(model: Model, look: Look) -> Evidence:
    results = _simulate(model, look)
    typical = rates(in_n(results, "error"), y_label=ERROR, side="both")
    # Logarithms forgive a rare gross failure, and squares do not.
    squares = results.values("error") ** 2
    slope = jackknife(lambda means: np.polyfit(np.log(SIZES), np.log(means) / 2, 1)[0], squares)
    finding = Finding(
        "the log-log slope of the root mean square error", slope, typical.findings[0].region, -0.5
    )
    return combine(typical, Evidence([finding]))


def _in_d(method: Method, look: Look) -> Evidence:
    models = [partitioned(linear_model(D), LINEAR_EDGES) for D in DIMENSIONS]
    name, replicates = ("algorithm-1", 150) if method is _errors else ("slow", 40)
    results, grid = (
        look.simulate("rate-in-d", models, [8000], replicates, {name: method}),
        np.subtract(DIMENSIONS, 1),
    )
    series = [
        Series(
            name, grid.tolist(), np.hstack([results.values(quantity, model=m) for m in models]), 0.5
        )
        for quantity, name in SOURCES.items()
    ]
    return rates(series, "$D-1$", "left side", explosion=1)


error_with_ten_slices = error_of("rcls[n_slices=10]")


def left_whitened(sample: Sample) -> float:
    """The error of RCLS with ten slices, if it forgets to undo its whitening."""
    fit = RCLS(len(sample.basis), 10).fit(sample.X, sample.y)
    return sample.error(np.linalg.solve(fit.whitening_, fit.components_.T).T)


def _with_defaults(power: float, sample: Sample) -> dict[str, float]:
    return {"error": error_with_ten_slices(sample.head(2000 * (len(sample.y) / 2000) ** power))}


def _on_links(links: Sequence[str], power: float, look: Look) -> Evidence:
    sizes = (2000, 8000, 64000 if look.paper else 32000)
    method = {"rcls" if power == 1 else "slow": partial(_with_defaults, power)}
    runs = [look.simulate("rate-defaults", [ball_model(link)], sizes, 24, method) for link in links]
    # The safeguards leave thin slices out, so nothing explodes.
    return rates([in_n(run, "error")[0] for run in runs], y_label=ERROR, explosion=1)


_CORRELATED = replace(FAMILIES["monotone-2"], name="monotone-D10", design=Gaussian(10)).correlated()
_ASSUMED = "(A1) to (A3), a fixed partition, and N large enough for every slice to be well filled."
_LINEAR = "Algorithm 1 on Y = X₁ + ε/2, Gaussian X, edges -1, 0, 1, with M by quadrature."


def _in_n(quantity: str, statement: str, control: Control) -> Claim:
    source = SOURCES[quantity]
    return Claim(
        id=f"rcls.rate.{source.lower().replace(' ', '-')}.in-n",
        title=f"{source}: the error falls at least as N^(-1/2)",
        covers=[source],
        statement=[statement],
        assumptions=_ASSUMED,
        experiment=f"{RANDOM_MODELS}, at N = 1,000 to 16,000. Slopes are pooled over models.",
        run=partial(_on_random_models, quantity),
        control=control,
        unchecked="The factor in front, u and J, for which see rcls.constant, rcls.rate.tail and "
        "rcls.rate.in-j. Designs other than these two.",
    )


CLAIMS = [
    _in_n(
        "matrix",
        THEOREM_6,
        Control(SLOW, partial(pooled_rate, "matrix", LABELS["matrix"], rows=slow_rows)),
    ),
    _in_n("off-index", THEOREM_7, Control(BREAK_A2, partial(_bent, "off-index"))),
    _in_n("error", COROLLARY_8, Control(BREAK_A2, partial(_bent, "error"))),
    Claim(
        id="rcls.rate.in-d",
        title="The three errors grow at most as √D",
        covers=list(SOURCES.values()),
        statement=[THEOREM_6, THEOREM_7, COROLLARY_8],
        assumptions=_ASSUMED,
        experiment=f"{_LINEAR} N = 8,000, and D from 9 to 65.",
        run=partial(_in_d, _errors),
        control=Control(
            "An estimator that uses only 16N/(D - 1) rows, so its error grows as D.",
            partial(_in_d, _slow_in_d),
        ),
        unchecked="D above 65, d above 1, and links that are not linear.",
    ),
    Claim(
        id="rcls.rate.tight",
        title="The rate N^(-1/2) is attained",
        covers=["Corollary 8"],
        statement=[r"\|\hat P_J-P_J\|_F\asymp N^{-1/2}"],
        assumptions=_ASSUMED,
        experiment=f"{_LINEAR} The region is two-sided, for typical and for root mean square "
        "errors.",
        run=partial(_tight, _LINEAR_MODEL),
        control=Control(
            "The noise is t with 1.5 degrees of freedom, which breaks (A3).",
            partial(_tight, partitioned(HEAVY_NOISE, LINEAR_EDGES)),
        ),
        unchecked="Other models. The paper states no lower bound.",
    ),
    Claim(
        id="rcls.rate.smooth-links",
        title="The rate holds on the paper's five smooth links",
        covers=["Corollary 8", "(3)"],
        statement=[COROLLARY_8],
        assumptions=f"{_ASSUMED} The sixth link, hinge, has not reached its rate by N = 64,000.",
        experiment="RCLS with ten quantile slices on the ball of dimension 20.",
        run=partial(_on_links, SMOOTH_LINKS, 1),
        control=Control(SLOW, partial(_on_links, ["ratio"], 0.4)),
        unchecked="Algorithm 1 on these links; the link hinge.",
    ),
    claim(
        "rcls.rate.correlated",
        "The rate holds with correlated, shifted predictors",
        COROLLARY_8,
        Rate(error_with_ten_slices, _CORRELATED, "N", [2000, 8000, 32000], exponent=-0.5),
        control=("The directions are left in whitened coordinates.", {"statistic": left_whitened}),
        covers=["Corollary 8"],
        assumptions=f"{_ASSUMED} (A2) holds after whitening.",
        unchecked="Other covariances.",
    ),
]
