import numpy as np
import pytest
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from rcls import RefinedRCLS, subspace_distance
from rcls.forward import search
from rcls.forward.smoother import PENALTIES, Basis, Ridge, gaussian, matern
from simulations import draw_sample
from simulations.models import BENT, CATALOGUE


@pytest.mark.parametrize("kernel", [matern, gaussian])
def test_the_smoother_is_ridge_regression_and_knows_its_gradient(kernel, rng):
    z, w = rng.normal(size=(80, 2)), rng.uniform(0.5, 2, 80)
    y, basis = np.sin(z[:, :1]) + 0.3 * rng.normal(size=(80, 1)), Basis.covering(z, 15, kernel)
    design = basis.at(z)
    smooth, (choice,) = Ridge(design.features, w).fit(y)
    F = np.c_[np.ones(80), design.features]
    penalty = PENALTIES[choice] * w.sum() * np.diag([0, *np.ones(17)])
    expected = F @ np.linalg.solve((F.T * w) @ F + penalty, (F.T * w) @ y)
    np.testing.assert_allclose(smooth.values(design), expected, atol=1e-6)
    slope = (
        smooth.values(basis.at(z + np.r_[1e-4, 0])) - smooth.values(basis.at(z - np.r_[1e-4, 0]))
    ) / 2e-4
    np.testing.assert_allclose(smooth.gradients(design)[:, :, 0], slope, atol=1e-4)


def test_it_needs_no_linearity_condition_and_predicts_the_mean():
    sample, fresh = draw_sample(BENT, 1000, 0), draw_sample(BENT, 1000, 1)
    fit = RefinedRCLS().fit(sample.X, sample.y)
    assert sample.error(fit.components_) < 0.08
    assert np.sqrt(np.mean((fit.predict(fresh.X) - np.exp(fresh.X[:, 0])) ** 2)) < 0.1
    assert (fit.stop_reason_, fit.working_model_) == ("converged", "location-scale")


def test_skewed_noise_does_not_bias_its_predictions(rng):
    X = rng.normal(size=(3000, 3))
    fit = RefinedRCLS().fit(X, X[:, 0] + rng.exponential(size=3000))
    assert np.mean(fit.predict(X) - X[:, 0]) == pytest.approx(1, abs=0.06)


def test_a_binary_response_is_nearly_as_good_as_the_true_logistic_model(rng):
    X = rng.normal(size=(4000, 5))
    y = rng.random(4000) < expit(2 * X[:, 0])
    fit = RefinedRCLS().fit(X, np.where(y, "yes", "no"))
    assert subspace_distance(fit.components_, LogisticRegression().fit(X, y).coef_) < 0.05
    assert np.abs(fit.predict(X) - expit(2 * X[:, 0])).mean() < 0.03


def test_an_ordered_response_gives_two_directions():
    sample = draw_sample(CATALOGUE["li-wang-1"], 1500, 0)
    assert (
        sample.error(RefinedRCLS(2).fit(sample.X, np.digitize(sample.y, [0, 1, 3])).components_)
        < 0.15
    )


@pytest.mark.monte_carlo
def test_rows_beyond_those_of_the_link_still_count(monkeypatch):
    sample = draw_sample(CATALOGUE["li-rational"], 8000, 0)
    whole = RefinedRCLS(2).fit(sample.X, sample.y)
    monkeypatch.setattr(search, "LINK_ROWS", 1500)
    blockwise = RefinedRCLS(2).fit(sample.X, sample.y)
    # The link's rows alone would be √(8000/1500 - 1), or twice that error, away.
    assert subspace_distance(blockwise.components_, whole.components_) < whole.error_estimate_
    deviations = [np.sqrt(fit._error.sandwich.trace()) for fit in (blockwise, whole)]
    assert deviations[0] == pytest.approx(deviations[1], rel=0.25)


def test_it_says_when_it_stops_early():
    sample = draw_sample(BENT, 500, 0)
    with pytest.warns(ConvergenceWarning):
        assert RefinedRCLS(max_iter=1, tol=1e-9).fit(sample.X, sample.y).stop_reason_ == "max_iter"
