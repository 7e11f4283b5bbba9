"""The kinds of fault that users reported."""

import struct
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rqstats
from rqstats import InputError, RqstatsWarning

from builders import QUICK, harm_table, succeed
from test_formats import AXIS, PLAIN, SPECTRA, labspec, saved, spc
from test_import import assert_spectra, read

X = np.random.default_rng(0).integers(100, 999, (4, 10)).astype(float)


def test_a_binned_sif_has_the_middles_of_its_pixels(shared):
    data = (shared / "exports/reported/andor_cropped.sif").read_bytes()
    axis = read(data, "in.sif")["wavenumber"][0].to_numpy()
    start = data.index(b"65538 101 ")
    line = data[start : data.index(b"\n", start)].split()
    head = data[:start].replace(b" 924 924", b" 462 462")
    binned = head + b" ".join([*line[:6], b"2", *line[7:]]) + data[data.index(b"\n", start) :]
    found = read(binned, "in.sif")["wavenumber"][0]
    np.testing.assert_allclose(found, axis.reshape(-1, 2).mean(axis=1), atol=1e-3)


def test_absolute_wavenumbers_and_infrared():
    absolute = bytearray(spc())
    struct.pack_into("<dd", absolute, 8, 1e7 / 1064 - 400, 1e7 / 1064 - 490)
    absolute[28] = 1
    assert_spectra(read(bytes(absolute), "in.spc", laser_nm=1064), SPECTRA[:1], AXIS)
    infrared = bytearray(spc())
    infrared[28:30] = 0, 2
    for name, data in {
        "in.spc": bytes(infrared),
        "in.jdx": PLAIN.replace("RAMAN", "INFRARED"),
    }.items():
        with pytest.raises(InputError, match=r"absolute wavenumbers.*--laser-nm"):
            read(data, name)
        with pytest.raises(InputError, match="far from the laser line"):
            read(data, name, laser_nm=785)
        assert_spectra(read(data, name, axis_unit="cm-1"), SPECTRA[:1], AXIS)


def test_an_infrared_spa_is_refused(shared):
    data = bytearray((shared / "exports/more/thermo_tio2.SPA").read_bytes())
    entry = next(at for at in range(304, 800, 16) if data[at] == 2)
    [header] = struct.unpack_from("<I", data, entry + 2)
    assert data[header + 8] == 32
    data[header + 8] = 1
    with pytest.raises(InputError, match="absolute wavenumbers"):
        read(bytes(data), "in.spa")


def test_a_labspec_map_with_a_line_of_spectra_in_a_row():
    assert_spectra(read(labspec().replace(b"</LSX_Row><LSX_Row>", b" "), "in.xml"), SPECTRA, AXIS)


@pytest.mark.parametrize(
    "text",
    [
        pd.DataFrame(X).to_csv(index=False, header=False),
        pd.DataFrame(X).to_csv(),
        pd.DataFrame(X.T).to_csv(sep=";", decimal=",", index=False, header=False),
        pd.DataFrame(X, list("abcd")).add_prefix("V").assign(age=[31, 52, 47, 20]).to_csv(),
    ],
    ids=["plain", "pandas", "columns", "labelled"],
)
@pytest.mark.parametrize(
    "axis", [pd.Series(AXIS).to_csv(), "shift\n" + ",".join(map(str, AXIS))], ids=["down", "across"]
)
def test_a_matrix_without_an_axis(text, axis):
    Path("axis.csv").write_text(axis)
    assert_spectra(read(text, "in.csv", axis="axis.csv"), X, AXIS)
    with pytest.raises(InputError, match="--axis has 9 points"):
        read(text, "in.csv", axis=AXIS[:9])
    if ";" not in text:
        with pytest.raises(InputError, match=r"no axis.*--axis"):
            read(text, "in.csv")


def test_an_axis_for_arrays_and_never_for_a_file_that_has_one():
    assert_spectra(read(saved(np.save, X), "in.npy", axis=AXIS), X, AXIS)
    with pytest.raises(InputError, match="axis of its own"):
        read(pd.DataFrame({"x": AXIS, "y": X[0]}).to_csv(index=False), "in.csv", axis=AXIS)


def test_flat_spectra_and_unread_formats_are_named():
    with pytest.warns(RqstatsWarning, match="'in' are all zero"):
        read("".join(f"{x},0\n" for x in AXIS), "in.csv")
    for name, words in {"in.l6s": "LabSpec", "in.tvf": "TriVista"}.items():
        with pytest.raises(InputError, match=f"{words}.*Export it as"):
            read(b"\1\2", name)


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1250", ["játra", "kůže"]),
        ("cp1250", ["wątroba", "płuco"]),
        ("shift_jis", ["肝臓", "肺"]),
        ("cp1252", ["niño", "Größe"]),
    ],
)
def test_labels_in_windows_code_pages(encoding, names):
    Path("labels.csv").write_text(f"spectrum_id,tissue\nin_1,{names[0]}\nin_2,{names[1]}", encoding)
    named = {} if encoding == "cp1252" else {"encoding": encoding}
    assert read(labspec(), "in.xml", labels="labels.csv", **named)["tissue"].to_list() == names


def test_a_column_name_in_decomposed_unicode():
    table = harm_table().rename({"cluster": unicodedata.normalize("NFD", "échantillon")})
    found = rqstats.infer(table, columns={"cluster": "échantillon"}, **QUICK)
    assert found.observations["cluster"].n_unique() == 12


def test_what_r_saves(rscript):
    np.savetxt("x.txt", X)
    Path("save.R").write_text("""
        x <- unname(as.matrix(read.table("x.txt"))); shift <- seq(400, 490, 10)
        named <- `colnames<-`(x, shift)
        kind <- factor(c("a", "b", "a", "b"))
        frame <- data.frame(y = c(1, 2, NA, 4), kind, spc = I(named))
        bare <- data.frame(y = 4:1 / 3, spc = I(x))
        listed <- list(freq = shift, data = x, groups = letters[1:4])
        setClass("hyperSpec", representation(wavelength = "numeric", data = "list", label = "list"))
        hyper <- new("hyperSpec", wavelength = shift)
        hyper@label$.wavelength <- expression(nu / cm^-1)
        attr(hyper, "data") <- bare
        for (name in c("frame", "bare", "named", "listed", "hyper")) {
          save(list = name, file = paste0(name, ".rda"))
        }
        save(shift, x, file = "pair.RData"); save(frame, named, file = "two.RData")
        saveRDS(frame, "frame.rds")
        hyper@label$.wavelength <- expression(E / eV); save(hyper, file = "ev.rda")
    """)
    succeed("Rscript", "save.R")
    for name in ("frame.rda", "frame.rds", "named.rda", "listed.rda", "hyper.rda", "pair.RData"):
        assert_spectra(rqstats.read_spectra(name), X, AXIS)
    assert_spectra(rqstats.read_spectra("bare.rda", axis=AXIS), X, AXIS)
    table = rqstats.read_spectra("two.RData", intensity_column="frame")
    assert table["y", "kind"].rows() == [(1, "a"), (2, "b"), (None, "a"), (4, "b")]
    for name, words in {
        "two.RData": "'frame', 'named'.*--intensity-column",
        "ev.rda": "in eV",
        "bare.rda": "--axis",
    }.items():
        with pytest.raises(InputError, match=words):
            rqstats.read_spectra(name)


@pytest.mark.parametrize("first", [0, 0.8])
@pytest.mark.parametrize("jitter", [0, 0.05])
def test_a_series_whose_axis_crosses_the_laser_line(first, jitter):
    rng = np.random.default_rng(0)
    axis = (1e7 / 532 - 1e7 / np.linspace(600, 529, 200)).round(3)
    times = (first + np.r_[0, np.cumsum(5.7 + rng.normal(0, jitter, 79))]).round(3)
    x = 900 + 300 * np.exp(-(((axis - 1000) / 20) ** 2)) + rng.normal(0, 5, (80, 200))
    x *= rng.normal(1, 2 * jitter, (80, 1))  # the laser's power varies too
    rows = [["", *axis], *np.c_[times, x.round()]]
    text = "\n".join("\t".join(map(str, row)) for row in rows)
    if first and not jitter:
        with pytest.raises(InputError, match="--spectra-in"):
            read(text, "in.txt")
    else:
        assert read(text, "in.txt")["column_1"].to_list() == times.tolist()


@pytest.mark.parametrize("shape", [(9, 60), (60, 9)])
def test_a_matrix_that_begins_with_zeros_has_no_axis(shape):
    x = np.random.default_rng(0).normal(size=shape)
    x[0] = x[:, 0] = 0
    np.savetxt("in.txt", x)
    with pytest.raises(InputError, match="--axis"):
        rqstats.read_spectra("in.txt")


@pytest.mark.usefixtures("rscript")
def test_an_r_list_with_a_named_matrix_and_a_data_frame():
    matrix = 'matrix(1:20, 2, dimnames = list(c("a", "b"), paste0("X", 40:49 * 10)))'
    succeed("Rscript", "-e", f'saveRDS(list(m = {matrix}, meta = data.frame(fat = 3:4)), "in.rds")')
    table = rqstats.read_spectra("in.rds", quiet=True)
    assert_spectra(table, np.arange(1, 21).reshape(10, 2).T, AXIS)
    assert table["spectrum_id", "fat"].rows() == [("a", 3), ("b", 4)]


@pytest.mark.parametrize(
    ("name", "first_two"),
    [
        ("more/origin.wdf", {"x": [0, 1], "y": [0, 0]}),
        ("renishaw_map_long.txt", {"x": [-10.722373, -19.58904], "y": [21.898673, 8.375501]}),
        ("horiba_labspec_linescan.txt.gz", {"y": [33.1398, 32.4524]}),
        ("witec_map_table.txt", {"x": [0, 1], "y": [0, 0]}),
        ("more/witec_line.mat", {"x": [0, 0.4]}),
        ("reported_2/depth_random_z.spc", {"z": [0, -5]}),
        ("more/horiba_time_series_header.txt", {}),
    ],
)
def test_a_maps_positions_are_labels(shared, name, first_two):
    table = rqstats.read_spectra(shared / "exports" / name, quiet=True).head(2)
    assert {each: table[each].to_list() for each in "xyz" if each in table} == {
        each: pytest.approx(values) for each, values in first_two.items()
    }
