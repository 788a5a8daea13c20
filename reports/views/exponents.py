"""The verdicts of a rate report: a sentence for each method, and one table."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from reports.render.formatting import signed
from reports.views.design import listed
from simulations.families import Family
from simulations.power_law import PowerLaw
from theory.evidence import Table
from theory.exponents import ALPHA, COLLAPSE, Judgement, judge_collapse, judge_exponent
from theory.verdicts import SEVERITY, Verdict

COLUMNS = ["model", "estimator", "factor", "exponent", "low", "high", "verdict"]
NAMED = 3  # models in one clause; the table has the others
VERBS = {
    Verdict.HOLDS: "holds",
    Verdict.VIOLATED: "is violated",
    Verdict.INCONCLUSIVE: "is inconclusive",
}
COLLAPSES = {
    Verdict.HOLDS: "collapse onto one",
    Verdict.VIOLATED: "do not collapse",
    Verdict.INCONCLUSIVE: "may or may not collapse",
}


@dataclass(frozen=True, eq=False)
class Row:
    """One method on one family."""

    name: str
    label: str
    law: PowerLaw
    claimed: Mapping[str, float]

    @property
    def family(self) -> Family:
        """The models."""
        return self.law.family

    @cached_property
    def judgements(self) -> dict[str, Judgement]:
        """For N, each factor that varies, and the abscissa."""
        factors = map(str, self.family.points)
        return {name: judge_exponent(self.law, name, self.claimed.get(name)) for name in factors}

    @cached_property
    def collapse(self) -> tuple[Any, Verdict] | None:
        """The gap between its curves and the verdict on it, if there are several to compare."""
        has_several = self.family.abscissa and self.law.has_rival_curves()
        return judge_collapse(self.law) if has_several else None


def by_family(rows: Sequence[Row]) -> list[list[Row]]:
    """The methods on each family."""
    return _grouped_by(rows, lambda row: id(row.family))


def _grouped_by(rows: Sequence[Row], key: Callable[[Row], Any]) -> list[list[Row]]:
    """In the order of their first rows."""
    groups: dict[Any, list[Row]] = {}
    for row in rows:
        groups.setdefault(key(row), []).append(row)
    return list(groups.values())


def sentences(rows: Sequence[Row]) -> Iterator[str]:
    """A line for each method."""
    for own in _grouped_by(rows, lambda row: row.name):
        parts = [_on_claim(own, factor, claimed) for factor, claimed in own[0].claimed.items()]
        text = " ".join(filter(None, [*parts, _on_collapse(own)]))
        yield f"{own[0].label}: {text[0].lower()}{text[1:]}"


def _on_claim(rows: Sequence[Row], factor: str, claimed: float) -> str:
    found = [(row.family.title, row.judgements[factor]) for row in rows if factor in row.judgements]
    clauses = []
    for verdict in (verdict for verdict in SEVERITY if verdict in VERBS):
        places = [_place(title, one) for title, one in found if one.verdict is verdict]
        clauses += [f"{VERBS[verdict]} {_some(places)}"] if places else []
    exponent = f"{claimed:.3g}".replace("-", "−")
    return f"The exponent {exponent} in {factor} {'; it '.join(clauses)}."


def _place(title: str, judgement: Judgement) -> str:
    measured = signed(judgement.estimate.value) if judgement.estimate else ""
    remark = judgement.remark.replace(" -0.", " −0.").replace(" -1.", " −1.")
    return f"on {title} ({': '.join(filter(None, [measured, remark]))})"


def _some(places: Sequence[str]) -> str:
    rest = [f"on {len(places) - NAMED + 1} more models"] if len(places) > NAMED else []
    return listed([*places[: NAMED - len(rest)], *rest])


def _on_collapse(rows: Sequence[Row]) -> str:
    clauses = []
    for verdict, verb in COLLAPSES.items():
        places = [
            f"on {row.family.title} ({_gap(row)})"
            for row in rows
            if row.collapse and row.collapse[1] is verdict
        ]
        clauses += [f"{verb} {_some(places)}"] if places else []
    abscissa = rows[0].family.abscissa
    return f"Against {abscissa}, its curves {'; they '.join(clauses)}." if clauses else ""


def _gap(row: Row) -> str:
    assert row.collapse
    gap, verdict = row.collapse
    if not gap:
        return "no two share a range of the abscissa" if row.law.has_data else "its fits failed"
    value, low, high = gap
    if row.law.failures:
        return "some draws failed"
    unseen = "".join(
        f", but this grid cannot see the part of {name}, a factor of {effect:.2f}"
        for name in row.family.fixed_along_a_curve
        if name in row.family.mentioned and (effect := row.law.effect(name)) < COLLAPSE
    )
    return {
        Verdict.HOLDS: f"they lie within a factor of {high:.2f}{unseen}",
        Verdict.VIOLATED: f"two of them lie about {value:.3g} times apart",
        Verdict.INCONCLUSIVE: f"the largest ratio of two is between {low:.2f} and {signed(high)}",
    }[verdict]


def table(rows: Sequence[Row]) -> Table:
    """A column for each factor. The CSV file has a row for each instead."""
    factors = list(dict.fromkeys(factor for row in rows for factor in row.judgements))
    has_collapse = any(row.collapse for row in rows)
    header = ["model", "method", *(f"in {name}" for name in factors), *["collapse"] * has_collapse]
    body, tidy = [], [COLUMNS]
    for row in rows:
        cells = [_cell(row.judgements[name]) if name in row.judgements else "" for name in factors]
        body.append([row.family.title, row.label, *cells, *[_collapse_cell(row)] * has_collapse])
        for name, one in row.judgements.items():
            value, interval = (_cell(one)[key] for key in ("value", "interval"))
            tidy.append([row.family.title, row.name, name, value, *interval, one.verdict])  # type: ignore[list-item]
    note = (
        "Least squares of log error on the logarithms of all factors, with 95% intervals for the "
        "Monte Carlo error. A claim holds if its interval is within a fifth of it, or better. "
        "Verdicts are about these models and sizes, and a curve that bends is judged by its end."
    )
    if has_collapse:
        note += (
            " The collapse gives the largest ratio of two curves at one abscissa, and holds up "
            f"to {COLLAPSE}."
        )
    return Table("Exponents, with their intervals", header, body, note, name="exponents", tidy=tidy)


def _cell(one: Judgement) -> dict[str, Any]:
    words = ": ".join(filter(None, [one.verdict, one.cause]))
    if not one.estimate:
        return {"value": None, "interval": [None, None], "words": words}
    return {"value": one.estimate.value, "interval": one.estimate.interval(ALPHA), "words": words}


def _collapse_cell(row: Row) -> Any:
    if not row.collapse:
        return ""
    gap, verdict = row.collapse
    value, *interval = gap or [None] * 3
    return {"value": value, "interval": interval, "words": verdict}
