"""The verdict rule, and the sequential looks at an experiment that lead to a verdict."""

import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace
from enum import StrEnum
from itertools import product
from typing import Any, Self

import numpy as np

from simulations.execution.journal import RefusedError
from simulations.execution.runner import OutOfTimeError, Runner
from simulations.models.model import Scenario
from simulations.study import Cell, Method, ReplicateFailedError, Results, Study, generator
from theory.evidence import Evidence, Finding, Region

ERROR_BUDGET = 0.001  # the chance that any interval of a whole run misses its quantity
LOOKS = (1, 2, 4, 8)  # multiples of an experiment's first number of replicates
Place = tuple[str | None, int | None]  # the label of a model, and N


class Verdict(StrEnum):
    """The outcome of a check."""

    HOLDS = "holds"
    VIOLATED = "violated"
    INCONCLUSIVE = "inconclusive"
    NOT_APPLICABLE = "not_applicable"
    ERROR = "error"


SEVERITY = [Verdict.ERROR, Verdict.VIOLATED, Verdict.INCONCLUSIVE, Verdict.HOLDS]


class NotApplicableError(Exception):
    """Raised by an experiment whose assumption is not met. The message says which."""

    is_refusal = False  # the estimator declines the data


class UndecidableError(Exception):
    """Raised by an experiment that the user's limits leave without the power to decide."""


@dataclass(frozen=True)
class Look:
    """What an experiment works with: the runner, and how much effort to spend."""

    runner: Runner
    profile: str = "quick"
    effort: int = 1
    deadline: float = np.inf  # the reading of `time.monotonic` after which no fit starts
    alpha: float = ERROR_BUDGET  # what the intervals of this look may spend together
    # The effort that `simulate` spends at each model and N, where None stands for any.
    efforts: Mapping[Place, int] = field(default_factory=dict)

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
        models: Sequence[Scenario],
        sizes: Sequence[int],
        replicates: int,
        methods: Mapping[str, Method],
        paper_replicates: int | None = None,
    ) -> Results:
        """Run a study with `replicates` at the first look, and more at later ones.

        It grows only while a finding is open at one of its models and sizes, or at none in
        particular.
        """
        first = (paper_replicates or 4 * replicates) if self.paper else replicates
        places = product([None, *(model.label for model in models)], [None, *sizes])
        effort = (
            max(self.efforts.get(place, 1) for place in places) if self.efforts else self.effort
        )
        study = Study(name, models, sizes, first * effort, methods, deadline=self.deadline)
        return self.runner.run(study)

    def with_effort(self, effort: int) -> Self:
        """A look that stays at this effort, however long the verdict is open."""
        return replace(self, effort=effort, efforts={})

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
    efforts: dict[Place, int] = {}
    open_places: list[Place] = [(None, None)]
    try:
        for count, effort in enumerate(looks, start=1):
            efforts |= dict.fromkeys(open_places, effort)
            now = replace(look, effort=effort, efforts=dict(efforts), alpha=alpha / len(looks))
            outcome = replace(judge(experiment(now), now.alpha), looks=count)
            if outcome.verdict is not Verdict.INCONCLUSIVE:
                return outcome
            wheres = (j.finding.where for j in outcome.findings if j.verdict is not Verdict.HOLDS)
            open_places = [(where.get("model"), where.get("N")) for where in wheres]
        return replace(outcome, message=_what_would_decide(outcome.deciding))
    except RefusedError:
        raise
    except NotApplicableError as reason:
        return Outcome(Verdict.NOT_APPLICABLE, message=str(reason), is_refusal=reason.is_refusal)
    except UndecidableError as reason:
        return replace(outcome, message=str(reason))
    except OutOfTimeError:
        return replace(outcome, message="The time limit came before a decision.")
    except ReplicateFailedError as error:
        message, trace = f"{error} (root seed {look.runner.seed})", error.record.failure
        return Outcome(Verdict.ERROR, message=message, traceback=trace, failed_cell=error.cell)
    except Exception as error:
        message = f"{type(error).__name__}: {error} (root seed {look.runner.seed})"
        return Outcome(Verdict.ERROR, message=message, traceback=traceback.format_exc())
