"""What the terminal shows for five kinds of study. RQSTATS_SNAPSHOTS=write renews the files."""

import os
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import rqstats

from builders import AXIS, FLAGS, QUICK, ROOT, labelled_spectra, methods_paragraph, study

ROW = pl.int_range(pl.len())


def with_added(spectra, x):
    return spectra.with_columns(
        intensity=pl.Series((np.array(spectra["intensity"].to_list()) + x).tolist())
    )


def good():
    """Glucose in wells, under gains that differ."""
    spectra = labelled_spectra(120, noise=0.01).with_columns(well=ROW // 2, glucose="b")
    x = np.array(spectra["intensity"].to_list())
    spectra = with_added(spectra, x * np.random.default_rng(0).uniform(-0.25, 0.25, (120, 1)))
    return spectra, "regression", "glucose", "well"


def borderline():
    return labelled_spectra(90, noise=0.45), "classification", "label", "patient"


def imbalanced():
    """One patient in ten is ill."""
    ill = np.arange(400) // 2 % 10 == 0
    spectra = labelled_spectra(400, classes=1, noise=0.2)
    spectra = with_added(spectra, 0.35 * ill[:, None] * np.exp(-(((AXIS - 520) / 5) ** 2)))
    return (
        spectra.with_columns(label=np.where(ill, "ill", "healthy")),
        "classification",
        "label",
        "patient",
    )


def hopeless():
    """The test spectra come from another instrument, which adds to glucose's band."""
    role = np.repeat(["train", "validation", "test"], [40, 20, 30])
    drift = 5 * (role == "test")[:, None] * np.exp(-(((AXIS - 610) / 5) ** 2))
    spectra = with_added(labelled_spectra(90), drift)
    return spectra.with_columns(role=role, glucose="b", well=ROW), "regression", "glucose", "well"


def faulty():
    """One reference value has lost its decimal point."""
    glucose = pl.when(ROW == 7).then(10 * pl.col("b")).otherwise("b")
    spectra = labelled_spectra(300).with_columns(well=ROW, glucose=glucose)
    return spectra, "regression", "glucose", "well"


@pytest.mark.parametrize("verb", ["run", "compare"])
@pytest.mark.parametrize("make", [good, borderline, imbalanced, hopeless, faulty])
def test_the_answer(command, make, verb):
    spectra, kind, target, cluster = make()
    spectra.write_parquet("spectra.parquet")
    Path("study.toml").write_text(f"""
        protocols = ["fixed"]
        alphas = [0.05, 0.2, 0.8]
        [[task]]
        name = "{make.__name__}"
        kind = "{kind}"
        spectra = "spectra.parquet"
        target = "{target}"
        cluster = "{cluster}"
        {'role = "role"' * ("role" in spectra)}
        [[method]]
        name = "smooth"
        steps = [{{ step = "savgol", window = [5, 9, 13] }}]
        [[method]]
        name = "snv"
        steps = ["snv"]
        [[method]]
        name = "length"
        steps = ["normalise"]
    """)
    printed = command(verb, "study.toml", "-o", "out", *FLAGS, "--draws", 400).stdout
    assert len(printed.splitlines()) <= 30
    assert [word for word in ("loss_scale", "cluster") if word in printed] == []
    snapshot = ROOT / f"tests/words/snapshots/{make.__name__}-{verb}.txt"
    if os.environ.get("RQSTATS_SNAPSHOTS") == "write":
        snapshot.write_text(printed, encoding="utf-8")
    assert printed == snapshot.read_text(encoding="utf-8")


@pytest.mark.parametrize("verb", ["run", "compare", "fit"])
def test_warnings_and_the_methods_call_clusters_by_their_column(verb):
    spectra = labelled_spectra().with_columns(mouse_id=ROW // 10)
    top = {"method": [{"name": name, "steps": [name]} for name in ("snv", "sqrt")]}
    given = study(spectra=spectra, top=top, cluster="mouse_id")
    results = getattr(rqstats, verb)(given, flips=2000, jobs=1, quiet=True)
    said = results.manifest["warnings"]
    assert "Task 'demo' has only 6 mice. Intervals from under 10 mice are unreliable." in said
    assert [warning for warning in said if "cluster" in warning] == []
    if verb != "fit":
        assert any(warning.startswith("Too few mice for any test") for warning in said)
        assert "had 6 mice" in methods_paragraph(results)


def test_a_harm_tables_warnings_use_the_name_that_it_has_for_clusters():
    table = rqstats.run(
        study(spectra=labelled_spectra().with_columns(site=ROW % 6), cluster="site"), **QUICK
    ).observations.rename({"cluster": "donor"})
    said = rqstats.infer(table, columns={"cluster": "donor"}, **QUICK).manifest["warnings"]
    assert "Task 'demo' has only 6 donors. Intervals from under 10 donors are unreliable." in said
