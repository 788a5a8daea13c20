"""The constants of Theorems 6 and 7 and of (17) on the worst law: a search, and a ceiling."""

from functools import cache, partial

import numpy as np
from numpy.linalg import eigh, norm

from rcls.reference import candidate_matrix
from rcls.subspace import Array
from simulations import Sample
from simulations.exact.ceilings import LARGEST_U, ceiling
from simulations.exact.worst_case import BLUR, STRETCH, SolvedCells, worst_law
from simulations.study import generator
from simulations.summaries import Estimate, proportion, root_mean_square
from theory.claim import Control
from theory.claims.tools.wording import BOUND_17, NAMES, THEOREM_6, THEOREM_7
from theory.evidence import (
    Curve,
    Evidence,
    Finding,
    Plot,
    Table,
    around,
    at_least,
    at_most,
    combine,
    level_guide,
    scatter,
)
from theory.kit import All, At, claim
from theory.kit.draws import draws
from theory.verdicts import Look

LEVELS = np.linspace(0.5, LARGEST_U, 10)  # of u
SIZES = {"one-slice": 2000, "two-slices": 5000}
REPLICATES = 1200
SHORT = 0.75  # with this part of its constant, a bound must be seen to fail


@cache
def _search(quantity: str, seed: int) -> SolvedCells:
    return worst_law(quantity, generator(seed, f"worst law for {quantity}"))


def _worst(quantity: str, look: Look) -> SolvedCells:
    """On one slice, the constant of (17) is √2 times that of Theorem 7. So they share a law."""
    return _search("matrix" if quantity == "matrix" else "error", look.runner.seed)


def _intervals(look: Look) -> Evidence:
    findings, rows = [], []
    for quantity, name in NAMES.items():
        worst = _worst(quantity, look)
        row: list[str | float] = [name]
        for scope, found, proved in [
            (f"u ≤ {LARGEST_U}", worst.constant(quantity, LEVELS).max(), ceiling(quantity, False)),
            ("all u", worst.far_constant(quantity), ceiling(quantity, True)),
        ]:
            label = f"the largest constant found for {name}, over {scope}"
            findings.append(Finding(label, Estimate(float(found)), at_most(proved)))
            row += [np.floor(100 * found) / 100, np.ceil(100 * proved) / 100]
        rows.append(row)
    ends = [f"{end}, {u}" for u in (f"u ≤ {LARGEST_U}", "all u") for end in ("found", "ceiling")]
    note = (
        "Limits as N → ∞, rounded outwards. In the paper's notation, the C of Theorems 6 and 7 is "
        "at least the square of the constant found."
    )
    table = Table("The least constant that serves every law", ["bound", *ends], rows, note)
    return Evidence(findings, tables=[table, _laws(look)])


def _laws(look: Look) -> Table:
    rows = []
    for quantity, name in [("matrix", "Theorem 6"), ("error", "Theorem 7 and (17)")]:
        law = _worst(quantity, look).law
        slices = (1 + np.digitize(law.y, law.edges)).tolist()
        rows += [[name, *cell] for cell in zip(slices, law.p, law.z, law.s, law.y, strict=True)]
    note = (
        f"In a cell X₁ = z + εU, X₂ = ±{STRETCH}s(1 + εU′) and Y = y + ε²U. Here ε = {BLUR}, the "
        "sign is fair, and U and U′ are uniform on [−1, 1]."
    )
    return Table("The worst laws found", ["for", "slice", "probability", "z", "s", "y"], rows, note)


def _matrix(sample: Sample) -> Array:
    return candidate_matrix(sample.X, sample.y, sample.model.edges).ravel()


def _errors(quantity: str, worst: SolvedCells, look: Look) -> Array:
    """√N times the error of Algorithm 1 on each draw. The index is X₁, so M = diag(γ, 0)."""
    n = SIZES[worst.law.name]
    (entries,) = draws(look, _matrix, [At(worst.law, n, REPLICATES)])
    M_hat = entries.reshape(-1, 2, 2)
    errors = {
        "matrix": norm(M_hat - np.diag([worst.terms.gamma, 0]), axis=(1, 2)),
        "off-index": norm(M_hat[:, :, 1], axis=1),
        "error": np.sqrt(2) * np.abs(eigh(M_hat).eigenvectors[:, 1, -1]),
    }
    return np.sqrt(n) * errors[quantity]


def _confirmed(quantity: str, overstated: float, look: Look) -> Evidence:
    """The errors have the size that the constant rests on, and a smaller constant fails."""
    worst, name = _worst(quantity, look), NAMES[quantity]
    errors = _errors(quantity, worst, look)
    bounds = np.array([worst.terms.bound(quantity, 1, u) for u in LEVELS])
    constants = overstated * worst.constant(quantity, LEVELS)
    size = overstated * np.sqrt(worst.limits[quantity].mean)
    where = {"model": worst.law.label, "N": SIZES[worst.law.name]}
    findings = [
        Finding(
            f"the root mean square error in {name}, over that of its limit law",
            root_mean_square(errors / size),
            around(1, 0.2),
            1,
            where,
        ),
        Finding(
            f"the share of draws that break {name} at u = {LARGEST_U}, with {SHORT} of its C",
            proportion(errors > SHORT * constants[-1] * bounds[-1]),
            at_least(np.exp(-LARGEST_U)),
            where=where,
        ),
    ]
    curves = [
        Curve("worst law found, in the limit", LEVELS.tolist(), constants.tolist()),
        scatter("the same, simulated", LEVELS, np.quantile(errors, 1 - np.exp(-LEVELS)) / bounds),
        level_guide("ceiling", LEVELS.tolist(), ceiling(quantity, False)),
    ]
    return Evidence(findings, [Plot("$u$", "least constant", curves, "", name)])


def _simulated(overstated: float, look: Look) -> Evidence:
    return combine(*(_confirmed(quantity, overstated, look) for quantity in NAMES))


CLAIMS = [
    claim(
        "rcls.constant.worst-case",
        "As N → ∞, the worst case of each constant lies between a law found and a proved ceiling",
        [THEOREM_6, THEOREM_7, BOUND_17],
        All([_intervals, partial(_simulated, 1)]),
        control=Control(
            "The same laws and draws, with the constants and limit laws overstated by a half.",
            partial(_simulated, 1.5),
        ),
        description="A search over symmetric laws of four blurred atoms, with d = 1 and D = 2, "
        "for the largest constant of each bound. For Theorem 6 they form a thin slice beside a "
        "flat one. Algorithm 1 is then run on the laws found, at N = 2,000, or 5,000 with two "
        "slices. Its root mean square error must be within a fifth of the limit law's, and each "
        f"bound must fail at u = {LARGEST_U} with {SHORT} of the constant found.",
        covers=["Theorem 6", "Theorem 7", "(17)"],
        assumptions="(A1) to (A3), disjoint slices with invertible covariances, and N → ∞ with "
        "the law and the partition fixed. C multiplies the right side.",
        unchecked="The ceilings are proved in the manual, and here only compared with the laws "
        f"found. A wider search may find a worse law. No u beyond {LARGEST_U} is simulated. The "
        "paper's C also governs the condition on N, for which the ceilings give no value.",
    )
]
