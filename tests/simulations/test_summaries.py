import numpy as np
import pytest
from scipy import stats

from simulations.summaries import (
    Estimate,
    correlation,
    fit_rate,
    geometric_mean,
    jackknife,
    least,
    mean,
    proportion,
    ratio_of_means,
)
from tests.calibration.coverage import correlation_coverage


def test_intervals_match_scipy(rng):
    values = rng.lognormal(size=30)
    assert mean(values).interval(0.01) == pytest.approx(
        stats.ttest_1samp(values, 0).confidence_interval(0.99)
    )
    logs = stats.ttest_1samp(np.log(values), 0).confidence_interval(0.99)
    assert geometric_mean(values).interval(0.01) == pytest.approx(np.exp(logs))
    exact = stats.binomtest(int(np.sum(values > 1)), 30).proportion_ci(0.99)
    assert proportion(values > 1).interval(0.01) == pytest.approx(exact)
    assert jackknife(float, values).standard_error == pytest.approx(stats.sem(values))


def test_a_rate_is_the_mean_of_each_replicates_slope(rng):
    sizes, errors = [10, 40, 500], rng.lognormal(size=(25, 3))
    slopes, rate = np.polyfit(np.log(sizes), np.log(errors).T, 1)[0], fit_rate(sizes, errors)
    assert (rate.value, rate.standard_error, rate.df) == pytest.approx(
        (slopes.mean(), stats.sem(slopes), 24)
    )


def test_a_ratio_of_means_has_the_jackknifes_error(rng):
    pairs = rng.gamma(9, size=(500, 2))
    expected = jackknife(lambda m: m[0] / m[1], pairs).standard_error
    assert ratio_of_means(*pairs.T).absolute_error == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("noise", ["slight", "large", "skewed"])
@pytest.mark.parametrize("angle", [0.02, 0.3, 1.2])
@pytest.mark.monte_carlo
def test_the_interval_of_a_correlation_keeps_its_level(noise, angle):
    assert correlation_coverage(noise, angle, 0.05, 400) >= 0.93  # 0.95, less two standard errors


def test_a_correlation_near_one_has_a_narrow_interval(rng):
    curve = np.arange(7.0) + 0.01 * rng.normal(size=(2, 20, 7))
    assert 0.999 < correlation(*curve).interval(1e-6)[0] < 1


def test_a_rate_leaves_room_for_explosions_that_it_has_not_seen():
    exact = np.tile([1, 0.5], (40, 1))
    assert fit_rate([100, 400], exact, explosion=1).interval(0.001) == pytest.approx((-0.5, -0.5))
    assert fit_rate([100, 400], exact).interval(0.001)[0] < -0.5 - np.log(30) / np.log(4) / 40


def test_the_least_allows_for_a_noisy_runner_up():
    low, high = least([Estimate(1.0), Estimate(2.0, 1.0)]).interval(0.1)
    assert (low, high) == pytest.approx((2 - 1.959964, 1.0))
