import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rcls import DR, RCLS, SAVE, SIR, SIRII, fit_path, fit_paths, sliced, subspace_distance
from rcls._engine import passes
from rcls.reference import algorithm_1, candidate_matrix
from simulations import draw_sample
from simulations.models import UNEVEN, ball_model

SAMPLE = draw_sample(UNEVEN.correlated(), 3000, 0)
X, y = SAMPLE.X, SAMPLE.y


def ols(X, y):
    return np.linalg.lstsq(np.column_stack([X, np.ones(len(y))]), y)[0][:-1]


@given(seed=st.integers(0, 1000), n_slices=st.integers(3, 60))
def test_without_safeguards_it_is_algorithm_1(seed, n_slices):
    sample = draw_sample(UNEVEN.correlated(), 500, seed)  # with empty and singular slices
    A, M = (
        algorithm_1(sample.X, sample.y, 2, n_slices),
        candidate_matrix(sample.X, sample.y, n_slices),
    )
    literal = RCLS(2, n_slices, "uniform", min_slice_size=0, whiten=False)
    for fit in (
        literal.fit(sample.X, sample.y),
        fit_path(literal, sample.X, sample.y, [7, n_slices])[1],
    ):
        np.testing.assert_allclose(fit.components_.T @ fit.components_, A @ A.T, atol=1e-8)
        np.testing.assert_allclose(fit.candidate_matrix_, M, atol=1e-8 * np.abs(M).max())


def test_each_slice_is_exposed_in_the_coordinates_of_x():
    fit = RCLS(2, partition=[0, 1.5]).fit(X, y)
    for i, rows in enumerate([y < 0, (y >= 0) & (y < 1.5), y >= 1.5]):
        assert fit.slice_weights_[i] == rows.mean()
        np.testing.assert_allclose(fit.slopes_[i], ols(X[rows], y[rows]))
        np.testing.assert_allclose(fit.slice_covariances_[i], np.cov(X[rows].T, ddof=0))
    M = (fit.slopes_.T * fit.slice_weights_) @ fit.slopes_
    whitened = np.sort(np.linalg.eigvals(M @ np.cov(X.T, ddof=0)).real)[::-1]
    np.testing.assert_allclose(fit.eigenvalues_, whitened, atol=1e-12)


@pytest.mark.parametrize("convert", [list, np.array])
@pytest.mark.parametrize(
    "pairs",
    [
        [(-1, 0.1), (-0.1, 1)],
        [(0, np.inf), (-np.inf, np.inf), (0.5, 1), (90, 99), (-np.inf, 0.5)],
        [(-1, 0), (2, 3)],
    ],
)
def test_slices_may_overlap_or_leave_gaps(pairs, convert):
    tied = y.round(1)  # so that some responses lie on the ends
    members = [(low <= tied) & (tied < high) for low, high in pairs]
    slopes = [(rows.mean(), ols(X[rows], tied[rows])) for rows in members if rows.any()]
    fit = RCLS(2, partition=convert(pairs), whiten=False).fit(X, tied)
    np.testing.assert_allclose(fit.slopes_, [b for _, b in slopes])
    np.testing.assert_allclose(fit.candidate_matrix_, sum(w * np.outer(b, b) for w, b in slopes))


def test_the_inverse_methods_take_only_pairs_that_tile():
    by_pairs = SIR(partition=[(-np.inf, 0), (0, np.inf)]).fit(X, y)
    assert list(by_pairs.slice_sizes_) == [np.sum(y < 0), np.sum(y >= 0)]
    with pytest.raises(ValueError, match="exactly one slice"):
        SIR(partition=[(-np.inf, 0.1), (-0.1, np.inf)]).fit(X, y)


def test_the_proxy_follows_its_definition():
    edges, total, norm = [0, 1.5, np.sort(y)[-15]], 0, lambda M: np.linalg.norm(M, 2)
    fit = RCLS(2, partition=edges, min_slice_size=0, whiten=False).fit(X, y)
    for label in range(3):  # the last slice has 15 ≤ 5D rows
        rows = np.searchsorted(edges, y, "right") == label
        b, S = ols(X[rows], y[rows]), np.cov(X[rows].T, ddof=0)
        P, inverse = np.outer(b, b) / (b @ b), np.linalg.inv(S)
        Q = np.eye(4) - P
        kappa = max(norm(L @ S @ L) * norm(L @ inverse @ L) for L in (P, Q))
        total += np.sqrt(rows.mean() * kappa * (b @ b) * y[rows].var() * norm(Q @ inverse @ Q))
    assert fit.proxy_ == pytest.approx(total / fit.eigenvalues_[1])


@pytest.mark.parametrize("cls", [RCLS, SIR, SIRII, SAVE, DR])
@pytest.mark.parametrize("partition", ["quantile", "uniform"])
@pytest.mark.parametrize("response", [y, y.round(), np.exp(2 * y)], ids=["plain", "tied", "skewed"])
def test_a_path_equals_separate_fits(cls, partition, response):
    path = fit_path(cls(partition=partition), X + 1e6, response, range(2, 40), skip_infeasible=True)
    for fit in path[::6]:
        alone = cls(n_slices=fit.n_slices, partition=partition).fit(X + 1e6, response)
        np.testing.assert_allclose(fit.components_, alone.components_, atol=1e-8)
        np.testing.assert_array_equal(fit.slice_sizes_, alone.slice_sizes_)
    assert path or (cls is not RCLS and partition == "uniform")


def test_a_path_keeps_the_digits_of_tiny_responses():
    skewed = np.exp(10 * X[:, 0])
    lowest = np.argsort(skewed)[:300]
    fit = fit_path(RCLS(), X, skewed, range(2, 11))[-1]
    np.testing.assert_allclose(fit.slopes_[0], ols(X[lowest], skewed[lowest]), rtol=1e-8)


def test_paths_share_a_pass_without_changing(monkeypatch):
    estimators = [RCLS(2, whiten=False), SIR(2), SAVE(2)]
    separate = [fit_path(estimator, X, y, range(3, 20)) for estimator in estimators]
    monkeypatch.setattr(passes, "PASS_BYTES", 10_000)
    monkeypatch.setattr(sliced, "KEPT_BYTES", 10_000)
    for one, other in zip(fit_paths(estimators, X, y, range(3, 20)), separate, strict=True):
        np.testing.assert_allclose(
            [f.components_ for f in one], [f.components_ for f in other], atol=1e-9
        )
    with pytest.raises(AttributeError, match="Call fit"):
        _ = one[0].slice_covariances_


def test_an_infeasible_j_is_an_error_unless_skipped():
    with pytest.raises(ValueError, match="has rank 2"):
        fit_path(RCLS(3), X, y, [2, 5])
    assert [fit.n_slices for fit in fit_path(RCLS(3), X, y, [2, 5], skip_infeasible=True)] == [5]


def test_quantile_slices_are_balanced_and_keep_ties_together():
    assert set(RCLS(n_slices=7).fit(X, y).slice_sizes_) == {428, 429}
    tied = y.round(1)
    cuts = np.cumsum(RCLS(n_slices=7).fit(X, tied).slice_sizes_)[:-1]
    assert (np.sort(tied)[cuts] > np.sort(tied)[cuts - 1]).all()


@pytest.mark.parametrize("partition", ["quantile", "uniform"])
@pytest.mark.parametrize("share", [0.5, 0.003])
def test_a_binary_response_gives_least_squares(partition, share):
    binary = y > np.quantile(y, 1 - share)
    for response in binary, np.where(binary, "yes", "no"):
        fit = RCLS(partition=partition).fit(X, response)
        assert subspace_distance(fit.components_, ols(X, binary)) < 1e-10
    with pytest.raises(ValueError, match="has rank 1"):
        RCLS(2).fit(X, binary)


def test_ordered_classes_give_several_directions_and_unordered_are_refused():
    classes = np.digitize(y, [0, 1, 2.5])
    assert SAMPLE.error(RCLS(2).fit(X, classes).components_) < 0.4
    with pytest.raises(ValueError, match="unordered class labels"):
        RCLS().fit(X, classes.astype(str))


@pytest.mark.parametrize("n", [300, 8000])
def test_thin_slices_cannot_wreck_it(n):
    sample, counts = draw_sample(ball_model("ratio"), n, 0), range(10, 101, 5)
    safe, literal = (
        max(
            sample.error(f.components_)
            for f in fit_path(RCLS(2, 2, "uniform", size), sample.X, sample.y, counts)
        )
        for size in ("auto", 0)
    )
    assert safe < min(literal, 3 * sample.error(RCLS(2, 4).fit(sample.X, sample.y).components_))


def test_a_fit_needs_little_memory_beside_x(rng):
    large = rng.normal(size=(200_000, 20))
    tracemalloc.start()
    RCLS().fit(large, large[:, 0])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < large.nbytes / 3


@pytest.mark.parametrize(
    "options",
    [
        {"partition": "equal"},
        {"partition": [1, 0]},
        {"n_slices": 2.5},
        {"min_slice_size": -1},
        *(
            {"partition": pairs}
            for pairs in ([(1, 0)], [(0, np.nan)], [(0, 1), (2,)], [(0, 1, 2)], [(90, 99)])
        ),
    ],
)
def test_bad_parameters_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        RCLS(**options).fit(X, y)
