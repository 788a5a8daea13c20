"""`rcls reproduce`."""

from reports.views.plan import Plan, Section, section
from simulations.user.estimators import BUILT_IN, as_estimators
from theory.evidence import Summary
from theory.reproduction import choose, reproduce
from theory.verdicts import Look

AGREEMENT = (
    "Two numbers agree if they are within three standard errors of their difference, plus half "
    "the last printed digit. That is no proof of equality."
)
# For each summary: its title, its text with places for its facts, and the notes of its tables.
CAPTIONS = {
    "figure-1": (
        "Figure 1",
        "Y = 1/(1 + exp(-X₁)) on the unit disc. Colours mark the slices, and strokes their slopes. "
        "The lower row shows each slice's inverse variance along the index, ‖PΣ†P‖, and across it, "
        "‖QΣ†Q‖.",
    ),
    "figure-2": (
        "Figure 2",
        "The error of RCLS and its proxy against the number of slices J, over {replicates} "
        "repetitions with N = {n:,} and D = {D}. The proxies are scaled to meet the error at the "
        "smallest J. Slices of at most 5D rows are left out of M̂ as well as the proxy; the claim "
        "rcls.proxy.chooses-j shows what happens otherwise.",
    ),
    "figure-3": (
        "Figure 3",
        "The error against N, over {replicates} repetitions, with X uniform on the ball of "
        "dimension 20. RCLS is Algorithm 1. Each sliced method has slices of equal width, and the "
        "J up to 100 with the least mean error, which only the true space can tell. FusedRCLS, "
        "RefinedRCLS and MAVE are not in the paper, and have no J. The last two are slower, and "
        "have {forward_replicates} repetitions at the smaller sizes.",
        "",
        "The paper expects -0.5 of all but pHd and SIR, and a steeper slope of RCLS as J grows.",
    ),
    "figure-3-honest": (
        "Figure 3, with J chosen without the truth",
        "On each draw, each sliced method takes the J among 4, 8, 16, 32 and 64 whose directions "
        "give the least leave-one-out error of five nearest neighbours on 1,000 rows.",
    ),
    "figure-4": (
        "Figure 4",
        "Y = X₂/(1 + (X₁ - 1)²) on the unit disc. Colours mark slices of equal width, and strokes "
        "their slopes.",
    ),
    "figure-5a": (
        "Figure 5a",
        "The J that gives Algorithm 1 its least error, in geometric mean over Figure 3's draws.",
    ),
    "figure-5b": (
        "Figure 5b",
        "The prediction error of Algorithm 1 followed by k nearest neighbours, as J varies. d and "
        "k are fixed at the rounded values of the printed Table 2.",
        "The paper says that errors vary by up to about 20%: we read a ratio of at most 1.25.",
    ),
    "table-2": (
        "Table 2",
        "The root mean square error of prediction on held-out rows, over {splits} splits. d, J and "
        "k are means of the cross-validated choices. Boston's target is LSTAT, not the price, and "
        "its column B encodes race, which is why scikit-learn withdrew it. 452 Airquality rows "
        "keep the missing-value code -200 in CO(GT). Yacht loses its first row.\n"
        "We follow the authors' scripts in using five folds and unit variance, where the text "
        "says ten folds and [-1, 1]. The quick profile has three folds and coarse grids instead. "
        "RefinedRCLS and MAVE have two folds, d ≤ 4 and at most 3,000 rows for their directions; "
        "in the quick profile, three splits, d = 2 or 3 and 1,000 rows.",
        AGREEMENT,
        "From paired splits, with simultaneous 95% intervals that are widened for their overlap. "
        "Twenty splits are too few for the stricter error budget of a verdict.",
    ),
    "kdr-tables": (
        "The KDR tables",
        "Errors are distances between projections, since ‖B̂ - B₀‖ depends on the basis. KDR has "
        "its defaults, SIR and SAVE their best J, and pHd works on residuals. Table 3 prints up "
        "to 1.83. The slides' own metric can reach 2, and ours only √2, so those cells cannot be "
        "compared. Its baselines are about √2 times ours.",
        AGREEMENT,
    ),
    "kdr-bank-notes": (
        "Swiss bank notes",
        "The slides plot two directions for each method, and no numbers. Data: Flury and Riedwyl.",
        "The reducer is refitted in each of ten folds.",
    ),
    "kdr-evaporation": (
        "Soil evaporation",
        "46 days, with X and Y scaled to deviation 5, c = 10 and ε = 0.1. The slides print no "
        "numbers. Data: Freund.",
    ),
}


def plan(names: list[str] | None, profile: str) -> Plan:
    """The work that the arguments ask for."""
    chosen = choose(names or ())
    methods = as_estimators(list(BUILT_IN))
    return Plan(
        lambda runner, _: reproduce(chosen, Look(runner, profile)), _describe, methods=methods
    )


def _describe(summary: Summary) -> Section:
    title, text, *notes = CAPTIONS[summary.id]
    return section(summary, title, text.format(**summary.facts), *notes)
