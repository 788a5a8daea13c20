"""The sides of Weyl's bound and of the Davis-Kahan bound (11)."""

import numpy as np
from numpy.linalg import norm

from rcls.subspace import Array
from simulations.fitter import Candidate, by_size
from theory.inequality import ratio
from theory.kit.inequalities import VACUOUS
from theory.needs import PRECISION


def davis_kahan_terms(
    M: Array, M_hat: Array, Q: Array, rows: Array, rest: float = 0.0
) -> list[float]:
    """The three terms of (11), where `rows` span the fit and Q is M's other eigenvectors.

    The paper has MQ = 0. Otherwise `rest`, which is ‖MQ‖, narrows both gaps.
    """
    d, E = round(len(Q) - np.trace(Q)), M_hat - M
    fitted_gap = abs(by_size(M_hat)[0][d - 1]) - rest
    true_gap = abs(by_size(M)[0][d - 1]) - rest - norm(E, 2)
    middle = norm(rows @ E @ Q) / fitted_gap if fitted_gap > 0 else np.inf
    last = norm(E @ Q) / true_gap if true_gap > 0 else np.inf
    return [float(norm(rows @ Q)), middle, last]


def ratios_of_fit(fit: Candidate, M: Array, d: int, is_precise: bool) -> dict[str, float]:
    """Left over right sides for what a fit reports, and for two ways of misreporting it.

    Eigenvalues go by size, so that a matrix of either sign, such as pHd's, is covered too.
    """
    values, vectors = by_size(M)
    sizes, fitted_sizes = np.abs(values), np.abs(fit.eigenvalues)
    Q, rest = vectors[d:].T @ vectors[d:], sizes[d]
    rounding = 1e-12 * fitted_sizes[0] / max(fitted_sizes[d - 1] - rest, 1e-300)

    def weyl(reported: Array) -> float:
        return ratio(np.abs(reported - sizes).max(), norm(fit.matrix - M, 2))

    def steps(rows: Array) -> list[float]:
        left, middle, right = davis_kahan_terms(M, fit.matrix, Q, rows, rest)
        left -= rounding + (0 if is_precise else PRECISION)
        sides = (left, middle), (middle, right)
        return [VACUOUS if np.isinf(b) else min(ratio(a, b), 1e9) for a, b in sides]

    first, second = steps(fit.directions)
    return {
        "weyl": weyl(fitted_sizes),
        "weyl, rising": weyl(fitted_sizes[::-1]),
        "davis-kahan": first,
        "second step": second,
        "davis-kahan, skipping": steps(by_size(fit.matrix)[1][1 : d + 1])[0],
    }
