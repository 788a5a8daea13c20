"""The tables and the two data analyses of the KDR slides."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import scale

from rcls import KDR, PHD, SAVE, SIR, fit_paths
from rcls.whitening import whiten_rows
from simulations.datasets import BANK_NOTES, EVAPORATION, MissingDataError
from simulations.kdr_models import model_a, model_b, model_c
from simulations.models import UNTUNED, Model, Sample
from simulations.study import Results, Study
from simulations.summaries import Estimate, mean
from theory.claim import Exhibit
from theory.claims.fused import path_errors
from theory.evidence import Curve, Finding, Plot, Table, at_most
from theory.reproduction.parts import AGREEMENT, Part, Statement, agreement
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
    turn = np.linalg.qr(np.random.default_rng(sample.seed).normal(size=(X.shape[1],) * 2))[0]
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


def tables(look: Look) -> Part:
    """Tables 1 to 3, and the same comparison on other models."""
    rows, findings = [], []
    for label, model, n, printed in PRINTED:
        results = _run(look, model, n, 400 if look.paper else 200)
        for name, (hundredths, deviation) in zip(
            ("KDR, X rotated", *METHODS), [printed[0], *printed], strict=True
        ):
            ours, value, error = _at_best_j(results, name), hundredths / 100, deviation / 1000
            verdict = (
                "printed > √2"
                if value > np.sqrt(2 * model.d)
                else agreement(ours, value, error, 0.01)
            )
            rows.append([label, name, ours, value, verdict])
            if name.startswith("KDR"):
                findings.append(
                    Finding(f"{name}, {label}", ours, at_most(value + 2 * error + 0.005), value)
                )
    others = [
        [
            model.name,
            model.d,
            *map(partial(_at_best_j, _run(look, model, 400, 100 if look.paper else 20)), METHODS),
        ]
        for model in UNTUNED
    ]
    text = (
        "Errors are distances between projections, since ‖B̂ - B₀‖ depends on the basis. KDR has "
        "its defaults, SIR and SAVE their best J, and pHd works on residuals. For d = 1 no "
        "distance "
        "exceeds √2, yet Table 3 prints up to 1.83. Its baselines are about √2 times ours, so they "
        "probably carry that factor."
    )
    shown = [
        Table(
            "Tables 1 to 3",
            ["model", "method", "ours", "printed", "comparison"],
            rows,
            AGREEMENT,
            "kdr-tables",
        ),
        Table(
            "Models that no default was tuned on, n = 400",
            ["model", "d", *METHODS],
            others,
            name="kdr-untuned",
        ),
    ]
    title = (
        "KDR is at or below each printed cell, allowing for that cell's two standard errors "
        "and rounding"
    )
    return Part(
        [Exhibit("kdr-tables", "The KDR tables", text, shown)],
        [Statement("kdr-tables.printed", title, findings)],
    )


def _bank_notes(look: Look) -> Exhibit:
    X, y = BANK_NOTES.load()
    labels, plots, rows = np.where(y == 0, "genuine", "counterfeit"), [], []
    folds = StratifiedKFold(10, shuffle=True, random_state=int(look.rng("folds").integers(2**32)))
    for reducer in (KDR(2), SAVE(2)):
        name, Z = type(reducer).__name__, reducer.fit_transform(X, labels)
        curves = [
            Curve(
                label,
                Z[labels == label, 0].tolist(),
                Z[labels == label, 1].tolist(),
                style="points",
            )
            for label in ("genuine", "counterfeit")
        ]
        plots.append(Plot("direction 1", "direction 2", curves, "", name))
        predicted = cross_val_predict(
            make_pipeline(reducer, KNeighborsClassifier()), X, labels, cv=folds
        )
        rows.append([name, int(np.sum(predicted != labels))])
    table = Table(
        "Five nearest neighbours, with the reducer refitted in each of ten folds",
        ["method", "errors in 200"],
        rows,
    )
    text = (
        "The slides plot two directions for each method, and print no numbers. Data: Flury and "
        "Riedwyl."
    )
    return Exhibit("kdr-bank-notes", "Swiss bank notes", text, [table], plots)


def _evaporation(look: Look) -> Exhibit:
    X, y = EVAPORATION.load()
    Z = KDR(2, width_x=10, width_y=10, epsilon=0.1, whiten=False).fit_transform(
        5 * scale(X), 5 * scale(y)
    )
    # Of the bases of this space, take the uncorrelated pair whose first follows y most closely.
    Z = whiten_rows(Z)[0]
    b = np.linalg.lstsq(Z, y - y.mean())[0]
    Z = Z @ np.array([[b[0], -b[1]], [b[1], b[0]]]) / np.linalg.norm(b)
    plots, rows = [], []
    for i, z in enumerate(Z.T, start=1):
        plots.append(
            Plot(
                f"direction {i}",
                "evaporation",
                [Curve("", z.tolist(), y.tolist(), style="points")],
                "",
            )
        )
        explained = [
            round(1 - np.var(z - np.polynomial.Polynomial.fit(y, z, degree)(y)), 3)
            for degree in (1, 2)
        ]
        rows.append([i, round(np.corrcoef(z, y)[0, 1], 3), *explained])
    table = Table(
        "Each direction against Y",
        ["direction", "correlation", "R² of a line in Y", "R² of a parabola in Y"],
        rows,
    )
    text = (
        "46 days, with X and Y scaled to deviation 5, c = 10 and ε = 0.1. The slides print no "
        "numbers. Data: Freund."
    )
    return Exhibit("kdr-evaporation", "Soil evaporation", text, [table], plots)


def data(look: Look) -> Part:
    """The bank notes and the evaporation."""
    analyses: list[Callable[[Look], Exhibit]] = [_bank_notes, _evaporation]
    exhibits, missing = [], []
    for analysis in analyses:
        try:
            exhibits.append(analysis(look))
        except MissingDataError as error:
            missing.append(str(error))
    return Part(exhibits, missing=missing)
