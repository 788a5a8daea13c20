"""Varying a model by its factors, and saying exactly what the result is."""

import re
from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
from scipy.linalg import block_diag

from rcls.subspace import Array
from rcls.validation import require_integer
from simulations.models import LINKS, ball_model, designs, noise
from simulations.models.model import Model

DESIGNS = {
    "gaussian": designs.Gaussian,
    "ar": designs.Gaussian,
    "t": designs.StudentT,
    "uniform": designs.Uniform,
    "ball": designs.Ball,
    "skewed": designs.Exponential,
    "mixture": designs.Mixture,
    "dummies": designs.Dummies,
}
NOISES = {
    "gaussian": noise.gaussian_noise,
    "t": noise.StudentNoise(3),
    "laplace": noise.laplace_noise,
    "skewed": noise.skewed_noise,
    "contaminated": noise.contaminated_noise,
}
FACTORS = (
    "D; design: gaussian, ar(RHO), t(DF), uniform, ball, skewed, mixture, dummies; "
    "noise: gaussian, t(DF), laplace, skewed, contaminated; sigma, the noise level; "
    "s, the active columns of a sparse model"
)
MOST_COLUMNS, MOST_SPARSE_COLUMNS = 5000, 100_000  # the first may need a D×D matrix
MOST_TERMS = 8  # of an index, that are written out


def vary(model: Model, factors: Mapping[str, Any]) -> Model:
    """The model with other values of D, design, noise, sigma and s."""
    known = {"D", "design", "noise", "sigma"} | ({"s"} if model.is_sparse else set())
    if unknown := set(factors) - known:
        raise ValueError(
            f"{model.name} has no factor {unknown.pop()!r}. The factors are: {FACTORS}."
        )
    varied, sigma, law = model, factors.get("sigma"), factors.get("noise")
    if isinstance(law, Real):  # a number can only mean the level
        sigma, law = law, None
    if "s" in factors:
        varied = _with_dimension(replace(varied, beta=None), factors.get("D", model.dimension))
        varied = replace(varied, beta=_stretched(model.basis, factors["s"], varied.dimension))
    elif "D" in factors:
        varied = _with_dimension(varied, factors["D"])
    if "design" in factors:
        varied = _with_design(varied, *_word(factors["design"], DESIGNS))
    if law is not None:
        varied = _with_noise(varied, *_word(law, NOISES))
    if sigma is not None:
        if not isinstance(sigma, Real) or not 0 <= float(sigma) < np.inf:
            raise ValueError(f"sigma must be a number of at least 0, not {sigma!r}.")
        varied = replace(varied, sigma=float(sigma))
    return replace(varied, factors={**model.factors, **dict(sorted(factors.items()))})


def _word(text: Any, known: Mapping[str, Any]) -> tuple[str, float | None]:
    """Split t(5), or t5, into its name and number."""
    found = re.fullmatch(r"([a-z]+)\(?(-?\d*\.?\d+)?\)?", str(text).lower())
    if not found or found[1] not in known or (found[2] and found[1] not in ("t", "ar")):
        raise ValueError(f"{text!r} is unknown. The factors are: {FACTORS}.")
    number = float(found[2]) if found[2] else None
    if number is not None and not (number > 0 if found[1] == "t" else abs(number) < 1):
        raise ValueError(f"In {text!r}, t needs DF > 0, and ar needs -1 < RHO < 1.")
    return found[1], number


def _stretched(basis: Array, s: Any, D: int) -> Array:
    """s loadings of equal size, dealt out to the rows, whose signs alternate if they did."""
    require_integer("s", s, len(basis), maximum=D)
    rows = np.zeros((len(basis), s))
    for row, old, columns in zip(rows, basis, np.array_split(range(s), len(basis)), strict=True):
        signs = np.sign(old[old != 0][:2])
        row[columns] = np.resize(signs, len(columns)) / np.sqrt(len(columns))
    return rows


def _with_dimension(model: Model, D: Any) -> Model:
    most = MOST_SPARSE_COLUMNS if model.is_sparse else MOST_COLUMNS
    require_integer("D", D, max(model.d + 1, 2), maximum=most)
    if model.name in LINKS and model is ball_model(model.name):
        return replace(ball_model(model.name, D), factors={})  # its noise follows the link
    extra, mixing = D - model.dimension, model.mixing
    if extra and (
        model.covariance is not None or np.ndim(model.shift) or (mixing is not None and extra < 0)
    ):
        raise ValueError(
            f"{model.name} has a matrix of order {model.dimension}, so D cannot be {D}."
        )
    mixing = None if mixing is None else block_diag(mixing, np.eye(extra))
    return replace(model, design=replace(model.design, dimension=D), mixing=mixing)


def _with_design(model: Model, name: str, number: float | None) -> Model:
    D, beta = model.dimension, None if model.mixing is None and model.beta is None else model.basis
    design = designs.StudentT(D, number or 5) if name == "t" else DESIGNS[name](D)
    if name == "ar":
        require_integer("With design=ar, D", D, 1, maximum=MOST_COLUMNS)
    covariance = (
        designs.autoregressive(D, 0.5 if number is None else number)
        if name == "ar"
        else model.covariance
    )
    return replace(model, design=design, covariance=covariance, beta=beta, mixing=None, shift=0.0)


def _with_noise(model: Model, name: str, number: float | None) -> Model:
    law: Any = noise.StudentNoise(number) if number else NOISES[name]
    if isinstance(model.noise, noise.Spread):
        return replace(model, noise=replace(model.noise, law=law))
    if not isinstance(model.noise, noise.StudentNoise) and model.noise not in NOISES.values():
        raise ValueError(f"The noise of {model.name} is part of its formula, and has no other law.")
    return replace(model, noise=law)


def definition(model: Model) -> tuple[str, str]:
    """The formula for Y, and a sentence on everything in it."""
    D, design = model.dimension, model.design.wording.format(**vars(model.design))
    if model.covariance is not None:
        rho = np.asarray(model.covariance)[0, -1 if D == 1 else 1]
        is_ar = np.allclose(model.covariance, designs.autoregressive(D, rho))
        matrix = f"the AR({rho:g}) correlation matrix" if is_ar else "a given covariance"
        design += f", times the root of {matrix}"
    if model.mixing is not None and model.beta is None:
        index = (
            f"z holds the first {model.d} of its coordinates, and X is a fixed linear image of it"
        )
        predictors = f"U is {design} in {D} dimensions; {index}"
    else:
        rows = (
            f"z{'₁₂₃₄₅₆₇₈₉'[i : i + 1] or i + 1} = {_combination(b)}"
            for i, b in enumerate(model.basis)
        )
        mixed = "" if model.mixing is None else "a fixed linear image of a vector that is "
        predictors = f"X has {D} columns and is {mixed}{design}; {', '.join(rows)}"
    law = noise.noise_wording(model.noise) or "drawn by the user's function"
    return (
        f"Y = {model.formula or 'g(z) + σε'}",
        f"{predictors}; σ = {model.sigma:.3g}; ε is {law}.",
    )


def _combination(row: Any) -> str:
    subscripts = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
    terms = [
        f"{'−' if b < 0 else '+'} "
        f"{'' if abs(b) == 1 else format(abs(b), '.3g')}X{str(j + 1).translate(subscripts)}"
        for j, b in enumerate(row)
        if b
    ]
    if len(terms) > MOST_TERMS and len(set(abs(row[row != 0]))) == 1:
        terms[3:-1] = ["⋯"]
    return " ".join(terms).removeprefix("+ ")
