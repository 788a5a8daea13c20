"""The formulas of rcls.inference, each against dense algebra or another library."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import optimize, stats

from rcls import DR, SAVE, SIR, RefinedRCLS, dimension_test, predictor_test, select_dimension
from rcls._engine.whitening import Whitening, whiten_rows
from rcls.forward.descent import descend
from rcls.forward.landmarks import design_on
from rcls.forward.links import Link, Means
from rcls.forward.search import Start, search_cost
from rcls.forward.smoother import MOST_LEVERAGE, Ridge
from rcls.forward.targets import Target
from rcls.inference import classical, dimension, hypotheses, penalised, resampling, residual, score
from rcls.inference.data import WhiteData
from rcls.inference.jumps import _best_turned, with_jumps
from rcls.inference.region import SamplingError
from rcls.inference.score import Outcome, ScoreTest, orthogonal_score
from rcls.inference.summary import FitSummary
from rcls.subspace import other_columns, polar
from tests.rcls.test_forward_formulas import close, hat

RNG, N = np.random.default_rng(1), 120
Z, WHITENING = whiten_rows(RNG.standard_t(9, (N, 4)) * [1, 2, 1, 3])
B, ONES = np.eye(4, 1), np.ones(N)
Y = Z[:, 0] + np.sin(2 * Z[:, 0]) + RNG.normal(size=N) / 2
SLICES = Y.argsort().argsort() // (N // 4)
INDICATORS = 2 * (SLICES[:, None] == np.arange(4))  # over the root of their share


def residuals(values, *regressors):
    return sm.OLS(values, np.column_stack([ONES, *regressors])).fit().resid


def test_sirs_test_of_d_has_lis_degrees_of_freedom():
    means = INDICATORS.T @ Z / N
    remaining = N * np.cumsum(np.linalg.eigvalsh(means.T @ means))[:0:-1]
    test = dimension_test(SIR(n_slices=4), Z, Y, classical=True)
    close(test.statistics, remaining)
    close(np.log(test.pvalues), stats.chi2.logsf(remaining, [12, 6, 2]))


@pytest.mark.parametrize("noise", [np.abs(Z[:, 3]), 1 / (1 + Z[:, 3] ** 2)], ids=["far", "near"])
def test_sirs_test_of_a_column_takes_the_larger_p_value_of_cooks_two_forms(noise):
    y = Z[:, 0] + 2 * noise * Z[::-1, 1]
    indicators = 2 * (y.argsort().argsort()[:, None] // (N // 4) == np.arange(4))
    means, terms = indicators.T @ Z / N, Z[:, 3:] * residuals(indicators, Z[:, :3])
    constant = 1 - np.linalg.eigvalsh(means.T @ means)[1:]
    pvalues = [
        classical._tail_by_wood(N * np.sum(means[:, 3] ** 2), weights)
        for weights in (constant, np.linalg.eigvalsh(terms.T @ terms / N))
    ]
    close(predictor_test(SIR(n_slices=4), Z, y, classical=True).pvalues[3], pvalues[0])
    close(predictor_test(SIR(n_slices=4), Z, y).pvalues[3], max(pvalues))


def test_class_labels_are_the_slices_of_a_columns_test():
    labels = np.array(list("abcd"))[SLICES]
    close(
        predictor_test(SAVE(), Z, labels, classical=True).statistics,
        predictor_test(SAVE(n_slices=4), Z, Y, classical=True).statistics,
    )


def test_only_a_rejection_of_some_positive_d_is_doubted():
    data = WhiteData.of(np.exp(Z), Y)
    assert hypotheses._doubted(data, np.array([0, 0.5, 0.01, 0.5])).tolist() == [2]


def test_a_bent_column_is_tested_given_curves_in_the_index(monkeypatch):
    bent = whiten_rows(np.c_[Z[:, :3], Z[:, 3] + Z[:, 0] ** 2 / 3])[0]
    x, others, indicators = bent[:, 3], bent[:, :3], INDICATORS - 1 / 2
    z = others @ np.linalg.svd(indicators.T @ others)[2][:2].T
    curves = design_on(z).coarsened(N // classical.ROWS_PER_CURVE).features
    full, line = (sm.OLS(x, np.c_[ONES, A]).fit() for A in (np.c_[others, curves[:, :-2]], others))
    terms = full.resid[:, None] * residuals(indicators, others, curves[:, :-2])
    weights = np.linalg.eigvalsh(terms.T @ terms / full.df_resid)
    expected = classical._tail_by_wood(np.sum(terms.sum(axis=0) ** 2) / N, weights)
    for factor, pvalue in [(1.01, expected), (0.99, 0)]:
        monkeypatch.setattr(classical, "BENT", factor * full.compare_f_test(line)[1])
        close(classical._given_curves(indicators, bent, x, z), pvalue, 1e-3)


def test_woods_law_has_the_first_three_moments_of_the_sum():
    w = np.array([3, 1, 0.5, 0.2, 0.2])
    moments = w.sum(), 2 * np.sum(w**2), 8 * np.sum(w**3) / (2 * np.sum(w**2)) ** 1.5

    def law(logs):
        return stats.betaprime(*np.exp(logs[:2]), scale=np.exp(logs[2]))

    found = optimize.least_squares(
        lambda logs: np.log(law(logs).stats("mvs")) - np.log(moments), [0, 3, 5]
    )
    close(classical._tail_by_wood(12, w), law(found.x).sf(12), 1e-4)
    close(classical._tail_by_wood(12, np.full(3, 2.0)), stats.chi2.sf(6, 3))


def test_saves_tests_weigh_by_the_covariance_of_products():
    def test(U, ddof):
        gaps = [np.cov(U[k == SLICES].T, ddof=0) - np.eye(U.shape[1]) for k in range(4)]
        statistic = N / 8 * np.sum(np.square(gaps))
        covariance = np.atleast_2d(np.cov([np.kron(u, u) for u in U], rowvar=False, ddof=ddof))
        w = np.tile(np.linalg.eigvalsh(covariance) / 2, 3)
        scale = 2 * w @ w / w.sum()
        return statistic, stats.gamma.sf(statistic, w.sum() / scale, scale=scale)

    save = SAVE(n_slices=4)
    of_d, of_columns = (f(save, Z, Y, classical=True) for f in (dimension_test, predictor_test))
    weakest = np.linalg.eigh(save.fit(Z, Y).candidate_matrix_)[1][:, :3]
    close((of_d.statistics[1], of_d.pvalues[1]), test(Z @ weakest, 1))
    close((of_columns.statistics[2], of_columns.pvalues[2]), test(Z[:, 2:3], 0))


@pytest.mark.parametrize("X", [np.sinh(Z / 2), np.exp(np.tanh(Z))], ids=["tails", "skewness"])
def test_mardias_tests_share_their_level(X, monkeypatch):
    white = whiten_rows(X[:40])[0]
    G = white @ white.T
    skewness = 40 * np.mean(G**3) / 6 * (5 * 41 * 43) / (40 * (41 * 5 - 6))
    kurtosis = (np.mean(G.diagonal() ** 2) - 24 * 39 / 41) / np.sqrt(8 * 24 / 40)
    least = min(stats.chi2.sf(skewness, 20), stats.chi2.sf(kurtosis**2, 1))
    for factor in (0.99, 1.01):
        monkeypatch.setattr(resampling, "NOT_NORMAL", 2 * least * factor)
        assert resampling.is_visibly_not_normal(white) == (factor > 1)


def test_a_shuffle_moves_only_the_idle_part(rng):
    turn = polar(rng.normal(size=(4, 4)))
    before, after = Z @ turn, next(resampling.shuffles(Z, turn[:, 1:], rng)) @ turn
    close(after[:, 0], before[:, 0])
    close(after[after[:, 1].argsort(), 1:], before[before[:, 1].argsort(), 1:])
    assert not np.allclose(after, before)
    observed = resampling.dimension_draws(DR(), WhiteData.of(Z, Y), 1, rng)[0]
    close(observed, DR().fit(Z, Y).eigenvalues_[1])


def test_permutation_p_values_count_the_data_as_one_more_shuffle():
    assert hypotheses.by_permutation(["x"], [(3, iter([1, 3, 2, 5]))], 4).pvalues == [3 / 5]
    found = [dimension._sequential_test(3, iter([1, 2, 1, 4, 9]), count) for count in (2, 9)]
    assert found == [(3, 2, 1 / 3), (3, 4, 1 / 4)]


def test_the_summary_has_normal_intervals():
    table = FitSummary.of({}, ["a"], np.array([[0.6]]), np.array([[0.3]]), 0.1).loadings
    assert list(table.columns[-2:]) == ["[0.05", "0.95]"]
    interval = stats.norm.interval(0.9, 0.6, 0.3)
    close(table.loc[1, "a"], [0.6, 0.3, 2, stats.chi2.sf(4, 1), *interval])


def test_the_summary_counts_wild_rows_and_copies():
    X = np.r_[Z, Z[:30], [[0, 999, 0, 0]]]
    facts = RefinedRCLS().fit(X, np.r_[Y, Y[:30], 0]).summary().facts
    assert facts["Rows used"] == "150 of 151, with 1 left out as outliers"
    assert facts["Copies of other rows"].startswith("30,")


@pytest.mark.parametrize("may_be_biased", [False, True])
def test_the_score_and_its_variance_are_those_of_the_manual(may_be_biased):
    design, w = design_on(Z @ B), np.c_[Y, Y**2]
    near = np.abs(Z[:, :1] - Z[:, 0]).argsort(axis=1)[:, : 1 + score.NEIGHBOURS]
    choice = np.flatnonzero(Ridge(design.features).freedom >= score.UNDERSMOOTH * 10)[-1]
    H = hat(design.features, ONES, choice)
    r = Z[:, 1:] - H @ Z[:, 1:]
    studentised = r / np.sqrt(1 - H.diagonal().clip(max=MOST_LEVERAGE))[:, None]
    K = may_be_biased * np.eye(N)[near[:, 1 : 1 + score.NEAREST]].mean(axis=1)
    bias = sum(map(np.kron, K @ r, w))
    products = np.einsum("ija,ib->ijab", studentised[near], w - K.T @ w).reshape(N, -1, 6)
    shares = np.r_[1 / 2, np.full(score.NEIGHBOURS, 1 / 2 / score.NEIGHBOURS)]
    U, V = orthogonal_score(design, w, Z[:, 1:], 10, may_be_biased)
    close(U, sum(map(np.kron, r, w)) - bias, 1e-4)
    close(V, np.einsum("j,ija,ijb->ab", shares, products, products) + np.outer(bias, bias), 1e-4)


def test_blocks_of_rows_add_their_scores_and_variances(monkeypatch):
    target, guess = Target("mean", Means.fit, Y[:, None]), polar(B + 0.1)
    parts = []
    monkeypatch.setattr(score, "LINK_ROWS", 50)
    monkeypatch.setattr(
        score, "orthogonal_score", lambda *a: parts.append(orthogonal_score(*a)) or parts[-1]
    )
    outcome = ScoreTest(Z, Y, WHITENING, target, B, design_on(Z @ B).basis, 9, 1).of_space(guess)
    U, V = map(sum, zip(*parts, strict=True))
    assert len(parts) == 3
    close(outcome.statistic, U @ np.linalg.solve(V, U))


def test_each_step_is_the_best_by_penalised_least_squares_and_must_pay():
    y = Z[:, 0] + 3 * (Z[:, 0] > 0.4) - 2 * (Z[:, 0] > -0.7) + Z[:, 1] / 4
    design = design_on(Z @ B)
    choice = Ridge(design.features).fit(y[:, None])[1][0]
    M = np.eye(N) - hat(design.features, ONES, choice)
    found = with_jumps(design, y, 0 * y)[0].features[:, design.features.shape[1] :] > 0
    assert found.shape[1] == 2
    for step in [*found.T, None]:
        candidates = 1.0 * (Z[:, :1] < np.sort(Z[:, 0])[2:-2])
        falls = (y @ M @ candidates) ** 2 / np.diag(candidates.T @ M @ candidates)
        assert (falls.max() > 2 * search_cost(N, 0) * np.mean((M @ y) ** 2)) == (step is not None)
        if step is not None:
            assert len(set(step == candidates[:, falls.argmax()])) == 1  # or its complement
            M -= np.outer(M @ step, M @ step) / (step @ M @ step)
            M[np.diag_indices(N)] += 1e-12


def test_the_rows_at_a_step_are_doubtful_only_for_a_column_that_takes_it_too():
    step, design = 1.0 * (Z[:, 0] > 0.4), design_on(Z @ B)
    y, ridge = 3 * step + Z[:, 1] / 4, Ridge(design.features)
    assert not with_jumps(design, y, Z[:, 2:3])[1].any()
    is_doubtful = with_jumps(design, y, Z[:, 2:3] + 9 * step[:, None])[1]
    reach = N / ridge.freedom[ridge.fit(y[:, None])[1][0]]
    assert abs(is_doubtful.sum() - 2 * reach) <= 1
    assert abs(step[is_doubtful].mean() - 1 / 2) < 1 / reach


def test_steps_in_two_dimensions_are_turned_to_the_edges_and_meet_in_corners(rng):
    z = rng.normal(size=(600, 2))
    corner = (z @ [1, 0.4] > 0) & (z @ [-0.7, 1] > 0.2)
    design = design_on(z)
    stepped = with_jumps(design, corner + rng.normal(size=600) / 20, 0 * corner)[0]
    added = np.c_[np.ones(600), stepped.features[:, design.features.shape[1] :]]
    fitted = added @ np.linalg.lstsq(added, corner)[0]
    assert np.sum(np.abs(corner - fitted) > 1 / 2) <= 3


def test_a_step_is_turned_to_within_a_quarter_of_a_degree():
    best = np.array([np.cos(2), np.sin(2)])
    guesses = np.array([[1, 0], [np.cos(2.4), np.sin(2.4)]])
    found = _best_turned(lambda v: SimpleNamespace(direction=v, falls=v * best), guesses)
    assert np.linalg.norm(found.direction - best) < np.radians(0.25)


def test_rounding_in_the_index_makes_no_step_and_no_curve(rng):
    x = rng.choice([-1.0, 1], (N, 1))
    design = design_on(np.round(Z[:, :1]) + 1e-15 * x)
    assert with_jumps(design, Y, x)[0] is design
    assert score.most_curved(design, x) is None


def test_curves_are_judged_by_what_they_explain_of_all_columns(monkeypatch):
    design = design_on(Z @ B)
    curves = design.features[:, : N // classical.ROWS_PER_CURVE]
    explained = np.sum((Z[:, 1:] - residuals(Z[:, 1:], curves, Z[:, 0])) ** 2)
    for factor in (0.99, 1.01):
        monkeypatch.setattr(score, "CURVED", factor * stats.chi2.sf(explained, 3 * curves.shape[1]))
        assert (score.most_curved(design, Z[:, 1:]) is None) == (factor < 1)
    x = whiten_rows(np.c_[Z[:, :3], np.abs(Z[:, 0]) + Z[:, 3] / 9])[0][:, 1:]
    assert abs(score.most_curved(design, x[:, ::-1]) @ x[:, 2]) > 0.95 * N


@pytest.mark.parametrize(
    ("loading", "bend", "expected"), [(0.9, 0, False), (1.1, 0, True), (0.9, 1, True)]
)
def test_a_column_may_imitate_if_it_dominates_or_is_curved(loading, bend, expected, monkeypatch):
    monkeypatch.setattr(score, "rivals_of", lambda *_: [])  # this fit is wrong, and so has one
    X = whiten_rows(np.c_[Z[:, :3], Z[:, 3] + bend * np.abs(Z[:, 0]) * 3])[0]
    test = ScoreTest(X, Y, WHITENING, None, polar(np.array([[1, 0, 0, loading]]).T), None, 9, 1)
    assert test.may_imitate(np.eye(4)[3]) == expected


def test_a_column_that_may_imitate_is_rejected_only_if_a_new_search_agrees(monkeypatch):
    monkeypatch.setattr(
        ScoreTest, "_without", lambda _, axis, near: Outcome(0, 0, 0.01 if near else 0.5, B)
    )
    test = ScoreTest(Z, Y, WHITENING, None, B, design_on(Z @ B).basis, 9, 1)
    assert [test.of_axis(axis, True).pvalue for axis in np.eye(2, 4)] == [0.5, 0.01]
    assert test.of_axis(np.eye(4)[1], False).pvalue == 0.5


def test_a_rejection_must_also_stand_at_a_rival(monkeypatch):
    rival = Start(np.eye(4)[:, 2:3], 20)
    monkeypatch.setattr(score, "rivals_of", lambda *_: [rival])
    monkeypatch.setattr(
        ScoreTest, "_without", lambda _, axis, near: Outcome(0, 0, 0.5 if near is rival else 0, B)
    )
    test = ScoreTest(Z, Y, WHITENING, None, B, design_on(Z @ B).basis, 9, 1)
    assert [test.of_axis(np.eye(4)[1], known).pvalue for known in (True, False)] == [0.5, 0.5]


@pytest.mark.parametrize(("first", "expected"), [(5, 1), (0.5, 0.5), (1.2, 1.2)])
def test_a_rejection_of_d_must_also_stand_at_a_close_rival(first, expected, rng, monkeypatch):
    def close_rival(target, Z, fit, rivals, handicap):
        assert handicap == search_cost(N, 3)
        return replace(fit)

    statistics = iter([first, 1])
    monkeypatch.setattr(residual, "past_imitators", close_rival)
    monkeypatch.setattr(residual, "_crosswise", lambda *_: next(statistics))
    assert residual.residual_dimension(RefinedRCLS(), WhiteData.of(Z, Y), [1], rng)[0] == [expected]


@pytest.mark.parametrize("weights", [[1, 0, 0], [0.6, 0.8, 0]], ids=["a column", "a direction"])
def test_sirs_test_looks_for_a_bend_that_sir_cannot_see(weights, rng):
    X = rng.normal(size=(800, 4))
    z = X[:, :3] @ weights
    X[:, 3] = z**2 + X[:, 3] / 2
    data = WhiteData.of(X / 1e9, X[:, 2] + rng.normal(size=800))
    *_, hessian, column = classical._sources_of_a_bend(data.Z[:, 2:3], data, 3)
    found = column if weights[0] == 1 else hessian
    assert abs(np.corrcoef(found[:, 0], data.X[:, :3] @ weights)[0, 1]) > 0.93


def test_a_rare_dummy_that_meets_a_rare_event_once_gives_sir_no_direction(rng):
    X, y = np.c_[np.arange(100) < 3, rng.normal(size=100)], np.isin(np.arange(100), [0, 50, 51, 52])
    alone, confirmed = (
        dimension_test(SIR(), X, y, max_dimension=0, classical=c, n_permutations=2000).pvalues[0]
        for c in (True, False)
    )
    by_fisher = stats.hypergeom.sf(0, 100, 3, 4)
    assert alone < 0.05 < by_fisher / 2 < confirmed < by_fisher + 0.05


def test_shuffles_that_tie_with_the_data_count_as_in_fishers_exact_test(rng):
    X, y = (np.arange(100) < 3)[:, None], np.isin(np.arange(100), [0, 50, 51, 52])
    data = WhiteData.of(X, y)
    share = classical.share_of_shuffles(SIR().fit(data.X, data.y), data, 4000, rng)
    assert share == pytest.approx(stats.hypergeom.sf(0, 100, 3, 4), abs=0.02)


def test_sir_tests_the_columns_where_one_of_them_is_y():
    X = np.c_[Z[:, 0] > 0, Z[:, 1:]]
    assert predictor_test(SIR(), X, X[:, 0]).pvalues == pytest.approx([0, 1, 1, 1], abs=0.02)


def test_a_worse_fit_is_judged_by_vuongs_test_less_the_cost_of_the_search():
    best, gains = np.eye(4, 2), (Y - Y.mean()) / 2 + 0.3
    found = ScoreTest(Z, Y, WHITENING, None, best, None, 9, 1)._chance_of(gains)
    t = (gains.mean() - search_cost(N, 4) / N) / stats.sem(gains, ddof=0)
    close(found, stats.chi2.sf(t**2, 1))
    assert Outcome(1, 1, found, None).pvalue == found


def test_a_row_gains_only_within_a_factor_of_its_density_without_an_index():
    target = Target("mean", Means.fit, Y[:, None])
    design = design_on(Z @ B)
    test, link = ScoreTest(Z, Y, WHITENING, target, B, design.basis, 9, 1), target.fit(design)
    np.testing.assert_allclose(test._gains(target, Z, design, link), 0, atol=1e-6)
    worst, best = (test._gains(target, Z, design, Link([], s * ONES)) for s in (99, -99))
    close(worst - best, 2 * np.log(score.SHARPEST))
    constant = target.fit(design_on(Z[:, :0]))
    close(np.median(worst - constant.losses + link.losses), np.log(score.SHARPEST))


def error_with(statistic, sandwich, score=(0, 0, 0)):
    """That of a fit along the first axis, whose test has this function of the tangents."""
    test = SimpleNamespace(
        best=B,
        whitening=WHITENING,
        of_space=lambda A: Outcome(statistic(A[1:, 0] / A[0, 0]), 3, 1, None),
        score_at_best=lambda _: np.array(score),
        Z=Z,
        may_imitate=lambda _: False,
    )
    return SamplingError(test, np.eye(4)[:, 1:], sandwich)


@pytest.mark.parametrize(("factor", "widening"), [(0.5, 1), (1.3, 1.3), (4, 4), (30, 30)])
def test_the_sandwich_is_widened_to_the_reach_of_the_region(factor, widening):
    variances = np.array([1, 16, 4]) / 1e4
    error = error_with(lambda delta: np.sum(delta**2 / variances) / factor**2, np.diag(variances))
    close(error.widenings, [widening] * 3)
    assert error.is_determined == (widening * 0.04 * stats.chi.ppf(0.95, 3) < 1)


def test_an_axis_that_the_data_leave_open_does_not_widen_the_others():
    variances = np.array([1, 16, 4]) / 1e4
    error = error_with(
        lambda delta: np.sum(delta**2 / variances / [1, 16, 1.44]), np.diag(variances)
    )
    close(error.widenings, [4, 1.2, 1.2])


@pytest.mark.parametrize("side", [-1, 1])
def test_the_two_ends_of_the_longest_axis_are_averaged(side):
    error = error_with(
        lambda delta: max(side * delta[1] / 0.04, 0) ** 2 / 2, np.diag([1, 16, 4]) / 1e4
    )
    close(error.widenings[0], 2)


@pytest.mark.parametrize(
    ("is_curved", "ones", "variance", "pvalue", "reaches"),
    [
        (True, 11, 1e-4, 0.5, True),
        (False, 11, 1e-4, 0.5, False),
        (False, 9, 1e-4, 0.5, True),
        (True, 11, 1e-4, 0.01, False),
        (True, 11, 6e-3, 0.5, False),
    ],
)
def test_the_errors_reach_a_space_without_a_curved_or_rare_column(
    is_curved, ones, variance, pvalue, reaches
):
    best = polar(np.array([[1, 0, 0, 0.1]]).T)
    test = SimpleNamespace(
        Z=np.c_[Z[:, :3], 3 * (np.arange(N) < ones)],
        best=best,
        whitening=Whitening(np.zeros(4), 4),
        of_space=lambda _: Outcome(1e3, 3, 0, None),
        score_at_best=lambda _: np.zeros(3),
        may_imitate=lambda axis: is_curved and axis[3],
        of_axis=lambda *_: Outcome(0, 0, pvalue, -B),
    )
    error = SamplingError(test, other_columns(best), variance * np.eye(3))
    expected = np.sqrt(variance + reaches * 0.1**2)
    assert error.standard_errors(best.T)[0, 3] == pytest.approx(expected, rel=0.02)


def test_standard_errors_are_those_of_the_projection_on_the_truth(rng):
    variances, bias = np.array([1, 16, 4]) / 1e5, np.array([0.01, 0, -0.02])
    error = error_with(
        lambda delta: np.sum(delta**2 / variances) / 4, np.diag(variances), bias / variances
    )
    moves = 2 * np.sqrt(variances) * rng.normal(size=(40_000, 3)) + bias * rng.normal(
        size=(40_000, 1)
    )
    truths = np.c_[np.ones(len(moves)), moves] @ WHITENING.matrix.T
    truths /= np.linalg.norm(truths, axis=1, keepdims=True)
    row = polar(WHITENING.matrix @ B)[:, 0]
    tilts = truths - np.outer(truths @ row, row)
    shortening = np.mean(np.sum(tilts**2, axis=1)) * row
    found = error.standard_errors(row[None])[0]
    close(found[0], np.hypot(tilts.std(axis=0), shortening)[0], 0.02)
    unscaled = moves @ WHITENING.matrix[:, 1:].T / np.linalg.norm(WHITENING.matrix @ B)
    close(found[2:], unscaled.std(axis=0)[2:], 0.02)  # whose loadings may be 0


def test_the_residual_statistic_is_that_of_partial_regression(monkeypatch):
    F, addition = np.c_[Y + Z[:, 1] ** 2 / 4, 9 * Y**2], np.c_[Z[:, 1] + Z[:, 1] ** 2, Z[:, 2] ** 3]
    design = design_on(Z @ B)
    monkeypatch.setattr(residual, "best_basis", lambda *_, least: (design.basis, None))
    link = Means.fit(design, F)
    M = np.eye(N) - hat(design.features, ONES, min(choice for _, choice in link.smoothers))
    slopes = link.gradients(design)[:, :, 0] / link.deviations
    imitations = np.vstack([M @ (slope[:, None] * Z[:, 1:]) for slope in slopes.T])
    imitated = sm.OLS((M @ addition / link.deviations).T.ravel(), imitations).fit().fittedvalues
    new = addition / link.deviations - imitated.reshape(2, N).T
    U, V = orthogonal_score(design, link.scores(design, F)[0], new, link.freedom, False)
    expected = (U[0] + U[3]) / np.sqrt(V[0, 0] + 2 * V[0, 3] + V[3, 3])
    close(residual._score(Z, Target("mean", Means.fit, F), B, addition, 0), expected, 1e-3)


def test_the_residual_statistic_leaves_out_the_rows_at_a_step_that_x_takes(monkeypatch):
    calls, X = [], whiten_rows(np.c_[Z[:, :3], np.sign(Z[:, 0]) + Z[:, 3] / 9])[0]
    monkeypatch.setattr(
        residual, "orthogonal_score", lambda *a: calls.append(a) or orthogonal_score(*a)
    )
    index = polar(X.T @ Z[:, :1])
    means = Target("mean", Means.fit, (Y + 2 * np.sign(Z[:, 0]))[:, None])
    residual._score(X, means, index, X[:, 3:], 0)
    ((design, noise, _, _, may_be_biased),) = calls
    assert may_be_biased
    assert design.features.shape[1] > len(design.basis.landmarks) + 1
    assert 0 < np.abs(Z[noise[:, 0] == 0, 0]).max() < 0.6


def test_the_addition_is_what_one_more_direction_changes(rng):
    X = rng.uniform(-1.7, 1.7, (400, 3))
    y = 3 * X[:, 0] + X[:, 1] ** 2
    added = residual._addition(X, y, Target("mean", Means.fit, y[:, None]), B[:3], X[:50] / 2)
    np.testing.assert_allclose(added[:, 0], X[:50, 1] ** 2 / 4 - 1.7**2 / 3, atol=0.25)


def test_a_gain_is_the_fall_in_loss_less_the_cost_of_the_loadings():
    fits = penalised.PenalisedFits(data := WhiteData.of(Z, Y))
    gains = [fits.gain(np.eye(4, d)) for d in (1, 2)]
    links = [fits.target.settle(design_on(data.Z[:, :0])), fits._best[1].link, fits._best[2].link]
    of_scale = [link.smoothers[1][0].freedom[link.smoothers[1][1]] for link in links]
    totals = np.add([link.losses.sum() for link in links], of_scale)
    close(gains, -np.diff(totals) - [search_cost(N, 3), search_cost(N, 2)])


@pytest.mark.parametrize(("cosine", "is_near"), [(0.85, True), (0.6, False)])
def test_a_direction_is_near_by_its_angle_or_by_what_it_explains(cosine, is_near):
    fits = penalised.PenalisedFits(data := WhiteData.of(Z, Y))
    fits._best[1] = descend(fits.target, data.Z, B, design_on(data.Z @ B).basis, 1, 1)
    assert fits.is_near(np.array([[cosine], [np.sqrt(1 - cosine**2)], [0], [0]])) == is_near
    assert fits._explained(np.eye(4)[:, 1:2]) == pytest.approx(0, abs=0.15)


def test_each_step_of_the_choice_of_d_is_about_one_more_direction(rng):
    X = rng.normal(size=(300, 3))
    y = X[:, 0] + np.exp(X[:, 1]) + rng.normal(size=300) / 10
    selection = select_dimension(SIR(), X, y, n_permutations=9)
    assert selection.dimension == 2
    close(selection.statistics, SIR().fit(X, y).eigenvalues_)


def test_a_faint_trend_gives_a_forward_method_its_first_direction(rng):
    X = rng.normal(size=(400, 6))
    y = 1.0 * (X[:, 0] / 2 + rng.normal(size=400) > 1.7)
    selection = select_dimension(RefinedRCLS(), X, y)
    assert selection.gains[0] < 0
    assert selection.dimension == 1
    close(selection.statistics[0], sm.OLS(y, sm.add_constant(X)).fit().rsquared)
