"""A study's report as one LaTeX document, in the order of its page."""

import textwrap
from collections.abc import Iterator

from reports.document import Document
from reports.render import formatting
from reports.render.latex import latex_text
from reports.render.tables import file_name
from reports.views.design import DESIGN

# Six inches by nine, which fits letter and A4 paper. Nothing floats, so the order is kept.
OPENING = r"""\documentclass{article}
\usepackage{booktabs,graphicx}
\setlength{\textwidth}{6in}\setlength{\oddsidemargin}{0.2in}
\setlength{\textheight}{9in}\setlength{\topmargin}{-0.5in}
\setlength{\parindent}{0pt}\setlength{\parskip}{0.5ex}
\makeatletter\newcommand{\figurecaption}{\def\@captype{figure}\caption}\makeatother
\begin{document}
\raggedright\raggedbottom"""
IMAGE_SIZE = r"width=\linewidth,height=0.8\textheight,keepaspectratio"


def whole_document(document: Document) -> dict[str, str]:
    """By file name: the paragraph on the design, and the document that includes all the parts."""
    lines = [OPENING, rf"\section*{{{latex_text(document['title'])}}}"]
    for exhibit in formatting.shown(document):
        lines += _exhibit(exhibit)
    (design,) = (one["text"] for one in document["exhibits"] if one["id"] == DESIGN)
    design = textwrap.fill(latex_text(design), 100, break_long_words=False, break_on_hyphens=False)
    return {"design.tex": design + "\n", "report.tex": "\n".join([*lines, r"\end{document}", ""])}


def _exhibit(exhibit: Document) -> Iterator[str]:
    for line in exhibit.get("headline", "").splitlines():
        yield latex_text(line) + r"\par"
    if exhibit["id"] == DESIGN:
        yield rf"\subsection*{{{latex_text(exhibit['title'])}}}\input{{design}}\par"
    if exhibit["plots"]:
        yield r"\bigskip\begin{minipage}{\linewidth}\centering"
        yield rf"\includegraphics[{IMAGE_SIZE}]{{{{figures/{file_name(exhibit['id'])}}}.pdf}}"
        yield rf"\figurecaption{{{latex_text(exhibit['text'])}}}"
        yield r"\end{minipage}\par"
    for table in exhibit["tables"]:
        included = rf"\input{{{file_name(table['name'])}.tex}}"
        if formatting.has_scores(table):
            yield included + r"\clearpage"
        else:
            yield rf"\subsection*{{{latex_text(table['title'])}}}{included}"
            yield rf"{{\small {latex_text(table['note'])}\par}}"
