"""Table 2 and Figure 5b: prediction on six published data sets."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from math import sqrt

import numpy as np

from rcls import DR, MAVE, PHD, RCLS, SAVE, SIR, SIRII, FusedRCLS, RefinedRCLS, fit_path
from simulations import Sample
from simulations.data.prediction import KNN, LINEAR, MEAN, Protocol, Splits, over_splits
from simulations.data.published import TABLE_2, MissingDataError
from simulations.study import Method, Results, Study
from simulations.summaries import mean, ratio_of_means
from theory.evidence import Plot, Summary, Table, curve
from theory.reproduction.printed import agreement
from theory.verdicts import Look

SPLITS = 20
REDUCERS = {
    "pHd": PHD(),
    **{cls.__name__: cls(partition="uniform", min_slice_size=0) for cls in (SIR, SIRII, SAVE, DR)},
    "RCLS": RCLS(1, 10, partition="uniform", min_slice_size=0, whiten=False),
    "FusedRCLS": FusedRCLS(),
}
FORWARD = {"RefinedRCLS": RefinedRCLS(), "MAVE": MAVE()}  # slower, so they get coarser grids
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


def _data_sets() -> tuple[list[Splits], list[str]]:
    found, missing = [], []
    for name, published in TABLE_2.items():
        try:
            found.append(Splits(name, *published.load(), published.log_target))
        except MissingDataError as error:
            missing.append(str(error))
    return found, missing


def table_2(look: Look) -> Iterator[Summary]:
    """Test errors of eleven methods, on the data sets that are at hand."""
    sources, missing = _data_sets()
    protocol = PROTOCOLS[look.profile]
    tuned = {name: partial(protocol.score, method) for name, method in REDUCERS.items()}
    methods: dict[str, Method] = {**protocol.baselines(), **tuned}
    coarse = Protocol(
        (1, 2, 3, 4) if look.paper else (2, 3),
        (),
        folds=2,
        max_held=500,
        max_fitted=3000 if look.paper else 1000,
    )
    forward = {name: partial(coarse.score, method) for name, method in FORWARD.items()}
    rows, leads = [], []
    for source in sources:
        study = Study("table-2", [source], [len(source.y)], SPLITS, methods)
        results = look.runner.run(study)
        rows += [[source.name, name, *_beside_printed(results, name)] for name in methods]
        few = look.runner.run(
            replace(study, replicates=SPLITS if look.paper else 3, methods=forward)
        )
        rows += [[source.name, name, *_beside_printed(few, name)] for name in forward]
        errors = {name: results.values("rmse", name)[:, 0] for name in PRINTED}
        rival = min(errors.keys() - {"RCLS"}, key=lambda name: (errors[name].mean(), name))
        ratio = over_splits(ratio_of_means(errors["RCLS"], errors[rival]))
        low, high = ratio.interval(0.05 / len(TABLE_2))
        ours = "best" if high < 1 else "not best" if low > 1 else "undecided"
        theirs = "best" if source.name in BEST_IN_PAPER else "not best"
        leads.append([source.name, theirs, ours, rival, ratio])
    if sources:
        header = ["data", "method", "ours", "printed", "comparison", "d", "J", "k"]
        tables = [Table("Test RMSE", header, rows, name="table-2")]
        header = ["data", "the paper", "ours", "best rival", "RCLS / rival"]
        tables.append(Table("Is RCLS the best of the paper's methods?", header, leads))
        yield Summary("table-2", tables, facts={"splits": SPLITS})
    if missing:
        raise MissingDataError("\n".join(missing))


def _beside_printed(results: Results, name: str) -> list[object]:
    """Our error, the printed one, how they compare, and the mean choice of d, J and k."""
    data, ours = results.study.models[0].name, mean(results.values("rmse", name)[:, 0])
    chosen = [
        None if name in (MEAN, LINEAR) else results.values(key, name).mean() or None
        for key in ("d", "slices", "k")
    ]
    if name not in PRINTED:
        return [ours, None, None, *chosen]
    unit = LAST_DIGIT[data]
    printed, deviation = (unit * value for value in PRINTED[name][list(TABLE_2).index(data)])
    return [ours, float(printed), agreement(ours, printed, deviation / sqrt(SPLITS), unit), *chosen]


def _errors_in_j(d: int, k: int, sample: Sample) -> dict[str, list[float]]:
    fold = PROTOCOLS["paper"].outer(sample)
    fits = fit_path(REDUCERS["RCLS"], fold.X, fold.response, range(d, 16))
    return {"rmse": [np.sqrt(fold.knn_mse(fit.leading_directions(d), k)[-1]) for fit in fits]}


def figure_5b(look: Look) -> Iterator[Summary]:
    """How the test error varies with J, on the data sets that are at hand."""
    sources, missing = _data_sets()
    curves, rows = [], []
    for source in sources:
        d, k = PRINTED_D_AND_K[source.name]
        method = {"RCLS": partial(_errors_in_j, d, k)}
        results = look.simulate("figure-5b", [source], [len(source.y)], (20, 100), method)
        errors = results.values("rmse")[:, 0]
        ratios = [ratio_of_means(column, errors[:, 0]) for column in errors.T]
        curves.append(curve(source.name, range(d, 16), ratios))
        means = errors.mean(axis=0)
        spread = ratio_of_means(errors[:, means.argmax()], errors[:, means.argmin()])
        low, high = spread.interval(0.05 / len(TABLE_2))
        comparison = "agrees" if high <= 1.25 else "ours higher" if low > 1.25 else "undecided"
        rows.append([source.name, spread, comparison])
    if sources:
        table = Table("Worst over best J", ["data", "ratio", "comparison"], rows)
        yield Summary("figure-5b", [table], [Plot("$J$", "test RMSE ÷ that at $J=d$", curves, "y")])
    if missing:
        raise MissingDataError("\n".join(missing))
