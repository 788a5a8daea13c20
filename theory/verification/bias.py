"""Bias, read from mirrored samples, and iterations that stop too soon."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.linalg import norm

from rcls.subspace import Array, orthonormal_rows
from simulations import Model, Sample
from simulations.models.twins import twin
from simulations.study import ReplicateFailedError
from simulations.summaries import Estimate, geometric_mean, mean, proportion
from simulations.user.estimators import Estimator
from theory.claims.tools.mirrors import FLOOR
from theory.evidence import Evidence, Finding, at_least, at_most, combine
from theory.verdicts import NotApplicableError, RefusalError, UndecidableError, values_of
from theory.verification.check import EstimatorCheck, described, error_is
from theory.verification.look import (
    DECISIVE_N,
    FALLING,
    EstimatorLook,
    best_families,
    rows_of,
    solved_families,
)
from theory.verification.twins import hardest_twin

TOP, SPAN = 32_000, 16  # the larger size, and its ratio to the smaller
FLAT = -0.05  # a bias with a larger exponent is called fixed
CLEAR = 5  # standard errors, beyond which a mean error is a bias
JITTER = 9e-4  # an error in no fixed direction is taken for a solver's tolerance up to here
LOST = 0.5  # a larger error misses a direction, and the twins judge that
WIDE = "64-columns"  # too many for a few steps of a linear solver to be exact


def _deviation(estimator: Estimator, name: str, sample: Sample) -> dict[str, Array]:
    """P̂ - P in the coordinates of X, as d rows that keep its norm."""
    case = twin(sample, name)
    fitted, truth = orthonormal_rows(rows_of(estimator, case)), orthonormal_rows(case.truth)
    return {"deviation": np.sqrt(2) * (truth @ fitted.T @ fitted - truth).ravel()}


def _size_of_the_mean(errors: Array) -> Estimate:
    """Less what noise adds to a norm. To first order, only noise along the mean moves it."""
    centre, noise = errors.mean(axis=0), errors.var(axis=0, ddof=1).sum() / len(errors)
    size = float(np.sqrt(max(centre @ centre - noise, FLOOR**2)))
    return replace(mean(errors @ centre / max(float(norm(centre)), FLOOR)), value=size)


@dataclass(frozen=True)
class Errors:
    """The errors on one twin of a family, up to N = `limit`. `bias` is their mean there."""

    look: EstimatorLook
    model: Model
    name: str
    limit: int

    def at(self, n: int, count: int = 8, is_mirrored: bool = True) -> Array:
        """Of shape (replicates, entries)."""
        name = "mirrored " * is_mirrored + self.name
        method = {f"deviation, {name}": partial(_deviation, self.look.estimator, name)}
        look = self.look if count > 1 else self.look.with_effort(1)
        results = look.simulate("verify", [self.model], [n], (count, count), method)
        return values_of(results, "deviation", self.model)[:, 0]

    @property
    def is_exact(self) -> bool:
        """One fit shows it."""
        return bool(norm(self.at(self.limit, 1)) <= FLOOR)

    @property
    def bias(self) -> Array:
        return self.at(self.limit).mean(axis=0)

    @property
    def reach(self) -> float:
        """The least bias that stands out from the noise."""
        errors = self.at(self.limit)
        return max(CLEAR * float(np.sqrt(errors.var(axis=0, ddof=1).sum() / len(errors))), FLOOR)

    @property
    def is_biased(self) -> bool:
        return not self.is_exact and self.reach < float(norm(self.bias)) < LOST

    def finding(self, quantity: str, estimate: Estimate, region: Any) -> Finding:
        """With the place."""
        place = described(self.model.name, f"mirrored {self.name}", self.limit)
        where: dict[str, Any] = {"model": self.model.name, "N": self.limit}
        where["twin"] = f"mirrored {self.name}"
        if estimate.value < region.low:  # a small data set must show an error of this size
            look = self.look.with_effort(1)
            where["size"] = float(np.median(look.sines(where["twin"], self.model, self.limit, 3)))
        return Finding(f"{quantity} on {place}", estimate, region, where=where)

    def fading(self, exponent: float) -> Finding:
        """The bias must fall at least as this power of N. Its direction may change with N."""
        early = _size_of_the_mean(self.at(self.limit // SPAN, 32))  # these fits are noisy and cheap
        late = _size_of_the_mean(self.at(self.limit))
        factor = early.value / late.value
        error = np.hypot(early.standard_error, factor * late.standard_error) / late.value
        quantity = f"the factor by which {SPAN} times the rows shrink the bias of {late.value:.2g}"
        return self.finding(quantity, Estimate(factor, error, late.df), at_least(SPAN**-exponent))

    def noise_fading(self) -> Finding:
        """If few rows are fitted exactly and many are not, ordinary samples give the standard."""
        n = self.limit // SPAN
        early = self.at(n, 16, is_mirrored=bool(norm(self.at(n, 1)) > FLOOR))
        sizes = [norm(errors, axis=1).clip(FLOOR) for errors in (early, self.at(self.limit, 16))]
        quantity = f"the factor by which {SPAN} times the rows shrink the error"
        return self.finding(quantity, geometric_mean(sizes[0] / sizes[1]), at_least(SPAN**-FALLING))


def _judged(errors: Errors, with_noise: bool) -> Evidence:
    if errors.is_exact:
        error = Estimate(float(norm(errors.at(errors.limit, 1))))
        return Evidence([errors.finding("the error", error, at_most(FLOOR))])
    size, place = float(norm(errors.bias)), f"On {errors.model.name} ({errors.name} twin)"
    if errors.is_biased:
        finding = errors.fading(FLAT)
        exponent = -np.log(max(finding.estimate.value, 1 / SPAN)) / np.log(SPAN)
        note = f"{place}, the bias is {size:.2g} and goes as N^({exponent:.2f})."
        hides = f" A fixed bias below {size:.2g} could hide under it." * bool(exponent < FLAT)
        return Evidence([finding], note=note + hides)
    typical = np.median(norm(errors.at(errors.limit), axis=1))
    if typical > LOST:
        return Evidence(())
    findings = [errors.finding("the mean error", Estimate(size), at_most(errors.reach))]
    findings += [errors.noise_fading()] if with_noise and typical > JITTER else []
    note = (
        f"{place}, an error of {typical:.2g} is left, in no fixed direction. The least bias that "
        f"this run could see there is {errors.reach:.2g}."
    )
    return Evidence(findings, note=note)


def designs(look: EstimatorLook, limit: int) -> list[Errors]:
    """The best family of each d, in general position."""
    return [Errors(look, model, hardest_twin(look), limit) for model in best_families(look)]


def _no_fixed_bias(look: EstimatorLook) -> Evidence:
    limit = min(TOP, look.largest_n)
    tried = designs(look, limit)
    if tried[0].name != "plain":
        tried.append(Errors(look, min(best_families(look), key=lambda m: m.d), WIDE, limit))
    parts = []
    for errors in tried:
        try:
            parts.append(_judged(errors, with_noise=errors is tried[0]))
        except (RefusalError, ReplicateFailedError):  # mirrored rows are odd, so that is no fault
            continue
    if not (evidence := combine(*parts, Evidence(()))).findings:
        raise NotApplicableError("It gives no answer on mirrored samples. `consistency` judges it.")
    if limit < DECISIVE_N and any(f.estimate.value < f.region.low for f in evidence.findings):
        raise UndecidableError(f"An error that does not fade needs N = {DECISIVE_N:,} to be told.")
    return evidence if evidence.note else replace(evidence, note=f"No bias exceeds {FLOOR:g}.")


SAME = 1e-6  # two spaces, from a solver that has converged
UNFINISHED = 1e-3, 0.1  # further apart than that, they are two optima
FAINT_N, NOISE = 300, (2, 3, 4.5)  # times the deviation of y, which leaves errors of about a half


def _moved_by_a_rotation(estimator: Estimator, is_faint: bool, sample: Sample) -> dict[str, float]:
    rng = np.random.default_rng(sample.seed)
    noise = is_faint * rng.choice(NOISE) * sample.y.std() * rng.standard_normal(len(sample.y))
    cases = [twin(replace(sample, y=sample.y + noise), name) for name in ("plain", "rotated")]
    first, second = (orthonormal_rows(rows_of(estimator, c) @ c.mixing.T) for c in cases)
    return {"moved": float(norm(first.T @ first - second.T @ second))}


def _converges(look: EstimatorLook) -> Evidence:
    """A clear signal lets a few steps converge, and a faint one does not."""
    families, n = solved_families(look)
    model = min(families, key=lambda one: one.d)

    def moved(is_faint: bool, n: int, count: int) -> Array:
        method = partial(_moved_by_a_rotation, look.estimator, is_faint)
        results = look.simulate("verify", [model], [n], count, {f"rotation {is_faint:d}": method})
        return np.array([record.values.get("moved", 1.0) for record in results.records.values()])

    if np.median(moved(False, n, 3)[:3]) > SAME:
        raise NotApplicableError("Its answer does not turn with X even on clear data.")
    distances = moved(True, FAINT_N, 80)
    share = proportion((UNFINISHED[0] < distances) & (distances < UNFINISHED[1]))
    quantity = f"the share of faint samples of {model.name} on which a rotation moves its answer"
    return Evidence([Finding(quantity, share, at_most(1 / 5), where={"model": model.name})])


CHECKS = [
    EstimatorCheck(
        "bias",
        "No error stays on mirrored samples, where a right estimator is exact",
        _no_fixed_bias,
        symptom="On mirrored samples, which leave no noise, it has an error that does not fade.",
        causes="a ridge, threshold or shrinkage that does not vanish with N; a fixed number of "
        "iterations, or a loose tolerance; a cap on the rows, the columns or the rank.",
        assertion=error_is("error < {size} / 2") + "  # a sine; it is {size} at the largest N",
        sought=error_is("not 1 / 2 < error / {size} < 2"),
        fits=60,
    ),
    EstimatorCheck(
        "converged",
        "Its iterations converge on a faint signal too",
        _converges,
        symptom="On clear data its answer turns exactly with X. On faint data it misses that by "
        "0.001 to 0.1, and so depends on where it starts.",
        causes="a fixed number of iterations, as of the power method. Iterate to a tolerance.",
        demonstration="from dataclasses import replace\n"
        "for name in ('plain', 'rotated'):  # the two errors should be equal\n"
        "    case = draw(family, 300, name, 0, seed)\n"
        "    faint = replace(case, y=case.y + 3 * case.y[::-1])\n"
        "    print(case.error(fit(estimator, faint).T))",
        fits=40,
    ),
]
