"""Numbers, regions and table cells as text."""

import math
from collections import Counter
from numbers import Integral
from typing import Any

from simulations.summaries import Estimate
from theory import Report, Result, Verdict
from theory.evidence import Region
from theory.verdicts import Judged, Outcome


def number(value: float, digits: int = 3) -> str:
    """A value to a few significant digits, with no exponent for large everyday sizes."""
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    return f"{value:,.0f}" if 10**digits - 0.5 <= abs(value) < 1e9 else f"{value + 0.0:.{digits}g}"


def cell(value: Any) -> str:
    """A table entry. An estimate has its Monte Carlo standard error in brackets."""
    if isinstance(value, Estimate):
        error = f" ({number(value.absolute_error, 2)})" if value.standard_error else ""
        return number(value.value) + error
    if isinstance(value, Integral):
        return f"{value:,}"
    return number(value) if isinstance(value, float) else "" if value is None else str(value)


def region(bounds: Region) -> str:
    """A region in signs."""
    if bounds.low == -math.inf:
        return f"≤ {number(bounds.high, 4)}"
    if bounds.high == math.inf:
        return f"≥ {number(bounds.low, 4)}"
    return f"{number(bounds.low, 4)} to {number(bounds.high, 4)}"


def interval(judged: Judged) -> str:
    """The interval of a finding, or nothing where no chance or quadrature is involved."""
    low, high = judged.interval
    return "" if low == high else f"[{number(low)}, {number(high)}]"


def headline(outcome: Outcome) -> str:
    """The finding that decided an outcome or, if all hold, the one nearest to its edge."""

    def room(judged: Judged) -> float:
        (low, high), bounds = judged.interval, judged.finding.region
        return min(low - bounds.low, bounds.high - high) / max(high - low, 1e-12)

    deciding = [judged for judged in outcome.findings if judged.verdict == outcome.verdict]
    if not deciding:
        return ""
    judged = min(deciding, key=room)
    measured = f"{number(judged.finding.estimate.value, 4)} {interval(judged)}".strip()
    return f"{judged.finding.quantity}: {measured}; region {region(judged.finding.region)}"


def verdict_label(result: Result) -> str:
    """The verdict, marked where a violation is the expected one."""
    expected = result.verdict == result.expected == Verdict.VIOLATED
    return f"{result.verdict} (expected)" if expected else str(result.verdict)


def tally(report: Report) -> str:
    """How many results have each verdict."""
    counts = Counter(map(verdict_label, report))
    parts = ", ".join(f"{count} {label}" for label, count in counts.most_common())
    endings = {0: "All as expected.", 3: "Nothing is wrong, but not all is decided."}
    return f"{parts}. {endings.get(report.exit_status, 'Something is wrong.')}"
