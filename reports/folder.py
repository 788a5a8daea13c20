"""A run's folder: making it, filling it, and reading it again."""

import hashlib
import itertools
import json
import tempfile
from collections.abc import Callable, Mapping
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from jinja2 import UndefinedError

from reports.document import FORMAT, PRINT_OPTIONS, Document
from reports.migration import OLD_PAGE, from_format_1
from reports.render import tables
from reports.render.figures import figure_files, formula_svg, panels_of
from reports.render.latex_document import whole_document
from reports.render.latex_tables import table_latex
from reports.render.page import render_page
from reports.render.tables import file_name
from reports.views.plan import versions
from simulations.execution.dispatch import in_background
from simulations.study import Cell, Record
from simulations.user.files import PACKAGES, ROOT, file_hash

JOURNAL, RESULTS = "journal.sqlite", "results.json"
FEW_DRAWINGS = 8  # so many take less time here than a worker takes to load matplotlib

Drawings = dict[tuple[str, str], Callable[[], Any]]  # by their kind and name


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
        tempfile.TemporaryFile(dir=out).close()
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


def store(folder: Path, document: Document, records: Mapping[Cell, Record]) -> None:
    """Write the numbers."""
    _write(folder / RESULTS, json.dumps(document, indent=1, ensure_ascii=False) + "\n")
    if records:
        _write(folder / "replicates.csv", tables.replicates_csv(records))


def load(folder: Path) -> Document:
    """The results of a finished run, of any released format."""
    if not (folder / RESULTS).is_file():
        if (folder / JOURNAL).is_file():
            raise ValueError(f"The run in {folder} has not finished. Repeat it with --resume.")
        raise ValueError(f"{folder} is not the folder of a run: it has no {RESULTS}.")
    try:
        document = json.loads((folder / RESULTS).read_bytes())
        if document["format"] <= FORMAT:
            document = document if document["format"] > 1 else from_format_1(document, folder)
            render_page(document, {}, {}), drawings(document)  # which read every part of it
            return document
    except (ValueError, LookupError, TypeError, AttributeError, UndefinedError) as error:
        raise ValueError(f"{folder / RESULTS} is damaged, or not of a run: {error!r}.") from None
    raise ValueError(f"{folder} has format {document['format']}, which needs a later rcls.")


def drawings(document: Document) -> Drawings:
    """The figures by their id, and the formulas by their TeX."""
    options = document.get(PRINT_OPTIONS, {})
    figures = panels_of(document).items()
    lines = (line for r in document["results"] if r["claim"] for line in r["claim"]["statement"])
    return {
        **{("figure", id): partial(figure_files, panels, **options) for id, panels in figures},
        **{("formula", line): partial(formula_svg, line) for line in lines},
    }


def render(
    folder: Path, document: Document, jobs: int = -1, started: Drawings | None = None
) -> None:
    """Write the tables, figures and page. Some drawings may have been `started` already."""
    page, original = folder / "index.html", folder / OLD_PAGE
    if document["format"] == 1 and page.exists() and not original.exists():
        page.rename(original)
    for table in (t for exhibit in document["exhibits"] for t in exhibit["tables"] if t["name"]):
        _write(folder / f"{file_name(table['name'])}.csv", tables.table_csv(table))
        _write(folder / f"{file_name(table['name'])}.tex", table_latex(table))
    if PRINT_OPTIONS in document:
        jobs = 1  # here, where the user's style is set
        for name, text in whole_document(document).items():
            _write(folder / name, text)

    started, formulas = started or {}, {}
    rest = {key: task for key, task in drawings(document).items() if key not in started}
    (folder / "figures").mkdir(exist_ok=True)
    with in_background(jobs if len(rest) > FEW_DRAWINGS else 1) as start:
        for (kind, name), drawn in ({k: start(task) for k, task in rest.items()} | started).items():
            if kind == "formula":
                formulas[name] = drawn()
            else:
                for suffix, content in drawn().items():
                    _write(folder / "figures" / f"{file_name(name)}.{suffix}", content)
    svgs = {path.stem: path.read_bytes() for path in (folder / "figures").glob("*.svg")}
    _write(page, render_page(document, svgs, formulas))


def _write(path: Path, content: str | bytes) -> None:
    """Replace a file in one step, so that an interrupted run leaves no half of one."""
    unfinished = path.with_name(f".{path.name}.part")
    unfinished.write_bytes(content.encode() if isinstance(content, str) else content)
    unfinished.replace(path)
