"""What an estimator may offer beside a basis: d, predictions, p-values and a confidence region."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rcls.subspace import Array
from simulations import Model, Sample
from simulations.models.twins import COLUMNS, Case, twin
from simulations.summaries import proportion
from simulations.user.estimators import Estimator, as_matrix, call
from simulations.user.failures import REFUSAL
from theory.evidence import Evidence, Finding, Series, at_least, at_most, rates
from theory.verdicts import NotApplicableError
from theory.verification.check import EstimatorCheck, described
from theory.verification.convergence import rate_sizes
from theory.verification.look import EstimatorLook, best_families, clear_size, solved_families

ACTIVE, INACTIVE = COLUMNS.index(0), COLUMNS.index(3)
Reading = Callable[[Any, Case, Model], dict[str, float]]


def _read(estimator: Estimator, reading: Reading, sample: Sample) -> dict[str, float]:
    case = twin(sample, "plain")
    with estimator.opened() as thing:
        return reading(call(thing, case.X, case.y, case.d, sample.seed).fitted, case, sample.model)


def _first_record(look: EstimatorLook, name: str, method: Any) -> Any:
    """Of one fit on the best family, which shows whether something is offered at all."""
    model, once = best_families(look)[0], replace(look, profile="quick", effort=1)
    n = clear_size(look, model)
    return next(iter(once.run(name, method, [model], [n], 1).records.values()))


def _require(look: EstimatorLook, attribute: str) -> None:
    def reading(fitted: Any, *_: Any) -> dict[str, float]:
        return {"offered": hasattr(fitted, attribute)}

    record = _first_record(look, f"has {attribute}", partial(_read, look.estimator, reading))
    if not record.values.get("offered"):
        raise NotApplicableError(f"It offers no {attribute}.")


def _chosen(estimator: Estimator, sample: Sample) -> dict[str, float]:
    case = twin(sample, "plain")
    with estimator.opened() as thing:
        return {"d": as_matrix(call(thing, case.X, case.y, "auto", sample.seed)).shape[1]}


def _dimension(look: EstimatorLook) -> Evidence:
    method = partial(_chosen, look.estimator)
    if look.single_index or _first_record(look, "chosen d", method).failure:
        raise NotApplicableError('It does not choose d when given d = "auto".')
    findings = []
    for model in (model for model in best_families(look) if model.d <= 2):
        for is_retry in (False, True):
            n = look.retry_n() if is_retry else clear_size(look, model)
            results = look.run("chosen d", method, [model], [n], 24)
            if any(r.failure and r.kind != REFUSAL for r in results.records.values()):
                results.values("d")  # raises its traceback
            share = proportion(results.values_or_nan("d", "chosen d") == model.d)
            if share.value >= 0.8:
                break
        label = f"the share of right choices on {described(model.name, 'plain', n)}"
        findings.append(Finding(label, share, at_least(0.5), where={"model": model.name, "N": n}))
    if not findings:
        raise NotApplicableError("It solves no family with d ≤ 2.")
    return Evidence(findings)


def _prediction_error(fitted: Any, case: Case, model: Model) -> dict[str, float]:
    """Against the true link, on fresh points whose indices lie in the bulk of the data."""
    U = np.random.default_rng(case.seed).standard_normal((600, case.X.shape[1]))
    U = U[np.abs(U[:, : case.d]).max(axis=1) < 1.5]
    predicted, design = np.ravel(fitted.predict(U @ case.mixing)), np.c_[np.ones(len(U)), U]
    bend = predicted - design @ np.linalg.lstsq(design, predicted)[0]
    error = np.mean((predicted - model.link(U[:, : case.d])) ** 2)
    return {"error": error, "is_linear": bend.std() < 1e-5 * predicted.std()}


def _predictions(look: EstimatorLook) -> Evidence:
    _require(look, "predict")
    method, z = partial(_read, look.estimator, _prediction_error), np.eye(3)
    if _first_record(look, "predictions", method).values.get("is_linear"):
        raise NotApplicableError("Its predictions are linear in X, and so promise no link.")
    with_a_mean = [m for m in solved_families(look)[0] if m.d <= 2 and m.link(z[:, : m.d]).any()]
    sizes, series = rate_sizes(replace(look, largest_n=min(look.largest_n, 16_000))), []
    for model in {model.d: model for model in reversed(with_a_mean)}.values():
        errors = look.run("predictions", method, [model], sizes, 16).values("error")
        where = {"model": model.name, "N": sizes[-1]}
        series.append(Series(model.name, sizes, errors, -2 / (2 + model.d), where))
    if not series:
        raise NotApplicableError("It solves no family with d ≤ 2 whose mean depends on X.")
    evidence = rates(series, y_label="squared error of the predictions")
    findings = [
        replace(f, quantity=f"the slope of log squared error in log N on {f.where['model']}")
        for f in evidence.findings
    ]
    note = (
        "(22) and (23) give the slope -2s/(2s + d) for smoothness s. The region is that of s = 1. "
        "The links are smooth, so a fit of higher order may do better."
    )
    return Evidence(findings, evidence.plots, note=note)


def _pvalues(attribute: str, fitted: Any, case: Case, model: Model) -> dict[str, float]:
    true, false = (case.d, case.d - 1) if attribute == "dimension_pvalues_" else (INACTIVE, ACTIVE)
    pvalues = np.ravel(getattr(fitted, attribute))
    return {"true": pvalues[true], "false": pvalues[false]}


def _covers(fitted: Any, case: Case, model: Model) -> dict[str, float]:
    truth, region = case.mixing[: case.d], fitted.confidence_region(0.95)
    tilted = np.vstack([truth[0] + case.mixing[3], truth[1:]])
    return {"true": region.contains(truth), "false": region.contains(tilted)}


def _answers(
    look: EstimatorLook, name: str, reading: Reading
) -> tuple[Array, Array, dict[str, Any]]:
    """What it says of a true and of a false statement, on its best family."""
    model = min(best_families(look), key=lambda one: one.d)
    n = min(max(clear_size(look, model), 1000), look.largest_n)
    results = look.run(name, partial(_read, look.estimator, reading), [model], [n], 500)
    return results.values("true"), results.values("false"), {"model": model.name, "N": n}


def _level(attribute: str, look: EstimatorLook) -> Evidence:
    _require(look, attribute)
    true, false, where = _answers(look, attribute, partial(_pvalues, attribute))
    label = "the share of rejections at 5% of a {} hypothesis, on " + _place(where)
    return Evidence(
        [
            Finding(label.format("true"), proportion(true <= 0.05), at_most(0.1), 0.05, where),
            Finding(label.format("false"), proportion(false <= 0.05), at_least(0.5), None, where),
        ]
    )


def _coverage(look: EstimatorLook) -> Evidence:
    _require(look, "confidence_region")
    true, false, where = _answers(look, "coverage", _covers)
    label = "the share of 95% regions that hold {}, on " + _place(where)
    return Evidence(
        [
            Finding(label.format("the truth"), proportion(true), at_least(0.9), 0.95, where),
            Finding(label.format("a space 45° off"), proportion(false), at_most(0.5), None, where),
        ]
    )


def _place(where: dict[str, Any]) -> str:
    return described(where["model"], "plain", where["N"])


def _test(name: str, hypothesis: str) -> EstimatorCheck:
    return EstimatorCheck(
        f"offers.{name}-test",
        f"Its test of {hypothesis} stays within twice its level, and has power",
        partial(_level, f"{name}_pvalues_"),
        symptom=f"Its p-values for {hypothesis} mislead.",
        causes="wrong degrees of freedom, a missing factor, or entries shifted by one.",
        demonstration=f"print(fit(estimator, case, whole=True).{name}_pvalues_)",
    )


CHECKS = [
    EstimatorCheck(
        "offers.choice-of-d",
        "It chooses the right d more often than not",
        _dimension,
        symptom="It mostly chooses a wrong d, on a family that it solves.",
        causes="a threshold that does not change with N, or a count that is off by one.",
        demonstration="from dataclasses import replace\n"
        "print(fit(estimator, replace(case, d='auto')).shape[1], 'should be', case.d)",
    ),
    EstimatorCheck(
        "offers.predictions",
        "Its predictions converge at the rate of (22) and (23) for a Lipschitz link",
        _predictions,
        symptom="The squared error of its predictions falls more slowly than N^(-2/(2+d)).",
        causes="a number of neighbours, a bandwidth or a degree that does not change with N.",
        demonstration="print((fit(estimator, case, whole=True).predict(case.X) - case.y).std())",
    ),
    _test("dimension", "the dimension"),
    _test("predictor", "a predictor"),
    EstimatorCheck(
        "offers.coverage",
        "Its 95% region holds the truth at least 9 times in 10, and not everything",
        _coverage,
        symptom="Its confidence region misleads.",
        causes="a variance that is too small, or a quantile for one loading used for all.",
        demonstration="region = fit(estimator, case, whole=True).confidence_region(0.95)\n"
        "print(region.contains(case.mixing[: case.d]))",
    ),
]
