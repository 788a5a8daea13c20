"""Choosing the dimension d by the sequential permutation test of Cook and Yin (2001)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils.validation import check_array

from rcls._engine.whitening import whiten_rows
from rcls.subspace import Array
from rcls.validation import TooManyComponentsError, encode_response, require_integer


@dataclass(frozen=True)
class DimensionSelection:
    """The chosen dimension, and the curve behind it. ``int(selection)`` is the dimension.

    Attributes
    ----------
    dimension : int
    statistics : ndarray
        Entry m is the strength of direction m + 1: for most estimators, its eigenvalue's size.
    thresholds : ndarray
        The largest strength among the permutations tried at that step.
    """

    dimension: int
    statistics: Array
    thresholds: Array

    def __index__(self) -> int:
        return self.dimension


def select_dimension(
    estimator: Any,
    X: ArrayLike,
    y: ArrayLike,
    *,
    max_dimension: int | None = None,
    n_permutations: int = 49,
    random_state: Any = 0,
) -> DimensionSelection:
    """Count the directions that an estimator sees above its own noise.

    Step m keeps the first m fitted directions of the whitened X, and shuffles the rows of the
    others. If direction m + 1 is stronger than in every shuffle, d > m. The test needs no scale,
    so it finds a real direction whose eigenvalue is a thousandth of the first.

    Parameters
    ----------
    estimator : estimator
        With a parameter ``n_components`` and, once fitted, ``components_`` and either
        ``eigenvalues_`` or ``candidate_matrix_``. It is left unfitted.
    X : array-like of shape (N, D)
    y : array-like of shape (N,)
    max_dimension : int, optional
    n_permutations : int, default=49
        A direction that is not there is accepted with probability about 1 / (n_permutations + 1).
    random_state : int or numpy.random.Generator, default=0

    Returns
    -------
    DimensionSelection

    Examples
    --------
    >>> from rcls import RCLS
    >>> X = np.random.default_rng(0).normal(size=(2000, 5))
    >>> select_dimension(RCLS(), X, X[:, 0] + np.exp(X[:, 1])).dimension
    2
    """
    require_integer("n_permutations", n_permutations, 1)
    if max_dimension is not None:
        require_integer("max_dimension", max_dimension, 1)
    Z = whiten_rows(check_array(X, input_name="X"))[0]
    response, is_labels = encode_response(y, len(Z), vector=False)
    order = np.lexsort([np.einsum("ij,ij->i", Z, Z), response])  # so that row order cannot matter
    Z, response = Z[order], response[order]
    if is_labels:
        response = np.char.add("class ", response.astype(str))
    rng, statistics, thresholds = np.random.default_rng(random_state), [], []
    for m in range(min(max_dimension or Z.shape[1], Z.shape[1])):
        trial = clone(estimator).set_params(n_components=m + 1)
        if getattr(trial, "n_slices", None) == "auto":  # eigenvalues at two J cannot be compared
            trial.set_params(n_slices=10)
        statistics.append(_strength(trial, Z, response))
        thresholds.append(0.0)
        if statistics[m] > 0:
            axes = np.linalg.qr(trial.components_[:m].T, mode="complete")[0]
            shuffled = Z @ axes
            rest = shuffled[:, m:].copy()
        for _ in range(n_permutations):
            if thresholds[m] >= statistics[m]:
                break
            shuffled[:, m:] = rest[rng.permutation(len(Z))]
            thresholds[m] = max(thresholds[m], _strength(trial, shuffled, response))
        if thresholds[m] >= statistics[m]:
            break
    observed, null = np.array(statistics), np.array(thresholds)
    return DimensionSelection(int(np.sum(observed > null)), observed, null)


def _strength(estimator: Any, Z: Array, y: Array) -> float:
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
