"""The formulas of rcls.forward, each against dense algebra or another library."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import fft, optimize, stats
from scipy.special import expit, logit
from sklearn.gaussian_process.kernels import RBF, Matern
from sklearn.kernel_ridge import KernelRidge

from rcls import RefinedRCLS, subspace_distance
from rcls._engine.whitening import whiten_rows
from rcls.forward import (
    descent,
    imitators,
    landmarks,
    links,
    mean,
    search,
    smoother,
    starts,
    targets,
)
from rcls.forward.links import Hurdle, LocationScale, Means, Odds
from rcls.forward.smoother import PENALTIES, Basis, Ridge, gaussian, matern
from rcls.forward.targets import Target
from rcls.subspace import other_columns, polar

RNG, N = np.random.default_rng(0), 90
Z, NOISE, WEIGHTS = RNG.normal(size=(N, 3)), RNG.normal(size=(N, 1)), RNG.uniform(0.5, 2, N)
B, ONES = np.eye(3, 1), np.ones(N)
Y = np.sin(2 * Z @ B) + Z @ B + NOISE / 3 + 2
DESIGN = Basis.covering(Z @ B, 10).at(Z @ B)


def close(found, expected, tolerance=1e-5):
    np.testing.assert_allclose(found, expected, rtol=tolerance, atol=tolerance / 100)


def ridge_map(features, w, choice, total=None):
    """From responses to the intercept and coefficients. The penalty is per unit of weight."""
    F = np.c_[np.ones(len(features)), features]
    penalty = PENALTIES[choice] * (total or w.sum()) * np.diag([0, *np.ones(features.shape[1])])
    return np.linalg.solve((F.T * w) @ F + penalty, F.T * w)


def hat(features, w, choice):
    return np.c_[np.ones(len(features)), features] @ ridge_map(features, w, choice)


def left_out(features, y, w, choice):
    """The prediction at each row from a fit without it."""
    return np.array(
        [
            np.r_[1, row] @ ridge_map(features, w * (np.arange(len(w)) != i), choice, w.sum()) @ y
            for i, row in enumerate(features)
        ]
    )


@pytest.mark.parametrize(
    ("kernel", "expected"),
    [(matern, Matern(smoother.MATERN_LENGTH, nu=2.5)), (gaussian, RBF(smoother.GAUSSIAN_WIDTH))],
)
def test_the_features_of_the_landmarks_have_the_kernel_as_their_products(kernel, expected):
    basis = Basis.covering(3 * Z, 12, kernel)
    features = basis.at(basis.landmarks).features[:, :12]
    close(features @ features.T, expected(basis.landmarks))


def test_each_landmark_is_the_farthest_from_those_before(monkeypatch):
    monkeypatch.setattr(smoother, "COVERED_ROWS", 50)
    rows, squashed = smoother.farthest_rows(Z, 6), np.arcsinh(Z[::2])
    assert rows[0] == 2 * np.linalg.norm(squashed, axis=1).argmin()
    for k in range(1, 6):
        gaps = np.linalg.norm(squashed[:, None] - np.arcsinh(Z[rows[:k]]), axis=2)
        assert rows[k] == 2 * gaps.min(axis=1).argmax()


@pytest.mark.parametrize("is_noise_known", [False, True])
def test_the_penalty_has_the_least_gcv_or_mallows_criterion(is_noise_known, rng):
    Ys, w = Y + rng.normal(size=(N, 40)) * np.geomspace(0.1, 5, 40), WEIGHTS / 2
    risks, ridge = [], Ridge(DESIGN.features, w)
    for choice in range(len(PENALTIES)):
        H = hat(DESIGN.features, w, choice)
        squares, spent = w @ (Ys - H @ Ys) ** 2, 2 * H.trace()
        risks.append(squares + 2 * spent if is_noise_known else squares / (N - spent) ** 2)
    chosen = ridge.fit(Ys, 2, is_noise_known)[1]
    close(np.array(risks)[chosen, np.arange(40)], np.min(risks, axis=0))
    assert ridge.strict_cost == pytest.approx(np.log(N) / 2)


def test_the_variances_of_a_smooth(rng):
    features, new, choice = DESIGN.features, DESIGN.basis.at(rng.normal(size=(5, 1))), 14
    ridge, M = Ridge(features), ridge_map(features, ONES, choice)[1:]
    root = ridge.sandwich(NOISE[:, 0], choice).coefficients
    close(root @ root.T, (M * NOISE[:, 0] ** 2) @ M.T, 1e-4)
    centred, rows = features - features.mean(axis=0), new.features - features.mean(axis=0)
    precision = centred.T @ centred + N * PENALTIES[choice] * np.eye(11)
    novelties = np.sum(ridge.novelty(choice).values(new) ** 2, axis=1)
    close(novelties, np.diag(rows @ np.linalg.solve(precision, rows.T)))


def test_means_are_judged_by_the_normal_density_of_left_out_rows():
    is_known = np.abs(Z[:, 0]) < 1.5
    y = np.where(is_known[:, None], Y, np.nan)
    link, w = Means.fit(DESIGN, y), 1.0 * is_known
    choice = link.smoothers[0][1]
    errors = (Y - left_out(DESIGN.features, Y, w, choice))[is_known, 0]
    deviation = np.sqrt(np.mean(errors**2))
    expected = -stats.norm.logpdf(errors, 0, deviation) - stats.norm.entropy()
    np.testing.assert_allclose(link.losses[is_known], expected, atol=1e-3)
    assert not link.losses[~is_known].any()
    H = hat(DESIGN.features, w, choice)
    studentised = w * (Y - H @ Y)[:, 0] / deviation / np.sqrt(1 - H.diagonal())
    close(link.scores(DESIGN, y)[0][:, 0], studentised, 1e-4)


def test_the_odds_take_newton_steps_with_firths_correction():
    events = 1.0 * (Y + 2 * NOISE > 2.4)
    eta, h, link = np.full((N, 1), logit((events.sum() + 0.5) / (N + 1))), 0, None
    for _ in range(3):
        link, p = Odds.fit(DESIGN, events, link), expit(eta)
        score = events + h / 2 - (1 + h) * p  # as if h/2 of each outcome were added
        w = np.maximum(p * (1 - p), np.abs(score) / links.LONGEST_ODDS_STEP)[:, 0]
        working, choice = eta + score / w[:, None], link.smoothers[0][1]
        H = hat(DESIGN.features, w, choice)
        eta, h = H @ working, H.diagonal()[:, None]
        np.testing.assert_allclose(link.fitted, eta, atol=1e-4)
    chances = expit(left_out(DESIGN.features, working, w, choice))
    close(link.losses, -stats.bernoulli.logpmf(events, chances)[:, 0], 1e-3)
    scores, roots = link.scores(DESIGN, events)
    close(roots, stats.bernoulli.std(expit(eta)), 1e-3)
    close(scores * roots, events - expit(eta), 1e-3)


def test_a_hurdle_adds_the_losses_of_its_parts():
    target = targets.likelihood_of(np.maximum(Y[:, 0], 1.5))
    events, rest = target.values[:, :1], target.values[:, 1:]
    assert np.array_equal(events, Y <= 1.5)
    assert np.array_equal(np.isnan(rest).all(axis=1), Y[:, 0] <= 1.5)
    parts = Odds.fit(DESIGN, events), Means.fit(DESIGN, rest, has_atoms=True)
    close(Hurdle.fit(DESIGN, target.values).losses, parts[0].losses + parts[1].losses)


def test_a_round_of_location_and_scale_is_one_of_em_and_of_fisher_scoring(monkeypatch):
    monkeypatch.setattr(links, "SCALE_ROUNDS", 1)
    y = Y + NOISE**3 * np.exp(Z @ B / 2) / 5
    first = LocationScale.fit(DESIGN, y)
    link, (w, eta), law = LocationScale.fit(DESIGN, y, first), first.state, stats.t(first.nu)
    choice, rough_choice = (choice for _, choice in link.smoothers)
    errors = y - left_out(DESIGN.features, y, w[:, 0], choice)

    def of_log_scale(t):
        return (law.logpdf(t * np.exp(-1e-4)) - law.logpdf(t * np.exp(1e-4))) / 2e-4 - 1

    information = law.expect(lambda t: of_log_scale(t) ** 2)
    step = np.minimum(of_log_scale(errors / np.exp(eta)), links.LONGEST_SCALE_STEP) / information
    s = np.exp(hat(DESIGN.features[:, :10], ONES, rough_choice) @ (eta + step))
    close(link.scale(DESIGN), s, 1e-4)
    close(link.noise(DESIGN, y), errors / s, 1e-3)

    # Every law is tried with the median size of the last.
    laws = [stats.t(nu, 0, s * law.ppf(0.75) / stats.t.ppf(0.75, nu)) for nu in links.DEGREES]
    losses = np.hstack([-one.logpdf(errors) for one in laws])
    assert link.nu == links.DEGREES[losses.sum(axis=0).argmin()]
    np.testing.assert_allclose(link.losses, losses[:, losses.sum(axis=0).argmin()], atol=1e-3)

    slope = optimize.approx_fprime([0], lambda c: stats.t.logpdf(errors, link.nu, c, s)[:, 0])
    np.testing.assert_allclose(link.state[0] * errors, slope, atol=1e-2)
    kept = 1 - hat(DESIGN.features, w[:, 0], choice).diagonal()[:, None]
    scores, roots = link.scores(DESIGN, y)
    np.testing.assert_allclose((scores * roots)[:, :1], slope * np.sqrt(kept), atol=1e-2)
    close(roots[:, :1] ** 2, (link.nu + 1) / (link.nu + 3) / s**2, 1e-3)
    close(roots[:, 1] ** 2, 2 * link.nu / (link.nu + 3))


def test_the_first_round_starts_near_the_scale_of_the_noise(rng):
    z = rng.uniform(-1, 1, (4000, 1))
    design, noise = landmarks.design_on(z), np.exp(z) * rng.standard_t(4, z.shape)
    w, eta = links._first_state(design, 5 * z + noise, Ridge(design.features))
    np.testing.assert_allclose(eta, z, atol=0.2)
    np.testing.assert_allclose(w * (4 * np.exp(2 * eta) + noise**2), 1, atol=0.2)


def test_the_functions_of_the_response():
    y = Y[:, 0]
    cosines = fft.dct(np.eye(N), norm="ortho")[y.argsort().argsort(), 1:5] * np.sqrt(N)
    scaled = (y - np.median(y)) / stats.median_abs_deviation(y)
    expected = np.c_[stats.zscore(np.arcsinh(scaled / targets.BEND)), cosines]
    close(targets.means_of(y).values, expected)
    close(targets.likelihood_of(y).values[:, 0], scaled)
    three = np.digitize(y, [1, 2.5])
    assert targets.rank_functions(three).shape == targets.means_of(three).values.shape == (N, 2)


@pytest.mark.parametrize(
    ("shares", "name", "functions"),
    [([0.1, 0.1], "location-scale", 1), ([0.2, 0.1], "hurdle", 6), ([0.2, 0.2], "rank means", 5)],
)
def test_frequent_values_choose_the_working_model(shares, name, functions):
    target = targets.likelihood_of(np.clip(Y, *np.quantile(Y, [shares[0], 1 - shares[1]]))[:, 0])
    assert (target.name, target.values.shape[1]) == (name, functions)


def test_a_link_is_refitted_until_it_gains_little():
    losses = iter([9, 5, 4, 3.9, 0])
    target = Target("falling", lambda *_: links.Link([], np.full(N, next(losses) / N)), Y)
    assert target.settle(DESIGN).loss == pytest.approx(3.9 / N)


def test_the_equations_are_those_of_speckmans_partial_regression():
    fit = descent.descend(Target("mean", Means.fit, Y), Z, B, DESIGN.basis, 1, 0.1)
    choice, (deviation,) = fit.link.smoothers[0][1], fit.link.deviations
    smooth, H = fit.link.mean, hat(DESIGN.features, ONES, choice)
    turned = [
        [smooth.values(DESIGN.basis.at(Z @ (B + h * axis[:, None]))) for axis in fit.complement.T]
        for h in (1e-4, -1e-4)
    ]
    J = np.subtract(*turned)[:, :, 0].T / 2e-4 / deviation
    residuals, unabsorbed = (
        (Y - H @ Y)[:, 0] / deviation,
        J - hat(DESIGN.features, ONES, choice - descent.FINER) @ J,
    )
    scores = residuals / np.sqrt(1 - H.diagonal().clip(max=smoother.MOST_LEVERAGE))
    information = unabsorbed.T @ unabsorbed
    close(fit.equations.information, information, 1e-3)
    close(fit.equations.score, unabsorbed.T @ scores, 1e-3)

    leverages = np.diag(unabsorbed @ np.linalg.solve(information, unabsorbed.T))
    variance = (unabsorbed.T * (scores**2 + leverages)) @ unabsorbed
    bread = np.linalg.inv(information)
    close(fit.equations.covariance, bread @ variance @ bread, 1e-3)
    moves = fit.error_factor[:, :, 0]
    close(moves.T @ moves, fit.complement @ bread @ variance @ bread @ fit.complement.T, 1e-3)


def test_a_step_has_a_prior_and_is_measured_in_sampling_errors():
    equations = descent.Equations(np.array([6.0, 0]), np.diag([8.0, 0]), np.eye(2))
    close(equations.step(), [6 / (8 + 4), 0])
    close(equations.bread.diagonal(), [1 / 8, 1 / descent.LEAST_INFORMATION], 1e-3)
    assert [equations.is_within(np.array([0.5, 0]), tol) for tol in (1.2, 1.25)] == [False, True]
    close(descent.jacobian(Z, Z[:, :2] ** 2), [np.kron(row, row[:2] ** 2) for row in Z])


def test_the_equations_of_two_blocks_of_rows_add_up():
    one = descent.Equations(np.array([6.0, 1]), np.diag([8.0, 2]), np.diag([5.0, 3]))
    close((one + one).score, [12, 2])
    close((one + one).covariance, one.covariance / 2, 1e-3)


@pytest.mark.parametrize("factor", [0.5, 1.6])
def test_the_secant_rule_mends_steps_that_are_too_short_or_too_long(factor, monkeypatch):
    step, target = descent.Equations.step, Target("mean", Means.fit, Y)
    monkeypatch.setattr(descent.Equations, "step", lambda self: factor * step(self))
    fit = descent.descend(target, Z, polar(B + 0.1), DESIGN.basis, 7, 0.01)
    assert fit.converged
    assert subspace_distance(fit.B.T, B.T) < 0.1


def test_counts_of_rows_are_weights_of_least_squares(rng, monkeypatch):
    monkeypatch.setattr(descent, "BLOCK_ROWS", 400)
    X, counts = rng.normal(size=(1000, 3)), rng.choice([1, 9], 1000)
    y = X[:, :1] + np.sign(counts - 5)[:, None] * X[:, 1:2] / 10 + rng.normal(size=(1000, 1)) / 5
    target = Target("mean", Means.fit, y)
    few = descent.descend(target[:500], X[:500], B, DESIGN.basis, 9, 0.1)
    fit = descent.on_all_rows(few, target, X, counts, 20, 0.001)
    F = np.c_[X, np.ones(1000)] * np.sqrt(counts)[:, None]
    slope, (squares,), *_ = np.linalg.lstsq(F, y * np.sqrt(counts)[:, None])
    assert fit.converged
    assert 1 < fit.n_iter < 9
    assert subspace_distance(fit.B.T, slope[:3].T) < 0.006
    close(np.c_[fit.B, fit.complement].T @ np.c_[fit.B, fit.complement], np.eye(3))
    close(fit.equations.covariance.trace(), 2 * squares / counts.sum() ** 2, 0.15)


def test_the_matrices_of_the_starts(monkeypatch):
    F = stats.zscore(np.c_[Y, Y**2])
    first, second = starts.moment_matrices(Z, F)
    close(first, np.einsum("ik,ia,jk,jb->ab", F, Z, F, Z) / N**2)
    close(second, np.einsum("ik,ia,ic,jk,jc,jb->ab", F, Z, Z, F, Z, Z, optimize=True) / N**2)
    _, both, sir = starts.smooth_starts(Z, F, 1, N)
    assert subspace_distance(both.T, np.linalg.eigh(2 * first + second)[1][:, -1]) < 1e-6
    assert subspace_distance(sir.T, np.linalg.eigh(first)[1][:, -1]) < 1e-4

    metric = np.eye(3)
    for rounds in (1, 2):
        values, axes = np.linalg.eigh(metric)
        root = axes * np.sqrt(np.sqrt(values) / np.sqrt(values).sum())
        fit = KernelRidge(starts.GRADIENT_RIDGE, kernel="rbf", gamma=1 / 2).fit(Z @ root, F)
        moved = [fit.predict((Z + h) @ root) - fit.predict(Z @ root) for h in np.eye(3) / 1e6]
        G = (1e6 * np.array(moved) / np.linalg.norm(fit.dual_coef_, axis=0)).reshape(3, -1)
        metric = G @ G.T
        monkeypatch.setattr(starts, "GRADIENT_ROUNDS", rounds)
        close(starts.gradient_matrix(Z, F), metric, 1e-3)


@pytest.mark.parametrize("rival", [0, 1], ids=["in the mean", "in a square"])
def test_a_new_direction_comes_from_the_residuals(rival, rng):
    X = rng.normal(size=(600, 4))
    y = X[:, 0] + X[:, 2] ** (rival + 1) / 30 + rng.normal(size=600) / 100
    found = search.with_one_more(X, targets.means_of(y), np.eye(4, 1))[rival]
    assert subspace_distance(found.T, np.eye(4)[[0, 2]]) < 0.25


@pytest.mark.parametrize("truth", [[0, 1, 0, 0], [2, 1, -2, 0]], ids=["a column", "all but one"])
def test_the_columns_suggest_the_index_behind_an_imitator(truth, rng):
    X = rng.normal(size=(500, 4))
    z = X @ truth / np.linalg.norm(truth)
    X[:, 3] = np.sin(5 * z) + X[:, 3] / 2
    y = z + np.sin(5 * z) + rng.normal(size=500) / 4
    white, whitening = whiten_rows(X * [1, 10, 100, 1000])
    line, right = (polar(white.T @ v[:, None])[:, 0] for v in (y, z))
    means = targets.Target("mean", None, y[:, None] / 100)
    ((rival, _),) = imitators.too_good_to_be_wrong(means, white, line[:, None], whitening)
    assert abs(right @ rival) > 0.99 > line @ right + 0.05


def test_a_symmetric_link_is_found_at_a_right_angle_to_its_imitators(rng):
    X = rng.normal(size=(500, 6))
    z = X[:, :3].sum(axis=1) / np.sqrt(3)
    X[:, 4:] = z[:, None] ** 2 + X[:, 4:] / 3
    y = z**2 + rng.normal(size=500) / 2
    white, whitening = whiten_rows(X)
    line, right = (polar(white.T @ v[:, None]) for v in (y, z))
    means = targets.Target("mean", None, y[:, None])
    ((rival, _),) = imitators.too_good_to_be_wrong(means, white, line, whitening)
    assert abs(right.T @ rival) > 0.9 > 0.3 > abs(right.T @ line)


def test_a_rival_may_explain_only_what_the_fit_has_missed(rng):
    X = rng.normal(size=(500, 4))
    y = X[:, 1] / 2 + np.sin(5 * X[:, 0]) + rng.normal(size=500) / 4
    white, whitening = whiten_rows(X)
    right, line = (polar(white.T @ X[:, [j]]) for j in (0, 1))
    means = targets.Target("mean", None, y[:, None])
    ((rival, _),) = imitators.too_good_to_be_wrong(means, white, line, whitening)
    assert abs(right.T @ rival) > 0.99


def test_a_wave_is_found_by_turning_from_its_imitators(rng):
    X = rng.normal(size=(300, 5))
    z = X[:, :2].sum(axis=1) / np.sqrt(2)
    X[:, 3:] = np.sin(2 * z)[:, None] + X[:, 3:] / 2
    y = np.sin(2 * z) + rng.normal(size=300)
    white, whitening = whiten_rows(X)
    line, right = (polar(white.T @ v[:, None]) for v in (X[:, 3] + X[:, 4], z))
    (rival,) = search.rivals_of(line, targets.means_of(y), white, whitening)
    assert abs(right.T @ rival.B) > 0.98
    assert rival.landmarks == 40


@pytest.mark.parametrize(("end", "count"), [(0, 0), (1, 1)])
def test_a_suspect_that_descends_to_the_fit_is_no_rival(end, count, monkeypatch):
    axes = np.eye(Z.shape[1])[:, :, None]
    monkeypatch.setattr(search, "too_good_to_be_wrong", lambda *_: [(axes[1], 20)])
    monkeypatch.setattr(search, "race", lambda *_, size: SimpleNamespace(B=axes[end]))
    assert len(search.rivals_of(axes[0], Z, Z, None)) == count


def test_a_whitening_along_some_directions_forgets_the_column_at_right_angles_to_them(rng):
    X = rng.normal(size=(50, 3)) @ rng.normal(size=(3, 3))
    white, whitening = whiten_rows(X)
    rest = other_columns(whitening.axes[2][:, None])
    part = whitening.along(rest)
    close(part.to_working(X - part.mean), white @ rest)
    close(part.mean[:2] + (white @ rest @ part.inverse)[:, :2], X[:, :2])


def test_waves_explain_what_least_squares_on_them_does(rng):
    X, y = rng.normal(size=(99, 2)), rng.normal(size=99)
    waves = np.cos(np.pi * np.outer(X[:, 1].argsort().argsort() + 0.5, range(1, 81)) / 99)
    left = np.hstack([np.linalg.lstsq(waves[:, :count], y)[1] for count in (20, 40, 80)])
    close(imitators.explained_by_waves(X, y, np.array([[0, 1]]))[0], y @ y - left)


def test_waves_in_a_column_with_ties_do_not_see_the_order_of_the_rows(rng):
    idle, y = rng.poisson(1, (500, 1)), np.sort(rng.normal(size=500))
    assert np.all(imitators.explained_by_waves(idle, y, np.eye(1)) < imitators.BY_CHANCE)


def test_a_right_fit_of_normal_columns_has_no_rival(rng):
    white, whitening = whiten_rows(rng.normal(size=(500, 4)))
    means = targets.means_of(white.sum(axis=1) + rng.normal(size=500))
    assert not list(imitators.too_good_to_be_wrong(means, white, np.full((4, 1), 0.5), whitening))


@pytest.mark.parametrize(("handicap", "winner"), [(0, 0), (20, 1)])
def test_a_rival_may_win_by_its_handicap(handicap, winner, monkeypatch):
    fits = [
        SimpleNamespace(B=axis[:, None], link=SimpleNamespace(loss=loss / N))
        for axis, loss in zip(np.eye(2, 3), [0, 10], strict=True)
    ]
    monkeypatch.setattr(search, "descend", lambda target, Z, B, *_: fits[B.argmax()])
    rivals = [search.Start(fits[1].B, 20)]
    assert search.past_imitators(None, Z, fits[0], rivals, handicap) is fits[winner]


@pytest.mark.parametrize(
    ("own", "sigma", "has_rival"), [(1, 2, False), (0.3, 1, True), (0.3, 0.1, False)]
)
def test_a_rival_must_explain_nearly_as_much_of_y_as_the_fit(own, sigma, has_rival, rng):
    wave, blur, noise = rng.normal(size=(3, 4000))
    X = np.c_[np.sqrt(2) * np.cos(3 * wave) + own * blur, wave]
    white, whitening = whiten_rows(X)
    means = targets.Target("mean", None, X[:, :1] + sigma * noise[:, None])
    rivals = imitators.too_good_to_be_wrong(means, white, np.eye(2, 1), whitening)
    assert bool(list(rivals)) == has_rival


def test_a_search_costs_more_where_few_rows_are_left():
    assert search.search_cost(30, 7) == pytest.approx(10 / 2 * np.log(30) * 30 / 20)


@pytest.mark.parametrize(("head_start", "winner"), [(0, 1), (4, 1), (8, 0)])
def test_a_race_goes_to_the_earliest_start_within_a_tie(head_start, winner, monkeypatch):
    fits = [
        SimpleNamespace(B=axis[:, None], link=SimpleNamespace(loss=loss / N))
        for axis, loss in zip(np.eye(3), [10, 2, 0], strict=True)
    ]
    monkeypatch.setattr(search, "descend", lambda target, Z, B, *_: fits[B.argmax()])
    assert search.race(None, Z, [fit.B for fit in fits], head_start) is fits[winner]


def test_an_unclear_race_is_run_again_on_more_rows(rng, monkeypatch):
    sizes, race = [], search.race

    def recorded(target, X, *rest):
        sizes.append(len(X))
        assert len(sizes) <= 6
        return race(target, X, *rest)

    monkeypatch.setattr(search, "race", recorded)
    Z, whitening = whiten_rows(rng.normal(size=(1000, 3)))
    search.screen(Z, np.sort(rng.normal(size=1000)), whitening, 1)
    assert sorted(set(sizes)) == [search.SCREENING_ROWS, 1000]


@pytest.mark.parametrize(("variance", "expected"), [(0.7, True), (0.9, False)])
def test_a_doubtful_model_must_promise_a_fifth_of_the_error(variance, expected):
    fits = [
        SimpleNamespace(equations=SimpleNamespace(covariance=v * np.eye(2))) for v in (variance, 20)
    ]
    assert search._promises_more(*fits) == expected


def test_the_best_determined_direction_comes_first(rng):
    # The second slope is twice the first, but it lies where the noise is twenty times as large.
    X = rng.normal(size=(500, 3))
    is_noisy = expit(4 * X[:, 0])
    y = X[:, 0] + 4 * X[:, 1] * is_noisy**2 + (0.1 + 2 * is_noisy) * rng.normal(size=500)
    assert abs(RefinedRCLS(2).fit(X, y).directions_[0, 0]) > 0.9


def test_a_rough_link_gets_more_landmarks_and_a_smooth_one_none(rng):
    z = rng.uniform(-2, 2, (600, 1))
    noise = rng.normal(size=z.shape) / 100
    sizes = [
        len(landmarks.best_basis(Target("mean", Means.fit, y + noise), z)[0].landmarks)
        for y in (z**2, np.sin(9 * z))
    ]
    assert sizes[0] == landmarks.LANDMARKS[0]
    assert sizes[1] in (2 * sizes[0], 4 * sizes[0], 8 * sizes[0])


def curve_by_dense_algebra(y):
    """Our curve; and the hats, the left-out errors and the choice that it should have."""
    curve = mean.Curve.fit(Z @ B, y, WEIGHTS)
    features = curve.basis.at(Z @ B).features
    hats = [hat(features, ONES, choice) for choice in range(len(PENALTIES))]
    errors = np.array([(y - H @ y)[:, 0] / (1 - H.diagonal()) for H in hats])
    gains = errors[-1] ** 2 - errors**2
    return curve, hats, errors, np.argmax(gains.mean(axis=1) - stats.sem(gains, axis=1, ddof=0))


def test_a_curve_must_gain_more_than_a_standard_error():
    is_smoother_than_the_best = []
    for size in np.geomspace(0.05, 2, 8):
        curve, _, errors, choice = curve_by_dense_algebra(size * (Z @ B) ** 2 + NOISE)
        close(curve.error, np.mean(errors[choice] ** 2), 1e-4)
        is_smoother_than_the_best.append(choice > np.mean(errors**2, axis=1).argmin())
    assert any(is_smoother_than_the_best)


def test_a_curve_is_shrunk_by_its_standard_error():
    y = (Z @ B) ** 2 - 1 + NOISE / 9
    curve, hats, errors, choice = curve_by_dense_algebra(y)
    close(curve.error, np.mean(errors[choice] ** 2), 1e-3)
    features = curve.basis.at(Z @ B).features
    values = (hat(features, WEIGHTS, choice) @ y)[:, 0]
    variances = (hats[choice] - 1 / N) ** 2 @ errors[choice] ** 2
    doubts = mean.CLEAR**2 * variances * (hats[choice].diagonal() - 1 / N)
    close(curve.at(Z), values * (1 - doubts / values**2).clip(0), 1e-2)

    end = Z[:, 0].max()
    at_end, before = curve.basis.at(np.array([[end], [end - 1e-5]])).features
    slopes = (at_end - before) / 1e-5
    centred = features - features.mean(axis=0)
    precision = centred.T @ centred + N * PENALTIES[choice] * np.eye(len(slopes))
    novelty = 4 * slopes @ np.linalg.solve(precision, slopes)
    tangent = 2 * slopes @ ridge_map(features, WEIGHTS, choice)[1:] @ y
    error = np.linalg.norm(2 * slopes @ ridge_map(features, ONES, choice)[1:] * errors[choice])
    beyond = np.diff(curve.at(np.array([[end], [end + 2]])))
    assert 0 < beyond < 0.95 * tangent
    close(beyond, tangent * (1 - novelty * (mean.CLEAR * error / tangent) ** 2), 1e-2)


@pytest.mark.parametrize(("gain", "columns"), [(-0.1, 1), (0.1, 2)])
def test_a_second_coordinate_of_the_mean_pays_for_its_loadings(gain, columns, monkeypatch):
    errors = [1, np.exp(-2 * (search.search_cost(N, 8) + gain) / N)]
    curves = [SimpleNamespace(error=error) for error in errors]
    monkeypatch.setattr(mean.Curve, "fit", lambda z, *_: curves[z.shape[1] - 1])
    assert mean.SmoothMean(10).fit(Z[:, :2], Y[:, 0])._curve is curves[columns - 1]


def test_predictions_follow_the_units_and_offsets_of_x_and_y():
    plain, moved = RefinedRCLS().fit(Z, Y[:, 0]), RefinedRCLS().fit(3 * Z + 50, 9 * Y[:, 0] - 70)
    close(moved.predict(3 * Z + 50), 9 * plain.predict(Z) - 70, 1e-4)
    assert np.abs(plain.predict(Z) - (Y - NOISE / 3)[:, 0]).mean() < 0.15


def test_copies_weigh_in_the_plane(monkeypatch):
    monkeypatch.setattr(mean.SmoothMean, "_best_curve", lambda *_: None)
    counts = np.arange(N) % 4 + 1
    z, y = Z[:, :1].repeat(counts, axis=0), Y[:, 0].repeat(counts)
    close(mean.SmoothMean(1).fit(z, y).predict(z), np.polyval(np.polyfit(z[:, 0], y, 1), z[:, 0]))


@pytest.mark.parametrize(("far_y", "expected"), [(105, 101), (125, 130)])
def test_the_mean_stays_level_only_towards_a_row_that_is_nearer_to_it(far_y, expected):
    z = np.linspace(-1, 1, 50)[:, None]
    fit = mean.SmoothMean(1).fit(z, 100 + z[:, 0], (np.array([[30.0]]), np.array([far_y])))
    close(fit.predict(np.array([[30.0], [-30]])), [expected, 70], 1e-3)
