"""Result folders."""

import errno
import json
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import rqstats
from rqstats import InputError
from rqstats.core.console import Reporter
from rqstats.engine.cache import Cache
from rqstats.io.workspaces import workspace
from rqstats.schemas.frictionless import table_schema
from rqstats.schemas.result_tables import INFERENCE_TABLES, RESULT_TABLES
from rqstats.schemas.tables import SCHEMAS, checked

from builders import (
    FLAGS,
    QUICK,
    ROOT,
    assert_same_tables,
    changed,
    fitted,
    harm_table,
    labelled_spectra,
    study,
)

FORMAT_1 = ROOT / "tests/fixtures/format-1"
STORED = sorted(path.parent for path in ROOT.glob("tests/fixtures/format-[123]/*/manifest.json"))


@pytest.fixture(scope="module")
def results():
    return rqstats.infer(harm_table(), **QUICK)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


def test_a_folder_round_trips_and_is_replaced(results, example):
    example.write("out")
    assert_same_tables(
        rqstats.read_results("out"), example, [*INFERENCE_TABLES, "metrics", "outcomes", "fits"]
    )
    results.write("out")
    stored = rqstats.read_results("out")
    assert_same_tables(stored, results)
    assert stored.metrics is None
    assert not Path("out/metrics.parquet").exists()


def test_other_files_are_never_replaced(results, command):
    results.write("out")
    Path("out/notes.txt").write_text("mine")
    harm_table().write_csv("harms.csv")
    before = contents(".")
    assert "notes.txt" in command("infer", "harms.csv", "-o", "out", status=2).stderr
    for place in (".", "harms.csv", "harms.csv/out"):
        command("infer", "harms.csv", "-o", place, status=2)
    assert contents(".") == before


@pytest.mark.parametrize(
    ("fault", "status"), [(KeyboardInterrupt(), 130), (OSError(errno.ENOSPC, "No space"), 2)]
)
@pytest.mark.parametrize(
    ("owner", "step", "call"),
    [(pl.DataFrame, "write_parquet", 4), (Path, "rename", 1), (Path, "rename", 2)],
)
def test_an_interruption_or_a_full_disk_leaves_the_earlier_folder(
    results, command, monkeypatch, fault, status, owner, step, call
):
    results.write("out")
    harm_table(seed=1).write_csv("harms.csv")
    before, real, calls = contents("."), getattr(owner, step), []

    def failing(*arguments, **keywords):
        calls.append(step)
        if len(calls) == call:
            raise fault
        return real(*arguments, **keywords)

    monkeypatch.setattr(owner, step, failing)
    command("infer", "harms.csv", "-o", "out", *FLAGS, status=status)
    assert contents(".") == before


def test_two_writers_leave_no_mixture(results, command):
    other = rqstats.infer(harm_table(seed=1), **QUICK)

    def write(one):
        with suppress(InputError):
            one.write("out")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, [results, other] * 6))
    command("validate", "out")
    stored = rqstats.read_results("out")
    assert_same_tables(
        stored, results if stored.observations.equals(results.observations) else other
    )


def test_csv_copies_hold_no_formulas():
    rqstats.infer(harm_table(measures=("mse", "=1+1", "@x", "-3")), **QUICK).write(
        "out", format="csv"
    )
    copy, stored = pl.read_csv("out/contrasts.csv"), pl.read_parquet("out/contrasts.parquet")
    assert set(copy["measure"]) == {"'=1+1", "'@x", "-3"}
    assert copy["estimate"].equals(stored["estimate"])


@pytest.mark.parametrize("folder", STORED, ids=lambda folder: f"{folder.parent.name}/{folder.name}")
def test_an_earlier_format_opens_whole(command, folder):
    stored = rqstats.read_results(folder)
    for path in folder.glob("*.parquet"):
        table = pl.read_parquet(path)
        assert getattr(stored, path.stem).select(table.columns).equals(table)
    command("validate", folder)


@pytest.mark.parametrize("format", ["format-1", "format-2", "format-3"])
def test_earlier_studies_and_batches_still_run(command, format):
    shutil.copytree(ROOT / "tests/fixtures" / format, "old")
    command("validate", "old/study.toml", "old/batch.toml", "old/spectra.parquet")
    command("batch", "old/batch.toml", "-o", "old/rqstats-results")


def test_the_example_gives_the_tables_that_format_1_stored():
    stored = rqstats.read_results(FORMAT_1 / "example")
    again = rqstats.run(ROOT / "data_example/study.toml", draws=200, flips=2000, jobs=1)
    for name in (path.stem for path in (FORMAT_1 / "example").glob("*.parquet")):
        old = getattr(stored, name)
        new = getattr(again, name).select(old.columns)
        if "statistic" in old:  # format 2 corrects these; their family shares its adjustment
            old, new = (
                table.filter(pl.col("statistic") != "ag_corrected")
                .with_columns(pl.col("^p_holm$") * (pl.col("statistic") != "r2_holdout"))
                .drop("in_best_set", strict=False)
                for table in (old, new)
            )
        old, new = (table.drop("caution", strict=False) for table in (old, new))
        assert_frame_equal(new, old, rel_tol=1e-9, abs_tol=1e-9)


def test_a_newer_format_gets_a_clear_message(results, command):
    results.write("out")
    manifest = json.loads(Path("out/manifest.json").read_text())
    Path("out/manifest.json").write_text(json.dumps(manifest | {"format_version": 99}))
    assert "Upgrade rqstats" in command("report", "out", status=2).stderr


def test_validate_finds_a_changed_table(results, command):
    results.write("out")
    command("validate", "out", *Path("out").glob("*.parquet"))
    results.contrasts.with_columns(p_holm=1.5).write_parquet("out/contrasts.parquet")
    outcomes = json.loads(
        command("validate", "out", "out/contrasts.parquet", "--json", status=1).stdout
    )
    folder, table = (one["message"] for one in outcomes["paths"])
    assert "contrasts.parquet has changed" in folder
    assert "'p_holm'" in table
    with pytest.raises(InputError, match=r"contrasts\.parquet has changed"):
        rqstats.read_results("out")


@pytest.mark.parametrize("name", ["tuned_weights.parquet", "manifest.json"])
def test_an_edit_is_found_on_opening(example, command, name):
    example.write("out")
    path = Path("out", name)
    if name == "manifest.json":
        path.write_text(path.read_text().replace('"draws": 40', '"draws": 41'))
    else:
        pl.read_parquet(path).with_columns(pl.col("weight") * 2).write_parquet(path)
    for opens in (rqstats.read_results, rqstats.tuned_measure):
        with pytest.raises(InputError, match=f"{name} has changed"):
            opens("out")
    assert f"{name} has changed" in command("report", "out", status=2).stderr
    assert f"{name} has changed" in command("validate", "out", status=1).stdout


def test_a_manifest_with_other_line_ends_is_no_edit(results):
    results.write("out")
    path = Path("out/manifest.json")
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert_same_tables(rqstats.read_results("out"), results)


def test_earlier_folders_name_the_papers_models():
    [amounts, labels] = rqstats.read_results(FORMAT_1 / "../format-2/run").manifest["study"][
        "tasks"
    ]
    assert (amounts["model"], labels["model"]) == ("pls_scaled", "logistic")


def test_sigterm_leaves_nothing_half_written(results, command, monkeypatch):
    results.write("out")
    harm_table(seed=1).write_csv("harms.csv")
    before = contents(".")
    monkeypatch.setattr(
        pl.DataFrame, "write_parquet", lambda *_: signal.raise_signal(signal.SIGTERM)
    )
    command("infer", "harms.csv", "-o", "out", *FLAGS, status=130)
    assert contents(".") == before


@pytest.mark.parametrize(
    "change",
    [
        pl.lit(float("inf")).alias("task_harm"),
        pl.lit(float("nan")).alias("alpha"),
        pl.lit(None, pl.String).alias("cluster"),
        pl.lit("same").alias("cluster"),
        pl.lit("other").alias("grid"),
        pl.lit(1).alias("alpha"),
        pl.lit(1).alias("extra"),
    ],
    ids=str,
)
def test_the_schemas_refuse(results, change):
    with pytest.raises(InputError, match="observations"):
        checked("observations", results.observations.with_columns(change))


def test_the_json_schemas_have_not_drifted():
    stored = {path.stem: path.read_text() for path in (ROOT / "r/inst/schemas").iterdir()}
    assert stored == {name: table_schema(name) for name in SCHEMAS}, "run `python dev.py generated`"


def test_the_schema_command(command):
    assert "observations" in command("schema").stdout.split()
    fields = json.loads(command("schema", "verdicts").stdout)["fields"]
    assert [one["name"] for one in fields] == [
        "task",
        "protocol",
        "grid",
        "scope",
        "measure",
        "verdict",
        "caution",
        "advice",
    ]
    assert "Did you mean 'verdicts'" in command("schema", "verdict", status=2).stderr


def test_every_table_has_a_primary_key_that_holds(example, comparison, regression_fit):
    few = labelled_spectra(12, seed=1).with_columns(day="label", intensity=pl.first("intensity"))
    of_models = [
        rqstats.check(few, model=regression_fit, reference="*", standard="silicon", quiet=True),
        rqstats.read_results(ROOT / "tests/fixtures/format-3/transfer"),
        fitted("classification"),
    ]
    spoilt = rqstats.run(
        study(spectra=changed("b", 40.0), top={"measures": ["mse"]}), keep_perturbed=True, **QUICK
    )
    stressed = rqstats.compare(study(top={"method": [{"name": "a", "steps": "snv"}]}), **QUICK)
    tables = [
        (name, getattr(results, name))
        for results in (example, comparison, spoilt, stressed, regression_fit, *of_models)
        for name in results.names
    ]
    tables.append(("new_predictions", rqstats.load_model(regression_fit).predict(few)))
    tables.append(("matches", rqstats.load_model(fitted("retrieval")).matches(few)))
    assert {name for name, table in tables if table.height} == set(RESULT_TABLES)
    for name, table in tables:
        key = json.loads(table_schema(name))["primaryKey"]
        assert set(key) <= set(SCHEMAS[name].to_schema().columns)
        assert (
            not table.select(column for column in key if column in table).is_duplicated().any()
        ), name


def test_a_folder_holds_only_its_own_tables_and_options(regression_fit):
    regression_fit.write("model")
    stored = rqstats.read_results("model")
    assert not Path("model/estimates.parquet").exists()
    assert (stored.estimates.height, stored.rankings) == (0, None)
    assert not {"focus", "reference", "draws"} & stored.manifest["settings"].keys()


KILLED = """
import os, sys, rqstats
from pathlib import Path
rename, calls = Path.rename, []
def dying(path, target):
    calls.append(path)
    if len(calls) == int(sys.argv[1]):
        os._exit(9)
    return rename(path, target)
Path.rename = dying
rqstats.read_results(sys.argv[2]).write("out")
"""


@pytest.mark.parametrize("rename", [1, 2])
def test_the_next_run_puts_back_what_a_killed_one_had_moved(results, rename):
    results.write("out")
    before = contents(".")
    other = ROOT / "tests/fixtures/format-2/infer"
    assert subprocess.run([sys.executable, "-c", KILLED, str(rename), other]).returncode == 9
    assert Path("out").exists() == (rename == 1)
    assert list(Path().glob(".rqstats-writing-*"))
    with workspace(Path("another")) as live:
        results.write("next")
        assert live.exists()
    shutil.rmtree("next")
    assert contents(".") == before


def test_the_cache_is_cleared_of_dead_workspaces():
    Path("cache/.rqstats-writing-0badf00d").mkdir(parents=True)
    Cache("cache", Reporter())
    assert list(Path("cache").iterdir()) == []
