"""Sub-Gaussian norms of finite distributions: ‖Z‖ = inf{t > 0 : E exp(Z²/t²) ≤ 2}."""

import numpy as np
from numpy.typing import ArrayLike

from rcls.subspace import Array


def psi2(atoms: ArrayLike, weights: ArrayLike | None = None) -> float:
    """The sub-Gaussian norm of a finite distribution.

    For numbers it is exact. For vectors it is the largest norm of a projection, found by ascent
    from every atom and axis; should that miss the global maximum, the result is too small.

    Parameters
    ----------
    atoms : array-like of shape (n,) or (n, D)
    weights : array-like of shape (n,), optional
        Positive, and normalised here. Equal by default.

    Returns
    -------
    float

    Examples
    --------
    >>> round(psi2([-1, 1]) ** -2, 6)  # ln 2
    0.693147
    """
    X = np.asarray(atoms, dtype=float)
    X = X.reshape(len(X), -1)
    p = np.ones(len(X)) if weights is None else np.asarray(weights, dtype=float)
    p = p / p.sum()
    directions = np.vstack([X, np.eye(X.shape[1])]).T if X.shape[1] > 1 else np.ones((1, 1))
    best = 0.0
    for _ in range(100):
        directions = directions[:, np.abs(X @ directions).max(axis=0) > 0]
        if directions.size == 0:
            break
        Z = X @ (directions / np.linalg.norm(directions, axis=0))
        u = _inverse_square(Z**2, p[:, None])
        previous, best = best, float(u.min() ** -0.5)
        if X.shape[1] == 1 or best <= previous * (1 + 1e-9):
            break
        # E exp(u (v·X)²) is convex in v, so moving to its gradient cannot lower it.
        directions = X.T @ (p[:, None] * np.exp(u * Z**2) * Z)
    return best


def psi2_of_columns(atoms: Array, weights: Array, bins: int = 200) -> Array:
    """The norm of each column, for many atoms whose weights sum to 1. Sizes are binned first."""
    sizes, count = np.abs(atoms.T), atoms.shape[1]
    step = sizes.max(axis=1, keepdims=True) / (bins - 1)
    shares = [np.bincount(row, weights, bins) for row in (sizes / step + 0.5).astype(int)]
    squares = (step * np.arange(bins)).T ** 2
    return _inverse_square(squares, np.reshape(shares, (count, bins)).T.clip(1e-100)) ** -0.5


def _inverse_square(squares: Array, p: Array) -> Array:
    """Solve E exp(u Z²) = 2 for each column. From above, Newton's steps fall monotonically."""
    u = 1 / np.max(squares / np.log(2 / p), axis=0)
    for _ in range(100):
        terms = p * np.exp(u * squares)
        total = terms.sum(axis=0)
        step = np.log(total / 2) * total / np.sum(terms * squares, axis=0)
        u = u - step
        if (np.abs(step) <= 1e-13 * u).all():
            break
    return u
