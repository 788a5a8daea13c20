"""What the views share."""

import platform
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.metadata import version
from typing import Any

from simulations import Runner, Study
from simulations.user.estimators import Estimator
from theory import Report, Result
from theory.evidence import Plot, Summary, Table

LIBRARIES = ("rcls", "numpy", "scipy", "scikit-learn", "statsmodels")
OnResult = Callable[[Result], None]


@dataclass(frozen=True)
class Section:
    """A summary with its heading and text."""

    summary: Summary
    title: str
    text: str
    headline: str = ""  # with one, the report opens on this section
    is_filed: bool = False  # its tables are saved as files, and not shown


def section(summary: Summary, title: str, text: str, *notes: str) -> Section:
    """Caption a summary, and put a note under each of its first tables."""
    noted = [replace(table, note=note) for table, note in zip(summary.tables, notes, strict=False)]
    return Section(replace(summary, tables=[*noted, *summary.tables[len(noted) :]]), title, text)


def captioned(
    id: str,
    title: str,
    text: str = "",
    tables: Sequence[Table] = (),
    plots: Sequence[Plot] = (),
    **placing: Any,
) -> Summary:
    """A summary that a view has made itself, and so comes with its words."""
    return Summary(id, tables, plots, {"title": title, "text": text, **placing})


def _own_caption(summary: Summary) -> Section:
    facts = summary.facts
    words = facts.get("title", summary.id), facts.get("text", ""), facts.get("headline", "")
    return Section(summary, *words, is_filed=facts.get("is_filed", False))


@dataclass(frozen=True)
class Plan:
    """The work of one command.

    `fixed` holds what may not change on resuming. `steps` counts the results to come, and
    `largest` is a study whose memory is checked beforehand.
    """

    run: Callable[[Runner, OnResult], Report]
    describe: Callable[[Summary], Section] = _own_caption
    fixed: dict[str, Any] = field(default_factory=dict)
    steps: int = 0
    largest: Study | None = None
    print_options: dict[str, Any] | None = None  # the width and style, if its output is for print
    methods: Sequence[Estimator] = ()  # to be stated on the page, unless its own text does that
    is_catalogue: bool = False  # its results are our own claims, which have places
    lessons: Callable[[Report], list[dict[str, Any]]] | None = None  # what was learned


def code_of(estimators: Sequence[Estimator]) -> dict[str, Any]:
    """The hashes of the estimators' files, which may not change on resuming."""
    return {f"code of the estimator {e.name}": e.code.file_hashes for e in estimators}


def software_of(runner: Runner) -> dict[str, str]:
    """The versions of ours, and of what the users' code imports, in Python or R."""
    theirs = (code.versions() for code in runner.codes.values())
    return versions() | {name: number for one in theirs for name, number in one.items()}


@cache
def versions() -> dict[str, str]:
    """The versions that the numbers depend on."""
    return {"python": platform.python_version(), **{name: version(name) for name in LIBRARIES}}
