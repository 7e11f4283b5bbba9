"""`ok` means ok: models are tried on what they were never meant for."""

import numpy as np
import polars as pl
import pytest

import rqstats

import trust
from builders import AXIS, fitted, labelled_spectra, matrix, pick

CENTRES = {"a": (430, 520), "b": (460, 580), "c": (490, 610), "other": (445, 550), "blank": ()}


def substance(name, size, seed, noise=0.02):
    rng = np.random.default_rng([seed, *name.encode()])
    bands = sum((np.exp(-(((AXIS - centre) / 5) ** 2)) for centre in CENTRES[name]), 0 * AXIS)
    return 1 + rng.uniform(0.7, 1.3, (size, 1)) * bands + rng.normal(0, noise, (size, len(AXIS)))


def three_substances(kind, **noise):
    x = np.stack([substance(name, 30, 0, **noise) for name in "abc"], axis=1).reshape(90, -1)
    return fitted(kind, labelled_spectra(90).with_columns(intensity=pl.Series(x.tolist())))


def share_ok(model, x):
    return (model.predict(x, wavenumber=AXIS)["status"] == "ok").mean()


@pytest.mark.parametrize("kind", ["classification", "retrieval"])
def test_blanks_other_substances_and_mixtures_are_not_ok(kind):
    results = three_substances(kind)
    model = rqstats.load_model(results)
    assert share_ok(model, np.vstack([substance(name, 60, 1) for name in "abc"])) > 0.85
    mixtures = (substance("a", 100, 1) + substance("b", 100, 1)) / 2
    for x in (substance("blank", 100, 1), substance("other", 100, 1), mixtures):
        assert share_ok(model, x) <= 0.05
    assert results.unknowns["class"].null_count() == (kind == "retrieval")
    assert "left out of the fit, 0% of its spectra were `ok`" in repr(results)
    assert "blanks" not in repr(results)


def test_fit_says_how_often_a_look_alike_and_a_blank_pass():
    x = np.stack([substance(name, 30, seed) for seed, name in enumerate(["a", "a", "blank"])], 1)
    x[:, 1] += 0.04 * np.exp(-(((AXIS - 600) / 30) ** 2))
    spectra = labelled_spectra(90).with_columns(intensity=pl.Series(x.reshape(90, -1).tolist()))
    results = fitted("classification", spectra)
    assert pick(results.unknowns, **{"class": "class 2"})["ok"] == 0
    assert pick(results.unknowns, **{"class": "class 0"})["ok"] > 0.2
    assert "looks like a known class cannot be refused" in repr(results)
    assert "Of imitated blanks" in repr(results)


def test_a_strange_band_is_refused_and_placed(regression_fit):
    x = matrix(labelled_spectra(100, seed=1)) + 0.4 * np.exp(-(((AXIS - 575) / 5) ** 2))
    table = rqstats.load_model(regression_fit).predict(x, wavenumber=AXIS)
    assert (table["status"] == "unfamiliar").mean() > 0.95
    assert table["foreign"].median() > 2
    assert table["reason"].str.contains(r"never saw, near 57\d cm-1").mean() > 0.9


@pytest.mark.parametrize("dark", [0, 1])
def test_a_loss_of_laser_power_is_a_weaker_signal(regression_fit, dark):
    x = (matrix(labelled_spectra(50, seed=1)) - dark) * 0.3 + dark
    reasons = rqstats.load_model(regression_fit).predict(x, wavenumber=AXIS)["reason"].drop_nulls()
    assert reasons.len() > 50
    assert reasons.str.contains("a weaker signal").mean() > 0.8


def test_spectra_without_noise_have_limits_above_zero():
    model = rqstats.load_model(fitted(spectra=labelled_spectra(noise=0)))
    table = model.predict(labelled_spectra(seed=1, noise=0))
    assert table["foreign"].is_finite().all()
    assert (table["status"] == "ok").mean() > 0.8


def test_sugar_with_maltose_is_foreign_to_a_model_without(shared):
    found = trust.sugar_without_maltose(spectra_a_well=4)
    assert found["foreign"].ok <= 0.05
    assert found["clean"].ok >= 0.9


def test_a_library_of_thirty_minerals_refuses_others(shared):
    found = trust.library_of(30, seed=0)
    assert found["foreign"].ok <= 0.12
    assert found["clean"].ok >= 0.25
