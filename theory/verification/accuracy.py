"""The map of what an estimator sees, and its accuracy. Neither is a verdict."""

import numpy as np

from simulations import Study
from simulations.exact.information import information_bound
from simulations.summaries import geometric_mean, root_mean_square
from simulations.user.estimators import as_estimator
from theory.beside_rcls import Pair, gains_and_losses
from theory.evidence import Summary, Table
from theory.verification.look import SOLVED, EstimatorLook, survey

BASELINES = ("rcls", "sir", "save", "dr", "phd")
BLIND = 0.6


def accuracy_summaries(look: EstimatorLook) -> list[Summary]:
    """Compare with the baselines on the draws of the map."""
    n, found = look.map_n, survey(look, look.map_n)
    sines = found.sines
    own = [look.fit_twin("plain", [model], [n]) for model in look.families]
    replicates, methods = own[0].study.replicates, {b: as_estimator(b) for b in BASELINES}
    study = Study("baselines", look.families, [n], replicates, methods, deadline=look.deadline)
    others, seen, paired = look.runner.run(study), [], []
    pairs: dict[str, Pair] = dict.fromkeys(found.failures, "failed")
    pairs |= dict.fromkeys(found.refusals, "refused")
    for model, results in zip(look.families, own, strict=True):
        if model.name in sines:
            sine, errors = geometric_mean(sines[model.name]), results.values("error")[:, 0]
            word = "solves" if sine.value <= SOLVED else "blind" if sine.value > BLIND else "weak"
            bound = information_bound(model, n)
            distance = root_mean_square(errors / bound) if bound else None
            seen.append([model.name, word, sine, geometric_mean(errors), distance])
            pairs[model.name] = errors, others.values("error", "rcls", model)[:, 0]
            ratios = (errors / others.values("error", b, model)[:, 0] for b in BASELINES)
            paired.append([model.name, *map(geometric_mean, ratios)])
    seen += [[name, "failed", None, None, None] for name in found.failures]
    seen += [[name, "refused", None, None, None] for name in found.refusals]
    records = [item for run in [*own, others] for item in run.records.items()]
    times = [
        1e3
        * np.median([r.seconds for c, r in records if c.method == name and not r.failure] or np.nan)
        for name in ["plain", *BASELINES]
    ]
    header = ["family", "sight", "sine of worst angle", "error", "ratio to bound"]
    tables = [
        Table("What it sees", header, seen, name="map"),
        Table("Its error over each baseline's", ["family", *BASELINES], paired),
        Table("Milliseconds per fit", [f"{look.estimator.name} (tested)", *BASELINES], [times]),
    ]
    facts = {"n": n, "replicates": replicates, "largest_n": look.largest_n}
    of_the_map = Summary("map", [table for table in tables if table.rows], facts=facts)
    return [of_the_map, gains_and_losses(look, pairs, n)]
