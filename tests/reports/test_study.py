import json
import re
import shutil
import subprocess
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from reports import study
from reports.render.latex import as_formula, latex_text
from simulations import draw_sample
from simulations.user.files import ROOT
from tests.commands import rcls

needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
MINE = """
import warnings

def note(name):
    with open({log!r}, "a") as log:
        log.write(name)

def first(X, y, d):
    note("1")
    return X.T @ y

def second(X, y, d):
    note("2")
    warnings.warn("did not converge")
    return X.T @ y**{power}
"""


pytestmark = pytest.mark.usefixtures("elsewhere")


def assert_compiles_and_fits(folder, name="report.tex"):
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", name]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    assert not re.search("Overfull|too large", done.stdout)


@needs_latex
@pytest.mark.monte_carlo
def test_the_manual_goes_from_an_estimator_to_a_pdf():
    page = (ROOT / "docs/study.md").read_text("utf-8")
    Path("mine.py").write_text(re.search(r"```python\n(.*?)```", page, re.S)[1], "utf-8")
    rcls(re.search(r"^rcls (study .*)", page, re.M)[1])
    assert_compiles_and_fits("paper")
    assert not any(b"/Type3" in path.read_bytes() for path in Path("paper/figures").glob("*.pdf"))
    assert "li-rational{[}D=20]" in Path("paper/design.tex").read_text("utf-8")


@needs_latex
@pytest.mark.monte_carlo
def test_many_methods_with_awkward_names_fit_the_page():
    names = ["β ≥ 5% of $x_1^2$ & co", "Müller's WWW-WIDE-METHOD", "метод", *"ABCDEFGHIJK"]
    study(dict.fromkeys(names, "sir"), "linear", [50], 3, ["time"], jobs=1, out="wide")
    assert_compiles_and_fits("wide")
    rcls(
        "rates 'sir[n_slices=5]' phd-residuals --model 'linear[D=[8,32]]' --sizes 2000,20000 "
        "--replicates 12 --jobs 1 --out rates"
    )
    assert_compiles_and_fits("rates")
    slopes = pd.read_csv("rates/slopes-in-d.csv").query("estimator != 'phd-residuals'").slope
    assert slopes.between(0.2, 0.8).all()


@pytest.mark.monte_carlo
def test_a_resumed_study_computes_only_what_is_new_and_drops_nothing(tmp_path):
    def fits(arguments, power=3):
        Path("mine.py").write_text(MINE.format(log=str(tmp_path / "log"), power=power))
        Path("log").write_text("")
        output = rcls(f"study {arguments} --out run --resume --jobs 1")
        return [Path("log").read_text().count(name) for name in "12"], output

    assert fits("mine.py:first --model linear --sizes 50 --replicates 6 --measure time")[0] == [
        6,
        0,
    ]
    counts, output = fits("mine.py:second")
    assert counts == [1, 6]  # one stored fit is repeated as a check
    assert "second warned on 6 of the draws, first with UserWarning: did not converge" in output
    assert fits("--measure angle --replicates 2")[0] == [1, 1]
    before = pd.read_csv("run/angle.csv")
    counts, output = fits("", power=5)
    assert counts == [1, 6] and "The method second has changed" in output
    assert "method first" not in output
    after = pd.read_csv("run/angle.csv")
    assert (after["first"] == before["first"]).all() and (after.second != before.second).all()
    assert len(pd.read_csv("run/replicates.csv")) == 12
    assert "second warned on 6" in Path("run/design.tex").read_text().replace("\n", " ")


def test_precision_adds_replicates_until_it_is_reached():
    frame = study("sir", "linear", 100, 5, precision=0.01, jobs=1)
    assert 0.006 < frame.frobenius.sem() <= 0.01


@pytest.mark.monte_carlo
def test_the_python_call_gives_a_frame_that_shows_its_report():
    def my_model(n, rng):
        X = rng.normal(size=(n, 3))
        return X, X[:, 0], np.eye(3, 1)

    def first_loading(estimate, truth):
        return abs(estimate[0, 0])

    models = ["linear[sigma=[0.1,1],design=ar(0.5)]", my_model]
    frame = study(["sir[n_slices=[3,6]]"], models, [60], 3, [first_loading], jobs=1)
    assert isinstance(frame, pd.DataFrame) and len(frame) == 3 * 2 * 3
    assert frame.query("model == 'linear'").groupby(["sigma", "design"]).size().tolist() == [6, 6]
    assert frame.first_loading.min() > 0.7
    assert all(text in frame._repr_html_() for text in ["SIR (J = 3)", "image/svg"])
    assert "<table" in frame.head()._repr_html_()


@pytest.mark.parametrize("body", ["estmate", "{'a': 1}", "float('nan')", "'1'", "exit()"])
@pytest.mark.monte_carlo
def test_a_faulty_measure_is_blamed_and_costs_nothing_else(body):
    measure = eval(f"lambda estimate, truth: {body}")
    with pytest.warns(UserWarning, match="The measure <lambda> failed on 3") as caught:
        frame = study("sir", "linear", 50, 3, [measure, "frobenius"], jobs=1)
    assert len(caught) == 1 and frame.frobenius.notna().all() and not any(frame.failure)


@pytest.mark.monte_carlo
def test_a_faulty_model_is_blamed():
    def short(n, rng):
        return rng.normal(size=(100, 3)), rng.normal(size=100), [1, 0, 0]

    with pytest.warns(UserWarning, match="The model short failed to make 3 draws") as caught:
        frame = study(["sir", "dr"], short, [100, 200], 3, jobs=1)
    assert len(caught) == 1 and "No fit failed" in frame._repr_html_()


def test_dependent_directions_are_the_fault_of_the_method():
    with pytest.warns(UserWarning, match="<lambda> failed on 3 of the draws"):
        study(lambda X, y, d: np.ones((4, d)), "even", 50, 3, jobs=1)


class Planted:
    """Its region and tests err exactly when the first entry of X is positive."""

    def fit(self, X, y):
        self.components_, self.is_wrong = X.T @ y, X[0, 0] > 0
        self.predictor_pvalues_ = [0, 1, 1, 1, 0.5 - self.is_wrong / 2]
        self.dimension_pvalues_ = [0, 0.5 - self.is_wrong / 2]

    def confidence_region(self, level):
        return SimpleNamespace(contains=lambda rows: level == 0.95 and not self.is_wrong)


@pytest.mark.monte_carlo
def test_coverage_and_levels_are_measures():
    measures = ["coverage", "dimension-level", "predictor-level"]
    frame = study([Planted, "sir"], "linear", 100, 12, measures, jobs=1)
    wrong = pd.Series([draw_sample("linear", 100, r).X[0, 0] > 0 for r in range(12)])
    for name, expected in zip(measures, (1 - wrong, 1 * wrong, wrong / 4), strict=True):
        row = frame.tables[name].iloc[0]
        assert row["Planted"] == pytest.approx(expected.mean())
        assert row["Planted standard error"] == pytest.approx(expected.sem())
    ours = frame.query("method == 'sir'")
    assert ours.coverage.isna().all() and 0 <= ours["predictor-level"].mean() < 0.2


@needs_latex
def test_a_formula_may_have_scripts_of_several_digits():
    formula = latex_text(as_formula("(x₁ + x₁₀)³ + z₁¹⁰ + x²₁³ + βᵀ² + σε"))
    assert formula.replace(" ", "").startswith("$(x_1+x_{10})^3+z_1^{10}+x^2_1{}^3")
    Path("one.tex").write_text(
        rf"\documentclass{{article}}\begin{{document}}{formula}\end{{document}}"
    )
    assert_compiles_and_fits(".", "one.tex")


@pytest.mark.monte_carlo
def test_the_packages_of_a_method_are_recorded():
    def fit(X, y, d):
        import psutil

        return X.T @ y * psutil.cpu_count()

    assert f"psutil {version('psutil')}" in study(fit, "linear", 50, 2, jobs=1)._repr_html_()


def test_a_factor_may_have_the_name_of_a_column():
    Path("mine.py").write_text(
        "def odd(n, rng, method, N, model):\n"
        "    X = rng.normal(size=(n, 3))\n"
        "    return X, X[:, 0] + method * rng.normal(size=n), [1, 0, 0]\n"
    )
    methods = {"mine[1]": "sir", "mine[2]": "dr"}
    frame = study(methods, "mine.py:odd[method=[2,1],N=5,model=7]", 50, 3, jobs=1, out="run")
    assert set(zip(frame.model, frame.N, frame.factor_N, strict=True)) == {("odd", 50, 5)}
    means = frame.groupby(["factor_method", "method"], sort=False).frobenius.mean()
    table = pd.read_csv("run/frobenius.csv")
    assert table[list(methods)].to_numpy().ravel() == pytest.approx(means.to_numpy())


def test_a_study_is_rendered_again_and_replayed():
    rcls(
        "study sir --model linear --sizes 50 --replicates 3 --width 3.3 --style ggplot --jobs 1 "
        "--out run"
    )
    rcls("report run --out copy")
    for name in ("frobenius.tex", "report.tex", "figures/boxes-frobenius.svg"):
        assert Path("copy", name).read_bytes() == Path("run", name).read_bytes()
    assert json.loads(Path("run/results.json").read_text("utf-8"))["journal"]["width"] == 3.3
    value = pd.read_csv("run/replicates.csv").value[2]
    assert f"{value:.8f}"[:-1] in rcls("replay run study/linear/50/2/sir")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("sir", "--model"),
        ("'sir[slices=5]' --model linear", "Invalid parameter 'slices'"),
        ("'sir[n_slices=[5,10]' --model linear", "do not match"),
        ("'sir[5]' --model linear", "KEY=VALUE"),
        ("sir --model 'linear[p=5]'", "no factor 'p'"),
        ("sir --model 'li-wang-1[D=4]'", "does not fit"),
        ("sir --model 'linear[design=ar(2)]'", "RHO"),
        ("sir --model 'xia-sign-log[noise=t]'", "part of its formula"),
        ("sir --model linear --measure nonesuch", "Unknown measure"),
        ("sir --model linear --precision 0", "precision"),
        ("sir --model linear --style nonesuch", "ggplot"),
        ("sir --model linear --sizes 1e308", "--sizes"),
    ],
)
def test_a_mistake_is_named_before_any_work(arguments, cause):
    assert cause in rcls(f"study {arguments}", status=2)
    assert not Path("rcls-runs").exists()
