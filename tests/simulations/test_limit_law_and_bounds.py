import numpy as np
import pytest
from scipy import optimize, stats

from simulations import draw_sample
from simulations.exact.bounds import bound_terms
from simulations.exact.limit_law import ChiSquareMixture, limit_laws
from simulations.exact.population import population
from simulations.exact.slices import slice_laws
from simulations.exact.subgaussian import psi2, psi2_of_columns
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
    np.testing.assert_allclose(psi2_of_columns(atoms, weights), exact, rtol=0.005)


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
