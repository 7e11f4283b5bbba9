import re

import numpy as np
import polars as pl
import pytest
from scipy.fft import dct
from scipy.optimize import nnls

import rqstats
from rqstats import InputError, RqstatsWarning
from rqstats.stats.tuning import held_out

from builders import AXIS, QUICK, ROOT, labelled_spectra, pick, study, warned

SMALL = {"perturbations": ["baseline", "independent_noise", "shift"], "measures": ["mse"]}
KIND = np.repeat([0, 1, 2], 4)


def tune(given=None, **options):
    return rqstats.run(given or study(top=SMALL), tune=True, **QUICK, **options)


@pytest.fixture(scope="module")
def tuned():
    return tune(controls=True)


def plain_weights(a, b):
    size = np.abs(b) + 0.1 * np.abs(b).mean()
    return nnls(a / a.max(axis=0) / size[:, None], b / size)[0] / a.max(axis=0)


def test_against_the_definition():
    # Three perturbations need not settle seven weights; with this model they do.
    tuned = tune(study(top=SMALL, model="pls_scaled"))
    rqstats.perturb(study(top=SMALL), "tables")
    files = pl.read_parquet("tables/conditions.parquet")["file"]
    clean, *damaged = (pl.read_parquet(f"tables/{one}")[:, 1:].to_numpy() for one in files)
    squares = np.stack([dct(one - clean, norm="ortho") ** 2 for one in damaged], axis=1)
    bands = np.split(squares, [2, 4, 8, 16, 32, 64], axis=2)
    energies = np.stack([one.sum(axis=2) for one in bands], 2) / (clean**2).sum(1)[:, None, None]
    rows = tuned.observations.filter(protocol="fixed")
    x, y = (
        rows.filter(measure="tuned", grid="native")[n].to_numpy().reshape(60, 6)
        for n in ("metric_harm", "task_harm")
    )
    others = np.arange(60) % 5 != 2
    a, b = energies[others].mean(axis=0), y[others].mean(axis=0)
    np.testing.assert_allclose(x[2::5], energies[2::5] @ plain_weights(a, b), rtol=1e-4)
    whole = plain_weights(energies.mean(axis=0), y.mean(axis=0))
    measure = rqstats.tuned_measure(tuned, protocol="fixed")
    assert measure(clean[0], damaged[2][0]) == pytest.approx(energies[0, 2] @ whole, 1e-4)


def test_neither_measure_has_seen_what_it_is_judged_on():
    rng = np.random.default_rng(0)
    energies = rng.random((12, 12, 4))
    y = energies @ [1, 0, 3, 2] + rng.normal(0, 0.1, (12, 12))
    tuned, unseen = held_out(energies, y, KIND)
    seen = np.ix_(np.arange(12) % 5 != 2, KIND != 1)
    weights = plain_weights(energies[seen].mean(axis=0), y[seen].mean(axis=0))
    np.testing.assert_allclose(unseen[7, 4:8], energies[7, 4:8] @ weights)
    own, own_unseen = held_out(energies, y + 9 * (np.arange(12) == 7)[:, None], KIND)
    assert np.array_equal(own[7], tuned[7])
    assert np.array_equal(own_unseen[7], unseen[7])
    assert (own[8] != tuned[8]).all()
    other = held_out(energies, y * np.where(KIND == 1, 5, 1), KIND)[1]
    assert np.array_equal(other[:, KIND == 1], unseen[:, KIND == 1])
    assert (other[:, KIND != 1] != unseen[:, KIND != 1]).all()
    np.testing.assert_allclose(held_out(energies, y * 1e-20, KIND)[0], tuned * 1e-20, rtol=1e-9)


def test_the_check_is_no_measure_and_the_rest_is_unchanged(tuned):
    assert set(tuned.verdicts.filter(measure="tuned_unseen")["advice"]) == {"check"}
    assert set(tuned.estimates.filter(measure="tuned_unseen")["in_best_set"]) == {None}
    plain = rqstats.run(study(top=SMALL), controls=True, **QUICK)
    assert plain.observations.equals(tuned.observations.filter(measure="mse"))
    assert plain.tuned_weights is None
    words = repr(tuned)
    assert "cm-1 wide harm this task most" in words
    assert "holds for the listed damage only" in words
    assert "not tuned on, and it misses small errors that lie along the signal" in words


@pytest.mark.filterwarnings("default::rqstats.RqstatsWarning")
def test_other_studies_list_it_by_its_folder(tuned):
    tuned.write("earlier")
    with pytest.warns(RqstatsWarning, match='protocol "fixed"'):
        measure = rqstats.tuned_measure("earlier")
    entry = {"name": "mine", "tuned": "earlier", "protocol": "fixed"}
    top = SMALL | {"measures": ["mse", entry], "method": [{"name": "m", "steps": "gaussian"}]}
    results = rqstats.run(study(top=top), keep_perturbed=True, **QUICK)
    key = {"spectrum_id": "s0000", "perturbation": "shift", "alpha": 0.5}
    moved = pick(results.perturbed, **key)
    clean = AXIS[::-1], labelled_spectra()["intensity"][0][::-1]
    expected = measure(clean, (moved["wavenumber"], moved["intensity"]))
    assert pick(results.metrics, measure="mine", **key)["value"] == expected > 0
    twins = study(top=top, clean=labelled_spectra(noise=0))
    assert pick(rqstats.compare(twins, **QUICK).choices, chooser="mine")["picks"]
    with pytest.raises(InputError, match=r"'mine'.*tuned on 402 to 638 cm-1.* 502 to 638"):
        rqstats.run(study(top=top, crop=[500, 700]), **QUICK)
    with pytest.raises(InputError, match="covers only 420 to 638"):
        measure(clean, (AXIS[10:], AXIS[10:]))


def test_what_cannot_be_tuned_is_said(tuned):
    with pytest.raises(InputError, match=r"5 folds.*only 3"):
        tune(study("retrieval", top=SMALL))
    with pytest.raises(InputError, match="another name"):
        tune(study(top={"measures": ["mse", rqstats.tuned_measure(tuned, protocol="fixed")]}))
    harmless = tune(study("classification", top=SMALL | {"alphas": [1e-6]}))
    assert warned(harmless, "no damage harms the task")
    assert "None could be tuned" in repr(harmless)
    with pytest.raises(InputError, match="No damage harmed"):
        rqstats.tuned_measure(harmless)
    rqstats.infer(tuned.observations, **QUICK).write("plain")
    with pytest.raises(InputError, match=r"plain: there are no tuned weights.*--tune"):
        rqstats.tuned_measure("plain")
    with pytest.raises(InputError, match="Did you mean 'demo'"):
        rqstats.tuned_measure(tuned, task="dem")


def test_a_denoiser_trained_with_the_manuals_loss(example):
    """A filter of 31 taps, fitted by weighted least squares and tried on other molecules."""
    example.write("out")
    *_, recipe = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/results.md").read_text())
    exec(recipe, names := {})
    spectra = pl.read_parquet(ROOT / "data_example/spectra.parquet").sort("molecule")
    x = np.array(
        [np.interp(names["grid"], *row) for row in spectra["wavenumber", "intensity"].rows()]
    )
    x /= np.linalg.norm(x, axis=1, keepdims=True)
    noisy = x + np.random.default_rng(0).normal(0, 0.5 / np.sqrt(x.shape[1]), x.shape)
    taps = np.stack([np.roll(noisy, lag, axis=1) for lag in range(-15, 16)], axis=2)

    def error(weights):
        inputs, wanted = (
            np.sqrt(weights)[:, None] * dct(one[:50], axis=1, norm="ortho")
            for one in (taps, x[..., None])
        )
        learned = np.linalg.lstsq(inputs.reshape(-1, 31), wanted.ravel())[0]
        return np.sqrt(np.mean((taps[50:] @ learned - x[50:]) ** 2))

    plain = error(np.ones(x.shape[1]))
    assert 0.99 < error(names["weights"]) / plain < 1.01
    assert error(names["tuned"]) > 20 * plain
