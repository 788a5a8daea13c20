import ast
import re
import subprocess
import sys

import pytest

from simulations.user.files import PACKAGES, ROOT
from tests.calibration import claims_table
from theory.claims import CLAIMS
from theory.verification import CHECKS


def imported(package):
    for path in set((ROOT / package).rglob("*.py")) - {ROOT / "theory/typesetting.py"}:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module.split(".")[0]


@pytest.mark.parametrize("package", PACKAGES[:-1])
def test_imports_run_one_way(package):
    later = PACKAGES[PACKAGES.index(package) + 1 :]
    assert not set(imported(package)) & {*later, "matplotlib", "rich", "typer", "jinja2"}


@pytest.mark.parametrize(
    ("module", "heavy"),
    [
        ("rcls", {"matplotlib", "statsmodels", "pytest"}),
        ("theory", {"matplotlib", "hypothesis"}),
        ("reports.cli", {"numpy", "sklearn"}),
    ],
)
def test_imports_stay_light(module, heavy):
    code = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert module in loaded
    assert not heavy & set(loaded)


def test_the_table_of_statements_matches_the_catalogue():
    assert all(claim.unchecked for claim in CLAIMS)
    assert claims_table.table() in claims_table.PAGE.read_text("utf-8")


def test_every_numbered_result_of_the_rcls_paper_has_a_claim():
    covered = " ".join(name for claim in CLAIMS for name in claim.covers if "KDR" not in name)
    numbers = set(
        map(
            int,
            re.findall(r"(?:Proposition|Lemma|Theorem|Corollary|Remark|Definition) (\d+)", covered),
        )
    )
    assert numbers == set(range(3, 29)) - {12, 15}  # two remarks on the proofs


def test_the_manual_names_every_check():
    manual = (ROOT / "docs/verify.md").read_text("utf-8")
    assert [check.id for check in CHECKS if f"`{check.id}`" not in manual] == []


def test_links_in_the_manual_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")]:
        for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / link).exists(), f"{page.name}: {link}"


def test_no_module_of_claims_is_used_as_a_library():
    for path in (path for package in PACKAGES for path in (ROOT / package).rglob("*.py")):
        assert not re.search(r"from theory\.claims\.(?!tools)", path.read_text("utf-8")), path
