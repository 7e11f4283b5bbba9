"""The paper's data sets, from samples, stand-ins and a loopback server."""

import hashlib
import shutil
import threading
import tomllib
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import rqstats
from rqstats.datasets import bacteria, rruff, sugar

from builders import QUICK, labelled_spectra

SUGAR_HEADER = "Cell Number,Sucrose [ul],Fructose [ul],Maltose [ul],Glucose [ul],Water [ul]\n"


def sugar_archive(path):
    rng, wells = np.random.default_rng(0), [f"A{number}_1" for number in range(1, 16)]
    volumes = rng.integers(0, 90, (16, 5))
    rows = [
        ",".join(map(str, [well, *row]))
        for well, row in zip(["E1_3", *wells], volumes, strict=True)
    ]
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(
            "Raw data/Sugar_Concentrations.csv", "\ufeff" + SUGAR_HEADER + "\n".join(rows)
        )
        for (number, well), repeat in product(enumerate(["E1_3", *wells]), (1, 2)):
            counts = rng.poisson(500 + np.tile(volumes[number], 12))
            points = "".join(
                f"{at}.0,800,{150 + 2 * at},{count}.0,\n" for at, count in enumerate(counts)
            )
            text = "Pixel,wl,cm-1,Intensity,Metadata\n" + points + ',,,,"{""Date"": 1}"\n'
            for series in ("_Fast", ""):
                stem = f"Sugar_Concentration_Test{series}"
                archive.writestr(
                    f"Raw data/{stem}/{stem}_{number}_{well}_RD1_M1_R{repeat}.csv", text
                )
    return path


def rruff_file(mineral, rruff_id, seed, *, kind="Raw", axis=None, extra=""):
    axis = np.arange(190.0, 1812.0, 2.5) if axis is None else axis
    values = 1 + np.sin(axis / (3 + len(mineral))) + np.random.default_rng(seed).random(len(axis))
    header = (
        f"##NAMES={mineral}\n##RRUFFID={rruff_id}\n##FILETYPE=Raman {kind.replace('Raw', 'RAW')}\n"
    )
    header += f"##RAMAN WAVELENGTH=532\n##URL=rruff.info\n{extra}Free text\n"
    rows = "".join(f"{x}, {y}\r\n" for x, y in zip(axis, values, strict=True))
    code = hashlib.sha256((header + rows).encode()).hexdigest()[:8]
    return f"{mineral}__{rruff_id}__Raman_Data_{kind}__{code}.txt", header + rows + "##END=\n"


def rruff_archive(path):
    files = [
        rruff_file("Albite", "R0", 0, kind="Processed"),  # takes class number 0
        rruff_file("Beryl", "R1", 1),
        rruff_file("Beryl", "R2", 1),  # the same spectrum: one group with R1
        rruff_file("Beryl", "R3", 3),
        rruff_file("Beryl", "R4", 4, axis=np.r_[196.0, np.arange(201.0, 1812.0, 2)]),  # a wide step
        rruff_file("Calcite", "R5", 5, extra="##PIN_ID=P1\n"),
        rruff_file("Calcite", "R6", 6, extra="##PIN_ID=P1\n"),  # all in one group
        rruff_file("Quartz", "R7", 7),
        rruff_file("Quartz", "R8", 8),
        rruff_file("Quartz", "R9", 9, extra="##PIN_ID=P2\n"),
        rruff_file(
            "Talc", "S0", 10, extra="##PIN_ID=P2\n", axis=np.arange(9.0)
        ),  # spoils R9's group
        rruff_file("Agate", "S1", 11, extra="##NAMES=Other\n"),  # rejected
    ]
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in files:
            archive.writestr(name, text)
    return path


def bacteria_archive(path):
    axis = np.arange(400.0, 640.0, 4)
    Path("arrays/data").mkdir(parents=True)
    np.save("arrays/data/wavenumbers.npy", axis[::-1])
    for seed, (part, size) in enumerate({"reference": 30, "finetune": 96, "test": 15}.items()):
        spectra = labelled_spectra(size, seed=seed, axis=axis, noise=0.1).sort(
            "label", maintain_order=True
        )
        np.save(f"arrays/data/X_{part}.npy", np.array(spectra["intensity"].to_list())[:, ::-1])
        np.save(f"arrays/data/y_{part}.npy", np.repeat([0.0, 1, 2], size // 3))
    return shutil.make_archive(path.removesuffix(".zip"), "zip", "arrays")


@pytest.mark.parametrize(("name", "size"), [("sugar", 12), ("rruff", 9)])
def test_raw_samples_give_the_rows_of_the_prepared_tables(shared, command, name, size):
    command("dataset", name, shared / f"data/{name}/raw_sample", "-o", "out")
    found = pl.read_parquet("out/spectra.parquet")
    whole = pl.read_parquet(shared / f"data/{name}/spectra.parquet")
    expected = whole.join(found, on="spectrum_id", how="semi", maintain_order="left")
    assert found.height == size
    assert found.select(whole.columns).cast(whole.schema).equals(expected)
    papers = "paper.toml" if name == "sugar" else "study.toml"
    ours, theirs = (
        tomllib.loads(path.read_text())["task"][0]
        for path in (Path("out/study.toml"), shared / "data" / name / papers)
    )
    assert ours == theirs | (
        {"target": "class_number", "cluster": "mineral"} if name == "rruff" else {}
    )


def test_the_rruff_cohort_rules(command):
    assert (
        "Rejected 1 file: Agate"
        in command("dataset", "rruff", rruff_archive("a.zip"), "-o", "out").stderr
    )
    rows = (
        pl.read_parquet("out/spectra.parquet")
        .select("rruff_id", "group", "class_number")
        .sort("rruff_id")
    )
    assert rows.rows() == [
        ("R1", "R1", 1),
        ("R2", "R1", 1),
        ("R3", "R3", 1),
        ("R7", "R7", 3),
        ("R8", "R8", 3),
    ]


def test_the_eleven_analyses_have_the_papers_families(command):
    tasks = []
    for name, archive in (
        ("bacteria", bacteria_archive),
        ("sugar", sugar_archive),
        ("rruff", rruff_archive),
    ):
        command("dataset", name, archive(f"{name}.zip"), "-o", name)
        own = tomllib.loads(Path(name, "study.toml").read_text())["task"]
        tasks += [task | {"spectra": f"{name}/spectra.parquet"} for task in own]
    spectra = pl.read_parquet("bacteria/spectra.parquet")
    validating = spectra.filter(role_all="validation")["spectrum_id"]
    assert validating[:10].to_list() == [
        f"bacteria_id_reference::finetune-{row:06d}" for row in range(22, 32)
    ]
    assert (
        spectra["intensity"][0].to_list()
        == np.load("arrays/data/X_finetune.npy")[0, ::-1].astype("f4").tolist()
    )
    assert pl.read_parquet("sugar/spectra.parquet")["fold"].to_list()[::2] == [0, 1, 2, 3, 4] * 3
    results = rqstats.run({"task": tasks, "alphas": [0.3]}, controls=True, **QUICK)
    analyses = results.verdicts.select("task", "protocol").unique()
    assert (analyses.height, analyses["task"].str.starts_with("bacteria").sum()) == (11, 7)
    families = dict(results.contrasts.select("holm_family", "holm_size").rows())
    assert (families.pop("controls:focus"), families.pop("controls:other")) == (66, 726)
    assert set(families.values()) == {24}
    assert set(results.interactions["holm_size"]) == {29, None}


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / "downloads")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as http:
        threading.Thread(target=http.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{http.server_port}"
        http.shutdown()


def test_a_download_must_have_its_digest(server, command, monkeypatch):
    monkeypatch.setattr(sugar, "URL", f"{server}/a.zip")
    assert "Download it yourself" in command("dataset", "sugar", "-o", "out", status=2).stderr
    digest = hashlib.sha256(Path(sugar_archive("a.zip")).read_bytes()).hexdigest()
    assert "does not match" in command("dataset", "sugar", "-o", "out", status=2).stderr
    monkeypatch.setattr(sugar, "SHA256", digest)
    command("dataset", "sugar", "-o", "out")
    assert pl.read_parquet("out/spectra.parquet").height == 30
    monkeypatch.setattr(bacteria, "URL", f"{server}/b.zip")
    bacteria_archive("b.zip")
    assert "the paper's digests" in command("dataset", "bacteria", "-o", "other", status=2).stderr


def test_another_digest_of_rruff_is_only_a_warning(server, command, monkeypatch):
    rruff_archive("a.zip")
    monkeypatch.setattr(rruff, "URL", server + "/a.zip?{}")
    assert "RRUFF keeps growing" in command("dataset", "rruff", "-o", "out").stderr
    assert pl.read_parquet("out/spectra.parquet").height == 5


@pytest.mark.parametrize("name", ["sugar", "rruff", "bacteria"])
def test_the_wrong_folder_is_refused(command, name):
    Path("empty").mkdir()
    assert "Error: empty: " in command("dataset", name, "empty", "-o", "out", status=2).stderr
