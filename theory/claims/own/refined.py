"""This project's own statements on the accuracy of RefinedRCLS."""

from dataclasses import replace

from simulations import Sample
from simulations.exact.information import information_bound
from simulations.models import SMOOTH_LINKS, ball_model
from simulations.models.benchmarks import BENCHMARKS
from simulations.summaries import mean, root_mean_square
from theory.evidence import at_most
from theory.kit import All, Profiles, Ratio, claim
from theory.kit.draws import ERROR_OF_THE_METHOD

# The mean error at N = 400 of the better of meanMAVE and csMAVE, in R's MAVE 1.3.11, over 20 draws.
MAVE_IN_R = dict(
    zip(
        [model.name for model in BENCHMARKS],
        [0.240, 0.255, 0.025, 0.092, 0.042, 0.222, 0.246, 0.341, 0.163, 0.150],
        strict=True,
    )
)


def _a_quarter(sample: Sample) -> Sample:
    """Of the rows, which doubles the error."""
    return sample.head(len(sample.y) / 4)


_OVER_THE_BOUND = replace(
    ERROR_OF_THE_METHOD,
    label="error ÷ its bound",
    then=lambda errors, at: errors / information_bound(at.model, at.n),
)
_OVER_MAVE = replace(
    ERROR_OF_THE_METHOD,
    label="error ÷ MAVE's",
    then=lambda errors, at: errors / MAVE_IN_R[at.model.name],
)
_SMOOTH = list(map(ball_model, SMOOTH_LINKS))
_ON_EACH_LINK = Ratio(
    _OVER_THE_BOUND,
    None,
    _SMOOTH,
    (3200, 25600),
    at_most(1.2),
    theory=1,
    average=root_mean_square,
    replicates=10,
)
_ON_HINGE = replace(_ON_EACH_LINK, models=ball_model("hinge"), region=at_most(2))
_ON_EACH_MODEL = Ratio(
    _OVER_MAVE, None, BENCHMARKS, 400, at_most(1.15), average=mean, replicates=50
)
_ON_ALL_MODELS = replace(_ON_EACH_MODEL, region=at_most(0.8), pooled=True)

_QUARTER = "The same estimator on a quarter of the rows."
_SIMULATED = "RefinedRCLS is this project's method; simulation is its only support."
_RATIO = r"\left(\mathbb{E}\|\hat P-P\|_F^2\right)^{1/2}/\ \mathrm{information\ bound}"

CLAIMS = [
    claim(
        "refined-rcls.efficiency",
        "RefinedRCLS comes close to the information bound",
        _RATIO + r"\leq1.2\ \mathrm{on\ each\ smooth\ link,\ and}\ \leq2\ \mathrm{on\ hinge}",
        Profiles(None, All([_ON_EACH_LINK, _ON_HINGE])),
        control=(_QUARTER, {"spoil": _a_quarter, "replicates": (4, 4)}),
        description="The paper's links at N = 3,200 and 25,600.",
        method="refined-rcls",
        assumptions=_SIMULATED,
        unchecked="Other links and noise levels.",
    ),
    claim(
        "refined-rcls.against-mave",
        "On the models that it was tuned on, RefinedRCLS beats R's meanMAVE and csMAVE",
        r"\mathrm{error}\ /\ \mathrm{MAVE's}\leq0.8\ \mathrm{in\ geometric\ mean,\ and}\ "
        r"\leq1.15\ \mathrm{on\ each\ model}",
        Profiles(None, All([_ON_ALL_MODELS, _ON_EACH_MODEL])),
        control=(_QUARTER, {"spoil": _a_quarter, "replicates": (6, 6)}),
        description="The ten benchmark models at N = 400.",
        method="refined-rcls",
        assumptions=f"{_SIMULATED} R's errors are taken as given.",
        unchecked="Other models, on which it may gain less or lose. R's errors come from 20 other "
        "draws, and their standard errors of about 6% are not in the intervals.",
    ),
]
