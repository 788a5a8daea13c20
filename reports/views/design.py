"""The words that say exactly what a study simulated."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from reports.render.latex import as_formula
from reports.views.plan import software_of
from simulations import Runner, Study
from simulations.data.prediction import Splits
from simulations.families import families
from simulations.models.model import Scenario
from simulations.study import Results
from simulations.user.failures import NO_DRAW
from simulations.user.models import described_model, model_definition
from simulations.user.specs import expand, split_at_commas
from theory.evidence import Summary

DESIGN = "design"  # the id of its exhibit
FEW_MODELS = 6

_RANDOM = (
    "Y is a sum of 2d tanh units of a random index space, scaled to deviation 1, plus normal noise "
    "of 0.05 to 3. d is 1 to 3, D is 5 to 16, and X is normal or uniform on a ball. {} gives one."
)
TITLES = {
    "algorithm-1": "Algorithm 1",
    "fused-rcls": "Fused RCLS",
    "refined-rcls": "Refined RCLS",
    "sparse-rcls": "Sparse RCLS",
    "lasso-sir": "Lasso-SIR",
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
    "lasso-sir": "on standardised columns, with the penalty by generalised cross-validation",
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


def listed(items: Any) -> str:
    """As "a, b and c"."""
    *rest, last = map(str, items)
    return f"{', '.join(rest)} and {last}" if rest else last


def described_method(estimator: Any) -> str:
    """Its label, with all its settings if it is ours."""
    label = label_of(estimator)
    if not estimator.stem and estimator.spec not in ("", label):  # the label is the user's own
        label += f" ({estimator.spec})"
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


def design(results: Results, runner: Runner) -> Summary:
    """A sentence a line, with its formulas marked for `reports.render.latex`."""
    study = results.study
    records = {cell: one for cell, one in results.records.items() if one.kind != NO_DRAW}
    methods: dict[str, Any] = dict(study.methods)
    choosing = [label_of(one) for one in methods.values() if one.chooses_d]
    sentences = [
        f"We drew {study.replicates:,} independent samples of size {_sizes(study)} "
        "from each model.",
        *_models(study),
        f"The {'methods are' if len(methods) > 1 else 'method is'} "
        f"{listed(map(described_method, methods.values()))}.",
        "All saw the same samples and were given the true "
        f"dimension{f', but for {listed(choosing)}' if choosing else ''}.",
    ]
    for field, verb, none in [
        ("failure", "failed", "No fit failed."),
        ("warnings", "warned", "No fit gave a warning."),
    ]:
        counts = Counter(cell.method for cell, record in records.items() if getattr(record, field))
        parts = [f"{label_of(methods[name])} {verb} on {count:,}" for name, count in counts.items()]
        sentences.append(
            f"Of {len(records) // len(methods):,} samples, {listed(parts)}." if parts else none
        )
    if undrawn := (len(results.records) - len(records)) // len(methods):
        sentences.append(f"The models failed to make {undrawn:,} of the samples.")
    faults = Counter(name for record in records.values() for name in record.faults)
    sentences += [f"The measure {name} failed on {count:,} fits." for name, count in faults.items()]
    software = listed(f"{name} {version}" for name, version in software_of(runner).items())
    sentences.append(f"The root seed is {runner.seed}, and the software is {software}.")
    facts = {"title": "What was simulated", "text": "\n".join(sentences), "results": results}
    return Summary(DESIGN, facts=facts)


def _sizes(study: Study) -> str:
    """The numbers if all models share them, and otherwise the formulas."""
    first, *others = study.sizes_of.values()
    if all(sizes == first for sizes in others):
        return listed(f"{n:,}" for n in first)
    return listed(dict.fromkeys(one for text in study.sizes for one in split_at_commas(text, text)))


def _models(study: Study) -> Iterator[str]:
    """Each in full, or of a large grid the first of each family."""
    if len(study.models) <= FEW_MODELS:
        yield from (described_model(model, as_formula) for model in study.models)
        return
    for family in families(study):
        yield described_model(family.models[0], as_formula)
        ranges = [
            f"{name} = {', '.join(f'{value:g}' for value in family.points[name].unique())}"
            for name in family.factors
            if name != "N"
        ]
        if ranges:
            yield f"Its {len(family.models) - 1} variants differ in {'; '.join(ranges)}."
