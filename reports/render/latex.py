"""Text and formulas as LaTeX."""

import re
import unicodedata

from reports.render.formatting import FORMULA_MARKS

LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"[": "{[}", "*": "{*}", "\n": " ", "\r": " "}  # after \\, the first two would be options
)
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
    | {"−": "-", "ᵀ": r"^\top", "½": r"\frac{1}{2}", "†": r"^\dagger"}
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
    parts[::2] = ["".join(map(_latex_character, part)) for part in parts[::2]]
    parts[1::2] = map(_latex_formula, parts[1::2])
    return "".join(parts)


def as_formula(text: str) -> str:
    """Mark a part of a text that is to be set as mathematics."""
    return text.join(FORMULA_MARKS)


def _latex_formula(text: str) -> str:
    if not all(c in SYMBOLS or re.fullmatch(r"[A-Za-z0-9 ()+\-/|=.,]", c) for c in text):
        return "".join(map(_latex_character, text))  # a user's text stays text
    text = re.sub(r"(sign|tanh|sin|cos|exp|log|max)", r"\\mathop{\\mathrm{\1}}\\nolimits ", text)
    return "$" + "".join(_in_math(character) for character in text) + "$"


def _in_math(character: str) -> str:
    symbol = SYMBOLS.get(character, character)
    return f"{symbol} " if symbol[0] == "\\" and len(symbol) > 1 else symbol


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
