"""A study or a rate report from Python."""

import io
import warnings
from collections.abc import Iterable, Mapping
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd

from reports.document import PRINT_OPTIONS, Document, as_document
from reports.folder import make_folder, render, store
from reports.render.figures import figure_files, panels_of
from reports.render.page import render_page
from reports.render.tables import file_name, table_csv
from reports.views import rates as rates_view
from reports.views import study as study_view
from reports.views.design import DESIGN
from reports.views.plan import Plan, software_of
from simulations import Runner
from simulations.user.estimators import as_estimators
from simulations.user.models import as_models


class StudyFrame(pd.DataFrame):
    """The tidy results, which a notebook shows as the study's tables and figures."""

    _metadata = ["_document"]  # noqa: RUF012
    _document: Document

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The report's tables, by the names of their CSV files."""
        found = (table for exhibit in self._document["exhibits"] for table in exhibit["tables"])
        return {table["name"]: pd.read_csv(io.StringIO(table_csv(table))) for table in found}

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
    sizes: Any = 400,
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
) -> StudyFrame:
    """Compare methods over a grid of models, as ``rcls study`` does.

    Parameters
    ----------
    methods : list or dict
        Names with settings in brackets, functions ``f(X, y, d)``, classes or instances. The keys
        of a dict are their labels.
    models : list or dict
        Names with factors in brackets, `Model` objects, or functions ``f(n, rng)``. The keys of a
        dict are their labels.
    sizes : list of int or str, default=400
        Text may be a formula in a model's parameters, such as ``"40*D"``.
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
    arguments = _grid(methods, models, sizes) | {"measures": _as_list(measures), "suite": suite}
    arguments |= {"replicates": replicates, "precision": precision, "timeout": timeout}
    plan = study_view.plan(**study_view.with_defaults(arguments), width=width, style=style)
    return _carried_out("study", plan, runner or Runner(seed, jobs), out)


def rates(
    methods: Any,
    models: Any = None,
    sizes: Any = None,
    replicates: int | None = None,
    *,
    claims: Mapping[str, float] | None = None,
    against: str | None = None,
    target: float | None = None,
    timeout: float | None = None,
    width: float = 6.0,
    style: str | None = None,
    seed: int = 0,
    jobs: int | None = None,
    runner: Runner | None = None,
    out: str | Path | None = None,
) -> StudyFrame:
    """Measure and judge how fast methods converge, as ``rcls rates`` does.

    Parameters
    ----------
    methods, models, sizes, replicates
        As for `study`. By default the model is ratio, and N is 1000, 4000 and 16000.
    claims : dict, default={"N": -0.5}
        The exponents to judge, by factor.
    against : str, optional
        A formula such as ``"s*log(D)/N"``, against which the curves should collapse.
    target : float, optional
        An error, for which to give the sample complexity and the chance of success.
    timeout, width, style, seed, jobs, runner, out
        As for `study`.

    Returns
    -------
    pandas.DataFrame
        A row for each fit. Its ``tables["exponents"]`` has the exponents and their verdicts.
    """
    arguments = _grid(methods, models, sizes) | {"replicates": replicates, "timeout": timeout}
    arguments["claims"] = [f"{factor}={exponent}" for factor, exponent in (claims or {}).items()]
    options: Any = {"against": against, "target": target, "width": width, "style": style}
    plan = rates_view.plan(**rates_view.with_defaults(arguments), **options)
    return _carried_out("rates", plan, runner or Runner(seed, jobs), out)


def _grid(methods: Any, models: Any, sizes: Any) -> dict[str, Any]:
    return {
        "estimators": as_estimators(methods) if isinstance(methods, dict) else _as_list(methods),
        "models": as_models(models) if isinstance(models, dict) else _as_list(models),
        "sizes": _as_list(sizes),
    }


def _carried_out(command: str, plan: Plan, runner: Runner, out: str | Path | None) -> StudyFrame:
    folder = out and make_folder(Path(out), resume=False, command=command)
    report = plan.run(runner, lambda result: None)
    settings = {"command": command, "seed": runner.seed, "profile": "quick"}
    document = as_document(report, plan, settings | {"versions": software_of(runner)})
    (results,) = (one.facts["results"] for one in report.summaries if one.id == DESIGN)
    if folder:
        store(folder, document, results.records)
        render(folder, document)
    for note in report.warnings:
        warnings.warn(note, stacklevel=3)
    frame = StudyFrame(results.frame)
    frame._document = document
    return frame


def _as_list(value: Any) -> list[Any]:
    is_several = (
        isinstance(value, Iterable) and not isinstance(value, str) and not hasattr(value, "fit")
    )
    return list(value) if is_several else [] if value is None else [value]
