"""Two working models for y given the index."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import betaln
from scipy.stats import rankdata

from rcls.forward.smoother import DesignMatrix, Ridge, Smooth
from rcls.subspace import Array

DEGREES = np.array([1.5, 2, 3, 5, 8, 15, 40, 200])  # of freedom of the noise, to choose from
LEAST_LOG_SCALE = -12.0  # so that an exact fit has finite weights
ROUGH = 30  # features suffice for the spread of y


def robust_units(y: Array) -> tuple[float, float]:
    """The median, and the median distance from it of the values that differ."""
    centre = float(np.median(y))
    return centre, float(np.median(np.abs(y[y != centre] - centre)))


def rank_functions(y: Array, count: int = 4) -> Array:
    """Cosines in the ranks of y. They see any feature of its law, whatever its tails."""
    count = min(count, len(np.unique(y)) - 1)
    F = np.cos(np.pi * np.outer((rankdata(y) - 0.5) / len(y), np.arange(1, count + 1)))
    F = F[:, np.ptp(F, axis=0) > 1e-9]
    return (F - F.mean(axis=0)) / F.std(axis=0)


@dataclass(frozen=True)
class Means:
    """The means of several functions of y are smooth in z. `loss` is left-out, and per row."""

    mean: Smooth
    deviations: Array
    leverage: Array
    loss: float
    smoothers: list[tuple[Ridge, int]]  # of each function, with its choice of penalty

    @classmethod
    def fit(cls, design: DesignMatrix, F: Array, previous: Any = None) -> "Means":
        """Smooth each column of F."""
        ridge = Ridge(design.features, np.ones(len(F)))
        mean, choices = ridge.fit(F)
        leverage = ridge.leverages(choices)
        left_out = (F - mean.values(design)) / (1 - leverage)
        deviations = np.sqrt(np.mean(left_out**2, axis=0)) + 1e-6
        return cls(
            mean,
            deviations,
            leverage,
            float(np.log(deviations).sum()),
            [(ridge, c) for c in choices],
        )

    @property
    def coefficients(self) -> list[Array]:
        """Of each function."""
        return list(self.mean.coefficients.T)

    def gradients(self, design: DesignMatrix) -> Array:
        """Of each function, with shape (n, functions, d)."""
        return self.mean.gradients(design)

    def units(self, design: DesignMatrix) -> Array:
        """The deviation of the noise with which each row sees each function."""
        return np.tile(self.deviations, (len(design.z), 1))

    def scores(self, design: DesignMatrix, F: Array, leverage: Any) -> Array:
        """Each row's residual for each function, in those units."""
        return (F - self.mean.values(design)) / np.sqrt(1 - leverage) / self.deviations


@dataclass(frozen=True)
class LocationScale:
    """y = g(z) + s(z) · t, with g and log s smooth, and t of Student's law."""

    mean: Smooth
    log_scale: Smooth
    nu: float
    leverage: Array
    loss: float
    smoothers: list[tuple[Ridge, int]]  # of each function, with its choice of penalty
    state: tuple[Array, Array]  # the rows' weights and log scales, from which the next fit starts

    @classmethod
    def fit(cls, design: DesignMatrix, y: Array, previous: Any = None) -> "LocationScale":
        """One round of reweighted least squares for g, and one of Fisher scoring for log s."""
        rough = Ridge(
            design.features[:, : min(ROUGH, len(design.basis.landmarks))], np.ones(len(y))
        )
        if previous is None:
            tame = np.clip(y, *np.quantile(y, [0.01, 0.99]))
            ridge = Ridge(design.features, np.ones(len(y)))
            r = y - ridge.fit(tame)[0].values(design)
            size = np.log(np.abs(r) + 0.1 * np.median(np.abs(r)) + 1e-6)
            eta = rough.fit(size, 2)[0].values(design) + 0.3
            weights, nu = 1 / (4 * np.exp(2 * eta) + r**2), 4.0
        else:
            (weights, eta), nu = previous.state, previous.nu
        ridge = Ridge(design.features, weights[:, 0])
        mean, choices = ridge.fit(y)
        leverage = ridge.leverages(choices)
        r = (y - mean.values(design)) / (1 - leverage)
        for _ in range(2):
            u2 = r**2 * np.exp(-2 * eta)
            working = eta + ((nu + 1) * u2 / (nu + u2) - 1).clip(max=8) * (nu + 3) / (2 * nu)
            log_scale, rough_choices = rough.fit(working, 2)
            eta = np.maximum(log_scale.values(design), LEAST_LOG_SCALE)
            nu, loss = _best_degrees(r**2 * np.exp(-2 * eta), nu)
        weights = (nu + 1) / (nu * np.exp(2 * eta) + r**2)
        smoothers = [(ridge, choices[0]), (rough, rough_choices[0])]
        return cls(
            mean,
            log_scale,
            nu,
            leverage,
            loss + float(eta.mean()),
            smoothers,
            (weights, eta),
        )

    @property
    def coefficients(self) -> list[Array]:
        """Of g and of log s."""
        return [self.mean.coefficients[:, 0], self.log_scale.coefficients[:, 0]]

    def scale(self, design: DesignMatrix) -> Array:
        """s(z)."""
        return np.exp(np.maximum(self.log_scale.values(design), LEAST_LOG_SCALE))

    def noise(self, design: DesignMatrix, y: Array, leverage: Any) -> Array:
        """t, as it would be had each row been left out of the fit."""
        return (y - self.mean.values(design)) / (1 - leverage) / self.scale(design)

    def gradients(self, design: DesignMatrix) -> Array:
        """Of g and of log s."""
        return np.hstack([self.mean.gradients(design), self.log_scale.gradients(design)])

    def units(self, design: DesignMatrix) -> Array:
        """The inverse root of a row's Fisher information on g and on log s."""
        return np.c_[self.scale(design), np.ones(len(design.z))] / self._roots

    def scores(self, design: DesignMatrix, y: Array, leverage: Any) -> Array:
        """Those of the likelihood, with variance 1."""
        t = self.noise(design, y, leverage)
        psi = (self.nu + 1) * t / (self.nu + t**2)
        return np.hstack([psi * np.sqrt(1 - leverage), psi * t - 1]) / self._roots

    @property
    def _roots(self) -> Array:
        return np.sqrt(np.array([self.nu + 1, 2 * self.nu]) / (self.nu + 3))


def _best_degrees(u2: Array, nu: float) -> tuple[float, float]:
    """The likeliest degrees of freedom, each at a scale with the same median size, and its loss."""
    shrink = ((1 + 0.4 / DEGREES) / (1 + 0.4 / nu)) ** 2
    losses = (DEGREES + 1) / 2 * np.log1p(u2 * shrink / DEGREES).mean(axis=0)
    losses += betaln(DEGREES / 2, 0.5) + np.log(DEGREES / shrink) / 2
    return float(DEGREES[losses.argmin()]), float(losses.min())


def freedom(link: Means | LocationScale) -> float:
    """The degrees of freedom of its roughest function."""
    return max(float(ridge.freedom[choice]) for ridge, choice in link.smoothers)
