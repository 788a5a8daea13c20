"""The verdict rule, and the sequential looks at an experiment that lead to a verdict."""

import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace
from enum import StrEnum
from typing import Any, Self

import numpy as np

from rcls.subspace import Array
from simulations.execution.journal import RefusedError
from simulations.execution.runner import OutOfTimeError, Runner
from simulations.fitter import Fitter
from simulations.models.model import Scenario
from simulations.study import Cell, Method, ReplicateFailedError, Results, Study, generator
from simulations.user.estimators import Estimator, as_estimator
from simulations.user.failures import REFUSAL
from theory.evidence import Evidence, Finding, Region

ERROR_BUDGET = 0.001  # the chance that any interval of a whole run misses its quantity
LOOKS = (1, 2, 4, 8)  # multiples of an experiment's first number of replicates
OUT_OF_TIME = "The time limit came before a decision."
Replicates = int | tuple[int, int]  # of a first look; or those of the quick and the paper profile


class Verdict(StrEnum):
    """The outcome of a check."""

    HOLDS = "holds"
    VIOLATED = "violated"
    INCONCLUSIVE = "inconclusive"
    NOT_APPLICABLE = "not_applicable"
    NOT_RUN = "not_run"
    ERROR = "error"


SEVERITY = [Verdict.ERROR, Verdict.VIOLATED, Verdict.INCONCLUSIVE, Verdict.HOLDS]
SKIPPED = (Verdict.NOT_APPLICABLE, Verdict.NOT_RUN)  # neither a pass nor a fault


class NotApplicableError(Exception):
    """Raised by an experiment whose assumption is not met. The message says which."""

    is_refusal = False  # the estimator declines the data


class NotRunError(Exception):
    """Raised by an experiment that this profile has no time to decide."""


class RefusalError(NotApplicableError):
    """The estimator declines every draw of some kind of data, with a clear error."""

    is_refusal = True

    def __init__(self, failure: ReplicateFailedError, guise: str = "") -> None:
        where = f"{failure.cell.model} {guise or f'at N = {failure.cell.n:,}'}"
        super().__init__(f"It refuses {where}, which is no wrong answer: {failure.record.cause}")
        self.failure = failure


def values_of(results: Results, quantity: str, model: Scenario, guise: str = "") -> Array:
    """As `Results.values`, but to refuse all of a model's draws of some size is no failure."""
    try:
        return results.values(quantity, model=model)
    except ReplicateFailedError as failure:
        place = failure.cell.model, failure.cell.n
        if {r.kind for c, r in results.records.items() if (c.model, c.n) == place} == {REFUSAL}:
            raise RefusalError(failure, guise) from None
        raise


class UndecidableError(Exception):
    """Raised by an experiment that the user's limits leave without the power to decide."""


@dataclass(frozen=True)
class Look:
    """What an experiment works with: the runner, the method, and how much effort to spend."""

    runner: Runner
    profile: str = "quick"
    effort: int = 1
    deadline: float = np.inf  # the reading of `time.monotonic` after which no fit starts
    alpha: float = ERROR_BUDGET  # what the intervals of this look may spend together
    # The effort to spend on each model, by its label. None stands for any.
    efforts: Mapping[str | None, int] = field(default_factory=dict)
    method: Fitter | None = None  # what a `Reading` fits, as a claim or its control has set it
    estimator: Estimator | None = None  # the user's, which takes the place of a claim's method
    single_index: bool = False  # it is meant to find one direction only
    timeout: float | None = None  # for one of its fits
    largest_n: int = 10**9
    namesakes: dict[str, list[Scenario]] = field(default_factory=dict)  # the models, by label

    def __post_init__(self) -> None:
        if self.profile not in ("quick", "paper"):
            raise ValueError(f"profile must be 'quick' or 'paper', not {self.profile!r}.")

    @property
    def paper(self) -> bool:
        """Whether the paper's sizes are wanted."""
        return self.profile == "paper"

    def count(self, replicates: Replicates, models: Sequence[Scenario]) -> int:
        """The replicates of this look. They grow only while a finding on these models is open."""
        quick, paper = replicates if isinstance(replicates, tuple) else (replicates, 4 * replicates)
        labels = [None, *(model.label for model in models)]
        effort = max(self.efforts.get(one, 1) for one in labels) if self.efforts else self.effort
        return (paper if self.paper else quick) * effort

    def simulate(
        self,
        name: str,
        models: Sequence[Scenario],
        sizes: Sequence[int],
        replicates: Replicates,
        methods: Mapping[str, Method],
    ) -> Results:
        """Run a study with `replicates` at the first look, and more at later ones."""
        return self.run(Study(name, models, sizes, self.count(replicates, models), methods))

    def run(self, study: Study) -> Results:
        """Run a study within the user's limits, and out of harm's way if it calls their code."""
        if self.estimator:
            isolated = not self.estimator.is_built_in
            study = replace(study, isolated=isolated, timeout=self.timeout, stop_on_halt=True)
        return self.runner.run(replace(study, deadline=self.deadline))

    def with_effort(self, effort: int) -> Self:
        """A look that stays at this effort, however long the verdict is open."""
        return replace(self, effort=effort, efforts={})

    def with_method(self, method: Any) -> Self:
        """A look at this method: whatever `verify` takes."""
        return replace(self, method=Fitter(as_estimator(method)))

    def rng(self, name: str) -> np.random.Generator:
        """A stream of the run's seed, for searches that need no runner."""
        return generator(self.runner.seed, name)


Experiment = Callable[[Any], Evidence]  # of a `Look`, or of a subclass


@dataclass(frozen=True)
class Judged:
    """A finding, with its interval and what the rule makes of that."""

    finding: Finding
    interval: tuple[float, float]
    verdict: Verdict


@dataclass(frozen=True)
class Outcome:
    """The end of one experiment. `failed_cell` is the replicate that replays an error."""

    verdict: Verdict
    findings: Sequence[Judged] = ()
    evidence: Evidence = field(default_factory=lambda: Evidence(()))
    message: str = ""
    traceback: str = ""
    failed_cell: Cell | None = None
    alpha: float | None = None  # of each interval
    looks: int = 0
    is_refusal: bool = False

    @property
    def deciding(self) -> Judged:
        """The finding that a summary cites."""
        return min(
            self.findings,
            key=lambda one: room(one.verdict, one.interval, astuple(one.finding.region)),
        )


def room(verdict: str, interval: Sequence[float], region: Sequence[float]) -> tuple[int, float]:
    """Orders findings: the worst verdict first, and then the least room inside the region."""
    (low, high), (floor, ceiling) = interval, region
    margin = min(low - floor, ceiling - high) / (high - low if high > low else 1e-12)
    return SEVERITY.index(Verdict(verdict)), margin


def rule(interval: tuple[float, float], region: Region) -> Verdict:
    """Holds inside the region, violated wholly outside it, inconclusive across its edge."""
    low, high = interval
    if np.isnan(low) or np.isnan(high):
        return Verdict.ERROR
    if region.low <= low and high <= region.high:
        return Verdict.HOLDS
    if high < region.low or low > region.high:
        return Verdict.VIOLATED
    return Verdict.INCONCLUSIVE


def judge(evidence: Evidence, alpha: float) -> Outcome:
    """Apply the rule to every finding, sharing `alpha` among them. The worst one decides."""
    if not evidence.findings:
        raise ValueError("The experiment measured nothing.")
    alpha /= len(evidence.findings)
    intervals = [finding.estimate.interval(alpha) for finding in evidence.findings]
    judged = [
        Judged(finding, interval, rule(interval, finding.region))
        for finding, interval in zip(evidence.findings, intervals, strict=True)
    ]
    worst = min(judged, key=lambda one: SEVERITY.index(one.verdict))
    message = f"{worst.finding.quantity} is NaN." if worst.verdict is Verdict.ERROR else ""
    return Outcome(worst.verdict, judged, evidence, message, alpha=alpha)


def _what_would_decide(open_one: Judged) -> str:
    """An interval narrows as the root of its replicates."""
    estimate, region = open_one.finding.estimate, open_one.finding.region
    message = "The interval still straddles the edge of the region."
    edge = min(region.low, region.high, key=lambda end: abs(end - estimate.value))
    reach = open_one.interval[edge > estimate.value] - estimate.value
    if not estimate.replicates or abs(edge - estimate.value) <= abs(reach) / 100:
        return message + (" The estimate lies on it." if estimate.replicates else "")
    needed = estimate.replicates * (reach / (edge - estimate.value)) ** 2
    rounded = round(needed, 1 - int(np.log10(max(needed, 1))))
    return (
        f"{message} If the estimate stayed where it is, about {rounded:,.0f} replicates would "
        f"decide, in place of {estimate.replicates:,}."
    )


def decide(
    experiment: Experiment, look: Look, alpha: float, looks: Sequence[int] = LOOKS
) -> Outcome:
    """Double the replicates until the rule decides, spending an equal share of `alpha` a look."""
    outcome = Outcome(Verdict.INCONCLUSIVE)
    efforts: dict[str | None, int] = {}
    open_models: list[str | None] = [None]
    try:
        for count, effort in enumerate(looks, start=1):
            efforts |= dict.fromkeys(open_models, effort)
            now = replace(look, effort=effort, efforts=dict(efforts), alpha=alpha / len(looks))
            outcome = replace(judge(experiment(now), now.alpha), looks=count)
            if outcome.verdict is not Verdict.INCONCLUSIVE:
                return outcome
            undecided = (j.finding for j in outcome.findings if j.verdict is not Verdict.HOLDS)
            open_models = [finding.where.get("model") for finding in undecided]
        return replace(outcome, message=_what_would_decide(outcome.deciding))
    except RefusedError:
        raise
    except NotApplicableError as reason:
        return Outcome(Verdict.NOT_APPLICABLE, message=str(reason), is_refusal=reason.is_refusal)
    except NotRunError as reason:
        return Outcome(Verdict.NOT_RUN, message=str(reason))
    except UndecidableError as reason:
        return replace(outcome, message=str(reason))
    except OutOfTimeError:
        return replace(outcome, message=OUT_OF_TIME)
    except ReplicateFailedError as error:
        message, trace = f"{error} (root seed {look.runner.seed})", error.record.failure
        return Outcome(Verdict.ERROR, message=message, traceback=trace, failed_cell=error.cell)
    except Exception as error:
        message = f"{type(error).__name__}: {error} (root seed {look.runner.seed})"
        return Outcome(Verdict.ERROR, message=message, traceback=traceback.format_exc())
