"""Sentences and formulas that several claims state."""

BREAK_A2 = "The same link and slices, but X₂ is a noisy parabola in X₁, which breaks (A2)."
SLOW = "The same estimator on only the first N^0.4 rows (times a constant), so its rate is -0.2."
_ROOT = r"\sqrt{\dfrac{D+u+\log J}{N}}"
THEOREM_6 = rf"\|\hat M_J-M_J\|_F\leq C\sum_\ell\sqrt{{\rho_\ell\kappa_\ell}}\,\eta_\ell^2\,{_ROOT}"
_SUM = r"\sum_\ell\sqrt{\rho_\ell\kappa_\ell}\,\eta_\ell\,\eta_\ell^\perp"
THEOREM_7 = rf"\|(\hat M_J-M_J)Q_J\|_F\leq C{_SUM}\,{_ROOT}"
COROLLARY_8 = rf"\|\hat P_J-P_J\|_F\leq\dfrac{{C}}{{\gamma_J}}{_SUM}\,{_ROOT}"
BOUND_17 = (
    rf"\|\hat P_J-P_J\|_F\leq\dfrac{{C\sqrt{{1+\log J}}}}{{\gamma_J}}{_SUM}\,"
    rf"\sqrt{{\dfrac{{D+u}}{{N}}}}"
)
LATTICE = (
    "X is uniform on {-1, 0, 1}², Y ∈ {-1, 0, 1} has a variance that depends on X₁, and the "
    "kernels are Gaussian with c = 1. Every operator is a matrix."
)
GAUSSIAN = "Y = X₁ + ε/2 with X ~ N(0, I₂) and c = 2."
COND = r"\Sigma_{YY|X}"
NAMES = {"matrix": "Theorem 6", "off-index": "Theorem 7", "error": "(17)"}  # of the explicit bounds
SOURCES = {"matrix": "Theorem 6", "off-index": "Theorem 7", "error": "Corollary 8"}
BOUND_22 = r"\mathrm{MSE}(\hat f_k,f)\leq C_1N^{-\frac{2s}{2s+d}}+C_2\log(N)\,\|\hat P-P\|^{2s}"
BOUND_23 = (
    r"\mathrm{MSE}(\hat f,f)\leq C_1\log^{1\vee d/2}(N)\,N^{-\frac{2s}{2s+d}}"
    r"+C_2\log^{1\wedge s}(N)\,\|\hat P-P\|^{2\wedge 2s}"
)
SEARCH = "Instances beyond those searched."
