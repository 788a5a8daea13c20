import ast
import fnmatch
import re
import subprocess
import sys
from graphlib import CycleError, TopologicalSorter

import pytest

from simulations.user.files import PACKAGES, ROOT
from tests.calibration import claims_table
from theory.claims import CLAIMS
from theory.verification import CHECKS
from theory.verification.catalogue import SPARSE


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


def import_graph(root, packages):
    """Each module, with those that it imports anywhere: inside functions and by name too."""
    files = {
        ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__"): path
        for package in packages
        for path in (root / package).rglob("*.py")
    }
    graph = {module: set() for module in files}
    for module, path in files.items():
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                graph[module] |= {alias.name for alias in node.names} & files.keys()
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{module} has a relative import"
                names = (f"{node.module}.{alias.name}" for alias in node.names)
                graph[module] |= {n if n in files else node.module for n in names} & files.keys()
            elif isinstance(node, ast.Call) and ast.unparse(node.func) == "import_module":
                pattern = re.sub(r"^f?'|'$", "", ast.unparse(node.args[0]))
                pattern = re.sub(r"{.*?}", "*", pattern.replace("{__name__}", module))
                graph[module] |= set(fnmatch.filter(files, pattern)) if pattern != "*" else set()
    return graph


def test_no_two_files_import_each_other():
    TopologicalSorter(import_graph(ROOT, PACKAGES)).prepare()


def test_a_circle_through_a_function_is_found(tmp_path):
    (tmp_path / "p").mkdir()
    (tmp_path / "p/a.py").write_text("from p import b")
    (tmp_path / "p/b.py").write_text("import p.c")
    (tmp_path / "p/c.py").write_text("def f():\n    from p.a import x")
    with pytest.raises(CycleError):
        TopologicalSorter(import_graph(tmp_path, ["p"])).prepare()


@pytest.mark.parametrize(
    ("module", "heavy"),
    [
        ("rcls", {"matplotlib", "statsmodels", "pytest"}),
        ("theory", {"matplotlib", "hypothesis"}),
        ("reports.cli", {"numpy", "sklearn"}),
    ],
)
@pytest.mark.monte_carlo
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
    manual += (ROOT / "docs/sparse.md").read_text("utf-8")
    assert [check.id for check in SPARSE.checks if f"`{check.id}`" not in manual] == []


def test_links_in_the_manual_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")]:
        for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / link).exists(), f"{page.name}: {link}"


def test_no_module_of_claims_is_used_as_a_library():
    for path in (path for package in PACKAGES for path in (ROOT / package).rglob("*.py")):
        assert not re.search(r"from theory\.claims\.(?!tools)", path.read_text("utf-8")), path
