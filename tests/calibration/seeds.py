"""Run every claim on many seeds, and list the unexpected verdicts.

python -m tests.calibration.seeds FIRST COUNT [PATTERN...]
"""

import sys
from collections import Counter

from theory import check
from theory.verdicts import LOOKS

if __name__ == "__main__":
    first, count = map(int, sys.argv[1:3])
    surprises, close_calls = 0, Counter()
    for seed in range(first, first + count):
        report = check(*sys.argv[3:], seed=seed)
        unexpected = [
            f"{result.id} {result.verdict}" for result in report if not result.as_expected
        ]
        surprises += len(unexpected)
        run = (result for result in report if result.control)
        close_calls.update(r.id for r in run if len(LOOKS) in (r.outcome.looks, r.control.looks))
        print(f"seed {seed}: {len(report)} claims, unexpected: {unexpected}", flush=True)
    print(f"{surprises} unexpected verdicts. Needed the last look: {dict(close_calls)}")
    sys.exit(surprises > 0)
