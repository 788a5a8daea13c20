"""What the reproductions share: their form, and how a printed number is compared with ours."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import hypot

from simulations.summaries import Estimate
from theory.claim import Exhibit
from theory.evidence import Finding
from theory.verdicts import Verdict


@dataclass(frozen=True)
class Statement:
    """Something that a paper says of an experiment, with the findings that test it."""

    id: str
    title: str
    findings: Sequence[Finding]
    expected: Verdict = Verdict.HOLDS


@dataclass(frozen=True)
class Part:
    """One figure or table: what to show, what was tested, and which files were missing."""

    exhibits: Sequence[Exhibit] = ()
    statements: Sequence[Statement] = ()
    missing: Sequence[str] = ()


def agreement(ours: Estimate, printed: float, printed_error: float, last_digit: float) -> str:
    """Whether two means are within three standard errors and rounding, or else which is lower."""
    slack = 3 * hypot(ours.absolute_error, printed_error) + last_digit / 2
    return (
        "agrees"
        if abs(ours.value - printed) <= slack
        else "ours lower"
        if ours.value < printed
        else "ours higher"
    )


AGREEMENT = (
    "Two numbers agree if they are within three standard errors of their difference, plus half "
    "the last printed digit. That is no proof of equality."
)
