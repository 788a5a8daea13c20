"""What a reader meets: the pages, the terminal's summary, and the manual's examples."""

import json
import re
import shutil
import subprocess
import sys
from html import unescape
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from simulations.user.files import ROOT
from tests.commands import rcls

pytestmark = pytest.mark.monte_carlo
PATTERNS = "weyl davis-kahan lemma-2[056]* cume"
FOLLOW = """<script>
document.querySelector(".card a").click();
const target = document.querySelector(":target"), page = document.documentElement;
document.title = JSON.stringify({
  heading: target.querySelector("h2").textContent, top: target.getBoundingClientRect().top,
  overflow: page.scrollWidth - page.clientWidth,
  broken: [...document.images].filter(image => image.complete && !image.naturalWidth).length});
</script>"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages") / "run"
    return folder, rcls(f"check {PATTERNS} --jobs 1 --seed 2 --out {folder}")


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_a_link_leads_from_the_summary_to_its_claim_in_a_narrow_browser(run, tmp_path):
    page = tmp_path / "page.html"
    page.write_text((run[0] / "index.html").read_text("utf-8") + FOLLOW, "utf-8")
    options = "--headless --no-sandbox --disable-gpu --disable-background-networking --dump-dom"
    command = [
        "chromium",
        *options.split(),
        "--window-size=500,800",
        f"--user-data-dir={tmp_path}/p",
    ]
    done = subprocess.run([*command, page.as_uri()], capture_output=True, text=True, timeout=120)
    seen = json.loads(unescape(re.search("<title>(.*?)</title>", done.stdout)[1]))
    assert seen["heading"].startswith("The Davis-Kahan bound on the fits of RCLS")
    assert abs(seen["top"]) < 2
    assert (seen["overflow"], seen["broken"]) == (0, 0)


def test_the_page_opens_on_what_was_learned_and_states_how_to_repeat_it(run):
    page = unescape((run[0] / "index.html").read_text("utf-8"))
    assert re.findall(r'<section id="([a-z]+)">', page) == [
        "lessons",
        "errata",
        "verdicts",
        "models",
    ]
    assert "The control fails as it should" in page
    assert re.search(r"with an interval of \S+ to \S+ from 40 replicates", page)
    assert "rcls check weyl davis-kahan 'lemma-2[056]*' cume --seed 2" in page
    assert "Y = z₁ + (z₂ + 1)²/2 + σε" in page
    assert "g(z)" not in page.partition('id="models"')[2]


def test_the_summary_fits_a_screen_and_an_option_gives_every_row(run):
    folder, summary = run
    lines = [line for line in summary.splitlines() if str(folder) not in line]
    assert len(lines) <= 22 and max(map(len, lines)) <= 80
    assert "rcls.weyl.fits" not in summary
    assert re.search(r"rcls.weyl.fits +holds +fails as it should", rcls(f"report {folder} --all"))


def test_a_surprise_comes_first(run, tmp_path):
    document = json.loads((run[0] / "results.json").read_text("utf-8"))
    document["results"] = [{**document["results"][0], "verdict": "violated"}]
    (tmp_path / "results.json").write_text(json.dumps(document | {"lessons": []}))
    rcls(f"report {tmp_path}", status=1)
    assert (
        re.search('<section id="(.*?)"', (tmp_path / "index.html").read_text("utf-8"))[1]
        == "surprises"
    )


def test_the_command_on_a_page_repeats_its_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rcls("rates 'sir[n_slices=4]' --model even --sizes 50,90 --replicates 3 --seed 5 --out a")
    rcls("rates dr --seed 5 --out a --resume")
    page = unescape(Path("a/index.html").read_text("utf-8"))
    assert "Y = z₁ + z₂²/2 + σε" in page
    rcls(re.search("To repeat it: <code>rcls (.*?)</code>", page)[1] + " --out b")
    assert Path("a/replicates.csv").read_bytes() == Path("b/replicates.csv").read_bytes()


def test_the_notebook(tmp_path):
    notebook = nbformat.read(ROOT / "docs/examples/tour.ipynb", 4)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    shown = json.dumps([cell.get("outputs") for cell in notebook.cells])
    assert all(text in shown for text in ["d = 2", "few_slices", "iframe", "holds"])


def test_the_page_on_pytest(tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/pytest.md").read_text("utf-8"), re.S)
    (tmp_path / "test_mine.py").write_text("\n".join(blocks), "utf-8")
    record = "from test_mine import *; record_accuracy(my_fit, 'accuracy.json')"
    subprocess.run([sys.executable, "-c", record], cwd=tmp_path, check=True)
    command = [sys.executable, "-m", "pytest", "-q"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, "29 passed" in done.stdout) == (0, True), done.stdout
