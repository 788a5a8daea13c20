"""Data in the form that all the tests work on."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_array

from rcls._engine.copies import distinct_rows
from rcls._engine.outliers import wild_rows, without
from rcls._engine.whitening import Whitening, order_of, whiten_rows
from rcls.subspace import Array
from rcls.validation import encode_response


@dataclass(frozen=True)
class WhiteData:
    """Independent whitened rows in the order of y, so that their first order cannot matter."""

    X: Array  # the same rows, as they were given
    Z: Array
    y: Array
    is_labels: bool
    whitening: Whitening

    @classmethod
    def of(cls, X: ArrayLike, y: ArrayLike, without_wild_rows: bool = False) -> "WhiteData":
        """Check, keep one row of each group of copies, and whiten."""
        rows = check_array(X, input_name="X", ensure_min_samples=3)
        response, is_labels = encode_response(y, len(rows), vector=False)
        if without_wild_rows:
            rows, response = without(wild_rows(rows, response), rows, response)
        distinct = distinct_rows(rows, response)[0]
        rows, response = rows[distinct], response[distinct]
        Z, whitening = whiten_rows(rows)
        order = order_of(Z, response)
        return cls(rows[order], Z[order], response[order], is_labels, whitening)

    @property
    def has_many_classes(self) -> bool:
        """Whether y has more than two unordered classes, so that no curve can be fitted to it."""
        return bool(self.is_labels and self.y.max() > 1)

    @property
    def response(self) -> Any:
        """y as an estimator takes it."""
        return np.char.add("class ", self.y.astype(str)) if self.is_labels else self.y
