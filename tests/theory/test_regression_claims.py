"""The exact values behind the claims on (22) and (23), by other routes; and their teeth."""

import numpy as np
import pytest

from simulations import Runner
from theory.claims.rcls_paper import regression_bounds, regression_tilts
from theory.claims.tools.regression import Regression
from theory.claims.tools.tilts import tilted
from theory.claims.tools.waves import Waves
from theory.verdicts import Look, decide

SMOOTHNESS = regression_tilts.SMOOTHNESS


@pytest.mark.parametrize("s", SMOOTHNESS)
@pytest.mark.parametrize("delta", [0.01, 0.5])
def test_the_floor_is_half_the_squared_gap_between_points_of_one_index(s, delta):
    X, other = np.random.default_rng(0).normal(size=(2, 100_000, 2))
    A, link = tilted(delta, 1, 2), Waves(s)
    twin = other + (X - other) @ A.T @ A
    halves = (link(X[:, :1]) - link(twin[:, :1])) ** 2 / 2
    assert link.floor(delta) == pytest.approx(halves.mean(), abs=4 * halves.std() / len(X) ** 0.5)


@pytest.mark.parametrize("s", SMOOTHNESS[:-1])
def test_the_lacunary_links_are_bounded_and_no_smoother_than_s(s):
    z, steps = np.linspace(0, 2 * np.pi, 2000)[:, None], 2.0 ** -np.arange(4, 11)
    link = Waves(s, terms=30)
    jumps = [np.abs(link(z + step) - link(z)).max() for step in steps]
    assert np.abs(link(z)).max() == pytest.approx(1)
    assert np.polyfit(np.log(steps), np.log(jumps), 1)[0] == pytest.approx(s, abs=0.06)


@pytest.mark.parametrize("one", regression_tilts.POLYNOMIAL, ids=lambda one: one.name)
def test_the_polynomials_come_near_the_floor(one):
    sample = one.model.draw(one.sizes[0], np.random.default_rng(1))  # 0 draws the test points
    assert one.mse_at(0.4, sample) == pytest.approx(one.link.floor(0.4), rel=0.25)


@pytest.mark.parametrize("n", [4, 100, 10_000])
def test_no_function_of_the_index_fits_the_steep_link(n):
    one = regression_bounds.on_a_strip(n, is_steep=True)
    sample = one.model.draw(200_000, np.random.default_rng(0))
    A = tilted(one.deltas[0], 1, 2)
    assert np.abs(sample.y).max() <= 1
    assert np.linalg.norm(A.T @ A - sample.basis.T @ sample.basis, 2) ** 2 == pytest.approx(1 / n)
    neighbours = sample.y[np.argsort(sample.X @ A[0])]
    r = np.sqrt((1 - 1 / n) / n)
    assert np.mean(np.diff(neighbours) ** 2) / 2 == pytest.approx(1 / 3 - r / 6, abs=0.004)


@pytest.mark.parametrize(("slope", "verdict"), [(-0.5, "holds"), (-0.15, "violated")])
def test_a_slow_rate_turns_the_joint_claim_red(monkeypatch, slope, verdict):
    def planted(self, delta, sample):
        return len(sample.y) ** slope * np.exp(sample.X[0, 0] / 20)

    monkeypatch.setattr(Regression, "mse_at", planted)
    path = regression_bounds.along_a_path(regression_bounds.POLYNOMIAL, replicates=8)
    assert decide(path, Look(Runner(0, 1)), 1e-5).verdict == verdict
