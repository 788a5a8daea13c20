"""Table 2 and Figure 5b: prediction on six published data sets."""

from functools import partial
from math import sqrt

import numpy as np

from rcls import DR, PHD, RCLS, SAVE, SIR, SIRII, FusedRCLS, fit_path
from simulations.datasets import TABLE_2, MissingDataError
from simulations.models import Sample
from simulations.prediction import Protocol, Splits
from simulations.study import Study
from simulations.summaries import mean, ratio_of_means
from theory.claim import Exhibit
from theory.comparison import KNN, LINEAR, scorers
from theory.evidence import Plot, Table, curve
from theory.reproduction.parts import AGREEMENT, Part, agreement
from theory.verdicts import Look

SPLITS = 20
REDUCERS = {
    "pHd": PHD(),
    **{cls.__name__: cls(partition="uniform", min_slice_size=0) for cls in (SIR, SIRII, SAVE, DR)},
    "RCLS": RCLS(partition="uniform", min_slice_size=0, whiten=False),
    "FusedRCLS": FusedRCLS(),
}
PROTOCOLS = {
    "quick": Protocol((1, 2, 3, 5, 7), (4, 8, 12), folds=3, max_held=300),
    "paper": Protocol((*range(1, 8), 11), range(2, 15, 2), folds=5, max_held=1500),
}

# Table 2 of Klock, Lanteri and Vigogna (2021): the mean and deviation of the RMSE over 20 splits,
# in units of the last printed digit, with the data sets in the order of TABLE_2.
LAST_DIGIT = dict(zip(TABLE_2, (1e-3, 1e3, 0.1, 0.1, 1, 0.1), strict=True))
PRINTED = {
    LINEAR: [(122, 3), (23, 2), (50, 11), (106, 6), (14, 3), (22, 7)],
    KNN: [(103, 2), (26, 3), (41, 6), (89, 8), (17, 1), (76, 11)],
    "pHd": [(101, 4), (29, 4), (43, 6), (89, 4), (26, 1), (70, 18)],
    "SIR": [(59, 2), (24, 4), (42, 7), (87, 6), (8, 1), (18, 7)],
    "SIRII": [(87, 2), (27, 4), (44, 7), (89, 6), (29, 3), (53, 21)],
    "SAVE": [(58, 1), (25, 4), (44, 5), (79, 9), (9, 1), (18, 4)],
    "DR": [(58, 2), (24, 3), (40, 7), (75, 8), (8, 1), (18, 6)],
    "RCLS": [(51, 3), (25, 3), (41, 6), (72, 6), (7, 1), (17, 6)],
}
PRINTED_D_AND_K = dict(
    zip(TABLE_2, [(5, 10), (2, 14), (5, 11), (3, 4), (3, 9), (2, 6)], strict=True)
)
BEST_IN_PAPER = ("Airquality", "Concrete", "Skillcraft", "Yacht")
CAVEATS = (
    "Boston's target is LSTAT, not the price, and its column B encodes race, which is why "
    "scikit-learn withdrew it. 452 Airquality rows keep the missing-value code -200 in CO(GT). "
    "Yacht loses its first row. We follow the authors' scripts in using five folds and unit "
    "variance, where the text says ten folds and [-1, 1]."
)


def _data_sets() -> tuple[list[Splits], list[str]]:
    found, missing = [], []
    for name, published in TABLE_2.items():
        try:
            found.append(Splits(name, *published.load(), published.log_target))
        except MissingDataError as error:
            missing.append(str(error))
    return found, missing


def table_2(look: Look) -> Part:
    """Test errors of nine methods."""
    (sources, missing), rows, leads = _data_sets(), [], []
    methods = scorers(PROTOCOLS[look.profile], REDUCERS)
    for source in sources:
        results = look.runner.run(Study("table-2", [source], [len(source.y)], SPLITS, methods))
        errors = {name: results.values("rmse", name)[:, 0] for name in methods}
        unit, column = LAST_DIGIT[source.name], list(TABLE_2).index(source.name)
        for name, values in errors.items():
            beside: list[float | str | None] = [None, None]
            if name in PRINTED:
                printed, deviation = (unit * value for value in PRINTED[name][column])
                beside = [
                    float(printed),
                    agreement(mean(values), printed, deviation / sqrt(SPLITS), unit),
                ]
            chosen = [
                results.values(key, name).mean() or None if name != LINEAR else None
                for key in "dJk"
            ]
            rows.append([source.name, name, mean(values), *beside, *chosen])
        rival = min(
            (name for name in PRINTED if name != "RCLS"), key=lambda name: errors[name].mean()
        )
        ratio = ratio_of_means(errors["RCLS"], errors[rival])
        low, high = ratio.interval(0.05 / len(TABLE_2))
        ours = "best" if high < 1 else "not best" if low > 1 else "undecided"
        leads.append(
            [
                source.name,
                "best" if source.name in BEST_IN_PAPER else "not best",
                ours,
                rival,
                ratio,
            ]
        )
    if not sources:
        return Part(missing=missing)
    tables = [
        Table(
            "Test RMSE",
            ["data", "method", "ours", "printed", "comparison", "d", "J", "k"],
            rows,
            AGREEMENT,
            "table-2",
        ),
        Table(
            "Is RCLS the best of the paper's methods?",
            ["data", "the paper", "ours", "best rival", "RCLS / rival"],
            leads,
            "From paired splits, with simultaneous 95% intervals. Twenty splits are too few "
            "for the "
            "stricter error budget of a verdict.",
        ),
    ]
    grids = (
        ""
        if look.paper
        else " The quick profile has three folds and coarse grids, which costs some accuracy."
    )
    text = f"{SPLITS} splits; d, J and k are means of the cross-validated choices. {CAVEATS}{grids}"
    return Part([Exhibit("table-2", "Table 2", text, tables)], missing=missing)


def _errors_in_j(d: int, k: int, sample: Sample) -> dict[str, list[float]]:
    fold = PROTOCOLS["paper"].outer(sample)
    fits = fit_path(REDUCERS["RCLS"], fold.X, fold.response, range(d, 16))
    return {"rmse": [np.sqrt(fold.knn_mse(fit.leading_directions(d), k)[-1]) for fit in fits]}


def sensitivity(look: Look) -> Part:
    """Figure 5b."""
    (sources, missing), curves, rows = _data_sets(), [], []
    for source in sources:
        d, k = PRINTED_D_AND_K[source.name]
        method = {"RCLS": partial(_errors_in_j, d, k)}
        errors = look.simulate("figure-5b", [source], [len(source.y)], 20, method, 100).values(
            "rmse"
        )[:, 0]
        curves.append(
            curve(source.name, range(d, 16), (ratio_of_means(e, errors[:, 0]) for e in errors.T))
        )
        means = errors.mean(axis=0)
        spread = ratio_of_means(errors[:, means.argmax()], errors[:, means.argmin()])
        low, high = spread.interval(0.05 / len(TABLE_2))
        rows.append(
            [
                source.name,
                spread,
                "agrees" if high <= 1.25 else "ours higher" if low > 1.25 else "undecided",
            ]
        )
    if not sources:
        return Part(missing=missing)
    note = (
        "The paper says that errors vary by up to about 20%, which we read as a ratio of at "
        "most 1.25."
    )
    table = Table("Worst over best J", ["data", "ratio", "comparison"], rows, note)
    text = "Algorithm 1 and kNN, with d and k fixed at the rounded values of the printed Table 2."
    plot = Plot("$J$", "test RMSE ÷ that at $J=d$", curves, "y")
    return Part([Exhibit("figure-5b", "Figure 5b", text, [table], [plot])], missing=missing)
