"""The catalogue. Each module defines its claims."""

from theory.claims import (
    approximation,
    baselines,
    concentration,
    errata,
    index_rates,
    perturbation,
    population_level,
    proxy,
    regression,
)

_CORE = (population_level, perturbation, index_rates, proxy, regression)
_REST = (baselines, concentration, approximation, errata)
CLAIMS = tuple(claim for module in (*_CORE, *_REST) for claim in module.CLAIMS)
