"""A subclass overrides one step and inherits the others."""

import numpy as np
import pytest
from sklearn.linear_model import HuberRegressor, Lasso

from rcls import RCLS, fit_path, subspace_distance
from simulations import draw_sample
from simulations.models import UNEVEN

SAMPLE = draw_sample(UNEVEN.correlated(), 3000, 0)
X, y = SAMPLE.X, SAMPLE.y


class OnRows(RCLS):
    def slope(self, X, y):
        return super().slope(X, y)


class Huber(RCLS):
    def slope(self, X, y):
        return HuberRegressor().fit(X, y).coef_


class Sparse(RCLS):
    def slope(self, X, y):
        return Lasso(0.15 * y.std()).fit(X, y).coef_


class FirstAxis(RCLS):
    def candidate(self, slices):
        return np.diag([1.0, 0, 0, 0])


class Negated(RCLS):
    def fit(self, X, y):
        super().fit(X, y)
        self.components_ *= -1
        return self


@pytest.mark.parametrize("whiten", [True, False])
def test_least_squares_on_rows_equals_that_on_moments(whiten):
    ours, theirs = (cls(2, 6, whiten=whiten).fit(X, y) for cls in (OnRows, RCLS))
    np.testing.assert_allclose(ours.slopes_, theirs.slopes_, atol=1e-9)


def test_a_robust_slope_is_used_by_fit_and_by_paths():
    fit, (_, on_path) = Huber(2, 5).fit(X, y), fit_path(Huber(2), X, y, [3, 5])
    np.testing.assert_allclose(on_path.components_, fit.components_, atol=1e-4)
    assert subspace_distance(fit.components_, RCLS(2, 5).fit(X, y).components_) > 1e-3
    assert SAMPLE.error(fit.components_) < 0.2


def test_a_lasso_slope_takes_more_columns_than_rows(rng):
    wide = rng.normal(size=(300, 500))
    response = wide[:, 0] + wide[:, 1] + 0.05 * rng.normal(size=300)
    fit = Sparse(1, 2, whiten=False).fit(wide, response)
    assert subspace_distance(fit.components_, np.arange(500) < 2) < 0.3
    with pytest.raises(ValueError, match="Too few rows"):
        RCLS(1, 2, whiten=False).fit(wide, response)


def test_an_override_of_candidate_counts():
    estimator = FirstAxis(whiten=False)
    for fit in [estimator.fit(X, y), *fit_path(estimator, X, y, [3, 5])]:
        np.testing.assert_allclose(fit.components_, np.eye(1, 4))


def test_a_path_calls_the_fit_of_a_subclass():
    (negated,), (plain,) = (fit_path(cls(), X, y, [4]) for cls in (Negated, RCLS))
    np.testing.assert_allclose(negated.components_, -plain.components_)
