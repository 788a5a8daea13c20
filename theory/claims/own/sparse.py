"""The sparse estimators, against the bound that is usual for D > N."""

from simulations import Sample
from simulations.models import CATALOGUE
from theory.claim import Claim
from theory.kit import Profiles, claim
from theory.sparse_bound import GROWTH, SparseBound

_BOUND = SparseBound(CATALOGUE["sparse-linear"])


def _error_of_all_covariances(sample: Sample) -> float:
    return sample.error(sample.y @ sample.X)


def _bounded(method: str, name: str) -> Claim:
    return claim(
        f"{method}.bound",
        f"On a sparse line with D > N, the error of {name} keeps pace with √(s log D / N)",
        r"\|\hat P-P\|_F\,/\sqrt{s\log D/N}\ \mathrm{grows\ by\ a\ factor\ of\ at\ most}\ "
        f"{GROWTH}",
        Profiles(None, _BOUND),
        control=(
            "The covariances of y with all columns, which converge but ignore sparsity.",
            {"statistic": _error_of_all_covariances},
        ),
        method=method,
        assumptions="Independent normal columns, and loadings of equal "
        "size. d = 1, and N grows at least as √D.",
        unchecked="The factor log D, which this grid cannot see. Other links and designs, weak "
        "columns, and whatever grows by less along these paths.",
    )


CLAIMS = [_bounded("lasso-sir", "LassoSIR"), _bounded("sparse-rcls", "SparseRCLS")]
