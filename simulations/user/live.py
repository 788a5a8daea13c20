"""Carrying an object of this process, such as a notebook's function, to workers."""

import io
import marshal
import pickle
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from types import CodeType
from typing import Any

import cloudpickle

from simulations.user.files import user_modules, users_folders, with_imports
from simulations.user.fingerprint import UserCode, by_value, contents
from simulations.user.imports import Imports
from simulations.user.state import seeded

_made_here: set[str] = set()  # one mark, which a worker does not inherit


@dataclass(frozen=True, eq=False)
class LiveCode(UserCode):
    """A pickle that names what the user's modules define, so that a worker imports them.

    The module in memory may differ from its file, after an assignment or an edit. A worker that
    gets another fingerprint therefore takes `copy`, which holds those definitions themselves.
    """

    named: bytes = field(repr=False)
    copy: bytes | None = field(repr=False)
    folders: tuple[str, ...]
    is_readable: bool
    process: str

    @contextmanager
    def opened(self) -> Iterator[Any]:
        if self.process in _made_here or not (self.sources or self.named != self.copy):
            yield pickle.loads(self.copy or self.named)
            return
        imports = _imports(self.folders, tuple(self.sources.items()))
        imports.forget_if_changed()
        is_fresh = not imports.modules
        with imports.active():
            with seeded(0) if is_fresh else nullcontext():
                thing = pickle.loads(_faithful_pickle(self))
            if is_fresh:
                imports.remember()
            yield thing


@lru_cache(maxsize=16)
def _imports(folders: tuple[str, ...], sources: tuple[tuple[str, bytes], ...]) -> Imports:
    return Imports(folders, dict(sources))


@lru_cache(maxsize=16)
def _faithful_pickle(code: LiveCode) -> bytes:
    if code.copy in (None, code.named):
        return code.named
    with suppress(Exception):  # its module cannot be imported here
        thing = pickle.loads(code.named)
        if not code.is_readable or contents(thing)[0].digest == code.fingerprint:
            return code.named
    return code.copy or code.named


class _Pickler(cloudpickle.Pickler):
    """Keeps the file names in code, which cloudpickle drops and tracebacks need."""

    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, CodeType):
            return marshal.loads, (marshal.dumps(obj),)
        return super().reducer_override(obj)


def _pickled(thing: Any) -> bytes:
    _Pickler(buffer := io.BytesIO()).dump(thing)
    return buffer.getvalue()


def capture(thing: Any, name: str) -> LiveCode:
    """Wrap an object as it is now."""
    try:
        named = _pickled(thing)
    except (TypeError, pickle.PicklingError) as error:
        raise ValueError(
            f"{name} cannot be sent to worker processes: {error}. Define it in a file, and name "
            "it as FILE.py:NAME."
        ) from None
    modules, copy = user_modules(), None
    with suppress(Exception), by_value(modules):  # then the names must do
        copy = _pickled(thing)
    (content,) = contents(thing, modules=modules)
    if not _made_here:
        _made_here.add(uuid.uuid4().hex)
    sources = with_imports(list(content.files)) if content.files else {}
    is_plain = named == copy and not sources
    folders = () if is_plain else tuple(map(str, users_folders()))
    (process,) = _made_here
    return LiveCode(
        content.digest,
        sources,
        "",
        named,
        copy,
        folders,
        content.is_readable,
        process,
        libraries=content.libraries,
    )
