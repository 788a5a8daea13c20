"""This project's own statements on the accuracy of RefinedRCLS."""

from functools import partial

import numpy as np

from simulations.exact.information import information_bound
from simulations.models import LINKS, SMOOTH_LINKS, ball_model
from simulations.models.benchmarks import BENCHMARKS
from simulations.summaries import Estimate, geometric_mean, mean, root_mean_square
from simulations.user.estimators import as_estimator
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


def _efficiency(name: str, look: Look) -> Evidence:
    """Single links need more fits than the quick profile has time for."""
    findings, rows, pooled = [], [], []
    for model in map(ball_model, LINKS if look.paper else SMOOTH_LINKS):
        for n in (3200, 25600) if look.paper else (3200,):
            results = look.simulate("efficiency", [model], [n], 4, {name: as_estimator(name)}, 40)
            pooled.append(results.values("error")[:, 0] / (information_bound(model, n) or np.nan))
            ratio, where = root_mean_square(pooled[-1]), {"model": model.label, "N": n}
            limit = 1.2 if model.name in SMOOTH_LINKS else 2
            rows.append([model.label, n, ratio])
            findings.append(
                Finding(f"error ÷ bound, {model.label}, N = {n:,}", ratio, at_most(limit), 1, where)
            )
    if not look.paper:
        findings = [
            Finding("error ÷ bound, all links", geometric_mean(np.hstack(pooled)), at_most(1.5), 1)
        ]
    return Evidence(
        findings, tables=[Table("Root mean square error ÷ the bound", ["link", "N", "ratio"], rows)]
    )


def _against_mave(name: str, look: Look) -> Evidence:
    ratios = {}
    for model in BENCHMARKS:
        results = look.simulate("benchmarks", [model], [400], 6, {name: as_estimator(name)}, 200)
        ratios[model.name] = results.values("error")[:, 0] / MAVE_IN_R[model.name]
    means = {label: mean(values) for label, values in ratios.items()}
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
    findings = [
        Finding("error ÷ MAVE's, over all models", overall, at_most(0.8 if look.paper else 1))
    ]
    if look.paper:
        findings += [
            Finding(f"error ÷ MAVE's, {label}", ratio, at_most(1.15), where={"model": label})
            for label, ratio in means.items()
        ]
    return Evidence(
        findings, tables=[Table("Mean error ÷ MAVE's", ["model", "ratio"], list(means.items()))]
    )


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
        run=partial(_efficiency, "refined-rcls"),
        control=Control("FusedRCLS, from which it starts.", partial(_efficiency, "fused-rcls")),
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
        run=partial(_against_mave, "refined-rcls"),
        control=Control("FusedRCLS, from which it starts.", partial(_against_mave, "fused-rcls")),
        unchecked="R's errors come from 20 other draws, and have standard errors of about 6%.",
    ),
]
