"""The catalogue. Each module defines its claims."""

from theory.claims import (
    approximation,
    baselines,
    concentration,
    errata,
    fused,
    index_rates,
    kdr_consistency,
    kdr_operators,
    perturbation,
    population_level,
    proxy,
    regression,
)

_CORE = (population_level, perturbation, index_rates, proxy, regression)
_REST = (baselines, concentration, approximation, errata, kdr_operators, kdr_consistency, fused)
CLAIMS = tuple(claim for module in (*_CORE, *_REST) for claim in module.CLAIMS)
