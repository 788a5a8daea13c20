import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rcls import SIR, subspace_distance
from simulations import Runner, Study, draw_sample
from simulations.models import LINEAR
from simulations.user.estimators import as_estimator
from simulations.user.files import ROOT
from tests.commands import rcls
from theory.testing import parametrize_with_checks
from theory.verdicts import Look
from theory.verification.catalogue import CHECKS, assess
from theory.verification.running import look_at

needs_r = pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
EXAMPLE = ROOT / "docs/examples/sir.R"


pytestmark = [pytest.mark.monte_carlo, pytest.mark.usefixtures("elsewhere")]


def records(body, replicates=3, jobs=1, top="", **options):
    Path("mine.R").write_text(f"{top}\nf <- function(X, y, d) {{ {body} }}", "utf-8")
    methods = {"f": as_estimator("mine.R:f")}
    study = Study("s", [LINEAR], [20], replicates, methods, {}, isolated=True, **options)
    return list(Runner(jobs=jobs).run(study).records.values())


@needs_r
@parametrize_with_checks(f"{EXAMPLE}:my_sir", smoke=True, single_index=True, max_n=4000, jobs=1)
def test_the_example_is_right(estimator, check):
    check(estimator)


@needs_r
def test_the_example_is_caught_once_it_is_broken():
    Path("broken.R").write_text(EXAMPLE.read_text().replace("root %*% svd", "svd"))
    look = look_at("broken.R:my_sir", Look(Runner(jobs=1)), False, 4000, 20)
    verdicts = {
        c.id: assess(c, look).verdict for c in CHECKS if c.id in ("twin.correlated", "twin.means")
    }
    assert verdicts == {"twin.correlated": "violated", "twin.means": "holds"}


@needs_r
def test_doubles_pass_exactly_and_settings_arrive(rng):
    Path("echo.R").write_text("f <- function(X, y, d) cbind(X[2, ], y[1:3])")
    X, y = rng.normal(size=(4, 3)) * [1e-310, 1, -1e300], rng.normal(size=4)
    np.testing.assert_array_equal(as_estimator("echo.R:f").rows(X, y, 2), [X[1], y[:3]])
    sample = draw_sample(LINEAR, 400, 0)
    theirs = as_estimator(f"{EXAMPLE}:my_sir[n_slices=4]")(sample)
    assert subspace_distance(theirs, SIR(1, 4).fit(sample.X, sample.y).components_) < 1e-10


@needs_r
def test_seeds_are_set_state_is_reset_and_one_process_serves():
    body = "calls <<- calls + 1; cat('noise'); c(runif(1), calls, Sys.getpid(), 0, 0)"
    one, two = (
        np.vstack([r.basis for r in records(body, 6, jobs, "calls <- 0")]) for jobs in (1, 2)
    )
    assert len(set(one[:, 0])) == 6
    np.testing.assert_array_equal(one[:, 0], two[:, 0])
    assert set(one[:, 1]) == {1}
    assert len(set(one[:, 2])) == 1


@needs_r
@pytest.mark.parametrize(
    ("body", "cause", "kind"),
    [
        ("stop('y muß stetig sein')", "y muß stetig sein", "refusal"),
        ("solve(matrix(0, 2, 2))", "singular", ""),
        ("match.arg('a', 'b')", "should be", ""),
        ("NULL", "neither a matrix", ""),
        ("rep(NA_real_, 5)", "NaN", "no basis"),
        ("quit(status = 3)", "R ended with status 3", ""),
        ("repeat {}", "no result after 1 s", ""),
    ],
)
def test_a_failure_in_r_is_recorded(body, cause, kind):
    (record,) = records(body, 1, timeout=1)
    assert cause in record.cause
    assert record.kind == kind


@needs_r
def test_the_versions_of_r_and_its_packages_are_recorded(monkeypatch):
    for folder in ("tiny", "library"):
        Path(folder).mkdir()
    Path("tiny/DESCRIPTION").write_text("Package: tiny\nVersion: 3.1-4\n")
    Path("tiny/NAMESPACE").touch()
    subprocess.run(["R", "CMD", "INSTALL", "--no-test-load", "-l", "library", "tiny"], check=True)
    monkeypatch.setenv("R_LIBS", str(Path("library").resolve()))
    Path("mine.R").write_text("fit <- function(X, y, d) tiny::slope(X, stats::median(y))")
    versions = as_estimator("mine.R:fit").code.versions()
    assert versions.pop("R") in subprocess.check_output(["R", "--version"], text=True)
    assert versions == {"R's tiny": "3.1-4"}


@needs_r
def test_commands_take_r_and_resume_only_what_was_edited(rng):
    Path("helper.R").write_text("power <- 3")
    source = """source("helper.R")
    first <- function(X, y, d) {{ warning("did not converge")
      diag(ncol(X))[, 1:d] + colMeans(X * y) }}
    second <- function(X, y, d) {{ cat(".", file = "log", append = TRUE); colMeans(X * y^{}) }}"""
    command = (
        "rates mine.R:first mine.R:second --model linear --sizes 50,99 --replicates 4 --jobs 1"
    )

    def fits_of_second(text):
        Path("mine.R").write_text(text)
        Path("log").write_text("")
        assert "did not converge" in rcls(f"{command} --out run --resume")
        return len(Path("log").read_text())

    assert fits_of_second(source.format("power")) == 8
    assert fits_of_second(source.format("power").replace("+", "-")) == 2  # one replay for each N
    assert fits_of_second(source.format(5)) == 8
    X = rng.normal(size=(60, 3))
    pd.DataFrame(X).assign(y=X[:, 0] + X[:, 1] / 5).to_csv("d.csv", index=False)
    assert "my_sir" in rcls(
        f"compare d.csv --target y --splits 3 --method {EXAMPLE}:my_sir --jobs 1"
    )


@needs_r
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("g <- function(X, y, d) 1", "It defines: g"),
        ("f <- (", "unexpected"),
        ("f <- function(X) 1", "X, y and d"),
        ("library(nonesuch)", "nonesuch"),
    ],
)
def test_a_mistake_in_the_file_is_named(text, cause):
    Path("mine.R").write_text(text)
    assert cause in rcls("verify mine.R:f", status=2)


def test_without_r_the_error_says_how_to_get_it(monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "apt install r-base-core" in rcls(f"verify {EXAMPLE}:my_sir", status=2)


@needs_r
def test_an_accent_in_a_comment_needs_no_locale(monkeypatch, rng):
    monkeypatch.setenv("LC_ALL", "C")
    Path("accent.R").write_text("# café\nfit <- function(X, y, d) diag(ncol(X))[, 1]", "utf-8")
    rows = as_estimator("accent.R:fit").rows(rng.normal(size=(9, 2)), np.arange(9.0), 1)
    assert rows.tolist() == [[1, 0]]
