"""The figures of docs/worst-case.md, each by a second route."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import brentq, linprog, minimize, minimize_scalar

from simulations.exact.ceilings import L, ceiling, fourth_moment, slice_ceiling, tail_factor
from simulations.exact.limit_law import ChiSquareMixture
from simulations.exact.subgaussian import psi2
from simulations.exact.worst_case import Cells, mirrored, solve_cells, thinned, worst_law
from simulations.user.files import ROOT

NAMES = {"matrix": "Theorem 6", "off-index": "Theorem 7", "error": "(17)"}
# As the manual prints them.
ONE_SLICE, TWO_SLICES = mirrored(0.04, 1.62, 1.93, -1.53), thinned(mirrored(0.028, 1.87, 1, -1.53))
PUBLISHED = {"matrix": TWO_SLICES, "off-index": ONE_SLICE, "error": ONE_SLICE}


def test_signs_have_constants_in_closed_form():
    agree = (1 + 0.5**0.5) / 2  # so that the correlation is 1/√2
    p = np.array([1 - agree, agree, agree, 1 - agree]) / 2
    z, y = np.array([-1000.03, -1000, 1000, 1000.03]), np.array([1.0, -1, 1, -1])
    signs = solve_cells(Cells("signs", p, z, np.full(4, 1e6), y))
    for quantity, factor in zip(NAMES, [2**0.5, 0.5**0.5, 1], strict=True):
        assert signs.far_constant(quantity) == pytest.approx(factor * L**3, rel=1e-3)
        at_five = factor * L**3 * np.sqrt(stats.chi2.isf(np.exp(-5), 1) / 14)
        assert signs.constant(quantity, 5) == pytest.approx(at_five, rel=1e-3)


def norm_by_definition(values):
    top = np.abs(values).max()
    return brentq(lambda t: np.mean(np.exp((values / t) ** 2)) - 2, top / 5, 2 * top, rtol=1e-5)


@pytest.mark.parametrize("quantity", NAMES)
def test_a_large_sample_gives_the_same_constant(quantity):
    law = PUBLISHED[quantity]
    sample = law.draw(200_000 * (1 + 2 * len(law.edges)), np.random.default_rng(0))
    # The flat slice is left out, which also tests that it counts for nothing.
    rows = np.digitize(sample.y, law.edges) == 0
    rho, X, y = rows.mean(), sample.X[rows], sample.y[rows]
    X, y = X - X.mean(axis=0), y - y.mean()
    b = np.linalg.lstsq(X, y)[0]
    dual = X @ np.linalg.inv(np.cov(X.T))
    x_norms, dual_norms = (np.array([*map(norm_by_definition, one.T)]) for one in (X, dual))
    etas = norm_by_definition(y) * dual_norms
    front = np.sqrt(rho) * np.max(x_norms * dual_norms) * etas.sum()
    along, across = np.var(dual.T * (y - X @ b), axis=1)
    variance, side = {
        "matrix": (rho * (4 * b[0] ** 2 * along + (1 - rho) * b[0] ** 4), front * etas.sum()),
        "off-index": (rho * b[0] ** 2 * across, front * etas[1]),
        "error": (2 * across / b[0] ** 2, front * etas[1] / b[0] ** 2),
    }[quantity]
    quantile = stats.chi2.isf(np.exp(-5), 1) / (7 + np.log(1 + len(law.edges)))
    solved = solve_cells(law)
    assert solved.constant(quantity, 5) == pytest.approx(np.sqrt(variance * quantile) / side, 0.02)
    assert solved.far_constant(quantity) == pytest.approx(np.sqrt(2 * variance) / side, 0.02)


@pytest.mark.parametrize("quantity", NAMES)
def test_the_manual_has_the_intervals_of_its_laws(quantity):
    solved = solve_cells(PUBLISHED[quantity])
    found = np.floor(100 * np.r_[solved.constant(quantity, 5), solved.far_constant(quantity)])
    proved = np.ceil([100 * ceiling(quantity, all_u) for all_u in (False, True)])
    cells = (
        f"{low / 100:.2f} to {high / 100:.2f}" for low, high in zip(found, proved, strict=True)
    )
    assert " | ".join([NAMES[quantity], *cells]) in (ROOT / "docs/worst-case.md").read_text("utf-8")


@pytest.mark.parametrize("quantity", ["matrix", "error"])
@pytest.mark.monte_carlo
def test_the_search_finds_the_published_law(quantity):
    found = worst_law(quantity, np.random.default_rng(0)).far_constant(quantity)
    assert found == pytest.approx(solve_cells(PUBLISHED[quantity]).far_constant(quantity), 0.005)


def test_cells_that_overlap_or_are_cut_are_refused():
    with pytest.raises(ValueError, match="overlap"):
        mirrored(0.5, 1.01, 2, -1)
    with pytest.raises(ValueError, match="cuts"):
        replace(ONE_SLICE, edges=(1.0,))


@pytest.mark.parametrize("second", [0.02, 0.2, 0.406, 0.65])
def test_the_largest_fourth_moment_solves_a_linear_program(second):
    squares = np.linspace(0, 8, 801)
    best = linprog(-(squares**2), [np.exp(squares)], [2], [squares**0, squares], [1, second])
    assert fourth_moment(second) == pytest.approx(-best.fun, rel=1e-3)
    assert -best.fun < 0.648


def test_the_ceiling_of_a_slice_by_ascent_from_the_steps_of_the_proof():
    def m(s):
        return s * brentq(lambda w: np.expm1(w) / w - 1 / s, 1e-9, 50)

    peak = minimize_scalar(lambda s: -m(s), bounds=(0.01, L)).x

    def loss(point):
        t, p, excess = point  # k is left free here
        k = excess / (L * p)
        K, e2, v2 = 1 + L * t * k, L * (1 - t**2), L * p**2
        e4 = K**4 * m(min(e2 / K**2, peak))
        return -L * t * np.sqrt(e2 * v2 + np.sqrt(e4 * (m(v2) - v2**2))) / k

    box = [(0.01, 0.999), (0.01, 0.999), (1, 10)]
    largest = max(-minimize(loss, [t, 1 - t, 2], bounds=box).fun for t in (0.2, 0.5, 0.8))
    assert slice_ceiling() - 0.001 < largest <= slice_ceiling()


def slice_ratios(X, y, p):
    """|b| sd(b̂) ÷ η∥, along b and across it, over η∥ and η⊥; and √κ. X has two columns."""
    X, y = X - p @ X, y - p @ y
    dual = X @ np.linalg.inv((X.T * p) @ X)
    b = (p * y) @ dual
    size = np.linalg.norm(b)
    axes = np.array([b, [-b[1], b[0]]]).T / size
    x_norms, dual_norms = (np.array([psi2(v, p) for v in (one @ axes).T]) for one in (X, dual))
    etas = psi2(y, p) * dual_norms
    deviations = np.sqrt((p * (y - X @ b) ** 2) @ (dual @ axes) ** 2)
    return size * deviations / (etas[0] * etas), np.max(x_norms * dual_norms)


def test_random_slices_stay_below_the_ceilings():
    rng = np.random.default_rng(0)
    for _ in range(100):
        p = rng.dirichlet(np.ones(6))
        z, x, y = rng.choice([-1, 1], (3, 6)) * rng.lognormal(0, rng.uniform(0.05, 1), (3, 6))
        ratios, k = slice_ratios(np.c_[z, x], y, p)
        assert ratios.max() / k <= slice_ceiling()
        # A fair sign on the second column makes d = 1, where κ can go.
        ratios, _ = slice_ratios(np.c_[np.r_[z, z], np.r_[x, -x]], np.r_[y, y], np.r_[p, p] / 2)
        assert ratios.max() <= 2 * L * np.sqrt(0.648) <= 1.12


def test_without_kappa_the_constant_grows_as_the_root_of_a_logarithm():
    """The manual's family, without its idle third column."""
    nodes, weights = np.polynomial.legendre.leggauss(20)
    squares = []
    for q in (1e-4, 1e-8, 1e-12):
        A, H = (grid.ravel() for grid in np.meshgrid(nodes, np.r_[nodes, nodes / np.sqrt(q)]))
        p = np.outer(np.r_[(1 - q) * weights, q * weights], weights).ravel() / 4
        g = H * (np.abs(H) <= 1)
        y = A + g * (p @ H**2) / (p @ (g * H))
        ratios, k = slice_ratios(np.c_[A + H, psi2(H, p) * H], y, p)
        assert ratios.max() / k <= slice_ceiling()
        squares.append(ratios[1] ** 2)
    first, second = np.diff(squares)
    assert first > squares[0] / 2
    assert second == pytest.approx(first, rel=0.1)


def test_the_tail_factors():
    D, u = np.arange(2, 2000)[:, None], np.geomspace(0.01, 700, 25)
    quantiles = stats.chi2.isf(np.exp(-u), D) / (D + u)
    assert 0.98 * tail_factor(True) < quantiles.max() < tail_factor(True)
    # The mean of a tail is the mean of its quantiles.
    chances = np.exp(-5) * (np.arange(2000) + 0.5) / 2000
    means = stats.chi2.isf(chances, D[:30]).mean(axis=1) / (D[:30, 0] + 5)
    assert tail_factor(False) == pytest.approx(means.max(), rel=1e-4)
    uneven = ChiSquareMixture(np.array([1, 0.5, 0.1]), np.array([6, 6, 10]))  # Σw = 10
    assert uneven.quantile(1 - np.exp(-5)) < tail_factor(False) * (10 + 5)
