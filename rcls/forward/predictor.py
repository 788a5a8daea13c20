"""Predictions for an estimator that fits a link."""

from numpy.typing import ArrayLike
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_is_fitted, validate_data

from rcls._engine.outliers import without
from rcls.forward.mean import MeanOnRequest
from rcls.plain import PlainReducer
from rcls.subspace import Array
from rcls.validation import encode_response


class IndexPredictor(PlainReducer):
    """A reducer that also predicts the mean of y from its variates."""

    def _store_mean(self, X: Array, y: Array, directions: int, columns: int) -> None:
        """On the leading `directions` as they now are, which were chosen among so many columns."""
        self._origin, self._to_index = self.mean_, self.directions_[:directions].T
        z = self._index(X)
        kept_z, kept_y = without(self.outliers_, z, y.copy())
        self._mean = MeanOnRequest(kept_z, kept_y, (z[self.outliers_], y[self.outliers_]), columns)

    def _index(self, X: Array) -> Array:
        return (X - self._origin) @ self._to_index

    def predict(self, X: ArrayLike) -> Array:
        """Predict the mean of y, by a smooth least-squares fit on the index.

        Parameters
        ----------
        X : array-like of shape (N, D)

        Returns
        -------
        ndarray of shape (N,)
            For two classes, the probability of the later one.
        """
        check_is_fitted(self, "components_")
        return self._mean.fitted.predict(self._index(validate_data(self, X, reset=False)))

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """The R² of `predict`.

        Parameters
        ----------
        X : array-like of shape (N, D)
        y : array-like of shape (N,)

        Returns
        -------
        float
        """
        predictions = self.predict(X)
        return float(r2_score(encode_response(y, len(predictions), vector=False)[0], predictions))
