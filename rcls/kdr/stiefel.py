"""Minimising the objective of KDR over matrices with orthonormal columns."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from rcls.kdr.kernels import Landmarks, tolerance_for
from rcls.subspace import Array, polar


@dataclass(frozen=True)
class Descent:
    """Where a descent ended, and why."""

    B: Array
    objective: float
    n_iter: int
    reason: str  # "converged", "max_iter" or "stalled"
    rank: int


@dataclass(frozen=True)
class Problem:
    """B ↦ Tr[K_Y (K_X^B + nεI)⁻¹], with K_Y = FᵀF."""

    X: Array
    F: Array
    width: float
    epsilon: float

    def landmarks(self, B: Array, accuracy: float) -> Landmarks:
        """Landmarks that miss at most `accuracy` times the ridge nε, in trace, at B."""
        return Landmarks.choose(self.X @ B, self.width, tolerance_for(self.epsilon, accuracy))

    def log_objective(self, flat: Array, landmarks: Landmarks) -> tuple[float, Array]:
        """The logarithm of the objective at B = polar(C), and its gradient in C."""
        U, sigma, Vt = np.linalg.svd(flat.reshape(self.X.shape[1], -1), full_matrices=False)
        value, in_z = landmarks.objective(self.X @ (U @ Vt), self.F, self.epsilon)
        in_b = self.X.T @ in_z @ Vt.T
        within = U.T @ in_b
        turning = (within - within.T) / (sigma[:, None] + sigma)
        return np.log(value), (((in_b - U @ within) / sigma + U @ turning) @ Vt).ravel() / value

    def descend(self, B: Array, tol: float, max_iter: int, accuracy: float) -> Descent:
        """Run L-BFGS on fixed landmarks, and renew them until that changes nothing."""
        n_iter, previous = 0, np.inf
        while True:
            landmarks = self.landmarks(B, accuracy)
            value, gradient = self.log_objective(B.ravel(), landmarks)
            # Renewal moves the gradient by the error of the approximation, so the value counts too.
            if np.abs(gradient).max() <= tol or abs(previous - value) <= tol**1.5:
                reason = "converged"
            elif n_iter >= max_iter:
                reason = "max_iter"
            else:
                options = {"gtol": tol, "ftol": 1e-13, "maxiter": max_iter - n_iter}
                found = minimize(
                    self.log_objective, B.ravel(), (landmarks,), "L-BFGS-B", True, options=options
                )
                moved = polar(found.x.reshape(B.shape))
                is_near = np.abs(moved - B).max() < 0.01  # so the landmarks still fit
                B, n_iter, previous, value = moved, n_iter + max(found.nit, 1), value, found.fun
                if found.status == 0 and is_near:
                    reason = "converged"
                elif found.status == 2 and found.nit == 0:
                    reason = "stalled"
                else:
                    continue
            return Descent(B, float(np.exp(value)), n_iter, reason, len(landmarks.points))
