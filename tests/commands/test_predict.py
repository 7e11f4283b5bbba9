"""`predict`: statuses and reasons, bad spectra, damaged models and external validation."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import rqstats
from rqstats import InputError
from rqstats.io.manifest import write_manifest

from builders import AXIS, ROOT, fitted, labelled_spectra, matrix, pick, write_study

NEW = labelled_spectra(12, seed=1)
[GOOD] = matrix(NEW.head(1))
PLUGIN = """
import rqstats
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

class Centre(TransformerMixin, BaseEstimator):
    def fit(self, x, y=None):
        self.mean_ = x.mean(axis=0)
        return self

    def transform(self, x):
        return x - 1.0 * self.mean_

rqstats.register_step("twice", version="1")(lambda x, wavenumber: 2 * x)
rqstats.register_model("ridge")(lambda grid, seed: {"r": make_pipeline(Centre(), Ridge(0.1))})
"""


@pytest.fixture
def model(regression_fit):
    regression_fit.write("model")
    return rqstats.load_model("model")


def band(centre):
    return np.exp(-(((AXIS - centre) / 5) ** 2))


@pytest.mark.parametrize(
    ("intensity", "status", "reason"),
    [
        (GOOD + 9 * (AXIS == 560), "unfamiliar", "a spike at 560 cm-1"),
        (GOOD + np.random.default_rng(0).normal(0, 0.5, 120), "unfamiliar", "noise"),
        (GOOD + np.linspace(0, 3, 120), "unfamiliar", "a baseline"),
        (GOOD + 3 * band(570), "unfamiliar", "bands that the model never saw, near 570"),
        (0 * GOOD, "invalid", "constant"),
        (np.where(AXIS == 500, np.nan, GOOD), "invalid", "not finite"),
    ],
)
def test_statuses_and_reasons(model, intensity, status, reason):
    table = model.predict([GOOD, intensity, GOOD], wavenumber=AXIS).filter(target="a")
    assert table["status"].to_list() == ["ok", status, "ok"]
    assert reason in table["reason"][1]
    assert table["predicted"].is_null().to_list() == [False, status == "invalid", False]


def test_a_value_beyond_the_fitted_range_is_outside(model):
    a = NEW["a"][0]
    row = model.predict(GOOD + (1.2 - a) * band(430), wavenumber=AXIS).row(0, named=True)
    assert (row["status"], row["predicted"]) == ("outside", pytest.approx(1.2, abs=0.07))
    assert row["reason"].startswith("a lies outside the range")


def test_an_answer_depends_on_no_other_spectrum_or_form(model):
    among = model.predict(NEW["spectrum_id", "wavenumber", "intensity"]).head(2).drop("spectrum_id")
    for alone in (
        model.predict(GOOD, wavenumber=AXIS),
        model.predict(GOOD[::-1], wavenumber=AXIS[::-1]),
        model.predict(np.r_[99, GOOD[1:-1]], wavenumber=np.r_[395, AXIS[1:-1]]),
    ):
        assert_frame_equal(alone.drop("spectrum_id"), among, rel_tol=1e-8, abs_tol=0)
    short = model.predict(GOOD[9:], wavenumber=AXIS[9:])["reason"][0]
    assert short == "it covers 418 to 638 cm-1, and the model needs 406 to 632"
    with pytest.raises(InputError, match="wavenumber="):
        model.predict(GOOD)


def test_bad_files_are_invalid_and_the_rest_go_on(model, command):
    Path("scans").mkdir()
    for name, intensity in {"a": GOOD, "c": GOOD + 9 * (AXIS == 560), "d": 0 * GOOD}.items():
        np.savetxt(f"scans/{name}.txt", np.column_stack([AXIS, intensity]))
    Path("scans/b.txt").write_text("not a spectrum")
    Path("scans/e.l6s").write_text("a format without a reader")
    Path("scans/settings.xml").write_text("<settings/>")
    for _ in range(2):  # its own output is no input
        said = command("predict", "model", "scans", "-o", "scans/today", "--report")
    assert "Of 5 spectra: 1 ok, 1 unfamiliar and 3 invalid." in said.stdout
    results = rqstats.read_results("scans/today")
    rows = results.new_predictions.filter(target="a")
    assert rows["spectrum_id", "status"].rows() == list(
        zip("abcde", ["ok", "invalid", "unfamiliar", "invalid", "invalid"], strict=True)
    )
    assert "LabSpec's own format" in rows["reason"][4]
    assert results.performance is None
    assert Path("scans/today/figures/flagged.png").is_file()
    assert "b.txt" in command("predict", "model", "scans/b.txt", "-o", "none", status=2).stderr


def test_known_targets_make_a_validation(model, command):
    new = labelled_spectra(50, seed=2).rename({"a": "A"})
    new[3, "b"] = None
    new.write_parquet("new.parquet")
    said = command("predict", "model", "new.parquet", "-o", "out")
    assert "of b leaves out 1 spectrum without a target: 's0003'" in said.stderr
    results = rqstats.read_results("out")
    for target, observed in (("a", new["A"]), ("b", new["b"])):
        misses = results.new_predictions.filter(target=target)["predicted"] - observed
        rmse = pick(results.performance, target=target, statistic="rmse")["estimate"]
        assert rmse == pytest.approx((misses**2).mean() ** 0.5)


def test_labels_for_some_spectra_and_targets(model, command):
    NEW.select("spectrum_id", "wavenumber", "intensity").write_parquet("new.parquet")
    NEW.select("spectrum_id", "b")[2:9].write_csv("known.csv")
    command("predict", "model", "new.parquet", "--labels", "known.csv", "-o", "out")
    results = rqstats.read_results("out")
    assert results.new_predictions["predicted"].count() == 24
    assert results.test_predictions["observed"].to_list() == pytest.approx(NEW["b"][2:9].to_list())


def test_class_names_come_from_the_model(command):
    fitted("classification").write("model")
    new = NEW.filter(pl.col("label") != "class 0")
    new[0, "label"] = "another"
    new.write_parquet("new.parquet")
    assert "never seen 'another'" in command("predict", "model", "new.parquet", "-o", "out").stdout
    assert pick(rqstats.read_results("out").performance, statistic="accuracy")["estimate"] == 7 / 8


@pytest.mark.parametrize("name", ["model.json", "model.npz", "manifest.json"])
def test_an_edited_model_is_refused(model, name):
    path = Path("model", name)
    path.write_bytes(
        path.read_bytes().replace(b"a", b"b", 1)
        if "npz" in name
        else path.read_bytes().replace(b'"a"', b'"c"')
    )
    with pytest.raises(InputError, match=f"{name} has changed"):
        rqstats.load_model("model")


def test_a_newer_model_and_other_results_are_refused(model):
    manifest = json.loads(Path("model/manifest.json").read_text())
    write_manifest(Path("model"), manifest | {"format_version": 99})
    with pytest.raises(InputError, match="newer rqstats"):
        rqstats.load_model("model")
    with pytest.raises(InputError, match="holds no model"):
        rqstats.load_model(ROOT / "tests/fixtures/format-2/run")


def test_a_plugin_must_be_given_again_and_unchanged(command):
    from rqstats.models.registry import MODELS

    Path("mine.py").write_text(PLUGIN)
    given = write_study('preprocess = "twice"\nmodel = "ridge"')
    command("fit", given, "-o", "model", "--plugin", "mine.py", "--jobs", 2)
    line = "predict", "model", "spectra.parquet", "-o", "out"
    assert "Of 60 spectra: 60 ok." in command(*line, "--plugin", "mine.py").stdout
    for old, new, message in [
        ("2 * x", "2.001 * x", "another input"),
        ("1.0 * self", "1.001 * self", "another answer"),
        ('version="1"', 'version="2"', "version '1' of the step 'twice'"),
    ]:
        Path("mine.py").write_text(PLUGIN.replace(old, new))
        assert message in command(*line, "--plugin", "mine.py", status=2).stderr
    del MODELS.entries["ridge"]
    assert "needs your own model 'ridge'" in command(*line, status=2).stderr


def test_only_scikit_learns_and_plugins_types_are_trusted():
    from sklearn.preprocessing import FunctionTransformer, StandardScaler

    assert rqstats.load_model(fitted(preprocess=[StandardScaler()])).predict(NEW).height == 24
    with pytest.raises(InputError, match=r"cannot be stored.*'copy\.copy'"):
        fitted(preprocess=[FunctionTransformer(__import__("copy").copy)])


def test_batch_jobs_gate_on_the_share_that_is_ok(command):
    write_study()
    labelled_spectra(40, seed=2).write_parquet("clean.parquet")
    labelled_spectra(20, seed=1, noise=0.3).write_parquet("noisy.parquet")
    expect = 'expect = [{ statistic = "ok", min = 0.9 }, { statistic = "rmse", max = 0.5 }]'
    jobs = [f'name = "build"\nfit = "study.toml"\njobs = 1\n{expect}'] + [
        f'name = "{name}"\npredict = "{name}.parquet"\nmodel = "out/build"\n{expect}'
        for name in ("clean", "noisy")
    ]
    Path("batch.toml").write_text("".join(f"[[job]]\n{job}\n" for job in jobs))
    lines = command("batch", "batch.toml", "-o", "out", status=1).stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["ok", "ok", "FAILED"]
    assert "ok (task 'demo') is 0, not at least 0.9" in lines[2]
