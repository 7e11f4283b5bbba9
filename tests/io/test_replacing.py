"""No command destroys a file that it reads or did not write, and no fault in a study is silent."""

import shutil
from pathlib import Path

import pandera.errors
import polars as pl
import pytest

import rqstats
from rqstats import InputError
from rqstats.schemas import Observations

from builders import FLAGS, QUICK, harm_table, labelled_spectra, study, write_study


def everything():
    files = (path for path in Path().rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if ".rqstats-cache" not in path.parts}


@pytest.fixture
def refused(command):
    def run(words, *arguments):
        before = everything()
        assert words in command(*arguments, status=2).stderr
        assert everything() == before

    return run


def test_an_input_inside_the_output_is_kept(command, refused):
    rqstats.infer(harm_table(), **QUICK).write("out", format="csv")
    Path("link.csv").symlink_to("out/observations.csv")
    for source in ("out/observations.csv", "link.csv"):
        refused("would destroy it", "infer", source, "-o", "./out/../out")
    with pytest.raises(InputError, match="would destroy it"):
        rqstats.infer("out/observations.parquet", **QUICK).write("out")
    rqstats.read_results("out").write("out")
    command("run", write_study(), "-o", "out", "--keep-perturbed", "--tune", *FLAGS)
    text = Path("study.toml").read_text()
    Path("study.toml").write_text('measures = ["mse", { name = "m", tuned = "out" }]\n' + text)
    refused("would destroy it", "run", "study.toml", "-o", "out", *FLAGS)


@pytest.mark.parametrize("name", ["verdicts.csv", "report.html"])
@pytest.mark.usefixtures("unsaved_figures")
def test_edited_results_are_kept(command, refused, name):
    harm_table().write_csv("harms.csv")
    arguments = ("infer", "harms.csv", "-o", "out", "--format", "csv", *FLAGS)
    command(*arguments, *["--report"] * (name == "report.html"))
    Path("out", name).write_text("my notes")
    refused(f"changed since rqstats wrote them ('{name}')", *arguments)
    if name == "report.html":
        refused("its own 'report.html'", "report", "out")
    Path("out", name).unlink()
    command(*arguments)


def test_a_spectra_table_replaces_only_one_of_ours(command, refused):
    write_study('preprocess = ["snv"]')
    refused("would destroy it", "preprocess", "study.toml", "-o", "spectra.parquet")
    command("preprocess", "study.toml", "-o", "flat.parquet")
    command("import", "spectra.parquet", "-o", "flat.parquet")
    refused("would destroy it", "import", "flat.parquet", "-o", "flat.parquet")
    pl.read_parquet("flat.parquet").with_columns(mine=1).write_parquet("flat.parquet")
    refused("left alone", "import", "spectra.parquet", "-o", "flat.parquet")
    shutil.copy("study.toml", "other.parquet")
    refused("left alone", "preprocess", "study.toml", "-o", "other.parquet")


def test_a_lazy_frame_is_checked_whole():
    good = rqstats.infer(harm_table(), **QUICK).observations.lazy()
    assert isinstance(Observations.validate(good), pl.LazyFrame)
    with pytest.raises(pandera.errors.SchemaError):
        Observations.validate(good.with_columns(alpha=-1.0))


def test_a_class_that_is_called_na(command):
    spectra = labelled_spectra().with_columns(pl.col("label").replace("class 0", "Na"))
    spectra.drop("wavenumber", "intensity").write_csv("labels.csv")
    spectra["spectrum_id", "wavenumber", "intensity"].write_parquet("bare.parquet")
    table = rqstats.read_spectra("bare.parquet", labels="labels.csv")
    results = rqstats.run(study("classification", table, {"measures": ["mse"]}), **QUICK)
    assert "Na" in results.performance["target"]
    assert results.test_predictions["predicted_class"].null_count() == 0
