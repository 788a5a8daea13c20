"""How often `select_dimension` is right.

python -m tests.calibration.dimension [DRAWS [ESTIMATOR ...]]
"""

import sys
from collections import Counter
from dataclasses import replace
from functools import partial

from rcls import select_dimension
from simulations import Runner, Study
from simulations.models import SMOOTH_LINKS, ball_model
from simulations.models.benchmarks import BENCHMARKS
from simulations.user.estimators import BUILT_IN


def chosen(estimator, sample):
    return {
        "d": select_dimension(estimator, sample.X, sample.y, random_state=sample.seed).dimension
    }


if __name__ == "__main__":
    draws = int(sys.argv[1]) if len(sys.argv) > 1 else 20
    methods = {name: partial(chosen, BUILT_IN[name]) for name in sys.argv[2:] or ["rcls"]}
    noise = replace(ball_model("ratio"), name="independent", link=lambda z: 0 * z[:, 0])
    for models, n in [([*map(ball_model, SMOOTH_LINKS), noise], 6400), (BENCHMARKS, 400)]:
        results = Runner().run(Study("dimension", models, [n], draws, methods))
        for model in models:
            counts = {
                name: dict(Counter(results.values("d", name, model).ravel().astype(int).tolist()))
                for name in methods
            }
            print(f"{model.name}, N = {n}, true d = {model.d * (model is not noise)}: {counts}")
