import numpy as np
import pandas as pd
import pytest
from scipy import stats

from simulations.rates import slopes
from simulations.scores import league, scores


def draws(rows):
    """From a mapping of (model, N, method) to replicates."""
    index = pd.MultiIndex.from_tuples(rows, names=["model", "N", "method"])
    return pd.DataFrame(list(rows.values()), index)


def test_ties_are_decided_by_a_paired_test(rng):
    common, noise = rng.normal(size=40), 0.01 * rng.normal(size=(2, 40))
    worse = common + 0.02 + noise[0]
    assert stats.ttest_rel(worse, common).pvalue < 0.001 < stats.ttest_ind(worse, common).pvalue
    row = {
        "best": common,
        "worse": worse,
        "tied": common + noise[1] - noise[1].mean() + 1e-4,
        "failing": np.r_[np.nan, common[1:] - 1],
    }
    frame = draws({("m", 50, name): values for name, values in row.items()})
    assert scores(frame).is_best.tolist() == [True, False, True, False]
    assert scores(frame).failed.tolist() == [0, 0, 0, 1]
    assert scores(frame, higher_is_better=True).is_best.tolist() == [False, True, False, False]


def test_the_league_is_a_geometric_mean_of_ratios_to_the_best():
    means = {("m", 50, "a"): 8, ("m", 50, "b"): 1, ("n", 50, "a"): 1, ("n", 50, "b"): 2}
    frame = draws({key: [value, value] for key, value in means.items()})
    table = league(frame, seconds=frame, worst=np.full(4, 9))
    assert table.ratio.to_dict() == pytest.approx({"b": 2**0.5, "a": 8**0.5})
    assert table.index.tolist() == ["b", "a"]
    assert table.seconds.tolist() == [1.5, 4.5]


def test_a_failure_never_improves_a_rank(rng):
    errors = rng.uniform(0.1, 1, 50)
    picky = np.where(errors > 0.5, np.nan, errors)
    frame = draws({("m", 50, "picky"): picky, ("m", 50, "honest"): errors})
    table = league(frame, seconds=frame, worst=np.full(2, 2**0.5))
    assert table.index.tolist() == ["honest", "picky"]
    assert table.ratio["picky"] == pytest.approx(
        np.nan_to_num(picky, nan=2**0.5).mean() / errors.mean()
    )


def test_a_slope_uses_the_replicates_that_finished_at_every_size():
    errors = {
        ("m", 100, "a"): [0.2, 0.4, 9.0],
        ("m", 400, "a"): [0.1, 0.2, np.nan],
        ("m", 100, "b"): [0.2, np.nan, 0.2],
        ("m", 400, "b"): [0.1, 0.1, np.nan],
    }
    planted, too_few = slopes(draws(errors), "N").slope
    assert (planted.value, planted.replicates) == (pytest.approx(-0.5), 2)
    assert too_few is None
