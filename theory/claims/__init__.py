"""The catalogue. A module defines its `CLAIMS`, and is named here, in the order of the report."""

from importlib import import_module

from theory.typesetting import trusted_formulas

_PAPER, _SLIDES, _OURS = "The RCLS paper", "The KDR slides", "This project's methods"
_MODULES = {
    "rcls_paper.population_level": (_PAPER, "Slopes in the population"),
    "rcls_paper.perturbation": (_PAPER, "Perturbation bounds"),
    "rcls_paper.index_rates": (_PAPER, "Rates of the index space"),
    "rcls_paper.distribution": (_PAPER, "The law of the error, and its constants"),
    "rcls_paper.constants": (_PAPER, "The law of the error, and its constants"),
    "rcls_paper.worst_case": (_PAPER, "The law of the error, and its constants"),
    "rcls_paper.proxy": (_PAPER, "The proxy for the error"),
    "rcls_paper.regression": (_PAPER, "Regression on the index"),
    "rcls_paper.regression_bounds": (_PAPER, "Regression on the index"),
    "rcls_paper.regression_tilts": (_PAPER, "Regression on the index"),
    "rcls_paper.baselines": (_PAPER, "The classical methods of Table 1"),
    "rcls_paper.concentration": (_PAPER, "Concentration"),
    "rcls_paper.approximation": (_PAPER, "Approximation"),
    "rcls_paper.errata": (_PAPER, "Errata, and their repairs"),
    "kdr_slides.operators": (_SLIDES, "The operators"),
    "kdr_slides.consistency": (_SLIDES, "Consistency"),
    "rivals": ("Later methods", "What each finds, and where it is blind"),
    "own.reference": (_OURS, "RCLS and FusedRCLS"),
    "own.fused": (_OURS, "RCLS and FusedRCLS"),
    "own.refined": (_OURS, "RefinedRCLS"),
    "own.sparse": (_OURS, "More columns than rows"),
    "own.inference": (_OURS, "Tests and intervals"),
}
with trusted_formulas():
    _claims = {name: import_module(f"{__name__}.{name}").CLAIMS for name in _MODULES}
CLAIMS = tuple(claim for claims in _claims.values() for claim in claims)
# The source and the section of each claim, by id.
PLACES = {claim.id: _MODULES[name] for name, claims in _claims.items() for claim in claims}
