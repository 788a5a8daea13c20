import re

import numpy as np
import pytest
from scipy.linalg import subspace_angles

from rcls import RCLS
from simulations import Gaussian, Model, Runner, Sample, Study, draw_sample
from simulations.exact.information import information_bound
from simulations.measures import MEASURES
from simulations.models import CATALOGUE, first_index
from simulations.models.factors import DESIGNS
from simulations.user.estimators import as_estimator
from simulations.user.models import as_model, as_models


def as_python(formula):
    """A printed formula as an expression in z1, z2, z3, s and e."""
    formula = re.sub(r"sin²\((.*?)\)", r"sin(\1)²", formula)
    for old, new in {
        "√|z₂|": "abs(z₂)**0.5",
        "²": "**2",
        "³": "**3",
        "σ": "(s)",
        "ε": "(e)",
        "π": "(pi)",
    }.items():
        formula = formula.replace(old, new)
    formula = re.sub("z([₁₂₃])", lambda m: f"(z{'₁₂₃'.index(m[1]) + 1})", formula)
    return re.sub(r"([\d)]) ?(?=[(a-z])", r"\1*", formula)


@pytest.mark.parametrize("name", sorted(set(CATALOGUE) - {"xia-sign-log"}))
def test_the_printed_formula_is_what_is_simulated(name):
    model, z = CATALOGUE[name], np.random.default_rng(1).normal(size=(20, CATALOGUE[name].d))
    noise = getattr(model.noise, "law", model.noise)(z, np.random.default_rng(2))
    names = {**vars(np), "max": np.maximum, "s": model.sigma, "e": noise}
    names |= {f"z{i + 1}": column for i, column in enumerate(z.T)}
    drawn = model.link(z) + model.sigma * model.noise(z, np.random.default_rng(2))
    np.testing.assert_allclose(eval(as_python(model.formula), names), drawn)


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("name", ["li-wang-2", "exponential-sum", "kdr-b"])
def test_y_follows_the_true_basis_under_every_design(name, design):
    model = as_model(f"{name}[design={design},D=14,sigma=0]")
    sample = draw_sample(model, 50, 0)
    np.testing.assert_allclose(sample.y, model.link(sample.X @ sample.basis.T), atol=1e-9)


def test_a_correlated_benchmark_keeps_its_response():
    model = as_model("li-wang-2[sigma=0]").correlated()
    plain, mixed = (
        m.draw(9, np.random.default_rng(0)) for m in (as_model("li-wang-2[sigma=0]"), model)
    )
    np.testing.assert_allclose(mixed.y, plain.y, atol=1e-9)


def test_a_model_with_its_own_beta_and_covariance_has_the_bound_of_least_squares():
    covariance = 0.6 + 0.4 * np.eye(4)
    model = Model("mine", Gaussian(4), 1, first_index, 0.5, beta=[2, -1], covariance=covariance)
    np.testing.assert_allclose(np.cov(draw_sample(model, 50_000, 0).X.T), covariance, atol=0.03)
    Q = np.eye(4) - np.outer([2, -1, 0, 0], [2, -1, 0, 0]) / 5
    expected = 2 * 0.25 * np.trace(Q @ np.linalg.inv(covariance)) / 5
    assert information_bound(model, 1) ** 2 == pytest.approx(expected, rel=1e-4)


def test_lists_cross_and_a_plain_function_is_a_model():
    def my_model(n, rng):
        X = rng.normal(size=(n, 3))
        return X, X[:, 0], np.eye(3, 1)

    titles = [model.title for model in as_models(["linear[noise=[t(3),laplace],D=[4,6]]"])]
    assert titles[:2] == ["linear[D=4,noise=t(3)]", "linear[D=6,noise=t(3)]"] and len(titles) == 4
    study = Study("s", [my_model], [30], 2, {"rcls": as_estimator(RCLS())})
    assert Runner(jobs=1).run(study).values("error", model=my_model).max() < 1e-8
    assert len(repr(study)) < 100


def test_measures_of_angles_match_scipy(rng):
    basis, truth = rng.normal(size=(2, 2, 5))
    angles, sample = subspace_angles(basis.T, truth.T), Sample(None, None, truth, None)
    expected = {
        "frobenius": np.sqrt(2) * np.linalg.norm(np.sin(angles)),
        "spectral": np.sin(angles.max()),
        "angle": np.degrees(angles.max()),
        "trace-correlation": np.sqrt(np.mean(np.cos(angles) ** 2)),
        "vector-correlation": np.prod(np.cos(angles)),
    }
    assert {name: MEASURES[name].function(basis, sample) for name in expected} == pytest.approx(
        expected
    )


def test_measures_of_selection_and_prediction():
    sample = draw_sample("sparse-linear[D=10]", 2000, 0)
    basis = np.array([[1.0, 1, 0, 0, 0, 1, 0, 0, 0, 0]])
    found = [
        MEASURES[name].function(basis, sample)
        for name in ("true-positive-rate", "false-positive-rate", "right-d")
    ]
    assert found == [0.4, 0.2, 1]
    assert MEASURES["prediction-error"].function(sample.basis, sample) == pytest.approx(
        0.25, rel=0.2
    )
    assert len(as_estimator("sir[n_components=auto]")(draw_sample("li-rational", 2000, 0))) == 2
