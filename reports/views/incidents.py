"""The notes on what went wrong in a study, or changed since it was stored."""

from collections.abc import Iterator

import numpy as np

from reports.views.design import listed
from simulations import Runner
from simulations.study import Cell, Results, cause_of
from simulations.user.failures import NO_DRAW


def incident_notes(results: Results, runner: Runner) -> list[str]:
    """Each blames the code at fault: a model, a method or a measure."""
    return [
        *_of_models(results),
        *_of_methods(results, runner.seed),
        *_of_measures(results),
        *_of_edits(results, runner),
    ]


def _of_models(results: Results) -> Iterator[str]:
    undrawn = {cell[1:4]: one for cell, one in results.records.items() if one.kind == NO_DRAW}
    for model in results.study.models:
        if own := [record for place, record in undrawn.items() if place[0] == model.label]:
            yield f"The model {model.title} failed to make {len(own)} draws: {own[0].cause}"


def _of_methods(results: Results, seed: int) -> Iterator[str]:
    records = {cell: one for cell, one in results.records.items() if one.kind != NO_DRAW}
    incidents = [cell for cell, record in records.items() if record.failure or record.warnings]
    for name in results.study.methods:
        cells = [cell for cell in incidents if cell.method == name]
        if failed := [cell for cell in cells if records[cell].failure]:
            yield (
                f"{name} failed on {len(failed)} of the draws, which its means leave out. "
                f"The first is {failed[0]} (root seed {seed}): {records[failed[0]].cause}"
            )
        if warned := [cell for cell in cells if records[cell].warnings]:
            yield (
                f"{name} warned on {len(warned)} of the draws, first with "
                f"{records[warned[0]].warnings[0]}"
            )


def _of_measures(results: Results) -> Iterator[str]:
    for name in results.study.measures:
        if cells := [cell for cell, record in results.records.items() if name in record.faults]:
            cause = cause_of(results.records[cells[0]].faults[name])
            yield (
                f"The measure {name} failed on {len(cells)} of the fits, whose other results "
                f"stand. The first is {cells[0]}: {cause}"
            )


def _of_edits(results: Results, runner: Runner) -> Iterator[str]:
    """Somebody may have quoted the stored numbers."""
    changes: dict[tuple[str, str], list[tuple[float, float]]] = {}
    for cell, old in runner.earlier.items():
        new = results.records.get(cell, old)
        kind = next((kind for kind, mark in old.makers.items() if mark != new.makers[kind]), "")
        for measure in old.values.keys() & new.values.keys() if kind else ():
            pair = old.values[measure], new.values[measure]
            changes.setdefault((_culprit(kind, cell, measure), measure), []).append(pair)
    changed = {key: pairs for key, pairs in changes.items() if any(a != b for a, b in pairs)}
    for culprit in dict.fromkeys(culprit for culprit, _ in changed):
        means = [
            "{} from {:.3g} to {:.3g}".format(measure, *np.mean(pairs, axis=0))
            for (own, measure), pairs in sorted(changed.items())
            if own == culprit
        ]
        yield (
            f"The {culprit} has changed since the run was stored, so its results were computed "
            f"again. That moves the mean of {listed(means)}."
        )


def _culprit(kind: str, cell: Cell, measure: str) -> str:
    return f"{kind} " + {"method": cell.method, "model": cell.model, "measure": measure}[kind]
