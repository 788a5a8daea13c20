"""Reading a run of format 1, whose results.json lacks the plots, the titles and the claims' text.

Its figures stay as they were drawn. The text is read from its page, which `rcls report` keeps.
"""

import html
import re
from pathlib import Path
from typing import Any

from reports.document import Document
from reports.views.rates import with_defaults
from theory.checking import matches
from theory.claims import CLAIMS

OLD_PAGE = "index-format-1.html"
TABLE_NAMES = {
    "rates": ["rates", "slopes"],
    "prediction": ["comparison"],
    "directions": ["directions", "spectrum"],
    "kdr-tables": ["kdr-tables", "kdr-untuned"],
    **{id: [id] for id in ("map", "figure-3", "figure-3-honest", "table-2")},
}
RENAMED = {
    "kdr.theorem-6.printed": "kdr.proposition-7.printed",
    "rcls.lemma-18.sharp": "rcls.lemma-18",
    "rcls.lemma-5.equation-10.sharp": "rcls.lemma-5.equation-10",
    **{
        f"rcls.rate.{old}.in-d": "rcls.rate.in-d"
        for old in ("theorem-6", "theorem-7", "corollary-8")
    },
}


def current_arguments(command: str, arguments: dict[str, Any]) -> dict[str, Any]:
    """The arguments in a stored manifest, as the command takes them today."""
    if command == "check" and not arguments["claims"]:
        return arguments | {"patterns": _current_patterns(arguments["patterns"] or [])}
    if command == "rates" and "model" in arguments:
        sizes = [arguments["sizes"]] if arguments["sizes"] else None
        return with_defaults({"models": [arguments.pop("model")], **arguments, "sizes": sizes})
    return arguments


def _current_patterns(patterns: list[str]) -> list[str]:
    kept = [p for p in patterns if any(matches(claim.id, p) for claim in CLAIMS)]
    return kept + [new for old, new in RENAMED.items() if any(matches(old, p) for p in patterns)]


def from_format_1(document: Document, folder: Path) -> Document:
    """Fill in what format 2 adds."""
    pages = [path for name in (OLD_PAGE, "index.html") if (path := folder / name).is_file()]
    page = pages[0].read_text("utf-8") if pages else ""
    document["title"] = _first(r"<title>(.*?)</title>", page) or f"rcls {document['command']}"
    document["budget"] = 0.001
    document["failures"] = sum(
        bool(re.search(r"\(root seed \d|The first was", w)) for w in document["warnings"]
    )
    for exhibit in document["exhibits"]:
        _complete(exhibit, TABLE_NAMES.get(exhibit["id"], []))
    bodies = re.findall(r'<section id="(.*?)">(.*?)</section>', page, re.S)
    sections = {html.unescape(id): body for id, body in bodies}
    for result in document["results"]:
        body = sections.get(result["id"], "")
        _complete(result["evidence"], [])
        result["claim"] = _claim(body) if result["control"] and body else None
        if result["control"]:
            _complete(result["control"], [])
            result["control"]["description"] = _first(r"<h3>Control.*?<p>(.*?)</p>", body)
    return document


def _complete(part: Document, names: list[str]) -> None:
    part["plots"] = []
    for position, table in enumerate(part["tables"]):
        table["name"] = names[position] if position < len(names) else ""


def _claim(body: str) -> dict[str, Any]:
    lines = re.findall(r'"formula">(?:<img src=".*?" alt="(.*?)">|<code>(.*?)</code>)', body, re.S)
    heads = {"assumptions": "Assumptions", "experiment": "Experiment", "remark": "What follows"}
    return {
        "unchecked": "",
        "covers": [_first(r"</code> · (.*?)</p>", body)],
        "statement": [html.unescape(image or code) for image, code in lines],
        **{
            key: _first(rf"<strong>{head}.</strong> (.*?)</p>", body) for key, head in heads.items()
        },
    }


def _first(pattern: str, text: str) -> str:
    found = re.search(pattern, text, re.S)
    return html.unescape(found[1]) if found else ""
