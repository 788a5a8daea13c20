"""Real processes, really killed."""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
from joblib import parallel_config
from typer.testing import CliRunner

from reports.cli import app
from simulations import Runner, Study
from simulations.models import LINEAR

pytestmark = [
    pytest.mark.monte_carlo,
    pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals"),
]
BIN = Path(sys.executable).parent
STUDY = "rates mine.py:fit --model linear --sizes 100000,200000 --replicates 24"
ESTIMATOR = """
import os, time
import helper

def fit(X, y, d):
    # Counted first, or both workers could stall on one's entry, and none would write the 38th.
    is_late = len(open({log!r}).read().split()) >= 36
    with open({log!r}, "a") as log:
        print(os.getpid(), file=log)
    while is_late and os.path.exists({gate!r}):
        time.sleep(0.05)
    return helper.slope(X, y)
"""


class Project:
    """A user's folder. While the gate is shut, a run stalls after 36 of its 48 fits."""

    def __init__(self, folder):
        self.folder, self.log, self.gate = folder, folder / "log", folder / "gate"
        (folder / "helper.py").write_text("def slope(X, y): return X.T @ y")
        (folder / "mine.py").write_text(ESTIMATOR.format(log=str(self.log), gate=str(self.gate)))
        self.log.touch()

    def run(self, arguments, status=0):
        result = CliRunner().invoke(app, arguments.split(), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    def stall(self, arguments):
        self.gate.touch()
        self.log.write_text("")
        process = subprocess.Popen(
            [BIN / "rcls", *arguments.split()],
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            # A background job inherits an ignored SIGINT, which no terminal would give it.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        wait_for(lambda: len(self.fits()) > 37 or process.poll() is not None)
        assert process.poll() is None, process.stderr.read()
        return process

    def fits(self):
        return [int(pid) for pid in self.log.read_text().split()]


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def table(folder):
    return Path(folder, "replicates.csv").read_bytes()


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    project = Project(tmp_path)
    project.run(f"{STUDY} --out unbroken --jobs 1")
    yield project
    project.gate.unlink(missing_ok=True)  # so that a failed test leaves no run stalled


@pytest.mark.parametrize("how", ["SIGKILL", "SIGINT"])
def test_a_killed_run_resumes_to_the_same_bytes(project, how):
    process = project.stall(f"{STUDY} --out run --jobs 2")
    assert "Another run" in project.run(f"{STUDY} --out run --resume", status=2)
    workers = set(project.fits())
    process.kill() if how == "SIGKILL" else os.killpg(process.pid, signal.SIGINT)
    errors = process.communicate(timeout=60)[1]
    assert how == "SIGKILL" or ("--resume" in errors and "Traceback" not in errors)
    wait_for(lambda: all(map(is_gone, workers)))
    project.gate.unlink()
    project.log.write_text("")
    project.run(f"{STUDY} --out run --resume --jobs 1")
    assert table("run") == table("unbroken")
    assert len(project.fits()) < 48


def test_a_dead_worker_changes_nothing(project):
    process = project.stall(f"{STUDY} --out run --jobs 2")
    os.kill(project.fits()[-1], signal.SIGKILL)
    project.gate.unlink()
    assert process.wait(60) == 0
    assert table("run") == table("unbroken")


def test_a_full_disk_loses_nothing(project):
    # A limit on file size makes writes fail midway, as a full disk does.
    limited = (
        "import os, resource, sys; resource.setrlimit(resource.RLIMIT_FSIZE, (60000,) * 2); "
        "os.execv(sys.argv[1], sys.argv[1:])"
    )
    done = subprocess.run(
        [sys.executable, "-c", limited, BIN / "rcls", *f"{STUDY} --out run --jobs 2".split()],
        capture_output=True,
        text=True,
    )
    assert (
        done.returncode,
        "Cannot save replicates" in done.stderr,
        "Traceback" in done.stderr,
    ) == (1, True, False)
    project.run(f"{STUDY} --out run --resume")
    assert table("run") == table("unbroken")


def test_resuming_adds_work_and_refuses_changes(project):
    project.run("rates mine.py:fit --model linear --sizes 100000 --replicates 10 --out run")
    project.log.write_text("")
    project.run(f"{STUDY} sir --out run --resume")
    assert len(project.fits()) == 48 - 10 + 1  # one stored replicate is replayed
    assert [line for line in table("run").splitlines() if b",sir," not in line] == table(
        "unbroken"
    ).splitlines()
    before = table("run")
    assert "seed was 0 and is now 1" in project.run(f"{STUDY} --out run --resume --seed 1", 2)
    assert table("run") == before
    Path("helper.py").write_text("def slope(X, y): return X.T @ y**3")
    project.run("rates sir --out run --resume")
    old, new = (set(one.splitlines()[1:]) for one in (before, table("run")))
    assert len(old) == len(new) == 96
    assert old & new == {line for line in old if b",sir," in line}


def test_a_cluster_that_lacks_the_file_and_loses_a_worker(project, tmp_path_factory):
    distributed = pytest.importorskip("distributed")
    with ExitStack() as stack:
        cluster = stack.enter_context(
            distributed.LocalCluster(
                n_workers=0, host="127.0.0.1", dashboard_address=None, protocol="tcp"
            )
        )
        address = cluster.scheduler_address
        for _ in range(2):
            command = [
                BIN / "dask",
                "worker",
                address,
                "--host",
                "127.0.0.1",
                "--nthreads",
                "1",
                "--no-nanny",
                "--no-dashboard",
            ]
            worker = subprocess.Popen(
                command, cwd=tmp_path_factory.mktemp("worker"), stderr=subprocess.DEVNULL
            )
            stack.callback(worker.wait)
            stack.callback(worker.kill)
        wait_for(lambda: len(cluster.scheduler.workers) == 2)
        process = project.stall(f"{STUDY} --out run --scheduler {address}")
        for name in ("mine.py", "helper.py"):
            Path(name).unlink()
        (victim,) = (
            p for p in psutil.Process(project.fits()[-1]).parents() if "worker" in p.cmdline()
        )
        victim.kill()
        project.gate.unlink()
        assert process.wait(120) == 0, process.stderr.read()
    assert table("run") == table("unbroken")


def test_workers_that_join_late_are_used(tmp_path):
    """No fit ends before four run at once, which the first worker cannot do alone."""
    distributed = pytest.importorskip("distributed")

    def method(sample):
        (tmp_path / str(os.getpid())).touch()
        deadline = time.monotonic() + 30
        while len(list(tmp_path.iterdir())) < 4 and time.monotonic() < deadline:
            time.sleep(0.05)
        return {"in_time": time.monotonic() < deadline}

    options = {"host": "127.0.0.1", "dashboard_address": None, "processes": False}
    with (
        distributed.LocalCluster(
            n_workers=1, threads_per_worker=1, protocol="tcp", **options
        ) as cluster,
        distributed.Client(cluster),
        parallel_config(backend="dask"),
    ):
        joiner = threading.Thread(
            target=lambda: (wait_for(lambda: any(tmp_path.iterdir())), cluster.scale(4))
        )
        joiner.start()
        results = Runner().run(Study("s", [LINEAR], [10], 16, {"m": method}))
        joiner.join()
    assert results.values("in_time").all()


def test_a_worker_that_holds_the_gil_ends_with_the_command(tmp_path):
    log = tmp_path / "log"
    (tmp_path / "stuck.py").write_text(
        f"import os\ndef f(X, y, d):\n open({str(log)!r}, 'w').write(str(os.getpid()))\n"
        " sum(range(10**15))"
    )
    process = subprocess.Popen([BIN / "rcls", "rates", "stuck.py:f", "--jobs", "1"], cwd=tmp_path)
    wait_for(lambda: log.exists() and log.read_text())
    process.kill()
    process.wait()
    wait_for(lambda: is_gone(int(log.read_text())))


def test_dask_with_one_thread_survives_an_exit_and_a_hang_and_reports_its_own_end(tmp_path):
    distributed = pytest.importorskip("distributed")
    started = tmp_path / "started"

    def method(sample):
        if len(sample.y) == 13:
            started.touch()
        actions = {10: os.getpid, 11: lambda: os._exit(0)}
        return {"pid": actions.get(len(sample.y), lambda: time.sleep(60))()}

    study = Study("s", [LINEAR], [10, 11, 12], 1, {"m": method}, timeout=1)
    options = {"host": "127.0.0.1", "dashboard_address": None, "processes": False}
    with (
        distributed.LocalCluster(
            n_workers=1, threads_per_worker=1, protocol="tcp", **options
        ) as cluster,
        distributed.Client(cluster.scheduler_address, timeout=1),
        parallel_config(backend="dask"),
    ):
        sound, exited, hung = Runner().run(study).records.values()
        assert sound.values["pid"] != os.getpid()
        assert "The process died" in exited.cause
        assert "no result after 1 s" in hung.cause
        closer = threading.Thread(target=lambda: (wait_for(started.exists), cluster.close()))
        closer.start()
        with pytest.raises(OSError, match="The cluster lost work"):
            Runner().run(replace(study, sizes=[13], timeout=3))
        closer.join()
