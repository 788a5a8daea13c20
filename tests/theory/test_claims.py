"""Every claim, by the same code as the command; and that the claims have teeth."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from rcls.validation import TooManyComponentsError
from reports.render.figures import formula_svg
from reports.views.lessons import LESSONS, lessons_of
from simulations import Runner
from simulations.user.files import ROOT
from tests.calibration.mutants import MUTANTS, first_red_claim
from theory import Verdict, check
from theory.checking import select
from theory.claims import CLAIMS
from theory.inequality import ROUNDING, Inequality
from theory.kit import Profiles
from theory.kit.base import changed
from theory.testing import assert_expected
from theory.verdicts import Look, decide

RUNNER = Runner(seed=0, jobs=1)  # shared, since claims share their draws


@pytest.mark.parametrize("claim", CLAIMS, ids=lambda claim: claim.id)
@pytest.mark.monte_carlo
def test_claim(claim):
    result = check(claim.id, runner=RUNNER)[claim.id]
    assert_expected(result)
    assert {result.verdict, result.control.verdict} == {"holds", "violated"}
    assert all(b"<path" in formula_svg(line) for line in claim.statement)


def test_what_is_not_run_is_fixed_beforehand_and_is_none_of_the_main_results():
    skipped = [c.id for c in CLAIMS if isinstance(c.run, Profiles) and c.run.quick is None]
    slow = {
        "inference",
        "refined-rcls",
        "fused-rcls",
        "sparse-rcls",
        "lasso-sir",
        "opg",
        "mave",
        "mave-slices",
    }
    assert {id.split(".")[0] for id in skipped} == slow
    report = check(*skipped, runner=RUNNER)
    assert ({result.verdict for result in report}, report.exit_status) == ({"not_run"}, 0)
    assert all("--profile paper" in result.message for result in report)


@pytest.mark.monte_carlo
@pytest.mark.parametrize(("divisor", "verdict"), [(1, "holds"), (3.5, "violated")])
def test_the_paper_profile_decides_a_level(divisor, verdict):
    (claim,) = select(["inference.sir.predictor"])
    paper = claim.run.paper
    pvalue = replace(paper.pvalue, then=lambda p, at: p / divisor)
    normal_only = {"nulls": paper.nulls[:1], "alternatives": paper.alternatives[:1]}
    divided = changed(claim.run, pvalue=pvalue, replicates=200, **normal_only)
    assert decide(divided, Look(RUNNER, "paper"), 0.001).verdict == verdict


@pytest.mark.monte_carlo
@pytest.mark.parametrize("claim", select(["inference"]), ids=lambda claim: claim.id)
def test_a_few_draws_show_no_gross_fault_in_inference(claim):
    few = replace(claim.run.paper, replicates=8)
    if hasattr(few, "alternatives"):
        few = replace(few, alternatives=few.alternatives[:1])
    outcome = decide(few, Look(RUNNER, alpha=0.5), 0.01, [1])
    assert outcome.findings and outcome.verdict in ("holds", "inconclusive")


@pytest.mark.monte_carlo
def test_a_lesson_falls_with_any_of_its_claims():
    assert {id for lesson in LESSONS for id in lesson.claims} <= {claim.id for claim in CLAIMS}
    report = check("weyl", "davis-kahan", runner=RUNNER)
    first, *others = report.results
    (lesson,) = lessons_of(
        replace(report, results=[replace(first, verdict=Verdict.INCONCLUSIVE), *others])
    )
    assert (lesson["sentence"], lesson["value"]) == ("Not confirmed: see rcls.weyl.matrices.", None)
    assert lessons_of(replace(report, results=others)) == []


class Drawn:
    """A generator whose every number comes from Hypothesis, which favours zeros and ties."""

    def __init__(self, data):
        self.draw = data.draw

    def integers(self, low, high):
        return self.draw(st.integers(int(low), int(high) - 1))

    def uniform(self, low, high, size=()):
        count = int(np.prod(size))
        steps = self.draw(st.lists(st.integers(0, 64), min_size=count, max_size=count))
        return low + (high - low) * np.reshape(steps, size) / 64

    def normal(self, size):
        return self.uniform(-4, 4, size)


@pytest.mark.parametrize(
    "claim", [c for c in CLAIMS if isinstance(c.run, Inequality)], ids=lambda claim: claim.id
)
@given(data=st.data())
def test_inequality(claim, data):
    instance = claim.run.draw(Drawn(data))
    try:
        ratio = claim.run.ratio(instance)
    except ValueError as error:  # RCLS refuses data without a slope
        assume(not isinstance(error, TooManyComponentsError) and "constant" not in str(error))
        raise
    assert ratio <= 1 + ROUNDING


@pytest.mark.monte_carlo
def test_a_planted_bug_turns_a_claim_red():  # tests.calibration.mutants plants them all
    assert first_red_claim(MUTANTS["edges shifted"], try_all=False).endswith(" violated")


@pytest.mark.parametrize("name", MUTANTS)
def test_every_mutant_still_applies(name):
    assert (ROOT / "rcls" / MUTANTS[name].file).read_text("utf-8").count(MUTANTS[name].old) == 1
