"""How a printed number or a printed remark is compared with our experiment."""

from collections.abc import Sequence
from math import hypot

from simulations.summaries import Estimate
from theory.claim import Check
from theory.verdicts import Experiment, Verdict


def remark(
    id: str,
    title: str,
    run: Experiment,
    expected: Verdict = Verdict.HOLDS,
    looks: Sequence[int] = (1,),
) -> Check:
    """What a paper says of an experiment. Where its protocol fixes the replicates, one look."""
    return Check(id, title, run, expected=expected, looks=looks)


def agreement(ours: Estimate, printed: float, printed_error: float, last_digit: float) -> str:
    """Whether two means are within three standard errors and rounding, or else which is lower."""
    slack = 3 * hypot(ours.absolute_error, printed_error) + last_digit / 2
    if abs(ours.value - printed) <= slack:
        return "agrees"
    return "ours lower" if ours.value < printed else "ours higher"
