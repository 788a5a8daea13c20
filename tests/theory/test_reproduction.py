from dataclasses import replace

import pytest

from simulations import Runner
from simulations.data.published import TABLE_2, MissingDataError
from simulations.summaries import Estimate
from theory.claim import Check
from theory.evidence import Evidence, Finding, at_most
from theory.reproduction import REPRODUCTIONS, Reproduction, real_data, reproduce
from theory.reproduction.printed import agreement
from theory.verdicts import Look


class FewReplicates(Runner):
    def run(self, study):
        if {"RefinedRCLS", "MAVE"} & set(study.methods):  # the slow ones
            return super().run(replace(study, replicates=2, sizes=study.sizes[:1]))
        if study.name == "kit":  # its experiments ask for each size
            return super().run(replace(study, replicates=2))
        return super().run(replace(study, replicates=3, sizes=study.sizes[:2]))


def rows(report, id):
    return next(summary for summary in report.summaries if summary.id == id).tables[0].rows


@pytest.fixture
def published(monkeypatch):
    monkeypatch.setattr("pooch.os_cache", lambda name: pytest.skip("RCLS_DATA_DIR is not set"))
    try:
        TABLE_2["Yacht"].load()
    except MissingDataError as error:
        pytest.skip(str(error))


def test_agreement_goes_both_ways():
    found = [agreement(Estimate(value, 0.03), 1.0, 0.04, 0.1) for value in (0.7, 0.81, 1.19, 1.3)]
    assert found == ["ours lower", "agrees", "agrees", "ours higher"]


@pytest.mark.monte_carlo
def test_the_synthetic_experiments():
    report = reproduce(["figure-2", "figure-3", "kdr-tables"], Look(FewReplicates(jobs=1)))
    assert "error" not in {result.verdict for result in report}
    link, rcls, *rivals, fused, _, _ = rows(report, "figure-3")[0]
    assert link == "ratio"
    assert 3 * max(rcls.value, fused.value) < min(rival.value for rival in rivals)
    assert [row[:2] for row in rows(report, "kdr-tables") if row[-1] == "another metric"] == [
        ["C, a = 0", "SIR"],
        ["C, a = 0", "pHd"],
        ["C, a = 0.5", "pHd"],
        ["C, a = 1", "pHd"],
    ]


@pytest.mark.monte_carlo
def test_table_2_on_its_smallest_data_set(published, monkeypatch):
    sources = [s for s in real_data._data_sets()[0] if s.name == "Yacht"]
    monkeypatch.setattr(real_data, "_data_sets", lambda: (sources, []))
    report = reproduce(["table-2", "figure-5"], Look(FewReplicates(jobs=1)))
    errors = {method: ours.value for _, method, ours, *_ in rows(report, "table-2")}
    assert errors["SIR"] < 3 < 5 < errors["kNN"]  # printed: 1.8 and 7.6
    assert rows(report, "figure-5b")[0][1].value > 1


def test_the_data_analyses_of_the_slides(published):
    notes, evaporation = reproduce(["kdr-data"], Look(Runner())).summaries
    assert all(errors <= 3 for _, errors in notes.tables[0].rows)
    (_, correlation, *_), (_, _, line, parabola) = evaporation.tables[0].rows
    assert correlation == pytest.approx(0.91, abs=0.01)
    assert parabola > line + 0.1


def test_a_violation_comes_with_its_limits(monkeypatch):
    def run(value):
        evidence = Evidence([Finding("the gap", Estimate(value), at_most(1))])
        remark = Check("remark", "It is small", lambda look: evidence)
        monkeypatch.setitem(REPRODUCTIONS, "figure-4", Reproduction([], [remark]))
        return reproduce(["figure-4"], Look(Runner()))

    assert not run(0).warnings
    assert "no charge against the paper" in run(2).warnings[0]
