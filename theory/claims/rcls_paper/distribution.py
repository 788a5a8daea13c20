"""The whole distribution of the error: its limit law, its tail, and how it depends on J."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import islice

import numpy as np
from scipy import stats

from rcls.subspace import Array
from simulations import Sample
from simulations.exact.limit_law import CHERNOFF, ChiSquareMixture, limit_laws
from simulations.exact.slices import slice_laws
from simulations.fitter import Fitter
from simulations.models import LINEAR, LINEAR_EDGES
from simulations.models.random import PartitionedModel, partitioned, quantile_edges
from simulations.summaries import mean
from theory.claim import Control
from theory.claims.tools.random_models import (
    ON_EDGES,
    Solved,
    endless_models,
    ready_models,
    solve,
    with_terms,
)
from theory.claims.tools.readings import LEFT_SIDES, left_sides
from theory.claims.tools.wording import THEOREM_6, THEOREM_7
from theory.evidence import Region, around, at_most
from theory.kit import All, At, LimitLaw, Ratio, Reading, TailBound, claim
from theory.kit.draws import Choice, Chosen
from theory.verdicts import Look

SMALLER_N, LARGER_N, N_FOR_J = 4000, 32000, 10000
GROSS = 0.7  # an error this large is 3.5 times the root mean square that the law allows, or more
N_SLICES = (2, 4, 8, 16, 32)
MATTERS = 3  # the error from J = 4 to 32 must fall so much, or one that ignores J could pass
FINE = 1.5  # times the usual nodes, for 32 slices
SLACK = {0.1: 0.05, 0.25: 0.08, 0.5: 0.08, 0.75: 0.08, 0.9: 0.05, 0.99: 0.03}  # at each quantile


def _error(method: Fitter, sample: Sample) -> dict[str, float]:
    """Its own, and that of one that answers at random on one draw in fifty."""
    rows, rng = method.fit_on_fixed_slices(sample).rows, np.random.default_rng(sample.seed)
    guess = rng.normal(size=rows.shape) if rng.random() < 0.02 else rows
    return {"error": sample.error(rows), "unreliable": sample.error(guess)}


@cache
def _solved_linear() -> Solved:
    return solve(partitioned(LINEAR, LINEAR_EDGES))


def _linear(look: Look) -> Choice:
    return Choice([_solved_linear().at(SMALLER_N * (4 if look.paper else 1), 1500)])


def _cases(look: Look) -> Choice:
    """The linear model, and for each d the first random models whose law applies in time."""
    points = list(_linear(look).points)
    for d, count, n, replicates in [
        (1, 3, SMALLER_N, 200),
        (2, 3, SMALLER_N, 200),
        (3, 1, LARGER_N, 120),
    ]:
        ready = ready_models(look, d, n)
        points += [one.at(n * (4 if look.paper else 1), replicates) for one in islice(ready, count)]
    return Choice(points)


def _true_law(at: At) -> ChiSquareMixture:
    return at.exact.laws.of["error"]


def _law_without_the_fit(at: At) -> ChiSquareMixture:
    """The law as it would be if the slopes explained nothing of Y within their slices."""
    slices = [
        replace(s, square_residual=s.square_residual + s.p * (s.z @ s.b) ** 2)
        for s in slice_laws(at.model, at.model.edges)
    ]
    return limit_laws(slices, at.model.dimension).of["error"]


def _follows(law: Callable[[At], ChiSquareMixture]) -> All:
    rank = Reading(
        _error, "error", "error's rank in its law", lambda e, at: law(at).cdf(at.n * e**2)
    )
    square = Reading(
        _error, "error", "squared error over its limit", lambda e, at: at.n * e**2 / law(at).mean
    )
    return All(
        [
            Ratio(
                rank, None, Chosen(_cases), SMALLER_N, Region(0.3, 0.7), theory=0.5, average=mean
            ),
            Ratio(
                square, None, Chosen(_linear), SMALLER_N, around(1, 0.15), theory=1, average=mean
            ),
            LimitLaw(rank, Chosen(_cases), SMALLER_N, stats.uniform(), SLACK),
        ]
    )


def _least_u(errors: Array, at: At) -> Array:
    """At which the bound admits each error."""
    return at.n * errors**2 / (CHERNOFF * _true_law(at).weights.sum()) - at.model.dimension


def _tail(name: str) -> All:
    error, u = Reading(_error, name, "an error"), Reading(_error, name, "a needed u", _least_u)
    return All(
        [
            TailBound(error, Chosen(_cases), SMALLER_N, lambda t: 0.006, [GROSS]),
            TailBound(u, Chosen(_cases), SMALLER_N, lambda u: np.exp(-u), [1, 2, 3, 4]),
        ]
    )


@dataclass(frozen=True, eq=False, repr=False)
class _AtEveryJ(PartitionedModel):
    finer: tuple[PartitionedModel, ...] = ()  # the same model, with each of `N_SLICES`


@cache
def _finer_and_finer(model: PartitionedModel) -> _AtEveryJ | None:
    """None unless J matters, and its law applies at every J. The finest is likeliest to fail."""
    finer: dict[int, Solved] = {}
    for J in reversed(N_SLICES):
        edges = quantile_edges(model, np.arange(1, J) / J)
        finer[J] = solve(replace(model, edges=edges), fineness=FINE)
        if finer[J].laws.applies_from["matrix"] > N_FOR_J:
            return None
    coarse, fine = (np.sqrt(finer[J].laws.of["off-index"].mean) for J in (4, 32))
    if coarse < MATTERS * fine:
        return None
    return _AtEveryJ(**vars(model), finer=tuple(finer[J].model for J in N_SLICES))


def _ready_at_every_j(look: Look) -> Choice:
    candidates = (_finer_and_finer(one.model) for one in endless_models(look) if one.model.d < 3)
    ready = islice(filter(None, candidates), 4)
    return Choice([At(one, exact=with_terms(one.finer, FINE, look.runner.jobs)) for one in ready])


def _along_j(most: int, method: Fitter, sample: Sample) -> dict[str, list[float]]:
    """Theorem 6 needs the population's edges. Theorem 7 takes `n_slices`, as a user would."""
    sides: dict[str, list[float]] = {"matrix": [], "off-index": []}
    for J, model in zip(N_SLICES, sample.model.finer, strict=True):
        on_edges = method.fit(sample, partition=model.edges)
        by_count = method.fit(sample, n_slices=min(J, most))
        sides["matrix"].append(left_sides(on_edges, model.matrix, sample)["matrix"])
        sides["off-index"].append(left_sides(by_count, model.matrix, sample)["off-index"])
    return sides


def _over_the_law(quantity: str, errors: Array, at: At) -> Array:
    return errors / np.sqrt([one.laws.of[quantity].quantile(0.5) / at.n for one in at.exact])


def _over_the_bound(quantity: str, errors: Array, at: At) -> Array:
    return errors / [one.terms.bound(quantity, at.n, 1) for one in at.exact]


def _in_j(most: int, replicates: int) -> All:
    parts = []
    ratio = partial(
        Ratio, rival=None, models=Chosen(_ready_at_every_j), n=N_FOR_J, replicates=replicates
    )
    ratio = partial(ratio, pooled=True, swept=("J", N_SLICES))
    for quantity in ("matrix", "off-index"):
        reading, name = (
            partial(Reading, partial(_along_j, most), quantity),
            LEFT_SIDES[quantity].label,
        )
        to_law = reading(f"{name} ÷ its limit law", partial(_over_the_law, quantity))
        to_bound = reading(f"{name} ÷ its bound", partial(_over_the_bound, quantity))
        parts.append(ratio(to_law, region=Region(0.6, 1 / 0.6), theory=1))
        parts.append(ratio(to_bound, region=at_most(1), largest=True))
    return All(parts)


_SPHERICAL = "(A1) to (A3), Gaussian noise, a Gaussian or ball design, and a fixed partition."
_DRAWS = (
    "Algorithm 1 on Y = X₁ + ε/2, and on the first random models with d = 1, 2 and 3 whose gap "
    "lets the law apply by N = 4,000 (32,000 for d = 3)."
)

CLAIMS = [
    claim(
        "rcls.limit-law",
        "On models with d = 1 to 3, the squared error follows its limit law",
        [
            r"N\,\|\hat P-P\|_F^2\ \rightarrow\ 2\sum_{k=1}^d w_k\,\chi^2_{D-d},"
            r"\qquad w=\mathrm{eig}"
            r"\left(M^{-1}\left(\sum_\ell\rho_\ell r_\ell b_\ell b_\ell^\top\right)M^{-1}\right)"
        ],
        _follows(_true_law),
        control=Control(
            "The law with Var(Y | slice) in place of the residual variance.",
            _follows(_law_without_the_fit),
        ),
        description=f"{_DRAWS} Each error's rank in its law must be uniform.",
        method=ON_EDGES,
        covers=["Corollary 8"],
        assumptions=f"{_SPHERICAL} r is the limit of n Var(b̂) outside the index space. This law "
        "is ours, and sharper than the paper.",
        unchecked="Models with a small gap, which reach the law at larger N; other designs.",
    ),
    claim(
        "rcls.rate.tail",
        "Upper quantiles stay below c√((D + u)/N), and gross failures are rare",
        [
            r"\mathbb{P}\left(\|\hat P-P\|_F>c\,\sqrt{(D+u)/N}\right)\leq e^{-u},"
            r"\qquad c^2=\dfrac{4}{1-e^{-2}}\sum_k w_k",
            r"\mathbb{P}(\|\hat P-P\|_F>0.7)\leq0.006",
        ],
        _tail("error"),
        control=Control("An RCLS that returns a random space on 2% of draws.", _tail("unreliable")),
        description=f"{_DRAWS} The draws are pooled, and u runs from 1 to 4.",
        method=ON_EDGES,
        covers=["Corollary 8", "(17)"],
        assumptions=f"{_SPHERICAL} Our constant is Chernoff's bound for the limit law.",
        unchecked="u above 4, and failures rarer than 0.6%.",
    ),
    claim(
        "rcls.rate.in-j",
        "For J = 2 to 32 the errors of Theorems 6 and 7 follow their limit laws",
        [THEOREM_6, THEOREM_7],
        _in_j(max(N_SLICES), 25),
        control=Control("An RCLS that ignores n_slices beyond 5.", _in_j(5, 8)),
        description="J = 2 to 32 slices of equal share, on the first four random models with d ≤ 2 "
        "whose laws apply by N = 10,000 at every J, and for Theorem 7 fall threefold from J = 4 "
        "to 32. Ratios are pooled over the models.",
        method=ON_EDGES,
        covers=["Theorem 6", "Theorem 7"],
        assumptions=f"{_SPHERICAL} C = 1.",
        unchecked="J above 32, the term log J, and models on which J hardly matters. With C = 1 "
        "the bounds are far above the errors, so it is the laws that test the estimator.",
    ),
]
