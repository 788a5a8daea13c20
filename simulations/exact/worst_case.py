"""Nearly discrete laws, and a search among them for those that need the largest constants."""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial.legendre import leggauss
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.special import expit

from rcls.subspace import Array
from simulations.exact.bounds import BoundTerms
from simulations.exact.limit_law import ChiSquareMixture
from simulations.exact.subgaussian import psi2
from simulations.models.model import Sample, Scenario

BLUR = 0.01  # ε, the half-width of a cell
STRETCH = 1000  # τ, the scale of X₂. A large one makes η⊥ a negligible part of η.
THIN = 0.1  # the share of the first slice, where there are two
# The ranges of the search, for the arguments of `mirrored`. The share is given as its log odds.
BOX = np.array([(-6, 6), (1 + 3 * BLUR, 3), (0.3, 3), (-3, 3)])
_NODES, _WEIGHTS = leggauss(8)


@dataclass(frozen=True, eq=False)
class Cells(Scenario):
    """Atoms, each blurred to a cell so that X has a density and the index space is unique.

    Within a cell X₁ = z + εU, X₂ = ±τs(1 + εU') and Y = y + ε(X₁ - z). The sign is fair, and U
    and U' are uniform on [-1, 1]. So Y is a function of X₁, and E[X₂ | X₁] = 0.

    Parameters
    ----------
    name : str
    p, z, s, y : ndarray
        The probability and the place of each cell.
    edges : tuple of float, optional
        Between the slices of Y. None may cut a cell.
    """

    name: str
    p: Array
    z: Array
    s: Array
    y: Array
    edges: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        if np.any(np.diff(np.sort(self.z)) <= 2 * BLUR):
            raise ValueError("Cells overlap in X₁, which may break (A1).")
        if np.any(np.abs(self.y[:, None] - self.edges) <= BLUR**2):
            raise ValueError("An edge cuts a cell.")

    @property
    def dimension(self) -> int:
        return 2

    def draw(self, n: int, rng: np.random.Generator) -> Sample:
        cell = rng.choice(len(self.p), n, p=self.p)
        along, across, side = rng.uniform(-1, 1, (3, n))
        index = self.z[cell] + BLUR * along
        idle = np.copysign(STRETCH * self.s[cell] * (1 + BLUR * across), side)
        y = self.y[cell] + BLUR**2 * along
        return Sample(np.column_stack([index, idle]), y, np.eye(1, 2), self)


@dataclass(frozen=True)
class SolvedCells:
    """A law, the right sides of its bounds, and the limit laws of N times its squared errors."""

    law: Cells
    terms: BoundTerms
    limits: dict[str, ChiSquareMixture]

    def constant(self, quantity: str, u: ArrayLike) -> Array:
        """The least C with which the limit law obeys the bound, at each u."""
        levels = np.atleast_1d(u)
        quantiles = np.sqrt(self.limits[quantity].quantile(1 - np.exp(-levels)))
        return quantiles / [self.terms.bound(quantity, 1, one) for one in levels]

    def far_constant(self, quantity: str) -> float:
        """The limit of `constant` in u. The quantile of Σ wχ² grows as 2u max w."""
        u = 1e12
        quantile = np.sqrt(2 * u * self.limits[quantity].weights.max())
        return float(quantile / self.terms.bound(quantity, 1, u))


def solve_cells(law: Cells) -> SolvedCells:
    """Integrate a law, blur and all."""
    slice_of = np.digitize(law.y, law.edges)
    rows = [_slice(law, slice_of == one) for one in range(len(law.edges) + 1)]
    rho, b, along, across, kappa, eta, eta_perp = np.transpose(rows)
    gamma = rho @ b**2
    off_index = rho @ (b**2 * across)
    within = rho @ (4 * b**2 * along + b**4) - gamma**2
    weights = {
        "matrix": [within, 2 * off_index],
        "off-index": [off_index],
        "error": [2 * off_index / gamma**2],
    }
    limits = {name: ChiSquareMixture(np.array(w), np.ones(len(w))) for name, w in weights.items()}
    omega = np.full(len(rho), np.nan)  # only the condition on N has it
    return SolvedCells(law, BoundTerms(rho, kappa, eta, eta_perp, omega, gamma, 2), limits)


def _slice(law: Cells, inside: Array) -> tuple[float, ...]:
    """ρ, b, n Var(b̂) along the index and across it, κ, η and η⊥. Σ is diagonal."""
    rho = law.p[inside].sum()
    p = np.outer(law.p[inside] / rho, _WEIGHTS / 2).ravel()
    z = np.add.outer(law.z[inside], BLUR * _NODES).ravel()
    y = np.add.outer(law.y[inside], BLUR**2 * _NODES).ravel()
    idle = STRETCH * np.outer(law.s[inside], 1 + BLUR * _NODES).ravel()
    # U' shares its nodes with U here, though they are independent. So average it out first.
    idle_square = np.repeat((STRETCH * law.s[inside]) ** 2 * (1 + BLUR**2 / 3), len(_NODES))
    z, y = z - p @ z, y - p @ y
    z_variance, idle_variance = p @ z**2, p @ idle_square
    b = p @ (z * y) / z_variance
    square_residual = p * (y - b * z) ** 2
    along = square_residual @ z**2 / z_variance**2
    across = square_residual @ idle_square / idle_variance**2
    z_norm, idle_norm, y_norm = psi2(z, p), psi2(idle, p), psi2(y, p)
    kappa = max(z_norm**2 / z_variance, idle_norm**2 / idle_variance) ** 2
    eta_perp = y_norm * idle_norm / idle_variance
    return rho, b, along, across, kappa, y_norm * z_norm / z_variance + eta_perp, eta_perp


def mirrored(share: float, z: float, s: float, y: float) -> Cells:
    """One slice: a cell at (z, s, y) = (1, 1, 1), an outer one, and their mirror images.

    Parameters
    ----------
    share : float
        The probability of the two outer cells together.
    z, s, y : float
        The place of the outer cell.

    Returns
    -------
    Cells
    """
    p = np.array([share, 1 - share, 1 - share, share]) / 2
    return Cells("one-slice", p, *np.array([[-z, -1, 1, z], [s, 1, 1, s], [-y, -1, 1, y]]))


def thinned(law: Cells) -> Cells:
    """The law as a thin slice, beside one that is too flat to count in any bound.

    The error of the thin slice's share then adds to that of M̂.
    """
    return Cells(
        "two-slices",
        np.r_[THIN * law.p, 1 - THIN],
        np.r_[law.z, law.z.max() + 1],
        np.r_[law.s, BLUR],
        np.r_[law.y, law.y.max() + 2],
        (law.y.max() + 1,),
    )


def worst_law(quantity: str, rng: np.random.Generator, starts: int = 6) -> SolvedCells:
    """Search the `mirrored` laws for the largest `far_constant`. It may miss the maximum.

    Parameters
    ----------
    quantity : {"matrix", "off-index", "error"}
        For the first, the laws are `thinned`. The other two gain nothing by that.
    rng : Generator
    starts : int, default=6
        The number of ascents. Each starts from the best of ten random laws.

    Returns
    -------
    SolvedCells
    """

    def solved(point: Array) -> SolvedCells:
        law = mirrored(expit(point[0]), *point[1:])
        return solve_cells(thinned(law) if quantity == "matrix" else law)

    def loss(point: Array) -> float:
        return -np.log(solved(point).far_constant(quantity))

    candidates = rng.uniform(BOX[:, 0], BOX[:, 1], (starts, 10, len(BOX)))
    points = [min(ten, key=loss) for ten in candidates]
    ends = [minimize(loss, point, method="SLSQP", bounds=BOX, tol=1e-5) for point in points]
    return solved(min(ends, key=lambda end: end.fun).x)
