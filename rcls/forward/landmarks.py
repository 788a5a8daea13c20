"""How many landmarks a link gets."""

import numpy as np

from rcls.forward.links import Link
from rcls.forward.smoother import Basis, DesignMatrix, Ridge, gaussian, matern
from rcls.forward.targets import Target
from rcls.subspace import Array

LANDMARKS = (20, 45, 80, 125, 180, 200)  # to start with, for d = 1, 2, ...
MOST_LANDMARKS = 600  # their time is cubic
ROWS_PER_LANDMARK = 3  # at least, so that a link cannot pass through every row
USED_UP = 0.7  # of the landmarks. A link with more degrees of freedom is held back by them.


def basis_size(d: int, n: int) -> int:
    """The number of landmarks with which a link starts."""
    return max(min(LANDMARKS[:d][-1], n // ROWS_PER_LANDMARK), 2)


def at_least_a_column(z: Array) -> Array:
    """An index without directions becomes a constant one, so that a link can be fitted to it."""
    return z if z.size else np.zeros((len(z), 1))


def design_on(z: Array) -> DesignMatrix:
    """The basis with which a link starts, at the rows of z."""
    z = at_least_a_column(z)
    return Basis.covering(z, basis_size(z.shape[1], len(z))).at(z)


def best_basis(
    target: Target, z: Array, link: Link | None = None, least: int = 0
) -> tuple[Basis, Link]:
    """Choose the kernel, and add landmarks to the `least` while the link uses most of them."""
    size = max(basis_size(z.shape[1], len(z)), least)
    most = min(len(z) // ROWS_PER_LANDMARK, MOST_LANDMARKS)
    designs = [Basis.covering(z, size, kernel).at(z) for kernel in (matern, gaussian)]
    link = link or target.fit(designs[0])
    fits = [(design.basis, target.fit(design, link)) for design in designs]
    basis, link = min(fits, key=lambda pair: pair[1].loss)
    while link.freedom > USED_UP * size and size < most:
        size = min(2 * size, most)
        basis = Basis.covering(z, size, basis.kernel)
        link = target.fit(basis.at(z), link)
    return basis, link


def residuals_on(z: Array, means: Target) -> Array:
    """Those of the first function of y, from its smooth on z."""
    y = means.values[:, :1]
    if not z.size:
        return y[:, 0] - np.median(y)
    design = design_on(z)
    return (y - Ridge(design.features).fit(y)[0].values(design))[:, 0]
