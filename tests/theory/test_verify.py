import time

import numpy as np
import pytest

from simulations import Runner
from tests import gallery
from theory import verify
from theory.claim import evaluate
from theory.testing import parametrize_with_checks
from theory.verdicts import Look
from theory.verification.running import CHECKS, look_at

BY_ID = {check.id: check for check in CHECKS}


def results(estimator, *ids, max_n=32_000, timeout=20):
    look = look_at(estimator, Look(Runner(jobs=1)), False, max_n, timeout)
    return [evaluate(BY_ID[id], look, among=len(CHECKS)) for id in ids]


@pytest.mark.parametrize(
    ("name", "caught_by", "passes"),
    [
        ("centres_in_place", "contract.input", "contract.repeatable"),
        ("unseeded", "contract.repeatable", "contract.input"),
        ("stale_whitening", "contract.repeatable", "contract.rank"),
        ("transposed", "contract.shape", "contract.input"),
        ("repeated_direction", "contract.rank", "contract.shape"),
        ("smallest_eigenvectors", "map.solves-a-family", "map.runs"),
        ("averaged_slopes", "map.several-directions", "map.solves-a-family"),
        ("SkipsAnEigenvector", "map.several-directions", "map.solves-a-family"),
        ("SkipsAnEigenvector", "davis-kahan", "contract.rank"),
        ("PenaltyOnEveryEntry", "proposition-3", "davis-kahan"),
        ("whitening_not_undone", "twin.correlated", "twin.rotated"),
        ("only_scaled", "twin.correlated", "twin.small-units"),
        ("scaling_not_undone", "twin.mixed-units", "twin.correlated"),
        ("unsigned_loadings", "twin.rotated", "twin.means"),
        ("not_centred", "twin.means", "twin.correlated"),
        ("grand_mean", "twin.means", "twin.rotated"),
        ("single_precision", "twin.offsets", "twin.means"),
        ("absolute_ridge", "twin.small-units", "twin.large-units"),
        ("signed_phd", "twin.negated-y", "twin.means"),
        ("uncentred_phd", "twin.response-units", "twin.negated-y"),
        ("ties_by_position", "twin.sorted-ties", "twin.rotated"),
        ("keeps_dtype", "twin.integers", "twin.means"),
        ("tilted", "rate", "twin.correlated"),
        ("capped_rows", "consistency", "twin.means"),
        ("slow_rate", "rate", "twin.means"),
    ],
)
def test_a_broken_estimator_is_caught_for_the_right_reason(name, caught_by, passes):
    estimator = getattr(gallery, name)
    caught, passed = results(estimator, caught_by, passes)
    assert passed.verdict == "holds"
    assert caught.verdict == ("error" if name == "single_precision" else "violated")
    assert "Usual causes" in caught.message
    if caught.verdict == "violated":
        exec(caught.reproduce, {name: estimator})


@pytest.mark.parametrize(
    "name",
    ["phd", "cumulative_means", "unwhitened_rcls", "bagged_sir", "polynomial_gradients", "Save"],
)
def test_a_right_estimator_passes_with_no_declaration(name):
    report = verify(getattr(gallery, name), max_n=8000, jobs=1)
    assert report.ok, report


@parametrize_with_checks(["rcls"], max_n=8000, jobs=1)
def test_built_in(estimator, check):
    check(estimator)


@parametrize_with_checks(
    gallery.least_squares,
    expected_failures=lambda estimator: {},
    single_index=True,
    max_n=8000,
    jobs=1,
)
def test_a_declared_single_index_method(estimator, check):
    check(estimator)


def test_expected_failures_are_strict_and_must_exist():
    marks = parametrize_with_checks("sir", expected_failures={"rate": "why"}).args[1]
    assert {case.id: case.marks[0].kwargs["strict"] for case in marks if case.marks} == {
        "sir-rate": True
    }
    with pytest.raises(ValueError, match="No check is called 'speed'"):
        parametrize_with_checks("sir", expected_failures={"speed": "why"})


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (lambda: 1 / 0, "ZeroDivisionError"),
        (lambda: np.nan, "NaN"),
        (lambda: time.sleep(60), "no result after"),
    ],
)
def test_a_fault_has_a_traceback_and_a_seed_and_other_checks_run(fault, cause):
    def fragile(X, y, d):
        return gallery.sir(X, y, d) * (fault() if X.std() < 1e-3 else 1)

    failed, passed = results(fragile, "twin.small-units", "twin.large-units", timeout=1)
    assert (failed.verdict, passed.verdict) == ("error", "holds")
    assert cause in failed.message
    assert "root seed 0" in failed.message
    assert "Traceback" in failed.outcome.traceback


def test_what_limits_leave_undecided_is_inconclusive():
    assert [r.verdict for r in results(gallery.sir, "rate", "contract.input", max_n=1000)] == [
        "inconclusive",
        "holds",
    ]
    assert (
        results(gallery.smallest_eigenvectors, "map.solves-a-family", max_n=200)[0].verdict
        == "inconclusive"
    )
    assert verify(gallery.sir, time_limit=0).exit_status == 3


def test_a_shared_runner_lends_no_result_and_keeps_no_deadline():
    def junk(X, y, d):
        return np.eye(X.shape[1])[:, -d:]

    junk.__name__, runner = "sir", Runner(jobs=1)
    options = {"single_index": True, "max_n": 4000, "runner": runner}
    assert verify("sir", time_limit=0, **options).exit_status == 3
    assert verify("sir", **options)["map.solves-a-family"].verdict == "holds"
    assert verify(junk, **options)["map.solves-a-family"].verdict == "violated"
