"""Hypothesis strategies for property tests, and a search for counterexamples.

They need Hypothesis, which the extra ``[test]`` installs. All shrink towards small dimensions and
small whole numbers, so that a counterexample can be read.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from hypothesis import HealthCheck, assume, find, settings, target
from hypothesis import strategies as st
from hypothesis.errors import NoSuchExample
from hypothesis.extra.numpy import arrays

from rcls.subspace import Array, orthonormal_rows
from simulations import Model, Sample, draw_sample
from simulations.models.designs import random_rotation
from simulations.models.random import random_model
from simulations.user.models import as_model

Size = int | st.SearchStrategy[int]
SLACK = 1e-6  # a root turns rounding of 1e-16 into 1e-8
SMALL = st.integers(2, 6)
_ENTRIES = st.integers(-4, 4).map(float) | st.integers(-256, 256).map(lambda k: k / 64)


def _size(draw: st.DrawFn, size: Size) -> int:
    return size if isinstance(size, int) else draw(size)


def _matrix(draw: st.DrawFn, rows: int, columns: int, dimension: Size) -> Array:
    """A corner of a matrix of fixed size, so that its shape shrinks without moving its entries."""
    size = columns if isinstance(dimension, int) else max(columns, 6)
    return draw(arrays(float, (size, size), elements=_ENTRIES))[:rows, :columns]


@st.composite
def models(draw: st.DrawFn) -> Model:
    """Models that meet the paper's assumptions, with random links, designs and noise.

    Returns
    -------
    strategy of Model
    """
    model = random_model(draw(st.integers(0, 10_000)), seed=0)
    if spared := draw(st.sampled_from([1, 2, 0, 0, 0])):  # columns beside the index; 0 keeps all
        D = model.d + spared
        turn = random_rotation(np.random.default_rng(D), D)
        return replace(model, design=replace(model.design, dimension=D), mixing=turn, origin="")
    return model


@st.composite
def datasets(draw: st.DrawFn, model: Any = None, n: Size | None = None) -> Sample:
    """Draws from a model.

    Parameters
    ----------
    model : Model, str or strategy, default: `models`
    n : int or strategy, default: from 10 for each column, or 50, up to 500

    Returns
    -------
    strategy of Sample
        With ``X``, ``y``, and the rows ``basis`` that span the truth. It shrinks to 20 rows of two
        columns, rounded as far as keeps the rows and the responses distinct.
    """
    model = models() if model is None else model
    model = draw(model) if isinstance(model, st.SearchStrategy) else model
    n = st.integers(min(10 * as_model(model).dimension, 50), 500) if n is None else n
    sample = draw_sample(model, _size(draw, n), draw(st.integers(0, 10_000)))
    if draw(st.integers(0, 3)):
        return sample
    return replace(sample, X=_rounded(sample.X), y=_rounded(sample.y))


def _rounded(values: Array) -> Array:
    """To two significant digits of each column's spread, or to more if that would make ties."""
    decimals = 1 - int(np.floor(np.log10(values.std(axis=0).min() or 1)))
    while len(np.unique(values.round(decimals), axis=0)) < len(np.unique(values, axis=0)):
        if (decimals := decimals + 1) > sys.float_info.dig:
            return values
    return values.round(decimals)


@st.composite
def partitions(draw: st.DrawFn, y: Any, max_slices: int = 12) -> Array:
    """Partitions of some responses into slices, none of which is empty.

    Parameters
    ----------
    y : array-like of shape (N,)
        With two values or more.
    max_slices : int, default=12

    Returns
    -------
    strategy of ndarray
        The interior edges, as the parameter ``partition`` of an estimator takes them.
    """
    values = np.unique(y)
    cuts = st.sets(st.integers(1, len(values) - 1), min_size=1, max_size=max_slices - 1)
    return values[sorted(draw(cuts))]


@st.composite
def subspaces(draw: st.DrawFn, dimension: Size = SMALL, d: Size | None = None) -> Array:
    """Subspaces, as orthonormal rows.

    Parameters
    ----------
    dimension : int or strategy, default: from 2 to 6
        That of the whole space.
    d : int or strategy, default: any below it

    Returns
    -------
    strategy of ndarray of shape (d, dimension)
    """
    D = _size(draw, dimension)
    count = _size(draw, st.integers(1, max(D - 1, 1)) if d is None else d)
    rows = np.eye(count, D) + _matrix(draw, count, D, dimension)
    assume(np.linalg.matrix_rank(rows) == count)
    return orthonormal_rows(rows)


@st.composite
def symmetric_pairs(
    draw: st.DrawFn, dimension: Size = SMALL, semidefinite: bool = False
) -> tuple[Array, Array]:
    """Two symmetric matrices of one size. The second may be a slight change of the first.

    Parameters
    ----------
    dimension : int or strategy, default: from 2 to 6
    semidefinite : bool, default=False
        Whether both are to be positive semi-definite.

    Returns
    -------
    strategy of (ndarray, ndarray)
    """
    D = _size(draw, dimension)
    first, second = _matrix(draw, D, D, dimension), _matrix(draw, D, D, dimension)
    if step := draw(st.sampled_from([0, 1, 2**-4, 2**-12])):
        second = first + step * second
    scale = draw(st.sampled_from([1, 2**-4, 2**4, 2**-12]))  # for sides of different degree
    A, B = (
        L @ L.T if semidefinite else L + np.tril(L, -1).T for L in map(np.tril, (first, second))
    )
    return scale * A, scale * B


@dataclass(frozen=True)
class Counterexample:
    """An instance on which the left side of an inequality exceeds the right.

    Attributes
    ----------
    instance : tuple
    left, right : float
    """

    instance: tuple[Any, ...]
    left: float
    right: float

    def __str__(self) -> str:
        heading = (
            f"Refuted: the left side is {self.left:.6g}, and the right side {self.right:.6g}, on"
        )
        return "\n".join([heading, *map(_shown, self.instance)])


def _shown(item: Any) -> str:
    if isinstance(item, Sample):
        return f"{len(item.y)} rows of {item.model!r}"
    return np.array2string(item, precision=6) if isinstance(item, np.ndarray) else repr(item)


def _exceeds(left: float, right: float) -> bool:
    return left > right + SLACK * max(abs(right), 1)


def _survives_rounding(sides: Callable[..., Any], instance: tuple[Any, ...], gap: float) -> bool:
    """A real gap stays when the last digits of the input change. One made by cancellation jumps."""
    for ulps in (3, -5, 7, -11, 13, -17):
        factor = 1 + ulps * np.finfo(float).eps
        nudged = [
            item * factor if isinstance(item, np.ndarray) and item.dtype == float else item
            for item in instance
        ]
        if not np.isclose(np.subtract(*sides(*nudged)), gap, rtol=0.01, atol=0):
            return False
    return True


def refute(
    sides: Callable[..., tuple[float, float]],
    instances: st.SearchStrategy[Any],
    max_examples: int = 1000,
) -> Counterexample | None:
    """Search for a counterexample to left ≤ right, shrink it, and print it.

    So that rounding refutes nothing, the excess must be over a millionth of the right side and of
    1, and must stay when the last digits of the instance's arrays change.

    Parameters
    ----------
    sides : callable
        Maps an instance, or the items of one that is a tuple, to (left, right).
    instances : strategy
    max_examples : int, default=1000

    Returns
    -------
    Counterexample or None
        None is no proof. The search is the same each time.

    Examples
    --------
    >>> refute(lambda A, B: (np.trace(A + B), np.trace(A) + np.trace(B)), symmetric_pairs(), 50)
    No counterexample in up to 50 instances. That is no proof.
    """

    def is_counterexample(instance: tuple[Any, ...]) -> bool:
        left, right = map(float, sides(*instance))
        if np.isnan(left) or np.isnan(right):
            raise ValueError("A side is NaN on:\n" + "\n".join(map(_shown, instance)))
        if np.isfinite(closeness := (left - right) / (abs(left) + abs(right) + 1e-12)):
            target(closeness)  # steers the search towards the edge
        return _exceeds(left, right) and _survives_rounding(sides, instance, left - right)

    search = settings(
        max_examples=max_examples,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    tuples = instances.map(lambda one: one if isinstance(one, tuple) else (one,))
    try:
        instance = find(tuples, is_counterexample, settings=search)
    except NoSuchExample:
        print(f"No counterexample in up to {max_examples:,} instances. That is no proof.")
        return None
    print(found := Counterexample(instance, *map(float, sides(*instance))))
    return found
