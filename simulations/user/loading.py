"""Importing ``FILE.py:NAME`` or ``MODULE:NAME`` afresh."""

import importlib
import importlib.util
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from simulations.user.code import UserCode, capture
from simulations.user.files import PACKAGES, ROOT, module_files, user_modules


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
    return thing, capture(thing, name, Path(file) if file else None, folder)


def _import_file(path: Path) -> Any:
    module = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(f"_{path.stem}", None))
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


@contextmanager
def _fresh_imports(folder: Path) -> Iterator[None]:
    """Import as a script in `folder` would, leaving no module of the user's behind."""
    shadowed = [name for name in PACKAGES[1:] if folder != ROOT and any(module_files(folder, name))]
    hidden = {
        name: sys.modules.pop(name)
        for name in {*user_modules(), *(n for n in sys.modules if n.split(".")[0] in shadowed)}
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
        for name in user_modules():
            # Under another name, cloudpickle cannot mistake it for a module that workers have.
            sys.modules.pop(name).__name__ = f"user:{name}"
        sys.modules.update(hidden)
