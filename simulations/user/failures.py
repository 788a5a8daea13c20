"""Telling an estimator's refusal from a crash, and both from an answer that is no basis."""

import dis
from typing import Any

from rcls.validation import OverrideError
from simulations.user.r import RStopError

REFUSAL, NO_BASIS, NO_DRAW = "refusal", "no basis", "no draw"
# What these raise is about arrays inside the estimator, and tells its caller nothing.
_NOT_ITS_OWN = (
    "numpy",
    "scipy",
    "pandas",
    "jax",
    "torch",
    "sklearn.utils",
    "simulations",
    "theory",
)


class BasisError(ValueError):
    """What an estimator returned is no basis."""


def kind_of(error: BaseException) -> str:
    """A refusal is an error about a value or type, with a message, that the estimator raised."""
    if isinstance(error, BasisError | RStopError):
        return NO_BASIS if isinstance(error, BasisError) else REFUSAL
    last: Any = error.__traceback__
    while last.tb_next:
        last = last.tb_next
    module = f"{last.tb_frame.f_globals.get('__name__')}."
    is_meant = (
        isinstance(error, ValueError | TypeError | NotImplementedError | AssertionError)
        and not isinstance(error, OverrideError)
        and str(error)
        and dis.opname[last.tb_frame.f_code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
        and not module.startswith(tuple(f"{name}." for name in _NOT_ITS_OWN))
    )
    return REFUSAL if is_meant else ""
