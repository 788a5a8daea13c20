"""The fast RCLS equals `rcls.reference`, so claims about Algorithm 1 may run either."""

from functools import partial
from typing import Any

import numpy as np

from rcls import RCLS, reference, subspace_distance
from simulations import draw_sample
from simulations.models.random import random_model
from theory.claim import Claim, Control
from theory.evidence import Evidence
from theory.inequality import identity
from theory.verdicts import Look


def _equal(whiten: bool, look: Look) -> Evidence:
    rng = look.rng("sizes and partitions")
    gaps: list[Any] = []
    for model in (random_model(i, look.runner.seed).correlated() for i in range(12)):
        sample = draw_sample(model, int(rng.integers(1000, 3000)), 0, look.runner.seed)
        X, y, d, J = sample.X, sample.y, model.d, int(rng.integers(6, 16))
        edges = np.quantile(y, np.sort(rng.uniform(0.1, 0.9, J)))
        partitions: list[tuple[Any, Any]] = [("uniform", J), (edges, edges)]
        for partition, level_sets in partitions:
            fit = RCLS(d, J, partition, min_slice_size=0, whiten=whiten).fit(X, y)
            M = reference.candidate_matrix(X, y, level_sets)
            in_matrix = np.linalg.norm(fit.candidate_matrix_ - M) / np.linalg.norm(M)
            in_space = subspace_distance(
                fit.components_, reference.algorithm_1(X, y, d, level_sets).T
            )
            gaps.append(
                [in_matrix, in_space, fit.proxy_ / reference.proxy(X, y, d, level_sets) - 1]
            )
    worst = zip(["M̂", "the space", "the proxy"], np.abs(gaps).max(axis=0), strict=True)
    return Evidence([identity(f"the largest gap in {name}", gap, 1e-4) for name, gap in worst])


CLAIMS = [
    Claim(
        id="rcls.algorithm-1",
        title="The fast estimator without its safeguards is Algorithm 1",
        covers=["Algorithm 1", "(6)", "(19)"],
        statement=[r"\hat M_J=\sum_\ell\hat\rho_\ell\,\hat b_\ell\hat b_\ell^\top"],
        assumptions="A slice of about D rows is nearly singular, and magnifies the rounding.",
        experiment="RCLS against rcls.reference on twelve random models with correlated, shifted "
        "columns, with seeded sizes, uniform slices and random edges.",
        run=partial(_equal, False),
        control=Control("RCLS whitens X first.", partial(_equal, True)),
        unchecked="Tied responses; uneven units.",
    )
]
