"""The checks that any estimator of the index space should pass."""

from theory.verification.running import CHECKS, draw, fit, verify

__all__ = ["CHECKS", "draw", "fit", "verify"]
