"""The figures that `fit` and `predict` print do not flatter the model."""

import re
import warnings
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import LogisticRegression

import rqstats
from rqstats import InputError

from builders import AXIS, fitted, labelled_spectra, matrix, pick, warned, write_study


def test_each_split_is_refitted_with_its_validation_spectra():
    spectra = labelled_spectra().with_columns(fold=pl.int_range(60) % 5)
    results = fitted(spectra=spectra, target="a", fold="fold", model="pls")
    x = matrix(spectra)[:, (AXIS >= 405) & (AXIS <= 633)]
    for split, setting in results.fits["split", "setting"].rows():
        is_test = np.arange(60) % 5 == split
        pls = PLSRegression(int(setting.removeprefix("components=")), scale=False)
        expected = pls.fit(x[~is_test], spectra["a"].filter(~is_test)).predict(x[is_test])
        found = results.test_predictions.filter(split=split)["predicted"]
        np.testing.assert_allclose(found, expected, atol=1e-5)


def test_with_few_samples_a_higher_level_gives_a_wider_interval():
    fits = [fitted(spectra=labelled_spectra(8), options={"level": level}) for level in (0.95, 0.99)]
    tables = [rqstats.load_model(each).predict(labelled_spectra(5, seed=1)) for each in fits]
    narrow, wide = (table["conf_high"] - table["conf_low"] for table in tables)
    assert (wide / narrow).min() > 1.1


def among_blanks(size, seed):
    rng = np.random.default_rng(seed)
    amount = np.where(np.arange(size) % 5 == 0, rng.uniform(0.2, 1, size), 0)
    height = amount * rng.normal(1, 0.1, size)
    x = 1 + height[:, None] * np.exp(-(((AXIS - 500) / 5) ** 2)) + rng.normal(0, 0.005, (size, 120))
    return labelled_spectra(size).with_columns(intensity=pl.Series(x.tolist()), a=amount)


def test_the_positives_among_many_blanks_are_covered():
    new = among_blanks(1500, seed=1).filter(pl.col("a") > 0)
    table = rqstats.load_model(fitted(spectra=among_blanks(250, seed=0), target="a")).predict(new)
    assert new["a"].is_between(table["conf_low"], table["conf_high"]).mean() > 0.87


def test_a_fold_is_judged_by_the_limits_of_the_others():
    """Every fifth sample has a band of its own, which would raise the limits that judge it."""
    spectra = labelled_spectra(100).with_columns(fold=pl.int_range(100) % 5)
    x = matrix(spectra)
    x[::5] += 0.5 * np.exp(-(((AXIS - 575) / 5) ** 2))
    results = fitted(spectra=spectra.with_columns(intensity=pl.Series(x.tolist())), fold="fold")
    assert 0.7 < pick(results.reliability, perturbation=None)["ok"] <= 0.8


def test_each_class_has_its_missed_share():
    spectra = labelled_spectra(300, classes=2, noise=0.05)
    is_hidden = (pl.col("label") == "class 0") & (pl.int_range(300) % 40 < 4)
    spectra = spectra.with_columns(
        label=pl.when(is_hidden).then(pl.lit("class 1")).otherwise("label")
    )
    results = fitted("classification", spectra)
    _, missed = results.manifest["model"]["by_class"]["class 1"]
    assert missed == pytest.approx(16 / 166, abs=0.03)
    assert re.search(rf"(?m)^  class 1 .*\)  +\d+%  +{missed:.0%} ", repr(results))


@pytest.fixture(scope="module")
def with_a_ray_and_a_typing_error():
    spectra = labelled_spectra(150)
    x = matrix(spectra)
    x[3, 15] += 6
    spectra[9, "a"] += 1.5
    return fitted(spectra=spectra.with_columns(intensity=pl.Series(x.tolist())), model="pls")


def test_only_a_fault_of_the_spectrum_is_offered_for_exclusion(with_a_ray_and_a_typing_error):
    results = with_a_ray_and_a_typing_error
    assert {"s0003", "s0009"} <= set(results.suspects["spectrum_id"])
    assert 'exclude = ["s0003"]' in repr(results)
    every, ok = (
        pick(results.performance, method=method, target="a", statistic="rmse")
        for method in (None, "ok")
    )
    assert ok["estimate"] < every["estimate"]


def test_a_gate_without_a_method_judges_the_kept_model_on_all_spectra(command):
    write_study()
    Path("batch.toml").write_text(
        '[[job]]\nname = "m"\nfit = "study.toml"\nexpect = [{ statistic = "rmse", max = 0 }]'
    )
    said = command("batch", "batch.toml", status=1).stdout
    assert said.count("not at most") == 2
    assert "method" not in said


def test_the_models_own_spectra_are_no_validation(regression_fit, command):
    regression_fit.write("model")
    labelled_spectra().write_parquet("own.parquet")
    said = command("predict", "model", "own.parquet", "-o", "own")
    assert "leaves out 60 spectra that the model was fitted on" in said.stderr
    assert rqstats.read_results("own").performance is None
    own = labelled_spectra().head(5).with_columns(pl.col("intensity").cast(pl.List(pl.Float32)))
    new = labelled_spectra(20, seed=1).with_columns(spectrum_id="new " + pl.col("spectrum_id"))
    pl.concat([own, new], how="vertical_relaxed").write_parquet("both.parquet")
    command("predict", "model", "both.parquet", "-o", "both")
    assert rqstats.read_results("both").clusters["spectrum_id"].equals(new["spectrum_id"])


def test_a_test_spectrum_with_a_copy_in_training_is_not_scored():
    spectra = labelled_spectra().with_columns(role=pl.Series(["train", "validation", "test"] * 20))
    x = matrix(spectra)
    x[2] = x[0]
    results = fitted(spectra=spectra.with_columns(intensity=pl.Series(x.tolist())), role="role")
    assert results.clusters.height == 19
    assert warned(results, "the scores leave out 's0002'")


def test_a_constant_spectrum_is_refused_by_name():
    x = matrix(labelled_spectra())
    x[7, 1:] = 5  # its first point lies outside the grid
    with pytest.raises(InputError, match="'s0007' are constant"):
        fitted(spectra=labelled_spectra().with_columns(intensity=pl.Series(x.tolist())))


def test_every_fold_tests_every_level_of_a_design_that_repeats():
    results = fitted(spectra=labelled_spectra(50).with_columns(a=pl.int_range(50) % 5 / 1))
    levels = (
        results.test_predictions.filter(target="a").group_by("split").agg(pl.n_unique("observed"))
    )
    assert levels["observed"].to_list() == [5] * 5


@pytest.mark.parametrize("kind", ["classification", "retrieval"])
def test_integer_classes_above_2_to_the_53_stay_apart(kind):
    spectra = labelled_spectra().with_columns(label=2**53 + pl.int_range(60) % 3)
    table = rqstats.load_model(fitted(kind, spectra)).predict(labelled_spectra(9, seed=1))
    assert table["predicted_class"].to_list() == [str(2**53 + row % 3) for row in range(9)]


def test_an_ignored_setting_and_a_solver_that_stops_are_said():
    model = rqstats.register_model("short")(
        lambda grid, seed: {"one": LogisticRegression(max_iter=1)}
    )
    with warnings.catch_warnings(action="ignore"):
        results = fitted("classification", model=model)
    assert warned(results, "fit ignores the study's `alphas`")
    assert warned(results, "'short' stopped without converging")
