"""How often `select_dimension` is right, on the smooth links and on pure noise, at N = 25,600.

python -m tests.calibration.dimension [DRAWS [ESTIMATOR]]
"""

import sys
from collections import Counter
from dataclasses import replace

from rcls import select_dimension
from simulations import Runner, Study
from simulations.models import SMOOTH_LINKS, ball_model
from simulations.user.estimators import BUILT_IN

if __name__ == "__main__":
    draws = int(sys.argv[1]) if len(sys.argv) > 1 else 50
    estimator = BUILT_IN[sys.argv[2] if len(sys.argv) > 2 else "rcls"]
    noise = replace(ball_model("ratio"), name="independent", link=lambda z: 0 * z[:, 0])
    models = [*map(ball_model, SMOOTH_LINKS), noise]

    def chosen(sample):
        return {
            "d": select_dimension(estimator, sample.X, sample.y, random_state=sample.seed).dimension
        }

    results = Runner().run(Study("dimension", models, [25_600], draws, {"select": chosen}))
    for model in models:
        counts = Counter(results.values("d", model=model).ravel().astype(int).tolist())
        print(f"{model.name}: true d = {model.d * (model is not noise)}, chosen {dict(counts)}")
