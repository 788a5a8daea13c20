from functools import partial

import numpy as np

from simulations import Gaussian, Model
from theory import Claim, Control
from theory.evidence import Series, rates

SIZES = (200, 1600, 12800)
CUBIC = Model("cubic", Gaussian(8), 1, lambda z: z[:, 0] ** 3, sigma=1.0)
EVEN = Model("even", Gaussian(8), 1, lambda z: z[:, 0] ** 2, sigma=1.0)


def least_squares(sample):
    slope = np.linalg.lstsq(sample.X - sample.X.mean(axis=0), sample.y)[0]
    return {"error": sample.error(slope)}


def converges(model, look):
    results = look.simulate("brillinger", [model], SIZES, 50, {"ols": least_squares})
    return rates([Series(model.name, SIZES, results.values("error"), -0.5)])


CLAIM = Claim(
    id="brillinger.least-squares",
    title="Least squares finds a single index whatever the link",
    covers=["Brillinger's theorem"],
    statement=[r"\|\hat P-P\|_F=O(N^{-1/2})"],
    assumptions="X is Gaussian, and Y is correlated with the index.",
    experiment="A cubic link in eight dimensions.",
    run=partial(converges, CUBIC),
    control=Control(
        "An even link, which is uncorrelated with the index.", partial(converges, EVEN)
    ),
)
