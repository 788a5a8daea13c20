"""The sample sizes of each model: numbers, or formulas in its parameters."""

from collections.abc import Sequence
from typing import Any

from simulations.models.model import Scenario
from simulations.user.arithmetic import evaluate, names_in
from simulations.user.specs import expand, split_at_commas

SMALLEST, LARGEST = 3, 10**15


def sizes_by_model(sizes: Sequence[Any], models: Sequence[Scenario]) -> dict[str, list[int]]:
    """By label, in ascending order. ``100[D=5]`` is a size for the models with D = 5 alone."""
    found: dict[str, set[int]] = {model.label: set() for model in models}
    for text in (one for size in sizes for one in split_at_commas(str(size), str(size))):
        for formula, condition in expand(text):
            meant = [model for model in models if _has(model, condition)]
            if not meant:
                raise ValueError(f"No model has the values of the size {text!r}.")
            for model in meant:
                found[model.label].add(_size(formula, model))
    for model in models:
        if not found[model.label]:
            raise ValueError(f"No size is for the model {model.title}.")
    return {label: sorted(own) for label, own in found.items()}


def _has(model: Scenario, values: dict[str, Any]) -> bool:
    return all(model.parameters.get(name) == value for name, value in values.items())


def _size(formula: str, model: Scenario) -> int:
    """A formula's value is rounded, but a plain 0.5 is a mistake."""
    varies = bool(names_in(formula))
    n = evaluate(formula, model.parameters if varies else {})  # those may invert a D×D matrix
    if not SMALLEST <= round(n) < LARGEST or not (varies or n.is_integer()):
        result = f", which is {n:g} for {model.title}" if varies else ""
        raise ValueError(
            f"A size is a whole number from {SMALLEST} on, or a formula such as 40*D, and not "
            f"{formula!r}{result}."
        )
    return round(n)
