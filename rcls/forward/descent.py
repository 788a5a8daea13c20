"""Moving the index by the efficient score."""

from dataclasses import dataclass, replace

import numpy as np

from rcls._engine.sampling_error import root_rows
from rcls.forward.links import Link
from rcls.forward.smoother import Basis, DesignMatrix, Smooth
from rcls.forward.targets import Target
from rcls.subspace import Array, other_columns, polar

LONGEST_STEP = 0.5  # in radians, over which the link's gradient says little
STRETCHES = 1 / 3, 3  # the least and the most by which a step of Fisher scoring is multiplied
LEAST_INFORMATION = 1e-3  # gives a finite variance to what the data do not determine
FINER = 1  # steps down the grid of penalties for the Jacobian, or it would share the link's bias
BLOCK_ROWS = 2000  # whose features stay in the cache
KNOWN = 0.1  # where a fitted value has more of a row's variance than this, the link is a guess
LAST_STEP = 10  # times `tol`, with a fixed link: what a step then leaves is a tenth of its length


@dataclass(frozen=True)
class Equations:
    """Sums over rows, for the entries Δ of a move from B to B + B⊥Δ."""

    score: Array
    information: Array
    variance: Array  # of the score

    def __add__(self, other: "Equations") -> "Equations":
        return Equations(
            self.score + other.score,
            self.information + other.information,
            self.variance + other.variance,
        )

    @property
    def bread(self) -> Array:
        """The inverse information."""
        return np.linalg.inv(self.information + LEAST_INFORMATION * np.eye(len(self.score)))

    @property
    def covariance(self) -> Array:
        """Of Δ, by the sandwich formula."""
        bread = self.bread
        return bread @ self.variance @ bread

    def step(self) -> Array:
        """Fisher scoring, with a prior that the move is about `LONGEST_STEP` or less."""
        prior = np.eye(len(self.score)) / LONGEST_STEP**2
        return np.linalg.solve(self.information + prior, self.score)

    def is_within(self, step: Array, tol: float) -> bool:
        """Whether a step is at most this share of the sampling error."""
        return bool(step @ self.score <= tol**2 * len(step))


@dataclass(frozen=True)
class Fit:
    """A working model at the index B, with the equations for the next step."""

    B: Array
    complement: Array
    design: DesignMatrix
    link: Link
    roots: Array  # of the information of each row on each function
    absorbed: list[Smooth]  # for each function, the smooth of its Jacobian on z
    equations: Equations
    n_iter: int
    converged: bool

    @property
    def error_factor(self) -> Array:
        """Matrices of the shape of B, whose sum with standard normal weights is like its error."""
        roots = root_rows(self.equations.covariance)
        moves = roots.reshape(len(roots), self.complement.shape[1], self.B.shape[1])
        return self.complement @ moves


def jacobian(across: Array, gradient: Array) -> Array:
    """How a function changes at each row with Δ: (B⊥ᵀx) ⊗ ∇g."""
    return np.repeat(across, gradient.shape[1], axis=1) * np.tile(gradient, across.shape[1])


def descend(
    target: Target,
    Z: Array,
    B: Array,
    basis: Basis,
    max_iter: int,
    tol: float,
    link: Link | None = None,
) -> Fit:
    """Fit the link and step, until steps are `tol` of the sampling error."""
    last, stretch = None, 1.0
    for n_iter in range(1, max_iter + 1):
        design, complement = basis.at(Z @ B), other_columns(B)
        link = target.fit(design, link)
        scores, roots = link.scores(design, target.values)
        jacobians, absorbed = _jacobians(link, design, Z @ complement, roots)
        equations = _of_rows(jacobians, scores)
        step = equations.step()
        converged = equations.is_within(step, tol)
        if converged or n_iter == max_iter:
            break
        move = complement @ step.reshape(-1, B.shape[1])
        if last is not None:  # the secant rule: the share of the last move that is still to go
            left = np.vdot(move, last) / np.vdot(last, last)
            stretch = float(np.clip(stretch / max(1 - left, 1 / STRETCHES[1]), *STRETCHES))
        stretch = min(stretch, LONGEST_STEP / float(np.linalg.norm(move, 2)))
        B, last = polar(B + stretch * move), move
    equations = replace(equations, variance=_observed_variance(jacobians, scores, equations.bread))
    assert link  # max_iter is positive
    return Fit(B, complement, design, link, roots, absorbed, equations, n_iter, converged)


def on_all_rows(
    fit: Fit, target: Target, Z: Array, counts: Array, max_iter: int, tol: float
) -> Fit:
    """Step on rows that occur `counts` times, with a fixed link. The score hardly feels that."""
    B, complement, link = fit.B, fit.complement, fit.link
    ridge, choice = link.smoothers[0]
    novelty = ridge.novelty(choice)
    blocks = 1 + len(Z) // BLOCK_ROWS
    n_iter, converged, bread = 0, False, fit.equations.bread
    while n_iter < max_iter and not converged:
        equations = Equations(np.zeros(len(bread)), np.zeros_like(bread), np.zeros_like(bread))
        for rows in (slice(start, None, blocks) for start in range(blocks)):
            design = fit.design.basis.at(Z[rows] @ B)
            scores, roots = link.scores(design, target.values[rows], are_new=True)
            roots *= np.sum(novelty.values(design) ** 2, axis=1, keepdims=True) < KNOWN
            weights = np.sqrt(counts[rows, None])
            across, scores = Z[rows] @ complement, weights * scores
            jacobians, _ = _jacobians(link, design, across, weights * roots, fit.absorbed)
            variance = _observed_variance(jacobians, scores, bread)
            equations += replace(_of_rows(jacobians, scores), variance=variance)
        bread = equations.bread
        step = equations.step()
        B = polar(B + complement @ step.reshape(-1, B.shape[1]))
        complement = polar(complement - B @ (B.T @ complement))
        n_iter, converged = n_iter + 1, equations.is_within(step, LAST_STEP * tol)
    return replace(
        fit, B=B, complement=complement, equations=equations, n_iter=n_iter, converged=converged
    )


def _jacobians(
    link: Link,
    design: DesignMatrix,
    across: Array,
    roots: Array,
    absorbed: list[Smooth] | None = None,
) -> tuple[list[Array], list[Smooth]]:
    """Those of each function, weighted. Refitting would absorb the part that is a function of z.

    The link's penalty takes no part, or it would draw in any column that straightens the link.
    """
    gradients, absorbed, jacobians = link.gradients(design), list(absorbed or ()), []
    for k, (ridge, choice) in enumerate(link.smoothers):
        J = jacobian(across, gradients[:, k])
        if k == len(absorbed):
            absorbed.append(ridge.refit(J, max(choice - FINER, 0)))
        J -= absorbed[k].values(design)
        J *= roots[:, k, None]
        jacobians.append(J)
    return jacobians, absorbed


def _of_rows(jacobians: list[Array], scores: Array) -> Equations:
    """With the variance that the working model expects."""
    score = np.sum([s @ J for J, s in zip(jacobians, scores.T, strict=True)], axis=0)
    information = np.sum([J.T @ J for J in jacobians], axis=0)
    return Equations(score, information, information)


def _observed_variance(jacobians: list[Array], scores: Array, bread: Array) -> Array:
    """The fit has taken up a row's leverage of its noise, which for a lone dummy is all of it."""
    terms, taken_up = np.zeros_like(jacobians[0]), np.zeros_like(bread)
    for J, s in zip(jacobians, scores.T, strict=True):
        terms += J * s[:, None]
        leverages = np.einsum("ij,ij->i", J @ bread, J).clip(max=1)
        taken_up += (J.T * leverages) @ J
    return terms.T @ terms + taken_up
