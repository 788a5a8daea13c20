"""Estimators for sufficient dimension reduction, small enough to read beside the papers."""

from rcls.dimension import DimensionSelection, select_dimension
from rcls.fused import FusedRCLS
from rcls.hessian import PHD
from rcls.inverse import DR, SAVE, SIR, SIRII
from rcls.kernel_reduction import KDR
from rcls.least_squares import RCLS
from rcls.moments import Slices
from rcls.polynomial import PiecewisePolynomial
from rcls.regression import MultiIndexRegressor
from rcls.sliced import fit_path, fit_paths
from rcls.subspace import subspace_distance

__all__ = [
    "DR",
    "KDR",
    "PHD",
    "RCLS",
    "SAVE",
    "SIR",
    "SIRII",
    "DimensionSelection",
    "FusedRCLS",
    "MultiIndexRegressor",
    "PiecewisePolynomial",
    "Slices",
    "fit_path",
    "fit_paths",
    "select_dimension",
    "subspace_distance",
]
