"""The words that are printed, for hopeless studies as well as good ones."""

import re
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import rqstats
from rqstats.inference.evidence import Evidence

from builders import FLAGS, QUICK, ROOT, harm_table, labelled_spectra, pick, write_study
from simulation import Simulated, as_table


@pytest.fixture
def printed(command, unsaved_figures):
    def infer(table, *flags):
        table.write_parquet("harms.parquet")
        done = command("infer", "harms.parquet", "--report", *FLAGS, *flags)
        assert max(map(len, done.stdout.splitlines())) <= 100
        opening = " ".join(done.stdout.partition("\n\n")[0].split())
        first = opening.partition(" - ")[2].partition(" - ")[0]
        page = Path("rqstats-results/report.html").read_text(encoding="utf-8")
        assert first in page.partition("The evidence")[0]
        return opening

    return infer


def simulated(clusters, **biases):
    """A bias of None gives pure noise."""
    rng = np.random.default_rng(0)
    one = Simulated("heavy-tailed", clusters, rng)
    measures = {
        n: rng.random(one.y.shape) if b is None else one.measure(b) for n, b in biases.items()
    }
    return as_table(one.y, measures)


def test_noise_is_not_advised_though_it_wins_the_papers_test(printed):
    words = printed(simulated(240, mse=2.0, noise=None))
    stored = rqstats.read_results("rqstats-results")
    paper = pick(stored.contrasts, statistic="ag")
    assert paper["estimate"] > 0.05 > paper["p_holm"]
    assert (stored.verdicts["advice"].item(), "noise" in words) == ("not_tracking", False)


def test_a_reference_that_does_not_track_is_never_kept(printed):
    words = printed(simulated(30, mse=None, other=None))
    assert "No measure is shown to track the task: mse does not track the task" in words
    assert "Keep" not in words
    assert "Use good. mse does not track" in repr(
        rqstats.infer(simulated(30, mse=None, good=0), **QUICK)
    )


@pytest.mark.parametrize(
    ("clusters", "flips", "why"),
    [(5, 2000, "5 clusters are too few"), (30, 20, "the flips are too few")],
)
def test_too_few_for_any_test_is_no_conclusion(printed, clusters, flips, why):
    words = printed(simulated(clusters, mse=0.5, good=0), "--flips", flips)
    assert f"No conclusion: {why}" in words
    assert "Keep" not in words


def test_a_model_at_chance_is_no_conclusion(command):
    write_study()
    labelled_spectra().with_columns(pl.col("a", "b").reverse()).write_parquet("spectra.parquet")
    words = command("run", "study.toml", *FLAGS).stdout
    assert "No conclusion: the model is not shown to beat guessing" in words
    assert "Keep" not in words
    assert set(rqstats.read_results("rqstats-results").verdicts["advice"]) == {"no_conclusion"}


def test_task_harm_of_the_wrong_sign_is_named(printed):
    with pytest.warns(rqstats.RqstatsWarning, match="task_harm mostly falls.*loss of accuracy"):
        rqstats.infer(harm_table().with_columns(-pl.col("task_harm")), **QUICK)
    words = printed(harm_table().with_columns(-pl.col("task_harm")))
    assert "Check the table first: task_harm mostly falls" in words
    assert "Keep" not in words


def test_a_good_reference_is_kept():
    assert "Keep mse. mse tracks the task" in repr(
        rqstats.infer(simulated(30, mse=0, poor=2), **QUICK)
    )


def test_the_best_set_holds_no_measure_that_the_tests_call_worse(example, sugar):
    for results in (example, sugar):
        worse = results.contrasts.filter(pl.col("p_holm") < 0.05, pl.col("estimate") < 0)
        rows = worse.join(results.estimates, on=results.estimates.columns[:6])
        assert set(rows["in_best_set"].drop_nulls()) == {False}


@pytest.mark.parametrize("folder", ["format-1/example", "format-2/run", "format-2/compare"])
@pytest.mark.usefixtures("unsaved_figures")
def test_an_earlier_format_gets_no_advice_but_to_run_it_again(command, folder):
    shutil.copytree(ROOT / "tests/fixtures" / folder, "old")
    command("report", "old")
    page = re.sub('src="[^"]*"', "", Path("old/report.html").read_text(encoding="utf-8"))
    for words in (repr(rqstats.read_results("old")), page):
        assert "Run it again" in words
        assert not re.search("Use |Keep |<td>better<", words)


@pytest.mark.parametrize(
    ("oc", "r2", "corrected", "advice"),
    [
        (1, 0.1, -1, "mixed"),
        (1, -0.1, 0.1, "better"),
        (-0.1, 1, 0.1, "better"),
        (0.1, 0.1, 1, "better"),
        (0.1, -0.1, 1, "unresolved"),
        (0.1, 0.1, -1, "worse"),
        (0.1, 0.1, 0.1, "unresolved"),
        (0.009, 0.019, 0.019, "unresolved"),
        (0.01, 0.019, -0.019, "better"),
    ],
)
def test_the_rules_ignore_the_papers_ag(oc, r2, corrected, advice):
    """A contrast of size 0.1 is not significant, and the others are."""
    sizes = {"oc": oc, "r2_holdout": r2, "ag_corrected": corrected, "ag": 1}
    contrasts = {
        ("w1", name): {"estimate": size, "p_holm": abs(size) == 0.1, "holm_size": 2}
        for name, size in sizes.items()
    }
    estimates = {
        (m, name): {"estimate": 0.7, "conf_low": 0.6} for m in ("mse", "w1") for name in sizes
    }
    assert Evidence((), estimates, contrasts, 30, 2000, False).advice("w1") == advice
