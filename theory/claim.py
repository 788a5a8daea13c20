"""Claims, their results, and reports of many results."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from theory.evidence import Plot, Table
from theory.verdicts import Experiment, Look, Outcome, Verdict, decide


@dataclass(frozen=True)
class Control:
    """The same check with a broken assumption, estimator or constant. It must fail."""

    description: str
    run: Experiment


@dataclass(frozen=True)
class Claim:
    """A statement, with the experiment that tests it.

    Parameters
    ----------
    id : str
        Dotted, such as ``"rcls.knn.in-n"``.
    title : str
    covers : sequence of str
        The numbered statements of the source that it checks.
    statement : sequence of str
        Lines of mathematics, in matplotlib's subset of TeX, without dollar signs.
    assumptions, experiment : str
        Plain text for the report.
    run : callable
        Maps a `Look` to `Evidence`.
    control : Control
        Must come out violated. For a claim that is expected to be violated, it is the repaired
        statement on the same counterexample, and must hold.
    expected : Verdict, default="holds"
    remark : str, optional
        What follows from the verdict.
    """

    id: str
    title: str
    covers: Sequence[str]
    statement: Sequence[str]
    assumptions: str
    experiment: str
    run: Experiment
    control: Control
    expected: Verdict = Verdict.HOLDS
    remark: str = ""


@dataclass(frozen=True)
class Result:
    """The verdict on one claim or check, with all that led to it."""

    id: str
    title: str
    verdict: Verdict
    expected: Verdict
    outcome: Outcome
    message: str = ""
    claim: Claim | None = None
    control: Outcome | None = None
    reproduce: str = ""

    @property
    def as_expected(self) -> bool:
        """Whether the verdict is the expected one, or the check does not apply."""
        return self.verdict in (self.expected, Verdict.NOT_APPLICABLE)


@dataclass(frozen=True)
class Exhibit:
    """A part of a report that informs without a verdict."""

    id: str
    title: str
    text: str = ""
    tables: Sequence[Table] = ()
    plots: Sequence[Plot] = ()


@dataclass(frozen=True)
class Report:
    """Results in order. Iterate over it, or index it by id."""

    title: str
    seed: int
    results: Sequence[Result] = ()
    exhibits: Sequence[Exhibit] = ()
    warnings: Sequence[str] = ()
    failures: int = 0  # failed replicates that no result accounts for

    def __iter__(self) -> Iterator[Result]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def __getitem__(self, id: str) -> Result:
        return {result.id: result for result in self.results}[id]

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        lines = [f"{r.verdict:<15} {r.id}  {'' if r.as_expected else r.message}" for r in self]
        return "\n".join([self.title, *map(str.rstrip, lines)])

    @property
    def exit_status(self) -> int:
        """0 if all is as expected, 3 if something is inconclusive and nothing wrong, else 1."""
        surprises = {result.verdict for result in self if not result.as_expected}
        if self.failures or surprises - {Verdict.INCONCLUSIVE}:
            return 1
        return 3 if surprises else 0

    @property
    def ok(self) -> bool:
        """Whether every verdict is as expected."""
        return self.exit_status == 0


def evaluate(claim: Claim, look: Look, alpha: float) -> Result:
    """Run a claim and its control. An expected verdict counts only if the control differs."""
    outcome = decide(claim.run, look, alpha / 2)
    control = decide(claim.control.run, look, alpha / 2)
    verdict, message = outcome.verdict, outcome.message
    opposite = Verdict.VIOLATED if claim.expected == Verdict.HOLDS else Verdict.HOLDS
    if verdict == claim.expected and control.verdict != opposite:
        verdict = Verdict.ERROR if control.verdict is Verdict.ERROR else Verdict.INCONCLUSIVE
        message = (
            f"The control came out {control.verdict}, not {opposite}, so this check has not "
            f"shown that it can tell the two apart. {control.message}"
        ).strip()
    expected = Verdict(claim.expected)
    return Result(claim.id, claim.title, verdict, expected, outcome, message, claim, control)
