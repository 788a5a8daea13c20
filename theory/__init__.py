"""Claims, the verdict rule, and the verification of estimators."""

from theory.checking import check
from theory.claim import Claim, Control, Report, Result
from theory.verdicts import Verdict
from theory.verification import verify

__all__ = ["Claim", "Control", "Report", "Result", "Verdict", "check", "verify"]
