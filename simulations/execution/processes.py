"""Worker processes, each for one piece of a user's code. A hang or crash ends only the worker."""

import faulthandler
import gc
import math
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest.mock import patch

from simulations.execution.worker import Tasks, each_record
from simulations.study import Cell, Record
from simulations.user.fingerprint import UserCode

# threadpoolctl reaches neither Apple's Accelerate, nor R, nor what the user imports later.
ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)
LOG = "crash.log"
LONGEST_SOCKET_FOLDER = 70  # bytes, since the whole path of a socket may have 107
MOST_IDLE = 2 * (os.cpu_count() or 1) + 2
START_METHOD = "forkserver" if sys.platform == "linux" else "spawn"


@dataclass(frozen=True)
class Job:
    """Cells of a study, and the users' code that they call."""

    study: UserCode
    codes: tuple[UserCode, ...]
    cells: Tasks
    seed: int
    timeout: float | None
    is_watched: bool  # each record comes at once, so that the cell which kills a worker is known

    @property
    def setting(self) -> int:
        """Jobs share a worker only if this agrees, since a file's top level can change anything."""
        code = [one.fingerprint for one in self.codes], self.study.sources
        variables = {**os.environ, "PYTEST_CURRENT_TEST": ""}  # which every test would change
        return hash(repr([code, os.getcwd(), sys.path, sorted(variables.items())]))

    def work(self, send: Callable[[Any], None], log: Any) -> Tasks:
        """In the worker: compute the cells, and return the records that were not sent."""
        for code in self.codes:  # now, since an import is no part of a fit's time
            with suppress(Exception, SystemExit):  # each cell will meet it again, and record it
                code.load()
        with self.study.opened() as study, _watchdog(self.timeout, log) as before_cell:
            records = each_record(study, self.cells, self.seed, before_cell)
            if not self.is_watched:
                return dict(records)
            for record in records:
                send([record])
        return {}


@dataclass(frozen=True)
class Call:
    """Any other work of ours, such as drawing a figure."""

    function: Callable[[], Any]
    setting = 0

    def work(self, send: Callable[[Any], None], log: Any) -> dict[str, Any]:
        """In the worker."""
        return {"result": self.function()}


def run_call(call: Call, cancelled: threading.Event | None = None) -> Any:
    """The result of a call in a worker."""
    answer: dict[str, Any] = {}
    worker = _take_worker(call.setting)
    if not worker.finishes(call, answer, cancelled):
        raise ChildProcessError(_failure(worker.close(), None))
    _keep_worker(worker)
    return answer["result"]


def run_job(job: Job, cancelled: threading.Event | None = None) -> dict[Cell, Record]:
    """Compute a job in a worker, or its cells up to the first that hangs or kills the worker."""
    records: dict[Cell, Record] = {}
    suspect = None
    while left := {cell: task for cell, task in job.cells.items() if cell not in records}:
        worker, was_watched = _take_worker(job.setting), job.is_watched
        if worker.finishes(replace(job, cells=left), records, cancelled):
            _keep_worker(worker)
            break
        log, job = worker.close(), replace(job, is_watched=True)
        cell = next((cell for cell in left if cell not in records), None)
        # A worker may be killed from outside, so a cell is blamed when it has killed two.
        if cell and was_watched and (cell == suspect or log.startswith("Timeout")):
            failure = _failure(log, job.timeout)
            return records | {cell: replace(left[cell], failure=failure, halted=True)}
        suspect = cell if was_watched else None
    return records


def _failure(log: str, timeout: float | None) -> str:
    """Faulthandler's log as a traceback."""
    frames = [line for line in reversed(log.splitlines()) if line.startswith("  File ")]
    reason = log.partition("\n")[0].removeprefix("Fatal Python error: ").lower()
    cause = f"The process died: {reason or 'it exited, or was killed, perhaps for lack of memory'}."
    if log.startswith("Timeout"):
        cause = f"TimeoutError: no result after {timeout:g} s"
    return "\n".join(["Traceback (most recent call last):", *frames, cause] if frames else [cause])


@cache
def _fork_server() -> Any:
    """Our own. The common one would pass our settings on to the user's pools."""
    from multiprocessing import forkserver  # other systems may lack it

    return forkserver.ForkServer()


def start_fork_server(*modules: str) -> None:
    """It imports the libraries once, in the background. A new worker then takes milliseconds."""
    if START_METHOD == "forkserver":
        _fork_server().set_forkserver_preload([__name__, *modules])
        is_short = len(os.fsencode(tempfile.gettempdir())) <= LONGEST_SOCKET_FOLDER
        short = nullcontext() if is_short else patch("tempfile.tempdir", "/tmp")
        with _lock, _clean_start(), short:
            _fork_server().ensure_running()


def _on_our_server() -> AbstractContextManager[Any]:
    if START_METHOD != "forkserver":
        return nullcontext()
    start_fork_server()
    connect = _fork_server().connect_to_new_process
    return patch("multiprocessing.forkserver.connect_to_new_process", connect)


class _Worker:
    """A process, as its supervisor sees it."""

    def __init__(self, setting: int) -> None:
        context: Any = multiprocessing.get_context(START_METHOD)
        folder = tempfile.mkdtemp(prefix="rcls-")  # also for R, which cannot tidy up once killed
        self.setting, self.log = setting, Path(folder, LOG)
        self.connection, far_end = context.Pipe()
        lifeline, self.lifeline = context.Pipe(duplex=False)
        arguments = far_end, lifeline, folder, {**os.environ, **ONE_THREAD, "TMPDIR": folder}
        self.process = context.Process(target=_serve, args=arguments, daemon=True)
        with _on_our_server(), _clean_start(), far_end, lifeline:
            self.process.start()
        self._end = weakref.finalize(self, _end, self.process, self.lifeline, folder)

    def finishes(self, job: Job | Call, records: Any, cancelled: threading.Event | None) -> bool:
        """Add the job's records as they come. False if the process died."""
        with suppress(EOFError, ConnectionError):
            self.connection.send(job)
            while not (cancelled and cancelled.is_set()):
                if self.connection.poll(0.1):
                    new, is_last = self.connection.recv()
                    if isinstance(new, Exception):
                        raise new
                    records.update(new)
                    if is_last:
                        return True
                elif not self.process.is_alive():
                    return False
            self.close()
            raise CancelledError
        return False

    def close(self) -> str:
        """End the process and all that it started. Returns what it logged of its death."""
        log = self.log.read_text(errors="replace") if self.log.exists() else ""
        self._end()
        return log


def _end(process: Any, lifeline: Any, folder: str) -> None:
    lifeline.close()
    process.kill()
    process.join()
    shutil.rmtree(folder, ignore_errors=True)


_idle: list[_Worker] = []
_lock = threading.RLock()


def _take_worker(setting: int) -> _Worker:
    with _lock:
        worker = next((one for one in reversed(_idle) if one.setting == setting), None)
        if worker is None:
            return _Worker(setting)
        _idle.remove(worker)
    return worker if worker.process.is_alive() else _take_worker(setting)


def _keep_worker(worker: _Worker) -> None:
    with _lock:
        _idle.append(worker)
        if len(_idle) > MOST_IDLE:
            _idle.pop(0).close()


@contextmanager
def _clean_start() -> Iterator[None]:
    """A worker must not run the user's script again, nor import their `simulations.py` as ours."""
    path = {"PYTHONSAFEPATH": "1", "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    this = multiprocessing.current_process()
    main, is_daemon = sys.modules["__main__"], this.daemon
    sys.modules["__main__"], this.daemon = ModuleType("__main__"), False  # Dask's are daemons
    saved = {name: os.environ.get(name) for name in ONE_THREAD | path}
    os.environ.update(ONE_THREAD | path)
    try:
        yield
    finally:
        sys.modules["__main__"], this.daemon = main, is_daemon
        for name, value in saved.items():
            os.environ.pop(name) if value is None else os.environ.update({name: value})


def _serve(connection: Any, lifeline: Any, folder: str, environment: dict[str, str]) -> None:
    """The life of a worker. To the user's code it looks like a script of their own."""
    gc.freeze()  # or every full collection would walk, and so copy, the libraries that it inherits
    os.environ.clear()
    os.environ.update(environment)
    multiprocessing.current_process().daemon = False
    multiprocessing.set_start_method(None, force=True)
    _end_with(lifeline, folder)
    with open(Path(folder, LOG), "w") as log, suppress(EOFError, ConnectionError):
        faulthandler.enable(log, all_threads=False)
        while True:
            job = connection.recv()
            try:
                rest = job.work(lambda some: connection.send((some, False)), log)
            except Exception as error:
                rest = ValueError(f"A worker failed outside any fit: {error!r}")
            connection.send((rest, True))


@contextmanager
def _watchdog(seconds: float | None, log: Any) -> Iterator[Callable[[], None]]:
    """Gives a function to call before each cell. If that cell overruns, this process ends.

    It needs no signal, and works in compiled code. Setting it costs as much as a small fit, so it
    is set a twentieth too long, and again only once that twentieth has passed.
    """
    last_set = -math.inf

    def before_cell() -> None:
        nonlocal last_set
        if seconds and time.monotonic() - last_set > seconds / 20:
            faulthandler.dump_traceback_later(seconds + seconds / 20, exit=True, file=log)
            last_set = time.monotonic()

    try:
        yield before_cell
    finally:
        faulthandler.cancel_dump_traceback_later()


def _end_with(lifeline: Any, folder: str) -> None:
    """Leave Ctrl-C to the supervisor, and end when that closes the lifeline or is killed."""
    if sys.platform != "win32":
        os.setsid()
        # A thread could not run while a fit holds the GIL. This also ends R and the user's pools.
        script = 'read line; rm -rf -- "$0"; kill -9 0'
        subprocess.Popen(["/bin/sh", "-c", script, folder], stdin=lifeline.fileno())
        return

    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
