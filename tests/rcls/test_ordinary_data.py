"""The defaults on data less kind than the paper's."""

import tracemalloc

import numpy as np
import pytest
from sklearn.datasets import load_diabetes
from sklearn.linear_model import LinearRegression

from rcls import (
    KDR,
    MAVE,
    OPG,
    RCLS,
    SIR,
    FusedRCLS,
    MultiIndexRegressor,
    RefinedRCLS,
    select_dimension,
    subspace_distance,
)

A = np.array([1.0, -1, 0.5, 0, 0])


def case(name, seed, n=1000):
    """X, y and the true direction."""
    rng = np.random.default_rng(seed)
    X, noise, a = rng.normal(size=(n, 5)), rng.normal(size=n), A.copy()
    if name in ("dominant dummy", "rare dummy"):
        X[:, 4], a[4] = rng.random(n) < (0.4 if name == "dominant dummy" else 0.02), 12
    elif name == "lognormal":
        X = np.exp(X)
    elif name == "heavy tails":
        X /= np.sqrt(rng.chisquare(5, (n, 1)) / 5)
    elif name == "near copy":
        X[:, 4] = X[:, 3] + X[:, 4] / 1e4
    z = X @ a
    y = {
        "noisy": z + 2 * noise,
        "dominant dummy": np.exp(z / 5) + 0.3 * noise,
        "rare dummy": z + 0.05 * noise,
        "heavy tails": z**3 + noise,
    }.get(name, z + 0.5 * noise)
    if name == "wild response":
        y[:2] = 500, -80
    elif name == "wild cells":
        X[0, 3], X[1, 0] = 9999, -999
    return X, y, a


WELL_POSED = [
    "noisy",
    "wild response",
    "wild cells",
    "dominant dummy",
    "rare dummy",
    "lognormal",
    "heavy tails",
]


@pytest.mark.parametrize("name", [*WELL_POSED, "near copy"])
@pytest.mark.parametrize("cls", [RCLS, FusedRCLS, RefinedRCLS])
@pytest.mark.monte_carlo
def test_the_error_is_small_or_else_admitted(cls, name):
    draws = [case(name, seed) for seed in range(20)]
    fits = [cls().fit(X, y) for X, y, _ in draws]
    errors = np.array(
        [subspace_distance(fit.components_, a) for fit, (*_, a) in zip(fits, draws, strict=True)]
    )
    assert name not in WELL_POSED or np.median(errors) <= 0.3
    if cls is not RCLS:
        # An estimate is slow, so the others are read only where they decide.
        assert np.isfinite(fits[0].error_estimate_)
        pairs = zip(errors, fits, strict=True)
        is_allowed = [error <= 0.05 or error <= 3 * fit.error_estimate_ for error, fit in pairs]
        assert sum(is_allowed) >= 19


@pytest.mark.parametrize("cls", [RCLS, FusedRCLS])
def test_a_skewed_column_does_not_capture_the_index(cls, rng):
    U = rng.normal(size=(1000, 5))
    y = 0.3 * U[:, 0] + U[:, 1] + 0.2 * rng.normal(size=1000)
    skewed = U[:, 0] / 100 + (U[:, 1] > -0.7) * rng.exponential(size=1000)  # narrow where y is low
    X = np.column_stack([skewed, U[:, 1:]])
    z = cls().fit_transform(X, y)
    assert LinearRegression().fit(z, y).score(z, y) > LinearRegression().fit(X, y).score(X, y) - 0.1


def test_the_number_of_slices_follows_the_data(rng):
    X, y = load_diabetes(return_X_y=True)
    fit = RCLS().fit(X, y)
    assert fit.n_slices_ == len(fit.slopes_) < 4
    assert abs(np.corrcoef(fit.transform(X)[:, 0], y)[0, 1]) > 0.7
    X = rng.normal(size=(4000, 4))
    assert RCLS().fit(X, np.tanh(3 * X[:, 0])).n_slices_ > 10
    assert (RCLS(1, 7).fit(X, X[:, 0]).n_slices_, SIR().fit(X, X[:, 0] > 0).n_slices_) == (7, 2)


@pytest.mark.parametrize("method", ["smooth", "knn", "polynomial"])
@pytest.mark.parametrize("name", ["dominant dummy", "wild cells"])
def test_the_regressor_keeps_up_with_least_squares_on_clean_data(name, method):
    X, y, _ = case(name, 0, 3000)
    clean = LinearRegression().fit(X[10:2000], y[10:2000]).score(X[2000:], y[2000:])
    fit = MultiIndexRegressor(method=method).fit(X[:2000], y[:2000])
    assert fit.score(X[2000:], y[2000:]) > clean - 0.04


def test_the_regressor_predicts_in_bounded_memory():
    X, y, _ = case("noisy", 0, 20_000)
    fit = MultiIndexRegressor(RCLS()).fit(X, y)
    tracemalloc.start()
    fit.predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60e6


def with_a_gap(jump, seed):
    """X, y and the direction of a linear model in which a rare dummy moves y by `jump`."""
    rng, a = np.random.default_rng(seed), np.array([1, 1, 0, 0, 0, jump])
    X = np.c_[rng.normal(size=(2000, 5)), rng.random(2000) < 0.05]
    return X, X @ a + 0.02 * rng.normal(size=2000), a


@pytest.mark.parametrize(("jump", "seed"), [(8, 0), (8, 13), (50, 0)])
@pytest.mark.parametrize("cls", [OPG, MAVE])
def test_a_gap_in_the_index_does_not_hide_it_from_local_fits(cls, jump, seed):
    X, y, a = with_a_gap(jump, seed)
    assert subspace_distance(cls().fit(X, y).components_, a) < 0.01


@pytest.mark.parametrize("seed", [0, 13])  # on the second, the best fit's angle is far from KDR's
def test_a_gap_in_the_index_does_not_hide_it_from_the_choice_of_d(seed):
    X, y, _ = with_a_gap(8, seed)
    assert select_dimension(KDR(), X, y, max_dimension=1).dimension == 1
