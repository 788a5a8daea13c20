"""Each later rival against its definition, written out pair by pair."""

import numpy as np
import pytest
from scipy import stats

from rcls import CUME, IHT, MAVE, OPG, SCR, subspace_distance
from rcls._engine.whitening import whiten_rows
from rcls.forward.local import HALF_WEIGHT, RIDGE, WIDE, WIDER, bandwidth, local_slopes, mave_step

RNG = np.random.default_rng(0)
Z = whiten_rows(RNG.normal(size=(130, 4)))[0]
Y = Z[:, 0] + Z[:, 1] ** 2 / 2 + 0.1 * RNG.normal(size=130)
B = np.linalg.qr(np.eye(4, 2) + 0.2 * RNG.normal(size=(4, 2)))[0]


def weights(U, j):
    w = np.exp(-np.sum((U - U[j]) ** 2, axis=1) / 2)
    return w / w.sum()


def plane(X, w, y=Y):
    design = np.c_[np.ones(len(X)), X]
    penalty = RIDGE * (w @ w) * np.diag([0, *np.ones(X.shape[1])])
    return np.linalg.solve((design.T * w) @ design + penalty, design.T @ (w * y))[1:]


@pytest.mark.parametrize("y", [Y, Y.round()], ids=["plain", "tied"])
def test_cume(y):
    means = [Z[y <= t].sum(axis=0) / len(y) for t in y]
    expected = np.mean([np.outer(m, m) for m in means], axis=0)
    np.testing.assert_allclose(CUME().fit(Z, y).candidate_matrix_, expected, atol=1e-12)


@pytest.mark.parametrize("y", [Y, Y.round()], ids=["plain", "tied"])
def test_scr(y):
    i, j = np.triu_indices(len(y), 1)
    gaps = np.abs(y[i] - y[j])
    steps = (Z[i] - Z[j])[gaps <= np.quantile(gaps, 0.05, method="inverted_cdf")]
    least = np.linalg.eigh(steps.T @ steps)[1][:, :2]
    assert subspace_distance(SCR(2).fit(Z, y).components_, least.T) < 1e-9


def test_iht():
    y = (Y - Y.mean()) / Y.std()
    H = np.mean([t * np.outer(z, z) for z, t in zip(Z, y, strict=True)], axis=0)
    assert np.linalg.norm(H, 2) < 1
    K = np.array([np.linalg.matrix_power(H, k) @ Z.T @ y / len(y) for k in range(4)])
    np.testing.assert_allclose(IHT().fit(Z, Y).candidate_matrix_, K.T @ K, atol=1e-12)


def test_the_gradients_of_opg_are_weighted_least_squares():
    expected = [plane(Z, weights(Z @ B * 2, j)) for j in range(len(Z))]
    np.testing.assert_allclose(local_slopes(Z, Y[:, None], Z @ B * 2)[:, :, 0], expected, atol=1e-8)


@pytest.mark.parametrize("d", [1, 3])
def test_the_bandwidth_is_silvermans_widened(d):
    silverman = stats.gaussian_kde(Z[:, :d].T, "silverman").factor
    assert bandwidth(len(Z), d) == pytest.approx(WIDER * silverman)


@pytest.mark.parametrize("d", [1, 2])
def test_opg_narrows_its_kernel_along_the_gradients_of_the_round_before(d):
    y, metric = stats.zscore(Y), np.eye(4) / 2
    trend = Z.T @ y / len(y)
    for h in (WIDE, bandwidth(len(y), d)):
        U = Z @ metric / h
        G = trend + np.array([plane(Z, weights(U, j), y - Z @ trend) for j in range(len(Z))])
        values, axes = np.linalg.eigh(G.T @ G)
        shares = np.minimum(values, values[-d])
        metric = axes * np.sqrt(d * shares / shares.sum())
    found = OPG(d, n_rounds=2).fit(Z, Y + 5).candidate_matrix_
    np.testing.assert_allclose(found, G.T @ G / len(G), atol=1e-8)


@pytest.mark.parametrize("n_slices", [None, 5])
def test_mave_ends_where_its_step_stays(n_slices):
    fit = MAVE(2, n_slices, max_iter=200, tol=1e-5).fit(Z, Y)
    F = Y[:, None] < np.quantile(Y, [0.2, 0.4, 0.6, 0.8]) if n_slices else Y[:, None]
    stepped = mave_step(Z, stats.zscore(1.0 * F), fit.components_.T, bandwidth(len(Z), 2))
    assert subspace_distance(stepped.T, fit.components_) < 1e-4
    assert subspace_distance(fit.components_, np.eye(2, 4)) < 0.3
    assert MAVE(2, n_slices, max_iter=2, tol=1e-9).fit(Z, Y).n_iter_ == 2


def test_a_step_of_mave_minimises_its_double_sum():
    rows, targets = [], []
    for j in range(len(Z)):
        w = weights(Z @ B / 0.5, j)
        root = np.sqrt(w / (1 + HALF_WEIGHT * (w @ w)))
        rows.append(root[:, None] * np.kron(Z - w @ Z, plane(Z @ B, w)))
        targets.append(root * (Y - w @ Y))
    expected = np.linalg.lstsq(np.vstack(rows), np.hstack(targets))[0].reshape(4, 2)
    assert subspace_distance(mave_step(Z, Y[:, None], B, 0.5).T, expected.T) < 1e-6


@pytest.mark.parametrize("cls", [OPG, MAVE])
def test_a_quadratic_method_refuses_many_rows(cls, rng):
    with pytest.raises(ValueError, match="at most 10,000 rows"):
        cls().fit(rng.normal(size=(10_001, 2)), rng.normal(size=10_001))
