"""Scenarios, their draws, and the model Y = g(AᵀX) + noise."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from rcls import subspace_distance
from rcls.subspace import Array
from simulations.models.designs import (
    Design,
    correlation_root,
    rotation,
    symmetric_root,
)
from simulations.models.noise import Noise, gaussian_noise
from simulations.user.specs import with_parameters

Link = Callable[[Array], Array]


@dataclass(frozen=True)
class Sample:
    """One draw, with rows `basis` that span the truth and a `seed` for any further randomness."""

    X: Array
    y: Array
    basis: Array
    model: Any
    seed: int = 0

    def error(self, rows: Array) -> float:
        """The Frobenius distance between the true projection and the one onto `rows`."""
        return subspace_distance(*self.beside(rows))

    def beside(self, rows: Array) -> tuple[Array, Array]:
        """`rows` and the truth. A row of zeros, as from an empty lasso, misses its direction.

        So it gets an axis of its own, which is orthogonal to all others.
        """
        rows = np.atleast_2d(rows)
        if not (is_zero := ~rows.any(axis=1)).any():
            return rows, self.basis
        axes = np.eye(len(rows))[:, is_zero]
        return np.hstack([rows, axes]), np.pad(self.basis, [(0, 0), (0, axes.shape[1])])

    def head(self, n: float) -> "Sample":
        """The first n rows. An estimator that sees only those is slow in a known way."""
        return replace(self, X=self.X[: round(n)], y=self.y[: round(n)])


class Alias(NamedTuple):
    """What a user calls a model in reports. It stands for the name and the `covered` factors."""

    name: str = ""
    covered: tuple[str, ...] = ()


class Scenario:
    """Whatever a study can draw from: a name, and the factors that set it apart from its kin."""

    name: str
    factors: Mapping[str, Any] = MappingProxyType({})
    alias: Alias = Alias()

    @property
    def label(self) -> str:
        """The name and factors as one word, such as ``linear-D9``. It keys the seeds."""
        settings = (f"{k}{v:g}" if type(v) is float else f"{k}{v}" for k, v in self.factors.items())
        return "-".join([self.name, *settings])

    @property
    def title(self) -> str:
        """As a user would write it, such as ``linear[D=9]``."""
        return self.title_without()

    def title_without(self, *names: str) -> str:
        """The title that it shares with models that differ in these factors alone."""
        left_out = *names, *self.alias.covered
        shown = {name: value for name, value in self.factors.items() if name not in left_out}
        return with_parameters(self.alias.name or self.name, shown)

    @property
    def parameters(self) -> dict[str, Any]:
        """What a formula may mention: its factors, and what else is known of it."""
        return {"D": self.dimension, **self.factors}

    @property
    def dimension(self) -> int:
        """The number D of predictors."""
        raise NotImplementedError

    def draw(self, n: int, rng: np.random.Generator) -> Sample:
        """Draw n rows."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False, repr=False)
class Model(Scenario):
    """Y = link(z) + sigma · noise(z), where z holds the first d coordinates of U ~ design.

    Parameters
    ----------
    name : str
    design : Design
    d : int
    link : callable
        Maps an (n, d) array to n values.
    sigma : float
    noise : callable, default: standard normal
        Maps z and a generator to n values.
    mixing, shift : ndarray, optional
        The estimator sees X = U @ mixing + shift.
    factors : mapping, optional
        What tells it from other models of its name, such as ``{"D": 40}``.
    beta : array-like of shape (d, D) or (D, d), optional
        With it, z = βX. Short rows are padded with zeros.
    covariance : array-like of shape (D, D), optional
        X is U times its root, and z is βX or else the first d columns of X.
    formula : str, optional
        Y in terms of z₁, z₂, σ and ε, for reports.
    is_sparse : bool, default=False
        It is meant for estimators that select columns, to which the information bound does not
        apply. The number s of its active columns is then a factor.

    Examples
    --------
    >>> from simulations import Gaussian
    >>> model = Model("cubic", Gaussian(4), 1, lambda z: z[:, 0] ** 3, sigma=0.1)
    >>> model.draw(100, np.random.default_rng(0)).X.shape
    (100, 4)
    """

    name: str
    design: Design
    d: int
    link: Link
    sigma: float
    noise: Noise = gaussian_noise
    mixing: Array | None = None
    shift: Array | float = 0.0
    factors: Mapping[str, Any] = field(default_factory=dict)
    beta: Any = None
    covariance: Any = None
    formula: str = ""
    is_sparse: bool = field(default=False, kw_only=True)
    alias: Alias = field(default_factory=Alias, kw_only=True)

    def __post_init__(self) -> None:
        D = self.dimension
        if not 1 <= self.d <= D or self.sigma < 0:
            raise ValueError(
                f"{self.name} needs 1 ≤ d ≤ D and sigma ≥ 0, not d = {self.d}, D = {D} and sigma = "
                f"{self.sigma}."
            )
        if self.covariance is not None:
            S = np.asarray(self.covariance, dtype=float)
            if S.shape != (D, D) or not np.allclose(S, S.T) or np.linalg.eigvalsh(S)[0] <= 0:
                raise ValueError(
                    f"covariance must be a symmetric, positive definite {D}×{D} matrix."
                )
            if self.mixing is not None:
                raise ValueError("Give a model either a covariance or a mixing, not both.")
        if self.beta is not None and np.linalg.matrix_rank(self.basis) != self.d:
            raise ValueError(f"beta must hold d = {self.d} independent directions.")

    def __repr__(self) -> str:
        return f"Model({self.title!r}, {self.design}, d={self.d}, sigma={self.sigma:g})"

    @property
    def dimension(self) -> int:
        return self.design.dimension

    @property
    def parameters(self) -> dict[str, Any]:
        return {**shape_of(self.basis), "sigma": self.sigma, **self.factors}

    @property
    def basis(self) -> Array:
        """Rows that span the index space in the coordinates of X."""
        if self.beta is not None:
            rows = np.atleast_2d(np.asarray(self.beta, dtype=float))
            rows = rows if len(rows) == self.d else rows.T
            if len(rows) != self.d or rows.shape[1] > self.dimension:
                raise ValueError(
                    f"beta of {self.name} has shape {rows.shape}, which does not fit d = {self.d} "
                    f"and D = {self.dimension}."
                )
            return np.pad(rows, [(0, 0), (0, self.dimension - rows.shape[1])])
        if self.mixing is None:
            return np.eye(self.d, self.dimension)
        return np.linalg.inv(self.mixing)[:, : self.d].T

    @property
    def to_x(self) -> Array | None:
        """The matrix that takes U to X, if there is one."""
        return self.mixing if self.covariance is None else _root_of_covariance(self)

    def in_latent_form(self) -> "Model":
        """For a spherical design, the same law without `beta` and `covariance`."""
        if self.beta is None and self.covariance is None:
            return self
        to_x = np.eye(self.dimension) if self.to_x is None else self.to_x
        turn, triangle = np.linalg.qr(to_x @ self.basis.T, mode="complete")
        offset = np.broadcast_to(self.shift, self.dimension) @ self.basis.T

        def link(w: Array) -> Array:
            return self.link(w @ triangle[: self.d] + offset)

        return replace(self, link=link, mixing=turn.T @ to_x, beta=None, covariance=None)

    def observe(self, U: Array) -> Array:
        """The predictors X that belong to the latent U."""
        X = U if self.to_x is None else U @ self.to_x
        return X + self.shift if np.any(self.shift) else X

    def draw(self, n: int, rng: np.random.Generator) -> Sample:
        U = self.design.draw(n, rng)
        X = self.observe(U)
        z = U[:, : self.d] if self.beta is None and self.covariance is None else X @ self.basis.T
        y = self.link(z) + self.sigma * self.noise(z, rng)
        return Sample(X, y, self.basis, self)

    def off_the_first_axes(self) -> "Model":
        """The same with its index in the middle columns, where no broken fit finds it by luck."""
        if self.mixing is not None or self.beta is not None:
            return self
        D = self.dimension
        return replace(self, beta=np.roll(np.eye(self.d, D), (D - self.d + 1) // 2, axis=1))

    def correlated(self) -> "Model":
        """The same model with a rotated index space, and correlated, shifted predictors."""
        D = self.dimension
        mixing, shift = rotation(D) @ correlation_root(D), np.linspace(1, -2, D)
        beta = None
        if self.beta is not None:  # so that z stays what it was
            beta = self.basis @ np.linalg.inv(mixing).T
            shift -= shift @ np.linalg.pinv(beta) @ beta
        return replace(self, name=f"{self.name}-correlated", mixing=mixing, shift=shift, beta=beta)


def shape_of(basis: Array) -> dict[str, int]:
    """D, d and the number s of active columns."""
    return {"D": basis.shape[1], "d": len(basis), "s": int(basis.any(axis=0).sum())}


@lru_cache(maxsize=64)
def _root_of_covariance(model: Model) -> Array:
    return symmetric_root(np.asarray(model.covariance, dtype=float))
