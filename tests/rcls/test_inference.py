import os
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from rcls import (
    DR,
    IHT,
    KDR,
    MAVE,
    RCLS,
    SAVE,
    SIR,
    FusedRCLS,
    RefinedRCLS,
    dimension_test,
    predictor_test,
    select_dimension,
)
from simulations import draw_sample
from simulations.models.families import FAMILIES
from simulations.user.files import ROOT
from tests.rcls.test_ordinary_data import WELL_POSED, case

AIS = Path(os.environ.get("RCLS_DATA_DIR", ""), "ais.csv").resolve()
needs_ais = pytest.mark.skipif(not AIS.is_file(), reason="ais.csv is not in RCLS_DATA_DIR")
RNG = np.random.default_rng(0)
X = RNG.normal(size=(600, 4))
Y = X[:, 0] + X[:, 1] / 2 + RNG.normal(size=600) / 2


@needs_ais
@pytest.mark.parametrize(
    ("test", "cls", "statistics", "pvalues"),
    [  # as printed by R's dr 3.0.11
        (dimension_test, SIR, [269.500841, 80.018879, 38.692445], [0, 0.00036649, 0.13276936]),
        (dimension_test, SAVE, [309.364427, 213.269676], [0.05537536, 0.39975256]),
        (predictor_test, SIR, [27.961216, 40.410284, 2.527821], [4.80255e-5, 1.5941e-7, 0.8517488]),
        (predictor_test, SAVE, [9.353252, 10.966764], [0.12460878, 0.31720902]),
    ],
)
def test_the_classical_tests_equal_those_of_dr(test, cls, statistics, pvalues):
    ais = pd.read_csv(AIS)
    edges = np.sort(ais.LBM)[np.cumsum([26, 26, 25, 25, 25, 27, 30])]
    found = test(cls(partition=edges), np.log(ais.iloc[:, :8]), ais.LBM, classical=True)
    np.testing.assert_allclose(found.statistics[: len(statistics)], statistics, rtol=1e-6)
    np.testing.assert_allclose(found.pvalues[: len(pvalues)], pvalues, rtol=1e-4, atol=1e-12)


@needs_ais
def test_the_manual_analyses_the_athletes(tmp_path, monkeypatch, capsys):
    page, names = (ROOT / "docs/athletes.md").read_text("utf-8"), {}
    monkeypatch.chdir(tmp_path)
    Path("ais.csv").write_bytes(AIS.read_bytes())
    for code, shown in re.findall(r"```python\n(.*?)```\n(?:\n```text\n(.*?)```)?", page, re.S):
        exec(code, names)
        assert capsys.readouterr().out.split() == shown.split()
    assert Path("athletes.svg").exists()


def test_on_a_linear_model_the_errors_are_those_of_least_squares():
    ols, fit = sm.OLS(Y, sm.add_constant(X)).fit(), RefinedRCLS().fit(X, Y)
    b = ols.params[1:]
    Q = np.eye(4) - np.outer(b, b) / (b @ b)
    expected = np.sqrt(np.diag(Q @ ols.cov_params()[1:, 1:] @ Q) / (b @ b))
    np.testing.assert_allclose(fit.standard_errors_[0], expected, rtol=0.15)
    np.testing.assert_allclose(predictor_test(fit, X, Y).pvalues, ols.pvalues[1:], atol=0.1)


def test_no_choice_of_units_makes_a_loading_significant_or_takes_that_away():
    expected = sm.OLS(Y, sm.add_constant(X)).fit().tvalues[1:]
    t = RefinedRCLS().fit(X * [2e4, 12, 1e-5, 1], Y).summary().loadings["t"].to_numpy()
    np.testing.assert_allclose(np.abs(t[2:]), np.abs(expected[2:]), atol=0.3)
    assert np.all(np.abs(t[:2]) > 3.49)


def test_a_region_knows_no_units_and_leaves_out_what_is_far():
    units = np.array([1e-6, 1, 1e3, 1e6])
    plain, scaled = (RefinedRCLS().fit(A, Y).confidence_region() for A in (X, X * units))
    truth = np.array([2, 1, 0, 0])
    assert plain.pvalue(truth) == pytest.approx(scaled.pvalue(-3 * truth / units), abs=0.01)
    assert plain.contains(truth)
    assert not plain.contains([2, 1, 0.5, 0])
    with pytest.raises(ValueError, match="shape"):
        plain.contains(np.eye(2, 4))
    with pytest.raises(ValueError, match="between 0 and 1"):
        RefinedRCLS().fit(X, Y).confidence_region(95)


def test_the_summary_names_the_columns_and_keeps_them_text():
    frame = pd.DataFrame(X, columns=["<b>age", "dose", "c", "d"])
    summary = RefinedRCLS().fit(frame, Y).summary()
    assert summary.loadings.loc[(1, "dose"), "P>|t|"] < 1e-10
    assert "<b>age" in str(summary)
    assert "<b>" not in summary._repr_html_()
    assert predictor_test(SIR(), frame, Y).hypotheses == list(frame)


def test_other_estimators_are_permuted_on_normal_x():
    test = predictor_test(RCLS(), X, Y, n_permutations=19)
    assert test.draws.shape == (4, 19)
    assert list(test.pvalues[:2]) == [0.05, 0.05]
    assert dimension_test(DR(), X, Y, max_dimension=1, n_permutations=19).pvalues[0] == 0.05


@pytest.mark.parametrize(
    ("test", "estimator", "data", "cause"),
    [
        (dimension_test, DR(), np.exp(X), "not normal"),
        (predictor_test, RCLS(), X**3, "not normal"),
        (dimension_test, SAVE(), X**3, "Use RefinedRCLS"),
        (predictor_test, SAVE(), X**3, "classical=True"),
        (dimension_test, SAVE(), RNG.normal(size=(600, 61)), "at most 60 columns"),
        (dimension_test, RefinedRCLS(), RNG.normal(size=(600, 301)), "at most 300 columns"),
        (dimension_test, KDR(), X, "keeps its level"),
        (predictor_test, SIR(), X[:, [0, 1, 1]], "collinear"),
        (dimension_test, RefinedRCLS(), X[:40], "need 60 rows"),
    ],
)
def test_what_would_not_keep_its_level_is_refused(test, estimator, data, cause):
    with pytest.raises(ValueError, match=cause):
        test(estimator, data, Y[: len(data)])


@pytest.mark.monte_carlo
def test_the_shuffles_spare_a_direction_that_the_estimator_misses():
    # IHT's second direction is poor here. With that one held fixed, half of these are rejected.
    samples = [draw_sample(FAMILIES["mixed-2"], 400, replicate) for replicate in range(16)]
    tests = [dimension_test(IHT(), s.X, s.y, max_dimension=2, n_permutations=19) for s in samples]
    assert sum(test.pvalues[2] <= 0.05 for test in tests) <= 3


def test_class_labels_are_the_slices_of_a_test():
    labels = np.array(["low", "mid", "high"])[np.digitize(Y, [-0.5, 0.5])]
    by_edges = dimension_test(SIR(partition=[-0.5, 0.5]), X, Y)
    np.testing.assert_allclose(dimension_test(SIR(), X, labels).pvalues, by_edges.pvalues)
    assert select_dimension(SIR(), X, labels).dimension == 1


@pytest.mark.parametrize("name", [*WELL_POSED, "near copy"])
@pytest.mark.monte_carlo
def test_one_index_is_found_in_ordinary_data(name):
    for seed, estimator in enumerate([RCLS(), FusedRCLS(), SIR(), RefinedRCLS()]):
        selection = select_dimension(estimator, *case(name, seed)[:2], n_permutations=9)
        assert selection.dimension == 1
        assert selection.gains[1] < 0 < selection.gains[0]


@pytest.mark.monte_carlo
def test_two_directions_are_found_where_either_could_be_the_first():
    sample = draw_sample("xia-sign-log", 400, 0)
    assert select_dimension(RefinedRCLS(), sample.X, sample.y).dimension == 2


@pytest.mark.parametrize("cls", [RefinedRCLS, MAVE])
@pytest.mark.monte_carlo
def test_a_forward_method_chooses_d_too(cls):
    assert cls("auto").fit(X, Y + X[:, 2] ** 2).n_components_ == 2
