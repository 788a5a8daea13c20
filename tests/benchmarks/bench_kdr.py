"""KDR beside the method of the slides, and at large n."""

import time
from dataclasses import replace

import pytest

from rcls import KDR
from rcls._engine.whitening import whiten_rows
from rcls.kdr.kernels import response_factor
from simulations import Gaussian, draw_sample
from simulations.models.families import FAMILIES
from simulations.models.kdr_slides import model_c
from tests.benchmarks.bench_sliced import peak_megabytes, timed
from tests.dense_kdr import dense_kdr, steepest_descent

MODELS = [model_c(0), *(replace(FAMILIES[f"saddle-{d}"], design=Gaussian(10)) for d in (2, 3))]


@pytest.mark.parametrize("model", MODELS, ids=lambda model: f"d={model.d}")
def test_against_the_slides(benchmark, ratios, model):
    sample = draw_sample(model, 500, 0)
    order, fit = sample.y.argsort(), KDR(model.d)
    seconds = timed(benchmark, lambda: fit.fit(sample.X, sample.y), 10)
    Z, whitening = whiten_rows(sample.X[order])
    F = response_factor(sample.y[order, None], False)
    problem = Z, F.T @ F, fit.width_x_, fit.epsilon_
    start = time.perf_counter()
    dense = steepest_descent(*problem, model.d)
    speed = (time.perf_counter() - start) / seconds
    ours = dense_kdr(*problem, whitening.inverse @ fit.components_.T)[0]
    ratios.append(
        f"KDR, n = 500, d = {model.d}: {seconds * 1e3:.0f} ms, {speed:.0f} times faster than the "
        f"slides; objective ÷ theirs {ours / dense:.7f}"
    )


@pytest.mark.parametrize("model", MODELS, ids=lambda model: f"d={model.d}")
def test_large(benchmark, ratios, model):
    sample, fit = draw_sample(model, 50_000, 0), KDR(model.d)
    extra = benchmark.pedantic(
        lambda: peak_megabytes(lambda: fit.fit(sample.X, sample.y)), rounds=1
    )
    ratios.append(
        f"KDR, n = 50,000, d = {model.d}: {benchmark.stats.stats.min:.1f} s, {extra:.0f} MB, "
        f"rank {fit.rank_}"
    )
