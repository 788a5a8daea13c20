"""What a study of many cheap fits spends beyond drawing and fitting."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from rcls import SIR
from simulations import draw_sample
from simulations.models import LINEAR


def run_study(benchmark, program, fits, folder):
    """Its seconds and peak megabytes."""
    options = f"study sir --model linear --replicates {fits} --jobs 1 --out".split()

    def run():
        process = subprocess.Popen([*program, *options, folder], stdout=subprocess.DEVNULL)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        assert process.returncode == 0
        return usage.ru_maxrss / 1e3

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
