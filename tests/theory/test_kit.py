import re
import runpy
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from rcls import SIR
from simulations import Gaussian, Model, Runner, draw_sample
from simulations.summaries import Kolmogorov
from simulations.user.estimators import as_estimator
from simulations.user.files import ROOT
from theory import check
from theory.claim import evaluate
from theory.evidence import Curve, Evidence, Plot, at_most, combine
from theory.kit import (
    All,
    Coverage,
    InequalityOnFits,
    LevelAndPower,
    LimitLaw,
    Part,
    Rate,
    Ratio,
    TailBound,
    claim,
)
from theory.kit.base import trials_for
from theory.strategies import datasets, partitions, refute, subspaces, symmetric_pairs
from theory.testing import assert_expected
from theory.verdicts import Look, decide

PAGE = (ROOT / "docs/adding-claims.md").read_text("utf-8")
BLOCKS = re.findall(r"```python\n(.*?)```", PAGE, re.S)
EXAMPLES = runpy.run_path(str(ROOT / "docs/examples/kit.py"))["CLAIMS"]


def outcome(experiment, looks=(1, 2, 4, 8)):
    return decide(experiment, Look(Runner(jobs=1)), 0.001, looks)


def uniform(sample):
    return stats.norm.cdf(sample.X[0, 0])


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.id)
@pytest.mark.monte_carlo
def test_each_example_holds_fails_on_its_control_and_has_a_figure_and_a_table(example):
    result = check(claims=[example], jobs=1)[example.id]
    assert_expected(result)
    assert result.outcome.evidence.plots and result.outcome.evidence.tables


def test_the_manual_shows_the_examples_as_they_are():
    source = (ROOT / "docs/examples/kit.py").read_text("utf-8")
    shown = [block for block in BLOCKS if " = claim(" in block and "needs=" not in block]
    assert len(shown) == 2
    assert all(block in source for block in shown)


@pytest.mark.monte_carlo
def test_the_manual_refutes_a_conjecture(capsys):
    exec(next(block for block in BLOCKS if "refute(" in block), {})
    heading, *matrices = capsys.readouterr().out.splitlines()
    left, right = map(float, re.findall(r"\d[\d.]*", heading))
    assert heading.startswith("Refuted") and left > right
    assert len(matrices) == 4


@pytest.mark.monte_carlo
def test_lines_on_the_same_axes_share_a_panel_unless_their_names_clash():
    def panel(name, y, y_label="error"):
        return Evidence((), [Plot("N", y_label, [Curve(name, [1, 2], [y, y])])])

    parts = panel("a", 1), panel("a", 1), panel("b", 2), panel("b", 3), panel("c", 3, "time")
    assert [[c.label for c in p.curves] for p in combine(*parts).plots] == [
        ["a", "b"],
        ["b"],
        ["c"],
    ]


@pytest.mark.monte_carlo
def test_a_true_inequality_is_not_refuted():
    def weyl(A, B):
        return abs(np.linalg.eigvalsh(A) - np.linalg.eigvalsh(B)).max(), np.linalg.norm(A - B, 2)

    assert refute(weyl, symmetric_pairs(), 200) is None
    found = refute(lambda A: (len(A), 1), subspaces())
    np.testing.assert_array_equal(found.instance[0], np.eye(2, 3))


def test_rounding_refutes_nothing():
    def determinants(A, B):  # true, but all three are 0, and are computed from large terms
        return np.linalg.det(A) + np.linalg.det(B), np.linalg.det(A + B)

    def sine(U, V):  # both sides are 0, and the left is the root of a difference
        return np.sqrt(abs(1 - (U @ V.T).item() ** 2)), np.linalg.norm(U.T @ U - V.T @ V, 2)

    factors = 100 * np.random.default_rng(0).normal(size=(20, 6, 5))
    pairs = [(L @ L.T, L @ L.T) for L in factors]
    assert any(np.subtract(*determinants(*pair)) > 1e-6 for pair in pairs)
    assert refute(determinants, st.sampled_from(pairs)) is None
    assert refute(sine, subspaces(3, 1).map(lambda U: (U, U)), 50) is None


@given(data=st.data(), sample=datasets())
def test_sir_on_any_partition_is_the_covariance_of_the_slice_means(data, sample):
    edges = data.draw(partitions(sample.y))
    labels = np.searchsorted(edges, sample.y, "right")
    assert np.bincount(labels).min() >= 1
    fit = SIR(partition=edges, min_slice_size=0).fit(sample.X, sample.y)
    Z = (sample.X - fit.mean_) @ fit.whitening_
    means = np.array([Z[labels == label].mean(axis=0) for label in labels])
    np.testing.assert_allclose(fit.candidate_matrix_, means.T @ means / len(Z), atol=1e-9)


@given(symmetric_pairs(semidefinite=True))
def test_semidefinite_pairs_are_so(pair):
    assert np.linalg.eigvalsh(pair).min() > -1e-9


def test_a_test_that_never_rejects_and_an_endless_interval_fail():
    assert outcome(LevelAndPower(lambda sample: 1.0, "linear", "even", 5)).verdict == "violated"
    assert outcome(Coverage(lambda sample: True, "linear", 5)).verdict == "violated"


def test_the_gap_to_a_law_is_kolmogorovs_and_a_wrong_law_fails():
    runner = Runner(jobs=1)
    evidence = LimitLaw(uniform, "linear", 3, stats.uniform(), 0.2)(Look(runner))
    values = [record.values["value"] for record in runner.records.values()]
    assert evidence.findings[0].estimate.value == pytest.approx(stats.kstest(values, "uniform")[0])
    assert outcome(LimitLaw(uniform, "linear", 3, stats.beta(2, 1), 0.15)).verdict == "violated"
    low, high = Kolmogorov(0.5, draws=400).interval(0.01)
    assert (high - low) / 2 == pytest.approx(stats.kstwo(400).isf(0.01), rel=0.02)


def test_a_bound_that_says_nothing_is_no_evidence():
    assert outcome(TailBound(uniform, "linear", 3, lambda t: 2, [1])).verdict == "not_applicable"


def test_a_rate_in_a_factor_of_the_users_own():
    def model(scale):
        return Model("scaled", Gaussian(1), 1, lambda z: scale**2 * z[:, 0], 0)

    rate = Rate(lambda sample: sample.y.std(), model, "scale", [1, 4], 2, n=50, side="both")
    assert outcome(rate).verdict == "holds"
    assert outcome(replace(rate, exponent=1)).verdict == "violated"


def test_the_replicates_follow_from_the_region():
    # With no hit in n trials, the exact upper limit is 1 - (α/2)^(1/n).
    needed = np.log(0.001 / 2) / np.log(1 - 0.01)
    assert needed <= trials_for(0, at_most(0.01), 0.001) <= 1.25 * needed + 1


def test_an_inconclusive_result_says_how_many_replicates_would_decide():
    experiment = Coverage(
        lambda s: uniform(s) < 0.6, "linear", 3, least=0.55, most=1, replicates=100
    )
    short = outcome(experiment, [1])
    assert short.verdict == "inconclusive"
    needed = int(re.search(r"about ([\d,]+) replicates", short.message)[1].replace(",", ""))
    estimate = short.findings[0].finding.estimate
    lows = [
        replace(estimate, trials=round(k * needed)).interval(short.alpha)[0] for k in (0.6, 1.4)
    ]
    assert lows[0] < 0.55 < lows[1]


@pytest.mark.parametrize("formula", [r"a\le b\nonesuch", r"\frac{1}{2", "$x$"])
def test_a_formula_that_cannot_be_set_is_refused_at_once(formula):
    with pytest.raises(ValueError, match="cannot be typeset"):
        claim("a", "b", formula, Coverage(uniform, "linear", 3), control=("", {"n": 4}))


def first_rows(sample):
    return {"a": abs(sample.X[0, 0]), "b": [9 * abs(sample.X[1, 0]), abs(sample.X[2, 0])]}


def test_a_ratio_is_the_geometric_mean_against_the_best_of_the_rivals():
    ratio = Ratio(Part(first_rows, "a"), Part(first_rows, "b"), ["linear", "even"], 3, at_most(9))
    ratio = replace(ratio, replicates=20)
    X = np.abs([[draw_sample(m, 3, r).X[:, 0] for r in range(20)] for m in ratio.models])
    expected = X[..., 0] / X[..., 2]
    each, (pooled,) = (
        [finding.estimate.value for finding in one(Look(Runner(jobs=1))).findings]
        for one in (ratio, replace(ratio, pooled=True))
    )
    assert each == pytest.approx(stats.gmean(expected, axis=1))
    assert pooled == pytest.approx(stats.gmean(expected, axis=None))


@pytest.mark.parametrize(
    ("error", "verdict"),
    [
        (lambda sample: 0.0, "holds"),
        (lambda sample: (sample.seed % 2) * 0.05 / np.sqrt(len(sample.y)), "holds"),
        (lambda sample: (sample.seed % 4 > 0) * 0.001, "violated"),
    ],
)
def test_exact_draws_break_no_rate_and_hide_no_bias(error, verdict):
    rate = Rate(error, "linear", "N", [3, 3000], -0.5, replicates=100, floor=1e-4, explosion=1)
    assert outcome(rate).verdict == verdict


def test_an_inequality_counts_no_draw_on_which_it_says_nothing():
    def on(ratio):
        return outcome(InequalityOnFits(ratio, "linear", 3, replicates=20))

    assert on(lambda sample: -1.0).verdict == "not_applicable"
    assert on(lambda sample: 1.1 if sample.seed % 5 == 0 else 0.5).verdict == "violated"
    assert "says nothing on" in on(lambda sample: sample.seed % 2 - 0.5).evidence.note


def test_two_models_with_one_name_have_results_of_their_own():
    def spread(sigma):
        model = Model("twice", Gaussian(1), 1, lambda z: 0 * z[:, 0], sigma)
        return Ratio(lambda sample: sample.y.std(), None, model, 50, at_most(2), replicates=9)

    runner = Runner(jobs=1)
    narrow, wide = All([spread(1), spread(10)])(Look(runner)).findings
    assert wide.estimate.value == pytest.approx(10 * narrow.estimate.value)
    assert len(runner.records) == 18


def test_a_claim_of_the_users_own_takes_another_estimator(elsewhere):
    block = next(block for block in BLOCKS if "needs=" in block)
    exec(BLOCKS[0] + block, names := {})
    mine, look = names["CONVERGES"], Look(Runner(jobs=1))
    assert evaluate(mine, look, 1).verdict == "holds"
    blind = replace(look, estimator=as_estimator("phd"))
    assert evaluate(mine.about("pHd"), blind, 1).verdict == "violated"
