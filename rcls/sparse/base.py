"""What the estimators that select columns share."""

import warnings

import numpy as np

from rcls.plain import PlainReducer
from rcls.subspace import Array, orthonormal_rows
from rcls.validation import TooManyComponentsError


class NothingSelectedWarning(UserWarning):
    """No column was selected for some direction."""


class SparseReducer(PlainReducer):
    """A direction for which no column is selected is a row of zeros, and its variate is 0."""

    def _require_columns(self, X: Array) -> None:
        if not (varying := np.count_nonzero(np.ptp(X, axis=0))):
            raise ValueError("Every column of X is constant.")
        if self.n_components_ > varying:
            raise TooManyComponentsError(
                f"n_components={self.n_components_}, but X has only {varying} columns that vary "
                f"(n_features={self.n_features_in_})."
            )

    def _store_loadings(self, loadings: Array, X: Array) -> None:
        """From rows in the coordinates of X, of which some may be missing or repeat others."""
        self.support_, self.mean_ = loadings.any(axis=0), X.mean(axis=0, dtype=float)
        variates = (X[:, self.support_] - self.mean_[self.support_]) @ loadings[:, self.support_].T
        found: list[int] = []
        for k in range(len(loadings)):
            found += [k] * int(np.linalg.matrix_rank(variates[:, [*found, k]]) > len(found))
        self.directions_, components = loadings[found], orthonormal_rows(loadings[found])
        self.directions_ *= np.sign(np.sum(self.directions_ * components, axis=1))[:, None]
        if found:
            self._standardise(X)
        missing = [(0, self.n_components_ - len(found)), (0, 0)]
        self.directions_ = np.pad(self.directions_, missing)
        self.components_, self._n_features_out = np.pad(components, missing), self.n_components_
        if len(found) < self.n_components_:
            what = f"columns for only {len(found)} of {self.n_components_} directions"
            warnings.warn(
                f"{type(self).__name__} selected {what if found else 'no column'}. A direction "
                "that it has not found is 0.",
                NothingSelectedWarning,
                stacklevel=4,
            )
