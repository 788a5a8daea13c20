"""Joining experiments, choosing their replicates, and making a claim of one."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import special

from rcls.subspace import Array
from simulations.summaries import FLOOR, Proportion
from theory.claim import Claim, Control
from theory.evidence import Evidence, Region, combine
from theory.verdicts import (
    Experiment,
    Look,
    NotApplicableError,
    NotRunError,
    UndecidableError,
    Verdict,
    rule,
)

PILOT, MOST = 16, 20_000  # replicates of a first look


@dataclass(frozen=True)
class All:
    """Several experiments that must all hold. One that does not apply is named, and left out.

    Their curves share a panel where its axes are the same.

    Parameters
    ----------
    parts : sequence of experiments
    """

    parts: Sequence[Experiment]

    def __str__(self) -> str:
        return "\n".join(map(str, self.parts))

    def __call__(self, look: Look) -> Evidence:
        found, reasons = [], []
        for part in self.parts:
            try:
                found.append(part(replace(look, alpha=look.alpha / len(self.parts))))
            except NotApplicableError as reason:
                reasons.append(reason)
        if not any(part.findings for part in found) and reasons:
            raise reasons[0]
        notes = dict.fromkeys(f"A part does not apply. {reason}" for reason in reasons)
        return combine(*found, Evidence((), note=" ".join(notes)))


@dataclass(frozen=True)
class Profiles:
    """One experiment for each profile. They may differ in their sizes, but not in their regions.

    Parameters
    ----------
    quick : experiment or None
        None if that profile has no time to decide it. The claim is then listed as not run.
    paper : experiment
    """

    quick: Experiment | None
    paper: Experiment

    def __str__(self) -> str:
        return str(self.paper)

    def __call__(self, look: Look) -> Evidence:
        experiment = self.paper if look.paper else self.quick
        if experiment is None:
            raise NotRunError("The quick profile has no time to decide it. Use --profile paper.")
        return experiment(look)


def changed(experiment: Any, **changes: Any) -> Experiment:
    """The experiment, or each of its parts, with other values of some fields."""
    if isinstance(experiment, All):
        return All([changed(part, **changes) for part in experiment.parts])
    if isinstance(experiment, Profiles):
        quick = experiment.quick and changed(experiment.quick, **changes)
        return Profiles(quick, changed(experiment.paper, **changes))
    return replace(experiment, **changes)


def logarithms(values: Array) -> Array:
    """Of a statistic that should be positive."""
    if np.min(values) < 0:
        raise ValueError("The statistic is negative on some draw. Take its absolute value.")
    return np.log(np.maximum(values, FLOOR))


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


def replicates_for(pilot: Array, half_width: float, alpha: float) -> int:
    """The number at which the mean of draws like these has an interval of this half-width."""
    needed = (special.ndtri(alpha / 2) * pilot.std(ddof=1) / half_width) ** 2 + PILOT
    return int(np.clip(np.nan_to_num(needed, nan=PILOT), PILOT, MOST // 10))


def _control(experiment: Any, description: str, changes: Mapping[str, Any]) -> Control:
    if not changes:
        raise ValueError("A control must change some field of the experiment.")
    fields = {name: value for name, value in changes.items() if name != "spoil"}
    broken = changed(experiment, **fields) if fields else experiment
    return Control(description, broken, changes.get("spoil"))


def claim(
    id: str,
    title: str,
    statement: str | Sequence[str],
    experiment: Any,
    *,
    control: tuple[str, Mapping[str, Any]] | Control,
    description: str = "",
    **text: Any,
) -> Claim:
    """Make a claim of one of the kit's experiments.

    Parameters
    ----------
    id, title : str
    statement : str or sequence of str
        Mathematics, in matplotlib's subset of TeX.
    experiment : Rate, TailBound, LimitLaw, LevelAndPower, Coverage, Ratio and so on
    control : (str, dict) or Control
        A sentence, and the fields of the experiment to change so that the claim must fail. The
        key "spoil" takes a function that changes each `Sample` before the claim's method sees it.
    description : str, optional
        Of the experiment, if not in its own words.
    **text
        Other fields of a `Claim`, such as `assumptions`, `unchecked`, `method` and `needs`.

    Returns
    -------
    Claim
    """
    defaults: dict[str, Any] = {
        "covers": [],
        "assumptions": "",
        "unchecked": "Other models and sizes.",
    }
    return Claim(
        id=id,
        title=title,
        statement=statement,
        experiment=description or str(experiment),
        run=experiment,
        control=control if isinstance(control, Control) else _control(experiment, *control),
        **defaults | text,
    )
