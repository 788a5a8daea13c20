"""`verify --sparse` on a cheap right method, and on that method with one fault each."""

import re
from functools import partial

import numpy as np
import pytest

from simulations import Runner, draw_sample
from simulations.models import CATALOGUE
from simulations.user.files import ROOT
from theory import verify
from theory.claims.tools.sparse_bound import keeps_pace
from theory.kit import Part
from theory.kit.base import changed
from theory.verdicts import Look, decide


def screen_and_refit(X, y, d, fault=""):
    """Four passes of marginal screening, each on the residuals of the last."""
    D, basis = X.shape[1], np.zeros((X.shape[1], d))
    Z, y = X - X.mean(axis=0), y - y.mean()
    scales = np.ones(D) if fault == "scales" else Z.std(axis=0)
    is_chosen, residuals = np.zeros(D, dtype=bool), y
    for _ in range(4):
        t = residuals @ Z / scales / np.linalg.norm(residuals)
        t[{"order": 100, "idle-columns": 600}.get(fault, D) :] = 0
        t = t if fault == "signs" else np.abs(t)
        is_chosen |= t > max(4.5, np.sort(t)[-20])
        slopes = np.linalg.lstsq(Z[:, is_chosen], y)[0]
        residuals = y - Z[:, is_chosen] @ slopes
    basis[is_chosen, 0] = slopes
    if fault == "consistency":
        basis[np.abs(basis) < np.abs(basis).max() / 2] = 0
    return basis


@pytest.mark.monte_carlo
@pytest.mark.parametrize("fault", ["", "order", "signs", "scales", "idle-columns", "consistency"])
def test_each_twin_catches_its_fault(fault):
    fit = partial(screen_and_refit, fault=fault)
    report = verify(fit, sparse=True, smoke=True, single_index=True, jobs=1)
    surprises = {result.id.removeprefix("sparse.") for result in report if not result.as_expected}
    # A method that stops at column 100 also misses those behind added ones, and a
    # threshold on the loadings depends on the units.
    also = {"order": {"idle-columns"}, "consistency": {"scales"}}.get(fault, set())
    assert surprises == ({fault} | also) - {""}


@pytest.mark.monte_carlo
def test_a_dense_method_is_no_sparse_one():
    result = verify("sir", sparse=True, smoke=True, single_index=True, jobs=1)["sparse.solves"]
    assert result.verdict == "violated" and "refuses" in result.message


@pytest.mark.monte_carlo
@pytest.mark.parametrize(
    ("law", "path"),
    [
        (lambda s, D, n: np.sqrt(s / n), None),
        (lambda s, D, n: np.sqrt(s) / n**0.25, "N"),
        (lambda s, D, n: np.sqrt(D / n) / 10, "D"),
        (lambda s, D, n: s / np.sqrt(n), "s"),
    ],
)
def test_the_bound_is_broken_in_each_factor(law, path):
    def planted(sample):
        return law(sample.model.parameters["s"], *sample.X.T.shape)

    experiment = changed(
        keeps_pace(CATALOGUE["sparse-linear"], Part(planted, "value")), replicates=2
    )
    outcome = decide(experiment, Look(Runner(jobs=1)), 0.001)
    assert outcome.verdict == ("violated" if path else "holds")
    assert not path or f"slope in {path} " in outcome.deciding.finding.quantity


def test_a_sparse_model_takes_s_and_a_missing_direction_is_a_miss():
    sample = draw_sample("sparse-exp[D=30,s=6]", 10, 0)
    np.testing.assert_allclose(
        sample.basis[:, :7] ** 2 * 3, np.kron(np.eye(2, 3), [1, 1, 1])[:, :7]
    )
    assert sample.error(sample.basis * [[1], [0]]) == pytest.approx(np.sqrt(2))
    same = draw_sample("sparse-linear[s=5]", 10, 0).basis
    np.testing.assert_allclose(same, CATALOGUE["sparse-linear"].basis)


@pytest.mark.monte_carlo
def test_the_manual(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/sparse.md").read_text("utf-8"), re.S
    ):
        exec(block, names)
    assert np.flatnonzero(names["fit"].support_).tolist() == [17, 1200, 2500]
    assert verify(names["rank_lasso"], sparse=True, smoke=True, single_index=True, jobs=1).ok
