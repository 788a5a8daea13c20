import inspect

import numpy as np
import pytest

from rcls import reference, subspace_distance
from simulations import draw_sample
from simulations.models import LINEAR, LINEAR_EDGES
from tests.dense_kdr import centred, dense_kdr, gram


def test_algorithm_1_reaches_the_population_value():
    sample = draw_sample(LINEAR, 400_000, 0)
    M = reference.candidate_matrix(sample.X, sample.y, LINEAR_EDGES)
    assert M[0, 0] == pytest.approx(0.1632718703, rel=0.02)  # by one-dimensional quadrature
    A = reference.algorithm_1(sample.X, sample.y, 1, LINEAR_EDGES)
    assert A.shape == (5, 1)
    assert sample.error(A.T) < 0.01


def test_one_slice_is_least_squares(rng):
    X, y = rng.normal(size=(50, 3)) + 5, rng.normal(size=50)
    slope = np.linalg.lstsq(np.column_stack([X, np.ones(50)]), y)[0][:3]
    assert subspace_distance(reference.algorithm_1(X, y, 1, 1).T, slope) < 1e-10


def test_the_kdr_objective_is_the_dense_trace(rng):
    X, y, B = rng.normal(size=(30, 3)), rng.normal(size=30), np.eye(3, 2)
    expected = dense_kdr(X, centred(gram(y[:, None], 3.0)), 2.0, 0.01, B)[0]
    assert reference.kdr_objective(X, y, B, 2.0, 3.0, 0.01) == pytest.approx(expected)


@pytest.mark.parametrize("name", ["algorithm_1", "proxy", "kdr_objective"])
def test_each_formula_fits_on_a_screen(name):
    assert len(inspect.getsourcelines(getattr(reference, name))[0]) <= 24
