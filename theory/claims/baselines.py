"""Table 1: where each classical method lands in the index space, and where it is blind."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.linalg import norm
from sklearn.base import clone

from rcls import DR, PHD, SAVE, SIR, SIRII
from rcls.subspace import Array
from simulations.designs import Ball, Gaussian, StudentT
from simulations.families import FAMILIES
from simulations.models import BENT, LINEAR, Model, Sample
from theory.claim import Claim, Control
from theory.claims.index_rates import ERROR
from theory.claims.population_level import BREAK_A2
from theory.evidence import Evidence, Series, rates
from theory.verdicts import Look

SIZES = (1000, 16000)
LABELS = {"off-index": r"$\|\hat\Lambda Q\|_F$", "size": r"$\|\hat\Lambda\|_F$", "error": ERROR}


def _third_moment_only(z: Array, rng: np.random.Generator) -> Array:
    """A coin whose bias is uncorrelated with 1, z and z²."""
    bias = np.sin(2 * z[:, 0]) - 2 * np.exp(-1.5) * np.sin(z[:, 0])
    return (rng.random(len(z)) < 0.5 + bias / 3).astype(float)


CURVED = Model("curved", Gaussian(6), 1, lambda z: z[:, 0] + z[:, 0] ** 2, 0.3)
CURVED_T = replace(CURVED, name="curved, t design", design=StudentT(6))
CURVED_BALL = replace(
    CURVED, name="curved, on a ball", design=Ball(3), link=lambda z: z[:, 0] ** 2, sigma=0.05
)
SIGN = replace(LINEAR, name="sign of linear", link=lambda z: np.sign(z[:, 0]), sigma=0.0)
COIN = replace(
    LINEAR,
    name="third moment only",
    link=lambda z: 0 * z[:, 0],
    sigma=1.0,
    noise=_third_moment_only,
)


@dataclass(frozen=True)
class Method:
    """A row of Table 1, with the models that show what it can and cannot do."""

    name: str
    estimator: Any
    matrix: str
    condition: str
    lands: Model
    strays: tuple[Model, str]
    blind: tuple[Model, str]
    fills: tuple[Model, str] | None = None

    def measure(self, sample: Sample) -> dict[str, float]:
        d = len(sample.basis)
        fit = clone(self.estimator).set_params(n_components=d).fit(sample.X, sample.y)
        matrix = fit.candidate_matrix_
        return {
            "off-index": float(norm(matrix[:, d:])),
            "size": float(norm(matrix)),
            "error": sample.error(fit.components_),
        }

    def vanishes(self, quantity: str, model: Model, replicates: int, look: Look) -> Evidence:
        results = look.simulate("table-1", [model], SIZES, replicates, {self.name: self.measure})
        return rates(
            [Series(model.name, SIZES, results.values(quantity), -0.5)], y_label=LABELS[quantity]
        )

    def claims(self) -> list[Claim]:
        id, (blind, why) = f"rcls.table-1.{self.name.lower()}", self.blind
        lands = Claim(
            id=f"{id}.lands",
            title=f"{self.name} lands in the index space",
            covers=["Table 1"],
            statement=[
                rf"\Lambda={self.matrix},\qquad\mathrm{{Im}}(\Lambda)\subseteq\mathrm{{Im}}(A)"
            ],
            assumptions=self.condition,
            experiment="The part of the fitted matrix off the index must vanish at least as "
            "N^(-1/2), for Y = X₁ + X₁² + 0.3ε and D = 6.",
            run=partial(self.vanishes, "off-index", self.lands, 100),
            control=Control(
                self.strays[1], partial(self.vanishes, "off-index", self.strays[0], 25)
            ),
        )
        claims = [
            lands,
            replace(
                lands,
                id=f"{id}.blind",
                title=f"{self.name} is blind to {why}",
                statement=[rf"\Lambda={self.matrix}=0"],
                experiment="Y depends on X₁, yet the whole fitted matrix must vanish as N grows.",
                run=partial(self.vanishes, "size", blind, 50),
                control=Control(
                    "Y = X₁ + X₁² + 0.3ε, which it sees.",
                    partial(self.vanishes, "size", self.lands, 25),
                ),
            ),
        ]
        if self.fills:
            exhaustive = replace(
                lands,
                id=f"{id}.exhaustive",
                title=f"{self.name} finds the whole index space",
                statement=[r"\mathrm{Im}(\Lambda)=\mathrm{Im}(A)"],
                assumptions=f"{self.condition} {self.fills[1]}",
                experiment="The error on a model with d = 2 must vanish at least as N^(-1/2).",
                run=partial(self.vanishes, "error", self.fills[0], 100),
                control=Control(f"It meets {why}.", partial(self.vanishes, "error", blind, 25)),
            )
            claims.append(exhaustive)
        return claims


_LCM = "The linear conditional mean (A2)."
_CCV = f"{_LCM} Cov(X | PX) is constant."
_BALL = CURVED_BALL, "X is uniform on a ball, where the variance across the index depends on it."
_COIN = COIN, "a response that moves neither of the first two moments"
_EITHER = FAMILIES["mixed-2"], "Along every index, the mean or the second moment depends on Y."
_COV = r"\mathrm{Cov}(Z\,|\,Y)"

METHODS = [
    Method(
        "SIR",
        SIR(),
        r"\mathrm{Cov}(\mathbb{E}[Z\,|\,Y])",
        f"{_LCM} X is t₈ here, so Cov(X | PX) is not constant.",
        CURVED_T,
        (BENT, BREAK_A2),
        (FAMILIES["symmetric-1"], "a symmetric link"),
        (FAMILIES["monotone-2"], "Along every index, the mean depends on Y."),
    ),
    Method(
        "SIRII",
        SIRII(),
        rf"\mathbb{{E}}({_COV}-\mathbb{{E}}\,{_COV})^2",
        _CCV,
        CURVED,
        _BALL,
        (SIGN, "classes of equal covariance"),
    ),
    Method("SAVE", SAVE(), rf"\mathbb{{E}}(I-{_COV})^2", _CCV, CURVED, _BALL, _COIN, _EITHER),
    Method(
        "DR",
        DR(),
        r"\mathbb{E}(2I-\mathbb{E}[(Z-Z')(Z-Z')^\top|\,Y,Y'])^2",
        _CCV,
        CURVED,
        _BALL,
        _COIN,
        _EITHER,
    ),
    Method(
        "pHd",
        PHD(),
        r"\mathbb{E}[(Y-\mathbb{E}Y)ZZ^\top]",
        "X is normal.",
        CURVED,
        _BALL,
        (FAMILIES["monotone-1"], "an odd link"),
    ),
]
CLAIMS = [claim for method in METHODS for claim in method.claims()]
