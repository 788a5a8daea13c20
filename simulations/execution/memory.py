"""Refusing a study that would not fit into the memory that this process may use."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil
from joblib import effective_n_jobs

from simulations.execution.dispatch import dask_client
from simulations.execution.journal import RefusedError
from simulations.study import Study

RECORD_BYTES = 1200  # a record in memory, with its share of the table written at the end
COPIES_OF_X = 5  # the draw, its temporaries, and the working copies of a typical estimator
MEMBERSHIP, GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def require_memory(study: Study, jobs: int) -> None:
    """Refuse a study whose estimated peak memory exceeds what is free."""
    draws = len(study.scenarios) * study.replicates
    records, one_job, at_once = RECORD_BYTES * draws * len(study.methods), 0, 0
    if not dask_client():
        shapes = ((n, model.dimension + 1) for model, n in study.scenarios)
        one_job = max(8 * COPIES_OF_X * D * (n + 10 * min(n, D)) for n, D in shapes)
        at_once = min(effective_n_jobs(jobs), draws)
    shared = min(psutil.virtual_memory().available, *_limits_of_groups(), _limit_of_slurm())
    for needed, free, whose in [
        (records + at_once * one_job, shared, "this machine, container or batch job"),
        (max(records, one_job), _room_in_address_space(), "the limit that ulimit -v sets"),
    ]:
        if needed > free:
            raise RefusedError(
                f"This study needs about {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} "
                f"GB is free within {whose}. Use smaller sizes, fewer replicates or fewer jobs."
            )


def _limits_of_groups() -> Iterator[int]:
    """Those of Linux's control groups, of version 2 or 1, which containers and SLURM set."""
    for line in MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else ():
        _, controllers, name = line.split(":", 2)
        if controllers in ("", "memory"):
            group = Path(name.lstrip("/"))
            file = "memory.limit_in_bytes" if controllers else "memory.max"
            for folder in (group, *group.parents):
                with suppress(OSError, ValueError):  # it has none, or it is "max"
                    yield int((GROUPS / controllers / folder / file).read_text())


def _limit_of_slurm() -> float:
    per_cpu, cpus, per_node = (
        int(os.environ.get(f"SLURM_{name}", 0))
        for name in ("MEM_PER_CPU", "CPUS_ON_NODE", "MEM_PER_NODE")
    )
    return 2**20 * (per_node or per_cpu * cpus) or math.inf


def _room_in_address_space() -> float:
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        if (limit := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            return max(limit - process.memory_info().vms, 0)
    return math.inf
