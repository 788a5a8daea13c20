import numpy as np
import pytest
from numpy.polynomial.hermite_e import hermegauss

from rcls import RCLS, subspace_distance
from simulations import Gaussian, Model, draw_sample
from simulations.exact.information import information_bound
from simulations.exact.operators import gaussian_trace, regularised_trace
from simulations.exact.population import population
from simulations.exact.subgaussian import psi2
from simulations.models import (
    BENT,
    BENT_EDGES,
    EVEN,
    HEAVY_DESIGN,
    HEAVY_NOISE,
    LINEAR,
    LINEAR_EDGES,
    QUADRATIC_EDGES,
    UNEVEN,
    ball_model,
)


def test_reference_values():
    linear = population(LINEAR, LINEAR_EDGES)
    np.testing.assert_allclose(linear.weight[:2], [0.1855466848, 0.3144533152], atol=1e-9)
    np.testing.assert_allclose(linear.slopes[:2, 0], [0.5734367485, 0.2560910469], atol=1e-9)
    np.testing.assert_allclose(linear.residual_variance[:2], [0.14336, 0.06402], atol=1e-5)
    assert linear.matrix[0, 0] == pytest.approx(0.1632718703, abs=1e-9)
    assert population(EVEN, QUADRATIC_EDGES).matrix[0, 0] == pytest.approx(0.1405892340, abs=1e-8)
    values = np.linalg.eigvalsh(population(UNEVEN, QUADRATIC_EDGES).matrix)[-2:]
    np.testing.assert_allclose(values, [0.0361736493, 0.6319278027], atol=1e-8)
    bent = np.linalg.eigh(population(BENT, BENT_EDGES, 64, all_coordinates=True).matrix)[1][:, -1]
    assert subspace_distance(bent, BENT.basis) == pytest.approx(0.649549, abs=1e-6)


@pytest.mark.parametrize("model", [ball_model("ratio", 5, 0.5), HEAVY_DESIGN, UNEVEN.correlated()])
def test_quadrature_agrees_with_a_large_sample(model):
    sample, values = draw_sample(model, 400_000, 0), population(model, (0.0, 0.2))
    fit = RCLS(partition=[0, 0.2], whiten=False).fit(sample.X, sample.y)
    np.testing.assert_allclose(fit.slice_weights_, values.weight, atol=0.004)
    np.testing.assert_allclose(
        fit.slice_covariances_, values.covariance, atol=0.04 * values.covariance.max()
    )
    np.testing.assert_allclose(fit.slopes_, values.slopes, atol=0.02)


def test_the_papers_noise_is_a_hundredth_of_the_signal():
    sample = draw_sample(ball_model("exp3"), 100_000, 0)
    assert sample.model.sigma == pytest.approx(0.01 * sample.y.std(), rel=0.02)


def test_information_bounds():
    assert information_bound(ball_model("ratio"), 25600) == pytest.approx(0.00193, abs=5e-6)
    assert information_bound(ball_model("sincos"), 25600) == pytest.approx(0.00206, abs=5e-6)
    # Each index of hinge has slope a or b with equal chance, which gives I in closed form.
    low, high = np.array([0.2, 0.25, 0.2]), np.array([1, 1.25, 1.5])
    information = (np.outer(low + high, low + high) + np.diag((high - low) ** 2)) / 4 / 22
    square = 2 * 17 * ball_model("hinge").sigma ** 2 * np.trace(np.linalg.inv(information))
    assert information_bound(ball_model("hinge"), 1) == pytest.approx(np.sqrt(square), rel=1e-3)
    jump = Model("jump", Gaussian(3), 1, lambda z: z[:, 0] + np.sign(z[:, 0]), 0.1)
    assert [information_bound(model, 100) for model in (HEAVY_NOISE, BENT, jump)] == [None] * 3


def test_least_squares_attains_the_bound_on_correlated_predictors():
    model = LINEAR.correlated()
    samples = [draw_sample(model, 2000, r) for r in range(400)]
    squares = [s.error(RCLS(n_slices=1).fit(s.X, s.y).components_) ** 2 for s in samples]
    assert np.mean(squares) == pytest.approx(information_bound(model, 2000) ** 2, rel=0.2)


def test_sub_gaussian_norms_match_closed_forms():
    assert psi2([1, 0], [0.1, 0.9]) == pytest.approx(np.log(11) ** -0.5)
    z, w = hermegauss(80)
    assert psi2(z, w) == pytest.approx(np.sqrt(8 / 3))
    length = psi2(np.hypot.outer(z, z).ravel(), np.outer(w, w).ravel())
    assert length / np.sqrt(2) / psi2(z, w) == pytest.approx(0.8660, abs=1e-4)


def test_a_vectors_norm_is_that_of_its_worst_direction(rng):
    atoms, angles = rng.normal(size=(7, 2)), np.linspace(0, np.pi, 500)
    assert psi2(atoms) == pytest.approx(
        max(psi2(atoms @ [np.cos(a), np.sin(a)]) for a in angles), rel=1e-4
    )


def test_the_regularised_kernel_trace_tends_to_the_closed_form():
    angles = np.linspace(0, np.pi / 2, 5)
    for epsilon, gap in [(0.1, 0.110), (0.01, 0.022), (0, 0)]:
        found = max(abs(regularised_trace(a, epsilon) - gaussian_trace(a)) for a in angles)
        assert found == pytest.approx(gap, rel=0.03, abs=1e-9)
