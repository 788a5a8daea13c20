"""What a user runs on every commit."""

import json
import re

import numpy as np
import pytest
from hypothesis import find, settings
from hypothesis import strategies as st

from simulations import Runner
from tests import gallery
from theory import verify
from theory.strategies import datasets
from theory.testing import assert_expected, assert_no_worse, record_accuracy
from theory.verification import draw, load
from theory.verification.baseline import _draw
from theory.verification.look import is_solved

pytestmark = pytest.mark.monte_carlo


def test_a_fading_bias_passes_with_its_exponent_and_the_rest_is_named():
    report = verify(gallery.fading_ridge, smoke=True, max_n=8000, jobs=1)
    exponents = re.findall(r"goes as N\^\((.*?)\)", report["bias"].outcome.evidence.note)
    assert report.exit_status == 0
    assert float(exponents[0]) == pytest.approx(-0.5, abs=0.1)
    assert report["rate"].verdict == "not_run"
    assert "reliability" in report.warnings[-1]


def test_a_failure_comes_with_a_small_file_that_fails():
    report = verify(gallery.only_scaled, smoke=True, max_n=4000, single_index=True, jobs=1)
    with pytest.raises(AssertionError, match="expected at most") as failure:
        assert_expected(report["twin.correlated"])
    code = "from theory" + str(failure.value).partition("from theory")[2]
    assert len(load(re.search(r"load\('(.*)'\)", code)[1]).y) <= 48
    exec(code, {"only_scaled": gallery.sir})
    with pytest.raises(AssertionError):
        exec(code, {"only_scaled": gallery.only_scaled})


def test_to_select_nothing_or_to_refuse_now_and_then_is_blindness():
    def picky(X, y, d):
        if np.linalg.norm(gallery.slope(gallery.whiten(X)[0], y)) > 0.15 * y.std():
            return gallery.sir(X, y, d)
        if y[0] > y[1]:
            raise ValueError("Nothing was selected.")
        return np.zeros((X.shape[1], d))

    assert verify(picky, smoke=True, max_n=4000, single_index=True, jobs=1).ok
    assert not is_solved(np.r_[np.zeros(8), np.ones(8)])


def test_a_time_limit_is_told_once():
    report = verify(gallery.sir, time_limit=1.5, runner=Runner(jobs=1))
    assert sum("time limit" in note and "To go on" in note for note in report.warnings) == 1


@pytest.mark.parametrize("twin", ["general", "resampled", "13-columns", "64-columns"])
def test_a_right_estimator_is_exact_on_a_mirrored_twin(twin):
    case = draw("monotone-2", 2000, f"mirrored {twin}")
    assert case.error(gallery.sir(case.X, case.y, 2).T) < 1e-10


def test_a_loss_of_a_tenth_fails_and_a_rewrite_passes(tmp_path):
    def on_rows(share, start):
        return lambda X, y, d: gallery.sir(
            *(np.roll(one, start, axis=0)[: round(share * len(y))] for one in (X, y)), d
        )

    record_accuracy(on_rows(0.9, 0), file := tmp_path / "accuracy.json")
    written = file.read_bytes()
    assert set(json.loads(written)) == {"about", "format", "monotone", "two directions"}
    assert_no_worse(on_rows(0.9, 60), file)
    with pytest.raises(AssertionError, match=r"1\.[01]\d times as large"):
        assert_no_worse(on_rows(0.9 / 1.1**2, 0), file)
    assert file.read_bytes() == written


@pytest.mark.parametrize(
    ("text", "cause"), [("[", "no record"), ('{"format": 2}', "format 2"), ('{"format": 1}', "120")]
)
def test_a_bad_record_is_named(text, cause, tmp_path):
    (file := tmp_path / "accuracy.json").write_text(text)
    with pytest.raises(ValueError, match=cause):
        assert_no_worse(gallery.sir, file)


def test_the_draws_of_a_record_never_change():
    X, y = _draw("two directions", 7)
    assert [X[5, 3], y[-1]] == pytest.approx([-0.68515361, 4.33039529])


def test_data_sets_shrink_to_few_round_numbers():
    quick = settings(database=None, derandomize=True)
    sample = find(datasets(), lambda one: one.X.shape[1] > 1, settings=quick)
    assert sample.X.shape == (20, 2)
    np.testing.assert_array_equal(sample.X, sample.X.round(3))
    assert len(find(datasets(n=st.integers(7, 9)), bool, settings=quick).y) == 7
