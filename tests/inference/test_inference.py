"""Verdicts, controls, unavailable measures and warnings."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

import rqstats

from builders import FLAGS, QUICK, assert_same_tables, harm_table, pick, warned
from published import main_figures
from simulation import Simulated, as_table

X, Y = pl.col("metric_harm"), pl.col("task_harm")


def with_measure(table, measure, value):
    return table.with_columns(metric_harm=pl.when(measure=measure).then(value).otherwise(X))


def test_sugar_matches_the_paper(sugar, shared):
    figures = list(main_figures(sugar, shared / "paper"))
    assert len(figures) == 547
    assert [one for one in figures if not one.agrees] == []
    assert set(sugar.contrasts["holm_size"]) == {24}
    assert set(sugar.interactions["holm_size"]) == {29}
    for measure in ("peak_f1", "snr"):
        verdicts = sugar.verdicts.filter(measure=measure)["verdict"].to_list()
        assert verdicts == ["worse_on_both", "better_on_both"]


@pytest.mark.parametrize(
    ("protocol", "measure", "statistic", "value"),
    [
        ("fixed", "mse", "r2_holdout", 0.5187),
        ("fixed", "nmse", "r2_holdout", 0.5849),
        ("adapted", "mse", "r2_holdout", 0.2499),
        ("adapted", "snr", "r2_holdout", 0.1915),
        ("adapted", "peak_f1", "r2_holdout", 0.3435),
    ],
)
def test_sugar_corrected_statistics(sugar, protocol, measure, statistic, value):
    row = pick(sugar.estimates, protocol=protocol, measure=measure, statistic=statistic)
    assert round(row["estimate"], 4) == value


def test_sugar_corrected_ag(sugar):
    expected = {"mse": (0.24136, 0.23241, 0.25053), "w1": (0.22690, 0.20893, 0.24554)}
    for measure, figures in expected.items():
        rows = sugar.estimates.filter(protocol="fixed", measure=measure, statistic="ag_corrected")
        assert rows["estimate", "conf_low", "conf_high"].row(0) == pytest.approx(figures, abs=5e-6)


def test_sugar_in_words(sugar):
    snr = pick(sugar.verdicts, protocol="adapted", measure="snr")
    assert ("held-out" in snr["caution"], snr["advice"]) == (True, "mixed")
    adapted = repr(sugar).partition("sugar, adapted")[2]
    assert "Use peak_" in adapted
    assert "worse in another: snr" in adapted


def test_noise_that_wins_on_ag_gets_a_caution():
    rng = np.random.default_rng(0)
    simulated = Simulated("heavy-tailed", 240, rng)
    measures = {"mse": simulated.measure(2.0), "noise": rng.random(simulated.y.shape)}
    results = rqstats.infer(as_table(simulated.y, measures), **QUICK)
    row = pick(results.verdicts, measure="noise")
    assert row["verdict"] == "mixed"
    assert "predicts task harm worse" in row["caution"]


def test_a_perfect_measure_is_better_and_the_reference_is_then_worse():
    table = with_measure(harm_table(), "w1", Y)
    assert pick(rqstats.infer(table, **QUICK).verdicts, measure="w1")["verdict"] == "better_on_both"
    swapped = rqstats.infer(table, reference="w1", **QUICK)
    assert pick(swapped.verdicts, measure="mse")["verdict"] == "worse_on_both"
    assert "w1" not in swapped.verdicts["measure"]


def test_an_unavailable_measure_keeps_its_place_with_p_1():
    hole = pl.when(pl.col("cluster") != "003").then(X).otherwise(np.nan)
    results = rqstats.infer(with_measure(harm_table(), "w1", hole), **QUICK)
    rows = results.contrasts.filter(measure="w1").select(
        "estimate", "p_holm", "holm_size", "status"
    )
    assert rows.unique().rows() == [(None, 1, 4, "unavailable")]
    assert results.estimates.filter(measure="w1")["estimate"].null_count() == 4
    assert pick(results.verdicts, measure="w1")["verdict"] == "unavailable"
    assert warned(results, "'w1'", "unavailable")


def test_an_unavailable_reference_leaves_the_estimates():
    results = rqstats.infer(with_measure(harm_table(), "mse", None), **QUICK)
    assert set(results.verdicts["verdict"]) == set(results.contrasts["status"]) == {"unavailable"}
    assert set(results.estimates.filter(measure="w1")["status"]) == {"ok"}
    assert warned(results, "--reference")


def test_constant_task_harm():
    results = rqstats.infer(harm_table().with_columns(task_harm=0.1), **QUICK)
    rows = results.estimates.filter(measure="w1")
    assert rows["estimate"].to_list() == [None, pytest.approx(0.5), None, None]
    assert set(results.verdicts["verdict"]) == {"unresolved"}


def test_draws_with_constant_task_harm_are_counted_and_left_out():
    table = harm_table(4).with_columns(task_harm=pl.when(cluster="001").then(Y).otherwise(0.1))
    results = rqstats.infer(table, **QUICK)
    draws = np.random.default_rng(20260817).integers(0, 4, (40, 4))
    assert results.manifest["constant_draws"][0]["draws"] == (draws != 0).all(axis=1).sum() > 0
    # Without the one cluster that varies there is no SST, and so no jackknife.
    assert set(results.estimates.filter(pl.col("conf_low").is_null())["statistic"]) == {
        "ag_corrected"
    }


def test_a_constant_measure_is_kept_with_a_caution():
    results = rqstats.infer(with_measure(harm_table(), "w1", 3.0), **QUICK)
    assert "constant" in pick(results.verdicts, measure="w1")["caution"]
    assert pick(results.estimates, measure="w1", statistic="oc")["estimate"] == pytest.approx(0.5)


def test_controls_are_analyses_of_the_smaller_tables():
    table = harm_table(grids=("native", "common"))
    results = rqstats.infer(table, controls=True, **QUICK)
    part = table.filter(pl.col("perturbation") != "shift", grid="common").drop("grid")
    control = results.contrasts.filter(grid="common", scope="intensity")
    numbers = ["estimate", "conf_low", "conf_high", "p_value"]
    assert control[numbers].equals(rqstats.infer(part, **QUICK).contrasts[numbers])
    families = dict(results.contrasts.select("holm_family", "holm_size").rows())
    assert [families[name] for name in ("main:task:fixed", "controls:focus", "controls:other")] == [
        4,
        6,
        6,
    ]


def test_without_common_rows_the_one_possible_control_runs():
    results = rqstats.infer(harm_table(protocols=("fixed", "adapted")), controls=True, **QUICK)
    assert set(results.estimates.select("grid", "scope").rows()) == {
        ("native", "all"),
        ("native", "intensity"),
    }
    assert warned(results, "no rows on the common grid")
    control = results.interactions.filter(scope="intensity")
    assert (control["p_value"].count(), control["conf_low"].count()) == (0, 4)


@pytest.mark.parametrize(
    ("moves", "why"), [(False, "would equal"), (pl.col("perturbation") != "noise", "under two")]
)
def test_a_pointless_control_is_skipped(moves, why):
    results = rqstats.infer(harm_table().with_columns(moves_axis=moves), controls=True, **QUICK)
    assert set(results.estimates["scope"]) == {"all"}
    assert warned(results, why)


def test_a_wrong_sign_is_pointed_out():
    assert not rqstats.infer(harm_table(), **QUICK).manifest["warnings"]
    falling = pl.when(perturbation="shift").then(0.0).otherwise(-X)
    with pytest.warns(rqstats.RqstatsWarning, match="'w1' falls as alpha rises"):
        rqstats.infer(with_measure(harm_table(), "w1", falling), **QUICK)


@pytest.mark.parametrize(
    ("clusters", "flips", "words"),
    [(9, 2000, "9 clusters where 10 are needed"), (10, 2000, None), (20, 400, "Too few flips")],
)
def test_a_family_that_cannot_pass_is_pointed_out(clusters, flips, words):
    table = harm_table(clusters, measures=["mse", *"abcdefghijkl"])
    results = rqstats.infer(table, **QUICK | {"flips": flips})
    assert warned(results, words) if words else not results.manifest["warnings"]
    assert warned(results, "Intervals from under 10") == (clusters < 10)


def test_tasks_are_analysed_apart():
    first, second = harm_table(), harm_table(7, seed=1)
    both = pl.concat([first.with_columns(task=pl.lit("a")), second.with_columns(task=pl.lit("b"))])
    together = rqstats.infer(both, **QUICK).contrasts.filter(task="b").drop("task", "holm_family")
    assert together.equals(rqstats.infer(second, **QUICK).contrasts.drop("task", "holm_family"))


def test_pandas_gives_the_same_as_polars():
    table = harm_table()
    frame = pd.DataFrame(table.to_dict(as_series=False)).astype({"measure": "category"})
    assert_same_tables(
        rqstats.infer(frame.set_index("cluster"), **QUICK), rqstats.infer(table, **QUICK)
    )


def test_the_command_prints_verdicts_as_text_or_json(command):
    with_measure(harm_table(), "w1", Y).write_csv("harms.csv")
    printed = command("infer", "harms.csv", *FLAGS).stdout
    row = next(line for line in printed.splitlines() if line.startswith("w1"))
    assert row.split()[:3] == ["w1", "better", "1.000*"]
    result = command("infer", "harms.csv", "--json", "--quiet", *FLAGS)
    assert (
        json.loads(result.stdout)["verdicts"]
        == rqstats.read_results("rqstats-results").verdicts.to_dicts()
    )
    assert not result.stderr


def test_names_print_as_text(command):
    name = "[bold]x[/]\x1b[31m"
    harm_table(measures=("mse", name)).write_parquet("harms.parquet")
    printed = command("infer", "harms.parquet", *FLAGS).output
    assert "[bold]x[/]\\x1b[31m" in printed
    assert (
        "\x1b"
        not in printed + command("infer", "harms.parquet", "--reference", "z", status=2).output
    )


@pytest.mark.parametrize(
    "option",
    [("--draws", 0), ("--draws", 10**9), ("--seed", -1), ("--flips", 10**12), ("--jobs", 0)],
)
def test_options_beyond_their_limits_are_refused(command, option):
    harm_table().write_csv("harms.csv")
    assert option[0][2:] in command("infer", "harms.csv", *option, status=2).stderr
