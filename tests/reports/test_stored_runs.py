"""`rcls report` and `rcls replay`, on today's folders and on those of every released format.

format-1.tar.xz and format-2.tar.xz hold a folder from each command of the commits dd7572f and
ded72d1, with the files that they read. Their manifests hold the commands.
"""

import json
import re
import shutil
import tarfile
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

from simulations import Runner
from tests.commands import rcls

STATUS = {"check": 0, "own-claim": 0, "verify": 1, "rates": 1, "reproduce": 0, "compare": 0}
FOLDERS = {1: STATUS, 2: STATUS | {"study": 0}}


def files(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in Path(folder).rglob("*.*")}


def undated(page):
    return re.sub(r'"formula"><img src="[^"]*"', "", page.decode())


@pytest.fixture(autouse=True)
def released(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = f"format-{getattr(request, 'param', 2)}.tar.xz"
    with tarfile.open(Path(__file__).with_name(name)) as archive:
        archive.extractall(filter="data")


def reopened(folder, status, monkeypatch):
    """The files before, and those of a copy that was rendered twice with nothing computed."""
    monkeypatch.setattr(Runner, "run", None)
    before = files(folder)
    rcls("report", folder, "--out", "copy", status=status)
    assert files(folder) == before
    rcls("report", "copy", status=status)
    after = files("copy")
    assert before.keys() <= after.keys()
    return before, after


@pytest.mark.parametrize("released", [1], indirect=True)
@pytest.mark.parametrize(("folder", "status"), FOLDERS[1].items())
def test_a_folder_of_format_1_opens_whole(folder, status, monkeypatch):
    before, after = reopened(folder, status, monkeypatch)
    assert after["index-format-1.html"] == before["index.html"]
    old, new = (undated(one.pop("index.html")) for one in (before, after))
    assert all(after[name] == before[name] for name in before if not name.endswith(".tex"))
    # Before its first section, the old page has only a summary of what follows.
    warnings = re.findall(r'<p class="message">.*?</p>', old, re.S)
    content = re.sub(
        "<h3>Control: .*?</h3>", "", "".join([*warnings, old.partition("<section")[2]])
    )
    for text in re.findall(
        r">([^<]+)<|(?:alt|src)=\"([^\"]+)", content.replace("not_app", "not app")
    ):
        assert "".join(text).strip() in new


@pytest.mark.parametrize(("folder", "status"), FOLDERS[2].items())
@pytest.mark.monte_carlo
def test_a_folder_of_format_2_opens_whole(folder, status, monkeypatch):
    before, after = reopened(folder, status, monkeypatch)
    old, new = (one.pop("index.html").decode().partition("<body>")[2] for one in (before, after))
    kept = (name for name in before if not name.startswith(("figures", "report.tex")))
    assert all(after[name] == before[name] for name in kept)
    included = partial(re.findall, rb"\\input{.*?}|figures/.*?}")
    assert set(included(before.get("report.tex", b""))) == set(
        included(after.get("report.tex", b""))
    )
    assert new.count("<img") == old.count("<img")
    for text in map("".join, re.findall(r">([^<]+)<|alt=\"([^\"]+)", old)):
        # The sentence on a finding has its words in another order today.
        parts = (
            re.split(r"(?:^|\s)The |,? is (\S*[\d∞])", text) if "To hold, it" in text else [text]
        )
        assert all(part.strip() in new for part in filter(None, parts)), text


@pytest.mark.parametrize(
    ("released", "folder"),
    [(version, folder) for version, folders in FOLDERS.items() for folder in folders],
    indirect=["released"],
)
@pytest.mark.monte_carlo
def test_a_released_replicate_replays_to_its_stored_value(folder):
    row = pd.read_csv(f"{folder}/replicates.csv").dropna(subset="value").iloc[-1]
    output = rcls("replay", folder, "/".join(map(str, row.iloc[:5])))
    assert "stored result" not in output
    value = json.loads(re.search(rf"^{row.quantity} = (.*)", output, re.M)[1])
    assert (value[-1] if isinstance(value, list) else value) == pytest.approx(row.value)


@pytest.mark.parametrize("released", FOLDERS, indirect=True)
def test_a_released_failure_replays():
    assert "AssertionError: too big" in rcls("replay", "rates", status=1)


@pytest.mark.parametrize("command", ["check kdr.lemma-9 equation-7", "reproduce figure-4"])
@pytest.mark.monte_carlo
def test_results_json_is_enough_to_render_everything(command, monkeypatch):
    shown = rcls(*command.split(), "--jobs", "1", "--out", "run")
    before = files("run")
    shutil.rmtree("run/figures")
    Path("run/index.html").unlink()
    monkeypatch.setattr(Runner, "run", None)
    assert rcls("report", "run") == shown
    after = files("run")
    assert undated(after.pop("index.html")) == undated(before.pop("index.html"))
    assert after == before


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "not finished"),
        ("{", "damaged"),
        ('{"format": 9}', "later"),
        ('{"format": 2, "results": []}', "damaged"),
    ],
)
def test_a_folder_that_cannot_be_rendered_is_explained(content, cause):
    path = Path("rates/results.json")
    path.write_text(content) if content else path.unlink()
    assert cause in rcls("report", "rates", status=2)


def test_a_copy_overwrites_nothing():
    assert "not empty" in rcls("report", "rates", "--out", "check", status=2)
