"""Which modules and files are the user's own, and what those import."""

import ast
import hashlib
import site
import sys
import sysconfig
from collections.abc import Iterator
from functools import cache
from pathlib import Path

PACKAGES = ("rcls", "simulations", "theory", "reports")
ROOT = Path(__file__).resolve().parents[2]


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
    return not any(map(Path(file).resolve().is_relative_to, _library_folders()))


@cache
def _library_folders() -> list[Path]:
    installed = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    return [*(Path(folder).resolve() for folder in installed), *(ROOT / name for name in PACKAGES)]


def module_files(folder: Path, module: str) -> Iterator[Path]:
    """The files in `folder` that importing the dotted name `module` would run."""
    for part in filter(None, module.split(".")):
        folder = folder / part
        yield from filter(Path.is_file, [folder.with_name(f"{part}.py"), folder / "__init__.py"])


def imported_files(file: Path, folder: Path) -> list[Path]:
    """`file` and the user's files that it imports, directly or not, even inside functions."""
    found, roots = (
        [file],
        [folder, *(Path(entry).resolve() for entry in sys.path if is_users(entry))],
    )
    for current in found:
        for node in ast.walk(ast.parse(current.read_bytes())) if current.suffix == ".py" else ():
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix, level = getattr(node, "module", None) or "", getattr(node, "level", 0)
                found += dict.fromkeys(
                    path
                    for alias in node.names
                    for root in ([current.parents[level - 1]] if level else roots)
                    for path in module_files(root, f"{prefix}.{alias.name}")
                    if path not in found and is_users(str(path))
                )
    return found


def sources_of_module(name: str) -> dict[str, str]:
    """The hashes of a module on the user's path, and of their files that it imports."""
    roots = [Path(entry).resolve() for entry in sys.path if is_users(entry)]
    files = [(file, root) for root in roots for file in module_files(root, name)]
    return {
        str(p): file_hash(p) for f, r in files if is_users(str(f)) for p in imported_files(f, r)
    }


def file_hash(path: Path) -> str:
    """The SHA-256 of a file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
