"""Names with parameters in brackets, such as ``sir[n_slices=[5,10]]``. Lists cross."""

import ast
import re
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any


def without_label(spec: str) -> tuple[str, str]:
    """Split ``sir[n_slices=5] as Five slices``. An " as " in a path or in brackets is no label."""
    for found in re.finditer(r"\s+as\s+", spec):
        name, label = spec[: found.start()], spec[found.end() :].strip()
        is_path = re.search(r"\.(py|r):\w", label, re.I)
        if label and not is_path and name.count("[") == name.count("]"):
            return name, label
    return spec, ""


def expand(spec: str) -> list[tuple[str, dict[str, Any]]]:
    """The name, with each combination of its parameters."""
    found = re.fullmatch(r"(.*?[^/\\])\[([^=/\\]*=.*|\s*)\]", spec.strip(), re.S)
    if not found:
        if re.search(r"[][]", spec.rpartition(":")[2]):
            raise ValueError(
                f"Write parameters as NAME[KEY=VALUE,KEY=[VALUE,VALUE]], not {spec!r}."
            )
        return [(spec, {})]
    choices: dict[str, list[Any]] = {}
    for item in split_at_commas(found[2], spec):
        key, equals, text = map(str.strip, item.partition("="))
        texts = split_at_commas(text[1:-1], spec) if text[:1] + text[-1:] == "[]" else [text]
        if not (key.isidentifier() and equals and texts and text) or key in choices:
            raise ValueError(f"In {spec!r}, {item!r} is no KEY=VALUE with a key of its own.")
        choices[key] = list(map(_value, texts))
    return [
        (found[1], dict(zip(choices, values, strict=True))) for values in product(*choices.values())
    ]


def varying(combinations: Sequence[tuple[str, Mapping[str, Any]]]) -> list[str]:
    """The parameters for which `expand` found several values."""
    first = combinations[0][1]
    return [key for key in first if any(one[key] != first[key] for _, one in combinations)]


def with_parameters(name: str, parameters: Mapping[str, Any]) -> str:
    """What `expand` would read as this one combination."""
    inside = ",".join(f"{key}={value}" for key, value in parameters.items())
    return f"{name}[{inside}]" if inside else name


def split_at_commas(text: str, spec: str) -> list[str]:
    """At those that are in no brackets. An error names the whole `spec`."""
    parts, depth = [""], 0
    for character in text:
        depth += (character in "[(") - (character in "])")
        if character == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += character
    if depth:
        raise ValueError(f"The brackets of {spec!r} do not match.")
    return [part.strip() for part in parts if part.strip()]


def _value(text: str) -> Any:
    """A Python literal, or else the word itself."""
    try:
        return ast.literal_eval({"true": "True", "false": "False", "none": "None"}.get(text, text))
    except (ValueError, SyntaxError):
        return text
    except (TypeError, MemoryError, RecursionError):
        raise ValueError(f"{text!r} is neither a word nor a value that Python can read.") from None
