"""Text as LaTeX."""

import unicodedata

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
    | {"−": "-", "ᵀ": r"^\top", "½": r"\frac{1}{2}"}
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
    return "".join(map(_latex_character, unicodedata.normalize("NFC", text)))


def _latex_character(character: str) -> str:
    if character.isascii():
        return character.translate(LATEX) if character.isprintable() else " "
    if character in SYMBOLS:
        return f"${SYMBOLS[character]}$"
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and len(marks) == 1 and marks[0] in ACCENTS:
        return f"\\{ACCENTS[marks[0]]}{{{letter}}}"
    return character if character in "ßæÆøØłŁœŒ€£°µ–—’“”§" else f"{{[}}U+{ord(character):04X}]"
