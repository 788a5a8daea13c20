"""The experiments of which Monte Carlo claims are made. docs/adding-claims.md shows each."""

from theory.kit.base import All, Profiles, claim
from theory.kit.draws import At, Part, Reading, error_of
from theory.kit.inequalities import InequalityOnFits
from theory.kit.laws import LimitLaw, TailBound
from theory.kit.rate import Rate
from theory.kit.ratio import Beats, Ratio
from theory.kit.shares import Coverage, LevelAndPower

__all__ = [
    "All",
    "At",
    "Beats",
    "Coverage",
    "InequalityOnFits",
    "LevelAndPower",
    "LimitLaw",
    "Part",
    "Profiles",
    "Rate",
    "Ratio",
    "Reading",
    "TailBound",
    "claim",
    "error_of",
]
