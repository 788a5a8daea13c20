"""Measures: each maps a fitted basis, as rows, and the draw with its truth to a number."""

import reprlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.preprocessing import FunctionTransformer

from rcls import MultiIndexRegressor, dimension_test, predictor_test, subspace_distance
from rcls.subspace import Array, orthonormal_rows
from simulations.models.model import Sample
from simulations.user.estimators import Estimator, call, configured, name_of
from simulations.user.failures import REFUSAL, kind_of
from simulations.user.fingerprint import UserCode
from simulations.user.live import capture
from simulations.user.loading import is_from_file, load_named

Measure = Callable[[Any, Sample], Any]  # NotImplemented means that it does not apply
LEVEL = 0.05  # of the tests and regions that are measured
TIME = "time"  # is recorded with every fit, and so has no function


def frobenius(basis: Array, truth: Sample) -> float:
    """‖P̂ - P‖_F."""
    return truth.error(basis)


def spectral(basis: Array, truth: Sample) -> float:
    """‖P̂ - P‖."""
    return subspace_distance(*truth.beside(basis), "spectral")


def _cosines(basis: Array, truth: Sample) -> Array:
    """Of the principal angles, with a 0 for each direction too many or too few."""
    ours, true = map(orthonormal_rows, truth.beside(basis))
    cosines = np.linalg.svd(ours @ true.T)[1]
    return np.pad(cosines, (0, abs(len(basis) - len(truth.basis))))


def _prediction_error(basis: Array, truth: Sample) -> float:
    fresh = truth.model.draw(1000, np.random.default_rng(truth.seed))
    if subspace_distance(fresh.basis, truth.basis) > 1e-8:
        raise ValueError("The prediction error needs a model whose index space is fixed.")
    regressor = MultiIndexRegressor(FunctionTransformer(lambda X: X @ basis.T), "knn")
    return float(np.mean((regressor.fit(truth.X, truth.y).predict(fresh.X) - fresh.y) ** 2))


def _share_selected(among_active: bool, basis: Array, truth: Sample) -> float:
    def used(rows: Array) -> Array:
        scaled = rows[rows.any(axis=1)] * truth.X.std(axis=0)
        loadings = np.linalg.norm(orthonormal_rows(scaled), axis=0)
        return loadings > 1e-8

    columns = used(truth.basis) == among_active
    return float(used(basis)[columns].mean()) if columns.any() else 0.0


@dataclass(frozen=True)
class OfFit:
    """A measure of what a fit offers beside its basis. It takes the method, and fits it again.

    Our estimators have their tests as a function, `ours`, in place of an attribute.
    """

    attribute: str
    read: Callable[[Any, Sample], Any]
    ours: Callable[..., Any] | None = None

    def __call__(self, method: Estimator, truth: Sample) -> Any:
        X, y = truth.X.copy(), truth.y.copy()
        d: Any = "auto" if method.chooses_d else len(truth.basis)
        try:
            with method.opened() as thing:
                fitted = call(thing, X, y, d, truth.seed).fitted
                if hasattr(fitted, self.attribute):
                    return self.read(getattr(fitted, self.attribute), truth)
                if self.ours and hasattr(fitted, "abilities"):
                    unfitted = configured(thing, d, truth.seed)
                    test = self.ours(unfitted, X, y, random_state=truth.seed)
                    return self.read(test.pvalues, truth)
        except ValueError as error:
            if kind_of(error) != REFUSAL:
                raise
        return NotImplemented


def _covers(region: Callable[[float], Any], truth: Sample) -> bool:
    return bool(region(1 - LEVEL).contains(truth.basis))


def _share_rejected(pvalues: Any, are_true: Array) -> Any:
    """Among the hypotheses that are true."""
    pvalues = np.ravel(pvalues)
    if not are_true.size or are_true.max() >= len(pvalues):
        return NotImplemented
    return np.mean(np.heaviside(LEVEL - pvalues[are_true], 1))  # which keeps a NaN


@dataclass(frozen=True)
class NamedMeasure:
    """A measure with its heading, and the `definition` that completes "Mean of ...".

    One with a `nominal` value ranks no methods. A distance has its `worst` value, given d.
    """

    title: str
    definition: str
    function: Any
    higher_is_better: bool = False
    nominal: float | None = None
    worst: Callable[[int], float] | None = None


MEASURES = {
    "frobenius": NamedMeasure(
        "Frobenius distance",
        "the Frobenius norm of the difference between the projections onto the estimated and the "
        "true space",
        frobenius,
        worst=lambda d: np.sqrt(2 * d),
    ),
    "spectral": NamedMeasure(
        "Spectral distance",
        "the spectral norm of the difference between the projections onto the estimated and the "
        "true space",
        spectral,
        worst=lambda d: 1,
    ),
    "angle": NamedMeasure(
        "Largest angle",
        "the largest principal angle, in degrees, between the estimated and the true space",
        lambda basis, truth: np.degrees(np.arcsin(min(spectral(basis, truth), 1))),
        worst=lambda d: 90,
    ),
    "trace-correlation": NamedMeasure(
        "Trace correlation",
        "the root mean square of the cosines of the principal angles between the estimated and the "
        "true space",
        lambda basis, truth: np.sqrt(np.mean(_cosines(basis, truth) ** 2)),
        higher_is_better=True,
    ),
    "vector-correlation": NamedMeasure(
        "Vector correlation",
        "the product of the cosines of the principal angles between the estimated and the true "
        "space",
        lambda basis, truth: np.prod(_cosines(basis, truth)),
        higher_is_better=True,
    ),
    "prediction-error": NamedMeasure(
        "Prediction error",
        "the squared error of nearest neighbours on the estimated directions, over 1,000 fresh "
        "rows",
        _prediction_error,
    ),
    "right-d": NamedMeasure(
        "Share of right d",
        "the indicator that the method returned as many directions as the true space has",
        lambda basis, truth: len(basis) == len(truth.basis),
        higher_is_better=True,
    ),
    "true-positive-rate": NamedMeasure(
        "True positive rate",
        "the share of the active columns that have a loading other than zero",
        partial(_share_selected, True),
        higher_is_better=True,
    ),
    "false-positive-rate": NamedMeasure(
        "False positive rate",
        "the share of the inactive columns that have a loading other than zero",
        partial(_share_selected, False),
    ),
    "coverage": NamedMeasure(
        "Coverage",
        "the indicator that the method's 95% confidence region holds the true space",
        OfFit("confidence_region", _covers),
        nominal=1 - LEVEL,
    ),
    "dimension-level": NamedMeasure(
        "Level of the test of d",
        "the indicator that the method's test rejects the true d at 5%",
        OfFit(
            "dimension_pvalues_",
            lambda pvalues, truth: _share_rejected(pvalues, np.array([len(truth.basis)])),
            dimension_test,
        ),
        nominal=LEVEL,
    ),
    "predictor-level": NamedMeasure(
        "Level of the test of a predictor",
        "the share of the inactive columns that the method's test rejects at 5%",
        OfFit(
            "predictor_pvalues_",
            lambda pvalues, truth: _share_rejected(pvalues, np.flatnonzero(~truth.basis.any(0))),
            predictor_test,
        ),
        nominal=LEVEL,
    ),
    TIME: NamedMeasure("Time", "the seconds that one fit takes on one thread", None),
}


def as_measures(measures: Sequence[Any]) -> dict[str, NamedMeasure]:
    """Accept names, ``FILE.py:NAME``, and functions f(estimate, truth) of two D×d bases."""
    found: dict[str, NamedMeasure] = {}
    for measure in dict.fromkeys(measures):
        code: UserCode
        if not isinstance(measure, str):
            name, code = name_of(measure), capture(measure, name_of(measure))
        elif is_from_file(measure):
            name, code = measure.rpartition(":")[2], load_named(measure)
        elif measure.lower() in MEASURES:
            found[measure.lower()] = MEASURES[measure.lower()]
            continue
        else:
            raise ValueError(
                f"Unknown measure {measure!r}. Give FILE.py:NAME, or one of: {', '.join(MEASURES)}."
            )
        if name in (
            *found,
            *MEASURES,
            "model",
            "method",
            "replicate",
            "seconds",
            "failure",
            "warnings",
            "N",
            "D",
            "league",
            "design",
            "report",
            "replicates",
        ):
            raise ValueError(f"A column or file is already called {name!r}. Rename the measure.")
        higher = getattr(code.load(), "higher_is_better", False)
        found[name] = NamedMeasure(name, f"the measure {name}", partial(_users, code), higher)
    return found


def _users(code: UserCode, basis: Array, truth: Sample) -> float:
    with code.opened() as measure:
        value = measure(basis.T, truth.basis.T.copy())
    if np.size(value) != 1 or np.asarray(value).dtype.kind not in "biuf":
        raise TypeError(f"A measure must return one number, and not {reprlib.repr(value)}.")
    return float(np.asarray(value).item())
