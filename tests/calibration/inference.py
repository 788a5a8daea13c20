"""RefinedRCLS's coverage on the benchmark models.

python -m tests.calibration.inference [DRAWS [SEED]]
"""

import sys

from simulations import Runner, Study
from simulations.models.benchmarks import BENCHMARKS
from theory.claims.own.inference import LOADING, REGION, refined

if __name__ == "__main__":
    draws, seed = map(int, [*sys.argv[1:], *["200", "1"][len(sys.argv) - 1 :]])
    frame = Runner(seed).run(Study("cover", BENCHMARKS, [400], draws, {"fit": refined})).frame
    print(frame.groupby("model")[[REGION, LOADING]].mean().round(3).to_string())
