"""The bound (17) and its proxy (19) as functions of the number of slices (Figure 2)."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from simulations import Gaussian, Model
from simulations.models import BENT, LINKS, SMOOTH_LINKS, first_index
from simulations.summaries import EXPLOSION
from theory.claim import Control
from theory.claims.tools.paths import (
    PAPER_PATHS,
    QUICK_PATHS,
    UNWHITENED,
    PathDesign,
    paths,
    tracks,
)
from theory.claims.tools.wording import BREAK_A2
from theory.evidence import Evidence, Region, Table, at_most
from theory.kit import All, Profiles, Rate, Ratio, claim
from theory.verdicts import Experiment, Look, Verdict

# Where noise dominates, the slopes of many slices would be mostly noise, so these have few.
NOISY_LINE = Model("noisy line", Gaussian(10), 1, first_index, 1.0, formula="z₁ + σε")
FEW_SLICES = (1, 2, 4)
LOOSENESS = "error ÷ scaled proxy"
WORST_PICK = 10  # the proxy may rarely pick the worst J, whose error is up to this many times more


def _by_profile(experiment: Callable[[PathDesign], Experiment]) -> Profiles:
    return Profiles(experiment(QUICK_PATHS), experiment(PAPER_PATHS))


def _chooses(pick: str, design: PathDesign) -> Ratio:
    return Ratio(
        design.reading(pick, "error at the chosen J"),
        design.reading("error", "error at the best J"),
        design.links(SMOOTH_LINKS),
        design.n,
        at_most(1.5),
        replicates=design.replicates,
        explosion=WORST_PICK,
    )


def _with_and_without_thin_slices(look: Look) -> Evidence:
    """A table on plain RCLS, with no verdict."""
    if look.estimator:
        return Evidence(())
    first, correlations, regrets = look.with_effort(1), [], []
    for literal in (False, True):
        design = replace(PAPER_PATHS if look.paper else QUICK_PATHS, literal=literal)
        regret = replace(_chooses("at the least proxy", design), models=design.links(list(LINKS)))
        regrets.append([finding.estimate for finding in regret(first).findings])
        correlations.append(
            [run.correlation.value for run in paths(first, list(LINKS), literal=literal)]
        )
    columns = (
        f"{what}, {how}" for what in ("correlation", "error ÷ best") for how in ("left out", "kept")
    )
    table = Table(
        "The proxy with and without thin slices in M̂",
        ["link", *columns],
        list(zip(LINKS, *correlations, *regrets, strict=True)),
        "Algorithm 1 to the letter keeps slices of about D rows. Their slopes explode, and the "
        "proxy, which sums over thick slices only, does not see it.",
    )
    return Evidence((), tables=[table])


def _bounded(design: PathDesign, models: list[Model]) -> Ratio:
    return Ratio(
        design.reading("looseness", LOOSENESS),
        None,
        models,
        design.n,
        at_most(np.sqrt(2)),
        replicates=design.replicates,
        swept=("J", design.n_slices),
        largest=True,
    )


def _bounded_on_a_line(model: Model, design: PathDesign) -> Ratio:
    return _bounded(replace(design, n_slices=FEW_SLICES), [model])


def _bounded_everywhere(design: PathDesign) -> All:
    return All(
        [_bounded(design, design.links(list(LINKS))), _bounded_on_a_line(NOISY_LINE, design)]
    )


def _tight_in_level(design: PathDesign, models: list[Model]) -> Ratio:
    looseness = design.reading("looseness", LOOSENESS + ", Algorithm 1," * design.literal)
    over_j = replace(looseness, then=lambda values, at: np.exp(np.log(values).mean(axis=1)))
    region = Region(1 / 3, 3)
    return Ratio(over_j, None, models, design.n, region, theory=1, replicates=design.replicates)


def _tight_in_shape(design: PathDesign) -> Rate:
    return Rate(
        design.reading("looseness", LOOSENESS + ", Algorithm 1," * design.literal),
        design.links(list(LINKS)),
        "J",
        design.n_slices,
        exponent=0,
        n=design.n,
        region=Region(-0.25, 0.25),
        swept=True,
        replicates=design.replicates,
        explosion=EXPLOSION if design.literal else 1,
    )


def _tight(design: PathDesign) -> All:
    both, links = (design, replace(design, literal=True)), design.links(list(LINKS))
    return All([*(_tight_in_level(one, links) for one in both), *map(_tight_in_shape, both)])


def _sharp_at_high_noise(design: PathDesign) -> Ratio:
    return _tight_in_level(replace(design, n_slices=FEW_SLICES), [NOISY_LINE])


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

_ITS_OWN = {
    "assumptions": "(A1) to (A3). The proxy is the proxy_ of {name}. It has uniform slices, and "
    "leaves out those of at most 5D rows, if it takes those settings.",
    "unchecked": "Other links, and its own choice of slices.",
}

CLAIMS = [
    claim(
        "rcls.proxy.tracks-error",
        "The proxy follows the error as J varies, on the smooth links",
        [
            _PROXY,
            r"\mathrm{corr}_J(\log\|\hat P_J-P\|_F,\ \log\mathrm{proxy}(J))\geq 1/2",
        ],
        partial(tracks, SMOOTH_LINKS, "proxy"),
        control=Control(_ISOTROPIC, partial(tracks, SMOOTH_LINKS, "isotropic")),
        description=f"{_DESIGN} The five smooth links. The correlation is between means over "
        "replicates.",
        method=UNWHITENED,
        needs=["proxy"],
        on_others=_ITS_OWN,
        covers=["(17)", "(19)"],
        assumptions=_ASSUMED,
        unchecked="The link hinge, whose error stays near 1 at these sizes. The table of "
        "rcls.proxy.chooses-j has it, and so has rcls reproduce figure-2.",
    ),
    claim(
        "rcls.proxy.chooses-j",
        "Minimising the proxy chooses J well",
        [r"\mathrm{error}(\arg\min_J\mathrm{proxy}(J))\leq 1.5\,\min_J\mathrm{error}(J)"],
        All([_by_profile(partial(_chooses, "at the least proxy")), _with_and_without_thin_slices]),
        control=Control(
            "The J that maximises the proxy.",
            _by_profile(partial(_chooses, "at the largest proxy")),
        ),
        description=f"{_DESIGN} The ratio is a geometric mean over paired draws.",
        method=UNWHITENED,
        needs=["proxy"],
        on_others=_ITS_OWN,
        covers=["(19)"],
        assumptions=f"{_ASSUMED} The paper leaves this as an open question.",
        unchecked="The link hinge and Algorithm 1 to the letter, which are in the table without a "
        "verdict.",
    ),
    claim(
        "rcls.proxy.bounded",
        "The proxy, with the constant √2, bounds the error",
        [_PROXY, _RATIO + r"\leq\sqrt{2}"],
        _by_profile(_bounded_everywhere),
        control=Control(BREAK_A2, _by_profile(partial(_bounded_on_a_line, BENT))),
        description=f"{_DESIGN} All six links, and Y = X₁ with noise as large as the signal and "
        "J ≤ 4.",
        method=UNWHITENED,
        needs=["proxy"],
        on_others=_ITS_OWN,
        covers=["(19)"],
        assumptions=f"{_ASSUMED} The constant is ours, from the limit law for Gaussian X.",
        unchecked="(17) itself, which has ψ₂ norms: see rcls.constant.",
    ),
    claim(
        "rcls.proxy.tightness",
        "Is the proxy tight on the paper's links? The paper does not say that it is",
        [r"\dfrac{1}{3}\leq" + _RATIO + r"\leq3,\qquad|\mathrm{its\ slope\ in}\ \log J|\leq1/4"],
        _by_profile(_tight),
        control=Control(
            "The level on a single index with noise as large as the signal and J ≤ 4, where the "
            "proxy is sharp. Its slope in J there is too near the edge to serve.",
            _by_profile(_sharp_at_high_noise),
        ),
        description=f"{_DESIGN} All six links, for Algorithm 1 and with thin slices left out. Each "
        "row's verdict says whether the proxy is tight there, in level or in shape.",
        method=UNWHITENED,
        covers=["(17)", "(19)"],
        assumptions="(A1) to (A3). The question is ours: the paper rescales the proxy by a "
        "constant.",
        expected=Verdict.VIOLATED,
        remark="This is no erratum. The proxy is an upper bound that is sharp only at high noise: "
        "it uses Var(Y | slice) for the residual variance, and the least gap for every direction.",
        unchecked="The shape in N and D, for which see rcls.rate.",
    ),
]
