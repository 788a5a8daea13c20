import numpy as np
import pandas as pd
import pytest

from simulations import draw_sample
from simulations.data.linearity import bent_pairs
from simulations.data.prediction import Protocol, Splits
from simulations.data.user_table import read_table
from simulations.models import BENT, HEAVY_DESIGN, UNEVEN

FRAME = pd.DataFrame(
    np.random.default_rng(0).normal(size=(40, 3)).round(3), columns=["a", "b c", "Yield"]
)
CLEAN = FRAME.to_csv(index=False, lineterminator="\n")
SEMICOLONS = CLEAN.replace(",", ";")


def read(tmp_path, content, target="Yield", **options):
    path = tmp_path / "data.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(path, target, **options)


def is_the_frame(table):
    return table.columns == ["a", "b c"] and np.array_equal(
        np.column_stack([table.X, table.y]), FRAME
    )


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        SEMICOLONS,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("b c", '"b c"').replace(",", "  "),
        "\n" + CLEAN.replace("\n", "\n\n") + ",,\n",
        "Yield, by plot\n\n" + CLEAN,
        "Yield,by plot,by year\n" + CLEAN,
        "sep=;\nTrial 3;;\n" + SEMICOLONS,
        SEMICOLONS.replace("\n", ";;\n"),
        CLEAN.replace("Yield", "YIELD "),
    ],
)
def test_ways_of_saving_change_nothing(tmp_path, content):
    table = read(tmp_path, content)
    assert is_the_frame(table)
    assert table.notes == []


def test_a_workbook_with_a_title(tmp_path):
    FRAME.to_excel(tmp_path / "data.xlsx", startrow=2, startcol=1, index=False)
    (tmp_path / "data.xlsx").rename(tmp_path / "data.XLSX")
    table = read_table(tmp_path / "data.XLSX", "yield", decimal=",")
    assert is_the_frame(table)
    assert table.notes == []
    with pytest.raises(ValueError, match="--sheet"):
        read_table(tmp_path / "data.XLSX", "elsewhere")


@pytest.mark.parametrize(
    ("content", "hint", "options"),
    [
        (SEMICOLONS.replace(".", ","), 'Line 2.*--decimal ","', {"decimal": ","}),
        (CLEAN.encode("utf-16"), "--encoding", {"encoding": "utf-16"}),
    ],
)
def test_an_ambiguous_file_names_the_option_that_mends_it(tmp_path, content, hint, options):
    with pytest.raises(ValueError, match=hint):
        read(tmp_path, content)
    assert is_the_frame(read(tmp_path, content, **options))


def test_thousands_are_never_taken_for_missing_values(tmp_path):
    content = CLEAN + '"1,250.5",1,2\n'
    with pytest.raises(ValueError, match="--thousands"):
        read(tmp_path, content)
    assert read(tmp_path, content, thousands=",", keep=["a"]).X[-1, 0] == 1250.5


@pytest.mark.parametrize(
    ("frame", "cause", "settled_by"),
    [
        (
            FRAME.assign(a=[-99] * 9 + [*FRAME.a[9:]]),
            "'a', -99 is far.*line 2, 3",
            {"missing": ["-99"]},
        ),
        (FRAME.assign(Yield=[*FRAME.Yield[1:], 512.5]), "'Yield'.*line 41", {"keep": ["yield"]}),
        (
            FRAME.assign(row=range(40)).sort_values("Yield"),
            "'row' counts the rows",
            {"drop": ["row"]},
        ),
        (FRAME.assign(log=np.log(FRAME.Yield + 9).round(4)), "'log' is a copy", {"drop": ["log"]}),
        (FRAME.assign(n=["1.013", "946"] * 20), "Line 2.*ambiguous", {"decimal": "."}),
        (FRAME.assign(share="12%"), "Line 2: '12%'", {"drop": ["share"]}),
    ],
)
def test_a_suspect_column_stops_the_run_until_an_option_settles_it(
    tmp_path, frame, cause, settled_by
):
    with pytest.raises(ValueError, match=cause):
        read(tmp_path, frame.to_csv(index=False))
    assert len(read(tmp_path, frame.to_csv(index=False), **settled_by).y) > 30


def test_row_names_without_a_heading_are_left_out(tmp_path):
    assert is_the_frame(read(tmp_path, FRAME.to_csv()))
    assert is_the_frame(read(tmp_path, FRAME.to_csv(sep=" ", index_label=False)))


def test_categories_become_dummies(tmp_path):
    frame = FRAME.assign(site=["north", "South", "east", "NORTH "] * 10, wet=FRAME.a > 0)
    table = read(tmp_path, frame.to_csv(index=False))
    assert table.columns == ["a", "b c", "site = north", "site = south", "wet = true"]
    assert table.X[:, 2].tolist() == [1, 0, 0, 1] * 10


@pytest.mark.parametrize("group", [None, "farm"])
def test_copies_and_groups_stay_on_one_side_of_a_split(tmp_path, group):
    frame = pd.concat([FRAME.assign(farm=np.arange(40) // 3)] * 2)
    table = read(tmp_path, frame.to_csv(index=False), group=group)
    assert table.groups.max() + 1 == (14 if group else 40)
    for replicate in range(5):
        sample = draw_sample(Splits("s", table.X, table.y, groups=table.groups), 80, replicate)
        fold = Protocol([1], [2], 3, 100).outer(sample)
        seen, held = (set(table.groups[np.isin(table.y, y)]) for y in (fold.response, fold.y_held))
        assert held and not seen & held


def test_all_that_is_left_out_is_counted_and_named(tmp_path):
    frame = FRAME.astype(object).assign(site="north", same=1, id=range(40))
    frame.loc[0, "a"], frame.loc[1, "a"], frame.loc[2, "Yield"] = "", "<0.1", -200.0
    table = read(tmp_path, frame.to_csv(index=False), missing=["-200"], drop=["ID"])
    assert np.array_equal(table.X, FRAME.iloc[3:, :2])
    for fact in (
        "3 of 40 rows",
        "'a' (2)",
        "'Yield' (1)",
        "'<0.1'",
        "'site' (constant",
        "'same' (constant",
    ):
        assert fact in " ".join(table.notes)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (SEMICOLONS.replace("Yield", "Harvest"), "The columns are: 'a', 'b c', 'Harvest'"),
        ("", "empty"),
        (CLEAN + "(1.5),2,3\n", "Line 42.*leading minus"),
        ("a,b,Yield\n", "no rows"),
        (CLEAN.replace("a,", "Yield,"), "2 columns are called"),
        (CLEAN + "1,2,3,4\n", "Line 42 has more values"),
        ("\n".join(CLEAN.splitlines()[:9]), "Too few complete rows: 8"),
        (CLEAN + ",".join(map(str, FRAME.sum())), "total"),
        (FRAME.assign(Yield="high").to_csv(index=False), "target 'Yield' is not numeric"),
        (CLEAN + "1,2,3\n" * 50_000, "more than 50,000 rows"),
    ],
    ids=lambda value: value[:12],
)
def test_refusals_name_their_cause(tmp_path, content, cause):
    with pytest.raises(ValueError, match=cause):
        read(tmp_path, content)


@pytest.mark.parametrize("n", [200, 5000])
def test_only_curved_predictors_break_linearity(n):
    def pairs(model):
        return bent_pairs(draw_sample(model, n, 0).X, list("abcde")[: model.dimension], {})

    assert pairs(BENT)[0][1:] == ("'b'", "'a'")
    assert pairs(UNEVEN.correlated()) == pairs(HEAVY_DESIGN) == []


def test_a_wide_table_keeps_its_rows_and_columns(tmp_path, rng):
    frame = pd.DataFrame(rng.normal(size=(40, 300))).add_prefix("g").assign(y=rng.normal(size=40))
    for row in range(40):
        frame.iloc[row, 2 * row] = np.nan
    frame.iloc[7, 300], frame.iloc[3, 299] = np.nan, 1234.5
    frame.to_csv(tmp_path / "wide.csv", index=False)
    table = read_table(tmp_path / "wide.csv", "y")
    assert table.is_wide and table.X.shape == (39, 300)
    assert "'g299'" in table.notes[0] and table.notes[-1].startswith("39 missing entries")
    frame.iloc[3, 299] = -999
    frame.to_csv(tmp_path / "wide.csv", index=False)
    with pytest.raises(ValueError, match="--missing -999"):
        read_table(tmp_path / "wide.csv", "y")
