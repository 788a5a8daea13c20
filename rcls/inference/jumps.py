"""Steps for a basis that would smooth over a jump of y."""

from dataclasses import replace

import numpy as np

from rcls.forward.search import search_cost
from rcls.forward.smoother import LINEAR, DesignMatrix, Ridge
from rcls.subspace import Array, leading

MOST_JUMPS = 8  # a staircase of more is near to a smooth curve
NEW = 0.01  # of one row. A step that adds less to the basis is already in it.


def with_jumps(design: DesignMatrix, y: Array) -> DesignMatrix:
    """Add the best step along the steepest direction of y's smooth, while that pays."""
    n, ridge = len(y), Ridge(design.features)
    smooth, (choice,) = ridge.fit(y[:, None])
    G = smooth.gradients(design)[:, 0]
    t = design.z @ leading(G.T @ G, 1)[:, 0]
    order = np.argsort(t)
    is_gap = np.diff(t[order], append=t.max()) > 0
    Q, y = ridge.root_of_hat(choice)[order], y[order]

    steps, rows = [], np.arange(n)
    for _ in range(MOST_JUMPS):
        # For every step s at once, with H = QQᵀ: sᵀ(I - H)s, and the fall in the sum of squares.
        sizes = rows + 1 - np.sum(Q.cumsum(axis=0) ** 2, axis=1)
        residuals = y - Q @ (y @ Q)
        falls = is_gap * (sizes > NEW) * residuals.cumsum() ** 2 / sizes.clip(NEW)
        last = falls.argmax()
        if falls[last] <= 2 * search_cost(n, 0) * np.mean(residuals**2):
            break
        step = rows <= last
        Q = np.c_[Q, (step - Q @ (step @ Q)) / np.sqrt(sizes[last])]
        steps.append(LINEAR * (t <= t[order[last]]))
    return replace(design, features=np.column_stack([design.features, *steps])) if steps else design
