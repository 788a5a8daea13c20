"""The whole distribution of the error: its limit law, its tail, and how it depends on J."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import islice

import numpy as np

from rcls.subspace import Array
from simulations import Sample
from simulations.exact.limit_law import ChiSquareMixture, limit_laws
from simulations.exact.slices import slice_laws
from simulations.models import LINEAR, LINEAR_EDGES
from simulations.models.random import PartitionedModel, partitioned, quantile_edges
from simulations.summaries import geometric_mean, least, mean, proportion
from theory.claim import Claim, Control
from theory.claims.tools.random_models import Solved, algorithm_1, endless_models, left_sides, solve
from theory.claims.tools.wording import SOURCES, THEOREM_6, THEOREM_7
from theory.evidence import (
    Curve,
    Evidence,
    Finding,
    Plot,
    Region,
    around,
    at_most,
    error_curve,
    level_guide,
    scatter,
)
from theory.verdicts import Look

LARGEST_N = 32000
GROSS = 0.7  # an error this large is 3.5 times the root mean square that the law allows, or more
N_SLICES = (2, 4, 8, 16, 32)


def _error(sample: Sample) -> dict[str, float]:
    """That of Algorithm 1, and of one that answers at random on one draw in fifty."""
    rows, rng = algorithm_1(sample).components_, np.random.default_rng(sample.seed)
    guess = rng.normal(size=rows.shape) if rng.random() < 0.02 else rows
    return {"error": sample.error(rows), "unreliable": sample.error(guess)}


def _cases(look: Look) -> Iterator[tuple[Solved, int, int]]:
    """Models, sizes and replicates: the linear model, and for each d the first that can be run."""
    yield solve(partitioned(LINEAR, LINEAR_EDGES)), 4000, 1500
    for d, count in [(1, 3), (2, 3), (3, 1)]:
        candidates = (one for one in endless_models(look) if one.model.d == d)
        limit = LARGEST_N if d == 3 else LARGEST_N // 8
        for one in islice((c for c in candidates if c.laws.applies_from["error"] <= limit), count):
            yield one, limit, 200 if d < 3 else 250


def _errors(quantity: str, look: Look) -> Iterator[tuple[Solved, int, Array]]:
    for one, n, replicates in _cases(look):
        n *= 4 if look.paper else 1
        results = look.simulate("limit-law", [one.model], [n], replicates, {"algorithm-1": _error})
        yield one, n, results.values(quantity)[:, 0]


def _law_without_the_fit(one: Solved) -> ChiSquareMixture:
    """The law as it would be if the slopes explained nothing of Y within their slices."""
    slices = [
        replace(s, square_residual=s.square_residual + s.p * (s.z @ s.b) ** 2)
        for s in slice_laws(one.model, one.model.edges)
    ]
    return limit_laws(slices, one.model.dimension).of["error"]


def _limit_law(is_control: bool, look: Look) -> Evidence:
    findings, curves, ranks, levels = [], [], [], np.linspace(0.02, 0.98, 25)
    for one, n, errors in _errors("error", look):
        law = _law_without_the_fit(one) if is_control else one.laws.of["error"]
        ranks.append(law.cdf(n * errors**2))
        label, where = f"{one.model.label} (d = {one.model.d})", one.where | {"N": n}
        findings.append(
            Finding(
                f"the error's mean rank in its limit law on {label}",
                mean(ranks[-1]),
                Region(0.3, 0.7),
                0.5,
                where,
            )
        )
        curves.append(
            scatter(
                label,
                law.quantile(levels) / law.mean,
                np.quantile(n * errors**2, levels) / law.mean,
            )
        )
        if one.model.label == LINEAR.label:
            ratio = mean(n * errors**2 / law.mean)
            findings.append(
                Finding(
                    f"the ratio of the mean square error to its limit on {label}",
                    ratio,
                    around(1, 0.15),
                    1,
                    where,
                )
            )
    for level, slack in [
        (0.1, 0.05),
        (0.25, 0.08),
        (0.5, 0.08),
        (0.75, 0.08),
        (0.9, 0.05),
        (0.99, 0.03),
    ]:
        below, region = proportion(np.hstack(ranks) <= level), Region(level - slack, level + slack)
        findings.append(
            Finding(
                f"the share of all errors below their law's {level:.0%} point", below, region, level
            )
        )
    equal = Curve("equal", [0.1, 4], [0.1, 4], role="theory")
    plot = Plot(
        "quantile of the law ÷ its mean", "simulated quantile ÷ that mean", [*curves, equal]
    )
    return Evidence(findings, [plot])


def _tail(quantity: str, look: Look) -> Evidence:
    errors, scaled = [], []
    for one, n, values in _errors(quantity, look):
        D, law = one.model.dimension, one.laws.of["error"]
        errors.append(values)
        scaled.append(n * values**2 / (2 * law.weights.sum()) - D)  # above u with chance ≤ e^(-u)
    excess, grid = np.hstack(scaled), [1, 2, 3, 4]
    shares = [proportion(excess > u) for u in grid]
    findings = [
        Finding(
            f"the share of fits above the bound for u = {u}",
            share,
            at_most(np.exp(-u)),
            where={"u": u},
        )
        for u, share in zip(grid, shares, strict=True)
    ]
    gross = Finding(
        "the share of gross failures", proportion(np.hstack(errors) > GROSS), at_most(0.006), 0
    )
    limit = Curve("exp(-u)", grid, np.exp(-np.array(grid)).tolist(), role="theory")
    seen = Curve("simulated", grid, [max(share.value, 1 / len(excess)) for share in shares])
    plot = Plot("$u$", "share above the bound, or one fit", [seen, limit], log="y")
    return Evidence([gross, *findings], [plot], note=f"{len(excess):,} fits in all.")


@cache
def _finer_and_finer(model: PartitionedModel) -> list[Solved]:
    partitions = (quantile_edges(model, np.arange(1, J) / J) for J in N_SLICES)
    return [solve(replace(model, edges=edges), fineness=1.5) for edges in partitions]


def _along_j(truths: dict[str, list[Solved]], most: int, sample: Sample) -> dict[str, list[float]]:
    """Theorem 6 needs the population's edges. Theorem 7 takes `n_slices`, as a user would."""
    sides: dict[str, list[float]] = {"matrix": [], "off-index": []}
    for J, one in zip(N_SLICES, truths[sample.model.label], strict=True):
        on_edges = algorithm_1(sample, partition=one.model.edges)
        by_count = algorithm_1(sample, partition="quantile", n_slices=min(J, most))
        sides["matrix"].append(left_sides(on_edges, one.M, sample)["matrix"])
        sides["off-index"].append(left_sides(by_count, one.M, sample)["off-index"])
    return sides


def _in_j(most: int, look: Look) -> Evidence:
    n, findings, curves = 10000, [], []
    candidates = (one.model for one in endless_models(look) if one.model.d < 3)
    ready = (
        m
        for m in candidates
        if max(s.laws.applies_from["matrix"] for s in _finer_and_finer(m)) <= n
    )
    models = list(islice(ready, 4))
    truths = {model.label: _finer_and_finer(model) for model in models}
    method = {f"at most {most} slices": partial(_along_j, truths, most)}
    results = look.simulate("rate-in-j", models, [n], 25, method)
    for quantity in ("matrix", "off-index"):
        errors = np.array([results.values(quantity, model=model)[:, 0] for model in models])
        laws = np.array(
            [[s.laws.of[quantity].quantile(0.5) / n for s in row] for row in truths.values()]
        )
        bounds = np.array([[s.terms.bound(quantity, n, 1) for s in row] for row in truths.values()])
        to_law, to_bound = (np.vstack(errors / x[:, None]) for x in (np.sqrt(laws), bounds))
        for J, column in zip(N_SLICES, to_law.T, strict=True):
            label = f"the ratio of {SOURCES[quantity]}'s error to its exact law at J = {J}"
            findings.append(
                Finding(label, geometric_mean(column), Region(0.6, 1 / 0.6), 1, {"J": J})
            )
        largest = least(map(geometric_mean, to_bound.T), len(N_SLICES))
        label = f"the largest ratio of error to bound in {SOURCES[quantity]}"
        findings.append(Finding(label, largest, at_most(1)))
        curves += [
            error_curve(SOURCES[quantity], N_SLICES, ratios) for ratios in (to_law, to_bound)
        ]
    plots = [
        Plot("$J$", "error ÷ exact law", [*curves[::2], level_guide("law", N_SLICES, 1)]),
        Plot("$J$", "error ÷ bound with C = 1", curves[1::2]),
    ]
    return Evidence(
        findings,
        plots,
        note="Models: " + ", ".join(m.label for m in models) + ".",
    )


_SPHERICAL = "(A1) to (A3), Gaussian noise, a Gaussian or ball design, and a fixed partition."
_DRAWS = (
    "Algorithm 1 on Y = X₁ + ε/2, and on the first random models with d = 1, 2 and 3 whose gap "
    "lets the law apply by N = 4,000 (32,000 for d = 3)."
)

CLAIMS = [
    Claim(
        id="rcls.limit-law",
        title="The squared error has a known limit law, for any d",
        covers=["Corollary 8"],
        statement=[
            r"N\,\|\hat P-P\|_F^2\ \rightarrow\ 2\sum_{k=1}^d w_k\,\chi^2_{D-d},"
            r"\qquad w=\mathrm{eig}"
            r"\left(M^{-1}\left(\sum_\ell\rho_\ell r_\ell b_\ell b_\ell^\top\right)M^{-1}\right)"
        ],
        assumptions=f"{_SPHERICAL} r is the limit of n Var(b̂) outside the index space. This law "
        "is ours, and sharper than the paper.",
        experiment=f"{_DRAWS} Each error's rank in its law must be uniform.",
        run=partial(_limit_law, False),
        control=Control(
            "The law with Var(Y | slice) in place of the residual variance.",
            partial(_limit_law, True),
        ),
        unchecked="Models with a small gap, which reach the law at larger N; other designs.",
    ),
    Claim(
        id="rcls.rate.tail",
        title="Upper quantiles grow at most as √(D + u), and gross failures are absent",
        covers=["Corollary 8", "(17)"],
        statement=[
            r"\mathbb{P}\left(\|\hat P-P\|_F>c\,\sqrt{(D+u)/N}\right)\leq e^{-u},"
            r"\qquad c^2=4\sum_k w_k",
            r"\mathbb{P}(\|\hat P-P\|_F>0.7)\leq0.006",
        ],
        assumptions=f"{_SPHERICAL} The constant is from the limit law, and far below that of (17).",
        experiment=f"{_DRAWS} The draws are pooled, and u runs from 1 to 4.",
        run=partial(_tail, "error"),
        control=Control(
            "An RCLS that returns a random space on 2% of draws.", partial(_tail, "unreliable")
        ),
        unchecked="u above 4, and failures rarer than 0.6%.",
    ),
    Claim(
        id="rcls.rate.in-j",
        title="Theorems 6 and 7 hold at every J, where the errors follow their exact laws",
        covers=["Theorem 6", "Theorem 7"],
        statement=[THEOREM_6, THEOREM_7],
        assumptions=f"{_SPHERICAL} C = 1.",
        experiment="J = 2 to 32 slices of equal share, on the first four random models with d ≤ 2 "
        "whose laws apply by N = 10,000 at every J. Ratios are pooled over the models.",
        run=partial(_in_j, max(N_SLICES)),
        control=Control("An RCLS that ignores n_slices beyond 5.", partial(_in_j, 5)),
        unchecked="J above 32. The term log J is too small to be seen.",
    ),
]
