"""The inverse regression methods of Table 1. Z is the whitened X."""

from dataclasses import replace

import numpy as np

from rcls._engine.moments import Slices
from rcls._engine.partitions import SortedRows, is_tiling, merge_thin
from rcls.base import Abilities
from rcls.sliced import SlicedReducer
from rcls.subspace import Array
from rcls.validation import TooManyComponentsError

_DETAILS = """

    Parameters
    ----------
    n_components : int or "auto", default=1
        The dimension d. "auto" takes it from `select_dimension`.
    n_slices : int, default=10
        The number of slices. Class labels (strings, or a pandas categorical) are their own
        slices, and so are the values of a numeric y that has at most `n_slices` of them.
    partition : {"quantile", "uniform"} or array of interior edges, default="quantile"
        Slices of equal count, of equal width, or between the edges. (low, high) pairs serve too,
        if they follow one another and hold every row.
    min_slice_size : int or "auto", default="auto"
        Thinner slices are merged with a neighbour. "auto" merges single rows of a numeric y.

    Attributes
    ----------
    components_ : ndarray of shape (d, D)
        Orthonormal rows in the coordinates of X, each with its largest entry positive.
    directions_ : ndarray of shape (d, D)
        The same span, as rows that give uncorrelated variates of variance 1, strongest first.
    n_slices_ : int
        The number of slices really used.
    candidate_matrix_, eigenvalues_ : ndarray
        In the coordinates ``(X - mean_) @ whitening_``, largest eigenvalue first.
    slice_weights_, slice_sizes_, slice_covariances_ : ndarray
        The share, row count and covariance of each slice.

    References
    ----------
    """
_LI = "K.-C. Li (1991). Sliced inverse regression for dimension reduction. *JASA* 86, 316–327."
_COOK = "R. D. Cook and S. Weisberg (1991). Comment on Li (1991). *JASA* 86, 328–332."
_LI_AND_WANG = (
    "B. Li and S. Wang (2007). On directional regression for dimension reduction. "
    "*JASA* 102, 997–1008."
)


class InverseRegression(SlicedReducer):
    """A method built on the moments of Z given the slice."""

    abilities = Abilities(labels=True, sliced=True)

    def _safeguard(self, ranges: Array, rows: SortedRows, rank: int) -> Array:
        if not is_tiling(ranges, len(rows.y)):
            raise ValueError(
                f"{type(self).__name__} needs each row in exactly one slice, so the pairs of "
                "partition must follow one another without overlap or gap. RCLS takes any pairs."
            )
        automatic = 0 if rows.is_labels else 2  # a slice needs two rows to have a spread
        min_size = automatic if self.min_slice_size == "auto" else self.min_slice_size
        return merge_thin(ranges, min_size)

    def _fit_slices(self, slices: Slices) -> None:
        if len(slices.count) == 1:
            raise TooManyComponentsError(
                f"{type(self).__name__} compares slices, but all rows fell into one, as they do if "
                "nearly all have the same y. Raise n_slices, lower min_slice_size or use "
                "partition='quantile'."
            )
        super()._fit_slices(slices)


def _between(slices: Slices) -> Array:
    """Cov(E[Z | slice])."""
    return (slices.mean.T * slices.weight) @ slices.mean


def _mean_square(slices: Slices, matrices: Array) -> Array:
    """The mean over slices of the square of a symmetric matrix."""
    rows = (np.sqrt(slices.weight)[:, None, None] * matrices).reshape(-1, matrices.shape[-1])
    return rows.T @ rows


class SIR(InverseRegression):
    __doc__ = "Sliced inverse regression: Cov(E[Z | Y])." + _DETAILS + _LI

    abilities = replace(InverseRegression.abilities, tests="sir")

    def candidate(self, slices: Slices) -> Array:
        """Cov(E[Z | Y])."""
        return _between(slices)


class SIRII(InverseRegression):
    __doc__ = "SIR II: E(Cov(Z | Y) - E Cov(Z | Y))²." + _DETAILS + _LI

    def candidate(self, slices: Slices) -> Array:
        """E(Cov(Z | Y) - E Cov(Z | Y))²."""
        average = np.tensordot(slices.weight, slices.covariance, 1)
        return _mean_square(slices, slices.covariance - average)


class SAVE(InverseRegression):
    __doc__ = "Sliced average variance estimation: E(I - Cov(Z | Y))²." + _DETAILS + _COOK

    abilities = replace(InverseRegression.abilities, tests="save")

    def candidate(self, slices: Slices) -> Array:
        """E(I - Cov(Z | Y))²."""
        return _mean_square(slices, np.eye(slices.mean.shape[1]) - slices.covariance)


class DR(InverseRegression):
    __doc__ = (
        "Directional regression: E(2I - E[(Z - Z')(Z - Z')ᵀ | Y, Y'])²." + _DETAILS + _LI_AND_WANG
    )

    def candidate(self, slices: Slices) -> Array:
        """Li and Wang's sum over pairs of slices, expanded into sums over single slices."""
        second = slices.covariance + slices.mean[:, :, None] * slices.mean[:, None, :]
        B = _between(slices)
        return 2 * (_mean_square(slices, second - np.eye(len(B))) + B @ B + np.trace(B) * B)
