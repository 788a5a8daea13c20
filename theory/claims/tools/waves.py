"""Links of known smoothness, and the error that a tilt forces on every regressor of them."""

from dataclasses import dataclass

import numpy as np

from rcls.subspace import Array


@dataclass(frozen=True)
class Waves:
    """A link of smoothness s with |g| ≤ 1: Σ 2^(-js) cos(2ʲz), scaled, or sin z from s = 1 on."""

    s: float
    terms: int = 14

    def __str__(self) -> str:
        if self.s >= 1:
            return "sin z₁"
        return f"{self.weights[0]:.3f} Σ(j from 0 to {self.terms - 1}) 2^(−{self.s:g}j) cos(2ʲz₁)"

    @property
    def frequencies(self) -> Array:
        return 2.0 ** np.arange(self.terms if self.s < 1 else 1)

    @property
    def weights(self) -> Array:
        sizes = self.frequencies**-self.s
        return sizes / sizes.sum()

    def __call__(self, z: Array) -> Array:
        """The mean of the link of z₁ and the sines of the other columns, so that each counts."""
        # Single precision is ten times faster, and a power of 2 multiplies it without rounding.
        phases = np.outer(z[:, 0].astype(np.float32), self.frequencies.astype(np.float32))
        first = (np.cos if self.s < 1 else np.sin)(phases) @ self.weights
        return (first + np.sin(z[:, 1:]).sum(axis=1)) / z.shape[1]

    def floor(self, delta: float) -> float:
        """E Var(g(z) | ÂᵀX) for d = 1 and standard Gaussian X, in closed form.

        It is E g(z)² - E g(z) g(z′), where two draws that share ÂᵀX have correlation 1 - δ².
        """
        a, b = self.frequencies[:, None], self.frequencies
        lost = a * b * delta**2
        difference, total = np.exp(-((a - b) ** 2) / 2), np.exp(lost - (a + b) ** 2 / 2)
        products = difference - total if self.s < 1 else difference + total
        return float(self.weights @ (-np.expm1(-lost) * products) @ self.weights / 2)
