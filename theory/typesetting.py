"""Refusing a formula that a report could not show."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

_is_trusted = ContextVar("is_trusted", default=False)


@contextmanager
def trusted_formulas() -> Iterator[None]:
    """For our own catalogue, whose formulas the tests set. Parsing them all takes seconds."""
    token = _is_trusted.set(True)
    try:
        yield
    finally:
        _is_trusted.reset(token)


def require_typesettable(line: str, owner: str) -> None:
    """Parse a line as the reports will."""
    if not _is_trusted.get() and (problem := _problem(line)):
        raise ValueError(
            f"The statement of {owner} cannot be typeset: {problem}. Write it in matplotlib's "
            r"subset of TeX, without dollar signs: \leq for \le, \mathrm{...} for words."
        )


@cache
def _problem(line: str) -> str:
    from matplotlib.mathtext import MathTextParser  # only its parser, and only for users' claims

    try:
        MathTextParser("path").parse(f"${line}$")
    except ValueError as error:
        return f"{line!r}: {str(error).strip().splitlines()[-1]}"
    return f"{line!r} holds a dollar sign" if "$" in line.replace(r"\$", "") else ""
