"""What a study of many cheap fits spends beyond drawing and fitting."""

import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from rcls import SIR
from simulations import draw_sample
from simulations.models import LINEAR


def run_study(benchmark, program, fits, folder):
    """Its seconds and peak megabytes."""
    options = f"study sir --model linear --replicates {fits} --jobs 1 --out".split()

    def run():
        # Sampled, since the kernel's own peak starts from that of this process.
        process, peak = psutil.Popen([*program, *options, folder], stdout=subprocess.DEVNULL), 0
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
        assert process.returncode == 0
        return peak / 1e6

    megabytes = benchmark.pedantic(run, rounds=1)
    return benchmark.stats.stats.min, megabytes


def test_overhead(benchmark, ratios, tmp_path):
    start, fits = time.perf_counter(), 10**5
    for replicate in range(5000):
        sample = draw_sample(LINEAR, 400, replicate)
        SIR().fit(sample.X, sample.y)
    needed = (time.perf_counter() - start) * fits / 5000
    seconds, _ = run_study(benchmark, [Path(sys.executable).with_name("rcls")], fits, tmp_path)
    ratios.append(f"{fits:,} fits: {seconds:.0f} s, {1 - needed / seconds:.0%} outside them")


@pytest.mark.parametrize("fits", [10**5, 10**6])
def test_growth(benchmark, ratios, tmp_path, fits):
    program = [sys.executable, "-m", "tests.benchmarks.idle_study"]
    seconds, megabytes = run_study(benchmark, program, fits, tmp_path)
    ratios.append(f"{fits:,} idle fits: {seconds:.0f} s, {megabytes:.0f} MB")
