"""Verdicts on errors whose law is planted."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from simulations import Study
from simulations.complexity import Complexity, finds_or_misses
from simulations.families import families
from simulations.power_law import PowerLaw
from theory.exponents import judge_collapse, judge_exponent

THREE, GRID = "1000,4000,16000", "40*D,160*D,640*D"
IN_D = "linear[D=[8,16,32]]"


def planted(law, model="linear", sizes=THREE, against="", noise=0.15, seed=0, replicates=100):
    (family,) = families(Study("planted", [model], [sizes], replicates, {}))
    family = family.against(against) if against else family
    points = family.points
    typical = law(*(points[name].to_numpy(float) for name in family.factors))
    scatter = np.random.default_rng(seed).normal(0, noise, (len(points), replicates))
    return PowerLaw(family, pd.DataFrame(typical[:, None] * np.exp(scatter), points.index))


@pytest.mark.parametrize(
    ("law", "sizes", "verdict", "cause"),
    [
        (lambda N: N**-0.5, THREE, "holds", ""),
        (lambda N: 1 / N, THREE, "holds", "faster than claimed"),
        (lambda N: N**-0.5 + 100 / N, THREE, "holds", "faster than claimed"),
        (lambda N: 1e-16 + 0 * N, THREE, "holds", "exact"),
        (lambda N: N**-0.21, THREE, "violated", "slow rate"),
        (lambda N: np.log(N) * N**-0.4, THREE, "violated", "slow rate"),
        (lambda N: N**-0.21, "1000,4000", "violated", ""),
        (lambda N: np.hypot(N**-0.5, 0.015), THREE, "violated", "floor"),
        (lambda N: np.hypot(1000 / N, 0.2), THREE, "violated", "floor"),  # -0.57 over all
        (lambda N: 0.05 + 0 * N, THREE, "violated", "floor"),
        (lambda N: N**0.1 / 100, THREE, "violated", "rising"),
        (lambda N: 1.4 + 0 * N, THREE, "violated", "misses a direction"),
        (lambda N: (1 + N / 4000) ** -0.5, THREE, "inconclusive", "transient"),
        (lambda N: np.minimum(1.4, 1.4 * (N / 4000) ** -0.5), THREE, "inconclusive", "transient"),
        (lambda N: N**-0.4, THREE, "inconclusive", ""),
    ],
)
def test_the_shape_of_a_curve_is_named(law, sizes, verdict, cause):
    found = [judge_exponent(planted(law, sizes=sizes, seed=s), "N", -0.5) for s in range(20)]
    assert sum((one.verdict, one.cause) == (verdict, cause) for one in found) >= 17


def test_the_size_that_is_advised_does_tell():
    def slow(N):
        return N**-0.25

    first = judge_exponent(planted(slow, sizes="1000,1500,2250"), "N", -0.5)
    assert first.cause == "" and first.remark.startswith("N = ")
    n = int(first.remark.split()[2].replace(",", ""))
    laws = (planted(slow, sizes=f"1000,{(1000 * n) ** 0.5:.0f},{n}", seed=s) for s in range(20))
    assert sum(judge_exponent(law, "N", -0.5).cause == "slow rate" for law in laws) >= 17


def test_exponents_are_joint_and_equal_those_of_least_squares():
    model = "linear[D=[8,16,32],sigma=[0.1,0.4]]"
    law = planted(lambda N, D, sigma: sigma * D**0.8 * N**-0.3, model, GRID)
    X = sm.add_constant(np.log(law.points.astype(float)))
    expected = sm.OLS(np.log(law.draws).mean(axis=1), X).fit().params
    for factor, truth in {"N": -0.3, "D": 0.8, "sigma": 1}.items():
        assert law.exponent(factor).value == pytest.approx(expected[factor])
        assert law.exponent(factor).value == pytest.approx(truth, abs=0.02)
    verdicts = [judge_exponent(law, "D", claim).verdict for claim in (None, 0.5, 1)]
    assert verdicts == [None, "violated", "holds"]


def test_intervals_cover_and_respect_the_pairing():
    laws = [
        planted(lambda N, D: (D / N) ** 0.5, IN_D, GRID, seed=s, replicates=30) for s in range(200)
    ]
    low, high = np.transpose([law.exponent("D").interval(0.05) for law in laws])
    assert 0.91 <= np.mean((low < 0.5) & (high > 0.5)) <= 0.99
    paired = PowerLaw(laws[0].family, laws[0].draws * np.exp(np.linspace(-3, 3, 30)))
    assert paired.exponent("D").interval(0.05) == pytest.approx((low[0], high[0]))


@pytest.mark.parametrize("sizes", ["20*D", "D^2", "30*D*log(D)", "100[D=8],200[D=16],400[D=32]"])
def test_factors_that_move_together_get_no_exponent(sizes):
    found = judge_exponent(planted(lambda N, D: (D / N) ** 0.5, IN_D, sizes), "N", -0.5)
    assert (found.estimate, found.verdict) == (None, "inconclusive")
    assert "cannot separate N from D" in found.remark


def test_an_average_hides_no_slow_model():
    law = planted(lambda N, D: np.where(D == 16, N**-0.2, N**-0.65), IN_D)
    assert judge_exponent(law, "N", -0.5).remark.startswith("on linear[D=16] alone")


@pytest.mark.parametrize(("small", "cause"), [(0, "partly exact"), (1, "outliers")])
def test_a_share_of_gross_errors_does_not_hold(small, cause):
    law = planted(lambda N: small * N**-0.6)
    law.draws.iloc[:, :10] = 0.5
    found = judge_exponent(law, "N", -0.5)
    assert (found.verdict, found.cause) == ("inconclusive", cause)


@pytest.mark.parametrize("power", [1, -0.5])
def test_curves_that_do_not_collapse_decide_no_claim_on_their_abscissa(power):
    law = planted(lambda N, D: D**power / N**0.5, IN_D, against="D/N")
    assert judge_exponent(law, "D/N", 0.5).verdict == "inconclusive"


def test_a_logarithm_moves_the_error_too_little_to_be_seen():
    law = planted(lambda N, D: N**-0.5, "linear[D=[200,800]]", against="log(D)/N")
    assert law.effect("D") == pytest.approx((np.log(800) / np.log(200)) ** 0.5, rel=0.01)


def test_failures_leave_a_verdict_open():
    law = planted(lambda N: N**-0.5)
    law.draws.iloc[2, :3] = np.nan
    found = judge_exponent(law, "N", -0.5)
    assert (found.verdict, found.estimate.replicates) == ("inconclusive", 97)


@pytest.mark.parametrize(
    ("law", "against", "sizes", "verdict"),
    [
        (lambda N, D: (D / N) ** 0.5, "D/N", THREE, "holds"),
        (lambda N, D: (D / N) ** 0.5, "D/N", "40*D", "holds"),
        (lambda N, D: 1 / (1 + (N / D / 160) ** 2), "D/N", GRID, "holds"),  # no power at all
        (lambda N, D: (D / N) ** 0.5, "log(D)/N", THREE, "violated"),
        (lambda N, D: (D / N) ** 0.5 * (1 + (D == 16)), "D/N", GRID, "violated"),
        (lambda N, D: (160 * D / N) ** (D / 32), "D/N", GRID, "violated"),  # they cross
        (lambda N, D: (D / N) ** 0.5, "D^9/N", THREE, "inconclusive"),  # they do not overlap
    ],
)
def test_curves_collapse_only_on_the_right_abscissa(law, against, sizes, verdict):
    assert judge_collapse(planted(law, IN_D, sizes, against))[1] == verdict


def test_an_abscissa_has_its_exponent_on_the_side_of_large_n():
    law = planted(lambda N, D: ((D - 1) / N) ** 0.5, "linear[D=[2,4,8]]", against="D-d")
    assert law.exponent("D-d").value == pytest.approx(0.5, abs=0.02)
    assert law.exponent("D").value > 0.65
    law = planted(lambda N, D: D / N, IN_D, against="D/N")
    assert [judge_exponent(law, "D/N", e).verdict for e in (0.5, 2)] == ["holds", "violated"]


def test_sample_complexity_is_that_of_the_planted_law():
    found = Complexity(planted(lambda N, D: D / N**0.5, IN_D, "1000,16000,256000"), 0.1)
    for D, (value, low, high) in zip((8, 16, 32), found.sizes.values(), strict=True):
        assert low < value < high < 1.3 * low and value == pytest.approx(100 * D**2, rel=0.1)
    assert found.exponent("D") == pytest.approx((2, 2, 2), abs=0.15)
    assert not finds_or_misses(found.law)
    assert Complexity(found.law, 0.3).sizes["linear-D8"][0] == 0
    assert Complexity(found.law, 0.02).sizes["linear-D32"][0] == np.inf


def test_a_method_that_finds_or_misses_is_only_bracketed():
    law = planted(lambda N: 1e-9 + 0 * N)
    law.draws.iloc[0, :80] = law.draws.iloc[1, :20] = 1.4
    law.draws.iloc[2, :5] = np.nan
    found = Complexity(law, 0.5)
    assert finds_or_misses(law) and found.chances().tolist() == [0.2, 0.8, 0.95]
    assert found.sizes["linear"] == pytest.approx((2000, 1000, 4000), rel=0.1)
