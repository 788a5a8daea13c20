import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from statsmodels.regression import dimred

from rcls import DR, PHD, SAVE, SIR, SIRII, subspace_distance
from rcls._engine.whitening import whiten_rows
from simulations import draw_sample
from simulations.exact.population import population
from simulations.models import LINEAR, LINEAR_EDGES, UNEVEN

SAMPLE = draw_sample(UNEVEN.correlated(), 1000, 0)
X, y = SAMPLE.X, SAMPLE.y


def test_sir_and_phd_match_statsmodels():
    theirs = dimred.SlicedInverseReg(y, X).fit(slice_n=100)
    np.testing.assert_allclose(SIR(2).fit(X, y).eigenvalues_, theirs.eigs, atol=1e-10)
    assert subspace_distance(SIR(2).fit(X, y).components_, theirs.params[:, :2].T) < 1e-9
    for residuals in (False, True):
        theirs = dimred.PrincipalHessianDirections(y, X).fit(resid=residuals)
        assert (
            subspace_distance(PHD(2, residuals).fit(X, y).components_, theirs.params[:, :2].T)
            < 1e-9
        )


def test_save_matches_statsmodels_but_for_its_divisor():
    sample = draw_sample(UNEVEN.correlated(), 100_000, 0)
    theirs = dimred.SlicedAverageVarianceEstimation(sample.y, sample.X).fit(slice_n=10_000)
    ours = SAVE(2).fit(sample.X, sample.y)
    # Theirs weights a slice by its count, and divides its covariance by n - 1.
    np.testing.assert_allclose(ours.eigenvalues_, theirs.eigs / 10_000, atol=2e-4)
    assert subspace_distance(ours.components_, theirs.params[:, :2].T) < 2e-4


def test_dr_is_the_sum_over_pairs():
    Z, labels = whiten_rows(X[:150])[0], np.digitize(y[:150], [0, 1.5])
    M = np.zeros((4, 4))
    for a in (Z[labels == i] for i in range(3)):
        for b in (Z[labels == j] for j in range(3)):
            differences = (a[:, None] - b[None]).reshape(-1, 4)
            gap = 2 * np.eye(4) - differences.T @ differences / len(differences)
            M += len(differences) / 150**2 * gap @ gap
    np.testing.assert_allclose(DR().fit(X[:150], labels).candidate_matrix_, M, atol=1e-10)


def test_sirii_is_save_less_sir_squared():
    sir, sirii, save = (cls().fit(X, y).candidate_matrix_ for cls in (SIR, SIRII, SAVE))
    np.testing.assert_allclose(sirii, save - sir @ sir, atol=1e-12)


@pytest.mark.parametrize(
    ("cls", "entry"), [(SIR, 0.70468538), (SAVE, 0.49983015), (SIRII, 0.00324866), (DR, 3.24141668)]
)
def test_population_values(cls, entry):
    assert cls().candidate(population(LINEAR, LINEAR_EDGES))[0, 0] == pytest.approx(entry, abs=1e-8)


def test_values_from_the_r_package_dr():
    path = Path(os.environ.get("RCLS_DATA_DIR", ""), "ais.csv")
    if not path.is_file():
        pytest.skip("ais.csv is not in RCLS_DATA_DIR")
    frame = pd.read_csv(path)
    logs, mass = np.log(frame.iloc[:, :8]), frame["LBM"]
    edges = np.sort(mass)[np.cumsum([26, 26, 25, 25, 25, 27, 30])]
    sir, phd = SIR(partition=edges).fit(logs, mass), PHD(residuals=True).fit(logs, mass)
    np.testing.assert_allclose(
        sir.eigenvalues_[:4], [0.9380295, 0.2045863, 0.0928962, 0.0666484], atol=1e-7
    )
    np.testing.assert_allclose(
        phd.eigenvalues_[:4], [2.8582534, -1.4478034, 0.9611579, -0.5621384], atol=1e-7
    )


@pytest.mark.parametrize("cls", [SIR, SIRII, SAVE, DR])
def test_class_labels_are_their_own_slices(cls):
    codes = np.digitize(y, np.quantile(y, np.linspace(0.3, 0.95, 14)))
    expected = cls(2, n_slices=15).fit(X, codes)
    for labels in (
        codes.astype(str),
        pd.Series(codes, dtype="category"),
        pd.Series(codes).map("c{}".format),
    ):
        fit = cls(2, n_slices=3).fit(X, labels)
        assert sorted(fit.slice_sizes_) == sorted(np.bincount(codes))
        np.testing.assert_allclose(fit.components_, expected.components_, atol=1e-10)


def test_what_the_slices_cannot_give_is_refused():
    with pytest.raises(ValueError, match="has rank 1"):
        SIR(2).fit(X, y > 0)
    with pytest.raises(ValueError, match="all rows fell into one"):
        SAVE(n_slices=1).fit(X, y)
    with pytest.raises(ValueError, match="exactly linear"):
        PHD(residuals=True).fit(X, X[:, 0])
