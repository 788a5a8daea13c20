"""The bound (17) and its proxy (19) as functions of the number of slices (Figure 2)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rcls import RCLS, fit_path
from rcls.subspace import Array
from simulations.models import LINKS, SMOOTH_LINKS, Model, Sample, ball_model
from simulations.summaries import Correlation, Estimate, fit_rate, geometric_mean, jackknife
from theory.claim import Claim, Control
from theory.claims.index_rates import COROLLARY_8, ERROR
from theory.evidence import Curve, Evidence, Finding, Plot, Table, at_least, at_most, error_curve
from theory.verdicts import Look

PAPER_SLICES = (4, 5, 6, 8, 11, 14, 19, 25, 33, 44, 58, 76, 100)
QUICK_SLICES = (4, 6, 10, 16, 25, 40, 64)


def _along_path(n_slices: Sequence[int], literal: bool, sample: Sample) -> dict[str, list[float]]:
    min_size = 0 if literal else 5 * sample.X.shape[1] + 1
    estimator = RCLS(len(sample.basis), partition="uniform", min_slice_size=min_size, whiten=False)
    fits = fit_path(estimator, sample.X, sample.y, n_slices)
    terms = [fit.proxy_terms() for fit in fits]
    return {
        "error": [sample.error(fit.components_) for fit in fits],
        "proxy": [t.total for t in terms],
        "isotropic": [replace(t, eta_perp=t.eta).total for t in terms],
    }


@dataclass(frozen=True)
class Paths:
    """The error and two proxies for one link, each of shape (replicates, values of J)."""

    link: str
    n_slices: Sequence[int]
    n: int
    model: Model
    values: dict[str, Array]

    def correlation(self, proxy: str) -> Estimate:
        """The correlation, over J, of mean log error and mean log proxy."""
        logs = np.log(np.stack([self.values["error"], self.values[proxy]], axis=1))
        return Correlation(**vars(jackknife(lambda means: np.corrcoef(means)[0, 1], logs)))

    def regret(self, pick: Callable[..., Array] = np.argmin) -> Estimate:
        """The error at the J that the proxy picks on each draw, over that at the best fixed J."""
        errors = self.values["error"]
        picked = errors[np.arange(len(errors)), pick(self.values["proxy"], axis=1)]
        return geometric_mean(picked / errors[:, np.log(errors).mean(axis=0).argmin()])

    def plot(self, proxies: dict[str, Array]) -> Plot:
        """The error, and each proxy scaled to meet it at the smallest J, as in Figure 2."""
        start = geometric_mean(self.values["error"][:, 0]).value
        curves = [error_curve("error", self.n_slices, self.values["error"])] + [
            error_curve(label, self.n_slices, values * start / geometric_mean(values[:, 0]).value)
            for label, values in proxies.items()
        ]
        return Plot("$J$", ERROR, curves, title=self.link)


def paths(look: Look, link: str, literal: bool = False, growth: int = 1) -> Paths:
    """Run uniform slices over a range of J. Unless `literal`, those of at most 5D rows are out."""
    n, D, n_slices = (80000, 20, PAPER_SLICES) if look.paper else (20000, 10, QUICK_SLICES)
    model, n = ball_model(link, D), n * growth
    method = {"algorithm-1" if literal else "rcls": partial(_along_path, n_slices, literal)}
    results = look.simulate("proxy", [model], [n], 20, method, paper_replicates=50)
    values = {name: results.values(name)[:, 0] for name in ("error", "proxy", "isotropic")}
    return Paths(link, n_slices, n, model, values)


def _tracks(proxy: str, links: Sequence[str], look: Look) -> Evidence:
    return tracks([paths(look, link) for link in links], proxy)


def tracks(runs: Sequence[Paths], proxy: str) -> Evidence:
    """Whether a proxy is correlated with the error, over J."""
    findings = [
        Finding(f"correlation, {r.link}", r.correlation(proxy), at_least(0.5)) for r in runs
    ]
    return Evidence(findings, [run.plot({proxy: run.values[proxy]}) for run in runs])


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
        findings, [Plot("$J$", ERROR, [*curves, Curve("median choice", x, y, style="rings")])]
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
