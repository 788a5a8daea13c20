import time
import warnings

import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from simulations import Runner
from tests import gallery
from theory import verify
from theory.testing import parametrize_with_checks
from theory.verdicts import Look
from theory.verification.catalogue import CHECKS, assess
from theory.verification.running import look_at

pytestmark = pytest.mark.monte_carlo
BY_ID = {check.id: check for check in CHECKS}


def results(estimator, *ids, max_n=32_000, timeout=20, single_index=False):
    look = look_at(estimator, Look(Runner(jobs=1)), single_index, max_n, timeout)
    return [assess(BY_ID[id], look) for id in ids]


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
        ("uncentred_moments", "twin.offsets", "twin.means"),
        ("small_loadings_dropped", "twin.large-units", "twin.small-units"),
        ("negative_root", "contract.finite", "contract.shape"),
        ("needs_a_trend", "map.runs", "contract.finite"),
        ("literal_rcls", "twin.few-values", "twin.means"),
        ("literal_rcls", "twin.mixed-units", "twin.small-units"),
        ("fails_once_in_fifty", "reliability", "contract.repeatable"),
        ("leftover_slice", "twin.odd-sizes", "twin.means"),
        ("six_columns", "twin.columns", "twin.rotated"),
        ("diagonal_when_wide", "twin.columns", "twin.correlated"),
        ("first_half", "twin.rows", "twin.means"),
        ("reads_memory_as_rows", "twin.storage", "twin.means"),
        ("centres_y_in_its_dtype", "twin.integers", "twin.response-units"),
        ("absolute_ridge", "twin.small-units", "twin.large-units"),
        ("signed_phd", "twin.negated-y", "twin.means"),
        ("uncentred_phd", "twin.response-units", "twin.negated-y"),
        ("ties_by_position", "twin.sorted-ties", "twin.rotated"),
        ("keeps_dtype", "twin.integers", "twin.means"),
        ("tilted", "rate", "twin.correlated"),
        ("capped_rows", "consistency", "twin.means"),
        ("slow_rate", "rate", "twin.means"),
        ("tilted", "bias", "converged"),
        ("fixed_ridge", "bias", "twin.correlated"),
        ("first_rows", "bias", "twin.means"),
        ("slow_ridge", "rate", "bias"),
        ("eight_power_steps", "converged", "bias"),
        ("forty_components", "twin.columns", "twin.correlated"),
    ],
)
def test_a_broken_estimator_is_caught_for_the_right_reason(name, caught_by, passes):
    estimator = getattr(gallery, name)
    needs_large_n = caught_by in ("rate", "consistency", "proposition-3", "bias")
    caught, passed = results(estimator, caught_by, passes, max_n=32_000 if needs_large_n else 4000)
    assert passed.verdict == ("not_applicable" if passes == "converged" else "holds")
    assert caught.verdict == ("error" if name == "single_precision" else "violated")
    assert "Usual causes" in caught.message
    if "assert" in caught.reproduce and name != "stale_whitening":
        with pytest.raises(AssertionError):
            exec(caught.reproduce, {name: estimator})
    elif caught.verdict == "violated":
        exec(caught.reproduce, {name: estimator})


def test_a_fading_bias_may_change_its_direction():
    assert results(gallery.thresholded, "bias", single_index=True)[0].verdict == "holds"


def test_a_right_estimator_passes_with_no_declaration():  # tests.calibration.right has more
    found = results(gallery.phd, *BY_ID, max_n=8000)
    assert [result.message for result in found if not result.as_expected] == []


@pytest.mark.parametrize(
    ("name", "verdicts"),
    [
        ("SirWithInference", {"choice-of-d": 1, "dimension-test": 1, "predictions": 1}),
        ("TooFewDegrees", {"choice-of-d": 0, "dimension-test": 0}),
        ("FiveNeighbours", {"predictions": 0}),
        ("Wald", {"predictor-test": 1, "coverage": 1}),
        ("Overconfident", {"predictor-test": 0, "coverage": 0}),
        ("NeverSure", {"predictor-test": 0, "coverage": 0}),
    ],
)
def test_what_is_offered_is_checked(name, verdicts):
    estimator, ids = getattr(gallery, name), [f"offers.{id}" for id in verdicts]
    found = results(estimator, *ids, max_n=8000, single_index=issubclass(estimator, gallery.Wald))
    assert [r.verdict for r in found] == ["holds" if v else "violated" for v in verdicts.values()]
    for result in found:
        exec(result.reproduce, {name: estimator})


@pytest.mark.parametrize("n_slices", [4, 5])  # the ties then refuse d = 3 always, and at times
def test_ties_may_leave_too_few_slices_for_a_large_d(n_slices):
    (result,) = results(f"sir[n_slices={n_slices}]", "twin.sorted-ties", max_n=4000)
    assert result.verdict == "holds"


def test_linear_predictions_promise_nothing():
    (result,) = results(PLSRegression, "offers.predictions", max_n=4000)
    assert result.verdict == "not_applicable"
    assert "linear" in result.message


@pytest.mark.parametrize(
    ("on_binary", "verdict"),
    [
        ("raise ValueError('y must be continuous')", "not_applicable"),
        ("assert False, 'y must be continuous'", "not_applicable"),
        ("np.split(y, 7)", "error"),
        ("np.linalg.inv(np.zeros((2, 2)))", "error"),
        ("return np.eye(X.shape[1], d)", "violated"),
    ],
)
def test_a_refusal_is_neither_a_crash_nor_a_wrong_answer(on_binary, verdict):
    cell = {"__name__": "__main__", "np": np, "sir": gallery.sir}
    exec(f"def f(X, y, d):\n if len(set(y)) == 2: {on_binary}\n return sir(X, y, d)", cell)
    (result,) = results(cell["f"], "twin.few-values", max_n=4000, single_index=True)
    assert result.verdict == verdict
    assert ("y must be continuous" in result.message) == (verdict == "not_applicable")


@pytest.mark.parametrize(
    ("estimator", "owner", "words"),
    [
        (LinearDiscriminantAnalysis, "map.runs", "ValueError: Unknown label type"),
        (gallery.negative_root, "contract.finite", "NaN"),
        (lambda X, y, d: gallery.sir(X, y, 1)[:, range(d)], "map.runs", "pass --single-index"),
        (gallery.least_squares, "contract.shape", "pass --single-index"),
    ],
)
def test_one_fault_is_one_finding(estimator, owner, words):
    ids = (id for id in BY_ID if id.startswith(("contract", "map", "twin.means", "consistency")))
    found = results(estimator, *ids, max_n=4000)
    (surprise,) = (result for result in found if not result.as_expected)
    assert surprise.id == owner
    assert words in surprise.message
    assert any(f"blocked by the fault that {owner} reports" in result.message for result in found)


def test_the_map_of_assumptions_takes_a_users_family_and_warnings_are_told():
    def quadrant(n, rng):
        X = rng.normal(size=(n, 3))
        return X, np.abs(X[:, 0]), np.eye(3, 1)

    def noisy(X, y, d):
        warnings.warn(f"no convergence at {len(y)}", stacklevel=1)
        return gallery.least_squares(X, y, d)

    report = verify(noisy, single_index=True, families=[quadrant], max_n=400, jobs=1)
    numbers, formulas = report.summaries[1].tables
    rows = {row[0]: dict(zip(numbers.header, row, strict=True)) for row in numbers.rows}
    assert rows["quadrant"]["save"] < 0.1 < 0.3 < rows["quadrant"]["noisy (tested)"]
    assert rows["outliers in X"]["rcls"] < 0.1 < rows["outliers in X"]["noisy (tested)"]
    assert dict(formulas.rows)["symmetric-1"].startswith("Y = z₁² + σε")
    assert sum("no convergence" in note for note in report.warnings) == 1


@parametrize_with_checks(["rcls"], expected_failures=lambda _: {}, smoke=True, max_n=4000, jobs=1)
def test_built_in(estimator, check):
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

    failed, passed = results(
        fragile, "twin.small-units", "twin.large-units", max_n=4000, timeout=1, single_index=True
    )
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
    looks = (look_at(estimator, Look(runner), True, 4000, 20) for estimator in ("sir", junk))
    verdicts = [assess(BY_ID["map.solves-a-family"], look).verdict for look in looks]
    assert verdicts == ["holds", "violated"]
