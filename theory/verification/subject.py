"""The estimator under test, the sizes that suit it, and the map of what it can see."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rcls.subspace import Array
from simulations.estimators import Estimator
from simulations.families import FAMILIES, twin
from simulations.models import Model, Sample
from simulations.study import Method, ReplicateFailedError, Results, Study
from simulations.summaries import geometric_mean
from theory.evidence import Evidence
from theory.verdicts import Look, NotApplicableError, UndecidableError

LARGEST_N = 128_000
DECISIVE_N = 4000  # below this, a poor result may be the sample's fault, and convicts nobody
SOLVED = 0.2  # the typical sine of the largest angle, up to which a family counts as solved
REPLICATES = 16


def measure(estimator: Estimator, name: str, sample: Sample) -> dict[str, float]:
    """Fit one twin of a sample. `error` is Frobenius; `worst` is the sine of the worst angle."""
    case = twin(sample, name)
    sines = np.maximum(case.sines(estimator.rows(case.X, case.y, case.d, sample.seed)), 1e-12)
    return {"error": np.sqrt(2 * sines @ sines), "worst": sines[-1]}


@dataclass(frozen=True)
class Subject:
    """An estimator with the user's declarations and limits."""

    estimator: Estimator
    single_index: bool = False
    max_n: int | None = None
    timeout: float = 20.0

    @property
    def families(self) -> list[Model]:
        """The families that it is asked to try."""
        return [model for model in FAMILIES.values() if model.d == 1 or not self.single_index]

    def run(
        self,
        look: Look,
        name: str,
        method: Method,
        models: Sequence[Model],
        sizes: Sequence[int],
        replicates: int,
    ) -> Results:
        """Run a method that calls the estimator, out of harm's way."""
        replicates *= look.effort * (4 if look.paper else 1)
        isolated = not self.estimator.is_built_in
        study = Study(
            "verify", models, sizes, replicates, {name: method}, isolated, self.timeout, True
        )
        return look.runner.run(study)

    def fit_twin(
        self,
        look: Look,
        name: str,
        models: Sequence[Model],
        sizes: Sequence[int],
        replicates: int = REPLICATES,
    ) -> Results:
        """Measure the estimator on one twin of some families."""
        return self.run(
            look, name, partial(measure, self.estimator, name), models, sizes, replicates
        )

    def largest_n(self, look: Look) -> int:
        """`max_n`, or else the N at which, doubling, fits become slow."""
        pilots = [FAMILIES[name] for name in ["monotone-1", "monotone-2"][: 2 - self.single_index]]
        n = first = min(500, self.max_n or 500)
        while True:
            runs = [self.fit_twin(Look(look.runner), "plain", [model], [n], 3) for model in pilots]
            halted = [any(record.halted for record in run.records.values()) for run in runs]
            if n == first and all(halted):
                runs[0].values("error")  # raises its traceback: every other fit would hang too
            if self.max_n or n >= LARGEST_N:
                return self.max_n or n
            if any(halted) and n > first:
                return max(n, DECISIVE_N)  # the check of the rate meets it again, and reports it
            pilots = [model for model, hung in zip(pilots, halted, strict=True) if not hung]
            # The least of three times, since a worker's first fit pays for imports.
            seconds = max(min(record.seconds for record in run.records.values()) for run in runs)
            if seconds > (0.25 if n >= DECISIVE_N else self.timeout / 5):
                return n
            n *= 2

    def map_n(self, look: Look) -> int:
        """The size of the map and the twins."""
        top = self.largest_n(look)
        return min(4000, max(top // 4, min(top, 500)))

    def retry_n(self, look: Look) -> int:
        """The size at which an estimator gets a second chance."""
        top = self.largest_n(look)
        if top < DECISIVE_N:
            raise UndecidableError(
                f"It falls short at N ≤ {top:,}. Deciding needs N = {DECISIVE_N:,}."
            )
        return min(32_000, top)

    def survey(
        self, look: Look, n: int, twin: str = "plain", least_d: int = 1
    ) -> dict[str, Array | ReplicateFailedError]:
        """The sine of the worst angle on each family. One's failure costs no other its own."""
        found: dict[str, Array | ReplicateFailedError] = {}
        for model in (model for model in self.families if model.d >= least_d):
            try:
                found[model.name] = self.fit_twin(look, twin, [model], [n]).values("worst")[:, 0]
            except ReplicateFailedError as error:
                found[model.name] = error
        return found

    def solved(self, look: Look) -> tuple[list[Model], int]:
        """The families that it solves, best first, and the size at which it does."""
        for size in (self.map_n, self.retry_n):
            survey = self.survey(replace(look, effort=1), size(look))
            errors = {
                name: geometric_mean(v).value
                for name, v in survey.items()
                if isinstance(v, np.ndarray)
            }
            names = sorted(
                (name for name in errors if errors[name] <= SOLVED), key=errors.__getitem__
            )
            if names:
                return [FAMILIES[name] for name in names], size(look)
        raise NotApplicableError("It solves no family, so there is nothing to hold it to.")


@dataclass(frozen=True)
class Check:
    """One question about an estimator.

    Each finding's quantity starts with its family and a colon. `seen` and `cause` explain a
    violation. `twin` names the data that show it, and `lines` end the code that reproduces it.
    """

    id: str
    title: str
    run: Callable[[Subject, Look], Evidence]
    seen: str
    cause: str
    twin: str = "plain"
    lines: str = "print(case.error(fit(estimator, case).T))  # 0 is exact, 1 misses a direction"
