"""Theorems 6 and 7 and Corollary 8: how fast RCLS converges, and to which law."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.linalg import norm
from scipy.special import chdtri

from rcls import RCLS
from simulations import Model, Sample
from simulations.exact.population import population
from simulations.models import (
    BENT,
    BENT_EDGES,
    HEAVY_NOISE,
    LINEAR,
    LINEAR_EDGES,
    SMOOTH_LINKS,
    ball_model,
    linear_model,
)
from simulations.models.designs import Gaussian, Parabola
from simulations.models.families import FAMILIES
from simulations.summaries import mean, proportion
from theory.claim import Claim, Control
from theory.claims.tools.wording import BREAK_A2, COROLLARY_8, SLOW, THEOREM_6, THEOREM_7
from theory.evidence import (
    ERROR,
    Curve,
    Evidence,
    Finding,
    Plot,
    Region,
    Series,
    around,
    in_n,
    rates,
    scatter,
)
from theory.verdicts import Experiment, Look

SIZES = (1000, 4000, 16000, 64000)
DIMENSIONS = (9, 17, 33, 65)
LABELS = {"matrix": r"$\|\hat M-M\|_F$", "off-index": r"$\|(\hat M-M)Q\|_F$", "error": ERROR}


def _errors(sample: Sample) -> dict[str, float]:
    """The left sides of Theorem 6, Theorem 7 and Corollary 8, for the index e₁."""
    edges = BENT_EDGES if isinstance(sample.model.design, Parabola) else LINEAR_EDGES
    fit = RCLS(partition=edges, min_slice_size=0, whiten=False).fit(sample.X, sample.y)
    E = fit.candidate_matrix_.copy()
    E[0, 0] -= population(LINEAR, LINEAR_EDGES).matrix[0, 0]
    errors = {"off-index": float(norm(E[:, 1:])), "error": sample.error(fit.components_)}
    return {**errors, "matrix": float(norm(E))} if sample.model.name == LINEAR.name else errors


def _slow_in_n(sample: Sample) -> dict[str, float]:
    return _errors(sample.head(1000 * (len(sample.y) / 1000) ** 0.4))


def _slow_in_d(sample: Sample) -> dict[str, float]:
    return _errors(sample.head(len(sample.y) * 16 / max(sample.X.shape[1] - 1, 16)))


def _in_n(
    quantity: str, model: Model, look: Look, slow: bool = False, side: str = "at most"
) -> Evidence:
    methods = {"slow": _slow_in_n} if slow else {"algorithm-1": _errors}
    replicates = 25 if slow or model is BENT else 80
    results = look.simulate("rate-in-n", [model], SIZES, replicates, methods)
    return rates(in_n(results, quantity), y_label=LABELS[quantity], side=side)


def _in_d(quantity: str, look: Look, slow: bool = False) -> Evidence:
    models = [linear_model(D) for D in DIMENSIONS]
    methods = {"slow": _slow_in_d} if slow else {"algorithm-1": _errors}
    results = look.simulate("rate-in-d", models, [8000], 40 if slow else 80, methods)
    errors = np.hstack([results.values(quantity, model=model) for model in models])
    return rates(
        [Series("linear", [D - 1 for D in DIMENSIONS], errors, 0.5)], "$D-1$", LABELS[quantity]
    )


def _default_error(sample: Sample) -> dict[str, float]:
    return {"error": sample.error(RCLS(len(sample.basis)).fit(sample.X, sample.y).components_)}


def _left_whitened(sample: Sample) -> dict[str, float]:
    fit = RCLS(len(sample.basis)).fit(sample.X, sample.y)
    return {"error": sample.error(np.linalg.solve(fit.whitening_, fit.components_.T).T)}


def _slow_default(sample: Sample) -> dict[str, float]:
    return _default_error(sample.head(2000 * (len(sample.y) / 2000) ** 0.4))


def _with_defaults(models: Sequence[Model], method: str, replicates: int, look: Look) -> Evidence:
    sizes = (2000, 8000, 64000 if look.paper else 32000)
    measure = {"rcls": _default_error, "left-whitened": _left_whitened, "slow": _slow_default}[
        method
    ]
    results = look.simulate("rate-defaults", models, sizes, replicates, {method: measure})
    return rates(in_n(results, "error"), y_label=ERROR)


def _on_links(links: Sequence[str], method: str, look: Look) -> Evidence:
    return _with_defaults([ball_model(link) for link in links], method, 24, look)


def limit_constant(residual: bool = True) -> float:
    """The factor 2 Σ ρ b² r / M² of the χ² law, for the linear model."""
    values = population(LINEAR, LINEAR_EDGES)
    noise = values.residual_variance if residual else values.variance
    return 2 * np.sum(values.weight * values.slopes[:, 0] ** 2 * noise) / values.matrix[0, 0] ** 2


def _limit_law(residual: bool, look: Look) -> Evidence:
    n, df = 16000 if look.paper else 4000, LINEAR.dimension - 1
    results = look.simulate("limit-law", [LINEAR], [n], 1500, {"algorithm-1": _errors})
    scaled = n * results.values("error")[:, 0] ** 2 / limit_constant(residual)
    findings = [Finding("mean of N‖P̂ - P‖² ÷ the constant", mean(scaled), around(df, 0.15), df)]
    findings += [
        Finding(
            f"share below the χ² law's {level:.0%} point",
            proportion(scaled <= chdtri(df, 1 - level)),
            Region(level - 0.1, level + 0.1),
            level,
        )
        for level in (0.25, 0.5, 0.75)
    ]
    levels = np.linspace(0.02, 0.98, 49)
    theory = chdtri(df, 1 - levels).tolist()
    curves = [
        scatter("simulated", theory, np.quantile(scaled, levels)),
        Curve("limit law", theory, theory, role="theory"),
    ]
    plot = Plot(rf"quantiles of $\chi^2_{df}$", r"$N\|\hat P-P\|_F^2$ ÷ constant", curves)
    return Evidence(findings, [plot], note=f"The limit of the mean is {df * limit_constant():.6f}.")


_CORRELATED = replace(FAMILIES["monotone-2"], name="monotone-D10", design=Gaussian(10)).correlated()
_ASSUMED = "(A1) to (A3), a fixed partition, and N large enough for every slice to be well filled."
_LINEAR = "Algorithm 1 on Y = X₁ + ε/2, Gaussian X, edges -1, 0, 1, with M by quadrature."


def _in_n_and_d(source: str, statement: str, quantity: str, control: Control) -> list[Claim]:
    id = "rcls.rate." + source.lower().replace(" ", "-")

    def part(suffix: str, title: str, experiment: str, run: Experiment, control: Control) -> Claim:
        return Claim(
            f"{id}.{suffix}", f"{source}: {title}", [source], [statement], _ASSUMED,
            f"{_LINEAR} {experiment}", run, control,
        )  # fmt: skip

    return [
        part(
            "in-n",
            "the error falls at least as N^(-1/2)",
            "D = 5, and N from 1,000 to 64,000.",
            partial(_in_n, quantity, LINEAR),
            control,
        ),
        part(
            "in-d",
            "the error grows at most as √D",
            "N = 8,000, and D from 9 to 65.",
            partial(_in_d, quantity),
            Control(
                "An estimator that uses only 16N/(D - 1) rows, so its error grows as D.",
                partial(_in_d, quantity, slow=True),
            ),
        ),
    ]


CLAIMS = [
    *_in_n_and_d(
        "Theorem 6",
        THEOREM_6,
        "matrix",
        Control(SLOW, partial(_in_n, "matrix", LINEAR, slow=True)),
    ),
    *_in_n_and_d(
        "Theorem 7", THEOREM_7, "off-index", Control(BREAK_A2, partial(_in_n, "off-index", BENT))
    ),
    *_in_n_and_d(
        "Corollary 8", COROLLARY_8, "error", Control(BREAK_A2, partial(_in_n, "error", BENT))
    ),
    Claim(
        id="rcls.rate.tight",
        title="The rate N^(-1/2) is attained",
        covers=["Corollary 8"],
        statement=[r"\|\hat P_J-P_J\|_F\asymp N^{-1/2}"],
        assumptions=_ASSUMED,
        experiment=f"{_LINEAR} The region is two-sided.",
        run=partial(_in_n, "error", LINEAR, side="both"),
        control=Control(
            "The noise is t with 1.5 degrees of freedom, which breaks (A3).",
            partial(_in_n, "error", HEAVY_NOISE, side="both"),
        ),
    ),
    Claim(
        id="rcls.rate.smooth-links",
        title="The rate holds on the paper's five smooth links",
        covers=["Corollary 8", "(3)"],
        statement=[COROLLARY_8],
        assumptions=f"{_ASSUMED} The sixth link, hinge, has not reached its rate by N = 64,000.",
        experiment="RCLS with its defaults (ten quantile slices) on the ball of dimension 20.",
        run=partial(_on_links, SMOOTH_LINKS, "rcls"),
        control=Control(SLOW, partial(_on_links, ["ratio"], "slow")),
    ),
    Claim(
        id="rcls.rate.correlated",
        title="The rate holds with correlated, shifted predictors",
        covers=["Corollary 8"],
        statement=[COROLLARY_8],
        assumptions=f"{_ASSUMED} (A2) holds after whitening.",
        experiment="RCLS with its defaults on a monotone link with d = 2 and D = 10, a rotated "
        "index space, neighbouring columns correlated 0.7, and unequal means.",
        run=partial(_with_defaults, [_CORRELATED], "rcls", 60),
        control=Control(
            "The directions are left in whitened coordinates.",
            partial(_with_defaults, [_CORRELATED], "left-whitened", 16),
        ),
    ),
    Claim(
        id="rcls.limit-law",
        title="The squared error has a χ² limit, with a known constant",
        covers=["Corollary 8"],
        statement=[
            r"N\,\|\hat P-P\|_F^2\ \rightarrow\ \dfrac{2\sum_\ell\rho_\ell\,b_\ell^2\,r_\ell}{M^2}"
            r"\,\chi^2_{D-1},\qquad r_\ell=\mathrm{Var}(Y\,|\,\ell)-b_\ell^\top\Sigma_\ell b_\ell"
        ],
        assumptions="d = 1, Gaussian X and a fixed partition. This is sharper than the paper.",
        experiment=f"{_LINEAR} N = 4,000, or 16,000 in the paper profile.",
        run=partial(_limit_law, True),
        control=Control(
            "The constant with Var(Y | slice) in place of the residual variance r.",
            partial(_limit_law, False),
        ),
    ),
]
