"""The constants of Theorems 6 and 7 and of (17), which the paper leaves open."""

from collections.abc import Callable
from functools import partial

import numpy as np

from rcls.subspace import Array
from simulations.summaries import Estimate, proportion
from theory.claim import Claim, Control
from theory.claims.tools.random_models import (
    RANDOM_MODELS,
    SIZES,
    Solved,
    all_rows,
    fits,
    random_models,
)
from theory.claims.tools.wording import BOUND_17, THEOREM_6, THEOREM_7
from theory.evidence import Curve, Evidence, Finding, Plot, Table, at_most, scatter
from theory.verdicts import Look

NAMES = {"matrix": "Theorem 6", "off-index": "Theorem 7", "error": "(17)"}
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


def _simulated(
    look: Look, models: list[Solved], quantity: str, rows: Callable[[int], float], replicates: int
) -> Array:
    """Errors over the bound with C = 1 and u = 1, by model, replicate and N."""
    bounds = np.array([[one.terms.bound(quantity, n, 1) for n in SIZES] for one in models])
    return fits(look, models, quantity, rows, replicates) / bounds[:, None]


def _with_a_gap(look: Look) -> list[Solved]:
    return [one for one in random_models(look) if "error" in one.laws.of]


def a_hundredth(n: int) -> float:
    """Of the rows, but at least 100."""
    return max(n / 100, 100)


def _findings(rows: Callable[[int], float], look: Look) -> Evidence:
    models, findings = _with_a_gap(look), []
    for quantity, name in NAMES.items():
        limits = _limits(models, quantity).max(axis=1)
        C, where = float(limits.max()), models[limits.argmax()].where
        findings.append(
            Finding(f"the least constant C for {name}", Estimate(C), at_most(1), where=where)
        )
        ready = [
            models[i]
            for i in np.argsort(-limits)
            if models[i].laws.applies_from[quantity] <= SIZES[-1]
        ]
        above = _simulated(look, ready[:NEAREST], quantity, rows, 12)[:, :, -1] > C
        label = f"the share of fits above {name} with its least C and u = 1"
        findings.append(
            Finding(label, proportion(above), at_most(np.exp(-1)), where={"N": SIZES[-1]})
        )
    return Evidence(findings)


def _constants(look: Look) -> Evidence:
    models, y_label = _with_a_gap(look), "error ÷ bound with C = 1"
    limits = {name: _limits(models, quantity) for quantity, name in NAMES.items()}
    medians = {
        name: np.median(_simulated(look, models, quantity, all_rows, 6), axis=1)
        for quantity, name in NAMES.items()
    }
    in_n = [Curve(name, SIZES, np.median(v, axis=0).tolist()) for name, v in medians.items()]
    in_u = [Curve(name, LEVELS, values.max(axis=0).tolist()) for name, values in limits.items()]
    plots = [
        Plot("$N$", y_label, in_n, title="Simulated, median model"),
        Plot("$u$", y_label, in_u, "y", "Worst model"),
    ]
    for label, factor in FACTORS.items():
        points = [
            scatter(name, list(map(factor, models)), v.max(axis=1)) for name, v in limits.items()
        ]
        plots.append(Plot(label, y_label, points, "xy" if "noise" in label else "y"))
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
    return Evidence(_findings(all_rows, look).findings, plots, tables)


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


CLAIMS = [
    Claim(
        id="rcls.constant",
        title="One small constant serves Theorems 6 and 7 and (17) on every random model",
        covers=["Theorem 6", "Theorem 7", "(16)", "(17)"],
        statement=[THEOREM_6, THEOREM_7, BOUND_17],
        assumptions="(A1) to (A3), and N large. In the theorems' own notation C is the square of "
        "ours.",
        experiment=f"{RANDOM_MODELS}. ρ, κ, η, η⊥, ω and γ are by quadrature. The least C comes "
        "from the limit laws, for u from 0.5 to 5, and must be at most 1. Fits at N = 16,000 on "
        f"the {NEAREST} models nearest to it must then respect it.",
        run=_constants,
        control=Control(
            "An estimator that uses a hundredth of the rows.", partial(_findings, a_hundredth)
        ),
        unchecked="Other models may need a larger C. ψ₂ norms of vectors are taken along principal "
        "axes, which can only raise it. (16) is evaluated, and not shown to be needed.",
    )
]
