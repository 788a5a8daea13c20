"""Whether `verify` passes every right estimator of the gallery, on any seed.

python -m tests.calibration.right [SEED]
"""

import sys

from tests import gallery
from theory import verify

NAMES = "sir phd cumulative_means unwhitened_rcls bagged_sir polynomial_gradients Save"

if __name__ == "__main__":
    for name in NAMES.split():
        report = verify(getattr(gallery, name), max_n=8000, seed=int([*sys.argv, 0][1]))
        print(
            name, [(r.id, r.message) for r in report if not r.as_expected] or "passes", flush=True
        )
