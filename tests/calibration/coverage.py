"""The verdict rule on synthetic errors of known slope, with its sequential looks.

python -m tests.calibration.coverage [TRIALS]
"""

import sys
from collections import Counter

import numpy as np
from joblib import Parallel, delayed

from simulations import Runner
from simulations.study import generator
from simulations.summaries import correlation, fit_rate
from theory.evidence import Evidence, Finding, at_most
from theory.verdicts import LOOKS, Look, decide

SIZES, REPLICATES, EDGE = np.array([1000, 4000, 16000, 64000]), 40, -0.4
SLOPES = (-0.5, -0.45, -0.41, -0.4, -0.39, -0.35, -0.3)


def chi(rng, shape):
    return np.sqrt(rng.chisquare(4, shape))


def pareto(rng, shape):
    return chi(rng, shape) * (1 + rng.pareto(1.5, shape))


def explosions(rng, shape):
    """One fit in twenty is thirty times worse, at the smallest N only, which skews the slope."""
    factor = np.ones(shape)
    factor[:, 0] = np.where(rng.random(shape[0]) < 0.05, 30, 1) / 30**0.05
    return chi(rng, shape) * factor


NOISES = {"chi": chi, "pareto": pareto, "explosions": explosions}


def trial(noise, slope, alpha, rng):
    """The verdict, and whether the interval covered the slope at every look that was taken."""
    errors = NOISES[noise](rng, (REPLICATES * LOOKS[-1], len(SIZES))) * SIZES**slope
    covered = []

    def experiment(look):
        estimate = fit_rate(SIZES, errors[: REPLICATES * look.effort])
        low, high = estimate.interval(alpha / len(LOOKS))
        covered.append(low <= slope <= high)
        return Evidence([Finding("slope", estimate, at_most(EDGE))])

    return decide(experiment, Look(Runner(jobs=1)), alpha).verdict, all(covered)


def tally(noise, slope, alpha, trials):
    rng = generator(0, f"{noise} {slope} {alpha}")
    verdicts, covered = zip(*(trial(noise, slope, alpha, rng) for _ in range(trials)), strict=True)
    return Counter(verdicts), np.mean(covered)


def correlation_coverage(noise, angle, alpha, trials):
    """For 20 replicates of two curves at seven points, whose true correlation is cos(angle)."""
    rng, x = generator(0, f"{noise} {angle} {alpha}"), np.linspace(-1, 1, 7)
    line, bow = (v / np.linalg.norm(v) for v in (x, x**2 - np.mean(x**2)))
    truth, hits = np.array([line, np.cos(angle) * line + np.sin(angle) * bow])[:, None], 0
    for _ in range(trials):
        draws = (
            rng.exponential(size=(2, 20, 7)) if noise == "skewed" else rng.normal(size=(2, 20, 7))
        )
        low, high = correlation(*(truth + (0.05 if noise == "slight" else 0.4) * draws)).interval(
            alpha
        )
        hits += low <= np.cos(angle) <= high
    return hits / trials


if __name__ == "__main__":
    from theory.claims import CLAIMS
    from theory.verdicts import ERROR_BUDGET

    trials = int(sys.argv[1]) if len(sys.argv) > 1 else 2000
    # Misses at a claim's own share of the budget are too rare to count, hence the looser levels.
    share = ERROR_BUDGET / len(CLAIMS) / 2
    cases = [(noise, slope, share, trials) for noise in NOISES for slope in SLOPES]
    cases += [(noise, EDGE, alpha, 10 * trials) for noise in NOISES for alpha in (0.05, 0.001)]
    print("| Errors | Slope | α | Trials | Coverage | holds | inconclusive | violated |")
    for case, (verdicts, coverage) in zip(
        cases, Parallel(-1)(delayed(tally)(*c) for c in cases), strict=True
    ):
        shares = " | ".join(
            f"{verdicts[v] / case[3]:.4f}" for v in ("holds", "inconclusive", "violated")
        )
        print(f"| {case[0]} | {case[1]} | {case[2]:.2g} | {case[3]} | {coverage:.4f} | {shares} |")
    for noise in ("slight", "large", "skewed"):
        shares = [correlation_coverage(noise, a, 0.05, trials) for a in (0.02, 0.3, 0.8, 1.2, 1.57)]
        print(f"Coverage of a 95% interval of a correlation, {noise} noise: {shares}")
