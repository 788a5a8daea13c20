"""The constants of Theorems 6 and 7 and of (17), which the paper leaves open."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from rcls.subspace import Array
from simulations import Sample
from simulations.summaries import Estimate
from theory.claim import Control
from theory.claims.tools.random_models import (
    ON_EDGES,
    RANDOM_MODELS,
    SIZES,
    Solved,
    random_models,
    with_terms,
)
from theory.claims.tools.readings import LEFT_SIDES
from theory.claims.tools.wording import BOUND_17, NAMES, THEOREM_6, THEOREM_7
from theory.evidence import Curve, Evidence, Finding, Plot, Table, at_most, scatter
from theory.kit import All, Coverage, Reading, claim
from theory.kit.draws import Choice, Chosen, across_sizes
from theory.verdicts import Look

LEVELS = (0.5, 1, 2, 3, 4, 5)  # of u
NEAREST = 12  # the models nearest to their bound, on which simulation tests the constant
FACTORS: dict[str, Callable[[Solved], float]] = {
    "$D$": lambda one: one.model.dimension,
    "$J$": lambda one: len(one.terms.rho),
    "$d$": lambda one: one.model.d,
    "noise ÷ deviation of the link": lambda one: one.model.sigma,
}


def _limits(models: list[Solved], quantity: str) -> Array:
    """The law's 1 - exp(-u) quantile over the bound with C = 1, by model and u. N cancels."""
    chances = 1 - np.exp(-np.array(LEVELS))
    quantiles = np.sqrt([one.laws.of[quantity].quantile(chances) for one in models])
    return quantiles / [[one.terms.bound(quantity, 1, u) for u in LEVELS] for one in models]


def _over_the_bound(quantity: str) -> Reading:
    """With C = 1 and u = 1."""
    return replace(
        LEFT_SIDES[quantity],
        then=lambda errors, at: errors / at.exact.terms.bound(quantity, at.n, 1),
    )


def _with_a_gap(look: Look) -> list[Solved]:
    """Their fits are those of the other claims, since they are the same objects."""
    models = tuple(one.model for one in random_models(look) if "error" in one.laws.of)
    solved = with_terms(models, 1.0, look.runner.jobs)
    return [replace(one, model=model) for one, model in zip(solved, models, strict=True)]


def _nearest(quantity: str, look: Look) -> Choice:
    """The models that need the largest C, each with its bound for u = 1 and its own C."""
    models, n = _with_a_gap(look), SIZES[-1]
    limits = _limits(models, quantity)
    bounds = limits[:, LEVELS.index(1)] * [one.terms.bound(quantity, n, 1) for one in models]
    ranked = np.argsort(-limits.max(axis=1))
    ready = [i for i in ranked if models[i].laws.applies_from[quantity] <= n]
    return Choice([replace(models[i].at(n, 12), exact=bounds[i]) for i in ready[:NEAREST]])


def _attained(quantity: str) -> Coverage:
    """Two-sided, so that a constant may be neither too small nor too large."""
    label = f"an error within {NAMES[quantity]} at its model's least C"
    within = replace(LEFT_SIDES[quantity], label=label, then=lambda errors, at: errors <= at.exact)
    models = Chosen(partial(_nearest, quantity))
    return Coverage(within, models, SIZES[-1], 1 - np.exp(-1), 0.4, 0.85, True, 12 * NEAREST)


def _a_third(sample: Sample) -> Sample:
    return sample.head(len(sample.y) / 3)


def _least_constants(look: Look) -> Evidence:
    models, y_label = _with_a_gap(look), "error ÷ bound with C = 1"
    limits = {name: _limits(models, quantity) for quantity, name in NAMES.items()}
    findings = [
        Finding(
            f"the least constant C for {name}",
            Estimate(float(values.max())),
            at_most(1),
            where=models[values.max(axis=1).argmax()].at().where,
        )
        for name, values in limits.items()
    ]
    points = [one.at(replicates=6) for one in models]
    medians = {
        name: np.median(
            across_sizes(look.with_effort(1), _over_the_bound(q), points, SIZES), axis=1
        )
        for q, name in NAMES.items()
    }
    in_n = [Curve(name, SIZES, np.median(v, axis=0).tolist()) for name, v in medians.items()]
    in_u = [Curve(name, LEVELS, values.max(axis=0).tolist()) for name, values in limits.items()]
    plots = [
        Plot("$N$", y_label, in_n, title="Simulated, median model"),
        Plot("$u$", y_label, in_u, "y", "Worst model"),
    ]
    for label, factor in FACTORS.items():
        dots = [
            scatter(name, list(map(factor, models)), v.max(axis=1)) for name, v in limits.items()
        ]
        plots.append(Plot(label, y_label, dots, "xy" if "noise" in label else "y"))
    rows = [
        [name, values.max(), np.median(values.max(axis=1)), *medians[name].max(axis=0)]
        for name, values in limits.items()
    ]
    header = ["bound", "least C", "median model's C", *(f"simulated at N = {n:,}" for n in SIZES)]
    note = "Simulated: the worst model's median error over its bound, thin slices and all."
    tables = [
        Table(f"Constants on {len(models)} random models", header, rows, note),
        _onset(models),
    ]
    return Evidence(findings, plots, tables)


def _onset(models: list[Solved]) -> Table:
    rows = []
    for d in (1, 2, 3):
        sizes = [
            (one.terms.least_n(1), one.laws.applies_from["error"])
            for one in models
            if one.model.d == d
        ]
        rows.append([d, *np.quantile(sizes, [0, 0.5], axis=0).T.ravel()])
    header = ["d", "(16), best model", "(16), median", "the law, best model", "the law, median"]
    note = "Condition (16) is taken with C = 1 and u = 1, and scales with its C."
    return Table(
        "The N from which (16) holds, and from which the limit law applies", header, rows, note
    )


_ATTAINED = All([_attained(quantity) for quantity in NAMES])

CLAIMS = [
    claim(
        "rcls.constant",
        "The constants that our random models need, as N → ∞, are those of their limit laws",
        [THEOREM_6, THEOREM_7, BOUND_17],
        All([_least_constants, _ATTAINED]),
        control=Control("The same estimator on a third of the rows.", _ATTAINED, _a_third),
        description=f"{RANDOM_MODELS}. ρ, κ, η, η⊥, ω and γ are by quadrature. A model's least C "
        f"comes from its limit law, for u from 0.5 to 5. On the {NEAREST} that need most, about "
        "63% of the fits at N = 16,000 must lie within the bound for u = 1 and that C.",
        method=ON_EDGES,
        covers=["Theorem 6", "Theorem 7", "(16)", "(17)"],
        assumptions="(A1) to (A3), and N → ∞. C multiplies the right side. The paper's C also "
        "governs the condition on N, and is at least the square of ours.",
        unchecked="Other laws need far more: see rcls.constant.worst-case. C ≤ 1 only guards the "
        "quadrature, and is no evidence for any factor of a bound. ψ₂ norms of vectors are taken "
        "along principal axes, which can only raise C. (16) is evaluated, and not tested.",
    )
]
