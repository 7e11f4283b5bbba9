"""Files that are read together give what each gives alone."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

import rqstats
from rqstats.readers import importing

AXIS = np.arange(990.25, 1010, 2)


def text_of(seed, separator=",", header="", axis=AXIS, end="\n", mark="."):
    values = np.random.default_rng(seed).normal(500, 300, len(axis)).round(2)
    rows = (f"{x}{separator}{y}".replace(".", mark) for x, y in zip(axis, values, strict=True))
    return header.format(seed) + end.join(rows) + end


def save(texts):
    Path("many").mkdir()
    for number, text in enumerate(texts):
        Path(f"many/{number:02d}.txt").write_bytes(text.encode())
    return sorted(Path("many").iterdir())


@pytest.mark.parametrize(
    "style",
    [
        {},
        {"separator": "   ", "end": "\r\n", "axis": AXIS[::-1]},
        {"separator": ";", "mark": ",", "header": "Scan {}\n\nWavenumber;Counts\n"},
        {"separator": "\t", "header": "nm\tIntensity\n", "axis": AXIS - 150},
    ],
)
def test_a_folder_is_its_files(style, monkeypatch):
    texts = [text_of(seed, **style) for seed in range(14)]
    texts[5] = text_of(5, **style | {"axis": style.get("axis", AXIS)[1:] + 0.5})
    texts[7] = text_of(7, header="Raman shift,Intensity\n") + "The end\n"
    laser = {"laser_nm": 785} if "nm" in style.get("header", "") else {}
    alone = pl.concat(rqstats.read_spectra(path, quiet=True, **laser) for path in save(texts))
    in_full = []
    read = importing.read_file
    monkeypatch.setattr(importing, "read_file", lambda *a, **k: in_full.append(a) or read(*a, **k))
    assert rqstats.read_spectra("many", quiet=True, **laser).equals(alone)
    assert len(in_full) <= 3


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("992.25,", "992.25,1.2."),
        ("992.25", "990.25"),
        ("992.25,", "992.25,1,"),
        ("994.25,", "994.25,1e999\n995,"),
        ("992.25", "999.25"),
    ],
)
def test_a_fault_among_them_is_named(old, new):
    save([text_of(seed).replace(old, new) if seed == 9 else text_of(seed) for seed in range(12)])
    with pytest.raises(rqstats.InputError, match=r"09\.txt"):
        rqstats.read_spectra("many", quiet=True)


def test_import_ends_with_a_summary(command):
    save(map(text_of, range(30)))
    Path("many/photo.png").write_text("no spectrum")
    said = command("import", "many", "--from-name", "{sample}", "-o", "out.parquet").stdout
    assert said.splitlines()[2:] == [
        "Wrote 30 spectra to out.parquet, from 30 files.",
        "Range: 10 points, 990.25 to 1008.25 cm-1.",
        "Labels: 'sample' (30 values).",
        f"Skipped: 1 file, {str(Path('many/photo.png'))!r}.",
    ]
