"""What a run of the catalogue has shown, in five sentences."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from theory import Report, Result, Verdict
from theory.verdicts import Judged, Outcome


def _first(outcome: Outcome) -> Judged:
    return outcome.findings[0]


def _least(outcome: Outcome) -> Judged:
    return min(outcome.findings, key=attrgetter("finding.estimate.value"))


@dataclass(frozen=True)
class Lesson:
    """A sentence that stands only if all its claims do. The first gives its number and figure.

    `on_others` has the claims that a user's estimator can meet, each with what it is about.
    """

    topic: str
    sentence: str
    claims: Sequence[str]
    caption: str
    on_others: dict[str, str]
    key: Callable[[Outcome], Judged] = attrgetter("deciding")
    proviso: str = ""  # to the verdicts on a user's estimator


LESSONS = [
    Lesson(
        "Proposition 3",
        "On every model tried, each slice's slope lies in the index space.",
        ["rcls.proposition-3.population", "rcls.proposition-3.exact", "rcls.proposition-3.sampled"],
        "the largest sine between a slope and that space",
        {
            "rcls.proposition-3.exhaustive": "its matrix",
            "rcls.proposition-3.exact": "its slopes",
            "rcls.proposition-3.sampled": "the rate of its slopes",
        },
    ),
    Lesson(
        "The perturbation bounds",
        "No search broke Weyl's or Davis–Kahan's bound.",
        [
            "rcls.davis-kahan.fits",
            "rcls.davis-kahan.first",
            "rcls.davis-kahan.second",
            "rcls.weyl.matrices",
            "rcls.weyl.fits",
        ],
        "the largest ratio of error to bound, in real fits",
        {
            "rcls.davis-kahan.fits": "Davis–Kahan against its own limit",
            "rcls.weyl.fits": "Weyl against its own limit",
        },
    ),
    Lesson(
        "The rates",
        "On random models with a clear gap, the error falls at least as 1/√N, to within a fifth of "
        "that slope.",
        [
            "rcls.rate.corollary-8.in-n",
            "rcls.rate.theorem-6.in-n",
            "rcls.rate.theorem-7.in-n",
            "rcls.rate.tight",
        ],
        "the slope of log error in log N",
        {
            "rcls.rate.corollary-8.in-n": "random models on average",
            "rcls.rate.smooth-links": "the paper's links",
            "rcls.rate.correlated": "correlated columns",
            "rcls.rate.in-d": "growing D",
            "rcls.rate.theorem-6.in-n": "Theorem 6",
            "rcls.rate.theorem-7.in-n": "Theorem 7",
        },
        _first,
        "A small bias can hide at these sizes, and nothing is said of models that it misses.",
    ),
    Lesson(
        "The proxy",
        "With thin slices left out, it follows the error in J, once rescaled.",
        ["rcls.proxy.tracks-error", "rcls.proxy.bounded", "rcls.proxy.tightness"],
        "its least correlation with the error, on five smooth links",
        {
            "rcls.proxy.tracks-error": "following the error",
            "rcls.proxy.chooses-j": "choosing J",
            "rcls.proxy.bounded": "bounding the error",
        },
        _least,
    ),
    Lesson(
        "The regression bounds",
        "On the links tried, the MSE falls as fast as (22) and (23) ask, or within a fifth of "
        "that slope, also after RCLS.",
        [
            "rcls.knn.end-to-end",
            "rcls.piecewise-polynomial.end-to-end",
            "rcls.knn.joint",
            "rcls.piecewise-polynomial.joint",
        ],
        "kNN's slope in N after RCLS, which has not settled; the bound has -1/3",
        {
            "rcls.knn.end-to-end": "the rate of kNN after it",
            "rcls.piecewise-polynomial.end-to-end": "the rate of polynomials after it",
        },
    ),
]


def lessons_of(report: Report) -> list[dict[str, Any]]:
    """Those whose claims were all run."""
    results = {result.id: result for result in report}
    found: list[dict[str, Any]] = []
    for lesson in (one for one in LESSONS if results.keys() >= set(one.claims)):
        entry = {"topic": lesson.topic, "claims": lesson.claims, "caption": "", "value": None}
        if open_ones := [id for id in lesson.claims if results[id].verdict != results[id].expected]:
            found.append(entry | {"sentence": f"Not confirmed: see {open_ones[0]}."})
            continue
        value = lesson.key(results[lesson.claims[0]].outcome).finding.estimate.value
        found.append(
            entry | {"sentence": lesson.sentence, "caption": lesson.caption, "value": value}
        )
    return found


def lessons_on_an_estimator(report: Report) -> list[dict[str, Any]]:
    """For each topic, which verdict it had on what. The worst gives the figure."""
    results, found = {result.id: result for result in report}, []
    for lesson in (one for one in LESSONS if results.keys() >= one.on_others.keys()):
        ranked = sorted(map(results.__getitem__, lesson.on_others), key=_rank)
        sentences = [
            f"{opening} {', '.join(lesson.on_others[one.id] for one in alike)}."
            for verdict, opening in OPENINGS.items()
            if (alike := [one for one in ranked if one.verdict is verdict])
        ]
        sentences += [lesson.proviso] if lesson.proviso else []
        if ranked[0].verdict is Verdict.NOT_APPLICABLE:
            sentences = ["Not applicable.", *dict.fromkeys(one.message for one in ranked)]
        entry = {"topic": lesson.topic, "claims": [one.id for one in ranked]}
        found.append(entry | {"sentence": " ".join(sentences), "caption": "", "value": None})
    return found


OPENINGS = {
    Verdict.VIOLATED: "Violated for",
    Verdict.ERROR: "Ended in an error for",
    Verdict.INCONCLUSIVE: "Undecided for",
    Verdict.HOLDS: "Holds for",
    Verdict.NOT_APPLICABLE: "Not applicable to",
    Verdict.NOT_RUN: "Not run for",
}


def _rank(result: Result) -> int:
    return list(OPENINGS).index(result.verdict)
