"""Code as researchers write it, each in a way that once went wrong in a run."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from simulations import Runner, Study
from simulations.execution import memory
from simulations.execution.journal import RefusedError
from simulations.models import LINEAR
from simulations.user.estimators import as_estimator
from tests.commands import rcls

RIGHT, WRONG = {0.0}, {1.414}
AXES = "import numpy as np\nRIGHT, WRONG = np.eye(5)[:2]\n"


@pytest.fixture(autouse=True)
def as_a_user(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    before = set(sys.modules)
    yield
    for name in {"mine", "helper"} - before:
        sys.modules.pop(name, None)


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text)


def run(*estimators, replicates=4, **options):
    methods = {str(i): as_estimator(one) for i, one in enumerate(estimators)}
    study = Study("s", [LINEAR], [20], replicates, methods, isolated=True, **options)
    return Runner(jobs=2).run(study)


def errors(estimator):
    return set(run(estimator).values("error").round(3).ravel())


def imported(monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    return __import__("mine")


FILES = {
    "a setting at the top": "np.shim = True\ndef f(X, y, d): return RIGHT if np.shim else WRONG",
    "a cache": "from functools import cache\n@cache\ndef axis(): return RIGHT\n"
    "def f(X, y, d): return axis()",
    "a pool": "from multiprocessing import Pool\ndef axis(_): return RIGHT\n"
    "def f(X, y, d):\n with Pool(1) as pool: return pool.map(axis, [0])[0]",
    "a counter on the class": "class f:\n calls = 0\n def fit(self, X, y):\n  f.calls += 1\n"
    "  self.components_ = (RIGHT if f.calls == 1 else WRONG)[None]",
    "a generator at the top": "rng = np.random.default_rng(0)\nFIRST = rng.random(2)[1]\n"
    "rng = np.random.default_rng(0)\n"
    "def f(X, y, d): return RIGHT if rng.random(2)[1] == FIRST else WRONG",
    "a mutable default": "def f(X, y, d, seen=[]):\n seen.append(d)\n"
    " return RIGHT if len(seen) == 1 else WRONG",
}


@pytest.mark.parametrize("how", ["named", "imported"])
@pytest.mark.parametrize("kind", FILES)
def test_a_file_behaves_as_on_its_first_call(kind, how, monkeypatch):
    monkeypatch.setattr(np, "shim", False, raising=False)
    write("mine.py", AXES + FILES[kind])
    assert errors("mine.py:f" if how == "named" else imported(monkeypatch).f) == RIGHT


def test_a_counter_on_a_notebooks_class_starts_afresh():
    exec(AXES + FILES["a counter on the class"], cells := {"__name__": "__main__"})
    assert errors(cells["f"]) == RIGHT


def test_a_module_changed_in_memory_is_taken_as_it_is_there(monkeypatch):
    write("mine.py", AXES + "def f(X, y, d): return RIGHT")
    mine = imported(monkeypatch)
    mine.RIGHT = mine.WRONG
    assert errors(mine.f) == WRONG


def test_the_top_level_runs_once_in_a_worker_and_reaches_no_other_file(monkeypatch):
    monkeypatch.setattr(np, "shim", None, raising=False)
    top = AXES + "import os\nnp.shim = {0}\nprint(os.getpid(), file=open('log{0}', 'a'))\n"
    for i in (0, 1):
        write(f"m{i}.py", top.format(i) + "def f(X, y, d): return [RIGHT, WRONG][np.shim]")
    results = run("m0.py:f", "m1.py:f", replicates=10)
    assert [set(results.values("error", m).round(3).ravel()) for m in "01"] == [RIGHT, WRONG]
    imports = Path("log0").read_text().split()
    assert len(imports) == len(set(imports))


@pytest.mark.monte_carlo
def test_each_file_has_its_own_helper():
    for folder, axis in [("a", "RIGHT"), ("b", "WRONG")]:
        write(f"{folder}/helper.py", f"{AXES}axis = {axis}")
        write(f"{folder}/mine.py", f"def {folder}(X, y, d):\n import helper\n return helper.axis")
    write("c/helper.py", "import numpy\nbasis = numpy.eye(5, 1)")
    write(
        "c/mine.py",
        "def c(n, rng):\n import helper\n X = rng.normal(size=(n, 5))\n"
        " return X, X[:, 0], helper.basis",
    )
    rcls("study a/mine.py:a b/mine.py:b --model c/mine.py:c --sizes 9 --replicates 2 --out run")
    assert pd.read_csv("run/replicates.csv").groupby("method").value.mean().round(3).to_dict() == {
        "a": 0,
        "b": 1.414,
    }


@pytest.mark.parametrize("how", ["named", "imported"])
def test_a_library_on_the_path_is_not_taken_apart(how, tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("library")
    deep = "chain = None\nfor _ in range(5000): chain = [chain]\n"
    write(folder / f"deep_{how}.py", AXES + deep + "def axis(): return chain and RIGHT")
    monkeypatch.syspath_prepend(folder)
    write("mine.py", f"import deep_{how} as deep\ndef f(X, y, d): return deep.axis()")
    assert errors("mine.py:f" if how == "named" else imported(monkeypatch).f) == RIGHT


def test_an_edit_of_the_same_size_and_second_is_seen():
    write("mine.py", "def f(X, y, d):\n import helper\n return helper.axis")
    for axis, expected in [("RIGHT", RIGHT), ("WRONG", WRONG)]:
        write("helper.py", f"{AXES}axis = {axis}")
        os.utime("helper.py", (1e9, 1e9))
        subprocess.run([sys.executable, "-m", "compileall", "-q", "."], check=True)
        assert errors("mine.py:f") == expected


@pytest.mark.parametrize("name", ["my-method.py", "rcls.py", "random.py"])
def test_a_file_may_have_any_name(name):
    write(name, AXES + "import random, rcls\ndef f(X, y, d): return rcls.SIR and RIGHT")
    assert errors(f"{name}:f") == RIGHT


@pytest.mark.parametrize(
    ("source", "status"),
    [
        ("cap = read()\ndef f(X, y, d): return X[:cap].T @ y[:cap]", 0),
        ("def f(X, y, d): return X[:read()].T @ y[:read()]", 2),
    ],
    ids=["at import", "in the fit"],
)
@pytest.mark.monte_carlo
def test_a_setting_in_another_file_leaves_no_stale_number(source, status):
    write("mine.py", "import json\ndef read(): return json.load(open('cap.json'))\n" + source)
    command = "study mine.py:f --model linear --sizes 50,400 --replicates 3 --jobs 1 --resume --out"
    write("cap.json", "100")
    rcls(f"{command} run")
    write("cap.json", "1000")
    output = rcls(f"{command} run", status=status)
    if status:
        assert "now gives another result" in output
    else:
        rcls(f"{command} new")
        assert Path("run/replicates.csv").read_text() == Path("new/replicates.csv").read_text()


def test_resuming_with_less_keeps_all_and_every_model_runs():
    options = "--replicates 3 --jobs 1 --out run --resume"
    rcls(f"rates sir dr --model linear --model even --sizes 50,100 {options}")
    before = pd.read_csv("run/replicates.csv")
    assert before.groupby(["model", "method", "n"]).size().tolist() == [3] * 8
    rcls(f"rates sir --model linear --sizes 50 {options}")
    assert pd.read_csv("run/replicates.csv").equals(before)
    assert ">dr<" in Path("run/index.html").read_text("utf-8").lower()


def test_the_cause_of_an_error_of_several_lines_is_all_of_them():
    write("mine.py", "def f(X, y, d): raise ValueError('Bad labels:\\n  [1 2\\n 3]')")
    assert {r.cause for r in run("mine.py:f").records.values()} == {
        "ValueError: Bad labels: [1 2 3]"
    }


def test_a_method_that_always_crashes_is_soon_given_up():
    write(
        "mine.py",
        "import ctypes\ndef f(X, y, d):\n open('log', 'a').write('.')\n ctypes.string_at(0)",
    )
    records = run("mine.py:f", replicates=300).records
    assert len(records) == 300
    assert all("segmentation fault" in record.cause for record in records.values())
    assert len(Path("log").read_text()) <= 20


@pytest.mark.monte_carlo
def test_a_lack_of_memory_is_tried_again_on_resuming():
    write(
        "mine.py",
        AXES + "import os\ndef f(X, y, d):\n"
        " if os.path.exists('full'): raise MemoryError\n return RIGHT",
    )
    write("full", "")
    command = "study mine.py:f --model linear --sizes 20 --replicates 8 --jobs 1 --out run --resume"
    assert "MemoryError" in rcls(command, status=1)
    os.remove("full")
    rcls(command)
    assert pd.read_csv("run/replicates.csv").value.tolist() == [0] * 8


@pytest.mark.parametrize("source", ["cgroup 2", "cgroup 1", "SLURM"])
def test_the_memory_guard_knows_the_limits_of_a_job(source, monkeypatch):
    study = Study("s", [LINEAR], [10**6], 2, {"m": as_estimator("sir")})
    monkeypatch.setattr(memory, "MEMBERSHIP", Path("membership"))
    monkeypatch.setattr(memory, "GROUPS", Path())
    memory.require_memory(study, 1)
    if source == "SLURM":
        monkeypatch.setenv("SLURM_MEM_PER_NODE", "100")
    elif source == "cgroup 2":
        write("membership", "0::/job/step")
        write("job/memory.max", "100000000")
        write("job/step/memory.max", "max")
    else:
        write("membership", "5:cpu:/\n4:memory:/unseen")
        write("memory/memory.limit_in_bytes", "100000000")
    with pytest.raises(RefusedError, match=r"0\.1 GB is free"):
        memory.require_memory(study, 1)


@pytest.mark.skipif(sys.platform != "linux", reason="reads a limit of Linux")
@pytest.mark.monte_carlo
def test_the_memory_guard_knows_ulimit():
    program = Path(sys.executable).with_name("rcls")
    command = f"ulimit -v 2000000; {program} rates sir --model linear --sizes 8000000 --jobs 1"
    done = subprocess.run(command, shell=True, capture_output=True, text=True)
    assert (done.returncode, "ulimit" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("verify sir --timeout inf", "--timeout"),
        ("verify sir --timeout 900000", "timeout"),
        ("verify sir --time-limit nan", "--time-limit"),
        ("rates sir --timeout inf", "--timeout"),
        ("rates sir --sizes 1e308", "--sizes"),
        pytest.param(
            "rates sir --out /proc/self",
            "Cannot use /proc/self",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="needs /proc"),
        ),
    ],
)
def test_an_impossible_option_is_named(command, cause):
    assert cause in rcls(command, status=2)


def test_a_replay_writes_nothing_into_the_run():
    rcls("study sir --model linear --sizes 20 --replicates 2 --jobs 1 --out run")
    paths = [Path("run"), *Path("run").iterdir()]
    for path in paths:
        path.chmod(0o555)
    times = [path.stat().st_mtime_ns for path in paths]
    assert "frobenius = " in rcls("replay run study/linear/20/1/sir")
    assert [path.stat().st_mtime_ns for path in paths] == times
