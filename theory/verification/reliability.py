"""Rare gross errors, which a typical error does not show."""

import numpy as np

from simulations.summaries import proportion
from theory.evidence import Evidence, Finding, at_most
from theory.verification.check import EstimatorCheck, described
from theory.verification.look import EstimatorLook, affordable_families, clear_size

FITS = 1400  # the fewest that show a share below 1% when none goes wrong
GROSS = 0.5  # a sine, which must also be five times the median


def _rarely_wrong(look: EstimatorLook) -> Evidence:
    sizes = {model: clear_size(look, model) for model in affordable_families(look) if model.d <= 2}
    first, *others = sorted(sizes, key=sizes.__getitem__) or affordable_families(look)
    findings = []
    for model in [first, *(one for one in others if sizes[one] <= 1000)]:
        n = clear_size(look, model)
        sines = look.sines("plain", model, n, FITS)
        is_gross = sines > max(GROSS, 5 * np.median(sines))
        where = {"model": model.name, "N": n, "replicate": int(sines.argmax())}
        label = f"the share of gross errors on {described(model.name, 'plain', n)}"
        findings.append(Finding(label, proportion(is_gross), at_most(0.01), where=where))
    return Evidence(findings)


CHECKS = [
    EstimatorCheck(
        "reliability",
        "It goes badly wrong on fewer than one data set in a hundred",
        _rarely_wrong,
        symptom="Now and then it misses an index space that it usually finds.",
        causes="a local optimum, an iteration that stops early, a nearly empty slice, or a branch "
        "that few data sets take.",
        fits=900,
    )
]
