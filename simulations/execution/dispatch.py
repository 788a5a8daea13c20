"""Dealing cells out to this process, to workers or to a cluster."""

import math
import pickle
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import partial
from itertools import groupby, islice
from typing import Any

from joblib import Parallel, delayed, effective_n_jobs
from joblib.parallel import LokyBackend, get_active_backend
from threadpoolctl import threadpool_limits

from simulations.execution.processes import Call, Job, run_call, run_job
from simulations.execution.worker import Tasks, compute
from simulations.study import Cell, Record, Study
from simulations.user.fingerprint import UserCode
from simulations.user.live import capture

CHUNK_ROWS = 750_000  # a fraction of a second of work, so that workers finish together
CELL_ROWS = 5000  # the fixed cost of a cell, in rows
MANY = 20_000  # cells
LATE_WORKERS = 32  # work for a cluster is dealt for at least so many, since more may yet join
Codes = Mapping[str, tuple[UserCode, ...]]  # for each method, the users' code that its cells call


def dask_client() -> Any:
    """The client, if joblib has been told to use Dask."""
    return getattr(get_active_backend()[0], "client", None)


def one_round(
    study: Study, cells: Tasks, codes: Codes, seed: int, jobs: int
) -> Iterator[dict[Cell, Record]]:
    """Records, as they come. Some cells may be left for another round."""
    client, is_local = dask_client(), isinstance(get_active_backend()[0], LokyBackend)
    workers = max(_threads(client), LATE_WORKERS) if client else effective_n_jobs(jobs)
    is_watched, has_halted = study.isolated or study.timeout is not None, False

    def chunks() -> Iterator[Tasks]:
        kinds: dict[tuple[UserCode, ...], list[Cell]] = {}
        for cell in cells:
            kinds.setdefault(codes[cell.method], []).append(cell)
        for position, chunk in enumerate(c for k in kinds.values() for c in _chunks(k, workers)):
            if position and (has_halted or time.monotonic() > study.deadline):
                return
            yield {cell: cells[cell] for cell in chunk}

    if not client and not is_watched and (workers == 1 or not is_local):
        results = _with_joblib(partial(compute, study, seed=seed), chunks(), jobs)
    else:
        parcel = capture(study, "The study")
        work = (
            Job(parcel, codes[next(iter(chunk)).method], chunk, seed, study.timeout, is_watched)
            for chunk in chunks()
        )
        results = _on_dask(client, work) if client else _in_workers(work, workers)
    for records in results:
        has_halted |= any(record.halted for record in records.values())
        yield records


def _with_joblib(function: Callable[..., Tasks], chunks: Iterator[Tasks], jobs: int) -> Any:
    if effective_n_jobs(jobs) == 1:
        return map(function, chunks)
    streams = get_active_backend()[0].supports_return_generator
    parallel = Parallel(jobs, batch_size=1, return_as="generator_unordered" if streams else "list")
    return parallel(map(delayed(function), chunks))


@contextmanager
def in_background(jobs: int) -> Iterator[Callable[[Callable[[], Any]], Callable[[], Any]]]:
    """Gives a way to start a function of ours in a worker on this machine.

    That returns another function, which waits for the result. One job leaves the work to it.
    """
    if (workers := LokyBackend().effective_n_jobs(jobs)) == 1:
        yield lambda function: function
        return
    with _supervisors(workers) as (threads, cancelled):
        yield lambda function: threads.submit(run_call, Call(function), cancelled).result


def call_all(functions: Sequence[Callable[[], Any]], jobs: int) -> list[Any]:
    """The results of some functions of ours, in order. No digit depends on the number of jobs."""
    with threadpool_limits(1), in_background(jobs) as start:
        return [result() for result in list(map(start, functions))]


def _in_workers(work: Iterator[Job], workers: int) -> Iterator[Tasks]:
    with _supervisors(workers) as (threads, cancelled):
        yield from _as_completed(
            lambda job: threads.submit(run_job, job, cancelled), work, lambda: workers + 1
        )


@contextmanager
def _supervisors(count: int) -> Iterator[tuple[ThreadPoolExecutor, threading.Event]]:
    """A thread for each worker, and the event that tells them to give up, as after Ctrl-C."""
    cancelled = threading.Event()
    with ThreadPoolExecutor(count) as threads:
        try:
            yield threads, cancelled
        finally:
            cancelled.set()
            threads.shutdown(cancel_futures=True)


def _threads(client: Any) -> int:
    return max(sum(client.nthreads().values()), 1)


def _on_dask(client: Any, work: Iterator[Job]) -> Iterator[Tasks]:
    """Dask's own futures report a lost task, which joblib's backend would wait for."""
    executor = client.get_executor(pure=False)
    try:
        submit = partial(executor.submit, _run_pickled)
        results = _as_completed(submit, map(pickle.dumps, work), lambda: 2 * _threads(client))
        yield from map(pickle.loads, results)
    except Exception as error:
        raise OSError(f"The cluster lost work ({error!r}). Mend it, then --resume.") from None
    finally:
        if client.status == "running":
            executor.shutdown(wait=False)


def _run_pickled(job: bytes) -> bytes:
    """As bytes, since Dask rebuilds containers, and would make plain tuples of the cells."""
    return pickle.dumps(run_job(pickle.loads(job)))


def _as_completed(
    submit: Callable[[Any], Any], work: Iterator[Any], at_once: Callable[[], int]
) -> Any:
    """`at_once` is asked again and again, since a cluster grows and shrinks."""
    running: set[Future[Tasks]] = set()
    while running := running | set(map(submit, islice(work, max(at_once() - len(running), 0)))):
        finished, running = wait(running, 1, FIRST_COMPLETED)  # on Windows, Ctrl-C needs a limit
        yield from (future.result() for future in finished)


def _chunks(cells: list[Cell], workers: int) -> list[list[Cell]]:
    """Deal the draws into chunks of about equal cost, keeping each draw's methods together."""
    draws = [list(group) for _, group in groupby(cells, lambda cell: cell[1:4])]
    draws.sort(key=lambda draw: (draw[0].n, draw[0].model))
    rounds = math.ceil(sum(cell.n + CELL_ROWS for cell in cells) / (workers * CHUNK_ROWS))
    if len(cells) > MANY:  # each chunk ends in a write to the journal, which is slow
        rounds = math.ceil(rounds / 8)
    count = min(len(draws), workers * rounds)
    return [[cell for draw in draws[i::count] for cell in draw] for i in range(count)]
