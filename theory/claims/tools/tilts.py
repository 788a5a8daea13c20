"""Index spaces tilted by a known δ, with links of known smoothness."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.linalg import norm

from rcls.subspace import Array
from simulations.models.designs import random_rotation


def tilted(delta: float, d: int, dimension: int) -> Array:
    """Rows at spectral distance `delta` from [e₁ … e_d]."""
    A = np.eye(d, dimension)
    A[0, [0, d]] = np.sqrt(1 - delta**2), delta
    return A


@dataclass(frozen=True)
class Tilt:
    """A link g(z) = h(w·z) of known smoothness, on an index space tilted by δ, and points x.

    h is |t|^s for s ≤ 1, and sin(ωt) for s = 2; ω = 0 stands for h(t) = t. ‖w‖ = 1.
    """

    s: float
    omega: float
    w: Array
    delta: float
    x: Array

    @property
    def d(self) -> int:
        return len(self.w)

    @property
    def A_hat(self) -> Array:
        """The rows of Â."""
        return tilted(self.delta, self.d, self.d + 1)

    def g(self, z: Array) -> Array:
        t = z @ self.w
        return np.abs(t) ** self.s if self.s <= 1 else np.sin(self.omega * t) if self.omega else t

    def f(self, x: Array) -> Array:
        return self.g(x[:, : self.d])

    def g_star(self, z: Array) -> Array:
        """g((ÂᵀA)⁻¹z), as in Lemma 26."""
        return self.g(z / self.A_hat.diagonal())

    def taylor(self, level: int) -> Array:
        """The function h of Proposition 27 at x: g* expanded about the centre of each cube."""
        z = self.x @ self.A_hat.T
        centre = (np.floor(z * 2**level) + 0.5) / 2**level
        if self.s <= 1:
            return self.g_star(centre)
        w = self.w / self.A_hat.diagonal()
        derivative = self.omega * np.cos(self.omega * centre @ w) if self.omega else 1
        return self.g_star(centre) + derivative * ((z - centre) @ w)

    @property
    def L_star(self) -> float:
        """L d^(s₁/2) (1 - δ²)^(-s/2), with the least L of Definition 10."""
        L = 1 if self.s <= 1 else self.omega**2 * np.abs(self.w).max() * np.sqrt(self.d)
        return L * (1 - self.delta**2) ** (-self.s / 2)

    def cube_term(self, level: float) -> float:
        """The first term of (30)."""
        s1 = int(self.s > 1)
        return self.L_star * self.d ** (s1 + (self.s - s1) / 2) * 2 ** (-self.s * (level + 1))

    def tilt_term(self, radius: float, printed: bool) -> float:
        """The cost of the tilt at ‖x‖ = radius. The two forms agree for s ≤ 1."""
        if printed or self.s <= 1:
            return self.L_star * (radius * self.delta) ** min(self.s, 1)
        return (self.omega or 1) * radius * self.delta / np.sqrt(1 - self.delta**2)

    @property
    def radius(self) -> float:
        return float(norm(self.x, axis=1).max())


def random_tilt(rng: Any) -> Tilt:
    """A link that is rough or smooth, in one to three dimensions, with a few points."""
    d = rng.integers(1, 4)
    s = 2.0 if rng.integers(0, 2) else rng.uniform(0.1, 1)
    x = rng.normal(size=(rng.integers(1, 6), d + 1))
    return Tilt(
        s, 10 ** rng.uniform(-2, 1), random_rotation(rng, d)[0], 10 ** rng.uniform(-3, -0.1), x
    )


ROOT_AT_E2 = Tilt(0.5, 0, np.ones(1), 0.1, np.array([[0.0, 1]]))
