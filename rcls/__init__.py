"""Estimators for sufficient dimension reduction, small enough to read beside the papers."""

from rcls.hessian import PHD
from rcls.inverse import DR, SAVE, SIR, SIRII
from rcls.least_squares import RCLS
from rcls.moments import Slices
from rcls.polynomial import PiecewisePolynomial
from rcls.regression import MultiIndexRegressor
from rcls.sliced import fit_path
from rcls.subspace import subspace_distance

__all__ = [
    "DR",
    "PHD",
    "RCLS",
    "SAVE",
    "SIR",
    "SIRII",
    "MultiIndexRegressor",
    "PiecewisePolynomial",
    "Slices",
    "fit_path",
    "subspace_distance",
]
