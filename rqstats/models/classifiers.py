"""Fit the built-in classifiers. Each function gives a candidate for each setting."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rqstats.core.arrays import Floats, Ints
from rqstats.core.errors import InputError
from rqstats.models.estimators import (
    Candidates,
    Head,
    Linear,
    Projection,
    RadialKernel,
    Setting,
    TrainingData,
)
from rqstats.models.pls import least_squares, pls_scores
from rqstats.stats.components import leading_components

_COMPONENTS = 40
_PAPER_COMPONENTS = 20
_ITERATIONS = 1000
_FLOAT32_ROUNDING = 2.0**-24
# Floors of the spread within classes, which keep a direction that separates them perfectly.
_LEAST_SPREAD = 1e-2
_LEAST_SINGULAR_VALUE = 1e-4


def whitened_logistic(data: TrainingData, settings: Sequence[float]) -> Candidates:
    """Logistic regression on principal scores of unit variance, which no unit can change."""
    front, scores = _whitened(*_principal_scores(data.x, _COMPONENTS))
    return _logistic_candidates(front, scores, data.y, settings)


def logistic(data: TrainingData, settings: Sequence[float]) -> Candidates:
    """The paper's: logistic regression on twenty randomised principal scores, as they are."""
    from sklearn.decomposition import PCA

    count = min(_PAPER_COMPONENTS, len(data.x) - 1, data.x.shape[1])
    pca = PCA(count, svd_solver="randomized", random_state=data.seed, copy=False)
    scores = pca.fit_transform(data.x.astype(np.float64))
    return _logistic_candidates(Projection(pca.mean_, pca.components_.T), scores, data.y, settings)


def lda(data: TrainingData, settings: Sequence[float]) -> Candidates:
    """Linear discriminant analysis of that many principal scores."""
    if len(np.unique(data.y)) == len(data.y):
        raise InputError(
            "each class has one train spectrum, and lda needs the spread within a class. Add "
            'spectra, remove `model`, or use kind = "retrieval".'
        )
    front, scores = _principal_scores(data.x, int(max(settings)))
    heads: dict[Setting, Head] = {
        count: _discriminant(scores[:, : int(count)], data.y) for count in settings
    }
    return Candidates(front, heads)


def plsda(data: TrainingData, settings: Sequence[float]) -> Candidates:
    """Scaled PLS of one indicator for each class. The largest prediction wins."""
    x = data.x
    classes = np.unique(data.y)
    indicators = np.asarray(data.y[:, None] == classes, np.float64)
    every_row = np.arange(len(x))
    [(front, scores)] = pls_scores(x, [every_row], [indicators], int(max(settings)), scaled=True)
    heads: dict[Setting, Head] = {
        count: Linear(*least_squares(scores[:, : int(count)], indicators), classes)
        for count in settings
    }
    return Candidates(front, heads)


def svm(data: TrainingData, settings: Sequence[float]) -> Candidates:
    """A support vector machine on principal scores, whose spread sets the kernel's width."""
    from sklearn.svm import SVC

    x = data.x
    front, scores = _principal_scores(x, _COMPONENTS)
    if scores.shape[1] < min(_COMPONENTS, len(x) - 1, x.shape[1]):
        # With no noise to magnify, whitening keeps one large variation from drowning the rest.
        front, scores = _whitened(front, scores)
    gamma = float(1 / (scores.shape[1] * scores.var()))
    heads: dict[Setting, Head] = {}
    for c in settings:
        fitted = SVC(C=c, gamma=gamma).fit(scores, data.y)
        sign = -1 if len(fitted.classes_) == 2 else 1  # scikit-learn turns libsvm's for two
        heads[c] = RadialKernel(
            vectors=fitted.support_vectors_,
            vector_counts=fitted.n_support_,
            weights=sign * fitted.dual_coef_,
            intercepts=sign * fitted.intercept_,
            gamma=gamma,
            classes=fitted.classes_,
        )
    return Candidates(front, heads)


def _principal_scores(x: Floats, count: int) -> tuple[Projection, Floats]:
    """The exact leading components, less those that the rounding to float32 could have made."""
    mean, components = leading_components(x, count)
    scores = Projection(mean, components.T).transform(x)
    size = np.sqrt(len(x) * (mean @ mean) + (scores**2).sum())
    real = np.linalg.norm(scores, axis=0) > _FLOAT32_ROUNDING * size
    if not real.any():
        raise InputError("its train spectra are all the same. Check the spectra and the steps.")
    return Projection(mean, components[real].T), scores[:, real]


def _whitened(front: Projection, scores: Floats) -> tuple[Projection, Floats]:
    """The projection and its scores, with each score scaled to unit variance."""
    spread = scores.std(axis=0, ddof=1)
    return Projection(front.mean, front.directions / spread), scores / spread


def _logistic_candidates(
    front: Projection, scores: Floats, y: Ints, settings: Sequence[float]
) -> Candidates:
    """A logistic regression on these scores for each value of C."""
    from sklearn.linear_model import LogisticRegression

    fits = {c: LogisticRegression(C=c, max_iter=_ITERATIONS).fit(scores, y) for c in settings}
    stopped_short = any(fitted.n_iter_.max() >= _ITERATIONS for fitted in fits.values())
    return Candidates(front, {c: _linear(fitted) for c, fitted in fits.items()}, stopped_short)


def _linear(fitted: Any) -> Linear:
    """A fitted logistic regression as arrays, with a score for every class."""
    # For two classes scikit-learn scores the second alone; the first then scores 0.
    missing = len(fitted.classes_) - len(fitted.coef_)
    coefficients = np.pad(fitted.coef_.T, ((0, 0), (missing, 0)))
    return Linear(coefficients, np.pad(fitted.intercept_, (missing, 0)), fitted.classes_)


def _discriminant(scores: Floats, y: Ints) -> Linear:
    """Linear discriminant analysis. Unlike scikit-learn's, it keeps perfect separators."""
    classes, number, sizes = np.unique(y, return_inverse=True, return_counts=True)
    means = np.array([scores[y == label].mean(axis=0) for label in classes])
    within = scores - means[number]
    spread = np.maximum(within.std(axis=0), _LEAST_SPREAD * scores.std(axis=0))
    _, singular, directions = np.linalg.svd(within / spread / np.sqrt(len(y)), full_matrices=False)
    rank = len(y) - len(classes)
    whitening = (directions[:rank] / spread).T / np.maximum(singular[:rank], _LEAST_SINGULAR_VALUE)
    centres = means @ whitening
    intercept = np.log(sizes / len(y)) - (centres**2).sum(axis=1) / 2
    return Linear(whitening @ centres.T, intercept, classes)
