import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rcls import subspace_distance
from theory.strategies import subspaces


@pytest.mark.parametrize("angle", [1.0, 1e-5, 1e-10, 1e-14])
def test_tiny_angles_keep_their_digits(angle):
    A, B = np.eye(2, 3), [[3, 0, 0], [1, np.cos(angle), np.sin(angle)]]
    assert subspace_distance(A, B, "spectral") == pytest.approx(np.sin(angle), rel=1e-9, abs=0)
    assert subspace_distance(A, B) == pytest.approx(2**0.5 * np.sin(angle), rel=1e-9, abs=0)


@given(subspaces(5), subspaces(5), st.booleans())
def test_it_is_the_norm_of_the_difference_of_projections(A, B, is_skew):
    A = np.cumsum(3 * A, axis=0) if is_skew else A
    difference = np.linalg.pinv(A) @ A - np.linalg.pinv(B) @ B
    assert subspace_distance(A, B) == pytest.approx(np.linalg.norm(difference), abs=1e-9)
    assert subspace_distance(A, B, "spectral") == pytest.approx(
        np.linalg.norm(difference, 2), abs=1e-9
    )


def test_bad_bases_are_refused():
    with pytest.raises(ValueError, match="transpose"):
        subspace_distance(np.eye(3, 2), np.eye(3, 2))
    with pytest.raises(ValueError, match="NaN"):
        subspace_distance([np.nan, 1], [1, 0])
    with pytest.raises(ValueError, match="norm"):
        subspace_distance([0, 1], [1, 0], "nuclear")
