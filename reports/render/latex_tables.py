"""Tables as LaTeX that needs only booktabs and graphicx."""

import re
import string
import textwrap
from collections.abc import Iterator
from itertools import groupby, takewhile
from typing import Any

from reports.document import Document
from reports.render import formatting
from reports.render.latex import latex_text

LINE_WIDTH = 340  # points; the article class has 345
GAP, LINES = 7, 36  # points between columns, and lines in one table
PAGE_LINES = 50  # of text, after which a table by model goes on in another part
NAMES_WIDTH = 96  # characters for a method's name, which every further column takes from
SHRUNK = r"\ifdim\width>\linewidth\linewidth\else\width\fi"
MOST_KEYS = 3  # a model, a method and N
PREAMBLE = r"% Needs \usepackage{booktabs}. Monte Carlo standard errors are in brackets."
SHRINKING = r"% Needs \usepackage{booktabs,graphicx}. Brackets hold 95% intervals."


def table_latex(table: Document) -> str:
    """A study's scores as captioned floats; any other table as tabulars. Each fits the line."""
    layout = _by_model if table.get("tidy") else _tabulars
    parts = _floats(table) if formatting.has_scores(table) else layout(table)
    return "\n".join([SHRINKING if table.get("tidy") else PREAMBLE, *parts, ""])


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
    if isinstance(value, dict) and "interval" in value:
        return formatting.judged(value) or [""]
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


def _tabular(
    table: Document, columns: list[int], body: list[str], sides: str = "", room: int = 13
) -> str:
    sides = sides or "".join("l" if isinstance(table["rows"][0][i], str) else "r" for i in columns)
    header = " & ".join(
        _entry(table["header"][i], room, s) for i, s in zip(columns, sides, strict=True)
    )
    opening = rf"{{\footnotesize\setlength{{\tabcolsep}}{{{GAP / 2}pt}}"
    opening += rf"\begin{{tabular}}{{{sides}}}"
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


def _by_model(table: Document) -> Iterator[str]:
    """All columns stay together, and shrink if they must. Models head their groups of rows."""
    columns = list(range(1, len(table["header"])))
    room = max(NAMES_WIDTH // len(columns), 24)
    lines, body, model = 0, [], None
    for position, row in enumerate(table["rows"], start=1):
        if row[0] != model:
            model, title = row[0], _stacked(_lines(row[0], 56))
            body.append(rf"\addlinespace\multicolumn{{{len(columns)}}}{{l}}{{\itshape {title}}} \\")
            lines += 1
        values = [_lines(value, 56) for value in row[2:]]
        cells = [_lines(row[1], room), *(values if len(values) > 1 else [[" ".join(*values)]])]
        body.append(" & ".join(map(_stacked, cells)) + r" \\\addlinespace[2pt]")
        lines += max(map(len, cells))
        if lines >= PAGE_LINES or position == len(table["rows"]):
            tabular = _tabular(table, columns, body, sides="l" * len(columns), room=24)
            yield rf"\noindent\resizebox{{{SHRUNK}}}{{!}}{{{tabular}}}\par\medskip"
            lines, body, model = 0, [], None


def _stacked(lines: list[str]) -> str:
    """Lines in one cell, of which the first is level with its row."""
    first, *others = map(latex_text, lines)
    stack = r"\\".join([first, *others])
    return rf"\begin{{tabular}}[t]{{@{{}}l@{{}}}}{stack}\end{{tabular}}" if others else first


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
