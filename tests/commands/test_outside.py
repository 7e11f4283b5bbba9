"""Models and values from outside rqstats."""

import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.metrics.pairwise import cosine_similarity

import rqstats
from rqstats import InputError
from rqstats.schemas.fields import ROLES

import baseline
from builders import BETTER, QUICK, VALUES, labelled_spectra, study

SPECTRA = labelled_spectra(noise=0.2).with_columns("=" + pl.col("spectrum_id"))
TOP = {"measures": ["mse", "w1"], "perturbations": ["correlated_noise", "shift"]}


def predict_outside(kind, format):
    """The built-in models' recipes, from nothing but the exported files."""
    rqstats.perturb(study(kind, SPECTRA, TOP, predictions="not yet.csv"), "tables", format=format)

    def read(name):
        return getattr(pl, f"read_{format}")(Path("tables", name))

    splits, targets = read(f"splits.{format}"), read(f"demo/targets.{format}")
    clean, parts = read(f"demo/clean.{format}").drop("spectrum_id").to_numpy(), []
    for _, name, alpha, file in read(f"conditions.{format}").rows():
        damaged = read(file).drop("spectrum_id").to_numpy()
        assert np.array_equal(damaged, clean) == (alpha == 0)
        for (split,), rows in splits.group_by("split"):
            roles = np.array([ROLES.index(role) for role in rows["role"]])
            for protocol, fitted_on in (("fixed", clean), ("adapted", damaged)):
                x = np.where((roles == 2)[:, None], damaged, fitted_on)
                if kind == "regression":
                    y = targets.select("a", "b").to_numpy()
                    predicted = baseline.pls_predictions(
                        x, y, roles, [2, 4, 8, 16, 32], np.ptp(y, axis=0)
                    )
                    columns = dict(zip("ab", predicted.T, strict=True))
                else:
                    best = cosine_similarity(x[roles == 2], x[roles == 0]).argmax(axis=1)
                    columns = {"label": targets["label"].filter(roles == 0).gather(best)}
                key = {
                    "protocol": pl.lit(protocol),
                    "perturbation": pl.lit(name, pl.String),
                    "alpha": alpha,
                }
                parts.append(
                    rows.filter(role="test", split=split).select(
                        "spectrum_id", "split", **key, **columns
                    )
                )
    return pl.concat(parts)


@pytest.mark.parametrize(
    ("kind", "format"), [("regression", "parquet"), ("regression", "csv"), ("retrieval", "csv")]
)
def test_predictions_made_outside_give_the_observations_of_an_ordinary_run(kind, format):
    getattr(predict_outside(kind, format).reverse(), f"write_{format}")(f"predicted.{format}")
    outside = rqstats.run(study(kind, SPECTRA, TOP, predictions=f"predicted.{format}"), **QUICK)
    inside = rqstats.run(study(kind, SPECTRA, TOP), **QUICK)
    assert_frame_equal(outside.observations, inside.observations, rel_tol=0, abs_tol=1e-9)
    assert inside.observations["task_harm"].max() > 0


def test_missing_and_unknown_predictions_are_named():
    rows = predict_outside("retrieval", "parquet").filter(
        pl.col("alpha").gt(0) | pl.col("protocol").eq("fixed")
    )
    for faulty, words in (
        (rows[:-1], f"missing predictions, 1 row: {rows['spectrum_id'][-1]!r}, adapted"),
        (
            pl.concat([rows[:1].with_columns(spectrum_id=pl.lit("x")), rows]),
            "unknown predictions, 1 row: row 1, 'x'",
        ),
        (pl.concat([rows, rows[:1]]), "duplicate predictions, 2 rows: row 1,"),
        (rows.with_columns(label=pl.lit("cat")), "label is no class in rows 1 ('cat')"),
        (rows.drop("label"), "no column 'label'"),
    ):
        with pytest.raises(InputError, match=re.escape(words)):
            rqstats.run(study("retrieval", SPECTRA, TOP, predictions=faulty), **QUICK)


def test_a_tasks_name_leads_nowhere():
    given = study(top=TOP, name="../../up")
    given["task"] += study(name="/../up")["task"] + study(name="_/UP")["task"]
    rqstats.perturb(given, "deep/tables")
    files = pl.read_parquet("deep/tables/conditions.parquet")["file"]
    assert files.str.to_lowercase().n_unique() == 15
    assert {Path("deep/tables", file).resolve().parents[1] for file in files} == {
        Path("deep/tables").resolve()
    }
    assert [path.name for path in Path("deep").iterdir()] == ["tables"]


def test_observations_from_values_by_hand():
    table = rqstats.observations_from_values(VALUES.reverse(), better=BETTER)
    assert table.select("cluster", "moves_axis", "measure", "metric_harm", "task_harm").rows() == [
        ("007", False, "psnr", 7.5, 0.375),
        ("007", False, "ratio", -0.75, 0.375),
        ("007", True, "psnr", 15, 0.75),
        ("007", True, "ratio", -0.5, 0.75),
        ("7", False, "psnr", 20, 0.125),
        ("7", False, "ratio", 0, 0.125),
        ("7", True, "psnr", 40, 0.25),
        ("7", True, "ratio", 2, 0.25),
    ]


def test_a_runs_values_give_its_observations():
    results = rqstats.run(study("retrieval", SPECTRA, TOP), **QUICK)
    w1 = results.metrics.filter(measure="w1").select(
        "spectrum_id", "perturbation", "alpha", w1="value"
    )
    values = results.outcomes.join(w1, on=w1.columns[:3]).join(
        SPECTRA.select("spectrum_id", cluster="label"), on="spectrum_id"
    )
    clean = values.with_columns(alpha=0.0, w1=0.0, score=pl.col("score") - pl.col("task_harm"))
    table = rqstats.observations_from_values(
        pl.concat([values, clean]), better={"score": "lower", "w1": "lower"}
    )
    assert table.equals(results.observations.filter(measure="w1"))


@pytest.mark.parametrize(
    ("values", "words"),
    [
        (VALUES[1:], "'a' have no row at alpha 0"),
        (VALUES[:-1], "missing for 'c', shift, alpha 1"),
        (pl.concat([VALUES, VALUES[1]]), "rows 2, 10 are duplicates"),
        (pl.concat([VALUES, VALUES[0].with_columns(psnr=1.0)]), "other clean values"),
        (VALUES.with_columns(psnr=1 / pl.col("alpha")), "psnr is infinite in rows 1, 4, 7"),
        (VALUES.with_columns(cluster=pl.col("alpha")), "are in two clusters"),
    ],
)
def test_faulty_values_are_named(values, words):
    with pytest.raises(InputError, match=words):
        rqstats.observations_from_values(values, better=BETTER)
