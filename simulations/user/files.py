"""Which files are the user's own, and what those import."""

import ast
import hashlib
import os
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

PACKAGES = ("rcls", "simulations", "theory", "reports")
ROOT = Path(__file__).resolve().parents[2]
Sources = dict[str, bytes]  # the content of each file, by its path


def user_modules() -> dict[str, str]:
    """The file of each imported module that is the user's own, pure Python code."""
    files = {
        name: file
        for name, module in list(sys.modules.items())
        if isinstance(file := getattr(module, "__dict__", {}).get("__file__"), str)
        and name not in ("__main__", "__mp_main__")
        and is_users(file)
    }
    compiled = {name.split(".")[0] for name, file in files.items() if not file.endswith(".py")}
    return {name: file for name, file in files.items() if name.split(".")[0] not in compiled}


@cache
def is_users(file: str) -> bool:
    """Whether a path lies outside the installed libraries and this package."""
    if file.startswith(_library_folders()):  # as nearly all do, and resolving is slow
        return False
    path = Path(file).resolve()
    is_installed = f"{path}{os.sep}".startswith(_library_folders())
    return not is_installed and not any(map(_holds_installed_packages, [path, *path.parents]))


@cache
def _library_folders() -> tuple[str, ...]:
    installed = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    folders = [*map(Path, installed), *(ROOT / name for name in PACKAGES)]
    return tuple(f"{folder.resolve()}{os.sep}" for folder in folders)


def _holds_installed_packages(folder: Path) -> bool:
    """As after ``pip install --target``."""
    return str(folder) in sys.path and any(folder.glob("*.dist-info"))


def users_folders() -> list[Path]:
    """The entries of `sys.path` that are the user's."""
    return [folder for entry in sys.path if is_users(str(folder := Path(entry).resolve()))]


def module_files(folder: Path, module: str) -> Iterator[Path]:
    """The user's files in `folder` that importing the dotted name `module` would run."""
    for part in filter(None, module.split(".")):
        folder = folder / part
        files = folder.with_name(f"{part}.py"), folder / "__init__.py"
        yield from (file for file in files if file.is_file() and is_users(str(file)))


def with_imports(files: list[Path]) -> Sources:
    """Some files and those of the user's that they import, directly or not, even in functions."""
    found: Sources = {}
    folders, waiting = users_folders(), list(files)
    for file in waiting:
        if str(file) not in found and file.is_file():
            found[str(file)] = file.read_bytes()
            for level, module in _imports(found[str(file)]):
                roots = file.parents[level - 1 : level] if level else folders
                waiting += [path for root in roots for path in module_files(root, module)]
    return found


def imported_packages(sources: Sources) -> set[str]:
    """The top-level names that some files import."""
    imports = (one for source in sources.values() for one in _imports(source))
    return {name.lstrip(".").partition(".")[0] for level, name in imports if not level}


@cache
def _imports(source: bytes) -> list[tuple[int, str]]:
    """The leading dots and the dotted name of each thing that is imported."""
    return [
        (getattr(node, "level", 0), f"{getattr(node, 'module', None) or ''}.{alias.name}")
        for node in ast.walk(_parsed(source))
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    ]


def side_effects(source: bytes) -> str:
    """The top level of a file, less the statements that only give something a name."""

    def only_names(node: ast.stmt) -> bool:
        if isinstance(node, ast.Assign):
            return all(isinstance(target, ast.Name | ast.Tuple) for target in node.targets)
        return isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom)

    return "".join(ast.dump(node) for node in _parsed(source).body if not only_names(node))


def _parsed(source: bytes) -> ast.Module:
    with suppress(SyntaxError, ValueError):  # importing the file will say so, if it comes to that
        return ast.parse(source)
    return ast.Module([], [])


def digest(*parts: bytes | str) -> str:
    """A short hash."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


def file_hash(path: Path) -> str:
    """The SHA-256 of a file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
