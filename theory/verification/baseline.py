"""A regression test of accuracy, on draws that no version of any library can change."""

import hashlib
import json
from collections.abc import Callable, Iterator
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import ndtri

from rcls import subspace_distance
from rcls.subspace import Array
from simulations.summaries import geometric_mean
from simulations.user.estimators import Estimator, as_estimator
from simulations.user.failures import kind_of

# These define format 1 of the file. Any change to them needs a new format.
FORMAT, N, D, DRAWS = 1, 600, 20, 120
INDEX = np.zeros((2, D))
INDEX[0, [2, 7, 11]], INDEX[1, [4, 16]] = [0.6, -0.6, 0.5], [0.7, 0.7]
LINKS: dict[str, tuple[int, Callable[[Array], Array]]] = {
    "monotone": (1, lambda z: z[:, 0] + np.tanh(z[:, 0])),
    "symmetric": (1, lambda z: z[:, 0] ** 2),
    "two directions": (2, lambda z: 2 * (z[:, 0].clip(0) - z[:, 1].clip(0))),
}
PILOT, BLIND = 5, 0.9  # a link is left out if the median error of so many draws is this large
EXACT = 1e-6  # stands for any smaller error, so that rounding is no loss
FALSE_ALARMS, LOSS = 0.001, 1.05  # half way to the tenth that must fail


def _draw(link: str, number: int) -> tuple[Array, Array]:
    """Normal numbers from a hash. Neighbouring columns are correlated, and no mean is 0."""
    stream = hashlib.shake_128(f"{link} {number}".encode()).digest(4 * N * (D + 1))
    U = ndtri((np.frombuffer(stream, "<u4") + 0.5) / 2**32).reshape(D + 1, N)
    X = (U[:D] + np.roll(U[:D], 1, axis=0) / 3).T
    return X + np.arange(1, D + 1) / 10, LINKS[link][1](X @ INDEX.T) + U[D] / 4


def _errors(estimator: Estimator, link: str, count: int) -> Iterator[float]:
    d = LINKS[link][0]
    for number in range(count):
        try:
            rows = estimator.rows(*_draw(link, number), d, seed=number)
        except Exception as error:
            error.add_note(f"On draw {number} of the link “{link}”, with d = {d}.")
            raise
        yield max(subspace_distance(rows, INDEX[:d]), EXACT)


def _is_seen(estimator: Estimator, link: str) -> bool:
    try:
        return bool(np.median(list(_errors(estimator, link, PILOT))) < BLIND)
    except Exception as error:
        if not kind_of(error):
            raise
        return False  # it refuses a link that it cannot see, or a second direction


def record_accuracy(estimator: Any, file: str | PathLike[str]) -> None:
    """Write an estimator's errors on fixed draws to a file, for `assert_no_worse`.

    It tries three links at N = 600 and D = 20, and keeps 120 errors of each that it can see.

    Parameters
    ----------
    estimator : callable, class, instance or str
        Whatever `verify` takes. It runs in this process.
    file : path
        JSON of about 3 kB, to be committed.
    """
    loaded = as_estimator(estimator)
    if not (links := [link for link in LINKS if _is_seen(loaded, link)]):
        raise ValueError(f"{loaded.name} finds none of the links. `verify` may say why.")
    errors = {link: [float(f"{e:.3g}") for e in _errors(loaded, link, DRAWS)] for link in links}
    about = f"The Frobenius errors of {loaded.name}, on fixed draws of N = {N} and D = {D}."
    fields = {"about": about, "format": FORMAT, **errors}
    lines = (f"  {json.dumps(name)}: {json.dumps(value)}" for name, value in fields.items())
    Path(file).write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


def _recorded(file: Path) -> dict[str, Array]:
    advice = "Write it with record_accuracy."
    if not file.is_file():
        raise FileNotFoundError(f"There is no {file}. {advice}")
    try:
        fields = json.loads(file.read_bytes())
        version = fields["format"]
        errors = {link: np.array(fields[link], float) for link in LINKS if link in fields}
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{file} is no record of accuracy ({error!r}). {advice}") from None
    if version != FORMAT:
        raise ValueError(f"{file} has format {version}, whose draws this version does not know.")
    if not errors or any(e.shape != (DRAWS,) or not (e > 0).all() for e in errors.values()):
        raise ValueError(f"{file} should have {DRAWS} positive errors for each link. {advice}")
    return errors


def assert_no_worse(estimator: Any, file: str | PathLike[str]) -> None:
    """Fail if an estimator has become less accurate than `record_accuracy` found it.

    On some link, its error must have grown by over 5% in geometric mean, and significantly on the
    paired draws. An estimator that is just as good fails with a chance of at most 0.001.

    Parameters
    ----------
    estimator : callable, class, instance or str
    file : path
        It is only read.

    Raises
    ------
    AssertionError
    """
    __tracebackhide__ = True
    recorded, loaded, losses = _recorded(Path(file)), as_estimator(estimator), []
    for link, before in recorded.items():
        now = np.array(list(_errors(loaded, link, DRAWS)))
        ratio = geometric_mean(now / before)
        low, high = ratio.interval(2 * FALSE_ALARMS / len(recorded))  # only its lower end judges
        if low > 1 and ratio.value > LOSS:
            losses.append(
                f"On the link “{link}”, the typical error was {geometric_mean(before).value:.3g} "
                f"and is {geometric_mean(now).value:.3g}: {ratio.value:.2f} times as large "
                f"({low:.2f} to {high:.2f})."
            )
    if losses:
        advice = (
            "Usual causes: fewer rows, slices or iterations, or a new penalty. If the loss is "
            "meant, run record_accuracy again."
        )
        heading = f"{loaded.name} is less accurate than {file} records."
        raise AssertionError("\n".join([heading, *losses, advice]))
