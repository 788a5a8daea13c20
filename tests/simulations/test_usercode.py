import sys

import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression

import simulations
from rcls import SIR, subspace_distance
from simulations import Runner, Study, draw_sample
from simulations.models import LINEAR
from simulations.user.estimators import as_estimator
from simulations.user.models import as_model


def error_in_workers(estimator):
    study = Study("s", [LINEAR], [20], 4, {"m": as_estimator(estimator)}, isolated=True)
    return set(Runner(jobs=2).run(study).values("error").round(3).ravel())


@pytest.mark.parametrize("helper", ["helper", "simulations"])
def test_an_edit_to_a_helper_reaches_reused_workers(tmp_path, helper):
    (tmp_path / "mine.py").write_text(f"import {helper}\ndef f(X, y, d): return {helper}.axis()")
    for axis, error in [(0, 0.0), (1, 1.414)]:
        (tmp_path / f"{helper}.py").write_text(
            f"import numpy\ndef axis(): return numpy.eye(5)[{axis}]"
        )
        assert error_in_workers(f"{tmp_path}/mine.py:f") == {error}
    assert sys.modules["simulations"] is simulations


def test_an_import_inside_a_function_is_followed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text("def f(X, y, d):\n from late import axis\n return axis")
    for axis, error in [("[1, 0, 0, 0, 0]", 0.0), ("[0, 1, 0, 0, 0]", 1.414)]:
        (tmp_path / "late.py").write_text(f"axis = {axis}")
        assert error_in_workers("mine:f") == {error}
    assert set(as_estimator("mine:f").code.file_hashes) == {"mine.py", "late.py"}


def test_every_form_of_estimator():
    class Plain:
        def __init__(self, n_components):
            self.d = n_components

        def fit(self, X, y):
            self.components_ = SIR(self.d).fit(X, y).components_

    class OnlyTransforms:
        def fit(self, X, y):
            self.transform = SIR(2).fit(X, y).transform

    sample = draw_sample(LINEAR, 200, 0)
    expected = SIR(2).fit(sample.X, sample.y).components_
    for form in (
        "SIR",
        "rcls:SIR",
        SIR,
        SIR(5),
        Plain,
        Plain(1),
        OnlyTransforms,
        lambda X, y, d: 3 * expected.T,
    ):
        assert subspace_distance(as_estimator(form).rows(sample.X, sample.y, 2), expected) < 1e-10
    assert sample.error(as_estimator(PLSRegression).rows(sample.X, sample.y, 1)) < 0.4


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("nonesuch", "Unknown estimator"),
        ("absent.py:f", "no file"),
        ("mine.py", "FILE.py:NAME"),
        ("mine.py:g", "It defines: f"),
        ("mine.py:f", "neither a function"),
        ("broken.py:f", "SyntaxError"),
    ],
)
def test_mistakes_are_named(tmp_path, monkeypatch, spec, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text("def f(X): pass")
    (tmp_path / "broken.py").write_text("def f(")
    with pytest.raises(ValueError, match=cause):
        as_estimator(spec)


def test_a_users_model_is_checked_and_seeded(tmp_path):
    (tmp_path / "m.py").write_text(
        "import numpy as np\n"
        "def good(n, rng):\n X = np.random.randn(n, 3)\n return X, X[:, 0], np.eye(3, 1)\n"
        "def rows(n, rng):\n return *good(n, rng)[:2], np.eye(1, 3)"
    )
    model = as_model(f"{tmp_path}/m.py:good")
    np.testing.assert_array_equal(draw_sample(model, 5, 0).X, draw_sample(model, 5, 0).X)
    with pytest.raises(ValueError, match=r"\(D, d\)"):
        as_model(f"{tmp_path}/m.py:rows")
