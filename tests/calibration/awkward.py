"""RefinedRCLS's coverage, level, error and predictions on awkward single-index data.

python -m tests.calibration.awkward [DRAWS [SEED [CASE...]]]
"""

import sys
import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import special
from sklearn.linear_model import LinearRegression

from rcls import RCLS, RefinedRCLS, subspace_distance
from rcls.inference.hypotheses import column_tests

A, N = np.array([2, -2, 1, 0, 0, 0]) / 3, 500
RESPONSES = {
    "rare events": lambda z, e, rng: rng.random(len(z)) < special.expit(1.5 * z - 4.4),
    "zero-inflated": lambda z, e, rng: (
        rng.poisson(np.exp(1 + 0.7 * z)) * (rng.random(len(z)) < 0.3)
    ),
    "jump": lambda z, e, rng: (z > 0) + e / 10,
    "lognormal": lambda z, e, rng: np.exp(2 * z + e),
    "faint": lambda z, e, rng: z / 5 + e,
    "noise": lambda z, e, rng: e,
    # The method was made on those. Of these, the three of few values, and the last, led to changes.
    "line": lambda z, e, rng: z + e,
    "proportions": lambda z, e, rng: rng.binomial(8, special.expit(z + 1)) / 8,
    "censored times": lambda z, e, rng: np.minimum(rng.exponential(np.exp(z / 2)), 1.5),
    "heaped": lambda z, e, rng: np.where(rng.random(len(z)) < 0.5, np.round(z + e), z + e),
    "cauchy": lambda z, e, rng: z + rng.standard_cauchy(len(z)),
    "two regimes": lambda z, e, rng: np.where(rng.random(len(z)) < special.expit(2 * z), 4, 0) + e,
    "rounded": lambda z, e, rng: np.round(z),
    "small counts": lambda z, e, rng: rng.poisson(np.exp(z / 2 - 1)),
    "staircase": lambda z, e, rng: np.floor(z) + e / 5,
    "growing noise": lambda z, e, rng: z + (0.3 + abs(z) / 2) * e,
    # These led to none.
    "five grades": lambda z, e, rng: np.digitize(z + rng.logistic(size=len(z)), [-2, -0.5, 1, 3]),
    "overdispersed counts": lambda z, e, rng: rng.negative_binomial(1, special.expit(0.5 - z / 2)),
    "floor and ceiling": lambda z, e, rng: np.clip(z + e, -0.8, 1),
    "signed amounts": lambda z, e, rng: np.sign(z + e) * rng.gamma(2, size=len(z)),
    "waiting days": lambda z, e, rng: rng.geometric(special.expit(-1.5 + z / 2)),
    "percent ranks": lambda z, e, rng: np.ceil(100 * special.ndtr(0.6 * z + 0.8 * e)),
    "threshold dose": lambda z, e, rng: np.maximum(z - 0.5, 0) * 2 + rng.laplace(size=len(z)) / 2,
    "mislabelled": lambda z, e, rng: (z > 0.3) ^ (rng.random(len(z)) < 0.1),
    "exponential": lambda z, e, rng: np.exp(z) + e / 3,
    "threshold": lambda z, e, rng: z / 2 + (z > 0) + e / 2,
    "waves": lambda z, e, rng: z + np.sin(5 * z) + e / 3,
}
DESIGNS = {
    "normal": lambda X, rng: X,
    "dummies": lambda X, rng: 2.5 * np.greater(X, [0, 0.5, 1, 0, 1, 1.5]),
    "counts": lambda X, rng: rng.poisson(np.exp(X / 2)) - 1.0,
    "clusters": lambda X, rng: X / 2 + rng.choice([-1, 0, 2], (len(X), 1)) * [1, 0, 1, 1, -1, 0],
    "skewed": lambda X, rng: np.exp(X) / 2,
    "mostly zeros": lambda X, rng: np.exp(X) * (rng.random(X.shape) < 0.15),
    "rare amounts": lambda X, rng: np.where(
        [1, 0, 0, 1, 0, 0], np.exp(2 + X) * (rng.random(X.shape) < 0.03), X
    ),
    "survey": lambda X, rng: np.digitize(X + rng.normal(size=(len(X), 1)), [-1, 0, 1]) - 1.5,
    "heavy tails": lambda X, rng: X / np.sqrt(rng.chisquare(3, (len(X), 1))),
    "shares": lambda X, rng: 8 * special.softmax(np.c_[X, np.zeros(len(X))], axis=1)[:, :-1] - 1,
    # An idle column follows the link. The grade and the size led to no change.
    "with a curve": lambda X, rng: X + np.outer(np.exp(X @ A), [0, 0, 0, 3, 0, 0]),
    "with a jump": lambda X, rng: X + np.outer(np.sign(X @ A), [0, 0, 0, 2, 0, 0]),
    "with a treatment": lambda X, rng: np.where(
        [0, 0, 0, 1, 0, 0], 1.3 * np.sign(X @ A)[:, None] > X, X
    ),
    "with a grade": lambda X, rng: X + np.outer(np.round(X @ A), [0, 0, 0, 3, 0, 0]),
    "with a size": lambda X, rng: X + np.outer(np.abs(X @ A), [0, 0, 0, 3, 0, 0]),
    "with waves": lambda X, rng: X + np.outer(np.sin(5 * X @ A), [0, 0, 0, 2, 0, 0]),
}
CASES = [f"{name}/normal" for name in RESPONSES if name not in ("line", "growing noise")]
CASES += [f"line/{name}" for name in ("dummies", "counts", "clusters", "skewed", "rare amounts")]
CASES += ["proportions/clusters", "rare events/counts", "small counts/dummies"]
CASES += ["growing noise/mostly zeros", "five grades/survey"]
CASES += ["threshold dose/heavy tails", "percent ranks/shares"]
CASES += ["exponential/with a curve", "jump/with a jump", "waves/with waves"]
CASES += ["threshold/with a treatment"]
CASES += ["staircase/with a grade", "overdispersed counts/with a size", "mislabelled/with a jump"]


def draw(case, rng, n=N):
    response, design = case.split("/")
    X = DESIGNS[design](rng.normal(size=(n, len(A))), rng)
    return X, RESPONSES[response](X @ A, rng.normal(size=n), rng).astype(float)


def measure(case, seed, replicate):
    warnings.simplefilter("ignore")
    rng = np.random.default_rng([seed, replicate])
    idle = 3 if "/with " in case else 3 + replicate % 3
    (X, y), fresh = draw(case, rng), draw(case, rng, 2000)
    fit = RefinedRCLS().fit(X, y)
    return {
        "covered": fit.confidence_region().contains(A),
        "idle rejected": column_tests(fit, slice(idle, idle + 1))[1][0] <= 0.05,
        "error": subspace_distance(fit.components_, A),
        "of RCLS": subspace_distance(RCLS().fit(X, y).components_, A),
        "R²": fit.score(*fresh),
        "of least squares": LinearRegression().fit(X, y).score(*fresh),
    }


if __name__ == "__main__":
    draws, seed = map(int, [*sys.argv[1:3], *["500", "1"][len(sys.argv) - 1 :]])
    for case in sys.argv[3:] or CASES:
        rows = Parallel(-1)(delayed(measure)(case, seed, replicate) for replicate in range(draws))
        means = pd.DataFrame(rows).mean()
        print(f"{case:22}", *(f"{name} {value:.3f} " for name, value in means.items()), flush=True)
