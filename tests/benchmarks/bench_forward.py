"""RefinedRCLS and MAVE with d = 2. docs/performance.md has R's times on the same data."""

import pytest

from rcls import MAVE, RefinedRCLS
from simulations import draw_sample
from simulations.models import CATALOGUE
from tests.benchmarks.bench_sliced import peak_megabytes, timed

MODELS = CATALOGUE


@pytest.mark.parametrize("cls", [RefinedRCLS, MAVE])
@pytest.mark.parametrize(("name", "n"), [("li-rational", 400), ("ratio", 3200)])
def test_one_fit(benchmark, ratios, cls, name, n):
    samples = [draw_sample(MODELS[name], n, replicate) for replicate in range(3)]
    seconds = timed(benchmark, lambda: [cls(2).fit(s.X, s.y) for s in samples], 2) / len(samples)
    ratios.append(f"{cls.__name__}, {name}, N = {n:,}: {seconds * 1e3:.0f} ms")


@pytest.mark.parametrize("n", [250_000, 10**6])
def test_many_rows(benchmark, ratios, n):
    sample = draw_sample(MODELS["ratio"], n, 0)
    extra = benchmark.pedantic(
        lambda: peak_megabytes(lambda: RefinedRCLS(2).fit(sample.X, sample.y)), rounds=1
    )
    ratios.append(f"RefinedRCLS, N = {n:,}: {benchmark.stats.stats.min:.1f} s, {extra:.0f} MB")
