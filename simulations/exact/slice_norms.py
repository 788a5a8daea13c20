"""The ψ₂ norms of X and Y on a slice, for Gaussian noise and a link that is bounded on X.

A point of probability exp(-1000) can decide such a norm. So no point is left out, and all weights
are logarithms.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import log_ndtr

from rcls.subspace import Array
from simulations.exact.slices import SliceLaw, index_grid
from simulations.exact.subgaussian import binned, psi2_of_logs
from simulations.models.designs import Gaussian
from simulations.models.model import Model

Atoms = tuple[Array, Array]  # values, and the logarithms of their weights


@dataclass(frozen=True)
class SliceNorms:
    """What the slices of one model share."""

    model: Model
    index: Atoms
    link: Array  # at each point of `index`
    means: Atoms  # the law of the link
    rest: Atoms  # that of a coordinate outside the index, over its deviation given the index

    @classmethod
    def of(cls, model: Model, fineness: float) -> "SliceNorms":
        """On the grid of `slice_laws`."""
        z, weights, _ = index_grid(model, fineness)
        link, log_weights = model.link(z), np.log(weights)
        t, p, _ = replace(model.design, dimension=model.dimension - model.d).index_rule(1, 48)
        rest = t[:, 0] / np.sqrt(p @ t[:, 0] ** 2), np.log(p)
        return cls(model, (z, log_weights), link, binned(link, log_weights), rest)

    def of_index(self, s: SliceLaw, vectors: Array) -> list[float]:
        """The norm of v·(z - Ez) for each column v."""
        z, log_weights = self.index
        log_weights = log_weights + self._log_chance(s, self.link)
        t, log_tail = self.model.design.tail_rule()
        norms = []
        for v in vectors.T:
            near, log_near = binned(z @ v, log_weights)
            # So far out the link has levelled off, and the line along v stands for all the rest.
            line = np.outer(t, v / np.linalg.norm(v))
            log_far = log_tail + self._log_chance(s, self.model.link(line))
            norms.append(psi2_of_logs(np.r_[near, line @ v] - s.mean @ v, np.r_[log_near, log_far]))
        return norms

    def off_index(self, s: SliceLaw) -> float:
        """Given z, a coordinate outside the index is its deviation times a standard variable."""
        seen = s.p > 0
        deviations, log_p = binned(np.sqrt(s.off_variance[seen]), np.log(s.p[seen]), bins=16)
        t, log_weights = self.rest
        return psi2_of_logs(
            np.outer(deviations, t).ravel(), np.add.outer(log_p, log_weights).ravel()
        )

    def of_response(self, s: SliceLaw) -> float:
        """The norm of Y - EY."""
        (means, log_shares), sigma = self.means, self.model.sigma
        t = Gaussian(1).tail_rule()[0]
        below, above = means[0] + sigma * t[t < 0], means[-1] + sigma * t[t > 0]
        low, high = max(s.low, below.max()), min(s.high, above.min())
        bulk = np.linspace(low, high, 65 + int(2 * (high - low) / sigma))
        ends = np.unique(np.r_[below, bulk, above].clip(s.low, s.high))
        y = (ends[1:] + ends[:-1]) / 2
        logs = log_shares - ((y[:, None] - means) / sigma) ** 2 / 2
        largest = logs.max(axis=1)  # scipy's logsumexp is five times slower
        log_density = largest + np.log(np.exp(logs - largest[:, None]).sum(axis=1))
        log_p = log_density + np.log(np.diff(ends))
        return psi2_of_logs(y - np.average(y, weights=np.exp(log_p)), log_p)

    def _log_chance(self, s: SliceLaw, link: Array) -> Array:
        """That Y falls in the slice. It is taken in the lower tail, which keeps its digits."""
        a, b = ((edge - link) / self.model.sigma for edge in (s.low, s.high))
        lower, upper = log_ndtr(np.minimum(a, -b)), log_ndtr(np.minimum(b, -a))
        return upper + np.log1p(-np.exp(lower - upper))
