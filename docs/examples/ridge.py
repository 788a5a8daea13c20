import numpy as np

from rcls import RCLS


class RidgeRCLS(RCLS):
    """RCLS with a ridge that fades as a slice fills."""

    def solve(self, slices):
        D = slices.cross.shape[1]
        ridge = (D / slices.count)[:, None, None] * np.eye(D)
        return np.linalg.solve(slices.covariance + ridge, slices.cross[:, :, None])[:, :, 0]
