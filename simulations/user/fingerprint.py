"""Telling one piece of code from another by its content."""

import dis
import hashlib
import io
import sys
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.metadata import packages_distributions, version
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import cloudpickle

from simulations.user.files import (
    PACKAGES,
    Sources,
    imported_packages,
    is_users,
    module_files,
    user_modules,
    users_folders,
    with_imports,
)

# Every report states these, and to look a package up takes a moment.
OURS = {*PACKAGES, "numpy", "scipy", "sklearn", "statsmodels", "cloudpickle", "__main__"}


@dataclass(frozen=True, eq=False)
class UserCode:
    """Somebody's function, class or object, in a form that can travel to workers."""

    fingerprint: str
    sources: Sources = field(repr=False)  # of the user's files that it needs
    folder: str
    libraries: frozenset[str] = field(default=frozenset(), kw_only=True)  # the names it imports

    def versions(self) -> dict[str, str]:
        """Those of the installed packages that it uses."""
        names = {*self.libraries, *imported_packages(self.sources)} - OURS - sys.stdlib_module_names
        packages = packages_distributions() if names else {}
        return {one: version(one) for name in sorted(names) for one in packages.get(name, ())}

    def opened(self) -> Any:
        """A context that gives the object, with no state left from earlier calls."""
        raise NotImplementedError

    def load(self) -> Any:
        """The object, to be looked at. It is called only while `opened`."""
        with self.opened() as thing:
            return thing

    @property
    def needs_own_process(self) -> bool:
        """Whether loading it runs the top level of a file, which may change any global setting."""
        return bool(self.sources or self.folder)

    @property
    def file_hashes(self) -> dict[str, str]:
        """The hashes by relative path, which survive moving the project."""
        return {
            path.removeprefix(self.folder).lstrip("/\\"): hashlib.sha256(source).hexdigest()
            for path, source in self.sources.items()
        }


@dataclass(frozen=True)
class Content:
    """The hash of an object, with the users' code and files that it refers to."""

    digest: str
    codes: tuple[UserCode, ...] = ()
    files: tuple[Path, ...] = ()
    libraries: frozenset[str] = frozenset()
    is_readable: bool = True  # if not, the hash is random, so that nothing is reused for it


class _Fingerprinter(cloudpickle.Pickler):
    """Writes what an object does, without the paths and random ids that a real pickle holds."""

    def __init__(self, thing: Any) -> None:
        super().__init__(buffer := io.BytesIO())
        self.codes: list[UserCode] = []
        self.files: list[Path] = []  # in which its parts are defined
        self.late: list[Path] = []  # that are imported inside functions
        self.modules: set[str] = set()  # that it refers to
        self.dump(thing)
        buffer.write(b"".join(with_imports(self.late).values()) if self.late else b"")
        self.digest = hashlib.sha256(buffer.getbuffer()).hexdigest()[:20]

    def persistent_id(self, obj: Any) -> int | None:
        """A pickle shows whether equal strings are one object, which depends on the process."""
        return int.from_bytes(obj.encode(errors="replace")) if type(obj) is str else None

    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, UserCode):
            self.codes.append(obj)
            return str, (obj.fingerprint,)
        if isinstance(obj, ModuleType | type | FunctionType):
            self.modules.add(obj.__name__ if isinstance(obj, ModuleType) else str(obj.__module__))
        if isinstance(obj, CodeType):
            self.files.append(Path(obj.co_filename))
            for name in _imported_names(obj):
                self.modules.add(name)
                self.late += [f for folder in users_folders() for f in module_files(folder, name)]
            # The order of a constant set changes from one process to the next.
            constants = [sorted(map(repr, c)) if type(c) is frozenset else c for c in obj.co_consts]
            return str, (), (obj.co_code, constants, obj.co_names, obj.co_varnames)
        if isinstance(obj, ModuleType) and _is_taken_apart(obj):
            self.files.append(Path(str(obj.__file__)))
            return str, (), {name: v for name, v in vars(obj).items() if not name.startswith("__")}
        if name := _name_in_a_library(obj):
            return str, (name,)
        reduced = super().reducer_override(obj)
        if reduced is not NotImplemented and isinstance(obj, type | FunctionType) and reduced[2:]:
            reduced[2][1].pop("_cloudpickle_submodules", None)  # those that happen to be imported
            return str, (), (getattr(obj, "__code__", None) or obj.__bases__, reduced[2])  # type: ignore[union-attr]
        wrapped = getattr(obj, "__wrapped__", None) if callable(obj) else None
        if isinstance(wrapped, FunctionType) and is_users(wrapped.__code__.co_filename):
            return str, (), wrapped  # a cache or compiler would be pickled by its name alone
        return reduced


def _name_in_a_library(obj: Any) -> str:
    """Such as `multiprocessing.Pool`, a method whose pickle would hold the library's state."""
    if isinstance(obj, MethodType):
        library = type(obj.__self__).__module__.partition(".")[0]
        if (
            library in sys.stdlib_module_names
            and getattr(sys.modules[library], obj.__name__, 0) == obj
        ):
            return f"{library}.{obj.__name__}"
    return ""


def _imported_names(code: CodeType) -> Iterator[str]:
    module = ""
    for step in dis.get_instructions(code):
        if step.opname == "IMPORT_NAME":
            yield (module := step.argval)
        elif step.opname == "IMPORT_FROM":
            yield f"{module}.{step.argval}"


def _is_taken_apart(module: ModuleType) -> bool:
    is_listed = module.__name__ in cloudpickle.list_registry_pickle_by_value()
    return is_listed and hasattr(module, "__file__")


def contents(*things: Any, modules: Iterable[str] | None = None) -> list[Content]:
    """Read objects' parameters, and all that they refer to in `modules`, or else the user's."""
    found = []
    with by_value(user_modules() if modules is None else modules):
        for thing in things:
            try:
                read = _Fingerprinter(thing)
                files = (f for f in dict.fromkeys(read.files + read.late) if is_users(str(f)))
                libraries = frozenset(name.partition(".")[0] for name in read.modules)
                found.append(Content(read.digest, tuple(read.codes), tuple(files), libraries))
            except Exception:
                found.append(Content(uuid.uuid4().hex, is_readable=False))
    return found


@contextmanager
def by_value(names: Iterable[str]) -> Iterator[None]:
    """Let cloudpickle write out what some modules define, in place of its name."""
    registered = cloudpickle.list_registry_pickle_by_value()
    modules = {(m := sys.modules[name]).__name__: m for name in names}
    new = [m for name, m in modules.items() if name in sys.modules and name not in registered]
    for module in new:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in new:
            cloudpickle.unregister_pickle_by_value(module)
