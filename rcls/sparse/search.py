"""Choosing the columns: first by inverse regression, and then by the efficient score."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

from rcls._engine.outliers import wild_rows
from rcls._engine.whitening import Whitening, order_of, unit_rows, whiten_rows
from rcls.forward.descent import Fit
from rcls.forward.search import by_importance, find_index
from rcls.forward.starts import TINY
from rcls.forward.targets import Target, rank_functions
from rcls.sparse.columns import Columns
from rcls.sparse.evidence import Given, log_bayes_factor, on_average, prior_log_odds
from rcls.sparse.shrinkage import steadied, with_faint_columns
from rcls.subspace import Array

FAINT = 25  # the χ² of a column that is just found among a thousand
FAINTEST = 4  # the χ² of a loading of two standard errors
LEAST_VARIANCE = 1e-12  # of a loading that no move can change, as when there are just d columns
SHORTLIST = 50  # columns that compete in single steps, between two passes over all
MOST_ROUNDS = 12  # of fitting, dropping and adding
ROWS_PER_COLUMN, MOST_COLUMNS = 4, 150  # beyond which no link can be fitted, or not quickly
MAX_ITER, TOL = 30, 0.15  # of each descent
TRIAL = 2  # added to the log odds of a column that is only tried in a fit, which then judges it
Evidence = Callable[[Columns, list[int]], Array]  # each column's log Bayes factor, given some


@dataclass(frozen=True)
class ColumnFit:
    """RefinedRCLS's fit on some columns, and on the `rows` that are not wild, in their order."""

    columns: list[int]
    rows: Array
    whitening: Whitening
    fit: Fit
    target: Target

    @classmethod
    def of(cls, X: Array, y: Array, columns: list[int], d: int) -> "ColumnFit":
        """With fewer than d directions, if there are fewer columns."""
        X = X[:, columns]
        (rows,) = np.nonzero(~wild_rows(X, y))
        Z, whitening = whiten_rows(X[rows])
        order, d = order_of(Z, y[rows]), min(d, whitening.rank)
        fit, target = find_index(Z[order], y[rows[order]], whitening, d, MAX_ITER, TOL)
        return cls(columns, rows[order], whitening, fit, target)

    def loadings(self) -> Array:
        """A row for each direction, the best determined first, steadied by shrinkage."""
        turn, columns = by_importance(self.fit), unit_rows(self.whitening.inverse.T)
        B = steadied(self.fit.B @ turn, self.fit.error_factor @ turn, columns.T @ columns)
        return (self.whitening.matrix @ B).T

    @cached_property
    def statistics(self) -> Array:
        """For each of its columns, Wald's of the hypothesis that its loadings are 0.

        They are turned into the likelihood ratios of a linear model, which few rows inflate less.
        """
        loadings, moves = (self.whitening.matrix @ B for B in (self.fit.B, self.fit.error_factor))
        variances = np.einsum("kja,kjb->jab", moves, moves)
        floors = LEAST_VARIANCE * np.sum(self.whitening.matrix**2, axis=1) + TINY
        variances += floors[:, None, None] * np.eye(loadings.shape[1])
        wald = np.sum(loadings * np.linalg.solve(variances, loadings[..., None])[..., 0], axis=1)
        left = len(self.rows) - len(self.columns)
        return left * np.log1p(wald / left)

    @property
    def strength(self) -> float:
        """What a column that matters adds to its statistic, judging by those that do."""
        return max(float(self.statistics.mean()), FAINTEST * self.fit.B.shape[1])

    @cached_property
    def _pulls(self) -> tuple[Array, Array]:
        """Of each row: on the index, and on a direction that the fit lacks."""
        fit = self.fit
        scores, roots = fit.link.scores(fit.design, self.target.values)
        on_the_index = np.einsum("ik,ik,ika->ia", scores, roots, fit.link.gradients(fit.design))
        leading = fit.design.z @ by_importance(fit)[:, :1]
        return on_the_index, np.c_[scores[:, :2], scores[:, :1] * np.tanh(leading)]

    def evidence(self, columns: Columns, chosen: list[int], may_be_new: bool) -> Array:
        """That a column belongs to the fitted directions, or moves the residuals otherwise."""
        on_the_index, on_another = (
            np.zeros((len(columns.values), p.shape[1])) for p in self._pulls
        )
        on_the_index[self.rows], on_another[self.rows] = self._pulls
        values = Given(columns.values, chosen)
        known = values.evidence(on_the_index, self.strength)
        if not may_be_new:
            return known
        by_size = Given(columns.sizes, chosen).evidence(on_another[:, :2], FAINT)
        return on_average([known, known, values.evidence(on_another, FAINT), by_size])


def choose_columns(X: Array, y: Array, d: int) -> ColumnFit | None:
    """The fit on the columns that matter, or None."""
    columns = Columns.of(X)
    F = np.column_stack([ndtri((rankdata(y) - 1 / 2) / len(y)), rank_functions(y)])
    inverse_regression = partial(_by_inverse_regression, F)
    chosen = _forward(columns, [], inverse_regression)
    chosen = with_faint_columns(columns.values, F[:, 0], chosen, most_columns(len(y)))
    if chosen:  # only once, or each idle column would raise the odds of the next
        chosen = _one_pass(columns, chosen, inverse_regression, bonus=TRIAL)
    fitted = None
    added: set[int] = set()
    for _ in range(MOST_ROUNDS):
        if not chosen:
            return None
        fitted = ColumnFit.of(X, y, chosen, d)
        # Each is added once, or the score and Wald's test could disagree for ever.
        evidence = partial(fitted.evidence, may_be_new=d > 1)
        new = _forward(columns, chosen, evidence, barred=added)[len(chosen) :]
        added |= set(new)
        if (chosen := _backward(columns.values, fitted) + new) == fitted.columns:
            break
    return fitted


def most_columns(n: int) -> int:
    """That are chosen from so many rows."""
    return max(min(n // ROWS_PER_COLUMN, MOST_COLUMNS), 1)


def _by_inverse_regression(F: Array, columns: Columns, chosen: list[int]) -> Array:
    """A column may follow y, which is the likeliest, or bend with it, or spread with it."""
    values, parabola = Given(columns.values, chosen), F[:, :3:2]
    line, *curves = (values.evidence(some, FAINT) for some in (F[:, :1], parabola, F))
    by_size = Given(columns.sizes, chosen).evidence(parabola, FAINT)
    return on_average([line, line, *curves, by_size])


def _forward(
    columns: Columns, chosen: list[int], evidence: Evidence, barred: Collection[int] = ()
) -> list[int]:
    """Passes, until one adds nothing."""
    while (more := _one_pass(columns, chosen, evidence, barred)) != chosen:
        chosen = more
    return chosen


def _one_pass(
    columns: Columns,
    chosen: list[int],
    evidence: Evidence,
    barred: Collection[int] = (),
    bonus: float = 0,
) -> list[int]:
    """Add the likeliest column of a shortlist, while its odds are better than even."""
    prior = prior_log_odds(columns.values, chosen, bonus)
    prior[[*chosen, *barred]] = -np.inf
    odds = prior + evidence(columns, chosen)
    shortlist = np.r_[chosen, np.argsort(-odds)[:SHORTLIST]].astype(int)
    few, taken, odds = columns[shortlist], list(range(len(chosen))), odds[shortlist]
    while odds.max() > 0 and len(taken) < most_columns(len(few.values)):
        taken.append(int(odds.argmax()))
        odds = prior[shortlist] + evidence(few, taken)
        odds[taken] = -np.inf
    return shortlist[taken].tolist()


def _backward(Z: Array, fitted: ColumnFit) -> list[int]:
    """The columns whose odds are at least even."""
    columns, d = fitted.columns, fitted.fit.B.shape[1]
    odds = log_bayes_factor(fitted.statistics, d, fitted.strength)
    odds += prior_log_odds(Z, columns)[columns]
    return [j for j, one in zip(columns, odds, strict=True) if one >= 0]
