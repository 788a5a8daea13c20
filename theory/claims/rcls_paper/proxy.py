"""The bound (17) and its proxy (19) as functions of the number of slices (Figure 2)."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from rcls.subspace import Array
from simulations.models import LINKS, SMOOTH_LINKS
from simulations.summaries import EXPLOSION, Estimate, fit_rate, geometric_mean, least
from theory.claim import Claim, Control
from theory.claims.tools.paths import NOISY_LINE, Paths, paths, tracks
from theory.claims.tools.wording import BREAK_A2
from theory.evidence import (
    ERROR,
    Curve,
    Evidence,
    Finding,
    Plot,
    Region,
    Table,
    at_most,
    error_curve,
    level_guide,
)
from theory.verdicts import Look, Verdict


def _tracks(proxy: str, links: Sequence[str], look: Look) -> Evidence:
    return tracks([paths(look, link) for link in links], proxy)


def _chooses(pick: Callable[..., Array], look: Look) -> Evidence:
    runs = [paths(look, link) for link in SMOOTH_LINKS]
    findings = [
        Finding(
            f"the error at the chosen J over that at the best, on {run.link}",
            run.regret(pick),
            at_most(1.5),
            where={"model": run.model.label},
        )
        for run in runs
    ]
    curves = [error_curve(run.link, run.n_slices, run.values["error"]) for run in runs]
    chosen = [
        np.sort(pick(run.values["proxy"], axis=1))[len(run.values["proxy"]) // 2] for run in runs
    ]
    x, y = zip(
        *((line.x[j], line.y[j]) for line, j in zip(curves, chosen, strict=True)), strict=True
    )
    return Evidence(
        findings, [Plot("$J$", ERROR, [*curves, Curve("median choice", x, y, role="choices")])]
    )


def _chooses_with_comparison(look: Look) -> Evidence:
    rows = []
    for link in LINKS:
        both = [paths(look.with_effort(1), link, literal) for literal in (False, True)]
        correlations = [run.correlation("proxy").value for run in both]
        rows.append([link, *correlations, *(run.regret() for run in both)])
    table = Table(
        "The proxy with and without thin slices in M̂",
        [
            "link",
            "correlation, left out",
            "correlation, kept",
            "error ÷ best, left out",
            "error ÷ best, kept",
        ],
        rows,
        "Algorithm 1 to the letter keeps slices of about D rows. Their slopes explode, and the "
        "proxy, which sums over thick slices only, does not see it.",
    )
    return replace(_chooses(np.argmin, look), tables=[table])


def _level(run: Paths) -> Estimate:
    return geometric_mean(np.exp(np.log(run.looseness).mean(axis=1)))


def _bounded(links: Sequence[str], look: Look) -> Evidence:
    runs, findings = [paths(look, link) for link in links], []
    for run in runs:
        largest = least(map(geometric_mean, run.looseness.T), len(run.n_slices))
        where = {"model": run.model.label, "N": run.n}
        findings.append(
            Finding(
                f"the largest ratio of the error to the scaled proxy, on {run.link}",
                largest,
                at_most(np.sqrt(2)),
                where=where,
            )
        )
    curves = [error_curve(run.link, run.n_slices, run.looseness) for run in runs]
    ceiling = level_guide("√2", [1, runs[0].n_slices[-1]], np.sqrt(2))
    return Evidence(findings, [Plot("$J$", _LOOSENESS, [*curves, ceiling])])


def _tightness(look: Look) -> Evidence:
    findings, plots, flat = [], [], Region(-0.25, 0.25)
    for name, literal in {"safeguarded": False, "Algorithm 1": True}.items():
        runs = [paths(look, link, literal) for link in LINKS]
        for run in runs:
            label, where = f"{run.link}, {name}", {"model": run.model.label, "method": name}
            in_j = fit_rate(run.n_slices, run.looseness, EXPLOSION if literal else 1)
            findings.append(
                Finding(
                    f"the ratio of the error to the scaled proxy, on {label}",
                    _level(run),
                    _TIGHT,
                    1,
                    where,
                )
            )
            findings.append(
                Finding(f"the slope of that ratio in J, on {label}", in_j, flat, 0, where)
            )
        curves = [error_curve(run.link, run.n_slices, run.looseness) for run in runs]
        plots.append(
            Plot("$J$", _LOOSENESS, [*curves, level_guide("tight", run.n_slices, 1)], title=name)
        )
    return Evidence(findings, plots)


def _sharp_at_high_noise(look: Look) -> Evidence:
    return Evidence(
        [
            Finding(
                "the ratio of the error to the scaled proxy",
                _level(paths(look, NOISY_LINE.name)),
                _TIGHT,
                1,
            )
        ]
    )


_TIGHT = Region(1 / 3, 3)
_LOOSENESS = r"error ÷ (proxy $\sqrt{(D-d)/N}$)"
_RATIO = r"\dfrac{\|\hat P_J-P\|_F}{\mathrm{proxy}(J)\,\sqrt{(D-d)/N}}"
_PROXY = (
    r"\mathrm{proxy}(J)=\dfrac{1}{\lambda_d(\hat M_J)}\sum_\ell"
    r"\sqrt{\hat\rho_\ell\hat\kappa_\ell}\,\|\hat b_\ell\|\,\hat\eta_\ell^\perp"
)
_ASSUMED = "(A1) to (A3). Slices of at most 5D rows are left out of M̂, as they are of the proxy."
_DESIGN = (
    "Uniform slices on the ball: N = 20,000, D = 10 and J up to 64; in the paper profile "
    "N = 80,000, D = 20, J up to 100 and 50 repetitions."
)
_ISOTROPIC = "The isotropic bound, with η² in place of ηη⊥. It fails on some links, not all."

CLAIMS = [
    Claim(
        id="rcls.proxy.tracks-error",
        title="The proxy follows the error as J varies, on the smooth links",
        covers=["(17)", "(19)"],
        statement=[
            _PROXY,
            r"\mathrm{corr}_J(\log\|\hat P_J-P\|_F,\ \log\mathrm{proxy}(J))\geq 1/2",
        ],
        assumptions=_ASSUMED,
        experiment=f"{_DESIGN} The five smooth links. The correlation is between means over "
        "replicates.",
        run=partial(_tracks, "proxy", SMOOTH_LINKS),
        control=Control(_ISOTROPIC, partial(_tracks, "isotropic", SMOOTH_LINKS)),
        unchecked="The link hinge, whose error stays near 1 at these sizes. The table of "
        "rcls.proxy.chooses-j has it, and so has rcls reproduce figure-2.",
    ),
    Claim(
        id="rcls.proxy.chooses-j",
        title="Minimising the proxy chooses J well",
        covers=["(19)"],
        statement=[r"\mathrm{error}(\arg\min_J\mathrm{proxy}(J))\leq 1.5\,\min_J\mathrm{error}(J)"],
        assumptions=f"{_ASSUMED} The paper leaves this as an open question.",
        experiment=f"{_DESIGN} The ratio is a geometric mean over paired draws.",
        run=_chooses_with_comparison,
        control=Control("The J that maximises the proxy.", partial(_chooses, np.argmax)),
        unchecked="The link hinge and Algorithm 1 to the letter, which are in the table without a "
        "verdict.",
    ),
    Claim(
        id="rcls.proxy.bounded",
        title="The proxy, with the constant √2, bounds the error",
        covers=["(19)"],
        statement=[_PROXY, _RATIO + r"\leq\sqrt{2}"],
        assumptions=f"{_ASSUMED} The constant is ours, from the limit law for Gaussian X.",
        experiment=f"{_DESIGN} All six links, and Y = X₁ with noise as large as the signal and J ≤ "
        "4.",
        run=partial(_bounded, [*LINKS, NOISY_LINE.name]),
        control=Control(BREAK_A2, partial(_bounded, ["bent"])),
        unchecked="(17) itself, which has ψ₂ norms: see rcls.constant.",
    ),
    Claim(
        id="rcls.proxy.tightness",
        title="Is the proxy tight on the paper's links? The paper does not say that it is",
        covers=["(17)", "(19)"],
        statement=[
            r"\dfrac{1}{3}\leq" + _RATIO + r"\leq3,\qquad|\mathrm{its\ slope\ in}\ \log J|\leq1/4"
        ],
        assumptions="(A1) to (A3). The question is ours: the paper rescales the proxy by a "
        "constant.",
        experiment=f"{_DESIGN} All six links, for Algorithm 1 and with thin slices left out. Each "
        "row's verdict says whether the proxy is tight there, in level or in shape.",
        run=_tightness,
        control=Control(
            "The level on a single index with noise as large as the signal and J ≤ 4, where the "
            "proxy is sharp. Its slope in J there is too near the edge to serve.",
            _sharp_at_high_noise,
        ),
        expected=Verdict.VIOLATED,
        remark="This is no erratum. The proxy is an upper bound that is sharp only at high noise: "
        "it uses Var(Y | slice) for the residual variance, and the least gap for every direction.",
        unchecked="The shape in N and D, for which see rcls.rate.",
    ),
]
