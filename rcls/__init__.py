"""Estimators for sufficient dimension reduction, small enough to read beside the papers."""

from rcls._engine.moments import Slices
from rcls._engine.paths import fit_path, fit_paths
from rcls.fused import FusedRCLS
from rcls.hessian import PHD
from rcls.inference.dimension import DimensionSelection, select_dimension
from rcls.inverse import DR, SAVE, SIR, SIRII
from rcls.kdr.estimator import KDR
from rcls.least_squares import RCLS
from rcls.metrics import subspace_distance
from rcls.polynomial import PiecewisePolynomial
from rcls.regression import MultiIndexRegressor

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
