"""Tables, and a whole document, as LaTeX that needs only booktabs and graphicx."""

import re
import string
import textwrap
from collections.abc import Iterator
from itertools import groupby, takewhile
from typing import Any

from reports.document import Document
from reports.render import formatting
from reports.render.latex import latex_text
from reports.render.tables import file_name

LINE_WIDTH = 340  # points; the article class has 345
GAP, LINES = 7, 36  # points between columns, and lines in one table
MOST_KEYS = 3  # a model, a method and N
PREAMBLE = r"% Needs \usepackage{booktabs}. Monte Carlo standard errors are in brackets."


def table_latex(table: Document) -> str:
    """A study's scores as captioned floats; any other table as tabulars. Each fits the line."""
    parts = _floats(table) if formatting.has_scores(table) else _tabulars(table)
    return "\n".join([PREAMBLE, *parts, ""])


def _width(text: str) -> float:
    """An upper estimate in points, at footnote size."""
    points = {
        " .,il": 2.6,
        "()[]-": 3.4,
        "mwMW": 8.8,
        string.ascii_uppercase: 6.7,
        string.printable: 4.9,
    }
    known = (next((width for kind, width in points.items() if c in kind), None) for c in text)
    return sum(
        width or (38 if "U+" in latex_text(c) else 7.5)
        for width, c in zip(known, text, strict=True)
    )


def _lines(value: Any, width: int) -> list[str]:
    if isinstance(value, dict) and "decimals" in value:
        return list(formatting.score(value))
    if not isinstance(value, str):
        return [formatting.cell(value)]
    lines = textwrap.wrap(value.replace(" = ", "\0=\0"), width)
    return [line.replace("\0", " ") for line in lines] or [""]


def _entry(value: Any, width: int, side: str) -> str:
    if not isinstance(value, str):
        text = re.sub(r"e\+?(-?)0*(\d+)", r"\\cdot10^{\1\2}", formatting.cell(value))
        text = text.replace(",", "{,}").replace(" ", r"\ ").replace("∞", r"\infty")
        return f"${text}$" if text else ""
    lines = list(map(latex_text, _lines(value, width)))
    return lines[0] if len(lines) == 1 else rf"\shortstack[{side}]{{" + r"\\".join(lines) + "}"


def _chunks(table: Document, repeated: list[int], others: range) -> Iterator[list[int]]:
    """Deal the columns into as few even parts as fit the line."""
    widths = [
        GAP
        + max(
            _width(line)
            for value, room in [(name, 13), *((row[i], 24) for row in table["rows"])]
            for line in _lines(value, room)
        )
        for i, name in enumerate(table["header"])
    ]
    room = LINE_WIDTH - sum(widths[i] for i in repeated)
    for size in range(len(others), 0, -1):
        size = -(-len(others) // -(-len(others) // size))
        parts = [others[start : start + size] for start in range(0, len(others), size)]
        if size == 1 or all(sum(widths[i] for i in part) <= room for part in parts):
            yield from ([*repeated, *part] for part in parts)
            return


def _tabular(table: Document, columns: list[int], body: list[str]) -> str:
    sides = ["l" if isinstance(table["rows"][0][i], str) else "r" for i in columns]
    header = " & ".join(
        _entry(table["header"][i], 13, s) for i, s in zip(columns, sides, strict=True)
    )
    opening = rf"{{\footnotesize\setlength{{\tabcolsep}}{{{GAP / 2}pt}}"
    opening += rf"\begin{{tabular}}{{{''.join(sides)}}}"
    return "\n".join(
        [
            opening,
            r"\toprule",
            header + r" \\",
            r"\midrule",
            *body,
            r"\bottomrule",
            r"\end{tabular}}",
        ]
    )


def _tabulars(table: Document) -> Iterator[str]:
    """Each part repeats the leading names and sizes, which say what a row is about."""
    keys = list(takewhile(lambda value: isinstance(value, str | int), table["rows"][0][:-1]))
    repeated = list(range(min(max(len(keys), 1), MOST_KEYS, len(table["header"]) - 1)))
    for columns in _chunks(table, repeated, range(len(repeated), len(table["header"]))):
        rows = [
            " & ".join(_entry(row[i], 24, "l") for i in columns) + r" \\" for row in table["rows"]
        ]
        for start in range(0, len(rows), LINES):
            yield (
                r"\noindent"
                + _tabular(table, columns, rows[start : start + LINES])
                + r"\par\medskip"
            )


def _floats(table: Document) -> Iterator[str]:
    """Scenarios are groups of rows, and each standard error stands below its mean."""
    caption = latex_text(table["note"])
    for columns in _chunks(table, [1], range(2, len(table["header"]))):
        for start in range(0, len(table["rows"]), LINES // 3):
            body = []
            for model, rows in groupby(
                table["rows"][start : start + LINES // 3], lambda row: row[0]
            ):
                title = rf"\rlap{{\itshape {_entry(model, 56, 'l')}}}"
                body.append(rf"\addlinespace\multicolumn{{{len(columns)}}}{{l}}{{{title}}} \\")
                for row in rows:
                    means, errors = zip(*map(_score, (row[i] for i in columns[1:])), strict=True)
                    body += [
                        " & ".join([_entry(row[1], 0, "r"), *means]) + r" \\",
                        " & ".join(["", *errors]) + r" \\",
                    ]
            yield "\n".join(
                [
                    r"\begin{table}[htbp]\centering",
                    rf"\caption{{{caption}}}\smallskip",
                    _tabular(table, columns, body),
                    r"\end{table}",
                ]
            )
            caption = latex_text(f"{table['title']}, continued.")


def _score(value: Document) -> tuple[str, str]:
    mean, error = (latex_text(text).replace("-", "$-$") for text in formatting.score(value))
    return rf"\textbf{{{mean}}}" if value["is_best"] else mean, rf"{{\scriptsize {error}}}"


def whole_document(document: Document) -> dict[str, str]:
    """By file name: the paragraph, and a document that puts it before every table and figure."""
    lines = [
        r"\documentclass{article}",
        r"\usepackage{booktabs,graphicx}",
        r"\begin{document}",
        r"\sloppy\input{design}",
        "",
    ]
    for exhibit in document["exhibits"]:
        for table in exhibit["tables"]:
            included = rf"\input{{{file_name(table['name'])}.tex}}"
            if formatting.has_scores(table):
                lines += [included, r"\clearpage"]
            else:
                title, note = latex_text(table["title"]), latex_text(table["note"])
                lines += [rf"\paragraph{{{title}.}} {note}\par\medskip", included]
        if exhibit["plots"]:
            size = r"width=\linewidth,height=0.85\textheight,keepaspectratio"
            image = rf"\includegraphics[{size}]{{{{figures/{file_name(exhibit['id'])}}}.pdf}}"
            lines += [
                r"\begin{figure}[htbp]\centering",
                image,
                rf"\caption{{{latex_text(exhibit['text'])}}}",
                r"\end{figure}",
            ]
    design = textwrap.fill(
        latex_text(document["exhibits"][0]["text"]),
        100,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return {"design.tex": design + "\n", "report.tex": "\n".join([*lines, r"\end{document}", ""])}
