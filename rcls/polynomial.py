"""Piecewise polynomial regression on dyadic cubes (section 4.2)."""

from itertools import combinations_with_replacement
from math import ceil, comb, log2
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from rcls.subspace import Array
from rcls.validation import require_integer, require_positive

MAX_COEFFICIENTS = 1000  # of the polynomial on one cell


def dyadic_level(n: int, smoothness: float, dimension: int) -> int:
    """The level l = ⌈log₂ N / (2s + d)⌉ of Theorem 14."""
    return ceil(log2(n) / (2 * smoothness + dimension))


class PiecewisePolynomial(RegressorMixin, BaseEstimator):
    """Least squares with one polynomial on each cube of side 2⁻ˡ, then clipping.

    Only the cubes that hold training rows are stored.

    Parameters
    ----------
    degree : int, default=1
        The total degree k.
    level : int or "auto", default="auto"
        An integer l gives the paper's cubes, with corners on multiples of 2⁻ˡ in the units of X.
        "auto" maps the range of each column to [0, 1] and takes the l of Theorem 14 for
        s = degree + 1, lowered until the typical row shares its cube with enough others.
    clip : float, "auto" or None, default="auto"
        A number c clips to [-c, c] and predicts 0 on empty cubes; the paper has c = 1. "auto"
        clips to the range of y and predicts its mean there. None does not clip.

    Attributes
    ----------
    level_ : int
        The level used.
    cells_ : ndarray of shape (n_cells, d)
        The integer coordinates of the occupied cubes.
    bounds_ : tuple of float
        The clipping interval.

    References
    ----------
    T. Klock, A. Lanteri and S. Vigogna (2021). Estimating multi-index models with
    response-conditional least squares. *Electronic Journal of Statistics* 15, 589–629.

    Examples
    --------
    >>> z = np.linspace(-1, 1, 200)[:, None]
    >>> PiecewisePolynomial(degree=1, level=0).fit(z, abs(z[:, 0])).predict([[-0.25]]).round(6)
    array([0.25])
    """

    def __init__(
        self, degree: int = 1, level: int | str = "auto", clip: float | str | None = "auto"
    ) -> None:
        self.degree = degree
        self.level: Any = level
        self.clip: Any = clip

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit a polynomial on every occupied cube.

        Parameters
        ----------
        X : array-like of shape (N, d)
        y : array-like of shape (N,)

        Returns
        -------
        self
        """
        require_integer("degree", self.degree, 0)
        require_integer("level", self.level, 0, or_auto=True)
        require_positive("clip", self.clip, "auto", None)
        Z, response = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        n_terms = comb(Z.shape[1] + self.degree, self.degree)
        if n_terms > MAX_COEFFICIENTS:
            raise ValueError(
                f"Degree {self.degree} in {Z.shape[1]} columns needs {n_terms} coefficients a "
                f"cell, and the limit is {MAX_COEFFICIENTS}. Reduce the dimension first."
            )
        self._choose_grid(Z, n_terms)
        position = self._position(Z)
        self.cells_, cell = _distinct_rows(np.floor(position))
        count = np.bincount(cell)

        def cell_means(values: Array) -> Array:
            return np.column_stack([np.bincount(cell, v) for v in values.T]) / count[:, None]

        # Centring the terms keeps the fit of an underdetermined cell equivariant in y.
        terms = np.column_stack([self._monomials(position), response])
        means = cell_means(terms)
        terms -= means[cell]
        moments = np.stack([cell_means(terms * t[:, None]) for t in terms.T], axis=1)
        inverse = np.linalg.pinv(moments[:, :-1, :-1], 1e-12, hermitian=True)
        self.coefficients_ = (inverse @ moments[:, :-1, -1:])[:, :, 0]
        self.intercepts_ = means[:, -1] - np.sum(self.coefficients_ * means[:, :-1], axis=1)
        if self.clip == "auto":
            self.bounds_, self.fill_ = (response.min(), response.max()), response.mean()
        else:
            limit = np.inf if self.clip is None else self.clip
            self.bounds_, self.fill_ = (-limit, limit), 0.0
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Evaluate the clipped piecewise polynomial.

        Parameters
        ----------
        X : array-like of shape (N, d)

        Returns
        -------
        ndarray of shape (N,)
        """
        check_is_fitted(self)
        position = self._position(validate_data(self, X, dtype=np.float64, reset=False))
        stored = len(self.cells_)
        distinct, label = _distinct_rows(np.vstack([self.cells_, np.floor(position)]))
        lookup = np.full(len(distinct), -1)
        lookup[label[:stored]] = np.arange(stored)
        cell = lookup[label[stored:]]
        polynomial = np.sum(self.coefficients_[cell] * self._monomials(position), axis=1)
        values = np.where(cell >= 0, self.intercepts_[cell] + polynomial, self.fill_)
        return np.clip(values, *self.bounds_)

    def _choose_grid(self, Z: Array, n_terms: int) -> None:
        if self.level != "auto":
            self.level_ = self.level
            return
        self._corner, width = Z.min(axis=0), np.ptp(Z, axis=0)
        self._width = np.where(width > 0, width, 1)
        self.level_ = dyadic_level(len(Z), self.degree + 1, Z.shape[1])
        while self.level_ > 0:
            cell = _distinct_rows(np.floor(self._position(Z)))[1]
            if np.quantile(np.bincount(cell)[cell], 0.1) >= 4 * n_terms:
                break
            self.level_ -= 1

    def _position(self, Z: Array) -> Array:
        """Coordinates in which the cubes have side 1."""
        if self.level == "auto":
            Z = np.clip((Z - self._corner) / self._width, 0, 1 - 1e-12)
        return Z * 2.0**self.level_

    def _monomials(self, position: Array) -> Array:
        """The monomials of degree 1 to k in the offset from the centre of the cube."""
        offset = position % 1 - 0.5
        columns = [
            offset[:, factors].prod(axis=1)
            for degree in range(1, self.degree + 1)
            for factors in combinations_with_replacement(range(offset.shape[1]), degree)
        ]
        return np.reshape(columns, (len(columns), len(offset))).T


def _distinct_rows(rows: Array) -> tuple[Array, Array]:
    """As ``np.unique(rows, axis=0, return_inverse=True)``, which is many times slower."""
    label = np.unique(rows[:, 0], return_inverse=True)[1]
    for column in rows.T[1:]:
        values, rank = np.unique(column, return_inverse=True)
        label = np.unique(label * len(values) + rank, return_inverse=True)[1]
    distinct = np.empty((label.max() + 1, rows.shape[1]))
    distinct[label] = rows
    return distinct, label
