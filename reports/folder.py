"""A run's folder: making it, and filling it."""

import hashlib
import itertools
import platform
from collections.abc import Mapping
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from joblib import delayed

from reports import exports
from reports.figures import figure_files, formula_svg, panels_of
from reports.page import render_page
from simulations.runner import parallel
from simulations.study import Cell, Record
from simulations.usercode import PACKAGES, ROOT, file_hash
from theory import Report

JOURNAL = "journal.sqlite"
LIBRARIES = ("rcls", "numpy", "scipy", "scikit-learn", "statsmodels")


def versions() -> dict[str, str]:
    """The versions that the numbers depend on."""
    return {"python": platform.python_version(), **{name: version(name) for name in LIBRARIES}}


def environment() -> dict[str, Any]:
    """What a resumed run must share with the first, besides its settings."""
    hashes = {
        name: hashlib.sha256(
            "".join(map(file_hash, sorted((ROOT / name).rglob("*.py")))).encode()
        ).hexdigest()
        for name in PACKAGES[:-1]
    }
    return {"version of a library": versions(), "code of the package": hashes}


def make_folder(out: Path | None, resume: bool, command: str) -> Path:
    """Create the folder of a run, or accept that of the run to resume."""
    if out is None and resume:
        raise ValueError("--resume needs --out, the folder of the run to continue.")
    try:
        if out is None:
            return _new_folder(f"{datetime.now():%Y%m%d-%H%M%S}-{command}")
        out.mkdir(parents=True, exist_ok=True)
        is_empty = not any(out.iterdir())
    except OSError as error:
        raise ValueError(
            f"Cannot use {out or 'rcls-runs'} as a folder: {error.strerror}."
        ) from None
    if not is_empty and not resume:
        raise ValueError(f"{out} is not empty. Choose another --out, or add --resume.")
    if not is_empty and not (out / JOURNAL).exists():
        raise ValueError(f"Cannot resume: {out} is not empty, but holds no run (no {JOURNAL}).")
    return out


def _new_folder(name: str) -> Path:
    for attempt in itertools.count(1):
        folder = Path("rcls-runs", name if attempt == 1 else f"{name}-{attempt}")
        if not folder.exists():
            break
    folder.mkdir(parents=True)
    return folder


def write_report(
    folder: Path,
    report: Report,
    records: Mapping[Cell, Record],
    settings: dict[str, Any],
    jobs: int,
) -> None:
    """Write the results, tables, figures and page. The numbers go first."""
    _write(folder / "results.json", exports.results_json(report, settings, versions()))
    if records:
        _write(folder / "replicates.csv", exports.replicates_csv(records))
    for table in (table for exhibit in report.exhibits for table in exhibit.tables if table.name):
        _write(folder / f"{table.name}.csv", exports.table_csv(table))
        _write(folder / f"{table.name}.tex", exports.table_latex(table))
    panels = panels_of(report)
    lines = sorted({line for result in report if result.claim for line in result.claim.statement})
    tasks = [*map(delayed(figure_files), panels.values()), *map(delayed(formula_svg), lines)]
    drawn = parallel(jobs if len(tasks) > 8 else 1, backend="loky", batch_size=4)(tasks)
    figures = dict(zip(panels, drawn, strict=False))
    formulas = dict(zip(lines, drawn[len(panels) :], strict=True))
    (folder / "figures").mkdir(exist_ok=True)
    for id, files in figures.items():
        for suffix, content in files.items():
            _write(folder / "figures" / f"{exports.file_name(id)}.{suffix}", content)
    svgs = {id: files["svg"] for id, files in figures.items()}
    _write(folder / "index.html", render_page(report, svgs, formulas, settings, versions()))


def _write(path: Path, content: str | bytes) -> None:
    """Replace a file in one step, so that an interrupted run leaves no half of one."""
    partial = path.with_name(f".{path.name}.part")
    partial.write_bytes(content.encode() if isinstance(content, str) else content)
    partial.replace(path)
