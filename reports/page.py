"""The report as one HTML file that needs no network."""

import base64
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from reports import exports, formatting
from theory import Report
from theory.verdicts import ERROR_BUDGET


def _data_uri(svg: bytes) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()


def render_page(
    report: Report,
    figures: Mapping[str, bytes],
    formulas: Mapping[str, bytes],
    settings: dict[str, Any],
    versions: dict[str, str],
) -> str:
    """Fill the template, escaping all text."""
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("page.html").render(
        report=report,
        figures={id: _data_uri(svg) for id, svg in figures.items()},
        settings=settings,
        versions=versions,
        budget=ERROR_BUDGET,
        text=formatting,
        formulas={tex: _data_uri(svg) for tex, svg in formulas.items() if svg},
        file_name=exports.file_name,
    )
