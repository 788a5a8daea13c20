import ctypes
import os
import time
from dataclasses import replace

import numpy as np
import pytest
from joblib import parallel_config

from simulations import Runner, Study
from simulations.execution.journal import Journal, RefusedError
from simulations.models import LINEAR, UNEVEN
from simulations.study import ReplicateFailedError
from simulations.user.estimators import as_estimator

STUDY = Study(
    "test", [LINEAR, UNEVEN], [100, 300], 6, {n: as_estimator(n) for n in ("rcls", "sir")}
)


def values(results):
    return {cell: record.values for cell, record in results.records.items()}


def test_numbers_depend_on_the_seed_and_on_nothing_else():
    alone = values(Runner(3, jobs=1).run(STUDY))
    assert values(Runner(3, jobs=2).run(STUDY)) == alone
    part = replace(
        STUDY, models=[UNEVEN], sizes=[300], replicates=2, methods={"sir": STUDY.methods["sir"]}
    )
    assert values(Runner(3, jobs=1).run(part)).items() <= alone.items()
    other = values(Runner(4, jobs=1).run(STUDY))
    assert len({v["error"] for v in [*alone.values(), *other.values()]}) == 2 * len(alone)


def test_parallel_config_is_honoured():
    study = Study("where", [LINEAR], [10], 4, {"pid": lambda sample: {"pid": os.getpid()}})
    with parallel_config(backend="threading", n_jobs=2):
        assert set(Runner().run(study).values("pid").ravel()) == {os.getpid()}
    with parallel_config(n_jobs=2):
        assert os.getpid() not in Runner().run(study).values("pid")


FAULTS = {
    "ZeroDivisionError": lambda: 1 / 0,
    "NaN": lambda: np.nan,
    "SystemExit": lambda: exit(3),
    "no result after": lambda: time.sleep(60),
    "The process died": lambda: ctypes.string_at(0),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_failure_is_recorded_and_costs_no_other_method(cause):
    def faulty(sample):
        return {"error": FAULTS[cause]() if len(sample.y) == 11 else 0.0}

    methods = {"faulty": faulty, "sound": lambda sample: {"error": 1.0}}
    results = Runner(jobs=1).run(
        Study("faults", [LINEAR], [10, 11], 1, methods, isolated=True, timeout=1)
    )
    assert results.values("error", "sound").tolist() == [[1, 1]]
    with pytest.raises(
        ReplicateFailedError, match=rf"^1 of the replicates.*faults/linear/11/0/faulty.*{cause}"
    ):
        results.values("error", "faulty")


def test_a_hang_in_compiled_code_has_a_traceback():
    def stuck(sample):
        return {"error": sum(range(10**15))}

    study = Study("stuck", [LINEAR], [10], 1, {"stuck": stuck}, isolated=True, timeout=0.1)
    (record,) = Runner().run(study).records.values()
    assert record.halted
    assert "in stuck" in record.failure


def test_stored_replicates_are_replayed_before_they_are_trusted(tmp_path):
    journal, log = Journal(tmp_path / "journal"), tmp_path / "log"

    def method(sample):
        with open(log, "a") as file:
            file.write(".")
        return {"y": sample.y[0] + float((tmp_path / "offset").read_text())}

    def run(replicates, offset):
        (tmp_path / "offset").write_text(str(offset))
        return Runner(jobs=1, journal=journal).run(
            Study("s", [LINEAR], [10], replicates, {"m": method})
        )

    run(5, 0)
    assert len(run(7, 0).records) == 7
    assert len(log.read_text()) == 5 + 1 + 2
    with pytest.raises(RefusedError, match="now gives another result"):
        run(7, 1e-3)


def test_a_journal_admits_one_writer(tmp_path):
    first = Journal(tmp_path / "journal")
    with pytest.raises(RefusedError, match="Another run"):
        Journal(tmp_path / "journal")
    first.close()
    Journal(tmp_path / "journal").close()
