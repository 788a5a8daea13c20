"""How often the permutation test rejects the true d on normal X, at a nominal 5%.

python -m tests.calibration.permutations [DRAWS]
"""

import sys

import numpy as np

from rcls.inference.data import WhiteData
from rcls.inference.hypotheses import best_directions
from rcls.inference.resampling import dimension_draws
from simulations import Runner, Study
from simulations.models import CATALOGUE
from simulations.models.families import FAMILIES
from simulations.user.estimators import BUILT_IN

ESTIMATORS = ["rcls", "fused-rcls", "sirii", "dr", "phd", "iht", "cume", "scr"]
MODELS = [*map(FAMILIES.get, ["monotone-1", "monotone-2", "mixed-2"]), CATALOGUE["li-rational"]]


def rejections(sample):
    data, d = WhiteData.of(sample.X, sample.y), len(sample.basis)
    kept, rng, found = best_directions(data, d), np.random.default_rng(sample.seed), {}
    for name in ESTIMATORS:
        observed, draws = dimension_draws(BUILT_IN[name], data, d, rng, kept)
        found[name] = all(next(draws) < observed for _ in range(19))
    return found


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 400
    study = Study("permutations", MODELS, [400], count, {"tests": rejections})
    print(Runner().run(study).frame.groupby("model")[ESTIMATORS].mean().round(3))
