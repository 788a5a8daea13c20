"""Table 1: where each classical method lands in the index space, and where it is blind."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.linalg import norm

from rcls.subspace import Array
from simulations import Ball, Gaussian, Model, Sample, StudentT
from simulations.fitter import Fitter
from simulations.models import LINEAR
from simulations.models.designs import Parabola
from simulations.models.families import FAMILIES
from theory.claim import Claim
from theory.claims.tools.wording import BREAK_A2
from theory.kit import Rate, Reading, claim


def _sizes(method: Fitter, sample: Sample) -> dict[str, Any]:
    fit = method.fit(sample)
    matrix = fit.fitted.candidate_matrix_
    return {
        "off-index": norm(matrix[:, len(sample.basis) :]),
        "size": norm(matrix),
        "error": sample.error(fit.rows),
    }


def _vanishes(name: str, label: str, model: Model, replicates: int) -> Rate:
    reading = Reading(_sizes, name, label)
    return Rate(reading, model, "N", (1000, 16000), -0.5, replicates=replicates, explosion=1)


def _third_moment_only(z: Array, rng: np.random.Generator) -> Array:
    """A coin whose bias is uncorrelated with 1, z and z², for the last index z."""
    bias = np.sin(2 * z[:, -1]) - 2 * np.exp(-1.5) * np.sin(z[:, -1])
    return (rng.random(len(z)) < 0.5 + bias / 3).astype(float)


_third_moment_only.wording = (  # type: ignore[attr-defined]
    "1 with probability ½ + (sin(2z) − 2 exp(−1.5) sin(z))/3 for the last index z, or else 0"
)

CURVED = Model(
    "curved", Gaussian(3), 1, lambda z: z[:, 0] + z[:, 0] ** 2, 0.3, formula="z₁ + z₁² + σε"
)
CURVED_T = replace(CURVED, name="curved, t design", design=StudentT(6))
BALL = (
    replace(
        CURVED,
        name="curved, on a ball",
        design=Ball(3),
        link=lambda z: CURVED.link(np.sqrt(5) * z),  # so that the index has variance 1
        formula="√5 z₁ + 5z₁² + σε",
    ),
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
    matrix: str
    condition: str
    blind_to: tuple[Model, str]
    lands_on: Model = CURVED
    strays_on: tuple[Model, str] = BALL
    exhaustive_on: tuple[Model, str, Model] | None = None  # the last breaks that condition
    remark: str = ""  # on `lands_on`

    def claims(self) -> list[Claim]:
        blind, why = self.blind_to
        claims = [
            replace(self, condition=self.condition + self.remark)._claim(
                "lands",
                "lands in the index space",
                rf"\Lambda={self.matrix},\qquad\mathrm{{Im}}(\Lambda)\subseteq\mathrm{{Im}}(A)",
                _vanishes("off-index", "matrix off the index", self.lands_on, 50),
                "The part of the fitted matrix off the index must vanish at least as N^(-1/2), "
                "for Y = X₁ + X₁² + 0.3ε.",
                self.strays_on,
            ),
            self._claim(
                "blind",
                f"is blind to {why}",
                rf"\Lambda={self.matrix}=0",
                _vanishes("size", "size of the matrix", blind, 30),
                "Y depends on X₁, yet the whole fitted matrix must vanish as N grows.",
                (replace(CURVED, design=blind.design), "Y = X₁ + X₁² + 0.3ε, which it sees."),
            ),
        ]
        if self.exhaustive_on:
            model, condition, half_seen = self.exhaustive_on
            exhaustive = replace(self, condition=f"{self.condition} {condition}")._claim(
                "exhaustive",
                "finds the whole index space",
                r"\mathrm{Im}(\Lambda)=\mathrm{Im}(A)",
                _vanishes("error", "error", model, 100),
                "The error on a model with d = 2 must vanish at least as N^(-1/2).",
                (half_seen, f"Along the second index it meets {why}."),
            )
            claims.append(exhaustive)
        return claims

    def _claim(
        self, id: str, says: str, statement: str, rate: Rate, text: str, other: tuple[Model, str]
    ) -> Claim:
        return claim(
            f"rcls.table-1.{self.name.lower()}.{id}",
            f"On one model, {self.name} {says}",
            statement,
            rate,
            control=(other[1], {"model": other[0], "replicates": 12}),
            description=text,
            method=self.name,
            covers=["Table 1"],
            assumptions=self.condition,
            unchecked="Other models. The table's costs.",
        )


_LCM = "The linear conditional mean (A2)."
_CCV = f"{_LCM} Cov(X | PX) is constant."
_COIN = COIN, "a response that moves neither of the first two moments"
_MIXED = FAMILIES["mixed-2"]
_EITHER = (
    _MIXED,
    "Along every index, the mean or the second moment depends on Y.",
    replace(
        COIN,
        name="line and coin",
        design=_MIXED.design,
        d=2,
        link=lambda z: z[:, 0],
        formula="z₁ + ε",
    ),
)
_COV = r"\mathrm{Cov}(Z\,|\,Y)"

BASELINES = [
    Baseline(
        "SIR",
        r"\mathrm{Cov}(\mathbb{E}[Z\,|\,Y])",
        _LCM,
        blind_to=(FAMILIES["symmetric-1"], "a symmetric link"),
        lands_on=CURVED_T,
        strays_on=(replace(CURVED_T, name="curved, bent design", design=Parabola(6)), BREAK_A2),
        exhaustive_on=(FAMILIES["monotone-2"], "Along every index, the mean depends on Y.", _MIXED),
        remark=" X is t₈ here, so Cov(X | PX) is not constant.",
    ),
    Baseline(
        "SIRII",
        rf"\mathbb{{E}}({_COV}-\mathbb{{E}}\,{_COV})^2",
        _CCV,
        blind_to=(SIGN, "classes of equal covariance"),
    ),
    Baseline("SAVE", rf"\mathbb{{E}}(I-{_COV})^2", _CCV, blind_to=_COIN, exhaustive_on=_EITHER),
    Baseline(
        "DR",
        r"\mathbb{E}(2I-\mathbb{E}[(Z-Z')(Z-Z')^\top|\,Y,Y'])^2",
        _CCV,
        blind_to=_COIN,
        exhaustive_on=_EITHER,
    ),
    Baseline(
        "pHd",
        r"\mathbb{E}[(Y-\mathbb{E}Y)ZZ^\top]",
        "X is normal.",
        blind_to=(FAMILIES["monotone-1"], "an odd link"),
    ),
]
CLAIMS = [one for method in BASELINES for one in method.claims()]
