"""statsmodels' SIR, SAVE and pHd as functions for `rcls verify`, with their own defaults."""

from statsmodels.regression import dimred


def sir(X, y, d):
    return dimred.SlicedInverseReg(y, X).fit().params[:, :d]


def save(X, y, d):
    return dimred.SlicedAverageVarianceEstimation(y, X).fit().params[:, :d]


def phd(X, y, d):
    return dimred.PrincipalHessianDirections(y, X).fit().params[:, :d]
