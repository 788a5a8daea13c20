import numpy as np
import pytest
from sklearn.preprocessing import FunctionTransformer, PolynomialFeatures

from rcls import RCLS, MultiIndexRegressor, PiecewisePolynomial


def test_it_is_least_squares_on_each_dyadic_cube(rng):
    Z, y = rng.uniform(-1, 1, (600, 2)), rng.normal(size=600)
    expected, cubes = np.empty(600), np.floor(2 * Z)
    for cube in np.unique(cubes, axis=0):
        rows = (cubes == cube).all(axis=1)
        terms = PolynomialFeatures(2).fit_transform(Z[rows])
        expected[rows] = terms @ np.linalg.lstsq(terms, y[rows])[0]
    for clip in (None, 0.5):
        found = PiecewisePolynomial(2, 1, clip).fit(Z, y).predict(Z)
        np.testing.assert_allclose(found, np.clip(expected, -(clip or 9), clip or 9), atol=1e-9)


def test_only_occupied_cubes_are_stored(rng):
    Z = rng.normal(size=(50, 6))
    fit = PiecewisePolynomial(0, level=30, clip=1.0).fit(Z, np.full(50, 0.5))
    assert len(fit.cells_) == 50
    assert fit.predict([Z[0], Z[0] + 1]).tolist() == [0.5, 0.0]


@pytest.mark.parametrize("method", ["knn", "polynomial"])
def test_defaults_follow_the_scale_of_the_data(rng, method):
    X = rng.normal(size=(4000, 4))
    y, scale = X[:, 0] + np.tanh(2 * X[:, 1]) * (X[:, 0] > 0), np.array([1e-4, 1e4, 1, 30])
    regressor = MultiIndexRegressor(RCLS(2), method, smoothness=2)
    plain = regressor.fit(X[:3000], y[:3000]).predict(X[3000:])
    assert regressor.score(X[3000:], y[3000:]) > 0.9
    regressor.fit(X[:3000] * scale + 5, 1e3 * y[:3000] + 1e5)
    assert np.mean(np.abs(regressor.predict(X[3000:] * scale + 5) - (1e3 * plain + 1e5))) < 1e-3


def test_the_tuning_of_theorems_11_and_14(rng):
    X, first_two = rng.uniform(-1, 1, (2048, 5)), FunctionTransformer(lambda X: X[:, :2])
    assert MultiIndexRegressor(first_two, "knn", split=True).fit(X, X[:, 0]).link_.n_neighbors == 32
    fit = MultiIndexRegressor(
        first_two, "polynomial", 1.5, subgaussian_norm=0.5, clip=1.0, standardize=False
    )
    fit.fit(X, X[:, 0] * 0 + 0.7)
    assert (fit.link_.level_, fit.link_.degree) == (3, 1)
    assert fit.radius_**2 == pytest.approx(5 * 0.25 * np.log(2048))
    assert fit.predict([[0, 0, 0, 0, 0], [0, 0, 0, 0, 9]]) == pytest.approx([0.7, 0])


def test_splitting_keeps_the_halves_apart(rng):
    X = rng.normal(size=(200, 3))
    fit = MultiIndexRegressor(RCLS(n_slices=1), n_neighbors=1, split=True, standardize=False).fit(
        X, X[:, 0] ** 3
    )
    remembered = fit.predict(X) == X[:, 0] ** 3
    assert remembered.sum() == 100
    np.testing.assert_allclose(fit.reducer_.mean_, X[~remembered].mean(axis=0))
