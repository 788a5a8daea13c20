"""From cheap starts to the best fit. The rows of Z are whitened, and sorted by y."""

from dataclasses import replace
from typing import Any

import numpy as np

from rcls._engine.outliers import tame_response
from rcls._engine.partitions import spread_evenly
from rcls.forward.descent import Equations, Fit, descend, efficient_part, jacobians
from rcls.forward.links import LocationScale, Means, freedom, rank_functions, robust_units
from rcls.forward.smoother import Basis, DesignMatrix, Kernel, Ridge, gaussian, matern
from rcls.forward.starts import first_starts, with_a_new_direction
from rcls.subspace import Array, leading, polar

SCREENING_ROWS = 500  # the starts first compete on this many rows, or 25 for each column
LINK_ROWS = 30_000  # the link is fitted to at most this many; the index, to all
MOST_LANDMARKS = 600


def responses(y: Array) -> dict[Any, Array]:
    """What each working model is fitted to. A noise law with a density does not suit many ties."""
    centre, unit = robust_units(y)
    scaled = (y - centre) / unit
    values, counts = np.unique(y, return_counts=True)
    tame = np.arcsinh(scaled / 4)
    F = np.column_stack([(tame - tame.mean()) / tame.std(), rank_functions(y)])[
        :, : len(values) - 1
    ]
    return (
        {Means: F} if counts.max() > 0.15 * len(y) else {Means: F, LocationScale: scaled[:, None]}
    )


def basis_size(d: int, n: int) -> int:
    """The number of landmarks with which a link starts."""
    return max(min(20 * d + 5 * (d - 1) ** 2, n // 3, 200), 2)


def design_on(z: Array) -> DesignMatrix:
    """The basis with which a link starts, at the rows of z. Without columns, only a constant."""
    z = z if z.size else np.zeros((len(z), 1))
    return Basis.covering(z, basis_size(z.shape[1], len(z))).at(z)


def by_importance(fit: Fit) -> Array:
    """The rotation of the index that puts in front the direction which the data determine best."""
    G = (fit.link.gradients(fit.design) / fit.link.units(fit.design)[:, :, None]).reshape(
        -1, fit.B.shape[1]
    )
    return leading(G.T @ G, fit.B.shape[1])


def race(model: Any, Z: Array, Y: Array, starts: list[Array]) -> Fit:
    """Descend a little from each start, unless it is near the end of an earlier descent."""
    fits: list[Fit] = []
    for B in starts:
        if not any(np.linalg.svd(fit.B.T @ B)[1][-1] > 0.95 for fit in fits):
            basis = Basis.covering(Z @ B, basis_size(B.shape[1], len(Z)))
            fits.append(descend(model, Z, Y, B, basis, max_iter=6, tol=0.4))
    best = min(fit.link.loss for fit in fits)
    return next(
        fit for fit in fits if fit.link.loss <= best + 3 / len(Z)
    )  # a tie goes to the first


def other_last_directions(Z: Array, tame: Array, B: Array) -> list[Array]:
    """Rivals to the last column of B, from the residuals of a fit on the others."""
    kept, residuals = B[:, :-1], tame - np.median(tame)
    if kept.size:
        design = design_on(Z @ kept)
        residuals = tame - Ridge(design.features, np.ones(len(Z))).fit(tame)[0].values(design)
    return with_a_new_direction(Z, residuals[:, 0], kept)


def _misfit(fit: Fit, y: Array) -> float:
    """How much the law of the standardised noise still depends on the index, per row."""
    noise = fit.link.noise(fit.design, y, fit.link.leverage)[:, 0]
    return -Means.fit(fit.design, rank_functions(noise)).loss


def _screen(Z: Array, y: Array, Y: dict[Any, Array], d: int) -> Fit:
    """Compete on a subsample, and on larger ones while the winner is poorly determined."""
    starts, n = first_starts(Z, y, Y[Means], d), max(SCREENING_ROWS, 25 * Z.shape[1])
    while True:
        fit = _compete(Z, y, Y, starts, spread_evenly(len(Z), n if 1.5 * n < len(Z) else len(Z)))
        if len(fit.design.z) == len(Z) or 2 * np.trace(fit.covariance) < 0.25**2:
            return fit
        n *= 4


def _compete(Z: Array, y: Array, Y: dict[Any, Array], starts: list[Array], few: Array) -> Fit:
    """Let the starts, and then the two working models, compete on a few rows."""
    F = Y[Means]
    means = race(Means, Z[few], F[few], starts)
    starts = [means.B, *other_last_directions(Z, F[:, :1], means.B @ by_importance(means))]
    if LocationScale not in Y:
        return race(Means, Z[few], F[few], starts)
    if means.B.shape[1] == 1:  # ranks close any gap in y, which a straight line would keep
        starts.insert(0, polar(Z.T @ tame_response(Z, y - y.mean())[:, None] + 1e-100))
    likelihood = race(LocationScale, Z[few], Y[LocationScale][few], starts)
    if _misfit(likelihood, Y[LocationScale][few]) < 0.005:
        return likelihood
    # A wrong likelihood flatters itself, so it must promise a fifth of the error to be kept.
    means = race(Means, Z[few], F[few], [means.B, likelihood.B])
    return (
        likelihood if 25 * np.trace(likelihood.covariance) < np.trace(means.covariance) else means
    )


def best_basis(model: Any, z: Array, Y: Array, link: Any) -> tuple[Basis, Any]:
    """Choose the kernel, and add landmarks while the link uses most of them."""
    size, limit = basis_size(z.shape[1], len(z)), min(len(z) // 3, MOST_LANDMARKS)

    def attempt(size: int, kernel: Kernel, link: Any) -> tuple[Basis, Any]:
        basis = Basis.covering(z, size, kernel)
        return basis, model.fit(basis.at(z), Y, link)

    link = link or attempt(size, matern, None)[1]
    best = min(
        (attempt(size, kernel, link) for kernel in (matern, gaussian)),
        key=lambda pair: pair[1].loss,
    )
    while freedom(best[1]) > 0.7 * size and size < limit:
        size = min(2 * size, limit)
        best = attempt(size, best[0].kernel, best[1])
    return best


def find_index(Z: Array, y: Array, d: int, max_iter: int, tol: float) -> tuple[Fit, Array]:
    """The final fit, and the rows to which its link was fitted."""
    Y, rows = responses(y), spread_evenly(len(Z), LINK_ROWS)
    fit = _screen(Z[rows], y[rows], {model: values[rows] for model, values in Y.items()}, d)
    model, link = type(fit.link), fit.link if len(fit.design.z) == len(rows) else None
    basis, link = best_basis(model, Z[rows] @ fit.B, Y[model][rows], link)
    fit = descend(model, Z[rows], Y[model][rows], fit.B, basis, max_iter, tol, link)
    return (_on_all_rows(fit, Z, Y[model], max_iter, tol) if len(Z) > len(rows) else fit), rows


def _on_all_rows(fit: Fit, Z: Array, Y: Array, max_iter: int, tol: float) -> Fit:
    """Step with the link held fixed: the efficient score does not feel its error."""
    B, rest = fit.B, fit.complement
    n_iter, converged = 0, False
    while n_iter < max_iter and not converged:
        parts, blocks = [], 1 + len(Z) // 2000
        for start in range(blocks):  # each block spans the range of y
            rows, response = Z[start::blocks], Y[start::blocks]
            design = fit.design.basis.at(rows @ B)
            J, scores = (
                jacobians(fit.link, design, rows @ rest),
                fit.link.scores(design, response, 0),
            )
            ridge, choice = fit.link.smoothers[0]
            known = ridge.novelty(design.features, choice) < 0.1  # elsewhere the link is a guess
            parts.append(
                Equations.of(
                    efficient_part(fit.link, design, J, fit.absorbed) * known[:, None], scores
                )
            )
        equations = sum(parts, Equations.of_penalty(fit.link, fit.design, fit.absorbed))
        step = equations.step()
        B = polar(B + rest @ step.reshape(-1, B.shape[1]))
        rest = polar(rest - B @ (B.T @ rest))
        # What a step leaves is a small part of its length, so the last need not be tiny.
        converged = bool(step @ equations.score <= (10 * tol) ** 2 * len(step))
        n_iter += 1
    return replace(
        fit,
        B=B,
        complement=rest,
        equations=equations,
        n_iter=n_iter,
        converged=converged,
        rows=None,
    )
