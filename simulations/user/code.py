"""Fingerprinting a user's code, and carrying it to workers."""

import dis
import hashlib
import inspect
import io
import marshal
import pickle
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from simulations.user.files import (
    file_hash,
    imported_files,
    is_users,
    sources_of_module,
    user_modules,
)


@dataclass(frozen=True)
class UserCode:
    """A user's object, pickled with the code of every module of theirs that it refers to.

    Workers therefore need none of the user's files, and cannot run an old version of them.
    The pickle lives in memory only.
    """

    payload: bytes = field(repr=False)
    sources: dict[str, str]  # the hash of each of the user's files that it imports
    folder: str
    fingerprint: str

    def load(self) -> Any:
        """A fresh copy of the object, so that no state passes between replicates."""
        # An import inside a function escapes the pickle, and a worker may have an old one.
        if any(_imported.setdefault(path, h) != h for path, h in self.sources.items()):
            for name, file in user_modules().items():
                if file in self.sources:
                    del sys.modules[name]
            _imported.update(self.sources)
        if self.folder and self.folder not in sys.path:
            sys.path.append(self.folder)
        return pickle.loads(self.payload)

    @property
    def file_hashes(self) -> dict[str, str]:
        """The hashes by relative path, which survive moving the project."""
        return {path.removeprefix(self.folder).lstrip("/\\"): h for path, h in self.sources.items()}


_imported: dict[str, str] = {}


class _Pickler(cloudpickle.Pickler):
    """Keeps the file names in code, which cloudpickle drops and tracebacks need."""

    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, CodeType):
            return marshal.loads, (marshal.dumps(obj),)
        return super().reducer_override(obj)


class _Fingerprinter(cloudpickle.Pickler):
    """Writes what an object does, without the paths and random ids that a real pickle holds."""

    def __init__(self, thing: Any) -> None:
        super().__init__(buffer := io.BytesIO())
        self.sources: dict[str, str] = {}  # the user's files that are imported inside functions
        self.dump(thing)
        buffer.write("".join(self.sources.values()).encode())
        self.digest = hashlib.sha256(buffer.getbuffer()).hexdigest()[:20]

    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, UserCode):
            return str, (obj.fingerprint,)
        if isinstance(obj, CodeType):
            for step in dis.get_instructions(obj):
                if step.opname == "IMPORT_NAME" and step.argval:
                    self.sources |= sources_of_module(step.argval)
            return str, (), (obj.co_code, obj.co_consts, obj.co_names, obj.co_varnames)
        if isinstance(obj, ModuleType) and hasattr(obj, "__file__") and is_users(str(obj.__file__)):
            return str, (), {name: v for name, v in vars(obj).items() if not name.startswith("__")}
        reduced = super().reducer_override(obj)
        if reduced is not NotImplemented and isinstance(obj, type | FunctionType) and reduced[2:]:
            return str, (), (getattr(obj, "__code__", None) or obj.__bases__, reduced[2])  # type: ignore[union-attr]
        wrapped = getattr(obj, "__wrapped__", None) if callable(obj) else None
        if isinstance(wrapped, FunctionType) and is_users(wrapped.__code__.co_filename):
            return str, (), wrapped  # a cache or compiler would be pickled by its name alone
        return reduced


def fingerprints(*things: Any) -> list[str]:
    """A hash of each object's parameters, and of all the user's code that it refers to."""
    digests = []
    with _users_modules_by_value():
        for thing in things:
            try:
                digests.append(_Fingerprinter(thing).digest)
            except Exception:  # it cannot be told from any other, so nothing is reused for it
                digests.append(uuid.uuid4().hex)
    return digests


def capture(
    thing: Any, name: str, file: Path | None = None, folder: Path | None = None
) -> UserCode:
    """Wrap an object that is defined in `file`, whose imports are found in `folder`."""
    if file is None:
        definition = thing.func if isinstance(thing, partial) else thing
        is_code = inspect.isroutine(definition) or inspect.isclass(definition)
        with suppress(TypeError, OSError):
            file = Path(inspect.getfile(definition if is_code else type(definition)))
    sources = {}
    if file is not None and file.is_file() and is_users(str(file)):
        folder = (folder or file.parent).resolve()
        sources = {str(path): file_hash(path) for path in imported_files(file.resolve(), folder)}
    try:
        with _users_modules_by_value():
            _Pickler(buffer := io.BytesIO()).dump(thing)
            content = _Fingerprinter(thing)
    except (TypeError, pickle.PicklingError) as error:
        raise ValueError(f"{name} cannot be sent to worker processes: {error}") from None
    fingerprint = content.digest
    return UserCode(
        buffer.getvalue(), content.sources | sources, str(folder) if sources else "", fingerprint
    )


@contextmanager
def _users_modules_by_value() -> Iterator[None]:
    registered = cloudpickle.list_registry_pickle_by_value()
    modules = [sys.modules[name] for name in user_modules() if name not in registered]
    modules = list({m.__name__: m for m in modules if m.__name__ in sys.modules}.values())
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)
