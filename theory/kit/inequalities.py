"""The experiment on an inequality that no single fit may break."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rcls.subspace import Array
from simulations.summaries import Estimate
from theory.evidence import Curve, Evidence, Finding, Plot, at_most, combine, level_guide
from theory.inequality import ROUNDING
from theory.kit.draws import At, Statistic, as_list, chosen, draws, label_of, stated
from theory.verdicts import Look, NotApplicableError, Replicates

VACUOUS = -1.0  # the ratio on a draw where the inequality says nothing


@dataclass(frozen=True)
class InequalityOnFits:
    """left ≤ right on every draw.

    Parameters
    ----------
    ratio : callable, or a list of them
        Maps a `Sample` to left ÷ right, or to a negative number where the bound says nothing.
    models : Model, str or a list of them
    n : int or list of int
    replicates : int, default=50
    """

    ratio: Statistic | Sequence[Statistic]
    models: Any
    n: Any
    replicates: Replicates = 50

    def __str__(self) -> str:
        sizes = " and ".join(f"{n:,}" for n in as_list(self.n))
        return f"The largest ratio of left to right side, at N = {sizes}.{stated(self.models)}"

    def __call__(self, look: Look) -> Evidence:
        models, note = chosen(look, self.models)
        points = [at.completed(n, self.replicates) for at in models for n in as_list(self.n)]
        parts = [Evidence((), note=note)]
        for ratio in as_list(self.ratio):
            arrays, name = draws(look, ratio, points), label_of(ratio)
            ratios = np.concatenate(arrays)
            if idle := np.count_nonzero(ratios < 0):
                said = f"The {name} says nothing on {idle:,} of {len(ratios):,} fits."
                parts.append(Evidence((), note=f"{said} Those are no evidence."))
            if idle < len(ratios):
                worst = points[int(np.argmax([one.max() for one in arrays]))]
                parts.append(_largest(name, ratios[ratios >= 0], worst))
        if not (evidence := combine(*parts)).findings:
            raise NotApplicableError(evidence.note)
        return evidence


def _largest(name: str, ratios: Array, worst: At) -> Evidence:
    quantity = f"the largest ratio of the sides of the {name}, in {len(ratios):,} fits"
    largest = Estimate(float(ratios.max()))
    shares = np.linspace(0, 1, 101).tolist()
    quantiles = np.quantile(np.minimum(ratios, 2), shares).tolist()
    curves = [Curve(name, shares, quantiles), level_guide("equality", shares, 1)]
    return Evidence(
        [Finding(quantity, largest, at_most(1 + ROUNDING), where=worst.where)],
        [Plot("share of fits below", "left ÷ right side, cut off at 2", curves, log="")],
    )
