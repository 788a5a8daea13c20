"""`rcls study` with no time spent on drawing or fitting, so that only its own cost is left."""

from unittest.mock import patch

import numpy as np

from reports.cli import main
from simulations import draw_sample

if __name__ == "__main__":
    sample, rng = draw_sample("linear", 400, 0), np.random.default_rng(0)
    with (
        patch("simulations.execution.worker.draw_sample", lambda *_: sample),
        patch(
            "simulations.user.estimators.Estimator.__call__",
            lambda *_: rng.random(sample.basis.shape),
        ),
    ):
        main()
