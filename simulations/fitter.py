"""Any estimator as the method of an experiment, and what its fits show of themselves."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rcls import fit_path
from rcls.subspace import Array, by_size, orthonormal_rows
from rcls.validation import TooManyComponentsError
from simulations.models.model import Sample
from simulations.user.estimators import Estimator, Prepare, configured, name_of, seeded_and_silent


@dataclass(frozen=True)
class Candidate:
    """A candidate matrix M̂, with its eigenvalues by falling size and the directions, as rows.

    They are in the coordinates X S, where S is the symmetric factor of the fit's whitening. Its
    other factor is a rotation that may differ from sample to sample, so M̂ would have no limit.
    """

    matrix: Array
    eigenvalues: Array
    directions: Array
    inverse_root: Array  # S⁻¹

    def expressed(self, rows: Array) -> Array:
        """Orthonormal rows in these coordinates, for a space that is given in those of X."""
        return orthonormal_rows(rows @ self.inverse_root)


@dataclass(frozen=True)
class Fitted:
    """A basis as rows, and the fitted object that gave it, if there is one."""

    rows: Array
    fitted: Any = None

    @cached_property
    def slopes(self) -> Array | None:
        """Of shape (J, D). To transpose another shape would go wrong unseen where J = D."""
        if not hasattr(self.fitted, "slopes_"):
            return None
        slopes = np.array(self.fitted.slopes_, dtype=float, ndmin=2)
        return slopes if slopes.shape[1] == self.rows.shape[1] else None

    @cached_property
    def candidate(self) -> Candidate | None:
        """Its candidate matrix, if it shows one that fits its whitening."""
        if not hasattr(self.fitted, "candidate_matrix_"):
            return None
        M = np.asarray(self.fitted.candidate_matrix_, dtype=float)
        W = getattr(self.fitted, "whitening_", np.eye(self.rows.shape[1]))
        U, scales, Vt = np.linalg.svd(np.asarray(W, dtype=float), full_matrices=False)
        if M.shape != (len(scales), len(scales)):
            return None
        rotation, inverse_root = U @ Vt, (U / scales) @ U.T
        M = rotation @ M @ rotation.T
        # Only our own protocol says how `eigenvalues_` are ordered.
        values: Any = self.fitted.eigenvalues_ if hasattr(self.fitted, "abilities") else ()
        values = values if len(values) == len(M) else by_size(M)[0]
        return Candidate(M, values, orthonormal_rows(self.rows @ inverse_root), inverse_root)


def is_sliced(instance: Any) -> bool:
    """Whether it takes `n_slices` and `partition` as our sliced estimators do."""
    return getattr(getattr(instance, "abilities", None), "sliced", False)


@dataclass(frozen=True)
class Fitter:
    """An estimator that is given the true d. `spoil` changes a sample before it is fitted."""

    estimator: Estimator
    spoil: Callable[[Sample], Sample] | None = None

    @property
    def name(self) -> str:
        """What tells it from the other methods of a run."""
        return self.estimator.name + (f" {name_of(self.spoil)}" if self.spoil else "")

    def fit(self, sample: Sample, **slicing: Any) -> Fitted:
        """Fit it as its user would, but for any `n_slices` or `partition` that is given."""

        def impose(instance: Any) -> None:
            for name, value in slicing.items():
                setattr(instance, name, value)

        return self._fit(sample, impose)

    def fit_on_fixed_slices(self, sample: Sample) -> Fitted:
        """The paper fixes the partition, so one that would choose J gets the model's, or ten."""

        def fix(instance: Any) -> None:
            chooses = is_sliced(instance) and isinstance(instance.partition, str)
            if chooses and instance.n_slices == "auto":
                instance.partition = getattr(sample.model, "edges", instance.partition)
                instance.n_slices = 10

        return self._fit(sample, fix)

    def path(self, sample: Sample, n_slices: Sequence[int], **slicing: Any) -> list[Any]:
        """The fits of a sliced estimator for several J."""
        with self.estimator.opened() as thing, seeded_and_silent(sample.seed):
            instance = configured(thing, len(sample.basis), sample.seed)
            own = {name: value for name, value in slicing.items() if name in instance.get_params()}
            return fit_path(instance.set_params(**own), sample.X, sample.y, n_slices)

    def _fit(self, sample: Sample, prepare: Prepare) -> Fitted:
        """Where slices are empty, a fit has too few directions. It then answers with one."""
        sample = self.spoil(sample) if self.spoil else sample
        X, y, d = sample.X, sample.y, len(sample.basis)
        try:
            return Fitted(*self.estimator.fit(X, y, d, sample.seed, prepare))
        except TooManyComponentsError:
            return Fitted(*self.estimator.fit(X, y, 1, sample.seed, prepare))
