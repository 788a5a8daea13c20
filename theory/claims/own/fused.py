"""This project's own statements, on FusedRCLS and on the information bound."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rcls import RCLS, FusedRCLS, fit_path
from simulations import Sample
from simulations.exact.information import gradient, information_bound
from simulations.models import LINEAR, LINKS, UNTUNED, ball_model
from simulations.summaries import mean
from theory.claims.tools.paths import path_errors
from theory.evidence import around, at_most
from theory.kit import All, At, Beats, Part, Profiles, Ratio, claim, error_of
from theory.kit.draws import Choice, Chosen, draws
from theory.verdicts import Look

SIZES, REPLICATES = (3200, 25600), (50, 50)
N_SLICES = range(1, 101)


def _errors(sample: Sample) -> dict[str, Any]:
    d = len(sample.basis)
    fused = FusedRCLS(d).fit(sample.X, sample.y)
    literal = RCLS(d, partition="uniform", min_slice_size=0, whiten=False)
    fits = fit_path(literal, sample.X, sample.y, N_SLICES, skip_infeasible=True)
    return {
        "fused": sample.error(fused.components_),
        "estimate": fused.error_estimate_,
        "path": path_errors(fits, N_SLICES, sample),
    }


_ERROR, _ESTIMATE = Part(_errors, "fused", "error"), Part(_errors, "estimate", "estimated error")
_AT_THE_BEST_J = Part(_errors, "path", "error at the best J")
_AT_100 = Part(_errors, "path", "error at J = 100", lambda path, at: path[:, -1])
_LINKS = [ball_model(link, 20, noise) for link in LINKS for noise in (0.01, 0.2)]
_ALL = [*_LINKS, *UNTUNED]


def _with_a_small_estimate(look: Look) -> Choice:
    points = [At(model, n, REPLICATES) for model in _ALL for n in SIZES]
    estimates = draws(look, _ESTIMATE, points)
    return Choice([at for at, one in zip(points, estimates, strict=True) if one.mean() < 0.3])


_ON_EACH = Ratio(_ERROR, _AT_THE_BEST_J, _ALL, SIZES, at_most(1.1), replicates=REPLICATES)
_ON_GROUPS = [
    replace(_ON_EACH, models=group, region=at_most(0.8), pooled=True) for group in (_LINKS, UNTUNED)
]
_CALIBRATED = Ratio(
    _ESTIMATE,
    _ERROR,
    Chosen(_with_a_small_estimate),
    SIZES[0],
    around(1, 0.25),
    theory=1,
    average=mean,
)
NOISY_LINE = replace(LINEAR, name="noisy-linear", sigma=3)


def _known_link(share: float, sample: Sample) -> dict[str, float]:
    """Least squares for B in y ≈ g(XB), by Gauss-Newton steps from the truth."""
    sample = sample.head(share * len(sample.y))
    X, link, B = sample.X, sample.model.link, sample.basis.T.copy()
    for _ in range(2):
        J = (X[:, :, None] * gradient(link, X @ B)[:, None, :]).reshape(len(X), -1)
        B += np.linalg.solve(J.T @ J, J.T @ (sample.y - link(X @ B))).reshape(B.shape)
    return {"error": sample.error(B.T)}


def _over_the_bound(share: float) -> Part:
    def squared(errors: Any, at: At) -> Any:
        return (errors / information_bound(at.model, at.n)) ** 2

    return Part(partial(_known_link, share), "error", "squared error ÷ its bound", squared)


_ATTAINED = Ratio(
    _over_the_bound(1.0),
    None,
    [ball_model("ratio"), ball_model("sincos")],
    2000,
    around(1, 0.2),
    theory=1,
    average=mean,
    replicates=300,
)
_SIMULATED = "(A1) and (A2). FusedRCLS is this project's method; simulation is its only support."
_MODELS = (
    "The paper's six links with noise 0.01 and 0.2, and seven other models, at N = 3,200 and "
    "25,600. J runs from 1 to 100."
)

CLAIMS = [
    claim(
        "fused-rcls.accuracy",
        "On average over 19 models, FusedRCLS beats Algorithm 1 at its best J",
        r"\dfrac{\mathrm{error(FusedRCLS)}}{\min_J\ \mathrm{error(Algorithm\ 1)}}"
        r"\leq0.8\ \ \mathrm{in\ geometric\ mean,\ and}\ \leq1.1\ \mathrm{on\ every\ model}",
        Profiles(None, All([*_ON_GROUPS, _ON_EACH])),
        control=("Algorithm 1 with 100 slices in place of FusedRCLS.", {"statistic": _AT_100}),
        description=f"{_MODELS} The best J is picked with the truth, on the same draws.",
        assumptions=_SIMULATED,
        unchecked="Links that RCLS cannot see; designs that break (A2).",
    ),
    claim(
        "fused-rcls.noisy-line",
        "On a noisy line, FusedRCLS loses little to least squares",
        r"\mathrm{error(FusedRCLS)}\ /\ \mathrm{error(least\ squares)}\leq1.1",
        Beats(
            error_of("fused-rcls"), error_of("algorithm-1[n_slices=1]"), NOISY_LINE, 3200, ratio=1.1
        ),
        control=(
            "Algorithm 1 with 100 slices.",
            {"statistic": error_of("algorithm-1[n_slices=100]")},
        ),
        assumptions=_SIMULATED,
    ),
    claim(
        "fused-rcls.error-estimate",
        "Where it is small, the error estimate of FusedRCLS is right on average, within a quarter",
        r"0.75\leq\mathbb{E}\,[\mathrm{estimate}]\ /\ \mathbb{E}\,\|\hat P-P\|_F\leq1.25"
        r"\ \ \mathrm{on\ every\ model}",
        Profiles(None, _CALIBRATED),
        control=("It is held to the error of Algorithm 1 with 100 slices.", {"rival": _AT_100}),
        description=_MODELS,
        assumptions=f"{_SIMULATED} The mean estimate is below 0.3.",
        unchecked="The estimate on single draws.",
    ),
    claim(
        "information-bound",
        "On two known links, least squares comes within a fifth of the information bound",
        [
            r"\mathbb{E}\|\hat P-P\|_F^2\ \sim\ 2\,(D-d)\,\sigma^2\,\mathrm{tr}(I^{-1})/N,"
            r"\qquad I=\mathbb{E}[\nabla g\,\nabla g^\top x_D^2]"
        ],
        Profiles(_ATTAINED, replace(_ATTAINED, n=25600)),
        control=(
            "The same fit on half of the rows.",
            {"statistic": _over_the_bound(0.5), "replicates": 60},
        ),
        description="The links ratio and sincos on the ball, at N = 2,000; paper profile: 25,600.",
        assumptions="Gaussian noise, a smooth link and isotropic X. Least squares is then maximum "
        "likelihood, so asymptotically no regular estimator does better.",
        unchecked="That no estimator does better, which is a theorem.",
    ),
]
