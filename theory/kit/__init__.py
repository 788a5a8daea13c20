"""Ready experiments for the usual kinds of theorem. docs/adding-claims.md shows each."""

from theory.kit.base import Part, claim, error_of
from theory.kit.laws import LimitLaw, TailBound
from theory.kit.means import Beats, Rate
from theory.kit.shares import Coverage, LevelAndPower

__all__ = [
    "Beats",
    "Coverage",
    "LevelAndPower",
    "LimitLaw",
    "Part",
    "Rate",
    "TailBound",
    "claim",
    "error_of",
]
