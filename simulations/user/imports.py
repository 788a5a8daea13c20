"""Importing a user's modules in the ordinary way, but apart from those of anybody else."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from simulations.user.files import PACKAGES, Sources, is_users
from simulations.user.state import state_of

_compiled = lru_cache(maxsize=256)(lambda source, path: compile(source, path, "exec"))


class Imports:
    """The modules found in some folders, which are in `sys.modules` only while `active`.

    So two files can each have a `helper`. A file is read once, into `sources`: an edit during a
    run, stale bytecode or a worker that lacks the file changes nothing.
    """

    def __init__(self, folders: Sequence[str], sources: Sources) -> None:
        self.folders, self.sources = list(folders), dict(sources)
        self.modules: dict[str, ModuleType] = {}
        self.states: dict[str, list[Any]] = {}
        self._path, self._directory = [*folders, *sys.path], ""
        self._shared = set(sys.path) - set(folders)
        self._names = {
            Path(file).relative_to(folder).parts[0].removesuffix(".py")
            for file in sources
            for folder in folders
            if Path(file).is_relative_to(folder)
        }

    @contextmanager
    def active(self) -> Iterator[None]:
        """Let the user's code run, with its own modules, search path and working directory."""
        path, directory, hidden = list(sys.path), os.getcwd(), self._hide_namesakes()
        sys.modules.update(self.modules)
        sys.path[:], count = self._path, len(sys.modules)
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)
        os.chdir(self._directory or directory)
        try:
            yield
        finally:
            sys.meta_path.remove(self)
            names = self._imported(self._names) if len(sys.modules) != count else self.modules
            self.modules = {name: sys.modules.pop(name) for name in names}
            sys.modules.update(hidden)
            self._path, sys.path[:] = list(sys.path), path
            if os.getcwd() != directory:
                self._directory = os.getcwd()
                os.chdir(directory)

    def _hide_namesakes(self) -> dict[str, ModuleType]:
        taken = self._names & sys.modules.keys()
        self._names -= (libraries := {name for name in taken if _is_library(name)})
        return {name: sys.modules.pop(name) for name in self._imported(taken - libraries)}

    @staticmethod
    def _imported(packages: set[str]) -> list[str]:
        return [n for n in list(sys.modules) if n.partition(".")[0] in packages] if packages else []

    def remember(self) -> None:
        """Take the modules' present state for the fresh one. Call it while active."""
        self.states = {name: state_of(sys.modules[name]) for name in self._imported(self._names)}

    def forget_if_changed(self) -> bool:
        """Drop the modules if a call has left state in one, so that they are imported anew."""
        if all(state_of(one) == self.states.get(name, []) for name, one in self.modules.items()):
            return False
        self.modules, self.states = {}, {}
        return True

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        """Answer Python's import system for the modules that are the user's."""
        *packages, stem = name.split(".")
        roots = [Path(entry).resolve() for entry in sys.path if entry not in self._shared]
        for folder in (root.joinpath(*packages) for root in roots):
            for file in (folder / stem / "__init__.py", folder / f"{stem}.py"):
                if str(file) in self.sources or (file.is_file() and is_users(str(file))):
                    usual = PathFinder.find_spec(name, path)
                    if not (usual and usual.origin) or is_users(usual.origin) or name in PACKAGES:
                        return self.spec_of(name, file)
        return None

    def spec_of(self, name: str, file: Path) -> Any:
        """How to import a file as the module `name`."""
        self._names.add(name.partition(".")[0])
        if str(file) not in self.sources:
            self.sources[str(file)] = file.read_bytes()
        return spec_from_file_location(name, file, loader=_Loader(name, str(file), self))


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, imports: Imports) -> None:
        super().__init__(name, path)
        self.imports = imports

    def get_code(self, fullname: str) -> CodeType:
        return _compiled(self.imports.sources[self.path], self.path)

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        self.imports.states[self.name] = state_of(module)


def _is_library(name: str) -> bool:
    """Whether an imported module must stay, since it is installed. Our common names give way."""
    spec = getattr(sys.modules[name], "__spec__", None)
    is_installed = bool(spec and spec.origin and not is_users(spec.origin))
    return name in sys.stdlib_module_names or (is_installed and name not in PACKAGES[1:])
