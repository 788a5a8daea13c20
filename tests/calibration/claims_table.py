"""Write the table of docs/claims.md from the catalogue.

python -m tests.calibration.claims_table
"""

from simulations.user.files import ROOT
from theory.claims import CLAIMS

PAGE, HEAD = ROOT / "docs/claims.md", "| Statement | Claim | Measured | Not measured |\n"


def table():
    rows = [
        [
            ", ".join(c.covers) or "Our own",
            f"`{c.id}`",
            f"**{c.title}.** " + c.experiment.replace("\n", " "),
            c.unchecked,
        ]
        for c in CLAIMS
    ]
    lines = ("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |\n" for row in rows)
    return HEAD + "| --- | --- | --- | --- |\n" + "".join(lines)


if __name__ == "__main__":
    before, _, rest = PAGE.read_text("utf-8").partition(HEAD)
    PAGE.write_text(before + table() + "\n" + rest.partition("\n\n")[2], "utf-8")
