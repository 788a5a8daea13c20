"""Steps for a basis that would smooth over a jump of y."""

from dataclasses import replace

import numpy as np

from rcls.forward.search import search_cost
from rcls.forward.smoother import LINEAR, DesignMatrix, Ridge
from rcls.subspace import Array, leading

MOST_JUMPS = 8  # a staircase of more is near to a smooth curve
NEW = 0.01  # of one row. A step that adds less to the basis is already in it.


def with_jumps(design: DesignMatrix, y: Array, columns: Array) -> tuple[DesignMatrix, Array]:
    """Add the best step along the steepest direction of y's smooth, while that pays.

    Also gives a mask of the rows that the smooth cannot place on one side of a step, if one of
    the `columns` takes that step too. Such a column would tell their side better than z does.
    """
    n, ridge = len(y), Ridge(design.features)
    smooth, (choice,) = ridge.fit(y[:, None])
    G = smooth.gradients(design)[:, 0]
    t = design.z @ leading(G.T @ G, 1)[:, 0]
    order = np.argsort(t)
    is_gap = np.diff(t[order], append=t.max()) > 0
    Q, values = ridge.root_of_hat(choice)[order], np.c_[y, columns][order]

    steps, rows, is_doubtful = [], np.arange(n), np.zeros(n, bool)
    for _ in range(MOST_JUMPS):
        # For every step s at once, with H = QQᵀ: sᵀ(I - H)s, and the fall in the sum of squares.
        sizes = rows + 1 - np.sum(Q.cumsum(axis=0) ** 2, axis=1)
        residuals = values - Q @ (Q.T @ values)
        falls = (is_gap * (sizes > NEW) / sizes.clip(NEW))[:, None] * residuals.cumsum(axis=0) ** 2
        last, noise = falls[:, 0].argmax(), np.mean(residuals**2, axis=0)
        if falls[last, 0] <= 2 * search_cost(n, 0) * noise[0]:
            break
        if np.any(falls[last, 1:] > np.log(n) * noise[1:]):  # Schwarz's cost, at a known place
            is_doubtful[order] |= np.abs(rows - last) < n / ridge.freedom[choice]
        step = rows <= last
        Q = np.c_[Q, (step - Q @ (step @ Q)) / np.sqrt(sizes[last])]
        steps.append(LINEAR * (t <= t[order[last]]))
    if steps:
        design = replace(design, features=np.column_stack([design.features, *steps]))
    return design, is_doubtful
