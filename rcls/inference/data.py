"""Data in the form that all the tests work on."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_array

from rcls._engine.outliers import tame_rows
from rcls._engine.whitening import Whitening, whiten_in_order
from rcls.subspace import Array
from rcls.validation import encode_response


@dataclass(frozen=True)
class WhiteData:
    """Whitened rows in the order of y, so that their first order cannot matter."""

    Z: Array
    y: Array
    is_labels: bool
    whitening: Whitening

    @classmethod
    def of(cls, X: ArrayLike, y: ArrayLike, without_wild_rows: bool = False) -> "WhiteData":
        """Check and whiten."""
        rows = check_array(X, input_name="X", ensure_min_samples=3)
        response, is_labels = encode_response(y, len(rows), vector=False)
        kept = tame_rows(rows, response) if without_wild_rows else slice(None)
        Z, response, whitening = whiten_in_order(rows[kept], response[kept])
        return cls(Z, response, is_labels, whitening)

    @property
    def has_many_classes(self) -> bool:
        """Whether y has more than two unordered classes, so that no curve can be fitted to it."""
        return bool(self.is_labels and self.y.max() > 1)

    @property
    def response(self) -> Any:
        """y as an estimator takes it."""
        return np.char.add("class ", self.y.astype(str)) if self.is_labels else self.y


def column_axes(whitening: Whitening) -> Array:
    """Row j is the unit vector to which the index space is orthogonal if column j is idle."""
    W = whitening.matrix
    if whitening.rank < len(W):
        raise ValueError(
            "Some columns of X are constant or collinear, so no test can tell which of them "
            "matter. Leave those out."
        )
    return W / np.linalg.norm(W, axis=1, keepdims=True)
