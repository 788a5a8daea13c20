import re
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest

from reports import rates
from tests.commands import rcls
from tests.reports.test_study import assert_compiles_and_fits, needs_latex

pytestmark = pytest.mark.usefixtures("elsewhere")
PLANTED = """
import numpy as np

def fit(X, y, d, a=-0.5, b=0.5):
    n, D = X.shape
    basis = np.eye(D, d)
    basis[-1, 0] = 0.02 * n**a * D**b * np.exp(0.1 * X[0, -1])
    return basis
"""


@pytest.mark.monte_carlo
def test_planted_exponents_reach_the_file_and_leave_the_status_alone():
    Path("mine.py").write_text(PLANTED)
    output = rcls(
        "rates 'mine.py:fit as Right' 'mine.py:fit[a=-0.21,b=1] as Slow' --sizes '5*D,20*D,80*D' "
        "--model 'linear[D=[4,16]] as Line' --claim D=1/2 --against D/N --target 0.005 "
        "--replicates 20 --jobs 1 --out run"
    )
    table = pd.read_csv("run/exponents.csv")
    assert " ".join(table) == "model estimator factor exponent low high verdict"
    table = table.query("model == 'Line' and factor != 'D/N'")
    assert table.exponent.tolist() == pytest.approx([-0.5, 0.5, -0.21, 1], abs=0.04)
    assert table.verdict.tolist() == ["holds", "holds", "violated", "violated"]
    assert re.search(r"Right: .*collapse onto one.*Slow: .*do not collapse", output, re.S)
    needed = pd.read_csv("run/complexity.csv").query("estimator == 'Right'").N.dropna()
    assert needed.tolist() == pytest.approx(
        [2 * D * (0.02 / 0.005) ** 2 for D in (4, 16)], rel=0.15
    )
    page = Path("run/index.html").read_text("utf-8")
    marks = ["<h1>", "Right: the exponent", "<img", "<table", "We drew"]
    assert sorted(marks, key=page.index) == marks


@pytest.mark.monte_carlo
def test_pairs_are_not_crossed_and_a_dry_run_saves_nothing():
    output = rcls("rates sir --model 'linear[D=[5,10]]' --sizes '100[D=5],200[D=10]' --dry-run")
    assert re.findall(r"linear\[D=(\d+)\] +\d+ +(.*?) *$", output, re.M) == [
        ("5", "100"),
        ("10", "200"),
    ]
    assert "= 200 fits" in output and not Path("rcls-runs").exists()


def test_the_python_call_and_labels_change_no_number():
    plain = rates("sir", "linear[D=[4,6]]", ["20*D", "80*D"], 3, jobs=1)
    named = rates({"Li": "sir"}, {"Line": "linear[D=[4,6]]"}, "20*D,80*D", 3, jobs=1)
    assert named.error.equals(plain.error) and set(named.model + named.method) == {"LineLi"}
    assert named.tables["exponents"].factor.tolist() == ["N", "D"]
    assert set(zip(plain.D, plain.N, strict=True)) == {(4, 80), (4, 320), (6, 120), (6, 480)}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ('--sizes \'__import__("os").mkdir("ran")\'', "is none of"),
        ("--sizes '9^9^9^9'", "Cannot compute"),
        ("--sizes 40D", "no formula"),
        ("--sizes '40*p'", "'p' is none of: numbers, D"),
        ("--sizes D/100", "0.2 for ratio"),
        ("--sizes '100[D=7]'", "No model has"),
        ("--model 'linear[D=[5,6]]' --sizes '100[D=5]'", "linear[D=6]"),
        ("--against 'log(D/N)'", "must be positive"),
        ("--claim D=0.5", "nothing that varies"),
        ("--claim N=0.5", "negative"),
        ("--target 0", "--target"),
        ("--model 'linear as A' --model 'even as A'", "the label 'A'"),
        ("'sir[n_slices={[1]:2}]'", "neither a word nor a value"),
    ],
)
def test_a_mistake_is_named_before_any_work(arguments, cause):
    assert cause in rcls(f"rates sir {arguments}", status=2)
    assert not list(Path().iterdir())


def pages(pdf):
    return len(re.findall(rb"/Type\s*/Page\b", Path(pdf).read_bytes()))


@needs_latex
@pytest.mark.monte_carlo
@pytest.mark.parametrize(("count", "most_pages"), [(5, 3), (8, 4)])
def test_long_names_fit_the_pages(count, most_pages):
    long = "Müller & Ölz's 100% re-weighted contrasts of x_1 with β = {}, after {}"
    methods = {long.format(i, "W" * 8 * i): "sir" for i in range(count)}
    rates(methods, ["linear", "even"], [50, 100, 200], 3, jobs=1, out="run")
    assert_compiles_and_fits("run")
    log = Path("run/report.log").read_text("latin-1")
    assert int(re.search(r"\((\d+) pages?", log)[1]) <= most_pages
    if shutil.which("chromium") and count == 5:
        options = "--headless", "--no-sandbox", "--user-data-dir=profile", "--print-to-pdf=page.pdf"
        subprocess.run(["chromium", *options, "run/index.html"], check=True, capture_output=True)
        assert 0 < pages("page.pdf") <= most_pages
