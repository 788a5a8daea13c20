"""What a run of the catalogue has shown, in five sentences."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from theory import Report


@dataclass(frozen=True)
class Lesson:
    """A sentence that stands only if all its claims do. The first gives its number and figure.

    The number is the least of the findings whose names begin with `key`, or else the deciding one.
    """

    topic: str
    sentence: str
    claims: Sequence[str]
    caption: str
    key: str = ""


LESSONS = [
    Lesson(
        "Proposition 3",
        "The slope on every slice lies in the index space.",
        ["rcls.proposition-3.population", "rcls.proposition-3.exact", "rcls.proposition-3.sampled"],
        "the largest sine between a slope and that space",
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
    ),
    Lesson(
        "The rates",
        "The error of RCLS falls as 1/√N, on random models too.",
        [
            "rcls.rate.corollary-8.in-n",
            "rcls.rate.theorem-6.in-n",
            "rcls.rate.theorem-7.in-n",
            "rcls.rate.tight",
        ],
        "the slope of log error in log N",
        "the log-log slope",
    ),
    Lesson(
        "The proxy",
        "It follows the error as J varies, but on the paper's links it is loose.",
        ["rcls.proxy.tracks-error", "rcls.proxy.bounded", "rcls.proxy.tightness"],
        "its least correlation with the error, on five smooth links",
        "the correlation",
    ),
    Lesson(
        "The regression bounds",
        "RCLS and then kNN or polynomials attain the minimax rate.",
        [
            "rcls.knn.end-to-end",
            "rcls.piecewise-polynomial.end-to-end",
            "rcls.knn.joint",
            "rcls.piecewise-polynomial.joint",
        ],
        "the slope of kNN's log squared error; the bound has -1/3",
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
        outcome = results[lesson.claims[0]].outcome
        named = [j for j in outcome.findings if j.finding.quantity.startswith(lesson.key)]
        value = min(j.finding.estimate.value for j in (named if lesson.key else [outcome.deciding]))
        found.append(
            entry | {"sentence": lesson.sentence, "caption": lesson.caption, "value": value}
        )
    return found
