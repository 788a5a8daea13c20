"""The sides of Weyl's bound and of the Davis-Kahan bound (11)."""

import numpy as np
from numpy.linalg import norm

from rcls import RCLS
from rcls.subspace import Array, complement
from theory.inequality import ratio


def weyl_sides(M: Array, M_hat: Array, values: Array | None = None) -> tuple[float, float]:
    """The largest move of an eigenvalue, and ‖M̂ - M‖. `values` are those of M̂, largest first."""
    values = np.linalg.eigvalsh(M_hat)[::-1] if values is None else values
    return np.abs(values - np.linalg.eigvalsh(M)[::-1]).max(), float(norm(M_hat - M, 2))


def davis_kahan_terms(M: Array, M_hat: Array, A: Array, rows: Array | None = None) -> list[float]:
    """The three terms of (11), for Im M spanned by `A` and the fitted space by `rows`."""
    d, Q, E = len(A), complement(A), M_hat - M
    values, vectors = np.linalg.eigh(M_hat)
    rows = vectors[:, -d:].T if rows is None else rows
    room = np.linalg.eigvalsh(M)[-d] - norm(E, 2)
    last = norm(E @ Q) / room if room > 0 else np.inf
    return [float(norm(rows @ Q)), norm(rows @ E @ Q) / max(values[-d], 1e-300), last]


def ratios_of_fit(fit: RCLS, M: Array, A: Array) -> dict[str, float]:
    """Left over right sides for what a fit reports, and for two ways of misreporting it."""
    M_hat, d = fit.candidate_matrix_, len(fit.components_)
    left, middle, right = davis_kahan_terms(M, M_hat, A, fit.components_)
    left -= 1e-12 * fit.eigenvalues_[0] / fit.eigenvalues_[d - 1]  # the rounding of eigenvectors
    skipping = np.linalg.eigh(M_hat)[1][:, -d - 1 : -1].T
    return {
        "weyl": ratio(*weyl_sides(M, M_hat, fit.eigenvalues_)),
        "weyl, rising": ratio(*weyl_sides(M, M_hat, fit.eigenvalues_[::-1])),
        "davis-kahan": max(ratio(left, middle), ratio(middle, right)),
        "davis-kahan, skipping": min(ratio(*davis_kahan_terms(M, M_hat, A, skipping)[:2]), 1e9),
        "second step": 0.0 if np.isinf(right) else ratio(middle, right),
    }
