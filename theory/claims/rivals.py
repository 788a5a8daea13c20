"""Where the later rivals of RCLS land in the index space, and where they are blind."""

from dataclasses import replace
from functools import partial

import numpy as np

from rcls.subspace import Array
from simulations import Gaussian, Model
from simulations.models import BENT
from simulations.models.families import FAMILIES
from simulations.models.noise import Spread, no_mean
from simulations.summaries import fit_rate, geometric_mean
from simulations.user.estimators import BUILT_IN, as_estimator
from theory.claim import Claim, Control
from theory.evidence import ERROR, Evidence, Finding, Plot, at_least, at_most, error_curve
from theory.verdicts import Look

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


def _errors(name: str, model: Model, look: Look) -> tuple[Array, Plot]:
    is_slow = BUILT_IN[name].abilities.largest_n < np.inf
    sizes, replicates = ((40, 320), 32) if is_slow else ((500, 8000), 40)
    errors = look.simulate("rivals", [model], sizes, replicates, {name: as_estimator(name)}).values(
        "error"
    )
    return errors, Plot("$N$", ERROR, [error_curve(model.label, sizes, errors)])


def _lands(name: str, model: Model, look: Look) -> Evidence:
    errors, plot = _errors(name, model, look)
    slope, where = fit_rate(plot.curves[0].x, errors, explosion=1), {"model": model.label}
    last = Finding(
        "the typical error at the larger N",
        geometric_mean(errors[:, -1]),
        at_most(0.3),
        where=where,
    )
    return Evidence(
        [Finding("the log-log slope of the error in N", slope, at_most(-0.25), -0.5, where), last],
        [plot],
    )


def _is_blind(name: str, model: Model, look: Look) -> Evidence:
    errors, plot = _errors(name, model, look)
    return Evidence(
        [
            Finding(
                "the typical error at the larger N", geometric_mean(errors[:, -1]), at_least(0.4)
            )
        ],
        [plot],
    )


def _claims(
    name: str, source: str, sees: tuple[Model, str], misses: tuple[Model, str]
) -> list[Claim]:
    """Each experiment is the other's control."""
    title = "MAVE by slices" if name == "mave-slices" else name.upper()
    lands = Claim(
        id=f"{name}.lands",
        title=f"{title} finds {sees[1]}",
        covers=[source],
        statement=[r"\|\hat P-P\|_F\leq0.3,\qquad\mathrm{its\ slope\ in}\ N\leq-1/4"],
        assumptions="Our implementation, with its defaults.",
        experiment=f"The model {sees[0].label}, at two sizes.",
        run=partial(_lands, name, sees[0]),
        control=Control(f"It meets {misses[1]}.", partial(_lands, name, misses[0])),
        unchecked="Other models, and the rate that the source proves.",
    )
    blind = replace(
        lands,
        id=f"{name}.blind",
        title=f"{title} is blind to {misses[1]}",
        statement=[r"\|\hat P-P\|_F\geq0.4"],
        experiment=f"The model {misses[0].label}, at the larger of two sizes.",
        run=partial(_is_blind, name, misses[0]),
        control=Control(f"It meets {sees[1]}.", partial(_is_blind, name, sees[0])),
        unchecked="Other models, and larger N.",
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
