"""Register models, and make each kind's own."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from rqstats.core.arrays import Floats
from rqstats.core.errors import InputError
from rqstats.core.registry import Named, Registry

_PCA_COMPONENTS = 20
_DEFAULT_SETTINGS = {"classification": (0.01, 0.1, 1, 10), "regression": (2, 4, 8, 16, 32)}


@dataclass(frozen=True, eq=False)
class Model(Named):
    seeded: bool = True  # if not, splits with the same spectra share one fit
    together: bool = False  # its first step has `fit_together`, for several splits at once

    @property
    def is_library(self) -> bool:
        return self.function is _cosine


MODELS = Registry("model", Model)


def register_model(name: str) -> Callable[[Callable[..., Any]], Model]:
    """Decorate a function `(grid, seed)` that returns a dict of unfitted scikit-learn candidates.

    Classifiers are fitted on class numbers. Where all candidates are pipelines that begin with
    the very same step objects, those steps are fitted once.
    """
    return MODELS.adder(name)


def task_model(
    kind: str, wanted: object, settings: Sequence[float] | None, most_components: list[int]
) -> Model:
    """The named model, or the kind's own. `most_components` is what each split can support."""
    model = None if wanted is None else MODELS.get(wanted)
    if model and model in MODELS.optional.values() and kind != "classification":
        raise InputError(f"the model {wanted!r} is for classification. Remove `model`.")
    if model and model is not _logistic:
        if settings:
            raise InputError("give only one of `settings` and `model`.")
        return model
    if kind == "retrieval":
        return Model("cosine", _cosine)
    candidates = _pls if kind == "regression" else _pca_logistic
    chosen = tuple(settings or _DEFAULT_SETTINGS[kind])
    return Model(
        candidates.__name__[1:],
        partial(candidates, chosen, most_components),
        together=kind == "regression",
    )


def _classifier(function: Callable[..., Any]) -> Model:
    return MODELS.opt_in(MODELS.adder(function.__name__[1:], False)(function))


# scikit-learn is imported late, since checking a study does not need it.
@_classifier
def _lda(grid: Floats, seed: int) -> dict[str, Any]:
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    from sklearn.pipeline import make_pipeline

    from rqstats.tasks.classifiers import ExactPca, Leading

    pca = ExactPca(40)
    return {
        f"components={count}": make_pipeline(pca, Leading(count), LinearDiscriminantAnalysis())
        for count in (5, 10, 20, 40)
    }


@_classifier
def _plsda(grid: Floats, seed: int) -> dict[str, Any]:
    from sklearn.pipeline import make_pipeline

    from rqstats.tasks.classifiers import ClassScores, LargestClass

    counts = (2, 4, 8, 16, 32)
    scores = ClassScores(max(counts))
    return {f"components={count}": make_pipeline(scores, LargestClass(count)) for count in counts}


@_classifier
def _svm(grid: Floats, seed: int) -> dict[str, Any]:
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import SVC

    from rqstats.tasks.classifiers import ExactPca

    pca = ExactPca(40)  # and the kernel's default width follows the scores' spread
    return {f"C={c}": make_pipeline(pca, SVC(C=c)) for c in (1, 10, 100, 1000)}


@_classifier
def _logistic(grid: Floats, seed: int) -> dict[str, Any]:
    """The paper's. `task_model` gives it the task's settings and sizes."""
    most = [len(grid)] * (seed + 1)
    return _pca_logistic(_DEFAULT_SETTINGS["classification"], most, grid, seed)


def _cosine(grid: Floats, seed: int) -> dict[str, Any]:
    from rqstats.tasks.cosine import CosineLibrary

    return {"cosine": CosineLibrary()}


def _pls(settings: Sequence[float], most: list[int], grid: Floats, seed: int) -> dict[str, Any]:
    from sklearn.pipeline import make_pipeline

    from rqstats.tasks.pls import LeadingScores, PlsScores

    counts = [min(int(count), most[seed]) for count in settings]
    scores = PlsScores(max(counts))
    return {f"components={count}": make_pipeline(scores, LeadingScores(count)) for count in counts}


def _pca_logistic(
    settings: Sequence[float], most: list[int], grid: Floats, seed: int
) -> dict[str, Any]:
    from sklearn.decomposition import PCA
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    # Each step is given a copy of its own already.
    pca = PCA(
        min(_PCA_COMPONENTS, most[seed]), svd_solver="randomized", random_state=seed, copy=False
    )
    return {
        f"C={c:.12g}": make_pipeline(pca, LogisticRegression(C=c, max_iter=1000)) for c in settings
    }
