"""The tables and the two data analyses of the KDR slides."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.polynomial import Polynomial
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import scale

from rcls import KDR, PHD, SAVE, SIR, fit_paths
from rcls._engine.whitening import whiten_rows
from simulations import Model, Sample
from simulations.data.published import BANK_NOTES, EVAPORATION
from simulations.models import UNTUNED
from simulations.models.designs import random_rotation
from simulations.models.kdr_slides import model_a, model_b, model_c
from simulations.study import Results, Study
from simulations.summaries import Estimate, mean
from theory.claims.tools.paths import path_errors
from theory.evidence import (
    Evidence,
    Finding,
    Plot,
    Summary,
    Table,
    at_most,
    scatter,
)
from theory.reproduction.printed import agreement, remark
from theory.verdicts import Look

METHODS = ("KDR", "SIR", "SAVE", "pHd")
N_SLICES = (2, 3, 4, 5, 6, 8, 10, 15, 20)
# Tables 1 to 3 of the slides: the mean and deviation over 100 replicates, in hundredths.
PRINTED = [
    ("A, σ = 0.1", model_a(0.1), 100, [(11, 7), (55, 28), (77, 35), (104, 34)]),
    ("A, σ = 0.4", model_a(0.4), 100, [(17, 9), (60, 27), (82, 34), (103, 33)]),
    ("A, σ = 0.8", model_a(0.8), 100, [(34, 22), (69, 25), (94, 35), (106, 33)]),
    ("B, σ = 0.1", model_b(0.1), 100, [(5, 2), (24, 10), (23, 13), (43, 19)]),
    ("B, σ = 0.2", model_b(0.2), 100, [(11, 6), (32, 15), (29, 16), (51, 23)]),
    ("B, σ = 0.3", model_b(0.3), 100, [(13, 7), (41, 19), (41, 21), (63, 29)]),
    ("C, a = 0", model_c(0), 500, [(17, 5), (183, 22), (30, 7), (148, 27)]),
    ("C, a = 0.5", model_c(0.5), 500, [(17, 4), (58, 19), (35, 8), (152, 28)]),
    ("C, a = 1", model_c(1), 500, [(18, 5), (30, 8), (57, 20), (158, 28)]),
]


def _errors(sample: Sample) -> dict[str, Any]:
    X, y, d = sample.X, sample.y, len(sample.basis)
    turn = random_rotation(np.random.default_rng(sample.seed), X.shape[1])
    sir, save = fit_paths([SIR(d), SAVE(d)], X, y, N_SLICES, skip_infeasible=True)
    return {
        "KDR": [sample.error(KDR(d).fit(X, y).components_)],
        "KDR, X rotated": [sample.error(KDR(d).fit(X @ turn, y).components_ @ turn.T)],
        "SIR": path_errors(sir, N_SLICES, sample),
        "SAVE": path_errors(save, N_SLICES, sample),
        "pHd": [sample.error(PHD(d, residuals=True).fit(X, y).components_)],
    }


def _run(look: Look, model: Model, n: int, replicates: int) -> Results:
    return look.runner.run(Study("kdr-tables", [model], [n], replicates, {"all": _errors}))


def _at_best_j(results: Results, name: str) -> Estimate:
    errors = results.values(name)[:, 0]
    return mean(errors[:, errors.mean(axis=0).argmin()])


def _cells(look: Look) -> Iterator[tuple[str, Model, str, Estimate, float, float]]:
    """For each cell: its row, model and method, our mean, and the printed one with its error."""
    for label, model, n, printed in PRINTED:
        results = _run(look, model, n, 400 if look.paper else 200)
        columns = zip(("KDR, X rotated", *METHODS), [printed[0], *printed], strict=True)
        for name, (hundredths, deviation) in columns:
            yield label, model, name, _at_best_j(results, name), hundredths / 100, deviation / 1000


def tables(look: Look) -> list[Summary]:
    """Tables 1 to 3, and the same comparison on other models."""
    rows, others = [], []
    for label, model, name, ours, value, error in _cells(look):
        too_large = value > np.sqrt(2 * model.d)
        comparison = "another metric" if too_large else agreement(ours, value, error, 0.01)
        rows.append([label, name, ours, value, comparison])
    for model in UNTUNED:
        results = _run(look, model, 400, 100 if look.paper else 20)
        others.append([model.name, model.d, *(_at_best_j(results, name) for name in METHODS)])
    header = ["model", "method", "ours", "printed", "comparison"]
    printed = Table("Tables 1 to 3", header, rows, name="kdr-tables")
    title = "Models that no default was tuned on, n = 400"
    untuned = Table(title, ["model", "d", *METHODS], others, name="kdr-untuned")
    return [Summary("kdr-tables", [printed, untuned])]


def _as_good_as_printed(look: Look) -> Evidence:
    findings = [
        Finding(
            f"the error of “{name}” on {label}", ours, at_most(value + 2 * error + 0.005), value
        )
        for label, _, name, ours, value, error in _cells(look)
        if name in ("KDR", "KDR, X rotated")
    ]
    return Evidence(findings)


def bank_notes(look: Look) -> list[Summary]:
    """Two directions that tell genuine Swiss bank notes from counterfeit ones."""
    X, y = BANK_NOTES.load()
    labels, plots, rows = np.where(y == 0, "genuine", "counterfeit"), [], []
    folds = StratifiedKFold(10, shuffle=True, random_state=int(look.rng("folds").integers(2**32)))
    for reducer in (KDR(2), SAVE(2)):
        name, Z = type(reducer).__name__, reducer.fit_transform(X, labels)
        curves = [scatter(label, *Z[labels == label].T) for label in ("genuine", "counterfeit")]
        plots.append(Plot("direction 1", "direction 2", curves, "", name))
        classifier = make_pipeline(reducer, KNeighborsClassifier())
        rows.append(
            [name, int(np.sum(cross_val_predict(classifier, X, labels, cv=folds) != labels))]
        )
    table = Table("Five nearest neighbours", ["method", "errors in 200"], rows)
    return [Summary("kdr-bank-notes", [table], plots)]


def evaporation(look: Look) -> list[Summary]:
    """Two directions of the weather that explain the evaporation from soil."""
    X, y = EVAPORATION.load()
    reducer = KDR(2, width_x=10, width_y=10, epsilon=0.1, whiten=False)
    # Of the bases of this space, take the uncorrelated pair whose first follows y most closely.
    Z = whiten_rows(reducer.fit_transform(5 * scale(X), 5 * scale(y)))[0]
    b = np.linalg.lstsq(Z, y - y.mean())[0]
    Z = Z @ np.array([[b[0], -b[1]], [b[1], b[0]]]) / np.linalg.norm(b)
    plots, rows = [], []
    for i, z in enumerate(Z.T, start=1):
        plots.append(Plot(f"direction {i}", "evaporation", [scatter("", z, y)], log=""))
        explained = [1 - np.var(z - Polynomial.fit(y, z, degree)(y)) for degree in (1, 2)]
        rows.append([i, *np.round([np.corrcoef(z, y)[0, 1], *explained], 3)])
    header = ["direction", "correlation", "R² of a line in Y", "R² of a parabola in Y"]
    return [Summary("kdr-evaporation", [Table("Each direction against Y", header, rows)], plots)]


ON_THE_TABLES = [
    remark(
        "kdr-tables.printed",
        "KDR is at or below each printed cell, allowing for its two standard errors and rounding",
        _as_good_as_printed,
    )
]
