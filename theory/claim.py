"""Checks and claims, the one evaluator of them all, and their results."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from theory.evidence import Summary
from theory.typesetting import require_typesettable
from theory.verdicts import ERROR_BUDGET, LOOKS, Experiment, Look, Outcome, Verdict, decide


@dataclass(frozen=True)
class Control:
    """The same check with a broken assumption, estimator or constant. It must fail."""

    description: str
    run: Experiment


@dataclass(frozen=True)
class Check:
    """A question that an experiment decides: a claim, a check of `verify`, or a paper's remark."""

    id: str
    title: str
    run: Experiment
    control: Control | None = None
    expected: Verdict = Verdict.HOLDS
    looks: Sequence[int] = field(default=LOOKS, kw_only=True)

    def explain(self, outcome: Outcome, look: Look) -> tuple[str, str]:
        """A message about an outcome, and code that reproduces it."""
        broken = [j.finding.where for j in outcome.findings if j.verdict is Verdict.VIOLATED]
        models = [
            f"It fails on {where['definition']}." for where in broken if "definition" in where
        ]
        return " ".join([outcome.message, *dict.fromkeys(models)]).strip(), ""


@dataclass(frozen=True)
class Statement:
    """What a source says, and how that is put to the test."""

    id: str
    title: str
    covers: Sequence[str]
    statement: Sequence[str]
    assumptions: str
    experiment: str


@dataclass(frozen=True)
class Claim(Check, Statement):
    """A statement, with the experiment that tests it.

    Parameters
    ----------
    id : str
        Dotted, such as ``"rcls.knn.in-n"``.
    title : str
    covers : sequence of str
        The numbered statements of the source that it checks.
    statement : sequence of str
        Lines of mathematics, in matplotlib's subset of TeX, without dollar signs. One that
        cannot be typeset is a ValueError.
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
    unchecked : str, optional
        What the source says beyond the experiment.
    """

    control: Control = field()  # required here
    remark: str = ""
    unchecked: str = ""

    def __post_init__(self) -> None:
        for name in ("statement", "covers"):
            if isinstance(text := getattr(self, name), str):
                object.__setattr__(self, name, [text])
        for line in self.statement:
            require_typesettable(line, self.id)


@dataclass(frozen=True)
class Result:
    """The verdict on one check, with all that led to it."""

    check: Check
    verdict: Verdict
    outcome: Outcome
    control: Outcome | None = None
    message: str = ""
    reproduce: str = ""

    @property
    def id(self) -> str:
        """That of the check."""
        return self.check.id

    @property
    def expected(self) -> Verdict:
        """The verdict that would be no surprise."""
        return Verdict(self.check.expected)

    @property
    def as_expected(self) -> bool:
        """Whether the verdict is the expected one, or the check does not apply."""
        return self.verdict in (self.expected, Verdict.NOT_APPLICABLE)


@dataclass(frozen=True)
class Report:
    """Results in order. Iterate over it, or index it by id."""

    title: str
    seed: int
    results: Sequence[Result] = ()
    summaries: Sequence[Summary] = ()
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
        return exit_status({r.verdict for r in self if not r.as_expected}, self.failures)

    @property
    def ok(self) -> bool:
        """Whether every verdict is as expected."""
        return self.exit_status == 0


def exit_status(surprises: set[Verdict], failures: int) -> int:
    """The status for the verdicts that were not expected, and a number of failed replicates."""
    if failures or surprises - {Verdict.INCONCLUSIVE}:
        return 1
    return 3 if surprises else 0


def evaluate(check: Check, look: Look, among: int) -> Result:
    """Decide one of `among` checks that share the error budget.

    Half of its share goes to its control, and an expected verdict counts only if that differs.
    """
    alpha = ERROR_BUDGET / among / 2
    outcome = decide(check.run, look, alpha, check.looks)
    control = decide(check.control.run, look, alpha, check.looks) if check.control else None
    verdict, (message, code) = outcome.verdict, check.explain(outcome, look)
    opposite = Verdict.VIOLATED if check.expected == Verdict.HOLDS else Verdict.HOLDS
    if control and verdict == check.expected and control.verdict != opposite:
        verdict = Verdict.ERROR if control.verdict is Verdict.ERROR else Verdict.INCONCLUSIVE
        message = (
            f"The control came out {control.verdict}, not {opposite}, so this check has not "
            f"shown that it can tell the two apart. {control.message}"
        ).strip()
    return Result(check, verdict, outcome, control, message, code)
