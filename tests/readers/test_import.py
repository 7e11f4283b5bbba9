"""Spectra as instruments and spreadsheets save them."""

import gzip
import io
import os
import re
import sys
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rqstats
from rqstats import InputError
from rqstats.core import limits

AXIS = 200.5 + 3.25 * np.arange(12)
SPECTRA = np.random.default_rng(0).integers(-40, 4000, (3, 12)) / 4


def lines(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def read(text, name="in.txt", **options):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return rqstats.read_spectra(name, **options)


def workbook(rows):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(data)
    return data.getvalue()


def assert_spectra(table, spectra=SPECTRA, axis=AXIS):
    assert table["wavenumber"].to_list() == [axis.tolist()] * len(spectra)
    assert table["intensity"].to_list() == spectra.tolist()


PAIRS = list(zip(AXIS, SPECTRA[0], strict=True))
DOWN = np.column_stack([AXIS, SPECTRA.T]).tolist()
LONG = [
    (name, *point)
    for name, one in zip("abc", SPECTRA, strict=True)
    for point in zip(AXIS, one, strict=True)
]
NAMED = [[name, *one] for name, one in zip("abc", SPECTRA, strict=True)]
THOUSANDS = [f"{value:,}".replace(",", ".") for value in range(960, 1080, 10)]
ONE = {
    "bare": lines(PAIRS, " "),
    "aligned": "".join(f"{x:12.2f}{y:12.2f}\n" for x, y in PAIRS[::-1]),
    "x and y": "x,y\n" + lines(PAIRS),
    "pandas' own headings": lines([(0, 1), *PAIRS]),
    "pandas' index": lines(
        [("", "shift", "counts"), *((at, *pair) for at, pair in enumerate(PAIRS))]
    ),
    "settings above": "Laser wavelength,785\nExposure,10\nWavelength of laser:,785\n"
    + lines(PAIRS),
    "units row": lines([("X", "Sample"), ("(cm-1)", "a.u."), *PAIRS], "\t"),
    "decimal commas": lines([("Raman Shift [1/cm]", "Intensity"), *PAIRS], ";").replace(".", ","),
    "spare axes": lines(
        [
            ("Pixel", "Wavelength (nm)", "Raman shift", "Counts"),
            *((at, 800 + at, *p) for at, p in enumerate(PAIRS)),
        ]
    ),
    "one stage position": lines(
        [("#X", "#Y", "#Wave", "#Intensity"), *((1.5, 2.5, *p) for p in PAIRS)], "\t"
    ),
    "dark subtracted": lines(
        [
            ("shift", "dark data", "Raw data", "Dark Subtracted"),
            *((x, 9, y + 9, y) for x, y in PAIRS),
        ]
    ),
    "a footer": lines(PAIRS, "\t") + "\nExposure (s):  0.1\nWavelength (nm):  560\n",
    "one row": lines([AXIS, SPECTRA[0]]),
}
THREE = {
    "columns": lines(DOWN),
    "named columns": lines([["wavenumber", *"abc"], *DOWN]),
    "numbered columns": lines([["Raman shift", 1, 2, 3], *DOWN]),
    "columns by concentration": lines([["", 0.1, 0.2, 0.5], *DOWN]),
    "units without a name": lines([["wavenumber", *"abc"], ["-"] * 4, *DOWN]),
    "rows": lines([AXIS, *SPECTRA]),
    "named rows": lines([["id", *AXIS], *NAMED]),
    "rows under a title": "My spectra\n\n"
    + lines([["wavenumber", *AXIS], *NAMED], ";").replace(".", ","),
    "R's names": lines([['""', *(f'"X{x}"' for x in AXIS)], *NAMED]),
    "R's write.table": lines([[f"X{x}" for x in AXIS], *NAMED], " "),
    "labels at the end": lines(
        [[*AXIS, "class", "dose"], *([*one, "x", at] for at, one in enumerate(SPECTRA))]
    ),
    "Horiba map": lines(
        [["", "", *AXIS], *([at, 2.5, *one] for at, one in enumerate(SPECTRA))], "\t"
    ),
    "pairs": lines([x, a, x, b, x, c] for x, a, b, c in DOWN),
    "with summaries": lines(
        [
            ["shift", *"abc", "Mean", "SD"],
            *([*r, round(np.mean(r[1:]), 1), np.std(r[1:])] for r in DOWN),
        ]
    ),
    "group means": lines([["shift", "a_mean", "b_mean", "c_mean"], *DOWN]),
    "minutes": lines([["shift", "control", "5 min", "Se"], *DOWN]),
    "a label called X1": lines([["X1", *(f"X{x}" for x in AXIS)], *([0.5, *s] for s in SPECTRA)]),
    "0 in the corner, rows": lines([[0, *AXIS], *([at % 2, *s] for at, s in enumerate(SPECTRA))]),
    "0 in the corner, columns": lines([[0, 1.5, 3, 4.5], *DOWN]),
    "long": lines([("spectrum_id", "wavenumber", "intensity"), *LONG]),
    "long, interleaved": lines(
        [("sample", "Raman_shift", "value"), *sorted(LONG, key=lambda row: row[1])]
    ),
    "long, no header": lines((ord(name), 0.5, *point) for name, *point in LONG),
}


@pytest.mark.parametrize("layout", [*ONE, *THREE])
def test_layouts(layout):
    assert_spectra(read((ONE | THREE)[layout]), SPECTRA[:1] if layout in ONE else SPECTRA)


@pytest.mark.parametrize("marks", [",.", ".,", "\u00a0,", "\u202f."])
def test_thousands_that_cannot_be_misread(marks):
    swap = str.maketrans(",.", marks)
    rows = [[f"{x:,.2f}".translate(swap), f"{y * 5000:,.3f}".translate(swap)] for x, y in PAIRS]
    assert_spectra(read(workbook(rows), "in.xlsx"), SPECTRA[:1] * 5000)
    unclear = ["1,300.5".translate(swap), "1,250" if marks[1] == "." else "1.250"]
    with pytest.raises(InputError, match=r"row 13 .* ambiguous"):
        read(workbook([*rows, unclear]), "in.xlsx")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux stores any bytes as a name")
def test_a_file_name_that_is_not_utf_8_is_spelled_out():
    assert read(ONE["bare"], os.fsdecode(b"Zo\xeb.txt"))["spectrum_id"].to_list() == ["Zo\\xeb"]


def test_ids_and_label_columns():
    assert read(THREE["columns"])["spectrum_id"].to_list() == ["in_1", "in_2", "in_3"]
    for layout in ("named columns", "units without a name", "named rows", "R's names", "long"):
        assert read(THREE[layout])["spectrum_id"].to_list() == ["a", "b", "c"]
    rows = [
        ["patient", "dose", *AXIS],
        *([f"00{at}", at / 2, *one] for at, one in enumerate(SPECTRA)),
    ]
    assert read(lines(rows)).select("patient", "dose", "source_file").row(1) == (
        "001",
        0.5,
        "in.txt",
    )


@pytest.mark.parametrize(
    ("folder", "size"),
    [("exports", 16), ("exports/more", 28), ("exports/reported", 8), ("exports/reported_2", 6)],
)
def test_every_shared_export(shared, command, folder, size):
    rows = pl.read_csv(shared / folder / "expected.csv").rows(named=True)
    assert len(rows) == size
    for row in rows:
        refused = row["outcome"] == "refuse" or row["file"] == "old.spc"
        result = command(
            "import", shared / folder / row["file"], "-o", "out.parquet", status=2 * refused
        )
        if refused:
            assert re.search("--laser-nm|pixels|decimal mark|0x4D|no axis", result.stderr)
            continue
        table = pl.read_parquet("out.parquet")
        axis, intensity = table["wavenumber"][0], table["intensity"][0]
        found = [table.height, len(axis), axis[0], axis[-1], intensity[0], intensity.sum()]
        assert found == pytest.approx(list(row.values())[2:8], rel=1e-6), row["file"]
        assert f"{len(axis):,} points" in result.stdout


def test_pairs_keep_their_own_axes():
    rows = [(x, a, x + 300, b) for x, a, b, _ in DOWN]
    table = read(lines([("A_x", "A", "B_x", "B"), *rows[:9], *(row[:2] for row in rows[9:])]))
    assert table["spectrum_id"].to_list() == ["A", "B"]
    assert_spectra(table[:1], SPECTRA[:1])
    assert_spectra(table[1:], SPECTRA[1:2, :9], AXIS[:9] + 300)


@pytest.mark.parametrize(
    ("heading", "factor"), [("Raman shift (meV)", 8.065544), ("Frequency / THz", 33.35641)]
)
def test_other_units_of_a_shift(heading, factor):
    axis = read(lines([(heading, "I"), *((x / 10, y) for x, y in PAIRS)]))["wavenumber"][0]
    np.testing.assert_allclose(axis, AXIS / 10 * factor, rtol=1e-6)


def test_shifts_that_are_headed_wavelength():
    shifts = np.linspace(650, 2900, 12)
    text = lines([("Wavelength", "I"), *zip(shifts, SPECTRA[0], strict=True)])
    with pytest.raises(InputError, match=r"-2646 to 9291 cm-1.*--axis-unit cm-1"):
        read(text, laser_nm=785)
    assert_spectra(read(text, axis_unit="cm-1"), SPECTRA[:1], shifts)
    with pytest.warns(rqstats.RqstatsWarning, match="far from the laser line"):
        read(text.replace("Wavelength", "nm"), laser_nm=785)


def test_a_time_series_and_truematch():
    series = SPECTRA[0] + np.arange(10)[:, None]
    rows = [["", *AXIS], *([5.5 * at, *one] for at, one in enumerate(series))]
    assert_spectra(read(lines(rows, "\t")), series)
    block = (
        "[SpectrumHeader]\nTitle = {}\nExcitationWavelength = {}\nXDataKind = nm\n[SpectrumData]\n"
    )
    text = "".join(
        block.format(name, laser) + lines(zip(1e7 / (1e7 / laser - AXIS), one, strict=True), "\t")
        for name, laser, one in zip("ab", (532.2, 785), SPECTRA, strict=False)
    )
    table = read(text)
    assert table["spectrum_id"].to_list() == ["a", "b"]
    np.testing.assert_allclose(table["wavenumber"].to_list(), [AXIS, AXIS])


def test_an_axis_in_nm():
    text = lines([("Wavelength", "Counts"), (800, 1), (850, 2), (900, 3)])
    with pytest.raises(InputError, match="--laser-nm"):
        read(text)
    shifts = read(text, laser_nm=785)["wavenumber"][0].to_list()
    assert shifts == pytest.approx([238.8535, 974.1476, 1627.7424], abs=1e-4)
    assert_spectra(read(ONE["bare"], laser_nm=785), SPECTRA[:1])


def test_an_ambiguous_intensity_must_be_named():
    text = lines([["wavenumber", "raw", "baseline", "corrected"], *DOWN])
    with pytest.raises(InputError, match="--intensity-column"):
        read(text)
    for choice in ("Corrected", "4"):
        assert_spectra(read(text, intensity_column=choice), SPECTRA[2:])
    assert_spectra(read(text, intensity_column="*"))


def test_a_table_that_reads_both_ways_needs_a_choice():
    values = np.random.default_rng(0).random((12, 12))
    text = lines([["", *AXIS], *([at + 100, *row] for at, row in zip(AXIS, values, strict=True))])
    with pytest.raises(InputError, match="--spectra-in"):
        read(text)
    assert_spectra(read(text, spectra_in="rows"), values)
    assert_spectra(read(text, spectra_in="columns"), values.T, AXIS + 100)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (lines(enumerate(SPECTRA[0])), "in pixels"),
        (lines([("Energy (eV)", "I"), *PAIRS]), "in eV"),
        (lines([("Wavenumber", "I"), *((x + 12000, y) for x, y in PAIRS)]), "absolute wavenumbers"),
        (lines([*PAIRS[:5], (216.75, "#DIV/0!"), *PAIRS[6:]]), "row 6 ('#DIV/0!')"),
        (lines([(200, "oops"), *PAIRS]), "row 1 ('oops')"),
        (lines([("shift", "I"), ("#REF!", 7), *PAIRS]), "row 2 ('#REF!')"),
        (lines([["shift", *"abc"], ["c. 197", 7, 8, 3], *DOWN]), "row 2 ('c. 197')"),
        (lines([["id", "#REF!", *AXIS[1:]], *NAMED]), "row 1 holds '#REF!'"),
        (lines([["id", *AXIS[:-1], "236.25?"], *NAMED]), "row 1 holds '236.25?'"),
        (lines([*PAIRS, (300, "inf")]), "row 13 ('inf')"),
        (lines([*PAIRS, PAIRS[-1]]), "repeated axis values"),
        (lines([*PAIRS, ("second spectrum",), *PAIRS]), "row 13"),
        (lines((x, y, x + 300, y, y) for x, y in PAIRS), "'column 3' looks like a second axis"),
        (lines([("wavenumber", "a", "b") * 2, *((*p, 1) * 2 for p in PAIRS)]), "each an axis"),
        (lines([AXIS, SPECTRA[0], AXIS + 300, SPECTRA[1]]), "another axis"),
        (lines([["id", *AXIS], *NAMED, ["Std Dev", *SPECTRA.std(axis=0)]]), "row 5 ('Std Dev')"),
        (lines([["shift", "Mean", "StDev"], *(row[:3] for row in DOWN)]), "may be a summary"),
        (lines([*row, np.mean(row[1:])] for row in DOWN), "'column 5' may be a summary"),
        (lines([("Raman shift (GHz)", "I"), *PAIRS]), "in hertz"),
        (lines([("Time (s)", "I"), *PAIRS]), "no wavenumber"),
        (lines([("Raman shift (nm)", "I"), *PAIRS]), "--laser-nm"),
        (lines(PAIRS, "\t") + "\nWavelength (nm):  218\n", "--laser-nm"),
        (lines([("shift", "counts"), *PAIRS]).replace(".", ","), "both the separator and"),
        (lines((f"{x:.2f}", f"{y / 100:.2f}") for x, y in PAIRS).replace(".", ","), "both the sep"),
        (lines(zip(AXIS // 1, THOUSANDS, strict=True), ";").replace(".0;", ";"), "ambiguous"),
        (lines([["id", *THOUSANDS], ["a", *["1,5"] * 12]], ";"), "ambiguous"),
        (
            lines([["id", *(f"{x:.1f}".replace(".", ",") for x in AXIS)], ["a", *THOUSANDS]], ";"),
            "ambiguous",
        ),
        (lines(((f"1.{at}50", 7 + at % 3) for at in range(9)), ";"), "ambiguous"),
        (lines([["id", *AXIS], *NAMED, ["Total", *SPECTRA.sum(axis=0)]]), "row 5 ('Total')"),
        (lines(((x, f"1,{200 + at}") for at, x in enumerate(AXIS)), "\t"), "ambiguous"),
        (lines(PAIRS, " ").replace(".", ","), "tabs or semicolons"),
        (lines(((x, f"1 {200 + at},5") for at, x in enumerate(AXIS)), ";"), "no spaces inside"),
        (lines(((int(x), y, f"1 {int(x)}") for x, y in PAIRS), ";"), "such as '1 200'"),
        ("Nothing to see\n", "no row holds two numbers"),
        ("\n\n", "empty"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals(text, words):
    with pytest.raises(InputError, match="in.txt.*" + re.escape(words)):
        read(text)


def test_what_is_left_out_is_reported():
    with pytest.warns(
        rqstats.RqstatsWarning, match=r"after the data in row 14; blank or NA values in 1 row \(1\)"
    ):
        assert_spectra(read(lines([(100, "NA"), *PAIRS, ("Total", 9)])), SPECTRA[:1])


@pytest.mark.parametrize("cell", ["", "NA"])
def test_a_column_without_values_is_reported(cell):
    text = lines([["Raman shift", "a", "b", "c", "d"], *([*row, cell] for row in DOWN)])
    with pytest.warns(rqstats.RqstatsWarning, match="left out 'd', which has no values"):
        assert_spectra(read(text))


@pytest.mark.parametrize(
    "name", ["in.wdf", "in.spc", "in.jdx", "in.xlsx", "in.zip", "in.txt.gz", "in.rds", "in.parquet"]
)
def test_a_damaged_file_is_our_error(name):
    with pytest.raises(InputError, match=name):
        read(b"##TITLE=cut off\n", name)


@pytest.fixture
def folder():
    Path("data/day2").mkdir(parents=True)
    for name, spectrum in zip(["007_a.txt", "b_1.csv.gz", "day2/007_a.txt"], SPECTRA, strict=True):
        text = lines(zip(AXIS, spectrum, strict=True)).encode()
        Path("data", name).write_bytes(gzip.compress(text) if name.endswith("gz") else text)
    Path("data/._b_1.csv").write_bytes(b"\0\5")
    return "data"


def test_folders_and_zips_keep_their_order_and_get_distinct_ids(folder, monkeypatch):
    table = rqstats.read_spectra(folder, from_name="{patient}_*")
    assert_spectra(table)
    assert table.select("spectrum_id", "patient").rows() == [
        ("007_a.txt", "007"),
        ("b_1", "b"),
        ("day2/007_a.txt", "007"),
    ]
    with zipfile.ZipFile("data.zip", "w") as archive:
        archive.write("data/b_1.csv.gz", "../../z.csv.gz")
        archive.write("data/007_a.txt", "/a.txt")
    assert_spectra(rqstats.read_spectra("data.zip"), SPECTRA[[1, 0]])
    monkeypatch.setattr(limits, "ARCHIVE_BYTES", 100)
    with pytest.raises(InputError, match="beyond the limit"):
        rqstats.read_spectra("data.zip")


@pytest.mark.parametrize(
    "labels",
    [
        "patient,dose\nb,2.5\n007,1\n",
        "Doses\n\nPatient ;dose\n007;1\nb;2,5\n",
        "File name,dose\n007_a,1\nb_1.csv,2.5\n",
        "spectrum_id,patient,dose\n007_a.txt,007,1\nday2/007_a.txt,007,1\nb_1,b,2.5\n",
    ],
)
def test_labels_join(folder, command, labels):
    Path("data/labels.csv").write_text(labels)
    command(
        "import",
        folder,
        "--from-name",
        "{patient}_*",
        "--labels",
        "data/labels.csv",
        "-o",
        "out.parquet",
    )
    assert pl.read_parquet("out.parquet")["dose"].to_list() == [1, 2.5, 1]


@pytest.mark.parametrize(
    ("labels", "words"),
    [
        (
            "patient,dose\nb,2\n7,1\n",
            r"'007_a.txt', 'day2/007_a.txt'. Matching no spectrum: row 3 \('7'\)",
        ),
        ("patient,dose\nb,2\n007,1\nb,3\n", "rows 2, 4 label the same spectrum"),
        ("who,dose\nb,2\n", "spectrum_id or source_file or patient"),
    ],
)
def test_labels_that_do_not_match_are_named(folder, labels, words):
    Path("labels.csv").write_text(labels)
    with pytest.raises(InputError, match=words):
        rqstats.read_spectra(folder, from_name="{patient}_*", labels="labels.csv")


@settings(max_examples=300)
@given(
    st.integers(0, 10**6),
    st.integers(1, 12),
    st.integers(9, 40),
    st.sampled_from(
        ["columns", "bare columns", "rows", "bare rows", "long", "pairs", "bare pairs"]
    ),
    st.sampled_from(
        [
            (",", "."),
            (",", ","),
            (" ", ","),
            (";", ","),
            (";", "."),
            ("\t", "."),
            ("\t", ","),
            (" ", "."),
        ]
    ),
    st.sampled_from(["", "Exported spectra\n\n", "#Laser=\t785\n#Grating=\t600\n"]),
    st.sampled_from([("utf-8", "\n"), ("utf-16", "\r\n"), ("cp1252", "\r")]),
    st.sampled_from([1, -1]),
)
def test_any_layout_and_dialect_gives_the_spectra(
    seed, size, points, layout, marks, title, saving, way
):
    rng = np.random.default_rng(seed)
    axis = (100 + rng.uniform(3, 9, points).cumsum()).round(2)
    spectra = rng.normal(500, 300, (size, points)).round(rng.choice([0, 2, 5]))
    names, x, ys = [f"é{at}" for at in range(size)], axis[::way], spectra[:, ::way]
    pairs = list(zip(*(one for y in ys for one in (x, y)), strict=True))
    rows = {
        "columns": [["wavenumber", *names], *zip(x, *ys, strict=True)],
        "bare columns": zip(x, *ys, strict=True),
        "rows": [["id", *x], *([name, *y] for name, y in zip(names, ys, strict=True))],
        "bare rows": [x, *ys],
        "pairs": [[cell for name in names for cell in ("shift", name)], *pairs],
        "bare pairs": pairs,
        "long": [
            ("id", "shift", "counts"),
            *((names[s], x[p], ys[s, p]) for s, p in np.ndindex(ys.shape)),
        ],
    }[layout]
    text = title + lines(rows, marks[0]).replace(".", marks[1])
    try:
        table = read(text.replace("\n", saving[1]).encode(saving[0]))
    except InputError:
        if marks not in ((",", ","), (" ", ",")):
            raise
    else:
        assert_spectra(table, spectra, axis)


@settings(max_examples=400)
@given(
    st.sampled_from([*ONE.values(), *THREE.values()]),
    st.floats(0, 1),
    st.integers(0, 9),
    st.text(',;"\n\t 0.e-x#', max_size=4),
)
def test_damage_gives_spectra_or_our_own_error(text, place, cut, inserted):
    at = int(place * len(text))
    try:
        table = read(text[:at] + inserted + text[at + cut :])
    except InputError as error:
        assert "in.txt" in str(error)  # noqa: PT017
    else:
        assert all((np.diff(axis) > 0).all() for axis in table["wavenumber"])
        assert table["intensity"].explode().is_finite().all()
