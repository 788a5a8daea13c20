"""The columns of a wide X, in the form in which they are compared."""

from dataclasses import dataclass

import numpy as np

from rcls._engine.whitening import inverse_deviations
from rcls.subspace import Array

TAIL = 0.025  # values are held within twice the range of the rest: four deviations, if normal


@dataclass(frozen=True)
class Columns:
    """Standardised `values`, and their standardised `sizes`, which a symmetric link moves."""

    values: Array
    sizes: Array

    @classmethod
    def of(cls, X: Array) -> "Columns":
        """No single cell may choose a column. The sizes need few digits, and half the memory."""
        values = np.array(X, dtype=float, order="F")
        ends = [tail := int(TAIL * len(X)), len(X) - 1 - tail]
        low, high = np.partition(values, ends, axis=0)[ends]
        reach = np.where(high > low, (high - low) / 2, np.inf)  # a rare dummy stays
        values = standardised(values.clip(low - reach, high + reach, out=values))[0]
        return cls(values, standardised(np.abs(values, dtype=np.float32))[0])

    def __getitem__(self, columns: Array) -> "Columns":
        return Columns(self.values[:, columns], self.sizes[:, columns])


def standardised(X: Array) -> tuple[Array, Array]:
    """X itself, changed in place, and the factor of each column. A constant one has 0."""
    origin = X[0].copy()  # an actual row, so that constant columns become exactly zero
    X -= origin
    X -= (shift := X.mean(axis=0))
    factors = inverse_deviations(origin + shift, np.einsum("ij,ij->j", X, X) / len(X))
    X *= factors
    return X, factors
