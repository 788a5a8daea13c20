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
        u = _inverse_square(Z**2, np.log(p)[:, None])
        previous, best = best, float(u.min() ** -0.5)
        if X.shape[1] == 1 or best <= previous * (1 + 1e-9):
            break
        # E exp(u (v·X)²) is convex in v, so moving to its gradient cannot lower it.
        directions = X.T @ (p[:, None] * np.exp(u * Z**2) * Z)
    return best


def psi2_of_logs(values: Array, log_weights: Array) -> float:
    """The norm of numbers whose weights, given up to a factor, may be too small for a float."""
    log_p = log_weights - np.logaddexp.reduce(log_weights)
    return float(_inverse_square(values[:, None] ** 2, log_p[:, None])[0] ** -0.5)


def binned(values: Array, log_weights: Array, bins: int = 400) -> tuple[Array, Array]:
    """The same law on fewer atoms: the mean and the log weight of each bin that is not empty."""
    index = ((values - values.min()) * (bins / (np.ptp(values) or 1))).astype(int)
    largest = np.full(bins + 1, -np.inf)
    np.maximum.at(largest, index, log_weights)
    relative = np.exp(log_weights - largest[index])
    total, moment = (np.bincount(index, w, bins + 1) for w in (relative, relative * values))
    used = total > 0
    return moment[used] / total[used], largest[used] + np.log(total[used])


def _inverse_square(squares: Array, log_p: Array) -> Array:
    """Solve E exp(u Z²) = 2 for each column. From above, Newton's steps fall monotonically."""
    u = 1 / np.max(squares / (np.log(2) - log_p), axis=0)
    for _ in range(100):
        terms = np.exp(log_p + u * squares)
        total = terms.sum(axis=0)
        step = np.log(total / 2) * total / np.sum(terms * squares, axis=0)
        u = u - step
        if (np.abs(step) <= 1e-13 * u).all():
            break
    return u
