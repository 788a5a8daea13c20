"""One way to call any estimator: built in or a user's, a function or a class."""

import contextlib
import inspect
import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
from sklearn.base import OneToOneFeatureMixin, clone
from sklearn.pipeline import Pipeline

import rcls
from rcls.subspace import Array
from simulations.models.model import Sample
from simulations.user.failures import BasisError
from simulations.user.fingerprint import UserCode
from simulations.user.live import capture
from simulations.user.loading import is_from_file, load_named
from simulations.user.specs import expand, varying, with_parameters, without_label
from simulations.user.state import seeded

BUILT_IN: dict[str, Any] = {
    "rcls": rcls.RCLS(),
    "algorithm-1": rcls.RCLS(1, 10, partition="uniform", min_slice_size=0, whiten=False),
    "fused-rcls": rcls.FusedRCLS(),
    "refined-rcls": rcls.RefinedRCLS(),
    "kdr": rcls.KDR(),
    "sir": rcls.SIR(),
    "sirii": rcls.SIRII(),
    "save": rcls.SAVE(),
    "dr": rcls.DR(),
    "phd": rcls.PHD(),
    "phd-residuals": rcls.PHD(residuals=True),
    "iht": rcls.IHT(),
    "cume": rcls.CUME(),
    "scr": rcls.SCR(),
    "opg": rcls.OPG(),
    "mave": rcls.MAVE(),
    "mave-slices": rcls.MAVE(n_slices=20),
    "sparse-rcls": rcls.SparseRCLS(),
    "lasso-sir": rcls.LassoSIR(),
}
DIMENSION_PARAMETERS = ("n_components", "n_directions", "d")
SEED_PARAMETERS = ("random_state", "seed", "rng")
Prepare = Callable[[Any], None]  # changes an instance before it is fitted


def _as_it_is(instance: Any) -> None:
    pass


@dataclass(frozen=True)
class Answer:
    """What an estimator returned, as columns, with the fitted object if there is one."""

    columns: Array
    fitted: Any = None


@dataclass(frozen=True)
class Estimator:
    """A named estimator that can travel to workers. `spec` finds it again, where it can."""

    name: str
    code: UserCode
    spec: str = ""
    settings: Mapping[str, Any] = field(default_factory=dict)
    is_built_in: bool = False
    stem: str = ""  # the name without its settings, unless the user has chosen the name

    @property
    def chooses_d(self) -> bool:
        """Whether it is to be called with d = "auto"."""
        return any(self.settings.get(name) == "auto" for name in DIMENSION_PARAMETERS)

    @contextlib.contextmanager
    def opened(self) -> Iterator[Any]:
        """The estimator with its settings, ready to be called, and with no state left over."""
        with self.code.opened() as thing:
            yield self._with_settings(thing)

    def load(self) -> Any:
        """The same, to be looked at. A user's code is called only while `opened`."""
        return self._with_settings(self.code.load())

    def _with_settings(self, thing: Any) -> Any:
        settings = {k: v for k, v in self.settings.items() if k not in DIMENSION_PARAMETERS}
        if not settings:
            return thing
        if inspect.isclass(thing):
            return thing(**dict.fromkeys(_dimension_parameter(thing), 1), **settings)
        if hasattr(thing, "fit"):
            return _set(thing if self.is_built_in else clone(thing, safe=False), settings)
        return partial(thing, **settings)

    def fit(
        self, X: Array, y: Array, d: Any, seed: int = 0, prepare: Prepare = _as_it_is
    ) -> tuple[Array, Any]:
        """Fit on copies of the data. Return a valid basis as d rows, and any fitted object."""
        if self.is_built_in:  # ours need no guards, which would cost as much as a small fit
            fitted = self.load()
            fitted.n_components = d
            prepare(fitted)
            return fitted.fit(X, y).components_, fitted
        with self.opened() as thing:
            answer = call(thing, X.copy(), y.copy(), d, seed, prepare)
        return checked_rows(answer, X.shape[1], d), answer.fitted

    def rows(self, X: Array, y: Array, d: Any, seed: int = 0) -> Array:
        """The basis alone."""
        return self.fit(X, y, d, seed)[0]

    def __call__(self, sample: Sample) -> Array:
        """The basis for a sample, which makes the estimator a method of a study."""
        d = "auto" if self.chooses_d else len(sample.basis)
        return self.rows(sample.X, sample.y, d, sample.seed)


def as_estimator(estimator: Any) -> Estimator:
    """Accept a built-in name, ``FILE:NAME``, ``MODULE:NAME``, a function, class or instance."""
    first, *others = as_estimators([estimator])
    if others:
        raise ValueError(
            f"{estimator} is {1 + len(others)} estimators. Give one value for each parameter."
        )
    return first


def as_estimators(estimators: Sequence[Any] | Mapping[str, Any]) -> list[Estimator]:
    """Load several, whose names must differ. A mapping gives the names."""
    if isinstance(estimators, Mapping):
        return [replace(as_estimator(one), name=name, stem="") for name, one in estimators.items()]
    found: dict[str, Estimator] = {}
    for one in (one for estimator in estimators for one in _variants(estimator)):
        if (
            found.setdefault(one.name, one) is not one
            and not found[one.name].spec == one.spec != ""
        ):
            raise ValueError(f"Two estimators are called {one.name!r}. Add ' as LABEL' to one.")
    return list(found.values())


def _variants(estimator: Any) -> list[Estimator]:
    if isinstance(estimator, Estimator):
        return [estimator]
    if not isinstance(estimator, str):
        return [_checked(Estimator(name_of(estimator), capture(estimator, name_of(estimator))))]
    estimator, label = without_label(estimator)
    combinations = expand(estimator)
    spec = combinations[0][0]
    code: UserCode
    if is_built_in := spec.lower() in BUILT_IN:
        name = spec = spec.lower()
        code = capture(BUILT_IN[name], name)
    elif is_from_file(spec):
        code, name = load_named(spec), spec.rpartition(":")[2]
    else:
        raise ValueError(
            f"Unknown estimator {spec!r}. Give FILE.py:NAME, FILE.R:NAME, MODULE:NAME or one of: "
            f"{', '.join(BUILT_IN)}."
        )
    variants = []
    for _, settings in combinations:
        full_name, full_spec = (with_parameters(text, settings) for text in (name, spec))
        variant = Estimator(full_name, code, full_spec, settings, is_built_in, stem=name)
        if label:
            own = {key: settings[key] for key in varying(combinations)}
            variant = replace(variant, name=with_parameters(label, own), stem="")
        variants.append(variant)
    return list(map(_checked, variants))


def _checked(estimator: Estimator) -> Estimator:
    """Refuse what cannot be called as an estimator."""
    name, settings = estimator.name, estimator.settings
    if any(settings.get(key, "auto") != "auto" for key in DIMENSION_PARAMETERS):
        raise ValueError(f"{name}: d is set for you. It may only be set to auto.")
    try:
        thing = estimator.load()
        if hasattr(thing, "fit"):
            _dimension_parameter(thing)
        else:
            inspect.signature(thing).bind("X", "y", "d", **_seed_arguments(thing, 0))
    except (TypeError, ValueError) as error:
        if settings or isinstance(error, ValueError):
            raise ValueError(f"{name}: {error}") from None
        raise ValueError(
            f"{name} is neither a function f(X, y, d) nor has it a fit(X, y) method."
        ) from None
    return estimator


def name_of(thing: Any) -> str:
    """The name of a function or class, or of an instance's class."""
    named = thing.func if isinstance(thing, partial) else thing
    return getattr(named, "__name__", type(named).__name__)


@contextlib.contextmanager
def seeded_and_silent(seed: int) -> Iterator[None]:
    """Seed every source of randomness that we can reach, and discard what is printed."""
    with seeded(seed), contextlib.redirect_stdout(io.StringIO()):
        yield


def call(thing: Any, X: Array, y: Array, d: Any, seed: int, prepare: Prepare = _as_it_is) -> Answer:
    """Run a function, class or instance as an estimator."""
    with seeded_and_silent(seed):
        if not hasattr(thing, "fit"):
            result = thing(X, y, d, **_seed_arguments(thing, seed))
            if isinstance(result, SimpleNamespace):  # R's answer, which may have p-values too
                return Answer(result.components_.T, result)
            return Answer(np.asarray(result))
        fitted = configured(thing, d, seed)
        prepare(fitted)
        fitted.fit(X, y)
        for attribute in ("components_", "directions_"):
            if hasattr(fitted, attribute):
                return Answer(np.asarray(getattr(fitted, attribute)).T, fitted)
        if not hasattr(fitted, "transform"):
            raise TypeError("After fit there is no components_ of shape (d, D), and no transform.")
        centre, step = X.mean(axis=0), X.std(axis=0) + (np.ptp(X, axis=0) == 0)
        image = np.asarray(fitted.transform(np.vstack([centre, centre + np.diag(step)])))
        return Answer((image[1:] - image[0]) / step[:, None], fitted)


def as_matrix(answer: Answer) -> Array:
    """The returned basis as a matrix: a single direction may come as a vector."""
    return answer.columns[:, None] if answer.columns.ndim == 1 else answer.columns


def checked_rows(answer: Answer, dimension: int, d: Any) -> Array:
    """The returned basis as rows, or an error that says why it is no basis."""
    columns = as_matrix(answer)
    d = columns.shape[-1] or 1 if d == "auto" else d
    if columns.shape != (dimension, d):
        raise BasisError(f"The basis has shape {answer.columns.shape}, not D×d = {(dimension, d)}.")
    if columns.dtype.kind not in "fiuc":
        raise BasisError("The basis is not made of numbers.")
    if not np.isfinite(columns).all():
        raise BasisError("The basis contains NaN or infinity.")
    if np.iscomplexobj(columns) and columns.imag.any():
        raise BasisError("The basis has complex entries.")
    return columns.real.T.astype(float)


def configured(thing: Any, d: int, seed: int) -> Any:
    """A new instance with its dimension and seed set."""
    settings = dict.fromkeys(_dimension_parameter(thing), d)
    if inspect.isclass(thing):
        return thing(**settings, **_seed_arguments(thing, seed))
    instance = clone(thing, safe=False)
    for name, value in _parameters(instance, deep=True).items():
        if name.split("__")[-1] in SEED_PARAMETERS and value is None:
            settings[name] = seed
    return _set(instance, settings)


def _set(instance: Any, settings: Mapping[str, Any]) -> Any:
    if hasattr(instance, "set_params"):
        return instance.set_params(**settings)
    vars(instance).update(settings)
    return instance


def _parameters(thing: Any, deep: bool = False) -> Mapping[str, Any]:
    if inspect.isclass(thing):
        return inspect.signature(thing).parameters
    return thing.get_params(deep=deep) if hasattr(thing, "get_params") else vars(thing)


def _dimension_parameter(thing: Any) -> list[str]:
    """The name, if there is one, that sets the dimension of the output and of nothing else."""
    parts = _parameters(thing)
    names = [name for name in DIMENSION_PARAMETERS if name in parts]
    if isinstance(thing, Pipeline):  # the steps before the last reduction only prepare X
        steps = [(name, step) for name, step in thing.steps if hasattr(step, "fit")]
        parts = dict([s for s in steps if not isinstance(s[1], OneToOneFeatureMixin)][-1:])
    if not names and hasattr(thing, "get_params"):
        nested = {name: part for name, part in parts.items() if hasattr(part, "get_params")}
        names = [
            f"{n}__{name}" for n, part in nested.items() for name in _dimension_parameter(part)
        ]
    if len(names) > 1:
        raise ValueError(
            f"Either {names[0]} or {names[1]} could be the dimension of {name_of(thing)}. "
            "Wrap it in a function f(X, y, d) that sets the right one."
        )
    return names


def _seed_arguments(function: Any, seed: int) -> dict[str, Any]:
    """A seed for each parameter that asks for one and has none of its own."""
    return {
        name: np.random.default_rng(seed) if name == "rng" else seed
        for name, parameter in inspect.signature(function).parameters.items()
        if name in SEED_PARAMETERS
        and (parameter.default is None or parameter.default is parameter.empty)
    }
