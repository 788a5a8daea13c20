"""Loading a user's code afresh, fingerprinting it, and carrying it to workers."""

import ast
import hashlib
import importlib
import importlib.util
import inspect
import io
import marshal
import pickle
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from types import CodeType
from typing import Any

import cloudpickle

PACKAGES = ("rcls", "simulations", "theory", "reports")
ROOT = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class UserCode:
    """A user's object, pickled with the code of every module of theirs that it refers to.

    Workers therefore need none of the user's files, and cannot run an old version of them.
    The pickle lives in memory only.
    """

    payload: bytes
    sources: dict[str, str]  # the hash of each of the user's files that it imports
    folder: str

    def load(self) -> Any:
        """A fresh copy of the object, so that no state passes between replicates."""
        # An import inside a function escapes the pickle, and a worker may have an old one.
        if any(_imported.setdefault(path, h) != h for path, h in self.sources.items()):
            for name, file in _user_modules().items():
                if file in self.sources:
                    del sys.modules[name]
            _imported.update(self.sources)
        if self.folder and self.folder not in sys.path:
            sys.path.append(self.folder)
        return pickle.loads(self.payload)

    @property
    def fingerprint(self) -> dict[str, str]:
        """The hashes by relative path, which survive moving the project."""
        return {path.removeprefix(self.folder).lstrip("/\\"): h for path, h in self.sources.items()}


_imported: dict[str, str] = {}


class _Pickler(cloudpickle.Pickler):
    """Keeps the file names in code, which cloudpickle drops and tracebacks need."""

    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, CodeType):
            return marshal.loads, (marshal.dumps(obj),)
        return super().reducer_override(obj)


def capture(thing: Any, file: Path | None = None, folder: Path | None = None) -> UserCode:
    """Wrap an object that is defined in `file`, whose imports are found in `folder`."""
    if file is None:
        definition = thing.func if isinstance(thing, partial) else thing
        with suppress(TypeError, OSError):
            file = Path(
                inspect.getfile(
                    definition
                    if inspect.isroutine(definition) or inspect.isclass(definition)
                    else type(definition)
                )
            )
    sources = {}
    if file is not None and file.is_file() and _is_users(str(file)):
        folder = (folder or file.parent).resolve()
        sources = {str(path): file_hash(path) for path in _imports(file.resolve(), folder)}
    registered = cloudpickle.list_registry_pickle_by_value()
    modules = [sys.modules[name] for name in _user_modules() if name not in registered]
    modules = list({m.__name__: m for m in modules if m.__name__ in sys.modules}.values())
    try:
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        _Pickler(buffer := io.BytesIO()).dump(thing)
    except (TypeError, pickle.PicklingError) as error:
        raise ValueError(f"{thing!r} cannot be sent to worker processes: {error}") from None
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)
    return UserCode(buffer.getvalue(), sources, str(folder) if sources else "")


def load_named(spec: str) -> tuple[Any, UserCode]:
    """Import ``FILE.py:NAME`` or ``MODULE:NAME`` afresh. Any failure is a ValueError."""
    where, _, name = spec.rpartition(":")
    if not where or not name:
        raise ValueError(f"Expected FILE.py:NAME or MODULE:NAME, not {spec!r}.")
    is_file = where.endswith(".py")
    if is_file and not Path(where).is_file():
        raise ValueError(f"There is no file {where}.")
    folder = Path(where).resolve().parent if is_file else Path.cwd()
    with _fresh_imports(folder):
        try:
            module = (
                _import_file(Path(where).resolve()) if is_file else importlib.import_module(where)
            )
        except (Exception, SystemExit) as error:
            raise ValueError(f"Cannot import {where}: {type(error).__name__}: {error}") from None
    if not hasattr(module, name):
        origin = module.__name__.removeprefix("user:")
        own = [k for k, v in vars(module).items() if getattr(v, "__module__", None) == origin]
        raise ValueError(f"{where} has no {name!r}. It defines: {', '.join(own) or 'nothing'}.")
    thing, file = getattr(module, name), getattr(module, "__file__", None)
    return thing, capture(thing, Path(file) if file else None, folder)


def _import_file(path: Path) -> Any:
    module = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(f"_{path.stem}", None))
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


@contextmanager
def _fresh_imports(folder: Path) -> Iterator[None]:
    """Import as a script in `folder` would, leaving no module of the user's behind."""
    shadowed = [
        name for name in PACKAGES[1:] if folder != ROOT and any(_module_files(folder, name))
    ]
    hidden = {
        name: sys.modules.pop(name)
        for name in {*_user_modules(), *(n for n in sys.modules if n.split(".")[0] in shadowed)}
    }
    settings = sys.dont_write_bytecode, list(sys.path)
    # Bytecode is keyed by size and by the second, so it can hide a quick edit.
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.dont_write_bytecode, sys.path[:] = settings
        for name in _user_modules():
            # Under another name, cloudpickle cannot mistake it for a module that workers have.
            sys.modules.pop(name).__name__ = f"user:{name}"
        sys.modules.update(hidden)


def _user_modules() -> dict[str, str]:
    """The file of each imported module that is the user's own, pure Python code."""
    files = {
        name: file
        for name, module in list(sys.modules.items())
        if isinstance(file := getattr(module, "__dict__", {}).get("__file__"), str)
        and name not in ("__main__", "__mp_main__")
        and _is_users(file)
    }
    compiled = {name.split(".")[0] for name, file in files.items() if not file.endswith(".py")}
    return {name: file for name, file in files.items() if name.split(".")[0] not in compiled}


@cache
def _is_users(file: str) -> bool:
    return not any(map(Path(file).resolve().is_relative_to, _library_folders()))


@cache
def _library_folders() -> list[Path]:
    installed = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    return [*(Path(folder).resolve() for folder in installed), *(ROOT / name for name in PACKAGES)]


def _module_files(folder: Path, module: str) -> Iterator[Path]:
    """The files in `folder` that importing the dotted name `module` would run."""
    for part in filter(None, module.split(".")):
        folder = folder / part
        yield from filter(Path.is_file, [folder.with_name(f"{part}.py"), folder / "__init__.py"])


def _imports(file: Path, folder: Path) -> list[Path]:
    """`file` and the user's files that it imports, directly or not, even inside functions."""
    found, roots = (
        [file],
        [folder, *(Path(entry).resolve() for entry in sys.path if _is_users(entry))],
    )
    for current in found:
        for node in ast.walk(ast.parse(current.read_bytes())) if current.suffix == ".py" else ():
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix, level = getattr(node, "module", None) or "", getattr(node, "level", 0)
                found += dict.fromkeys(
                    path
                    for alias in node.names
                    for root in ([current.parents[level - 1]] if level else roots)
                    for path in _module_files(root, f"{prefix}.{alias.name}")
                    if path not in found and _is_users(str(path))
                )
    return found


def file_hash(path: Path) -> str:
    """The SHA-256 of a file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
