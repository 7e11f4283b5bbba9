"""The signs and the gauges, against method's definitions written out plainly."""

import numpy as np
import pytest
from scipy.fft import dct
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import nnls
from scipy.stats import zscore
from sklearn.decomposition import PCA
from sklearn.svm import SVC

from rqstats.core.filters import gaussian_filtered
from rqstats.models.classifiers import svm
from rqstats.models.estimators import Estimator, Linear, Unchanged
from rqstats.models.library import Library
from rqstats.stats.gamma import gamma_weights
from rqstats.trust.learning import largest_expected
from rqstats.trust.signs import Components, Familiar, Neighbours, slopes_of

from builders import AXIS, labelled_spectra, training_data

X = np.array(labelled_spectra(80)["intensity"].to_list())
ANY = Estimator(Unchanged(), Linear(np.ones((1, 1)), np.zeros(1)))


@pytest.mark.parametrize(("size", "components"), [(60, 10), (17, 4), (3, 1)])
def test_signs(size, components):
    readings = Familiar(Components.of(X[:size], AXIS)).read(X[60:], AXIS, ANY)
    pca = PCA(components, svd_solver="full").fit(X[:size])
    for row, z in enumerate(X[60:]):
        [t] = pca.transform([z])
        [f] = pca.inverse_transform([t])
        g = np.gradient(f, AXIS)
        g -= pca.components_.T @ (pca.components_ @ g)
        squares = dct(z - f, norm="ortho") ** 2
        edges = [0, 2, 4, 8, 16, 32, 64, 120]
        expected = [sum(t**2 / pca.explained_variance_), ((z - f) @ g / (g @ g)) ** 2]
        expected += [squares[edges[band] : edges[band + 1]].sum() for band in range(7)]
        found = [readings.t2[row], readings.shift[row] ** 2, *readings.energies[row]]
        np.testing.assert_allclose(found, expected, rtol=1e-4)


def test_the_apparent_shift_is_the_real_one():
    x = np.array(labelled_spectra(noise=1e-5)["intensity"].to_list())
    moved = np.interp(AXIS, AXIS + 0.3, x[0])
    assert Components.of(x, AXIS).parts(moved[None]).shift == pytest.approx([0.3], rel=0.1)


def test_gamma_regression_equals_ten_plain_rounds():
    rng = np.random.default_rng(0)
    signs = rng.lognormal(0, 2, (500, 5)) * [1, 1e-9, 1e7, 0, 1]
    y = signs @ [1, 2e9, 0, 5, 0.1] * rng.normal(size=500) ** 2
    a = signs[:, [0, 1, 2, 4]] / signs.mean(axis=0)[[0, 1, 2, 4]]
    fit = a.sum(axis=1)
    for _ in range(10):
        fit = a @ nnls(a / fit[:, None], y / fit)[0]
    np.testing.assert_allclose(signs @ gamma_weights(signs, y), fit, rtol=1e-6)


@pytest.mark.parametrize("classes", [2, 4])
def test_the_margin_of_svm_is_scikit_learns(classes):
    y = np.arange(60) % classes
    fitted = svm(training_data(X[:60], y), [10])
    train, test = fitted.front.transform(X[:60]), fitted.front.transform(X[60:])
    scores = SVC(C=10).fit(train, y).decision_function(test)
    expected = abs(scores) if classes == 2 else np.diff(np.sort(scores)[:, -2:]).ravel()
    np.testing.assert_allclose(fitted.heads[10].decide(test)[1], expected, atol=1e-8)


def test_a_librarys_margin_is_between_classes():
    library = Library.of(np.array([[1.0, 0], [4, 3], [0, 1]]), np.array([7, 7, 2]))
    classes, margins, *_ = library.decide(np.array([[3.0, 4]]))
    assert (classes, margins) == ([7], pytest.approx([(0.96 - 0.8) / 0.04]))


@pytest.mark.parametrize(("sigma", "order"), [(1, 0), (1.5, 0), (3, 1), (10, 1), (8, 2)])
def test_the_filter_is_scipys_on_each_stretch(sigma, order):
    parts = [slice(0, 9), slice(9, 120)]
    plain = [gaussian_filter1d(X[:, part], sigma, order=order, mode="nearest") for part in parts]
    np.testing.assert_allclose(
        gaussian_filtered(X, parts, sigma, order), np.hstack(plain), atol=1e-14
    )


def test_the_signs_of_a_foreign_sample():
    classes = np.arange(60) % 3
    slopes = slopes_of(X[:60], AXIS)
    familiar = Familiar(
        Components.of(X[:60], AXIS), Components.of(slopes, AXIS), Neighbours.of(slopes, classes)
    )
    always_two = Estimator(Unchanged(), Linear(np.zeros((1, 3)), np.arange(3.0), np.arange(3)))
    readings = familiar.read(X[60:], AXIS, always_two)
    v = gaussian_filter1d(X, 3, order=1, mode="nearest")
    pca = PCA(10, svd_solver="full").fit(v[:60])
    for row, slope in enumerate(v[60:]):
        [t] = pca.transform([slope])
        [f] = pca.inverse_transform([t])
        g = np.gradient(f, AXIS)
        g -= pca.components_.T @ (pca.components_ @ g)
        left = slope - f - (slope - f) @ g / (g @ g) * g
        far = ((zscore(v[:60][classes == 2], axis=1) - zscore(slope)) ** 2).sum(axis=1).min()
        found = readings.foreign[row], readings.extreme[row], readings.far[row]
        np.testing.assert_allclose(
            found, [left @ left, sum(t**2 / pca.explained_variance_), far], rtol=1e-4
        )


@pytest.mark.parametrize("targets", [1, 2, 8])
def test_nine_in_ten_clean_spectra_are_certain_however_many_the_targets(targets):
    expected = np.random.default_rng(0).lognormal(size=(2000, targets))
    largest = largest_expected(expected, np.full(targets, 0.5))
    assert (expected <= largest / 1.25).all(axis=1).mean() == pytest.approx(0.9, abs=0.001)
    assert largest_expected(expected, np.full(targets, 9.0)).tolist() == [18] * targets
