"""How a printed number or a printed remark is compared with our experiment."""

from math import hypot

from simulations.summaries import Estimate
from theory.claim import Check
from theory.verdicts import Experiment


def remark(id: str, title: str, run: Experiment) -> Check:
    """What a paper says of an experiment. Its protocol fixes the replicates, so one look."""
    return Check(id, title, run, looks=[1])


def agreement(ours: Estimate, printed: float, printed_error: float, last_digit: float) -> str:
    """Whether two means are within three standard errors and rounding, or else which is lower."""
    slack = 3 * hypot(ours.absolute_error, printed_error) + last_digit / 2
    if abs(ours.value - printed) <= slack:
        return "agrees"
    return "ours lower" if ours.value < printed else "ours higher"
