"""What a study of many cheap fits spends beyond drawing and fitting."""

import resource
import subprocess
import sys
import time
from pathlib import Path

import pytest

from rcls import SIR
from simulations import draw_sample
from simulations.models import LINEAR


@pytest.mark.parametrize("fits", [10**4, 10**5])
def test_overhead(benchmark, ratios, tmp_path, fits):
    start = time.perf_counter()
    for replicate in range(5000):
        sample = draw_sample(LINEAR, 400, replicate)
        SIR().fit(sample.X, sample.y)
    needed = (time.perf_counter() - start) * fits / 5000
    options = f"study sir --model linear --replicates {fits} --jobs 1 --out {tmp_path}/run"
    command = [Path(sys.executable).with_name("rcls"), *options.split()]
    benchmark.pedantic(lambda: subprocess.run(command, check=True, capture_output=True), rounds=1)
    seconds, peak = (
        benchmark.stats.stats.min,
        resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss,
    )
    ratios.append(
        f"{fits:,} fits: {seconds:.0f} s, {1 - needed / seconds:.0%} outside them, "
        f"{peak / 1e3:.0f} MB"
    )
