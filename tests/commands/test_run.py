"""Whole runs: what they accept, refuse and warn of."""

import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import rqstats
from rqstats import InputError
from rqstats.core.names import PEAK_MEASURES
from rqstats.schemas.result_tables import INFERENCE_TABLES

from builders import (
    AXIS,
    FLAGS,
    QUICK,
    ROOT,
    assert_same_tables,
    changed,
    labelled_spectra,
    study,
    warned,
    write_study,
)

SPECTRA = labelled_spectra()
ROW = pl.int_range(pl.len())


def run(*arguments, **task):
    return rqstats.run(study(*arguments, **task), **QUICK)


def test_the_example_is_in_step_with_its_observations(example):
    stored = pl.read_parquet(ROOT / "data_example/observations.parquet")
    assert_frame_equal(
        example.observations.filter(~pl.col("measure").str.starts_with("tuned"), grid="native"),
        stored,
        rel_tol=1e-9,
        abs_tol=1e-12,
    )
    assert stored["cluster"].n_unique() == 39


def test_infer_on_a_runs_observations_gives_its_tables(example):
    assert_same_tables(rqstats.infer(example.observations, controls=True, **QUICK), example)


def test_a_cut_down_sugar_study_matches_the_reference_observations(shared, monkeypatch):
    # The search for tolerances adds no observation, and would take most of the time.
    monkeypatch.setattr("rqstats.commands.run.weaker_damages", lambda *_: [])
    top = {
        "alphas": [0.3],
        "perturbations": ["correlated_noise", "shift"],
        "measures": ["mse", "w1", "peak_f1"],
    }
    given = study(
        spectra=shared / "data/sugar/spectra.parquet",
        top=top,
        name="sugar",
        cluster="well",
        fold="fold",
        target=["sucrose", "fructose", "maltose", "glucose"],
        loss_scale=0.32,
        model="pls_scaled",
    )
    found = rqstats.run(given, **QUICK).observations
    expected = rqstats.infer(shared / "paper/sugar_observations.parquet", **QUICK).observations
    expected = expected.join(
        found, on=["perturbation", "alpha", "measure"], how="semi", maintain_order="left"
    )
    assert_frame_equal(found, expected, rel_tol=1e-7, abs_tol=1e-9)


def test_row_order_axis_direction_and_workers_change_nothing():
    spectra = labelled_spectra(150)
    backwards = spectra.with_columns(
        pl.when(ROW % 2 == 0).then(pl.col(name).list.reverse()).otherwise(name)
        for name in ("wavenumber", "intensity")
    )
    other = rqstats.run(
        study(spectra=backwards.sample(fraction=1, shuffle=True, seed=1)), **QUICK | {"jobs": 2}
    )
    assert_same_tables(
        run(spectra=spectra), other, [*INFERENCE_TABLES, "metrics", "outcomes", "fits"]
    )


def test_different_axes_get_an_even_grid_that_all_cover():
    other = labelled_spectra(20, seed=1, axis=np.arange(411.0, 700.0, 1.5))
    spectra = pl.concat([SPECTRA, other.with_columns(pl.col("spectrum_id") + "x")])
    grid = run(spectra=spectra).manifest["study"]["tasks"][0]["grid"]
    assert grid == {"start": 413, "stop": 637, "points": 113}


def test_coarse_spectra_lose_only_the_peak_measures():
    results = run(spectra=labelled_spectra(axis=AXIS[::3]))
    assert set(results.verdicts.filter(verdict="unavailable")["measure"]) == set(PEAK_MEASURES)
    assert warned(results, "peak_f1", "too coarse")


def test_two_classes_by_patient_beside_a_calibration(capsys):
    given = study("classification", labelled_spectra(classes=2), name="diagnosis")
    given["task"] += study(target="a", protocols="fixed", settings=[1, 2, 99])["task"]
    results = rqstats.run(given, **QUICK | {"quiet": False})
    clusters = results.observations.group_by("task", "protocol", maintain_order=True).agg(
        pl.n_unique("cluster")
    )
    assert clusters.rows() == [
        ("demo", "fixed", 60),
        ("diagnosis", "fixed", 30),
        ("diagnosis", "adapted", 30),
    ]
    assert set(results.fits.filter(task="demo")["setting"]) <= {
        f"components={n}" for n in (1, 2, 35)
    }
    assert "'diagnosis': on clean spectra the accuracy is 100.0%" in capsys.readouterr().err
    assert not warned(results, "not shown to beat guessing")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (
            ("regression", SPECTRA.with_columns(pl.col("a", "b").reverse())),
            "not shown to beat guessing",
        ),
        (
            ("classification", SPECTRA.with_columns(label=ROW // 6 % 2)),
            "not shown to beat guessing",
        ),
        (
            ("classification", SPECTRA, {"alphas": [1e-4]}),
            "harmless, which leaves little to track. Try larger `alphas`",
        ),
        (
            (
                "regression",
                SPECTRA,
                {"alphas": [9], "perturbations": ["independent_noise", "correlated_noise"]},
            ),
            "smaller `alphas`",
        ),
    ],
)
def test_warnings(arguments, words):
    assert warned(run(*arguments), words)


@pytest.mark.parametrize(
    ("task", "words"),
    [
        ({"spectra": changed("spectrum_id", "s0003")}, "'s0003' have repeated ids"),
        (
            {"spectra": changed("wavenumber", [400.0, *AXIS[:-1]])},
            "'s0007' have repeated axis values",
        ),
        (
            {"spectra": changed("intensity", [np.nan] * 120)},
            "'s0007' have values that are missing, not finite",
        ),
        (
            {"spectra": changed("intensity", [1.0] * 9)},
            "'s0007' have an axis and intensities of different",
        ),
        ({"spectra": changed("a", None)}, "'s0007', the label 'a' is missing"),
        (
            {
                "spectra": changed("wavenumber", list(AXIS + 50)),
                "task_grid": {"start": 410, "stop": 600, "step": 2},
            },
            "'s0007' (452 to 688)",
        ),
        ({"spectra": changed("wavenumber", list(AXIS + 500))}, "'s0007' (902 to 1138)"),
        ({"task_grid": {"start": 410, "stop": 600, "step": 1e-9}}, "beyond the limit"),
        (
            {"spectra": SPECTRA.with_columns(fold=ROW % 5), "fold": "fold", "cluster": "patient"},
            "'p000', 'p001'",
        ),
        (
            {"spectra": SPECTRA.with_columns(role=pl.lit("training")), "role": "role"},
            "must be one of train",
        ),
        ({"target": "A1"}, "no column 'A1'. Did you mean 'a'?"),
        ({"target": "label"}, "'label' is no number"),
        ({"cluster": None}, "`cluster` is needed"),
        ({"cluster": "label"}, "five folds need five groups"),
        ({"clutser": "patient"}, "unknown key 'clutser'. Did you mean 'cluster'?"),
        ({"shots": 5}, "`shots` needs a classification task"),
        ({"model": "os.system"}, "there is no model 'os.system'"),
        ({"top": {"alphas": [0.3, 0.1 * 3]}}, "given twice"),
        ({"top": {"alphas": [0]}}, "alphas 1: Input should be greater than 0"),
        ({"top": {"measures": ["mae", "w1"]}}, "--reference"),
        ({"top": {"measures": ["mse", "pearsn"]}}, "Did you mean 'pearson'?"),
        ({"top": {"perturbations": ["shift"]}}, "at least two"),
    ],
)
def test_faults_are_found_before_any_long_work(monkeypatch, task, words):
    monkeypatch.setattr("rqstats.commands.run.start_engine", None)
    with pytest.raises(InputError, match=re.escape(words)):
        run(**task)


def test_the_command_finds_files_beside_the_study_however_it_was_saved(command, monkeypatch):
    text = (
        Path(write_study()).read_text().replace("kind", "Kind").replace("regression", "Regression")
    )
    Path("study.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    command("run", "../study.toml", "--keep-perturbed", *FLAGS)
    stored = rqstats.read_results("rqstats-results")
    assert_same_tables(stored, run())
    assert (stored.perturbed.height, stored.metrics.height, stored.outcomes.height) == (
        600,
        7800,
        1200,
    )
    assert Path(".rqstats-cache").is_dir()


def test_the_example_command_keeps_edits(command):
    command("example", "ex")
    command("example", "ex")
    Path("ex/study.toml").write_text("mine")
    command("example", "ex", status=2)
    assert Path("ex/study.toml").read_text() == "mine"
    assert "not valid TOML" in command("run", "ex/study.toml", status=2).stderr


@pytest.mark.parametrize("jobs", [None, 2])
def test_a_large_study_fits_one_model_at_a_time_unless_told(monkeypatch, capsys, jobs):
    monkeypatch.setattr("rqstats.engine.engine._INPUTS_OF_A_LARGE_FIT", 100)
    monkeypatch.setattr("rqstats.core.parallel.cpu_count", lambda: 2)
    results = rqstats.run(study(), **QUICK | {"jobs": jobs, "quiet": False})
    assert ("1 model at a time" in capsys.readouterr().err) == (jobs is None)
    assert_same_tables(results, rqstats.run(study(), **QUICK))
