"""Estimators for sufficient dimension reduction, small enough to read beside the papers."""

from rcls._engine.moments import Slices
from rcls._engine.paths import fit_path, fit_paths
from rcls.forward.local import MAVE, OPG
from rcls.forward.refined import RefinedRCLS
from rcls.fused import FusedRCLS
from rcls.hessian import IHT, PHD
from rcls.inference.dimension import DimensionSelection, select_dimension
from rcls.inference.hypotheses import dimension_test, predictor_test
from rcls.inverse import DR, SAVE, SIR, SIRII
from rcls.kdr.estimator import KDR
from rcls.least_squares import RCLS
from rcls.metrics import subspace_distance
from rcls.polynomial import PiecewisePolynomial
from rcls.regression import MultiIndexRegressor
from rcls.sparse.estimator import SparseRCLS
from rcls.sparse.lasso_sir import LassoSIR
from rcls.unsliced import CUME, SCR

__all__ = [
    "CUME",
    "DR",
    "IHT",
    "KDR",
    "MAVE",
    "OPG",
    "PHD",
    "RCLS",
    "SAVE",
    "SCR",
    "SIR",
    "SIRII",
    "DimensionSelection",
    "FusedRCLS",
    "LassoSIR",
    "MultiIndexRegressor",
    "PiecewisePolynomial",
    "RefinedRCLS",
    "Slices",
    "SparseRCLS",
    "dimension_test",
    "fit_path",
    "fit_paths",
    "predictor_test",
    "select_dimension",
    "subspace_distance",
]
