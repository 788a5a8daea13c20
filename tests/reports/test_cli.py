import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rcls import RCLS, select_dimension
from reports.figures import dimension_figure
from simulations import Runner, draw_sample
from simulations.data.inference import may_be_too_few
from simulations.models import BENT
from simulations.user.files import ROOT
from tests.commands import rcls
from theory.verdicts import Look
from theory.verification.catalogue import CHECKS, assess
from theory.verification.running import look_at

NASTY = ["=1+1", "<script>alert(1)</script>", r"$\frac$ & 5%_a", "[bold]x[/y]", "_c"]


pytestmark = pytest.mark.usefixtures("elsewhere")


def results(folder="run"):
    return json.loads(Path(folder, "results.json").read_text("utf-8"))


@pytest.mark.monte_carlo
def test_check_writes_its_folder_from_beside_clashing_modules():
    for name in ("simulations", "theory", "reports"):
        Path(f"{name}.py").write_text("raise RuntimeError")
    command = [
        Path(sys.executable).with_name("rcls"),
        *["check", "lemma-5.anisotropy", "lemma-26", "--jobs", "2"],
    ]
    output = subprocess.check_output(command, text=True)
    assert re.search(r"rcls.lemma-26.printed +violated \(expected\) +holds", output)
    (folder,) = Path("rcls-runs").iterdir()
    document = results(folder)
    assert (document["format"], document["seed"]) == (2, 0)
    assert [r["verdict"] for r in document["results"]] == [
        r["expected"] for r in document["results"]
    ]
    figures = (folder / "figures").glob("rcls.lemma-5.anisotropy.*")
    assert {path.suffix for path in figures} == {".svg", ".pdf"}
    replicates = pd.read_csv(folder / "replicates.csv")
    assert len(replicates.query("model == 'logistic-0' and quantity == 'along'")) == 3 * 16
    page = (folder / "index.html").read_text("utf-8")
    assert not re.search(r"<script|<link|(src|href)=\"http", page)
    assert page.count("<figure>") == 1  # the search among matrices has none


def test_list_names_the_claims_and_runs_none():
    assert [line.split()[0] for line in rcls("check weyl --list").splitlines()] == [
        "rcls.weyl.matrices",
        "rcls.weyl.fits",
    ]
    assert not Path("rcls-runs").exists()


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("check nonesuch", "No claim matches"),
        ("check weyl --resume", "--resume needs --out"),
        ("check weyl --jobs 0", "--jobs"),
        ("check weyl --out full", "not empty"),
        ("check weyl --out full --resume", "holds no run"),
        ("check weyl --out full/mine.txt", "Cannot use"),
        ("verify nonesuch", "Unknown estimator"),
        ("rates sir --model nonesuch", "Unknown model"),
        ("rates sir --sizes 10,many", "--sizes"),
        ("rates sir --sizes 1e12", "GB of memory"),
        ("reproduce figure-9", "figure-1"),
        ("compare absent.csv --target y", "no file"),
        ("replay full", "not the folder of a run"),
    ],
)
def test_a_mistake_gets_one_line_and_loses_nothing(command, cause):
    Path("full").mkdir()
    Path("full/mine.txt").write_text("mine")
    assert cause in rcls(command, status=2)
    assert sorted(map(str, Path().rglob("*"))) == ["full", "full/mine.txt"]


@pytest.mark.monte_carlo
def test_rates_with_a_users_estimator_and_model_and_a_failure():
    Path("mine.py").write_text(
        "import numpy as np\n"
        "def my_model(n, rng):\n X = rng.normal(size=(n, 3))\n return X, X[:, 0] + "
        "rng.normal(size=n), np.eye(3, 1)\n"
        "def my_fit(X, y, d):\n assert y[0] < 1, 'too big'\n return X.T @ y"
    )
    output = rcls(
        "rates sir mine.py:my_fit --model mine.py:my_model --sizes 100,1600 --replicates 20 "
        "--out run",
        status=1,
    )
    table, raw = (
        pd.read_csv("run/rates.csv").set_index(["estimator", "N"]),
        pd.read_csv("run/replicates.csv"),
    )
    assert len(raw) == 80
    assert (
        table.loc["sir", "failed"].sum()
        == 0
        < table.loc["my_fit", "failed"].sum()
        == raw.failure.count()
    )
    sir = raw.query("method == 'sir' and n == 100").value
    assert table.loc[
        ("sir", 100), ["mean error", "mean error standard error"]
    ].tolist() == pytest.approx([sir.mean(), sir.sem()])
    assert r"my\_fit" in Path("run/rates.tex").read_text()
    assert "too big" in output
    assert re.search(
        r"mine.py\", line 6(.|\n)*AssertionError: too big", rcls("replay run", status=1)
    )
    assert f"error = {sir.iloc[3]:.8f}"[:-1] in rcls("replay run rates/my_model/100/3/sir")


@pytest.mark.monte_carlo
def test_the_tutorial():
    page, right = (
        (ROOT / "docs" / name).read_text("utf-8") for name in ("tutorial.md", "examples/ridge.py")
    )
    first, *_ = re.findall(r"```python\n(.*?)```", page, re.S)
    (removed,), (added,) = (
        re.findall(rf"^\{sign}(.*)$", re.search(r"```diff\n(.*?)```", page, re.S)[1], re.M)
        for sign in "-+"
    )
    assert first == right
    Path("ridge.py").write_text(right.replace(removed, added))
    output = rcls(
        "verify ridge.py:RidgeRCLS --smoke --max-n 4000 --single-index --jobs 1 --out run", status=1
    )
    assert re.search(r"```text\n(.*?) \(", page, re.S)[1] in output
    faults = {r["id"] for r in results()["results"] if r["verdict"] == "violated"}
    Path("ridge.py").write_text(right)
    look = look_at("ridge.py:RidgeRCLS", Look(Runner(jobs=1)), True, 4000, 20)
    assert {assess(check, look).verdict for check in CHECKS if check.id in faults} == {"holds"}


@pytest.mark.monte_carlo
def test_a_claim_from_another_paper():
    source = ROOT / "docs/examples/least_squares_claim.py"
    assert source.read_text("utf-8") in (ROOT / "docs/adding-claims.md").read_text("utf-8")
    rcls("check --out run --claims", f"{source}:CLAIM")
    assert [(r["verdict"], r["control"]["verdict"]) for r in results()["results"]] == [
        ("holds", "violated")
    ]


def test_compare_keeps_column_names_as_text():
    sample = draw_sample(BENT, 300, 0)
    pd.DataFrame(sample.X, columns=NASTY).assign(**{"$y^$": sample.y, "site": "a"}).to_csv(
        "d.csv", index=False
    )
    output = rcls(
        "compare d.csv --target $Y^$ --splits 8 --method rcls --method sir --jobs 1 --out run"
    )
    assert all(text in output for text in [*NASTY, "predicts best", "(A2)", "'site'"])
    page, latex = Path("run/index.html").read_text("utf-8"), Path("run/directions.tex").read_text()
    assert "<script>" not in page
    assert "&lt;script&gt;" in page
    assert r"\$\textbackslash{}frac\$ \& 5\%\_a" in latex
    directions = pd.read_csv("run/directions.csv")
    assert directions.column.tolist() == ["'=1+1", *NASTY[1:]]
    assert np.abs(directions["direction 1"]).argmax() == 0
    assert len(list(Path("run").glob("directions*.csv"))) == 2
    assert "finds d = 1" in output
    assert "d may be too small" not in page
    predictors, loadings = (pd.read_csv(f"run/{name}.csv") for name in ("predictors", "loadings"))
    assert predictors.query("adjusted < 0.01").column.tolist() == ["'=1+1"]
    assert (loadings["95% from"] > 0.9).tolist() == [True, False, False, False, False]
    errors = pd.read_csv("run/replicates.csv").query("quantity == 'rmse'").groupby("method").value
    assert errors.count().to_dict() == dict.fromkeys(
        ["kNN", "linear regression", "mean", "rcls", "sir"], 8
    )
    assert (
        pd.read_csv("run/comparison.csv").method.tolist()
        == errors.mean().sort_values().index.tolist()
    )


@pytest.mark.parametrize(
    ("d", "gains", "columns", "expected"),
    [
        (1, [90, -8], 8, False),
        (2, [823, 227, 154, 154], 8, True),  # the Concrete data: two more directions gain
        (4, [90, 70, 50, 30], 8, True),  # no fifth is tried
        (3, [90, 70, 50], 3, False),
    ],
)
def test_compare_admits_when_d_may_be_too_small(d, gains, columns, expected):
    assert may_be_too_few(d, gains, columns) is expected


@pytest.mark.monte_carlo
def test_reproduce_without_data_runs_the_rest(monkeypatch):
    monkeypatch.setenv("RCLS_DATA_DIR", "my-data")
    output = rcls("reproduce figure-1 figure-4 table-2 kdr-data --jobs 1 --out run", status=3)
    assert re.search(r"yachts.txt is missing. Save \S+ in my-data", output)
    assert {r["id"]: r["verdict"] for r in results()["results"]} == {
        "figure-1.anisotropy": "holds",
        "table-2.data": "inconclusive",
        "kdr-data.data": "inconclusive",
    }
    assert Path("run/figures/figure-4.pdf").exists()


def test_the_curve_of_a_dimension_selection():
    sample = draw_sample(BENT, 500, 0)
    selection = select_dimension(RCLS(), sample.X, sample.y, n_permutations=9)
    observed, permuted = dimension_figure(selection).axes[0].lines
    assert np.sum(np.greater(observed.get_ydata(), permuted.get_ydata())) == selection.dimension


@pytest.mark.parametrize("copies", [1, 2])
def test_compare_names_no_winner_on_noise(copies, rng):
    pd.concat([pd.DataFrame(rng.normal(size=(150, 4)), columns=list("abcy"))] * copies).to_csv(
        "d.csv", index=False
    )
    output = rcls(
        "compare d.csv --target y --splits 8 --method phd --method sir --jobs 1 --out run"
    )
    assert "Nothing beats the mean" in output
    assert "On 150 independent rows, RefinedRCLS finds d = 0" in output
    assert not Path("run/directions.csv").exists()


@pytest.mark.monte_carlo
@pytest.mark.parametrize("signal", [0, 1])
def test_compare_selects_within_each_split_of_a_wide_table(signal, rng):
    frame = pd.DataFrame(rng.normal(size=(60, 400))).add_prefix("g")
    y = signal * 3 * (frame.g7 - frame.g300) + rng.normal(size=60)
    frame.mask(rng.random(frame.shape) < 0.02).assign(y=y).to_csv("wide.csv", index=False)
    output = rcls("compare wide.csv --target y --splits 4 --jobs 1 --out run")
    assert ("Nothing beats the mean" in output) == (not signal)
    if signal:
        shares = pd.read_csv("run/selection.csv").query("method == 'sparse-rcls' and share > 0.5")
        assert dict(zip(shares.column, shares.share, strict=True)) == {"g7": 1, "g300": 1}
