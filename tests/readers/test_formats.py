"""The instruments' own formats, on files that are written here and on real ones."""

import io
import struct
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rdata
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import savemat

import rqstats
from rqstats import InputError
from rqstats.readers import formats
from rqstats.readers.formats import FORMATS

from test_import import assert_spectra, read

AXIS = np.arange(400.0, 500, 10)
SPECTRA = np.array(
    [[5.0, 7, 9, 30, 80, 31, 8, 6, 5, 4], [2.0, 2, 2, 2, -14, -13, -12, -11, 0, 515]]
)


def jcamp(data, form="(X++(Y..Y))", head="", kind="RAMAN SPECTRUM", table="XYDATA"):
    return (
        f"##TITLE=a\n##DATA TYPE={kind}\n##XUNITS=1/CM\n##FIRSTX=400\n##LASTX=490 $$ the end\n"
        f"##NPOINTS=10\n{head}##{table}={form}\n{data}\n##END=\n"
    )


def wdf():
    head = bytearray(struct.pack("<4sIQ", b"WDF1", 1, 512).ljust(512, b"\0"))
    struct.pack_into("<IQQ", head, 0x3C, 10, 2, 2)
    parts = {
        b"DATA": SPECTRA[:, ::-1].astype("<f4").tobytes(),
        b"XLST": struct.pack("<II", 1, 1) + AXIS[::-1].astype("<f4").tobytes(),
        b"WMAP": struct.pack("<12f", *range(12)),  # an origin that no stage position has
    }
    return head + b"".join(struct.pack("<4sIQ", k, 0, 16 + len(v)) + v for k, v in parts.items())


def spc():
    """Integers that the main header scales by 4, and a log with two equals signs."""
    head = bytearray(
        struct.pack("<BBBbIddIB", 0, 0x4B, 0, 30, 10, 400, 490, 1, 13).ljust(544, b"\0")
    )
    struct.pack_into("<I", head, 248, 584)
    log = struct.pack("<5I", 70, 4096, 64, 0, 0).ljust(64, b"\0") + b"a=b=c\0"
    return head + (4 * SPECTRA[0]).astype("<i4").tobytes() + log


def labspec():
    def numbers(values):
        return " ".join(map(str, values))

    axis = {"0x6D707974": "Spectr", "0x7C696E75": "1/cm", "0x7D6CD4DB": numbers(AXIS)}
    tree = "".join(f'<LSX ID="{key}">{value}</LSX>' for key, value in axis.items())
    rows = "".join(f"<LSX_Row>{numbers(one)}</LSX_Row>" for one in SPECTRA)
    return f"<LSX_Data><LSX>{tree}</LSX><LSX_Matrix>{rows}</LSX_Matrix></LSX_Data>".encode()


def saved(save, *arguments, **arrays):
    save(file := io.BytesIO(), *arguments, **arrays)
    return file.getvalue()


PLAIN = jcamp("400 5 7 9 30 80\n450 31 8 6 5 4")
OWN = {
    "in.jdx": (jcamp("400EKK\n420IK1N0m9k3kjj\n490D").encode(), SPECTRA[:1]),
    "in.spc": (bytes(spc()), SPECTRA[:1]),
    "in.wdf": (bytes(wdf()), SPECTRA),
    "in.xml": (labspec(), SPECTRA),
    "in.npz": (saved(np.savez, x=AXIS, spectra=SPECTRA), SPECTRA),
    "in.rda": (saved(rdata.write_rda, {"wavenumber": AXIS, "spectra": SPECTRA}), SPECTRA),
    "in.mat": (saved(savemat, {"all": {"shift": AXIS, "counts": SPECTRA.T}}), SPECTRA),
}
REAL = ("bruker_ft_raman.0", "thermo_tio2.SPA", "princeton_silicon.spe", "andor_fe2o3.sif")


@pytest.mark.parametrize("format", FORMATS, ids=lambda one: one.module)
def test_the_contract(format, request, monkeypatch):
    """Padded or cut, a file gives the same spectra or our error; damaged, it ends too."""
    [name] = [one for one in (*OWN, *REAL) if Path(one).suffix.lower() in format.suffixes]
    if name in OWN:
        data = OWN[name][0]
        assert_spectra(read(data, name), OWN[name][1], AXIS)
    else:
        data = (request.getfixturevalue("shared") / "exports/more" / name).read_bytes()
    whole, rng = read(data, name), np.random.default_rng(0)
    monkeypatch.setattr("rqstats.readers.formats._SECONDS", 1)  # one reader hangs

    def outcome(changed):
        try:
            return read(changed, name, quiet=True)
        except InputError as error:
            assert name in str(error)  # noqa: PT017
            return whole

    for size in (1, 17, 4096):
        assert outcome(data + bytes(size)).equals(whole)
    for size in (*rng.integers(1, len(data), 12), len(data) - 1):
        assert outcome(data[:size]).equals(whole), size
    for at in rng.integers(0, min(len(data), 600), 8):
        assert (
            outcome(data[:at] + b"\x7f" + data[at + 1 :])["intensity"].explode().is_finite().all()
        )


def test_a_reader_that_hangs_is_stopped(shared, monkeypatch):
    data = bytearray((shared / "exports/more" / REAL[0]).read_bytes())
    struct.pack_into("<h", data, data.index(b"RES\0") + 6, -4)  # the next setting is then this one
    monkeypatch.setattr(formats, "_SECONDS", 0.5)
    with pytest.raises(InputError, match="hung or crashed"):
        read(bytes(data), "in.0")
    assert_spectra(read(OWN["in.mat"][0], "in.mat"), SPECTRA, AXIS)


def test_a_readers_error_arrives_from_its_process_whatever_it_holds(capfd):
    # Its footer is cut short, and lxml's error for that cannot be pickled.
    data = bytearray(4100) + b"<SpeFormat version="
    struct.pack_into("<Q", data, 678, 4100)
    struct.pack_into("<f", data, 1992, 3)
    with pytest.raises(InputError, match=r"SPE file is damaged .* \(XMLSyntaxError"):
        read(bytes(data), "in.spe")
    assert capfd.readouterr().err == ""


@settings(max_examples=400)
@given(
    st.sampled_from(["in.jdx", "in.spc", "in.wdf", "in.xml"]),
    st.floats(0, 1),
    st.integers(0, 4),
    st.binary(max_size=4) | st.text("#$=?.9sSJ@ \n", max_size=9).map(str.encode),
)
def test_fuzzing_gives_spectra_or_our_own_error(name, place, cut, inserted):
    data = OWN[name][0]
    at = int(place * len(data))
    try:
        table = read(data[:at] + inserted + data[at + cut :], name, quiet=True)
    except InputError as error:
        assert name in str(error)  # noqa: PT017
    else:
        assert table["intensity"].explode().is_finite().all()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (PLAIN.replace("\n", "\r\n").lower(), SPECTRA[0]),
        (jcamp("400+2+2+2+2-14-13\n460-12-11+0+515"), SPECTRA[1]),
        (jcamp("400BVa4JU\n470a1@E15"), SPECTRA[1]),
        (jcamp("400 2E0 2e0 2 2 -1.4E+1 -13 -12 -11 0 515"), SPECTRA[1]),
        (jcamp("400E00E14E05E21E26\n450E00T\n470E00U"), [500, 514, 505, 521, 526, *[500] * 5]),
        (jcamp("400A0JS0").replace("S=10", "S=11").replace("490", "500"), None),
        (
            jcamp("200 10 14 18 60 160 62 16 12 10 8", head="##XFACTOR=2\n##YFACTOR=.5 $$ half\n"),
            SPECTRA[0],
        ),
        (
            jcamp("; ".join(map("{},{}".format, AXIS, SPECTRA[0])), "(XY..XY)", table="XYPOINTS"),
            SPECTRA[0],
        ),
        (
            "##TITLE=both\n" + PLAIN + jcamp("440,80", "(XY..XY)", table="PEAK TABLE") + "##END=",
            SPECTRA[0],
        ),
    ],
)
def test_the_forms_of_jcamp(text, expected):
    axis, expected = (np.r_[AXIS, 500], range(10, 21)) if expected is None else (AXIS, expected)
    assert_spectra(read(text, "in.jdx"), np.array([expected]), axis)


def test_a_missing_point_in_jcamp_is_left_out_and_said():
    with pytest.warns(rqstats.RqstatsWarning, match="1 point without a value"):
        table = read(PLAIN.replace(" 9 ", " ? "), "in.jdx")
    assert_spectra(table, np.delete(SPECTRA[:1], 2, axis=1), np.delete(AXIS, 2))


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("unpickled"),)


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        ("in.jdx", jcamp("420,9 440,80 460,8", "(XY..XY)", table="PEAK TABLE"), "a peak table"),
        ("in.jdx", PLAIN.replace("SPECTRUM", "PEAK TABLE"), "a peak table"),
        ("in.jdx", jcamp("400EKK\n420HK1N0m9k3kjj"), "its own check fails"),
        ("in.jdx", jcamp("400EJs99999999999"), "more points than NPOINTS"),
        ("in.jdx", PLAIN.replace("450", "470"), "out of step"),
        ("in.spc", b"\0\x4d" + bytes(600), "0x4D"),
        ("in.npy", saved(np.save, np.array([Trap()])), "never loaded"),
        ("in.npy", saved(np.save, np.random.default_rng(0).random((9, 9))), "no axis"),
        ("in.npz", saved(np.savez, x=AXIS, raw=SPECTRA, flat=SPECTRA), "--intensity-column"),
        ("in.npz", saved(np.savez, x=AXIS, y=np.eye(10)), "--spectra-in"),
        ("in.npz", saved(np.savez, wavelength=AXIS, y=SPECTRA), "--laser-nm"),
        ("in.mat", b"MATLAB 7.3 MAT-file", "-v7"),
    ],
    ids=lambda value: value[-20:] if isinstance(value, str) else "",
)
def test_refusals(name, data, words):
    with pytest.raises(InputError, match=f"{name}.*{words}"):
        read(data, name)
    assert not Path("unpickled").exists()


def test_arrays_with_labels_tables_witec_and_openspecy():
    table = read(saved(np.savez, wn=AXIS, X=SPECTRA, id=["a", "b"], y=[3, 1]), "in.npz")
    assert table["spectrum_id", "y"].rows() == [("a", 3), ("b", 1)]
    scales = np.array([[np.arange(2), "um"], [AXIS, "rel. 1/cm"]], object)
    rdata.write_rds(
        "in.rds", {"wavenumber": AXIS, "spectra": pd.DataFrame(SPECTRA.T, columns=["a", "b"])}
    )
    for one in (
        table,
        read(saved(np.save, np.vstack([AXIS, SPECTRA])), "in.npy"),
        read(saved(np.save, np.vstack([AXIS, SPECTRA]).T), "in.npy"),
        read(saved(savemat, {"map": {"data": SPECTRA, "axisscale": scales}}), "in.mat"),
        rqstats.read_spectra("in.rds"),
    ):
        assert_spectra(one, SPECTRA, AXIS)


def test_a_folders_other_files_and_doubles_are_passed_over():
    Path("data").mkdir()
    files = {"a.jdx": PLAIN.encode(), "a.mat": OWN["in.mat"][0], "b.xml": labspec()}
    for name, data in (files | {"settings.xml": b"<a/>", "log.1": b"text"}).items():
        Path("data", name).write_bytes(data)
    with pytest.warns(rqstats.RqstatsWarning) as said:
        assert rqstats.read_spectra("data")["spectrum_id"].to_list() == ["a", "b_1", "b_2"]
    for name in ("a.mat", "settings.xml", "log.1"):
        assert any(name in str(one.message) for one in said)
