"""Rates in N on the random models: pooled, and each model against its exact law."""

from collections.abc import Callable

import numpy as np
from scipy.special import polygamma

from simulations.summaries import Estimate, geometric_mean, least
from theory.claims.tools.random_models import SIZES, all_rows, fits, random_models
from theory.evidence import Evidence, Finding, Region, Series, at_most, combine, rates
from theory.verdicts import Look


def slow_rows(n: int) -> float:
    """So few that the rate is -0.2."""
    return 1000 * (n / 1000) ** 0.4


def pooled_rate(
    quantity: str, label: str, look: Look, rows: Callable[[int], float] = all_rows
) -> Evidence:
    """Every replicate of every model gives one slope."""
    values = fits(look, random_models(look)[: None if rows is all_rows else 24], quantity, rows)
    return rates([Series("random models", SIZES, np.concatenate(values), -0.5)], y_label=label)


def rate_of_the_space(label: str, look: Look) -> Evidence:
    """‖P̂ - P‖ is at most √(2d), so it shows its rate only once it is small."""
    models = random_models(look)
    ready = [one for one in models if one.laws.applies_from["error"] <= SIZES[1]]
    errors = np.concatenate(fits(look, ready, "error", replicates=12))
    note = (
        f"{len(ready)} of the {len(models)} random models take part: those whose gap lets the "
        f"exact law apply by N = {SIZES[1]:,}. On the others the bound says nothing at these sizes."
    )
    evidence = rates([Series("random models", SIZES, errors, -0.5)], y_label=label)
    return combine(evidence, Evidence((), note=note))


def against_the_laws(quantity: str, look: Look) -> Evidence:
    """A fault for one d, or on one model, would be lost in a pooled slope, but not here."""
    n = SIZES[-1]
    ready = [one for one in random_models(look) if one.laws.applies_from[quantity] <= n]
    laws = np.array([np.sqrt(one.laws.of[quantity].mean / n) for one in ready])
    logs = np.log(fits(look, ready, quantity)[:, :, -1] / laws[:, None])
    degrees = np.array([one.laws.of[quantity].effective_degrees for one in ready])
    errors = np.sqrt(polygamma(1, degrees / 2) / logs.shape[1]) / 2  # of a mean of log χ
    steady = np.flatnonzero(degrees >= 3)  # a few fits tell too little of any other
    ratios = [Estimate(float(np.exp(logs[i].mean())), errors[i], log=True) for i in steady]
    worst = ready[steady[logs[steady].mean(axis=1).argmax()]]
    label = f"the largest ratio of error to exact law in {len(steady)} models ({worst.model.label})"
    where = worst.where | {"N": n}
    findings = [Finding(label, least(ratios, len(ratios)), at_most(6), 1, where)]
    dimensions = np.array([one.model.d for one in ready])
    for d in np.unique(dimensions).tolist():
        if len(pooled := np.exp(logs[dimensions == d]).ravel()) >= 30:
            label, where = f"the ratio of the error to its exact law for d = {d}", {"d": d, "N": n}
            findings.append(Finding(label, geometric_mean(pooled), Region(0.5, 1.5), 1, where))
    return Evidence(findings)
