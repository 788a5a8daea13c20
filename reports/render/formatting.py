"""Numbers, regions, findings and table cells of results.json as text."""

import math
from collections import Counter
from typing import Any

from reports.document import Document
from theory.claim import exit_status
from theory.verdicts import SKIPPED, room

FORMULA_MARKS = "\u2062\u2063"  # two invisible characters


def number(value: float, digits: int = 3) -> str:
    """A value to a few significant digits, with no exponent for large everyday sizes."""
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    return f"{value:,.0f}" if 10**digits - 0.5 <= abs(value) < 1e9 else f"{value + 0.0:.{digits}g}"


def cell(value: Any) -> str:
    """A table entry. An estimate has its Monte Carlo standard error in brackets."""
    if isinstance(value, dict) and "decimals" in value:
        return " ".join(score(value)).strip()
    if isinstance(value, dict) and "interval" in value:
        return " ".join(judged(value))
    if isinstance(value, dict):
        error = f" ({number(value['standard_error'], 2)})" if value["standard_error"] else ""
        return cell(value["value"]) + error
    if isinstance(value, int):
        return f"{value:,}"
    return number(value) if isinstance(value, float) else "" if value is None else str(value)


def score(value: Document) -> tuple[str, str]:
    """A mean with fixed decimals, marked if fits failed, and its standard error in brackets."""
    if value["value"] is None:
        return "none" if value.get("is_missing") else "failed", ""
    mean, error = (f"{value[key]:.{value['decimals']}f}" for key in ("value", "standard_error"))
    return mean + ("†" if value["failed"] else ""), f"({error})"


def judged(value: Document) -> list[str]:
    """A value with its interval, and then the words on it. Either may be missing."""
    numbers = ""
    if value["value"] is not None:
        numbers = "{} [{}, {}]".format(*map(signed, [value["value"], *value["interval"]]))
    return list(filter(None, [numbers, value["words"]]))


def signed(value: float | None) -> str:
    """To two decimals, with a minus sign that is no hyphen. Beyond 1,000 there is no limit."""
    return "∞" if value is None or value > 1000 else f"{value:z.2f}".replace("-", "−")


def is_best(value: Any) -> bool:
    """Whether a table entry is to be bold."""
    return isinstance(value, dict) and value.get("is_best", False)


def prose(text: str) -> str:
    """A text without the marks around its formulas."""
    return text.translate(dict.fromkeys(map(ord, FORMULA_MARKS)))


def _ends(pair: list[float | None]) -> tuple[float, float]:
    return -math.inf if pair[0] is None else pair[0], math.inf if pair[1] is None else pair[1]


def region(finding: Document) -> str:
    """The region of a finding, in signs."""
    low, high = _ends(finding["region"])
    if low == -math.inf:
        return f"≤ {number(high, 4)}"
    return f"≥ {number(low, 4)}" if high == math.inf else f"{number(low, 4)} to {number(high, 4)}"


def measured(finding: Document) -> str:
    """The value of a finding."""
    if finding["value"] is None:
        is_low = finding["verdict"] == "violated" and finding["region"][1] is None
        return "NaN" if finding["verdict"] == "error" else "-∞" if is_low else "∞"
    return number(finding["value"], 4)


def interval(finding: Document) -> str:
    """The interval of a finding, or nothing where no chance or quadrature is involved."""
    low, high = _ends(finding["interval"])
    return "" if low == high or finding["value"] is None else f"[{number(low)}, {number(high)}]"


def _in_words(finding: Document) -> str:
    low, high = _ends(finding["region"])
    if low == -math.inf:
        return f"at most {number(high, 4)}"
    if high == math.inf:
        return f"at least {number(low, 4)}"
    return f"between {number(low, 4)} and {number(high, 4)}"


def headline(result: Document) -> str:
    """A sentence on the worst finding of a result: if all hold, the one nearest to its edge."""
    if not result["evidence"]["findings"]:
        return result["message"]
    finding = min(
        result["evidence"]["findings"],
        key=lambda one: room(one["verdict"], _ends(one["interval"]), _ends(one["region"])),
    )
    sentence = f"The run gives {measured(finding)} for {finding['quantity']}"
    if interval(finding):
        sentence += ", with an interval of {} to {}".format(
            *map(number, _ends(finding["interval"]))
        )
    if count := finding.get("replicates"):
        sentence += f" from {count:,} replicates"
    return f"{sentence}. To hold, it must be {_in_words(finding)}."


def explanation(result: Document) -> str:
    """Of a surprise. A message that comes with code to reproduce it has the numbers already."""
    has_more = result["evidence"]["findings"] and not result["reproduce"]
    return f"{result['message']} {headline(result) if has_more else ''}".strip()


def control_label(result: Document) -> str:
    """What the control did, in the light of what it is for."""
    verdict = result["control"]["verdict"]
    if {verdict, result["expected"]} == {"holds", "violated"}:
        return "fails as it should" if verdict == "violated" else "holds as it should"
    words = {"holds": "does not fail", "violated": "does not hold", "error": "ends in an error"}
    return words.get(verdict, f"is {verdict.replace('_', ' ')}")


def is_erratum(result: Document) -> bool:
    """Whether it shows a statement of a source to be false as printed."""
    is_false = result["verdict"] == result["expected"] == "violated"
    return is_false and result["id"].endswith(".printed")


def sections(document: Document) -> dict[tuple[str, ...], list[Document]]:
    """The results by source and section. Without those, they are one group."""
    groups: dict[tuple[str, ...], list[Document]] = {}
    for result in document["results"]:
        groups.setdefault(tuple(result.get("place", ())), []).append(result)
    return groups


def is_surprise(result: Document) -> bool:
    """Whether a check was made, and has not the verdict that was expected."""
    return result["verdict"] not in (result["expected"], *SKIPPED)


def verdict_label(result: Document) -> str:
    """The verdict, marked where a violation is the expected one."""
    expected = result["verdict"] == result["expected"] == "violated"
    return "violated (expected)" if expected else result["verdict"].replace("_", " ")


def status(document: Document) -> int:
    """The exit status of a run."""
    surprises = {result["verdict"] for result in document["results"] if is_surprise(result)}
    return exit_status(surprises, document["failures"])


def opening(document: Document) -> list[Document]:
    """The exhibits that come before the verdicts."""
    return [exhibit for exhibit in document["exhibits"] if exhibit.get("headline")]


def shown(document: Document) -> list[Document]:
    """The exhibits, less those that are only saved as files."""
    return [exhibit for exhibit in document["exhibits"] if not exhibit.get("is_filed")]


def tally(document: Document) -> str:
    """How many results have each verdict."""
    counts = Counter(map(verdict_label, document["results"]))
    counts = Counter({"hold" if (k, n > 1) == ("holds", True) else k: n for k, n in counts.items()})
    parts = ", ".join(f"{count} {label}" for label, count in counts.most_common())
    # To meet every check says nothing of how good an estimator is.
    all_well = "No check is violated." if opening(document) else "All as expected."
    endings = {0: all_well, 3: "No fault was found, but not all is decided."}
    return f"{parts}. {endings.get(status(document), 'Not all is as expected.')}"


def has_scores(table: Document) -> bool:
    """Whether a table has methods as its columns, after a model and N."""
    return isinstance(last := table["rows"][0][-1], dict) and "decimals" in last
