"""The sliced estimators on `ratio` at N = 80,000, D = 20. Ratios compare the best of many runs."""

import timeit
import tracemalloc

import numpy as np
import pytest
from statsmodels.regression.dimred import SlicedInverseReg

from rcls import RCLS, SIR, FusedRCLS, fit_path
from rcls._engine.tuning import FINE_COUNTS
from rcls.reference import algorithm_1
from simulations import Runner, Study, draw_sample
from simulations.models import ball_model
from simulations.models.families import FAMILIES
from simulations.user.estimators import as_estimator
from tests.rcls.test_variants import Enriched, Huber, Ridge

SAMPLE = draw_sample(ball_model("ratio"), 80_000, 0)
X, y, PATH = SAMPLE.X, SAMPLE.y, range(2, 101)


def best(function, repeat=15):
    return min(timeit.repeat(function, number=1, repeat=repeat))


def timed(benchmark, function, rounds=30):
    benchmark.pedantic(function, rounds=rounds, warmup_rounds=1)
    return benchmark.stats.stats.min


def peak_megabytes(function):
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


@pytest.fixture(scope="module")
def literal_seconds():
    return best(lambda: [algorithm_1(X, y, 2, J) for J in PATH], 3)


@pytest.mark.parametrize("name", ["rcls", "algorithm-1"])
def test_path(benchmark, ratios, literal_seconds, name):
    estimator = as_estimator(name).load().set_params(n_components=2)
    seconds = timed(benchmark, lambda: fit_path(estimator, X, y, PATH))
    ratios.append(f"fit_path of {name}: {literal_seconds / seconds:.1f} times faster than literal")


def test_sir(benchmark, ratios):
    seconds = timed(benchmark, lambda: SIR(2).fit(X, y))
    for label, rows in [("its default slices", 20), ("ten slices", 8000)]:
        other = best(lambda rows=rows: SlicedInverseReg(y, X).fit(slice_n=rows))
        ratios.append(f"SIR: {other / seconds:.1f} times faster than statsmodels with {label}")


def test_rcls(benchmark, ratios):
    seconds = timed(benchmark, lambda: RCLS(2, 10).fit(X, y))
    ratios.append(f"RCLS: {seconds / best(lambda: (X.T @ X, np.argsort(y))):.1f} times the floor")


def test_choosing_j(benchmark, ratios):
    seconds = timed(benchmark, lambda: RCLS(2).fit(X, y))
    ratios.append(f"RCLS choosing J: {seconds / best(lambda: RCLS(2, 10).fit(X, y)):.1f} fits")


def test_fused(benchmark, ratios):
    seconds = timed(benchmark, lambda: FusedRCLS(2).fit(X, y))
    path = best(lambda: fit_path(RCLS(2), X, y, PATH))
    ratios.append(f"FusedRCLS: {seconds / path:.2f} times fit_path")


def test_two_jobs(benchmark, ratios):
    study = Study("bench", [SAMPLE.model], [80_000], 200, {"rcls": as_estimator("rcls")})
    seconds = timed(benchmark, lambda: Runner(jobs=2).run(study), 3)
    ratios.append(f"two jobs: {best(lambda: Runner(jobs=1).run(study), 3) / seconds:.2f} times one")


@pytest.mark.parametrize("n", [10**6, 10**7])
def test_many_rows(benchmark, ratios, n):
    large = np.random.default_rng(0).standard_normal((n, 20))
    response = large[:, 0] + np.exp(large[:, 1])
    seconds = timed(benchmark, lambda: RCLS(2, 10).fit(large, response), 2)
    extra = peak_megabytes(lambda: RCLS(2, 10).fit(large, response))
    ratios.append(f"N = {n:,}: {seconds:.2f} s, {extra:.0f} MB beside X's {large.nbytes / 1e6:.0f}")


def test_wide_path(benchmark, ratios):
    wide = draw_sample(ball_model("ratio", 200), 80_000, 0)

    def path():
        return peak_megabytes(lambda: fit_path(RCLS(2), wide.X, wide.y, PATH))

    extra = benchmark.pedantic(path, rounds=1)
    ratios.append(f"fit_path at D = 200: {benchmark.stats.stats.min:.0f} s, {extra:.0f} MB")


@pytest.mark.parametrize(("cls", "draws"), [(Enriched, 30), (Ridge, 30), (Huber, 12)])
@pytest.mark.parametrize("name", ["convex-1", "monotone-2", "monotone-3", "ratio"])
def test_the_j_of_a_variant(benchmark, ratios, cls, draws, name):
    model = FAMILIES.get(name) or ball_model(name)
    own, plain, fixed = 0, 0, 0
    for replicate in range(100, 100 + draws):
        sample = draw_sample(model, 4000, replicate)
        data = sample.X, sample.y
        counts = [J for J in (1, *FINE_COUNTS) if model.d <= J <= 4000 / (5 * sample.X.shape[1])]
        path = fit_path(cls(model.d), *data, counts)
        fixed += np.array([sample.error(fit.components_) for fit in path])
        own += sample.error(cls(model.d).fit(*data).components_)
        n_slices = RCLS(model.d).fit(*data).n_slices_
        plain += sample.error(cls(model.d, n_slices).fit(*data).components_)
    seconds = timed(benchmark, lambda: cls(model.d).fit(*data), 3)
    cost = seconds / best(lambda: cls(model.d, 10).fit(*data), 3)
    ratios.append(
        f"{cls.__name__} on {name}: {own / fixed.min():.2f} times the error of the best J "
        f"({plain / fixed.min():.2f} with that of RCLS), in the time of {cost:.0f} fits"
    )
