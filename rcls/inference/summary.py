"""The table of a fit's loadings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np
from scipy import stats

from rcls.subspace import Array


@dataclass(frozen=True, repr=False)
class FitSummary:
    """What `RefinedRCLS.summary` returns. It prints as a table, also in a notebook.

    Attributes
    ----------
    facts : dict
        The size of the data, the working model and so on.
    loadings : pandas.DataFrame
        A row for each direction and column, with the loading, its standard error, t, the p-value
        and the ends of its interval.
    """

    facts: Mapping[str, Any]
    loadings: Any

    @classmethod
    def of(
        cls,
        facts: Mapping[str, Any],
        names: Sequence[str],
        components: Array,
        errors: Array,
        alpha: float,
    ) -> "FitSummary":
        """Tabulate."""
        import pandas as pd  # slow to import, and needed only here

        values, errors = components.ravel(), errors.ravel()
        t, half = (
            values / errors.clip(np.finfo(float).tiny ** (1 / 2)),
            stats.norm.isf(alpha / 2) * errors,
        )
        columns = {
            "loading": values,
            "std err": errors,
            "t": t,
            "P>|t|": 2 * stats.norm.sf(np.abs(t)),
        }
        columns |= {f"[{alpha / 2:g}": values - half, f"{1 - alpha / 2:g}]": values + half}
        directions = range(1, len(components) + 1)
        index = pd.MultiIndex.from_product([directions, names], names=["direction", "column"])
        return cls(facts, pd.DataFrame(columns, index))

    def __repr__(self) -> str:
        return f"{self._heading}\n\n{self.loadings.to_string(float_format='{:.4f}'.format)}"

    def _repr_html_(self) -> str:
        return (
            f"<p>{escape(self._heading)}</p>{self.loadings.to_html(float_format='{:.4f}'.format)}"
        )

    @property
    def _heading(self) -> str:
        return "\n".join(f"{name}: {value}" for name, value in self.facts.items())
