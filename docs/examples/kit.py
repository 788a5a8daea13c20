import numpy as np
from scipy import stats

from rcls import SIR, dimension_test
from theory.kit import Beats, Coverage, LevelAndPower, LimitLaw, Rate, TailBound, claim, error_of


def remaining_eigenvalues(sample):
    return len(sample.y) * SIR(n_slices=5).fit(sample.X, sample.y).eigenvalues_[1:].sum()


LIMIT = claim(
    "li.chi-squared",
    "N times the sum of SIR's remaining eigenvalues is χ² (Li, 1991)",
    r"N\sum_{j>d}\hat\lambda_j\ \to\ \chi^2_{(D-d)(J-d-1)}",
    LimitLaw(remaining_eigenvalues, "linear", 500, stats.chi2((5 - 1) * (5 - 1 - 1)), 0.08),
    control=("X breaks the linearity condition.", {"model": "bent"}),
    assumptions="X is normal.",
)

RATE = claim(
    "sir.in-d",
    "The error of SIR grows at most as the root of D",
    r"\|\hat P-P\|_F=O(\sqrt{D/N})",
    Rate(error_of("sir"), "linear", "D", [20, 80], exponent=0.5, n=2000),
    control=("SAVE, which estimates D² numbers in each slice.", {"statistic": error_of("save")}),
)

BEATS = claim(
    "rcls.beats-sir",
    "RCLS beats SIR on a link that bends",
    r"\mathrm{error(RCLS)}\leq\mathrm{error(SIR)}",
    Beats(error_of("rcls[n_slices=10]"), error_of("sir"), "sincos", n=4000),
    control=("pHd in place of RCLS.", {"statistic": error_of("phd")}),
)


def scaled_mean(sample):
    return np.sqrt(len(sample.y)) * abs(sample.X[:, 0].mean())


TAIL = claim(
    "mean.tail",
    "The mean of a column has a sub-Gaussian tail",
    r"P(\sqrt{N}\,|\bar X_1|>t)\leq2\exp(-t^2/2)",
    TailBound(scaled_mean, "linear", 50, lambda t: 2 * np.exp(-(t**2) / 2), [1.5, 2, 3]),
    control=("X has heavy tails.", {"model": "linear[design=t(3)]"}),
)


def pvalue(sample):
    return dimension_test(SIR(), sample.X, sample.y, classical=True).pvalues[1]


LEVEL = claim(
    "li.test",
    "Li's test of d = 1 keeps its level, and finds a second direction",
    r"P(p\leq0.05\,|\,d=1)\leq0.1,\quad P(p\leq0.05\,|\,d=2)\geq0.5",
    LevelAndPower(pvalue, nulls="linear", alternatives="li-rational", n=400),
    control=("X breaks the linearity condition.", {"nulls": "bent"}),
)


def covers_zero(sample):
    low, high = stats.pearsonr(sample.X[:, -1], sample.y).confidence_interval(0.95)
    return low <= 0 <= high


COVERAGE = claim(
    "fisher.interval",
    "Fisher's interval covers the correlation of y with an idle column",
    r"0.9\leq P(0\in\mathrm{interval})\leq0.99",
    Coverage(covers_zero, "linear", n=100),
    control=("Heavy tails tie the spread of the two.", {"models": "linear[design=t(3)]"}),
)

CLAIMS = [LIMIT, RATE, BEATS, TAIL, LEVEL, COVERAGE]
