"""The bound (17) and its proxy (19) as functions of the number of slices (Figure 2)."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from rcls.subspace import Array
from simulations.models import LINKS, SMOOTH_LINKS
from simulations.summaries import fit_rate
from theory.claim import Claim, Control
from theory.claims.tools.paths import paths, tracks
from theory.claims.tools.wording import COROLLARY_8
from theory.evidence import (
    ERROR,
    Curve,
    Evidence,
    Finding,
    Plot,
    Table,
    at_most,
    error_curve,
)
from theory.verdicts import Look


def _tracks(proxy: str, links: Sequence[str], look: Look) -> Evidence:
    return tracks([paths(look, link) for link in links], proxy)


def _chooses(pick: Callable[..., Array], look: Look) -> Evidence:
    runs = [paths(look, link) for link in SMOOTH_LINKS]
    findings = [
        Finding(f"error at the chosen ÷ best J, {run.link}", run.regret(pick), at_most(1.5))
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
        both = [paths(replace(look, effort=1), link, literal) for literal in (False, True)]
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


def _bounded(power_of_j: float, look: Look) -> Evidence:
    # With a smaller N, noise in thin slices inflates κ̂, and the ratio nears its limit from below.
    findings, curves = [], []
    for link in ("ratio", "exp2"):
        runs = [paths(look, link, growth=growth) for growth in (1, 4)]
        J = np.array(runs[0].n_slices)
        small, large = (
            run.values["error"]
            * J**power_of_j
            / run.values["proxy"]
            / np.sqrt(run.model.dimension / run.n)
            for run in runs
        )
        in_n = np.exp(np.column_stack([np.log(small).mean(axis=1), np.log(large).mean(axis=1)]))
        findings += [
            Finding(f"slope in J, {link}", fit_rate(J, large), at_most(0.25), 0),
            Finding(
                f"slope in N, {link}", fit_rate([run.n for run in runs], in_n), at_most(0.25), 0
            ),
        ]
        curves += [
            error_curve(f"{link}, N = {run.n:,}", J.tolist(), ratio)
            for run, ratio in zip(runs, (small, large), strict=True)
        ]
    return Evidence(findings, [Plot("$J$", r"error ÷ (proxy $\sqrt{D/N}$)", curves)])


_PROXY = (
    r"\mathrm{proxy}(J)=\dfrac{1}{\lambda_d(\hat M_J)}\sum_\ell"
    r"\sqrt{\hat\rho_\ell\hat\kappa_\ell}\,\|\hat b_\ell\|\,\hat\eta_\ell^\perp"
)
_ASSUMED = "(A1) to (A3). Slices of at most 5D rows are left out of M̂, as they are of the proxy."
_DESIGN = (
    "Uniform slices on the ball: N = 20,000, D = 10 and J up to 64; in the paper profile "
    "N = 80,000, D = 20, J up to 100 and 50 repetitions."
)
_ISOTROPIC = "The isotropic bound, with η² in place of ηη⊥."

CLAIMS = [
    Claim(
        id="rcls.proxy.tracks-error",
        title="The proxy follows the error as J varies",
        covers=["(17)", "(19)"],
        statement=[
            _PROXY,
            r"\mathrm{corr}_J(\log\|\hat P_J-P\|_F,\ \log\mathrm{proxy}(J))\geq 1/2",
        ],
        assumptions=_ASSUMED,
        experiment=f"{_DESIGN} The correlation is between means over replicates, with a jackknife "
        "interval.",
        run=partial(_tracks, "proxy", SMOOTH_LINKS),
        control=Control(_ISOTROPIC, partial(_tracks, "isotropic", ["ratio"])),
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
    ),
    Claim(
        id="rcls.proxy.bounded",
        title="The error stays within a constant of the bound, in N and in J",
        covers=["(16)", "(17)"],
        statement=[COROLLARY_8],
        assumptions=f"{_ASSUMED} The sum is taken in the one form that is invariant under Y → cY.",
        experiment=f"{_DESIGN} A second run has 4N. The error over proxy·√(D/N) may not grow: "
        "its log-log slopes must stay below 1/4, half way to a missing root.",
        run=partial(_bounded, 0.0),
        control=Control("The bound divided by J.", partial(_bounded, 1.0)),
    ),
]
