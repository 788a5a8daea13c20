"""The map of what an estimator sees, and its accuracy. Neither is a verdict."""

from dataclasses import replace

import numpy as np

from simulations import Study
from simulations.exact.information import information_bound
from simulations.summaries import geometric_mean, root_mean_square
from simulations.user.estimators import as_estimator
from theory.beside_rcls import Pair, gains_and_losses
from theory.evidence import Summary, Table
from theory.verification.look import REPLICATES, EstimatorLook, is_solved, survey, typical

BASELINES = ("rcls", "sir", "save", "dr", "phd")
BLIND = 0.6
FEW = 4  # draws for the baselines but RCLS, whose ratios carry no interval in the headline


def map_summary(look: EstimatorLook) -> Summary:
    """What it solves, and how closely."""
    n, found, rows = look.map_n, survey(look, look.map_n), []
    for model in (model for model in look.families if model.name in found.sines):
        sines, errors = found.sines[model.name], look.sines("plain", model, n, quantity="error")
        word = "solves" if is_solved(sines) else "blind" if typical(sines).value > BLIND else "weak"
        bound = None if look.is_smoke else information_bound(model, n)  # its integrals take time
        distance = root_mean_square(errors / bound) if bound else None
        rows.append([model.name, word, typical(sines), geometric_mean(errors), distance])
    rows += [[name, "failed", None, None, None] for name in found.failures]
    rows += [[name, "refused", None, None, None] for name in found.refusals]
    header = ["family", "sight", "sine of worst angle", "error", "ratio to bound"]
    if look.is_smoke:
        header, rows = header[:-1], [row[:-1] for row in rows]
    facts = {"n": n, "replicates": look.count(REPLICATES, []), "largest_n": look.largest_n}
    return Summary("map", [Table("What it sees", header, rows, name="map")], facts=facts)


def comparisons(look: EstimatorLook) -> list[Summary]:
    """With the baselines, on the draws of the map."""
    n, found, paired = look.map_n, survey(look, look.map_n), []
    runs = {"plain": look.fit_twin("plain", look.families, [n])}
    for name in BASELINES:
        count, method = look.count(REPLICATES if name == "rcls" else FEW, []), as_estimator(name)
        study = Study("baselines", look.families, [n], count, {name: method})
        runs[name] = look.runner.run(replace(study, deadline=look.deadline))
    pairs: dict[str, Pair] = dict.fromkeys(found.failures, "failed")
    pairs |= dict.fromkeys(found.refusals, "refused")
    for model in (model for model in look.families if model.name in found.sines):
        errors = look.sines("plain", model, n, quantity="error")
        others = [runs[name].values("error", model=model)[:, 0] for name in BASELINES]
        pairs[model.name] = errors, others[0]
        paired.append([model.name, *(geometric_mean(errors[: len(e)] / e) for e in others)])
    times = [
        1e3 * np.median([one.seconds for one in run.records.values() if not one.failure] or np.nan)
        for run in runs.values()
    ]
    tables = [
        Table("Its error over each baseline's", ["family", *BASELINES], paired),
        Table("Milliseconds per fit", [f"{look.estimator.name} (tested)", *BASELINES], [times]),
    ]
    with_baselines = Summary("baselines", [table for table in tables if table.rows])
    return [gains_and_losses(look, pairs, n), with_baselines]
