"""The experiment on an inequality that no single fit may break."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from theory.evidence import Evidence, combine
from theory.inequality import worst_ratio
from theory.kit.draws import Statistic, as_list, chosen, draws, label_of, stated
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
                evidence = worst_ratio(ratios[ratios >= 0])
                quantity = (
                    f"the largest ratio of the sides of the {name}, in {len(ratios) - idle:,} fits"
                )
                worst = points[int(np.argmax([one.max() for one in arrays]))]
                finding = replace(evidence.findings[0], quantity=quantity, where=worst.where)
                parts.append(replace(evidence, findings=[finding]))
        if not (evidence := combine(*parts)).findings:
            raise NotApplicableError(evidence.note)
        return evidence
