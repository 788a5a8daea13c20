"""The level of every test on every design, and RefinedRCLS's coverage on the benchmark models.

python -m tests.calibration.inference [DRAWS [SEED]]
"""

import sys
from functools import partial

import pandas as pd

from rcls import SAVE, SIR
from simulations import Runner, Study
from simulations.models.benchmarks import BENCHMARKS
from theory.claims.own import inference as ours

if __name__ == "__main__":
    pd.set_option("display.width", 200, "display.max_columns", 20)
    draws, seed = map(int, [*sys.argv[1:], *["300", "1"][len(sys.argv) - 1 :]])
    runner, columns = Runner(seed), [ours.DIMENSION, ours.COLUMN]
    methods = {
        "SIR": partial(ours.large_sample, SIR()),
        "SIR, classical": partial(ours.large_sample, SIR(), classical=True),
        "SAVE, classical": partial(ours.large_sample, SAVE(), classical=True),
        "pHd, permuted for d": ours.permuted_dimension,
        "pHd, permuted for a column": ours.permuted_column,
        "RefinedRCLS, residuals": ours.residuals,
        "RefinedRCLS, score": ours.refined,
    }
    frame = runner.run(Study("levels", ours.DESIGNS, [400], draws, methods)).frame
    rejected = (frame[columns] <= 0.05).where(frame[columns].notna()).astype(float)
    print(rejected.groupby([frame.method, frame.model]).mean().round(3), flush=True)
    frame = runner.run(Study("cover", BENCHMARKS, [400, 1600], draws, {"fit": ours.refined})).frame
    print(frame.groupby(["model", "N"])[[ours.REGION, ours.LOADING]].mean().unstack().round(3))
