"""The verdict rule, and the sequential looks at an experiment that lead to a verdict."""

import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np

from simulations.journal import RefusedError
from simulations.models import Source
from simulations.runner import OutOfTimeError, Runner
from simulations.study import Method, ReplicateFailedError, Results, Study, generator
from theory.evidence import Evidence, Finding, Region

ERROR_BUDGET = 0.001  # the chance that any interval of a whole run misses its quantity
LOOKS = (1, 2, 4, 8)  # multiples of an experiment's first number of replicates


class Verdict(StrEnum):
    """The outcome of a check."""

    HOLDS = "holds"
    VIOLATED = "violated"
    INCONCLUSIVE = "inconclusive"
    NOT_APPLICABLE = "not_applicable"
    ERROR = "error"


class NotApplicableError(Exception):
    """Raised by an experiment whose assumption is not met. The message says which."""


class UndecidableError(Exception):
    """Raised by an experiment that the user's limits leave without the power to decide."""


@dataclass(frozen=True)
class Look:
    """What an experiment works with: the runner, and how much effort to spend."""

    runner: Runner
    profile: str = "quick"
    effort: int = 1

    def __post_init__(self) -> None:
        if self.profile not in ("quick", "paper"):
            raise ValueError(f"profile must be 'quick' or 'paper', not {self.profile!r}.")

    @property
    def paper(self) -> bool:
        """Whether the paper's sizes are wanted."""
        return self.profile == "paper"

    def simulate(
        self,
        name: str,
        models: Sequence[Source],
        sizes: Sequence[int],
        replicates: int,
        methods: Mapping[str, Method],
        paper_replicates: int | None = None,
    ) -> Results:
        """Run a study with `replicates` at the first look, and more at later ones."""
        first = (paper_replicates or 4 * replicates) if self.paper else replicates
        return self.runner.run(Study(name, models, sizes, first * self.effort, methods))

    def rng(self, name: str) -> np.random.Generator:
        """A stream of the run's seed, for searches that need no runner."""
        return generator(self.runner.seed, name)


Experiment = Callable[[Look], Evidence]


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
    failed_cell: str = ""
    alpha: float | None = None  # of each interval
    looks: int = 0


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
    order = [Verdict.ERROR, Verdict.VIOLATED, Verdict.INCONCLUSIVE, Verdict.HOLDS]
    worst = min(judged, key=lambda one: order.index(one.verdict))
    message = f"{worst.finding.quantity} is NaN." if worst.verdict is Verdict.ERROR else ""
    return Outcome(worst.verdict, judged, evidence, message, alpha=alpha)


def decide(experiment: Experiment, look: Look, alpha: float) -> Outcome:
    """Double the replicates until the rule decides, spending an equal share of `alpha` a look."""
    outcome = Outcome(Verdict.INCONCLUSIVE)
    try:
        for count, effort in enumerate(LOOKS, start=1):
            evidence = experiment(replace(look, effort=effort))
            outcome = replace(judge(evidence, alpha / len(LOOKS)), looks=count)
            if outcome.verdict is not Verdict.INCONCLUSIVE:
                return outcome
        return replace(outcome, message="The interval still straddles the edge of the region.")
    except RefusedError:
        raise
    except NotApplicableError as reason:
        return Outcome(Verdict.NOT_APPLICABLE, message=str(reason))
    except UndecidableError as reason:
        return replace(outcome, message=str(reason))
    except OutOfTimeError:
        return replace(outcome, message="The time limit came before a decision.")
    except Exception as error:
        return failure(error, look.runner.seed)


def failure(error: Exception, seed: int) -> Outcome:
    """The outcome for the exception that is being handled."""
    if isinstance(error, ReplicateFailedError):
        message, where = f"{error} (root seed {seed})", str(error.cell)
        return Outcome(
            Verdict.ERROR, message=message, traceback=error.record.failure, failed_cell=where
        )
    message = f"{type(error).__name__}: {error} (root seed {seed})"
    return Outcome(Verdict.ERROR, message=message, traceback=traceback.format_exc())
