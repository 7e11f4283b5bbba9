"""`fit` from spectra and a few options."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

import rqstats
from rqstats.io.occasions import in_order

from builders import AXIS, assert_same_tables, labelled_spectra, matrix, warned

QUIET = {"jobs": 1, "quiet": True}


def test_files_give_the_model_of_their_table_and_a_study_that_repeats_it(command):
    spectra = labelled_spectra(30).with_columns(pl.col("a").mean().over("patient"))
    Path("scans").mkdir()
    for row, values in zip(spectra.to_dicts(), matrix(spectra), strict=True):
        np.savetxt(f"scans/{row['patient']}_{row['spectrum_id']}.txt", np.c_[AXIS, values])
    spectra["patient", "a"].unique().write_csv("lab.csv")
    reading = "--from-name", "{patient}_*", "--labels", "lab.csv"
    said = command("fit", "scans", *reading, "--target", "a", "--cluster", "patient").output
    assert "for a regression" in said
    results = rqstats.read_results("rqstats-model")
    table = rqstats.read_spectra("scans", from_name="{patient}_*", labels="lab.csv", quiet=True)
    for again in (
        rqstats.fit("rqstats-model/study.toml", **QUIET),
        rqstats.fit(table, target="a", cluster="patient", **QUIET),
    ):
        assert_same_tables(results, again, ["performance", "members", "reliability"])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"target": "a"}, r"--cluster.*not guessed.*patient \(30 values\)"),
        ({"cluster": "patient"}, r"--target.*a \(60 values\)"),
        ({"target": "grade", "cluster": "patient"}, "amounts or classes. Give --kind"),
        ({"target": "aa", "cluster": "patient"}, "'aa'"),
    ],
)
def test_nothing_is_guessed(keys, message):
    spectra = labelled_spectra().with_columns(grade=pl.int_range(60) % 3)
    with pytest.raises(rqstats.InputError, match=message):
        rqstats.fit(spectra, **keys, **QUIET)


def test_a_study_takes_no_keys_as_options():
    with pytest.raises(rqstats.InputError, match="--target is for spectra without a study"):
        rqstats.fit("study.toml", target="a")


@pytest.mark.parametrize("own", [True, False])
def test_a_class_with_its_own_axis_is_the_first_thing_said(own):
    offsets = (np.arange(60) % 3 if own else np.arange(60) // 30) / 10
    spectra = labelled_spectra().with_columns(
        wavenumber=pl.Series((AXIS + offsets[:, None]).tolist())
    )
    results = rqstats.fit(spectra, target="label", cluster="patient", **QUIET)
    assert results.manifest["study"]["tasks"][0]["kind"] == "classification"
    assert warned(results, "own axis") == own
    assert ("WARNING: each class" in repr(results)) == own


def test_the_order_of_measurement_is_that_of_time():
    days = pl.format("{}.3.2026", 20 - pl.int_range(60) // 3)
    spectra = labelled_spectra().with_columns(Date=days)
    results = rqstats.fit(spectra, target="a", cluster="patient", model="pls", **QUIET)
    assert results.scores["order"].to_list() == (20 - np.arange(60) // 3).tolist()


@pytest.mark.parametrize(
    "days",
    [
        ["day9", "Day10", "day10b"],
        ["31/12/2025", "2/1/2026", "13/1/2026"],
        ["12/31/2025", "1/2/2026", "1/13/2026"],
        ["9.3.2026", "10.3.2026", "1.4.2026"],
        ["20251231", "2026-1-2", "2026-01-10 am", "2026-01-10 pm"],
        ["30 Mar 2026", "1-Apr-2026", "May 2, 2026"],
    ],
)
def test_days_are_put_in_order(days):
    assert in_order(days[::-1]) == days


def test_an_ambiguous_date_is_named():
    with pytest.raises(rqstats.InputError, match="may be before or after"):
        in_order(["03/04/2026", "04/03/2026"])
