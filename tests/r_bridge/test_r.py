"""The cross-check, and the R package."""

import shutil
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import rqstats
from rqstats.io.manifest import write_manifest

from builders import (
    BETTER,
    QUICK,
    ROOT,
    VALUES,
    harm_table,
    labelled_spectra,
    study,
    succeed,
    with_holes,
)

pytestmark = pytest.mark.usefixtures("rscript")
BOTH = ("fixed", "adapted")
NAMES = ("mse", "NA", 'Müller "1"', "`x`; stop()")
ODD_IDS = {"002": "NA", "003": "Müller", "004": "Zoë", "005": "5", "006": "aB"}


def holed(table, measure):
    hole = (pl.col("measure") == measure) & (pl.col("perturbation") == "shift")
    return table.with_columns(pl.when(~hole).then("metric_harm"))


TABLES = {
    "heavy ties": harm_table(protocols=BOTH, digits=0),
    "rounding ties": harm_table(digits=1).with_columns(
        pl.col("^.*_harm$") * (1 + pl.int_range(pl.len()) // 3 % 5 * 2e-16)
    ),
    "an unavailable measure": holed(harm_table(protocols=BOTH), "w1"),
    "an unavailable reference": holed(harm_table(protocols=BOTH), "mse"),
    "uneven alphas": harm_table(conditions=[("a", 0.1), ("B", 1 / 3), ("B", 7), ("shift", 0.2)]),
    "few clusters": harm_table(3, protocols=BOTH).with_columns(
        pl.col("task_harm") * (pl.col("cluster") == "001")
    ),
    "constant harm": harm_table(protocols=BOTH).with_columns(
        pl.col("task_harm") * (pl.col("protocol") == "fixed")
    ),
    "one measure": harm_table(measures=["mse"], protocols=BOTH),
    "odd names in two tasks": pl.concat(
        harm_table(size, NAMES).with_columns(pl.col("cluster").replace(ODD_IDS), task=pl.lit(task))
        for task, size in (("b", 12), ("Ä", 7))
    ),
}


@pytest.mark.parametrize("name", TABLES)
def test_r_agrees(name):
    check = rqstats.crosscheck(rqstats.infer(TABLES[name], controls=True, **QUICK))
    assert check.failures == []
    assert check.differences["values"].sum() > 100


@pytest.mark.parametrize("share", [0.02, 0.1])
def test_r_agrees_on_a_table_with_holes(share):
    table = with_holes(harm_table(14, protocols=BOTH), share)
    # One cluster keeps no pair of intensity perturbations, and one no pair at all.
    table = table.remove(cluster="002", perturbation="noise")
    table = table.remove(pl.col("perturbation") != "shift", cluster="003")
    results = rqstats.infer(table, keep_incomplete=True, controls=True, **QUICK)
    assert set(results.estimates["scope"]) == {"all", "intensity"}
    assert rqstats.crosscheck(results).failures == []


@pytest.mark.parametrize("quick", [False, True])
@pytest.mark.parametrize("folder", ["format-1/results", "format-2/compare"])
def test_an_earlier_format_is_checked_where_its_formulas_are_unchanged(quick, folder):
    check = rqstats.crosscheck(ROOT / "tests/fixtures" / folder, quick=quick)
    assert check.failures == []
    assert "Skipped, since format" in check.coverage
    assert "estimates.conf_low" in check.differences["quantity"]


@pytest.mark.parametrize("controls", [False, True])
def test_r_agrees_on_the_example(example, command, controls):
    some = example.observations.filter(pl.col("measure").is_in(["mse", "sam", "peak_f1"]))
    options = {"controls": True, "draws": 5} if controls else {"exact_ties": True}
    rqstats.infer(example.observations if controls else some, **QUICK | options).write("out")
    assert "Checked in full" in command("crosscheck", "out").stdout


def test_r_agrees_quickly_on_sugar(sugar):
    rows = sugar.observations.filter(pl.col("measure").is_in(["mse", "snr"]))
    check = rqstats.crosscheck(rqstats.infer(rows), quick=True)
    assert check.failures == []
    assert "first 50 draws and 2,000 flips" in check.coverage


@pytest.mark.parametrize(
    ("table", "column", "flags"),
    [
        ("estimates", "estimate", []),
        ("estimates", "estimate", ["--quick"]),
        ("contrasts", "conf_low", []),
        ("contrasts", "p_holm", []),
        ("interactions", "conf_high", []),
        ("protocol_effects", "estimate", []),
    ],
)
def test_an_edited_value_is_caught_and_named(command, table, column, flags):
    results = rqstats.infer(harm_table(protocols=BOTH), **QUICK)
    results.write("out")
    stored = getattr(results, table)
    stored[1, column] += 1e-6
    stored.write_parquet(f"out/{table}.parquet")
    printed = command("crosscheck", "out", *flags, status=1).stdout
    assert "FAILED in 1 value" in printed
    assert (
        f"{'baseline, 0.1' if table == 'protocol_effects' else 'mae, oc'}): {column} is" in printed
    )


def test_a_lost_row_and_a_changed_verdict_are_caught():
    results = rqstats.infer(harm_table(), **QUICK)
    results.ag_shares = results.ag_shares[1:]
    results.verdicts[0, "verdict"] = "unavailable"
    assert [failure.split()[0] for failure in rqstats.crosscheck(results).failures] == [
        "verdicts",
        "ag_shares",
    ]


@pytest.mark.parametrize("quick", [False, True])
def test_r_agrees_on_a_comparison(comparison, quick):
    check = rqstats.crosscheck(comparison, quick=quick)
    assert check.failures == []
    assert {"performance.conf_low", "rankings.p_holm"} < set(check.differences["quantity"])


@pytest.mark.parametrize("kind", ["regression", "classification"])
def test_r_confirms_performance_and_rankings(kind):
    def fails(x, wavenumber):
        raise ValueError

    methods = [{"name": name, "steps": [step]} for name, step in (("a", "snv"), ("b", fails))]
    spectra = labelled_spectra(noise=0.4)
    results = rqstats.compare(study(kind, spectra, {"method": methods}), **QUICK)
    assert rqstats.crosscheck(results).failures == []
    results.performance[0, "conf_low"] += 1e-6
    results.rankings[1, "improvement"] += 1e-6
    results.rankings[1, "stressed_error"] += 1e-6
    failures = rqstats.crosscheck(results).failures
    assert [one.split()[0] for one in failures] == ["performance", "rankings", "rankings"]


def test_r_agrees_where_a_class_is_never_tested():
    role = pl.Series(["train"] * 30 + ["validation"] * 12 + ["test"] * 18)
    spectra = labelled_spectra().with_columns(role=role).remove(role="test", label="class 0")
    given = study("classification", spectra, {"measures": ["mse", "w1"]}, role="role", model="lda")
    assert rqstats.crosscheck(rqstats.run(given, **QUICK)).failures == []


def test_a_quick_check_sees_a_wrong_adjustment():
    results = rqstats.infer(harm_table(), **QUICK)
    results.contrasts[0, "p_holm"] /= 2
    assert "not Holm's" in rqstats.crosscheck(results, quick=True).failures[0]


@pytest.mark.parametrize("name", ["fits", "estimates"])
def test_a_table_must_match_its_digest(command, name):
    shutil.copytree(ROOT / "tests/fixtures/format-1/results", "out")
    Path(f"out/{name}.parquet").write_text("altered")
    assert f"{name}.parquet has changed" in command("crosscheck", "out", status=1).stdout


@pytest.mark.parametrize("altered", [False, True])
def test_without_r_the_exit_status_is_3(command, monkeypatch, altered):
    rqstats.infer(harm_table(), **QUICK).write("out")
    if altered:
        Path("out/estimates.parquet").write_text("altered")
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("R_HOME", raising=False)
    assert "conda install" in command("crosscheck", "out", status=3).stderr


def test_r_cmd_check_passes_with_testthat(warm):
    shutil.copytree(ROOT / "r", "source")
    succeed("R", "CMD", "build", "source", **warm)
    flags = "--no-manual", "--no-vignettes"  # building has just run the vignette
    flags += ("--install-args=--no-byte-compile",)
    printed = succeed("R", "CMD", "check", *flags, *Path().glob("*.tar.gz"), **warm)
    assert "the RMSE is" in Path("rqstats.Rcheck/rqstats/doc/rqstats.html").read_text("utf-8")
    assert "Status: OK" in printed, printed
    assert "FAIL 0 | WARN 0 | SKIP 0" in Path("rqstats.Rcheck/tests/testthat.Rout").read_text()


def test_lintr_finds_nothing_and_the_help_is_current(r_environment):
    shutil.copytree(ROOT / "r", "source")
    lint = 'roxygen2::roxygenise("source"); found <- lintr::lint_package("source"); print(found)'
    succeed("Rscript", "-e", f"{lint}; quit(status = min(1, length(found)))", **r_environment)
    for path in [Path("source/NAMESPACE"), *Path("source/man").iterdir()]:
        assert path.read_text() == (ROOT / "r" / path.relative_to("source")).read_text(), (
            "run `python dev.py generated`"
        )


@pytest.mark.parametrize(
    ("version", "kind", "protocol", "is_withheld"),
    [
        ("0.2.0", "regression", "fixed", True),
        ("0.2.0", "regression", "adapted", False),
        ("0.2.0", "classification", "fixed", False),
        ("0.2.1", "regression", "fixed", False),
    ],
)
def test_both_languages_withhold_advice_from_a_wrong_drift(
    r_environment, version, kind, protocol, is_withheld
):
    top = {"method": [{"name": "snv", "steps": ["snv"]}], "compare": {"protocols": [protocol]}}
    twins = labelled_spectra(noise=0)
    rqstats.compare(study(kind, labelled_spectra(), top, clean=twins), **QUICK).write("old")
    manifest = rqstats.read_results("old").manifest
    manifest["versions"]["rqstats"] = version
    write_manifest(Path("old"), manifest)
    in_r = succeed("Rscript", "-e", 'print(rqstats::read_rqstats("old"))', **r_environment)
    for words in (in_r, repr(rqstats.read_results("old"))):
        assert ("No advice: an earlier rqstats" in words) == is_withheld
        assert ("Choosing afresh" in words) != is_withheld


def test_r_reads_what_polars_reads(r_environment):
    results = rqstats.run(ROOT / "tests/fixtures/format-1/study.toml", **QUICK)
    odd = rqstats.infer(TABLES["odd names in two tasks"], **QUICK)
    for name in ("ag_shares", "oc_pairs", "verdicts"):
        setattr(results, name, getattr(odd, name))
    results.write("out")
    script = """
    results <- rqstats::read_rqstats("out")
    for (name in names(results)) {
      by_arrow <- as.data.frame(arrow::read_parquet(file.path("out", paste0(name, ".parquet"))))
      same <- all.equal(results[[name]], by_arrow, tolerance = 0, check.attributes = FALSE)
      stopifnot(isTRUE(same))
      arrow::write_feather(results[[name]], paste0(name, ".feather"))
    }"""
    succeed("Rscript", "-e", script, **r_environment)
    tables = list(Path("out").glob("*.parquet"))
    assert len(tables) == 18
    for path in tables:
        expected = pl.read_parquet(path)
        assert pl.read_ipc(f"{path.stem}.feather").cast(expected.schema).equals(expected)


def test_r_builds_and_writes_the_same_observations(r_environment):
    values = VALUES.with_columns(pl.col("psnr") / 7, pl.col("cluster").replace("7", 'Müller, "NA"'))
    values.write_parquet("values.parquet")
    script = """
    better <- list(score = "higher", psnr = "higher", ratio = 2)
    table <- rqstats::as_observations(nanoparquet::read_parquet("values.parquet"), better)
    for (path in c("r.parquet", "r.csv")) rqstats::write_observations(table, path)"""
    succeed("Rscript", "-e", script, **r_environment)
    from_parquet, from_csv = (
        rqstats.infer(path, reference="psnr", **QUICK).observations
        for path in ("r.parquet", "r.csv")
    )
    assert from_csv.equals(from_parquet)
    assert_frame_equal(
        from_parquet,
        rqstats.observations_from_values(values, better=BETTER),
        rel_tol=1e-14,
        abs_tol=0,
    )


def test_integer64_and_a_name_that_is_really_na_survive(r_environment):
    ids = {f"{at + 1:03d}": str(2**53 + at) for at in range(12)}
    table = harm_table(measures=("mse", "NA")).with_columns(
        pl.col("cluster").replace(ids),
        pl.col("perturbation").replace("noise", "NA"),
        pl.col("alpha") * 10,
    )
    table.write_parquet("harms.parquet")
    script = """
    harms <- nanoparquet::read_parquet("harms.parquet")
    for (name in c("cluster", "alpha")) harms[[name]] <- bit64::as.integer64(harms[[name]])
    saveRDS(harms, "harms.rds")"""
    succeed("Rscript", "-e", script, **r_environment)
    script = """
    harms <- readRDS("harms.rds")
    for (path in c("r.parquet", "r.csv")) rqstats::write_observations(harms, path)
    results <- rqstats::rq_infer(harms, draws = 40, flips = 2000, output = "out")
    stopifnot(identical(results$verdicts$measure, "NA"), !anyNA(results$observations))"""
    succeed("Rscript", "-e", script, **r_environment)
    expected = rqstats.infer(table, **QUICK).observations
    for path in ("harms.rds", "r.parquet", "r.csv", "out/observations.parquet"):
        assert rqstats.infer(path, **QUICK).observations.equals(expected), path
    assert rqstats.crosscheck("out", quiet=True)


@pytest.mark.parametrize(
    ("name", "checked", "unchecked"),
    [
        ("classification", "performance.", "reliability"),
        ("predict", "performance.", "new_predictions"),
        ("transfer", "performance, transfers.", "standards"),
    ],
)
def test_it_says_what_it_checked_of_a_kept_model(command, name, checked, unchecked):
    said = command("crosscheck", ROOT / "tests/fixtures/format-3" / name).stdout
    assert f"Recomputed from the test predictions: {checked}" in said
    assert unchecked in said.partition("Not recomputed:")[2]
    assert "draws" not in said


def test_todays_fit_and_predictions_with_few_labels_or_none(command, regression_fit):
    check = rqstats.crosscheck(regression_fit)
    assert check.passed
    assert "Not recomputed: the performance of 'ok'" in check.coverage
    regression_fit.write("model")
    new = labelled_spectra(20, seed=1)
    new[3, "b"] = None
    for labels, status, said in ((["a", "b"], 0, "R agrees"), ([], 1, "Nothing was checked")):
        new.select("spectrum_id", "wavenumber", "intensity", *labels).write_parquet("new.parquet")
        command("predict", "model", "new.parquet", "-o", "out")
        assert said in command("crosscheck", "out", status=status).stdout
