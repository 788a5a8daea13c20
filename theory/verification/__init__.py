"""The checks that any estimator of the index space should pass."""

from theory.verification.catalogue import CHECKS
from theory.verification.running import draw, fit, verify

__all__ = ["CHECKS", "draw", "fit", "verify"]
