"""The sides of Weyl's bound and of the Davis-Kahan bound (11)."""

import numpy as np
from numpy.linalg import norm

from rcls.subspace import Array, by_size
from simulations.fitter import Candidate
from theory.inequality import ratio
from theory.kit.inequalities import VACUOUS
from theory.needs import PRECISION


def davis_kahan_terms(
    E: Array, Q: Array, rows: Array, least_gap: float, fitted_gap: float
) -> tuple[float, float, float]:
    """The three terms of (11), for E = M̂ - M. The gaps are λ_d(M) - ‖E‖ and λ_d(M̂), less ‖MQ‖."""
    middle = norm(rows @ E @ Q) / fitted_gap if fitted_gap > 0 else np.inf
    last = norm(E @ Q) / least_gap if least_gap > 0 else np.inf
    return float(norm(rows @ Q)), float(middle), float(last)


def ratios_of_fit(fit: Candidate, M: Array, d: int, is_precise: bool) -> dict[str, float]:
    """Left over right sides for what a fit reports, and for two ways of misreporting it.

    Eigenvalues go by size, so that a matrix of either sign, such as pHd's, is covered too.
    """
    values, vectors = by_size(M)
    sizes, fitted_sizes = np.abs(values), np.abs(fit.eigenvalues)
    E, Q = fit.matrix - M, vectors[d:].T @ vectors[d:]
    size_of_E = float(norm(E, 2))
    fitted_values, fitted_vectors = by_size(fit.matrix)
    gap, fitted_gap = sizes[d - 1] - sizes[d], abs(fitted_values[d - 1]) - sizes[d]
    rounding = 1e-12 * fitted_sizes[0] / max(fitted_gap, 1e-300)

    def weyl(reported: Array) -> float:
        return ratio(np.abs(reported - sizes).max(), size_of_E)

    def steps(rows: Array) -> list[float]:
        left, middle, right = davis_kahan_terms(E, Q, rows, gap - size_of_E, fitted_gap)
        left -= rounding + (0 if is_precise else PRECISION)
        sides = (left, middle), (middle, right)
        return [VACUOUS if np.isinf(b) else min(ratio(a, b), 1e9) for a, b in sides]

    first, second = steps(fit.directions)
    return {
        "weyl": weyl(fitted_sizes),
        "weyl, rising": weyl(fitted_sizes[::-1]),
        "davis-kahan": first,
        "second step": second,
        "davis-kahan, skipping": steps(fitted_vectors[1 : d + 1])[0],
    }
