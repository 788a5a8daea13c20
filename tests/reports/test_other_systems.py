"""What can be simulated of Windows and macOS."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from reports import cli
from simulations import Runner, Study
from simulations.execution import processes
from simulations.models import LINEAR
from simulations.user.estimators import as_estimator


def test_a_pipe_in_cp1252_keeps_the_signs_apart():
    code = "from reports import cli; cli.app = lambda **_: print('a ≤ σ₁ ≥ ‖P̂‖ ± é'); cli.main()"
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    output = subprocess.check_output([sys.executable, "-c", code], env=environment)
    assert output.decode("cp1252").strip() == "a <= sigma1 >= ||P^|| ± é"


def test_patterns_are_not_expanded_into_files(monkeypatch):
    options = {}
    monkeypatch.setattr(cli, "app", lambda **given: options.update(given))
    monkeypatch.setenv("VECLIB_MAXIMUM_THREADS", "8")
    cli.main()
    assert options["windows_expand_args"] is False
    assert os.environ["VECLIB_MAXIMUM_THREADS"] == "1"


@pytest.mark.monte_carlo
def test_a_spawned_worker_has_one_thread_and_a_time_limit_without_setitimer(monkeypatch):
    def method(sample):
        vars(signal).pop("setitimer", None)
        time.sleep(60 if len(sample.y) > 10 else 0)
        return {"threads": int(os.environ["VECLIB_MAXIMUM_THREADS"])}

    monkeypatch.setattr(processes, "START_METHOD", "spawn")
    monkeypatch.delattr(signal, "setitimer", raising=False)
    study = Study("s", [LINEAR], [10, 11], 1, {"m": method}, timeout=0.5)
    sound, hung = Runner(jobs=1).run(study).records.values()
    assert sound.values == {"threads": 1}
    assert "no result after 0.5 s" in hung.cause


@pytest.mark.skipif(os.name != "posix", reason="needs a colon in a file's name")
def test_a_drive_letter_is_no_separator(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("C:").mkdir()
    Path("C:/mine.py").write_text("def fit(X, y, d): pass")
    assert as_estimator("C:/mine.py:fit").name == "fit"
    for spec in (r"C:\mine.py", r"C:\mine.R", "C:mine.py"):
        with pytest.raises(ValueError, match=r"Expected FILE\.py:NAME"):
            as_estimator(spec)


@pytest.mark.monte_carlo
@pytest.mark.skipif(sys.platform != "linux", reason="needs a fork server")
def test_a_long_tmpdir_works_and_the_users_own_pool_keeps_its_settings(tmp_path):
    (folder := tmp_path / ("x" * 80)).mkdir()
    code = (
        "import multiprocessing, os\n"
        "from simulations.execution.processes import Call, run_call\n"
        "print(run_call(Call(os.getpid)) > 0)\n"
        "with multiprocessing.get_context('forkserver').Pool(1) as pool:\n"
        "    print(pool.apply(os.getenv, ['MKL_NUM_THREADS']))"
    )
    environment = {**os.environ, "TMPDIR": str(folder), "MKL_NUM_THREADS": "7"}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True)
    assert done.stdout.split() == [b"True", b"7"], done.stderr
