"""Coordinates in which X has mean zero and identity covariance."""

from dataclasses import dataclass

import numpy as np

from rcls.subspace import Array

# A combination of standardised columns with less variance than this counts as a duplicate.
# It lies above the rounding of float32 data and of sums of squares in float64.
COLLINEAR = 1e-11


@dataclass(frozen=True)
class Whitening:
    """The map z = (x - mean) @ matrix, undone on the data by x = mean + z @ inverse.

    Without `maps` it only centres, and its identity matrix is formed on request alone.
    """

    mean: Array
    rank: int
    maps: tuple[Array, Array] | None = None  # the matrix and its inverse
    covariance: Array | None = None  # of z, unless that is the identity or X is wide

    @property
    def matrix(self) -> Array:
        return self.maps[0] if self.maps else np.eye(len(self.mean))

    @property
    def inverse(self) -> Array:
        return self.maps[1] if self.maps else np.eye(len(self.mean))

    @property
    def axes(self) -> Array:
        """Row j is the unit vector to which the index space is orthogonal if column j is idle."""
        return unit_rows(self.matrix)

    @property
    def is_constant(self) -> Array:
        """For each column, whether it has no part in z."""
        return np.abs(self.matrix).sum(axis=1) == 0

    @property
    def is_redundant(self) -> Array:
        """For each column, whether it is constant or a combination of the others."""
        return ~np.isclose(np.einsum("ja,aj->j", self.matrix, self.inverse), 1)

    @property
    def is_wide(self) -> bool:
        """Whether it belongs to wide data, for which no D×D matrix has been formed."""
        return self.maps is None and self.covariance is None

    def along(self, directions: Array) -> "Whitening":
        """That which gives z @ directions, for orthonormal columns."""
        maps = self.matrix @ directions, directions.T @ self.inverse
        return Whitening(self.mean, directions.shape[1], maps)

    def to_working(self, centred: Array) -> Array:
        """Centred rows of X, in the coordinates z."""
        return centred @ self.matrix if self.maps else centred

    def to_loadings(self, directions: Array) -> Array:
        """Columns of coefficients on z, as a new array of coefficients on X."""
        return self.matrix @ directions if self.maps else np.array(directions, dtype=float)


def unit_rows(vectors: Array) -> Array:
    """Each of length 1, unless it is 0."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1)


def is_wide(X: Array) -> bool:
    """Whether X has too few rows for least squares, unless its columns are collinear."""
    return len(X) < X.shape[1] + 2


def find_centring(X: Array) -> Whitening:
    """The mean and the rank of a wide X, from the N×N Gram matrix of its rows."""
    centred, mean = _centred(X)
    centred *= _scales(mean, np.einsum("ij,ij->j", centred, centred) / len(X))
    variances = np.linalg.eigvalsh(centred @ centred.T / len(X))
    return Whitening(mean, int(np.sum(variances > COLLINEAR)))


def find_whitening(mean: Array, covariance: Array, whiten: bool = True) -> Whitening:
    """Standardise the columns, then take the inverse root of their correlation matrix.

    Standardising first makes the result independent of units. Constant and collinear columns
    lower the number of whitened coordinates, so they cannot turn up as directions.
    """
    scale = _scales(mean, covariance.diagonal())
    variances, axes = np.linalg.eigh(covariance * np.outer(scale, scale))
    kept = variances > COLLINEAR
    rank = int(kept.sum())
    if not whiten:
        return Whitening(mean, rank, covariance=covariance)
    roots, axes = np.sqrt(variances[kept]), axes[:, kept]
    # With full rank, rotate back, so that whitened coordinate i stays close to column i.
    back = axes.T if kept.all() else np.eye(rank)
    matrix = scale[:, None] * (axes / roots) @ back
    inverse = back.T @ (axes * roots).T * np.sqrt(covariance.diagonal().clip(0))
    return Whitening(mean, rank, (matrix, inverse))


def inverse_deviations(mean: Array, variances: Array) -> Array:
    """What standardises each column, and 0 for one that is constant up to rounding."""
    if not np.isfinite(variances).all():
        raise ValueError("X has values too large to square in float64. Rescale it.")
    deviation = np.sqrt(np.maximum(variances, 0))
    varies = deviation > 4 * np.finfo(deviation.dtype).eps * np.abs(mean)
    return np.divide(1, deviation, out=np.zeros_like(deviation), where=varies)


def _scales(mean: Array, variances: Array) -> Array:
    """The same, where some column must vary."""
    if not (scales := inverse_deviations(mean, variances)).any():
        raise ValueError("Every column of X is constant.")
    return scales


def _centred(X: Array) -> tuple[Array, Array]:
    """A centred copy of X, and the mean that it lost."""
    origin = X[0].astype(float)  # an actual row, so that constant columns become exactly zero
    centred = X - origin
    shift = centred.mean(axis=0)
    centred -= shift
    return centred, origin + shift


def require_rows(n_rows: int, whitening: Whitening) -> None:
    """Refuse a sample too small for whitening, or for least squares."""
    if n_rows < whitening.rank + 2:
        raise ValueError(
            f"Too few rows: n_samples={n_rows} for {len(whitening.mean)} columns. Whitening and "
            "least squares need at least two more rows than independent columns. SparseRCLS "
            "and LassoSIR take fewer, if few columns matter. So does a variant of RCLS with slopes "
            "of its own, given whiten=False and a number for d."
        )


def whiten_rows(X: Array) -> tuple[Array, Whitening]:
    """Return a whitened copy of X, and the map that made it."""
    if is_wide(X):  # refuse before a D×D matrix is formed
        require_rows(len(X), find_centring(X))
    centred, mean = _centred(X)
    whitening = find_whitening(mean, centred.T @ centred / len(X))
    require_rows(len(X), whitening)
    return centred @ whitening.matrix, whitening


def whiten_in_order(X: Array, y: Array) -> tuple[Array, Array, Whitening]:
    """Whiten, and sort by y."""
    Z, whitening = whiten_rows(X)
    order = order_of(Z, y)
    return Z[order], y[order], whitening


def order_of(Z: Array, y: Array) -> Array:
    """That of y. Ties go by length, so that no subsample depends on the order of the rows."""
    return np.lexsort([np.einsum("ij,ij->i", Z, Z), *y.reshape(len(y), -1).T[::-1]])
