"""Hit lists, maps, and the record of a prediction."""

import hashlib
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import cdist

import rqstats
from rqstats.plot import maps
from rqstats.readers import one_file

import daily_use
import trust
from builders import AXIS, fitted, labelled_spectra, matrix


def substances(seed, count=12):
    """Each has three bands of its own, whatever the seed."""
    centres = np.random.default_rng(0).uniform(410, 630, (20, 3, 1))[:count]
    x = np.exp(-(((AXIS - centres) / 4) ** 2)).sum(axis=1)
    x += np.random.default_rng(seed).normal(0, 0.01, x.shape)
    return labelled_spectra(count).select(
        "wavenumber",
        spectrum_id=f"{seed}" + pl.col("spectrum_id"),
        intensity=pl.Series(x.tolist()),
        name=pl.format("<b>{}", pl.int_range(count)),
    )


def test_a_library_of_one_spectrum_each_names_only_what_it_has(command):
    substances(1).write_parquet("library.parquet")
    said = command("fit", "library.parquet", "--target", "name", "--report").stdout
    assert "No accuracy could be measured" in said
    substances(2, 20).drop("name").reverse().write_parquet("new.parquet")
    said = command("predict", "rqstats-model", "new.parquet", "--report").stdout
    table = rqstats.read_results("rqstats-results").new_predictions.reverse()
    assert table["status"].to_list() == ["ok"] * 12 + ["unfamiliar"] * 8
    assert table["predicted_class"][:12].equals(substances(1)["name"])
    assert table["confidence"].is_null().all()
    assert f"unknown (nearest: {table['predicted_class'][-1]})" in said
    page = Path("rqstats-results/report.html").read_text(encoding="utf-8")
    assert "figures/hits" in page
    assert "<b>" not in page


def test_the_hit_list_has_the_five_best_classes():
    library, new = pl.concat([substances(1), substances(3)]), substances(2, 20)
    keys = {"target": "name", "group": "spectrum_id", "kind": "retrieval", "model": "cosine"}
    model = rqstats.load_model(rqstats.fit(library, **keys, jobs=1, quiet=True))
    found = model.matches(new)
    inside = (AXIS >= 405) & (AXIS <= 633)
    alike = 1 - cdist(matrix(new)[:, inside], matrix(library)[:, inside], "cosine")
    for row, hits in zip(alike, found.partition_by("spectrum_id"), strict=True):
        best = (
            library.with_columns(row=row)
            .sort(-pl.col("row"))
            .unique("name", keep="first", maintain_order=True)[:5]
        )
        assert hits["class", "library_id"].rows() == best["name", "spectrum_id"].rows()
        np.testing.assert_allclose(hits["similarity"], best["row"], atol=1e-6)
    assert found.filter(rank=1)["class"].equals(model.predict(new)["predicted_class"])


def test_forty_minerals_of_one_spectrum_each(shared):
    found = trust.library_of(40, seed=0, is_single=True)
    assert found["clean"].ok >= 0.25
    assert found["foreign"].ok <= 0.12


def test_a_map_goes_from_its_file_to_its_pictures(regression_fit, command, monkeypatch):
    monkeypatch.setattr(one_file, "_SPECTRA_A_PART", 25)
    spectra = labelled_spectra(60, seed=1)
    x = matrix(spectra)
    x[7, 50] += 9
    daily_use.save_wdf(Path("map.wdf"), AXIS, x, width=10)
    regression_fit.write("model")
    said = command("predict", "model", "map.wdf", "--report").stdout
    assert len(said.splitlines()) < 20
    results = rqstats.read_results("rqstats-results")
    assert results.new_predictions["source_file", "x", "y"].row(2 * 37) == ("map.wdf", 14, 6)
    [scan] = maps.scans(results)
    image = maps.answers_map(scan).axes[0].collections[0].get_array()
    assert image.mask[0, 7]
    assert np.ma.allclose(image, spectra["a"].to_numpy().reshape(6, 10), atol=0.1)
    assert Path("rqstats-results/figures/status_map-1.png").exists()


def test_labels_are_carried_and_a_line_is_a_curve(regression_fit, command):
    steps = pl.int_range(9)
    labelled_spectra(9, seed=1).with_columns(u=steps, v=2 * steps, status=-steps).write_parquet(
        "line.parquet"
    )
    regression_fit.write("model")
    command("predict", "model", "line.parquet", "--map", "U", "v", "--report", "--format", "csv")
    results = rqstats.read_results("rqstats-results")
    assert results.new_predictions["status_label"][::2].to_list() == list(range(0, -9, -1))
    [line] = maps.answers_map(*maps.scans(results)).axes[0].lines
    np.testing.assert_allclose(line.get_xdata(), np.arange(9) * np.sqrt(5), atol=1e-9)
    assert (
        "holds text"
        in command("predict", "model", "line.parquet", "--map", "u", "label", status=2).stderr
    )


def test_the_record_names_each_file_by_its_digest(regression_fit, command):
    regression_fit.write("model")
    Path("day").mkdir()
    for number, row in enumerate(matrix(labelled_spectra(12, seed=1))):
        np.savetxt(f"day/{number}.txt", np.c_[AXIS, row])
    command("predict", "model", "day", "--report")
    manifest = rqstats.read_results("rqstats-results").manifest
    page = Path("rqstats-results/report.html").read_text(encoding="utf-8")
    for path in Path("day").iterdir():
        assert manifest["inputs"][str(path)] == hashlib.sha256(path.read_bytes()).hexdigest()
        assert manifest["inputs"][str(path)] in page
    both = Path("model/model.json").read_bytes() + Path("model/model.npz").read_bytes()
    assert manifest["record"]["model_digest"] == hashlib.sha256(both).hexdigest()
    assert manifest["record"]["time"] in page
    assert datetime.fromisoformat(manifest["record"]["time"]) <= datetime.now(UTC)


@pytest.mark.parametrize(("fitted_step", "status"), [(2, "uncertain"), (3, "ok")])
def test_an_axis_coarser_than_any_that_was_fitted_on_is_uncertain(fitted_step, status):
    spectra = labelled_spectra(axis=np.arange(400.0, 640, fitted_step))
    grid = {"start": 410, "stop": 630, "step": 2}
    model = rqstats.load_model(fitted(spectra=spectra, model="pls", task_grid=grid))
    table = model.predict(labelled_spectra(40, seed=1, axis=np.arange(400.0, 640, 3.1), noise=0.02))
    assert table["status"].mode().item() == status
    assert table["reason"].str.contains("axis is coarser").sum() == 80 * (status != "ok")
