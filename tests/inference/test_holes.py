"""Harm tables with missing cells."""

import numpy as np
import polars as pl
import pytest
from sklearn.isotonic import IsotonicRegression

import rqstats
from rqstats import InputError

from builders import FLAGS, QUICK, assert_same_tables, harm_table, pick, warned, with_holes

CELL = ["cluster", "perturbation", "alpha"]
TABLE = harm_table(protocols=("fixed", "adapted"))


def kept(table):
    return rqstats.infer(table, keep_incomplete=True, **QUICK)


@pytest.mark.usefixtures("unsaved_figures")
def test_the_refusal_names_the_flag(command):
    empty = TABLE.with_columns(pl.when(pl.int_range(pl.len()) > 2).then("task_harm"))
    for table in (TABLE[3:], empty):
        table.write_csv("harms.csv")
        assert "--keep-incomplete" in command("infer", "harms.csv", status=2).stderr
        said = command("infer", "harms.csv", "--keep-incomplete", "--report", *FLAGS).stderr
        assert "1 of 108 cells" in said
        assert "unrelated to their harm" in said
        cells = rqstats.read_results("rqstats-results").manifest["missing_cells"]
        assert cells == {"task": [{"cluster": "001", "perturbation": "baseline", "alpha": 0.1}]}


def test_a_complete_table_is_unchanged():
    assert_same_tables(kept(TABLE), rqstats.infer(TABLE, **QUICK))


def test_the_statistics_against_plain_ones_on_the_remaining_rows():
    holed = with_holes(TABLE, 0.04)
    results, whole = kept(holed), holed.filter(pl.count("metric_harm").over(CELL) == 6)
    assert not warned(results, "gather")
    rows = whole.filter(protocol="fixed", measure="w1")
    assert 60 < rows.height < 100

    def sse(rows):
        x, y = rows["metric_harm"].to_numpy(), rows["task_harm"].to_numpy()
        return np.sum((y - IsotonicRegression().fit_transform(x, y)) ** 2)

    gain = sse(rows) - sum(map(sse, rows.partition_by("perturbation")))
    pairs = rows.join(rows, on="cluster").filter(
        pl.col("perturbation") < pl.col("perturbation_right")
    )
    signs = [
        (pl.col(harm) - pl.col(f"{harm}_right")).sign() for harm in ("metric_harm", "task_harm")
    ]
    oc = pairs.group_by("cluster").agg(oc=((1 + signs[0] * signs[1]) / 2).mean())["oc"].mean()
    expected = {"ag": gain / rows["task_harm"].var(ddof=0) / rows.height, "oc": oc}
    for statistic, value in expected.items():
        row = pick(results.estimates, protocol="fixed", measure="w1", statistic=statistic)
        assert row["estimate"] == pytest.approx(value)
    effects = whole.filter(measure="w1", perturbation="shift").pivot(
        "protocol", index=CELL, values="task_harm"
    )
    effect = (
        effects.group_by("cluster")
        .agg((pl.col("fixed") - pl.col("adapted")).mean())["fixed"]
        .mean()
    )
    assert pick(results.protocol_effects, perturbation="shift", alpha=None)[
        "estimate"
    ] == pytest.approx(effect)


def test_a_measure_without_any_value_is_only_unavailable():
    results = kept(TABLE.with_columns(pl.when(pl.col("measure") != "w1").then("metric_harm")))
    assert results.manifest["missing_cells"] == {"task": []}
    assert set(results.verdicts.filter(measure="w1")["advice"]) == {"no_conclusion"}


def test_a_cluster_without_a_pair_is_dropped():
    results = kept(TABLE.remove(pl.col("perturbation") != "shift", cluster="001"))
    assert results.manifest["dropped_clusters"] == {"task": ["001"]}
    assert_same_tables(results, rqstats.infer(TABLE.remove(cluster="001"), **QUICK))


def test_holes_that_gather_are_pointed_out():
    holed = TABLE.remove(pl.col("cluster") < "007", perturbation="noise", alpha=0.8)
    assert warned(kept(holed), "gather in perturbation 'noise', alpha 0.8 (6 of 12)")
    with pytest.raises(InputError, match="'noise' in one cluster only"):
        kept(TABLE.remove(pl.col("cluster") > "001", perturbation="noise"))
