"""The verdict on a measured exponent, and what the shape of the curve says of its cause."""

from dataclasses import dataclass, replace

import numpy as np

from simulations.complexity import MISSED
from simulations.power_law import Halves, PowerLaw, held_fixed, leverage
from simulations.summaries import Estimate
from theory.evidence import EXPONENT_TOLERANCE, Region, at_least, at_most
from theory.verdicts import Verdict, rule

ALPHA = 0.05  # of each interval, so that a verdict does not depend on the other methods
SHAPE_ALPHA = 0.01  # of a bend, which may overrule the exponent
USUAL = -0.5  # in N
EXACT = 1e-10  # an error below it is rounding, and has no exponent
COLLAPSE = 1.25  # curves are one if no two lie further apart than this factor
SHOWN = 0.005  # a smaller difference from the claim is lost in its two decimals
HOPELESS = 10  # the factor by which an interval would have to narrow
FARTHEST = 1000  # times the largest N, beyond which a size is no advice


@dataclass(frozen=True)
class Judgement:
    """`cause` is a word or two for a table, and `remark` the same with its evidence."""

    estimate: Estimate | None
    verdict: Verdict | None = None  # nothing was claimed
    cause: str = ""
    remark: str = ""


def judge_exponent(law: PowerLaw, factor: str, claimed: float | None) -> Judgement:
    """One-sided: the error may be smaller than claimed as the factor grows, or as N does."""
    if not law.has_data:
        found = Judgement(None, Verdict.INCONCLUSIVE, "failures", "too few fits finished")
    elif law.last_errors.max() < EXACT:
        remark = "at the largest N, every error is 0 up to rounding"
        found = Judgement(None, Verdict.HOLDS, "exact", remark)
    elif law.errors.min() < EXACT:
        remark = "only some of its fits are exact, so its errors follow no power; try --target"
        found = Judgement(None, Verdict.INCONCLUSIVE, "partly exact", remark)
    elif not (estimate := law.exponent(factor)):
        found = Judgement(None, Verdict.INCONCLUSIVE, "not separable", _inseparable(law, factor))
    elif claimed is None:
        found = Judgement(estimate)
    else:
        found = _against_claim(law, factor, estimate, claimed)
    if law.failures and law.has_data:
        remark = f"{law.failures:,} of the draws failed, and those may be the hard ones"
        found = Judgement(found.estimate, Verdict.INCONCLUSIVE, "failures", remark)
    return replace(found, verdict=None) if claimed is None else found


def judge_collapse(law: PowerLaw) -> tuple[tuple[float, float, float] | None, Verdict]:
    """The largest ratio between two curves with its interval, and whether they are one curve."""
    gap = law.gap(ALPHA)
    if not gap or law.failures or law.errors.min() < EXACT:
        return gap, Verdict.INCONCLUSIVE
    return gap, rule(gap[1:], at_most(COLLAPSE))


def _inseparable(law: PowerLaw, factor: str) -> str:
    others = held_fixed(law.family, factor)
    if leverage(law.points, factor, []) is None:
        return f"{factor} does not vary"
    tied = [name for name in others if leverage(law.points, factor, [name]) is None] or others
    return f"the design cannot separate {factor} from {' and '.join(tied)}, which move together"


def _against_claim(law: PowerLaw, factor: str, estimate: Estimate, claimed: float) -> Judgement:
    tolerance = EXPONENT_TOLERANCE * abs(claimed or USUAL)
    region, better = at_most(claimed + tolerance), at_most(claimed)
    if _falls_with_n(law, factor):
        region, better = at_least(claimed - tolerance), at_least(claimed)
    has_curves = factor == law.family.abscissa and law.has_rival_curves()
    if has_curves and judge_collapse(law)[1] is not Verdict.HOLDS:
        remark = "without a collapse it depends on the grid, so claim each factor by itself"
        return Judgement(estimate, Verdict.INCONCLUSIVE, "no collapse shown", remark)
    interval = estimate.interval(ALPHA)
    found = Judgement(estimate, rule(interval, region))
    if rule(interval, better) is Verdict.HOLDS and abs(estimate.value - claimed) > SHOWN:
        words = "faster than claimed" if factor == "N" else "better than claimed"
        found = replace(found, cause=words, remark=words)
    if found.verdict is Verdict.INCONCLUSIVE:
        found = replace(found, remark=_what_would_decide(law, factor, estimate, region))
    return _with_shape(law, found, claimed, region) if factor == "N" else found


def _falls_with_n(law: PowerLaw, factor: str) -> bool:
    """Such an abscissa tends to 0, so that a larger exponent is the better one."""
    if factor != law.family.abscissa or "N" not in law.family.mentioned:
        return False
    weights = leverage(law.points, "N", held_fixed(law.family, "N"))
    return weights is not None and weights @ np.log(law.points[factor].to_numpy(float)) < 0


def _what_would_decide(law: PowerLaw, factor: str, estimate: Estimate, region: Region) -> str:
    """An interval narrows as the root of the replicates, and as the range of log N."""
    edge = min(region.low, region.high, key=abs)
    low, high = estimate.interval(ALPHA)
    excess = (high - low) / 2 / max(abs(estimate.value - edge), 1e-9)
    remark = f"its interval includes the limit of {edge:.3g}"
    if excess > HOPELESS:
        return f"{remark}, and the estimate is too near it to decide"
    size = _size_for(law, excess) if factor == "N" else ""
    remedies = [f"{_rounded(len(law.errors) * excess**2)} replicates", size]
    return f"{remark}, and about {' or '.join(filter(None, remedies))} would decide"


def _with_shape(law: PowerLaw, found: Judgement, claimed: float, region: Region) -> Judgement:
    """A claim is about large N, so a curve that bends is judged by where it is heading."""
    assert found.estimate
    halves, slope, last = law.halves(), found.estimate.value, np.median(law.last_errors, axis=0)
    # Where bias and noise add in squares, a slope p falls short of the claim c by bending at the
    # rate 2p(c - p) in log N. A transient bends as much the other way.
    expected = max(2 * slope * (claimed - slope), 0) * (halves.apart if halves else 0)
    if halves and _is_bent(halves.bend, expected):
        found = _bent(law, found, halves, region)
    elif found.verdict is Verdict.VIOLATED:
        found = _unbent(law, found, halves, expected, claimed)
    if found.verdict is Verdict.VIOLATED and last.min() > MISSED:
        remark = (
            f"it still misses a direction, with an error of {last.min():.2g}, and these sizes "
            "cannot tell whether a larger one would find it"
        )
        return replace(found, cause="misses a direction", remark=remark)
    return _unless_one_is_slow(law, found, region) if found.verdict is Verdict.HOLDS else found


def _is_bent(bend: Estimate, expected: float) -> bool:
    """Beyond chance, and by enough to matter: a factor log N bends a curve a little too."""
    low, high = bend.interval(SHAPE_ALPHA)
    return (low > 0 or high < 0) and abs(bend.value) > expected / 4


def _bent(law: PowerLaw, found: Judgement, halves: Halves, region: Region) -> Judgement:
    late = rule(halves.late.interval(ALPHA), region)
    course = f"its exponent goes from {halves.early.value:.2f} to {halves.late.value:.2f}"
    further = f"N = {_rounded(4 * law.points.N.max())}"
    if halves.bend.value > 0 and late is Verdict.VIOLATED:
        if halves.late.interval(ALPHA)[0] > 0:
            return Judgement(
                found.estimate, late, "rising", f"the error turns upwards, as {course}"
            )
        remark = f"the error levels off, as towards a floor, and {course}"
        return Judgement(found.estimate, late, "floor", remark)
    if halves.bend.value > 0 and late is not Verdict.HOLDS:
        remark = f"{course}, and {further} would show whether that is a floor"
        return Judgement(found.estimate, late, "flattening", remark)
    if halves.bend.value < 0 and found.verdict is not Verdict.HOLDS:
        start = f"sizes from N = {_rounded(law.points.N.median())} on"
        advice = "meet the claim" if late is Verdict.HOLDS else f"up to {further} would tell"
        remark = f"it is in a transient, in which {course}, and {start} {advice}"
        return Judgement(found.estimate, Verdict.INCONCLUSIVE, "transient", remark)
    return found


def _unbent(
    law: PowerLaw, found: Judgement, halves: Halves | None, expected: float, claimed: float
) -> Judgement:
    assert found.estimate
    least, most = found.estimate.interval(ALPHA)
    if least > 0:
        return replace(found, cause="rising", remark="the error grows with N")
    if least > EXPONENT_TOLERANCE * claimed and most > EXPONENT_TOLERANCE * claimed / 2:
        remark = f"the error is at a floor of {np.median(law.last_errors):.2g}"
        return replace(found, cause="floor", remark=remark)
    low, high = halves.bend.interval(ALPHA) if halves else (-np.inf, np.inf)
    if -expected < low and high < expected:
        remark = "the rate is slow, with a curve too straight for a floor or a transient"
        return replace(found, cause="slow rate", remark=remark)
    # The bend grows with the range of log N, and its interval narrows with it.
    size = _size_for(law, np.sqrt((high - low) / expected) if halves and expected else 2)
    remark = f"{size or 'more replicates'} would tell a slow rate from a floor or a transient"
    return replace(found, remark=remark)


def _unless_one_is_slow(law: PowerLaw, found: Judgement, region: Region) -> Judgement:
    """An average must hide neither a slow model, nor a share of the draws with gross errors."""
    slopes, titles = law.slopes(), {model.label: model.title for model in law.family.models}
    for label, (typical, mean) in slopes.items():
        for slope, cause, words in (
            (typical, "uneven", "it"),
            (mean, "outliers", "that of the mean"),
        ):
            if rule(slope.interval(ALPHA / len(slopes)), region) is Verdict.VIOLATED:
                remark = f"on {titles[label]} alone, {words} is {slope.value:.2f}"
                return Judgement(found.estimate, Verdict.INCONCLUSIVE, cause, remark)
    return found


def _size_for(law: PowerLaw, stretch: float) -> str:
    """The largest N of a range in log N that is so many times as long, if it is within reach."""
    logs = np.log(law.points.N)
    span = logs.groupby(level="model").agg(np.ptp).max() or np.ptp(logs)
    growth = max(np.exp(min((stretch - 1) * span, 50)), 2)
    return f"N = {_rounded(law.points.N.max() * growth)}" if growth <= FARTHEST else ""


def _rounded(count: float) -> str:
    return f"{float(f'{count:.2g}'):,.0f}"
