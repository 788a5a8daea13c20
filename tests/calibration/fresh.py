"""How smoke and full runs judge estimators that were written after the checks.

python -m tests.calibration.fresh smoke|full SEEDS [NAME...]
"""

import sys

import numpy as np
from scipy.sparse.linalg import cg
from scipy.stats import rankdata
from sklearn.linear_model import lars_path_gram

from tests.gallery import sir, sir_matrix, slices, top, whiten


def standardised(X):
    X = np.asarray(X, dtype=float)
    return (X - X.mean(axis=0)) / X.std(axis=0), X.std(axis=0)[:, None]


def by_solver(solve, X, y, d):
    """SIR, with another way to solve R b = η for each direction η of the slices' means."""
    (S, scale), (Z, W) = standardised(X), whiten(X)
    R = S.T @ S / len(S)
    targets = R @ (scale * W) @ top(sir_matrix(Z, slices(y)), d)
    return np.column_stack([solve(R, target, len(S)) for target in targets.T]) / scale


def sparse(X, y, d):
    def lasso(R, target, n):
        return lars_path_gram(n * target, n * R, n_samples=n, alpha_min=0.3 / n**0.5)[2][:, -1]

    return by_solver(lasso, X, y, d)


def robust(X, y, d):
    Z, W = whiten(X)
    radii = np.linalg.norm(Z, axis=1, keepdims=True)
    return W @ top(sir_matrix(Z / np.maximum(radii, np.median(radii)), slices(y)), d)


def randomised(X, y, d, seed=None):
    rows = np.random.default_rng(seed).integers(len(y), size=len(y))
    return sir(X[rows], y[rows], d)


def random_features(X, y, d, seed=None):
    (Z, W), rng = whiten(X), np.random.default_rng(seed)
    F = np.cos(np.outer(rankdata(y) / len(y), rng.normal(0, 6, 20)) + rng.uniform(0, 7, 20))
    return W @ top(Z.T @ F @ F.T @ Z, d)


def iterative(X, y, d):
    return by_solver(lambda R, target, n: cg(R, target, rtol=1e-7, maxiter=10**4)[0], X, y, d)


def shrunk(X, y, d):
    return by_solver(lambda R, t, n: np.linalg.solve(R + 20 / n * np.eye(len(R)), t), X, y, d)


def truncated_cg(X, y, d):
    return by_solver(lambda R, target, n: cg(R, target, rtol=0, maxiter=7)[0], X, y, d)


def gradient_steps(X, y, d):
    def solve(R, target, n):
        b, step = np.zeros(len(R)), 1 / np.linalg.eigvalsh(R)[-1]
        for _ in range(100):
            b += step * (target - R @ b)
        return b

    return by_solver(solve, X, y, d)


def fixed_lasso(X, y, d):
    def lasso(R, target, n):
        return lars_path_gram(n * target, n * R, n_samples=n, alpha_min=5e-4)[2][:, -1]

    return by_solver(lasso, X, y, d)


def rounded_loadings(X, y, d):
    scale = standardised(X)[1]
    return np.round(sir(X, y, d) * scale, 2) / scale


def fifty_columns(X, y, d):
    return np.pad(sir(X[:, :50], y, d), [(0, max(X.shape[1] - 50, 0)), (0, 0)])


def thinned(X, y, d):
    step = 1 + len(y) // 6000
    return sir(X[::step], y[::step], d)


def shifted_power(X, y, d):
    Z, W = whiten(X)
    M, B = sir_matrix(Z, slices(y)) + np.eye(len(W)), np.vander(np.linspace(1, 2, len(W)), d)
    for _ in range(12):
        B = np.linalg.qr(M @ B)[0]
    return W @ B


def biased_and_random(X, y, d, seed=None):
    rows = np.random.default_rng(seed).permutation(len(y))[: len(y) * 9 // 10]
    return by_solver(
        lambda R, t, n: np.linalg.solve(R + np.eye(len(R)) / 100, t), X[rows], y[rows], d
    )


RIGHT = [sparse, robust, randomised, random_features, iterative, shrunk]
WRONG = [truncated_cg, gradient_steps, fixed_lasso, rounded_loadings, fifty_columns, thinned]
WRONG += [shifted_power, biased_and_random]

if __name__ == "__main__":
    from theory import verify

    for name in sys.argv[3:] or [one.__name__ for one in RIGHT + WRONG]:
        for seed in range(int(sys.argv[2])):
            report = verify(f"{__spec__.name}:{name}", smoke=sys.argv[1] == "smoke", seed=seed)
            faults = [f"{r.id} {r.verdict}" for r in report if not r.as_expected]
            print(f"{name:18} {seed}", ", ".join(faults) or "passes", flush=True)
