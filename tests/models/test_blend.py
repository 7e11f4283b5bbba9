"""The blend against a plain implementation, and as a scikit-learn estimator."""

import numpy as np
import polars as pl
import pytest
from scipy.ndimage import gaussian_filter1d, minimum_filter1d, uniform_filter1d
from scipy.spatial.distance import cdist
from sklearn import config_context
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import rqstats
from rqstats.models.blend import choosing
from rqstats.models.blend.ridge import PENALTIES, Ridge

import blend as benchmark
from builders import AXIS, fitted, labelled_spectra, matrix, pick

WIDE = np.arange(200.0, 2400, 20)  # of which the fingerprint region is a part


def plain_views(z, axis):
    def gauss(x, sigma, order):
        return gaussian_filter1d(x, sigma, order=order, mode="nearest")

    def snv(x):
        return (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True)

    def eight(x):
        w = max(5, x.shape[1] // 20) // 2 * 2 + 1
        lowest = minimum_filter1d(gauss(x, 1.5, 0), w, mode="nearest")
        bands = gauss(x, 1, 0) - uniform_filter1d(lowest, w, mode="nearest")
        slope = gauss(x, 10, 1)
        views = [x, slope, snv(bands), snv(slope), gauss(x, 2, 0), gauss(x, 8, 2)]
        return [*views, snv(np.sqrt(bands.clip(0))), snv(gauss(x, 3, 1))]

    inside = (axis >= 400) & (axis <= 1800)
    return eight(z) if inside.mean() >= 0.8 else eight(z[:, inside]) + eight(z)[:4]


def ridge_answers(features, y, new, penalty):
    mean = features.mean(0)
    centred = features - mean
    system = centred.T @ centred + penalty * np.eye(len(mean))
    return y.mean(0) + (new - mean) @ np.linalg.solve(system, centred.T @ (y - y.mean(0)))


def refitted_errors(features, y, groups, penalty):
    squares = 0
    for group in set(groups):
        out = groups == group
        squares += (
            (ridge_answers(features[~out], y[~out], features[out], penalty) - y[out]) ** 2
        ).sum(0)
    return squares / len(y)


def plain_blend(x, y, groups, new, axis, landmarks, shared):
    """Section by section as the manual has it, with a refit for each group and penalty."""
    errors, answers = [], []
    for view in plain_views(np.vstack([x, new]), axis):
        view = view - view[: len(x)].mean(0)
        distances = cdist(view, view[landmarks])
        distances /= np.median(distances[landmarks][distances[landmarks] > 0])
        for kernel in (view @ view[landmarks].T, (1 + distances) * np.exp(-distances)):
            e, u = np.linalg.eigh(kernel[landmarks])
            features = (kernel @ u / np.sqrt(abs(e)))[:, e > 1e-11 * e.max()]
            old, later = features[: len(x)], features[len(x) :]
            penalties = 10 ** np.linspace(-8, 1, 19) * old.var(0).sum()
            tried = np.array([refitted_errors(old, y, groups, each) for each in penalties])
            tried = tried.sum(1, keepdims=True) + 0 * tried if shared else tried
            errors.append(tried.min(0))
            best = enumerate(penalties[tried.argmin(0)])
            answers.append([ridge_answers(old, y, later, each)[:, at] for at, each in best])
    weights = np.array(errors) ** -4 * (errors <= np.sort(errors, axis=0)[5])
    return np.einsum("mt,mts->st", weights / weights.sum(0), answers)


@pytest.mark.parametrize(("axis", "most"), [(AXIS, 512), (WIDE, 9)])
@pytest.mark.parametrize("classes", [False, True])
def test_it_is_the_plain_implementation(axis, most, classes, monkeypatch):
    monkeypatch.setattr(choosing, "_MOST_LANDMARKS", most)
    spectra = labelled_spectra(30, axis=axis, noise=0.1)
    x, new = matrix(spectra)[:24], matrix(spectra)[24:]
    x[[3, 6]] = x[0]  # a repeat counts each time, and not for another target
    spectra[3, "a"], spectra[3, "b"] = spectra[0, "a"], spectra[0, "b"]
    groups = np.r_[[0] * 12, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 6, 7]  # one outnumbers nine features
    landmarks = np.arange(min(most, 24)) * 24 // min(most, 24)
    if classes:
        y = np.arange(24) % 3
        found = rqstats.BlendClassifier(axis).fit(x, y, groups).decision_function(new)
        y = np.eye(3)[y]
    else:
        y = spectra["a", "b"].to_numpy()[:24]
        found = rqstats.BlendRegressor(axis).fit(x, y, groups).predict(new)
    expected = plain_blend(x, y, groups, new, axis, landmarks, classes)
    np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize("most", [1, 4])
def test_held_out_errors_are_those_of_refits(most):
    rng = np.random.default_rng(0)
    features, y, groups = rng.normal(size=(40, 6)), rng.normal(size=(40, 2)), rng.poisson(2, 40)
    counts = rng.integers(most, size=40) + 1
    ridge = Ridge(features @ features[:8].T, np.arange(8), y, counts)
    features, y, every_group = (np.repeat(each, counts, 0) for each in (features, y, groups))
    penalties = PENALTIES * features.var(0).sum()
    expected = [refitted_errors(features, y, every_group, each) for each in penalties]
    np.testing.assert_allclose(ridge.held_out_errors(groups), expected, rtol=1e-8)
    residuals = ridge_answers(features, y, features, penalties[0]) - y
    np.testing.assert_allclose(ridge.least_errors(), (residuals**2).mean(0), rtol=1e-8)


@pytest.mark.parametrize("axis", [WIDE, np.r_[400:520:2.0, 590:700:2.0]])
def test_coefficients_are_the_mean_gradient(axis, monkeypatch):
    monkeypatch.setattr(choosing, "_weights", lambda errors: errors * 0 + 1 / len(errors))
    spectra = labelled_spectra(15, axis=axis)
    x = matrix(spectra)
    model = rqstats.BlendRegressor(axis).fit(x, spectra["a", "b"])
    steps = 1e-7 * np.eye(len(axis))
    expected = [(model.predict(x + d) - model.predict(x - d)).mean(0) / 2e-7 for d in steps]
    np.testing.assert_allclose(model.blend_.gradient(x), expected, atol=1e-3 * np.ptp(expected))


@pytest.mark.parametrize("estimator", [rqstats.BlendRegressor(), rqstats.BlendClassifier()])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learn_accepts_it(estimator):
    assert len(check_estimator(estimator)) > 40


def test_it_works_in_a_pipeline_under_grouped_cross_validation():
    spectra = labelled_spectra()
    with config_context(enable_metadata_routing=True):
        model = rqstats.BlendRegressor(AXIS).set_fit_request(groups=True)
        pipeline = make_pipeline(StandardScaler(with_std=False), model)
        scores = cross_val_score(
            pipeline,
            matrix(spectra),
            spectra["a"].to_numpy(),
            cv=GroupKFold(3),
            params={"groups": spectra["patient"].to_numpy()},
        )
    assert scores.mean() > 0.9


def test_the_kept_model_is_the_estimator():
    spectra, new = labelled_spectra(), labelled_spectra(9, seed=1)
    results = fitted(
        spectra=spectra, cluster="patient", task_grid={"start": 400, "stop": 638, "step": 2}
    )
    model = rqstats.BlendRegressor(AXIS).fit(matrix(spectra), spectra["a", "b"], spectra["patient"])
    kept = rqstats.load_model(results).predict(new)["predicted"]
    np.testing.assert_allclose(kept, model.predict(matrix(new)).ravel(), atol=1e-4)
    assert results.members.group_by("target").agg(pl.sum("weight"))[
        "weight"
    ].to_list() == pytest.approx([1, 1])
    assert results.members.height == 12


@pytest.mark.parametrize("kind", ["regression", "classification"])
def test_pure_noise_with_replicates_stays_at_chance(kind):
    rng = np.random.default_rng(0)
    sample = np.arange(90) // 3
    x = rng.normal(size=(30, len(AXIS)))[sample] + rng.normal(0, 0.05, (90, len(AXIS)))
    spectra = labelled_spectra(90).with_columns(
        intensity=pl.Series(x.tolist()),
        patient=sample,
        a=rng.normal(size=30)[sample],
        label=pl.Series(sample % 2).cast(str),
    )
    results = fitted(
        kind, spectra, cluster="patient", target="a" if kind == "regression" else "label"
    )
    assert results.manifest["at_chance"] == ["demo"]
    assert "ok" not in rqstats.load_model(results).predict(spectra)["status"]


def test_a_target_that_is_fitted_exactly_has_weights():
    x = matrix(labelled_spectra(12))
    assert rqstats.BlendRegressor().fit(x, np.ones(12)).predict(x) == pytest.approx(1)


def test_it_is_shown_beside_pls_on_the_same_splits(regression_fit):
    pls = fitted(model="pls")
    key = {"target": "a", "statistic": "rmse"}
    beside = pick(regression_fit.performance, method="pls", **key)["estimate"]
    assert beside == pytest.approx(pick(pls.performance, method=None, **key)["estimate"])
    assert "With PLS" in repr(regression_fit)
    assert "With PLS" not in repr(pls)


@pytest.mark.parametrize(
    ("name", "published"),
    [("emulsions", 0.218), ("bioprocess timegate", 0.235), ("corn m5", 0.071)],
)
def test_it_has_the_reference_errors(shared, name, published):
    case = benchmark.CASES[name]
    assert benchmark.errors_of(case.fit(jobs=1), case)[0] == pytest.approx(published, rel=0.05)
