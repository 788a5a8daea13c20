import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import Lasso, LinearRegression
from sklearn.pipeline import make_pipeline

from rcls import (
    RCLS,
    SIR,
    LassoSIR,
    MultiIndexRegressor,
    RefinedRCLS,
    SparseRCLS,
    dimension_test,
    predictor_test,
    select_dimension,
    subspace_distance,
)
from rcls.sparse.base import NothingSelectedWarning
from rcls.sparse.evidence import Given, log_bayes_factor

both = pytest.mark.parametrize("cls", [SparseRCLS, LassoSIR])


def wide(seed=0, n=150, D=400, rho=0.0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, D))
    for j in range(1, D):
        X[:, j] = rho * X[:, j - 1] + np.sqrt(1 - rho**2) * X[:, j]
    return X, rng.normal(size=n)


def chosen(fit):
    return np.flatnonzero(fit.support_).tolist()


@pytest.mark.parametrize(
    ("link", "d"),
    [
        (lambda a, b, c, e: np.exp((a - b + c) / 2) + e / 5, 1),
        (lambda a, b, c, e: (a - b + c) ** 2 + e / 5, 1),
        (lambda a, b, c, e: 1.0 * (a - b + c + e / 2 > 0), 1),
        (lambda a, b, c, e: a - b + c**2 + e / 5, 2),
        (lambda a, b, c, e: (a - b) * np.exp(c) + e / 5, "auto"),
    ],
)
def test_it_finds_the_columns_and_the_space(link, d):
    X, noise = wide(n=300)
    fit = SparseRCLS(d).fit(X, link(*X[:, [7, 200, 399]].T, noise))
    truth = [[1, -1, 1]] if d == 1 else [[1, -1, 0], [0, 0, 1]]
    assert chosen(fit) == [7, 200, 399]
    assert subspace_distance(fit.components_[:, fit.support_], truth) < 0.2


def test_on_many_weak_columns_it_beats_least_squares_on_the_right_ones():
    ratios = []
    for seed in range(5):
        X, noise = wide(seed, 200, rho=0.7)
        truth = np.arange(400) < 8
        y = X @ truth / 3 + noise
        oracle = subspace_distance(np.linalg.lstsq(X[:, :8], y)[0], np.ones(8))
        ratios.append(subspace_distance(SparseRCLS().fit(X, y).components_, truth) / oracle)
    assert np.median(ratios) < 1


@pytest.mark.monte_carlo
def test_skewed_columns_are_found():
    for seed in range(8):
        X = np.exp(wide(seed, 100)[0])
        assert SparseRCLS().fit(X, X[:, :4].sum(axis=1)).support_[:4].all()


def test_columns_that_hide_each_other_are_found():
    X, noise = wide(n=200)
    assert SparseRCLS().fit(X, X[:, :16].sum(axis=1) + noise).support_[:16].all()


@both
def test_order_signs_units_and_idle_copies_change_nothing(cls, rng):
    X, noise = wide()
    y = X[:, 0] - X[:, 5] + noise / 2
    order, rows = rng.permutation(400), rng.permutation(150)
    scales = rng.choice([-1, 1], 400) * 10 ** rng.uniform(-6, 6, 400)
    changed = np.c_[((X + 100) * scales)[np.ix_(rows, order)], np.full(150, 0.1)]
    found = cls().fit(changed, 1e3 * y[rows] + 7).components_[0]
    assert found[-1] == 0
    assert subspace_distance(found[np.argsort(order)] * scales, cls().fit(X, y).components_) < 0.01


@both
def test_the_variates_are_standard(cls):
    X, noise = wide()
    Z = cls(2).fit_transform(X, X[:, 0] * np.exp(X[:, 1]) + noise / 10)
    np.testing.assert_allclose(Z.T @ Z / len(Z), np.eye(2), atol=1e-8)


@both
def test_memory_is_a_few_copies_of_x(cls):
    X, noise = wide(n=100, D=10_000)
    tracemalloc.start()
    cls().fit(X, X[:, 0] + noise / 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * X.nbytes


def test_wild_cells_and_copied_rows_choose_no_column(rng):
    X, noise = wide()
    y = X[:, 0] - X[:, 5] + noise / 2
    X[3, 5], X[y.argmax(), 9] = 1e6, 1e6
    fit = SparseRCLS().fit(X, y)
    assert chosen(fit) == [0, 5] and np.flatnonzero(fit.outliers_).tolist() == [3]
    assert chosen(SparseRCLS().fit(np.tile(X, (3, 1)), np.tile(y, 3))) == [0, 5]


@pytest.mark.filterwarnings("ignore::rcls.sparse.base.NothingSelectedWarning")
@pytest.mark.parametrize("form", [lambda values: values, lambda values: 1.0 * (values > 1.3)])
@pytest.mark.monte_carlo
def test_pure_noise_selects_next_to_nothing(form):
    counts = [SparseRCLS().fit(*map(form, wide(seed, 80))).support_.sum() for seed in range(30)]
    assert np.count_nonzero(counts) <= 6 and np.mean(counts) < 0.5


@pytest.mark.parametrize(
    "model",
    [
        SparseRCLS(2),
        make_pipeline(SparseRCLS(), LinearRegression()),
        *(MultiIndexRegressor(SparseRCLS(2), one) for one in ("auto", "knn", "polynomial")),
    ],
)
def test_with_nothing_selected_it_says_so_and_predicts_the_mean(model):
    X, y = wide()
    with pytest.warns(NothingSelectedWarning, match="selected no column"):
        model.fit(X, y)
    np.testing.assert_allclose(model.predict(X[:5]), y.mean())


def test_it_predicts_new_rows_by_name():
    (X, noise), (new, _) = wide(), wide(1)
    frame = pd.DataFrame(X).add_prefix("gene")
    fit = SparseRCLS().fit(frame, np.sin(X[:, 4] + X[:, 9]) + noise / 10)
    assert fit.feature_names_in_[fit.support_].tolist() == ["gene4", "gene9"]
    assert fit.score(pd.DataFrame(new, columns=frame.columns), np.sin(new[:, 4] + new[:, 9])) > 0.9


@both
@pytest.mark.parametrize("test", [dimension_test, predictor_test, select_dimension])
def test_no_test_ignores_the_selection(cls, test):
    with pytest.raises(ValueError, match="half of the rows"):
        test(cls(), *wide(D=5))


@pytest.mark.parametrize("dense", [RCLS, SIR, RefinedRCLS])
def test_a_dense_method_names_the_sparse_ones(dense):
    with pytest.raises(ValueError, match="SparseRCLS and LassoSIR"):
        dense().fit(*wide())


def test_the_evidence_is_that_of_the_partial_correlation():
    X, y = wide(D=4)
    Z = stats.zscore(X)
    left = np.c_[Z[:, 2], y] - LinearRegression().fit(Z[:, :2], np.c_[Z[:, 2], y]).predict(Z[:, :2])
    statistic = -(150 - 3 - 1.5) * np.log(1 - np.corrcoef(left.T)[0, 1] ** 2)
    densities = stats.norm.logpdf(statistic**0.5, scale=[26**0.5, 1])
    assert log_bayes_factor(statistic, 1, 25) == pytest.approx(densities[0] - densities[1])
    assert Given(Z, [0, 1]).evidence(y[:, None], 25)[2] == pytest.approx(densities @ [1, -1])


def test_lasso_sir_is_a_lasso_of_the_pseudo_response():
    X, noise = wide(D=60)
    y, Z = X[:, 0] + X[:, 1] + noise, stats.zscore(X)
    slices = np.argsort(np.argsort(y)) // 15
    means = np.array([Z[slices == h].mean(axis=0) for h in range(10)])
    values, vectors = np.linalg.eigh(means.T @ means / 10)
    pseudo = means[slices] @ vectors[:, -1] / values[-1]
    penalties = np.abs(pseudo @ Z).max() / 150 * 0.85 ** np.arange(1, 25)
    fits = [Lasso(penalty, tol=1e-8).fit(Z, pseudo) for penalty in penalties]
    scores = [
        np.sum((pseudo - f.predict(Z)) ** 2) / (149 - np.sum(f.coef_ != 0)) ** 2 for f in fits
    ]
    fit = LassoSIR().fit(X, y)
    assert fit.eigenvalues_[0] == pytest.approx(values[-1])
    assert subspace_distance(fit.components_, fits[np.argmin(scores)].coef_ / X.std(axis=0)) < 0.01
