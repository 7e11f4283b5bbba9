"""Harm tables as people save them."""

import gzip
import re
import zipfile
from pathlib import Path

import openpyxl
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rqstats
from rqstats import InputError
from rqstats.core import limits
from rqstats.core.console import Reporter
from rqstats.core.options import InferOptions
from rqstats.inference.harm_table.observations import read_observations

from builders import FLAGS, QUICK, assert_same_tables, harm_table

TABLE = (
    harm_table(3)
    .drop("protocol", "grid")
    .with_columns(pl.col("cluster").replace({"002": "Müller", "003": "NA"}))
)
TEXT = TABLE.write_csv()


def read(source, **options):
    return read_observations(source, InferOptions(**options), Reporter()).observations


def saved(content, name="harms.csv"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def test_every_way_of_saving_the_shared_table(shared):
    clean = rqstats.infer(shared / "harm_tables/clean.csv", **QUICK)
    files = sorted((shared / "harm_tables/same").iterdir())
    assert len(files) == 16
    for file in files:
        assert_same_tables(rqstats.infer(file, **QUICK), clean)


def test_every_bad_table_is_refused_with_its_cause(shared, command):
    folder = shared / "harm_tables/bad"
    for name, word in pl.read_csv(folder / "expected.csv", infer_schema=False).rows():
        message = command("infer", folder / name, "-o", "out", status=2).stderr
        assert name in message
        assert word in message.replace(str(folder / name), "").lower()
        assert not list(Path().iterdir())
        command("validate", folder / name, status=1)


SEMICOLONS = TEXT.replace(",", ";").replace(".", ",")
HEADER, BODY = TEXT.split("\n", 1)
SAVINGS = {
    "Windows": TEXT.replace("\n", "\r\n").encode("cp1252"),
    "old Mac": TEXT.replace("\n", "\r"),
    "Excel's Unicode text": TEXT.replace(",", "\t").encode("utf-16"),
    "byte-order mark": SEMICOLONS.encode("utf-8-sig"),
    "title and empty rows": f"Harms, 3 May\n\n,,,,,\n{HEADER}\n\n{BODY}\n,,,,,\n",
    "separator line": "sep=;\n" + SEMICOLONS,
    "other case and spaces": " Cluster , PERTURBATION,Alpha,Measure,Task Harm , metric harm\n"
    + TABLE.select(pl.exclude("metric_harm"), "metric_harm").write_csv(include_header=False),
    "trailing separator": TEXT.replace("\n", ",\n"),
    "empty first column": "".join(f",{line}\n" for line in TEXT.splitlines()),
    "reference rows": TEXT + "001,none,0,mse,0,0\n",
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_text_as_people_save_it(saving):
    assert read(saved(SAVINGS[saving])).equals(read(TABLE))


def test_other_formats():
    TABLE.write_ipc("harms.feather")
    book = openpyxl.Workbook()
    book.active.append(["Notes on the experiment"])
    sheet = book.create_sheet("harms")
    for row in [["A title"], [], TABLE.columns, *TABLE.rows()]:
        sheet.append(row)
    book.save("harms.XLSX")
    for name in (
        "harms.feather",
        "harms.XLSX",
        saved(gzip.compress(TEXT.encode()), "harms.csv.gz"),
    ):
        assert read(name).equals(read(TABLE))
    book.copy_worksheet(sheet)
    book.save("two.xlsx")
    with pytest.raises(InputError, match="'harms', 'harms Copy' could each be"):
        read("two.xlsx")


def test_other_column_names(command):
    TABLE.rename({"cluster": "Patient"}).write_csv("harms.csv")
    assert "--column cluster=NAME" in command("infer", "harms.csv", status=2).stderr
    command("infer", "harms.csv", "--column", "cluster=patient", *FLAGS)
    assert rqstats.read_results("rqstats-results").observations.equals(read(TABLE))


def test_the_papers_values_are_renamed_only_under_its_column_names():
    table = TABLE.with_columns(
        pl.col("measure").replace("w1", "f1"), pl.col("perturbation").replace("shift", "p11")
    )
    assert {"f1"} < set(read(table)["measure"])
    renamed = read(table.rename({"cluster": "cluster_id"}).with_columns(protocol=pl.lit("B")))
    assert (
        renamed.filter(
            "moves_axis", measure="peak_f1", protocol="adapted", perturbation="shift"
        ).height
        == 9
    )


def test_all_problems_come_in_one_go_with_the_users_row_numbers():
    lines = ["A title", "", *TEXT.splitlines()]
    lines[4] = re.sub(",[^,]*$", ",n/a", lines[4])
    lines[10] = re.sub(",[^,]*,([^,]*)$", r",oops,\1", lines[10])
    del lines[-1]
    with pytest.raises(InputError) as error:
        read(saved("\n".join([*lines, lines[20]])))
    for problem in (
        "4 problems",
        "NA in row 5.",
        "row 11 ('oops')",
        "rows 21, 84",
        "'NA', shift, alpha 0.8 (w1)",
    ):
        assert problem in str(error.value)


def test_incomplete_clusters_are_dropped_only_on_request():
    table = harm_table()
    results = rqstats.infer(table[1:], drop_incomplete=True, **QUICK)
    assert results.manifest["dropped_clusters"] == {"task": ["001"]}
    assert_same_tables(results, rqstats.infer(table.filter(pl.col("cluster") != "001"), **QUICK))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (TEXT + "001,none,0,mse,1,0\n", "alpha is 0 but there is harm in row 83"),
        (TEXT.replace(",0.8,", ",-0.8,"), "alpha is negative"),
        (TEXT.replace("shift", "Shift", 1), "mistyped: perturbation 'Shift', 0.1 (row 20)"),
        (TEXT.replace(",0.1,", ",0,1,", 1), "row 2 has more cells"),
        (TEXT.replace(",0.8,", ',"1,250",'), "ambiguous"),
        (TEXT.replace("alpha", "ALPHA").replace("measure", "Alpha "), "all mean 'alpha'"),
        (TEXT.replace("measure", "alpha"), "duplicate columns"),
        (bytes(range(256)) * 9, "not text"),
    ],
    ids=range(8),
)
def test_mistakes_are_named(content, words):
    with pytest.raises(InputError, match=re.escape(words)):
        read(saved(content))


def test_protocols_need_the_same_clusters():
    table = harm_table(protocols=("fixed", "adapted"))
    with pytest.raises(InputError, match=r"'012', baseline, alpha 0\.1, adapted"):
        read(table[:-27])


def test_limits(monkeypatch):
    conditions = [(name, step / 100) for name in "ab" for step in range(1, 1002)]
    with pytest.raises(InputError, match="2,002 conditions a cluster is beyond the limit"):
        read(harm_table(2, measures=["mse"], conditions=conditions))
    for name in ("ROWS", "WORKBOOK_BYTES", "FILE_BYTES"):
        monkeypatch.setattr(limits, name, 50 if name == "ROWS" else 10_000)
    TABLE.write_parquet("rows.parquet")
    with zipfile.ZipFile("bomb.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sheet.xml", " " * 100_000)
    for name in ("rows.parquet", "bomb.xlsx", saved(gzip.compress(b" " * 100_000), "bomb.csv.gz")):
        with pytest.raises(InputError, match="beyond the limit"):
            read(name)


names = st.text("ab01 ,;\"'é.=-\t", min_size=1, max_size=6).filter(
    lambda name: name == name.strip()
)


@settings(max_examples=120)
@given(
    st.lists(names, min_size=3, max_size=3, unique=True),
    st.sampled_from(",;\t| "),
    st.booleans(),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(["", "My harms\n", "run;7\n\n"]),
    st.sampled_from(["necessary", "always", "non_numeric"]),
)
def test_any_dialect_gives_the_table(clusters, separator, comma, end, encoding, title, quoting):
    table = TABLE.with_columns(pl.col("cluster").replace(["001", "Müller", "NA"], clusters))
    text = table.write_csv(
        separator=separator, decimal_comma=comma, line_terminator=end, quote_style=quoting
    )
    assert read(saved((title + text).encode(encoding))).equals(read(table))


@settings(max_examples=150)
@given(st.integers(0, len(TEXT)), st.integers(0, 30), st.text(',;"\n\r\t 0.e-x\0', max_size=5))
def test_damage_gives_a_table_or_our_own_error(at, cut, inserted):
    try:
        table = read(saved(TEXT[:at] + inserted + TEXT[at + cut :]))
    except InputError as error:
        assert "harms.csv" in str(error)  # noqa: PT017
    else:
        assert table.join(read(TABLE), on=table.columns, how="anti").height <= 1
        assert table.height == TABLE.height
