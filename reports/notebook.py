"""A study from Python."""

import warnings
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd

from reports.document import PRINT_OPTIONS, Document, as_document
from reports.folder import make_folder, render, store
from reports.render.figures import figure_files, panels_of
from reports.render.page import render_page
from reports.render.tables import file_name
from reports.views import study as view
from simulations import Runner
from simulations.user.estimators import as_estimators


class StudyFrame(pd.DataFrame):
    """The tidy results, which a notebook shows as the study's tables and figures."""

    _metadata = ["_document"]  # noqa: RUF012
    _document: Document

    def _repr_html_(self) -> str:
        figures = {
            file_name(id): figure_files(panels, **self._document[PRINT_OPTIONS])["svg"]
            for id, panels in panels_of(self._document).items()
        }
        page = render_page(self._document, figures, {}, with_links=False)
        # In a frame of its own, so that its styles stay out of the notebook's.
        return f'<iframe srcdoc="{escape(page)}" style="width:100%;height:42rem;border:0"></iframe>'


def study(
    methods: Any,
    models: Any = None,
    sizes: Sequence[int] | int = 400,
    replicates: int | None = None,
    measures: Any = "frobenius",
    *,
    suite: str | None = None,
    precision: float | None = None,
    timeout: float | None = None,
    width: float = 6.0,
    style: str | None = None,
    seed: int = 0,
    jobs: int | None = None,
    runner: Runner | None = None,
    out: str | Path | None = None,
) -> pd.DataFrame:
    """Compare methods over a grid of models, as ``rcls study`` does.

    Parameters
    ----------
    methods : list or dict
        Names with settings in brackets, functions ``f(X, y, d)``, classes or instances. The keys
        of a dict are their labels.
    models : list
        Names with factors in brackets, `Model` objects, or functions ``f(n, rng)``.
    sizes : list of int, default=400
    replicates : int, default=100
    measures : list, default="frobenius"
        Names, or functions ``f(estimate, truth)`` of two D×d bases.
    suite, precision, timeout, width, style, seed, jobs
        As the options of the command.
    runner : Runner, optional
        Replaces `seed` and `jobs`. With the same one, a later call computes only what is new.
    out : path, optional
        An empty folder for the page, the LaTeX and the figures.

    Returns
    -------
    pandas.DataFrame
        A row for each fit, and a column for each factor and measure.
    """
    lists = {"models": models, "sizes": sizes, "measures": measures}
    arguments: dict[str, Any] = {key: _as_list(value) for key, value in lists.items()}
    if isinstance(methods, dict):
        methods = as_estimators(methods)
    options = {"replicates": replicates, "precision": precision, "timeout": timeout}
    arguments |= {"estimators": _as_list(methods), "suite": suite, **options}
    plan = view.plan(**view.with_defaults(arguments), width=width, style=style)
    runner = runner or Runner(seed, jobs)
    folder = out and make_folder(Path(out), resume=False, command="study")
    report = plan.run(runner, lambda result: None)
    document = as_document(
        report, plan, {"command": "study", "seed": runner.seed, "profile": "quick"}
    )
    results = report.summaries[0].facts["results"]
    if folder:
        store(folder, document, results.records)
        render(folder, document)
    for note in report.warnings:
        warnings.warn(note, stacklevel=2)
    frame = StudyFrame(results.frame)
    frame._document = document
    return frame


def _as_list(value: Any) -> list[Any]:
    is_several = (
        isinstance(value, Iterable) and not isinstance(value, str) and not hasattr(value, "fit")
    )
    return list(value) if is_several else [] if value is None else [value]
