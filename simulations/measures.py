"""Measures: each maps a fitted basis, as rows, and the draw with its truth to a number."""

from collections.abc import Callable

from rcls import subspace_distance
from rcls.subspace import Array
from simulations.models.model import Sample

Measure = Callable[[Array, Sample], float]


def frobenius(basis: Array, truth: Sample) -> float:
    """‖P̂ - P‖_F."""
    return subspace_distance(basis, truth.basis)


def spectral(basis: Array, truth: Sample) -> float:
    """‖P̂ - P‖, the sine of the largest angle."""
    return subspace_distance(basis, truth.basis, "spectral")
