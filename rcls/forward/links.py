"""Working models for y given the index. docs/refined-rcls.md has their formulas."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.special import betaln, expit, logit, stdtrit

from rcls._engine.outliers import fences
from rcls.forward.smoother import FULL_LEVERAGE, DesignMatrix, Ridge, Smooth
from rcls.subspace import Array

DEGREES = np.array([1.5, 2, 3, 5, 8, 15, 40, 200])  # of freedom of the noise, to choose from
MEDIAN_SIZES = stdtrit(DEGREES, 0.75)  # of |t|, for each
FIRST_DEGREES = 4.0  # the usual robust choice, until there are residuals to choose by
LEAST_SCALE = 6e-6  # of the noise, in units of y's spread, so that an exact fit has finite weights
SPREAD_FEATURES = 30  # the spread of y is far less well determined than its centre
LINK_COST = 2  # of a degree of freedom, which the index can exploit too, by turning to suit it
SCALE_ROUNDS = 2  # for each fit of the centre, since they cost no decomposition
LONGEST_SCALE_STEP = 8  # the largest score of log s that counts, or one row would swamp a region
SMALL_RESIDUAL = 0.1  # of the median. It is added to each, or the least would rule the mean log.
LOG_SIZE_BIAS = 0.3  # by so much the mean of those logarithms falls short of log s
LONGEST_ODDS_STEP = 4  # that a row may ask of its log odds, since Newton overshoots on rare events
LEAST_CHANCE = 1e-6  # so that a row which is fitted surely keeps a finite working response
FEWEST_ROWS = 20  # for the means of a `Hurdle`. With fewer, a curve would fit their noise.


@dataclass(frozen=True)
class Link:
    """Some fitted functions of z, each with the regression that gave it and its penalty.

    `losses` has the negative log likelihood of each row, had it been left out.
    """

    smoothers: list[tuple[Ridge, int]]
    losses: Array

    @property
    def loss(self) -> float:
        """The mean over the rows."""
        return float(self.losses.mean())

    @property
    def freedom(self) -> float:
        """The degrees of freedom of its roughest function."""
        return max(float(ridge.freedom[choice]) for ridge, choice in self.smoothers)

    @property
    def smooths(self) -> list[Smooth]:
        """All its functions, in order."""
        raise NotImplementedError

    def gradients(self, design: DesignMatrix) -> Array:
        """Of shape (n, functions, d)."""
        return np.hstack([smooth.gradients(design) for smooth in self.smooths])

    def scores(self, design: DesignMatrix, Y: Array, are_new: bool = False) -> tuple[Array, Array]:
        """For each row and function: its score with variance 1, and the root of its information.

        The fit has shrunk the residuals of its own rows, but not those of rows that `are_new`.
        """
        raise NotImplementedError


@dataclass(frozen=True)
class Means(Link):
    """The means of several functions of y are smooth in z. Rows of NaN take no part."""

    mean: Smooth
    deviations: Array
    leverage: Array

    @classmethod
    def fit(
        cls, design: DesignMatrix, F: Array, previous: Any = None, has_atoms: bool = False
    ) -> "Means":
        """Smooth each column of F. A y with frequent values tells little, and invites overfits."""
        is_known = ~np.isnan(F[:, :1])
        ridge = Ridge(design.features, is_known[:, 0] * 1.0)
        cost = ridge.strict_cost if has_atoms else LINK_COST
        mean, choices = ridge.fit(np.nan_to_num(F), cost)
        leverage = ridge.leverages(choices)
        left_out = np.nan_to_num(F - mean.values(design)) / (1 - leverage)
        deviations = np.sqrt(ridge.weights @ left_out**2) + LEAST_SCALE
        losses = is_known * (np.log(deviations) + ((left_out / deviations) ** 2 - 1) / 2)
        return cls([(ridge, c) for c in choices], losses.sum(axis=1), mean, deviations, leverage)

    @property
    def smooths(self) -> list[Smooth]:
        return [self.mean]

    def scores(self, design: DesignMatrix, Y: Array, are_new: bool = False) -> tuple[Array, Array]:
        roots = ~np.isnan(Y) / self.deviations
        residuals = np.nan_to_num(Y - self.mean.values(design))
        return roots * residuals / (1 if are_new else np.sqrt(1 - self.leverage)), roots


@dataclass(frozen=True)
class Odds(Link):
    """The log odds of an event are smooth in z."""

    log_odds: Smooth
    leverage: Array
    fitted: Array  # the log odds of its own rows, from which the next fit starts

    @classmethod
    def fit(cls, design: DesignMatrix, events: Array, previous: Any = None) -> "Odds":
        """One round of reweighted least squares. Firth's correction keeps the odds finite."""
        if previous is None:
            share = (events.sum() + 1 / 2) / (len(events) + 1)
            eta, leverage = np.full(events.shape, logit(share)), np.zeros(events.shape)
        else:
            eta, leverage = previous.fitted, previous.leverage
        p = expit(eta)
        residuals = events - p + leverage * (1 / 2 - p)
        weights = np.maximum(p * (1 - p) + LEAST_CHANCE, np.abs(residuals) / LONGEST_ODDS_STEP)
        working = eta + residuals / weights
        ridge = Ridge(design.features, weights[:, 0])
        log_odds, choices = ridge.fit(working, ridge.strict_cost, is_noise_known=True)
        eta, leverage = log_odds.values(design), ridge.leverages(choices)
        left_out = (eta - leverage * working) / (1 - leverage)
        losses = np.logaddexp(0, (1 - 2 * events) * left_out)
        return cls([(ridge, choices[0])], losses[:, 0], log_odds, leverage, eta)

    @property
    def smooths(self) -> list[Smooth]:
        return [self.log_odds]

    def scores(self, design: DesignMatrix, Y: Array, are_new: bool = False) -> tuple[Array, Array]:
        p = expit(self.log_odds.values(design))
        root = np.sqrt(p * (1 - p) + LEAST_CHANCE)
        return (Y - p) / root, root


@dataclass(frozen=True)
class Hurdle(Link):
    """y takes one frequent value with smooth odds, and otherwise has smooth means."""

    parts: list[tuple[slice, Link]]  # each with its columns of Y

    @classmethod
    def fit(cls, design: DesignMatrix, Y: Array, previous: Any = None) -> "Hurdle":
        """The first column of Y tells whether y takes that value."""
        models: list[tuple[slice, Any]] = [(slice(0, 1), Odds.fit)]
        if np.sum(~np.isnan(Y[:, 1:2])) >= FEWEST_ROWS:
            models.append((slice(1, None), partial(Means.fit, has_atoms=True)))
        earlier = [link for _, link in previous.parts] if previous else [None] * len(models)
        parts = [
            (columns, fit(design, Y[:, columns], start))
            for (columns, fit), start in zip(models, earlier, strict=True)
        ]
        smoothers = [smoother for _, link in parts for smoother in link.smoothers]
        return cls(smoothers, np.sum([link.losses for _, link in parts], axis=0), parts)

    @property
    def smooths(self) -> list[Smooth]:
        return [smooth for _, link in self.parts for smooth in link.smooths]

    def scores(self, design: DesignMatrix, Y: Array, are_new: bool = False) -> tuple[Array, Array]:
        each = [link.scores(design, Y[:, columns], are_new) for columns, link in self.parts]
        scores, roots = map(np.hstack, zip(*each, strict=True))
        return scores, roots


@dataclass(frozen=True)
class LocationScale(Link):
    """y = g(z) + s(z) · t, with g and log s smooth, and t of Student's law."""

    centre: Smooth
    log_scale: Smooth
    nu: float
    leverage: Array
    state: tuple[Array, Array]  # the rows' weights and log scales, from which the next fit starts

    @classmethod
    def fit(cls, design: DesignMatrix, y: Array, previous: Any = None) -> "LocationScale":
        """One round of reweighted least squares for g, and Fisher scoring for log s."""
        rough = Ridge(design.features[:, : min(SPREAD_FEATURES, len(design.basis.landmarks))])
        weights, eta = previous.state if previous else _first_state(design, y, rough)
        nu = previous.nu if previous else FIRST_DEGREES
        ridge = Ridge(design.features, weights[:, 0])
        centre, choices = ridge.fit(y, LINK_COST)
        # A lower cap would flatter an isolated row, whose scale would then shrink round by round.
        leverage = ridge.leverages(choices, most=FULL_LEVERAGE)
        squares = ((y - centre.values(design)) / (1 - leverage)) ** 2
        for _ in range(SCALE_ROUNDS):
            t2 = squares * np.exp(-2 * eta)
            score = np.minimum((nu + 1) * t2 / (nu + t2) - 1, LONGEST_SCALE_STEP)
            log_scale, rough_choices = rough.fit(eta + score * (nu + 3) / (2 * nu), LINK_COST)
            eta = np.maximum(log_scale.values(design), np.log(LEAST_SCALE))
            nu, losses = _likeliest_degrees(squares * np.exp(-2 * eta), nu)
        weights = (nu + 1) / (nu * np.exp(2 * eta) + squares)
        smoothers = [(ridge, choices[0]), (rough, rough_choices[0])]
        return cls(smoothers, losses + eta[:, 0], centre, log_scale, nu, leverage, (weights, eta))

    @property
    def smooths(self) -> list[Smooth]:
        return [self.centre, self.log_scale]

    def scale(self, design: DesignMatrix) -> Array:
        """s(z)."""
        return np.maximum(np.exp(self.log_scale.values(design)), LEAST_SCALE)

    def noise(self, design: DesignMatrix, y: Array) -> Array:
        """The t of its own rows, had each been left out."""
        return (y - self.centre.values(design)) / (1 - self.leverage) / self.scale(design)

    def scores(self, design: DesignMatrix, Y: Array, are_new: bool = False) -> tuple[Array, Array]:
        nu, scale, kept = self.nu, self.scale(design), 1 if are_new else 1 - self.leverage
        t = (Y - self.centre.values(design)) / kept / scale
        psi = (nu + 1) * t / (nu + t**2)
        deviations = np.sqrt(np.array([nu + 1, 2 * nu]) / (nu + 3))  # of the two scores
        scores = np.hstack([psi * np.sqrt(kept), psi * t - 1]) / deviations
        return scores, deviations / np.hstack([scale, np.ones_like(scale)])


def _first_state(design: DesignMatrix, y: Array, rough: Ridge) -> tuple[Array, Array]:
    """From least squares on the winsorised y, and on the log size of its residuals."""
    r = y - Ridge(design.features).fit(np.clip(y, *fences(y)))[0].values(design)
    sizes = np.abs(r) + SMALL_RESIDUAL * np.median(np.abs(r)) + LEAST_SCALE
    eta = rough.fit(np.log(sizes), LINK_COST)[0].values(design) + LOG_SIZE_BIAS
    return 1 / (FIRST_DEGREES * np.exp(2 * eta) + r**2), eta


def _likeliest_degrees(t2: Array, nu: float) -> tuple[float, Array]:
    """Each is tried at the scale that keeps the median size. Also gives each row's loss."""
    shrink = (MEDIAN_SIZES / stdtrit(nu, 0.75)) ** 2
    losses = (DEGREES + 1) / 2 * np.log1p(t2 * shrink / DEGREES)
    losses += betaln(DEGREES / 2, 1 / 2) + np.log(DEGREES / shrink) / 2
    best = losses.mean(axis=0).argmin()
    return float(DEGREES[best]), losses[:, best]
