"""How an estimator fares on other links and under harder conditions. This is no verdict."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rcls import subspace_distance
from simulations import Sample, Study
from simulations.models.conditions import CONDITIONS, Condition
from simulations.models.families import FAMILIES
from simulations.models.model import Scenario
from simulations.study import Results
from simulations.user.estimators import Estimator, as_estimator
from simulations.user.failures import REFUSAL
from simulations.user.models import model_definition
from theory.evidence import Curve, Plot, Summary, Table
from theory.verification.accuracy import BASELINES
from theory.verification.look import EstimatorLook, twin_errors

SIZE, DRAWS = 1000, 5
SHOWN = (*BASELINES, "refined-rcls")  # the last is slow, and needs the paper profile


def _sine(estimator: Estimator, is_family: bool, sample: Sample) -> dict[str, float]:
    if is_family:
        return {"worst": twin_errors(estimator, "plain", sample)["worst"]}
    rows = estimator.rows(sample.X, sample.y, len(sample.basis), sample.seed)
    return {"worst": subspace_distance(rows, sample.basis, "spectral")}


def _entry(results: Results, method: str, model: Scenario) -> float | str:
    """The median sine, or why there is none."""
    records = [
        r for c, r in results.records.items() if (c.method, c.model) == (method, model.label)
    ]
    if failed := [record for record in records if record.failure]:
        return "refuses" if all(record.kind == REFUSAL for record in failed) else "fails"
    return float(np.median([record.values["worst"] for record in records]))


def _formula(condition: Condition) -> str:
    return f"{model_definition(condition.model)} {condition.wording}"


def assumption_summary(look: EstimatorLook, own: Sequence[Scenario]) -> Summary:
    """The estimator beside the baselines, on the links, the conditions and the user's families."""
    n, others = min(SIZE, look.largest_n), SHOWN if look.paper else BASELINES
    links = [Condition(model, "") for model in look.families]
    conditions = [*links, *CONDITIONS, *(Condition(model, "") for model in own)]
    estimators, rows = {name: as_estimator(name) for name in others}, []
    draws = DRAWS * (4 if look.paper else 1)
    for condition in conditions:
        model, sizes = condition.model, [condition.n or n]
        is_family = FAMILIES.get(model.name) is model
        tested = {"assumptions": partial(_sine, look.estimator, is_family)}
        mine = look.simulate("verify", [model], sizes, DRAWS, tested)
        methods = {name: partial(_sine, one, is_family) for name, one in estimators.items()}
        study = Study("assumptions", [model], sizes, draws, methods, deadline=look.deadline)
        theirs = look.runner.run(replace(study, isolated=any(model is one for one in own)))
        entries = [_entry(theirs, name, model) for name in others]
        rows.append([model.title, _entry(mine, "assumptions", model), *entries])
    names, *columns = zip(*rows, strict=True)
    header = [f"{look.estimator.name} (tested)", *others]
    curves = [
        Curve(name, names, [np.nan if isinstance(v, str) else v for v in column], role="heat")
        for name, column in zip(header, columns, strict=True)
    ]
    formulas: list[Any] = [[one.model.title, _formula(one).strip()] for one in conditions]
    tables = [
        Table("The numbers of the heat map", ["family", *header], rows, name="assumptions"),
        Table("The families", ["family", "definition"], formulas),
    ]
    plot = Plot("median sine of the worst angle", "", curves, log="", math=False)
    return Summary("assumptions", tables, [plot], {"n": n, "replicates": draws})
