"""Finding ``FILE.py:NAME``, ``MODULE:NAME`` or ``FILE.R:NAME``."""

import importlib
import importlib.util
import io
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from simulations.user.files import digest, is_users, module_files, side_effects, with_imports
from simulations.user.fingerprint import UserCode, contents
from simulations.user.imports import Imports
from simulations.user.r import load_r
from simulations.user.state import seeded

_imports: dict[tuple[str, str], Imports] = {}  # by file and fingerprint


@dataclass(frozen=True, eq=False)
class FileCode(UserCode):
    """A name in a Python file or module. Each process imports that for itself."""

    where: str
    name: str

    @contextmanager
    def opened(self) -> Iterator[Any]:
        key = self.where, self.fingerprint
        if key not in _imports:
            _imports[key] = Imports([self.folder], self.sources)
        _imports[key].forget_if_changed()
        with _imports[key].active():
            yield getattr(_import(self.where, _imports[key]), self.name)


def is_from_file(spec: str) -> bool:
    """Whether a name is meant to point into a file or module."""
    return ":" in spec or spec.lower().endswith((".py", ".r"))


def load_named(spec: str) -> UserCode:
    """Read the code afresh. Any failure is a ValueError."""
    if not (parts := re.fullmatch(r"(.+):([^:/\\]+)", spec)) or spec.lower().endswith(".py"):
        raise ValueError(f"Expected FILE.py:NAME, FILE.R:NAME or MODULE:NAME, not {spec!r}.")
    where, name = parts.groups()
    if not where.lower().endswith((".py", ".r")):
        return _load_python(where, name, Path.cwd())
    if not Path(where).expanduser().is_file():
        raise ValueError(f"There is no file {where}.")
    file = Path(where).expanduser().resolve()
    is_r = file.suffix.lower() == ".r"
    return load_r(file, name) if is_r else _load_python(str(file), name, file.parent)


def _load_python(where: str, name: str, folder: Path) -> FileCode:
    first = [Path(where)] if _is_file(where) else list(module_files(folder, where))
    with Imports([str(folder)], {}).active():
        imports = Imports([str(folder)], with_imports(first))
    importlib.invalidate_caches()
    with imports.active():
        try:
            module = _import(where, imports)
        except (Exception, SystemExit) as error:
            raise ValueError(f"Cannot import {where}: {type(error).__name__}: {error}") from None
        if not hasattr(module, name):
            own = [k for k, v in vars(module).items() if _home(v) == module.__name__]
            raise ValueError(f"{where} has no {name!r}. It defines: {', '.join(own) or 'nothing'}.")
        file = getattr(module, "__file__", None)
        first = [Path(file)] if file and is_users(file) else []
        sources = with_imports([*first, *map(Path, imports.sources)]) | imports.sources
        (content,) = contents(getattr(module, name), modules=imports.states)
    # A module that was taken apart counts by what the object uses of it, and any other as a whole.
    apart = {getattr(one, "__file__", "") for one in imports.modules.values()}
    parts = [
        side_effects(source) if path in apart and content.is_readable else source
        for path, source in sorted(sources.items())
        if path in apart or not Path(path).is_relative_to(folder) or not content.is_readable
    ]
    fingerprint = digest(content.digest if content.is_readable else name, *filter(None, parts))
    _imports[where, fingerprint] = imports
    libraries = content.libraries
    return FileCode(fingerprint, sources, str(folder), where, name, libraries=libraries)


def _home(thing: Any) -> str:
    return getattr(thing, "__module__", "")


def _is_file(where: str) -> bool:
    return where.lower().endswith(".py")


def _import(where: str, imports: Imports) -> ModuleType:
    """The module, whose top level runs only if it has not yet."""
    name = Path(where).stem.replace(".", "_") if _is_file(where) else where
    while _is_file(where) and getattr(sys.modules.get(name), "__file__", where) != where:
        name = f"_{name}"  # the file has the name of a library
    if name not in sys.modules:
        with seeded(0), redirect_stdout(io.StringIO()):
            if _is_file(where):
                spec = imports.spec_of(name, Path(where))
                sys.modules[name] = importlib.util.module_from_spec(spec)
                try:
                    spec.loader.exec_module(sys.modules[name])
                except BaseException:
                    del sys.modules[name]
                    raise
            importlib.import_module(name)
        imports.remember()
    return sys.modules[name]
