"""The base class of the estimators: the plain fit, with the choice of d above it."""

from numpy.typing import ArrayLike

from rcls.inference.dimension import select_dimension
from rcls.plain import Abilities, PlainReducer
from rcls.subspace import Array
from rcls.validation import TooManyComponentsError, require_integer

__all__ = ["Abilities", "Reducer"]


class Reducer(PlainReducer):
    """A supervised linear map from D columns to `n_components` directions.

    With ``n_components="auto"``, `select_dimension` chooses their number before the fit.
    """

    def _dimension(self, X: Array, y: ArrayLike) -> int:
        require_integer("n_components", self.n_components, 1, or_auto=True)
        if self.n_components != "auto":
            return self.n_components
        self.dimension_selection_ = select_dimension(self, X, y)
        if self.dimension_selection_.dimension == 0:
            raise TooManyComponentsError(
                f"n_components='auto' found d = 0: {type(self).__name__} sees no direction "
                "along which y depends on X."
            )
        return self.dimension_selection_.dimension
