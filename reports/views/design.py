"""The words that say exactly what a study simulated, and what went wrong."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from reports.render.latex import as_formula
from simulations.data.prediction import Splits
from simulations.models.model import Scenario
from simulations.study import Results
from simulations.user.models import described_model, model_definition
from simulations.user.specs import expand

_RANDOM = (
    "Y is a sum of 2d tanh units of a random index space, scaled to deviation 1, plus normal noise "
    "of 0.05 to 3. d is 1 to 3, D is 5 to 16, and X is normal or uniform on a ball. {} gives one."
)
TITLES = {
    "algorithm-1": "Algorithm 1",
    "fused-rcls": "Fused RCLS",
    "refined-rcls": "Refined RCLS",
    "sirii": "SIR II",
    "phd": "pHd",
    "phd-residuals": "pHd on residuals",
    "mave-slices": "Sliced MAVE",
}
# Ours go by the authors' names, so a paper must say how they differ.
VERSIONS = {
    "opg": "the refined version, with a kernel on the current estimate",
    "mave": "the refined version, started from OPG, with smooth trimming",
    "mave-slices": "refined MAVE on cumulative indicators of the response, which is not csMAVE",
    "iht": "with the Hessian scaled to a norm of at most 1, and its powers not normalised",
}
SYMBOLS = {"n_slices": "J"}


def label_of(estimator: Any) -> str:
    """A method's name as a reader would expect it."""
    if not (name := estimator.stem):
        return estimator.name
    if estimator.is_built_in:
        name = TITLES.get(name, name.upper())
    settings = ", ".join(f"{SYMBOLS.get(k, k)} = {v}" for k, v in estimator.settings.items())
    return f"{name} ({settings})" if settings else name


def _listed(items: Any) -> str:
    *rest, last = map(str, items)
    return f"{', '.join(rest)} and {last}" if rest else last


def described_method(estimator: Any) -> str:
    """Its label, with all its settings if it is ours."""
    label = label_of(estimator)
    settings = estimator.load().get_params() if estimator.is_built_in else {}
    shown = ", ".join(
        f"{key} = {value}" for key, value in settings.items() if key != "n_components"
    )
    version = VERSIONS.get(expand(estimator.spec)[0][0]) if estimator.is_built_in else None
    details = "; ".join(filter(None, [version, shown]))
    return f"{label} [{details}]" if details else label


def appendix(models: Iterable[Scenario], methods: Sequence[Any]) -> dict[str, list[list[str]]]:
    """The name and definition of each model that a run drew from, and of each method."""
    drawn = [model for model in models if not isinstance(model, Splits)]  # those are data
    random = [model for model in drawn if getattr(model, "origin", "")]
    rows = [
        [model.label, model_definition(model)]
        for model in drawn
        if not getattr(model, "origin", "")
    ]
    if count := len({model.origin for model in random}):  # type: ignore[attr-defined]
        rows.append([f"{count} random models", _RANDOM.format(random[0].origin)])  # type: ignore[attr-defined]
    return {
        "models": sorted(rows),
        "methods": [[e.name, described_method(e) if e.is_built_in else e.spec] for e in methods],
    }


def paragraph(results: Results, seed: int, versions: dict[str, str]) -> str:
    """A sentence a line, with its formulas marked for `reports.render.latex`."""
    study, records = results.study, results.records
    methods: dict[str, Any] = dict(study.methods)
    choosing = [label_of(one) for one in methods.values() if one.chooses_d]
    sentences = [
        f"We drew {study.replicates:,} independent samples of size "
        f"{_listed(f'{n:,}' for n in study.sizes)} from each model.",
        *(described_model(model, as_formula) for model in study.models),
        f"The methods are {_listed(map(described_method, methods.values()))}.",
        "All saw the same samples and were given the true "
        f"dimension{f', but for {_listed(choosing)}' if choosing else ''}.",
    ]
    for field, verb, none in [
        ("failure", "failed", "No fit failed."),
        ("warnings", "warned", "No fit gave a warning."),
    ]:
        counts = Counter(cell.method for cell, record in records.items() if getattr(record, field))
        parts = [f"{label_of(methods[name])} {verb} on {count:,}" for name, count in counts.items()]
        sentences.append(
            f"Of {len(records) // len(methods):,} samples, {_listed(parts)}." if parts else none
        )
    software = _listed(f"{name} {version}" for name, version in versions.items())
    return "\n".join([*sentences, f"The root seed is {seed}, and the software is {software}."])


def incident_notes(results: Results, seed: int) -> list[str]:
    """One sentence for each method that failed on some draw, and for each that warned."""
    notes, records = [], results.records
    incidents = [cell for cell, record in records.items() if record.failure or record.warnings]
    for name in results.study.methods:
        cells = [cell for cell in incidents if cell.method == name]
        if failed := [cell for cell in cells if records[cell].failure]:
            notes.append(
                f"{name} failed on {len(failed)} of the draws, which its summaries leave out. "
                f"The first is {failed[0]} (root seed {seed}): {records[failed[0]].cause}"
            )
        if warned := [cell for cell in cells if records[cell].warnings]:
            notes.append(
                f"{name} warned on {len(warned)} of the draws, first with "
                f"{records[warned[0]].warnings[0]}"
            )
    return notes
