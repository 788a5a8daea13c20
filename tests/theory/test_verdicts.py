"""The checking machinery itself."""

import numpy as np
import pytest

from simulations.models import EVEN, LINEAR
from simulations.models.random import random_model
from simulations.summaries import Estimate
from tests.calibration.coverage import EDGE, tally
from theory import Claim, Control, check
from theory.checking import select
from theory.evidence import Evidence, Finding, Region, at_most
from theory.inequality import ratio
from theory.verdicts import ERROR_BUDGET, LOOKS, NotApplicableError, rule


def measuring(value, error=0.0):
    return lambda look: Evidence([Finding("x", Estimate(value, error / look.effort), at_most(1))])


def raising(error):
    def experiment(look):
        raise error

    return experiment


def claim(run, control, id="test.claim", expected="holds"):
    return Claim(id, "", [], [], "", "", run, Control("", control), expected)


@pytest.mark.parametrize(
    ("interval", "verdict"),
    [
        ((0.2, 0.8), "holds"),
        ((1.1, 2), "violated"),
        ((-2, -0.1), "violated"),
        ((0.5, 1.5), "inconclusive"),
        ((-9, 9), "inconclusive"),
        ((np.nan, 0.5), "error"),
    ],
)
def test_the_rule(interval, verdict):
    assert rule(interval, Region(0, 1)) == verdict


@pytest.mark.parametrize(
    ("run", "control", "verdict", "status"),
    [
        (measuring(0), measuring(2), "holds", 0),
        (measuring(2), measuring(2), "violated", 1),
        (measuring(0, 100), measuring(2), "inconclusive", 3),  # noise alone never holds
        (measuring(0), measuring(0), "inconclusive", 3),  # a check that cannot fail
        (measuring(np.nan), measuring(2), "error", 1),
        (measuring(0), raising(KeyError()), "error", 1),
        (lambda look: Evidence([]), measuring(2), "error", 1),
        (raising(NotApplicableError("d ≤ 2s")), measuring(2), "not_applicable", 0),
    ],
)
def test_verdicts_and_exit_statuses(run, control, verdict, status):
    report = check(claims=[claim(run, control)], jobs=1)
    assert (report["test.claim"].verdict, report.exit_status) == (verdict, status)


def test_a_false_statement_that_holds_is_a_surprise():
    assert check(claims=[claim(measuring(2), measuring(0), expected="violated")]).ok
    assert check(claims=[claim(measuring(0), measuring(0), expected="violated")]).exit_status == 1


def test_one_budget_covers_all_claims_controls_and_looks():
    claims = [claim(measuring(0, 0.5), measuring(2), f"test.{i}") for i in range(5)]
    report = check(claims=claims)
    assert sum(r.outcome.alpha + r.control.alpha for r in report) * len(LOOKS) == pytest.approx(
        ERROR_BUDGET
    )
    assert report["test.0"].outcome.looks == 3
    assert check("test.0", claims=claims)["test.0"].outcome == report["test.0"].outcome


@pytest.mark.parametrize("noise", ["chi", "pareto"])
def test_the_interval_covers_through_all_its_looks(noise):
    verdicts, coverage = tally(noise, EDGE, 0.1, 300)
    assert coverage >= 0.9
    assert verdicts["holds"] + verdicts["violated"] <= 45


def test_ratios_at_the_edges():
    assert [ratio(0, 0), ratio(1, 0), ratio(0.3, -1)] == [0, np.inf, np.inf]
    assert np.isnan(ratio(np.nan, 1))


def test_patterns():
    assert [c.id for c in select(["rcls.lemma-26"])] == ["rcls.lemma-26.printed", "rcls.lemma-26"]
    assert select(["KNN"]) == select(["rcls.knn.*"])
    with pytest.raises(ValueError, match="No claim matches"):
        select(["rcls.lemma-2"])


def test_only_the_open_models_get_more_replicates():
    counts = {}

    def experiment(look):
        findings = []
        for model, error in [(LINEAR, 0), (EVEN, 0.5)]:
            results = look.simulate("s", [model], [5], 2, {"m": lambda sample: {"x": 0}})
            counts[model.name] = len(results.records)
            estimate = Estimate(0, error / look.effort)
            findings.append(Finding("x", estimate, at_most(1), where={"model": model.label}))
        return Evidence(findings)

    assert check(claims=[claim(experiment, measuring(2))], jobs=1).ok
    assert counts == {"linear": 2, "even": 8}


def test_a_violation_prints_its_model():
    where = {"definition": random_model(4, seed=7).definition}
    broken = claim(
        lambda look: Evidence([Finding("x", Estimate(2), at_most(1), where=where)]), measuring(2)
    )
    assert "random_model(4, seed=7)" in check(claims=[broken])["test.claim"].message
