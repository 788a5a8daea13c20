"""Constants that serve Theorems 6 and 7 and (17) on every law, in the limit of large N.

docs/worst-case.md proves them, in the same notation.
"""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc, chdtri, lambertw

from rcls.subspace import Array
from simulations.exact.limit_law import CHERNOFF

L = np.log(2)  # the largest EZ² of a variable whose ψ₂ norm is 1
LARGEST_U = 5  # of the range that is reported apart


def ceiling(quantity: str, all_u: bool) -> float:
    """A constant with which the limit law of an error obeys `BoundTerms.bound`.

    Parameters
    ----------
    quantity : {"matrix", "off-index", "error"}
        The left side of Theorem 6, Theorem 7 or (17).
    all_u : bool
        Whether it must serve every u, or only those up to `LARGEST_U`.

    Returns
    -------
    float
    """
    c = slice_ceiling()
    variances = {"matrix": 4 * c**2 + L**6, "off-index": c**2, "error": 2 * c**2}
    return float(np.sqrt(variances[quantity] * tail_factor(all_u)))


def fourth_moment(second: ArrayLike) -> Array:
    """m(s), the largest EZ⁴ of a variable with EZ² = s and a ψ₂ norm of at most 1."""
    s = np.asarray(second)
    return s * (-s - lambertw(-s * np.exp(-s), -1).real)


@cache
def slice_ceiling() -> float:
    """c, which bounds a slice's slope times the deviation of its estimate, in the paper's units."""
    steps = np.linspace(0, 1, 201)[1:-1]
    t, p = steps[:, None], steps
    peak = -lambertw(-2 * np.exp(-2)).real  # m rises up to here, and then falls
    residual = fourth_moment(np.minimum(L * (1 - t**2) * (p / (p + t)) ** 2, peak))
    predictor = fourth_moment(L * p**2) - (L * p**2) ** 2
    square = L**2 * p**4 * (1 - t**2) + (p + t) ** 2 * np.sqrt(residual * predictor)
    largest = L**2 * np.max(t * np.sqrt(square))
    return float(np.ceil(1000 * largest) / 1000)  # upwards, as a grid falls short of a maximum


def tail_factor(all_u: bool) -> float:
    """λ: if each w ≤ 1 and Σw ≤ D, then P(Σ wχ²₁ > λ(D + u)) ≤ exp(-u)."""
    if all_u:
        return CHERNOFF
    D, chance = np.arange(2, 201), np.exp(-LARGEST_U)  # a larger D needs less than 1.5
    mean_of_tail = D * chdtrc(D + 2, chdtri(D, chance)) / chance
    return float(np.max(mean_of_tail / (D + LARGEST_U)))
