"""What a study of many cheap fits spends beyond drawing and fitting."""

import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

PROGRAMS = {
    "real": [Path(sys.executable).with_name("rcls")],
    "idle": [sys.executable, "-m", "tests.benchmarks.idle_study"],
}


@pytest.mark.parametrize(("kind", "fits"), [("real", 10**5), ("idle", 10**5), ("idle", 10**6)])
def test_many_fits(benchmark, ratios, tmp_path, kind, fits):
    options = f"study sir --model linear --replicates {fits} --jobs 1 --out".split()

    def run():
        # Sampled, since the kernel's own peak starts from that of this process.
        process = psutil.Popen([*PROGRAMS[kind], *options, tmp_path], stdout=subprocess.DEVNULL)
        peak = 0
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
        assert process.returncode == 0
        return peak / 1e6

    megabytes = benchmark.pedantic(run, rounds=1)
    ratios.append(f"{fits:,} {kind} fits: {benchmark.stats.stats.min:.0f} s, {megabytes:.0f} MB")
