"""What the kit's experiments share: drawing a statistic, choosing how often, and making a claim."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from rcls.subspace import Array
from simulations import Sample
from simulations.models.model import Scenario
from simulations.summaries import Proportion
from simulations.user.estimators import Estimator, as_estimator, name_of
from simulations.user.fingerprint import contents
from simulations.user.models import as_models, described_model
from theory.claim import Claim, Control
from theory.evidence import Region
from theory.verdicts import Look, UndecidableError, Verdict, rule

Statistic = Callable[[Sample], Any]
PILOT, MOST = 16, 20_000  # replicates of a first look


def error_of(estimator: Any) -> Statistic:
    """The statistic ‖P̂ - P‖_F of an estimator.

    Parameters
    ----------
    estimator : str, callable, class or instance
        Whatever `verify` takes.

    Returns
    -------
    callable
        Maps a `Sample` to a number.
    """
    loaded = as_estimator(estimator)
    statistic = partial(_error, loaded)
    statistic.__name__ = f"error of {loaded.name}"  # type: ignore[attr-defined]
    return statistic


def _error(estimator: Estimator, sample: Sample) -> float:
    return sample.error(estimator(sample))


def _named(statistic: Statistic, sample: Sample) -> Mapping[str, Any]:
    value = statistic(sample)
    return value if isinstance(value, Mapping) else {"value": value}


@dataclass(frozen=True)
class Part:
    """One of several numbers that a function gives, so that claims can share its fits.

    Parameters
    ----------
    function : callable
        Maps a `Sample` to a dict of numbers.
    name : str
    """

    function: Statistic
    name: str


def label_of(statistic: Statistic | Part) -> str:
    """Its name in tables and figures."""
    if isinstance(statistic, Part):
        return statistic.name
    return getattr(statistic, "__name__", name_of(statistic)).strip("_<>")


def draws_of(look: Look, statistic: Statistic | Part, model: Scenario, n: int, count: int) -> Array:
    """A statistic on `count` draws at the first look, and on more at later ones."""
    function, key = (
        (statistic.function, statistic.name)
        if isinstance(statistic, Part)
        else (statistic, "value")
    )
    # A run's folder knows results by name, and two statistics or models may be called alike.
    name = f"{label_of(function)} {contents([function, model])[0].digest[:6]}"
    results = look.simulate("kit", [model], [n], count, {name: partial(_named, function)}, count)
    return results.values(key)[:, 0]


def models_of(models: Any) -> list[Scenario]:
    """One model or several, each in any form that a study takes."""
    return as_models(models if isinstance(models, list | tuple) else [models])


def stated(models: Any) -> str:
    """Models in full, each on a new line."""
    return "".join(f"\n{described_model(model)}" for model in models_of(models))


def trials_for(share: float, region: Region, alpha: float) -> int:
    """About the fewest trials that decide, if exactly this share of them are hits."""
    trials = PILOT
    while rule(Proportion(share, trials=trials).interval(alpha), region) is not Verdict.HOLDS:
        if (trials := math.ceil(1.25 * trials)) > MOST:
            raise UndecidableError(
                f"Telling {share:g} from the edge of its region takes over {MOST:,} replicates. "
                "Allow it more room."
            )
    return trials


def replicates_for(pilot: Array, room: float, alpha: float) -> int:
    """The number at which the mean of draws like these has an interval of half-width `room`."""
    needed = (special.ndtri(alpha / 2) * pilot.std(ddof=1) / room) ** 2 + PILOT
    return int(np.clip(np.nan_to_num(needed, nan=PILOT), PILOT, MOST // 10))


def claim(
    id: str,
    title: str,
    statement: str | Sequence[str],
    experiment: Any,
    *,
    control: tuple[str, Mapping[str, Any]],
    **text: Any,
) -> Claim:
    """Make a claim of one of the kit's experiments.

    Parameters
    ----------
    id, title : str
    statement : str or sequence of str
        Mathematics, in matplotlib's subset of TeX.
    experiment : Rate, TailBound, LimitLaw, LevelAndPower, Coverage or Beats
    control : (str, dict)
        A sentence, and the fields of the experiment to change so that the claim must fail.
    **text
        Other fields of a `Claim`, such as `assumptions`, `covers`, `unchecked` and `expected`.

    Returns
    -------
    Claim
    """
    description, changes = control
    if not changes:
        raise ValueError(f"The control of {id} must change some field of the experiment.")
    defaults: dict[str, Any] = {
        "covers": [],
        "assumptions": "",
        "unchecked": "Other models and sizes.",
    }
    return Claim(
        id=id,
        title=title,
        statement=statement,
        experiment=str(experiment),
        run=experiment,
        control=Control(description, replace(experiment, **changes)),
        **defaults | text,
    )
