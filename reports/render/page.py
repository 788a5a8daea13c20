"""The report as one HTML file that needs no network."""

from base64 import b64encode
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from reports.document import Document
from reports.render import formatting
from reports.render.tables import file_name


def render_page(
    document: Document,
    figures: dict[str, bytes],
    formulas: dict[str, bytes],
    with_links: bool = True,
) -> str:
    """Fill the template, escaping all text. The images are SVG, by file name and by TeX."""
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["uri"] = lambda svg: f"data:image/svg+xml;base64,{b64encode(svg).decode()}"
    environment.tests |= {"surprise": formatting.is_surprise, "erratum": formatting.is_erratum}
    return environment.get_template("page.html").render(
        report=document,
        figures=figures,
        formulas=formulas,
        text=formatting,
        file_name=file_name,
        with_links=with_links,
    )
