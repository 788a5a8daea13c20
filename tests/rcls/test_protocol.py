"""What every reducer promises, whatever its mathematics."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from rcls import (
    CUME,
    DR,
    IHT,
    KDR,
    MAVE,
    OPG,
    PHD,
    RCLS,
    SAVE,
    SCR,
    SIR,
    SIRII,
    FusedRCLS,
    LassoSIR,
    MultiIndexRegressor,
    PiecewisePolynomial,
    RefinedRCLS,
    SparseRCLS,
    subspace_distance,
)

CLASSES = [RCLS, SIR, SIRII, SAVE, DR, PHD, FusedRCLS, KDR, RefinedRCLS, OPG, MAVE, IHT, SCR, CUME]
every_reducer = pytest.mark.parametrize("cls", CLASSES)


def data(seed=0, n=400):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 4))
    return X, X[:, 0] + (X[:, 1] + 1) ** 2 / 2 + 0.1 * rng.normal(size=n)


def tolerance(cls):
    return 2e-3 if cls in (KDR, RefinedRCLS, MAVE) else 1e-6  # those stop an optimiser


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "cls", [*CLASSES, SparseRCLS, LassoSIR, PiecewisePolynomial, MultiIndexRegressor]
)
def test_scikit_learn_accepts_it(cls):
    results = check_estimator(cls(), on_fail=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


@every_reducer
@settings(max_examples=5)
@given(
    seed=st.integers(0, 1000),
    exponents=st.tuples(*[st.integers(-6, 6)] * 4),
    column=st.integers(0, 3),
)
def test_units_offsets_and_row_order_change_nothing(cls, seed, exponents, column):
    X, y = data(seed)
    y, scale = y.round(1), 10.0 ** np.array(exponents)
    # Rounding can move a tied response across an edge of the uniform slices of FusedRCLS.
    order, offset = np.lexsort([X[:, 3], y]), 1e6 * np.eye(4)[column]
    changed = cls(2).fit(
        ((X + offset) * scale)[order], 1e3 * y[order] - 5e4 if cls is not FusedRCLS else y[order]
    )
    assert subspace_distance(cls(2).fit(X, y).components_, changed.components_ * scale) < tolerance(
        cls
    )
    np.testing.assert_allclose(changed.components_ @ changed.components_.T, np.eye(2), atol=1e-12)
    assert (changed.components_.max(axis=1) == np.abs(changed.components_).max(axis=1)).all()


@every_reducer
def test_constant_and_duplicate_columns_add_no_direction(cls):
    X, y = data()
    fit = cls(2).fit(np.column_stack([X, np.full(len(X), 0.1), X[:, 0]]), y)
    np.testing.assert_allclose(fit.components_[:, 4], 0, atol=1e-12)
    np.testing.assert_allclose(fit.components_[:, 5], fit.components_[:, 0], atol=1e-9)
    folded = fit.components_[:, :4] * [2, 1, 1, 1]
    # These set their finest partition, or a subsample, by the number of columns.
    assert subspace_distance(folded, cls(2).fit(X, y).components_) < (
        0.02 if cls in (FusedRCLS, RCLS, RefinedRCLS) else tolerance(cls)
    )


@every_reducer
@pytest.mark.parametrize("convert", [np.int16, np.float32, np.asfortranarray, pd.DataFrame, list])
def test_types_of_input(cls, convert):
    X, y = data()
    X = np.round(100 * X)
    X.flags.writeable = y.flags.writeable = False
    found = cls().fit(convert(X), y[:, None]).components_
    assert subspace_distance(found, cls().fit(X, y).components_) < tolerance(cls)


@every_reducer
def test_bad_input_names_its_cause(cls):
    X, y = data()
    for cause, estimator, arguments in [
        ("X contains NaN", cls(), (np.where(X > 2, np.nan, X), y)),
        ("y contains NaN", cls(), (X, np.where(y > 2, np.nan, y))),
        ("missing values", cls(), (X, [None, *y[1:]])),
        ("inconsistent numbers", cls(), (X, y[1:])),
        ("y is constant", cls(), (X, 0 * y)),
        ("Too few rows", cls(), (X[:5], y[:5])),
        ("only 4 independent columns", cls(5), (X, y)),
        ("only 2 independent columns", cls(3), (X[:, [0, 1, 0, 1]], y)),
        ("n_components must be", cls(0), (X, y)),
        ("Every column of X is constant", cls(), (0 * X, y)),
    ]:
        with pytest.raises(ValueError, match=cause):
            estimator.fit(*arguments)


def test_names_pipelines_and_searches():
    X, y = data()
    frame = pd.DataFrame(X, columns=list("abcd"))
    fit = RCLS(2).set_output(transform="pandas").fit(frame, y)
    assert list(fit.feature_names_in_) == list("abcd")
    assert list(fit.transform(frame)) == ["rcls0", "rcls1"]
    pipeline = make_pipeline(clone(fit), KNeighborsRegressor())
    search = GridSearchCV(pipeline, {"rcls__n_components": [1, 2]}).fit(frame, y)
    assert search.best_params_ == {"rcls__n_components": 2}


@pytest.mark.parametrize(
    "estimator",
    [*(cls(2) for cls in CLASSES), RCLS(2, 5, whiten=False), KDR(2, whiten=False)],
    ids=repr,
)
@pytest.mark.parametrize("wild", [0, 1e4])
def test_the_variates_are_standard_and_span_the_space(estimator, wild):
    X, y = data()
    X = X @ np.triu(np.ones((4, 4))) + 3
    X[0, 3] += wild
    Z = estimator.fit_transform(X, y)
    np.testing.assert_allclose(Z, (X - estimator.mean_) @ estimator.directions_.T)
    np.testing.assert_allclose(Z.T @ Z / len(Z), np.eye(2), atol=1e-6)
    assert subspace_distance(estimator.directions_, estimator.components_) < 1e-8
    assert subspace_distance(estimator.directions_[0], estimator.components_[0]) < 1e-8


@pytest.mark.parametrize("stray", ["n/a", "", "1,5 kg"])
@pytest.mark.parametrize("kind", [object, str])
def test_a_stray_word_does_not_turn_numbers_into_classes(stray, kind):
    X, y = data()
    with pytest.raises(ValueError, match="numbers as text"):
        SIR().fit(X, np.array([stray, *y[1:].round()], dtype=kind))


@pytest.mark.parametrize("wrap", [lambda c: c, pd.Series, lambda c: pd.DataFrame({"y": c})])
def test_an_ordered_categorical_is_an_ordered_response(wrap):
    X, y = data()
    codes = np.digitize(y, [0, 1, 2])
    levels = pd.Categorical.from_codes(codes, ["none", "mild", "bad", "awful"], ordered=True)
    np.testing.assert_allclose(
        RCLS(2).fit(X, wrap(levels)).components_, RCLS(2).fit(X, codes).components_
    )
