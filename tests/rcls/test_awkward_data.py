"""Wild rows, copies, rare values and limits."""

from decimal import Decimal

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import load_diabetes
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score

from rcls import (
    MAVE,
    OPG,
    RCLS,
    SIR,
    FusedRCLS,
    MultiIndexRegressor,
    RefinedRCLS,
    dimension_test,
    predictor_test,
    select_dimension,
)
from rcls._engine.copies import copy_groups
from rcls.forward.mean import SmoothMean
from rcls.inference.hypotheses import column_tests
from tests.calibration.awkward import A, draw

CLEANING = [RCLS, FusedRCLS, RefinedRCLS, MultiIndexRegressor]


@pytest.fixture
def regime(rng):
    """Rows 0 to 19 are far out and on the line. Rows 20 to 22 have a code for a missing value."""
    X = rng.normal(size=(1500, 4))
    X[:20, 0] = rng.uniform(40, 90, 20)
    y = X[:, 0] + X[:, 1] + rng.normal(size=1500) / 2
    X[20:23, 1] = -999
    return X, y


@pytest.mark.parametrize("cls", CLEANING)
def test_a_far_row_stays_if_it_agrees_with_the_link(cls, regime):
    assert np.flatnonzero(cls().fit(*regime).outliers_).tolist() == [20, 21, 22]


def test_a_noisy_regime_stays_whole_and_a_frequent_code_goes(rng):
    X, e = rng.normal(size=(500, 5)), rng.normal(size=500)
    X[:8, 0] += 40
    y = X[:, 0] * (1 + e / 2) + X[:, 1]
    X[10:40, 1] = -999
    assert np.flatnonzero(RCLS().fit(X, y).outliers_).tolist() == list(range(10, 40))


@pytest.mark.parametrize("cls", [RefinedRCLS, MultiIndexRegressor])
def test_no_trend_is_followed_towards_rows_that_defy_it(cls, rng):
    X = rng.normal(size=(500, 3))
    X[:7, 0] += 40
    fit = cls().fit(X, 3 * np.tanh(X[:, 0]) + rng.normal(size=500) / 3)
    np.testing.assert_allclose(fit.predict(X[:7]), 3, atol=0.7)


def test_a_lone_dummy_has_the_standard_error_of_one_row(rng):
    X = np.c_[rng.normal(size=(400, 3)), np.arange(400) == 0]
    X[0, 0], noise = 0, np.r_[0, rng.normal(size=399)]
    fit = RefinedRCLS().fit(X, 3 * X[:, 0] + noise)
    assert fit.standard_errors_[0, 3] == pytest.approx(1 / 3, rel=0.4)


def test_the_published_methods_keep_every_row(regime):
    for estimator in RCLS(1, 5), RCLS(partition=[0.0]), SIR():
        assert not estimator.fit(*regime).outliers_.any()
    assert "3 left out as outliers" in str(RefinedRCLS().fit(*regime).summary())


@pytest.mark.parametrize("cls", [RefinedRCLS, MultiIndexRegressor])
def test_predictions_reach_into_a_tail(cls, regime):
    np.testing.assert_allclose(
        cls().fit(*regime).predict([[60, 0, 0, 0], [150, 0, 0, 0]]), [60, 150], rtol=0.03
    )


@pytest.mark.parametrize("cls", [RefinedRCLS, MultiIndexRegressor])
def test_rare_large_responses_count_in_the_mean(cls, rng):
    X = rng.normal(size=(3000, 3))
    top = X[:, 0] > 1.3
    y = X[:, 0] + rng.normal(size=3000) + 300 * top * (rng.random(3000) < 0.15)
    assert cls().fit(X, y).predict(X[top]).mean() == pytest.approx(y[top].mean(), rel=0.2)


def test_noise_that_grows_along_a_line_does_not_bend_it(rng):
    errors = []
    for _ in range(15):
        z = rng.normal(size=(500, 1))
        fit = SmoothMean(1).fit(z, z[:, 0] + np.exp(z[:, 0]) * rng.normal(size=500) / 2)
        errors.append(np.mean((fit.predict(1.2 * z) - 1.2 * z[:, 0]) ** 2))
    assert np.median(errors) < 0.05  # least squares has 0.025 on average


def test_a_needless_direction_costs_little():
    X, y = load_diabetes(return_X_y=True)
    line = cross_val_score(LinearRegression(), X, y, cv=3).mean()
    assert cross_val_score(MultiIndexRegressor(RefinedRCLS(3)), X, y, cv=3).mean() > line - 0.05


def test_copies_are_grouped_and_coincidences_are_not(rng):
    X, y = rng.normal(size=(300, 3)), rng.integers(2, size=300)
    rows = rng.integers(300, size=300)
    groups = copy_groups(X[rows], y[rows])
    np.testing.assert_array_equal(groups[:, None] == groups, rows[:, None] == rows)
    dummies = rng.random((2000, 4)) < 0.5
    assert copy_groups(dummies, dummies[:, 0] + rng.normal(size=2000) > 1).max() == 1999
    assert copy_groups(dummies, dummies.sum(axis=1)).max() == 1999


def test_many_copies_of_rounded_rows_are_grouped_but_not_levels_that_recur(rng):
    X, y = rng.normal(size=(80, 4)).round(1), rng.normal(size=80).round(1)
    assert copy_groups(X.repeat(9, axis=0), y.repeat(9)).max() == 79
    levels = rng.integers(3, size=(200, 4))
    one_hot = np.eye(3)[levels].reshape(200, -1)
    assert copy_groups(one_hot, levels @ np.array([1, 0.3, -2, 0.7])).max() == 199


@pytest.mark.parametrize(("items", "cuts"), [(5, [0]), (6, [-1, 0, 1])])
def test_the_common_answers_of_a_survey_are_no_copies(items, cuts, rng):
    answers = np.digitize(2 * rng.normal(size=(2000, 1)) + rng.normal(size=(2000, items)), cuts)
    y = answers[:, 0] + rng.normal(size=2000) / 2 > answers.mean()
    assert copy_groups(answers, y).max() >= 1980


def test_the_levels_of_a_factor_are_no_copies(rng):
    for _ in range(10):
        X = np.eye(50)[rng.integers(50, size=400)][:, 1:]
        assert copy_groups(X, rng.random(400) < 0.5).max() == 399


def test_a_resample_of_dummies_is_grouped(rng):
    X, y = rng.random((1500, 14)) < 0.3, rng.random(1500) < 0.5
    rows = rng.integers(1500, size=1500)
    assert copy_groups(X[rows], y[rows]).max() + 1 == len(np.unique(np.c_[X, y][rows], axis=0))


def test_a_resample_of_correlated_ratings_is_grouped_and_the_ratings_are_not(rng):
    for _ in range(5):
        X = np.round(3 + 0.9 * rng.normal(size=(500, 1)) + 0.6 * rng.normal(size=(500, 5)))
        X, y = X.clip(1, 5), np.round(X[:, 0] + rng.normal(size=500)).clip(1, 5)
        rows = rng.integers(500, size=500)
        assert copy_groups(X, y).max() == 499
        assert copy_groups(X[rows], y[rows]).max() < len(set(rows))


@pytest.mark.parametrize(
    ("d", "years"), [(1, 4), (1, 18), pytest.param(2, 4, marks=pytest.mark.monte_carlo)]
)
def test_a_season_is_not_taken_for_the_temperature_that_follows_it(d, years, rng):
    X, season = rng.normal(size=(730, 5)), np.sin(np.arange(730) * 2 * np.pi * years / 730)
    X[:, 0], X[:, 4] = np.arange(730) / 200, season + X[:, 4] / 2
    y = season + X[:, 0] / 2 + (d - 1) * X[:, 1] ** 2 / 2 + 0.3 * rng.normal(size=730)
    fit = RefinedRCLS(d).fit(X, y)
    assert abs(fit.components_[:, 2:]).max() < 0.1
    assert column_tests(fit, slice(4, 5))[1][0] > 0.001


@pytest.mark.monte_carlo
def test_what_a_link_of_many_waves_leaves_to_the_temperature_is_no_direction(rng):
    rejected = 0
    for X in rng.normal(size=(12, 730, 5)):
        season = np.sin(np.arange(730) * 2 * np.pi / 91)
        X[:, 0], X[:, 4] = np.arange(730) / 200, season + X[:, 4] / 2
        y = season + X[:, 0] * 2 / 3 + 0.3 * rng.normal(size=730)
        rejected += dimension_test(RefinedRCLS(), X, y, max_dimension=1).pvalues[1] < 0.05
    assert rejected <= 3  # which a level of 5% exceeds once in 400


@pytest.mark.monte_carlo
def test_neither_of_two_idle_imitators_is_held_needed(rng):
    rejected = 0
    for X in rng.normal(size=(12, 500, 6)):
        z = X[:, :3].sum(axis=1) / np.sqrt(3)
        X[:, 4:] = np.abs(z)[:, None] + X[:, 4:] / 5
        fit = RefinedRCLS().fit(X, rng.logistic(size=500) < 2 * z**2 - 2)
        rejected += column_tests(fit, slice(4, 5))[1][0] < 0.05
    assert rejected <= 3


@pytest.mark.monte_carlo
def test_an_idle_column_that_jumps_with_y_is_not_held_needed(rng):
    rejected = []
    for X in rng.normal(size=(20, 500, 5)):
        X[:, 4] = 2 * np.sign(X[:, 0]) + X[:, 4] / 2
        fit = RefinedRCLS().fit(X, X[:, 0] + np.sign(X[:, 0]) + rng.normal(size=500) / 2)
        pvalues = column_tests(fit, slice(4, 5))[1][0], fit.summary().loadings["P>|t|"].iloc[4]
        rejected.append(np.less(pvalues, 0.05))
    assert np.sum(rejected, axis=0).max() <= 4  # which a level of 5% exceeds once in 400


@pytest.mark.monte_carlo
def test_the_region_covers_where_a_column_follows_a_corner_in_two_directions(rng):
    covered = 0
    for X in rng.normal(size=(5, 500, 5)):
        corner = (X[:, 0] > 0) & (X[:, 1] > X[:, 0] / 2)
        X[:, 4] = rng.random(500) < 0.1 + 0.8 * corner
        fit = RefinedRCLS(2).fit(X, corner + rng.normal(size=500) / 5)
        covered += fit.confidence_region().contains(np.eye(2, 5))
    assert covered >= 4


def test_a_rare_dummy_that_meets_no_rare_event_is_no_predictor(rng):
    X = np.c_[rng.normal(size=(1000, 3)), np.arange(1000) < 20]
    y = (X[:, 0] + rng.logistic(size=1000) > 3) & (X[:, 3] == 0)  # as happens one time in four
    assert predictor_test(SIR(), X, y).pvalues[3] > 0.05


def rare_amounts(rng):
    X = rng.normal(size=(400, 6))
    X[:, [0, 3]] = rng.lognormal(2, 1, (400, 2)) * (rng.random((400, 2)) < 0.03)
    return X, 1.5 * X @ A + rng.normal(size=400)


def test_the_scale_does_not_collapse_onto_isolated_rows(rng):
    fits = [RefinedRCLS().fit(*rare_amounts(rng)) for _ in range(20)]
    assert min(abs(fit.components_[0] @ A) for fit in fits) > 0.95


@pytest.mark.monte_carlo
def test_an_idle_rare_amount_does_not_hide_a_direction(rng):
    for _ in range(30):
        assert select_dimension(RefinedRCLS(), *rare_amounts(rng), max_dimension=1).dimension == 1


def test_sir_does_not_take_a_curve_in_the_index_for_a_predictor(rng):
    X = rng.normal(size=(500, 6))
    X[:, 5] = (X @ A) ** 2 + X[:, 5] / 3
    y = np.exp(X @ A / 2) + rng.normal(size=500) / 2
    ours, published = (predictor_test(SIR(), X, y, classical=one).pvalues for one in (False, True))
    assert published[5] < 1e-6 and ours[5] > 0.01 > ours[0]


def test_sir_does_not_take_a_wave_in_the_index_for_a_predictor(rng):
    rejected = 0
    for X in rng.normal(size=(20, 500, 6)):
        X[:, 5] = np.sin(3 * X @ A) + X[:, 5] / 3
        rejected += predictor_test(SIR(), X, X @ A + rng.normal(size=500) / 2).pvalues[5] < 0.05
    assert rejected <= 4


def test_copies_add_no_evidence(rng):
    X, y = draw("line/normal", rng, 200)
    once, thrice = (RefinedRCLS().fit(X.repeat(k, axis=0), y.repeat(k)) for k in (1, 3))
    assert thrice.error_estimate_ == pytest.approx(once.error_estimate_, rel=0.25)
    assert select_dimension(RefinedRCLS(), X.repeat(3, axis=0), y.repeat(3)).dimension == 1


def test_a_column_that_is_constant_on_half_of_the_rows_is_no_error(rng):
    X, y = draw("line/normal", rng, 200)
    X[:, 5] = np.arange(200) == 7
    assert dimension_test(RefinedRCLS(), X, y, max_dimension=1).pvalues[0] < 1e-6


def test_where_the_data_say_nothing_the_summary_says_so(rng):
    noise, line = (RefinedRCLS().fit(*draw(f"{name}/normal", rng)) for name in ("noise", "line"))
    assert noise.error_estimate_ > 0.8 > 0.3 > line.error_estimate_
    assert "do not determine" in str(noise.summary())
    assert "do not determine" not in str(line.summary())


@pytest.mark.monte_carlo
@pytest.mark.parametrize("name", ["rare events", "zero-inflated", "jump", "noise"])
def test_the_region_covers(name, rng):
    fits = [RefinedRCLS().fit(*draw(f"{name}/normal", rng)) for _ in range(15)]
    assert sum(fit.confidence_region().contains(A) for fit in fits) >= 12


@pytest.mark.parametrize(("cls", "limit"), [(OPG, 100), (MAVE, 100), (RefinedRCLS, 300)])
def test_too_many_columns_are_refused(cls, limit, rng):
    with pytest.raises(ValueError, match=f"at most {limit} columns"):
        cls().fit(rng.normal(size=(400, limit + 1)), rng.normal(size=400))


@pytest.mark.parametrize("cls", [RCLS, MultiIndexRegressor])
def test_decimals_and_ordered_enums_are_numbers(cls, rng):
    X = rng.normal(size=(200, 3))
    codes, names = np.digitize(X[:, 0] + rng.normal(size=200), [-1, 1]), ["low", "mid", "high"]
    enum = pl.Series([names[code] for code in codes], dtype=pl.Enum(names))
    fits = [cls().fit(X, y) for y in (codes, enum, [Decimal(int(code)) for code in codes])]
    spaces = [getattr(fit, "reducer_", fit).components_ for fit in fits]
    np.testing.assert_allclose(spaces[1:], [spaces[0]] * 2)


@pytest.mark.monte_carlo
def test_with_few_rows_a_column_no_curve_is_made_of_noise(rng):
    losses = []
    for X in rng.normal(size=(40, 2100, 15)):
        y = X[:, 0] / 2 + rng.normal(size=2100)
        fits = (model.fit(X[:100], y[:100]) for model in (LinearRegression(), RefinedRCLS()))
        losses.append(np.subtract(*(fit.score(X[100:], y[100:]) for fit in fits)))
    assert np.mean(losses) < 0.05


def test_a_curve_does_not_swing_between_a_few_noisy_rows(rng):
    for _ in range(20):
        z = np.r_[rng.normal(size=390), rng.lognormal(3, 1, 10)]
        y = np.r_[z[:390] + rng.normal(size=390), z[390:] * rng.gamma(4, 1 / 4, 10)]
        between = np.linspace(z.min(), z.max(), 200)
        predictions = SmoothMean(1).fit(z[:, None], y).predict(between[:, None])
        assert np.abs(predictions - between).max() < 2 * z.max()


def test_a_flag_of_the_wild_rows_is_named_and_not_judged(rng):
    X = rng.normal(size=(200, 3))
    y, flag = X[:, 0] + rng.normal(size=200) / 2, np.arange(200) < 6
    table = pl.DataFrame({"lab": np.where(flag, -999, X[:, 0]), "age": X[:, 1], "gap": 1.0 * flag})
    summary = RefinedRCLS().fit(table, y).summary()
    assert summary.facts["Constant in the rows used"] == "gap"
    assert summary.loadings["std err"].to_numpy() == pytest.approx([0, 0, 1], abs=0.1)
    without = predictor_test(RefinedRCLS(), X[~flag, :2], y[~flag]).pvalues
    assert predictor_test(RefinedRCLS(), table, y).pvalues == pytest.approx([*without, 1])
    with pytest.raises(ValueError, match=r"collinear, .* matter: x0, x2, x3\. "):
        predictor_test(SIR(), np.c_[X, 1e6 * X[:, 0] + 1e5 * X[:, 2]], y)
