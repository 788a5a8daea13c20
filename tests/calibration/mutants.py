"""Plant one bug at a time in a copy of `rcls/`, and see whether a claim turns red.

python -m tests.calibration.mutants [NAME...]
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from simulations.user.files import PACKAGES, ROOT


class Mutant(NamedTuple):
    file: str
    old: str
    new: str
    first: str  # the claims to try first, which only saves time


_STORE = "self.components_ = orthonormal_rows(self.directions_)"
_CANDIDATE = "(b.T * rho) @ b"
MUTANTS = {
    "tilt of 0.03": Mutant(
        "plain.py",
        _STORE,
        _STORE + "\n        self.components_[0, -1] += 0.03",
        "rate.corollary-8.in-n",
    ),
    "random on 2% of draws": Mutant(
        "plain.py",
        _STORE,
        _STORE + "\n        rng = np.random.default_rng(int(abs(whitening.mean[0]) * 1e12))"
        "\n        if rng.random() < 0.02:"
        "\n            self.components_ = orthonormal_rows(rng.normal(size=directions.T.shape))",
        "rate.tail",
    ),
    "n_slices ignored beyond 5": Mutant(
        "sliced.py",
        "cut_responses(rows, J,",
        "cut_responses(rows, min(J, 5),",
        "rate.in-j",
    ),
    "always the first axes": Mutant(
        "plain.py",
        _STORE,
        "self.components_ = np.eye(directions.shape[1], len(whitening.mean))",
        "rate.correlated",
    ),
    "half of the rows": Mutant(
        "least_squares.py", "sort_rows(X, y,", "sort_rows(X[::2], y[::2],", "limit-law"
    ),
    "no centring in slices": Mutant(
        "_engine/solves.py",
        "    L = np.linalg.cholesky(gram)",
        "    gram[:, 0, 1:] = gram[:, 1:, 0] = 0\n    L = np.linalg.cholesky(gram)",
        "algorithm-1",
    ),
    "whitening not undone": Mutant(
        "plain.py",
        "whitening.to_loadings(directions).T",
        "directions.T.copy()",
        "rate.correlated",
    ),
    "weights left out": Mutant(
        "least_squares.py", _CANDIDATE, "b.T @ b / len(b)", "rate.theorem-6.in-n"
    ),
    "weights squared": Mutant(
        "least_squares.py",
        _CANDIDATE,
        "(b.T * rho ** 2) @ b",
        "rate.theorem-6.in-n",
    ),
    "covariance for slope": Mutant(
        "least_squares.py",
        "return slices.least_squares.copy()",
        "return slices.cross",
        "rate.theorem-6.in-n",
    ),
    "fixed ridge": Mutant(
        "_engine/solves.py",
        "    L = np.linalg.cholesky(gram)",
        "    L = np.linalg.cholesky(gram + 0.02 * gram[:, :1, :1] * "
        "np.diag(np.arange(gram.shape[1]) > 0))",
        "proposition-3.exact",
    ),
    "second eigenvector skipped": Mutant(
        "plain.py",
        "*spectrum(candidate),",
        "spectrum(candidate)[0], np.delete(np.linalg.eigh(candidate)[1][:, ::-1], 1, axis=1),",
        "davis-kahan.fits",
    ),
    "eigenvalues rising": Mutant(
        "plain.py", "eigenvalues_ = values", "eigenvalues_ = values[::-1]", "weyl.fits"
    ),
    "last slice lost": Mutant(
        "least_squares.py",
        _CANDIDATE,
        "(b.T * rho)[:, :-1] @ b[:-1]",
        "rate.theorem-6.in-n",
    ),
    "X not sorted with y": Mutant(
        "_engine/partitions.py",
        "SortedRows(X, order, y,",
        "SortedRows(X, np.arange(len(y)), y,",
        "rate.corollary-8.in-n",
    ),
    "edges shifted": Mutant(
        "_engine/partitions.py",
        "_as_intervals(partition))\n",
        "_as_intervals(partition) + 0.25)\n",
        "lemma-5",
    ),
    "proxy without its gap": Mutant("proxy.py", "terms.sum() / self.gap", "terms.sum()", "proxy"),
    "proxy with the isotropic η": Mutant(
        "proxy.py", "self.eta * self.eta_perp", "self.eta**2", "proxy"
    ),
    "distance without its √2": Mutant(
        "metrics.py",
        "residual) for residual in residuals))\n    return",
        "residual) for residual in residuals[:1]))\n    return",
        "davis-kahan.lemma-22",
    ),
    "k from the wrong exponent": Mutant(
        "regression.py", "2 * s / (2 * s + d)", "s / (2 * s + d)", "knn.level"
    ),
    "level rounded down": Mutant(
        "polynomial.py", "ceil(log2(n) /", "int(log2(n) /", "piecewise-polynomial.level"
    ),
    "degree one too low": Mutant(
        "regression.py",
        "ceil(self.smoothness) - 1",
        "max(ceil(self.smoothness) - 2, 0)",
        "piecewise-polynomial.in-n",
    ),
    "no clipping": Mutant(
        "polynomial.py", "np.clip(values, *self.bounds_)", "values", "theorem-17"
    ),
    "SAVE without its identity": Mutant(
        "inverse.py",
        "np.eye(slices.mean.shape[1]) - slices.covariance",
        "slices.covariance",
        "table-1.save",
    ),
    "pHd without centring y": Mutant(
        "hessian.py", "centred = y - y.mean()", "centred = y", "table-1.phd"
    ),
    "KDR ridge without n": Mutant(
        "kdr/kernels.py", "G @ G.T + len(Z) * epsilon", "G @ G.T + epsilon", "kdr.objective"
    ),
    "fusion without weights": Mutant(
        "_engine/fusion.py",
        "(errors.min() / errors) ** SHARPNESS",
        "np.isfinite(errors) * 1.0",
        "fused-rcls",
    ),
    "halves not split": Mutant(
        "regression.py", "        if not self.split:", "        if True:", "knn.end-to-end"
    ),
    "ties split": Mutant(
        "_engine/partitions.py", "if len(steps) < n - 1:", "if False:", "proposition-3.exact"
    ),
}

FIRST_RED = """
import sys
from theory import check

def stop_if_red(result):
    if not result.as_expected and result.verdict != "inconclusive":
        print(result.id, result.verdict)
        sys.exit()

for patterns in [sys.argv[1:2], []][: int(sys.argv[2])]:
    check(*patterns, on_result=stop_if_red)
"""


def first_red_claim(mutant, try_all=True):
    """The id and verdict of the first claim that the bug turns red, or nothing."""
    with tempfile.TemporaryDirectory() as folder:
        for package in PACKAGES:
            shutil.copytree(ROOT / package, Path(folder, package))
        path = Path(folder, "rcls", mutant.file)
        path.write_text(path.read_text("utf-8").replace(mutant.old, mutant.new), "utf-8")
        command = [sys.executable, "-c", FIRST_RED, mutant.first, str(1 + try_all)]
        environment = {**os.environ, "PYTHONPATH": folder}
        done = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, text=True, check=True
        )
    return done.stdout.strip()


if __name__ == "__main__":
    for name in sys.argv[1:] or MUTANTS:
        print(f"{name:<28} {first_red_claim(MUTANTS[name]) or 'SURVIVED'}", flush=True)
