"""The plain fit that every estimator of the index space shares, for a given d."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from rcls._engine.whitening import Whitening
from rcls.subspace import Array, orthonormal_rows, spectrum
from rcls.validation import TooManyComponentsError, encode_response, require_integer

AFTER_SELECTION = (
    "Tests and regions on the rows that chose the columns would be far too confident. Select on "
    "one half of the rows, and apply RefinedRCLS to the columns in support_ on the other half."
)


@dataclass(frozen=True)
class Abilities:
    """What an estimator can do, so that no caller needs to ask for its class."""

    labels: bool = False  # y may have more than two unordered classes
    vectors: bool = False  # y may have several columns
    candidate: bool = True  # its directions are the leading eigenvectors of a matrix
    nested: bool = True  # that matrix does not depend on d, so one fit gives every d
    sliced: bool = False  # it is tuned by n_slices, which `fit_path` can vary
    sparse: bool = False  # it selects columns, and takes more of them than rows
    largest_d: float = np.inf  # the largest that is worth trying in a search
    largest_n: float = np.inf  # the most rows that it takes, if its time is quadratic
    most_columns: float = np.inf  # that it takes, if its time or memory is quadratic in them
    tests: Literal["permutation", "sir", "save", "smooth fit"] = "permutation"  # the best it has


def abilities_of(estimator: Any) -> Abilities:
    """Those of any estimator. One that declares none is taken to have a candidate matrix."""
    return getattr(estimator, "abilities", Abilities())


def require_no_selection(estimator: Any) -> None:
    """Refuse to test with an estimator that selects columns."""
    if abilities_of(estimator).sparse:
        raise ValueError(f"{type(estimator).__name__} has no tests. {AFTER_SELECTION}")


class on_request(cached_property):
    """An attribute that is computed whenever it is read, unless a fit has assigned it."""

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        return self if instance is None else self.func(instance)


class PlainReducer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A supervised linear map from D columns to `n_components` directions."""

    n_components: Any
    abilities: ClassVar[Abilities] = Abilities()

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Estimate the index space.

        Parameters
        ----------
        X : array-like of shape (N, D)
            The predictors.
        y : array-like of shape (N,) or (N, 1)
            The response.

        Returns
        -------
        self
        """
        self._fit(*self._validate(X, y))
        return self

    def transform(self, X: ArrayLike) -> Array:
        """The variates ``(X - mean_) @ directions_.T``, uncorrelated with variance 1 in training.

        Parameters
        ----------
        X : array-like of shape (N, D)

        Returns
        -------
        ndarray of shape (N, n_components)
        """
        check_is_fitted(self, "components_")
        return (validate_data(self, X, reset=False) - self.mean_) @ self.directions_.T

    def leading_directions(self, count: int) -> Array:
        """Up to `count` orthonormal rows from the candidate matrix, as many as its rank allows.

        Parameters
        ----------
        count : int

        Returns
        -------
        ndarray of shape (at most count, D)
            The first k rows span the space of the k leading eigenvectors.
        """
        return orthonormal_rows(self._eigenvectors(count).T)

    def _eigenvectors(self, count: int) -> Array:
        """Up to `count` leading ones, as columns in the coordinates of X."""
        return self.whitening_ @ spectrum(self.candidate_matrix_)[1][:, :count]

    def _fit(self, X: Array, y: Array, is_labels: bool) -> None:
        raise NotImplementedError

    def _validate(self, X: ArrayLike, y: ArrayLike) -> tuple[Array, Array, bool]:
        rows = validate_data(self, X, ensure_min_samples=3)
        if len(rows) > self.abilities.largest_n:
            raise ValueError(
                f"{type(self).__name__} takes at most {self.abilities.largest_n:,} rows, since its "
                f"time is quadratic, and X has {len(rows):,}. RefinedRCLS takes any number."
            )
        if rows.shape[1] > self.abilities.most_columns:
            raise ValueError(
                f"{type(self).__name__} takes at most {self.abilities.most_columns} columns, since "
                f"its cost is quadratic in them, and X has {rows.shape[1]:,}. RCLS, FusedRCLS and "
                "SIR take nearly as many as there are rows, and SparseRCLS and LassoSIR any number."
            )
        self.outliers_ = np.zeros(len(rows), dtype=bool)
        response, is_labels = encode_response(y, len(rows), vector=self.abilities.vectors)
        if is_labels and not self.abilities.labels and response.max() > 1:
            raise ValueError(
                f"{type(self).__name__} needs a numeric or binary y, not unordered class labels. "
                "SIR, SIRII, SAVE, DR and KDR take those."
            )
        self.n_components_ = self._dimension(rows, y)
        return rows, response, is_labels

    def _dimension(self, X: Array, y: ArrayLike) -> int:
        require_integer("n_components", self.n_components, 1)
        return self.n_components

    def _require_rank(self, whitening: Whitening) -> None:
        if self.n_components_ > whitening.rank:
            raise TooManyComponentsError(
                f"n_components={self.n_components_}, but X has only {whitening.rank} "
                f"independent columns (n_features={self.n_features_in_})."
            )

    def _store_directions(self, directions: Array, whitening: Whitening) -> None:
        """Map the columns of `directions` from working coordinates back to those of X."""
        self.mean_ = whitening.mean
        if not whitening.is_wide:
            self.whitening_ = whitening.matrix
        self.directions_ = whitening.to_loadings(directions).T
        self.components_ = orthonormal_rows(self.directions_)
        self.directions_ *= np.sign(np.sum(self.directions_ * self.components_, axis=1))[:, None]
        if whitening.covariance is not None:
            self._decorrelate(self.directions_ @ whitening.covariance @ self.directions_.T)
        self._n_features_out = len(self.components_)

    def _decorrelate(self, covariance: Array) -> None:
        """Gram-Schmidt on variates of this covariance, which keeps the first in front."""
        with suppress(np.linalg.LinAlgError):  # a variate is constant, which no scale can mend
            self.directions_ = np.linalg.inv(np.linalg.cholesky(covariance)) @ self.directions_

    def _standardise(self, X: Array) -> None:
        """Make the variates standard on all of X, which the whitening may not have seen."""
        variates = (X - self.mean_) @ self.directions_.T
        self._decorrelate(np.atleast_2d(np.cov(variates.T, ddof=0)))
        self.mean_ = X.mean(axis=0, dtype=float)

    def _decompose(self, candidate: Array, whitening: Whitening, advice: str = "") -> None:
        """Take the leading eigenvectors of a candidate matrix."""
        self._require_rank(whitening)
        self._store_spectrum(*spectrum(candidate), whitening, advice)
        self.candidate_matrix_ = candidate

    def _store_spectrum(
        self, values: Array, vectors: Array, whitening: Whitening, advice: str
    ) -> None:
        """From all the eigenvalues, and the eigenvectors of those that are not zero."""
        rank = vectors.shape[1]
        if self.n_components_ > rank:
            raise TooManyComponentsError(
                f"n_components={self.n_components_}, but the candidate matrix of "
                f"{type(self).__name__} has rank {rank} on these data.{advice}"
            )
        self.eigenvalues_ = values
        self._store_directions(vectors[:, : self.n_components_], whitening)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "components_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
