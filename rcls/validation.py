"""Checks of data and parameters, kept apart from the mathematics."""

import re
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils.validation import check_array

from rcls.subspace import Array


class OverrideError(ValueError):
    """A step that a variant overrides has returned what it must not."""


class TooManyComponentsError(ValueError):
    """The data, or the slices, give fewer directions than were asked for."""


def require_integer(
    name: str, value: Any, minimum: int, *, maximum: float = np.inf, or_auto: bool = False
) -> None:
    """Refuse a parameter that is not a whole number from `minimum` to `maximum`."""
    if or_auto and isinstance(value, str) and value == "auto":
        return
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        alternative = " or 'auto'" if or_auto else ""
        raise ValueError(
            f"{name} must be an integer of at least {minimum}{alternative}, not {value!r}."
        )
    if int(value) > maximum:
        raise ValueError(f"{name} must be at most {maximum}, not {value}.")


def require_positive(name: str, value: Any, *alternatives: str | None) -> None:
    """Refuse a parameter that is neither a positive number nor one of `alternatives`."""
    if isinstance(value, Real) and 0 < float(value) < np.inf:
        return
    if not (isinstance(value, str | None) and value in alternatives):
        others = "".join(f" or {alternative!r}" for alternative in alternatives)
        raise ValueError(f"{name} must be a positive number{others}, not {value!r}.")


def require_share(name: str, value: Any) -> None:
    """Refuse a parameter that is not strictly between 0 and 1."""
    if not (isinstance(value, Real) and 0 < float(value) < 1):
        raise ValueError(f"{name} must lie between 0 and 1, not {value!r}.")


def encode_response(y: Any, n_rows: int, *, vector: bool) -> tuple[Array, bool]:
    """Return the response as floats, and whether those are codes of unordered class labels."""
    values, is_labels = _as_floats(y, n_rows, vector)
    if (values == values[0]).all():
        raise ValueError("y is constant (one class), so no direction of X explains it.")
    return values, is_labels


def numeric_response(y: Any, n_rows: int) -> Array:
    """A response that has a mean: numbers, ordered classes, or two classes as 0 and 1."""
    values, is_labels = _as_floats(y, n_rows, vector=False)
    if is_labels and values.max() > 1:
        raise ValueError("y must be numeric, ordered or binary: unordered classes have no mean.")
    return values


def _column_of(y: Any) -> tuple[Any, bool]:
    """Ordered classes of pandas and polars as codes, and whether y declares unordered ones."""
    if hasattr(y, "columns") and y.shape[1:] == (1,):
        y = y[y.columns[0]]
    dtype = getattr(y, "dtype", None)
    if getattr(dtype, "ordered", False):
        codes = np.asarray(getattr(y, "cat", y).codes)
        return np.where(codes < 0, np.nan, codes), False
    if str(dtype).startswith("Enum"):
        return y.to_physical(), False
    return y, str(dtype).lower().startswith("categor")


def _as_floats(y: Any, n_rows: int, vector: bool) -> tuple[Array, bool]:
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    y, is_categorical = _column_of(y)
    values = np.asarray(y)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1 and not (vector and values.ndim == 2):
        raise ValueError(f"y must be one column of responses, but has shape {values.shape}.")
    if len(values) != n_rows:
        raise ValueError(
            f"X and y have inconsistent numbers of samples: {n_rows} rows and {len(values)}."
        )
    is_text = values.dtype.kind in "US"
    if values.dtype == object:
        if not all(isinstance(v, str | Real | Decimal | np.bool_) and v == v for v in values.flat):
            raise ValueError(
                "y contains missing values (NaN or None), or others than numbers and text."
            )
        is_text = any(isinstance(value, str) for value in values.flat)
    if is_text and values.ndim == 2:
        raise ValueError("y must be one column of class labels, or columns of numbers.")
    if is_text:
        labels, values = np.unique(values.astype(str), return_inverse=True)
        if not is_categorical:
            _refuse_numbers_as_text(labels.tolist())
    # The usual y skips a check that would take a tenth of the time of a small fit.
    if not (values.dtype == np.float64 and values.size and np.isfinite(values).all()):
        values = check_array(values, dtype=np.float64, ensure_2d=False, input_name="y")
    if is_labels := is_text or is_categorical:
        classes, codes = np.unique(values, return_inverse=True)
        if len(classes) == n_rows:
            raise ValueError(
                "Every row of y has a class label of its own. Pass numbers as numbers."
            )
        values = codes.astype(float)
    return values, is_labels


def _refuse_numbers_as_text(labels: list[str]) -> None:
    """One stray word turns a column of numbers into text, which would pass for many classes."""
    words = [
        label
        for label in labels
        if not re.fullmatch(r"\s*[-+]?[\d.,]*\d\.?([eE][-+]?\d+)?\s*", label)
    ]
    numbers = len(labels) - len(words)
    if numbers > len(words) > 0 or numbers > 30:
        example = f", with {words[0]!r} among them" if words else ""
        raise ValueError(
            f"y holds numbers as text{example}. Convert it to numbers and leave out missing "
            "values, or pass a pandas categorical if these are class labels."
        )
