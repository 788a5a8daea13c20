"""What an estimator gains and loses beside RCLS, on the same draws. This is no verdict."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from rcls.subspace import Array
from simulations.models import HEAVY_NOISE
from simulations.models.conditions import CONDITIONS
from simulations.models.families import FAMILIES
from simulations.study import ReplicateFailedError
from simulations.summaries import mean, ratio_of_means
from theory.claims.tools.eligible import unaligned
from theory.evidence import Curve, Plot, Summary, Table, curve
from theory.kit.draws import ERROR_OF_THE_METHOD
from theory.verdicts import Look, RefusalError, values_of

N, REPLICATES = 4000, 12
LOST = 0.8  # a mean error this large misses a direction
EXACT = 1e-12  # stands for an error of 0, which has no ratio

Pair = tuple[Array, Array] | str  # its errors and those of RCLS, or why it has none


# The families, an easy link under harder conditions, and index spaces that are not sparse.
MODELS: list[Any] = [
    *FAMILIES.values(),
    HEAVY_NOISE,
    *(condition.model for condition in CONDITIONS if not condition.n),
    *(FAMILIES[f"monotone-{d}"].correlated() for d in (1, 2, 3)),
]


def beside_rcls(look: Look) -> Summary:
    """Fit the user's estimator and our default on every model."""
    models, pairs = [at.model for at in unaligned(MODELS, look).points], {}
    methods = (ERROR_OF_THE_METHOD.method(look.with_method(m)) for m in (look.estimator, "rcls"))
    own, ours = (look.simulate("beside-rcls", models, [N], REPLICATES, m) for m in methods)
    for model in models:
        try:
            errors = values_of(own, "error", model), ours.values("error", model=model)
            pairs[model.title] = errors[0][:, 0], errors[1][:, 0]
        except RefusalError:
            pairs[model.title] = "refused"  # type: ignore[assignment]
        except ReplicateFailedError:
            pairs[model.title] = "failed"  # type: ignore[assignment]
    return gains_and_losses(look, pairs, N)


def gains_and_losses(look: Look, pairs: Mapping[str, Pair], n: int) -> Summary:
    """The ratio of mean errors on each model, with 95% intervals that hold together."""
    assert look.estimator
    rows: list[list[Any]] = []
    ratios, outcomes = {}, {}
    for name, pair in pairs.items():
        if isinstance(pair, str):
            outcomes[name] = pair
            rows.append([name, None, None, None, pair])
            continue
        own, ours = (np.maximum(errors, EXACT) for errors in pair)
        ratio = ratio_of_means(own, ours)
        low, high = ratio.interval(0.05 / len(pairs))
        outcomes[name] = "worse" if low > 1 else "better" if high < 1 else "no clear difference"
        if min(own.mean(), ours.mean()) > LOST:
            outcomes[name] = "both are blind"
        else:
            ratios[name] = ratio
        rows.append([name, mean(own), mean(ours), ratio, outcomes[name]])

    header = ["model", look.estimator.name, "RCLS", "ratio", "outcome"]
    table = Table("Mean errors", header, rows, name="beside-rcls")
    ranked = dict(sorted(ratios.items(), key=lambda item: item[1].value))
    plots = []
    if ranked:
        points = replace(curve("", ranked, ranked.values()), role="ratios")
        equal = Curve("equal", [0], [1], role="theory")
        plots.append(Plot("its error ÷ that of RCLS", "", [points, equal], "x", math=False))
    facts = {"name": look.estimator.name, "n": n, "outcomes": outcomes}
    facts["ratios"] = {name: ratio.value for name, ratio in ranked.items()}
    return Summary("beside-rcls", [table], plots, facts)
