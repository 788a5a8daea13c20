"""This project's own statements, on FusedRCLS and on the information bound."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rcls import RCLS, FusedRCLS, fit_path
from rcls.subspace import Array
from simulations import Sample
from simulations.exact.information import gradient, information_bound
from simulations.models import LINEAR, LINKS, UNTUNED, ball_model
from simulations.summaries import geometric_mean, mean, ratio_of_means
from theory.claim import Claim, Control
from theory.claims.tools.paths import path_errors
from theory.evidence import Curve, Evidence, Finding, Plot, Region, around, at_most, scatter
from theory.kit import Beats, claim, error_of
from theory.verdicts import Look

QUICK_SLICES = (1, 2, 3, 4, 6, 10, 16, 25, 40, 100)


def _errors(n_slices: Sequence[int], sample: Sample) -> dict[str, Any]:
    d = len(sample.basis)
    fused = FusedRCLS(d).fit(sample.X, sample.y)
    literal = RCLS(d, partition="uniform", min_slice_size=0, whiten=False)
    fits = fit_path(literal, sample.X, sample.y, n_slices, skip_infeasible=True)
    return {
        "fused": sample.error(fused.components_),
        "estimate": fused.error_estimate_,
        "path": path_errors(fits, n_slices, sample),
    }


def _cases(look: Look) -> Iterator[tuple[dict[str, Any], bool, dict[str, Array]]]:
    """For each model and size: where it is, whether it is one of the links, and the errors."""
    links = [
        ball_model(link, 20, noise) for link in LINKS for noise in (0.01, 0.2)[: 1 + look.paper]
    ]
    models = [*links, *UNTUNED]
    sizes, n_slices = ((3200, 25600), range(1, 101)) if look.paper else ((3200,), QUICK_SLICES)
    method = {"fused and algorithm-1": partial(_errors, n_slices)}
    for model in models:
        results = look.simulate("fused", [model], sizes, 10, method, paper_replicates=50)
        for i, n in enumerate(sizes):
            values = {
                name: results.values(name, model=model)[:, i]
                for name in ("fused", "estimate", "path")
            }
            logs = np.log(values["path"]).mean(axis=0)
            values |= {
                "best": values["path"][:, logs.argmin()],
                "worst": values["path"][:, logs.argmax()],
            }
            yield {"model": model.label, "N": n}, model in links, values


def _scatter(x_label: str, y_label: str, points: dict[str, list[tuple[float, float]]]) -> Plot:
    curves = [scatter(label, *np.transpose(pairs)) for label, pairs in points.items()]
    ends = [f(x for one in curves for x in one.x) for f in (min, max)]
    return Plot(x_label, y_label, [*curves, Curve("equal", ends, ends, role="theory")])


NOISY_LINE = replace(LINEAR, name="noisy-linear", sigma=3)


def _algorithm_1(n_slices: int, sample: Sample) -> float:
    literal = RCLS(1, n_slices, "uniform", min_slice_size=0, whiten=False)
    return sample.error(literal.fit(sample.X, sample.y).components_)


def least_squares(sample: Sample) -> float:
    """Its error. It is Algorithm 1 with one slice."""
    return _algorithm_1(1, sample)


def _accuracy(method: str, look: Look) -> Evidence:
    findings = []
    ratios: dict[str, list[Array]] = {"the six links": [], "other models": []}
    points: dict[str, list[tuple[float, float]]] = {group: [] for group in ratios}
    for where, is_link, errors in _cases(look):
        label = _label(where)
        group = "the six links" if is_link else "other models"
        ratios[group].append(errors[method] / errors["best"])
        points[group].append((errors["best"].mean(), errors[method].mean()))
        findings.append(
            Finding(
                f"the ratio of its error to that at the best J on {label}",
                geometric_mean(ratios[group][-1]),
                at_most(1.1),
                where=where,
            )
        )
    overall = [
        Finding(
            f"the ratio of its error to that at the best J on {group}",
            geometric_mean(np.hstack(values)),
            at_most(0.8 if look.paper else 1),
        )
        for group, values in ratios.items()
    ]
    plot = _scatter("Algorithm 1 at the best $J$", "error", points)
    return Evidence([*overall, *findings] if look.paper else overall, [plot])


def _calibration(method: str, look: Look) -> Evidence:
    findings, points, pooled = [], [], []
    for where, _, errors in _cases(look):
        points.append((errors[method].mean(), errors["estimate"].mean()))
        if errors["estimate"].mean() < 0.3:
            pooled.append(errors["estimate"] / errors[method])
            ratio, label = ratio_of_means(errors["estimate"], errors[method]), _label(where)
            quantity = f"the ratio of the estimated to the true error on {label}"
            findings.append(Finding(quantity, ratio, around(1, 0.25), 1, where))
    overall = Finding(
        "the ratio of the estimated to the true error over all models",
        geometric_mean(np.hstack(pooled)),
        Region(2 / 3, 3 / 2),
        1,
    )
    return Evidence(
        findings if look.paper else [overall],
        [_scatter("mean error", "mean estimate", {"models": points})],
    )


def _label(where: dict[str, Any]) -> str:
    return "{model}, N = {N:,}".format(**where)


def _known_link(share: float, sample: Sample) -> dict[str, float]:
    """Least squares for B in y ≈ g(XB), by Gauss-Newton steps from the truth."""
    sample = sample.head(share * len(sample.y))
    X, link, B = sample.X, sample.model.link, sample.basis.T.copy()
    for _ in range(2):
        J = (X[:, :, None] * gradient(link, X @ B)[:, None, :]).reshape(len(X), -1)
        B += np.linalg.solve(J.T @ J, J.T @ (sample.y - link(X @ B))).reshape(B.shape)
    return {"error": sample.error(B.T)}


def _attained(share: float, look: Look) -> Evidence:
    models, n = [ball_model("ratio"), ball_model("sincos")], 25600 if look.paper else 2000
    name = "least squares" if share == 1 else "half of the rows"
    results = look.simulate("known-link", models, [n], 300, {name: partial(_known_link, share)})
    findings, curves = [], []
    for model in models:
        ratios = results.values("error", model=model)[:, 0] ** 2 / (
            (information_bound(model, n) or 0) ** 2
        )
        findings.append(
            Finding(
                f"the ratio of the mean square error to its bound on {model.name}",
                mean(ratios),
                around(1, 0.2),
                1,
            )
        )
        curves.append(
            Curve(model.name, np.linspace(0, 1, len(ratios)).tolist(), np.sort(ratios).tolist())
        )
    guide = Curve("bound", [0, 1], [1, 1], role="theory")
    return Evidence(
        findings, [Plot("share of draws below", "squared error ÷ bound", [*curves, guide], log="")]
    )


_SIMULATED = "(A1) and (A2). FusedRCLS is this project's method; simulation is its only support."
_MODELS = (
    "The paper's six links and seven other models, at N = 3,200 with ten values of J. The paper "
    "profile adds noise 0.2, N = 25,600 and every J up to 100."
)

CLAIMS = [
    Claim(
        id="fused-rcls.accuracy",
        title="FusedRCLS beats Algorithm 1 at its best J",
        covers=[],
        statement=[
            r"\dfrac{\mathrm{error(FusedRCLS)}}{\min_J\ \mathrm{error(Algorithm\ 1)}}"
            r"\leq0.8\ \ \mathrm{in\ geometric\ mean,\ and}\ \leq1.1\ \mathrm{on\ every\ model"
            r"\ (paper\ profile)}",
            r"\mathrm{that\ ratio}\leq1\ \mathrm{in\ geometric\ mean\ (quick\ profile)}",
        ],
        assumptions=_SIMULATED,
        experiment=f"{_MODELS} The best J is picked with the truth, on the same draws.",
        run=partial(_accuracy, "fused"),
        control=Control(
            "Algorithm 1 at its worst J in place of FusedRCLS.", partial(_accuracy, "worst")
        ),
        unchecked="Links that RCLS cannot see; designs that break (A2).",
    ),
    claim(
        "fused-rcls.noisy-line",
        "FusedRCLS loses little to least squares where one slice is best",
        r"\mathrm{error(FusedRCLS)}\ /\ \mathrm{error(least\ squares)}\leq1.1",
        Beats(error_of("fused-rcls"), least_squares, NOISY_LINE, 3200, ratio=1.1),
        control=("Algorithm 1 with 100 slices.", {"statistic": partial(_algorithm_1, 100)}),
        assumptions=_SIMULATED,
    ),
    Claim(
        id="fused-rcls.error-estimate",
        title="FusedRCLS knows its own error",
        covers=[],
        statement=[
            r"0.75\leq\mathbb{E}\,[\mathrm{estimate}]\ /\ \mathbb{E}\,\|\hat P-P\|_F\leq1.25"
            r"\ \ \mathrm{on\ every\ model\ (paper\ profile)}",
            r"2/3\leq\mathrm{estimate}\ /\ \mathrm{error}\leq3/2\ \ "
            r"\mathrm{in\ geometric\ mean\ (quick\ profile)}",
        ],
        assumptions=f"{_SIMULATED} The mean estimate is below 0.3.",
        experiment=_MODELS,
        run=partial(_calibration, "fused"),
        control=Control(
            "The estimate is held to the error of Algorithm 1 at its worst J.",
            partial(_calibration, "worst"),
        ),
        unchecked="The estimate on single draws.",
    ),
    Claim(
        id="information-bound",
        title="Least squares on the known link attains the information bound",
        covers=[],
        statement=[
            r"\mathbb{E}\|\hat P-P\|_F^2\ \sim\ 2\,(D-d)\,\sigma^2\,\mathrm{tr}(I^{-1})/N,"
            r"\qquad I=\mathbb{E}[\nabla g\,\nabla g^\top x_D^2]"
        ],
        assumptions="Gaussian noise, a smooth link and isotropic X. Least squares is then maximum "
        "likelihood, so asymptotically no regular estimator does better.",
        experiment="The links ratio and sincos on the ball, at N = 2,000; paper profile: 25,600.",
        run=partial(_attained, 1.0),
        control=Control("The same fit on half of the rows.", partial(_attained, 0.5)),
        unchecked="That no estimator does better, which is a theorem.",
    ),
]
