"""The bound (17) and its proxy (19) as functions of the number of slices (Figure 2)."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from simulations import Gaussian, Model
from simulations.models import BENT, LINKS, SMOOTH_LINKS, STRAIGHT, first_index
from theory.claim import Claim, Control
from theory.claims.tools.paths import (
    PAPER_PATHS,
    QUICK_PATHS,
    UNWHITENED,
    PathDesign,
    over_the_prediction,
    paths,
    tracks,
)
from theory.claims.tools.wording import BREAK_A2
from theory.evidence import Evidence, Region, Table, at_most
from theory.kit import All, Part, Profiles, Rate, Ratio, claim
from theory.needs import ours_only
from theory.verdicts import Experiment, Look, Replicates, Verdict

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
    lines = (_bounded_on_a_line(model, design) for model in (NOISY_LINE, STRAIGHT))
    return All([_bounded(design, design.links(list(LINKS))), *lines])


def _within_a_factor_3(design: PathDesign, looseness: Part, replicates: Replicates) -> Ratio:
    over_j = replace(looseness, then=lambda values, at: np.exp(np.log(values).mean(axis=1)))
    links, region = design.links(list(LINKS)), Region(1 / 3, 3)
    return Ratio(over_j, None, links, design.n, region, theory=1, replicates=replicates)


def _as_printed(design: PathDesign) -> PathDesign:
    return replace(design, literal=True)


def _slopes_in_j(design: PathDesign, look: Look) -> Evidence:
    """A table and a figure, with no verdict."""
    looseness = design.reading("looseness", LOOSENESS)
    links, n, count = design.links(list(LINKS)), design.n, design.replicates
    rate = Rate(
        looseness,
        links,
        "J",
        design.n_slices,
        0,
        n,
        region=at_most(0),
        swept=True,
        replicates=count,
    )
    return replace(rate(look.with_effort(1)), findings=())


def _tight_on_the_links(design: PathDesign) -> All:
    looseness = design.reading("looseness", LOOSENESS + " (Algorithm 1)" * design.literal)
    level = _within_a_factor_3(design, looseness, design.replicates)
    return All([level, partial(_slopes_in_j, design)])


def _sharp_to_first_order(design: PathDesign) -> Ratio:
    looseness = partial(over_the_prediction, design.n_slices, design.literal)
    return _within_a_factor_3(design, Part(looseness, "looseness", "error ÷ predicted error"), 12)


def _level(id: str, method: str, slicing: Callable[[PathDesign], PathDesign]) -> Claim:
    return claim(
        id,
        f"On the paper's links, is the proxy within a factor 3 of the error {method}?",
        r"\dfrac{1}{3}\leq" + _RATIO + r"\leq3",
        _by_profile(lambda design: _tight_on_the_links(slicing(design))),
        control=Control(
            "The same fits, with the proxy replaced by the first-order formula from which "
            "FusedRCLS predicts its error.",
            _by_profile(lambda design: _sharp_to_first_order(slicing(design))),
        ),
        description=f"{_DESIGN} All six links. The ratio is a geometric mean over J.",
        method=UNWHITENED,
        covers=["(17)", "(19)"],
        assumptions="(A1) to (A3). The question is ours. The paper calls its bound tight in how it "
        "depends on J, and rescales the proxy by a constant.",
        expected=Verdict.VIOLATED,
        remark="This is no erratum: the proxy comes from an upper bound. It takes Var(Y | slice) "
        "for the residual variance and the least gap for every direction, has the factor κ, and "
        "adds the slices' errors where their squares would add.",
        unchecked="The shape in J, which the table shows without a verdict.",
    )


_RATIO = r"\dfrac{\|\hat P_J-P\|_F}{\mathrm{proxy}(J)\,\sqrt{(D-d)/N}}"
_PROXY = (
    r"\mathrm{proxy}(J)=\dfrac{1}{\lambda_d(\hat M_J)}\sum_\ell"
    r"\sqrt{\hat\rho_\ell\hat\kappa_\ell}\,\|\hat b_\ell\|\,\hat\eta_\ell^\perp"
)
_CORRELATED = r"\mathrm{corr}_J(\log\|\hat P_J-P\|_F,\ \log\mathrm{proxy}(J))\geq 1/2"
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
        "With thin slices left out, the proxy follows the error in J, on the smooth links",
        [_PROXY, _CORRELATED],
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
        "rcls.proxy.chooses-j has it. The factor κ: a proxy without it would pass too.",
    ),
    claim(
        "rcls.proxy.chooses-j",
        "With thin slices left out, the least proxy marks a good J on the smooth links",
        [r"E\,\mathrm{error}(\arg\min_J\mathrm{proxy}(J))\leq 1.5\,\min_JE\,\mathrm{error}(J)"],
        All(
            [
                _by_profile(partial(_chooses, "at the least proxy")),
                ours_only(_with_and_without_thin_slices),
            ]
        ),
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
        "On three regular designs, √2 times the proxy bounds the typical error",
        [_PROXY, _RATIO + r"\leq\sqrt{2}"],
        _by_profile(_bounded_everywhere),
        control=Control(BREAK_A2, _by_profile(partial(_bounded_on_a_line, BENT))),
        description=f"{_DESIGN} All six links. With J ≤ 4, also Y = X₁ + ε with Gaussian X, and "
        "Y = exp(X₁) + ε/2 with uniform X.",
        method=UNWHITENED,
        needs=["proxy"],
        on_others=_ITS_OWN,
        covers=["(19)"],
        assumptions=f"{_ASSUMED} The constant is ours, and needs more than those: it is proved as "
        "N → ∞ where Cov(QX | PX) is constant, as for Gaussian X. On the ball it is only measured.",
        unchecked="(17) itself, which has ψ₂ norms. The factor κ, which Gaussian X does not need.",
    ),
    _level("rcls.proxy.tightness", "with thin slices left out", lambda design: design),
    claim(
        "rcls.proxy.algorithm-1.shape",
        "Does the proxy follow the error of Algorithm 1 as printed, on every smooth link?",
        [_PROXY, _CORRELATED],
        partial(tracks, SMOOTH_LINKS, "proxy", literal=True),
        control=Control(
            "The same with slices of at most 5D rows left out of M̂.",
            partial(tracks, SMOOTH_LINKS, "proxy"),
        ),
        description=f"{_DESIGN} The five smooth links, with every slice kept in M̂.",
        method=UNWHITENED,
        covers=["Algorithm 1", "(19)"],
        assumptions="(A1) to (A3).",
        expected=Verdict.VIOLATED,
        remark="This is no erratum: the bound asks that every slice be well filled. The slope "
        "of a slice with about D rows explodes, and the proxy sums over thick slices only.",
        unchecked="How the paper's own code treats thin slices.",
    ),
    _level("rcls.proxy.algorithm-1.level", "of Algorithm 1 as printed", _as_printed),
]
