from itertools import count

import numpy as np
import pytest
from scipy import optimize, special, stats

from rcls import RCLS, subspace_distance
from simulations import Gaussian, draw_sample
from simulations.exact.bounds import bound_terms
from simulations.exact.limit_law import CHERNOFF, ChiSquareMixture, limit_laws
from simulations.exact.population import population
from simulations.exact.slice_norms import SliceNorms
from simulations.exact.slices import slice_laws
from simulations.exact.subgaussian import binned, psi2, psi2_of_logs
from simulations.models import LINEAR, LINEAR_EDGES, QUADRATIC_EDGES, UNEVEN
from simulations.models.random import random_model


def test_a_mixture_of_equal_weights_is_chi_square():
    law, levels = ChiSquareMixture(np.array([2.0, 2.0]), np.array([1, 4])), [0.1, 0.5, 0.993]
    np.testing.assert_allclose(law.quantile(levels), 2 * stats.chi2(5).ppf(levels), rtol=0.005)


def test_the_weights_of_the_law_match_a_separate_computation():
    assert limit_laws(slice_laws(LINEAR, LINEAR_EDGES), 5).of["error"].mean == pytest.approx(
        6.04231
    )
    values = population(UNEVEN, QUADRATIC_EDGES)
    b, inverse = values.slopes[:, :2], np.linalg.inv(values.matrix[:2, :2])
    W = (b.T * values.weight * values.residual_variance) @ b
    weights = limit_laws(slice_laws(UNEVEN, QUADRATIC_EDGES, 2), 4).of["error"].weights
    np.testing.assert_allclose(weights, 2 * np.linalg.eigvalsh(inverse @ W @ inverse), rtol=1e-4)


def test_one_slice_of_a_linear_model_has_gaussian_norms():
    terms, gaussian = bound_terms(LINEAR, slice_laws(LINEAR, ())), 8 / 3  # ‖N(0, 1)‖²
    eta_perp = np.sqrt(1.25) * gaussian
    found = terms.kappa[0], terms.omega[0], terms.eta_perp[0], terms.eta[0], terms.gamma
    assert found == pytest.approx((gaussian**2, gaussian**2, eta_perp, 2 * eta_perp, 1), rel=0.02)


def test_the_norm_of_y_on_a_slice_matches_quadrature():
    law = stats.truncnorm(0, 1 / np.sqrt(1.25), scale=np.sqrt(1.25))
    norm = optimize.brentq(
        lambda t: law.expect(lambda y: np.exp(((y - law.mean()) / t) ** 2)) - 2, 0.1, 2
    )
    terms = bound_terms(LINEAR, slice_laws(LINEAR, LINEAR_EDGES))
    assert terms.eta_perp[2] / np.sqrt(8 / 3) == pytest.approx(norm, rel=0.01)


def test_binned_norms_equal_exact_ones(rng):
    atoms, weights = rng.normal(size=(500, 2)), rng.dirichlet(np.ones(500))
    exact = [psi2(column, weights) for column in atoms.T]
    found = [psi2_of_logs(*binned(column, np.log(weights) - 5000)) for column in atoms.T]
    np.testing.assert_allclose(found, exact, rtol=0.001)


def norm_by_definition(values, log_weights):
    log_p = log_weights - special.logsumexp(log_weights)
    squares = (values - np.exp(log_p) @ values) ** 2
    return optimize.brentq(
        lambda t: special.logsumexp(log_p + squares / t**2) - np.log(2), 1e-4, 99
    )


@pytest.mark.parametrize("number", [0, 3, 6, 9, 48, 63])
def test_the_norms_on_a_slice_match_a_wide_grid_with_no_cut_off(number):
    model = random_model(number)
    if isinstance(model.design, Gaussian):
        z = np.linspace(-400, 400, 40_001)
        log_density = -(z**2) / 2
    else:
        z = np.linspace(-1, 1, 4001)[1:-1]
        log_density = (model.dimension - 1) / 2 * np.log(1 - z**2)
    m, norms, slices = (
        model.link(z[:, None]),
        SliceNorms.of(model, 1),
        slice_laws(model, model.edges),
    )
    for s in slices[0], slices[len(slices) // 2], slices[-1]:
        a, b = (s.low - m) / model.sigma, (s.high - m) / model.sigma
        x = np.clip(0, a, b)  # any point of the slice gives its chance, as a ratio of densities
        log_chance = stats.norm.logpdf(x) - stats.truncnorm.logpdf(x, a, b)
        exact = norm_by_definition(z, log_density + log_chance)
        assert norms.of_index(s, np.eye(1)) == pytest.approx([exact], rel=0.01)

        reach = 60 * model.sigma
        ends = np.linspace(max(s.low, m.min() - reach), min(s.high, m.max() + reach), 2001)
        y, few = (ends[1:] + ends[:-1]) / 2, np.flatnonzero(abs(z) < 9)[::4]
        joint = log_density[few] - ((y[:, None] - m[few]) / model.sigma) ** 2 / 2
        exact = norm_by_definition(y, np.logaddexp.reduce(joint, axis=1))
        if np.isinf(s.high - s.low):  # then the noise's tail sets a floor, which no grid reaches
            exact = max(exact, np.sqrt(2) * model.sigma)
        assert norms.of_response(s) == pytest.approx(exact, rel=0.03)


@pytest.mark.monte_carlo
@pytest.mark.parametrize("number", [1, 2, 4, 5, 7, 8])
def test_the_norms_in_several_dimensions_match_random_points(number, rng):
    model, n = random_model(number), 100_000
    if isinstance(model.design, Gaussian):  # evenly in log r, far into the tails
        r = np.geomspace(0.01, 3000, n)
        log_density = model.d * np.log(r) - r**2 / 2
    else:
        r = np.linspace(0, 1, n + 2)[1:-1]
        log_density = (model.d - 1) * np.log(r) + (model.dimension - model.d) / 2 * np.log(1 - r**2)
    z = rng.normal(size=(n, model.d))
    z *= (r / np.linalg.norm(z, axis=1))[:, None]
    s = slice_laws(model, model.edges)[1]
    a, b = ((edge - model.link(z)) / model.sigma for edge in (s.low, s.high))
    x = np.clip(0, a, b)
    log_weights = log_density + stats.norm.logpdf(x) - stats.truncnorm.logpdf(x, a, b)
    axes = np.column_stack([s.b / np.linalg.norm(s.b), np.linalg.eigh(s.covariance)[1]])
    exact = [norm_by_definition(z @ axis, log_weights) for axis in axes.T]
    assert SliceNorms.of(model, 1).of_index(s, axes) == pytest.approx(exact, rel=0.03)


@pytest.mark.parametrize("d", [1, 2, 3])
def test_under_a_bounded_link_no_slice_of_gaussian_x_has_a_norm_below_root_two(d):
    models = (random_model(number) for number in count(d - 1, 3))
    model = next(one for one in models if isinstance(one.design, Gaussian) and one.sigma < 0.2)
    norms = SliceNorms.of(model, 0.5)
    for s in slice_laws(model, model.edges, 0.5):
        assert min(norms.of_index(s, np.eye(d))) >= 0.995 * np.sqrt(2)


def test_with_one_slice_and_no_noise_the_proxy_is_sharp_at_a_low_r_squared(rng):
    r_squared = (2 * np.exp(-2)) ** 2 / ((1 - np.exp(-8)) / 2)  # of sin 2z on z
    n, D, ratios = 8000, 6, []
    for _ in range(200):
        X = rng.normal(size=(n, D))
        fit = RCLS(1, 1, whiten=False).fit(X, np.sin(2 * X[:, 0]))
        error = subspace_distance(fit.components_, np.eye(1, D))
        ratios.append(error / (fit.proxy_ * np.sqrt((D - 1) / n)))
    expected = np.sqrt(2 * (1 - r_squared))
    assert np.sqrt(np.mean(np.square(ratios))) == pytest.approx(expected, rel=0.12)


def test_the_constant_of_the_tail_bound_serves_every_chi_square_law_and_two_does_not():
    k, u = np.meshgrid(np.arange(1, 60), np.geomspace(0.01, 500, 60))
    assert np.all(stats.chi2.logsf(CHERNOFF * (k + u), k) <= -u)
    assert stats.chi2.logsf(2 * (16 + 25), 15) > -25


@pytest.mark.parametrize("number", range(6))
def test_a_random_model_is_what_its_quadrature_says(number):
    model = random_model(number, seed=5)
    assert (
        model.definition == random_model(number, 5).definition != random_model(number, 6).definition
    )
    slices, y = slice_laws(model, model.edges), draw_sample(model, 100_000, 0).y
    shares = np.bincount(np.digitize(y, model.edges)) / len(y)
    np.testing.assert_allclose([s.rho for s in slices], shares, atol=0.008)
    M = model.basis.T @ limit_laws(slices, model.dimension).M @ model.basis
    np.testing.assert_allclose(
        M,
        population(model, model.edges, (400, 150, 60)[number % 3]).matrix,
        atol=0.02 * np.trace(M),
    )
