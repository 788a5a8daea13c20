"""The bound √(s log D / N) as three rates, which a claim and `verify --sparse` share."""

import math
from dataclasses import replace

import numpy as np

from rcls.subspace import Array
from simulations.models.factors import vary
from simulations.models.model import Model
from theory.evidence import at_most
from theory.kit import All, At, Part, Rate
from theory.kit.draws import ERROR_OF_THE_METHOD, Choice, Chosen

# The ends of three paths, all with D > N. Along the last, s/N stays as it is. Along the second,
# √D/N does, since the slice means of idle columns drown Lasso-SIR's eigenvector unless it is small.
FACTORS = "s", "D", "N"
PATHS = {
    "N": [(6, 1200, 125), (6, 1200, 1000)],
    "D": [(6, 300, 250), (6, 2400, 700)],
    "s": [(6, 1200, 250), (24, 1200, 1000)],
}
# Half way, on a log scale, from the 1.3 of a plain lasso to the 2 of a factor √s too many.
GROWTH = 1.6
FINEST = 0.005  # of the bound. Less counts as this, so that one exact draw cannot rule a mean.


def _over_the_bound(errors: Array, at: At) -> Array:
    s, D = at.model.parameters["s"], at.model.dimension
    return np.maximum(errors / math.sqrt(s * math.log(D) / at.n), FINEST)


def keeps_pace(model: Model, error: Part = ERROR_OF_THE_METHOD) -> All:
    """The error over its bound grows by at most `GROWTH` along each path. It may fall."""
    ratio = replace(error, label="error ÷ √(s log D / N)", then=_over_the_bound)
    return All([_along(factor, model, ratio) for factor in PATHS])


def _along(factor: str, model: Model, ratio: Part) -> Rate:
    ends = [At(vary(model, {"D": D, "s": s}), n) for s, D, n in PATHS[factor]]
    models = ends[0].model if factor == "N" else Chosen(lambda look: Choice(ends))
    first, last = (end[FACTORS.index(factor)] for end in PATHS[factor])
    region = at_most(math.log(GROWTH) / math.log(last / first))
    return Rate(
        ratio, models, factor, (first, last), None, region=region, replicates=(12, 24), explosion=1
    )
