"""Where the later rivals of RCLS land in the index space, and where they are blind."""

from dataclasses import replace

import numpy as np

from simulations import Gaussian, Model
from simulations.models import BENT
from simulations.models.families import FAMILIES
from simulations.models.noise import Spread, no_mean
from simulations.user.estimators import BUILT_IN
from theory.claim import Claim, Control
from theory.evidence import at_least, at_most
from theory.kit import All, Profiles, Rate, Ratio, claim, error_of
from theory.verdicts import Experiment

SYMMETRIC = FAMILIES["symmetric-1"]
SPREAD = Model(
    "spread only",
    Gaussian(6),
    1,
    no_mean,
    1.0,
    Spread(lambda z: 1 + (z[:, 0] > 0) / 2),
    formula="(1 + [z₁ > 0]/2) ε",
)
CURVED = Model(
    "curved-2", Gaussian(6), 2, lambda z: z[:, 0] * (1 + z[:, 1]), 0.3, formula="z₁(1 + z₂) + σε"
)


def _claims(
    name: str, source: str, sees: tuple[Model, str], misses: tuple[Model, str]
) -> list[Claim]:
    """Each model is the other's control."""
    title = "MAVE by slices" if name == "mave-slices" else name.upper()
    is_slow = BUILT_IN[name].abilities.largest_n < np.inf
    sizes, count = ((40, 320), 32) if is_slow else ((500, 8000), 40)
    falls = Rate(
        error_of(), (), "N", sizes, -0.5, region=at_most(-0.25), replicates=count, explosion=1
    )
    stays_large = Ratio(error_of(), None, misses[0], sizes[-1], at_least(0.4), replicates=count)

    def lands_on(model: Model) -> All:
        ends_small = replace(stays_large, models=model, region=at_most(0.3))
        return All([replace(falls, model=model), ends_small])

    def budgeted(experiment: Experiment) -> Profiles:
        return Profiles(None if is_slow else experiment, experiment)

    text = {
        "method": name,
        "covers": [source],
        "assumptions": "Our implementation, with its defaults.",
    }
    lands = claim(
        f"{name}.lands",
        f"On one model, {title} finds {sees[1]}",
        r"\|\hat P-P\|_F\leq0.3,\qquad\mathrm{its\ slope\ in}\ N\leq-1/4",
        budgeted(lands_on(sees[0])),
        control=Control(f"It meets {misses[1]}.", budgeted(lands_on(misses[0]))),
        description=f"The model {sees[0].label}, at two sizes.",
        unchecked="Other models, and the rate that the source proves.",
        **text,
    )
    blind = claim(
        f"{name}.blind",
        f"On one model, {title} misses {misses[1]}",
        r"\|\hat P-P\|_F\geq0.4",
        budgeted(stays_large),
        control=(f"It meets {sees[1]}.", {"models": sees[0]}),
        description=f"The model {misses[0].label}, at N = {sizes[-1]:,}.",
        unchecked="Other models, and larger N.",
        **text,
    )
    return [lands, blind]


_XIA, _WITHOUT_A2 = "Xia, Tong, Li and Zhu (2002)", (BENT, "an index where X breaks (A2)")
_SPREAD, _SYMMETRIC = (
    (SPREAD, "an index that moves only the spread"),
    (SYMMETRIC, "a symmetric link"),
)
CLAIMS = [
    *_claims("opg", _XIA, sees=_WITHOUT_A2, misses=_SPREAD),
    *_claims("mave", _XIA, sees=_WITHOUT_A2, misses=_SPREAD),
    *_claims(
        "mave-slices",
        "Wang and Xia (2008)",
        sees=(
            replace(
                SPREAD,
                name="wide spread",
                noise=Spread(lambda z: np.exp(1.5 * z[:, 0])),
                formula="exp(1.5z₁) ε",
            ),
            _SPREAD[1],
        ),
        misses=(
            Model(
                "ripple",
                Gaussian(6),
                1,
                lambda z: np.sin(12 * z[:, 0]),
                0.1,
                formula="sin(12z₁) + σε",
            ),
            "a link that is finer than its kernel",
        ),
    ),
    *_claims(
        "iht",
        "Cook and Li (2002)",
        sees=(CURVED, "a second direction through the Hessian"),
        misses=(SPREAD, _SPREAD[1]),
    ),
    *_claims("scr", "Li, Zha and Chiaromonte (2005)", sees=_SYMMETRIC, misses=_WITHOUT_A2),
    *_claims(
        "cume",
        "Zhu, Zhu and Feng (2010)",
        sees=(FAMILIES["monotone-2"], "a monotone link"),
        misses=_SYMMETRIC,
    ),
]
