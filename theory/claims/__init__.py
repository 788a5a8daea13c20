"""The catalogue. A module defines its `CLAIMS`, and is named here, in the order of the report."""

from importlib import import_module

from theory.typesetting import trusted_formulas

_MODULES = (
    "rcls_paper.population_level",
    "rcls_paper.perturbation",
    "rcls_paper.index_rates",
    "rcls_paper.distribution",
    "rcls_paper.constants",
    "rcls_paper.proxy",
    "rcls_paper.regression",
    "rcls_paper.regression_bounds",
    "rcls_paper.baselines",
    "rcls_paper.concentration",
    "rcls_paper.approximation",
    "rcls_paper.errata",
    "kdr_slides.operators",
    "kdr_slides.consistency",
    "rivals",
    "own.reference",
    "own.fused",
    "own.refined",
    "own.inference",
)
with trusted_formulas():
    _loaded = [import_module(f"{__name__}.{name}") for name in _MODULES]
CLAIMS = tuple(claim for module in _loaded for claim in module.CLAIMS)
