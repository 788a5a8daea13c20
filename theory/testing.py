"""The checks of `verify`, and claims, as cases of a pytest suite."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import pytest

from simulations import Runner
from simulations.user.estimators import name_of
from theory.claim import Check, Result
from theory.verdicts import SKIPPED, Judged, Look
from theory.verification.baseline import assert_no_worse, record_accuracy
from theory.verification.catalogue import assess, suite_for
from theory.verification.look import EstimatorLook
from theory.verification.running import look_at

__all__ = ["assert_expected", "assert_no_worse", "parametrize_with_checks", "record_accuracy"]


def assert_expected(result: Result) -> None:
    """Skip what does not apply or was not run. Fail on a surprise, an inconclusive one too.

    Parameters
    ----------
    result : Result
    """
    __tracebackhide__ = True
    if result.verdict in SKIPPED:
        pytest.skip(result.message)
    if not result.as_expected:
        parts = [result.message, result.outcome.traceback, result.reproduce]
        if result.outcome.findings and not result.reproduce:  # else the message has the numbers
            parts.insert(1, _in_words(result.outcome.deciding))
        raise AssertionError("\n".join([f"{result.id} is {result.verdict}.", *filter(None, parts)]))


def _in_words(judged: Judged) -> str:
    finding, (low, high) = judged.finding, judged.interval
    return (
        f"Expected {finding.region.low:.3g} to {finding.region.high:.3g}, and {finding.quantity} "
        f"is {finding.estimate.value:.3g}, with an interval of {low:.3g} to {high:.3g}."
    )


@dataclass(frozen=True)
class _BoundCheck:
    """A check that shares its fits with the other checks of the same estimator."""

    check: Check
    estimator: Any
    look: Callable[[], EstimatorLook]

    def __call__(self, estimator: Any) -> None:
        __tracebackhide__ = True
        if estimator is not self.estimator:
            raise ValueError("Call check(estimator) with the estimator that came with it.")
        assert_expected(assess(self.check, self.look()))


def parametrize_with_checks(
    estimators: Any,
    *,
    expected_failures: Mapping[str, str] | Callable[[Any], Mapping[str, str]] | None = None,
    smoke: bool = False,
    sparse: bool = False,
    single_index: bool = False,
    max_n: int | None = None,
    timeout: float = 20.0,
    seed: int = 0,
    jobs: int | None = None,
) -> pytest.MarkDecorator:
    """Parametrise a test over ``(estimator, check)``, with every check of `verify`.

    Parameters
    ----------
    estimators : estimator or list of estimators
        Whatever `verify` takes.
    expected_failures : mapping or callable, optional
        From the id of a check to the reason that it fails, or a function from an estimator to
        such a mapping. These are strict: a check that passes after all fails the test.
    smoke, sparse, single_index, max_n, timeout, seed, jobs
        As for `verify`. What a smoke run leaves out is skipped.

    Returns
    -------
    pytest.MarkDecorator

    Examples
    --------
    >>> @parametrize_with_checks(["sir"], expected_failures={"rate": "an example"})
    ... def test_estimator(estimator, check):
    ...     check(estimator)
    """
    if jobs is None and "PYTEST_XDIST_WORKER" in os.environ:  # the cores are already shared out
        jobs = 1
    listed = isinstance(estimators, Sequence) and not isinstance(estimators, str)
    cases = []
    for estimator in estimators if listed else [estimators]:
        reasons = expected_failures(estimator) if callable(expected_failures) else expected_failures
        reasons, ids = reasons or {}, [check.id for check in suite_for(sparse).checks]
        if unknown := sorted(set(reasons) - set(ids)):
            raise ValueError(f"No check is called {unknown[0]!r}. They are: {', '.join(ids)}.")
        # The code is copied when the first test runs, once its module has been read to the end.
        start = Look(Runner(seed, jobs))
        look = cache(
            partial(look_at, estimator, start, single_index, max_n, timeout, smoke, sparse)
        )
        name = estimator if isinstance(estimator, str) else name_of(estimator)
        for check in suite_for(sparse).checks:
            reason = reasons.get(check.id)
            xfail = pytest.mark.xfail(reason=str(reason), raises=AssertionError, strict=True)
            marks = [] if reason is None else [xfail]
            bound = _BoundCheck(check, estimator, look)
            cases.append(pytest.param(estimator, bound, id=f"{name}-{check.id}", marks=marks))
    return pytest.mark.parametrize(("estimator", "check"), cases)
