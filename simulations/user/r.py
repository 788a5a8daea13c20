"""Estimators written in R. One R process serves all the fits of a worker."""

import json
import re
import shutil
import subprocess
import tempfile
import warnings
import weakref
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from rcls.subspace import Array
from simulations.user.files import Sources, digest
from simulations.user.fingerprint import UserCode

MARK = "\x1ercls\t"  # begins each line of a reply, to tell it from what the user's code prints
SOURCED = re.compile(rb"""\bsource\(\s*(?:file\s*=\s*)?["']([^"']+)["']""")


class RError(Exception):
    """An error in R."""


class RStopError(ValueError):
    """The user's R code called `stop`."""


class _Session:
    """An R process that has read one file. It ends when its input closes."""

    def __init__(self, file: Path) -> None:
        if not (program := shutil.which("Rscript")):
            raise ValueError(
                f"{file.name} needs R, and there is no Rscript on the PATH. Install R from "
                "r-project.org, or on Debian and Ubuntu with: apt install r-base-core"
            )
        command = [program, str(Path(__file__).with_name("serve.R"))]
        self.process: Any = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        weakref.finalize(self, _close, self.process)
        self.ask(f"read_file({_literal(str(file))})")

    def ask(self, request: str, *arrays: Array) -> list[list[str]]:
        """Send a call with its data, and return the fields of each line of the reply."""
        with suppress(BrokenPipeError):  # the reply will show why
            self.process.stdin.write(request.encode() + b"\0")
            self.process.stdin.writelines(array.tobytes("F") for array in arrays)
            self.process.stdin.flush()
        lines: list[list[str]] = []
        printed: deque[str] = deque(maxlen=6)
        for raw in self.process.stdout:
            line = raw.decode(errors="replace").rstrip("\r\n")
            if line == f"{MARK}done":
                return _without_conditions(lines)
            if line.startswith(MARK):
                lines.append(line.removeprefix(MARK).split("\t"))
            elif line.strip():
                printed.append(line.strip())
        raise ChildProcessError(f"R ended with status {self.process.wait()}. {' '.join(printed)}")


def _close(process: Any) -> None:
    with suppress(subprocess.TimeoutExpired, ValueError):  # it ends once its input is closed
        process.communicate(timeout=2)
    process.kill()


def _without_conditions(lines: list[list[str]]) -> list[list[str]]:
    """Pass R's warnings and errors on as Python's."""
    for kind, *fields in lines:
        if kind == "warning":
            warnings.warn(fields[0], stacklevel=2)
        elif kind in ("error", "stop"):
            if "cannot allocate" in fields[0]:
                raise MemoryError(fields[0])
            raise (RStopError if kind == "stop" else RError)(fields[0])
    return [line for line in lines if line[0] != "warning"]


def _literal(value: Any) -> str:
    """A Python value as R code."""
    if isinstance(value, list | tuple):
        return f"c({', '.join(map(_literal, value))})"
    if value is None or isinstance(value, bool):
        return {None: "NULL", True: "TRUE", False: "FALSE"}[value]
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    return float(value).hex().replace("inf", "Inf").replace("nan", "NaN")


@dataclass(frozen=True, eq=False)
class RCode(UserCode):
    """A function of (X, y, d) in an R file."""

    file: str
    name: str
    packages: Mapping[str, str]  # their versions, and that of R

    def versions(self) -> dict[str, str]:
        return dict(self.packages)

    @contextmanager
    def opened(self) -> Iterator[Any]:
        session = self._session()
        session.ask("start_afresh()")

        def fit(X: Array, y: Array, d: Any, seed: int | None = None, **settings: Any) -> Any:
            modes = ["integer" if one.dtype.kind in "iu" else "double" for one in (X, y)]
            fixed = map(_literal, [self.name, X.shape, modes, d, (seed or 0) % 2**31])
            named = (f"`{key}` = {_literal(value)}" for key, value in settings.items())
            request = f"fit({', '.join(fixed)}, list({', '.join(named)}))"
            reply = session.ask(request, X.astype("<f8"), y.astype("<f8"))
            arrays = {f"{name}_": _array(shape, values) for _, name, shape, values in reply}
            return SimpleNamespace(components_=arrays.pop("basis_").T, **arrays)

        yield fit

    def _session(self) -> _Session:
        key = self.file, self.fingerprint
        if key not in _sessions or _sessions[key].process.poll() is not None:
            _sessions.clear()
            if self.sources == _with_sourced(Path(self.file)):
                _sessions[key] = _Session(Path(self.file))
            else:  # the files were edited since the run began, or are on another machine
                with tempfile.TemporaryDirectory() as folder:
                    for path, source in self.sources.items():
                        _moved(path, folder).parent.mkdir(parents=True, exist_ok=True)
                        _moved(path, folder).write_bytes(source)
                    _sessions[key] = _Session(_moved(self.file, folder))
        return _sessions[key]


_sessions: dict[tuple[str, str], _Session] = {}


def _moved(path: str, folder: str) -> Path:
    return Path(folder, *Path(path).parts[1:])


def _array(shape: str, values: str) -> Array:
    numbers = [np.nan if text == "NA" else float.fromhex(text) for text in values.split()]
    return np.reshape(numbers, [int(size) for size in shape.split()], order="F")


def _with_sourced(file: Path) -> Sources:
    """The file, and those that it names in calls of `source`."""
    found: Sources = {}
    waiting = [file]
    for path in waiting:
        if str(path) not in found and path.is_file():
            found[str(path)] = path.read_bytes()
            names = (name.decode(errors="replace") for name in SOURCED.findall(found[str(path)]))
            waiting += [(file.parent / name).resolve() for name in names]
    return found


def load_r(file: Path, name: str) -> RCode:
    """Read the file in R, and find the function. Any failure is a ValueError."""
    sources = _with_sourced(file)
    try:
        session = _Session(file)
        (_, content), *packages = session.ask(f"describe({_literal(name)})")
    except (RError, RStopError, ChildProcessError) as error:
        raise ValueError(f"Cannot use {file.name}: {error}") from None
    fingerprint = digest(content, *list(sources.values())[1:])
    _sessions.clear()
    _sessions[str(file), fingerprint] = session
    versions = {package: number for _, package, number in packages}
    return RCode(fingerprint, sources, str(file.parent), str(file), name, versions)
