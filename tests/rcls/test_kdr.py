import tracemalloc

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.exceptions import ConvergenceWarning

from rcls import KDR, subspace_distance
from rcls.kdr.kernels import response_factor
from rcls.kdr.stiefel import Problem, polar
from simulations import draw_sample
from simulations.models.kdr_slides import model_a, model_c
from tests.dense_kdr import centred, dense_kdr, gram, steepest_descent

SAMPLE = draw_sample(model_a(0.4), 150, 0)
X, y = SAMPLE.X, SAMPLE.y
K_Y = centred(gram(y[:, None], 5.0))


@pytest.mark.parametrize("d", [1, 2, 3])
def test_factors_and_gradient_match_the_dense_objective(rng, d):
    C, problem = (
        rng.normal(size=(4, d)),
        Problem(X, response_factor(y[:, None], False, 5.0), 6.0, 1e-3),
    )
    value, gradient = problem.log_objective(C.ravel(), problem.landmarks(polar(C), 1e-5))

    def dense(flat):
        return np.log(dense_kdr(X, K_Y, 6.0, 1e-3, flat.reshape(C.shape))[0])

    assert value == pytest.approx(dense(C), abs=1e-5)
    np.testing.assert_allclose(gradient, approx_fprime(C.ravel(), dense, 1e-6), atol=1e-4)


def test_the_gradient_is_exact_even_for_coarse_landmarks(rng):
    C, problem = (
        rng.normal(size=(4, 2)),
        Problem(X, response_factor(y[:, None], False, 5.0), 6.0, 1e-3),
    )
    landmarks = problem.landmarks(polar(C), 100)
    numeric = approx_fprime(C.ravel(), lambda flat: problem.log_objective(flat, landmarks)[0], 1e-7)
    np.testing.assert_allclose(problem.log_objective(C.ravel(), landmarks)[1], numeric, atol=1e-5)


@pytest.mark.parametrize(("width", "epsilon"), [(6.0, 1e-3), (0.5, 0.1)])
def test_it_reports_an_objective_no_worse_than_steepest_descent(width, epsilon):
    fit = KDR(2, width, 5.0, epsilon, whiten=False).fit(X, y)
    assert fit.stop_reason_ == "converged"
    assert fit.objective_ == pytest.approx(
        dense_kdr(X, K_Y, width, epsilon, fit.components_.T)[0], rel=1e-4
    )
    assert fit.objective_ <= steepest_descent(X, K_Y, width, epsilon, 2, steps=20) * (1 + 1e-4)


def test_vector_and_categorical_responses(rng):
    X = rng.normal(size=(500, 5))
    vector = np.column_stack([1e6 * X[:, 0], X[:, 1] ** 2, np.ones(500)]) + 0.1 * rng.normal(
        size=(500, 3)
    )
    labels = np.array(["west", "ring", "east", "ring"])[2 * (X[:, 0] > 0) + (np.abs(X[:, 1]) > 1)]
    for response in vector, labels:
        assert subspace_distance(KDR(2).fit(X, response).components_, np.eye(2, 5)) < 0.25


def test_it_warns_when_it_has_not_converged():
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        assert KDR(2, max_iter=1).fit(X, y).stop_reason_ == "max_iter"


def test_memory_is_linear_in_n():
    sample = draw_sample(model_c(0), 20_000, 0)
    tracemalloc.start()
    fit = KDR().fit(sample.X, sample.y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 20_000**2 / 20
    assert sample.error(fit.components_) < 0.05


@pytest.mark.parametrize(
    "options", [{"epsilon": 0}, {"width_x": "median"}, {"n_components": "two"}]
)
def test_bad_parameters_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        KDR(**options).fit(X, y)
