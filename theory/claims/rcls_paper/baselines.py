"""Table 1: where each classical method lands in the index space, and where it is blind."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.linalg import norm
from sklearn.base import clone

from rcls import DR, PHD, SAVE, SIR, SIRII
from rcls.subspace import Array
from simulations import Ball, Gaussian, Model, Sample, StudentT
from simulations.models import BENT, LINEAR
from simulations.models.families import FAMILIES
from theory.claim import Claim, Control
from theory.claims.tools.wording import BREAK_A2
from theory.evidence import ERROR, Evidence, in_n, rates
from theory.verdicts import Look

SIZES = (1000, 16000)
LABELS = {"off-index": r"$\|\hat\Lambda Q\|_F$", "size": r"$\|\hat\Lambda\|_F$", "error": ERROR}


def _third_moment_only(z: Array, rng: np.random.Generator) -> Array:
    """A coin whose bias is uncorrelated with 1, z and z²."""
    bias = np.sin(2 * z[:, 0]) - 2 * np.exp(-1.5) * np.sin(z[:, 0])
    return (rng.random(len(z)) < 0.5 + bias / 3).astype(float)


_third_moment_only.wording = "1 with probability ½ + (sin(2z₁) − 2 exp(−1.5) sin(z₁))/3, or else 0"  # type: ignore[attr-defined]

CURVED = Model(
    "curved", Gaussian(6), 1, lambda z: z[:, 0] + z[:, 0] ** 2, 0.3, formula="z₁ + z₁² + σε"
)
CURVED_T = replace(CURVED, name="curved, t design", design=StudentT(6))
BALL = (
    Model("curved, on a ball", Ball(3), 1, lambda z: z[:, 0] ** 2, 0.05, formula="z₁² + σε"),
    "X is uniform on a ball, where the variance across the index depends on it.",
)
SIGN = replace(
    LINEAR, name="sign of linear", link=lambda z: np.sign(z[:, 0]), sigma=0.0, formula="sign(z₁)"
)
COIN = Model(
    "third moment only", Gaussian(5), 1, lambda z: 0 * z[:, 0], 1.0, _third_moment_only, formula="ε"
)


@dataclass(frozen=True)
class Baseline:
    """A row of Table 1, with the models that show what it can and cannot do."""

    name: str
    estimator: Any
    matrix: str
    condition: str
    blind_to: tuple[Model, str]
    lands_on: Model = CURVED
    strays_on: tuple[Model, str] = BALL
    exhaustive_on: tuple[Model, str] | None = None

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
        return rates(in_n(results, quantity), y_label=LABELS[quantity], explosion=1)

    def claims(self) -> list[Claim]:
        id, (blind, why) = f"rcls.table-1.{self.name.lower()}", self.blind_to
        lands = Claim(
            id=f"{id}.lands",
            title=f"{self.name} lands in the index space",
            covers=["Table 1"],
            statement=[
                rf"\Lambda={self.matrix},\qquad\mathrm{{Im}}(\Lambda)\subseteq\mathrm{{Im}}(A)"
            ],
            assumptions=self.condition,
            unchecked="Other models. The table's costs.",
            experiment="The part of the fitted matrix off the index must vanish at least as "
            "N^(-1/2), for Y = X₁ + X₁² + 0.3ε and D = 6.",
            run=partial(self.vanishes, "off-index", self.lands_on, 100),
            control=Control(
                self.strays_on[1], partial(self.vanishes, "off-index", self.strays_on[0], 25)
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
                    partial(self.vanishes, "size", self.lands_on, 25),
                ),
            ),
        ]
        if self.exhaustive_on:
            exhaustive = replace(
                lands,
                id=f"{id}.exhaustive",
                title=f"{self.name} finds the whole index space",
                statement=[r"\mathrm{Im}(\Lambda)=\mathrm{Im}(A)"],
                assumptions=f"{self.condition} {self.exhaustive_on[1]}",
                experiment="The error on a model with d = 2 must vanish at least as N^(-1/2).",
                run=partial(self.vanishes, "error", self.exhaustive_on[0], 100),
                control=Control(f"It meets {why}.", partial(self.vanishes, "error", blind, 25)),
            )
            claims.append(exhaustive)
        return claims


_LCM = "The linear conditional mean (A2)."
_CCV = f"{_LCM} Cov(X | PX) is constant."
_COIN = COIN, "a response that moves neither of the first two moments"
_EITHER = FAMILIES["mixed-2"], "Along every index, the mean or the second moment depends on Y."
_COV = r"\mathrm{Cov}(Z\,|\,Y)"

BASELINES = [
    Baseline(
        "SIR",
        SIR(),
        r"\mathrm{Cov}(\mathbb{E}[Z\,|\,Y])",
        f"{_LCM} X is t₈ here, so Cov(X | PX) is not constant.",
        blind_to=(FAMILIES["symmetric-1"], "a symmetric link"),
        lands_on=CURVED_T,
        strays_on=(BENT, BREAK_A2),
        exhaustive_on=(FAMILIES["monotone-2"], "Along every index, the mean depends on Y."),
    ),
    Baseline(
        "SIRII",
        SIRII(),
        rf"\mathbb{{E}}({_COV}-\mathbb{{E}}\,{_COV})^2",
        _CCV,
        blind_to=(SIGN, "classes of equal covariance"),
    ),
    Baseline(
        "SAVE", SAVE(), rf"\mathbb{{E}}(I-{_COV})^2", _CCV, blind_to=_COIN, exhaustive_on=_EITHER
    ),
    Baseline(
        "DR",
        DR(),
        r"\mathbb{E}(2I-\mathbb{E}[(Z-Z')(Z-Z')^\top|\,Y,Y'])^2",
        _CCV,
        blind_to=_COIN,
        exhaustive_on=_EITHER,
    ),
    Baseline(
        "pHd",
        PHD(),
        r"\mathbb{E}[(Y-\mathbb{E}Y)ZZ^\top]",
        "X is normal.",
        blind_to=(FAMILIES["monotone-1"], "an odd link"),
    ),
]
CLAIMS = [claim for method in BASELINES for claim in method.claims()]
