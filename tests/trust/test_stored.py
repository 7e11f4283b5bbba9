"""Stored models open in every later release, and only their like replaces them."""

import shutil
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import rqstats
from rqstats import InputError, RqstatsWarning
from rqstats.io.manifest import write_manifest

from builders import ROOT, fitted, labelled_spectra, write_study

FIXTURES = ROOT / "tests/fixtures"
FORMAT_3 = FIXTURES / "format-3"
STORED = [
    *(
        (FORMAT_3 / path.stem, FORMAT_3 / "new.parquet", path)
        for path in sorted(FORMAT_3.glob("predicted/*"))
    ),
    *(
        (path, FIXTURES / "models/spectra.parquet", path.with_suffix(".parquet"))
        for path in sorted(FIXTURES.glob("models/*/"))
    ),
]


@pytest.mark.parametrize(("folder", "spectra", "predicted"), STORED, ids=lambda path: path.stem)
def test_stored_models_predict_as_they_did(folder, spectra, predicted):
    """These folders are never made again."""
    expected = pl.read_parquet(predicted).drop("reason")
    with pytest.warns(RqstatsWarning, match="Fit it again"):
        found = rqstats.load_model(folder).predict(spectra, quiet=True)
    assert_frame_equal(found.select(expected.columns), expected, rel_tol=1e-5)
    assert found["reason"].is_null().equals(found["status"] == "ok", check_names=False)
    assert rqstats.read_results(folder).reliability.height == 56


@pytest.mark.parametrize("name", ["classification", "moved", "predict", "transfer"])
@pytest.mark.usefixtures("unsaved_figures")
def test_a_folder_of_format_3_gets_its_report(name, command):
    shutil.copytree(FORMAT_3 / name, "old")
    command("report", "old")
    command("validate", "old")
    assert "<li>" in Path("old/report.html").read_text(encoding="utf-8")


def test_line_ends_that_git_changed_are_no_edit(regression_fit):
    regression_fit.write("model", format="csv")
    for path in (*Path("model").glob("*.json"), *Path("model").glob("*.csv")):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert rqstats.load_model("model").predict(labelled_spectra(3)).height == 6
    regression_fit.write("model")


def test_only_a_model_for_the_same_setup_replaces_a_model(command):
    shutil.copytree(FORMAT_3 / "regression", "model")
    before = Path("model/model.npz").read_bytes()
    study = FORMAT_3 / "study.toml"
    for line, why in [
        (("run", study), "only `fit` replaces"),
        (("predict", FORMAT_3 / "moved", FORMAT_3 / "new.parquet"), "only `fit` replaces"),
        (("fit", study, "--task=regression", "--to=new", "--remedy=pds"), "the model for 'old'"),
    ]:
        assert why in command(*line, "-o", "model", status=2).stderr
    with pytest.raises(InputError, match="only `fit` replaces"):
        rqstats.read_results(FORMAT_3 / "transfer").write("model")
    assert Path("model/model.npz").read_bytes() == before
    rqstats.read_results(FORMAT_3 / "despiked").write("model")
    assert Path("model/model.npz").read_bytes() != before


def test_fit_and_predict_have_default_folders_of_their_own(command):
    command("fit", write_study(), "--jobs=1")
    command("predict", "rqstats-model", "spectra.parquet")
    assert rqstats.read_results("rqstats-results").new_predictions.height == 120


def test_a_folder_that_cannot_be_written_is_refused_before_the_work(command, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError("read-only")

    monkeypatch.setattr(Path, "mkdir", refuse)
    assert (
        "model cannot be written" in command("fit", "absent.toml", "-o", "model", status=2).stderr
    )


def test_an_imputer_and_a_search_with_a_scoring_are_kept():
    search = GridSearchCV(Ridge(), {"alpha": [0.1, 1]}, cv=2, scoring="neg_mean_squared_error")
    model = rqstats.register_model("mine")(
        lambda *_: {"one": make_pipeline(SimpleImputer(), search)}
    )
    new = labelled_spectra(20, seed=1)
    table = rqstats.load_model(fitted(model=model, target="a")).predict(new)
    assert (table["predicted"] - new["a"]).abs().max() < 0.15


def test_a_model_that_fails_to_open_names_both_versions_of_scikit_learn(regression_fit):
    regression_fit._model_files, files = (
        {"model.json": b"{}", "model.npz": b"?"},
        regression_fit._model_files,
    )
    regression_fit.write("model")
    regression_fit._model_files = files
    manifest = rqstats.read_results("model").manifest
    write_manifest(Path("model"), manifest | {"versions": {"scikit-learn": "0.9"}})
    with pytest.raises(InputError, match=r"scikit-learn 0\.9, and this is \d"):
        rqstats.load_model("model")


def test_an_edit_to_a_despiker_is_noticed():
    from scipy.ndimage import median_filter

    def register(threshold):
        @rqstats.register_step("rays")
        def rays(x, wavenumber):
            smooth = median_filter(x, (1, 5))
            return x - (x - smooth) * (x - smooth > threshold)

    register(threshold=0.5)
    results = fitted(preprocess="rays")
    rqstats.load_model(results)
    register(threshold=0.8)
    with pytest.raises(InputError, match="another input"):
        rqstats.load_model(results)
