"""What an estimator may offer beside a basis: d, predictions, p-values and a confidence region."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rcls import RCLS
from simulations import Model, Sample
from simulations.fitter import Fitter
from simulations.models.twins import COLUMNS, Case, twin
from simulations.study import Record
from simulations.user.estimators import as_matrix, call
from simulations.user.failures import REFUSAL, kind_of
from theory.evidence import Evidence
from theory.kit import All, At, Coverage, LevelAndPower, Rate, Reading
from theory.kit.draws import draws
from theory.needs import offers
from theory.verdicts import NotApplicableError
from theory.verification.check import EstimatorCheck
from theory.verification.convergence import rate_sizes
from theory.verification.look import EstimatorLook, best_families, clear_size, solved_families

ATTRIBUTES = "predict", "dimension_pvalues_", "predictor_pvalues_", "confidence_region"
PROBE_N = 1000
ACTIVE, INACTIVE = COLUMNS.index(0), COLUMNS.index(3)
Question = Callable[[Any, Case, Model], dict[str, float]]  # put to a fitted object


def _ask(question: Question, method: Fitter, sample: Sample) -> dict[str, float]:
    case = twin(sample, "plain")
    with method.estimator.opened() as thing:
        return question(call(thing, case.X, case.y, case.d, sample.seed).fitted, case, sample.model)


def _first_record(look: EstimatorLook, reading: Reading, model: Model | None = None) -> Record:
    """Of one fit, which shows whether something is offered at all."""
    model, n = model or look.monotone(1)[0], min(PROBE_N, look.largest_n)
    method = reading.method(look.with_method(look.estimator))
    results = look.with_effort(1).simulate("verify", [model], [n], (1, 1), method)
    return next(iter(results.records.values()))


def _attributes(fitted: Any, *_: Any) -> dict[str, float]:
    return {name: hasattr(fitted, name) for name in ATTRIBUTES}


def _shown(look: EstimatorLook, reading: Reading) -> Record:
    """On the easiest link, or on its best if it cannot see that one."""
    record = _first_record(look, reading)
    is_blind = record.failure and look.monotone(1)[0] not in solved_families(look)[0]
    return _first_record(look, reading, best_families(look)[0]) if is_blind else record


def _require(look: EstimatorLook, attribute: str) -> None:
    if not _shown(look, Reading(partial(_ask, _attributes), attribute)).values.get(attribute):
        raise NotApplicableError(f"It offers no {attribute}.")


def probe(look: EstimatorLook) -> None:
    """Find out early what it offers, so that a time limit leaves nothing open that it lacks."""
    _first_record(look, Reading(partial(_ask, _attributes), ""))
    if not _inherits_its_choice(look):
        _first_record(look, Reading(partial(_chosen, False), "right"))
    offers(look, "matrix")


def _inherits_its_choice(look: EstimatorLook) -> bool:
    """A variant that keeps our `fit` keeps our rule for d."""
    thing = look.estimator.load()
    method = getattr(thing if inspect.isclass(thing) else type(thing), "fit", None)
    return method is RCLS.fit and not look.estimator.is_built_in


def _chosen(may_refuse: bool, method: Fitter, sample: Sample) -> dict[str, float]:
    case = twin(sample, "plain")
    try:
        with method.estimator.opened() as thing:
            d = as_matrix(call(thing, case.X, case.y, "auto", sample.seed)).shape[1]
    except Exception as error:
        if not may_refuse or kind_of(error) != REFUSAL:
            raise
        d = 0
    return {"right": d == case.d}


def _dimension(look: EstimatorLook) -> Evidence:
    if _inherits_its_choice(look):
        raise NotApplicableError("It inherits its choice of d from this library.")
    if look.single_index or _shown(look, Reading(partial(_chosen, False), "right")).failure:
        raise NotApplicableError('It does not choose d when given d = "auto".')
    right, points = Reading(partial(_chosen, True), "right", "the right d"), []
    for model in (model for model in best_families(look) if model.d <= 2):
        at = At(model, clear_size(look, model), 24)
        is_clear = draws(look, right, [at])[0].mean() >= 0.8
        points.append(at if is_clear else replace(at, n=look.retry_n()))
    if not points:
        raise NotApplicableError("It solves no family with d ≤ 2.")
    return Coverage(right, points, points[0].n, level=1, least=0.5, most=1)(look)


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
    error, z = Reading(partial(_ask, _prediction_error), "error", "squared error"), np.eye(3)
    if _shown(look, error).values.get("is_linear"):
        raise NotApplicableError("Its predictions are linear in X, and so promise no link.")
    with_a_mean = [m for m in solved_families(look)[0] if m.d <= 2 and m.link(z[:, : m.d]).any()]
    sizes = rate_sizes(replace(look, largest_n=min(look.largest_n, 16_000)))
    best = {model.d: model for model in reversed(with_a_mean)}
    if not best:
        raise NotApplicableError("It solves no family with d ≤ 2 whose mean depends on X.")
    rates = [
        Rate(error, model, "N", sizes, -2 / (2 + d), replicates=16) for d, model in best.items()
    ]
    note = (
        "(22) and (23) give the slope -2s/(2s + d) for smoothness s. The region is that of s = 1. "
        "The links are smooth, so a fit of higher order may do better."
    )
    return replace(All(rates)(look), note=note)


def _pvalues(attribute: str, fitted: Any, case: Case, model: Model) -> dict[str, float]:
    true, false = (case.d, case.d - 1) if attribute == "dimension_pvalues_" else (INACTIVE, ACTIVE)
    pvalues = np.ravel(getattr(fitted, attribute))
    return {"true": pvalues[true], "false": pvalues[false]}


def _covers(fitted: Any, case: Case, model: Model) -> dict[str, float]:
    truth, region = case.mixing[: case.d], fitted.confidence_region(0.95)
    tilted = np.vstack([truth[0] + case.mixing[3], truth[1:]])
    return {"true": region.contains(truth), "false": not region.contains(tilted)}


def _best_family(look: EstimatorLook) -> At:
    model = min(best_families(look), key=lambda one: one.d)
    return At(model, min(max(clear_size(look, model), 1000), look.largest_n), 500)


def _level(attribute: str, look: EstimatorLook) -> Evidence:
    _require(look, attribute)
    at, pvalue = _best_family(look), partial(Reading, partial(_ask, partial(_pvalues, attribute)))
    return LevelAndPower(pvalue("true"), at, at, at.n, false_pvalue=pvalue("false"))(look)


def _coverage(look: EstimatorLook) -> Evidence:
    _require(look, "confidence_region")
    at, answer = _best_family(look), partial(Reading, partial(_ask, _covers))
    holds = Coverage(answer("true", "the truth in its 95% region"), at, at.n, most=1)
    excludes = replace(
        holds, covers=answer("false", "a space 45° off outside it"), level=1, least=0.5
    )
    return All([holds, excludes])(look)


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
