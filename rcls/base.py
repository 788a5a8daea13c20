"""The protocol that every estimator of the index space shares."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from rcls.subspace import Array, orthonormal_rows
from rcls.validation import TooManyComponentsError, encode_response, require_integer
from rcls.whitening import Whitening


class Reducer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A supervised linear map from D columns to `n_components` directions."""

    n_components: Any
    _takes_labels: ClassVar[bool] = False  # more than two unordered classes
    _takes_vectors: ClassVar[bool] = False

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
        """Project X, less the training mean, onto the fitted directions.

        Parameters
        ----------
        X : array-like of shape (N, D)

        Returns
        -------
        ndarray of shape (N, n_components)
        """
        check_is_fitted(self, "components_")
        return (validate_data(self, X, reset=False) - self.mean_) @ self.components_.T

    def _fit(self, X: Array, y: Array, is_labels: bool) -> None:
        raise NotImplementedError

    def _validate(self, X: ArrayLike, y: ArrayLike) -> tuple[Array, Array, bool]:
        require_integer("n_components", self.n_components, 1)
        rows = validate_data(self, X, ensure_min_samples=3)
        response, is_labels = encode_response(y, len(rows), vector=self._takes_vectors)
        if is_labels and not self._takes_labels and response.max() > 1:
            raise ValueError(
                f"{type(self).__name__} needs a numeric or binary y, not unordered class labels. "
                "SIR, SIRII, SAVE, DR and KDR take those."
            )
        self.n_components_ = self.n_components
        return rows, response, is_labels

    def _require_rank(self, whitening: Whitening) -> None:
        if self.n_components_ > whitening.rank:
            raise TooManyComponentsError(
                f"n_components={self.n_components_}, but X has only {whitening.rank} "
                f"independent columns (n_features={self.n_features_in_})."
            )

    def _store_directions(self, directions: Array, whitening: Whitening) -> None:
        """Map the columns of `directions` from working coordinates back to those of X."""
        self.mean_, self.whitening_ = whitening.mean, whitening.matrix
        self.components_ = orthonormal_rows((whitening.matrix @ directions).T)
        self._n_features_out = len(self.components_)

    def _decompose(self, candidate: Array, whitening: Whitening, advice: str = "") -> None:
        """Take the leading eigenvectors of a candidate matrix."""
        self._require_rank(whitening)
        values, vectors = np.linalg.eigh(candidate)
        order = np.argsort(-np.abs(values), kind="stable")
        values = values[order]
        rank = np.count_nonzero(np.abs(values) > 1e-14 * abs(values[0]))
        if self.n_components_ > rank:
            raise TooManyComponentsError(
                f"n_components={self.n_components_}, but the candidate matrix of "
                f"{type(self).__name__} has rank {rank} on these data.{advice}"
            )
        self.candidate_matrix_, self.eigenvalues_ = candidate, values
        self._store_directions(vectors[:, order[: self.n_components_]], whitening)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "components_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
