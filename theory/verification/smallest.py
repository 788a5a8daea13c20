"""The smallest data set that shows a fault, in a file that a few lines load."""

import io
import tempfile
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from simulations import Sample
from simulations.execution.runner import OutOfTimeError
from simulations.models.families import ALL_FAMILIES
from simulations.models.twins import Case, twin
from simulations.study import ReplicateFailedError, draw_sample
from simulations.user.estimators import Estimator, as_estimator, as_matrix, call
from theory.verification.look import EstimatorLook

SIZES, TRIES = (24, 48, 122, 242, 500, 1000, 2000), 2


def fit(estimator: Any, case: Case, whole: bool = False) -> Any:
    """Call an estimator in this process, as `verify` does in its workers.

    Parameters
    ----------
    estimator : callable, class, instance or str
    case : Case
    whole : bool, default=False
        Return the fitted object.

    Returns
    -------
    ndarray of shape (D, d), unchecked
    """
    if isinstance(estimator, str | Estimator):
        with as_estimator(estimator).opened() as thing:
            return fit(thing, case, whole)
    result = call(estimator, case.X, case.y, case.d, case.seed)
    return result.fitted if whole else as_matrix(result)


def load(file: str | PathLike[str] | io.BytesIO) -> Case:
    """The data that a failed check has saved.

    Parameters
    ----------
    file : path
        An archive of NumPy's, with ``X``, ``y`` and ``d``.

    Returns
    -------
    Case
        With ``X``, ``y``, ``d`` and ``error(rows)``.
    """
    with np.load(file) as arrays:
        return Case(**{name: one if one.ndim else one.item() for name, one in arrays.items()})


def _archive(case: Case) -> io.BytesIO:
    np.savez(file := io.BytesIO(), X=case.X, y=case.y, d=case.d, mixing=case.mixing, seed=case.seed)
    file.seek(0)
    return file


def _outcome(estimator: Estimator, assertion: str, case: Case) -> str:
    try:
        exec(assertion, {"estimator": estimator, "fit": fit, "case": load(_archive(case))})
    except Exception as error:
        return type(error).__name__
    return ""


def _shows(
    estimator: Estimator, assertion: str, error: str, twins: list[str], sample: Sample
) -> dict[str, bool]:
    """The first twin must fail, and any other pass, lest the few rows be at fault."""
    outcomes = [_outcome(estimator, assertion, twin(sample, name)) for name in twins]
    return {"shows": outcomes[0] == error and not any(outcomes[1:])}


def saved_failure(
    look: EstimatorLook,
    id: str,
    assertion: str,
    error: str,
    place: dict[str, Any],
    twins: list[str],
) -> tuple[Path, int] | None:
    """A file on which an assertion raises this error, and its number of rows.

    It is the first of the `twins`, on a draw on which the others do not raise it.
    """
    model = ALL_FAMILIES[place["model"]]
    method = {
        f"smallest {twins[0]} for {id}": partial(_shows, look.estimator, assertion, error, twins)
    }
    for n in [*(size for size in SIZES if size < place["N"]), place["N"]]:
        try:
            results = look.with_effort(1).simulate("verify", [model], [n], (TRIES, TRIES), method)
            (found,) = np.nonzero(results.values("shows")[:, 0])
        except (OutOfTimeError, ReplicateFailedError):
            return None
        if len(found):
            case = twin(draw_sample(model, n, int(found[0]), look.runner.seed), twins[0])
            journal = look.runner.journal
            folder = journal.path.parent if journal else Path(tempfile.mkdtemp(prefix="failure-"))
            (path := folder / f"{id}.npz").write_bytes(_archive(case).read())
            return path, len(case.y)
    return None
