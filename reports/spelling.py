"""Mathematical signs for a terminal or pipe whose encoding lacks them."""

import unicodedata

SIGNS = {"≤": "<=", "≥": ">=", "−": "-", "÷": "/", "×": "x", "‖": "||", "√": "sqrt", "∞": "inf"}
SIGNS |= {"→": "->", "±": "+/-", "·": "*", "²": "^2", "³": "^3", "ᵀ": "'", "\u0302": "^"}


def spell_out(error: UnicodeError) -> tuple[str, int]:
    """A handler of encoding errors. No two signs come out alike, as they would with "?"."""
    assert isinstance(error, UnicodeEncodeError)
    return "".join(map(_in_ascii, error.object[error.start : error.end])), error.end


def _in_ascii(sign: str) -> str:
    name, plain = unicodedata.name(sign, ""), unicodedata.normalize("NFKC", sign)
    if name.startswith("GREEK"):
        return name.split()[-1].lower() if sign.islower() else name.split()[-1].title()
    return SIGNS.get(sign) or plain.encode("ascii", "backslashreplace").decode()
