"""Text and formulas as LaTeX."""

import re
import unicodedata
from itertools import groupby

from reports.render.formatting import FORMULA_MARKS

LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"[": "{[}", "*": "{*}", "\n": " ", "\r": " "}  # after \\, the first two would be options
)
LONG_WORD = 30  # characters
GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi mathrm{o} pi rho "
    "varsigma sigma tau upsilon varphi chi psi omega"
)
CAPITALS = "Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
SIGNS = "leq geq neq approx pm times div cdot surd infty Vert rightarrow sim perp in"
SYMBOLS = (
    {
        character: f"\\{name}"
        for characters, names in [
            ("αβγδεζηθικλμνξοπρςστυφχψω", GREEK),
            ("ΓΔΘΛΞΠΣΦΨΩ", CAPITALS),
            ("≤≥≠≈±×÷·√∞‖→∼⊥∈", SIGNS),
        ]
        for character, name in zip(characters, names.split(), strict=True)
    }
    | {character: f"_{digit}" for digit, character in enumerate("₀₁₂₃₄₅₆₇₈₉")}
    | {character: f"^{digit}" for digit, character in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")}
    | {"−": "-", "ᵀ": r"^\top", "½": r"\frac{1}{2}", "†": r"^\dagger", "⋯": r"\cdots"}
)
ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)


def latex_text(text: str) -> str:
    """Any text as input that pdfLaTeX compiles. A letter that it lacks becomes its code point."""
    opening, closing = list(FORMULA_MARKS)
    parts = re.split(f"{opening}(.*?){closing}", unicodedata.normalize("NFC", text))
    parts[::2] = map(_latex_prose, parts[::2])
    parts[1::2] = map(_latex_formula, parts[1::2])
    return "".join(parts)


def as_formula(text: str) -> str:
    """Mark a part of a text that is to be set as mathematics."""
    return text.join(FORMULA_MARKS)


def _latex_prose(text: str) -> str:
    """A word that is longer than a narrow line may break."""
    pieces = re.sub(rf"(\S{{{LONG_WORD}}})(?=\S)", "\\1\0", text.replace("\0", " ")).split("\0")
    return r"\allowbreak{}".join("".join(map(_latex_character, piece)) for piece in pieces)


def _latex_formula(text: str) -> str:
    if not all(c in SYMBOLS or re.fullmatch(r"[A-Za-z0-9 ()+\-/|=.,]", c) for c in text):
        return _latex_prose(text)  # a user's text stays text
    text = re.sub(r"(sign|tanh|sin|cos|exp|log|max)", r"\\mathop{\\mathrm{\1}}\\nolimits ", text)
    symbols = []
    scripts: set[str | bool] = set()
    for script, run in groupby(
        (SYMBOLS.get(c, c) for c in text), lambda one: one[0] in "_^" and one[0]
    ):
        if not script:
            symbols += [f"{one} " if one[0] == "\\" and len(one) > 1 else one for one in run]
            scripts = set()
            continue
        first, *others = (one[1:] for one in run)
        inside = "{" + " ".join([first, *others]) + "}" if others else first
        symbols.append("{}" * (script in scripts) + script + inside + " " * inside[-1].isalpha())
        scripts.add(script)  # TeX allows one of each kind on a letter
    return f"${''.join(symbols)}$"


def _latex_character(character: str) -> str:
    if character.isascii():
        return character.translate(LATEX) if character.isprintable() else " "
    if character in SYMBOLS:
        symbol = SYMBOLS[character]
        return f"${symbol} $" if symbol[0] == "\\" else f"${{}}{symbol}$"
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and len(marks) == 1 and marks[0] in ACCENTS:
        return f"\\{ACCENTS[marks[0]]}{{{letter}}}"
    return character if character in "ßæÆøØłŁœŒ€£°µ–—’“”§" else f"{{[}}U+{ord(character):04X}]"
