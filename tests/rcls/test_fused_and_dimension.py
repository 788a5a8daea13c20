import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression

from rcls import DR, PHD, RCLS, SAVE, SIR, FusedRCLS, select_dimension, subspace_distance
from simulations import draw_sample
from simulations.models import ball_model
from simulations.models.families import FAMILIES


def test_noiseless_data(rng):
    X = rng.normal(size=(2000, 5))
    exact = FusedRCLS().fit(X, X[:, 0] - X[:, 1])
    assert subspace_distance(exact.components_, [1, -1, 0, 0, 0]) < 1e-10
    assert exact.error_estimate_ < 1e-4
    kinked = FusedRCLS(2).fit(X, np.where(X[:, 0] > 0, 10 + X[:, 0], X[:, 1]))
    assert subspace_distance(kinked.components_, np.eye(2, 5)) < 1e-6


@pytest.mark.parametrize("edges", [[0.5], [-1, 0, 1], np.linspace(0, 2, 30)])
@pytest.mark.monte_carlo
def test_the_estimate_holds_with_tied_responses(edges):
    samples = [draw_sample(FAMILIES["monotone-1"], 1000, r) for r in range(60)]
    fits = [FusedRCLS().fit(sample.X, np.digitize(sample.y, edges)) for sample in samples]
    error = np.mean([s.error(fit.components_) for s, fit in zip(samples, fits, strict=True)])
    assert np.mean([fit.error_estimate_ for fit in fits]) == pytest.approx(error, rel=0.25)


@pytest.mark.parametrize(("n", "d"), [(8, 1), (20, 2), (40, 3), (100, 6)])
def test_small_samples(n, d):
    sample = draw_sample(FAMILIES["monotone-2"], n, 0)
    fit = FusedRCLS(d).fit(sample.X, sample.y)
    assert fit.components_.shape == (d, 6)
    assert 0 <= fit.error_estimate_ <= np.sqrt(2 * d)


@pytest.mark.parametrize(
    ("estimator", "family"),
    [
        (RCLS(), "monotone-2"),
        (FusedRCLS(), "monotone-3"),
        (SIR(), "convex-1"),
        (SAVE(), "symmetric-3"),
        (DR(), "mixed-2"),
        (PHD(), "saddle-2"),
    ],
)
@pytest.mark.monte_carlo
def test_the_dimension_is_found(estimator, family):
    samples = [draw_sample(FAMILIES[family].correlated(), 2000, r) for r in range(3)]
    chosen = [int(select_dimension(estimator, s.X, s.y, n_permutations=19)) for s in samples]
    assert np.median(chosen) == FAMILIES[family].d


@pytest.mark.monte_carlo
def test_a_faint_direction_is_not_lost_in_the_eigengap():
    sample = draw_sample(ball_model("sincos", 10), 12_800, 0)
    fit = RCLS("auto").fit(sample.X, sample.y)
    assert fit.eigenvalues_[1] < fit.eigenvalues_[0] / 100
    assert fit.n_components_ == len(fit.components_) == 2


@pytest.mark.monte_carlo
def test_independence_gives_zero_at_the_stated_level(rng):
    chosen = [
        select_dimension(
            RCLS(), rng.normal(size=(200, 4)), rng.normal(size=200), n_permutations=19
        ).dimension
        for _ in range(60)
    ]
    assert np.count_nonzero(chosen) <= 10  # Binomial(60, 0.05) passes 10 with probability 2e-4


def test_what_cannot_be_chosen_is_refused(rng):
    X = rng.normal(size=(100, 3))
    with pytest.raises(ValueError, match="found d = 0"):
        SIR("auto").fit(np.vstack([X, -X]), np.tile(X[:, 0] ** 2, 2))
    with pytest.raises(ValueError, match="no candidate matrix"):
        select_dimension(PLSRegression(), X, X[:, 0])
