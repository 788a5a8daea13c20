"""A subclass overrides one step and inherits the others."""

import pickle
import tracemalloc
from functools import partial

import numpy as np
import pytest
from scipy.stats import zscore
from sklearn.linear_model import HuberRegressor, Lasso, LinearRegression

from rcls import (
    CUME,
    PHD,
    RCLS,
    SAVE,
    SIR,
    MultiIndexRegressor,
    RefinedRCLS,
    dimension_test,
    fit_path,
    predictor_test,
    subspace_distance,
)
from rcls.reference import candidate_matrix
from simulations import draw_sample
from simulations.models import UNEVEN, ball_model
from simulations.models.conditions import CONDITIONS
from simulations.models.families import FAMILIES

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


class Enriched(RCLS):
    def candidate(self, slices):
        b = self.solve(slices)
        c = np.einsum("jab,jb->ja", slices.covariance, b)
        c *= (np.linalg.norm(b, axis=1) / np.linalg.norm(c, axis=1))[:, None]
        return (b.T * slices.weight) @ b + (c.T * slices.weight) @ c


class Ridge(RCLS):
    def solve(self, slices):
        D = slices.cross.shape[1]
        ridge = (D / slices.count)[:, None, None] * np.eye(D)
        return np.linalg.solve(slices.covariance + ridge, slices.cross[:, :, None])[:, :, 0]


class InPlace(RCLS):
    def solve(self, slices):
        slices.least_squares[0] *= 2
        return slices.least_squares


class Tilted(RCLS):
    def fit(self, X, y):
        super().fit(X, y)
        self.components_[0, -1] += 0.01
        return self


class Screened(RCLS):
    """Regress on the one column that is most correlated with y."""

    def slope(self, X, y):
        covariances = y @ X / len(y)
        return covariances * (np.abs(covariances) == np.abs(covariances).max())


def empty_subclass(cls):
    return type(f"My{cls.__name__}", (cls,), {})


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


@pytest.mark.parametrize("cls", [Enriched, FirstAxis])
def test_a_variant_of_candidate_has_slopes_from_one_solve(cls):
    calls = []

    class Counting(cls):
        def solve(self, slices):
            calls.append(slices)
            return super().solve(slices)

    fit = Counting(1, partition=[0.5]).fit(X, y)
    for slope, rows in zip(fit.slopes_, [y < 0.5, y >= 0.5], strict=True):
        np.testing.assert_allclose(slope, LinearRegression().fit(X[rows], y[rows]).coef_)
    assert len(calls) == 1
    assert len(pickle.loads(pickle.dumps(cls(1, 2).fit(X, y))).slopes_) == 2


@pytest.mark.parametrize(
    ("cls", "model"), [(Enriched, FAMILIES["convex-1"]), (Ridge, ball_model("ratio"))]
)
def test_a_variant_gets_a_j_that_suits_it(cls, model):
    own, plain, best = 0, 0, 0
    for replicate in range(4):
        sample = draw_sample(model, 4000, replicate)
        data = sample.X, sample.y
        own += sample.error(cls(model.d).fit(*data).components_)
        n_slices = RCLS(model.d).fit(*data).n_slices_
        plain += sample.error(cls(model.d, n_slices).fit(*data).components_)
        path = fit_path(cls(model.d), *data, range(model.d, 12))
        best += np.array([sample.error(fit.components_) for fit in path])
    assert own < 1.4 * best.min() < plain


@pytest.mark.parametrize("seed", range(4))
def test_the_j_of_a_variant_ignores_row_order_and_units(seed):
    order = np.random.default_rng(seed).permutation(600)
    rows, tied = X[600 * seed :][:600], y[600 * seed :][:600].round(1)
    changed = Ridge(2).fit(rows[order] * [1e-6, 1, 1e3, 1] + 5, tied[order])
    np.testing.assert_array_equal(changed.slice_sizes_, Ridge(2).fit(rows, tied).slice_sizes_)


@pytest.mark.parametrize(
    ("cls", "reason"),
    [
        (Huber, "slopes"),
        (Ridge, "slopes"),
        (InPlace, "slopes"),
        (Enriched, "matrix"),
        (Tilted, "directions"),
    ],
)
def test_the_proxy_is_refused_for_another_estimator(cls, reason):
    fit = cls(2, 4).fit(X, y)
    assert not hasattr(fit, "proxy_")
    with pytest.raises(AttributeError, match=f"least-squares.*{reason}.*its own proxy_"):
        fit.proxy_terms()


@pytest.mark.parametrize("cls", [OnRows, Negated])
def test_the_proxy_stays_where_the_estimate_is_that_of_rcls(cls):
    assert cls(2, 4).fit(X, y).proxy_ == pytest.approx(RCLS(2, 4).fit(X, y).proxy_)


def test_a_variant_may_set_its_own_proxy():
    fit = Ridge(2, 4).fit(X, y)
    fit.proxy_ = 0.5
    assert fit.proxy_ == 0.5


def test_a_variant_of_slope_forms_no_square_matrix_of_wide_data(rng):
    wide = rng.normal(size=(200, 20_000))
    response = wide[:, 7]
    tracemalloc.start()
    fits = [Screened(whiten=False).fit(wide, response)]
    fits += fit_path(Screened(whiten=False), wide, response, [1, 2])
    for fit in fits:
        assert fit.leading_directions(3)[0, 7] == fit.components_[0, 7] == 1
        np.testing.assert_allclose(fit.transform(wide)[:, 0], zscore(response))
        assert not hasattr(fit, "proxy_")
    assert "candidate_matrix_" not in dir(fit)  # or a notebook would form it
    with pytest.raises(ValueError, match="whiten=False"):
        Screened().fit(wide, response)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 * wide.nbytes  # one D×D matrix is a hundred times X


def test_the_matrix_of_a_wide_fit_comes_on_request(rng):
    wide = rng.normal(size=(40, 50))
    response = wide[:, 0] + wide[:, 1]
    fit = OnRows(2, partition=[-0.5, 0.5], whiten=False).fit(X, y).fit(wide, response)
    M = candidate_matrix(wide, response, [-0.5, 0.5])
    values, vectors = np.linalg.eigh(M)
    np.testing.assert_allclose(fit.candidate_matrix_, M, atol=1e-9)
    np.testing.assert_allclose(fit.eigenvalues_, values[::-1], atol=1e-9)
    np.testing.assert_array_equal(fit.whitening_, np.eye(50))
    assert subspace_distance(fit.components_, vectors[:, -2:].T) < 1e-7


NORMAL = np.random.default_rng(0).normal(size=(200, 3))
RESPONSE = NORMAL[:, 0] + np.random.default_rng(1).normal(size=200) / 4


@pytest.mark.parametrize("cls", [RCLS, SIR, SAVE, PHD, RefinedRCLS])
@pytest.mark.parametrize("test", [partial(dimension_test, max_dimension=0), predictor_test])
def test_an_empty_subclass_has_the_tests_of_its_parent(cls, test):
    child, parent = (
        test(one(), NORMAL, RESPONSE, n_permutations=3) for one in (empty_subclass(cls), cls)
    )
    assert child.method == parent.method
    np.testing.assert_array_equal(child.pvalues, parent.pvalues)


@pytest.mark.parametrize("cls", [RCLS, CUME])
def test_an_empty_subclass_chooses_d_and_regresses_as_its_parent(cls):
    child, parent = (
        MultiIndexRegressor(one("auto"), standardize=False).fit(NORMAL, RESPONSE)
        for one in (empty_subclass(cls), cls)
    )
    np.testing.assert_array_equal(child.predict(NORMAL), parent.predict(NORMAL))


@pytest.mark.parametrize("cls", [SIR, SAVE])
@pytest.mark.parametrize("test", [partial(dimension_test, max_dimension=0), predictor_test])
def test_another_matrix_loses_the_classical_test(cls, test):
    class Doubled(cls):
        def candidate(self, slices):
            return 2 * super().candidate(slices)

    assert test(Doubled(), NORMAL, RESPONSE, n_permutations=3).method == "Permutation test"


def test_the_search_for_a_variants_j_passes_a_first_rise():
    (model,) = (one.model for one in CONDITIONS if one.model.name == "skewed X")
    samples = [draw_sample(model, 4000, replicate) for replicate in range(6)]
    assert min(OnRows().fit(sample.X, sample.y).n_slices_ for sample in samples) > 1
