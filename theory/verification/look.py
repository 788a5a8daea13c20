"""The estimator under test, the sizes that suit it, and the families that it solves."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from rcls.subspace import Array
from simulations import Model, Sample
from simulations.execution.runner import OutOfTimeError
from simulations.models.families import FAMILIES
from simulations.models.twins import TWINS, Case, twin
from simulations.study import ReplicateFailedError, Results, Study
from simulations.summaries import Estimate, geometric_mean
from simulations.user.estimators import Estimator, call, checked_rows
from simulations.user.failures import REFUSAL, BasisError
from theory.claim import Check
from theory.verdicts import Look, NotApplicableError, RefusalError, UndecidableError, values_of

LARGEST_N = 128_000
DECISIVE_N = 4000  # below this, a poor result may be the sample's fault, and convicts nobody
SOLVED = 0.2  # the typical sine of the largest angle, up to which a family counts as solved
REPLICATES = 16
SLOW = 0.25  # seconds for a fit, at which N stops growing
FINEST = 0.005  # a smaller sine counts as this, so that one exact draw cannot rule a typical error
FALLING = -0.2  # a fixed bias drives a slope to 0, while the slow rate -0.3 stays below this
MISSED = {"error": np.sqrt(2), "worst": 1.0}


def typical(sines: Array) -> Estimate:
    """The geometric mean."""
    return geometric_mean(np.maximum(sines, FINEST))


def is_solved(sines: Array) -> bool:
    """The typical error is small, and not through a few lucky draws."""
    return bool(typical(sines).value <= SOLVED and np.quantile(sines, 0.75) <= 2 * SOLVED)


def rows_of(estimator: Estimator, case: Case) -> Array:
    """The fitted basis."""
    with estimator.opened() as thing:
        fit = call(thing, case.X, case.y, case.d, case.seed)
    return checked_rows(fit, case.X.shape[1], case.d)


def twin_errors(estimator: Estimator, name: str, sample: Sample) -> dict[str, float]:
    """Fit one twin of a sample. `error` is Frobenius; `worst` is the sine of the worst angle."""
    case = twin(sample, name)
    rows = rows_of(estimator, case)
    try:
        sines = np.maximum(case.sines(rows), 1e-12)
    except BasisError:  # too low a rank, as when a lasso sees nothing and selects nothing
        return dict(MISSED)
    return {"error": np.sqrt(2 * sines @ sines), "worst": sines[-1]}


@dataclass(frozen=True)
class Suite:
    """What one kind of estimator is asked, and on which data."""

    checks: Sequence[Check]
    smoke: Sequence[Check]  # those of them that take seconds
    runs: Check  # the one that first fits every family
    families: Sequence[Model]
    monotone: list[Model]  # one for each d
    map_n: int | None = None  # unless it follows from the estimator's speed


@dataclass(frozen=True, kw_only=True)
class EstimatorLook(Look):
    """A look at one estimator, with the user's declarations and limits."""

    estimator: Estimator
    timeout: float
    suite: Suite
    is_smoke: bool = False
    is_slow: bool = False  # its fits have limited N
    stopped_by: Exception | None = None  # what ended the pilot fits, and would end any other
    evaluated: dict[str, Any] = field(default_factory=dict)  # the result of each check so far
    runs: dict[Any, Results] = field(default_factory=dict)  # since many checks ask for the same

    @property
    def families(self) -> list[Model]:
        """The families that it is asked to try."""
        return [model for model in self.suite.families if model.d == 1 or not self.single_index]

    @property
    def left_out(self) -> list[Check]:
        """The checks that a smoke run does not make."""
        return [one for one in self.suite.checks if self.is_smoke and one not in self.suite.smoke]

    def monotone(self, largest_d: int) -> list[Model]:
        """The monotone family of each d that it is asked to try."""
        return self.suite.monotone[: 1 if self.single_index else largest_d]

    @property
    def map_n(self) -> int:
        """The size of the map and the twins."""
        return self.suite.map_n or min(4000, max(self.largest_n // 4, min(self.largest_n, 500)))

    def retry_n(self, shortfall: str = "It falls short") -> int:
        """The size at which an estimator gets a second chance."""
        if self.largest_n < DECISIVE_N:
            raise UndecidableError(
                f"{shortfall}, and N is at most {self.largest_n:,}. Deciding needs {DECISIVE_N:,}."
            )
        return min(32_000, self.largest_n)

    def run(self, study: Study) -> Results:
        """As `Look.run`. The code cannot change within a verification, so names are enough."""
        if self.stopped_by:
            raise self.stopped_by
        labels = (model.label for model in study.models)
        key = study.name, *study.methods, *labels, *study.sizes, study.replicates
        if key not in self.runs:
            self.runs[key] = super().run(study)
        return self.runs[key]

    def fit_twin(
        self, name: str, models: Sequence[Model], sizes: Sequence[int], count: int = REPLICATES
    ) -> Results:
        """Measure the estimator on one twin of some families."""
        method = {name: partial(twin_errors, self.estimator, name)}
        return self.simulate("verify", models, sizes, count, method)

    def sines(
        self, twin: str, model: Model, n: int, count: int = REPLICATES, quantity: str = "worst"
    ) -> Array:
        """The sine of the worst angle in each fit. To refuse only some draws is to miss on them."""
        results = self.fit_twin(twin, [model], [n], count)
        records = results.records.values()
        if {record.kind if record.failure else None for record in records} == {None, REFUSAL}:
            return np.array([(record.values or MISSED)[quantity] for record in records])
        return values_of(results, quantity, model, TWINS[twin].wording)[:, 0]


def after_pilot_fits(look: EstimatorLook, may_shrink: bool) -> EstimatorLook:
    """Try the estimator once, and if `may_shrink`, stop at the N at which its fits become slow."""
    pilot, models = replace(look, profile="quick"), look.monotone(2)
    n = first = min(500, look.largest_n)
    try:
        while True:
            runs = [pilot.fit_twin("plain", [model], [n], 2) for model in models]
            halted = [any(record.halted for record in run.records.values()) for run in runs]
            if n == first and all(halted):
                runs[0].values("error")  # raises its traceback: every other fit would hang too
            if not may_shrink or n >= look.largest_n:
                return look
            if any(halted) and n > first:  # the check of the rate meets it again, and reports it
                return replace(look, largest_n=max(n, DECISIVE_N))
            models = [model for model, hung in zip(models, halted, strict=True) if not hung]
            # The lesser of two times, since a worker's first fit pays for imports.
            seconds = max(min(record.seconds for record in run.records.values()) for run in runs)
            if seconds > (SLOW if n >= DECISIVE_N else look.timeout / 5):
                return replace(look, largest_n=n, is_slow=True)
            n *= 4 if seconds < SLOW / 16 else 2  # so that a quadratic time cannot leap the limit
            if n >= look.largest_n:
                return look
    except (OutOfTimeError, ReplicateFailedError) as error:
        return replace(look, stopped_by=error)


@dataclass(frozen=True)
class Survey:
    """By family: the sines of the worst angle, or why there are none."""

    sines: dict[str, Array]
    failures: dict[str, ReplicateFailedError]
    refusals: dict[str, ReplicateFailedError]


def survey(
    look: EstimatorLook, n: int, twin: str = "plain", least_d: int = 1, count: int = REPLICATES
) -> Survey:
    """Fit every family. A failure on one costs no other its own."""
    found, models = Survey({}, {}, {}), [model for model in look.families if model.d >= least_d]
    look.with_effort(1).fit_twin(twin, models, [n], count)  # all at once keep the workers busier
    for model in models:
        try:
            found.sines[model.name] = look.sines(twin, model, n, count)
        except RefusalError as refusal:
            found.refusals[model.name] = refusal.failure
        except ReplicateFailedError as failure:
            found.failures[model.name] = failure
    return found


def solved_families(look: EstimatorLook) -> tuple[list[Model], int]:
    """The families that it solves, best first, and the size at which it does."""
    for is_retry in (False, True):
        n = look.retry_n() if is_retry else look.map_n
        found = survey(look.with_effort(1), n)
        ranked = sorted(found.sines, key=lambda name: typical(found.sines[name]).value)
        if solved := [FAMILIES[name] for name in ranked if is_solved(found.sines[name])]:
            return solved, n
        if not ranked:
            raise next(iter((found.failures | found.refusals).values()))
    raise NotApplicableError("It solves no family, so there is nothing to hold it to.")


def best_families(look: EstimatorLook) -> list[Model]:
    """For each d, the family with the least error, against which a fault stands out most."""
    return list({model.d: model for model in reversed(solved_families(look)[0])}.values())[::-1]


def affordable_families(look: EstimatorLook) -> list[Model]:
    """For a check that takes many fits: those, or for a slow estimator the one of least d."""
    models = best_families(look)
    return [min(models, key=lambda model: model.d)] if look.is_slow else models


def clear_size(look: EstimatorLook, model: Model) -> int:
    """A small N at which the typical sine on a solved family is at most about 0.1."""
    n = solved_families(look)[1]
    needed = n * (typical(look.with_effort(1).sines("plain", model, n)).value / 0.1) ** 2
    return min(500 * 2 ** max(math.ceil(math.log2(needed / 500)), 0), look.largest_n)
