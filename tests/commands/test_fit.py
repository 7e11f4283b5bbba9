"""`fit`: the model that it keeps, and what it says of that."""

import tomllib

import numpy as np
import polars as pl
import pytest
from sklearn.cross_decomposition import PLSRegression

import rqstats
from rqstats import InputError
from rqstats.models.registry import MODELS

from builders import AXIS, QUICK, assert_same_tables, fitted, labelled_spectra, matrix, pick, study

NEW = labelled_spectra(400, seed=1)
GRID = {"start": 410, "stop": 630, "step": 2}


def test_the_final_model_is_pls_on_all_spectra():
    regression_fit = fitted(model="pls")
    train, inner = labelled_spectra(), (AXIS >= 405) & (AXIS <= 633)
    settings = regression_fit.fits["setting"].to_list()
    components = int(max(settings, key=settings.count).removeprefix("components="))
    y = train["a", "b"].to_numpy()
    pls = PLSRegression(components, scale=False).fit(matrix(train)[:, inner], y / y.std(axis=0))
    expected = pls.predict(matrix(NEW)[:, inner]) * y.std(axis=0)
    found = rqstats.load_model(regression_fit).predict(NEW)["predicted"]
    np.testing.assert_allclose(found, expected.ravel(), atol=1e-5)
    intercept, *slopes = regression_fit.coefficients.filter(target="b")["coefficient"]
    np.testing.assert_allclose(matrix(NEW)[:, inner] @ slopes + intercept, found[1::2], atol=1e-5)


@pytest.mark.parametrize("level", [0.6, 0.95])
def test_intervals_cover_new_samples(level):
    model = rqstats.load_model(fitted(spectra=labelled_spectra(200), options={"level": level}))
    for noise in (0.03, 0.1):
        new = labelled_spectra(400, seed=1, noise=noise)
        table, observed = model.predict(new), pl.Series(new["a", "b"].to_numpy().ravel())
        covered = observed.is_between(table["conf_low"], table["conf_high"]).mean()
        assert level - 0.05 < covered < level + 0.12
        assert ((table["status"] == "ok").mean() > 0.9) == (noise == 0.03)


def test_confidence_is_the_chance_of_being_right():
    noisy = {"noise": 0.5}
    results = fitted("classification", labelled_spectra(300, **noisy))
    new = labelled_spectra(900, seed=1, **noisy)
    table = rqstats.load_model(results).predict(new)
    right = table["predicted_class"] == new["label"]
    assert 0.6 < right.mean() < 0.95
    assert table["confidence"].mean() == pytest.approx(right.mean(), abs=0.07)
    assert right.filter(table["status"] == "ok").mean() > max(0.88, right.mean())


def test_the_pasted_line_gives_compares_model():
    method = {"method": [{"name": "mine", "steps": ["savgol", {"step": "pca", "components": 6}]}]}
    compared = rqstats.compare(study(top=method, task_grid=GRID), **QUICK)
    pasted = tomllib.loads("preprocess = " + pick(compared.rankings, method="mine")["steps"])
    top = {"measures": ["mse"], "perturbations": ["gain", "tilt"], "protocols": ["fixed"]}
    again = rqstats.run(study(top=top, task_grid=GRID, **pasted), **QUICK)
    np.testing.assert_allclose(
        again.test_predictions.filter(alpha=0)["predicted"],
        compared.test_predictions.filter(method="mine")["predicted"],
        atol=1e-10,
    )
    assert (
        fitted(task_grid=GRID, model="pls", **pasted).fits["setting"].equals(again.fits["setting"])
    )


@pytest.mark.parametrize("name", MODELS.optional)
def test_every_model_is_kept_whole(name, tmp_path):
    results = fitted(MODELS.get(name).kinds[0], model=name, preprocess=["despike", "pca", "snv"])
    results.write(tmp_path / "first")
    rqstats.read_results(tmp_path / "first").write(tmp_path / "second")
    table = rqstats.load_model(tmp_path / "second").predict(NEW)
    assert table.equals(rqstats.load_model(results).predict(NEW))
    if table["confidence"].count():
        assert (table["predicted_class"] == NEW["label"]).mean() > 0.9
    else:
        assert np.corrcoef(table["predicted"][::2], NEW["a"])[0, 1] > 0.8


def test_neither_row_order_nor_workers_matter(regression_fit):
    again = fitted(spectra=labelled_spectra().reverse(), options={"jobs": 2})
    tables = ("observations", "performance", "reliability", "coefficients", "learning_curve")
    assert_same_tables(regression_fit, again, tables)
    assert again._model_files == regression_fit._model_files


def test_the_learned_measure_tracks_harm_better_than_q(regression_fit):
    results = rqstats.infer(regression_fit.observations, reference="q_residual", **QUICK)
    means = regression_fit.observations.unique(["measure", "perturbation", "alpha"])
    assert means.height == 3 * 11 * 5
    gaps = dict(results.estimates.filter(statistic="ag")["measure", "estimate"].rows())
    assert gaps["expected_error"] < gaps["q_residual"]


def test_damage_that_looks_like_a_sample_is_named_as_blind():
    @rqstats.register_perturbation("more_a", moves_axis=False)
    def more_a(spectrum, alpha, rng):
        band = np.exp(-(((spectrum.wavenumber - 430) / 5) ** 2))
        return spectrum.wavenumber, spectrum.intensity + alpha * band

    results = fitted(top={"perturbations": [more_a]})
    assert pick(results.reliability, perturbation=None)["ok"] > 0.9
    assert pick(results.reliability, perturbation="more_a", alpha=0.2)["missed"] > 0.1
    assert "It cannot see more_a of 0.2" in repr(results)
    assert "wider than the RMSE needs" in repr(results)


def test_a_hopeless_model_trusts_nothing():
    spectra = labelled_spectra().with_columns(pl.col("a", "b").shuffle(0))
    results = fitted(spectra=spectra)
    assert "Do not use this model" in repr(results)
    assert "blind spot" not in repr(results)
    table = rqstats.load_model(results).predict(NEW)
    assert set(table["status"]) <= {"uncertain", "unfamiliar"}


def test_a_mistaken_label_is_a_suspect():
    spectra = labelled_spectra(150, noise=0.01)
    spectra[7, "label"] = "class 0"
    assert fitted("classification", spectra).suspects["spectrum_id", "predicted_class"].rows() == [
        ("s0007", "class 1")
    ]


def test_the_learning_curve_and_repeatability():
    samples = labelled_spectra(50, noise=0)
    rng = np.random.default_rng(0)
    twice = pl.concat([samples, samples]).with_columns(
        sample="spectrum_id",
        spectrum_id=pl.int_range(100).cast(str),
        intensity=pl.Series(
            (np.tile(matrix(samples), (2, 1)) + rng.normal(0, 0.2, (100, 120))).tolist()
        ),
    )
    results = fitted(spectra=twice, cluster="sample")
    assert results.learning_curve["groups"].to_list() == [10, 20, 40]
    assert "More samples would help" in repr(results)
    rows = results.test_predictions.filter(target="a").join(results.clusters, "spectrum_id")
    pooled = rows.group_by("cluster").agg(pl.col("predicted").var())["predicted"].mean() ** 0.5
    assert results.manifest["model"]["repeatability"][0] == pytest.approx(pooled)


def test_identical_splits_count_once():
    roles = pl.Series(["train", "train", "validation", "test"] * 15)
    assert fitted(spectra=labelled_spectra().with_columns(role=roles), role="role").fits.height == 1


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"predictions": "x.csv"}, "model that is not here"),
        ({"kind": "classification", "role": "label", "shots": 2}, "few-shot"),
        ({"options": {"level": 95}}, "level must be a share"),
        ({"options": {"to": "b"}}, "--to and --remedy together"),
        ({"options": {"task": "other"}}, "name a task with --task"),
        ({"preprocess": [lambda x, wavenumber: x]}, "cannot be stored.*register_step"),
    ],
)
def test_refusals(keys, message):
    with pytest.raises(InputError, match=message):
        fitted(**keys)
