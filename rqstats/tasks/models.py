"""Register models, and make each kind's own."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from rqstats.arrays import Floats
from rqstats.registry import Named, Registry

_PCA_COMPONENTS = 20
_DEFAULT_SETTINGS = {"classification": (0.01, 0.1, 1, 10), "regression": (2, 4, 8, 16, 32)}


@dataclass(frozen=True)
class Model(Named):
    pass


MODELS = Registry("model", Model)


def register_model(name: str) -> Callable[[Callable[..., Any]], Model]:
    """Decorate a function `(grid, seed)` that returns a dict of unfitted scikit-learn candidates.

    Classifiers are fitted on class numbers. Where all candidates are pipelines that begin with
    the very same step objects, those steps are fitted once.
    """
    return MODELS.adder(name)


def own_model(kind: str, settings: Sequence[float] | None, most_components: list[int]) -> Model:
    """`most_components` is what each split's train spectra can support."""
    if kind == "retrieval":
        return Model("cosine", _cosine)
    candidates = _pls if kind == "regression" else _pca_logistic
    chosen = tuple(settings or _DEFAULT_SETTINGS[kind])
    return Model(candidates.__name__[1:], partial(candidates, chosen, most_components))


# scikit-learn is imported late, since checking a study does not need it.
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
