"""What a sparse method owes, with D > N. It may depend on the axes, so no twin rotates them."""

from dataclasses import replace
from functools import partial

from rcls.subspace import Array
from simulations import Model
from simulations.models.families import UNEVEN
from simulations.summaries import Estimate, geometric_mean
from theory.claims.tools.sparse_bound import keeps_pace
from theory.evidence import Evidence, Finding, Summary, Table, at_most
from theory.verdicts import NotApplicableError, RefusalError
from theory.verification.check import EstimatorCheck, described, error_is
from theory.verification.look import FALLING, SOLVED, EstimatorLook, survey, typical
from theory.verification.twins import COMFORTABLE, allowed_error

REPLICATES = 8
CONSISTENCY_SIZES, SMALL = (500, 4000), 0.1  # a larger sine must still be falling


def _sines(look: EstimatorLook) -> dict[str, Array]:
    """On each family that it does not refuse."""
    found = survey(look, look.map_n, count=REPLICATES)
    if found.failures:
        raise next(iter(found.failures.values()))
    return found.sines


def _solves(look: EstimatorLook) -> Evidence:
    """To refuse wide data is a fault here, since it was declared sparse."""
    errors = {name: typical(sines) for name, sines in _sines(look).items()}
    if not errors:
        refusal = next(iter(survey(look, look.map_n, count=REPLICATES).refusals.values()))
        quantity = f"the share of the families that it refuses ({refusal.record.cause})"
        where = {"model": refusal.cell.model, "N": look.map_n}
        return Evidence([Finding(quantity, Estimate(1.0), at_most(0), where=where)])
    best = min(errors, key=lambda name: errors[name].value)
    quantity = f"the typical error on its best family, {described(best, 'plain', look.map_n)}"
    where = {"model": best, "N": look.map_n}
    return Evidence([Finding(quantity, errors[best], at_most(SOLVED), where=where)])


def _solved(look: EstimatorLook) -> dict[Model, float]:
    """The typical error on each family that it solves, in the order of the families."""
    errors = {name: typical(sines).value for name, sines in _sines(look.with_effort(1)).items()}
    if solved := {m: errors[m.name] for m in look.families if errors.get(m.name, 1) <= SOLVED}:
        return solved
    raise NotApplicableError("It solves no sparse family, so there is nothing to hold it to.")


def _on_a_twin(twin: str, look: EstimatorLook) -> Evidence:
    """On the first family that it solves."""
    (model, usual), n = next(iter(_solved(look).items())), look.map_n
    try:
        error = typical(look.sines(twin, model, n, REPLICATES))
    except RefusalError:
        if twin != "idle-columns":
            raise
        error = Estimate(1.0)  # a sparse method has no cause to refuse more columns
    where = {"model": model.name, "N": n, "twin": twin, "reference": "plain"}
    quantity = f"the typical error on {described(model.name, twin, n)}"
    return Evidence([Finding(quantity, error, at_most(allowed_error(twin, usual)), where=where)])


def _consistent(look: EstimatorLook) -> Evidence:
    """Equal loadings on independent columns would hide a method that knows only their signs."""
    _require_a_line(look)
    few, many = CONSISTENCY_SIZES
    late, where = look.sines("plain", UNEVEN, many, REPLICATES), {"model": UNEVEN.name, "N": many}
    place = described(UNEVEN.name, "plain", many)
    if typical(late).value <= COMFORTABLE * SMALL:
        quantity = f"the typical error on {place}"
        return Evidence([Finding(quantity, typical(late), at_most(SMALL), where=where)])
    left = geometric_mean(late / look.sines("plain", UNEVEN, few, REPLICATES))
    quantity = f"the share of the error at N = {few:,} that is left on {place}"
    return Evidence([Finding(quantity, left, at_most((many / few) ** FALLING), where=where)])


def _require_a_line(look: EstimatorLook) -> Model:
    """A symmetric link hides each of s columns by a factor of s, so its bound is another."""
    if (model := look.families[0]) not in _solved(look):
        raise NotApplicableError(f"It does not solve {model.name}, on whose link this is judged.")
    return model


def _bound(look: EstimatorLook) -> Evidence:
    line = _require_a_line(look)
    evidence = keeps_pace(line)(look)
    findings = [replace(one, where={**one.where, "family": line.name}) for one in evidence.findings]
    note = "This grid cannot see log D. An estimator without that factor is no violation."
    return replace(evidence, findings=findings, note=note)


def _twin(name: str, twin: str, title: str, change: str, causes: str) -> EstimatorCheck:
    return EstimatorCheck(
        f"sparse.{name}",
        title,
        partial(_on_a_twin, twin),
        symptom=f"It solves a sparse family as drawn, but not {change}.",
        causes=causes,
        twin=twin,
        assertion=error_is("error <= {limit}"),
        fits=REPLICATES,
    )


def map_summary(look: EstimatorLook) -> Summary:
    """The typical error on each family."""
    errors = {name: typical(own) for name, own in _sines(look.with_effort(1)).items()}
    rows = [[one.name, one.formula, errors.get(one.name, "refused")] for one in look.families]
    table = Table("Families", ["family", "Y", "typical error"], rows, name="sparse-map")
    facts = {"n": look.map_n, **look.families[0].parameters}
    return Summary("sparse-map", [table], facts=facts)


SOLVES = EstimatorCheck(
    "sparse.solves",
    "It finds a few strong columns among more columns than rows",
    _solves,
    symptom="It solves none of the sparse families.",
    causes="an inverted covariance, no selection, or a penalty far too large or small.",
    fits=3 * REPLICATES,
)
BOUND = EstimatorCheck(
    "sparse.bound",
    "Its error keeps pace with √(s log D / N)",
    _bound,
    symptom="Its error grows faster than √(s log D / N).",
    causes="a penalty or threshold that does not change with N or D, or a fixed number of columns.",
    demonstration="from reports import rates\n"
    "model = 'sparse-linear[D=[400,1200,3200],s=[6,24]]'\n"
    "frame = rates(estimator, model, '20*s,40*s,160*s', 12, against='s*log(D)/N')\n"
    "print(frame.tables['exponents'])",
    fits=300,
)
CHECKS = [
    SOLVES,
    _twin(
        "order",
        "shuffled-columns",
        "The columns may come in any order",
        "with its columns shuffled",
        "a search of the first columns, a penalty on neighbours, or indices that are lost.",
    ),
    _twin(
        "signs",
        "negated-columns",
        "The columns may have any signs",
        "with every second column negated",
        "screening by signed correlations, or loadings that are kept positive.",
    ),
    _twin(
        "scales",
        "scaled-columns",
        "The columns may be in different units",
        "with columns in units from 1e-3 to 1e3",
        "a penalty or threshold on columns that are not standardised, or a scaling not undone.",
    ),
    _twin(
        "means",
        "means",
        "The columns may have unequal means",
        "when the columns have unequal means",
        "missing centring, or no intercept.",
    ),
    _twin(
        "idle-columns",
        "idle-columns",
        "Idle columns may be added",
        "with four times as many columns, of which the new ones are noise",
        "a cap on the columns, a share of them that is kept, or a penalty that ignores D.",
    ),
    EstimatorCheck(
        "sparse.consistency",
        "It converges on unequal loadings and correlated columns",
        _consistent,
        symptom="On unequal loadings and correlated columns, a large error does not fall with N.",
        causes="a threshold relative to the largest loading, marginal effects taken for loadings, "
        "or a penalty that does not fall with N.",
        fits=5 * REPLICATES,
    ),
]
