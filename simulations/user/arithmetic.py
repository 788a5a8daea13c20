"""Formulas in a model's parameters, such as ``40*D``. They are parsed, and never run as code."""

import ast
import math
import operator
from collections.abc import Mapping
from numbers import Real
from typing import Any

OPERATORS: dict[type, Any] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,  # on floats, so that 9^9^9 overflows at once
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
FUNCTIONS: dict[str, Any] = {
    **{name: getattr(math, name) for name in ("log", "log2", "log10", "exp", "sqrt")},
    **{"ceil": math.ceil, "floor": math.floor, "min": min, "max": max},
}
LONGEST_FORMULA = 200  # characters, which keeps the parser's recursion shallow


def is_number(value: Any) -> bool:
    """True and False are none."""
    return isinstance(value, Real) and not isinstance(value, bool)


def names_in(formula: str) -> list[str]:
    """The parameters that a formula mentions."""
    names = (node.id for node in ast.walk(_parsed(formula)) if isinstance(node, ast.Name))
    return [name for name in dict.fromkeys(names) if name not in FUNCTIONS]


def evaluate(formula: str, parameters: Mapping[str, Any]) -> float:
    """The value of a formula. Both ``^`` and ``**`` are powers, and ``log`` is the natural one.

    Examples
    --------
    >>> evaluate("2*D^2 - sqrt(s)", {"D": 3, "s": 4})
    16.0
    """
    numbers = {name: value for name, value in parameters.items() if is_number(value)}

    def value(node: ast.expr) -> float:
        match node:
            case ast.Constant(number) if is_number(number):
                return float(number)  # type: ignore[arg-type]
            case ast.Name(name) if name in numbers:
                return float(numbers[name])
            case ast.BinOp(left, sign, right) if type(sign) in OPERATORS:
                return OPERATORS[type(sign)](value(left), value(right))
            case ast.UnaryOp(sign, operand) if type(sign) in OPERATORS:
                return OPERATORS[type(sign)](value(operand))
            case ast.Call(ast.Name(name), arguments, []) if name in FUNCTIONS:
                return float(FUNCTIONS[name](*map(value, arguments)))
        known = ", ".join(["numbers", *numbers, "+ - * / ^", *FUNCTIONS])
        raise ValueError(f"{ast.unparse(node)!r} is none of: {known}")

    tree = _parsed(formula)
    try:
        result = value(tree)
    except (ArithmeticError, TypeError, ValueError) as error:
        raise ValueError(f"Cannot compute {formula!r}: {error}.") from None
    if not math.isfinite(result):
        raise ValueError(f"Cannot compute {formula!r}: it is not finite.")
    return result


def _parsed(formula: str) -> ast.expr:
    if len(formula) > LONGEST_FORMULA:
        raise ValueError(f"A formula may have at most {LONGEST_FORMULA} characters.")
    try:
        return ast.parse(formula.strip().replace("^", "**"), mode="eval").body
    except (SyntaxError, ValueError):
        raise ValueError(f"{formula!r} is no formula like 40*D or s*log(D)/N.") from None
