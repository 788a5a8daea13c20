"""Where many columns each matter little, shrinkage finds them, and steadies their loadings."""

import warnings

import numpy as np
from scipy.special import betaln, softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso

from rcls.sparse.evidence import crowding
from rcls.subspace import Array

LENIENCE = 0.5  # times the penalty that keeps all idle columns out
CROWDED = 1.05  # normal scores, which f is but for ties, give 1 up to their rounding
RIDGE = 1e-8  # keeps the Gram matrix of collinear columns invertible
ROUNDS = 4  # of the lasso, each with the noise level of the last
SETTLED = 0.9  # of the last noise level, above which another round would change little
LEAST_NOISE = 0.05  # of f, which a line never fits exactly
TOL, MAX_ITER = 1e-2, 50  # of the lasso, which only has to rank the columns
SMOOTHNESS = np.arange(-1, 6)  # the powers of the correlation matrix that serve as priors


def with_faint_columns(Z: Array, f: Array, chosen: list[int], most: int) -> list[int]:
    """Columns that hide each other from single steps enter a lenient lasso together."""
    (n, D), f = Z.shape, f - f.mean()
    lasso = Lasso(fit_intercept=False, copy_X=False, tol=TOL, max_iter=MAX_ITER, warm_start=True)
    noise = np.std(f - Z[:, chosen] @ np.linalg.lstsq(Z[:, chosen], f)[0])
    for _ in range(ROUNDS):
        lasso.alpha = LENIENCE * max(noise, LEAST_NOISE) * np.sqrt(2 * np.log(D + 1) / n)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            slopes = lasso.fit(Z, f, check_input=False).coef_
        if (lower := np.std(f - Z @ slopes)) > SETTLED * noise:
            break
        noise = lower
    # The posterior takes the noise to be normal, which a crowded column would exploit.
    sizes = np.abs(slopes) * (crowding(Z, f[:, None] / np.linalg.norm(f)) < CROWDED)
    sizes[chosen] = 0
    pool = np.argsort(-sizes)[: min(np.count_nonzero(sizes), most - len(chosen))]
    return chosen + _worth_their_cost(Z, f, chosen, pool.tolist())


def _worth_their_cost(Z: Array, f: Array, chosen: list[int], pool: list[int]) -> list[int]:
    """Drop the weakest of the pool in turn, and keep the set with the best posterior on the way."""
    (n, D), columns = Z.shape, Z[:, chosen + pool]
    gram, moments = columns.T @ columns + RIDGE * n * np.eye(columns.shape[1]), f @ columns
    left, sets = list(range(columns.shape[1])), []
    for k in range(len(left), len(chosen) - 1, -1):
        inverse = np.linalg.inv(gram[np.ix_(left, left)])
        slopes = inverse @ moments[left]
        unexplained = max(1 - slopes @ moments[left] / (f @ f), 0)
        # Zellner's g-prior with g = n, and every number of columns equally likely.
        likelihood = (n - 1 - k) / 2 * np.log1p(n) - (n - 1) / 2 * np.log1p(n * unexplained)
        sets.append((likelihood + betaln(k + 1, D - k + 1), left[len(chosen) :]))
        if k > len(chosen):
            losses = slopes**2 / inverse.diagonal()
            del left[len(chosen) + int(losses[len(chosen) :].argmin())]
    return [pool[i - len(chosen)] for i in max(sets)[1]]


def steadied(B: Array, errors: Array, correlations: Array) -> Array:
    """The posterior mean of whitened directions, whose loadings may follow the correlations.

    Along an axis of the correlation matrix with eigenvalue λ, a unit direction has a prior variance
    proportional to λ^p. The data weigh the powers p: a large one means that correlated columns
    have like loadings, and 0 that nothing is known.
    """
    (s, d), (eigenvalues, axes) = B.shape, np.linalg.eigh(correlations)
    priors = eigenvalues ** SMOOTHNESS[:, None]
    priors /= priors.sum(axis=1, keepdims=True)
    coordinates = axes.T @ B
    for k in range(d if s > d else 0):
        totals = priors + np.sum(errors[:, :, k] ** 2) / (s - d)
        weights = softmax(-np.sum(np.log(totals) + coordinates[:, k] ** 2 / totals, axis=1) / 2)
        coordinates[:, k] *= weights @ (priors / totals)
    return axes @ coordinates
