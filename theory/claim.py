"""Checks and claims, the one evaluator of them all, and their results."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from simulations import Sample
from theory.evidence import Evidence, Summary
from theory.needs import NEEDS, if_offered
from theory.typesetting import require_typesettable, trusted_formulas
from theory.verdicts import (
    ERROR_BUDGET,
    LOOKS,
    SKIPPED,
    Experiment,
    Look,
    Outcome,
    Verdict,
    decide,
)


@dataclass(frozen=True)
class Control:
    """The same check with a broken assumption, estimator or constant. It must fail."""

    description: str
    run: Experiment
    spoil: Callable[[Sample], Sample] | None = None  # before the claim's method sees a sample

    def __call__(self, look: Look) -> Evidence:
        if self.spoil and look.method:
            look = replace(look, method=replace(look.method, spoil=self.spoil))
        return self.run(look)


@dataclass(frozen=True)
class Check:
    """A question that an experiment decides: a claim, a check of `verify`, or a paper's remark."""

    id: str
    title: str
    run: Experiment
    control: Control | None = None
    expected: Verdict = Verdict.HOLDS
    looks: Sequence[int] = field(default=LOOKS, kw_only=True)
    method: Any = field(default=None, kw_only=True)

    def explain(self, outcome: Outcome, look: Look) -> tuple[str, str]:
        """A message about an outcome, and code that reproduces it."""
        where = outcome.deciding.finding.where if outcome.verdict is Verdict.VIOLATED else {}
        model = f"It fails on {where['definition']}." if "definition" in where else ""
        return f"{outcome.message} {model}".strip(), ""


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
    method : str, callable, class or instance, optional
        The estimator that the experiment reads, unless the user gives another.
    needs : sequence of str, optional
        What another estimator must offer: "basis", "slopes", "fixed slices", "matrix", "limit",
        "eigenvectors" or "proxy". With none, the claim is about its own method alone.
    on_others : mapping, optional
        Texts that replace `title`, `experiment` and so on when another estimator is given. In
        them, ``{name}`` stands for its name.
    """

    control: Control = field()  # required here
    remark: str = ""
    unchecked: str = ""
    needs: Sequence[str] = ()
    on_others: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in ("statement", "covers", "needs"):
            if isinstance(text := getattr(self, name), str):
                object.__setattr__(self, name, [text])
        for line in self.statement:
            require_typesettable(line, self.id)
        if unknown := set(self.needs) - set(NEEDS):
            raise ValueError(f"{self.id} needs {unknown.pop()!r}, which is none of {list(NEEDS)}.")

    def about(self, name: str) -> "Claim":
        """The same claim, made of the estimator of this name."""
        texts: Any = {key: text.replace("{name}", name) for key, text in self.on_others.items()}
        with trusted_formulas():  # they have been parsed
            return replace(self, run=partial(if_offered, self.needs, self.run), **texts)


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
        """Whether the verdict is the expected one, or the check was skipped."""
        return self.verdict in (self.expected, *SKIPPED)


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
    if (method := look.estimator or check.method) is not None:
        look = look.with_method(method)
    outcome, control = decide(check.run, look, alpha, check.looks), None
    if check.control and outcome.verdict not in (*SKIPPED, Verdict.ERROR):
        control = decide(check.control, look, alpha, check.looks)
    verdict, (message, code) = outcome.verdict, check.explain(outcome, look)
    opposite = Verdict.VIOLATED if check.expected == Verdict.HOLDS else Verdict.HOLDS
    if control and verdict == check.expected and control.verdict != opposite:
        verdict = Verdict.ERROR if control.verdict is Verdict.ERROR else Verdict.INCONCLUSIVE
        message = (
            f"The control came out {control.verdict}, not {opposite}, so this check has not "
            "shown that it can tell the two apart."
        ) + (f" Of the control: {control.message}" if control.message else "")
    return Result(check, verdict, outcome, control, message, code)
