"""The checks that any estimator of the index space should pass."""

from theory.verification.catalogue import CHECKS
from theory.verification.running import draw, verify
from theory.verification.smallest import fit, load

__all__ = ["CHECKS", "draw", "fit", "load", "verify"]
