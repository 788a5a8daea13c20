"""A result belongs to the code and parameters that made it. A label is for display."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from rcls import SIR
from simulations import Gaussian, Model, Runner, Study, draw_sample
from simulations.measures import spectral
from simulations.models import LINEAR, first_index
from simulations.user.estimators import as_estimator

NARROW, WIDE = (Model("same", Gaussian(D), 1, first_index, 0.5) for D in (5, 40))
SLICED = {"sir": as_estimator("sir")}


def test_two_models_of_one_name_have_their_own_results():
    runner = Runner(jobs=1)
    narrow, wide = (
        runner.run(Study("s", [model], [400], 5, SLICED)).values("error").mean()
        for model in (NARROW, WIDE)
    )
    assert wide > 2 * narrow
    with pytest.raises(ValueError, match="Two different models are called 'same'"):
        Study("s", [NARROW, WIDE], [400], 5, SLICED)


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize(
    "edit",
    [
        "def method(sample): return {'x': helper() + 1}",
        "def helper(): return 2",
        "OFFSET = 1",
        "TABLE[0] = 2",
    ],
)
def test_an_edit_in_a_notebook_gives_new_numbers(edit, jobs):
    cells = {"__name__": "__main__", "OFFSET": 0, "TABLE": np.ones(3)}
    exec(
        "def helper(): return TABLE[0] + OFFSET\ndef method(sample): return {'x': helper()}", cells
    )
    runner = Runner(jobs=jobs)

    def value():
        return runner.run(Study("s", [LINEAR], [10], 2, {"m": cells["method"]})).values("x").max()

    assert value() == 1
    exec(edit, cells)
    assert value() == 2


def test_a_new_measure_needs_no_refit(tmp_path):
    def logged(sample):
        with open(tmp_path / "log", "a") as log:
            log.write(".")
        return sample.X.T @ sample.y

    runner, study = Runner(jobs=1), Study("s", [LINEAR], [50], 3, {"m": logged})
    errors = runner.run(study).values("error")
    sines = runner.run(replace(study, measures={"error": spectral})).values("error")
    np.testing.assert_allclose(errors, np.sqrt(2) * sines)
    assert (tmp_path / "log").read_text() == "..."


def test_the_frame_has_a_column_for_each_factor_and_measure():
    models = [replace(NARROW, sigma=s, factors={"noise": s}) for s in (0.1, 2.0)]
    frame = Runner(jobs=1).run(Study("s", models, [100, 200], 4, SLICED)).frame
    assert frame.groupby(["model", "D", "noise", "N", "method"]).size().tolist() == [4] * 4
    assert frame.groupby("noise").error.mean().is_monotonic_increasing


@pytest.mark.parametrize(
    "steps", [[PCA(5), SIR()], [PCA(5), SIR(), StandardScaler()], [make_pipeline(PCA(5), SIR())]]
)
def test_only_the_last_reduction_of_a_pipeline_is_given_d(steps):
    sample = draw_sample(LINEAR, 4000, 0)
    expected = sample.error(SIR().fit(sample.X, sample.y).components_)
    assert sample.error(as_estimator(make_pipeline(*steps))(sample)) == pytest.approx(expected)
