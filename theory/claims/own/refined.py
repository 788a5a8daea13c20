"""This project's own statements on the accuracy of RefinedRCLS."""

from functools import partial

import numpy as np

from rcls import RefinedRCLS
from rcls.subspace import Array
from simulations import Model, Sample
from simulations.exact.information import information_bound
from simulations.models import LINKS, SMOOTH_LINKS, ball_model
from simulations.models.benchmarks import BENCHMARKS
from simulations.study import Method
from simulations.summaries import Estimate, geometric_mean, mean, root_mean_square
from theory.claim import Claim, Control
from theory.evidence import Evidence, Finding, Table, at_most
from theory.verdicts import Look

# The mean error at N = 400 of the better of meanMAVE and csMAVE, in R's MAVE 1.3.11, over 20 draws.
MAVE_IN_R = dict(
    zip(
        [model.name for model in BENCHMARKS],
        [0.240, 0.255, 0.025, 0.092, 0.042, 0.222, 0.246, 0.341, 0.163, 0.150],
        strict=True,
    )
)


def refined(sample: Sample) -> Array:
    """Its basis."""
    return RefinedRCLS(len(sample.basis)).fit(sample.X, sample.y).components_


def on_a_quarter(sample: Sample) -> Array:
    """The same from a quarter of the rows, which doubles its error."""
    return refined(sample.head(len(sample.y) / 4))


def _errors(look: Look, method: Method, model: Model, n: int, quick: int, paper: int) -> Array:
    """The control is far from the edge, so it needs no more fits in the paper profile."""
    paper = paper if method is refined else quick
    results = look.simulate("refined", [model], [n], quick, {method.__name__: method}, paper)
    return results.values("error")[:, 0]


def _efficiency(method: Method, look: Look) -> Evidence:
    """Single links need more fits than the quick profile has time for."""
    findings, rows, pooled = [], [], []
    for model in map(ball_model, LINKS if look.paper else SMOOTH_LINKS):
        for n in (3200, 25600) if look.paper else (3200,):
            errors = _errors(look, method, model, n, quick=4, paper=40)
            pooled.append(errors / (information_bound(model, n) or np.nan))
            ratio, where = root_mean_square(pooled[-1]), {"model": model.label, "N": n}
            limit = 1.2 if model.name in SMOOTH_LINKS else 2
            rows.append([model.label, n, ratio])
            label = f"the ratio of the error to its bound on {model.label} at N = {n:,}"
            findings.append(Finding(label, ratio, at_most(limit), 1, where))
    if not look.paper:
        label = "the ratio of the error to its bound over all links"
        findings = [Finding(label, geometric_mean(np.hstack(pooled)), at_most(1.5), 1)]
    return Evidence(
        findings, tables=[Table("Root mean square error ÷ the bound", ["link", "N", "ratio"], rows)]
    )


def _against_mave(method: Method, look: Look) -> Evidence:
    means = {
        model.name: mean(
            _errors(look, method, model, 400, quick=6, paper=200) / MAVE_IN_R[model.name]
        )
        for model in BENCHMARKS
    }
    logs = np.log([one.value for one in means.values()])
    relative = np.array([one.standard_error / one.value for one in means.values()])
    df = sum(one.df for one in means.values())
    overall = Estimate(
        float(np.exp(logs.mean())),
        float(np.linalg.norm(relative)) / len(logs),
        df,
        log=True,
        groups=len(logs),
    )
    label = "the ratio of its error to MAVE's"
    findings = [Finding(f"{label} over all models", overall, at_most(0.8 if look.paper else 1))]
    if look.paper:
        findings += [
            Finding(f"{label} on {name}", ratio, at_most(1.15), where={"model": name})
            for name, ratio in means.items()
        ]
    return Evidence(
        findings, tables=[Table("Mean error ÷ MAVE's", ["model", "ratio"], list(means.items()))]
    )


_QUARTER = "The same estimator on a quarter of the rows."
_SIMULATED = "RefinedRCLS is this project's method; simulation is its only support."
_RATIO = r"\left(\mathbb{E}\|\hat P-P\|_F^2\right)^{1/2}/\ \mathrm{information\ bound}"

CLAIMS = [
    Claim(
        id="refined-rcls.efficiency",
        title="RefinedRCLS comes close to the information bound",
        covers=[],
        statement=[
            f"{_RATIO}"
            r"\leq1.2\ \mathrm{on\ each\ smooth\ link,\ and}\ "
            r"\leq2\ \mathrm{on\ hinge\ (paper\ profile)}",
            r"\mathrm{error}\ /\ \mathrm{bound}\leq1.5\ \mathrm{in\ geometric\ mean\ "
            r"over\ smooth\ links\ (quick\ profile)}",
        ],
        assumptions=_SIMULATED,
        experiment="The paper's links at N = 3,200, and in the paper profile also at 25,600.",
        run=partial(_efficiency, refined),
        control=Control(_QUARTER, partial(_efficiency, on_a_quarter)),
        unchecked="Other links and noise levels. The quick profile decides nothing on single "
        "links.",
    ),
    Claim(
        id="refined-rcls.against-mave",
        title="RefinedRCLS beats the better of R's meanMAVE and csMAVE",
        covers=[],
        statement=[
            r"\mathrm{error}\ /\ \mathrm{MAVE's}\leq0.8\ \mathrm{in\ geometric\ mean,\ and}\ "
            r"\leq1.15\ \mathrm{on\ each\ model\ (paper\ profile)}",
            r"\mathrm{error}\ /\ \mathrm{MAVE's}\leq1\ \mathrm{in\ geometric\ mean\ "
            r"(quick\ profile)}",
        ],
        assumptions=f"{_SIMULATED} R's errors are taken as given.",
        experiment="The ten benchmark models at N = 400.",
        run=partial(_against_mave, refined),
        control=Control(_QUARTER, partial(_against_mave, on_a_quarter)),
        unchecked="R's errors come from 20 other draws, and have standard errors of about 6%.",
    ),
]
