"""The catalogue. Each module defines its claims, in the order of the papers."""

from theory.claims import index_rates, perturbation, population_level, proxy, regression

CLAIMS = tuple(
    claim
    for module in (population_level, perturbation, index_rates, proxy, regression)
    for claim in module.CLAIMS
)
