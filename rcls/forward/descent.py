"""Moving the index by the efficient score."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rcls._engine.sampling_error import root_rows
from rcls.forward.smoother import PENALTIES, Basis, DesignMatrix, Smooth
from rcls.subspace import Array, other_columns, polar

LONGEST_STEP = 0.5  # in radians


@dataclass(frozen=True)
class Equations:
    """Sums over rows, for the entries Δ of a move from B to B + B⊥Δ."""

    score: Array
    information: Array
    variance: Array  # of the score

    @classmethod
    def of(cls, efficient: Array, scores: Array) -> "Equations":
        """From the efficient Jacobians, and each row's score for each function."""
        rows = np.einsum("ik,kip->ip", scores, efficient)
        stacked = efficient.reshape(scores.size, efficient.shape[2])
        return cls(rows.sum(axis=0), stacked.T @ stacked, rows.T @ rows)

    @classmethod
    def of_penalty(cls, link: Any, design: DesignMatrix, absorbed: list[Smooth]) -> "Equations":
        """Absorbing a move roughens the link. Across a gap in z, nothing else fixes the index."""
        penalties = PENALTIES[[choice for _, choice in link.smoothers]]
        roots = np.sqrt(penalties * np.sum(link.units(design) ** -2, axis=0))
        J = np.vstack(
            [root * smooth.coefficients for root, smooth in zip(roots, absorbed, strict=True)]
        )
        c = np.hstack(
            [root * column for root, column in zip(roots, link.coefficients, strict=True)]
        )
        return cls(J.T @ c, J.T @ J, J.T @ J)

    def __add__(self, other: "Equations") -> "Equations":
        return Equations(
            *(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True))
        )

    @property
    def bread(self) -> Array:
        """The inverse information, which stays finite along what the data do not determine."""
        return np.linalg.inv(self.information + 1e-3 * np.eye(len(self.score)))

    def step(self) -> Array:
        """Fisher scoring. The unit matrix keeps it short along what the data do not determine."""
        return np.linalg.solve(self.information + 4 * np.eye(len(self.score)), self.score)


@dataclass(frozen=True)
class Fit:
    """A working model at the index B, with the equations for the next step."""

    B: Array
    complement: Array
    design: DesignMatrix
    link: Any
    absorbed: list[Smooth]
    equations: Equations
    n_iter: int
    converged: bool
    rows: tuple[Array, Array] | None = None  # the efficient Jacobians and scores of the equations

    @property
    def covariance(self) -> Array:
        """Of Δ, by the sandwich formula."""
        bread = self.equations.bread
        return bread @ self.equations.variance @ bread

    @property
    def error_factor(self) -> Array:
        """Matrices of the shape of B, whose sum with standard normal weights is like its error."""
        roots = root_rows(self.covariance)
        return self.complement @ roots.reshape(
            len(roots), self.complement.shape[1], self.B.shape[1]
        )


def jacobians(link: Any, design: DesignMatrix, across: Array) -> Array:
    """How each function changes at each row with Δ, with shape (functions, n, entries)."""
    G = link.gradients(design).transpose(1, 0, 2)
    return np.repeat(across, G.shape[2], axis=1) * np.tile(G, across.shape[1])


def efficient_part(link: Any, design: DesignMatrix, J: Array, absorbed: list[Smooth]) -> Array:
    """The part of a Jacobian that is a function of z is `absorbed` by refitting the link."""
    return (J - [smooth.values(design) for smooth in absorbed]) * (1 / link.units(design)).T[
        :, :, None
    ]


def descend(
    model: Any,
    Z: Array,
    Y: Array,
    B: Array,
    basis: Basis,
    max_iter: int,
    tol: float,
    link: Any = None,
) -> Fit:
    """Fit the link and step, until steps are `tol` of the sampling error."""
    last, pace = np.zeros_like(B), 1.0
    for n_iter in range(1, max_iter + 1):
        design, complement = basis.at(Z @ B), other_columns(B)
        link = model.fit(design, Y, link)
        J = jacobians(link, design, Z @ complement)
        absorbed = [
            ridge.refit(part, choice)
            for part, (ridge, choice) in zip(J, link.smoothers, strict=True)
        ]
        rows = efficient_part(link, design, J, absorbed), link.scores(design, Y, link.leverage)
        equations = Equations.of(*rows) + Equations.of_penalty(link, design, absorbed)
        step = equations.step()
        converged = step @ equations.score <= tol**2 * len(step)
        if converged or n_iter == max_iter:
            break
        move = complement @ step.reshape(-1, B.shape[1])
        # Steps that keep their direction are too short, and those that turn back are too long.
        agreement = np.sum(move * last) / (np.linalg.norm(move) * np.linalg.norm(last) + 1e-300)
        pace = min(pace * 1.8**agreement, 3)
        B, last = polar(B + move * min(pace, LONGEST_STEP / np.linalg.norm(move, 2))), move
    return Fit(B, complement, design, link, absorbed, equations, n_iter, bool(converged), rows)
