"""The population theory of KDR, on laws where every operator is a matrix."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.linalg import matrix_rank, norm

from rcls.subspace import Array
from simulations.exact.operators import (
    JOINT,
    LATTICE_ANGLES,
    PSI,
    X_POINTS,
    Kernel,
    Operators,
    delta,
    features,
    gaussian,
    gaussian_trace,
    lattice_operators,
    linear,
    projected,
    regularised_trace,
)
from simulations.summaries import Estimate
from theory.claim import Claim, Control
from theory.claims.tools.wording import COND, GAUSSIAN, LATTICE, SEARCH
from theory.evidence import Curve, Evidence, Finding, Plot, at_least, at_most
from theory.inequality import Inequality, identity
from theory.verdicts import Look

P_X = JOINT.sum(axis=1)


def _proposition_2(epsilon: float, look: Look) -> Evidence:
    rng, gaps = look.rng("functions of y"), []
    x, y = np.indices(JOINT.shape).reshape(2, -1)
    root = np.sqrt(JOINT.ravel())
    for points in (X_POINTS, *map(projected, LATTICE_ANGLES)):
        for kernel in (gaussian, linear):
            g = rng.normal(size=PSI.shape[1])
            design = np.column_stack([np.ones(len(x)), kernel(points)[x]]) * root[:, None]
            target = (PSI @ g)[y] * root
            least = np.sum((target - design @ np.linalg.lstsq(design, target, 1e-11)[0]) ** 2)
            gaps.append(abs(g @ lattice_operators(points, kernel).conditional(epsilon) @ g - least))
    return Evidence(
        [identity("the largest gap to the residual of weighted least squares", max(gaps))]
    )


def _proposition_3(kernel: Kernel, look: Look) -> Evidence:
    given = JOINT / P_X[:, None]
    variance = sum(
        p * np.cov(PSI.T, aweights=row, ddof=0) for p, row in zip(P_X, given, strict=True)
    )
    gap = lattice_operators(X_POINTS, kernel).conditional() - variance
    return Evidence(
        [identity("the trace norm of the difference of the two sides", norm(gap, "nuc"))]
    )


def _theorem_4_order(kernel: Kernel, look: Look) -> Evidence:
    whole = lattice_operators(X_POINTS, kernel).conditional()
    gaps = [lattice_operators(projected(angle)).conditional() - whole for angle in LATTICE_ANGLES]
    least = Estimate(float(np.linalg.eigvalsh(gaps).min()))
    return Evidence([Finding("the least eigenvalue of the difference", least, at_least(-1e-10))])


def _theorem_4_equality(k_y: Kernel, look: Look) -> Evidence:
    whole = np.trace(lattice_operators(X_POINTS, k_y=k_y).conditional())
    gaps = {
        degrees: np.trace(lattice_operators(projected(np.radians(degrees)), k_y=k_y).conditional())
        - whole
        for degrees in (0, 45, 90)
    }
    findings = [identity("the gap between the traces at the true direction", abs(gaps[0]))] + [
        Finding(
            f"the gap between the traces {degrees}° away",
            Estimate(float(gaps[degrees])),
            at_least(1e-8),
        )
        for degrees in (45, 90)
    ]
    points = Curve("lattice directions", list(gaps), np.round(list(gaps.values()), 12).tolist())
    return Evidence(findings, [Plot("degrees from $e_1$", "trace gap", [points], log="")])


def _proposition_5(with_constants: bool, look: Look) -> Evidence:
    """On a finite space: is the embedding injective on laws, and does H + R hold every function?"""
    rng, n = look.rng("finite kernels"), len(X_POINTS)
    differences = (np.eye(n) - np.eye(n)[0])[1:].T
    random = [linear(rng.normal(size=(n, rank))) for rank in range(1, n + 1) for _ in range(5)]
    disagreements = 0
    for K in [gaussian(X_POINTS), delta(X_POINTS), linear(X_POINTS), *random]:
        characteristic = matrix_rank(K @ differences) == n - 1
        dense = matrix_rank(np.column_stack([K, np.full(n, float(with_constants))])) == n
        disagreements += characteristic != dense
    return Evidence(
        [
            Finding(
                f"the number of kernels, of {len(random) + 3}, with one property but not the other",
                Estimate(int(disagreements)),
                at_most(0),
            )
        ]
    )


def _two_laws(rng: Any) -> tuple[Array, Array, float, float]:
    """A law on the lattice, the empirical law of a sample from it, an angle and ε."""
    joint = JOINT if rng.integers(0, 2) else 10 ** rng.uniform(-2, 0, JOINT.shape)
    counts = joint * 10 ** (10 ** rng.uniform(-2, 0) * rng.uniform(-1, 1, JOINT.shape))
    return (
        joint / joint.sum(),
        counts / counts.sum(),
        rng.uniform(0, np.pi),
        10 ** rng.uniform(-3, 3),
    )


def _lemma_8(
    last_term: float, joint: Array, sample: Array, angle: float, epsilon: float
) -> tuple[float, float]:
    phi = features(gaussian(projected(angle)))
    S, T = Operators.of(phi, PSI, joint), Operators.of(phi, PSI, sample)
    left = abs(np.trace(T.conditional(epsilon) - S.conditional(epsilon)))
    cross = (norm(T.xy) + norm(S.xy)) * norm(T.xy - S.xy)
    right = (cross + np.trace(S.yy) * norm(T.xx - S.xx, 2)) / epsilon
    return left, right + last_term * abs(np.trace(T.yy - S.yy))


def _vanishing(
    label: str, x_label: str, grid: list[float], gap: Callable[[float], float]
) -> Evidence:
    """A gap that tends to 0 must, over three decades, fall to a twentieth of its first value."""
    gaps = [max(gap(x), 1e-17) for x in grid]
    quantity = f"the share of the {label} that is left after three decades"
    finding = Finding(quantity, Estimate(gaps[-1] / gaps[0]), at_most(0.05), 0)
    return Evidence([finding], [Plot(x_label, label, [Curve(label, grid, gaps)])])


_DECADES = [1e-1, 1e-2, 1e-3, 1e-4]


def _lemma_11(limit_kernel: Kernel, look: Look) -> Evidence:
    S, limit = lattice_operators(X_POINTS), lattice_operators(X_POINTS, limit_kernel)
    # V = Σ_XX^(-1/2) Σ_XY Σ_YY^(-1/2), the correlation operator.
    x_root, y_root = (
        features(np.linalg.pinv(M, 1e-12, hermitian=True)) for M in (limit.xx, limit.yy)
    )
    V = x_root.T @ limit.xy @ y_root
    target = norm(V @ np.linalg.pinv(y_root)) ** 2
    return _vanishing(
        "gap to the limit",
        r"$\varepsilon$",
        _DECADES,
        lambda e: abs(np.trace(S.yy - S.conditional(e)) - target),
    )


def _lattice_trace(kernel: Kernel, angle: float, epsilon: float) -> float:
    return float(np.trace(lattice_operators(projected(angle), kernel).conditional(epsilon)))


def _continuity(trace: Callable[[float, float], float], epsilon: float, look: Look) -> Evidence:
    def jump(step: float) -> float:
        return max(
            abs(trace(angle + step, epsilon) - trace(angle, epsilon)) for angle in LATTICE_ANGLES
        )

    return _vanishing("largest change", "step in the angle", _DECADES, jump)


def _lemma_14(finite: bool, look: Look) -> Evidence:
    angles = [*LATTICE_ANGLES, np.pi / 2 - 1e-4]

    def gap(epsilon: float) -> float:
        if finite:  # at ε = 0 every characteristic kernel gives the same trace
            return max(
                _lattice_trace(gaussian, a, epsilon) - _lattice_trace(delta, a, 0) for a in angles
            )
        return max(abs(regularised_trace(a, epsilon) - gaussian_trace(a)) for a in angles)

    return _vanishing("largest gap over B", r"$\varepsilon$", _DECADES, gap)


_EIGHT = Inequality(partial(_lemma_8, 1), _two_laws)
_DENSE = "(AS): the kernel's space on X, with the constants, is dense in L²."
_FINITE_ONLY = "Spaces of infinite dimension."
_JUMPS = (
    "The finite law, where the information in BᵀX jumps at lattice directions. That breaks (A-1)."
)

CLAIMS = [
    Claim(
        id="kdr.proposition-2",
        title="The conditional covariance operator gives the residual error",
        covers=["KDR Proposition 2"],
        statement=[
            rf"\langle g,{COND}\,g\rangle=\inf_f\ \mathrm{{Var}}\,(g(Y)-f(X)),\qquad{COND}="
            rf"\Sigma_{{YY}}-\Sigma_{{YX}}\Sigma_{{XX}}^{{-1}}\Sigma_{{XY}}"
        ],
        assumptions="Bounded kernels. The slides misplace roots in the definition of the operator.",
        experiment=f"{LATTICE} The right side is a separate weighted least-squares fit.",
        run=partial(_proposition_2, 0.0),
        control=Control("The operator regularised with ε = 0.01.", partial(_proposition_2, 0.01)),
        unchecked=_FINITE_ONLY,
    ),
    Claim(
        id="kdr.proposition-3",
        title="With a rich kernel it is the mean conditional variance",
        covers=["KDR Proposition 3"],
        statement=[rf"\langle g,{COND}\,g\rangle=\mathbb{{E}}\,\mathrm{{Var}}(g(Y)\,|\,X)"],
        assumptions=_DENSE,
        experiment=LATTICE,
        run=partial(_proposition_3, gaussian),
        control=Control("A linear kernel on X.", partial(_proposition_3, linear)),
        unchecked=_FINITE_ONLY,
    ),
    Claim(
        id="kdr.theorem-4.order",
        title="Projecting X cannot lower the operator",
        covers=["KDR Theorem 4"],
        statement=[rf"{COND}^B\ \geq\ {COND}"],
        assumptions="The closure of the projected kernel's space lies in that of the kernel on X.",
        experiment=f"{LATTICE} B runs over six lattice directions; any other is injective.",
        run=partial(_theorem_4_order, gaussian),
        control=Control(
            "A linear kernel on X, so that the spaces are not nested.",
            partial(_theorem_4_order, linear),
        ),
        unchecked=_FINITE_ONLY,
    ),
    Claim(
        id="kdr.theorem-4.equality",
        title="Equality holds exactly when BᵀX is sufficient",
        covers=["KDR Theorem 4"],
        statement=[rf"{COND}^B={COND}\quad\Leftrightarrow\quad Y\perp X\,|\,B^\top X"],
        assumptions=f"{_DENSE} The kernel on Y is characteristic.",
        experiment=LATTICE,
        run=partial(_theorem_4_equality, gaussian),
        control=Control("A linear kernel on Y.", partial(_theorem_4_equality, linear)),
        unchecked=_FINITE_ONLY,
    ),
    Claim(
        id="kdr.proposition-5",
        title="A kernel is characteristic exactly when its space is rich",
        covers=["KDR Proposition 5"],
        statement=[
            r"k\ \mathrm{is\ characteristic}\quad\Leftrightarrow\quad\mathcal{H}+\mathbb{R}\ "
            r"\mathrm{is\ dense\ in\ every}\ L^2_P"
        ],
        assumptions="A bounded kernel.",
        experiment="Kernels of every rank on nine points, where both sides are ranks of matrices.",
        run=partial(_proposition_5, True),
        control=Control("The constants left out.", partial(_proposition_5, False)),
        unchecked=_FINITE_ONLY,
    ),
    Claim(
        id="kdr.lemma-8",
        title="The regularised trace is stable under a change of law",
        covers=["KDR Lemma 8"],
        statement=[
            rf"|\mathrm{{Tr}}\,\hat{COND}-\mathrm{{Tr}}\,{COND}^\varepsilon|\leq\dfrac{{1}}{{\varepsilon}}"
            r"(\|\hat\Sigma_{YX}\|_{HS}+\|\Sigma_{YX}\|_{HS})\,\|\hat\Sigma_{YX}-\Sigma_{YX}\|_{HS}",
            r"\qquad+\ \dfrac{1}{\varepsilon}\|\Sigma_{YY}\|_{tr}\|\hat\Sigma_{XX}-\Sigma_{XX}\|"
            r"+|\mathrm{Tr}(\hat\Sigma_{YY}-\Sigma_{YY})|",
        ],
        assumptions="ε > 0. The absolute value encloses the whole difference, unlike on the "
        "slides.",
        experiment="Seeded pairs of laws on the lattice, directions, and ε over six decades.",
        run=_EIGHT,
        control=Control(
            "The last term left out.", replace(_EIGHT, sides=partial(_lemma_8, 0), instances=100)
        ),
        unchecked=SEARCH,
    ),
    Claim(
        id="kdr.lemma-11",
        title="The regularised trace has a limit as ε → 0",
        covers=["KDR Lemma 11"],
        statement=[
            r"\mathrm{Tr}\,[\Sigma_{YX}(\Sigma_{XX}+\varepsilon I)^{-1}\Sigma_{XY}]\ \rightarrow\ "
            r"\mathrm{Tr}\,[\Sigma_{YY}^{1/2}V_{YX}V_{XY}\Sigma_{YY}^{1/2}]"
        ],
        assumptions="V is the correlation operator.",
        experiment=LATTICE,
        run=partial(_lemma_11, gaussian),
        control=Control("The limit of a linear kernel on X.", partial(_lemma_11, linear)),
        unchecked=_FINITE_ONLY,
    ),
    Claim(
        id="kdr.lemma-12",
        title="The regularised trace is continuous in B",
        covers=["KDR Lemma 12"],
        statement=[
            r"L_\varepsilon(B)=\mathrm{Tr}\,[\Sigma_{YX}^B(\Sigma_{XX}^B+\varepsilon I)^{-1}"
            r"\Sigma_{XY}^B]\ \ \mathrm{is\ continuous}"
        ],
        assumptions="ε > 0, and the kernel is Lipschitz in B, as in (A-3).",
        experiment=f"{LATTICE} ε = 0.01, with steps away from six lattice directions.",
        run=partial(_continuity, partial(_lattice_trace, gaussian), 0.01),
        control=Control(
            "The delta kernel, which breaks (A-3).",
            partial(_continuity, partial(_lattice_trace, delta), 0.01),
        ),
        unchecked=_FINITE_ONLY,
    ),
    Claim(
        id="kdr.lemma-13",
        title="The limit is continuous in B",
        covers=["KDR Lemma 13"],
        statement=[
            r"L_0(B)=\lim_{\varepsilon\rightarrow0}L_\varepsilon(B)\ \ \mathrm{is\ continuous}"
        ],
        assumptions="(A-1) and (A-2).",
        experiment=f"{GAUSSIAN} Quadrature, with steps away from six directions.",
        run=partial(_continuity, regularised_trace, 0.0),
        control=Control(_JUMPS, partial(_continuity, partial(_lattice_trace, delta), 0.0)),
        unchecked="Other laws, and directions between those tried.",
    ),
    Claim(
        id="kdr.lemma-14",
        title="The regularisation vanishes uniformly in B",
        covers=["KDR Lemma 14"],
        statement=[
            r"\sup_B\,|L_\varepsilon(B)-L_0(B)|\ \rightarrow\ 0\quad(\varepsilon\rightarrow0)"
        ],
        assumptions="(A-1) to (A-3).",
        experiment=f"{GAUSSIAN} Quadrature against the closed form, over seven directions.",
        run=partial(_lemma_14, False),
        control=Control(_JUMPS, partial(_lemma_14, True)),
        unchecked="Other laws, and directions between those tried.",
    ),
]
