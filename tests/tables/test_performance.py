"""Performance, tolerances, and the study's keys that are in the user's units."""

import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline

import rqstats
from rqstats import InputError
from rqstats.core.console import Reporter
from rqstats.io.settings import read_toml
from rqstats.study.prepare import prepare

from builders import (
    QUICK,
    assert_same_tables,
    changed,
    labelled_spectra,
    methods_paragraph,
    pick,
    study,
    warned,
)

SMALL = {"perturbations": ["independent_noise", "shift"], "measures": ["mse", "w1"]}
CONDITION = ["task", "protocol", "perturbation", "alpha"]


def run(kind="regression", spectra=None, top=None, **task):
    return rqstats.run(study(kind, spectra, SMALL | (top or {}), **task), **QUICK)


def by_scikit_learn(rows, statistic, target):
    if statistic in ("rmse", "bias", "r2"):
        own = rows.filter(target=target)
        y, found = own["observed"].to_numpy(), own["predicted"].to_numpy()
        functions = {"rmse": metrics.root_mean_squared_error, "r2": metrics.r2_score}
        return functions[statistic](y, found) if statistic in functions else np.mean(found - y)
    y, found = rows["observed_class"].to_numpy(), rows["predicted_class"].to_numpy()
    if target is not None:
        return metrics.recall_score(y == target, found == target, pos_label=statistic[1] == "e")
    return getattr(metrics, f"{statistic}_score")(y, found)


def assert_like_scikit_learn(results):
    parts = results.test_predictions.partition_by(CONDITION, as_dict=True)
    rows = results.performance.filter(pl.col("statistic") != "cluster_accuracy")
    assert rows.n_unique(CONDITION) == len(parts)
    for row in rows.to_dicts():
        own = parts[tuple(row[name] for name in CONDITION)]
        expected = by_scikit_learn(own, row["statistic"], row["target"])
        assert row["estimate"] == pytest.approx(expected, abs=1e-10), row


@pytest.mark.filterwarnings("ignore:y_pred contains")
@pytest.mark.parametrize("kind", ["regression", "classification", "retrieval"])
def test_performance_against_scikit_learn(kind):
    assert_like_scikit_learn(run(kind, labelled_spectra(noise=0.3)))


@pytest.mark.filterwarnings("ignore:y_pred contains")
@pytest.mark.parametrize("name", ["sugar", "cells_sers", "rruff"])
def test_performance_against_scikit_learn_on_measured_spectra(shared, name):
    task, *_ = read_toml(shared / f"data/{name}/study.toml")["task"]
    task |= {"spectra": shared / f"data/{name}/spectra.parquet", "protocols": ["fixed"]}
    task |= {"model": "lda"} if task["kind"] == "classification" else {}
    top = SMALL | {"measures": ["mse"], "alphas": [0.2]}
    assert_like_scikit_learn(rqstats.run(top | {"task": [task]}, **QUICK))


def test_intervals_and_votes_against_their_definitions():
    results = run("classification", labelled_spectra(noise=0.4), model="lda")
    rows = results.test_predictions.filter(alpha=0).join(results.clusters, on="spectrum_id")
    clusters = rows.sort("cluster").partition_by("cluster")
    hits = np.array([(one["observed_class"] == one["predicted_class"]).sum() for one in clusters])
    p = (hits.sum() + 1) / 62  # thirty patients of two spectra
    v = (((hits - 2 * p) ** 2).sum() + 2 * (p**2 + (1 - p) ** 2)) / 62**2
    size = p * (1 - p) / v - 1
    row = pick(results.performance, alpha=0, statistic="accuracy")
    expected = stats.beta(p * size, (1 - p) * size).interval(0.95)
    assert [row["conf_low"], row["conf_high"]] == pytest.approx(expected)
    # Each patient has two spectra, so one wrong is a tie.
    right = np.mean([(one["observed_class"] == one["predicted_class"]).all() for one in clusters])
    assert 0 < right < row["estimate"]
    assert pick(results.performance, alpha=0, statistic="cluster_accuracy")["estimate"] == right


def test_tolerances_and_limits_against_interpolation():
    strengths = {"shift": [0.1, 1, 4], "independent_noise": [0.001, 0.002]}
    results = run(top={"strengths": strengths}, target="a", protocols=["fixed"])
    rmse = results.performance.filter(statistic="rmse")
    curve = rmse.filter(pl.col("perturbation").fill_null("shift") == "shift")
    assert curve["strength"].to_list() == [0, 0.1, 1, 4]
    expected = np.interp(1.1 * curve["estimate"][0], curve["estimate"], curve["strength"])
    row = pick(results.tolerances, perturbation="shift", measure=None)
    assert (row["estimate"], row["unit"], row["status"]) == (pytest.approx(expected), "cm-1", "ok")
    assert row["conf_low"] < row["estimate"] < (row["conf_high"] or np.inf)
    limits = {m: pick(results.tolerances, perturbation="shift", measure=m) for m in ("mse", "w1")}
    assert [one["estimate"] for one in limits.values()] == pytest.approx([0, expected])
    harmless = pick(results.tolerances, perturbation="independent_noise", measure=None)
    assert (harmless["estimate"], harmless["status"]) == (None, "above_range")
    words = repr(results)
    assert words.index(f"the RMSE is {curve['estimate'][0]:.3g}") < words.index("against mse")
    assert f"RMSE rises by 10% of its clean value at: shift {expected:.3g} cm-1" in words
    assert "Blind to damage that harms the task: mse to shift" in words
    assert "strongest tried: independent_noise 0.002 % of RMS" in words


def test_a_tolerance_before_the_first_alpha_is_searched_for():
    def tolerance(*alphas):
        results = run(top={"alphas": alphas}, protocols=["fixed"])
        assert set(results.performance["alpha"]) == {0, *alphas}
        return pick(results.tolerances, perturbation="independent_noise", measure=None)

    truth = tolerance(*np.arange(1, 30) / 1000)["estimate"]
    found = tolerance(0.5, 1)
    assert (found["status"], found["estimate"]) == ("ok", pytest.approx(truth, rel=0.2))
    far = tolerance(32, 40)
    assert (far["status"], far["estimate"], far["conf_high"]) == ("below_range", None, 50)


def test_a_perfect_score_has_a_wide_interval():
    row = pick(run("classification").performance, alpha=0, statistic="accuracy")
    assert (row["estimate"], row["conf_high"]) == (1, 1)
    assert 0.88 < row["conf_low"] < 0.95


def test_suspects_are_named_but_not_offered_for_exclusion():
    spectra = changed("b", 40.0)
    results = run(spectra=spectra, settings=[3])
    squares = results.test_predictions.filter(alpha=0, target="b").select(
        "spectrum_id", square=(pl.col("predicted") - pl.col("observed")) ** 2
    )
    row = results.suspects.row(0, named=True)
    assert (row["spectrum_id"], row["target"], row["observed"]) == ("s0007", "b", 40)
    total = (
        results.test_predictions.filter(alpha=0)
        .select(
            (
                (
                    (pl.col("predicted") - pl.col("observed"))
                    / (pl.max("observed") - pl.min("observed")).over("target")
                )
                ** 2
            ).sum()
        )
        .item()
    )
    own = pick(squares, spectrum_id="s0007")["square"] / np.ptp(spectra["b"].to_numpy()) ** 2
    assert row["share"] == pytest.approx(own / total)
    assert "Do not use" not in repr(run(spectra=changed("b", 7.0), target="b"))
    assert "first in 's0007'" in repr(results)
    assert "exclude" not in repr(results)
    assert rqstats.plot.predictions(results).axes[1].lines[0].get_xdata()[0] == 40
    assert "Suspects" not in repr(run(spectra=spectra, exclude="s0007"))


def test_a_model_at_chance_is_given_no_tolerance():
    shuffled = labelled_spectra().with_columns(pl.col("a", "b").shuffle(1))
    results = run(spectra=shuffled)
    assert set(results.tolerances["status"]) == {"unavailable"}
    words = repr(results)
    assert "cannot be told from chance" in words
    assert "what it tolerates" not in words


def test_a_crop_is_the_same_as_cut_spectra_on_either_axis():
    whole, lists = labelled_spectra(), pl.col("wavenumber", "intensity").list
    cut = run(spectra=whole.with_columns(lists.slice(10, 101)))
    for spectra in (whole, whole.with_columns(lists.reverse())):
        results = run(spectra=spectra, crop=[419, 620])
        assert_same_tables(results, cut, ["observations", "performance"])
    assert "cropped to 419 to 620" in methods_paragraph(results)


@pytest.mark.parametrize("model", [None, "lda", "plsda", "svm"])
def test_classifiers_that_ignore_the_unit(model):
    spectra = labelled_spectra(noise=0.3)
    scaled = spectra.with_columns(pl.col("intensity") / 1000)
    first, second = (run("classification", one, model=model) for one in (spectra, scaled))
    assert_same_tables(first, second, ["test_predictions"])
    assert 0.5 < pick(first.performance, alpha=0, statistic="accuracy")["estimate"] < 1


def test_lda_against_scikit_learn():
    given = study("classification", labelled_spectra(120, noise=0.4), SMALL, model="lda")
    [task] = prepare(given, Reporter(True)).tasks
    x = np.array([np.interp(task.grid, one.wavenumber, one.intensity) for one in task.spectra])
    x, y = x.astype("f4").astype("f8"), task.targets.values
    train, validation, test = (task.rows(0, role) for role in range(3))
    fits = [
        make_pipeline(PCA(k, svd_solver="full"), LinearDiscriminantAnalysis()).fit(
            x[train], y[train]
        )
        for k in (5, 10, 20, 40)
    ]
    expected = max(fits, key=lambda one: one.score(x[validation], y[validation])).predict(x[test])
    found = rqstats.run(given, **QUICK).test_predictions.filter(alpha=0, split=0)
    assert found["predicted_class"].to_list() == [f"class {one}" for one in expected]


def test_a_solver_that_stops_short_is_mentioned_once(shared):
    task, *_ = read_toml(shared / "data/cells_sers/study.toml")["task"]
    task |= {"spectra": shared / "data/cells_sers/spectra.parquet", "protocols": ["fixed"]}
    top = SMALL | {"measures": ["mse"], "alphas": [0.2]}
    results = rqstats.run(top | {"task": [task | {"model": "logistic", "settings": [1]}]}, **QUICK)
    assert sum("without converging" in one for one in results.manifest["warnings"]) == 1
    assert not warned(run("classification"), "converging")


def test_new_built_ins_are_opt_in_and_yield_to_a_users_name():
    default = prepare(study(), Reporter(True))
    assert (len(default.measures), len(default.damages)) == (13, 10)
    mine = rqstats.register_measure("band_f1", better="lower")(lambda clean, other: 0.0)
    gain = rqstats.register_perturbation("gain", moves_axis=False, factor=2, unit="dB")(
        lambda one, alpha, rng: (one.wavenumber, one.intensity * 10**alpha)
    )
    own = prepare(study(top={"strengths": {"gain": [3]}}), Reporter(True))
    assert (own.measures[-1], own.damages[-1].perturbation) == (mine, gain)
    assert (own.damages[-1].alpha, own.damages[-1].strength) == (1.5, 3)


@pytest.mark.parametrize(
    ("top", "task", "words"),
    [
        ({}, {"crop": [2000, 3000]}, "2000 to 3000 cm-1.*400 to 638"),
        ({}, {"crop": [600, 400]}, "lower first"),
        ({"strengths": {"gain": [5]}}, {}, "'gain', which is not among.*List it"),
        ({"strengths": {"shfit": [5]}}, {}, "Did you mean 'shift'"),
        ({"strengths": {"shift": [-1]}}, {}, "strengths shift.*greater than 0"),
        ({"perturbations": ["shift", "baseline+tlit"]}, {}, "Did you mean 'tilt'"),
        ({"measures": ["mse", "band_fl"]}, {}, "Did you mean 'band_f1'"),
        ({}, {"model": "ldaa"}, "Did you mean 'lda'"),
        ({}, {"model": "lda"}, "for classification"),
    ],
)
def test_bad_keys(top, task, words):
    with pytest.raises(InputError, match=words):
        run(top=top, **task)


@pytest.mark.parametrize("share", [0, -0.1, 10, float("nan"), "0.1"])
def test_a_tolerance_that_is_no_share(share):
    with pytest.raises(InputError, match="tolerance must be a share"):
        rqstats.run("absent.toml", tolerance=share)
