"""Permutation tests, which shuffle the directions that a hypothesis calls idle."""

from collections.abc import Iterator
from itertools import repeat
from typing import Any

import numpy as np
from scipy import stats
from sklearn.base import clone

from rcls.inference.data import WhiteData
from rcls.subspace import Array, orthonormal_rows, other_columns
from rcls.validation import TooManyComponentsError

FIXED_SLICES = 10  # the default of the other sliced methods
NOT_NORMAL = 0.001  # the level at which X is refused, which spares nearly every normal sample


def with_dimension(estimator: Any, d: int) -> Any:
    """A copy for d directions. Its slices are fixed, since fits at two J cannot be compared."""
    copy = clone(estimator).set_params(n_components=d)
    return (
        copy.set_params(n_slices=FIXED_SLICES)
        if getattr(copy, "n_slices", None) == "auto"
        else copy
    )


def strength(estimator: Any, Z: Array, y: Array) -> float:
    """Fit, and measure the last direction asked for; 0 if the data cannot give it."""
    try:
        estimator.fit(Z, y)
    except TooManyComponentsError:
        return 0.0
    if hasattr(estimator, "_strength"):
        return estimator._strength()
    if hasattr(estimator, "eigenvalues_"):
        values = estimator.eigenvalues_
    elif hasattr(estimator, "candidate_matrix_"):
        values = np.linalg.eigvalsh(estimator.candidate_matrix_)
    else:
        raise ValueError(f"{type(estimator).__name__} has no candidate matrix to choose d from.")
    return float(np.sort(np.abs(values))[-estimator.n_components])


def shuffles(Z: Array, idle: Array, rng: np.random.Generator) -> Iterator[Array]:
    """Copies of Z whose part along the orthonormal columns of `idle` has its rows shuffled."""
    part = Z @ idle @ idle.T
    while True:
        yield Z - part + part[rng.permutation(len(Z))]


def dimension_draws(
    estimator: Any, data: WhiteData, m: int, rng: np.random.Generator, kept: Array | None = None
) -> tuple[float, Iterator[float]]:
    """The strength of direction m + 1, and its strengths once all but m directions are shuffled.

    Those are the rows of `kept`, or else the estimator's first m. This is a variant of the test of
    Cook and Yin (2001), who sum the remaining eigenvalues.
    """
    trial, y = with_dimension(estimator, m + 1), data.response
    if not (observed := strength(trial, data.Z, y)):
        return 0.0, repeat(0.0)
    idle = other_columns((trial.components_[:m] if kept is None else kept).T)
    return observed, (strength(trial, Z, y) for Z in shuffles(data.Z, idle, rng))


def trend_draws(Z: Array, F: Array, rng: np.random.Generator) -> tuple[float, Iterator[float]]:
    """The variance of centred functions F of y that planes explain, and that after shuffles."""

    def explained(values: Array) -> float:
        return float(np.sum((Z.T @ values / len(Z)) ** 2))

    return explained(F), (explained(rng.permutation(F)) for _ in repeat(None))


def predictor_draws(
    estimator: Any, data: WhiteData, axis: Array, rng: np.random.Generator
) -> tuple[float, Iterator[float]]:
    """The squared cosine of a column's axis with the fitted space, and the same after shuffles."""
    trial, y = with_dimension(estimator, estimator.n_components), data.response

    def cosine(Z: Array) -> float:
        return float(np.sum((orthonormal_rows(trial.fit(Z, y).components_) @ axis) ** 2))

    return cosine(data.Z), map(cosine, shuffles(data.Z, axis[:, None], rng))


def is_visibly_not_normal(Z: Array) -> bool:
    """Mardia's tests of skewness and kurtosis, which share the level."""
    n, D = Z.shape
    skewness = sum(np.sum(((Z.T * column) @ Z / n) ** 2) for column in Z.T)
    correction = (D + 1) * (n + 1) * (n + 3) / ((n + 1) * (D + 1) - 6)  # for small samples
    kurtosis = np.mean(np.sum(Z**2, axis=1) ** 2) - D * (D + 2) * (n - 1) / (n + 1)
    pvalues = (
        stats.chi2.sf(correction * skewness / 6, D * (D + 1) * (D + 2) / 6),
        2 * stats.norm.sf(abs(kurtosis) / np.sqrt(8 * D * (D + 2) / n)),
    )
    return bool(min(pvalues) < NOT_NORMAL / 2)
