"""The sparse estimators, against the bound that is usual for D > N."""

from simulations import Sample
from simulations.models import CATALOGUE
from theory.claim import Claim, Control
from theory.claims.tools.sparse_bound import GROWTH, PATHS, keeps_pace
from theory.kit import Part, Profiles, claim

LINE = CATALOGUE["sparse-linear"]
_PATHS = "; ".join(f"from {start} to {end}" for start, end in PATHS.values())


def _error_of_all_covariances(sample: Sample) -> dict[str, float]:
    return {"error": sample.error(sample.y @ sample.X)}


def _bounded(method: str, name: str) -> Claim:
    return claim(
        f"{method}.bound",
        f"On a sparse line with D > N, the error of {name} keeps pace with √(s log D / N)",
        r"\|\hat P-P\|_F\,/\sqrt{s\log D/N}\ \mathrm{grows\ by\ a\ factor\ of\ at\ most}\ "
        f"{GROWTH}",
        Profiles(None, keeps_pace(LINE)),
        control=Control(
            "The covariances of y with all columns, which converge but ignore sparsity.",
            keeps_pace(LINE, Part(_error_of_all_covariances, "error")),
        ),
        description=f"The model {LINE.name}, as (s, D, N) goes {_PATHS}. Each growth is given "
        "as a log-log slope in the factor that leads its path.",
        method=method,
        assumptions="Independent normal columns, and loadings of equal "
        "size. d = 1, and N grows at least as √D.",
        unchecked="The factor log D, which this grid cannot see. Other links and designs, weak "
        "columns, and whatever grows by less along these paths.",
    )


CLAIMS = [_bounded("lasso-sir", "LassoSIR"), _bounded("sparse-rcls", "SparseRCLS")]
